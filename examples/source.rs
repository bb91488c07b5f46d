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
    Ok(())
}
