//! The types and helpers that every generated program may use.

pub use kernscope::prelude::*;

#[derive(Clone, Copy, DeviceType)]
pub struct Point {
    pub tag: u8,
    pub at: i32,
    pub steps: [i16; 2],
}

#[derive(Clone, Copy, DeviceType)]
pub enum Shape {
    Empty,
    Line(i32, Kind),
    Disc { count: usize, radius: f32 },
}

#[derive(Clone, Copy, PartialEq, DeviceType)]
pub enum Kind {
    Low = -2,
    Middle,
    High = 300,
}

#[device]
impl Point {
    pub fn digest(&self) -> u64 {
        let [first, second] = self.steps;
        mix(
            mix(self.tag as u64, self.at as u64),
            mix(first as u64, second as u64),
        )
    }

    pub fn advance(&mut self, by: i32) -> i32 {
        self.steps.swap(0, 1);
        self.at += by;
        self.at
    }
}

#[device]
impl std::ops::Add for Point {
    type Output = Point;

    fn add(self, other: Point) -> Point {
        Point {
            at: self.at + other.steps[0] as i32,
            ..other
        }
    }
}

#[device]
impl Shape {
    pub fn digest(self) -> u64 {
        match self {
            Shape::Empty => 5,
            Shape::Line(length, kind) => mix(length as u64, kind as u64),
            Shape::Disc { count, radius } => mix(count as u64, bits(radius as f64)),
        }
    }
}

#[device]
pub fn mix(a: u64, b: u64) -> u64 {
    (a.rotate_left(23) ^ b).wrapping_mul(0x9e37_79b9_7f4a_7c15) + 1
}

#[device]
pub fn bits(value: f64) -> u64 {
    if value.is_nan() { 1 } else { value.to_bits() }
}

#[device]
pub fn note(value: u64, h: &mut u64) {
    *h = mix(*h, value);
}

/// Gives `value`, and leaves a mark of when it was evaluated.
#[device]
pub fn tap<T: DeviceType>(value: T, mark: u64, h: &mut u64) -> T {
    note(mark, h);
    value
}

#[device]
pub fn twice<T: DeviceType>(start: T, mut f: impl FnMut(T) -> T) -> T {
    let once = f(start);
    f(once)
}
