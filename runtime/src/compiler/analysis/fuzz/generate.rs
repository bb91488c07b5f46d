//! Random functions of integers, with branches, loops and checks.

use crate::compiler::ir::{
    Binary, Counting, Def, Function, Home, Id, Inst, Op, Param, Value, integer, size,
};
use crate::compiler::passes::{promote, simplify};
use crate::compiler::site::{Location, Message};
use crate::lang::ty::{Scalar, Ty};

/// The types of the parameters after the one slice.
pub const ARGUMENTS: [Scalar; 4] = [Scalar::U64, Scalar::U64, Scalar::I32, Scalar::U32];
const TYPES: [Scalar; 8] = {
    use Scalar::*;
    [U64, U64, U64, U64, I32, U32, I64, U8]
};

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(0x5851_f42d_4c95_7f2d)
            .wrapping_add(0x1405_7b7e_f767_814f);
        (((self.0 >> 32) * bound as u64) >> 32) as usize
    }

    pub fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        from[self.below(from.len())]
    }

    /// Mostly a small number, and else one near where some type wraps.
    pub fn number(&mut self, small: usize) -> i128 {
        match self.below(10) {
            0 => (1 << self.pick(&[0, 8, 16, 30, 31, 32, 63])) + self.below(5) as i128 - 3,
            _ => self.below(small) as i128,
        }
    }
}

struct Generator<'a> {
    f: Function,
    random: &'a mut Random,
    /// The values in scope, the addresses of the variables, and the loops around.
    values: Vec<Value>,
    variables: Vec<Value>,
    loops: Vec<Inst>,
    slice: (Value, Value),
}

pub fn function(random: &mut Random) -> Function {
    let mut f = Function::new(
        "random".into(),
        Location {
            file: "",
            line: 1,
            column: 1,
        },
    );
    f.block = (random.below(3) == 0).then_some([4, 2, 1]);
    let types = [Ty::pointer(Ty::U32), Ty::USIZE]
        .into_iter()
        .chain(ARGUMENTS.map(Ty::Scalar));
    f.params = Vec::from_iter(types.enumerate().map(|(at, ty)| Param {
        name: format!("a{at}"),
        ty,
        read_only: false,
    }));
    let values = Vec::from_iter((1..f.params.len()).map(|at| {
        f.new_var(f.params[at].ty.clone(), "", Def::Argument(at))
            .into()
    }));
    let slice = (f.new_object("", Ty::U32, Home::Buffer(0)), values[0]);
    let mut generator = Generator {
        f,
        random,
        values,
        variables: Vec::new(),
        loops: Vec::new(),
        slice,
    };
    let body = generator.f.body;
    generator.f.insts[body].regions = vec![generator.region(3, Op::Break(body), |_| {})];
    promote(&mut generator.f);
    simplify(&mut generator.f);
    generator.f
}

