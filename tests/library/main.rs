//! The random numbers, collectives, algorithms, tensors, bundles and tiles, against the host.

mod bundles;
mod collectives;
mod random;
mod scans;
mod sorts;
mod tensors;
mod tiles;

use kernscope::Device;
use kernscope_suite::{device, scramble};

/// The suite's device, and the checking one.
fn devices() -> [Device; 2] {
    [device(), Device::check().unwrap()]
}

fn words(len: usize) -> Vec<u32> {
    (1..=len as u32).map(scramble).collect()
}
