use kernscope::prelude::*;

#[kernel(block = 128)]
fn clear(_x: &mut kernscope::tile::Matrix<f16, 64, 64>) {}

fn main() {}
