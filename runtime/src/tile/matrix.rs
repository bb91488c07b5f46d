//! A matrix that is cut into tiles, and how one of those gets into shared memory.

use kernscope_macros::{DeviceType, device};

use super::argument::TensorMap;
use super::intrinsics::{copy_piece, stage_request, tile_are_aligned, tile_require};
use super::stages::Sources;
use super::{Half, PANEL, Sealed};
use crate::gpu::{block_dim, thread_id};
use crate::tensor::Tensor;

/// A kernel's parameter: a matrix to read, cut into tiles of `ROWS` by `COLUMNS`.
///
/// The caller passes a [`&TensorView`](crate::tensor::TensorView) of `AXES` axes, which is 2, 3 or 4.
/// The last two are the rows and the columns, and the others count a batch. `ROWS` is a multiple of 16
/// up to 256, and `COLUMNS` one of 64. The [module](super) has an example.
#[derive(Debug, DeviceType)]
pub struct Matrix<T: 'static, const ROWS: usize, const COLUMNS: usize, const AXES: usize = 2> {
    // The compiler knows a matrix by the second field's name, and takes the fields in this order.
    tensor: &'static Tensor<T, AXES>,
    __map: &'static TensorMap,
}

/// A tile that is still in its matrix. [`pipeline`](super::pipeline) and [`hold`](super::hold) fetch it.
#[derive(Debug, DeviceType)]
pub struct Source<T: 'static, const ROWS: usize, const COLUMNS: usize, const AXES: usize = 2> {
    tensor: &'static Tensor<T, AXES>,
    map: &'static TensorMap,
    /// The index of its first element, with the last axis first. It is less than a tile past any end.
    corner: [usize; 4],
}

/// A tile in shared memory, as an operand of [`add_product`](super::Fragment::add_product).
#[derive(Debug, DeviceType)]
pub struct Tile<T, const ROWS: usize, const COLUMNS: usize> {
    /// Only the intrinsics know their order.
    pub(super) cells: [[T; COLUMNS]; ROWS],
}

/// A [`Tile`] with its rows and columns exchanged, so that it has `ROWS` by `COLUMNS`.
#[derive(Debug, DeviceType)]
pub struct Transposed<'a, T, const ROWS: usize, const COLUMNS: usize>(
    pub(super) &'a Tile<T, COLUMNS, ROWS>,
);

#[device]
impl<T: Half, const ROWS: usize, const COLUMNS: usize> Tile<T, ROWS, COLUMNS> {
    /// The same tile with its rows and columns exchanged. It costs nothing.
    pub fn transpose(&self) -> Transposed<'_, T, COLUMNS, ROWS> {
        Transposed(self)
    }
}

#[device]
impl<T: Half, const ROWS: usize, const COLUMNS: usize, const AXES: usize>
    Matrix<T, ROWS, COLUMNS, AXES>
{
    /// The length of each axis, in elements.
    pub fn shape(&self) -> [usize; AXES] {
        self.tensor.shape()
    }

    /// How many tiles cover each axis. On an axis of the batch, that is its length.
    pub fn tiles(&self) -> [usize; AXES] {
        tile_require(
            "a `Matrix` has 2, 3 or 4 axes; merge those of its batch",
            const { 2 <= AXES && AXES <= 4 },
        );
        tile_require(
            "the tiles of a `Matrix` have a multiple of 16 rows up to 256, and a multiple of 64 columns",
            const {
                matches!(ROWS, 16..=256)
                    && ROWS.is_multiple_of(16)
                    && COLUMNS > 0
                    && COLUMNS.is_multiple_of(PANEL)
            },
        );
        let mut tiles = self.shape();
        tiles[AXES - 2] = tiles[AXES - 2].div_ceil(ROWS);
        tiles[AXES - 1] = tiles[AXES - 1].div_ceil(COLUMNS);
        tiles
    }

    /// The tile at `index`, which counts tiles. Whatever lies outside the matrix reads as zero.
    pub fn tile(&self, index: [usize; AXES]) -> Source<T, ROWS, COLUMNS, AXES> {
        let ([x, y, z, w], ends) = (last_first(index, 0), last_first(self.tiles(), 1));
        Source {
            tensor: self.tensor,
            map: self.__map,
            corner: [
                x.min(ends[0]) * COLUMNS,
                y.min(ends[1]) * ROWS,
                z.min(ends[2]),
                w.min(ends[3]),
            ],
        }
    }
}

