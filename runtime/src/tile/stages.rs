//! Fetching tiles ahead of their use, through a ring of stages in shared memory.

use kernscope_macros::device;

use super::Sealed;
use super::intrinsics::{copies_commit, copies_wait, stage_arm, stage_wait};
use super::intrinsics::{tile_barrier, tile_has_copy_engine, tile_lend, tile_require};
use crate::DeviceType;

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

    /// Starts to copy this thread's share of them. Only this module has a `&mut` of tiles to give it.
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

/// A pipeline's stages, and how far it has come.
#[derive(DeviceType)]
pub struct Ring<'a, T, const STAGES: usize> {
    tiles: &'a mut [T; STAGES],
    /// The number of the first stage's barrier.
    first: u32,
    /// The stage of the next step.
    current: u32,
    /// How many steps are still to be fetched.
    left: usize,
}

/// Where the threads copy, how many steps after its use they fill a stage again. By then the next step's
/// barrier has shown that use to be over. Two stages have none to spare, and take a second barrier instead.
const fn lag(stages: usize) -> usize {
    if stages > 2 { 1 } else { 0 }
}

/// Calls `body` with a ring whose first steps are on their way. That must take all the steps, with [`advance`].
#[device]
pub fn open<const STAGES: usize, S: Sources, F: FnMut() -> S>(
    steps: usize,
    mut fetch: F,
    body: impl FnOnce(&mut Ring<S::Tiles, STAGES>, &mut F),
) {
    tile_require(
        "a pipeline has two stages or more; `hold` fetches tiles with no step ahead",
        const { STAGES >= 2 },
    );
    with_stages::<S::Tiles, STAGES>(|tiles, first| {
        let ahead = STAGES - const { lag(STAGES) } * usize::from(!tile_has_copy_engine());
        #[unroll(1)]
        for stage in 0..ahead {
            if stage < steps {
                fill(&fetch(), &mut tiles[stage % STAGES], first + stage as u32);
            }
            if !tile_has_copy_engine() {
                copies_commit();
            }
        }
        let (current, left) = (0, steps.saturating_sub(ahead));
        body(
            &mut Ring {
                tiles,
                first,
                current,
                left,
            },
            &mut fetch,
        );
    });
}

/// Takes the next step: waits for its tiles, has them consumed, and fetches those of a later step.
#[device]
pub fn advance<const STAGES: usize, S: Sources>(
    ring: &mut Ring<S::Tiles, STAGES>,
    fetch: &mut impl FnMut() -> S,
    consume: impl FnOnce(&S::Tiles),
) {
    let (stage, barrier) = (
        ring.current.min(STAGES as u32 - 1) as usize,
        ring.first + ring.current,
    );
    if tile_has_copy_engine() {
        stage_wait(barrier);
    } else {
        copies_wait(const { STAGES.saturating_sub(1 + lag(STAGES)) as u32 });
        tile_barrier();
    }
    consume(&ring.tiles[stage]);
    if ring.left > 0 {
        let sources = fetch();
        if tile_has_copy_engine() {
            request(&sources, &mut ring.tiles[stage], barrier, true);
        } else {
            if const { lag(STAGES) == 0 } {
                tile_barrier();
            }
            S::__copy(
                &sources,
                &mut ring.tiles[(stage + const { STAGES - lag(STAGES) }) % STAGES],
            );
        }
    }
    if !tile_has_copy_engine() {
        copies_commit();
    }
    ring.current = if stage + 1 < STAGES {
        ring.current + 1
    } else {
        0
    };
    ring.left = ring.left.saturating_sub(1);
}

/// Calls `consume(step, tiles)` for each step in `0..steps`, with the tiles that `fetch(step)` names.
///
/// Up to `STAGES` steps' tiles are in shared memory or on their way there, so `fetch` is called that far
/// ahead. Every thread of the block makes this call. `examples/attention.rs` has one.
#[device]
pub fn pipeline<const STAGES: usize, S: Sources>(
    steps: usize,
    fetch: impl Fn(usize) -> S,
    mut consume: impl FnMut(usize, &S::Tiles),
) {
    let mut fetched = 0;
    let next = || {
        fetched += 1;
        fetch(fetched - 1)
    };
    open::<STAGES, S, _>(steps, next, |ring, next| {
        #[unroll(1)]
        for step in 0..steps {
            advance(ring, next, |tiles| consume(step, tiles));
        }
    });
}

/// Fetches tiles once, and keeps them in shared memory while `consume` runs, as attention does its queries.
///
/// Every thread of the block makes this call. `examples/attention.rs` has one.
#[device]
pub fn hold<S: Sources>(sources: S, consume: impl FnOnce(&S::Tiles)) {
    with_stages::<S::Tiles, 1>(|memory, stage| {
        fill(&sources, &mut memory[0], stage);
        if tile_has_copy_engine() {
            stage_wait(stage);
        } else {
            copies_commit();
            wait_for_all();
        }
        consume(&memory[0]);
    });
}

/// Lends shared memory, with a barrier on each side against those who have it before and after.
#[device]
fn with_stages<T: DeviceType, const STAGES: usize>(body: impl FnOnce(&mut [T; STAGES], u32)) {
    wait_for_all();
    let _ = tile_lend::<T, STAGES>(body);
    tile_barrier();
}

/// Waits for every thread, and for the copies that they have started.
#[device]
fn wait_for_all() {
    copies_wait(0);
    tile_barrier();
}

#[device]
fn fill<S: Sources>(sources: &S, to: &mut S::Tiles, stage: u32) {
    if tile_has_copy_engine() {
        request(sources, to, stage, false);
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
