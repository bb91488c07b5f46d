//! Two kernels, each called twice. Run it twice: the log shows what compiling cost, then the cache.

use kernscope::prelude::*;

#[kernel]
fn add(r: &mut [f64], x: &[f64], y: &[f64]) {
    let i = global_id().x;
    if i < r.len() {
        r[i] = x[i] + y[i];
    }
}

#[kernel]
fn sub(r: &mut [f64], x: &[f64], y: &[f64]) {
    let i = global_id().x;
    if i < r.len() {
        r[i] = x[i] - y[i];
    }
}

fn main() -> kernscope::Result<()> {
    const N: usize = 32_768;
    let grid = Grid::new(N / 128, 128);

    let device = Device::open()?;
    let x = device.upload(&vec![3.0; N])?;
    let y = device.upload(&vec![1.0; N])?;
    let mut r = device.zeros(N)?;

    for _ in 0..2 {
        add(&mut r, &x, &y).launch(grid)?;
        assert_eq!(r.to_vec()?, vec![4.0; N]);
    }
    for _ in 0..2 {
        sub(&mut r, &x, &y).launch(grid)?;
        assert_eq!(r.to_vec()?, vec![2.0; N]);
    }
    Ok(())
}
