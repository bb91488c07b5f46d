use kernscope::prelude::*;

#[kernel]
fn sort(r: &mut [u32]) {
    r.sort_unstable();
}

fn main() {}
