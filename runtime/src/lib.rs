//! Write a GPU kernel as an ordinary Rust function, call it, and see where every microsecond went.

#![warn(missing_docs)]

// The macros name this crate by its path, and the crate uses them itself.
extern crate self as kernscope;

mod codegen;
mod lang;
mod profile;

pub use lang::{DeviceType, Storable, Zeroable};

/// What the macros' output names. No part of the public API.
#[doc(hidden)]
pub mod __private {
    pub use crate::lang::Definition;
    pub use inventory;
}
