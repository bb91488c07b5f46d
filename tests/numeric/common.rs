//! The tables that integers and floats share.

use crate::table::*;

table! { conversions<T: Number>(a, b, c, n)
    int Exact => u8::cast_from(a), u16::cast_from(a), u32::cast_from(a), u64::cast_from(a),
        usize::cast_from(a), i8::cast_from(a), i16::cast_from(a), i32::cast_from(a),
        i64::cast_from(a), isize::cast_from(a);
    real Exact => f16::cast_from(a), bf16::cast_from(a), f32::cast_from(a), f64::cast_from(a),
        a.to_f32(), a.to_f64();
}

/// The operators of every number, with `$encode` for its results.
macro_rules! arithmetic {
    ($encode:ident) => {
        table! { arithmetic(a, b, c, n)
            $encode Exact => a + b, a - b, a * b, a / b, a % b, a * b + c, a - (b - c),
                &a + b, a - &b, &a * &b, &a / b, &a % &b,
                { let mut x = a; x += b; x }, { let mut x = a; x -= &b; x },
                { let mut x = a; x *= b; x }, { let mut x = a; x /= b; x },
                { let mut x = a; x %= &b; x },
                a.clone(), a.clamp(b, c), a.div_euclid(b), a.rem_euclid(b), T::zero(), T::one(),
                T::from_le_bytes(a.to_be_bytes()), T::from_be_bytes(a.to_ne_bytes()),
                T::from_ne_bytes(a.to_le_bytes()),
                // With a closure, the host's code is this crate's own, and so wraps.
                [a, b, c].iter().map(|x| x).sum::<T>(), [a, b, c].iter().map(|&x| x).product::<T>();
            $encode EitherZero => a.min(b), T::max(a, b);
            bytes Exact => a.to_le_bytes(), a.to_be_bytes();
            flag Exact => a == b, a != b, a < b, a <= b, a > b, a >= b, !(a < b), &a == &b, &a < &b;
        }
    };
}

/// `as`, from one of the language's own numbers.
macro_rules! casts {
    () => {
        table! { casts(a, b, c, n)
            int Exact => a as u8, a as u16, a as u32, a as u64, a as usize,
                a as i8, a as i16, a as i32, a as i64, a as isize;
            real Exact => a as f32, a as f64;
        }
    };
}

/// Every `From` that leads from this type to another number.
macro_rules! widenings {
    ($($integer:ident)*; $($float:ident)*) => {
        table! { widenings(a, b, c, n)
            $(int Exact => $integer::from(a);)*
            $(real Exact => $float::from(a), { let x: $float = a.into(); x };)*
        }
    };
}
