use kernscope::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Metres(f32);

impl std::ops::Add for Metres {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

#[kernel]
fn double(r: &mut [f32]) {
    r[0] = (Metres(r[0]) + Metres(r[0])).0;
}

fn main() {}
