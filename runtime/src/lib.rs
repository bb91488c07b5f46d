//! Write a GPU kernel as an ordinary Rust function, call it, and see where every microsecond went.

#![warn(missing_docs)]

// The macros name this crate by its path, and the crate uses them itself.
extern crate self as kernscope;

mod codegen;
mod devices;
mod dynamic;
mod error;
mod jit;
mod lang;
mod launch;
mod profile;
mod sync;

pub use devices::{Buffer, Device};
pub use error::{Error, Fault, Result};
pub use jit::{Cache, set_cache, set_nvrtc};
pub use lang::{DeviceType, Storable, Zeroable};
pub use launch::{Arguments, Cubin, Extent, Grid, In, IntoGrid, Launch, Out, Queue};
pub use profile::report::Report;
pub use profile::{Log, Range, mark, range, report, set_log};

/// What the macros' output names. No part of the public API.
#[doc(hidden)]
pub mod __private {
    pub use crate::lang::Definition;
    pub use crate::launch::{Instance, Kernel, Listed, launch, read, value, write};
    pub use inventory;
}
