//! Sharing out the tiles of a product among the grid's blocks.

use kernscope_macros::device;

use super::Sources;
use super::stages::{advance, open};
use crate::DeviceType;
use crate::gpu::{block_id, grid_dim};

/// The rows of tiles that are taken together, so that blocks that run at the same time share their operands.
const BAND: u32 = 16;
/// Tiles and steps are counted in 32 bits, with room for a grid's blocks besides.
const LIMIT: usize = 1 << 31;

/// Computes so many rows and columns of a result's tiles, each in so many steps.
///
/// For a tile `at`, `start(at)` makes a state, such as a [`Fragment`](super::Fragment) of zeros. Then
/// `add(state, tiles)` is called for each step, with the tiles that `fetch(at, step)` names, and last
/// `finish(at, state)`.
///
/// The grid's blocks along x share out the result's tiles, so any number will do. One for each of the
/// card's processors is fastest: a block has one [`pipeline`](super::pipeline) of `STAGES` for all of its
/// tiles, which fetches for the next while it finishes the last. Every thread of the block makes this
/// call, and the [module](super) has an example.
///
/// # Panics
/// If there are 2^31 tiles or steps, or more. In a kernel that is a fault.
#[device]
pub fn each_tile<const STAGES: usize, S: Sources, State: DeviceType>(
    [rows, columns]: [usize; 2],
    steps: usize,
    fetch: impl Fn([usize; 2], usize) -> S,
    mut start: impl FnMut([usize; 2]) -> State,
    mut add: impl FnMut(&mut State, &S::Tiles),
    mut finish: impl FnMut([usize; 2], &State),
) {
    let tiles = rows.min(LIMIT) * columns.min(LIMIT);
    assert!(
        (tiles < LIMIT) & (steps < LIMIT),
        "`each_tile` takes fewer than 2^31 tiles, and as many steps"
    );
    let (first, stride) = (block_id().x as u32, grid_dim().x as u32);
    let count = (tiles as u32).saturating_sub(first).div_ceil(stride);
    let place = |own: u32| in_bands(first + own * stride, rows as u32, columns as u32);
    // What is fetched next: which of this block's tiles, its place, and its step.
    let (mut own, mut at, mut step) = (0, place(0), 0);
    let next = || {
        if step == steps as u32 {
            (own, at, step) = (own + 1, place(own + 1), 0);
        }
        step += 1;
        fetch(at, step as usize - 1)
    };
    open::<STAGES, S, _>(count as usize * steps, next, |ring, next| {
        let mut at = place(0);
        #[unroll(1)]
        for own in 0..count {
            let mut state = start(at);
            #[unroll(1)]
            for _ in 0..steps as u32 {
                advance(ring, next, |tiles| add(&mut state, tiles));
            }
            // These divisions overlap the work of finishing.
            let following = place(own + 1);
            finish(at, &state);
            at = following;
        }
    });
}

/// The tiles are numbered down each column of a band, and then band by band.
#[device]
fn in_bands(number: u32, rows: u32, columns: u32) -> [usize; 2] {
    let (whole, columns) = (number / BAND, columns.max(1));
    let (top, within) = (
        whole / columns * BAND,
        whole % columns * BAND + number % BAND,
    );
    let height = rows.saturating_sub(top).clamp(1, BAND);
    [(top + within % height) as usize, (within / height) as usize]
}
