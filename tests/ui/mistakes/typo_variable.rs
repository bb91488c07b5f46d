use kernscope::prelude::*;

#[kernel]
fn fill(r: &mut [f32], value: f32) {
    r[0] = valeu + 1.0;
}

fn main() {}
