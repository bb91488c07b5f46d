//! Layer norm, twice. It gives each row a mean of zero and a variance of one, then a gain and a bias.
//!
//! A block has a row, and a thread has `EACH` neighbouring elements of it.

use std::array::from_fn;

use kernscope::prelude::*;

pub const EACH: usize = 8;

#[device]
fn load(from: &[bf16], start: usize) -> [f32; EACH] {
    load_vector::<bf16, EACH>(from, start).map(bf16::to_f32)
}

/// `moments` gives the row's mean and variance, from the row and this thread's part of it.
#[device]
fn normalise(
    out: &mut [bf16],
    [x, gain, bias]: [&[bf16]; 3],
    moments: impl Fn(&[bf16], [f32; EACH]) -> (f32, f32),
) {
    let (width, column) = (EACH * block_dim().x, EACH * thread_id().x);
    let row = &x[block_id().x * width..][..width];
    let (own, gain, bias) = (load(row, column), load(gain, column), load(bias, column));
    let (mean, variance) = moments(row, own);
    let scale = (variance + 1e-5).rsqrt();
    let result: [_; EACH] =
        from_fn(|i| bf16::from_f32((own[i] - mean) * scale * gain[i] + bias[i]));
    store_vector(out, block_id().x * width + column, result);
}

pub mod slow {
    use super::*;

    #[kernel]
    pub fn layer_norm(out: &mut [bf16], x: &[bf16], gain: &[bf16], bias: &[bf16]) {
        normalise(out, [x, gain, bias], |row, _| {
            let width = row.len() as f32;
            let mean = row.iter().map(|x| x.to_f32()).sum::<f32>() / width;
            let squares: f32 = row.iter().map(|x| (x.to_f32() - mean).powi(2)).sum();
            (mean, squares / width)
        });
    }
}

pub mod fixed {
    use super::*;

    #[kernel]
    pub fn layer_norm(out: &mut [bf16], x: &[bf16], gain: &[bf16], bias: &[bf16]) {
        normalise(out, [x, gain, bias], |row, own| {
            let width = row.len() as f32;
            let mean = block_sum(own.iter().sum::<f32>()) / width;
            let squares: f32 = block_sum(own.iter().map(|x| (x - mean).powi(2)).sum());
            (mean, squares / width)
        });
    }
}
