use kernscope::prelude::*;

#[kernel]
fn clear(r: &mut [f32]) {
    r[global_id().w + 1] = 0.0;
}

fn main() {}
