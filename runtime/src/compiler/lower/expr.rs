//! The dispatch over expressions, and those that build values or messages.

use super::value::{Sym, Val};
use super::{Flow, Lower, Stop, unit};
use crate::base::abi::MESSAGE_WORDS;
use crate::compiler::ir::{Home, Op, Value, size, truth};
use crate::compiler::site::Message;
use crate::lang::facts::Fact;
use crate::lang::tree::{self, At, Expr as E, FactId};
use crate::lang::ty::{Kind, Scalar, Ty};

/// A loop that makes an array of up to this many elements is unrolled, to keep it in registers.
const MAX_UNROLLED: usize = 32;

impl Lower {
    pub(super) fn expr(&mut self, tree: &E) -> Flow<Val> {
        let sym = self.value(tree)?;
        self.data(sym)
    }

    /// An expression that gives a number or a `bool`.
    pub(super) fn scalar_expr(&mut self, tree: &E) -> Flow<Value> {
        let val = self.expr(tree)?;
        self.one(&val)
    }

    pub(super) fn optional(&mut self, tree: Option<&E>) -> Flow<Val> {
        tree.map_or(Ok(unit()), |tree| self.expr(tree))
    }

    pub(super) fn value(&mut self, tree: &E) -> Flow<Sym> {
        self.deeper(1, |this| this.dispatch(tree))
    }

    pub(super) fn values(&mut self, trees: &[E]) -> Flow<Vec<Sym>> {
        trees.iter().map(|tree| self.value(tree)).collect()
    }

