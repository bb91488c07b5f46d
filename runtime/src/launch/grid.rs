//! How many threads a launch has, and in what blocks.

use crate::profile::Shape;

const MAX_THREADS: usize = 1024;
const MAX_BLOCK: [usize; 3] = [1024, 1024, 64];
const MAX_GRID: [usize; 3] = [i32::MAX as usize, 65_535, 65_535];

/// The block that covers an extent of one, two or three dimensions, unless the kernel names one.
const DEFAULT_BLOCKS: [[usize; 3]; 3] = [[256, 1, 1], [32, 8, 1], [32, 4, 2]];

/// An exact number of blocks, and of threads in each.
///
/// ```
/// use kernscope::Grid;
///
/// let line = Grid::new(256, 128);
/// let tiles = Grid::new((64, 64), (16, 16));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grid {
    pub(crate) blocks: [usize; 3],
    pub(crate) threads: [usize; 3],
}

impl Grid {
    /// `blocks` blocks of `threads` threads each.
    pub fn new(blocks: impl Extent, threads: impl Extent) -> Self {
        Self {
            blocks: blocks.size(),
            threads: threads.size(),
        }
    }

    /// Whether it has any threads to launch, or the limit that it breaks.
    #[inline(always)]
    pub(crate) fn has_threads(self, required: Option<[usize; 3]>) -> Result<bool, String> {
        // Number by number, so that a launch keeps them in registers.
        let ([bx, by, bz], [tx, ty, tz]) = (self.blocks, self.threads);
        let (blocks, threads) = ([bx, by, bz], [tx, ty, tz]);
        if blocks.iter().chain(&threads).any(|&count| count == 0) {
            return Ok(false);
        }
        let fits =
            (0..3).all(|axis| blocks[axis] <= MAX_GRID[axis] && threads[axis] <= MAX_BLOCK[axis]);
        if !fits
            || self.block_threads() > MAX_THREADS
            || required.is_some_and(|block| block != [tx, ty, tz])
        {
            return Err(Self::new((bx, by, bz), (tx, ty, tz)).objection(required));
        }
        Ok(true)
    }

    /// The shape of a grid that is within the limits.
    #[inline(always)]
    pub(crate) fn shape(self, dynamic_shared: usize) -> Shape {
        let narrow = |[x, y, z]: [usize; 3]| [x as u32, y as u32, z as u32];
        Shape {
            blocks: narrow(self.blocks),
            threads: narrow(self.threads),
            dynamic_shared: dynamic_shared as u32,
        }
    }

    #[inline]
    pub(crate) fn block_threads(self) -> usize {
        let [x, y, z] = self.threads;
        x.saturating_mul(y).saturating_mul(z)
    }

    #[cold]
    fn objection(self, required: Option<[usize; 3]>) -> String {
        let past = |size: [usize; 3], limits: [usize; 3]| {
            let axis = (0..3).find(|&axis| size[axis] > limits[axis])?;
            Some((size[axis], ["x", "y", "z"][axis], limits[axis]))
        };
        let text = |[x, y, z]: [usize; 3]| format!("({x}, {y}, {z})");
        if self.block_threads() > MAX_THREADS {
            format!(
                "a block has {} threads, and the limit is {MAX_THREADS}",
                self.block_threads()
            )
        } else if let Some((count, axis, limit)) = past(self.threads, MAX_BLOCK) {
            format!("a block has {count} threads in {axis}, and the limit is {limit}")
        } else if let Some((count, axis, limit)) = past(self.blocks, MAX_GRID) {
            format!("the grid has {count} blocks in {axis}, and the limit is {limit}")
        } else {
            let (given, required) = (text(self.threads), text(required.unwrap_or_default()));
            format!("the block is {given}, and `#[kernel(block = ..)]` requires {required}")
        }
    }
}

/// A size in one, two or three dimensions: a `usize`, or a tuple of two or three.
///
/// ```
/// fn one_block(threads: impl kernscope::Extent) -> kernscope::Grid {
///     kernscope::Grid::new(1, threads)
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a size",
    note = "use a `usize`, or a tuple of two or three"
)]
pub trait Extent: Size + IntoGrid {}

/// What [`Launch::launch`](crate::Launch::launch) takes: a [`Grid`], or an [`Extent`] to cover.
///
/// ```
/// use kernscope::{Arguments, IntoGrid, Launch, Result};
///
/// fn run(launch: Launch<impl Arguments>, grid: impl IntoGrid) -> Result<()> {
///     launch.launch(grid)
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say how many threads to launch",
    note = "use a `usize`, a tuple of two or three, or `Grid::new(blocks, threads)`"
)]
pub trait IntoGrid: Cover {}

/// Seals [`Extent`].
pub trait Size: Copy {
    fn size(self) -> [usize; 3];
}

/// Seals [`IntoGrid`].
pub trait Cover: Copy {
    /// The grid, for a kernel that may require a block.
    fn cover(self, block: Option<[usize; 3]>) -> Grid;
}

impl IntoGrid for Grid {}

impl Cover for Grid {
    #[inline]
    fn cover(self, _: Option<[usize; 3]>) -> Grid {
        self
    }
}

macro_rules! extents {
    ($($dimensions:literal: $type:ty, $pattern:pat => $size:expr;)*) => {$(
        impl Extent for $type {}
        impl IntoGrid for $type {}

        impl Size for $type {
            #[inline]
            fn size(self) -> [usize; 3] {
                let $pattern = self;
                $size
            }
        }

        impl Cover for $type {
            #[inline]
            fn cover(self, block: Option<[usize; 3]>) -> Grid {
                let (size, threads) = (self.size(), block.unwrap_or(DEFAULT_BLOCKS[$dimensions - 1]));
                Grid { blocks: [0, 1, 2].map(|axis| size[axis].div_ceil(threads[axis].max(1))), threads }
            }
        }
    )*};
}
extents! {
    1: usize, x => [x, 1, 1];
    2: (usize, usize), (x, y) => [x, y, 1];
    3: (usize, usize, usize), (x, y, z) => [x, y, z];
}
