use kernscope::prelude::*;

#[kernel]
fn clear(r: &mut [f32]) {
    sync_thread();
    r[0] = 0.0;
}

fn main() {}
