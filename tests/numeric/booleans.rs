//! `bool`.

use crate::table::*;

type T = bool;

table! { logic(a, b, c, n)
    flag Exact => !a, !&a, a & b, a | b, a ^ b, &a & b, a | &b, &a ^ &b, a && b || c, a && (b || c),
        a == b, a != b, a < b, a <= b, a > b, a >= b, !(a < b), &a == &b,
        { let mut x = a; x &= b; x }, { let mut x = a; x |= &b; x }, { let mut x = a; x ^= b; x };
    int Exact => a as u8, a as u16, a as u32, a as u64, a as usize,
        a as i8, a as i16, a as i32, a as i64, a as isize, !a as u8;
    maybe Exact => a.then_some(n), a.then(|| 7 / n);
}
widenings!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize; f32 f64);
compare!(0 logic, 1 widenings);
