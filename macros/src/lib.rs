//! The macros of kernscope. Use them through that crate, which documents them.

mod derive;
mod describe;
mod device;
mod equality;
mod errors;
mod kernel;
mod lower;
mod method;
mod options;
mod parse;
mod signature;
mod tokens;

use proc_macro::TokenStream;

#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(options.into(), &item.into()).into()
}

#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    device::expand(options.into(), &item.into()).into()
}

#[proc_macro_derive(DeviceType)]
pub fn derive_device_type(item: TokenStream) -> TokenStream {
    derive::expand(item.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// For kernscope's own use: declares a function that its code generator knows by name.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn intrinsic(untyped: TokenStream, item: TokenStream) -> TokenStream {
    device::intrinsic(untyped.is_empty(), item.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
