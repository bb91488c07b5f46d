use kernscope::prelude::*;

#[kernel]
fn clear(r: &mut [f32]) {
    r[globl_id().x] = 0.0;
}

fn main() {}
