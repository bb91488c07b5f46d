//! A translated kernel, as the compilers and devices see it.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use super::analysis::{Guard, Host};
use super::emit::{Stamps, Text, short_type_name};
use super::ir::{Function, Id, Op, Origin, Param, SiteId};
use super::pipeline::{self, Outcome};
use super::site::{Location, Message, Refusal};
use super::watch::Watch;
use crate::base::abi::FaultRecord;
use crate::lang::ty::Ty;
use crate::lang::{Definition, Math};

/// The most bytes of local memory that CUDA gives a thread.
const MAX_LOCAL_BYTES: usize = 512 << 10;

/// The device that a text is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// CUDA C++ for NVRTC, with or without time stamps.
    Cuda { stamps: bool },
    /// GNU C11 for a shared library, linked with `-lm`.
    Cpu,
    /// The same, with a call of the checker at each access to memory.
    Check,
}

/// What a fault record means.
#[derive(Clone, Debug)]
pub struct Failure {
    pub location: Location,
    /// The calls that lead there, innermost first.
    pub calls: Vec<Location>,
    /// In the words of Rust's own panic.
    pub message: String,
    /// The index and the length, for an index out of bounds.
    pub bounds: Option<(u64, u64)>,
}

/// What the versions of an instance of a kernel are made from.
pub(super) struct Kernel {
    pub function: Function,
    pub keeps_checks: bool,
    /// Its generic arguments, and the values that it is specialized for.
    generics: Vec<String>,
    math: Math,
    /// Whether the CPU device asserts what the analysis claims.
    audits: bool,
    watched: OnceLock<(Text, Arc<Watch>)>,
}

impl Kernel {
    pub fn new(definition: &Definition, mut function: Function) -> Arc<Kernel> {
        let generics = Vec::from_iter(definition.generics.iter().map(|it| short_type_name(it)));
        generics
            .iter()
            .for_each(|it| function.name += &format!("_{it}"));
        Arc::new(Kernel {
            function,
            keeps_checks: definition.keeps_checks,
            generics,
            math: definition.math,
            audits: std::env::var_os("KERNSCOPE_TEST_AUDIT").is_some(),
            watched: OnceLock::new(),
        })
    }

    /// The same kernel, with these values for [`Function::specialized`].
    pub fn specialize(&self, values: &[i128]) -> Arc<Kernel> {
        let (mut function, mut generics) = (self.function.clone(), self.generics.clone());
        for (&position, &value) in self.function.specialized.iter().zip(values) {
            let Param { name, ty, .. } = &self.function.params[position];
            let value = match *ty == Ty::BOOL {
                true => (value != 0).to_string(),
                false => value.to_string(),
            };
            function.name += &format!("_{name}_{value}");
            generics.push(format!("{name} = {value}"));
        }
        pipeline::prepare_for(&mut function, values);
        Arc::new(Kernel {
            function,
            generics,
            watched: OnceLock::new(),
            ..*self
        })
    }
}

/// One version of an instance of a kernel.
pub struct Program {
    /// The generic arguments as Rust writes them, such as `<f32, 4>`, or nothing.
    pub generics: String,
    /// The name of the `__global__` function.
    pub symbol: String,
    /// The only block shape that the kernel may be launched with.
    pub block: Option<[u32; 3]>,
    pub math: Math,
    /// Whether threads wait for each other, at barriers or in warp operations.
    pub cooperative: bool,
    /// Bytes of static shared memory.
    pub static_shared: usize,
    /// Bytes of dynamic shared memory that its tiles take, besides what a launch asks for.
    pub tile_shared: usize,
    /// An upper bound on the bytes of a thread's local variables.
    pub local_bytes: usize,
    /// Whether the kernel prints.
    pub prints: bool,
    /// How many rows of the stamp ring it may write its end to.
    pub stamp_rows: usize,
    /// How many of the grid's threads along x one of a GPU's stands for.
    pub widened: u32,
    /// That many times fewer blocks run, but not fewer than this.
    pub kept_blocks: u32,
    /// What a launch must pass, and how many of its axes may be longer than one.
    pub(super) guard: Guard,
    pub(super) axes: usize,
    pub(super) kernel: Arc<Kernel>,
    pub(super) text: Text,
    audited: Option<Text>,
    loop_checks: BTreeSet<SiteId>,
}

