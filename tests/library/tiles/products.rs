//! Products of random shapes and layouts, against the host.

use kernscope::Result;
use kernscope::prelude::*;
use kernscope::tensor::{Tensor, TensorView, TensorViewMut};
use kernscope::tile::{self, Fragment, Matrix, grouped_tile, pipeline};
use kernscope_suite::{Random, Tool, device, run};

use super::integers;

#[kernel(block = 256)]
fn plain(c: &mut Tensor<f32, 3>, a: &Matrix<bf16, 128, 64, 3>, b: &Matrix<bf16, 64, 128, 3>) {
    let ([row, column], z) = (grouped_tile([a.tiles()[1], b.tiles()[2]]), block_id().y);
    let mut sums = Fragment::<f32, 128, 128>::zero();
    let fetch = |k| (a.tile([z, row, k]), b.tile([z, k, column]));
    pipeline::<3, _>(a.tiles()[2], fetch, |_, (a, b)| sums.add_product(a, b));
    sums.store(&mut c.row_mut(z), [row, column]);
}

#[kernel(block = 128)]
fn b_transposed(c: &mut Tensor<f16, 3>, a: &Matrix<f16, 64, 128, 3>, b: &Matrix<f16, 48, 128, 3>) {
    let ([row, column], z) = (grouped_tile([a.tiles()[1], b.tiles()[1]]), block_id().y);
    let mut sums = Fragment::<f32, 64, 48>::zero();
    let fetch = |k| (a.tile([z, row, k]), b.tile([z, column, k]));
    pipeline::<2, _>(a.tiles()[2], fetch, |_, (a, b)| {
        sums.add_product(a, &b.transpose())
    });
    sums.map(f16::from_f32)
        .store(&mut c.row_mut(z), [row, column]);
}

#[kernel(block = 256)]
fn a_transposed(c: &mut Tensor<f32, 3>, a: &Matrix<f16, 48, 256, 3>, b: &Matrix<f16, 48, 64, 3>) {
    let ([row, column], z) = (grouped_tile([a.tiles()[2], b.tiles()[2]]), block_id().y);
    let mut sums = Fragment::<f32, 256, 64>::zero();
    let fetch = |k| (a.tile([z, k, row]), b.tile([z, k, column]));
    pipeline::<3, _>(a.tiles()[1], fetch, |_, (a, b)| {
        sums.add_product(&a.transpose(), b)
    });
    sums.store(&mut c.row_mut(z), [row, column]);
}

#[kernel(block = 384)]
fn both_transposed(
    c: &mut Tensor<bf16, 3>,
    a: &Matrix<bf16, 64, 192, 3>,
    b: &Matrix<bf16, 80, 64, 3>,
) {
    let ([row, column], z) = (grouped_tile([a.tiles()[2], b.tiles()[1]]), block_id().y);
    let mut sums = Fragment::<f32, 192, 80>::zero();
    let fetch = |k| (a.tile([z, k, row]), b.tile([z, column, k]));
    pipeline::<2, _>(a.tiles()[1], fetch, |_, (a, b)| {
        sums.add_product(&a.transpose(), &b.transpose())
    });
    sums.map(bf16::from_f32)
        .store(&mut c.row_mut(z), [row, column]);
}

/// Where a batch of matrices lies within a larger one.
#[derive(Debug)]
struct Layout {
    shape: [usize; 3],
    /// The larger one's shape, and the column at which this one starts.
    outer: [usize; 3],
    left: usize,
    /// Whether the larger one is stored by columns.
    is_turned: bool,
}

impl Layout {
    fn random(random: &mut Random, shape: [usize; 3], is_aligned: bool) -> Layout {
        let (unit, is_turned) = if is_aligned {
            (8, false)
        } else {
            (1, random.one_in(3))
        };
        let (left, [batch, rows, columns]) = (unit * random.below(3), shape);
        let width = (left + columns + random.below(9)).next_multiple_of(unit);
        Layout {
            shape,
            outer: [batch, rows + random.below(3), width],
            left,
            is_turned,
        }
    }

    fn stored(&self) -> [usize; 3] {
        let [batch, rows, columns] = self.outer;
        if self.is_turned {
            [batch, columns, rows]
        } else {
            self.outer
        }
    }

    fn place(&self, [z, row, column]: [usize; 3]) -> usize {
        let ([_, rows, columns], column) = (self.stored(), self.left + column);
        let (row, column) = if self.is_turned {
            (column, row)
        } else {
            (row, column)
        };
        (z * rows + row) * columns + column
    }

    fn len(&self) -> usize {
        self.outer.iter().product()
    }
}

