//! Fetching tiles ahead of their use, through a ring of stages in shared memory.

use kernscope_macros::device;

use super::Sealed;
use super::intrinsics::{copies_commit, copies_wait, stage_arm, stage_wait};
use super::intrinsics::{tile_has_copy_engine, tile_lend, tile_require};
use crate::DeviceType;
use crate::gpu::sync_threads;

/// What is fetched together: a [`Source`](super::Source), or a tuple of two to four of these.
#[device]
pub trait Sources: DeviceType + Sealed {
    /// The same, with a [`Tile`](super::Tile) for each source.
    type Tiles: DeviceType;

    /// Asks the copy engine for them.
    ///
    /// # Safety
    /// The stage has just been armed for the bytes of `to`.
    #[doc(hidden)]
    unsafe fn __request(&self, to: &mut Self::Tiles, stage: u32);

    /// Starts to copy this thread's share of them.
    #[doc(hidden)]
    fn __copy(&self, to: &mut Self::Tiles);
}

macro_rules! tuples {
    ($(($($part:ident $at:tt),*))*) => {$(
        impl<$($part),*> Sealed for ($($part,)*) {}

        #[device]
        impl<$($part: Sources),*> Sources for ($($part,)*) {
            type Tiles = ($($part::Tiles,)*);

            unsafe fn __request(&self, to: &mut ($($part::Tiles,)*), stage: u32) {
                // SAFETY: the bytes of the whole are those of its parts.
                unsafe { $($part::__request(&self.$at, &mut to.$at, stage);)* }
            }

            fn __copy(&self, to: &mut ($($part::Tiles,)*)) {
                $($part::__copy(&self.$at, &mut to.$at);)*
            }
        }
    )*};
}
tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

/// Calls `consume(step, tiles)` for each step in `0..steps`, with the tiles that `fetch(step)` names.
///
/// Up to `STAGES` steps' tiles are in shared memory or on their way there, so `fetch` is called that far
/// ahead. Every thread of the block makes this call, and the [module](super) has an example.
#[device]
pub fn pipeline<const STAGES: usize, S: Sources>(
    steps: usize,
    fetch: impl Fn(usize) -> S,
    mut consume: impl FnMut(usize, &S::Tiles),
) {
    tile_require(
        "a pipeline has two stages or more; `hold` fetches tiles with no step ahead",
        const { STAGES >= 2 },
    );
    let _ = tile_lend::<S::Tiles, STAGES>(|ring, first| {
        let has_engine = tile_has_copy_engine();
        let number = |step: usize| first + (step % STAGES) as u32;
        wait_for_all();
        // The threads fill a stage one step after its use, when a barrier has shown that to be over.
        let ahead = if has_engine { STAGES } else { STAGES - 1 };
        #[unroll(1)]
        for step in 0..ahead {
            if step < steps {
                fill(&fetch(step), &mut ring[step % STAGES], number(step), false);
            }
            if !has_engine {
                copies_commit();
            }
        }
        #[unroll(1)]
        for step in 0..steps {
            let (next, has_next) = (step + ahead, ahead < steps - step);
            if has_engine {
                stage_wait(number(step));
            } else {
                copies_wait(const { STAGES.saturating_sub(2) as u32 });
                sync_threads();
                if has_next {
                    S::__copy(&fetch(next), &mut ring[next % STAGES]);
                }
                copies_commit();
            }
            consume(step, &ring[step % STAGES]);
            if has_engine && has_next {
                request(&fetch(next), &mut ring[step % STAGES], number(step), true);
            }
        }
    });
}

/// Fetches tiles once, and keeps them in shared memory while `consume` runs, as attention does its queries.
///
/// Every thread of the block makes this call. `examples/attention.rs` has one.
#[device]
pub fn hold<S: Sources>(sources: S, consume: impl FnOnce(&S::Tiles)) {
    let _ = tile_lend::<S::Tiles, 1>(|memory, stage| {
        wait_for_all();
        fill(&sources, &mut memory[0], stage, false);
        if tile_has_copy_engine() {
            stage_wait(stage);
        } else {
            copies_commit();
            wait_for_all();
        }
        consume(&memory[0]);
    });
}

/// After this, no thread is still using the shared memory that was lent before.
#[device]
pub fn wait_for_all() {
    copies_wait(0);
    sync_threads();
}

#[device]
fn fill<S: Sources>(sources: &S, to: &mut S::Tiles, stage: u32, is_in_use: bool) {
    if tile_has_copy_engine() {
        request(sources, to, stage, is_in_use);
    } else {
        S::__copy(sources, to);
    }
}

#[device]
fn request<S: Sources>(sources: &S, to: &mut S::Tiles, stage: u32, is_in_use: bool) {
    stage_arm(stage, size_of::<S::Tiles>() as u32, is_in_use);
    // SAFETY: it has been armed for these bytes.
    unsafe { S::__request(sources, to, stage) }
}
