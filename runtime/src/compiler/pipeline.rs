//! The passes, in the order that each version of a kernel gets them.

use std::collections::BTreeSet;

use super::analysis::{Budget, Guard, Host, Input, analyse};
use super::ir::{Function, SiteId, verify};
use super::passes::*;
use super::site::Refusal;
use super::watch::Watch;

/// Each round of promotion frees the variables that were reached through those of the one before.
const MAX_PROMOTIONS: usize = 4;

pub struct Outcome {
    /// What a launch must pass to run the version.
    pub guard: Guard,
    pub loop_checks: BTreeSet<SiteId>,
}

/// What every version starts from.
pub fn prepare(f: &mut Function) -> Result<(), Refusal> {
    verified(f, "lowering");
    tidy(f);
    refuse_parting(f)?;
    run(f, "shared", allocate_shared)
}

/// What the versions of a specialization start from, given the result of [`prepare`].
pub fn prepare_for(f: &mut Function, values: &[i128]) {
    run(f, "specialize", |f| specialize(f, values));
    tidy(f);
}

fn tidy(f: &mut Function) {
    for round in 0..MAX_PROMOTIONS {
        if !run(f, "promote", promote) && round > 0 {
            break;
        }
        run(f, "simplify", simplify);
        run(f, "sweep", sweep);
    }
    if run(f, "trim", trim_loops) {
        run(f, "simplify", simplify);
        run(f, "sweep", sweep);
    }
}

/// What the analysis is given. The instructions that a [`Guard`] names are those of this result.
/// It gives the inputs that it has taken to be one.
pub fn straighten(f: &mut Function, host: Host) -> Vec<Input> {
    let ones = run(f, "rows", |f| assume_contiguous_rows(f, host));
    if run(f, "peel", peel) || !ones.is_empty() {
        run(f, "simplify", simplify);
        tidy(f);
    }
    ones
}

/// A version that rests on what the host tests. With `audits`, it asserts each claim.
pub fn optimise(f: &mut Function, host: Host, audits: bool) -> Outcome {
    let ones = straighten(f, host);
    let claims = analyse(f, host, Budget::of(f));
    if audits {
        run(f, "audit", |f| audit(f, &claims));
    }
    run(f, "checks", |f| remove_checks(f, &claims));
    run(f, "narrow", |f| narrow(f, &claims));
    let is_short = run(f, "hoist", |f| hoist_checks(f, &claims, audits));
    run(f, "simplify", simplify);
    run(f, "sweep", sweep);
    let loop_checks = checks_in_loops(f);
    run(f, "unroll", ask_to_unroll);
    run(f, "defer", |f| defer_checks(f, &is_short));
    if let Some(plan) = &claims.widening {
        run(f, "widen", |f| widen(f, plan, audits));
        run(f, "simplify", simplify);
        run(f, "sweep", sweep);
    }
    run(f, "thread", thread_jumps);
    finish(f);
    Outcome {
        guard: claims.guard.with_ones(ones),
        loop_checks,
    }
}

/// The one version of a kernel with `checks = "all"`.
pub fn keep_checks(f: &mut Function) -> Outcome {
    finish(f);
    Outcome {
        guard: Guard::default(),
        loop_checks: checks_in_loops(f),
    }
}

/// What every text for a GPU needs to be safe.
pub fn finish(f: &mut Function) {
    run(f, "pin", pin_loads);
    run(f, "roll_call", call_rolls);
}

/// What the checking device runs, whichever version is asked for.
pub fn instrument(f: &mut Function) -> Watch {
    run(f, "watch", watch)
}

pub fn run<T>(f: &mut Function, name: &'static str, pass: impl FnOnce(&mut Function) -> T) -> T {
    #[cfg(test)]
    let before = f.to_string();
    let result = pass(f);
    verified(f, name);
    #[cfg(test)]
    super::file_tests::note(name, before, f.to_string());
    result
}

/// In a debug build, stops at a pass that has broken the rules of the `ir`.
fn verified(f: &Function, after: &str) {
    if cfg!(debug_assertions)
        && let Err(fault) = verify(f)
    {
        panic!("after {after}, {fault}:\n{f}");
    }
}
