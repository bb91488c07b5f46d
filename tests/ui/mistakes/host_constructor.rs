use kernscope::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Point {
    x: f32,
}

impl Point {
    fn new(x: f32) -> Self {
        Self { x }
    }
}

#[kernel]
fn points(r: &mut [f32]) {
    r[0] = Point::new(1.0).x;
}

fn main() {}