    fn exprs<'t>(&mut self, trees: impl IntoIterator<Item = &'t E>) -> Flow<Vec<Val>> {
        trees.into_iter().map(|tree| self.expr(tree)).collect()
    }

    fn dispatch(&mut self, tree: &E) -> Flow<Sym> {
        let data = match *tree {
            E::Local(_) | E::Field(..) | E::Index(..) | E::Deref(_) => {
                return self.read_named(tree);
            }
            E::Borrow(place, mutable) => return self.reference(place, mutable),
            E::Item(id) => return self.item(id),
            E::Text(text) => return Ok(Sym::Text(text)),
            E::Range(start, end, inclusive) => return self.range(start, end, inclusive),
            E::Call(callee, args, at) => return self.call(callee, args, at),
            E::Method(id, args, at) => return self.method(id, args, at),
            E::Closure(tree) => return self.closure(tree),
            E::Block(stmts) => return self.statements(stmts),
            E::Labelled(id, body) => return self.labelled(id, body),
            E::Tuple(fields) => self.exprs(fields).map(|fields| self.tuple(fields)),
            E::Array(elements, ty) => self.array(elements, ty),
            E::Repeat(element, ty) => self.repeat(element, ty),
            E::Construct(variant, ty, fields, base) => self.record(variant, ty, fields, base),
            E::Cast(operand, ty) => self.conversion(operand, ty),
            E::Unary(op, operand, id) => self.unary(op, operand, id),
            E::Binary(op, left, right, id, at) => self.infix(op, left, right, id, at),
            E::And(left, right) => self.short_circuit(left, right, false),
            E::Or(left, right) => self.short_circuit(left, right, true),
            E::Assign(place, value) => self.assignment(place, value),
            E::Compound(op, place, value, id, at) => self.compound(op, place, value, id, at),
            E::If(condition, then, otherwise) => self.conditional(condition, then, otherwise),
            E::Let(..) => self.unsupported(),
            E::Match(scrutinee, arms) => self.match_arms(scrutinee, arms),
            E::Loop(id, body) => self.repeat_while(id, None, body),
            E::While(id, condition, body) => self.repeat_while(id, Some(condition), body),
            E::For(id, pat, items, body, unroll) => self.for_loop(id, pat, items, body, unroll),
            E::Break(id, value) => self.break_to(id, value),
            E::Continue(id) => self.continue_to(id),
            E::Return(value) => self
                .optional(value)
                .and_then(|val| self.jump(self.frame.exit, val)),
            E::Try(option) => self.question_mark(option),
            E::Print(id, args, at) => self.message(id, args, at, false),
            E::Panic(id, args, at) => self.message(id, args, at, true),
        };
        data.map(Sym::Data)
    }

    fn read_named(&mut self, tree: &E) -> Flow<Sym> {
        Ok(match self.named(tree, false)? {
            Ok(path) => self.read_place(&path.place).into(),
            Err(other) => self.copy(other),
        })
    }

    fn item(&mut self, id: FactId) -> Flow<Sym> {
        let definition = self.frame.definition.clone();
        match &definition.facts[id] {
            Fact::Constant(ty, data) => self.usable(ty).map(|()| self.constant(ty, data).into()),
            Fact::Callee(callee) => Ok(Sym::Function(callee.clone())),
            _ => self.unsupported(),
        }
    }

    fn reference(&mut self, place: &E, mutable: bool) -> Flow<Sym> {
        match self.named(place, mutable)? {
            Ok(path) => Ok(self.borrow(&path.place).into()),
            Err(Sym::Closure(closure, _)) => Ok(Sym::Closure(closure, true)),
            Err(function @ Sym::Function(_)) => Ok(function),
            Err(Sym::Iter(iter)) => self.resumable("", iter).map(Sym::Iter),
            Err(other) => self.data(other).map(Sym::Data),
        }
    }

    fn range(&mut self, start: Option<&E>, end: Option<&E>, inclusive: bool) -> Flow<Sym> {
        if let (Some(start), Some(end)) = (start, end) {
            let ends = self.exprs([start, end])?;
            return Ok(
                Val::Parts(Ty::range(self.type_of(&ends[0]), inclusive), ends.into()).into(),
            );
        }
        let mut bound = |tree: Option<&E>| tree.map(|tree| self.scalar_expr(tree)).transpose();
        Ok(Sym::Open(bound(start)?, bound(end)?, inclusive))
    }

    fn array(&mut self, elements: &[E], ty: FactId) -> Flow<Val> {
        let ty = self.type_fact(ty)?;
        let element = |tree| self.expr(tree).and_then(|val| self.coerce(val, ty.part(0)));
        let elements = elements.iter().map(element).collect::<Flow<_>>()?;
        Ok(Val::Parts(ty, elements))
    }

    fn repeat(&mut self, element: &E, ty: FactId) -> Flow<Val> {
        let (ty, element) = (self.type_fact(ty)?, self.expr(element)?);
        match self.coerce(element, ty.part(0))? {
            Val::One(Value::Const(_, 0)) | Val::Zero(_) => Ok(Val::Zero(ty)),
            element if ty.parts() <= 4 => {
                Ok(Val::Parts(ty.clone(), vec![element; ty.parts()].into()))
            }
            element => self.array_from(ty.parts(), &mut |_, _| Ok(element.clone())),
        }
    }

    /// An array of `len` elements, each made from its index by `element`.
    pub(super) fn array_from(
        &mut self,
        len: usize,
        element: &mut dyn FnMut(&mut Self, Value) -> Flow<Val>,
    ) -> Flow<Val> {
        let mut array = None;
        self.count_to(
            size(len),
            (len <= MAX_UNROLLED).then_some(0),
            &mut |this, index| {
                let val = element(this, index)?;
                let ty = Ty::array(this.type_of(&val), len);
                let whole = *array.insert(this.new_object("", ty, Home::Temporary));
                let address = this.element(whole, index);
                this.assign(address, val)
            },
        )?;
        array.map_or_else(|| self.never_made(), |it| Ok(Val::Stored(it)))
    }

    fn record(
        &mut self,
        variant: tree::Variant,
        ty: FactId,
        given: &[(&str, E)],
        base: Option<&E>,
    ) -> Flow<Val> {
        let ty = self.type_fact(ty)?;
        let variant = self.variant(variant, &ty)?;
        let values = self.exprs(given.iter().map(|(_, value)| value))?;
        let base = base.map(|base| self.expr(base)).transpose()?;
        let own = ty.fields_of(variant).map(|index| {
            let (name, field) = &ty.fields()[index];
            match (given.iter().position(|(own, _)| own == name), &base) {
                (Some(position), _) => self.coerce(values[position].clone(), field),
                (None, Some(base)) => Ok(self.part(base, index)),
                (None, None) => self.unsupported(),
            }
        });
        let own = own.collect::<Flow<_>>()?;
        Ok(self.construct(&ty, variant, own))
    }

    pub(super) fn variant(&self, variant: tree::Variant, ty: &Ty) -> Flow<usize> {
        let found = match variant {
            tree::Variant::Only => Some(0),
            tree::Variant::Named(_) if ty.kind() == Some(Kind::Struct) => Some(0),
            tree::Variant::Named(name) => ty.variants().iter().position(|it| it.name == name),
            tree::Variant::Resolved(id) => match self.fact(id) {
                Fact::Variant(found) => *found,
                _ => None,
            },
        };
        let unknown = || format!("this variant of `{ty}` can't be told; it may hold no reference");
        found.map_or_else(|| self.refuse(unknown()), Ok)
    }

    fn conversion(&mut self, operand: &E, ty: FactId) -> Flow<Val> {
        let (mut val, to) = (self.expr(operand)?, self.type_fact(ty)?);
        let Some(scalar) = to.scalar() else {
            return self.coerce(val, &to);
        };
        if self.type_of(&val).kind() == Some(Kind::Enum) {
            val = self.part(&val, 0);
        }
        self.one(&val).map(|value| self.cast(value, scalar).into())
    }

    fn assignment(&mut self, place: &E, value: &E) -> Flow<Val> {
        let (val, path) = (self.expr(value)?, self.path(place, true)?);
        let address = self.destination(&path.place)?;
        self.end_loans(&path);
        self.assign(address, val).map(|()| unit())
    }

    fn message(&mut self, id: FactId, args: &[E], at: At, panics: bool) -> Flow<Val> {
        let Fact::Message(format) = self.fact(id) else {
            return self.unsupported();
        };
        let (format, values, mut words) = (format.clone(), self.exprs(args)?, Vec::new());
        self.go_to(at);
        (values.iter()).try_for_each(|val| self.flatten(val, &mut words))?;
        let message = Message::Format(format, values.iter().map(|it| self.type_of(it)).collect());
        if panics {
            self.check(truth(false), message, &words);
            self.emit(Op::Unreachable, []);
            return Err(Stop::Diverged);
        }
        let site = self.new_site(message);
        self.emit(Op::Print(site), words);
        Ok(unit())
    }

    /// Adds the scalars of a value to a message.
    fn flatten(&mut self, val: &Val, words: &mut Vec<Value>) -> Flow<()> {
        let ty = self.type_of(val);
        match *val {
            Val::One(address) if self.is_pointer(address) => {
                let inner = self.read(address);
                self.flatten(&inner, words)
            }
            Val::One(_) if words.len() == MESSAGE_WORDS => self.refuse(format!(
                "a message can show {MESSAGE_WORDS} numbers; print the rest in another"
            )),
            Val::One(value) => {
                let bits = self.bits(value);
                words.push(self.cast(bits, Scalar::U64));
                Ok(())
            }
            // The reference in a `None` points nowhere.
            _ if ty.kind().is_some_and(|kind| kind != Kind::Tuple) && ty.has_pointer() => self
                .refuse(format!(
                    "a message can't show the reference in `{ty}`; copy the value out"
                )),
            _ => (0..ty.parts()).try_for_each(|index| {
                let part = self.part(val, index);
                self.deeper(1, |this| this.flatten(&part, words))
            }),
        }
    }
}
