//! One number for each row of a fragment. The four threads that share a row each have a copy.

use std::array::from_fn;

use kernscope_macros::{DeviceType, device};

use super::fragment::{own_row, require_rows};
use super::intrinsics::same_in_block;
use super::{Fragment, slabs};
use crate::Number;
use crate::gpu::{shuffle_xor, thread_id};

/// A number for each of a [`Fragment`]'s rows, such as its greatest element.
///
/// Several threads have each row, so a closure that makes one is called more than once for it.
/// `examples/attention.rs` has an example.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct PerRow<T, const ROWS: usize> {
    values: [T; 4],
}

#[device]
impl<T: Number, const ROWS: usize> PerRow<T, ROWS> {
    const LEN: usize = 2 * slabs(ROWS);

    /// `f(row)` for each row, which counts from the fragment's first.
    pub fn from_fn(f: impl Fn(usize) -> T) -> Self {
        Self::from_values(|i| f(own_row(i)))
    }

    /// `f` of each number.
    pub fn map<U: Number>(&self, f: impl Fn(T) -> U) -> PerRow<U, ROWS> {
        PerRow::<U, ROWS>::from_values(|i| f(self.values[i]))
    }

    /// `f` of each number and the same row's of `other`.
    pub fn zip<U: Number, V: Number>(
        &self,
        other: &PerRow<U, ROWS>,
        f: impl Fn(T, U) -> V,
    ) -> PerRow<V, ROWS> {
        PerRow::<V, ROWS>::from_values(|i| f(self.values[i], other.values[i]))
    }

    /// Calls `f(row, number)` once for each row, in one of the threads that have it.
    pub fn for_each(&self, mut f: impl FnMut(usize, T)) {
        if thread_id().x.is_multiple_of(4) {
            #[unroll]
            for i in 0..Self::LEN {
                f(own_row(i), self.values[i]);
            }
        }
    }

    fn from_values(value: impl Fn(usize) -> T) -> Self {
        require_rows::<ROWS>();
        PerRow {
            values: from_fn(|i| if i < Self::LEN { value(i) } else { T::ZERO }),
        }
    }
}

#[device]
impl<T: Number, const ROWS: usize, const COLUMNS: usize> Fragment<T, ROWS, COLUMNS> {
    /// Each row's elements combined, in an order that is the same on every device. `combine` should be
    /// associative, and must be commutative. Every thread of the block makes this call.
    pub fn reduce_rows(&self, combine: impl Fn(T, T) -> T) -> PerRow<T, ROWS> {
        PerRow::<T, ROWS>::from_values(|row| {
            let first = row / 2 * (COLUMNS / 2) + row % 2 * 2;
            let (mut even, mut odd) = (self.values[first], self.values[first + 1]);
            #[unroll]
            for i in 1..COLUMNS / 8 {
                even = combine(even, self.values[first + 4 * i]);
                odd = combine(odd, self.values[first + 4 * i + 1]);
            }
            let own = combine(even, odd);
            same_in_block(0);
            let half = combine(own, shuffle_xor(own, 1));
            combine(half, shuffle_xor(half, 2))
        })
    }

    /// `f` of each element and its row's number.
    pub fn zip_rows<U: Number, V: Number>(
        &self,
        rows: &PerRow<U, ROWS>,
        mut f: impl FnMut(T, U) -> V,
    ) -> Fragment<V, ROWS, COLUMNS> {
        let value = |i: usize| f(self.values[i], rows.values[Self::row_of(i)]);
        Fragment::<V, ROWS, COLUMNS>::from_values(value)
    }
}
