//! Tables of operations. Each becomes one `#[device]` function, which picks a row by its number.

pub use kernscope::prelude::*;

pub use crate::compare::Rule::{self, *};

/// Any operation's result: a word, and what kind of value it holds.
pub type Outcome = [u64; 2];
pub const FLOAT: u64 = 2;

#[device]
pub fn int<T: Integer>(value: T) -> Outcome {
    [u64::cast_from(value), 0]
}

#[device]
pub fn flag(value: bool) -> Outcome {
    [value as u64, 0]
}

#[device]
pub fn flagged<T: Integer>((value, flag): (T, bool)) -> Outcome {
    [u64::cast_from(value), flag as u64]
}

#[device]
pub fn maybe<T: Integer>(value: Option<T>) -> Outcome {
    value.map_or([0, 0], |value| [u64::cast_from(value), 1])
}

#[device]
pub fn bytes<const N: usize>(value: [u8; N]) -> Outcome {
    [
        value.iter().fold(0, |all, &byte| (all << 8) | byte as u64),
        0,
    ]
}

#[device]
pub fn real<T: Float>(value: T) -> Outcome {
    [value.to_f64().to_bits(), FLOAT]
}

/// Declares a module with `apply` and `ROWS`. A line has an encoder, a [`Rule`] and expressions.
/// `T` is a generic parameter, or else the alias in the module outside.
macro_rules! table {
    ($name:ident $(<T: $bound:ident>)? ($($param:ident),*)
     $($encoder:ident $rule:expr => $($row:expr),+;)*) => {
        pub mod $name {
            use super::*;
            pub const ROWS: &[(&str, Rule)] = &[$($((stringify!($row), $rule),)+)*];
            table!(@number [$(T: $bound)?] ($($param)*) [] [$($($encoder $row,)+)*]
                0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
                32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59);
        }
    };
    (@number $generics:tt $params:tt [$($arms:tt)*] [$encoder:ident $row:expr, $($rows:tt)*]
     $number:tt $($numbers:tt)*) => {
        table!(@number $generics $params [$($arms)* $number => $encoder($row),] [$($rows)*] $($numbers)*);
    };
    (@number [$($generics:tt)*] ($a:ident $b:ident $c:ident $n:ident) [$($arms:tt)*] [] $($_:tt)*) => {
        #[device]
        pub fn apply<$($generics)*>(row: usize, [$a, $b, $c]: [T; 3], $n: u32) -> Outcome {
            match row {
                $($arms)*
                _ => [0, 0],
            }
        }
    };
}

/// Declares one kernel for all of a type's tables, and the test that compares it with the host.
macro_rules! compare {
    ($($number:literal $($table:ident)::+),*) => {
        #[device]
        fn apply(table: usize, row: usize, operands: [T; 3], n: u32) -> Outcome {
            match table {
                $($number => $($table)::+::apply(row, operands, n),)*
                _ => [0, 0],
            }
        }

        #[kernel]
        fn each(r: &mut [Outcome], table: usize, row: usize, operands: &[[T; 3]], n: &[u32]) {
            let i = global_id().x;
            if i < r.len() {
                r[i] = apply(table, row, operands[i], n[i]);
            }
        }

        #[test]
        fn agrees_with_rustc() {
            let tables = [$(($number, $($table)::+::ROWS)),*];
            crate::compare::all(&tables, apply, |r, table, row, operands, n| {
                let threads = r.len();
                let launch = each(r, table, row, operands, n);
                static COMPILED: std::sync::Once = std::sync::Once::new();
                COMPILED.call_once(|| kernscope_suite::compiles(&launch));
                launch.launch(threads)
            });
        }
    };
}
