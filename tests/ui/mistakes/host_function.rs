use kernscope::prelude::*;

fn square(x: f32) -> f32 {
    x * x
}

#[kernel]
fn squares(r: &mut [f32]) {
    r[0] = square(r[0]);
}

fn main() {}
