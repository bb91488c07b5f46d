//! Simplifications that need to see only an operation and its operands.

use super::{Binary, Function, Home, Id, Op, Value, evaluate, integer, size, truth};
use crate::lang::ty::{Scalar, Ty};

/// How many additions of constants [`Function::distance`] looks through.
const MAX_ADDITIONS: usize = 4;

impl Function {
    /// A simpler value for a pure operation or a load, if there is one.
    pub fn fold(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        if let Some(value) = self.constant(op, args) {
            return Some(value);
        }
        match (op, args) {
            (Op::Id(id, axis), _) => self.fold_id(id, axis),
            (Op::Binary(op), &[a, b]) if self.is_integral(a) => self.fold_binary(op, a, b),
            (Op::Not, &[a]) => self.fold_not(a),
            (Op::Cast(to), &[a]) => self.fold_cast(a, to),
            (Op::Select, &[test, a, b]) => self.fold_select(test, a, b),
            (Op::Offset, &[pointer, by]) if by.known() == Some(0) => Some(pointer),
            (Op::Offset, &[pointer, by]) => match self.def(pointer)? {
                // The sum of two indices that have been narrowed may not fit their type.
                (op @ (Op::Offset | Op::Element), &[base, index])
                    if [index, by].map(|it| self.scalar(it)) == [Scalar::U64; 2] =>
                {
                    let sum = self.add(index, by);
                    Some(self.op(op, &[base, sum]))
                }
                _ => None,
            },
            (Op::Load, &[pointer]) => self.table_entry(pointer),
            _ => None,
        }
    }

    fn constant(&self, op: Op, args: &[Value]) -> Option<Value> {
        if let (Op::Binary(op), &[a, b]) = (op, args)
            && let (Some(a), Some(b)) = (self.float(a), self.float(b))
        {
            return match op {
                Binary::Eq => Some(truth(a == b)),
                Binary::Ne => Some(truth(a != b)),
                Binary::Lt => Some(truth(a < b)),
                Binary::Le => Some(truth(a <= b)),
                _ => None,
            };
        }
        let mut known = [0; 3];
        for (slot, arg) in known.iter_mut().zip(args) {
            *slot = arg.known()?;
        }
        let value = evaluate(op, self.scalar(*args.first()?), known.get(..args.len())?)?;
        Some(integer(self.result_type(op, args).scalar()?, value))
    }

    /// The value of a float constant, which may have been negated.
    fn float(&self, value: Value) -> Option<f64> {
        match self.def(value) {
            Some((Op::Neg, &[inner])) => float(inner).map(|it| -it),
            _ => float(value),
        }
    }

    fn fold_id(&mut self, id: Id, axis: usize) -> Option<Value> {
        match (id, self.block?[axis]) {
            (Id::BlockDim, threads) => Some(size(threads as usize)),
            (Id::Thread, 1) => Some(size(0)),
            _ => None,
        }
    }

    fn fold_binary(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        use Binary::*;
        let scalar = self.scalar(a);
        let (least, greatest) = scalar.limits();
        let ones = Some(if scalar.is_signed() { -1 } else { greatest });
        Some(match (op, a.known(), b.known()) {
            (Add | Sub | Or | Xor | Shl | Shr, _, Some(0)) | (Mul | Div | DivCeil, _, Some(1)) => a,
            (Add | Or | Xor, Some(0), _) | (Mul, Some(1), _) => b,
            (Mul | And, Some(0), _) | (Mul | And, _, Some(0)) | (Rem, _, Some(1)) => {
                self.like(a, 0)
            }
            (And, _, mask) if mask == ones => a,
            (And, mask, _) if mask == ones => b,
            (Or, _, mask) if mask == ones => b,
            (Or, mask, _) if mask == ones => a,
            (Eq | Le, ..) if a == b => truth(true),
            (Ne | Lt, ..) if a == b => truth(false),
            (Sub, ..) => self.like(a, self.distance(b, a)?),
            (And | Or | Min | Max, ..) if a == b => a,
            (Le, Some(low), _) if low == least => truth(true),
            (Lt, _, Some(high)) if high == least => truth(false),
            (Eq | Ne, _, Some(bit)) if scalar == Scalar::Bool => match (op == Eq) == (bit == 1) {
                true => a,
                false => self.not(a),
            },
            (Add | Mul, ..) => return self.grid_id(op, a, b).or_else(|| self.grid_id(op, b, a)),
            _ => return None,
        })
    }

