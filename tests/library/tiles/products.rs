//! Products of random shapes and layouts, against the host.

use kernscope::Result;
use kernscope::prelude::*;
use kernscope::tensor::{Tensor, TensorView, TensorViewMut};
use kernscope::tile::{self, Fragment, Matrix, each_tile};
use kernscope_suite::{Random, Tool, run};

use super::integers;

#[device]
fn rounded<T: Float>(x: f32) -> T {
    T::from_f32(x)
}

/// Kernels whose tiles of `a` and `b` have these sizes, are found so, and are multiplied so.
macro_rules! kernels {
    ($($name:ident: $ty:ident to $out:ident, $stages:literal stages, $rows:literal by $columns:literal,
       $a:ident[$($a_size:literal),*] and $b:ident[$($b_size:literal),*],
       |$row:ident, $column:ident, $k:ident| [$($of_a:ident),*] [$($of_b:ident),*] => $left:expr, $right:expr;)*) => {$(
        #[kernel(block = tile::threads($rows))]
        fn $name(c: &mut Tensor<$out, 3>, $a: &Matrix<$ty, $($a_size),*, 3>, $b: &Matrix<$ty, $($b_size),*, 3>, steps: usize) {
            let ([_, m, n], z) = (c.shape(), block_id().y);
            each_tile::<$stages, _, _>(
                [m.div_ceil($rows), n.div_ceil($columns)],
                steps,
                |[$row, $column], $k| ($a.tile([z, $($of_a),*]), $b.tile([z, $($of_b),*])),
                |_| Fragment::<f32, $rows, $columns>::zero(),
                |sums, ($a, $b)| sums.add_product($left, $right),
                |at, sums| sums.map(rounded::<$out>).store(&mut c.row_mut(z), at),
            );
        }
    )*};
}

kernels! {
    plain: bf16 to f32, 3 stages, 128 by 128, a[128, 64] and b[64, 128],
        |row, column, k| [row, k] [k, column] => a, b;
    b_transposed: f16 to f16, 2 stages, 64 by 48, a[64, 128] and b[48, 128],
        |row, column, k| [row, k] [column, k] => a, &b.transpose();
    a_transposed: f16 to f32, 3 stages, 256 by 64, a[48, 256] and b[48, 64],
        |row, column, k| [k, row] [k, column] => &a.transpose(), b;
    both_transposed: bf16 to bf16, 2 stages, 192 by 80, a[64, 192] and b[80, 64],
        |row, column, k| [k, row] [column, k] => &a.transpose(), &b.transpose();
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
    ([rows, columns, step], transposed): ([usize; 3], [bool; 2]),
    is_thorough: bool,
    launch: impl Fn(
        &mut TensorViewMut<U, 3>,
        &TensorView<T, 3>,
        &TensorView<T, 3>,
        usize,
        Grid,
    ) -> Result<()>,
) -> Result<()> {
    let (device, random) = (kernscope_suite::device(), &mut Random(rows as u64));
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
        let depth = size(random, 192) * usize::from(case != 3 || !is_thorough);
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
            depth.div_ceil(step),
            Grid::new((1 + random.below(3), batch), tile::threads(rows)),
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
        |c, a, b, steps, grid| {
            match $kernel(c, a, b, steps).compile("sm_80") {
                Err(missing @ kernscope::Error::Unavailable { .. }) => Tool::Nvrtc.skip(missing),
                compiled => assert_eq!(compiled?.spill_bytes(), 0),
            }
            run($kernel(c, a, b, steps), grid)
        }
    };
}

#[test]
fn neither_operand_transposed() -> Result<()> {
    agree(([128, 128, 64], [false, false]), false, on_both!(plain))
}

#[test]
fn the_right_operand_transposed() -> Result<()> {
    agree(([64, 48, 128], [false, true]), true, on_both!(b_transposed))
}

#[test]
fn the_left_operand_transposed() -> Result<()> {
    agree(
        ([256, 64, 48], [true, false]),
        false,
        on_both!(a_transposed),
    )
}

#[test]
fn both_operands_transposed() -> Result<()> {
    agree(
        ([192, 80, 64], [true, true]),
        false,
        on_both!(both_transposed),
    )
}
