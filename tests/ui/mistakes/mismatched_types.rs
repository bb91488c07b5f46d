use kernscope::prelude::*;

#[kernel]
fn widen(r: &mut [f64], x: &[f32]) {
    let i = global_id().x;
    r[i] = x[i];
}

fn main() {}
