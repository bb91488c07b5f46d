//! What is known of a loop's counter and of the values that it carries.
//!
//! A value that gains the same step in each iteration has the form `first + step * iterations`. Of any
//! other, simple things are guessed at the loop's start, such as that it never falls, and proved at its
//! end. If one can't be proved, the analysis starts again without it.

use super::facts::Side;
use super::guard::Need;
use super::head::Head;
use super::poly::{Atom, Poly, Range};
use super::proofs::SMALL;
use super::{Analyser, Host};
use crate::compiler::ir::{Binary, Counting, Def, Inst, Op, Value, Var};
use crate::lang::ty::Scalar;

/// A loop with no more iterations than this is short, whatever it does.
const SHORT: i128 = 4096;
/// The most additions that one step is made of.
const MAX_STEP_PARTS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Hypothesis {
    AtLeast(i128),
    AtMost(i128),
    NeverFalls,
    NeverRises,
    /// Each new value plus a gap is at most this value from outside the loop.
    Under(i128, Value),
}

struct Carried {
    param: Var,
    /// Its place among the operands of a jump to the next iteration.
    position: usize,
    step: Option<Poly>,
    hypotheses: Vec<Hypothesis>,
    /// The directions in which every iteration so far has been seen to move it.
    moves: Vec<i128>,
}

pub struct OpenLoop {
    pub inst: Inst,
    /// The time at which it starts.
    pub time: usize,
    /// Nothing, unless it may be copied.
    pub head: Option<Head>,
    /// Whether every iteration gets this far.
    pub is_plain: bool,
    /// An atom that grows with each iteration.
    progress: Option<Atom>,
    carried: Vec<Carried>,
}

