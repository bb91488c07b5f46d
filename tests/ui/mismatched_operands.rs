use kernscope::prelude::*;

#[kernel]
fn scale(r: &mut [f32], n: usize) {
    r[0] = r[0] * n;
}

fn main() {}
