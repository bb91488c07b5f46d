use kernscope::prelude::*;

#[kernel(instances(<f64>))]
fn clear(r: &mut [f32]) {
    r[0] = 0.0;
}

fn main() {}
