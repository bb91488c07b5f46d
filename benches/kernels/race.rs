//! Timing two sides by one outside clock, and the table of the results.

use crate::bare::{Driver, Nvrtc, median, seconds};

const ROUNDS: usize = 21;
/// The seconds of one batch. Its first launch and its wait are then under 0.2% of it.
const BATCH: f64 = 0.01;

/// The median seconds of one launch on each side.
pub struct Times {
    pub ours: f64,
    pub theirs: f64,
    /// What a launch must read and write, where memory is the limit.
    pub bytes: Option<usize>,
}

/// Times two sides in turns. Each does its work as many times as it is told, and waits for it.
pub fn race(mut ours: impl FnMut(usize), mut theirs: impl FnMut(usize)) -> (f64, f64) {
    ours(3);
    let count = (BATCH / seconds(|| theirs(3)) * 3.0).ceil() as usize;
    let mut times = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        // Going first in turns evens out the drift of the clocks.
        for our_turn in [round % 2 == 0, round % 2 == 1] {
            match our_turn {
                true => times.0.push(seconds(|| ours(count)) / count as f64),
                false => times.1.push(seconds(|| theirs(count)) / count as f64),
            }
        }
    }
    (median(times.0), median(times.1))
}

pub struct Table {
    /// Bytes read and written a second by a copy within the GPU.
    bandwidth: f64,
    ratios: Vec<(&'static str, f64)>,
}

impl Table {
    pub fn start(card: &str, driver: &Driver) -> Self {
        const BYTES: usize = 512 << 20;
        const COPIES: usize = 30;
        // Constant data costs less power than the kernels' random data, and would copy faster.
        let from = driver.upload(&crate::suite::random(BYTES / 8, 1, |bits| bits));
        let to = driver.allocate(BYTES);
        let batch = || {
            (0..COPIES).for_each(|_| driver.copy(&to, &from));
            driver.synchronize();
        };
        let time = median((0..ROUNDS).map(|_| seconds(batch)));
        let bandwidth = (2 * BYTES * COPIES) as f64 / time;
        println!(
            "{card}: a copy within the GPU moves {:.0} GB/s",
            bandwidth / 1e9
        );
        println!(
            "{:<18}{:>10}{:>11}{:>8}{:>16}{:>18}",
            "kernel", "Rust, us", "CUDA C, us", "ratio", "Rust, of copy", "CUDA C, of copy"
        );
        Self {
            bandwidth,
            ratios: Vec::new(),
        }
    }

    pub fn row(
        &mut self,
        name: &'static str,
        Times {
            ours,
            theirs,
            bytes,
        }: Times,
    ) {
        let ratio = ours / theirs;
        print!(
            "{name:<18}{:>10.1}{:>11.1}{ratio:>8.3}",
            ours * 1e6,
            theirs * 1e6
        );
        if let Some(bytes) = bytes {
            let share = |time| 100.0 * bytes as f64 / time / self.bandwidth;
            print!("{:>15.0}%{:>17.0}%", share(ours), share(theirs));
        }
        println!();
        self.ratios.push((name, ratio));
    }

    pub fn finish(&self) {
        let logs = self.ratios.iter().map(|(_, ratio)| ratio.ln());
        let mean = (logs.sum::<f64>() / self.ratios.len() as f64).exp();
        let (name, worst) = self
            .ratios
            .iter()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap();
        let (major, minor) = Nvrtc::loaded().version;
        println!("geometric mean {mean:.3}; worst {worst:.3} ({name}); NVRTC {major}.{minor}");
    }
}
