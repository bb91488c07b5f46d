//! Statements, jumps, and the points where paths meet.
//!
//! Paths leave their value in a variable, which the `promote` pass turns into results.

use super::iter::Hints;
use super::value::{Sym, Val};
use super::{Flow, Label, Lower, Stop, unit};
use crate::compiler::ir::{Home, Inst, Op, Value, truth};
use crate::lang::tree::{self, At, Expr as E, LabelId, Pat};
use crate::lang::ty::{Kind, Ty};

/// An instruction that can be left, and the variable that has its value.
pub struct Join {
    pub inst: Inst,
    pub is_reached: bool,
    result: Option<Value>,
    /// While every path has given a reference to an array: the same as a slice, which a later one may give.
    as_slice: Option<Value>,
    /// Set where the type is known beforehand.
    pub ty: Option<Ty>,
    /// Whether a path gives `None` without knowing of what.
    gives_none: bool,
    /// Whether a `?` leaves it, so that it doesn't give `()`.
    is_option: bool,
}

/// What `break` leaves, and the loop that `continue` repeats or the block that it leaves.
#[derive(Clone, Copy)]
pub struct Targets {
    pub exit: Label,
    pub next: Label,
}

/// A part of a branch that gives a value.
pub type Arm<'a> = &'a mut dyn FnMut(&mut Lower) -> Flow<Val>;

impl Lower {
    pub(super) fn statements(&mut self, stmts: &[(At, tree::Stmt)]) -> Flow<Sym> {
        for (at, stmt) in stmts {
            self.go_to(*at);
            match stmt {
                tree::Stmt::Let(pat, ty, value, otherwise) => {
                    self.let_statement(pat, *ty, *value, *otherwise)?
                }
                tree::Stmt::Effect(effect) => drop(self.value(effect)?),
                tree::Stmt::Tail(tail) => return self.value(tail),
            }
        }
        Ok(unit().into())
    }

    pub(super) fn join_at(&mut self, inst: Inst) -> Label {
        self.joins.push(Join {
            inst,
            is_reached: false,
            result: None,
            as_slice: None,
            ty: None,
            gives_none: false,
            is_option: false,
        });
        self.joins.len() - 1
    }

    pub(super) fn new_join(&mut self, op: Op, args: &[Value]) -> Label {
        let inst = self.create(op, args.to_vec());
        self.join_at(inst)
    }

    pub(super) fn end_with<T>(&mut self, jump: Op) -> Flow<T> {
        self.emit(jump, []);
        Err(Stop::Diverged)
    }

    /// Leaves `join` with a value. `()` stands for `None` where other paths give an `Option`.
    pub(super) fn jump<T>(&mut self, join: Label, val: Val) -> Flow<T> {
        let (ty, own) = (self.type_of(&val), &mut self.joins[join]);
        own.is_reached = true;
        if ty.is_unit() {
            own.gives_none = true;
        } else {
            let is_array = matches!(&ty, Ty::Pointer(to) if matches!(**to, Ty::Array(..)));
            match &own.ty {
                None if is_array => {
                    let slice = Ty::slice(ty.part(0).part(0).clone());
                    own.as_slice = Some(self.f.new_object("", slice, Home::Local));
                }
                Some(known) if *known != ty && (is_array || ty.kind() == Some(Kind::Slice)) => {
                    if let Some(slice) = own.as_slice.take() {
                        (own.result, own.ty) = (Some(slice), Some(self.f.pointee(slice)));
                    }
                }
                _ => {}
            }
            let ty = own.ty.get_or_insert(ty).clone();
            let result =
                *(own.result).get_or_insert_with(|| self.f.new_object("", ty, Home::Local));
            for address in [result].into_iter().chain(own.as_slice) {
                self.assign(address, val.clone())?;
            }
        }
        self.end_with(Op::Break(self.joins[join].inst))
    }

    /// The region of a path that ends by leaving `join` with its value.
    pub(super) fn region(&mut self, join: Label, path: Arm) -> Flow<Vec<Inst>> {
        Ok(self
            .nested(|this| path(this).and_then(|val| this.jump::<()>(join, val)))?
            .0)
    }

    /// Emits the instruction of `join`, and gives its value.
    pub(super) fn finish(&mut self, join: Label, regions: Vec<Vec<Inst>>) -> Flow<Val> {
        let Join { inst, result, .. } = self.joins[join];
        if let Some(result) = result.filter(|_| self.joins[join].gives_none) {
            let none = self.f.pointee(result);
            let none = self.zeros(&none);
            self.write(result, &none);
        }
        self.insts[inst].regions = regions;
        self.push(inst);
        match (result, &self.joins[join]) {
            (
                _,
                Join {
                    is_reached: false, ..
                },
            ) => self.end_with(Op::Unreachable),
            (Some(result), _) => Ok(self.read(result)),
            (None, Join { ty: Some(ty), .. }) => Ok(self.zeros(&ty.clone())),
            // For a `None` of no known type, this will do only if nothing uses it.
            (None, own) => {
                self.lacks_type |= own.is_option;
                Ok(unit())
            }
        }
    }

    pub(super) fn either(&mut self, test: Value, then: Arm, otherwise: Arm) -> Flow<Val> {
        match test.known().filter(|_| !self.keeps_dead_code) {
            Some(0) => otherwise(self),
            Some(_) => then(self),
            None => self.branch(test, then, otherwise),
        }
    }

