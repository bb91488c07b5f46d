//! Where C's answer is not Rust's. Operands come from buffers, so that no compiler folds them.

use kernscope::prelude::*;
use kernscope_suite::{device, run};

use crate::{fault, upload, zeros};

#[path = "odd \"näme\" é.rs"]
mod odd_name;

/// Runs a body in one thread, on a buffer of operands, and gives the array that it makes.
macro_rules! eval {
    ($x:ident: $operand:ty = $values:expr => $result:ty $body:block) => {{
        #[kernel]
        fn case(r: &mut [$result], $x: &[$operand]) {
            #[allow(unused_braces)]
            let result = $body;
            r[0] = result;
        }
        let mut r = zeros(1);
        run(case(&mut r, &upload(&$values)), Grid::new(1, 1)).unwrap();
        r.to_vec().unwrap()[0]
    }};
}

#[test]
fn the_right_of_a_short_circuit_is_not_evaluated() {
    let got = eval!(a: usize = [0] => [bool; 3] {
        let i = a[0];
        [i > 0 && a[i - 1] == 7, i > 0 && { let t = a[i - 1] / i; t == a[i - 2] }, i == 0 || a[i - 1] == 7]
    });
    assert_eq!(got, [false, false, true]);
}

#[test]
fn an_index_past_32_bits_is_reached() {
    #[kernel]
    fn fill(r: &mut [u8]) {
        let i = global_id().x;
        if i < r.len() {
            r[i] = 1 + (i >> 32) as u8;
        }
    }
    #[kernel(block = 1)]
    fn ends(r: &mut [u8], x: &[u8]) {
        (r[0], r[1], r[2]) = (x[0], x[(1 << 32) - 1], x[x.len() - 1]);
    }
    let len = (1 << 32) + 5;
    let (mut big, mut r) = (zeros(len), zeros(3));
    run(fill(&mut big), len).unwrap();
    run(ends(&mut r, &big), 1).unwrap();
    assert_eq!(r.to_vec().unwrap(), [1, 1, 2]);
}

#[device]
fn note(log: &mut u32, digit: u32) -> u32 {
    *log = *log * 10 + digit;
    digit
}

#[device]
fn primitive_order(a: &mut [u32]) -> u32 {
    let mut log = 0;
    a[note(&mut log, 1) as usize] += note(&mut log, 2);
    log
}

#[device]
fn generic_order<T: Number>(a: &mut [T]) -> u32 {
    let mut log = 0;
    a[note(&mut log, 1) as usize] += T::cast_from(note(&mut log, 2));
    log
}

#[test]
fn each_side_of_a_compound_assignment_runs_once_in_rusts_order() {
    let got = eval!(x: u32 = [5] => [u32; 3] {
        let mut a = [0, x[0]];
        [primitive_order(&mut a), generic_order(&mut a), a[1]]
    });
    assert_eq!(got, [21, 12, 9]);
    assert_eq!(
        [primitive_order(&mut [0; 2]), generic_order(&mut [0_u32; 2])],
        [21, 12]
    );
}

#[test]
fn narrow_integers_wrap_at_their_own_width() {
    assert_eq!(
        eval!(x: u8 = [200, 100] => u8 { x[0].wrapping_add(x[1]) / 2 }),
        22
    );
    assert_eq!(
        eval!(x: u16 = [65535] => u16 { x[0].wrapping_mul(x[0]) }),
        1
    );
    assert!(eval!(x: i32 = [i32::MAX] => bool { x[0].wrapping_add(1) < x[0] }));
    assert_eq!(
        eval!(x: u8 = [1, 9] => u8 { x[0].wrapping_shl(x[1] as u32) }),
        2
    );
}

#[test]
fn a_16_bit_negation_wraps_before_it_is_widened() {
    let got = eval!(x: i16 = [i16::MIN] => [i64; 6] {
        let a = x[0];
        [-a, a.abs(), 0 - a, a.wrapping_mul(-1), !a + 1, -(a as i32) as i16].map(i64::from)
    });
    assert_eq!(got, [-32768; 6]);
}

#[test]
fn a_float_saturates_when_cast() {
    let got = eval!(x: f32 = [300.0, -1.0, f32::NAN] => [i64; 3] {
        [x[0] as u8 as i64, x[1] as u32 as i64, x[2] as i32 as i64]
    });
    assert_eq!(got, [255, 0, 0]);
}

#[test]
fn division_truncates_and_faults() {
    assert_eq!(
        eval!(x: i32 = [-7, 2] => [i32; 3] { [x[0] / x[1], x[0] % x[1], x[0].rem_euclid(x[1])] }),
        [-3, -1, 1]
    );

    #[kernel]
    fn divide(x: &mut [i32]) {
        x[0] /= x[1];
    }
    assert_eq!(
        fault(divide(&mut upload(&[1, 0])), 1).message,
        "attempt to divide by zero"
    );
    assert_eq!(
        fault(divide(&mut upload(&[i32::MIN, -1])), 1).message,
        "attempt to divide with overflow"
    );
}

