use kernscope::prelude::*;

#[kernel]
fn clear(r: &mut [f32]) {
    let i = 0
    r[i] = 0.0;
}

fn main() {}
