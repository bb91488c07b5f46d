//! Host versions of the float functions that the standard library lacks.

use super::numbers::Float;

// SAFETY: the C library has both with these signatures, and they are defined for every argument.
unsafe extern "C" {
    pub safe fn erf(x: f64) -> f64;
    pub safe fn erfc(x: f64) -> f64;
}

/// `a * b + c` on a half type, rounded once.
///
/// The product is exact in `f64`. The exact sum is rounded to odd in `f32`, which leaves
/// the last rounding enough to decide by.
pub fn half_mul_add<T: Float>(a: T, b: T, c: T) -> T {
    let (product, c) = (a.to_f64() * b.to_f64(), c.to_f64());
    let sum = product + c;
    let near = sum as f32;
    let from_c = sum - product;
    let lost = (sum - f64::from(near)) + ((product - (sum - from_c)) + (c - from_c));
    T::from_f32(match near.is_finite() && near.to_bits() & 1 == 0 {
        true if lost > 0.0 => near.next_up(),
        true if lost < 0.0 => near.next_down(),
        _ => near,
    })
}
