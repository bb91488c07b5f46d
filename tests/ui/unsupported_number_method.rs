use kernscope::prelude::*;

#[kernel]
fn next(r: &mut [f32]) {
    r[0] = r[0].total_cmp(&1.0) as i32 as f32;
}

fn main() {}
