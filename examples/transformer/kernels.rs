//! A block's kernels, but for attention. They store `bf16` and compute in `f32`.

use kernscope::prelude::*;
use kernscope::tensor::Tensor;
use kernscope::tile::{self, Fragment, Matrix, grouped_tile, pipeline};

/// What a dense layer does with its result.
#[derive(Clone, Copy, PartialEq, DeviceType)]
pub enum Finish {
    Store,
    Gelu,
    /// Adds it to what is there, as a residual connection does.
    Add,
}

#[device]
pub fn gelu(x: f32) -> f32 {
    let half = 0.5 * x;
    half + half * (x * (0.797_884_6 + 0.035_677_4 * x * x)).tanh()
}

/// `x * transpose(weights) + bias`, with a block for each tile of `R` by `C`. A step adds `K` terms.
#[kernel(block = tile::threads(R), math = "fast")]
pub fn dense<const R: usize, const C: usize, const K: usize, const STAGES: usize>(
    out: &mut Tensor<bf16, 2>,
    x: &Matrix<bf16, R, K>,
    weights: &Matrix<bf16, C, K>,
    bias: &[bf16],
    finish: Finish,
) {
    let [row, column] = grouped_tile([x.tiles()[0], weights.tiles()[0]]);
    let mut biases = shared::<f32, C>();
    for i in (thread_id().x..C).step_by(block_dim().x) {
        biases[i] = bias.get(column * C + i).map_or(0.0, |it| it.to_f32());
    }
    let mut sums = Fragment::<f32, R, C>::zero();
    pipeline::<STAGES, _>(
        x.tiles()[1],
        |k| (x.tile([row, k]), weights.tile([column, k])),
        |_, (x, weights)| sums.add_product(x, &weights.transpose()),
    );
    sync_threads();
    sums = sums.map_indexed(|[_, i], sum| sum + biases[i]);
    if finish == Finish::Gelu {
        sums = sums.map(gelu);
    } else if finish == Finish::Add {
        let before = Fragment::<bf16, R, C>::load(out, [row, column]);
        sums = sums.zip(&before, |sum, before| sum + before.to_f32());
    }
    sums.map(bf16::from_f32).store(out, [row, column]);
}
