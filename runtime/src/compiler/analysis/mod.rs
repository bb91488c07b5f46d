//! What is known of each integer: the one analysis that the passes ask.
//!
//! It walks the function once, in order. Each integer gets a *form*: a polynomial that equals it, up
//! to wrapping, in *atoms* such as arguments, thread positions, loop counters and loaded values. The
//! branches, loops and checks around a point give *facts*, and from those `bound` finds bounds.
//!
//! ```text
//! let i = global_id().x;     // form: block * block_dim + thread
//! if i < r.len() {           // fact: thread <= r_len - 1 - block * block_dim
//!     r[i] = x[i + 1];       // `i < r_len` follows; `i + 1 < x_len` does if `r_len + 1 <= x_len`
//! }
//! ```
//!
//! What is left has only a launch's arguments and shape, so the host can test it. Those tests are the
//! version's [`Guard`], and every [`Claims`] holds only for launches that pass it. Not finding a bound
//! claims nothing, so it can cost only speed.

mod atoms;
mod bound;
mod branches;
mod facts;
mod forms;
#[cfg(test)]
mod fuzz;
mod guard;
mod head;
mod loops;
mod poly;
mod proofs;
mod strides;
mod uniform;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use self::atoms::Atoms;
pub use self::atoms::Input;
use self::branches::{Arrival, Case};
use self::facts::Facts;
use self::guard::Tests;
pub use self::guard::{Doubt, Guard, Need};
pub use self::head::{Factor, Head, Sum};
use self::loops::{Hypothesis, OpenLoop};
use self::poly::{Atom, Poly};
use self::proofs::SMALL;
pub use self::strides::{Run, Shape, Widening};
pub use self::uniform::{converges, first_parting};
use super::ir::{Function, Inst, Op, Sources, Table, Value, Var};
use crate::lang::ty::Scalar;

/// How often the walk may start again because a guess about a loop was wrong.
const MAX_ROUNDS: usize = 6;

/// What the host will test before each launch.
#[derive(Clone, Copy)]
pub enum Host<'a> {
    Nothing,
    /// What launches can be expected to pass.
    Usual,
    /// Of that, what the launch with these inputs passes.
    Like(&'a dyn Fn(Input) -> i128),
}

/// The steps that one search for a bound may take, and that all of them may.
#[derive(Clone, Copy)]
pub struct Budget {
    pub each: usize,
    pub total: usize,
}

impl Budget {
    pub fn of(f: &Function) -> Budget {
        Budget {
            each: 300,
            total: 20_000 + 20 * f.insts.len(),
        }
    }
}

#[derive(Default)]
pub struct Claims {
    /// The constant or the argument that a variable always equals.
    pub equals: Table<Var, Option<Value>>,
    /// The variables that equal their low 32 bits, extended by the sign.
    pub is_small: Table<Var, bool>,
    /// The 32-bit type in which an operation gives the same. For `+`, `-` and `*` it doesn't overflow there.
    pub widths: Table<Inst, Option<Scalar>>,
    /// The checks that can't fail, the counted loops whose step can't wrap, the other loops that
    /// end, and the vector accesses that are aligned.
    pub is_proved: Table<Inst, bool>,
    /// The counted loops that have few iterations, or no more than a slice has elements, and whose
    /// claims still hold if an iteration is cut short and hands on the values that it was given.
    pub is_short: Table<Inst, bool>,
    pub heads: HashMap<Inst, Head>,
    pub widening: Option<Widening>,
    pub guard: Guard,
}

pub fn analyse(f: &Function, host: Host, budget: Budget) -> Claims {
    let (sources, mut refuted) = (Sources::new(f), HashSet::new());
    let is_index = indices(f, &sources);
    for round in 0.. {
        let mut analyser = Analyser {
            f,
            sources: &sources,
            is_index: &is_index,
            host,
            budget,
            atoms: Atoms::new(if let Host::Like(inputs) = host {
                Some(inputs)
            } else {
                None
            }),
            facts: Facts::default(),
            forms: Table::default(),
            cases: HashMap::new(),
            arrivals: Table::default(),
            homes: HashMap::new(),
            defined: Table::default(),
            regions: Vec::new(),
            clock: 0,
            loops: Vec::new(),
            refuted: (round < MAX_ROUNDS).then_some(&mut refuted),
            is_sound: true,
            tests: Tests::default(),
            claims: Claims::default(),
        };
        analyser.launch_facts();
        analyser.branch(f.body);
        if analyser.is_sound {
            analyser.claims.widening = analyser.widening();
            let guard = Guard::new(analyser.tests, analyser.atoms.into_meanings());
            return Claims {
                guard,
                ..analyser.claims
            };
        }
    }
    unreachable!("a round with no guesses is sound")
}

