//! Lets a loop run past a check on data, and report the failure once it has ended.
//!
//! A loop with a way out in every iteration is not unrolled, so each of its loads waits for the one
//! before. Here an iteration that fails is only cut short and noted. The first such failure is
//! reported when the loop ends. That must be soon, so the loop is one that is known to be short.
//! The iterations after it get the values that it was given, and rely on nothing that it has skipped.
//! What a launch writes after a fault is unspecified, and every later access is still checked.
//!
//! Unrolling takes the GPU's compiler time, so a loop that would gain nothing from it is left alone.

use std::collections::HashSet;

use super::audit::is_assertion;
use crate::compiler::ir::{Def, Function, Inst, Op, Table, Value, integer};
use crate::lang::ty::{Scalar, Ty};

/// The most checks of a loop that are put off, and the most words of each.
const MAX_CHECKS: usize = 4;
const MAX_WORDS: usize = 2;

pub fn defer_checks(f: &mut Function, is_short: &Table<Inst, bool>) {
    f.edit(|f, inst| {
        f.push(inst);
        if is_short[inst] {
            let inside = HashSet::from_iter(f.within(inst));
            if let Some(plan) = plan(f, inst, &inside) {
                defer(f, inst, &plan);
            }
        }
    });
}

/// The loop also carries the number of the first check to fail, counted from one, and that check's words.
#[derive(Default)]
struct Plan {
    /// The type of each place for a word. The checks share them, to spare registers.
    places: Vec<Ty>,
    notes: Vec<Note>,
}

/// A check that is put off.
struct Note {
    check: Inst,
    /// The value that is kept of each word and its place, unless that word is at hand after the loop.
    kept: Vec<Option<(Value, usize)>>,
}

impl Plan {
    fn add(&mut self, f: &Function, check: Inst, inside: &HashSet<Inst>) {
        let mut kept = Vec::new();
        for &word in &f.insts[check].args[1..] {
            let def = word.var().map(|var| f.vars[var].def);
            if !matches!(def, Some(Def::Result(from) | Def::Param(from)) if inside.contains(&from))
            {
                kept.push(None);
                continue;
            }
            let value = match f.def(word) {
                Some((Op::Cast(_), &[narrow])) => narrow,
                _ => word,
            };
            let is_free = |at: &usize| kept.iter().flatten().all(|(_, taken)| taken != at);
            let mut free = (0..self.places.len()).filter(is_free);
            let place = free.find(|&at| self.places[at] == f.ty(value));
            kept.push(Some((value, place.unwrap_or(self.places.len()))));
            self.places.extend(place.is_none().then(|| f.ty(value)));
        }
        self.notes.push(Note { check, kept });
    }

    /// Makes each check from `noted`, which is the number and then the words.
    fn report(&self, f: &mut Function, noted: &[Value]) {
        for (note, number) in self.notes.iter().zip(1..) {
            let mut check = f.insts[note.check].clone();
            f.origin = check.origin;
            check.args[0] = f.differs(noted[0], integer(Scalar::U32, number));
            for (word, kept) in check.args[1..].iter_mut().zip(&note.kept) {
                *word = kept.map_or(*word, |it| f.cast(noted[1 + it.1], f.scalar(*word)));
            }
            f.emit(check.op, check.args);
        }
    }
}

/// There is one if the loop has checks, and all of them can be put off.
fn plan(f: &Function, each: Inst, inside: &HashSet<Inst>) -> Option<Plan> {
    if matches!(f.insts[each].op, Op::For(it) if it.unroll == Some(0) || it.is_unchecked) {
        return None;
    }
    let mut plan = Plan::default();
    for inst in f.within(each).skip(1).filter(|&it| !is_assertion(f, it)) {
        match (f.insts[inst].op, &f.insts[inst].args[..]) {
            (Op::Check(_), [Value::Var(_), words @ ..]) if words.len() <= MAX_WORDS => {
                plan.add(f, inst, inside)
            }
            (Op::Check(_) | Op::Print(_), _) => return None,
            (op, _) if op.is_loop() || op.may_wait() => return None,
            // A loop that has a way out of its own is still not unrolled.
            (Op::Break(to), _) if to == each => return None,
            (Op::Break(to) | Op::Continue(to), _) if !inside.contains(&to) => return None,
            (Op::If, _) if stays_a_branch(f, inst) => return None,
            _ => {}
        }
    }
    (1..=MAX_CHECKS).contains(&plan.notes.len()).then_some(plan)
}

/// Whether an `if` does more than load and compute a little. The next iteration's loads then wait behind it.
fn stays_a_branch(f: &Function, branch: Inst) -> bool {
    f.within(branch).skip(1).any(|it| match f.insts[it].op {
        Op::Binary(op) => op.divides() && f.insts[it].args[1].var().is_some(),
        op => matches!(op, Op::If | Op::Store | Op::Copy | Op::Zero | Op::Call(..)),
    })
}

fn defer(f: &mut Function, each: Inst, plan: &Plan) {
    let own = f.carried(each).len();
    let words = plan.places.iter().map(|ty| ("word", ty.clone()));
    for (name, ty) in [("failed", Ty::U32)].into_iter().chain(words) {
        let first = f.zero(&ty);
        f.insts[each].args.push(first);
        f.add_param(each, ty.clone(), name);
        f.add_result(each, ty, name);
    }
    let state = Vec::from_iter(f.carried(each).iter().map(|&it| Value::from(it)));
    let noted = &state[own..];
    f.edit_within(each, &mut |f, inst| {
        if let Some((note, number)) = plan.notes.iter().zip(1..).find(|it| it.0.check == inst) {
            let fails = f.not(f.insts[inst].args[0]);
            return f.jump_if(fails, |f| {
                let is_first = f.equal(noted[0], integer(Scalar::U32, 0));
                let mut next = state.clone();
                next[own] = f.select(is_first, integer(Scalar::U32, number), noted[0]);
                for &(value, place) in note.kept.iter().flatten() {
                    next[own + 1 + place] = f.select(is_first, value, noted[1 + place]);
                }
                f.emit(Op::Continue(each), next);
            });
        }
        if f.insts[inst].op == Op::Continue(each) {
            f.insts[inst].args.extend(noted);
        }
        f.push(inst);
    });
    let last = f.insts[each].results[own..].iter().map(|&it| it.into());
    plan.report(f, &Vec::from_iter(last));
}
