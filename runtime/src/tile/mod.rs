//! Matrix products on the tensor cores, in safe code. `docs/tiles.md` explains them.
//!
//! A [`Matrix`] is cut into tiles, a [`pipeline`] fetches those ahead into shared memory, and a
//! [`Fragment`] holds the sums of their products. [`each_tile`] does that for each tile of a result.
//! The block's threads do all of this together, and can mix it with code of their own.
//!
//! ```
//! use kernscope::prelude::*;
//! use kernscope::tensor::Tensor;
//! use kernscope::tile::{self, Fragment, Matrix, each_tile};
//!
//! #[kernel(block = tile::threads(64))]
//! fn product(c: &mut Tensor<f32, 2>, a: &Matrix<f16, 64, 64>, b: &Matrix<f16, 64, 64>) {
//!     each_tile::<3, _, _>(
//!         [a.tiles()[0], b.tiles()[1]],
//!         a.tiles()[1],
//!         |[row, column], k| (a.tile([row, k]), b.tile([k, column])),
//!         |_| Fragment::<f32, 64, 64>::zero(),
//!         |sums, (a, b)| sums.add_product(a, b),
//!         |at, sums| sums.map(|x| x.max(0.0)).store(c, at),
//!     );
//! }
//!
//! # kernscope::set_cache(kernscope::Cache::off());
//! let device = Device::open()?;
//! let (mut c, a) = (device.zeros(4)?, device.upload(&[1.0, 2.0, -3.0, 4.0].map(f16::from_f32))?);
//! let a = a.tensor([2, 2])?;
//! product(&mut c.tensor_mut([2, 2])?, &a, &a).launch(Grid::new(1, tile::threads(64)))?;
//! assert_eq!(c.to_vec()?, [0.0, 10.0, 0.0, 10.0]);
//! # kernscope::Result::<()>::Ok(())
//! ```

#[allow(unsafe_code)]
mod argument;
mod columns;
mod fragment;
#[allow(unsafe_code)]
mod intrinsics;
#[allow(unsafe_code)]
mod matrix;
#[allow(unsafe_code)]
mod product;
mod rows;
mod schedule;
#[allow(unsafe_code)]
mod stages;
#[allow(unsafe_code)]
mod transfer;

pub use self::columns::PerColumn;
pub use self::fragment::Fragment;
pub use self::matrix::{Matrix, Source, Tile, Transposed};
pub use self::product::Operand;
pub use self::rows::PerRow;
pub use self::schedule::each_tile;
use self::sealed::Sealed;
pub use self::stages::{Sources, hold, pipeline};
use crate::{Float, bf16, f16};

/// The columns whose row of [`Half`]s takes 128 bytes. Tiles are stored and moved in panels of so many.
const PANEL: usize = 64;

mod sealed {
    pub trait Sealed {}
}

/// What the tensor cores multiply: [`f16`](struct@f16) and [`bf16`].
#[diagnostic::on_unimplemented(
    message = "the tensor cores multiply `f16` and `bf16`, and not `{Self}`"
)]
pub trait Half: Float + Sealed {}

impl Half for f16 {}
impl Half for bf16 {}
impl Sealed for f16 {}
impl Sealed for bf16 {}

/// The threads of a block whose [`Fragment`]s have so many rows: two for each row, or 256 for 256 rows.
pub const fn threads(rows: usize) -> usize {
    2 * rows / slabs(rows)
}

/// How many times a block's threads go into a fragment's rows, at 16 rows for each warp.
const fn slabs(rows: usize) -> usize {
    if rows == 256 { 2 } else { 1 }
}
