//! Expressions. Each has exactly its type in C, so that no promotion or overflow changes its value.

use super::Emitter;
use crate::compiler::ir::{Binary, Def, Home, Id, Op, Value, Var};
use crate::lang::ty::Scalar;

/// How tightly a piece of C binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Binds {
    Choice,
    Or,
    And,
    /// Comparisons, shifts and bit operators, which get parentheses among each other.
    Mixed,
    Sum,
    Product,
    Prefix,
    Postfix,
}

type Piece = (String, Binds);

impl<'a> Emitter<'a> {
    pub(super) fn expr(&mut self, value: Value) -> String {
        self.piece(value).0
    }

    pub(super) fn list(&mut self, values: &[Value]) -> String {
        Vec::from_iter(values.iter().map(|&value| self.expr(value))).join(", ")
    }

    pub(super) fn tight(&mut self, value: Value, least: Binds) -> String {
        enclosed(self.piece(value), least)
    }

    fn call(&mut self, name: &str, scalar: Scalar, args: &[Value]) -> Piece {
        (
            format!("ks_{name}_{}({})", scalar.name(), self.list(args)),
            Binds::Postfix,
        )
    }

    /// The operation that is spelled where a value is used.
    fn inlined(&self, value: Value) -> Option<(Op, &'a [Value])> {
        self.f
            .def(value)
            .filter(|_| value.var().is_some_and(|var| self.uses[var].is_inline))
    }

    fn piece(&mut self, value: Value) -> Piece {
        let var = match value {
            Value::Const(scalar, bits) => return literal(scalar, bits),
            Value::Var(var) => var,
        };
        match self.f.vars[var].def {
            Def::Null => (
                format!("({})0", self.types.name(&self.f.vars[var].ty)),
                Binds::Prefix,
            ),
            Def::Argument(position) => (self.params[position].clone(), Binds::Postfix),
            Def::Address(object) => match self.f.objects[object].home {
                Home::Buffer(position) => (self.params[position].clone(), Binds::Postfix),
                Home::DynamicShared => (
                    format!(
                        "({})ks_dynamic_shared(ks)",
                        self.types.name(&self.f.vars[var].ty)
                    ),
                    Binds::Prefix,
                ),
                _ => self.address(value),
            },
            _ if self.uses[var].is_inline => self.operation(var),
            _ => (self.names[var].clone(), Binds::Postfix),
        }
    }

    /// The operation that gives a variable, whether or not it is used by name.
    pub(super) fn operation(&mut self, var: Var) -> Piece {
        let (f, scalar) = (self.f, self.f.scalar(var.into()));
        let Some((op, args)) = f.def(var.into()) else {
            return self.piece(var.into());
        };
        match (op, args) {
            (Op::Id(id, axis), _) => self.id(id, axis, Scalar::U64),
            (Op::Not, &[a]) if scalar == Scalar::Bool => self.negated(a),
            (Op::Not, &[a]) => (
                format!("({})~{}", scalar.name(), self.tight(a, Binds::Prefix)),
                Binds::Prefix,
            ),
            (Op::Neg, &[a]) if matches!(scalar, Scalar::F32 | Scalar::F64) => {
                (format!("-{}", self.tight(a, Binds::Postfix)), Binds::Prefix)
            }
            (Op::Neg, _) => self.call("neg", scalar, args),
            // One helper makes every negation, since ptxas mistranslates the plain instruction.
            (Op::Binary(op) | Op::Exact(op), &[a, b]) if negated(op, a, b).is_some() => {
                self.call("neg", scalar, negated(op, a, b).as_slice())
            }
            (Op::Binary(op), &[a, b]) => self.binary(op, a, b),
            (Op::Exact(op), &[a, b]) => self.operator(op, a, b),
            (Op::Cast(to), &[a]) => self.cast(a, to),
            (Op::Select, &[test, a, b]) => {
                let [test, a, b] = [test, a, b].map(|part| self.tight(part, Binds::Or));
                (format!("{test} ? {a} : {b}"), Binds::Choice)
            }
            (Op::Math(name @ "from_bits", _), _) => self.call(name, scalar, args),
            (Op::Math(name, _), _) => self.call(name, f.scalar(args[0]), args),
            (Op::Pin, _) => self.call("pin", scalar, args),
            (Op::Load, &[address]) => self.place(address),
            (Op::Offset, &[base, by]) => (
                format!(
                    "{} + {}",
                    self.tight(base, Binds::Sum),
                    self.tight(by, Binds::Product)
                ),
                Binds::Sum,
            ),
            _ => {
                let place = self.part(op, args);
                self.address_of(var.into(), place)
            }
        }
    }

