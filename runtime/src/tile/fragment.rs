//! A matrix that is spread over the registers of a block's threads.
//!
//! The rows come in slabs of up to 192, and each warp has 16 rows of each slab. Of every eight columns
//! of those, a thread has two neighbours in one row, and then the two that are eight rows below.

use kernscope_macros::{DeviceType, device};

use super::intrinsics::tile_require;
use super::{slabs, threads};
use crate::Number;
use crate::gpu::{block_dim, thread_id};

/// `ROWS` by `COLUMNS` numbers that a block's threads hold between them, such as the sums of a product.
///
/// `ROWS` is 64, 128, 192 or 256, and the block has [`threads(ROWS)`](threads) threads. `COLUMNS` is a
/// multiple of 16 up to 256. Which thread holds an element is unspecified: a closure is called once for
/// each element, in the thread that holds it. The [module](super) has an example.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Fragment<T, const ROWS: usize, const COLUMNS: usize> {
    /// Each slab has half of these. Those of a slab that isn't there are never used, and take no registers.
    pub(super) values: [T; COLUMNS],
}

/// The row that is the `index`th of this thread's.
#[device]
pub fn own_row(index: usize) -> usize {
    index / 2 * 128 + thread_id().x / 32 * 16 + index % 2 * 8 + thread_id().x % 32 / 4
}

/// Refuses a kernel whose block doesn't hold so many rows.
#[device]
pub fn require_rows<const ROWS: usize>() {
    tile_require(
        "a fragment has 64, 128, 192 or 256 rows",
        const { matches!(ROWS, 64 | 128 | 192 | 256) },
    );
    tile_require(
        "a fragment's rows decide the kernel's block; declare it with `#[kernel(block = tile::threads(ROWS))]`",
        (block_dim().x == const { threads(ROWS) }) & (block_dim().y * block_dim().z == 1),
    );
}

#[device]
impl<T: Number, const ROWS: usize, const COLUMNS: usize> Fragment<T, ROWS, COLUMNS> {
    /// How many values a thread holds.
    pub(super) const LEN: usize = slabs(ROWS) * COLUMNS / 2;

    /// All zeros.
    pub fn zero() -> Self {
        require_rows::<ROWS>();
        tile_require(
            "a fragment has a multiple of 16 columns, up to 256",
            const { matches!(COLUMNS, 16..=256) && COLUMNS.is_multiple_of(16) },
        );
        Fragment {
            values: [T::ZERO; COLUMNS],
        }
    }

    /// `f([row, column])` for each element. The indices count from the fragment's corner.
    pub fn from_fn(mut f: impl FnMut([usize; 2]) -> T) -> Self {
        Self::from_values(|i| f(Self::position(i)))
    }

    /// `f` of each element.
    pub fn map<U: Number>(&self, mut f: impl FnMut(T) -> U) -> Fragment<U, ROWS, COLUMNS> {
        Fragment::<U, ROWS, COLUMNS>::from_values(|i| f(self.values[i]))
    }

    /// `f([row, column], element)` of each element, as for a mask or a bias.
    pub fn map_indexed<U: Number>(
        &self,
        mut f: impl FnMut([usize; 2], T) -> U,
    ) -> Fragment<U, ROWS, COLUMNS> {
        Fragment::<U, ROWS, COLUMNS>::from_values(|i| f(Self::position(i), self.values[i]))
    }

    /// `f` of each element and the same one of `other`.
    pub fn zip<U: Number, V: Number>(
        &self,
        other: &Fragment<U, ROWS, COLUMNS>,
        mut f: impl FnMut(T, U) -> V,
    ) -> Fragment<V, ROWS, COLUMNS> {
        Fragment::<V, ROWS, COLUMNS>::from_values(|i| f(self.values[i], other.values[i]))
    }

    /// Calls `f([row, column], element)` for each element, as to add it to memory with an atomic.
    pub fn for_each(&self, mut f: impl FnMut([usize; 2], T)) {
        #[unroll]
        for i in 0..Self::LEN {
            f(Self::position(i), self.values[i]);
        }
    }

    pub(super) fn from_values(mut value: impl FnMut(usize) -> T) -> Self {
        let mut fragment = Self::zero();
        #[unroll]
        for i in 0..Self::LEN {
            fragment.values[i] = value(i);
        }
        fragment
    }

    /// Which of this thread's rows its `i`th value is in.
    pub(super) fn row_of(i: usize) -> usize {
        i / (COLUMNS / 2) * 2 + i / 2 % 2
    }

    fn position(i: usize) -> [usize; 2] {
        let column = i % (COLUMNS / 2) / 4 * 8 + thread_id().x % 4 * 2 + i % 2;
        [own_row(Self::row_of(i)), column]
    }
}
