//! A matrix product on the tensor cores, in `bf16` with `f32` sums.

use kernscope::prelude::*;
use kernscope::tensor::Tensor;
use kernscope::tile::{Fragment, Matrix, each_tile};

/// `c = a * transpose(b)`, in tiles of `R` by `C`.
#[kernel(block = 256)]
pub fn matmul<const R: usize, const C: usize, const STAGES: usize>(
    c: &mut Tensor<bf16, 2>,
    a: &Matrix<bf16, R, 64>,
    b: &Matrix<bf16, C, 64>,
) {
    each_tile::<STAGES, _, _>(
        [a.tiles()[0], b.tiles()[0]],
        a.tiles()[1],
        |[row, column], k| (a.tile([row, k]), b.tile([column, k])),
        |_| Fragment::<f32, R, C>::zero(),
        |sums, (a, b)| sums.add_product(a, &b.transpose()),
        |at, sums| sums.store_with(c, at, bf16::from_f32),
    );
}

fn main() -> kernscope::Result<()> {
    let device = Device::open()?;
    let n = if device.is_gpu() { 4096 } else { 200 };
    let value = |i: usize| (i * i % 11 % 3) as f32 - 1.0;
    let a = device.upload(&Vec::from_iter((0..n * n).map(value).map(bf16::from_f32)))?;
    let (a, mut c) = (a.tensor([n, n])?, device.zeros(n * n)?);
    let grid = Grid::new(device.properties().processors, 256);
    matmul::<128, 256, 4>(&mut c.tensor_mut([n, n])?, &a, &a).launch(grid)?;
    for (i, &found) in c.to_vec()?.iter().enumerate().step_by(n + 7) {
        let terms = (0..n).map(|k| value(i / n * n + k) * value(i % n * n + k));
        assert_eq!(found, bf16::from_f32(terms.sum()));
    }
    Ok(())
}