/// Something of each axis, in the copy engine's order, and `absent` for the rest of its four axes.
#[device]
fn last_first<const AXES: usize>(each: [usize; AXES], absent: usize) -> [usize; 4] {
    let of = |back: usize| {
        if back < AXES {
            each[AXES - 1 - back]
        } else {
            absent
        }
    };
    [of(0), of(1), of(2), of(3)]
}

impl<T, const ROWS: usize, const COLUMNS: usize, const AXES: usize> Sealed
    for Source<T, ROWS, COLUMNS, AXES>
{
}

#[device]
impl<T: Half, const ROWS: usize, const COLUMNS: usize, const AXES: usize> Sources
    for Source<T, ROWS, COLUMNS, AXES>
{
    type Tiles = Tile<T, ROWS, COLUMNS>;

    unsafe fn __request(&self, to: &mut Tile<T, ROWS, COLUMNS>, stage: u32) {
        #[unroll]
        for panel in 0..COLUMNS / PANEL {
            let ([x, y, z, w], offset) = (self.corner, panel * ROWS * PANEL);
            let x = x + panel * PANEL;
            // SAFETY: the map's panels have `ROWS` rows, and the caller has counted the whole tile.
            unsafe {
                let to = &mut to.cells[offset / COLUMNS][offset % COLUMNS];
                stage_request(to, self.map, stage, x as u32, y as u32, z as u32, w as u32);
            }
        }
    }

    fn __copy(&self, to: &mut Tile<T, ROWS, COLUMNS>) {
        let ([x, y, z, w], shape) = (self.corner, last_first(self.tensor.shape(), 1));
        let height = shape[1] * usize::from((z < shape[2]) & (w < shape[3]));
        let (rows, columns) = (height.saturating_sub(y), shape[0].saturating_sub(x));
        if (rows >= ROWS) & (columns >= COLUMNS) & tile_are_aligned() {
            self.copy_pieces::<32>(to, [ROWS, COLUMNS]);
        } else {
            self.copy_pieces::<1>(to, [rows.min(ROWS), columns.min(COLUMNS)]);
        }
    }
}

#[device]
impl<T: Half, const ROWS: usize, const COLUMNS: usize, const AXES: usize>
    Source<T, ROWS, COLUMNS, AXES>
{
    /// Eight threads copy a row of a panel. So many rows and columns of the tile are inside the matrix.
    fn copy_pieces<const UNROLLED: usize>(
        &self,
        to: &mut Tile<T, ROWS, COLUMNS>,
        [rows, columns]: [usize; 2],
    ) {
        let ([x, y, z, w], strides) = (self.corner, last_first(self.tensor.strides(), 0));
        let (top, left, together) = (thread_id().x / 8, thread_id().x % 8 * 8, block_dim().x / 8);
        let first =
            (x + left) * strides[0] + (y + top) * strides[1] + z * strides[2] + w * strides[3];
        #[unroll(UNROLLED)]
        for piece in 0..ROWS.div_ceil(together) * (COLUMNS / PANEL) {
            let (down, across) = (
                piece / (COLUMNS / PANEL) * together,
                piece % (COLUMNS / PANEL) * PANEL,
            );
            let (row, column) = (top + down, left + across);
            let count = columns.saturating_sub(column).min(8) * usize::from(row < rows);
            let offset = first + down * strides[1] + across * strides[0];
            if row < ROWS {
                // SAFETY: these elements are within the tensor's shape, and so within its slice.
                // Where there are none, a kernel only computes the address, even of an empty slice.
                unsafe {
                    copy_piece(
                        (self.tensor.__elements).get_unchecked(if count > 0 { offset } else { 0 }),
                        &mut to.cells[0][0],
                        ROWS as u32,
                        row as u32,
                        column as u32,
                        count as u32,
                        strides[0] as u64,
                        tile_are_aligned(),
                    );
                }
            }
        }
    }
}