/// The integers that indices, conditions and loops are made of. Only they are worth a test by the host.
pub fn indices(f: &Function, sources: &Sources) -> Table<Var, bool> {
    let seeds = f
        .all()
        .flat_map(|inst| match (f.insts[inst].op, f.operands(inst)) {
            (Op::Element | Op::Offset, args) => &args[1..],
            (Op::If | Op::Check(_) | Op::Select, args) => &args[..1],
            (Op::For(_), args) => args,
            (Op::Binary(op), args) if op.divides() => args,
            (Op::Cast(to), args) if to.is_float() => args,
            _ => &[],
        });
    let seeds = seeds.copied().filter(|&it| f.is_integral(it));
    sources.trace(f, seeds, |data, open| {
        open.extend(
            data.args
                .iter()
                .filter(|&&it| data.op.is_pure() && f.is_integral(it)),
        )
    })
}

struct Analyser<'a> {
    f: &'a Function,
    sources: &'a Sources,
    is_index: &'a Table<Var, bool>,
    host: Host<'a>,
    budget: Budget,
    atoms: Atoms<'a>,
    facts: Facts,
    forms: Table<Var, Option<Poly>>,
    /// The values that the atom of a choice may have, each with the facts that then hold.
    cases: HashMap<Atom, Rc<[Case]>>,
    /// The jumps so far that leave each open instruction, and the facts that there were at its start.
    arrivals: Table<Inst, (Vec<Arrival>, usize)>,
    /// A variable that has each atom's value.
    homes: HashMap<Atom, Var>,
    /// The time at which each variable is defined, and at which its region starts.
    defined: Table<Var, (usize, usize)>,
    /// The times at which the open regions start. Each instruction takes one tick of the clock.
    regions: Vec<usize>,
    clock: usize,
    loops: Vec<OpenLoop>,
    /// The guesses that have proved wrong. With none of this, none is made.
    refuted: Option<&'a mut HashSet<(Var, Hypothesis)>>,
    is_sound: bool,
    tests: Tests,
    claims: Claims,
}

impl Analyser<'_> {
    /// Walks a region, after `enter` has said what holds at its start.
    fn region(&mut self, inst: Inst, index: usize, enter: impl FnOnce(&mut Self)) {
        let mark = self.facts.trail.len();
        self.clock += 1;
        self.regions.push(self.clock);
        enter(self);
        for &inner in &self.f.insts[inst].regions[index] {
            self.clock += 1;
            self.tests.inst = Some(inner);
            self.inst(inner);
        }
        self.regions.pop();
        self.facts.forget(mark);
    }

    fn inst(&mut self, inst: Inst) {
        let data = &self.f.insts[inst];
        match data.op {
            Op::Block | Op::If => return self.branch(inst),
            Op::Loop(_) | Op::For(_) => return self.repeat(inst),
            Op::Break(to) => return self.arrive(inst, to),
            Op::Continue(to) => return self.iterate(inst, to),
            Op::Check(_) => self.check(inst),
            Op::Element | Op::Offset => {
                // An index that may have wrapped is still below the length that it was checked against.
                let is_small = self.is_small(data.args[1]) || {
                    let exact = self.exact(data.args[1]);
                    self.lies_within(&exact, SMALL, true)
                };
                self.claims.widths[inst] = is_small.then_some(Scalar::I32)
            }
            Op::Load => self.note_load(data.args[0]),
            Op::Call(intrinsic, _) if !intrinsic.effect.communicates() => self.vector_access(inst),
            _ => {}
        }
        for &result in data
            .results
            .iter()
            .filter(|&&it| self.f.is_integral(it.into()))
        {
            let form = self.computed(inst, result);
            self.define(result, form);
            self.choose_width(inst, result);
        }
    }
}
