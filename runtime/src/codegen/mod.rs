//! From a typed tree to CUDA C. Nothing here knows a driver.

pub mod abi;
mod program;

pub use program::{Failure, Location, Math, Program, Refusal, Target};

use crate::lang::Definition;

/// Translates a kernel, with everything that it calls.
pub fn translate(_kernel: Definition) -> Result<Program, Refusal> {
    unimplemented!()
}
