use kernscope::prelude::*;

#[kernel]
fn high(r: &mut [u64]) {
    r[0] = (r[0] as u128 * 3 >> 64) as u64;
}

fn main() {}
