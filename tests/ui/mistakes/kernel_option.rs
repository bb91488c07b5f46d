use kernscope::prelude::*;

#[kernel(blocks = 64)]
fn clear(r: &mut [f32]) {
    r[0] = 0.0;
}

fn main() {}
