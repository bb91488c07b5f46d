//! A thread's place in the grid.

use std::iter::StepBy;
use std::ops::Range;

use kernscope_macros::{DeviceType, intrinsic};

/// A position or a size, on three axes.
///
/// ```
/// use kernscope::prelude::*;
///
/// #[kernel]
/// fn number_threads(r: &mut [usize]) {
///     let (block, thread): (Dim3, Dim3) = (block_id(), thread_id());
///     let row = block.y * block_dim().y + thread.y;
///     let column = block.x * block_dim().x + thread.x;
///     r[row * grid_dim().x * block_dim().x + column] = 10 * row + column;
/// }
///
/// # kernscope::set_cache(kernscope::Cache::off());
/// let mut r = Device::open()?.zeros(6)?;
/// number_threads(&mut r).launch(Grid::new((1, 2), 3))?;
/// assert_eq!(r.to_vec()?, [0, 1, 2, 10, 11, 12]);
/// # kernscope::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, DeviceType)]
pub struct Dim3 {
    /// The axis along which neighbouring threads lie.
    pub x: usize,
    /// The second axis.
    pub y: usize,
    /// The third axis.
    pub z: usize,
}

const ORIGIN: Dim3 = Dim3 { x: 0, y: 0, z: 0 };
const ONE: Dim3 = Dim3 { x: 1, y: 1, z: 1 };

/// This thread's position in the whole grid: `block_id() * block_dim() + thread_id()`.
///
/// A launch may have more threads than were asked for, so compare it with a length.
///
/// ```
/// use kernscope::prelude::*;
///
/// #[kernel]
/// fn iota(r: &mut [usize]) {
///     let i = global_id().x;
///     if i < r.len() {
///         r[i] = i;
///     }
/// }
/// ```
#[intrinsic]
pub fn global_id() -> Dim3 {
    ORIGIN
}

/// This thread's position in its block: CUDA's `threadIdx`.
///
/// See [`Dim3`] for an example.
#[intrinsic]
pub fn thread_id() -> Dim3 {
    ORIGIN
}

/// This block's position in the grid: CUDA's `blockIdx`.
///
/// See [`Dim3`] for an example.
#[intrinsic]
pub fn block_id() -> Dim3 {
    ORIGIN
}

/// The threads of a block, on each axis: CUDA's `blockDim`.
///
/// See [`Dim3`] for an example.
#[intrinsic]
pub fn block_dim() -> Dim3 {
    ONE
}

/// The blocks of the grid, on each axis: CUDA's `gridDim`.
///
/// See [`Dim3`] for an example.
#[intrinsic]
pub fn grid_dim() -> Dim3 {
    ONE
}

/// This thread's share of `0..len`, so that a grid of any size covers it along x.
///
/// ```
/// use kernscope::prelude::*;
///
/// #[kernel]
/// fn double(r: &mut [f32]) {
///     for i in grid_stride(r.len()) {
///         r[i] *= 2.0;
///     }
/// }
/// ```
#[intrinsic(untyped)]
pub fn grid_stride(len: usize) -> StepBy<Range<usize>> {
    (0..len).step_by(1)
}
