use kernscope::prelude::*;

#[kernel]
fn count(r: &mut [u32], step: u32) {
    atomic_add(&mut r[0], stpe);
}

fn main() {}