#[device]
fn doubled(mut x: i32) -> i32 {
    x *= 2;
    x
}

#[test]
fn shadowing_and_mut_parameters_make_new_variables() {
    let got = eval!(a: i32 = [5] => [i32; 3] {
        let x = a[0];
        let inner = { let x = x + 1; x * 10 };
        [inner, doubled(x), x]
    });
    assert_eq!(got, [60, 10, 5]);
}

#[test]
fn a_mut_array_parameter_is_a_copy_in_each_call_and_each_thread() {
    #[device]
    fn bumped(mut a: [u32; 2], by: u32) -> u32 {
        a[by as usize % 2] += by;
        a[0] + a[1]
    }
    #[kernel]
    fn each(r: &mut [[u32; 3]], by: &[u32], mut a: [u32; 2]) {
        let i = global_id().x;
        a[1] += by[i];
        r[i] = [bumped(a, by[i]), a[0], a[1]];
    }
    let mut r = zeros(3);
    run(each(&mut r, &upload(&[1, 2, 3]), [10, 20]), Grid::new(1, 3)).unwrap();
    assert_eq!(
        r.to_vec().unwrap(),
        [[32, 10, 21], [34, 10, 22], [36, 10, 23]]
    );
}

#[test]
#[allow(unused_assignments, clippy::mut_range_bound)]
fn loops_take_rusts_number_of_turns() {
    let got = eval!(x: u8 = [33, 255, 4] => [u32; 4] {
        let mut turns = [0; 4];
        for _ in (0..x[0]).step_by(2) { turns[0] += 1; }
        for _ in 0..=x[1] { turns[1] += 1; }
        let mut n = x[2];
        for _ in 0..n { n -= 1; turns[2] += 1; }
        for i in 0..x[0] { if i % 3 != 0 { continue; } turns[3] += 1; }
        turns
    });
    assert_eq!(got, [17, 256, 4, 11]);
}

#[test]
fn a_float_literal_has_the_type_that_rustc_infers() {
    assert_eq!(
        eval!(y: f64 = [0.0] => f64 { let x = 0.1; x + y[0] }).to_bits(),
        0.1_f64.to_bits()
    );
    assert_eq!(
        eval!(y: f32 = [9.0] => f64 { (y[0] * 0.1) as f64 }),
        f64::from(9.0_f32 * 0.1)
    );
}

#[test]
fn special_constants_keep_their_bits() {
    const SPECIAL: [f32; 5] = [f32::INFINITY, f32::NAN, -0.0, 1e-45, 7.038531e-26];
    let got = eval!(x: usize = [0] => [[f32; 5]; 2] {
        [[f32::INFINITY, f32::NAN, -0.0, 1e-45, 7.038531e-26], std::array::from_fn(|i| SPECIAL[i + x[0]])]
    });
    assert_eq!(
        got.map(|row| row.map(f32::to_bits)),
        [SPECIAL.map(f32::to_bits); 2]
    );
    assert_eq!(eval!(x: i64 = [0] => i64 { i64::MIN + x[0] }), i64::MIN);
}

#[test]
fn special_constants_of_the_other_widths_keep_their_bits() {
    macro_rules! check {
        ($($float:ident: $zero:expr, $subnormal:expr;)*) => {$({
            const SPECIAL: [$float; 5] =
                [$float::INFINITY, $float::NEG_INFINITY, $float::NAN, $zero, $subnormal];
            let got = eval!(x: usize = [0] => [[$float; 5]; 2] {
                [
                    [$float::INFINITY, $float::NEG_INFINITY, $float::NAN, $zero, $subnormal],
                    std::array::from_fn(|i| SPECIAL[i + x[0]]),
                ]
            });
            assert_eq!(got.map(|row| row.map($float::to_bits)), [SPECIAL.map($float::to_bits); 2]);
        })*};
    }
    check! {
        f64: -0.0, 5e-324;
        f16: f16::NEG_ZERO, f16::MIN_POSITIVE_SUBNORMAL;
        bf16: bf16::NEG_ZERO, bf16::MIN_POSITIVE_SUBNORMAL;
    }
    assert_eq!(
        eval!(x: i64 = [0] => i64 { -9_223_372_036_854_775_808 + x[0] }),
        i64::MIN
    );
}

#[test]
fn nan_loses_to_max_and_survives_clamp() {
    let [max, clamped] =
        eval!(x: f32 = [f32::NAN] => [f32; 2] { [x[0].max(1.0), x[0].clamp(0.0, 1.0)] });
    assert_eq!(max, 1.0);
    assert!(clamped.is_nan());
}

