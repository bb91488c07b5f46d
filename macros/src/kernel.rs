//! `#[kernel]`: replaces a function with one that prepares its launch.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{GenericParam, Ident, Item, ItemFn, Pat, Type};

use crate::bundle::is_bundle;
use crate::compound::Compound;
use crate::describe::definition;
use crate::errors::Errors;
use crate::options::Options;
use crate::parse::{self, Parsed};
use crate::signature::{
    NameLifetimes, Role, Signature, arguments, heap, phantom, slice_element, ungroup,
};
use crate::tokens::{allow_lints, runtime, spanning, text, without_hints};

pub fn expand(options: TokenStream, tokens: &TokenStream, is_listed: bool) -> TokenStream {
    let (mut errors, runtime) = (Errors::default(), runtime());
    let Parsed { item, stub } = parse::item(tokens, &mut errors);
    let Some(Item::Fn(function)) = item else {
        if item.is_some() {
            errors.push(syn::Error::new(
                Span::call_site(),
                "`#[kernel]` goes on a free function",
            ));
        }
        return quote!(#errors #tokens);
    };
    let options = Options::parse(options, &mut errors);
    let mut signature = Signature::new(&function.sig, Role::Kernel, &mut errors);
    if !validate(&function.sig, &signature, &mut errors) {
        let item = without_hints(tokens.clone());
        return quote!(#errors #[allow(dead_code)] #item);
    }
    if let (Some(instance), []) = (options.instances.first(), &signature.generics[..]) {
        errors.add(instance, "this kernel isn't generic; remove `instances`");
    }
    for param in &signature.generics {
        if let GenericParam::Type(syn::TypeParam { ident, .. }) = param {
            signature
                .predicates
                .push(syn::parse_quote!(#ident: 'static));
        }
    }
    let (mut params, mut types, mut values) = (Vec::new(), quote!(()), quote!(()));
    for (index, (pat, ty)) in signature.params.iter().enumerate().rev() {
        let Parameter {
            declaration,
            ty,
            value,
        } = Parameter::new(index, pat, ty, &runtime);
        params.insert(0, declaration);
        (types, values) = (quote!((#ty, #types)), quote!((#value, #values)));
    }
    let definition = stub.unwrap_or_else(|| {
        let (definition, setters) = (
            definition(&signature, (*function.block).clone(), &mut errors),
            options.setters(&signature, &mut errors),
        );
        if errors.count() > 0 {
            definition
        } else {
            quote!((#definition) #setters)
        }
    });

    let ItemFn {
        attrs, vis, sig, ..
    } = &function;
    let Signature {
        name,
        generics,
        predicates,
        ..
    } = &signature;
    let (passed, phantom, label) = (arguments(generics), phantom(generics), text(name));
    let (declaration, key) = match generics.is_empty() {
        true => (quote!(), quote!(())),
        false => (
            quote!(struct __Key<#(#generics),*>(#phantom);),
            quote!(__Key<#(#passed),*>),
        ),
    };
    let listed = match generics.is_empty() {
        true => vec![quote!(__instance)],
        false => options
            .instances
            .iter()
            .map(|args| quote!(__instance::#args))
            .collect(),
    };
    let listing = is_listed.then(|| {
        let entry = quote!(#runtime::__private::Listed::new(&__KERNEL, &[#(#listed),*]));
        quote!(#runtime::__private::inventory::submit! { #entry })
    });
    let (unsafety, allow) = (&sig.unsafety, allow_lints());
    let allow_if_generic = (!generics.is_empty()).then_some(&allow);
    let body = tokens.clone().into_iter().last();
    let original = without_hints(quote!(#sig #body));
    quote! {
        #errors
        #(#attrs)*
        #[allow(clippy::too_many_arguments, clippy::multiple_bound_locations)]
        #vis #unsafety fn #name<'launch, #(#generics),*>(#(#params),*)
            -> #runtime::Launch<#types>
        where #(#predicates),*
        {
            const _: () = {
                #[allow(dead_code, clippy::needless_pass_by_value)]
                #original
            };
            static __KERNEL: #runtime::__private::Kernel =
                #runtime::__private::Kernel::new(#label, ::core::module_path!(), ::core::file!(), ::core::line!());
            #allow_if_generic
            fn __instance<#(#generics),*>() -> #runtime::__private::Instance where #(#predicates),* {
                #declaration
                #runtime::__private::Instance::new(&__KERNEL, ::core::any::TypeId::of::<#key>(), kernscope_definition::<#(#passed),*>)
            }
            #allow
            fn kernscope_definition<#(#generics),*>() -> #runtime::__private::Definition where #(#predicates),* {
                #definition
            }
            #listing
            #runtime::__private::launch(__instance::<#(#passed),*>(), #values)
        }
    }
}

/// Whether the signature is near enough to a kernel's to make a launch function of.
fn validate(original: &syn::Signature, signature: &Signature, errors: &mut Errors) -> bool {
    if !matches!(ungroup(&signature.result), Type::Tuple(unit) if unit.elems.is_empty()) {
        errors.add(
            &signature.result,
            "a kernel returns nothing; write the result to a `&mut [T]`",
        );
    }
    for (_, ty) in signature.params.iter().skip(signature.has_self.into()) {
        if let (Type::Reference(reference), None) = (ungroup(ty), slice_element(ty))
            && Compound::of(ty).is_none()
            && !is_bundle(ty)
            && !matches!(&*reference.elem, Type::Path(named) if heap(&named.path.segments).is_some())
        {
            let message = match crate::compound::arguments(&reference.elem, "Matrix") {
                Some(given) if given.len() > 2 => {
                    "a `Matrix` is only read; write to a `&mut Tensor`"
                }
                _ => "a kernel takes `&[T]`, `&mut [T]`, or a value; make this one of those",
            };
            errors.add(ty, message);
        }
    }
    let errors_before = errors.count();
    if let Some(this) = original.receiver() {
        errors.add(
            this,
            "a kernel is a free function; pass a `#[repr(C)]` struct by value instead",
        );
    }
    for lifetime in original.generics.lifetimes() {
        errors.add(
            lifetime,
            "a kernel has no lifetime parameters; leave them out",
        );
    }
    for name in &signature.anonymous {
        errors.add(
            name,
            "a kernel can't take `impl Trait`; name the type parameter, and write closures inside",
        );
    }
    errors.count() == errors_before
}

/// A parameter of the launch function, and the type and value of the argument that is made of it.
struct Parameter {
    declaration: TokenStream,
    ty: TokenStream,
    value: TokenStream,
}

impl Parameter {
    fn new(index: usize, pat: &Pat, ty: &Type, runtime: &TokenStream) -> Parameter {
        let name = match pat {
            Pat::Ident(pat) if !text(&pat.ident).starts_with('_') => Ident::new_raw(
                &text(&pat.ident),
                Span::mixed_site().located_at(pat.ident.span()),
            ),
            _ => format_ident!("argument{index}", span = Span::mixed_site()),
        };
        if let Some([passed, ty, convert]) = Compound::of(ty).map(|it| it.passing()) {
            let (declaration, value) = (quote!(#name: #passed), quote!(#convert(#name)));
            return Parameter {
                declaration,
                ty,
                value,
            };
        }
        let private = quote!(#runtime::__private);
        if is_bundle(ty) {
            let mut ty = ty.clone();
            NameLifetimes(|| syn::parse_quote!('launch)).visit_type_mut(&mut ty);
            let field = quote_spanned!(ty.span()=> <#ty as #runtime::BundleField>);
            return Parameter {
                declaration: quote_spanned!(ty.span()=> #name: #field::Host),
                ty: quote_spanned!(ty.span()=> #field::Passed),
                value: quote_spanned!(ty.span()=> #field::pass(#name)),
            };
        }
        match (ungroup(ty), slice_element(ty)) {
            (Type::Reference(syn::TypeReference { mutability, .. }), Some(element)) => {
                let (bound, pass) = match mutability {
                    Some(_) => (quote!(Out), quote!(write)),
                    None => (quote!(In), quote!(read)),
                };
                // An argument that doesn't fit is shown beside the user's own parameter.
                let bound = spanning(quote!(#runtime::#bound<#element>), ty);
                Parameter {
                    declaration: quote!(#name: &'launch #mutability (impl #bound + ?::core::marker::Sized)),
                    ty: quote!(#private::Slice<'launch>),
                    value: quote!(#private::#pass::<#element, _>(#name)),
                }
            }
            // This one has been refused. It takes anything, so that its callers get no error.
            (Type::Reference(_), _) => Parameter {
                declaration: quote!(_: impl ::core::marker::Sized),
                ty: quote!(()),
                value: quote!(()),
            },
            _ => Parameter {
                declaration: quote!(#name: #ty),
                ty: quote!(#private::Value<#ty>),
                value: quote!(#private::value(#name)),
            },
        }
    }
}
