use kernscope::prelude::*;

#[kernel]
fn count(r: &mut [u32]) {
    atomic_add(&mut r[0]);
}

fn main() {}
