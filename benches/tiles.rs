//! kernscope's side of `benches/peers/tiles.py`, which times the examples' kernels beside NVIDIA's own.
//!
//! Its arguments are a folder, a case and that case's sizes. It writes the case's inputs and its output
//! into the folder, as files of `bf16`s that are numbered in that order, and prints a line. Then, for each
//! count that it reads, it runs the case so many times and prints the seconds of one.

#![allow(dead_code, reason = "the examples are programs of their own")]

#[path = "../examples/attention.rs"]
mod attention;
#[path = "../examples/transformer/kernels.rs"]
mod kernels;
#[path = "../examples/transformer/model.rs"]
mod model;
#[path = "../examples/transformer/norm.rs"]
mod norm;
#[path = "../examples/tile_matmul.rs"]
mod tile_matmul;

use std::error::Error;
use std::path::Path;
use std::time::Instant;
use std::{env, fs, io};

use kernscope::prelude::*;

use model::{Finish, GPT_2, Layer, Model};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

struct Server<'a> {
    device: Device,
    folder: &'a Path,
    files: usize,
}

impl Server<'_> {
    fn save(&mut self, buffer: &Buffer<bf16>) -> Outcome {
        let bytes = Vec::from_iter(buffer.to_vec()?.into_iter().map(bf16::to_le_bytes));
        fs::write(
            self.folder.join(self.files.to_string()),
            bytes.as_flattened(),
        )?;
        self.files += 1;
        Ok(())
    }

    fn input(&mut self, len: usize, deviation: f32) -> Outcome<Buffer<bf16>> {
        let mut buffer = self.device.zeros(len)?;
        model::random(&mut buffer, self.files as u64, 0.0, deviation).launch(len)?;
        self.save(&buffer)?;
        Ok(buffer)
    }

    fn serve(
        &mut self,
        mut out: Buffer<bf16>,
        mut work: impl FnMut(&mut Buffer<bf16>) -> kernscope::Result<()>,
    ) -> Outcome {
        work(&mut out)?;
        self.save(&out)?;
        println!("ready");
        for line in io::stdin().lines() {
            // The GPU first switches from the peer's process to this one.
            work(&mut out)?;
            self.device.synchronize()?;
            let (count, start) = (line?.parse::<u32>()?, Instant::now());
            (0..count).try_for_each(|_| work(&mut out))?;
            self.device.synchronize()?;
            println!("{}", (start.elapsed() / count).as_secs_f64());
        }
        Ok(())
    }

    fn run(&mut self, case: &str, sizes: &[usize]) -> Outcome {
        match (case, sizes) {
            ("wide" | "tall", &[m, n, k]) => {
                let (a, b) = (self.input(m * k, 1.0)?, self.input(n * k, 1.0)?);
                let (a, b) = (a.tensor([m, k])?, b.tensor([n, k])?);
                let grid = Grid::new(self.device.properties().processors, 256);
                self.serve(self.device.zeros(m * n)?, |c| {
                    let c = &mut c.tensor_mut([m, n])?;
                    match case {
                        "wide" => tile_matmul::matmul::<128, 256, 4>(c, &a, &b).launch(grid),
                        _ => tile_matmul::matmul::<256, 128, 3>(c, &a, &b).launch(grid),
                    }
                })
            }
            ("dense", &[m, n, k]) => {
                let x = self.input(m * k, 1.0)?;
                let layer = Layer {
                    weights: self.input(n * k, (k as f32).sqrt().recip())?,
                    bias: self.input(n, 1.0)?,
                };
                self.serve(self.device.zeros(m * n)?, |out| {
                    layer.apply::<256, 192, 64, 3>(out, &x, Finish::Gelu)
                })
            }
            ("attention", &[heads, tokens]) => {
                let (shape, len) = ([heads, tokens, 128], heads * tokens * 128);
                let (q, k, v) = (
                    self.input(len, 1.0)?,
                    self.input(len, 1.0)?,
                    self.input(len, 1.0)?,
                );
                let (q, k, v) = (q.tensor(shape)?, k.tensor(shape)?, v.tensor(shape)?);
                self.serve(self.device.zeros(len)?, |out| {
                    attention::attention::<128, 128>(&mut out.tensor_mut(shape)?, &q, &k, &v)
                        .launch(Grid::new((tokens.div_ceil(128), heads), 256))
                })
            }
            ("blocks", []) => {
                let model = Model::random(&self.device, GPT_2)?;
                self.save(&model.input)?;
                for layer in model.blocks.iter().flatten() {
                    self.save(&layer.weights)?;
                    self.save(&layer.bias)?;
                }
                let mut activations = model.activations(&self.device)?;
                let graph = self
                    .device
                    .capture(|| model.forward(&mut activations, false))?;
                self.serve(activations.x, |_| graph.launch())
            }
            _ => Err(format!("there is no case `{case}` with {} sizes", sizes.len()).into()),
        }
    }
}

fn main() -> Outcome {
    let words = Vec::from_iter(env::args().skip(1).filter(|word| word != "--bench"));
    let [folder, case, sizes @ ..] = &words[..] else {
        println!("NOT RUN: `python3 benches/peers/tiles.py` runs this benchmark");
        return Ok(());
    };
    let sizes: Vec<_> = sizes
        .iter()
        .map(|it| it.parse())
        .collect::<Result<_, _>>()?;
    let (device, folder) = (Device::open()?, Path::new(folder));
    Server {
        device,
        folder,
        files: 0,
    }
    .run(case, &sizes)
}
