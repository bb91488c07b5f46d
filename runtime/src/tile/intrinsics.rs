//! What the compiler provides for tiles. `compiler/c/tile.h` and `compiler/lower/tile.rs` have their code.
//!
//! Tiles come in one of two ways. The copy engine takes [`stage_arm`], [`stage_request`] and
//! [`stage_wait`]. The threads themselves take [`copy_piece`], [`copies_commit`] and [`copies_wait`].

#![allow(unused_variables, dead_code, clippy::too_many_arguments)]

use kernscope_macros::intrinsic;

use super::Half;
use super::argument::TensorMap;
use crate::DeviceType;

fn only_in_kernels() -> ! {
    panic!("tiles and fragments exist only in a kernel")
}

/// Refuses the kernel unless `holds` is the constant `true`.
#[intrinsic]
pub fn tile_require(why: &'static str, holds: bool) {
    only_in_kernels()
}

/// Whether the rows of all the kernel's matrices are contiguous, and start at multiples of 16 bytes.
#[intrinsic]
pub fn tile_are_aligned() -> bool {
    only_in_kernels()
}

/// Whether the copy engine can fetch the tiles of all of them.
#[intrinsic]
pub fn tile_has_copy_engine() -> bool {
    only_in_kernels()
}

/// Calls `body` with shared memory for `N` stages, and the number of the first. The result only carries the type.
#[intrinsic]
pub fn tile_lend<S: DeviceType, const N: usize>(
    body: impl FnOnce(&mut [S; N], u32),
) -> [[S; N]; 0] {
    only_in_kernels()
}

/// Refuses the kernel unless all of a block's threads come here, with the same `value`.
#[intrinsic]
pub fn same_in_block(value: usize) {
    only_in_kernels()
}

/// Waits for the block, to order its accesses to lent memory. Back ends differ in where they have one, so
/// the checking device doesn't take it to order any other memory.
#[intrinsic]
pub fn tile_barrier() {
    only_in_kernels()
}

/// Chooses the warp that fills a stage with so many bytes. If the stage is in use, this releases it.
#[intrinsic]
pub fn stage_arm(stage: u32, bytes: u32, is_in_use: bool) {
    only_in_kernels()
}

/// Has that warp ask for a panel of 64 columns, at these indices of the map's axes.
///
/// # Safety
/// There is room at `panel` for one of the map's panels, which [`stage_arm`] has counted.
#[intrinsic]
pub unsafe fn stage_request<T: Half>(
    panel: &mut T,
    map: &TensorMap,
    stage: u32,
    column: u32,
    row: u32,
    inner: u32,
    outer: u32,
) {
    only_in_kernels()
}

/// Waits until an armed stage is full. Every thread waits once for each time that it is armed.
#[intrinsic]
pub fn stage_wait(stage: u32) {
    only_in_kernels()
}

/// Starts to copy `count` elements to a row and a column of a tile, and zeros after them to make eight.
///
/// # Safety
/// They lie `stride` apart at `from`, which is a multiple of 16 bytes if `is_aligned`. `tile` starts a
/// tile of so many rows, and the place is in that, at a multiple of eight columns.
#[intrinsic]
pub unsafe fn copy_piece<T: Half>(
    from: &T,
    tile: &mut T,
    rows: u32,
    row: u32,
    column: u32,
    count: u32,
    stride: u64,
    is_aligned: bool,
) {
    only_in_kernels()
}

/// Makes a group of the copies that this thread has started since the last one.
#[intrinsic]
pub fn copies_commit() {
    only_in_kernels()
}

/// Waits for all but the last `pending` groups, which is a constant. A barrier then shows them to the block.
#[intrinsic]
pub fn copies_wait(pending: u32) {
    only_in_kernels()
}

/// Adds a product to the fragment that starts at `sums`. `a` starts a tile, or a fragment if `is_held`.
/// An operand is down if its depth runs down the columns of its tile.
///
/// # Safety
/// The three have these sizes. All but the addresses are constants.
#[intrinsic]
pub unsafe fn tile_product<T: Half>(
    a: &T,
    b: &T,
    sums: &mut f32,
    columns: u32,
    rows: u32,
    depth: u32,
    is_held: bool,
    a_is_down: bool,
    b_is_down: bool,
) {
    only_in_kernels()
}
