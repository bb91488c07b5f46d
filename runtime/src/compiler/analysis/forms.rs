//! The form of each operation's result.

use super::Analyser;
use super::atoms::{Input, Meaning};
use super::facts::Side;
use super::guard::Need;
use super::poly::{Poly, Range};
use crate::compiler::ir::{Binary, Def, Home, Id, Inst, Op, Value, Var, evaluate, integer};
use crate::compiler::layout::{layout, offset_of};
use crate::lang::ty::{Scalar, Ty};

/// No address space has more bytes.
const MAX_LEN: i128 = 1 << 57;

impl Analyser<'_> {
    /// A polynomial that equals the value, up to multiples of `2^bits`.
    pub(super) fn form(&mut self, value: Value) -> Poly {
        let var = match value {
            // A wide constant near the top of its type is most likely meant as a negative one.
            Value::Const(scalar, bits) if scalar.bits() >= 32 => {
                return Scalar::integer(true, scalar.bits()).value(bits).into();
            }
            Value::Const(scalar, bits) => return scalar.value(bits).into(),
            Value::Var(var) => var,
        };
        if let (None, Def::Argument(position)) = (&self.forms[var], self.f.vars[var].def) {
            let scalar = self.f.scalar(value);
            let is_length =
                position > 0 && matches!(self.f.params[position - 1].ty, Ty::Pointer(_));
            let range = if is_length {
                Range(0, MAX_LEN)
            } else {
                Range::of(scalar.limits())
            };
            let atom = self
                .atoms
                .atom(Meaning::Input(Input::Argument(position, 0, scalar)), range);
            self.homes.insert(atom, var);
            self.forms[var] = Some(atom.into());
        }
        self.forms[var].clone().unwrap_or_else(|| self.unknown(var))
    }

    pub(super) fn unknown(&mut self, var: Var) -> Poly {
        self.atoms
            .opaque(Range::of(self.f.scalar(var.into()).limits()))
            .into()
    }

    pub(super) fn define(&mut self, var: Var, form: Poly) {
        let scalar = self.f.scalar(var.into());
        self.defined[var] = (self.clock, self.regions.last().copied().unwrap_or(0));
        let range = self.range(&form);
        let argument = (form.as_atom().and_then(|atom| self.homes.get(&atom))).filter(|&&it| {
            matches!(self.f.vars[it].def, Def::Argument(_)) && self.f.scalar(it.into()) == scalar
        });
        self.claims.equals[var] = (range.0 == range.1)
            .then(|| integer(scalar, range.0))
            .or(argument.map(|&it| it.into()));
        if range.is_within(Range::of(scalar.limits())) {
            self.settle(&form, var);
        }
        let is_worth_it = self.is_index[var] && scalar.bits() >= 32 && !self.atoms.is_fixed(&form);
        self.forms[var] = Some(form);
        self.claims.is_small[var] = is_worth_it && self.is_small(var.into());
    }

    /// A polynomial that equals the value here, with no wrapping.
    pub(super) fn exact(&mut self, value: Value) -> Poly {
        let Value::Var(var) = value else {
            return value.known().unwrap_or(0).into();
        };
        let (form, scalar) = (self.form(value), self.f.scalar(value));
        let (least, greatest) = scalar.limits();
        let is_small = self.claims.is_small[var];
        let wanted = Range(
            if is_small && scalar.is_signed() {
                i128::MIN
            } else {
                least
            },
            if is_small { i128::MAX } else { greatest },
        );
        // The host can compute a fixed value that wraps, so it needn't test that it doesn't.
        let may_ask = (is_small || scalar.bits() < 32) && !self.atoms.is_fixed(&form);
        if self.range(&form).is_within(wanted)
            || self.is_index[var] && self.lies_within(&form, wanted, may_ask)
        {
            return form;
        }
        let wrapped = Meaning::Computed(Op::Cast(scalar), vec![(scalar, form)]);
        let wrapped = self.atoms.atom(wrapped, Range(least, greatest)).into();
        self.settle(&wrapped, var);
        wrapped
    }

    /// The exact form of a value that is known not to be negative.
    fn natural(&mut self, value: Value) -> Option<Poly> {
        let exact = self.exact(value);
        let may_ask = value.var().is_some_and(|var| self.is_index[var]);
        (self.f.scalar(value).is_unsigned()
            || self.lies_within(&exact, Range(0, i128::MAX), may_ask))
        .then_some(exact)
    }

    pub(super) fn launch_facts(&mut self) {
        for axis in 0..3 {
            for (position, count) in [(Id::Thread, Id::BlockDim), (Id::Block, Id::GridDim)] {
                let (position, count) = (self.id(position, axis), self.id(count, axis));
                self.learn_order(&position, 1, &count);
            }
        }
    }

    pub(super) fn id(&mut self, id: Id, axis: usize) -> Poly {
        let declared = self.f.block.map(|block| i128::from(block[axis]));
        let (threads, blocks) = (
            declared.unwrap_or([1024, 1024, 64][axis]),
            [(1 << 31) - 1, 65535, 65535][axis],
        );
        let (meaning, range) = match id {
            Id::BlockDim if declared.is_some() => return threads.into(),
            Id::BlockDim => (Meaning::Input(Input::Threads(axis)), Range(1, threads)),
            Id::GridDim => (Meaning::Input(Input::Blocks(axis)), Range(1, blocks)),
            Id::Thread => (Meaning::Id(id, axis), Range(0, threads - 1)),
            Id::Block => (Meaning::Id(id, axis), Range(0, blocks - 1)),
            Id::DynamicBytes => (Meaning::Id(id, axis), Range(0, i32::MAX.into())),
            Id::Global | Id::Threads => {
                let (blocks, rest) = match id {
                    Id::Global => (self.id(Id::Block, axis), self.id(Id::Thread, axis)),
                    _ => (self.id(Id::GridDim, axis), 0.into()),
                };
                return blocks
                    .times_plus(&self.id(Id::BlockDim, axis), &rest)
                    .unwrap_or_default();
            }
        };
        // A block's position comes before a thread's, so that it is eliminated after it.
        if id == Id::Thread {
            self.id(Id::Block, axis);
        }
        self.atoms.atom(meaning, range).into()
    }

    pub(super) fn computed(&mut self, inst: Inst, result: Var) -> Poly {
        let (f, scalar) = (self.f, self.f.scalar(result.into()));
        let (op, args) = (f.insts[inst].op, &f.insts[inst].args[..]);
        let limits = Range::of(scalar.limits());
        match (op, args) {
            (Op::Id(id, axis), _) => return self.id(id, axis),
            (Op::Load, &[address]) => {
                if let Some((object, steps)) = f.path(address)
                    && let Home::Argument(position) = f.objects[object].home
                {
                    let input =
                        Input::Argument(position, offset_of(&f.objects[object].ty, &steps), scalar);
                    return self.atoms.atom(Meaning::Input(input), limits).into();
                }
            }
            _ if op.is_pure() && args.iter().all(|&arg| f.is_integral(arg)) => {
                if let Some(form) = self.polynomial(op, args, result) {
                    return form;
                }
                if evaluate(op, f.scalar(args[0]), &[1, 1, 1][..args.len()]).is_some() {
                    let operands = args
                        .iter()
                        .map(|&arg| (f.scalar(arg), self.form(arg)))
                        .collect();
                    // A fact is filed under its newest atom, so the bounds are made first.
                    let bounds = self.upper_bounds(op, args, result);
                    let form = self
                        .atoms
                        .atom(Meaning::Computed(op, operands), limits)
                        .into();
                    for most in bounds {
                        self.learn(&form);
                        self.learn_order(&form, 0, &most);
                    }
                    return form;
                }
            }
            _ => {}
        }
        self.unknown(result)
    }

    /// The form of an operation that the analysis can take apart.
    pub(super) fn polynomial(&mut self, op: Op, args: &[Value], result: Var) -> Option<Poly> {
        use Binary::*;
        let scalar = self.f.scalar(args[0]);
        let (op, a, b) = match (op, args) {
            (Op::Neg, &[a]) => return Some(self.form(a).negated()),
            (Op::Not, &[a]) => {
                return Some(self.form(a).negated().shifted(if scalar == Scalar::Bool {
                    1
                } else {
                    -1
                }));
            }
            (Op::Cast(to), &[a]) if to.bits() > scalar.bits() || scalar == Scalar::Bool => {
                return Some(self.exact(a));
            }
            (Op::Cast(_), &[a]) => return Some(self.form(a)),
            (Op::Select, &[test, a, b]) => return self.choice(test, a, b, result),
            (Op::Binary(op) | Op::Exact(op), &[a, b]) => (op, a, b),
            _ => return None,
        };
        let mask = |it: Value| {
            it.known()
                .filter(|mask| *mask >= 0 && mask & (mask + 1) == 0 && scalar != Scalar::Bool)
        };
        match op {
            Add => self.form(a).plus(&self.form(b)),
            Sub => self.form(a).minus(&self.form(b)),
            Mul => self.form(a).times(&self.form(b)),
            Shl => self.power(b).times(&self.form(a)),
            And => {
                let (value, mask) = mask(b).map(|it| (a, it)).or(mask(a).map(|it| (b, it)))?;
                let form = self.form(value);
                Some(self.remainder(&form, &(mask + 1).into()))
            }
            Eq | Ne | Lt | Le => self.decided(op, a, b).map(|holds| i128::from(holds).into()),
            _ if !self.is_index[result] => None,
            Min | Max => {
                let (a, b) = (self.exact(a), self.exact(b));
                Some(self.extreme(if op == Min { Side::Lower } else { Side::Upper }, a, b))
            }
            Shr if scalar.is_signed() && b.known().is_some() => {
                let (a, b) = (self.exact(a), self.power(b));
                self.quotient(&a, &b)
            }
            Div | Rem | Shr | DivCeil | RemEuclid => self.division(op, a, b),
            Or | Xor => None,
        }
    }

    fn power(&mut self, count: Value) -> Poly {
        let count = self.exact(count);
        self.make(Meaning::Power(count))
    }

    /// The divisor has been checked, so one that isn't negative is positive.
    fn division(&mut self, op: Binary, a: Value, b: Value) -> Option<Poly> {
        let divisor = if op == Binary::Shr {
            self.power(b)
        } else {
            self.natural(b)?
        };
        if op == Binary::RemEuclid {
            let dividend = self.exact(a);
            return Some(self.remainder(&dividend, &divisor));
        }
        let mut dividend = self.natural(a)?;
        if op == Binary::DivCeil {
            dividend = dividend.plus(&divisor)?.shifted(-1);
        }
        if op == Binary::Rem {
            let rest = self.remainder(&dividend, &divisor);
            if divisor.known().is_none() {
                self.learn_order(&rest, 0, &dividend);
            }
            return Some(rest);
        }
        let quotient = self.quotient(&dividend, &divisor)?;
        let greatest = self.f.scalar(a).limits().1;
        if !self.range(&quotient).is_within(Range(0, greatest)) {
            self.learn(&quotient);
            self.learn_order(&quotient, 0, &greatest.into());
        }
        Some(quotient)
    }

    /// Those of an operation that is to be an atom. If it has any, it isn't negative.
    fn upper_bounds(&mut self, op: Op, args: &[Value], result: Var) -> Vec<Poly> {
        let scalar = self.f.scalar(args[0]);
        let forms = Vec::from_iter(args.iter().map(|&it| self.form(it)));
        let is_fixed = forms.iter().all(|it| self.atoms.is_fixed(it));
        if !self.is_index[result] || is_fixed || scalar == Scalar::Bool {
            return Vec::new();
        }
        match (op, args) {
            (Op::Math("count_ones" | "leading_zeros" | "trailing_zeros" | "ilog2", _), _) => {
                vec![i128::from(scalar.bits()).into()]
            }
            (Op::Binary(Binary::And), &[a, b]) => [a, b]
                .into_iter()
                .filter_map(|it| self.natural(it))
                .collect(),
            (Op::Binary(Binary::Or | Binary::Xor), &[a, b]) => self.mixed(a, b).unwrap_or_default(),
            _ => Vec::new(),
        }
    }

    /// Upper bounds of `a | b` and `a ^ b`.
    fn mixed(&mut self, a: Value, b: Value) -> Option<Vec<Poly>> {
        let (mut a, mut b) = (self.natural(a)?, self.natural(b)?);
        if self.atoms.is_fixed(&a) {
            (a, b) = (b, a);
        }
        // Only the bits that `b` may have can change.
        let most = if self.atoms.is_fixed(&b) {
            let low = self.make(Meaning::Ones(b.clone()));
            self.quotient(&a, &low.shifted(1))?
                .times_plus(&low.shifted(1), &low)?
        } else {
            let greater = self.extreme(Side::Upper, a.clone(), b.clone());
            self.make(Meaning::Ones(greater))
        };
        Some(vec![a.plus(&b)?, most])
    }

    /// The outcome of a comparison, if it has only one.
    fn decided(&mut self, op: Binary, a: Value, b: Value) -> Option<bool> {
        let gap = self.exact(b).minus(&self.exact(a))?;
        match (op, self.range(&gap)) {
            (Binary::Lt, Range(1.., _)) | (Binary::Le, Range(0.., _)) => Some(true),
            (Binary::Lt, Range(_, ..=0)) | (Binary::Le, Range(_, ..0)) => Some(false),
            (Binary::Eq | Binary::Ne, Range(0, 0)) => Some(op == Binary::Eq),
            (Binary::Eq | Binary::Ne, Range(1.., _) | Range(_, ..0)) => Some(op == Binary::Ne),
            _ => None,
        }
    }

    /// The form of an address in bytes, up to multiples of 16.
    pub(super) fn address(&mut self, pointer: Value) -> Option<Poly> {
        let size = |ty: &Ty| Poly::from(layout(ty).size as i128);
        match self.f.def(pointer) {
            Some((Op::Element | Op::Offset, &[base, index])) => self
                .form(index)
                .times_plus(&size(&self.f.pointee(pointer)), &self.address(base)?),
            Some((Op::Field(index), &[base])) => Some(self.address(base)?.shifted(offset_of(
                &self.f.pointee(base),
                &[index],
            )
                as i128)),
            _ => match *self.f.home(pointer)? {
                Home::Shared | Home::DynamicShared | Home::Tiles(_) => Some(0.into()),
                Home::Buffer(position) => {
                    let input = Meaning::Input(Input::Address(position));
                    Some(self.atoms.atom(input, Range(0, 15)).into())
                }
                _ => None,
            },
        }
    }

    pub(super) fn vector_access(&mut self, inst: Inst) {
        let args = &self.f.insts[inst].args;
        let rest = self
            .address(args[0])
            .zip(args[3].known())
            .and_then(|(address, width)| self.misalignment(&address, width));
        self.claims.is_proved[inst] =
            rest.is_some_and(|rest| self.ensure(&[rest], Need::Alignment, true));
    }

    /// What is zero only if `poly` is a multiple of `of`, in every thread.
    pub(super) fn misalignment(&mut self, poly: &Poly, of: i128) -> Option<Poly> {
        let (mut open, mut sum) = (vec![poly.split_multiples(of).1], Poly::default());
        while let Some(poly) = open.pop() {
            match poly.atoms().find(|&it| !self.atoms[it].is_fixed) {
                Some(varying) => open.extend(<[Poly; 2]>::from(poly.split(varying))),
                None => sum = sum.plus(&self.remainder(&poly, &of.into()))?,
            }
        }
        Some(sum)
    }
}
