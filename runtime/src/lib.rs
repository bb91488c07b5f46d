//! Write a GPU kernel as an ordinary Rust function, call it, and see where every microsecond went.
//!
//! ```
//! use kernscope::prelude::*;
//!
//! #[kernel]
//! fn add(r: &mut [f64], x: &[f64], y: &[f64]) {
//!     let i = global_id().x;
//!     if i < r.len() {
//!         r[i] = x[i] + y[i];
//!     }
//! }
//!
//! fn main() -> kernscope::Result<()> {
//! #   kernscope::set_cache(kernscope::Cache::off());
//!     let device = Device::open()?; // the first GPU, or the CPU where there is none
//!     let x = device.upload(&[1.0; 1000])?;
//!     let mut r = device.zeros(1000)?;
//!     add(&mut r, &x, &x).launch(1000)?; // rounded up to whole blocks: 1,024 threads
//!     assert_eq!(r.to_vec()?, [2.0; 1000]);
//!     Ok(())
//! }
//! ```
//!
//! Start at [`macro@kernel`] to write a kernel, [`gpu`] for what it can ask of the GPU, [`Device`] and
//! [`Launch`] to run it, and [`report()`] for where the time went.
//!
//! # Compatibility
//!
//! A program that uses only what these pages show keeps working with later releases. So does one
//! that uses the `KERNSCOPE_` variables, or the command's arguments and exit statuses. This may change:
//!
//! - Whatever these pages neither list nor mention, such as hidden items, which are there for the
//!   macros' output, and the methods of the traits that seal ours.
//! - The `A` of a kernel's `Launch<A>`. Write `impl Arguments` for it.
//! - The wording and layout of errors, the log and the tables. Read [`Error`] and [`Report`] as data.
//! - The generated C, its symbols and parameters, and the files of the cache.
//!
//! Only this crate and its derive implement its traits, so they may gain items. The exceptions are
//! [`algorithms::Combine`] and [`algorithms::Predicate`], which are yours to implement. The types of two
//! other crates are part of the API: [`f16`](struct@f16) and [`bf16`] of `half` 2, and the contexts,
//! streams and slices of `cudarc` 0.19.

#![warn(missing_docs)]
#![deny(unsafe_code)]

// The macros name this crate by its path, and the crate uses them itself.
extern crate self as kernscope;

pub mod algorithms;
mod backend;
mod base;
pub mod bundle;
#[cfg(feature = "cli")]
mod command;
mod compiler;
mod device;
mod jit;
mod lang;
mod launch;
mod profile;
pub mod random;
pub mod tensor;
pub mod tile;
mod tune;

pub use backend::Properties;
pub use base::error::{Caller, Error, Fault, Result};
pub use base::hazard::{Hazard, HazardKind, HazardSite};
pub use device::{
    Buffer, Device, Event, Graph, In, Loan, LoanMut, Out, Pinned, Stream, View, ViewMut,
};
pub use half::{bf16, f16};
pub use jit::{Cache, set_cache, set_dump, set_nvrtc, set_stamps};

pub use lang::{DeviceType, Float, Integer, Number, Storable, Zeroable, collective, gpu};
pub use launch::{Arguments, Cubin, Extent, Grid, IntoGrid, Launch, LoopCheck, Queue};
pub use launch::{WarmUp, Warmed, fill_cache, warm_up};
pub use profile::report::Report;
pub use profile::{Log, Range, mark, profile, range, report, set_log, set_trace};
pub use tune::{Bench, Sweep, Timing};

