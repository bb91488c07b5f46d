use kernscope::prelude::*;

#[device]
fn square(x: f32) -> f32 {
    x * x
}

#[kernel]
fn squares(r: &mut [f32], n: u32) {
    r[0] = square(n);
}

fn main() {}
