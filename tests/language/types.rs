//! Structs, enums, tuples, options, references and constants.

use kernscope::prelude::*;

use self::Shape::{Circle as Rectangle, Dot, Rectangle as Circle};

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceType)]
#[repr(C)]
struct Point {
    x: i32,
    y: i32,
}

#[derive(Clone, Copy, DeviceType)]
struct Wrapper<T>(T, u8);

#[derive(Clone, Copy, DeviceType)]
enum Shape {
    Dot,
    Circle(i32),
    Rectangle(i32),
    Line { from: Point, to: Point },
}

#[derive(Clone, Copy, DeviceType)]
enum Either<L, R> {
    Left(L),
    Right(R),
    Neither,
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
enum Level {
    Low = -3,
    Zero = 0,
    High = 300,
}

#[derive(DeviceType)]
struct Matrix<'a> {
    cells: &'a mut [i32],
    columns: usize,
}

#[device]
impl Matrix<'_> {
    fn at(&mut self, row: usize, column: usize) -> &mut i32 {
        &mut self.cells[row * self.columns + column]
    }
}

const ORIGIN: Point = Point { x: 0, y: 0 };
const SQUARES: [i32; 50] = {
    let (mut table, mut i) = ([0; 50], 0);
    while i < 50 {
        table[i] = (i * i) as i32;
        i += 1;
    }
    table
};
const PRIMES: &[u8] = &[2, 3, 5, 7];
const STENCIL: [(Point, Option<f32>); 2] = [
    (ORIGIN, Some(f32::NEG_INFINITY)),
    (Point { x: 1, y: -1 }, None),
];
static WEIGHTS: [[f64; 2]; 2] = [[0.1, -0.0], [f64::INFINITY, 5e-324]];

#[device]
fn shape(a: i32, b: i32) -> Shape {
    match a {
        0 => Dot,
        1..=3 => Shape::Circle(b),
        4 => Circle(b),
        _ => Shape::Line {
            to: Point { x: a, ..ORIGIN },
            from: Point { y: b, x: 1 },
        },
    }
}