/// Makes a function a kernel. Calling it gives a [`Launch`], which runs it in every thread of a grid.
///
/// It returns nothing. For a `&[T]` the caller passes a `&Buffer<T>`, for a `&mut [T]` a
/// `&mut Buffer<T>`, and for any other parameter a [`Storable`] value. It can also take a
/// [tensor](tensor::Tensor), a [matrix](tile::Matrix), an `Option` of a slice, or a [struct of those](bundle). The body means
/// what it means in a release build of Rust; `docs/language.md` lists what it may hold.
///
/// All threads share a `&mut [T]`. If they race on an element, its number is unspecified.
///
/// | Option | Meaning |
/// |---|---|
/// | `block = 128`, `block = (N, N)` | The block's shape: a `usize` or a tuple of two or three, which may use constants and const generics. A launch with another shape is an error. |
/// | `math = "exact"` | The default: each operation rounds as in Rust. |
/// | `math = "fused"` | A multiplication and an addition may be rounded once. |
/// | `math = "fast"` | Also, a GPU may approximate `f32` division, roots and transcendental functions, and flush subnormals. |
/// | `checks = "all"` | Keeps even the checks that can't fail. The default is `"needed"`. |
/// | `specialize(k, dims)` | Compiles these integer or `bool` arguments in as constants, once for each set of their values, up to 16 sets. |
/// | `instances(<f32, 4>, ..)` | For a generic kernel, the arguments to compile for ahead of the first call. Others still compile when called. |
///
/// On a `for` loop, `#[unroll]` asks the GPU's compiler to unroll it whole, and `#[unroll(4)]` by a
/// constant count.
///
/// ```
/// use kernscope::prelude::*;
///
/// #[kernel(block = 64, math = "fused", instances(<f32, 3>, <f16, 3>))]
/// fn polynomial<T: Float, const N: usize>(r: &mut [T], coefficients: [T; N]) {
///     for i in grid_stride(r.len()) {
///         let mut value = T::ZERO;
///         #[unroll]
///         for c in coefficients {
///             value = value * r[i] + c;
///         }
///         r[i] = value;
///     }
/// }
///
/// # kernscope::set_cache(kernscope::Cache::off());
/// let mut r = Device::open()?.upload(&[0.0f32, 1.0, 2.0])?;
/// polynomial(&mut r, [1.0, 0.0, -1.0]).launch(3)?;
/// assert_eq!(r.to_vec()?, [-1.0, 0.0, 3.0]);
/// # kernscope::Result::<()>::Ok(())
/// ```
pub use kernscope_macros::kernel;

/// Lets kernels call a function, or the methods or operator of an `impl` block. The host still can,
/// so a plain `#[test]` can check it. On a trait, it lets kernels use the trait through a bound.
///
/// It may be generic, take closures, and live in another module or crate. It may not be recursive,
/// and a function can't share its name with a module or type beside it.
///
/// Above a derive of `PartialEq`, `PartialOrd` or `Ord`, it lets kernels compare that struct or enum.
///
/// ```
/// use kernscope::prelude::*;
///
/// #[device]
/// #[derive(Clone, Copy, PartialEq, DeviceType)]
/// struct Span(u32, u32);
///
/// #[device]
/// impl Span {
///     fn total(self, f: impl Fn(u32) -> u32) -> u32 {
///         (self.0..self.1).map(f).sum()
///     }
/// }
///
/// #[device]
/// fn squares(span: Span) -> u32 {
///     if span == Span(0, 0) { 0 } else { span.total(|n| n * n) }
/// }
///
/// #[kernel]
/// fn first_squares(r: &mut [u32]) {
///     for i in grid_stride(r.len()) {
///         r[i] = squares(Span(0, r[i]));
///     }
/// }
///
/// assert_eq!(squares(Span(0, 4)), 14);
/// # kernscope::set_cache(kernscope::Cache::off());
/// let mut r = Device::open()?.upload(&[0, 4])?;
/// first_squares(&mut r).launch(2)?;
/// assert_eq!(r.to_vec()?, [0, 14]);
/// # kernscope::Result::<()>::Ok(())
/// ```
pub use kernscope_macros::device;

