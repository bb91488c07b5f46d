//! One number for each column of a fragment. Each warp has all of them, two to a lane in each panel.

use std::array::from_fn;

use kernscope_macros::{DeviceType, device};

use super::intrinsics::same_in_block;
use super::{Fragment, PANEL};
use crate::Number;
use crate::gpu::{shuffle, thread_id};

/// A number for each of a [`Fragment`]'s columns, such as a bias.
///
/// It takes a thread far fewer loads than [`map_indexed`](Fragment::map_indexed) would.
/// `examples/transformer/kernels.rs` has an example.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct PerColumn<T, const COLUMNS: usize> {
    values: [T; 8],
}

#[device]
impl<T: Number, const COLUMNS: usize> PerColumn<T, COLUMNS> {
    /// `f(column)` for each column, which counts from the fragment's first. Every warp calls `f` for each.
    pub fn from_fn(f: impl Fn(usize) -> T) -> Self {
        let value = |i: usize| {
            let column = i / 2 * PANEL + thread_id().x % 32 * 2 + i % 2;
            if column < COLUMNS { f(column) } else { T::ZERO }
        };
        PerColumn {
            values: from_fn(value),
        }
    }
}

#[device]
impl<T: Number, const ROWS: usize, const COLUMNS: usize> Fragment<T, ROWS, COLUMNS> {
    /// `f` of each element and its column's number. Every thread of the block makes this call.
    pub fn zip_columns<U: Number, V: Number>(
        &self,
        columns: &PerColumn<U, COLUMNS>,
        f: impl FnMut(T, U) -> V,
    ) -> Fragment<V, ROWS, COLUMNS> {
        same_in_block(0);
        let mut spread = Fragment::<U, ROWS, COLUMNS>::zero();
        #[unroll]
        for own in 0..COLUMNS / 4 {
            let (eighth, odd) = (own / 2, own % 2);
            let lane = eighth % 8 * 4 + thread_id().x % 4;
            let value = shuffle(columns.values[eighth / 8 * 2 + odd], lane);
            #[unroll(4)]
            for row in 0..Self::LEN / (COLUMNS / 4) {
                spread.values[row / 2 * (COLUMNS / 2) + eighth * 4 + row % 2 * 2 + odd] = value;
            }
        }
        self.zip(&spread, f)
    }
}
