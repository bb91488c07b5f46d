//! `#[device]` on a type: gives kernels the `==` that `#[derive(PartialEq)]` gives the host.
//!
//! A derive can't see its neighbours, and no bound tells a derived `PartialEq` from a written one.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Attribute, Data, DeriveInput, Fields, Meta, Path, Token, parse_quote, parse_quote_spanned,
};

use crate::errors::Errors;
use crate::method;
use crate::tokens::runtime;

/// The item, and the twin of its `==`.
pub fn expand(mut input: DeriveInput, mut errors: Errors) -> TokenStream {
    if !input.attrs.iter_mut().any(pin_equality) {
        let message = "a type needs `#[derive(DeviceType)]`; `#[device]` goes above a \
                       `#[derive(PartialEq)]`, to let kernels compare it";
        errors.push(syn::Error::new(Span::call_site(), message));
        return quote!(#errors #input);
    }
    let item = quote!(#input);
    let arms: Vec<_> = match &input.data {
        Data::Struct(data) => vec![arm(&quote!(Self), &data.fields)],
        Data::Enum(data) if data.variants.iter().any(|v| !v.fields.is_empty()) => {
            let of = |syn::Variant { ident, fields, .. }: &_| arm(&quote!(Self::#ident), fields);
            data.variants.iter().map(of).collect()
        }
        // `#[derive(DeviceType)]` compares a fieldless enum already.
        _ => return quote!(#errors #item),
    };
    let (runtime, name) = (runtime(), &input.ident);
    for param in input.generics.type_params_mut() {
        param.bounds.push(parse_quote!(#runtime::Number));
    }
    let (generics, arguments, predicates) = input.generics.split_for_impl();
    let block = parse_quote! {
        impl #generics ::core::cmp::PartialEq for #name #arguments #predicates {
            fn eq(&self, other: &Self) -> bool {
                match (self, other) { #(#arms,)* _ => false }
            }
        }
    };
    let twin = method::twins(block, &mut errors);
    quote!(#errors #item #twin)
}

/// Whether `attr` derives `PartialEq`. If so it is made to name the standard one, whose meaning is known.
fn pin_equality(attr: &mut Attribute) -> bool {
    let derives = attr.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated);
    let (true, Ok(mut derives)) = (attr.path().is_ident("derive"), derives) else {
        return false;
    };
    let Some(path) = derives.iter_mut().find(|path| path.is_ident("PartialEq")) else {
        return false;
    };
    *path = parse_quote_spanned!(path.span()=> ::core::cmp::PartialEq);
    if let Meta::List(list) = &mut attr.meta {
        list.tokens = quote!(#derives);
    }
    true
}

/// Compares two values of one variant, field by field.
fn arm(path: &TokenStream, fields: &Fields) -> TokenStream {
    let members: Vec<_> = fields.members().collect();
    let [left, right] = ["left", "right"].map(|side| -> Vec<_> {
        (0..members.len())
            .map(|index| format_ident!("{side}{index}"))
            .collect()
    });
    let tests = (fields.iter().zip(&left).zip(&right))
        .map(|((field, left), right)| quote_spanned!(field.ty.span()=> *#left == *#right));
    let unit = members.is_empty().then(|| quote!(true));
    quote!((#path { #(#members: #left),* }, #path { #(#members: #right),* }) => #(#tests)&&* #unit)
}
