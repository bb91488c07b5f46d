//! What is done with each kernel: check it, race it against its CUDA C, or write both out.

use std::ops::Deref;
use std::path::PathBuf;
use std::{fs, iter};

use kernscope::prelude::*;
use kernscope::{Arguments, Launch, Result};

use crate::bare::{Driver, Memory, Nvrtc, Shape};
use crate::race::{Times, race};

const EMITTED_FOR: &str = "sm_90";

pub enum Mode {
    /// Full sizes on a GPU, against the CUDA C.
    Race(Driver),
    /// Small, uneven sizes on the CPU device.
    Check,
    /// Source and machine code into a folder.
    Emit(PathBuf),
}

/// The setting in which one kernel runs.
pub struct Suite<'a> {
    name: &'static str,
    source: String,
    device: &'a Device,
    mode: &'a Mode,
}

/// The same numbers on the host and for each side. It dereferences to the host's.
pub struct Input<'a, T> {
    host: Vec<T>,
    pub ours: Buffer<T>,
    theirs: Option<Memory<'a>>,
}

/// A kernel with one output, which is its first argument.
pub struct Case<'a, T, const N: usize> {
    pub shape: Shape,
    /// Whether the CUDA C may fuse a multiply and an add, as the Rust side says it may.
    pub fused: bool,
    pub bytes: Option<usize>,
    pub output: Input<'a, T>,
    /// The arguments of the CUDA C, each in the low bytes of a word.
    pub arguments: [u64; N],
    /// How far an element may be off, as a share of its size plus that of a typical element.
    pub tolerance: f64,
}

/// What is to be done with the Rust side's launch.
pub struct Action<'a>(&'a Suite<'a>, Shape);

impl<'a> Suite<'a> {
    pub fn new(name: &'static str, source: &str, device: &'a Device, mode: &'a Mode) -> Self {
        let source = [include_str!("cuda/common.h"), source].join("\n");
        Self {
            name,
            source,
            device,
            mode,
        }
    }

    /// The size that fills a large GPU, or else the small one.
    pub fn size<T>(&self, full: T, small: T) -> T {
        if self.driver().is_some() { full } else { small }
    }

    pub fn input<T: Storable>(&self, host: Vec<T>) -> Result<Input<'a, T>> {
        let ours = self.device.upload(&host)?;
        let theirs = self.driver().map(|driver| driver.upload(&host));
        Ok(Input { host, ours, theirs })
    }

    /// Random numbers from `low` to `low + 1`.
    pub fn uniform<T: Number>(&self, len: usize, seed: u64, low: f64) -> Result<Input<'a, T>> {
        let number = |bits: u64| T::cast_from(low + (bits >> 11) as f64 / (1u64 << 53) as f64);
        self.input(random(len, seed, number))
    }

    pub fn zeros<T: Number>(&self, len: usize) -> Result<Input<'a, T>> {
        self.input(vec![T::ZERO; len])
    }

    /// Checks the output of one launch, and then times both sides. `expected` gives an element.
    pub fn run<T: Number, const N: usize>(
        &self,
        mut case: Case<T, N>,
        ours: impl Fn(&mut Buffer<T>, Action) -> Result<()>,
        expected: impl Fn(usize) -> f64,
    ) -> Result<Option<Times>> {
        ours(&mut case.output.ours, Action(self, case.shape))?;
        let options = [if case.fused {
            "--fmad=true"
        } else {
            "--fmad=false"
        }];
        let compile = |architecture| Nvrtc::loaded().compile(&self.source, architecture, &options);
        if let Mode::Emit(_) = self.mode {
            self.write("c.cu", self.source.as_bytes());
            self.write("c.cubin", &compile(EMITTED_FOR));
            return Ok(None);
        }

        let found = case.output.ours.to_vec()?;
        // At full size the host works out a sample, and the two sides check the rest of each other.
        let step = self.size((found.len() / 1000) | 1, 1);
        let sample = (0..found.len())
            .step_by(step)
            .chain(iter::once(found.len() - 1));
        let sample: Vec<_> = sample.map(|i| (i, expected(i))).collect();
        let typical = sample.iter().map(|pair| pair.1.abs()).sum::<f64>() / sample.len() as f64;
        let check = |side: &str, i: usize, found: T, other: &str, expected: f64| {
            let error = (found.to_f64() - expected).abs();
            assert!(
                error <= case.tolerance * (expected.abs() + typical),
                "{}: element {i} is {found} in {side} and {expected} in {other}",
                self.name
            );
        };
        for &(i, expected) in &sample {
            check("Rust", i, found[i], "the reference", expected);
        }
        let (Some(driver), Some(memory)) = (self.driver(), &case.output.theirs) else {
            return Ok(None);
        };

        let function = driver.load(&compile(&driver.architecture), self.name);
        let theirs = |count| {
            for _ in 0..count {
                // SAFETY: each case gives its CUDA C the sizes of the memory that it passes.
                unsafe { driver.launch(function, case.shape, &case.arguments) };
            }
            driver.synchronize();
        };
        theirs(1);
        let baseline = memory.to_vec::<T>();
        for &(i, expected) in &sample {
            check("CUDA C", i, baseline[i], "the reference", expected);
        }
        for (i, (&found, baseline)) in found.iter().zip(baseline).enumerate() {
            check("Rust", i, found, "CUDA C", baseline.to_f64());
        }

        let batch = |count| {
            for _ in 0..count {
                ours(&mut case.output.ours, Action(self, case.shape)).unwrap();
            }
            self.device.synchronize().unwrap();
        };
        let (ours, theirs) = race(batch, theirs);
        Ok(Some(Times {
            ours,
            theirs,
            bytes: case.bytes,
        }))
    }

    fn driver(&self) -> Option<&'a Driver> {
        match self.mode {
            Mode::Race(driver) => Some(driver),
            _ => None,
        }
    }

    fn write(&self, ending: &str, content: &[u8]) {
        if let Mode::Emit(folder) = self.mode {
            let path = folder.join(format!("{}.{ending}", self.name));
            fs::write(&path, content).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        }
    }
}

impl Action<'_> {
    pub fn on(self, launch: Launch<impl Arguments>) -> Result<()> {
        let Self(suite, (blocks, threads)) = self;
        if !matches!(suite.mode, Mode::Emit(_)) {
            return launch.launch(Grid::new(blocks, threads));
        }
        suite.write("rust.cu", launch.cuda_source()?.as_bytes());
        suite.write("rust.cubin", launch.compile(EMITTED_FOR)?.bytes());
        Ok(())
    }
}

impl<T> Input<'_, T> {
    /// The argument for the CUDA C.
    pub fn theirs(&self) -> u64 {
        self.theirs.as_ref().map_or(0, |memory| memory.address)
    }
}

impl<T> Deref for Input<'_, T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        &self.host
    }
}

/// A grid along x alone.
pub fn line(blocks: usize, threads: usize) -> Shape {
    ((blocks, 1), (threads, 1))
}

/// Makes each element of 64 bits from SplitMix64.
pub fn random<T>(len: usize, seed: u64, element: impl Fn(u64) -> T) -> Vec<T> {
    let bits = |i: u64| {
        let z = ((seed << 40) + i).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    };
    (0..len as u64).map(bits).map(element).collect()
}
