//! What a kernel can ask of the GPU: its place in the grid, shared memory, atomics, warps.
//!
//! Called on the host, through a `#[device]` function, each acts as in a grid of one thread.

mod atomic;
mod collective;
mod grid;
mod memory;

pub use atomic::*;
pub use collective::*;
pub use grid::*;
pub use memory::*;
