use kernscope::prelude::*;

#[kernel]
fn clear(r: &mut [f32]) {
    r[0] = 0;
}

fn main() {}