impl Generator<'_> {
    fn region(&mut self, depth: usize, end: Op, first: impl FnOnce(&mut Self)) -> Vec<Inst> {
        let (outer, values, variables) = (
            self.f.switch_to(Vec::new()),
            self.values.len(),
            self.variables.len(),
        );
        first(self);
        (0..=self.random.below(2 + 2 * depth)).for_each(|_| self.statement(depth));
        self.f.emit(end, []);
        self.values.truncate(values);
        self.variables.truncate(variables);
        self.f.switch_to(outer)
    }

    fn leaf(&mut self) -> Value {
        match self.random.below(8) {
            0 => {
                let id = self.random.pick(&[
                    Id::Global,
                    Id::Global,
                    Id::Thread,
                    Id::Block,
                    Id::BlockDim,
                    Id::Threads,
                ]);
                self.f.id(id, self.random.pick(&[0, 0, 1]))
            }
            1 | 2 if !self.variables.is_empty() => self.f.load(self.random.pick(&self.variables)),
            3 | 4 => self.values[self.values.len() - 1 - self.random.below(3)],
            _ => self.random.pick(&self.values),
        }
    }

    fn value(&mut self, scalar: Scalar, depth: usize) -> Value {
        use Binary::*;
        let value = match self.random.below(if depth == 0 { 4 } else { 15 }) {
            0 => integer(scalar, self.random.number(6)),
            1..4 => self.leaf(),
            4 => Some(self.random.pick(&TYPES))
                .map(|other| self.value(other, depth - 1))
                .unwrap(),
            5 => {
                let (test, a, b) = (
                    self.condition(0),
                    self.value(scalar, depth - 1),
                    self.value(scalar, depth - 1),
                );
                self.f.select(test, a, b)
            }
            6 => {
                let (thread, sum) = (self.f.id(Id::Thread, 0), self.value(scalar, 0));
                let choices = [self.f.cast(thread, scalar), self.value(scalar, depth - 1)];
                let a = self.random.pick(&choices);
                let mirrored = self.f.sub(sum, a);
                self.f.binary(self.random.pick(&[Min, Max]), a, mirrored)
            }
            _ => {
                let op = self.random.pick(&[
                    Add, Add, Add, Add, Sub, Sub, Mul, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Min,
                    Max, DivCeil, RemEuclid,
                ]);
                let (a, b) = (self.value(scalar, depth - 1), self.value(scalar, depth / 2));
                self.operation(op, a, b)
            }
        };
        self.f.cast(value, scalar)
    }

    /// An operation, after the checks that it needs.
    fn operation(&mut self, op: Binary, a: Value, mut b: Value) -> Value {
        use Binary::*;
        let scalar = self.f.scalar(a);
        if matches!(op, Shl | Shr) {
            let count = self.f.cast(b, Scalar::U32);
            b = self
                .f
                .and(count, integer(Scalar::U32, (scalar.bits() - 1).into()));
        } else if op.divides() {
            let is_divisor = self.f.differs(b, integer(scalar, 0));
            self.check(is_divisor);
            let sides = [
                self.f.differs(a, integer(scalar, scalar.limits().0)),
                self.f.differs(b, integer(scalar, -1)),
            ];
            let fits = self.f.or(sides[0], sides[1]);
            scalar.is_signed().then(|| self.check(fits));
        }
        let is_own = [(DivCeil, false), (RemEuclid, true)]
            .iter()
            .all(|&(it, signed)| it != op || signed == scalar.is_signed());
        self.f.binary(if is_own { op } else { Rem }, a, b)
    }

    fn condition(&mut self, depth: usize) -> Value {
        if depth > 0 && self.random.below(3) == 0 {
            let (a, b) = (self.condition(depth - 1), self.condition(depth - 1));
            return self.f.binary(
                self.random.pick(&[Binary::And, Binary::And, Binary::Or]),
                a,
                b,
            );
        }
        let scalar = self.random.pick(&TYPES);
        let (a, b) = (self.value(scalar, depth.min(1)), self.value(scalar, 0));
        self.f.binary(
            self.random
                .pick(&[Binary::Lt, Binary::Lt, Binary::Le, Binary::Ne, Binary::Eq]),
            a,
            b,
        )
    }

    fn check(&mut self, ok: Value) {
        let site = self.f.new_site(Message::Text(""));
        self.f.emit(Op::Check(site), [ok]);
    }

    fn statement(&mut self, depth: usize) {
        let scalar = self.random.pick(&TYPES);
        match self.random.below(if depth == 0 { 8 } else { 13 }) {
            0 | 1 => Some(self.value(scalar, 2))
                .into_iter()
                .for_each(|it| self.values.push(it)),
            2 => _ = self.variable(scalar),
            3 if !self.variables.is_empty() => Some(self.random.pick(&self.variables))
                .into_iter()
                .for_each(|it| self.advance(it)),
            // A limit as small as the numbers shows a bound that is off by one.
            3 => {
                let mut sides = [self.value(scalar, 1), self.value(scalar, 0)];
                sides.rotate_left(self.random.below(2));
                let ok = self.f.at_most(sides[0], sides[1]);
                self.check(ok);
            }
            4..7 => {
                let index = self.value(Scalar::U64, 2);
                let inside = self.f.below(index, self.slice.1);
                self.check(inside);
                let address = self.f.offset(self.slice.0, index);
                let loaded = self.f.load(address);
                self.values
                    .extend((self.random.below(3) == 0).then_some(loaded));
            }
            7 => {
                let (test, body) = (self.condition(1), self.f.body);
                let jumps = self.loops.last().map_or([Op::Break(body); 2], |&it| {
                    [Op::Break(it), Op::Continue(it)]
                });
                let jump = self.random.pick(&jumps);
                self.f.jump_if(test, |f| _ = f.emit(jump, []));
            }
            8 | 9 => {
                let test = self.condition(2);
                let branch = self.f.emit(Op::If, [test]);
                self.f.insts[branch].regions =
                    Vec::from([0, 1].map(|_| self.region(depth - 1, Op::Break(branch), |_| {})));
            }
            10 | 11 => {
                let (start, end, step) = (
                    self.value(scalar, 0),
                    self.value(scalar, 1),
                    self.value(Scalar::U64, 0),
                );
                let step = if self.random.below(2) == 0 {
                    size(1)
                } else {
                    self.f.max(step, size(1))
                };
                let counting = Counting {
                    inclusive: self.random.below(4) == 0,
                    ..Counting::default()
                };
                let each = self.f.emit(Op::For(counting), [start, end, step]);
                let counter = self.f.add_param(each, Ty::Scalar(scalar), "");
                self.body(each, depth, |this| this.values.push(counter));
            }
            _ => {
                let variable = self.variable(scalar);
                let each = self.f.emit(Op::Loop(false), []);
                self.body(each, depth, |this| {
                    let mut sides = [this.f.load(variable), this.value(scalar, 0)];
                    this.values.push(sides[0]);
                    sides.rotate_left(this.random.below(2));
                    let is_done = this.f.at_most(sides[0], sides[1]);
                    this.f.jump_if(is_done, |f| _ = f.emit(Op::Break(each), []));
                    this.advance(variable);
                });
            }
        }
    }

    fn body(&mut self, each: Inst, depth: usize, first: impl FnOnce(&mut Self)) {
        self.loops.push(each);
        self.f.insts[each].regions = vec![self.region(depth - 1, Op::Continue(each), first)];
        self.loops.pop();
    }

    fn variable(&mut self, scalar: Scalar) -> Value {
        let (first, address) = (
            self.value(scalar, 1),
            self.f.new_object("", Ty::Scalar(scalar), Home::Local),
        );
        self.f.emit(Op::Store, [address, first]);
        self.variables.push(address);
        address
    }

    fn advance(&mut self, address: Value) {
        let old = self.f.load(address);
        let scalar = self.f.scalar(old);
        let new = match self.random.below(8) {
            0 => self.value(scalar, 2),
            6 | 7 => {
                use Binary::*;
                let (by, limit) = (self.value(scalar, 0), self.value(scalar, 0));
                match self.random.pick(&[Rem, RemEuclid, And, Min, Xor, Sub]) {
                    op @ (Xor | Sub) => self.operation(op, limit, old),
                    op => {
                        let moved = self.f.add(old, by);
                        self.operation(op, moved, limit)
                    }
                }
            }
            1 => self.f.binary(
                self.random.pick(&[Binary::Mul, Binary::Div]),
                old,
                integer(scalar, 2),
            ),
            _ => Some(self.value(scalar, 0))
                .map(|by| {
                    self.f.binary(
                        self.random.pick(&[Binary::Add, Binary::Add, Binary::Sub]),
                        old,
                        by,
                    )
                })
                .unwrap(),
        };
        self.f.emit(Op::Store, [address, new]);
    }
}
