//! Compiles in the background while the device opens, measures a kernel, and finds its best block.
//!
//! With architectures, as in `tune sm_80 sm_90`, it only fills the cache for them, with no GPU.

use kernscope::prelude::*;

#[kernel]
fn transpose(r: &mut [f32], x: &[f32], side: usize) {
    let (column, row) = (global_id().x, global_id().y);
    if column < side && row < side {
        r[column * side + row] = x[row * side + column];
    }
}

fn main() -> kernscope::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if !arguments.is_empty() {
        let architectures: Vec<&str> = arguments.iter().map(String::as_str).collect();
        return kernscope::fill_cache(&architectures).map(drop);
    }

    kernscope::warm_up()?;
    let device = Device::open()?;
    let side = if device.is_gpu() { 2048 } else { 512 };
    let numbers: Vec<f32> = (0..side * side).map(|i| i as f32).collect();
    let (x, mut r) = (device.upload(&numbers)?, device.zeros(side * side)?);

    let bench = transpose(&mut r, &x, side).bytes(8 * side * side).bench();
    let best = bench.sweep((side, side))?.best().grid;
    println!("with its data in the L2 cache: {}", bench.run(best)?);
    println!(
        "without:                       {}",
        bench.flush_l2().run(best)?
    );

    assert_eq!(r.to_vec()?[1], numbers[side]);
    Ok(())
}
