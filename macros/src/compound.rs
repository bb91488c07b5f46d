//! A kernel's parameters that hold a slice and something more: tensors, and optional slices.
//!
//! They are known by their names. A trait then has rustc check that each is what its name says.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{GenericArgument, PathArguments, Type};

use crate::signature::{slice_element, ungroup};
use crate::tokens::runtime;

pub struct Compound<'a> {
    pub writes: bool,
    /// The `Tensor<T, N>` or the `Option<&[T]>`.
    named: &'a Type,
    element: &'a Type,
    /// A tensor's `N`.
    axes: Option<&'a GenericArgument>,
}

/// The generic arguments of a type of this name.
pub fn arguments<'a>(ty: &'a Type, name: &str) -> Option<Vec<&'a GenericArgument>> {
    let Type::Path(named) = ungroup(ty) else {
        return None;
    };
    let last = named.path.segments.last().filter(|it| it.ident == name)?;
    match &last.arguments {
        PathArguments::AngleBracketed(list) => Some(list.args.iter().collect()),
        _ => None,
    }
}

impl<'a> Compound<'a> {
    pub fn of(ty: &'a Type) -> Option<Compound<'a>> {
        let (reference, named, element, axes) = match ungroup(ty) {
            Type::Reference(to) => match arguments(&to.elem, "Tensor")?[..] {
                [GenericArgument::Type(element), axes] => (ty, &*to.elem, element, Some(axes)),
                _ => return None,
            },
            _ => match arguments(ty, "Option")?[..] {
                [GenericArgument::Type(slice)] => (slice, ty, slice_element(slice)?, None),
                _ => return None,
            },
        };
        let writes = matches!(ungroup(reference), Type::Reference(to) if to.mutability.is_some());
        Some(Compound {
            writes,
            named,
            element,
            axes,
        })
    }

    /// The type that the caller passes, the argument's type, and the function from one to the other.
    pub fn passing(&self) -> [TokenStream; 3] {
        let (runtime, element) = (runtime(), self.element);
        let private = quote!(#runtime::__private);
        match (self.axes, self.writes) {
            (Some(axes), false) => [
                quote!(&'launch #runtime::tensor::TensorView<'_, #element, #axes>),
                quote!(#private::Strided<'launch, #axes>),
                quote!(#private::read_tensor),
            ],
            (Some(axes), true) => [
                quote!(&'launch mut #runtime::tensor::TensorViewMut<'_, #element, #axes>),
                quote!(#private::Strided<'launch, #axes>),
                quote!(#private::write_tensor),
            ],
            (None, false) => [
                quote!(::core::option::Option<&'launch dyn #runtime::In<#element>>),
                quote!(#private::Optional<'launch>),
                quote!(#private::read_optional),
            ],
            (None, true) => [
                quote!(::core::option::Option<&'launch mut dyn #runtime::Out<#element>>),
                quote!(#private::Optional<'launch>),
                quote!(#private::write_optional),
            ],
        }
    }

    /// The function that notes the parameter's type.
    pub fn fact(&self) -> TokenStream {
        let (named, element) = (self.named, self.element);
        match self.axes {
            Some(axes) => {
                quote_spanned!(named.span()=> <#named as __ks::IsTensor<#element, #axes>>::add_parameter)
            }
            None => {
                quote_spanned!(named.span()=> <#named as __ks::IsOptional<#element>>::add_parameter)
            }
        }
    }
}
