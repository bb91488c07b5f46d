use kernscope::prelude::*;

#[kernel]
fn narrow(r: &mut [f16], s: &mut [bf16], x: &[f64]) {
    r[0] = f16::from_f64(x[0]);
    s[0] = bf16::from_f64(x[0]);
}

fn main() {}
