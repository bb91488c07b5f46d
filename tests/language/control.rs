//! Branches, loops, patterns and the order of evaluation.

use kernscope::prelude::*;

const LIMIT: i32 = 4;

#[device]
fn halve(a: i32) -> Option<i32> {
    if a % 2 == 0 { Some(a / 2) } else { None }
}

#[device]
fn quarter(a: i32) -> Option<i32> {
    halve(halve(a)?)
}

#[device]
fn second_even(x: &[i32]) -> Option<i32> {
    let second = *x.get(1)?;
    halve(second)?;
    Some(second)
}

#[device]
fn bump(counter: &mut i32) -> i32 {
    *counter = *counter * 2 + 1;
    *counter
}

macro_rules! hygienic {
    ($name:ident, $theirs:ident, $sum:expr) => {
        #[device]
        fn $name($theirs: i32) -> i32 {
            let x = 100;
            x + $sum * 2
        }
    };
}
hygienic!(uses_two_xs, x, x + 1);

agree! {
    fn a_closure_may_always_leave_by_a_question_mark(a: i32, b: i32) -> i32 {
        let none = || Some(a.checked_div(0).and(None::<i32>)? + b);
        none().unwrap_or(a) + halve(a).and_then(|it| Some(it + None::<i32>?)).map_or(b, |it| it * 2)
    }

    fn a_closure_may_end_its_loop_only_by_a_question_mark(a: i32, b: i32) -> i32 {
        let (all, mut at, mut sum) = ([a, b], 0, 0);
        let mut add = || -> Option<()> { loop { sum ^= *all.get(at)?; at += 1; } };
        add();
        sum
    }

    fn float_constants_compare_as_in_rust(a: i32, b: i32) -> [i32; 3] {
        let (nan, zero, one) = (f32::NAN, -0.0_f32, f16::ONE);
        let tests = [nan <= zero, nan != nan, zero == 0.0, zero < 0.0, one > f16::ZERO, one <= f16::NAN];
        [tests.iter().fold(0, |bits, &it| 2 * bits + i32::from(it)), (a as f32).clamp(-1.0, 2.5) as i32, b]
    }

    fn an_iterator_may_never_give_an_item(a: i32, b: i32) -> i32 {
        let none = || (a..b).map_while(|_| None::<i32>);
        let zipped = (a..b).filter(|it| it % 2 == 0).zip(0..0).count() as i32;
        none().sum::<i32>() + none().max().unwrap_or(a) + none().find(|&it| it > 0).unwrap_or(b) + zipped
    }

    fn a_closure_that_always_panics_may_not_be_called(a: i32, b: i32) -> i32 {
        let checked = |it: i32| { if LIMIT > 3 { panic!("too many") } it };
        (a > 40).then(|| checked(b)).map_or(b, |it| it + 1) + (41..a).map(checked).sum::<i32>()
    }

    fn blocks_and_ifs_are_values(a: i32, b: i32) -> i32 {
        let c = { let t = a * 2; t + 1 } + if a < b { 1 } else if a == b { 2 } else { let t = b; t * t };
        'found: {
            if c > 20 { break 'found -c; }
            c
        }
    }

    fn match_has_guards_ranges_and_alternatives(a: i32, b: i32) -> i32 {
        match (a, b) {
            (0, _) | (_, 0) => 0,
            (n @ 1..=3, m) if m > n => n * 100 + m,
            (LIMIT, -7 | -1) => 7,
            (..0, m) => m,
            (n, 5) | (5, n) => n + 1000,
            (n, _) => -n,
        }
    }

    fn a_guard_tries_each_alternative(a: i32, b: i32) -> [i32; 2] {
        let mut tries = 0;
        let found = match (a, b) {
            (n, _) | (_, n) if bump(&mut tries) > 0 && n > 3 => n,
            _ => -1,
        };
        [found, tries]
    }

    fn if_let_chains_and_let_else(a: i32, b: i32) -> i32 {
        let Some(half) = halve(b) else { return -1 };
        if let Some(x) = halve(a) && x > 0 && let Some(y) = halve(x) { y + half } else { 100 + half }
    }

    fn while_let_and_loop_values(a: i32, b: i32) -> i32 {
        let (mut n, mut turns) = (a * 8, 0);
        while let Some(half) = halve(n) {
            if half == 0 { break; }
            n = half;
            turns += 1;
        }
        loop {
            turns += 3;
            if turns > b { break turns * n; }
        }
    }

    fn labels_leave_and_continue_outer_loops(a: i32, b: i32) -> i32 {
        let mut sum = 0;
        'rows: for row in 0..a {
            let weight = row + 1;
            for column in 0..b {
                if column > row { continue 'rows; }
                if row * column > 30 { break 'rows; }
                if column % 2 == 1 { continue; }
                sum += weight * column;
            }
            let extra = sum % 7;
            sum += extra;
        }
        sum
    }

    fn question_mark_returns_none(a: i32, b: i32) -> [i32; 2] {
        [quarter(a).unwrap_or(-99), second_even(&[a, b][..(a & 1) as usize + 1]).unwrap_or(-99)]
    }

    fn matches_tests_a_pattern(a: i32, b: i32) -> [bool; 2] {
        [matches!(a, 1 | 3..=5), matches!(halve(a), Some(n) if n < b)]
    }

    fn assignment_destructures(mut a: i32, mut b: i32) -> [i32; 4] {
        let mut x = [0; 2];
        (a, b) = (b, a + b);
        [x[1], x[0]] = [a, b];
        (_, a) = (1, a * 2);
        let [first, ..] = x;
        [a, b, first, x[1]]
    }

    fn operands_are_read_in_order(mut a: i32, b: i32) -> [i32; 5] {
        let sum = a + bump(&mut a) * a + { a -= b; a };
        let pair = (a, bump(&mut a), a);
        let mut x = [a, b, 3];
        let read = x[0] + { x[0] = 50; x[0] };
        let mut i = 0;
        x[i] = { i += 1; 9 };
        [sum, pair.0 + 10 * pair.1 + 100 * pair.2, read, x[0], x[1]]
    }

    fn a_variable_can_get_its_value_later(a: i32, b: i32) -> i32 {
        let (low, high): (i32, i32);
        let sign;
        if a < b { (low, high, sign) = (a, b, 1); } else { (low, high, sign) = (b, a, -1); }
        sign * (high - low)
    }

    fn slice_patterns(a: i32, b: i32) -> i32 {
        let all = [a, b, 7, 8];
        match &all[..a.rem_euclid(5) as usize] {
            [] => -1,
            [only] => *only,
            [0, .., last] => *last,
            [first, rest @ ..] => first + 10 * rest.len() as i32 + rest[0],
        }
    }

    fn macro_hygiene_is_kept(a: i32, _b: i32) -> i32 {
        uses_two_xs(a)
    }

    fn items_can_be_declared_in_a_body(a: i32, b: i32) -> f32 {
        const SCALE: Real = 1.5;
        type Real = f32;
        use std::f32::consts::PI;
        (a + b) as Real * SCALE + PI
    }

    fn unroll_hints_change_nothing(a: i32, b: i32) -> i32 {
        let mut sum = 0;
        #[unroll]
        for k in 0..4 {
            #[unroll(LIMIT as usize)]
            for j in 0..b { sum += a * k + j; }
        }
        sum
    }
}
