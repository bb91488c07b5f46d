//! Writes `timeline.html` for a browser, and `timeline.json` for Perfetto, from either device.
//! `KERNSCOPE_TRACE=timeline.html,timeline.json` does the same for any program.

use kernscope::prelude::*;

#[kernel]
fn saxpy(y: &mut [f32], a: f32, x: &[f32]) {
    let i = global_id().x;
    if i < y.len() {
        y[i] += a * x[i];
    }
}

/// Newton's method, with many more steps than it needs.
#[kernel]
fn roots(y: &mut [f32], steps: u32) {
    let i = global_id().x;
    if i < y.len() {
        let mut root = y[i];
        for _ in 0..steps {
            root = 0.5 * (root + y[i] / root);
        }
        y[i] = root;
    }
}

fn main() -> kernscope::Result<()> {
    if std::env::var_os("KERNSCOPE_TRACE").is_none() {
        kernscope::set_trace(&["timeline.html", "timeline.json"])?;
    }
    let device = Device::open()?;
    let n = if device.is_gpu() { 1 << 24 } else { 1 << 16 };
    let (x, mut y) = (device.upload(&vec![1.0; n])?, device.zeros(n)?);

    for _ in 0..5 {
        let _step = kernscope::range("step");
        saxpy(&mut y, 6.0, &x)
            .bytes(12 * n)
            .flops(2 * n)
            .launch(n)?;
        roots(&mut y, 200).flops(3 * 200 * n).launch(n)?;
        device.synchronize()?;
    }

    // Each step takes y to the root of y + 6, which tends to 3.
    assert!(y.to_vec()?.iter().all(|y: &f32| (y - 3.0).abs() < 0.001));
    Ok(())
}
