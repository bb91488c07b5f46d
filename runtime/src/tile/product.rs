//! The product of two operands, on the tensor cores.

use kernscope_macros::device;

use super::intrinsics::{tile_product, tile_require};
use super::{Fragment, Half, Sealed, Tile, Transposed};
use crate::DeviceType;

/// One side of a product, of `ROWS` by `COLUMNS`: a [`Tile`] or a [`Transposed`] one, or on the left a [`Fragment`].
#[device]
pub trait Operand<T: Half, const ROWS: usize, const COLUMNS: usize>: DeviceType + Sealed {
    #[doc(hidden)]
    const __IS_FRAGMENT: bool = false;
    #[doc(hidden)]
    const __IS_TRANSPOSED: bool = false;

    #[doc(hidden)]
    fn __first(&self) -> &T;
}

impl<T, const ROWS: usize, const COLUMNS: usize> Sealed for Tile<T, ROWS, COLUMNS> {}
impl<T, const ROWS: usize, const COLUMNS: usize> Sealed for Transposed<'_, T, ROWS, COLUMNS> {}
impl<T, const ROWS: usize, const COLUMNS: usize> Sealed for Fragment<T, ROWS, COLUMNS> {}

#[device]
impl<T: Half, const ROWS: usize, const COLUMNS: usize> Operand<T, ROWS, COLUMNS>
    for Tile<T, ROWS, COLUMNS>
{
    fn __first(&self) -> &T {
        &self.cells[0][0]
    }
}

#[device]
impl<'a, T: Half, const ROWS: usize, const COLUMNS: usize> Operand<T, ROWS, COLUMNS>
    for Transposed<'a, T, ROWS, COLUMNS>
{
    const __IS_TRANSPOSED: bool = true;

    fn __first(&self) -> &T {
        &self.0.cells[0][0]
    }
}

#[device]
impl<T: Half, const ROWS: usize, const COLUMNS: usize> Operand<T, ROWS, COLUMNS>
    for Fragment<T, ROWS, COLUMNS>
{
    const __IS_FRAGMENT: bool = true;

    fn __first(&self) -> &T {
        &self.values[0]
    }
}

#[device]
impl<const ROWS: usize, const COLUMNS: usize> Fragment<f32, ROWS, COLUMNS> {
    /// Adds the matrix product of `a` and `b`. Every thread of the block makes this call.
    pub fn add_product<T: Half, const DEPTH: usize, A, B>(&mut self, a: &A, b: &B)
    where
        A: Operand<T, ROWS, DEPTH>,
        B: Operand<T, DEPTH, COLUMNS>,
    {
        tile_require(
            "a fragment can be only the left side of a product; compute the transposed product instead",
            !B::__IS_FRAGMENT,
        );
        tile_require(
            "the registers can't hold this many sums; with 256 rows, a product has at most 192 columns",
            Self::LEN <= 192,
        );
        // SAFETY: the bounds give the three these sizes.
        unsafe {
            tile_product(
                A::__first(a),
                B::__first(b),
                &mut self.values[0],
                COLUMNS as u32,
                ROWS as u32,
                DEPTH as u32,
                A::__IS_FRAGMENT,
                A::__IS_TRANSPOSED,
                !B::__IS_TRANSPOSED,
            );
        }
    }
}
