//! A matrix product on the tensor cores, in `bf16` with `f32` sums.

use kernscope::prelude::*;
use kernscope::tensor::Tensor;
use kernscope::tile::{Fragment, Matrix, grouped_tile, pipeline};

/// `c = a * transpose(b)`, with a block for each tile of 128 by 256.
#[kernel(block = 256)]
pub fn matmul(c: &mut Tensor<bf16, 2>, a: &Matrix<bf16, 128, 64>, b: &Matrix<bf16, 256, 64>) {
    let [row, column] = grouped_tile([a.tiles()[0], b.tiles()[0]]);
    let mut sums = Fragment::<f32, 128, 256>::zero();
    pipeline::<4, _>(
        a.tiles()[1],
        |k| (a.tile([row, k]), b.tile([column, k])),
        |_, (a, b)| sums.add_product(a, &b.transpose()),
    );
    sums.map(bf16::from_f32).store(c, [row, column]);
}

fn main() -> kernscope::Result<()> {
    let device = Device::open()?;
    let n: usize = if device.is_gpu() { 4096 } else { 200 };
    let value = |i: usize| (i * i % 11 % 3) as f32 - 1.0;
    let a = device.upload(&Vec::from_iter((0..n * n).map(value).map(bf16::from_f32)))?;
    let (a, mut c) = (a.tensor([n, n])?, device.zeros(n * n)?);
    for _ in 0..10 {
        matmul(&mut c.tensor_mut([n, n])?, &a, &a)
            .flops(2 * n * n * n)
            .launch(Grid::new(n.div_ceil(128) * n.div_ceil(256), 256))?;
    }
    for (i, &found) in c.to_vec()?.iter().enumerate().step_by(n + 7) {
        let terms = (0..n).map(|k| value(i / n * n + k) * value(i % n * n + k));
        assert_eq!(found, bf16::from_f32(terms.sum()));
    }
    Ok(())
}