impl Analyser<'_> {
    pub(super) fn repeat(&mut self, inst: Inst) {
        let (f, time) = (self.f, self.clock);
        self.arrivals[inst].1 = self.facts.trail.len();
        self.loops.iter_mut().for_each(|open| open.is_plain = false);
        // Threads that wait for each other must not be sent to different copies of a loop.
        let may_be_copied = f
            .within(inst)
            .skip(1)
            .all(|it| !f.insts[it].op.is_loop() && !f.insts[it].op.may_wait());
        let head = may_be_copied.then(Head::default);
        self.loops.push(OpenLoop {
            inst,
            time,
            head,
            is_plain: true,
            progress: None,
            carried: Vec::new(),
        });
        if let Op::For(counting) = f.insts[inst].op {
            self.choose_counter(inst, counting);
        }
        self.region(inst, 0, |this| {
            let iterations = match f.insts[inst].op {
                Op::For(counting) => this.count(inst, counting),
                _ => None,
            };
            this.carry(inst, iterations);
        });
        let Some(OpenLoop { head, carried, .. }) = self.loops.pop() else {
            return;
        };
        self.claims.heads.extend(
            head.filter(|it| !it.checks.is_empty())
                .map(|head| (inst, head)),
        );
        self.meet(inst);
        if let Op::Loop(_) = f.insts[inst].op {
            return self.claims.is_proved[inst] = carried.iter().any(Carried::ends_loop);
        }
        // An iteration that is cut short would leave such a value a step behind its form.
        self.claims.is_short[inst] &= carried.iter().all(|it| it.step.is_none());
        // A counted loop's result is one of the values that its parameter is given.
        let first = &f.insts[inst].args[3..];
        for Carried {
            param, position, ..
        } in carried
        {
            let result = f.insts[inst].results[position];
            let mut later = self.sources.of(param)[1..]
                .iter()
                .chain(self.sources.of(result))
                .filter(|&&it| it != result.into());
            let is_small = |it: &Value| {
                it.var().map_or(
                    it.known().is_some_and(|it| (0..=SMALL.1).contains(&it)),
                    |it| self.claims.is_small[it],
                )
            };
            if later.all(is_small) && self.is_small(first[position]) {
                let low = self.atoms.opaque(SMALL);
                self.define(result, low.into());
            }
        }
    }

    /// Finds whether a counter can wrap, and whether an `i32` can be it.
    fn choose_counter(&mut self, inst: Inst, counting: Counting) {
        let &[start, end, step] = self.f.operands(inst) else {
            return;
        };
        let scalar = self.f.scalar(start);
        let Some(past) = self
            .exact(end)
            .plus(&self.exact(step))
            .map(|it| it.shifted(i128::from(counting.inclusive) - 1))
        else {
            return;
        };
        let fits = |this: &mut Self, value| {
            let exact = this.exact(value);
            this.lies_within(&exact, SMALL, true)
        };
        let is_small = scalar.bits() >= 32
            && [start, end, step]
                .into_iter()
                .all(|it| it.known().is_some() || self.is_bounded(it))
            && self.lies_within(&past, Range(i128::MIN, SMALL.1), true)
            && [end, start, step].into_iter().all(|it| fits(self, it));
        self.claims.widths[inst] = is_small.then_some(Scalar::I32);
        self.claims.is_proved[inst] =
            is_small || self.lies_within(&past, Range(i128::MIN, scalar.limits().1), false);
    }

    /// Whether a value may well be small, which spares the host tests that would then be of no use.
    fn is_bounded(&mut self, value: Value) -> bool {
        let form = self.form(value);
        self.atoms.is_fixed(&form) || self.is_small(value)
    }

    /// Gives the counter its form. If its step is a constant, gives the number of iterations so far.
    fn count(&mut self, inst: Inst, counting: Counting) -> Option<Poly> {
        let (counter, given) = (self.f.insts[inst].params[0], self.f.operands(inst));
        let [start, end, step] = [0, 1, 2].map(|at| self.exact(given[at]));
        let last = end.shifted(i128::from(counting.inclusive) - 1);
        let span = last.minus(&start);
        let limits = Range::of(self.f.scalar(given[0]).limits());
        let iterations = self.atoms.opaque(Range(0, limits.1 - limits.0));
        let multiple = step
            .times_plus(&iterations.into(), &start)
            .filter(|_| step.known() > Some(1));
        let atom = if multiple.is_some() {
            iterations
        } else {
            self.atoms.opaque(limits)
        };
        let form = multiple.unwrap_or(atom.into());
        self.learn_order(&start, 0, &form);
        if let (None, Some(span)) = (
            step.known(),
            span.as_ref().filter(|it| self.atoms.is_fixed(it)),
        ) {
            let last = self
                .quotient(span, &step)
                .and_then(|steps| steps.times_plus(&step, &start));
            last.filter(|it| self.atoms.is_fixed(it))
                .iter()
                .for_each(|last| self.learn_order(&form, 0, last));
        }
        self.learn_order(&form, 0, &last);
        self.define(counter, form.clone());
        self.claims.is_small[counter] |= self.claims.widths[inst].is_some();
        self.claims.is_short[inst] = span.is_some_and(|span| self.range(&span).1 < SHORT);
        self.loops.last_mut()?.progress = Some(atom);
        match step.known()? {
            1 => form.minus(&start),
            _ => (atom == iterations).then(|| atom.into()),
        }
    }

    /// Whether a value is defined ahead of the loop that is being entered.
    fn is_outer(&self, value: Value) -> bool {
        value.var().is_none_or(|var| {
            self.forms[var].is_some() && self.defined[var].0 < self.regions[self.regions.len() - 1]
                || matches!(self.f.vars[var].def, Def::Argument(_))
        })
    }

    /// The limit that is suggested by how a parameter's next value is made, as in `(h + 1) % len` or `1 - side`.
    fn limit_of(&self, param: Var) -> Option<Hypothesis> {
        use Binary::*;
        self.sources.of(param)[1..].iter().find_map(|&next| {
            let (Op::Binary(op), &[a, b]) = self.f.def(next)? else {
                return None;
            };
            let (gap, limit) = match op {
                Rem | RemEuclid => (1, b),
                Sub if b == param.into() => (0, a),
                And | Min | Xor => (0, if self.is_outer(b) { b } else { a }),
                _ => return None,
            };
            self.is_outer(limit)
                .then_some(Hypothesis::Under(gap, limit))
        })
    }

    /// What each iteration adds to a parameter, if that is always the same.
    fn step_of(&mut self, inst: Inst, param: Var) -> Option<Poly> {
        let is_own_result = |value: Value| {
            value
                .var()
                .is_some_and(|var| self.f.vars[var].def == Def::Result(inst))
        };
        let mut steps = Vec::new();
        for &next in self.sources.of(param)[1..]
            .iter()
            .filter(|&&it| !is_own_result(it))
        {
            let (mut value, mut step) = (next, Poly::default());
            for _ in 0..MAX_STEP_PARTS {
                (value, step) = match self.f.def(value) {
                    Some((Op::Binary(Binary::Add), &[a, b])) if self.is_outer(b) => {
                        (a, step.plus(&self.form(b))?)
                    }
                    Some((Op::Binary(Binary::Add), &[a, b])) if self.is_outer(a) => {
                        (b, step.plus(&self.form(a))?)
                    }
                    Some((Op::Binary(Binary::Sub), &[a, b])) if self.is_outer(b) => {
                        (a, step.minus(&self.form(b))?)
                    }
                    _ => break,
                };
            }
            steps.push((value == param.into()).then_some(step)?);
        }
        steps.dedup();
        (steps.len() == 1).then(|| steps.remove(0))
    }

    fn carry(&mut self, inst: Inst, mut iterations: Option<Poly>) {
        let (f, mut carried) = (self.f, Vec::new());
        let (params, is_counted) = (f.carried(inst), matches!(f.insts[inst].op, Op::For(_)));
        let steps = Vec::from_iter(
            params
                .iter()
                .map(|&it| self.is_index[it].then(|| self.step_of(inst, it))?),
        );
        if !is_counted && steps.iter().flatten().any(|step| step.known().is_some()) {
            iterations = Some(self.atoms.opaque(Range(0, 1 << 64)).into());
        }
        for (position, ((first, param), step)) in f.handed(inst).zip(steps).enumerate() {
            if !self.is_index[param] {
                if f.is_integral(first) {
                    let form = self.unknown(param);
                    self.define(param, form);
                }
                continue;
            }
            let first = self.exact(first);
            let linear = step
                .zip(iterations.as_ref())
                .and_then(|(step, count)| Some((step.times_plus(count, &first)?, step)));
            let (form, step) = linear.map_or_else(
                || (self.unknown(param), None),
                |(form, step)| (form, Some(step)),
            );
            let hypotheses = match step.is_some() && is_counted {
                true => Vec::new(),
                false => self.guess(param, &first, &form, step.as_ref()),
            };
            self.define(param, form);
            carried.push(Carried {
                param,
                position,
                step,
                hypotheses,
                moves: vec![1, -1],
            });
        }
        if let Some(open) = self.loops.last_mut() {
            open.carried = carried;
        }
    }

    /// Assumes what holds of a parameter's first value and has not been refuted.
    fn guess(
        &mut self,
        param: Var,
        first: &Poly,
        form: &Poly,
        step: Option<&Poly>,
    ) -> Vec<Hypothesis> {
        use Hypothesis::*;
        let (least, greatest) = self.f.scalar(param.into()).limits();
        let mut all = match step {
            Some(_) => vec![AtMost(greatest), AtLeast(least)],
            None => vec![NeverFalls, NeverRises],
        };
        all.extend(self.limit_of(param));
        all.extend((least < 0).then_some(AtLeast(0)));
        all.extend(
            (greatest > SMALL.1 && !matches!(self.host, Host::Nothing)).then_some(AtMost(SMALL.1)),
        );
        all.retain(|&it| {
            self.refuted
                .as_ref()
                .is_some_and(|refuted| !refuted.contains(&(param, it)))
        });
        all.retain(|&it| !matches!(it, AtLeast(_) | AtMost(_)) || self.keeps(it, first, first));
        for &hypothesis in &all {
            match hypothesis {
                AtLeast(least) => self.learn_order(&least.into(), 0, form),
                AtMost(greatest) => self.learn_order(form, 0, &greatest.into()),
                NeverFalls => self.learn_order(first, 0, form),
                NeverRises => self.learn_order(form, 0, first),
                Under(gap, limit) => {
                    let limit = self.exact(limit).shifted(-gap);
                    let most = self.extreme(Side::Upper, first.clone(), limit);
                    self.learn_order(form, 0, &most)
                }
            }
        }
        all
    }

    /// Whether a hypothesis still holds once a value has gone from `now` to `next`.
    fn keeps(&mut self, hypothesis: Hypothesis, now: &Poly, next: &Poly) -> bool {
        let goal = match hypothesis {
            Hypothesis::AtLeast(least) => {
                return self.lies_within(next, Range(least, i128::MAX), true);
            }
            Hypothesis::AtMost(greatest) => {
                return self.lies_within(next, Range(i128::MIN, greatest), true);
            }
            // The guess is only a guess, so no launch should lose its version over it.
            Hypothesis::Under(gap, limit) => {
                let excess = next.shifted(gap).minus(&self.exact(limit));
                return next == now
                    || excess.is_some_and(|it| self.ensure(&[it], Need::Step, false));
            }
            Hypothesis::NeverFalls => now.minus(next),
            Hypothesis::NeverRises => next.minus(now),
        };
        goal.is_some_and(|goal| self.ensure(&[goal], Need::Step, true))
    }

    /// Proves a loop's hypotheses at a jump to its next iteration.
    pub(super) fn iterate(&mut self, jump: Inst, to: Inst) {
        let Some(at) = self.loops.iter().rposition(|open| open.inst == to) else {
            return;
        };
        let mut all = std::mem::take(&mut self.loops[at].carried);
        for carried in &mut all {
            let now = self.form(carried.param.into());
            let next = match &carried.step {
                Some(step) => now.plus(step),
                None => Some(self.exact(self.f.insts[jump].args[carried.position])),
            };
            for &hypothesis in &carried.hypotheses {
                if !next
                    .as_ref()
                    .is_some_and(|next| self.keeps(hypothesis, &now, next))
                {
                    self.refuted
                        .iter_mut()
                        .for_each(|it| _ = it.insert((carried.param, hypothesis)));
                    self.is_sound = false;
                }
            }
            let gain = next
                .and_then(|next| next.minus(&now))
                .filter(|_| matches!(self.f.insts[to].op, Op::Loop(_)));
            carried.moves.retain(|&direction| {
                let lack = gain
                    .as_ref()
                    .and_then(|gain| gain.times(&(-direction).into()));
                lack.is_some_and(|lack| self.ensure(&[lack.shifted(1)], Need::Step, true))
            });
        }
        self.loops[at].carried = all;
    }

    /// A loop is short if each of its iterations loads from a later address than the one before.
    pub(super) fn note_load(&mut self, mut address: Value) {
        let Some(&OpenLoop {
            inst,
            is_plain: true,
            progress: Some(progress),
            ..
        }) = self.loops.last()
        else {
            return;
        };
        while let Some((Op::Field(_), &[whole])) = self.f.def(address) {
            address = whole;
        }
        if let Some((Op::Element | Op::Offset, &[base, index])) = self.f.def(address)
            && self.f.def(base).is_none()
        {
            let (factor, rest) = self.form(index).split(progress);
            let is_steady = |it: Atom| self.atoms[it].time < self.atoms[progress].time;
            let Range(least, greatest) = self.range(&factor);
            self.claims.is_short[inst] |=
                (least > 0 || greatest < 0) && rest.atoms().chain(factor.atoms()).all(is_steady);
        }
    }
}

impl Carried {
    /// What moves one way in each iteration, and stays within its type, can't do so for ever.
    fn ends_loop(&self) -> bool {
        let stops = |direction: &i128| {
            self.hypotheses.iter().any(|it| {
                matches!(
                    (it, direction),
                    (Hypothesis::AtMost(_), 1) | (Hypothesis::AtLeast(_), -1)
                )
            })
        };
        self.moves
            .iter()
            .any(|direction| self.step.is_none() || stops(direction))
    }
}
