use kernscope::prelude::*;

#[kernel]
fn roots(r: &mut [f32]) {
    r[0] = r[0].sqr();
}

fn main() {}
