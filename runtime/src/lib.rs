//! Write a GPU kernel as an ordinary Rust function, call it, and see where every microsecond went.

#![warn(missing_docs)]

// The macros name this crate by its path, and the crate uses them itself.
extern crate self as kernscope;

mod codegen;
#[cfg(feature = "cli")]
mod command;
mod devices;
mod dynamic;
mod error;
mod hazard;
mod jit;
mod lang;
mod launch;
mod profile;
mod sync;

pub use devices::{Buffer, Device, Event, Graph, Loan, Pinned, Properties, Stream, View, ViewMut};
pub use error::{Error, Fault, Result};
pub use half::{bf16, f16};
pub use hazard::{Hazard, HazardKind, HazardSite};
pub use jit::{Cache, set_cache, set_dump, set_nvrtc, set_stamps};
pub use kernscope_macros::{DeviceType, device, kernel};
pub use lang::{DeviceType, Float, Integer, Number, Storable, Zeroable, gpu};
pub use launch::{Arguments, Cubin, Extent, Grid, In, IntoGrid, Launch, LoopCheck, Out, Queue};
pub use launch::{Bench, Sweep, Timing, WarmUp, Warmed, fill_cache, warm_up};
pub use profile::report::Report;
pub use profile::{Log, Range, mark, profile, range, report, set_log, set_trace};

/// What a program that writes and launches kernels needs: `use kernscope::prelude::*;`.
pub mod prelude {
    pub use crate::gpu::*;
    pub use crate::{Buffer, Device, Grid, bf16, device, f16, kernel};
    pub use crate::{DeviceType, Float, Integer, Number, Storable, Zeroable};
}

// No part of the public API: from here, rustc's errors name these without a path.
#[doc(hidden)]
pub use __private::{BlockShape, DeviceFunction, DeviceMethod, Operator, Primitive, Shown, op};

/// What the macros' output names. No part of the public API.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "cli")]
    pub use crate::command::{TestKernel, main as command};
    pub use crate::lang::facts::{
        BlockShape, Callee, Definition, Facts, Twin, enum_equality, unshadowed,
    };
    pub use crate::lang::lookup::*;
    pub use crate::lang::methods::std_twins;
    pub use crate::lang::resolve::*;
    pub use crate::lang::ty::{Data, Kind, Layout, Ty};
    pub use crate::lang::witness::*;
    pub use crate::lang::{DeviceType, Math, Storable, Zeroable, tree};
    pub use crate::launch::{Instance, Kernel, Listed, Slice, Value, launch, read, value, write};
    pub use inventory;
    pub use std::any::type_name;
}