    /// What added to `from` gives `to`, with wrapping, if both are one value plus constants.
    pub fn distance(&self, from: Value, to: Value) -> Option<i128> {
        let [from_parts, to_parts] = [from, to].map(|mut value| {
            let mut sum = 0;
            for _ in 0..MAX_ADDITIONS {
                (value, sum) = match self.def(value) {
                    Some((Op::Binary(op @ (Binary::Add | Binary::Sub)), &[a, b])) => {
                        match (op, a.known(), b.known()) {
                            (Binary::Add, Some(a), _) => (b, sum + a),
                            (Binary::Add, _, Some(b)) => (a, sum + b),
                            (_, _, Some(b)) => (a, sum - b),
                            _ => break,
                        }
                    }
                    _ => break,
                };
            }
            (value, sum)
        });
        (from_parts.0 == to_parts.0)
            .then(|| (to_parts.1 - from_parts.1).rem_euclid(1 << self.scalar(from).bits()))
    }

    /// Recognises `global_id()` and the grid's size where the user has spelled them out.
    fn grid_id(&mut self, op: Binary, id: Value, other: Value) -> Option<Value> {
        let (Op::Id(id, axis), _) = self.def(id)? else {
            return None;
        };
        let is = |value, id| {
            self.def(value)
                .is_some_and(|(op, _)| op == Op::Id(id, axis))
        };
        let declared = self.block.map(|block| size(block[axis] as usize));
        let is_block_dim = |value| is(value, Id::BlockDim) || Some(value) == declared;
        let whole = match (op, id, self.def(other)) {
            (Binary::Mul, Id::GridDim, _) if is_block_dim(other) => Id::Threads,
            (Binary::Add, Id::Thread, Some((Op::Binary(Binary::Mul), &[a, b])))
                if is(a, Id::Block) && is_block_dim(b) || is(b, Id::Block) && is_block_dim(a) =>
            {
                Id::Global
            }
            _ => return None,
        };
        Some(self.id(whole, axis))
    }

    fn fold_not(&mut self, value: Value) -> Option<Value> {
        match self.def(value)? {
            (Op::Not, &[inner]) => Some(inner),
            (Op::Binary(op), &[a, b]) if op.compares() && self.is_integral(a) => Some(match op {
                Binary::Eq => self.differs(a, b),
                Binary::Ne => self.equal(a, b),
                Binary::Lt => self.at_most(b, a),
                _ => self.below(b, a),
            }),
            _ => None,
        }
    }

    fn fold_cast(&mut self, value: Value, to: Scalar) -> Option<Value> {
        let through = self.scalar(value);
        if through == to {
            return Some(value);
        }
        let (Op::Cast(_), &[inner]) = self.def(value)? else {
            return None;
        };
        if !self.is_integral(inner) || !through.is_integer() {
            return None;
        }
        let (from, within) = (self.scalar(inner).limits(), through.limits());
        let keeps_value = within.0 <= from.0 && from.1 <= within.1;
        let keeps_bits = to.is_integer() && to.bits() <= through.bits();
        (keeps_value || keeps_bits).then(|| self.cast(inner, to))
    }

    fn fold_select(&mut self, test: Value, a: Value, b: Value) -> Option<Value> {
        let is_bool = self.scalar(a) == Scalar::Bool;
        Some(match (test.known(), a.known(), b.known()) {
            (Some(0), ..) => b,
            (Some(_), ..) => a,
            _ if a == b => a,
            (_, _, Some(0)) if is_bool => self.and(test, a),
            (_, Some(1), _) if is_bool => self.or(test, b),
            (_, Some(0), _) | (_, _, Some(1)) if is_bool => {
                let opposite = self.not(test);
                self.select(opposite, b, a)
            }
            _ => return None,
        })
    }

    fn table_entry(&self, pointer: Value) -> Option<Value> {
        let Home::Table(data) = self.home(pointer)? else {
            return None;
        };
        let (object, steps) = self.path(pointer)?;
        let Ty::Scalar(scalar) = self.pointee(pointer) else {
            return None;
        };
        Some(Value::Const(
            scalar,
            data.at(&self.objects[object].ty, &steps)?,
        ))
    }
}

fn float(value: Value) -> Option<f64> {
    match value {
        Value::Const(Scalar::F16, bits) => Some(half::f16::from_bits(bits as u16).into()),
        Value::Const(Scalar::Bf16, bits) => Some(half::bf16::from_bits(bits as u16).into()),
        Value::Const(Scalar::F32, bits) => Some(f32::from_bits(bits as u32).into()),
        Value::Const(Scalar::F64, bits) => Some(f64::from_bits(bits)),
        _ => None,
    }
}
