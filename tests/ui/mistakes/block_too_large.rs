use kernscope::prelude::*;

#[kernel(block = (64, 64))]
fn clear(r: &mut [f32]) {
    r[0] = 0.0;
}

fn main() {}
