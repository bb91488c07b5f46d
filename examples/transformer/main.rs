//! The forward pass of a GPT-2 transformer block, in `f32` and `bf16`, checked against plain Rust.
//!
//! It has GPT-2's size on a GPU, and is small on the CPU. The arguments `f32` and `bf16` pick one
//! type, `gpt2` has that size on the CPU too, and `slow` picks the softmax that docs/tutorial.md
//! finds and fixes.

mod kernels;
mod model;
mod softmax;

use std::any::type_name;

use kernscope::prelude::*;
use kernscope::{Result, range};

use kernels::{add, gelu, layer_norm, linear, mix, scores, tiles};
use model::{Layer, Model, Shape};

const GPT_2: Shape = Shape {
    tokens: 1024,
    width: 768,
    heads: 12,
};
const SMALL: Shape = Shape {
    tokens: 250,
    width: 24,
    heads: 2,
};

/// Enough for `kernscope diff` to know each kernel's noise.
const PASSES: usize = 6;

/// The weights, and a buffer for each result on the way.
struct Block<T: Float> {
    shape: Shape,
    layers: Vec<Layer<Buffer<T>>>,
    normed: Buffer<T>,
    qkv: Buffer<T>,
    scores: Buffer<f32>,
    attention: Buffer<T>,
    mixed: Buffer<T>,
    middle: Buffer<T>,
    hidden: Buffer<T>,
}

impl<T: Float> Block<T> {
    fn new(device: &Device, model: &Model) -> Result<Self> {
        let Shape {
            tokens,
            width,
            heads,
        } = model.shape;
        let layers = model.layers.iter().map(|layer| {
            Ok(Layer {
                weights: upload(device, &layer.weights)?,
                bias: upload(device, &layer.bias)?,
            })
        });
        Ok(Block {
            shape: model.shape,
            layers: layers.collect::<Result<_>>()?,
            normed: device.zeros(tokens * width)?,
            qkv: device.zeros(tokens * 3 * width)?,
            scores: device.zeros(heads * tokens * tokens)?,
            attention: device.zeros(heads * tokens * tokens)?,
            mixed: device.zeros(tokens * width)?,
            middle: device.zeros(tokens * width)?,
            hidden: device.zeros(tokens * 4 * width)?,
        })
    }

    fn forward(&mut self, out: &mut Buffer<T>, x: &Buffer<T>, slow: bool) -> Result<()> {
        let Shape {
            tokens,
            width,
            heads,
        } = self.shape;
        let norm = |out: &mut Buffer<T>, x: &Buffer<T>, layer: &Layer<Buffer<T>>| {
            layer_norm(out, x, &layer.weights, &layer.bias).launch((WARP_SIZE, tokens))
        };
        let dense = |out: &mut Buffer<T>, x: &Buffer<T>, layer: &Layer<Buffer<T>>| {
            linear(out, x, &layer.weights, &layer.bias)
                .flops(2 * tokens * layer.weights.len())
                .launch(tiles(tokens, layer.bias.len(), 1))
        };
        {
            let _stage = range("qkv");
            norm(&mut self.normed, x, &self.layers[0])?;
            dense(&mut self.qkv, &self.normed, &self.layers[1])?;
        }
        {
            let _stage = range("attention");
            let rows = (WARP_SIZE, heads * tokens);
            scores(&mut self.scores, &self.qkv, tokens, width)
                .launch(tiles(tokens, tokens, heads))?;
            if slow {
                softmax::slow::softmax(&mut self.attention, &self.scores, tokens).launch(rows)?;
            } else {
                softmax::fixed::softmax(&mut self.attention, &self.scores, tokens).launch(rows)?;
            }
            mix(&mut self.mixed, &self.attention, &self.qkv, tokens, width).launch(tiles(
                tokens,
                width / heads,
                heads,
            ))?;
        }
        {
            let _stage = range("projection");
            dense(&mut self.middle, &self.mixed, &self.layers[2])?;
            add(&mut self.middle, x).launch(tokens * width)?;
        }
        let _stage = range("mlp");
        norm(&mut self.normed, &self.middle, &self.layers[3])?;
        dense(&mut self.hidden, &self.normed, &self.layers[4])?;
        gelu(&mut self.hidden).launch(tokens * 4 * width)?;
        dense(out, &self.hidden, &self.layers[5])?;
        add(out, &self.middle).launch(tokens * width)
    }
}

fn upload<T: Float>(device: &Device, numbers: &[f32]) -> Result<Buffer<T>> {
    device.upload(&Vec::from_iter(numbers.iter().copied().map(T::from_f32)))
}

fn run<T: Float>(device: &Device, full_size: bool, slow: bool, tolerance: f32) -> Result<()> {
    // At GPT-2's size, the reference computes a sample of the rows.
    let (shape, step) = if full_size { (GPT_2, 93) } else { (SMALL, 1) };
    let model = Model::random::<T>(shape);
    let mut block = Block::<T>::new(device, &model)?;
    let x = upload(device, &model.input())?;
    let mut out = device.zeros(x.len())?;
    for _ in 0..PASSES {
        block.forward(&mut out, &x, slow)?;
    }
    let out = out.to_vec()?;

    let (tokens, mut worst) = (Vec::from_iter((0..shape.tokens).step_by(step)), 0.0);
    for (token, expected) in tokens.iter().zip(model.reference(&tokens)) {
        for (found, expected) in out[token * shape.width..].iter().zip(expected) {
            let error = (found.to_f32() - expected).abs() / (1.0 + expected.abs());
            assert!(
                error <= tolerance,
                "token {token} has {found}, not {expected}"
            );
            worst = error.max(worst);
        }
    }
    let (name, rows) = (
        type_name::<T>().rsplit(':').next().unwrap_or(""),
        tokens.len(),
    );
    println!("{name}, {shape:?}: {rows} rows are within {worst:.1e} of the reference");
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let words = Vec::from_iter(std::env::args().skip(1));
    if let Some(word) = words
        .iter()
        .find(|word| !["slow", "gpt2", "f32", "bf16"].contains(&word.as_str()))
    {
        return Err(format!("{word} is not one of slow, gpt2, f32 and bf16").into());
    }
    let has = |wanted: &str| words.iter().any(|word| word == wanted);
    let device = Device::open()?;
    let full_size = device.is_gpu() || has("gpt2");
    if has("f32") || !has("bf16") {
        run::<f32>(&device, full_size, has("slow"), 1e-4)?;
    }
    if has("bf16") || !has("f32") {
        run::<bf16>(&device, full_size, has("slow"), 5e-2)?;
    }
    Ok(())
}
