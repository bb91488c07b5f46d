//! The twelve blocks of GPT-2 small on 512 tokens, on the tensor cores and as one graph.
//!
//! A small model is first checked against plain Rust, and only a GPU goes on to the full one. The
//! argument `slow` picks the layer norm that docs/tutorial.md finds and fixes.

#[allow(dead_code)]
#[path = "../attention.rs"]
mod attention;
mod kernels;
mod model;
mod norm;
mod reference;

use std::time::Instant;

use kernscope::{Device, Result};

use model::{GPT_2, Model, Shape};

const SMALL: Shape = Shape {
    blocks: 2,
    tokens: 70,
    width: 128,
};
const PASSES: u32 = 100;

fn check(device: &Device, is_slow: bool) -> Result<()> {
    let model = Model::random(device, SMALL)?;
    let mut activations = model.activations(device)?;
    device
        .capture(|| model.forward(&mut activations, is_slow))?
        .launch()?;
    let mut worst = 0.0;
    for (found, expected) in activations
        .x
        .to_vec()?
        .iter()
        .zip(reference::forward(&model)?)
    {
        let error = (found.to_f32() - expected).abs() / (1.0 + expected.abs());
        assert!(error < 0.06, "{found} is not {expected}");
        worst = error.max(worst);
    }
    println!("{SMALL:?} is within {worst:.1e} of the reference");
    Ok(())
}

fn time(device: &Device, is_slow: bool) -> Result<()> {
    let model = Model::random(device, GPT_2)?;
    let mut activations = model.activations(device)?;
    let graph = device.capture(|| model.forward(&mut activations, is_slow))?;
    device.synchronize()?;
    let start = Instant::now();
    (0..PASSES).try_for_each(|_| graph.launch())?;
    device.synchronize()?;
    println!("{GPT_2:?} takes {:.2?} a pass", start.elapsed() / PASSES);
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let is_slow = match &Vec::from_iter(std::env::args().skip(1))[..] {
        [] => false,
        [word] if word == "slow" => true,
        _ => return Err("the only argument is `slow`".into()),
    };
    let device = Device::open()?;
    check(&device, is_slow)?;
    if device.is_gpu() {
        time(&device, is_slow)?;
    }
    Ok(())
}
