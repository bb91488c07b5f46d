//! Matrix products on the tensor cores, in safe code. `docs/tiles.md` explains them.
//!
//! A [`Matrix`] is cut into tiles, a [`pipeline`] fetches those ahead into shared memory, and a
//! [`Fragment`] holds the sums of their products. The block's threads do all of this together, and can
//! mix it with code of their own.
//!
//! ```
//! use kernscope::prelude::*;
//! use kernscope::tensor::Tensor;
//! use kernscope::tile::{self, Fragment, Matrix, pipeline};
//!
//! #[kernel(block = tile::threads(64))]
//! fn product(c: &mut Tensor<f32, 2>, a: &Matrix<f16, 64, 64>, b: &Matrix<f16, 64, 64>) {
//!     let (row, column) = (block_id().y, block_id().x);
//!     let mut sums = Fragment::<f32, 64, 64>::zero();
//!     pipeline::<3, _>(
//!         a.tiles()[1],
//!         |k| (a.tile([row, k]), b.tile([k, column])),
//!         |_, (a, b)| sums.add_product(a, b),
//!     );
//!     sums.map(|x| x.max(0.0)).store(c, [row, column]);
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
mod fragment;
#[allow(unsafe_code)]
mod intrinsics;
#[allow(unsafe_code)]
mod matrix;
#[allow(unsafe_code)]
mod product;
mod rows;
#[allow(unsafe_code)]
mod stages;
#[allow(unsafe_code)]
mod transfer;

use kernscope_macros::device;

pub use self::fragment::Fragment;
pub use self::matrix::{Matrix, Source, Tile, Transposed};
pub use self::product::Operand;
pub use self::rows::PerRow;
use self::sealed::Sealed;
pub use self::stages::{Sources, hold, pipeline};
use crate::gpu::block_id;
use crate::{Float, bf16, f16};

/// The columns whose row of [`Half`]s takes 128 bytes. Tiles are stored and moved in panels of so many.
const PANEL: usize = 64;

mod sealed {
    pub trait Sealed {}
}

/// What the tensor cores multiply: [`f16`](struct@f16) and [`bf16`].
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

/// This block's tile, among so many rows and columns of tiles, in a grid with a block along x for each.
///
/// Blocks go down bands of 16 rows, so those that run at the same time share their operands in the cache.
#[device]
pub fn grouped_tile([rows, columns]: [usize; 2]) -> [usize; 2] {
    // A grid has fewer than 2^31 blocks, so these divisions can be short ones.
    let (block, columns) = (block_id().x as u32, columns.clamp(1, 1 << 31) as u32);
    let top = block / 16 / columns * 16;
    let (within, height) = (block - top * columns, rows.saturating_sub(top as usize));
    let height = height.clamp(1, 16) as u32;
    [(top + within % height) as usize, (within / height) as usize]
}
