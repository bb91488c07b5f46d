//! The two instrumented forms of a version, which the profile by line runs: one counts, one times.

use std::collections::BTreeSet;

use super::analysis::{Host, Input};
use super::emit::Text;
use super::ir::{Function, Origin};
use super::passes::{count, remaining_checks, time};
use super::{Location, Target, Version, Versions, on_deep_stack, pipeline};
use crate::lang::ty::{Scalar, Ty};

/// A place where a counted thread notes that it has passed.
#[derive(Default)]
pub struct Point {
    /// Of a warp's threads, those whose next point has the lowest rank go first. So the warp parts
    /// at a branch, and meets again after it and at the end of each iteration.
    pub rank: usize,
    pub access: Option<Access>,
    /// What each line does in the code with no branch that the point stands for.
    pub steps: Vec<Step>,
}

/// An access to the address that its point notes.
#[derive(Clone, Copy)]
pub struct Access {
    pub at: Location,
    pub kind: AccessKind,
    pub bytes: u64,
    /// The bytes that one instruction moves, where the address is aligned to them.
    pub width: u64,
    /// Those that it moves otherwise.
    pub element: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AccessKind {
    Load,
    Store,
    Atomic,
}

/// What one thread does on one line, in code with no branch.
pub struct Step {
    pub at: Location,
    /// Tells apart the places that a helper's line is inlined at.
    pub call: Option<u32>,
    /// How often it does so, which is more than once in a loop that needs no points.
    pub times: u64,
    pub operations: u64,
    pub flops: u64,
    pub double_flops: u64,
    pub tensor_flops: u64,
    pub checks: u64,
    pub barriers: u64,
    pub local_accesses: u64,
    /// The integer arguments that it divides by, and those that end its short loops.
    pub divisors: BTreeSet<String>,
    pub loop_ends: BTreeSet<String>,
}

/// A version's instrumented texts, and what their numbers mean.
pub struct Instrumented {
    /// The line that the kernel starts on.
    pub start: Location,
    pub counting: String,
    pub points: Vec<Point>,
    /// On a GPU, the text that times, and the line of each of its sections.
    pub timing: Option<(String, Vec<Location>)>,
    /// Whether its buffers hold narrower floats, and no `f64`.
    pub is_single: bool,
}

impl Versions {
    /// `input` gives those of a launch that runs `version`. The form that counts is the kernel as it
    /// was written, and is launched as the general version is.
    pub fn instrumented(
        &self,
        version: Version,
        input: &(dyn Fn(Input) -> i128 + Sync),
        target: Target,
    ) -> Instrumented {
        let base = &self.usual.kernel.function;
        let source = |f: &Function, version| {
            let like = self.program(version);
            Text::new(f, like.math, like.text.stamps).source(target, like.cooperative)
        };
        let holds = |scalar| {
            let mut buffers = (base.params.iter()).filter(|it| matches!(it.ty, Ty::Pointer(_)));
            buffers.any(|it| it.ty.part(0).contains(&|ty| *ty == Ty::Scalar(scalar)))
        };
        on_deep_stack(|| {
            let (mut counted, mut timed) = (base.clone(), base.clone());
            match version.index {
                _ if !self.has_general() => pipeline::keep_checks(&mut timed),
                0 => pipeline::optimise(&mut timed, Host::Usual, false),
                1 => pipeline::optimise(&mut timed, Host::Nothing, false),
                _ => pipeline::optimise(&mut timed, Host::Like(input), false),
            };
            let checks = remaining_checks(&timed);
            let points = pipeline::run(&mut counted, "count", |f| count(f, &checks, input));
            pipeline::finish(&mut counted);
            Instrumented {
                start: line_of(base, base.insts[base.body].origin).0,
                counting: source(&counted, Version::GENERAL),
                points,
                timing: matches!(target, Target::Cuda { .. }).then(|| {
                    let axes = self.program(version).axes;
                    let sections = pipeline::run(&mut timed, "time", |f| time(f, axes));
                    (source(&timed, version), sections)
                }),
                is_single: [Scalar::F32, Scalar::F16, Scalar::Bf16]
                    .into_iter()
                    .any(holds)
                    && !holds(Scalar::F64),
            }
        })
    }
}

/// The line of an instruction, with no column, and the call that it was inlined through.
pub(super) fn line_of(f: &Function, origin: Origin) -> (Location, Option<u32>) {
    let data = f.origins[origin];
    let at = Location {
        column: 0,
        ..data.location
    };
    (at, data.caller.map(|it| it.0))
}
