use kernscope::prelude::*;

#[kernel]
fn clear(r: &mut [f23]) {
    r[0] = 0.0;
}

fn main() {}
