//! The tensor cores. On Hopper, run these again with `KERNSCOPE_TILES=mma`.

mod faults;
mod fragments;
mod products;
mod refusals;

use kernscope::prelude::*;
use kernscope_suite::Random;

/// Small integers, whose products and sums are exact in any order.
fn integers<T: Float>(random: &mut Random, len: usize) -> Vec<T> {
    Vec::from_iter((0..len).map(|_| T::from_f32(random.below(7) as f32 - 3.0)))
}