#[test]
fn two_kernels_of_one_name_stay_apart() {
    macro_rules! in_module {
        ($module:ident, $amount:literal) => {
            mod $module {
                #[kernscope::kernel]
                pub fn namesake(r: &mut [u32]) {
                    r[0] += $amount;
                }
            }
        };
    }
    in_module!(ones, 1);
    in_module!(tens, 10);
    let mut r = zeros(1);
    run(ones::namesake(&mut r), Grid::new(1, 1)).unwrap();
    run(tens::namesake(&mut r), Grid::new(1, 1)).unwrap();
    assert_eq!(r.to_vec().unwrap(), [11]);
    let report = kernscope::report();
    assert_eq!(
        report
            .kernels
            .iter()
            .filter(|row| row.name.contains("namesake"))
            .count(),
        2
    );
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(C)]
struct Gapped {
    a: u8,
    b: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(C, align(16))]
struct Aligned {
    x: [f32; 3],
}

#[test]
fn structs_keep_their_layout() {
    #[kernel]
    fn store(
        gapped: &mut [Gapped],
        flag: bool,
        aligned: &mut [Aligned],
        g: Gapped,
        byte: u8,
        a: Aligned,
    ) {
        gapped[1] = Gapped {
            a: gapped[0].a + byte,
            b: if flag { g.b } else { 0 },
        };
        aligned[1].x = [aligned[0].x[2], a.x[2], g.a.into()];
    }
    let (g, a) = (Gapped { a: 3, b: 1 << 60 }, Aligned { x: [1.0, 2.0, 4.0] });
    let (mut gapped, mut aligned) = (upload(&[g; 2]), upload(&[a; 2]));
    let launch = store(
        &mut gapped,
        true,
        &mut aligned,
        g,
        4,
        Aligned { x: [0.0, 0.0, 9.0] },
    );
    let source = launch.cuda_source().unwrap();
    assert!(source.contains(
        "sizeof(T_Gapped) == 16 && KS_OFFSET(T_Gapped, a) == 0 && KS_OFFSET(T_Gapped, b) == 8"
    ));
    assert!(source.contains("sizeof(T_Aligned) == 16 && KS_OFFSET(T_Aligned, x) == 0"));
    run(launch, Grid::new(1, 1)).unwrap();
    assert_eq!(gapped.to_vec().unwrap(), [g, Gapped { a: 7, ..g }]);
    assert_eq!(
        aligned.to_vec().unwrap(),
        [a, Aligned { x: [4.0, 9.0, 3.0] }]
    );
}

#[test]
fn nothing_is_fused_unless_asked() {
    let operands = [1.0 + 2_f32.powi(-12), -(1.0 + 2_f32.powi(-11))];
    let got =
        eval!(x: f32 = operands => [f32; 2] { [x[0] * x[0] + x[1], x[0].mul_add(x[0], x[1])] });
    assert_eq!(got, [0.0, 2_f32.powi(-24)]);

    #[kernel(math = "fused")]
    fn fused(x: &mut [f32]) {
        x[0] = x[0] * x[0] + x[1];
    }
    let mut x = upload(&operands);
    run(fused(&mut x), Grid::new(1, 1)).unwrap();
    let got = x.to_vec().unwrap()[0];
    assert!(
        got == 2_f32.powi(-24) || got == 0.0 && !device().is_gpu(),
        "{got}"
    );
}

#[test]
fn a_kernel_that_failed_to_compile_fails_the_same_way_again() {
    #[kernel]
    fn broken(r: &mut [u32]) {
        // SAFETY: it never runs.
        r[0] = unsafe { ptx("no.such.instruction %0;", ()) };
    }
    let mut r = zeros(1);
    let [first, second] = [(); 2].map(|()| broken(&mut r).launch(1).unwrap_err().to_string());
    assert!(first.contains("broken"), "{first}");
    assert_eq!(first, second);
}

#[test]
fn half_division_is_correctly_rounded() {
    #[kernel]
    fn count_wrong(wrong: &mut [u32], step: usize) {
        let a = f16::from_bits(global_id().x as u16);
        for b in (0..1 << 16)
            .step_by(step)
            .map(|bits| f16::from_bits(bits as u16))
        {
            let (got, wide) = (a / b, f16::from_f32(a.to_f32() / b.to_f32()));
            if got.to_bits() != wide.to_bits() && !(got.is_nan() && wide.is_nan()) {
                atomic_add(&mut wrong[0], 1);
            }
        }
        atomic_add(&mut wrong[1], 1);
    }
    // A GPU has a shorter way, and the time to try it on every pair.
    let (mut wrong, step) = (zeros(2), if device().is_gpu() { 1 } else { 4099 });
    run(count_wrong(&mut wrong, step), 1 << 16).unwrap();
    assert_eq!(wrong.to_vec().unwrap(), [0, 1 << 16]);
}
