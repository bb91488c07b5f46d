//! `#[kernel]`: replaces a function with one that prepares its launch.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    AngleBracketedGenericArguments, Expr, GenericParam, Ident, ItemFn, LitStr, Pat, Token, Type,
};

use crate::describe::definition;
use crate::errors::Errors;
use crate::signature::{Signature, arguments, phantom, ungroup};
use crate::tokens::{allow_lints, check_depth, runtime, text, without_hints};

#[derive(Default)]
struct Options {
    block: Option<Expr>,
    math: Option<Ident>,
    keeps_checks: bool,
    instances: Vec<AngleBracketedGenericArguments>,
}

pub fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let (mut errors, runtime) = (Errors::default(), runtime());
    let too_deep = check_depth(item.clone(), 0).err();
    let parsed = match too_deep {
        Some(_) => syn::parse2::<ItemFn>(without_body(item.clone())),
        None => syn::parse2::<ItemFn>(item.clone()),
    };
    let function = match (parsed, too_deep) {
        (Ok(function), too_deep) => {
            too_deep.into_iter().for_each(|error| errors.push(error));
            function
        }
        (Err(error), too_deep) => return not_a_function(too_deep.unwrap_or(error), item),
    };
    let options = parse_options(options, &mut errors);
    let mut signature = Signature::new(&function.sig, &mut errors);
    if !validate(&function.sig, &signature, &mut errors) {
        let item = without_hints(item);
        return quote!(#errors #[allow(dead_code)] #item);
    }
    for param in &signature.generics {
        if let GenericParam::Type(syn::TypeParam { ident, .. }) = param {
            signature
                .predicates
                .push(syn::parse_quote!(#ident: 'static));
        }
    }
    let (params, values): (Vec<_>, Vec<_>) = (signature.params.iter().enumerate())
        .map(|(index, (pat, ty))| parameter(index, pat, ty, &runtime, &mut errors))
        .unzip();
    let values = values
        .iter()
        .rfold(quote!(()), |rest, value| quote!((#value, #rest)));

    let mut definition = definition(&signature, (*function.block).clone(), &mut errors);
    if errors.count() > 0 {
        definition = quote!(loop {});
    } else {
        definition = quote!((#definition));
        definition.extend(options.keeps_checks.then(|| quote!(.keep_checks())));
        definition.extend(
            options
                .block
                .map(|block| quote_spanned!(block.span()=> .block(#block))),
        );
        definition.extend(
            options
                .math
                .map(|math| quote!(.math(#runtime::__private::Math::#math))),
        );
    }

    let ItemFn {
        attrs,
        vis,
        sig,
        block,
    } = &function;
    let Signature {
        name,
        generics,
        predicates,
        ..
    } = &signature;
    let (passed, key, label) = (arguments(generics), phantom(generics), text(name));
    let listed = match generics.is_empty() {
        true => vec![quote!(__instance)],
        false => options
            .instances
            .iter()
            .map(|args| quote!(__instance::#args))
            .collect(),
    };
    let (unsafety, allow) = (&sig.unsafety, allow_lints());
    let original = without_hints(quote!(#sig #block));
    quote! {
        #errors
        #(#attrs)*
        #[allow(clippy::too_many_arguments, clippy::multiple_bound_locations)]
        #vis #unsafety fn #name<'launch, #(#generics),*>(#(#params),*)
            -> #runtime::Launch<impl #runtime::Arguments + 'launch>
        where #(#predicates),*
        {
            const _: () = {
                #[allow(dead_code)]
                #original
            };
            static __KERNEL: #runtime::__private::Kernel =
                #runtime::__private::Kernel::new(#label, ::core::module_path!(), ::core::file!(), ::core::line!());
            #allow
            fn __instance<#(#generics),*>() -> #runtime::__private::Instance where #(#predicates),* {
                struct __Key<#(#generics),*>(#key);
                let __key = ::core::any::TypeId::of::<__Key<#(#passed),*>>();
                #runtime::__private::Instance::new(&__KERNEL, __key, || #definition)
            }
            #runtime::__private::inventory::submit! {
                #runtime::__private::Listed::new(&__KERNEL, &[#(#listed),*])
            }
            #runtime::__private::launch(__instance::<#(#passed),*>(), #values)
        }
    }
}

fn without_body(item: TokenStream) -> TokenStream {
    let mut tokens: Vec<_> = item.into_iter().collect();
    tokens.pop();
    quote!(#(#tokens)* { loop {} })
}

fn not_a_function(error: syn::Error, item: TokenStream) -> TokenStream {
    let error = match error.to_string().starts_with("expected `fn`") {
        true => syn::Error::new(error.span(), "`#[kernel]` goes on a free function"),
        false => error,
    };
    let error = error.into_compile_error();
    quote!(#error #item)
}

fn parse_options(tokens: TokenStream, errors: &mut Errors) -> Options {
    let mut options = Options::default();
    let parser = syn::meta::parser(|meta| {
        if meta.path.is_ident("block") {
            options.block = Some(meta.value()?.parse()?);
        } else if meta.path.is_ident("math") {
            let mode: LitStr = meta.value()?.parse()?;
            let variant = match &*mode.value() {
                "exact" => "Exact",
                "fused" => "Fused",
                "fast" => "Fast",
                _ => {
                    return Err(syn::Error::new(
                        mode.span(),
                        r#"`math` is "exact", "fused" or "fast""#,
                    ));
                }
            };
            options.math = Some(Ident::new(variant, mode.span()));
        } else if meta.path.is_ident("checks") {
            let mode: LitStr = meta.value()?.parse()?;
            options.keeps_checks = match &*mode.value() {
                "all" => true,
                "needed" => false,
                _ => {
                    return Err(syn::Error::new(
                        mode.span(),
                        r#"`checks` is "needed" or "all""#,
                    ));
                }
            };
        } else if meta.path.is_ident("instances") {
            let list;
            syn::parenthesized!(list in meta.input);
            options
                .instances
                .extend(Punctuated::<_, Token![,]>::parse_terminated(&list)?);
        } else {
            return Err(meta
                .error("the options are `block = ..`, `math = \"..\"`, `checks = \"..\"` and `instances(<..>, ..)`"));
        }
        Ok(())
    });
    if let Err(error) = parser.parse2(tokens) {
        errors.push(error);
    }
    options
}

/// Whether the signature is near enough to a kernel's to make a launch function of.
fn validate(original: &syn::Signature, signature: &Signature, errors: &mut Errors) -> bool {
    if !matches!(ungroup(&signature.result), Type::Tuple(unit) if unit.elems.is_empty()) {
        errors.add(
            &signature.result,
            "a kernel returns nothing; write the result to a `&mut [T]`",
        );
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

/// A parameter of the launch function, and the argument that is made of it.
fn parameter(
    index: usize,
    pat: &Pat,
    ty: &Type,
    runtime: &TokenStream,
    errors: &mut Errors,
) -> (TokenStream, TokenStream) {
    let name = match pat {
        Pat::Ident(pat) => Ident::new_raw(
            &text(&pat.ident),
            Span::mixed_site().located_at(pat.ident.span()),
        ),
        _ => format_ident!("argument{index}", span = Span::mixed_site()),
    };
    let Type::Reference(reference) = ungroup(ty) else {
        let value = quote_spanned!(ty.span()=> value::<#ty>);
        return (
            quote!(#name: #ty),
            quote!(#runtime::__private::#value(#name)),
        );
    };
    let Type::Slice(syn::TypeSlice { elem, .. }) = ungroup(&reference.elem) else {
        errors.add(
            ty,
            "a kernel takes `&[T]`, `&mut [T]`, or a value; make this one of those",
        );
        return (
            quote!(#name: impl ::core::marker::Sized),
            quote!(#runtime::__private::value(0)),
        );
    };
    let (mutability, span) = (reference.mutability, elem.span());
    let (bound, pass) = match mutability {
        Some(_) => (quote!(Out), quote_spanned!(span=> write::<#elem, _>)),
        None => (quote!(In), quote_spanned!(span=> read::<#elem, _>)),
    };
    let param =
        quote!(#name: &'launch #mutability (impl #runtime::#bound<#elem> + ?::core::marker::Sized));
    (param, quote!(#runtime::__private::#pass(#name)))
}