impl Program {
    /// `axes` is at least as many as the kernel reads.
    pub(super) fn new(kernel: &Arc<Kernel>, host: Host, axes: usize) -> Program {
        let base = &kernel.function;
        let make = |audits| {
            let mut f = base.clone();
            let outcome = match kernel.keeps_checks {
                true => pipeline::keep_checks(&mut f),
                false => pipeline::optimise(&mut f, host, audits),
            };
            (
                Text::new(&f, kernel.math, Stamps::new(&f, axes)),
                f,
                outcome,
            )
        };
        let (text, f, Outcome { guard, loop_checks }) = make(false);
        // The checking device runs the kernel as it was written, whatever this version has left out.
        let ops = || base.all().map(|inst| &base.insts[inst]);
        Program {
            generics: match &kernel.generics[..] {
                [] => String::new(),
                all => format!("<{}>", all.join(", ")),
            },
            symbol: text.symbol.clone(),
            block: base.block,
            math: kernel.math,
            cooperative: ops().any(|it| matches!(it.op, Op::Call(..)) && it.op.may_wait()),
            static_shared: text.static_shared,
            tile_shared: base.tile_shared,
            // The C compiler makes copies of its own, and spills values.
            local_bytes: text
                .locals
                .0
                .saturating_mul(3)
                .saturating_add(8 * f.vars.len()),
            prints: ops().any(|it| matches!(it.op, Op::Print(_))),
            stamp_rows: text.stamps.rows(),
            widened: f.widened as u32,
            kept_blocks: f.kept_blocks as u32,
            guard,
            axes,
            kernel: kernel.clone(),
            text,
            audited: kernel.audits.then(|| make(true).0),
            loop_checks,
        }
    }

    /// The whole text for a compiler. Refused if the kernel needs something that `target` lacks.
    pub fn source(&self, target: Target) -> Result<String, Refusal> {
        let text = match (target, self.inline_ptx().next(), self.text.locals) {
            (Target::Cpu | Target::Check, Some((at, _)), _) => {
                return Err(Refusal::at(
                    at,
                    "inline PTX can't run on the CPU device; run this kernel on a GPU",
                ));
            }
            (Target::Cuda { .. }, _, (bytes, at)) if bytes > MAX_LOCAL_BYTES => {
                return Err(Refusal::at(
                    at,
                    format!(
                        "with this value, a thread's variables take {bytes} bytes, and a GPU allows \
                     {MAX_LOCAL_BYTES}; borrow it instead of copying it, or keep it in a buffer"
                    ),
                ));
            }
            (Target::Check, ..) => &self.watched().0,
            (Target::Cpu, ..) => self.audited.as_ref().unwrap_or(&self.text),
            (Target::Cuda { .. }, ..) => &self.text,
        };
        Ok(text.source(target, self.cooperative))
    }

    /// What the text for [`Target::Check`] tells the host.
    pub fn watch(&self) -> Arc<Watch> {
        self.watched().1.clone()
    }

    fn watched(&self) -> &(Text, Arc<Watch>) {
        let rewrite = || {
            let mut f = self.kernel.function.clone();
            let watch = pipeline::instrument(&mut f);
            (Text::new(&f, self.math, self.text.stamps), Arc::new(watch))
        };
        self.kernel
            .watched
            .get_or_init(|| super::on_deep_stack(rewrite))
    }

    /// The place and the template of each piece of inline PTX.
    pub fn inline_ptx(&self) -> impl Iterator<Item = (Location, &'static str)> {
        let f = &self.kernel.function;
        f.all().filter_map(|inst| match f.insts[inst].op {
            Op::Ptx(template) => Some((f.location(f.insts[inst].origin), template)),
            _ => None,
        })
    }

    /// The place and the fault of each check that is left in a loop.
    pub fn checks_in_loops(&self) -> impl Iterator<Item = (Location, String)> {
        let f = &self.kernel.function;
        (self.loop_checks.iter()).map(|&site| {
            (
                f.location(f.sites[site].origin),
                f.sites[site].message.render(&[]),
            )
        })
    }

    /// Explains a fault of any version of this kernel.
    pub fn failure(&self, record: &FaultRecord) -> Failure {
        let (f, words) = (&self.kernel.function, &record.words);
        let site = u32::try_from(record.site.wrapping_sub(1))
            .ok()
            .and_then(|it| f.sites.get(SiteId(it)));
        let (origin, message) = match site {
            Some(site) => (site.origin, site.message.render(words)),
            None if self.kernel.audits => (
                Origin(words[0] as u32),
                "audit: a claim of the analysis is false here".into(),
            ),
            None => (Origin(0), "the fault record was overwritten".into()),
        };
        let chain = std::iter::successors(f.origins.get(origin), |it| f.origins.get(it.caller?));
        let mut calls = Vec::from_iter(chain.map(|it| it.location));
        Failure {
            location: if calls.is_empty() {
                f.location(Origin(0))
            } else {
                calls.remove(0)
            },
            calls,
            message,
            bounds: site
                .filter(|it| matches!(it.message, Message::Index))
                .map(|_| (words[0], words[1])),
        }
    }

    /// The text that a `print!` at `site` made of `words`, with its line break if it has one.
    pub fn printed(&self, site: u64, words: &[u64]) -> String {
        let site = self.kernel.function.sites.get(SiteId(site as u32));
        site.map(|site| site.message.render(words))
            .unwrap_or_default()
    }
}

/// How many of `x`, `y` and `z` the kernel can tell its threads apart by.
pub(super) fn axes_read(f: &Function) -> usize {
    let declared = f.block.and_then(|it| it.iter().rposition(|&n| n > 1));
    let read = f.all().filter_map(|inst| match f.insts[inst].op {
        Op::Id(id, axis) if id != Id::DynamicBytes => Some(axis),
        _ => None,
    });
    read.chain(declared).max().unwrap_or(0) + 1
}
