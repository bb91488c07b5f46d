//! The model's shape, its made-up weights, and its forward pass on the device.

use kernscope::prelude::*;
use kernscope::random::Philox;
use kernscope::{Result, range, tile};

use super::attention::attention;
use super::kernels::dense;
use super::norm::{EACH, fixed, slow};

/// The features of one head.
pub const HEAD: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub blocks: usize,
    pub tokens: usize,
    pub width: usize,
}

/// GPT-2 small.
pub const GPT_2: Shape = Shape {
    blocks: 12,
    tokens: 512,
    width: 768,
};

/// A matrix with a row for each output, or a layer norm's gains, and a bias for each output.
pub struct Layer {
    pub weights: Buffer<bf16>,
    pub bias: Buffer<bf16>,
}

/// What a dense layer does with its result.
#[derive(Clone, Copy, PartialEq)]
pub enum Finish {
    Store,
    Gelu,
    Add,
}

pub struct Model {
    pub shape: Shape,
    /// Each block's layers, in the order of use: norm, qkv, projection, norm, expansion, contraction.
    pub blocks: Vec<[Layer; 6]>,
    pub input: Buffer<bf16>,
}

/// A buffer for each result on the way. `x` ends as the output.
pub struct Activations {
    pub x: Buffer<bf16>,
    normed: Buffer<bf16>,
    qkv: Buffer<bf16>,
    mixed: Buffer<bf16>,
    hidden: Buffer<bf16>,
}

#[kernel]
pub fn random(r: &mut [bf16], seed: u64, mean: f32, deviation: f32) {
    for i in grid_stride(r.len()) {
        r[i] = bf16::from_f32(mean + deviation * Philox::new(seed, i as u64).normal_f32());
    }
}

impl Model {
    pub fn random(device: &Device, shape: Shape) -> Result<Model> {
        let (width, mut seed) = (shape.width, 0);
        let mut numbers = |len: usize, mean: f32, deviation: f32| -> Result<Buffer<bf16>> {
            let mut buffer = device.zeros(len)?;
            seed += 1;
            random(&mut buffer, seed, mean, deviation).launch(len)?;
            Ok(buffer)
        };
        let input = numbers(shape.tokens * width, 0.2, 1.0)?;
        let mut layer = |inputs: usize, outputs: usize| -> Result<Layer> {
            let weights = match inputs {
                1 => numbers(outputs, 1.0, 0.2)?,
                _ => numbers(inputs * outputs, 0.0, (inputs as f32).sqrt().recip())?,
            };
            let bias = numbers(outputs, 0.0, 0.1)?;
            Ok(Layer { weights, bias })
        };
        let block = |_| {
            Ok([
                layer(1, width)?,
                layer(width, 3 * width)?,
                layer(width, width)?,
                layer(1, width)?,
                layer(width, 4 * width)?,
                layer(4 * width, width)?,
            ])
        };
        let blocks = (0..shape.blocks).map(block).collect::<Result<_>>()?;
        Ok(Model {
            shape,
            blocks,
            input,
        })
    }

    pub fn activations(&self, device: &Device) -> Result<Activations> {
        let len = self.input.len();
        Ok(Activations {
            x: device.zeros(len)?,
            normed: device.zeros(len)?,
            qkv: device.zeros(3 * len)?,
            mixed: device.zeros(len)?,
            hidden: device.zeros(4 * len)?,
        })
    }

    /// `is_slow` picks the first draft of the layer norm.
    pub fn forward(&self, it: &mut Activations, is_slow: bool) -> Result<()> {
        let Shape { tokens, width, .. } = self.shape;
        let norm = |out: &mut Buffer<bf16>, x: &Buffer<bf16>, Layer { weights, bias }: &Layer| {
            let rows = Grid::new(tokens, width / EACH);
            match is_slow {
                true => slow::layer_norm(out, x, weights, bias).launch(rows),
                false => fixed::layer_norm(out, x, weights, bias).launch(rows),
            }
        };
        it.x.copy_from(&self.input)?;
        for [norm_1, qkv, projection, norm_2, expansion, contraction] in &self.blocks {
            {
                let _stage = range("attention");
                norm(&mut it.normed, &it.x, norm_1)?;
                qkv.apply::<128, 80, 128, 4>(&mut it.qkv, &it.normed, Finish::Store)?;
                self.attend(&mut it.mixed, &it.qkv)?;
                projection.apply::<64, 48, 256, 3>(&mut it.x, &it.mixed, Finish::Add)?;
            }
            let _stage = range("mlp");
            norm(&mut it.normed, &it.x, norm_2)?;
            expansion.apply::<128, 96, 128, 3>(&mut it.hidden, &it.normed, Finish::Gelu)?;
            contraction.apply::<64, 48, 256, 3>(&mut it.x, &it.hidden, Finish::Add)?;
        }
        Ok(())
    }

    /// A row of `qkv` is a token's queries, keys and values, head by head.
    fn attend(&self, out: &mut Buffer<bf16>, qkv: &Buffer<bf16>) -> Result<()> {
        let (tokens, heads) = (self.shape.tokens, self.shape.width / HEAD);
        let part = |at| {
            qkv.tensor([tokens, 3, heads, HEAD])?
                .swap_axes(0, 1)?
                .row(at)?
                .swap_axes(0, 1)
        };
        let mut out = out.tensor_mut([tokens, heads, HEAD])?.swap_axes(0, 1)?;
        attention::<64, HEAD>(&mut out, &part(0)?, &part(1)?, &part(2)?)
            .launch(Grid::new((tokens.div_ceil(64), heads), tile::threads(64)))
    }
}

impl Layer {
    /// The model's tiles are such that each product has nearly one for each of an H100's 132 processors.
    pub fn apply<const R: usize, const C: usize, const K: usize, const STAGES: usize>(
        &self,
        out: &mut Buffer<bf16>,
        x: &Buffer<bf16>,
        finish: Finish,
    ) -> Result<()> {
        let processors = x.device().properties().processors;
        let (outputs, inputs) = (self.bias.len(), self.weights.len() / self.bias.len());
        let (rows, weights) = (x.len() / inputs, self.weights.tensor([outputs, inputs])?);
        let (mut out, x) = (out.tensor_mut([rows, outputs])?, x.tensor([rows, inputs])?);
        let (has_gelu, adds) = (finish == Finish::Gelu, finish == Finish::Add);
        dense::<R, C, K, STAGES>(&mut out, &x, &weights, &self.bias, has_gelu, adds)
            .flops(2 * rows * inputs * outputs)
            .launch(Grid::new(processors, tile::threads(R)))
    }
}
