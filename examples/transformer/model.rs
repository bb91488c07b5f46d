//! The block's shape, its made-up weights and input, and its forward pass in plain Rust.

use kernscope::Float;
use kernscope_suite::Random;

/// Few enough that the reference can compute each word's key and value at GPT-2's size.
const WORDS: usize = 32;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub tokens: usize,
    pub width: usize,
    pub heads: usize,
}

/// A matrix with a row for each input, or a layer norm's gains, and a bias for each output.
pub struct Layer<V> {
    pub weights: V,
    pub bias: V,
}

pub struct Model {
    pub shape: Shape,
    /// In the order of use: norm, qkv, projection, norm, expansion, contraction.
    pub layers: [Layer<Vec<f32>>; 6],
    embeddings: Vec<Vec<f32>>,
    text: Vec<usize>,
}

impl Model {
    /// Every number is exact in `T`.
    pub fn random<T: Float>(shape: Shape) -> Model {
        let (width, mut random) = (shape.width, Random(1));
        let text = (0..shape.tokens).map(|_| random.below(WORDS)).collect();
        let mut numbers = |len: usize, mean: f32, spread: f32| -> Vec<f32> {
            let unit = |_| random.below(2001) as f32 / 1000.0 - 1.0;
            let number = |unit| T::from_f32(mean + spread * unit).to_f32();
            (0..len).map(unit).map(number).collect()
        };
        let embeddings = (0..WORDS).map(|_| numbers(width, 0.2, 1.5)).collect();
        let sizes = [
            None,
            Some((1, 3)),
            Some((1, 1)),
            None,
            Some((1, 4)),
            Some((4, 1)),
        ];
        let layers = sizes.map(|size| match size.map(|(i, o)| (i * width, o * width)) {
            Some((inputs, outputs)) => Layer {
                weights: numbers(inputs * outputs, 0.0, (3.0 / inputs as f32).sqrt()),
                bias: numbers(outputs, 0.0, 0.2),
            },
            None => Layer {
                weights: numbers(width, 1.0, 0.3),
                bias: numbers(width, 0.0, 0.2),
            },
        });
        Model {
            shape,
            layers,
            embeddings,
            text,
        }
    }

    pub fn input(&self) -> Vec<f32> {
        let rows = self.text.iter().map(|&word| &self.embeddings[word]);
        rows.flatten().copied().collect()
    }

    /// The block's output for some of the tokens.
    pub fn reference(&self, tokens: &[usize]) -> Vec<Vec<f32>> {
        let [norm_1, qkv, projection, norm_2, expansion, contraction] = &self.layers;
        let of_word = |x: &Vec<f32>| linear(&layer_norm(x, norm_1), qkv);
        let words: Vec<_> = self.embeddings.iter().map(of_word).collect();
        let output = |&token: &usize| {
            let seen = self.text[..=token].iter().map(|&word| &words[word][..]);
            let mixed = attend(&seen.collect::<Vec<_>>(), self.shape);
            let x = add(
                &self.embeddings[self.text[token]],
                &linear(&mixed, projection),
            );
            let hidden = linear(&layer_norm(&x, norm_2), expansion);
            let hidden: Vec<_> = hidden.into_iter().map(gelu).collect();
            add(&x, &linear(&hidden, contraction))
        };
        tokens.iter().map(output).collect()
    }
}

/// What the last token takes from all of them. Each has its queries, keys and values.
fn attend(tokens: &[&[f32]], Shape { width, heads, .. }: Shape) -> Vec<f32> {
    let (size, mut mixed) = (width / heads, vec![0.0; width]);
    for (start, mixed) in (0..).step_by(size).zip(mixed.chunks_mut(size)) {
        let query = &tokens[tokens.len() - 1][start..][..size];
        let weight = |token: &&[f32]| {
            let pairs = query.iter().zip(&token[width + start..]);
            (pairs.map(|(q, k)| q * k).sum::<f32>() / (size as f32).sqrt()).exp()
        };
        let weights: Vec<f32> = tokens.iter().map(weight).collect();
        let total: f32 = weights.iter().sum();
        for (token, weight) in tokens.iter().zip(weights) {
            add_scaled(mixed, weight / total, &token[2 * width + start..]);
        }
    }
    mixed
}

fn linear(x: &[f32], layer: &Layer<Vec<f32>>) -> Vec<f32> {
    let mut out = layer.bias.clone();
    for (&x, row) in x.iter().zip(layer.weights.chunks(layer.bias.len())) {
        add_scaled(&mut out, x, row);
    }
    out
}

fn layer_norm(x: &[f32], layer: &Layer<Vec<f32>>) -> Vec<f32> {
    let mean = x.iter().sum::<f32>() / x.len() as f32;
    let variance = x.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / x.len() as f32;
    let normal = |i: usize| (x[i] - mean) / (variance + 1e-5).sqrt();
    let out = (0..x.len()).map(|i| normal(i) * layer.weights[i] + layer.bias[i]);
    out.collect()
}

fn gelu(x: f32) -> f32 {
    x / (1.0 + (-1.595_769 * (x + 0.044715 * x.powi(3))).exp())
}

fn add(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

fn add_scaled(sums: &mut [f32], scale: f32, x: &[f32]) {
    for i in 0..sums.len() {
        sums[i] += scale * x[i];
    }
}
