//! A kernel's versions, and the choice between them. All give the same results and the same faults.
//!
//! The usual one rests on what the host's guard finds at each launch. The general one rests on nothing.
//! A launch that fails a few of the usual tests gets a fitted one, which rests on those that it passes.

use std::sync::{Arc, OnceLock};

use super::analysis::{Doubt, Host, Input, Need};
use super::ir::Op;
use super::program::{Kernel, Program, axes_read};
use super::site::Message;
use super::{on_deep_stack, pipeline};
use crate::lang::ty::Scalar;

/// How many fitted versions a kernel may have.
const MAX_FITTED: usize = 4;
pub const MAX_VERSIONS: usize = 2 + MAX_FITTED;

pub struct Versions {
    pub usual: Program,
    /// The general one, and then the fitted ones. Each is made when it is first needed.
    others: [OnceLock<Program>; MAX_VERSIONS - 1],
}

/// One of a kernel's [`Versions`], and why it is needed.
#[derive(Clone, Copy, PartialEq)]
pub struct Version {
    /// Below [`MAX_VERSIONS`].
    pub index: usize,
    reason: Reason,
}

#[derive(Clone, Copy, PartialEq)]
enum Reason {
    Asked,
    Axes,
    NoCompiler,
    Test(Doubt),
}

impl Version {
    pub const USUAL: Version = Version {
        index: 0,
        reason: Reason::Asked,
    };
    pub const GENERAL: Version = Version {
        index: 1,
        reason: Reason::Asked,
    };

    /// The general version, in the place of this one, which can't be compiled.
    pub fn general(self) -> Version {
        let reason = match self.index {
            0 => Reason::NoCompiler,
            _ => self.reason,
        };
        Version { index: 1, reason }
    }

    pub fn is_fitted(self) -> bool {
        self.index > 1
    }
}

impl Program {
    /// Why a launch can't run this version, if it can't.
    #[inline(always)]
    fn objection(&self, input: &impl Fn(Input) -> i128) -> Option<Reason> {
        if let Some(doubt) = self.guard.doubt(input) {
            return Some(Reason::Test(doubt));
        }
        let is_long = |axis| input(Input::Blocks(axis)) | input(Input::Threads(axis)) > 1;
        let lacks = |axis| axis >= self.axes && is_long(axis);
        (lacks(0) || lacks(1) || lacks(2)).then_some(Reason::Axes)
    }
}

impl Versions {
    pub(super) fn new(kernel: Arc<Kernel>) -> Versions {
        let axes = if kernel.keeps_checks {
            3
        } else {
            axes_read(&kernel.function)
        };
        Versions {
            usual: Program::new(&kernel, Host::Usual, axes),
            others: Default::default(),
        }
    }

    /// The arguments that the kernel is to be specialized for.
    #[inline]
    pub fn specialized(&self) -> impl ExactSizeIterator<Item = Input> {
        let f = &self.usual.kernel.function;
        let scalar = |position: usize| f.params[position].ty.scalar().unwrap_or(Scalar::U64);
        (f.specialized.iter()).map(move |&it| Input::Argument(it, 0, scalar(it)))
    }

    /// The versions of the kernel with these values for those arguments.
    pub fn specialize(&self, values: &[i128]) -> Versions {
        on_deep_stack(|| Versions::new(self.usual.kernel.specialize(values)))
    }

    /// Whether there is any but the usual one.
    #[inline]
    pub fn has_general(&self) -> bool {
        !self.usual.kernel.keeps_checks
    }

    pub fn program(&self, version: Version) -> &Program {
        let general = || Program::new(&self.usual.kernel, Host::Nothing, 3);
        match version.index {
            1.. if self.has_general() => {
                self.others[version.index - 1].get_or_init(|| on_deep_stack(general))
            }
            _ => &self.usual,
        }
    }

    /// The version for a launch with these inputs.
    #[inline(always)]
    pub fn choose(&self, input: impl Fn(Input) -> i128 + Sync) -> Version {
        self.usual
            .objection(&input)
            .map_or(Version::USUAL, |reason| self.fit(&input, reason))
    }

    #[inline(never)]
    fn fit(&self, input: &(dyn Fn(Input) -> i128 + Sync), reason: Reason) -> Version {
        let make = || Program::new(&self.usual.kernel, Host::Like(input), 3);
        let fits = |&index: &usize| {
            self.others[index - 1]
                .get_or_init(|| on_deep_stack(make))
                .objection(&input)
                .is_none()
        };
        Version {
            index: (2..MAX_VERSIONS).find(fits).unwrap_or(1),
            reason,
        }
    }

    /// Why a launch got this version, unless it is the usual one or the only one.
    pub fn reason(&self, version: Version) -> Option<String> {
        (version.index > 0 && self.has_general()).then(|| match version.reason {
            Reason::Asked => "it was asked for".to_owned(),
            Reason::NoCompiler => "there is no compiler to specialize it".to_owned(),
            Reason::Axes => "the grid has an axis that the kernel doesn't read".to_owned(),
            Reason::Test(Doubt { need, inst }) => {
                let f = on_deep_stack(|| {
                    let mut f = self.usual.kernel.function.clone();
                    pipeline::straighten(&mut f, Host::Usual);
                    f
                });
                let is_index = matches!(f.insts[inst].op, Op::Check(site) if matches!(f.sites[site].message, Message::Index));
                let what = match need {
                    Need::Condition | Need::Sign if is_index => "an index may be out of bounds",
                    Need::Bounds => "an index may be out of bounds",
                    Need::Condition => "a check of the arguments fails",
                    Need::Width => "an index may need more than 31 bits",
                    Need::Sign => "an index may be below zero",
                    Need::Step => "a loop's variable may not move one way",
                    Need::Alignment => "a slice is not aligned for wide accesses",
                    Need::Stride if f.tile_shared > 0 => {
                        "a tensor's last axis is not contiguous, or a matrix's rows are not aligned to 16 bytes"
                    }
                    Need::Stride => "a tensor's last axis is not contiguous",
                };
                let at = f.location(f.insts[inst].origin);
                format!(
                    "{what}: {}at {}:{}:{}",
                    f.subject(inst)
                        .map_or(String::new(), |it| format!("`{it}` ")),
                    at.file,
                    at.line,
                    at.column
                )
            }
        })
    }
}
