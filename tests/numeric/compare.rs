//! Runs each row on the host and in a kernel, and lists the rows that differ.

use kernscope::{Buffer, Result};
use kernscope_suite::{catch_panic, device};

use crate::operands::{Case, Operand, cases};
use crate::table::{FLOAT, Outcome};

/// Each faulting case takes a launch of its own, so a row tries this many of each kind of panic.
const FAULTS: usize = 24;

/// How near the kernel's result must be to the host's. Any NaN equals any NaN.
#[derive(Clone, Copy)]
pub enum Rule {
    /// Bit for bit.
    Exact,
    /// Bit for bit, but for the sign of a zero.
    EitherZero,
    /// Within this many ulp.
    Near(u64),
    /// Within this many ulp of a function of `a` from the C library, where Rust's own is imprecise.
    NearC(u64, extern "C" fn(f64) -> f64),
}

impl Rule {
    fn admits<T: Operand>(self, case: &Case<T>, host: Outcome, kernel: Outcome) -> bool {
        if host[1] != FLOAT || kernel[1] != FLOAT {
            return host == kernel;
        }
        let host = match self {
            Rule::NearC(_, reference) => reference(case.0[0].widened()),
            _ => f64::from_bits(host[0]),
        };
        let kernel = f64::from_bits(kernel[0]);
        match self {
            _ if host.is_nan() || kernel.is_nan() => host.is_nan() && kernel.is_nan(),
            Rule::Exact => host.to_bits() == kernel.to_bits(),
            Rule::EitherZero => host == kernel,
            Rule::Near(ulp) | Rule::NearC(ulp, _) => {
                host.is_sign_negative() == kernel.is_sign_negative() && T::near(host, kernel, ulp)
            }
        }
    }
}

pub fn all<T: Operand>(
    tables: &[(usize, &[(&str, Rule)])],
    host: fn(usize, usize, [T; 3], u32) -> Outcome,
    launch: impl Fn(&mut Buffer<Outcome>, usize, usize, &Buffer<[T; 3]>, &Buffer<u32>) -> Result<()>,
) {
    let (cases, device, mut differences) = (cases::<T>(), device(), Vec::new());
    for &(table, rows) in tables {
        for (row, &(text, rule)) in rows.iter().enumerate() {
            let on_host = |(operands, n): Case<T>| host(table, row, operands, n);
            let in_kernel = |cases: &[Case<T>]| {
                let (operands, n): (Vec<_>, Vec<_>) = cases.iter().copied().unzip();
                let mut r = device.zeros(cases.len())?;
                let (operands, n) = (device.upload(&operands)?, device.upload(&n)?);
                launch(&mut r, table, row, &operands, &n)?;
                r.to_vec()
            };
            if let Err(difference) = one_row(&cases, rule, on_host, in_kernel) {
                differences.push(format!("`{text}` {difference}"));
            }
        }
    }
    assert!(differences.is_empty(), "\n{}", differences.join("\n"));
}

fn one_row<T: Operand>(
    cases: &[Case<T>],
    rule: Rule,
    on_host: impl Fn(Case<T>) -> Outcome,
    in_kernel: impl Fn(&[Case<T>]) -> Result<Vec<Outcome>>,
) -> Result<(), String> {
    let (mut returning, mut expected, mut panicking) = (Vec::new(), Vec::new(), Vec::new());
    for &case in cases {
        match catch_panic(|| on_host(case)) {
            Ok(outcome) => {
                returning.push(case);
                expected.push(outcome);
            }
            Err(panic) => panicking.push((case, panic)),
        }
    }

    let found = in_kernel(&returning).map_err(|error| match error.fault() {
        Some(fault) => format!("faults where the host returns: {fault}"),
        None => panic!("{error}"),
    })?;
    for ((case, host), kernel) in returning.iter().zip(expected).zip(found) {
        if !rule.admits(case, host, kernel) {
            let (host, kernel) = (show(host), show(kernel));
            return Err(format!("of {case:?}: host {host}, kernel {kernel}"));
        }
    }

    // A kind of panic is a message up to its first value.
    let kind = |message: &str| message.split(" = ").next().map(str::to_owned);
    panicking.sort_by_cached_key(|(_, panic)| kind(&panic.message));
    for alike in panicking.chunk_by(|a, b| kind(&a.1.message) == kind(&b.1.message)) {
        for (case, panic) in alike.iter().step_by(alike.len().div_ceil(FAULTS)) {
            let found = in_kernel(&[*case]);
            let fault = found.as_ref().err().and_then(|error| error.fault());
            if fault.is_none_or(|fault| fault.message != panic.message) {
                let host = &panic.message;
                return Err(format!("of {case:?}: host {host:?}, kernel {found:?}"));
            }
        }
    }
    Ok(())
}

fn show([word, kind]: Outcome) -> String {
    match kind {
        FLOAT => format!("{:?}", f64::from_bits(word)),
        _ => format!("{word:#x} (flag {kind})"),
    }
}
