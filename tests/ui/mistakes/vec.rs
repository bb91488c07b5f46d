use kernscope::prelude::*;

#[kernel]
fn squares(r: &mut [u32]) {
    let mut found = Vec::new();
    found.push(r[0]);
    r[1] = found[0];
}

fn main() {}
