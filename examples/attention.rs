//! Causal flash attention on the tensor cores. The scores never leave the registers.

use kernscope::prelude::*;
use kernscope::tensor::Tensor;
use kernscope::tile::{self, Fragment, Matrix, PerRow, hold, pipeline};

/// The axes are heads, tokens and `D` features. The grid has a block for each `N` tokens along x, and each head along y.
#[kernel(block = tile::threads(N), math = "fast")]
pub fn attention<const N: usize, const D: usize>(
    out: &mut Tensor<bf16, 3>,
    q: &Matrix<bf16, N, D, 3>,
    k: &Matrix<bf16, N, D, 3>,
    v: &Matrix<bf16, N, D, 3>,
) {
    // The last tokens see the most, so their blocks start first.
    let (head, row) = (block_id().y, grid_dim().x - 1 - block_id().x);
    let scale = std::f32::consts::LOG2_E / (D as f32).sqrt();
    let mut sums = Fragment::<f32, N, D>::zero();
    // Each row's greatest score so far, and its total weight in proportion to that.
    let mut top = PerRow::<f32, N>::from_fn(|_| f32::MIN);
    let mut total = PerRow::<f32, N>::from_fn(|_| 0.0);
    hold(q.tile([head, row, 0]), |q| {
        let fetch = |step: usize| (k.tile([head, step, 0]), v.tile([head, step, 0]));
        pipeline::<3, _>(row + 1, fetch, |step, (k, v)| {
            let mut scores = Fragment::<f32, N, N>::zero();
            scores.add_product(q, &k.transpose());
            if step == row {
                scores = scores.map_indexed(|[i, j], x| if j > i { f32::NEG_INFINITY } else { x });
            }
            let tops = scores.reduce_rows(f32::max);
            let new_top = top.zip(&tops, |old, x| old.max(x * scale));
            let shrink = top.zip(&new_top, |old, new| (old - new).exp2());
            let weights = scores.zip_rows(&new_top, |x, top| (x * scale - top).exp2());
            let added = weights.reduce_rows(|a, b| a + b);
            total = total.zip(&shrink, |a, b| a * b).zip(&added, |a, b| a + b);
            top = new_top;
            sums = sums.zip_rows(&shrink, |x, shrink| x * shrink);
            sums.add_product(&weights.map(bf16::from_f32), v);
        });
    });
    let result = sums.zip_rows(&total, |x, total| bf16::from_f32(x / total));
    result.store(&mut out.row_mut(head), [row, 0]);
}

fn main() -> kernscope::Result<()> {
    const D: usize = 128;
    let device = Device::open()?;
    let (heads, tokens): (usize, usize) = if device.is_gpu() {
        (64, 4096)
    } else {
        (2, 200)
    };
    let value = |i: usize| (i * i % 61) as f32 / 32.0 - 0.9375;
    let (shape, len) = ([heads, tokens, D], heads * tokens * D);
    let x = device.upload(&Vec::from_iter((0..len).map(value).map(bf16::from_f32)))?;
    let (x, mut out) = (x.tensor(shape)?, device.zeros(len)?);
    for _ in 0..10 {
        attention::<128, D>(&mut out.tensor_mut(shape)?, &x, &x, &x)
            .flops(2 * len * tokens)
            .launch(Grid::new((tokens.div_ceil(128), heads), 256))?;
    }
    for (i, found) in out.to_vec()?.iter().enumerate().step_by(len / 50 + 1) {
        let (token, mut sum, mut total) = (i / D, 0.0, 0.0);
        for seen in token - token % tokens..=token {
            let terms = (0..D).map(|j| value(token * D + j) * value(seen * D + j));
            let weight = (terms.sum::<f32>() / (D as f32).sqrt()).exp();
            (sum, total) = (sum + weight * value(seen * D + i % D), total + weight);
        }
        assert!((found.to_f32() - sum / total).abs() < 0.01);
    }
    Ok(())
}