/// Lets kernels use a struct or an enum whose fields they can use.
///
/// A `Copy` type is also [`Storable`], and so can be in buffers, shared memory and arguments, if it
/// is a fieldless enum or a `#[repr(C)]` struct of `Storable` fields. It is [`Zeroable`] too if zero
/// bytes are a value of it. Other types live in variables.
///
/// ```
/// use kernscope::prelude::*;
///
/// #[repr(C)]
/// #[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
/// struct Particle {
///     position: [f32; 2],
///     state: State,
/// }
///
/// #[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
/// enum State {
///     Resting,
///     Moving,
/// }
///
/// let particles = Device::open()?.zeros::<Particle>(1)?;
/// assert_eq!(particles.to_vec()?[0].state, State::Resting);
/// # kernscope::Result::<()>::Ok(())
/// ```
pub use kernscope_macros::DeviceType;

/// The profile by line: why a kernel is slow, in terms of its Rust source. `docs/lines.md` explains it.
///
/// ```
/// use kernscope::prelude::*;
///
/// #[kernel]
/// fn first_column(r: &mut [f32]) {
///     r[global_id().x * 32] = 1.0;
/// }
///
/// # kernscope::set_cache(kernscope::Cache::off());
/// kernscope::lines::set_kernels(&["first_column"]);
/// first_column(&mut Device::cpu()?.zeros(32 * 32)?).launch(Grid::new(1, 32))?;
/// let total = kernscope::report().lines[0].total();
/// assert_eq!((total.sectors, total.fewest_sectors), (32, 4));
/// # kernscope::Result::<()>::Ok(())
/// ```
pub mod lines {
    pub use crate::profile::lines::{Finding, FindingKind, KernelLines, Limits, Line, set_kernels};
}

/// What a program that writes and launches kernels needs: `use kernscope::prelude::*;`.
pub mod prelude {
    pub use crate::gpu::*;
    pub use crate::{Buffer, Device, Grid, bf16, device, f16, kernel};
    pub use crate::{DeviceType, Float, Integer, Number, Storable, Zeroable};
}

/// No part of the public API: from here, rustc's errors name these without a path.
#[doc(hidden)]
pub use __private::{
    BlockShape, BundleField, DeviceFunction, DeviceMethod, IntoThatNoMethodHides, IsVariable,
    Operator, Primitive, Shown, Slice, Specializable, Value, frequent_calls, op,
};

/// What the macros' output names. No part of the public API.
#[doc(hidden)]
pub mod __private {
    // rustc takes less time over one glob than over a list of names, and each kernel has all three.
    pub mod for_tree {
        pub use crate::lang::tree::{self as t, Expr as E, Pat as P, Stmt as S};
        pub use Option::{None, Some};
    }
    pub mod for_facts {
        pub use super::{ByName as _, Concrete as _, NotByName as _, Owner as _};
        pub use crate::lang::scope::OutOfScope as _;
    }
    /// These give a literal its methods, before rustc has settled its type.
    pub mod for_literals {
        pub use crate::{Float as _, Integer as _};
    }

    pub use crate::bundle::field::BundleField;
    #[cfg(feature = "cli")]
    pub use crate::command::{TestKernel, main as command};
    pub use crate::lang::ask::{answer, note_intrinsic};
    pub use crate::lang::facts::{
        BlockShape, Callee, Definition, Facts, Passing, Specializable, Twin, enum_equality, hider,
        unless_hidden, unless_unmarked,
    };
    pub use crate::lang::lookup::*;
    pub use crate::lang::methods::{if_standard, std_twins};
    pub use crate::lang::operators::{Composite, operands};
    pub use crate::lang::resolve::*;
    pub use crate::lang::rivals::*;
    pub use crate::lang::scope::InScope;
    pub use crate::lang::standard::{Part, Standard, rank, self_of, written};
    pub use crate::lang::ty::{Data, Kind, Layout, Ty};
    pub use crate::lang::witness::*;
    pub use crate::lang::{DeviceType, Math, Storable, Zeroable, tree};
    pub use crate::launch::{Instance, Kernel, Listed, Slice, Value, launch, read, value, write};
    pub use crate::launch::{IsOptional, Optional, read_optional, write_optional};
    pub use crate::tensor::argument::{IsTensor, Strided, read_tensor, write_tensor};
    pub use inventory;
    pub use kernscope_macros::{hiders, unmarked_trait};
    pub use std::any::type_name;
}
