//! `#[device]`: leaves an item as it is, and adds a twin through which kernels find its tree.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Item, ItemFn};

use crate::describe::definition;
use crate::errors::Errors;
use crate::parse::{self, Parsed};
use crate::signature::{Role, Signature};
use crate::tokens::{allow_lints, runtime, text, without_hints};
use crate::{equality, method};

pub fn expand(options: TokenStream, tokens: &TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    if !options.is_empty() {
        errors.add(options, "`#[device]` has no options");
    }
    let Parsed { item, stub } = parse::item(tokens, &mut errors);

    let twins = match item {
        Some(Item::Fn(function)) if is_associated(&function) => {
            errors.add(&function.sig, "put `#[device]` on the whole `impl` block");
            quote!()
        }
        Some(Item::Fn(function)) => {
            let signature = Signature::new(&function.sig, Role::Helper, &mut errors);
            let definition = stub
                .unwrap_or_else(|| definition(&signature, (*function.block).clone(), &mut errors));
            twin(&function, &signature, quote!(Device(|| #definition)))
        }
        Some(Item::Impl(block)) => method::twins(block, &mut errors),
        Some(Item::Struct(item)) => return equality::expand(item.into(), errors),
        Some(Item::Enum(item)) => return equality::expand(item.into(), errors),
        Some(_) => {
            let message = "`#[device]` goes on a function or an `impl` block; \
                           constants, aliases, traits and modules need no mark";
            errors.push(syn::Error::new(Span::call_site(), message));
            quote!()
        }
        None => quote!(),
    };
    let item = without_hints(tokens.clone());
    quote!(#errors #item #twins)
}

/// Whether the signature shows that the function is in an `impl` block.
fn is_associated(function: &ItemFn) -> bool {
    fn names_self(tokens: TokenStream) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Ident(word) => word == "Self",
            TokenTree::Group(group) => names_self(group.stream()),
            _ => false,
        })
    }
    function.sig.receiver().is_some() || names_self(function.sig.to_token_stream())
}

/// Declares a function that codegen knows by name. A typed one tells codegen its result's type.
pub fn intrinsic(typed: bool, item: TokenStream) -> syn::Result<TokenStream> {
    let function: ItemFn = syn::parse2(item)?;
    let signature = Signature::new(&function.sig, Role::Helper, &mut Errors::default());
    let (name, result) = (text(&signature.name), &signature.result);
    let result = if typed { quote!(#result) } else { quote!(()) };
    let callee = quote!(Builtin(#name, <#result as ::kernscope::DeviceType>::__ty()));
    let twin = twin(&function, &signature, callee);
    Ok(quote!(#function #twin))
}

/// A type with the function's name, so that every `use` of the one brings the other.
///
/// Its `describe` takes the function itself, and so gets the same generic arguments.
fn twin(function: &ItemFn, signature: &Signature, callee: TokenStream) -> TokenStream {
    let Signature {
        name,
        generics,
        anonymous,
        predicates,
        ..
    } = signature;
    let (vis, pointer) = (&function.vis, signature.pointer());
    let (runtime, allow) = (runtime(), allow_lints());
    quote! {
        #[doc(hidden)]
        #allow
        #vis struct #name<#(#anonymous),*> {
            closures: ::core::marker::PhantomData<(#(#anonymous,)*)>,
        }
        #allow
        impl<#(#anonymous),*> #name<#(#anonymous),*> {
            #[doc(hidden)]
            #vis fn describe<#(#generics),*>(_: #pointer) -> #runtime::__private::Twin
            where #(#predicates),*
            {
                (::core::any::type_name::<Self>(), #runtime::__private::Callee::#callee)
            }
        }
    }
}