    /// What a pointer points to.
    pub(super) fn place(&mut self, pointer: Value) -> Piece {
        let def = pointer.var().map(|var| self.f.vars[var].def);
        match (self.inlined(pointer), def) {
            (Some((op, args)), _) if op.is_address() => self.part(op, args),
            (_, Some(Def::Address(object))) => match self.f.objects[object].home {
                Home::Buffer(_) | Home::DynamicShared => (
                    format!("{}[0]", self.tight(pointer, Binds::Postfix)),
                    Binds::Postfix,
                ),
                Home::Argument(position) => (self.params[position].clone(), Binds::Postfix),
                Home::Tiles(start) => {
                    let ty = self.types.name(&self.f.ty(pointer));
                    (
                        format!("*({ty})(ks_tile_memory(ks) + {start})"),
                        Binds::Prefix,
                    )
                }
                _ => (self.object(object), Binds::Postfix),
            },
            _ => (
                format!("*{}", self.tight(pointer, Binds::Prefix)),
                Binds::Prefix,
            ),
        }
    }

    fn part(&mut self, op: Op, args: &[Value]) -> Piece {
        let base = match op {
            Op::Offset => self.tight(args[0], Binds::Postfix),
            _ => enclosed(self.place(args[0]), Binds::Postfix),
        };
        let text = match op {
            Op::Field(index) => format!(
                "{base}.{}",
                self.types.field(&self.f.pointee(args[0]), index)
            ),
            Op::Element => format!("{base}.at[{}]", self.index(args[1])),
            _ => format!("{base}[{}]", self.index(args[1])),
        };
        (text, Binds::Postfix)
    }

    fn address(&mut self, pointer: Value) -> Piece {
        let place = self.place(pointer);
        self.address_of(pointer, place)
    }

    fn address_of(&mut self, pointer: Value, place: Piece) -> Piece {
        let unconst = match self.f.home(pointer) {
            Some(Home::Table(_)) => format!("({})", self.types.name(&self.f.ty(pointer))),
            _ => String::new(),
        };
        (
            format!("{unconst}&{}", enclosed(place, Binds::Prefix)),
            Binds::Prefix,
        )
    }

    fn index(&mut self, index: Value) -> String {
        match (index.known(), self.inlined(index)) {
            (Some(known), _) if known.unsigned_abs() >> 31 == 0 => known.to_string(),
            (_, Some((Op::Cast(Scalar::U64), &[narrow]))) if self.f.scalar(narrow).is_integer() => {
                self.expr(narrow)
            }
            _ => self.expr(index),
        }
    }

    /// One axis of a position or a size, as a `u64` or as a 32-bit type.
    fn id(&mut self, id: Id, axis: usize, to: Scalar) -> Piece {
        let own = |id| match (id, self.f.block) {
            (Id::BlockDim, Some(block)) => block[axis].to_string(),
            (Id::GridDim, _) if axis == 0 && self.f.widened > 1 => "KS_GRID_X".to_owned(),
            _ => id_name(id, axis),
        };
        let whole = match id {
            Id::Global => format!(
                "{} * {} + {}",
                own(Id::Block),
                own(Id::BlockDim),
                own(Id::Thread)
            ),
            Id::Threads => format!("{} * {}", own(Id::GridDim), own(Id::BlockDim)),
            Id::DynamicBytes => "ks_dynamic_bytes(ks)".to_owned(),
            _ => own(id),
        };
        match (id, to) {
            (Id::Global | Id::Threads, Scalar::U64) => (format!("(u64){whole}"), Binds::Sum),
            (Id::Global | Id::Threads, _) => (format!("({})({whole})", to.name()), Binds::Prefix),
            _ => (format!("({}){whole}", to.name()), Binds::Prefix),
        }
    }

    fn cast(&mut self, value: Value, to: Scalar) -> Piece {
        match (self.f.scalar(value), self.inlined(value)) {
            (_, Some((Op::Id(id, axis), _))) if matches!(to, Scalar::I32 | Scalar::U32) => {
                self.id(id, axis, to)
            }
            (from, _) if to.is_half() || from.is_float() && to.is_integer() => {
                self.call(&format!("from_{}", from.name()), to, &[value])
            }
            (from, _) if from.is_half() => self.call("to_f32", from, &[value]),
            (from, _) if from.bits() > 16 && to.bits() == 16 => self.call("narrow", to, &[value]),
            _ => (
                format!("({}){}", to.name(), self.tight(value, Binds::Prefix)),
                Binds::Prefix,
            ),
        }
    }

