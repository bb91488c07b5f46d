//! The forward pass in plain Rust, in `f32`.

use kernscope::{Buffer, Result, bf16};

use super::kernels::gelu;
use super::model::{HEAD, Layer, Model};

/// A vector for each token.
type Rows = Vec<Vec<f32>>;

pub fn forward(model: &Model) -> Result<Vec<f32>> {
    let mut x = rows(&model.input, model.shape.width)?;
    for [norm_1, qkv, projection, norm_2, expansion, contraction] in &model.blocks {
        let qkv = dense(&layer_norm(&x, norm_1)?, qkv)?;
        let mixed = Vec::from_iter((0..qkv.len()).map(|token| attend(&qkv[..=token])));
        add(&mut x, dense(&mixed, projection)?);
        let mut hidden = dense(&layer_norm(&x, norm_2)?, expansion)?;
        hidden.iter_mut().flatten().for_each(|x| *x = gelu(*x));
        add(&mut x, dense(&hidden, contraction)?);
    }
    Ok(x.concat())
}

fn numbers(buffer: &Buffer<bf16>) -> Result<Vec<f32>> {
    Ok(buffer.to_vec()?.into_iter().map(bf16::to_f32).collect())
}

fn rows(buffer: &Buffer<bf16>, width: usize) -> Result<Rows> {
    Ok(numbers(buffer)?.chunks(width).map(Vec::from).collect())
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(x: &mut Rows, more: Rows) {
    (x.iter_mut().flatten().zip(more.concat())).for_each(|(x, more)| *x += more);
}

fn dense(x: &Rows, layer: &Layer) -> Result<Rows> {
    let (weights, bias) = (rows(&layer.weights, x[0].len())?, numbers(&layer.bias)?);
    let outputs =
        |x: &Vec<f32>| Vec::from_iter(weights.iter().zip(&bias).map(|(w, b)| dot(x, w) + b));
    Ok(x.iter().map(outputs).collect())
}

fn layer_norm(x: &Rows, layer: &Layer) -> Result<Rows> {
    let (gain, bias) = (numbers(&layer.weights)?, numbers(&layer.bias)?);
    let outputs = |x: &Vec<f32>| {
        let mean = x.iter().sum::<f32>() / x.len() as f32;
        let variance = x.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / x.len() as f32;
        let output = |i: usize| (x[i] - mean) / (variance + 1e-5).sqrt() * gain[i] + bias[i];
        Vec::from_iter((0..x.len()).map(output))
    };
    Ok(x.iter().map(outputs).collect())
}

/// What the last token takes from all of them. Each has its queries, keys and values.
fn attend(tokens: &[Vec<f32>]) -> Vec<f32> {
    let (last, width) = (&tokens[tokens.len() - 1], tokens[0].len() / 3);
    let head = |start: usize| {
        let score = |token: &Vec<f32>| dot(&last[start..][..HEAD], &token[width + start..]);
        let weights = Vec::from_iter(
            tokens
                .iter()
                .map(|it| (score(it) / (HEAD as f32).sqrt()).exp()),
        );
        (start..start + HEAD).map(move |i| {
            let values = Vec::from_iter(tokens.iter().map(|token| token[2 * width + i]));
            dot(&weights, &values) / weights.iter().sum::<f32>()
        })
    };
    (0..width).step_by(HEAD).flat_map(head).collect()
}
