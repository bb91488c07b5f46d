//! `#[device]`: leaves an item as it is, and adds a twin through which kernels find its tree.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Item, ItemFn};

use crate::describe::definition;
use crate::errors::Errors;
use crate::method;
use crate::signature::Signature;
use crate::tokens::{allow_lints, check_depth, runtime, text, without_hints};

pub fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    if !options.is_empty() {
        errors.add(options, "`#[device]` has no options");
    }
    if let Err(error) = check_depth(item.clone(), 0) {
        errors.push(error);
        return quote!(#errors #item);
    }
    let twins = match syn::parse2(item.clone()) {
        Ok(Item::Fn(function)) if function.sig.receiver().is_some() => {
            errors.add(&function.sig, "put `#[device]` on the whole `impl` block");
            quote!()
        }
        Ok(Item::Fn(function)) => {
            let signature = Signature::new(&function.sig, &mut errors);
            let definition = definition(&signature, (*function.block).clone(), &mut errors);
            twin(&function, &signature, quote!(Device(|| #definition)))
        }
        Ok(Item::Impl(block)) => method::twins(block, &mut errors),
        Ok(other) => {
            let remedy = match other {
                Item::Struct(_) | Item::Enum(_) => "write `#[derive(DeviceType)]` on a type",
                _ => "kernels need no mark on constants, aliases or modules",
            };
            let message = format!("`#[device]` goes on a function or an `impl` block; {remedy}");
            errors.push(syn::Error::new(proc_macro2::Span::call_site(), message));
            quote!()
        }
        Err(error) => {
            errors.push(error);
            quote!()
        }
    };
    let item = without_hints(item);
    quote!(#errors #item #twins)
}

/// Declares a function that codegen knows by name. A typed one tells codegen its result's type.
pub fn intrinsic(typed: bool, item: TokenStream) -> syn::Result<TokenStream> {
    let function: ItemFn = syn::parse2(item)?;
    let signature = Signature::new(&function.sig, &mut Errors::default());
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