    /// The opposite of a condition.
    pub(super) fn negated(&mut self, test: Value) -> Piece {
        match self.inlined(test) {
            Some((Op::Binary(op), &[a, b])) if op.compares() && self.f.is_integral(a) => match op {
                Binary::Eq => self.operator(Binary::Ne, a, b),
                Binary::Ne => self.operator(Binary::Eq, a, b),
                Binary::Lt => self.spelled(a, ">=", b),
                _ => self.spelled(a, ">", b),
            },
            Some((Op::Not, &[inner])) => self.piece(inner),
            _ => (
                format!("!{}", self.tight(test, Binds::Prefix)),
                Binds::Prefix,
            ),
        }
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Piece {
        use Binary::*;
        let scalar = self.f.scalar(a);
        // C promotes what is narrower than `int`, and leaves signed overflow undefined.
        let is_plain = match op {
            And | Or if scalar == Scalar::Bool => {
                let (symbol, binds) = if op == And {
                    ("&&", Binds::And)
                } else {
                    ("||", Binds::Or)
                };
                return (
                    format!("{} {symbol} {}", self.tight(a, binds), self.tight(b, binds)),
                    binds,
                );
            }
            Lt | Le if matches!(a, Value::Const(..)) => {
                return self.spelled(b, if op == Lt { ">" } else { ">=" }, a);
            }
            Eq | Ne | Lt | Le => true,
            Min | Max | DivCeil | RemEuclid => false,
            Add | Sub | Mul | Shl => scalar.bits() >= 32 && !scalar.is_signed(),
            Rem => scalar.bits() >= 32 && !scalar.is_float(),
            _ => scalar.bits() >= 32,
        };
        match is_plain {
            true => self.operator(op, a, b),
            false => self.call(op.spelling().0, scalar, &[a, b]),
        }
    }

    fn operator(&mut self, op: Binary, a: Value, b: Value) -> Piece {
        self.spelled(a, op.spelling().1, b)
    }

    fn spelled(&mut self, a: Value, symbol: &str, b: Value) -> Piece {
        let (binds, left, right) = match symbol {
            "+" | "-" => (Binds::Sum, Binds::Sum, Binds::Product),
            "*" | "/" | "%" => (Binds::Product, Binds::Product, Binds::Prefix),
            "&" | "|" | "^" | "<<" | ">>" => (Binds::Mixed, Binds::Prefix, Binds::Prefix),
            _ => (Binds::Mixed, Binds::Sum, Binds::Sum),
        };
        (
            format!("{} {symbol} {}", self.tight(a, left), self.tight(b, right)),
            binds,
        )
    }
}

fn enclosed((text, binds): Piece, least: Binds) -> String {
    if binds < least {
        format!("({text})")
    } else {
        text
    }
}

/// CUDA's name for a position or a size that it has.
pub fn id_name(id: Id, axis: usize) -> String {
    let name = match id {
        Id::Thread => "threadIdx",
        Id::Block => "blockIdx",
        Id::BlockDim => "blockDim",
        _ => "gridDim",
    };
    format!("{name}.{}", ["x", "y", "z"][axis])
}

pub fn float_value(scalar: Scalar, bits: u64) -> f64 {
    if scalar == Scalar::F32 {
        f32::from_bits(bits as u32).into()
    } else {
        f64::from_bits(bits)
    }
}

pub fn literal(scalar: Scalar, bits: u64) -> Piece {
    let (value, float) = (scalar.value(bits), float_value(scalar, bits));
    let text = match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::U32 => format!("{value}u"),
        Scalar::U64 if value >> 32 != 0 => format!("{value:#x}ull"),
        Scalar::U64 => format!("{value}ull"),
        // C reads the least value as the negation of one that doesn't fit.
        Scalar::I32 | Scalar::I64 if value == scalar.limits().0 => {
            format!("({} - 1)", literal(scalar, bits + 1).0)
        }
        Scalar::I32 => value.to_string(),
        Scalar::I64 => format!("{value}ll"),
        _ if scalar.is_integer() => format!("({}){value}", scalar.name()),
        _ if scalar.is_half() || !float.is_finite() => {
            format!("ks_from_bits_{}({bits:#x})", scalar.name())
        }
        Scalar::F64 => format!("{float:?}"),
        // A compiler may round the digits to `double` first.
        _ => match format!("{:?}", float as f32) {
            short
                if short
                    .parse::<f64>()
                    .is_ok_and(|read| read as f32 == float as f32) =>
            {
                short + "f"
            }
            _ => format!("{float:?}f"),
        },
    };
    let binds = if text.starts_with(['-', '(']) {
        Binds::Prefix
    } else {
        Binds::Postfix
    };
    (text, binds)
}

/// The 32-bit operand whose negation this operation is, if it is one.
fn negated(op: Binary, a: Value, b: Value) -> Option<Value> {
    let word = |value: Value| match value {
        Value::Const(Scalar::I32 | Scalar::U32, _) => value.known().map(|it| it as i32),
        _ => None,
    };
    match (op, word(a), word(b)) {
        (Binary::Sub, Some(0), _) | (Binary::Mul, Some(-1), _) => Some(b),
        (Binary::Mul, _, Some(-1)) => Some(a),
        _ => None,
    }
}
