use kernscope::prelude::*;

#[kernel]
fn order(r: &mut [i8], x: &[f16], y: &[bf16]) {
    r[0] = x[0].total_cmp(&x[1]) as i8;
    r[1] = y[0].total_cmp(&y[1]) as i8;
}

fn main() {}
