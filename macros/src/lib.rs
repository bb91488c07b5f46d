//! The macros of kernscope. Use them through that crate.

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

/// Makes a function a kernel: calling it gives a `Launch`.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(options.into(), &item.into()).into()
}

/// Lets kernels call a function, or the methods or operator of an `impl` block. The host still can.
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    device::expand(options.into(), &item.into()).into()
}

/// Lets kernels use a struct or an enum.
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
