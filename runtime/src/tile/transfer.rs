//! Moving a fragment to and from a tensor.
//!
//! It goes a panel at a time through shared memory, in which each warp has its own rows. So a thread's
//! scattered pairs become whole rows in global memory.

use kernscope_macros::{DeviceType, device};

use super::fragment::own_row;
use super::intrinsics::{same_in_block, tile_barrier, tile_lend};
use super::{Fragment, PANEL, slabs};
use crate::Number;
use crate::gpu::{load_vector, store_vector, sync_warp, thread_id};
use crate::tensor::Tensor;

/// The elements that a thread moves at once, where the tensor allows it.
const WIDE: usize = 8;
/// The spare elements put the rows in different banks.
type Row<T> = [T; PANEL + WIDE];

/// The part of a tensor that a panel covers.
#[derive(Clone, Copy, DeviceType)]
struct Window {
    /// Its first element's place in the tensor's slice, and the strides from there.
    start: usize,
    strides: [usize; 2],
    /// How many of the panel's rows and columns are inside the tensor.
    size: [usize; 2],
    /// Whether each run of `WIDE` elements is contiguous, and wholly inside or outside.
    is_wide: bool,
}

#[device]
impl<T: Number, const ROWS: usize, const COLUMNS: usize> Fragment<T, ROWS, COLUMNS> {
    /// The tile of a tensor at `index`, which counts tiles of this size. Whatever lies outside the tensor
    /// reads as zero. Every thread of the block makes this call.
    pub fn load(from: &Tensor<T, 2>, index: [usize; 2]) -> Self {
        let mut fragment = Self::zero();
        Self::each_panel(Self::window(from, index), |rows, panel, window| {
            match window.is_wide {
                true => read::<T, ROWS, WIDE>(rows, from, window),
                false => read::<T, ROWS, 1>(rows, from, window),
            }
            sync_warp();
            Self::each_pair(panel, |i, row, column| {
                [fragment.values[i], fragment.values[i + 1]] = load_vector(&rows[row], column);
            });
        });
        fragment
    }

    /// Writes the tile of a tensor at `index`, which counts tiles of this size. Whatever lies outside the
    /// tensor is left out. Every thread of the block makes this call.
    pub fn store(&self, to: &mut Tensor<T, 2>, index: [usize; 2]) {
        self.store_with(to, index, |x| x);
    }

    /// As [`map`](Self::map) and then [`store`](Self::store). It is faster for a costly `f`, such as an
    /// activation, since the first elements are on their way while the later ones are computed.
    pub fn store_with<U: Number>(
        &self,
        to: &mut Tensor<U, 2>,
        index: [usize; 2],
        mut f: impl FnMut(T) -> U,
    ) {
        let window = Fragment::<U, ROWS, COLUMNS>::window(to, index);
        Fragment::<U, ROWS, COLUMNS>::each_panel(window, |rows, panel, window| {
            Self::each_pair(panel, |i, row, column| {
                store_vector(
                    &mut rows[row],
                    column,
                    [f(self.values[i]), f(self.values[i + 1])],
                );
            });
            sync_warp();
            match window.is_wide {
                true => write::<U, ROWS, WIDE>(rows, to, window),
                false => write::<U, ROWS, 1>(rows, to, window),
            }
        });
    }

    /// The window of the whole tile.
    fn window(tensor: &Tensor<T, 2>, [down, across]: [usize; 2]) -> Window {
        let ([height, width], strides) = (tensor.shape(), tensor.strides());
        let top = down.min(height.div_ceil(ROWS)) * ROWS;
        let left = across.min(width.div_ceil(COLUMNS)) * COLUMNS;
        let columns = width.saturating_sub(left).min(COLUMNS);
        same_in_block(down | across);
        same_in_block(tensor.start | height | width | strides[0] | strides[1]);
        Window {
            start: tensor.start + top * strides[0] + left * strides[1],
            strides,
            size: [height.saturating_sub(top).min(ROWS), columns],
            is_wide: strides[1] == 1 && columns % WIDE == 0,
        }
    }

    /// Calls `f` for each panel, with the shared memory, the panel's number and its window.
    fn each_panel(tile: Window, mut f: impl FnMut(&mut [Row<T>; ROWS], usize, Window)) {
        // Whoever else is lent this memory keeps a barrier on each side. So the commonest size of element,
        // for which a warp always has the same bytes, needs none.
        let keep_apart = || {
            if size_of::<T>() != 2 {
                tile_barrier();
            }
        };
        keep_apart();
        let _ = tile_lend::<[Row<T>; ROWS], 1>(|memory, _| {
            #[unroll]
            for panel in 0..const { COLUMNS.div_ceil(PANEL) } {
                let start = tile.start + panel * PANEL * tile.strides[1];
                let size = [tile.size[0], tile.size[1].saturating_sub(panel * PANEL)];
                f(
                    &mut memory[0],
                    panel,
                    Window {
                        start,
                        size,
                        ..tile
                    },
                );
                sync_warp();
            }
        });
        keep_apart();
    }

    /// Calls `f` with the index, the row and the panel's column of each pair that this thread holds of a panel.
    fn each_pair(panel: usize, mut f: impl FnMut(usize, usize, usize)) {
        #[unroll]
        for pair in 0..const { slabs(ROWS) * PANEL / 4 } {
            let (row, column) = (pair / 16 * 2 + pair % 2, pair % 16 / 2 * 8);
            if panel * PANEL + column < COLUMNS {
                let i = (row / 2 * COLUMNS + panel * PANEL + column) / 2 + row % 2 * 2;
                f(i, own_row(row), column + thread_id().x % 4 * 2);
            }
        }
    }
}

/// Calls `f` with the row and the column of each run of `N` elements that this thread moves of a panel,
/// and with its place in the tensor's slice if it is inside.
#[device]
fn each_run<const ROWS: usize, const N: usize>(
    window: Window,
    mut f: impl FnMut(usize, usize, Option<usize>),
) {
    #[unroll(N)]
    for run in 0..const { slabs(ROWS) * 16 * PANEL / (32 * N) } {
        let at = run * 32 + thread_id().x % 32;
        let (row, column) = (at / (PANEL / N), at % (PANEL / N) * N);
        let row = row / 16 * 128 + thread_id().x / 32 * 16 + row % 16;
        let start = window.start + row * window.strides[0] + column * window.strides[1];
        let is_inside = (row < window.size[0]) & (column < window.size[1]);
        f(row, column, is_inside.then_some(start));
    }
}

#[device]
fn read<T: Number, const ROWS: usize, const N: usize>(
    rows: &mut [Row<T>; ROWS],
    from: &Tensor<T, 2>,
    window: Window,
) {
    each_run::<ROWS, N>(window, |row, column, start| {
        let run = start.map_or([T::ZERO; N], |start| {
            // SAFETY: these elements are within the tensor's shape, and so within its slice.
            load_vector(
                unsafe { from.__elements.get_unchecked(start..start + N) },
                0,
            )
        });
        store_vector(&mut rows[row], column, run);
    });
}

#[device]
fn write<T: Number, const ROWS: usize, const N: usize>(
    rows: &[Row<T>; ROWS],
    to: &mut Tensor<T, 2>,
    window: Window,
) {
    each_run::<ROWS, N>(window, |row, column, start| {
        let run = load_vector::<T, N>(&rows[row], column);
        if let Some(start) = start {
            // SAFETY: as in `read`.
            store_vector(
                unsafe { to.__elements.get_unchecked_mut(start..start + N) },
                0,
                run,
            );
        }
    });
}
