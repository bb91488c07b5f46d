//! The floats. A bound is CUDA's documented error plus the host library's.

use crate::common::conversions;
use crate::table::*;

// SAFETY: the C library has them with these signatures, and they are defined for every argument.
unsafe extern "C" {
    safe fn asinh(x: f64) -> f64;
    safe fn acosh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
}

table! { exact<T: Float>(a, b, c, n)
    real Exact => -a, -(-a), a.abs(), a.signum(), a.floor(), a.ceil(), a.round(), a.round_ties_even(),
        a.trunc(), a.fract(), a.copysign(b), a.mul_add(b, c), a.mul_add(b, -(a * b)), a.recip(),
        a.sqrt(), a.powi(n as i32), a.to_degrees(), a.to_radians(), a.clamp(b, c),
        T::from_f32(f32::from_bits(n)), T::cast_from(n);
    // None of these may be folded to `a` or to zero.
    real Exact => a + T::ZERO, T::ZERO - a, a * T::ZERO, a - a, a / a;
    flag Exact => a.is_nan(), a.is_infinite(), a.is_finite(), a.is_normal(), a.is_sign_positive(),
        a.is_sign_negative(), a == a;
}

table! { transcendental<T: Float>(a, b, c, n)
    real Near(4) => a.rsqrt(), a.exp(), a.exp2(), a.exp_m1(), a.ln(), a.ln_1p(), a.log2(), a.log10(),
        a.sin(), a.cos(), a.sin_cos().0, a.sin_cos().1, a.asin(), a.acos(), a.atan(), a.cosh(),
        a.tanh(), a.erf();
    real Near(6) => a.cbrt(), a.powf(b), a.hypot(b), a.tan(), a.atan2(b), a.sinh();
    real Near(10) => a.log(b), a.erfc();
    real NearC(6, asinh) => a.asinh();
    real NearC(6, acosh) => a.acosh();
    real NearC(6, atanh) => a.atanh();
}

macro_rules! float {
    ($name:ident $ty:ty, $bits:ty, $own:ident: $($wider:ident)*) => {
        mod $name {
            use super::{conversions, exact, transcendental};
            use crate::table::*;
            type T = $ty;

            arithmetic!(real);
            widenings!(; $($wider)*);
            $own!();
            table! { bits(a, b, c, n)
                int Exact => a.to_bits();
                real Exact => -&a, T::from_bits(n as $bits), a.signum(), a.copysign(b);
            }
            compare!(0 arithmetic, 1 widenings, 2 conversions, 3 exact, 4 transcendental, 5 bits,
                6 $own);
        }
    };
}

macro_rules! primitive {
    () => {
        table! { primitive(a, b, c, n)
            int Exact => a as u8, a as u16, a as u32, a as u64, a as usize,
                a as i8, a as i16, a as i32, a as i64, a as isize;
            real Exact => a as f32, a as f64, a.midpoint(b), a.next_up(), a.next_down(), a * 0.1;
            flag Exact => a.is_subnormal();
        }
    };
}

macro_rules! half {
    () => {
        table! { half(a, b, c, n)
            // Halfway between two values, and just beside that.
            real Exact => T::from_f32((a.to_f32() + T::from_bits(a.to_bits() + 1).to_f32()) / 2.0),
                T::from_f32(a.to_f32().midpoint(T::from_bits(a.to_bits() + 1).to_f32()).next_up()),
                a.to_f32(), a.to_f64();
        }
    };
}

float!(half f16, u16, half: f16 f32 f64);
float!(bfloat bf16, u16, half: bf16 f32 f64);
float!(single f32, u32, primitive: f32 f64);
float!(double f64, u64, primitive: f64);
