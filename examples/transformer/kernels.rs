//! A block's kernels, but for attention. They store `bf16` and compute in `f32`.

use kernscope::prelude::*;
use kernscope::tensor::Tensor;
use kernscope::tile::{self, Fragment, Matrix, PerColumn, each_tile};

#[device]
pub fn gelu(x: f32) -> f32 {
    let half = 0.5 * x;
    half + half * (x * (0.797_884_6 + 0.035_677_4 * x * x)).tanh()
}

/// `x * transpose(weights) + bias`, in tiles of `R` by `C`. A step adds `K` terms.
/// With `adds`, what is in `out` is added, as in a residual connection. GELU comes last.
#[kernel(block = tile::threads(R), math = "fast", specialize(has_gelu, adds))]
pub fn dense<const R: usize, const C: usize, const K: usize, const STAGES: usize>(
    out: &mut Tensor<bf16, 2>,
    x: &Matrix<bf16, R, K>,
    weights: &Matrix<bf16, C, K>,
    bias: &[bf16],
    has_gelu: bool,
    adds: bool,
) {
    each_tile::<STAGES, _, _>(
        [x.tiles()[0], weights.tiles()[0]],
        x.tiles()[1],
        |[row, column], k| (x.tile([row, k]), weights.tile([column, k])),
        // The biases are loaded first, so that they arrive while the tensor cores work.
        |[_, column]| {
            let biases = PerColumn::<bf16, C>::from_fn(|i| {
                bias.get(column * C + i).map_or(bf16::ZERO, |&it| it)
            });
            (Fragment::<f32, R, C>::zero(), biases)
        },
        |(sums, _), (x, weights)| sums.add_product(x, &weights.transpose()),
        |at, (sums, biases)| {
            let mut sums = sums.zip_columns(biases, |sum, bias| sum + bias.to_f32());
            if adds {
                let before = Fragment::<bf16, R, C>::load(out, at);
                sums = sums.zip(&before, |sum, before| sum + before.to_f32());
            }
            sums.store_with(out, at, |x| {
                bf16::from_f32(if has_gelu { gelu(x) } else { x })
            });
        },
    );
}
