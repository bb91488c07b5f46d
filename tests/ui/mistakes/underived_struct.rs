use kernscope::prelude::*;

struct Point {
    x: f32,
}

#[kernel]
fn points(r: &mut [f32]) {
    let point = Point { x: 1.0 };
    r[0] = point.x;
}

fn main() {}
