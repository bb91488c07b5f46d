use kernscope::prelude::*;

#[kernel]
fn first(r: &mut [f32], x: Vec<f32>) {
    r[0] = x[0] * x.len() as f32;
}

fn main() {}