agree! {
    fn structs_are_values(a: i32, b: i32) -> [Point; 2] {
        let mut p = Point { x: a, ..Point::default() };
        let q = p;
        p.y += b;
        let Wrapper(Point { x, .. }, n) = Wrapper(p, 7);
        [Point { x: x + n as i32, y: p.y }, q]
    }

    fn enums_carry_payloads_under_any_name(a: i32, b: i32) -> i32 {
        match shape(a, b) {
            Dot => -1,
            Rectangle(radius) => radius * 3,
            Circle(side) => side * side,
            Shape::Line { from: ORIGIN, .. } => -2,
            Shape::Line { from, to: Point { x, y } } => from.y + x * 10 + y,
        }
    }

    fn a_generic_enum(a: i32, b: i32) -> f32 {
        let mut value = if a < b { Either::Left(a) } else if a > b { Either::Right(b as f32) } else { Either::Neither };
        if let Either::Left(n) = &mut value { *n *= 2; }
        match value {
            Either::Left(n) => n as f32,
            Either::Right(ref x) => x / 2.0,
            Either::Neither => 0.5,
        }
    }

    fn fieldless_enums_are_stored(a: i32, _b: i32) -> Level {
        if a < 0 { Level::Low } else if a == 0 { Level::Zero } else { Level::High }
    }

    fn fieldless_enums_compare_and_cast(a: i32, b: i32) -> [i64; 2] {
        let levels = [Level::Low, Level::Zero, Level::High];
        let (p, q) = (levels[a.rem_euclid(3) as usize], levels[b.rem_euclid(3) as usize]);
        [p as i64 + (q as u8) as i64, i64::from(p == q) + 2 * i64::from(p != Level::High)]
    }

    fn options(a: i32, b: i32) -> [i32; 8] {
        let (mut p, q) = ((a > 0).then_some(a), (b > 2).then(|| 100 / b));
        [
            p.map(|v| v * 2).filter(|v| *v > 4).unwrap_or(-1),
            p.and_then(|v| v.checked_div(b)).or(q).unwrap_or_else(|| a - b),
            p.zip(q).map_or(0, |(v, w)| v * w),
            p.xor(q).map_or_else(|| -5, |v| v + 1),
            i32::from(p.is_some_and(|v| v > 3)) + 2 * i32::from(q.is_none()) + 4 * i32::from(p == Some(b)),
            p.replace(b).unwrap_or(0),
            p.take().expect("just replaced"),
            i32::from(p.is_none()),
        ]
    }

    fn a_chosen_struct_inside_another(a: i32, b: i32) -> i32 {
        let chosen = [if a < b { Some(a % 2 == 0) } else { Some(b % 3 == 0) }];
        let pair = (if a > 0 { f16::ONE } else { f16::ZERO }, b);
        i32::from(chosen[0] == Some(true)) + pair.0.to_f32() as i32 * pair.1
    }

    fn tuples_and_nested_arrays(a: i32, b: i32) -> [[i32; 2]; 3] {
        let mut grid = [[a; 2]; 3];
        let before = grid;
        let mut nested = ((a, b), [b; 2]);
        nested.0.1 += nested.1[1];
        grid[a.rem_euclid(3) as usize][b.rem_euclid(2) as usize] = nested.0.1;
        grid[0][0] += before[1][1] + i32::from((a, b) == (b, a)) + i32::from(before[0] != [0, 0]);
        grid
    }

    fn references_point_at_places(a: i32, b: i32) -> [i32; 4] {
        let (mut p, mut q, mut x) = (a, b, [1, 2, 3, 4]);
        let chosen = if a < b { &mut p } else { &mut q };
        *chosen += 100;
        let (mut front, mut back) = x.split_at_mut(2);
        for _ in 0..b { front[0] += back[1]; std::mem::swap(&mut front, &mut back); }
        let mut rest: &[i32] = &x;
        while rest.len() > 1 && rest[0] < 5 { rest = &rest[1..]; }
        let copy = &mut { p };
        *copy += 1;
        [p, q, rest[0], *copy]
    }

    fn a_struct_can_hold_a_slice(a: i32, b: i32) -> [i32; 6] {
        let mut cells = [0; 6];
        let mut matrix = Matrix { cells: &mut cells, columns: 3 };
        *matrix.at(a.rem_euclid(2) as usize, b.rem_euclid(3) as usize) += a + b;
        cells
    }

    fn constants_and_tables(a: i32, b: i32) -> [u64; 5] {
        let (i, j) = (a.rem_euclid(2) as usize, b.rem_euclid(2) as usize);
        let mut own = SQUARES;
        own[1] = b;
        let (point, weight) = STENCIL[i];
        [
            (SQUARES[a.unsigned_abs() as usize] + own[1] + SQUARES[1] + point.y) as u64,
            PRIMES.iter().map(|&p| u64::from(p)).sum::<u64>() + b"abc"[i] as u64,
            weight.map_or(1, f32::to_bits).into(),
            WEIGHTS[i][j].to_bits(),
            (size_of::<Point>() + const { 1 << 4 }) as u64,
        ]
    }

    #[allow(clippy::unnecessary_cast, clippy::excessive_precision)]
    fn a_literal_under_a_cast_takes_rustcs_type(a: i32, _b: i32) -> [u64; 6] {
        let wide = 1 << 40;
        [
            (1.000000059604644775390626 as f32).to_bits() as u64,
            !0 as u64,
            { let _ = a; 5_000_000_000 } as u64,
            (1 << 31) as u64,
            -(128) as i8 as u64,
            wide + a.unsigned_abs() as u64,
        ]
    }
}

#[device]
#[derive(Clone, Copy, PartialEq, DeviceType)]
struct Reading(f32, [bool; 2]);

#[device]
#[derive(Clone, Copy, PartialEq, DeviceType)]
enum Signal {
    Silent,
    Level(i32),
    Measured { reading: Reading, gain: Option<u8> },
}

#[device]
fn signal(n: i32) -> Signal {
    // The root of a negative number is a NaN, which differs from itself.
    let reading = Reading((n as f32).sqrt(), [true, n > 4]);
    match n {
        0 => Signal::Silent,
        1 | 2 => Signal::Level(n),
        _ => Signal::Measured {
            reading,
            gain: (n < 9).then_some(1),
        },
    }
}

agree! {
    fn derived_equality(a: i32, b: i32) -> [bool; 2] {
        [signal(a) == signal(b), signal(a) != signal(b)]
    }
}
