//! What the threads of a block or a warp do together.
//!
//! A warp is 32 consecutive threads of a block, x fastest. Every thread of the block or warp that
//! has not ended must reach the same call; threads that have ended take no part.

use kernscope_macros::intrinsic;

use crate::lang::Number;

/// The threads of a warp.
pub const WARP_SIZE: usize = 32;

/// Waits for the block's other threads, and makes their writes visible: CUDA's `__syncthreads`.
///
/// See [`shared`](super::shared) for an example.
#[intrinsic]
pub fn sync_threads() {}

/// Waits for the warp's other threads, and makes their writes visible: CUDA's `__syncwarp`.
#[intrinsic]
pub fn sync_warp() {}

/// Orders this thread's reads and writes as the rest of its block sees them.
#[intrinsic]
pub fn fence_block() {}

/// Orders this thread's reads and writes as the whole grid sees them: CUDA's `__threadfence`.
#[intrinsic]
pub fn fence_device() {}

/// This thread's position in its warp.
#[intrinsic]
pub fn lane_id() -> usize {
    0
}

/// This warp's position in its block.
#[intrinsic]
pub fn warp_id() -> usize {
    0
}

macro_rules! shuffles {
    ($($(#[$doc:meta])* $name:ident($lane:ident);)*) => {$(
        $(#[$doc])*
        ///
        /// The caller gets its own `value` if that lane is outside the warp. The number is
        /// unspecified if that lane's thread has ended or doesn't exist.
        #[intrinsic]
        pub fn $name<T: Number>(value: T, $lane: usize) -> T {
            let _ = $lane;
            value
        }
    )*};
}

shuffles! {
    /// The `value` of the thread at `lane`.
    shuffle(lane);
    /// The `value` of the thread `delta` lanes below.
    shuffle_up(delta);
    /// The `value` of the thread `delta` lanes above.
    shuffle_down(delta);
    /// The `value` of the thread at `lane_id() ^ mask`.
    shuffle_xor(mask);
}

/// A bit for each lane of the warp, set where `vote` is true.
#[intrinsic]
pub fn warp_ballot(vote: bool) -> u32 {
    vote.into()
}

/// Whether `vote` is true in any thread of the warp.
#[intrinsic]
pub fn warp_any(vote: bool) -> bool {
    vote
}

/// Whether `vote` is true in every thread of the warp.
#[intrinsic]
pub fn warp_all(vote: bool) -> bool {
    vote
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[intrinsic]
        pub fn $name<T: Number>(value: T) -> T {
            value
        }
    )*};
}

reductions! {
    /// The sum of `value` over the warp, in every thread. The order of additions is fixed.
    warp_sum;
    /// The least `value` of the warp, in every thread.
    warp_min;
    /// The greatest `value` of the warp, in every thread.
    warp_max;
    /// The sum of `value` over the block, in every thread. The order of additions is fixed.
    ///
    /// ```
    /// use kernscope::prelude::*;
    ///
    /// #[kernel]
    /// fn total(r: &mut [f32], x: &[f32]) {
    ///     let sum = block_sum(grid_stride(x.len()).map(|i| x[i]).sum());
    ///     if thread_id().x == 0 {
    ///         atomic_add(&mut r[0], sum);
    ///     }
    /// }
    /// ```
    block_sum;
    /// The least `value` of the block, in every thread.
    block_min;
    /// The greatest `value` of the block, in every thread.
    block_max;
}
