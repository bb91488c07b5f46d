//! Kernels that several topics use.

use kernscope::prelude::*;

#[kernel]
pub fn fill(r: &mut [u32], value: u32) {
    let i = global_id().x;
    if i < r.len() {
        r[i] = value;
    }
}

#[kernel]
pub fn accumulate(r: &mut [u32], x: &[u32]) {
    let i = global_id().x;
    if i < r.len() {
        r[i] += x[i];
    }
}

/// Indexes `r` from the thread whose `global_id().x` is 0.
#[kernel]
pub fn touch(r: &mut [u32], index: usize) {
    if global_id().x == 0 {
        r[index] += 1;
    }
}

/// The report's row for the kernel `name`.
pub fn row(name: &str) -> kernscope::report::KernelRow {
    let mut rows = kernscope::report().kernels.into_iter();
    rows.find(|row| row.name == name).expect("the kernel ran")
}

/// Launches [`fill`] on the default device, and checks the result.
pub fn fill_and_check() -> kernscope::Result<()> {
    let mut r = Device::open()?.zeros(300)?;
    fill(&mut r, 7).launch(300)?;
    assert_eq!(r.to_vec()?, [7; 300]);
    Ok(())
}

/// Launches [`fill`] and waits.
pub fn fill_and_wait() -> kernscope::Result<()> {
    let device = Device::open()?;
    fill(&mut device.zeros(8)?, 7).launch(8)?;
    device.synchronize()
}