macro_rules! view {
    ($whole:expr, $layout:ident) => {
        ($whole.swap_axes(1, 1 + usize::from($layout.is_turned))?)
            .narrow(1, ..$layout.shape[1])?
            .narrow(2, $layout.left..$layout.left + $layout.shape[2])?
    };
}

/// Every element of the buffer around the result is compared, so a stray write shows. Rows are unaligned
/// in some cases of a GPU's, and of the CPU's if `is_thorough`: each kind takes it seconds to compile.
fn agree<T: Float, U: Float>(
    ([rows, columns], transposed): ([usize; 2], [bool; 2]),
    is_thorough: bool,
    launch: impl Fn(&mut TensorViewMut<U, 3>, &TensorView<T, 3>, &TensorView<T, 3>, Grid) -> Result<()>,
) -> Result<()> {
    let (device, random) = (device(), &mut Random(rows as u64));
    let (cases, most) = if device.is_gpu() { (60, 300) } else { (4, 100) };
    for case in 0..cases {
        let size = |random: &mut Random, tile| match random.below(8) {
            0 => tile,
            1 => 1 + random.below(3),
            _ => 1 + random.below(tile + most),
        };
        let (batch, m, n) = (
            1 + random.below(2),
            size(random, rows),
            size(random, columns),
        );
        let depth = size(random, 192) * usize::from(case != 7);
        let stored = |turns, [a, b]: [usize; 2]| if turns { [batch, b, a] } else { [batch, a, b] };
        let shapes = [
            stored(transposed[0], [m, depth]),
            stored(transposed[1], [depth, n]),
            [batch, m, n],
        ];
        let is_odd = case % 2 == 1 && (is_thorough || device.is_gpu());
        let [of_a, of_b, of_c] = shapes.map(|shape| {
            let is_aligned = !is_odd || device.is_gpu() && random.one_in(2);
            Layout::random(random, shape, is_aligned)
        });
        let [a, b] = [&of_a, &of_b].map(|it| integers::<T>(random, it.len()));
        let mut expected = integers::<U>(random, of_c.len());
        let (x, y, mut r) = (
            device.upload(&a)?,
            device.upload(&b)?,
            device.upload(&expected)?,
        );
        launch(
            &mut view!(r.tensor_mut(of_c.stored())?, of_c),
            &view!(x.tensor(of_a.stored())?, of_a),
            &view!(y.tensor(of_b.stored())?, of_b),
            Grid::new(
                (m.div_ceil(rows) * n.div_ceil(columns), batch),
                tile::threads(rows),
            ),
        )?;
        let line = |values: &[T], layout: &Layout, is_down, z, at| {
            let index = |k| if is_down { [z, k, at] } else { [z, at, k] };
            Vec::from_iter((0..depth).map(|k| values[layout.place(index(k))].to_f32() as i32))
        };
        for z in 0..batch {
            let right = Vec::from_iter((0..n).map(|j| line(&b, &of_b, !transposed[1], z, j)));
            for i in 0..m {
                let left = line(&a, &of_a, transposed[0], z, i);
                for (j, right) in right.iter().enumerate() {
                    let (mut sum, mut k) = (0, 0);
                    // A plain loop is several times as fast as an iterator in a debug build.
                    let (left, right) = (&left[..], &right[..]);
                    while k < depth {
                        (sum, k) = (sum + left[k] * right[k], k + 1);
                    }
                    expected[of_c.place([z, i, j])] = U::from_f32(sum as f32);
                }
            }
        }
        assert!(
            r.to_vec()? == expected,
            "case {case}: {of_a:?} by {of_b:?} into {of_c:?}"
        );
    }
    Ok(())
}

/// The suite compiles a kernel for Hopper, and this for the other cards.
macro_rules! on_both {
    ($kernel:ident) => {
        |c, a, b, grid| {
            match $kernel(c, a, b).compile("sm_80") {
                Err(missing @ kernscope::Error::Unavailable { .. }) => Tool::Nvrtc.skip(missing),
                compiled => assert_eq!(compiled?.spill_bytes(), 0),
            }
            run($kernel(c, a, b), grid)
        }
    };
}

#[test]
fn neither_operand_transposed() -> Result<()> {
    agree(([128, 128], [false, false]), false, on_both!(plain))
}

#[test]
fn the_right_operand_transposed() -> Result<()> {
    agree(([64, 48], [false, true]), true, on_both!(b_transposed))
}

#[test]
fn the_left_operand_transposed() -> Result<()> {
    agree(([256, 64], [true, false]), false, on_both!(a_transposed))
}

#[test]
fn both_operands_transposed() -> Result<()> {
    agree(([192, 80], [true, true]), false, on_both!(both_transposed))
}
