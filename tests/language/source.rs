//! The generated C, as a person would read it. `KERNSCOPE_TEST_BLESS=1` rewrites the snapshots.

use kernscope::prelude::*;
use kernscope::{Arguments, Launch};

use crate::zeros;

/// The text from the kernel's first function on, without the `#line` directives.
fn functions(launch: Launch<impl Arguments>) -> String {
    kernscope_suite::compiles(&launch);
    let source = launch.cuda_source().unwrap();
    let (_, functions) = source.split_once(&format!("\"{}\"\n", file!())).unwrap();
    let lines = functions.lines().filter(|line| !line.starts_with("#line"));
    lines.collect::<Vec<_>>().join("\n")
}

/// The snapshots are built into the binary, which may run far from the checkout.
macro_rules! assert_snapshot {
    ($name:literal, $text:expr) => {
        let text = $text + "\n";
        if std::env::var_os("KERNSCOPE_TEST_BLESS").is_some() {
            std::fs::write(concat!("tests/language/snapshots/", $name), &text).unwrap();
        }
        assert!(
            text == include_str!(concat!("snapshots/", $name)),
            "the text is now:\n{text}"
        );
    };
}

#[test]
fn an_element_wise_kernel() {
    #[kernel]
    fn add(r: &mut [f32], x: &[f32], y: &[f32]) {
        let i = global_id().x;
        if i < r.len() {
            r[i] = x[i] + y[i];
        }
    }
    let x = zeros(1);
    assert_snapshot!("add.cu", functions(add(&mut zeros(1), &x, &x)));
}

#[test]
fn a_loop_and_its_guard() {
    #[kernel]
    fn row_sum(r: &mut [f32], matrix: &[f32], columns: u32) {
        let (row, columns) = (thread_id().x, columns as usize);
        r[row] = (0..columns).map(|k| matrix[row * columns + k]).sum();
    }
    let (mut r, x) = (zeros(1), zeros(1));
    assert_snapshot!("row_sum.cu", functions(row_sum(&mut r, &x, 1)));
    assert_snapshot!(
        "row_sum_general.cu",
        functions(row_sum(&mut r, &x, 1).general())
    );
}

#[test]
fn a_helper_a_match_and_shared_memory() {
    #[derive(Clone, Copy, DeviceType)]
    enum Activation {
        Linear,
        Leaky,
    }
    #[device]
    fn activate(x: f32, how: Activation) -> f32 {
        match how {
            Activation::Leaky if x < 0.0 => 0.01 * x,
            Activation::Leaky | Activation::Linear => x,
        }
    }
    #[kernel(block = 64)]
    fn mirror(r: &mut [f32], how: Activation) {
        let (mut tile, t) = (shared::<f32, 64>(), thread_id().x);
        tile[t] = activate(r[t], how);
        sync_threads();
        r[t] = tile[63 - t];
    }
    assert_snapshot!(
        "mirror.cu",
        functions(mirror(&mut zeros(1), Activation::Linear))
    );
}

#[test]
fn a_sine_and_a_cosine_of_one_angle_are_one_call() {
    #[kernel]
    fn turn(r: &mut [f32], angle: f32) {
        (r[0], r[1], r[2]) = (angle.cos(), angle.sin(), (2.0 * angle).sin());
    }
    let mut r = zeros(3);
    let text = functions(turn(&mut r, 0.5));
    assert_eq!(text.matches("ks_sin_cos_f32").count(), 1, "{text}");
    kernscope_suite::run(turn(&mut r, 0.5), Grid::new(1, 1)).unwrap();
    let expected = [0.5f32.cos(), 0.5f32.sin(), 1f32.sin()];
    for (found, expected) in r.to_vec().unwrap().into_iter().zip(expected) {
        assert!((found - expected).abs() < 1e-6, "{found} for {expected}");
    }
}

#[test]
fn a_few_strides_over_a_tile_are_not_unrolled() {
    #[kernel(block = 64)]
    fn fill<const END: usize>(r: &mut [u32]) {
        let mut at = thread_id().x;
        while at < END {
            r[at] = 1;
            at += 64;
        }
        for at in (thread_id().x..END).step_by(64) {
            r[at] += 1;
        }
    }
    let rolled = |text: String| text.matches("KS_UNROLL(1)").count();
    assert_eq!(rolled(functions(fill::<100>(&mut zeros(1)))), 2);
    assert_eq!(rolled(functions(fill::<1000>(&mut zeros(1)))), 0);
}

#[test]
fn a_check_is_deferred_only_where_unrolling_pays() {
    #[kernel]
    fn gather<const HOW: u32>(r: &mut [u32], x: &[u32], from: &[u32]) {
        let mut total = 0;
        for &at in from {
            let found = x[at as usize];
            match HOW {
                0 if found > 9 => total += x[0],
                1 if found > 9 => r[1] = found,
                2 if found > 9 => break,
                _ => total += found,
            }
        }
        r[0] = total;
    }
    let (mut r, x) = (zeros(1), zeros(1));
    let texts = [
        functions(gather::<0>(&mut r, &x, &x)),
        functions(gather::<1>(&mut r, &x, &x)),
        functions(gather::<2>(&mut r, &x, &x)),
    ];
    assert_eq!(texts.map(|it| it.contains("failed")), [true, false, false]);
}
