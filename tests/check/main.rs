//! The checking device finds each planted mistake, and nothing in its mended twin.

mod divergence;
mod fences;
mod races;
mod unwritten;

use kernscope::prelude::*;
use kernscope::{Arguments, Hazard, HazardSite, IntoGrid, Launch, Result};

fn device() -> Device {
    thread_local!(static DEVICE: Device = {
        kernscope_suite::set_up();
        Device::check().unwrap()
    });
    DEVICE.with(Device::clone)
}

fn zeros<T: Zeroable>(len: usize) -> Buffer<T> {
    device().zeros(len).unwrap()
}

fn run(launch: Launch<impl Arguments>, grid: impl IntoGrid) -> Result<()> {
    launch.on(&device()).launch(grid).unwrap();
    device().synchronize()
}

#[track_caller]
fn hazard(launch: Launch<impl Arguments>, grid: impl IntoGrid) -> Hazard {
    let error = run(launch, grid).expect_err("the kernel has a hazard");
    error.hazard().unwrap_or_else(|| panic!("{error}")).clone()
}

/// The source of each line that the hazard names.
fn lines(hazard: &Hazard) -> Vec<&'static str> {
    let files = [
        ("divergence.rs", include_str!("divergence.rs")),
        ("fences.rs", include_str!("fences.rs")),
        ("races.rs", include_str!("races.rs")),
        ("unwritten.rs", include_str!("unwritten.rs")),
    ];
    let line = |site: &HazardSite| {
        let file = files.iter().find(|(name, _)| site.file.ends_with(name));
        let mut lines = file.unwrap().1.lines();
        lines.nth(site.line as usize - 1).unwrap().trim()
    };
    let sites = std::iter::once(&hazard.first).chain(&hazard.second);
    sites.map(line).collect()
}
