//! Prints the CUDA C that a kernel becomes. It needs no GPU.

use kernscope::prelude::*;

#[kernel]
fn row_sums(r: &mut [f32], matrix: &[f32], columns: usize) {
    let row = global_id().x;
    if row >= r.len() {
        return;
    }
    let mut sum = 0.0;
    for column in 0..columns {
        sum += matrix[row * columns + column];
    }
    r[row] = sum;
}

fn main() -> kernscope::Result<()> {
    let device = Device::cpu()?;
    let (mut r, matrix) = (device.zeros(2)?, device.upload(&[1.0; 6])?);
    print!("{}", row_sums(&mut r, &matrix, 3).cuda_source()?);

    // The host has made the checks for that one. This one runs where the host has doubts.
    let general = row_sums(&mut r, &matrix, 3).general().cuda_source()?;
    let kernel = general.find("KS_FN void fn_row_sums").unwrap_or(0);
    print!("\n// The general version:\n{}", &general[kernel..]);
    Ok(())
}
