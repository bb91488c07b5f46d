use kernscope::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Point {
    x: f32,
}

impl Point {
    fn norm(&self) -> f32 {
        self.x.abs()
    }
}

#[kernel]
fn norms(r: &mut [f32]) {
    r[0] = Point { x: r[0] }.norm() + 1.0;
}

fn main() {}
