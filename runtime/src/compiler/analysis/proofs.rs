//! Proves checks and widths, with the host's help where that is likely to be given.

use super::atoms::Meaning;
use super::bound::Level;
use super::guard::Need;
use super::poly::{Poly, Range};
use super::{Analyser, Host};
use crate::compiler::ir::{Binary, Inst, Op, Value, Var};
use crate::lang::ty::Scalar;

pub const SMALL: Range = Range(i32::MIN as i128, i32::MAX as i128);
const WORD: Range = Range(0, u32::MAX as i128);

/// How deep `&&` and `||` are followed in a check's condition.
const MAX_NESTING: usize = 4;

impl Analyser<'_> {
    /// What the host must find to be at most zero for `goal` to be. That is nothing if it always is.
    fn residue(&mut self, goal: &Poly, need: Need, may_ask: bool) -> Option<Option<Poly>> {
        match self.range(goal) {
            Range(_, ..=0) => return Some(None),
            Range(1.., _) => return None,
            _ => {}
        }
        if !may_ask || matches!(self.host, Host::Nothing) || self.tests.is_full() {
            return self
                .bound(goal, Level::Constant, false)
                .filter(|it| it.constant <= 0)
                .map(|_| None);
        }
        for is_hasty in [true, false]
            .into_iter()
            .skip(usize::from(need != Need::Width))
        {
            let bound = self.bound(goal, Level::Launch, is_hasty)?;
            if self.range(&bound).1 <= 0 {
                return Some(None);
            }
            if self.is_likely(&bound, need) {
                return Some(Some(bound));
            }
        }
        None
    }

    /// Whether launches are likely to pass a test.
    fn is_likely(&self, test: &Poly, need: Need) -> bool {
        let [Some(trial), own] = self.atoms.trials(test) else {
            return false;
        };
        let is_false = |&at: &usize| {
            self.atoms.trials(&self.tests.conditions[at].0)[1].is_some_and(|it| it < 0)
        };
        if matches!(self.host, Host::Like(_))
            && own.is_none_or(|it| it > 0)
            && !self.facts.conditions.iter().any(is_false)
        {
            return false;
        }
        // Lengths are unknown, so only a test that needs a length near 2^31, or a size of zero, is doubted.
        match (need, self.range(self.deciding(test)).0) {
            (_, 1..) => false,
            (Need::Condition, _) => true,
            (Need::Bounds | Need::Sign, ..=-1) => trial < 1 << 29,
            _ => trial <= 0,
        }
    }

    /// A test without the cases that always pass: `max(a, 0)` is at most zero just when `a` is.
    fn deciding<'p>(&'p self, test: &'p Poly) -> &'p Poly {
        match test.as_atom().map(|it| &self.atoms[it].meaning) {
            Some(Meaning::Max(a, b)) if self.range(b).1 <= 0 => self.deciding(a),
            Some(Meaning::Max(a, b)) if self.range(a).1 <= 0 => self.deciding(b),
            _ => test,
        }
    }

    /// Whether all of `goals` are at most zero here, if need be by tests that this gives the host.
    pub(super) fn ensure(&mut self, goals: &[Poly], need: Need, may_ask: bool) -> bool {
        self.ensure_each(goals.iter().map(|goal| (goal, need)), may_ask)
    }

    fn ensure_each<'g>(
        &mut self,
        goals: impl Iterator<Item = (&'g Poly, Need)>,
        may_ask: bool,
    ) -> bool {
        let residue = |(goal, need)| Some((self.residue(goal, need, may_ask)?, need));
        let Some(tests) = goals.map(residue).collect::<Option<Vec<_>>>() else {
            return false;
        };
        for (test, need) in tests {
            if let Some(test) = test {
                self.tests.add(test, need, &self.facts.conditions);
            }
        }
        true
    }

    pub(super) fn lies_within(&mut self, poly: &Poly, range: Range, may_ask: bool) -> bool {
        let too_high = (range.1 != i128::MAX).then(|| (poly.shifted(-range.1), Need::Width));
        let too_low = (range.0 != i128::MIN).then(|| {
            (
                poly.negated().shifted(range.0),
                if range.0 == 0 {
                    Need::Sign
                } else {
                    Need::Width
                },
            )
        });
        let goals = [too_high, too_low];
        self.ensure_each(
            goals.iter().flatten().map(|(goal, need)| (goal, *need)),
            may_ask,
        )
    }

    fn may_ask_of(&self, value: Value) -> bool {
        value.var().is_some_and(|var| self.is_index[var])
    }

    /// Whether a value's form fits an `i32` here.
    pub(super) fn is_small(&mut self, value: Value) -> bool {
        let form = self.form(value);
        value.var().is_some_and(|var| self.claims.is_small[var])
            || self.lies_within(&form, SMALL, self.may_ask_of(value))
    }

    /// The narrowest of some ranges that a value is known to lie in: its form's if it is small.
    pub(super) fn class(&mut self, value: Value) -> Option<Range> {
        if self.is_small(value) {
            let form = self.form(value);
            let may_ask = self.may_ask_of(value) && self.f.scalar(value).is_unsigned();
            let is_natural = self.lies_within(&form, Range(0, i128::MAX), may_ask);
            return Some(if is_natural { Range(0, SMALL.1) } else { SMALL });
        }
        let exact = self.exact(value);
        self.range(&exact).is_within(WORD).then_some(WORD)
    }

    /// Finds the 32-bit type that an operation can be done in.
    pub(super) fn choose_width(&mut self, inst: Inst, result: Var) {
        use Binary::*;
        let (Op::Binary(op), &[mut a, mut b]) =
            (self.f.insts[inst].op, &self.f.insts[inst].args[..])
        else {
            return;
        };
        let scalar = self.f.scalar(a);
        if !self.is_index[result] && !op.divides() || !self.f.is_integral(a) || scalar.bits() < 32 {
            return;
        }
        let is_small = self.claims.is_small[result];
        let shifts_within = |this: &mut Self| {
            let count = this.exact(b);
            this.range(&count).1 < 31
        };
        self.claims.widths[inst] = match op {
            // A result that is too long for a polynomial has become an atom, which is what wraps.
            Add | Sub | Mul => (is_small
                && self.is_small(a)
                && self.is_small(b)
                && self.polynomial(Op::Binary(op), &[a, b], result).is_some())
            .then_some(Scalar::I32),
            And | Or | Xor => None,
            Shl => (is_small && shifts_within(self)).then_some(Scalar::U32),
            Shr if shifts_within(self) => self
                .class(a)
                .and_then(|class| width(scalar, op, class, class)),
            Shr => None,
            _ => {
                // Nothing is asked of an argument unless what it meets is narrow.
                let [is_fixed, other_is_fixed] =
                    [a, b].map(|it| Some(self.form(it)).is_some_and(|it| self.atoms.is_fixed(&it)));
                if is_fixed {
                    (a, b) = (b, a);
                }
                let is_worth_it = op.divides() || !(is_fixed && other_is_fixed);
                let first = is_worth_it
                    .then(|| self.class(a))
                    .flatten()
                    .filter(|&it| scalar.bits() > 32 || it != WORD);
                first.and_then(|first| width(scalar, op, first, self.class(b)?))
            }
        };
    }

    pub(super) fn check(&mut self, inst: Inst) {
        let ok = self.f.insts[inst].args[0];
        if self.claims_true(ok, MAX_NESTING, &mut Self::holds_on_host) {
            return self.claims.is_proved[inst] = true;
        }
        if !self.move_to_head(inst) {
            self.loops.iter_mut().for_each(|open| open.is_plain = false);
        }
        self.assume(ok, true);
    }

    fn holds_on_host(&mut self, low: Value, gap: i128, high: Value) -> bool {
        let goal = self.exact(low).minus(&self.exact(high));
        goal.is_some_and(|goal| self.ensure(&[goal.shifted(gap)], Need::Bounds, true))
    }

    /// Whether a condition follows from what `holds` shows, which is that `low + gap <= high`.
    pub(super) fn claims_true(
        &mut self,
        ok: Value,
        depth: usize,
        holds: &mut dyn FnMut(&mut Self, Value, i128, Value) -> bool,
    ) -> bool {
        let fails = self.form(ok).negated().shifted(1);
        if self.range(&fails).1 <= 0
            || self.atoms.is_fixed(&fails) && self.ensure(&[fails], Need::Condition, true)
        {
            return true;
        }
        let (Some((Op::Binary(op), &[a, b])), Some(depth)) = (self.f.def(ok), depth.checked_sub(1))
        else {
            return false;
        };
        match op {
            _ if !self.f.is_integral(a) => false,
            Binary::And => self.claims_true(a, depth, holds) && self.claims_true(b, depth, holds),
            Binary::Or => self.claims_true(a, depth, holds) || self.claims_true(b, depth, holds),
            Binary::Lt => holds(self, a, 1, b),
            Binary::Le => holds(self, a, 0, b),
            Binary::Eq => holds(self, a, 0, b) && holds(self, b, 0, a),
            Binary::Ne => holds(self, b, 1, a) || holds(self, a, 1, b),
            _ => false,
        }
    }
}

/// The type for a comparison, a division, `min`, `max` or `>>`, whose operands are of these classes.
fn width(scalar: Scalar, op: Binary, a: Range, b: Range) -> Option<Scalar> {
    let (both, natural) = (a.join(b), Range(0, SMALL.1));
    match op {
        // A GPU divides unsigned numbers faster.
        _ if both.is_within(natural) && (op.divides() || op == Binary::Shr) => Some(Scalar::U32),
        _ if both.is_within(natural) => Some(Scalar::I32),
        _ if both.is_within(WORD) => Some(Scalar::U32).filter(|_| scalar.bits() > 32),
        // `MIN / -1` would overflow. The operands come in either order, and either rules it out.
        _ if op.divides() && !(scalar.is_signed() && b.is_within(natural)) => None,
        _ if !both.is_within(SMALL) => None,
        _ if scalar.is_signed() => Some(Scalar::I32),
        // Extending the sign keeps the unsigned order.
        _ => Some(Scalar::U32).filter(|_| op.compares()),
    }
}
