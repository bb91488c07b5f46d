use kernscope::prelude::*;

#[kernel]
fn several(r: &mut [u32]) {
    let letter = 'a';
    let address = &raw const r[0];
    fn inner() {}
    dbg!(letter, address);
}

fn main() {}
