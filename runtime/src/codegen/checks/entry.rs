//! The guard of a whole kernel, which the host evaluates at each launch, so that no thread has to.

use std::collections::HashMap;
use std::ffi::c_void;

use crate::codegen::ir::{BinaryOp, Expr, Id, Node, UnaryOp, Var};
use crate::codegen::layout::layout;
use crate::lang::ty::Scalar;

/// The most steps that a guard may have. Their values are kept on the stack.
const MAX_STEPS: usize = 256;

/// A test of a launch's arguments and shape, as straight code without repeats.
#[derive(Default)]
pub struct EntryGuard {
    steps: Vec<(Step, Scalar)>,
}

/// Operands are the indices of earlier steps.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    Known(u64),
    /// A parameter's position, and an offset in it.
    Argument(usize, usize),
    Blocks(usize),
    Threads(usize),
    Cast(u8),
    Not(u8),
    /// With whether the operands are signed.
    Binary(BinaryOp, bool, u8, u8),
    Select(u8, u8, u8),
}

struct Builder<'a> {
    params: &'a [Var],
    guard: EntryGuard,
    numbers: HashMap<(Step, Scalar), u8>,
}

impl EntryGuard {
    /// `None` if the tests are too many, or have an operation that only a device has.
    pub(super) fn new(tests: &[Expr], params: &[Var]) -> Option<EntryGuard> {
        let mut builder = Builder {
            params,
            guard: EntryGuard::default(),
            numbers: HashMap::new(),
        };
        let mut all = builder.push(Step::Known(1), Scalar::Bool)?;
        for test in tests {
            let test = builder.add(test)?;
            all = builder.push(
                Step::Binary(BinaryOp::BitAnd, false, all, test),
                Scalar::Bool,
            )?;
        }
        (usize::from(all) + 1 == builder.guard.steps.len()).then_some(builder.guard)
    }

    /// # Safety
    /// `arguments` point to the values of the kernel's parameters.
    pub unsafe fn holds(
        &self,
        arguments: &[*const c_void],
        blocks: [u32; 3],
        threads: [u32; 3],
    ) -> bool {
        // Each value is extended to 64 bits as its type's sign says.
        let (mut values, mut last) = ([0_u64; MAX_STEPS], 0);
        for (index, &(step, scalar)) in self.steps.iter().enumerate() {
            let value = |operand: u8| values[usize::from(operand)];
            let bits = match step {
                Step::Known(bits) => bits,
                Step::Argument(position, offset) => {
                    let at = arguments[position].wrapping_byte_add(offset);
                    // SAFETY: the parameter has an integer or a `bool` of this width at this offset.
                    unsafe {
                        match scalar.bits() {
                            8 => at.cast::<u8>().read().into(),
                            16 => at.cast::<u16>().read_unaligned().into(),
                            32 => at.cast::<u32>().read_unaligned().into(),
                            _ => at.cast::<u64>().read_unaligned(),
                        }
                    }
                }
                Step::Blocks(axis) => blocks[axis].into(),
                Step::Threads(axis) => threads[axis].into(),
                Step::Cast(a) => value(a),
                Step::Not(a) => value(a) ^ 1,
                Step::Binary(op, signed, a, b) => binary(op, signed, value(a), value(b)),
                Step::Select(test, a, b) => value(if value(test) != 0 { a } else { b }),
            };
            last = if scalar == Scalar::U64 {
                bits
            } else {
                scalar.value(scalar.wrap(bits.into())) as u64
            };
            values[index] = last;
        }
        last != 0
    }
}

/// A division that would fault gives zero: the kernel gets no further than that division anyway.
fn binary(op: BinaryOp, signed: bool, a: u64, b: u64) -> u64 {
    use BinaryOp::*;
    let order = || {
        if signed {
            (a as i64).cmp(&(b as i64))
        } else {
            a.cmp(&b)
        }
    };
    match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        Div if signed => (a as i64).checked_div(b as i64).unwrap_or(0) as u64,
        Rem if signed => (a as i64).checked_rem(b as i64).unwrap_or(0) as u64,
        Div => a.checked_div(b).unwrap_or(0),
        Rem => a.checked_rem(b).unwrap_or(0),
        BitAnd => a & b,
        BitOr => a | b,
        BitXor => a ^ b,
        Shl => a.wrapping_shl(b as u32),
        Shr if signed => (a as i64).wrapping_shr(b as u32) as u64,
        Shr => a.wrapping_shr(b as u32),
        Eq => (a == b).into(),
        Ne => (a != b).into(),
        Lt => order().is_lt().into(),
        Le => order().is_le().into(),
        Gt => order().is_gt().into(),
        Ge => order().is_ge().into(),
    }
}

impl Builder<'_> {
    fn push(&mut self, step: Step, scalar: Scalar) -> Option<u8> {
        if let Some(&known) = self.numbers.get(&(step, scalar)) {
            return Some(known);
        }
        let index = u8::try_from(self.guard.steps.len()).ok()?;
        self.guard.steps.push((step, scalar));
        self.numbers.insert((step, scalar), index);
        Some(index)
    }

    fn add(&mut self, expr: &Expr) -> Option<u8> {
        let scalar = expr.ty.scalar().filter(|scalar| !scalar.is_float())?;
        let step = match &*expr.node {
            Node::Bits(bits) => Step::Known(*bits),
            Node::Var(_) | Node::Field(..) => self
                .argument(expr)
                .map(|(position, offset)| Step::Argument(position, offset))?,
            Node::Id(Id::GridDim, axis) => Step::Blocks(*axis),
            Node::Id(Id::BlockDim, axis) => Step::Threads(*axis),
            Node::Cast(a) if scalar.bits() == 64 => return self.add(a),
            Node::Cast(a) => Step::Cast(self.add(a)?),
            Node::Unary(UnaryOp::Not, a) if scalar == Scalar::Bool => Step::Not(self.add(a)?),
            Node::Binary(op, a, b) => {
                Step::Binary(*op, a.scalar().is_signed(), self.add(a)?, self.add(b)?)
            }
            Node::Select(test, a, b) => Step::Select(self.add(test)?, self.add(a)?, self.add(b)?),
            Node::Helper(name, args) => return self.add(&spelled_out(name, args)?),
            _ => return None,
        };
        self.push(step, scalar)
    }

    fn argument(&self, path: &Expr) -> Option<(usize, usize)> {
        match &*path.node {
            Node::Field(base, index) => self
                .argument(base)
                .map(|(position, at)| (position, at + layout(&base.ty).offsets[*index])),
            _ => Some((
                self.params
                    .iter()
                    .position(|param| Some(*param) == path.var())?,
                0,
            )),
        }
    }
}

fn spelled_out(helper: &str, args: &[Expr]) -> Option<Expr> {
    use crate::codegen::construct::select;
    let [a, b] = args else { return None };
    match helper.rsplit_once('_')?.0 {
        "ks_min" => Some(select(b.below(a), b.clone(), a.clone())),
        "ks_max" => Some(select(b.below(a), a.clone(), b.clone())),
        "ks_div_ceil" => Some(a.div(b).add(&a.rem(b).differs(&a.like(0)).cast(a.scalar()))),
        _ => None,
    }
}
