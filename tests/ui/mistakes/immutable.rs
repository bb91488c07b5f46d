use kernscope::prelude::*;

#[kernel]
fn clear(r: &[f32]) {
    r[0] = 0.0;
}

fn main() {}
