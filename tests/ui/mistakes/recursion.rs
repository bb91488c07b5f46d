use kernscope::prelude::*;

#[device]
fn factorial(n: u32) -> u32 {
    if n == 0 { 1 } else { n * factorial(n - 1) }
}

#[kernel]
fn factorials(r: &mut [u32]) {
    r[0] = factorial(r[0]);
}

fn main() {}