    /// As `either`, but both arms are lowered even if the test is a constant.
    pub(super) fn branch(&mut self, test: Value, then: Arm, otherwise: Arm) -> Flow<Val> {
        let join = self.new_join(Op::If, &[test]);
        let arms = vec![self.region(join, then)?, self.region(join, otherwise)?];
        self.finish(join, arms)
    }

    /// Runs `then` if `test` holds.
    pub(super) fn when(
        &mut self,
        test: Value,
        then: &mut dyn FnMut(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let then: Arm = &mut |this| then(this).map(|()| unit());
        self.either(test, then, &mut |_| Ok(unit())).map(drop)
    }

    /// Leaves a loop unless `test` holds.
    pub(super) fn leave_unless(&mut self, test: Value, exit: Label) -> Flow<()> {
        let fails = self.not(test);
        self.when(fails, &mut |this| this.jump(exit, unit()))
    }

    /// `a && b`, where `b` is evaluated only if `a` holds.
    pub(super) fn and_then(
        &mut self,
        a: Value,
        b: &mut dyn FnMut(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let both = self.either(a, &mut |this| b(this).map(Val::One), &mut |_| {
            Ok(truth(false).into())
        })?;
        self.one(&both)
    }

    pub(super) fn short_circuit(&mut self, left: &E, right: &E, stops_at: bool) -> Flow<Val> {
        let left = self.scalar_expr(left)?;
        let (stop, go_on): (Arm, Arm) = (&mut |_| Ok(truth(stops_at).into()), &mut |this| {
            this.expr(right)
        });
        match stops_at {
            true => self.either(left, stop, go_on),
            false => self.either(left, go_on, stop),
        }
    }

    /// Runs `body`, from which a jump to `join`, a block, may leave with a value.
    pub(super) fn breakable(
        &mut self,
        join: Label,
        body: impl FnOnce(&mut Self) -> Flow<Sym>,
    ) -> Flow<Sym> {
        let (mut region, sym) = self.nested(body)?;
        if !self.joins[join].is_reached {
            self.extend(region);
            return sym.ok_or(Stop::Diverged);
        }
        if let Some(sym) = sym {
            region.extend(self.region(join, &mut |this| this.data(sym.clone()))?);
        }
        self.finish(join, vec![region]).map(Sym::Data)
    }

    pub(super) fn labelled(&mut self, id: LabelId, body: &E) -> Flow<Sym> {
        let exit = self.new_join(Op::Block, &[]);
        self.frame.labels.insert(id, Targets { exit, next: exit });
        self.breakable(exit, |this| this.value(body))
    }

    /// Emits a loop that runs `body` until that leaves it.
    pub(super) fn forever(
        &mut self,
        body: impl FnOnce(&mut Self, Targets) -> Flow<()>,
    ) -> Flow<Val> {
        let exit = self.new_join(Op::Loop(false), &[]);
        let (region, _) = self.nested(|this| {
            body(this, Targets { exit, next: exit })?;
            this.next_iteration::<()>(exit)
        })?;
        self.finish(exit, vec![region])
    }

    pub(super) fn repeat_while(
        &mut self,
        id: LabelId,
        condition: Option<&E>,
        body: &E,
    ) -> Flow<Val> {
        self.forever(|this, targets| {
            this.frame.labels.insert(id, targets);
            (condition.iter())
                .try_for_each(|condition| this.stay_while(condition, targets.exit))?;
            this.value(body).map(drop)
        })
    }

    pub(super) fn for_loop(
        &mut self,
        id: LabelId,
        pat: &Pat,
        items: &E,
        body: &E,
        unroll: Option<usize>,
    ) -> Flow<Val> {
        let items = self.value(items).and_then(|items| self.iterator(items))?;
        let unroll = unroll
            .map(|id| self.scalar_expr(&E::Item(id)))
            .transpose()?;
        let hints = Hints {
            unroll: unroll.and_then(Value::known).map(|it| it.min(1024) as u32),
            reversed: None,
        };
        self.drive(&items, hints, &mut |this, item, targets| {
            this.frame.labels.insert(id, targets);
            this.bind_pattern(pat, item.into())?;
            this.value(body).map(drop)
        })?;
        Ok(unit())
    }

    fn targets(&self, id: LabelId) -> Flow<Targets> {
        (self.frame.labels.get(&id)).map_or_else(|| self.unsupported(), |&it| Ok(it))
    }

    pub(super) fn break_to(&mut self, id: LabelId, value: Option<&E>) -> Flow<Val> {
        let val = self.optional(value)?;
        self.jump(self.targets(id)?.exit, val)
    }

    pub(super) fn continue_to(&mut self, id: LabelId) -> Flow<Val> {
        self.next_iteration(self.targets(id)?.next)
    }

    pub(super) fn next_iteration<T>(&mut self, next: Label) -> Flow<T> {
        match self.joins[next].inst {
            inst if self.insts[inst].op.is_loop() => self.end_with(Op::Continue(inst)),
            _ => self.jump(next, unit()),
        }
    }

    pub(super) fn question_mark(&mut self, option: &E) -> Flow<Val> {
        let option = self.expr(option)?;
        let (is_some, payload) = self.unpack(&option)?;
        self.joins[self.frame.exit].is_option = true;
        self.leave_unless(is_some, self.frame.exit)?;
        Ok(payload)
    }
}
