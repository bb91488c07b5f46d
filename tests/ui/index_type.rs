use kernscope::prelude::*;

#[kernel]
fn gather(r: &mut [f32], at: u32) {
    r[at] = 1.0;
}

fn main() {}
