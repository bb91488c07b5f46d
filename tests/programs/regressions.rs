//! The differences that random programs have shown, cut down.

use kernscope::prelude::*;
use kernscope_suite::{catch_panic, device, run};

#[device]
#[allow(unused_parens, clippy::double_parens)]
#[rustfmt::skip]
fn subject(case: usize, x: &[i32]) -> usize {
    let n = x.len();
    match case {
        0 => x[1..n + 1].len(),
        1 => (x[0] / x[1]) as usize,
        2 => ((x[n])) as usize,
        3 => (x[n + 1..]).len(),
        4 => {
            [0; 3].copy_from_slice(x);
            0
        }
        5 => matches!(x[n], 1).into(),
        6 => {
            assert!([true][n]);
            0
        }
        7 => {
            assert_eq!(1, x[0] / x[1]);
            0
        }
        _ => ('early: {
            if n == 2 {
                break 'early 7;
            }
            1u8
        }) as usize,
    }
}

#[kernel]
fn call(r: &mut [usize], case: usize, x: &[i32]) {
    r[0] = subject(case, x);
}

fn in_kernel(case: usize) -> kernscope::Result<usize> {
    let mut r = device().zeros(1)?;
    run(call(&mut r, case, &device().upload(&[1, 0])?), 1)?;
    Ok(r.to_vec()?[0])
}

#[test]
fn a_fault_has_the_column_and_words_of_the_hosts_panic() {
    for case in 0..8 {
        let panic = catch_panic(|| subject(case, &[1, 0])).unwrap_err();
        let error = in_kernel(case).unwrap_err();
        let fault = error.fault().unwrap();
        assert_eq!(
            (fault.line, fault.column, &fault.message),
            (panic.line, panic.column, &panic.message)
        );
    }
}

#[test]
fn a_labelled_block_that_ends_in_a_typed_literal_can_be_cast() {
    assert_eq!(in_kernel(8).unwrap(), 7);
}
