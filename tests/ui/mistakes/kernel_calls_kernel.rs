use kernscope::prelude::*;

#[kernel]
fn inner(r: &mut [f32]) {
    r[0] = 0.0;
}

#[kernel]
fn outer(r: &mut [f32]) {
    inner(r);
}

fn main() {}
