//! The integers.

use crate::common::conversions;
use crate::table::*;

table! { methods<T: Integer>(a, b, c, n)
    int Exact => a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_div(b),
        a.wrapping_rem(b), a.wrapping_neg(), a.wrapping_shl(n), a.wrapping_shr(n), a.wrapping_pow(n),
        a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.saturating_div(b),
        a.saturating_pow(n), a.count_ones(), a.count_zeros(), a.leading_zeros(), a.trailing_zeros(),
        a.leading_ones(), a.trailing_ones(), a.rotate_left(n), a.rotate_right(n), a.swap_bytes(),
        a.reverse_bits(), a.pow(n), a.ilog2(), a.ilog10(), a.isqrt(), a.clamp(b, c);
    maybe Exact => a.checked_add(b), a.checked_sub(b), a.checked_mul(b), a.checked_div(b),
        a.checked_rem(b), a.checked_neg(), a.checked_shl(n), a.checked_shr(n), a.checked_pow(n);
    flagged Exact => a.overflowing_add(b), a.overflowing_sub(b), a.overflowing_mul(b);
    // C promotes what is narrow, and assumes that what is signed doesn't overflow.
    int Exact => (a + b) >> 1, (a * b) / c, (a << n) >> n, !a >> 1;
    flag Exact => a + T::ONE < a, a - b > T::ZERO;
    // Codegen folds what it knows.
    int Exact => a / T::ONE, a % T::MAX, a / T::ZERO, a / !T::ZERO, T::MIN / a, T::MAX + T::ONE,
        T::MIN - T::ONE, T::MAX * T::MAX, T::MIN.saturating_sub(a);
}

macro_rules! integer {
    ($ty:ident, $signedness:ident $other:ident: $($wider:tt)*) => {
        mod $ty {
            use super::{conversions, methods};
            use crate::table::*;
            type T = std::primitive::$ty;
            type Other = std::primitive::$other;

            arithmetic!(int);
            casts!();
            widenings!($($wider)*);
            $signedness!();
            table! { bits(a, b, c, n)
                int Exact => a & b, a | b, a ^ b, !a, !&a, &a & b, a | &b, &a ^ &b,
                    a << b, a >> b, a << n, a >> n, &a << (n as i8), a >> &(n as i64),
                    a << (n as usize), a >> (n as u8),
                    { let mut x = a; x &= b; x }, { let mut x = a; x |= &b; x },
                    { let mut x = a; x ^= b; x }, { let mut x = a; x <<= n; x },
                    { let mut x = a; x >>= b; x };
            }
            table! { own_methods(a, b, c, n)
                int Exact => a.abs_diff(b), a.midpoint(b), a.ilog(b), a.unbounded_shl(n),
                    a.unbounded_shr(n), a.wrapping_div_euclid(b), a.wrapping_rem_euclid(b),
                    a.to_le(), a.to_be(), T::from_le(a), T::from_be(a),
                    std::cmp::min(a, b), std::cmp::max(a, b);
                maybe Exact => a.checked_ilog(b), a.checked_ilog2(), a.checked_ilog10(),
                    a.checked_div_euclid(b), a.checked_rem_euclid(b);
                flagged Exact => a.overflowing_div(b), a.overflowing_rem(b), a.overflowing_neg(),
                    a.overflowing_shl(n), a.overflowing_shr(n), a.overflowing_pow(n),
                    a.overflowing_div_euclid(b), a.overflowing_rem_euclid(b);
            }
            compare!(0 arithmetic, 1 casts, 2 widenings, 3 conversions, 4 $signedness, 5 bits,
                6 methods, 7 own_methods);
        }
    };
}

macro_rules! signed {
    () => {
        table! { signed(a, b, c, n)
            int Exact => -a, -&a, a.abs(), a.signum(), a.wrapping_abs(), a.saturating_abs(),
                a.saturating_neg(), a.unsigned_abs(), a.cast_unsigned(),
                a.wrapping_add_unsigned(b as Other), a.saturating_add_unsigned(b as Other),
                a.wrapping_sub_unsigned(b as Other), a.saturating_sub_unsigned(b as Other);
            maybe Exact => a.checked_abs(), a.checked_isqrt(), a.checked_add_unsigned(b as Other),
                a.checked_sub_unsigned(b as Other);
            flagged Exact => a.overflowing_abs(), a.overflowing_add_unsigned(b as Other),
                a.overflowing_sub_unsigned(b as Other);
            flag Exact => a.is_negative(), a.is_positive(), a.abs() < 0;
        }
    };
}

macro_rules! unsigned {
    () => {
        table! { unsigned(a, b, c, n)
            int Exact => a.div_ceil(b), a.next_multiple_of(b), a.next_power_of_two(), a.cast_signed(),
                a.wrapping_add_signed(b as Other), a.saturating_add_signed(b as Other);
            maybe Exact => a.checked_add_signed(b as Other), a.checked_next_multiple_of(b),
                a.checked_next_power_of_two();
            flagged Exact => a.overflowing_add_signed(b as Other);
            flag Exact => a.is_multiple_of(b), a.is_power_of_two();
        }
    };
}

integer!(u8, unsigned i8: u8 u16 u32 u64 usize i16 i32 i64 isize; f16 bf16 f32 f64);
integer!(u16, unsigned i16: u16 u32 u64 usize i32 i64; f32 f64);
integer!(u32, unsigned i32: u32 u64 i64; f64);
integer!(u64, unsigned i64: u64;);
integer!(usize, unsigned isize: usize;);
integer!(i8, signed u8: i8 i16 i32 i64 isize; f16 bf16 f32 f64);
integer!(i16, signed u16: i16 i32 i64 isize; f32 f64);
integer!(i32, signed u32: i32 i64; f64);
integer!(i64, signed u64: i64;);
integer!(isize, signed usize: isize;);
