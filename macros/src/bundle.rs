//! `#[derive(Bundle)]`: declares what the host passes for a struct of references.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, GenericArgument, PathArguments, Type, parse_quote};

use crate::compound::arguments;
use crate::signature::ungroup;
use crate::tokens::{allow_lints, runtime, text};

pub fn expand(item: TokenStream) -> syn::Result<TokenStream> {
    let mut input: DeriveInput = syn::parse2(item)?;
    let (name, runtime, allow) = (&input.ident, runtime(), allow_lints());
    let (Data::Struct(data), Some(_)) = (&input.data, input.generics.lifetimes().next()) else {
        return Err(Error::new_spanned(
            name,
            "a bundle is a struct that holds references; pass any other value as a `#[repr(C)]` struct",
        ));
    };
    for param in input.generics.type_params_mut() {
        param.bounds.push(parse_quote!(#runtime::Storable));
    }
    let (vis, generics, private) = (&input.vis, &input.generics, quote!(#runtime::__private));
    let (impl_generics, type_generics, bounds) = generics.split_for_impl();
    let as_field = |ty: &Type| quote_spanned!(ty.span()=> <#ty as #runtime::BundleField>);

    let mut host_fields = data.fields.clone();
    for field in &mut host_fields {
        let as_field = as_field(&field.ty);
        field.attrs.retain(|attr| attr.path().is_ident("doc"));
        field.ty = Type::Verbatim(quote_spanned!(field.ty.span()=> #as_field::Host));
    }
    let body = match host_fields {
        Fields::Named(_) => quote!(#bounds #host_fields),
        _ => quote!(#host_fields #bounds;),
    };
    let each = Vec::from_iter(data.fields.iter().map(|field| as_field(&field.ty)));
    let members = Vec::from_iter(data.fields.members());
    let (mut passed, mut values) = (quote!(()), quote!(()));
    for (field, member) in each.iter().zip(&members).rev() {
        passed = quote!((#field::Passed, #passed));
        values = quote!((#field::pass(__host.#member), #values));
    }
    let host = format_ident!("{}Bundle", text(name), span = name.span());
    let doc = format!("What a caller passes to a kernel that takes a [`{name}`].");
    Ok(quote! {
        #[doc = #doc]
        #allow
        #vis struct #host #generics #body

        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        #allow
        unsafe impl #impl_generics #private::BundleField for #name #type_generics #bounds {
            type Host = #host #type_generics;
            type Passed = #passed;
            fn pass(__host: Self::Host) -> Self::Passed {
                #values
            }
            fn passing() -> #private::Passing {
                #private::Passing::Fields(::std::vec![#(#each::passing()),*])
            }
        }
    })
}

/// Whether a kernel's parameter is passed as a bundle is. No other type that it can take has a lifetime
/// argument, but a `&Matrix<..>` is passed so too.
pub fn is_bundle(ty: &Type) -> bool {
    let named = match ungroup(ty) {
        Type::Path(named) => named,
        Type::Reference(to) if to.mutability.is_none() => {
            return arguments(&to.elem, "Matrix").is_some_and(|it| it.len() > 2);
        }
        _ => return false,
    };
    match named.path.segments.last().map(|last| &last.arguments) {
        Some(PathArguments::AngleBracketed(list)) => {
            matches!(list.args.first(), Some(GenericArgument::Lifetime(it)) if it.ident == "_")
        }
        _ => false,
    }
}
