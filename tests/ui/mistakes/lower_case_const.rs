use kernscope::prelude::*;

#[allow(non_upper_case_globals)]
const limit: u32 = 3;

#[kernel]
fn clip(r: &mut [u32]) {
    r[0] = match r[0] {
        limit => 0,
        _ => 1,
    };
}

fn main() {}
