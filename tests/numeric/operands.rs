//! The operands: every pair of a type's edge values, and seeded random ones.

use std::fmt::Debug;

use kernscope::prelude::*;
use kernscope_suite::Random;

/// `a`, `b` and `c` of the type under test, and `n` for shifts, exponents and other types' operands.
pub type Case<T> = ([T; 3], u32);

const RANDOM_CASES: usize = 2000;

const COUNTS: [u32; 22] = [
    0,
    1,
    2,
    3,
    5,
    7,
    8,
    9,
    15,
    16,
    17,
    31,
    32,
    33,
    63,
    64,
    65,
    256,
    0x7fff_ffff,
    0x8000_0000,
    0xffff_fffd,
    0xffff_ffff,
];

pub trait Operand: Zeroable + Debug {
    fn edges() -> Vec<Self>;
    fn random(random: &mut Random) -> Self;
    fn widened(self) -> f64;

    /// Whether two numbers of one sign, rounded to this type, are within `ulp` steps.
    fn near(a: f64, b: f64, _ulp: u64) -> bool {
        a == b
    }
}

pub fn cases<T: Operand>() -> Vec<Case<T>> {
    let (edges, mut random, mut cases) = (T::edges(), Random(1), Vec::new());
    for &a in &edges {
        for at in 0..edges.len().max(COUNTS.len()) {
            let (b, n) = (edges[at % edges.len()], COUNTS[at % COUNTS.len()]);
            cases.push(([a, b, random.pick(&edges)], n));
        }
    }
    for _ in 0..RANDOM_CASES {
        let n = random.bits() as u32 >> random.pick(&[0, 26, 26, 29]);
        cases.push(([(); 3].map(|()| T::random(&mut random)), n));
    }
    cases
}

impl Operand for bool {
    fn edges() -> Vec<Self> {
        vec![false, true]
    }
    fn random(random: &mut Random) -> Self {
        random.one_in(2)
    }
    fn widened(self) -> f64 {
        self.into()
    }
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        impl Operand for $ty {
            fn edges() -> Vec<Self> {
                let (root, power_of_ten) = ($ty::MAX.isqrt(), Self::pow(10, $ty::MAX.ilog10()));
                let powers = [7, 8, 15, 16, 24, 31, 32, 53].map(|n| (1u64 << n) as Self);
                let centres = [0, 3, 10, root, power_of_ten, $ty::MAX / 2, $ty::MAX];
                // Rounding to `f64` first would make a tie of this one, for `f32`.
                let mut edges = vec![0x4000_0040_0000_0001_u64 as Self];
                for centre in centres.into_iter().chain(powers) {
                    edges.extend([centre.wrapping_sub(1), centre, centre.wrapping_add(1)]);
                    edges.push(centre.wrapping_neg());
                }
                edges.push((2 as Self).wrapping_neg());
                edges.sort();
                edges.dedup();
                edges
            }
            fn random(random: &mut Random) -> Self {
                let shift = random.below(2) * random.below($ty::BITS as usize);
                random.bits() as Self >> shift
            }
            fn widened(self) -> f64 {
                self as f64
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

macro_rules! floats {
    ($($ty:ident $most_ulp:expr;)*) => {$(
        impl Operand for $ty {
            fn edges() -> Vec<Self> {
                let limits = [7, 8, 15, 16, 31, 32, 63, 64].map(|n| 2f64.powi(n));
                let plain = [0.0, 0.1, 1.5, 2.0, 2.5, 3.0, 90.0, 255.5, 65520.0];
                let mut edges = vec![$ty::MAX, $ty::INFINITY, $ty::NAN, $ty::from_bits(1), Self::PI];
                edges.extend(plain.map(Self::cast_from));
                let centres = limits.into_iter().chain([0.5, 1.0]).map(Self::cast_from);
                for centre in centres.chain([$ty::MIN_POSITIVE]) {
                    edges.extend([$ty::from_bits(centre.to_bits() - 1), centre]);
                }
                edges.push(Self::ONE + $ty::EPSILON);
                edges.iter().flat_map(|&edge| [edge, -edge]).collect()
            }
            fn random(random: &mut Random) -> Self {
                let unit = random.bits() as i64 as f64 / i64::MAX as f64;
                match random.pick(&[0.0, 0.0, 1.0, 10.0, 1000.0]) {
                    0.0 => match $ty::from_bits(random.bits() as _) {
                        // Libraries differ on a signalling NaN, and Rust promises nothing.
                        any if any.is_nan() => $ty::NAN,
                        any => any,
                    },
                    scale => Self::cast_from(unit * scale),
                }
            }
            fn widened(self) -> f64 {
                self.to_f64()
            }
            fn near(a: f64, b: f64, ulp: u64) -> bool {
                let [a, b] = [a, b].map(|x| u64::from(Self::cast_from(x).to_bits()));
                a.abs_diff(b) <= ulp.min($most_ulp)
            }
        }
    )*};
}

// A half type's function is computed in `f32`, whose error can only tip the last rounding.
floats! {
    f16 1;
    bf16 1;
    f32 u64::MAX;
    f64 u64::MAX;
}
