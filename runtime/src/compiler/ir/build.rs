//! Adds instructions at the cursor, folding what is plain to see.

use super::{Arena, Binary, Def, Function, Home, Id, Inst, InstData, ObjectData, Op, OriginData};
use super::{Origin, SiteId, Value, Var, VarData};
use crate::compiler::site::{Location, Message, Site};
use crate::lang::ty::{Scalar, Ty};

pub fn integer(scalar: Scalar, value: i128) -> Value {
    Value::Const(scalar, scalar.wrap(value))
}

pub fn size(value: usize) -> Value {
    Value::Const(Scalar::U64, value as u64)
}

pub fn truth(value: bool) -> Value {
    Value::Const(Scalar::Bool, value.into())
}

/// A number of any type. `value` must be exact in it.
pub fn number(scalar: Scalar, value: f64) -> Value {
    let bits = match scalar {
        Scalar::F16 => half::f16::from_f64(value).to_bits().into(),
        Scalar::Bf16 => half::bf16::from_f64(value).to_bits().into(),
        Scalar::F32 => (value as f32).to_bits().into(),
        Scalar::F64 => value.to_bits(),
        _ => scalar.wrap(value as i128),
    };
    Value::Const(scalar, bits)
}

impl Function {
    /// A function whose body has no region yet.
    pub fn new(name: String, location: Location) -> Function {
        let mut function = Function {
            name,
            params: Vec::new(),
            usually_one: Vec::new(),
            tile_shared: 0,
            tile_stages: 0,
            block: None,
            specialized: Vec::new(),
            widened: 1,
            kept_blocks: 0,
            body: Inst(0),
            insts: Arena::default(),
            vars: Arena::default(),
            objects: Arena::default(),
            origins: Arena::default(),
            sites: Arena::default(),
            cursor: Vec::new(),
            origin: Origin(0),
        };
        let caller = None;
        function.origins.add(OriginData { location, caller });
        function.create(Op::Block, Vec::new());
        function
    }

    pub fn new_var(&mut self, ty: Ty, name: &'static str, def: Def) -> Var {
        self.vars.add(VarData { ty, name, def })
    }

    /// Makes an object, and gives its address.
    pub fn new_object(&mut self, name: &'static str, ty: Ty, home: Home) -> Value {
        let (pointer, origin) = (Ty::pointer(ty.clone()), self.origin);
        let object = self.objects.add(ObjectData {
            name,
            ty,
            home,
            origin,
        });
        self.new_var(pointer, "", Def::Address(object)).into()
    }

    pub fn new_site(&mut self, message: Message) -> SiteId {
        let origin = self.origin;
        self.sites.add(Site { origin, message })
    }

    /// An instruction that is in no region yet.
    pub fn create(&mut self, op: Op, args: Vec<Value>) -> Inst {
        self.insts.add(InstData {
            op,
            args,
            results: Vec::new(),
            params: Vec::new(),
            regions: Vec::new(),
            is_slow_path: false,
            origin: self.origin,
        })
    }

    pub fn add_result(&mut self, inst: Inst, ty: Ty, name: &'static str) -> Value {
        let var = self.new_var(ty, name, Def::Result(inst));
        self.insts[inst].results.push(var);
        var.into()
    }

    pub fn add_param(&mut self, inst: Inst, ty: Ty, name: &'static str) -> Value {
        let var = self.new_var(ty, name, Def::Param(inst));
        self.insts[inst].params.push(var);
        var.into()
    }

    pub fn push(&mut self, inst: Inst) {
        self.cursor.push(inst);
    }

    pub fn extend(&mut self, insts: impl IntoIterator<Item = Inst>) {
        self.cursor.extend(insts);
    }

    /// Makes `region` the one that is being built, and gives the one that was.
    pub fn switch_to(&mut self, region: Vec<Inst>) -> Vec<Inst> {
        std::mem::replace(&mut self.cursor, region)
    }

    /// Collects what `build` adds.
    pub fn collect(&mut self, build: impl FnOnce(&mut Self)) -> Vec<Inst> {
        let outer = self.switch_to(Vec::new());
        build(self);
        self.switch_to(outer)
    }

    pub fn emit(&mut self, op: Op, args: impl Into<Vec<Value>>) -> Inst {
        let inst = self.create(op, args.into());
        self.push(inst);
        inst
    }

    /// Runs what `then` adds, which ends in a jump, if `test` holds.
    pub fn jump_if(&mut self, test: Value, then: impl FnOnce(&mut Self)) {
        let branch = self.emit(Op::If, [test]);
        let otherwise = vec![self.create(Op::Break(branch), Vec::new())];
        self.insts[branch].regions = vec![self.collect(then), otherwise];
    }

    /// The result of a pure operation or a load.
    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        self.fold(op, args).unwrap_or_else(|| {
            let (ty, inst) = (self.result_type(op, args), self.emit(op, args));
            self.add_result(inst, ty, "")
        })
    }

    pub(super) fn result_type(&self, op: Op, args: &[Value]) -> Ty {
        match op {
            Op::Id(..) => Ty::USIZE,
            Op::Binary(op) if op.compares() => Ty::BOOL,
            Op::Cast(scalar) | Op::Math(_, scalar) => Ty::Scalar(scalar),
            Op::Select => self.ty(args[1]),
            Op::Field(index) => Ty::pointer(self.pointee(args[0]).fields()[index].1.clone()),
            Op::Element => Ty::pointer(self.pointee(args[0]).element().cloned().unwrap_or(Ty::U32)),
            Op::Load => self.pointee(args[0]),
            _ => self.ty(args[0]),
        }
    }

    /// The zero of a scalar or a pointer.
    pub fn zero(&mut self, ty: &Ty) -> Value {
        match ty.scalar() {
            Some(scalar) => Value::Const(scalar, 0),
            None => self.new_var(ty.clone(), "", Def::Null).into(),
        }
    }

    /// A constant of the same type as `value`.
    pub fn like(&self, value: Value, constant: i128) -> Value {
        match self.scalar(value) {
            float if float.is_float() => number(float, constant as f64),
            other => integer(other, constant),
        }
    }

    pub fn id(&mut self, id: Id, axis: usize) -> Value {
        self.op(Op::Id(id, axis), &[])
    }

    /// The thread's position in its block, x fastest.
    pub fn thread_rank(&mut self) -> Value {
        (0..3).rev().fold(size(0), |outer, axis| {
            let (count, own) = (self.id(Id::BlockDim, axis), self.id(Id::Thread, axis));
            let before = self.mul(outer, count);
            self.add(before, own)
        })
    }

    /// How many of the grid's blocks along x run, as a `u32`.
    pub fn running_blocks(&mut self) -> Value {
        let asked = self.id(Id::GridDim, 0);
        let asked = self.cast(asked, Scalar::U32);
        let [factor, kept] =
            [self.widened, self.kept_blocks].map(|it| self.like(asked, it as i128));
        let (needed, kept) = (
            self.binary(Binary::DivCeil, asked, factor),
            self.min(asked, kept),
        );
        self.max(needed, kept)
    }

    pub fn block_threads(&mut self) -> Value {
        (0..3).fold(size(1), |all, axis| {
            let count = self.id(Id::BlockDim, axis);
            self.mul(all, count)
        })
    }

    /// A half type has `+`, `-`, `*` and `/` of its own, and does the rest in `f32`.
    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        use Binary::*;
        let scalar = self.scalar(a);
        if !scalar.is_half() || matches!(op, Add | Sub | Mul | Div) {
            return self.op(Op::Binary(op), &[a, b]);
        }
        let [a, b] = [a, b].map(|side| self.cast(side, Scalar::F32));
        let wide = self.binary(op, a, b);
        match op.compares() {
            true => wide,
            false => self.cast(wide, scalar),
        }
    }

    /// A half type converts through `f32`.
    pub fn cast(&mut self, mut value: Value, to: Scalar) -> Value {
        let from = self.scalar(value);
        if from != to && (from.is_half() || to.is_half()) && to != Scalar::F32 {
            value = self.op(Op::Cast(Scalar::F32), &[value]);
        }
        self.op(Op::Cast(to), &[value])
    }

    /// A scalar's bit pattern, as the unsigned integer of its width.
    pub fn bits(&mut self, value: Value) -> Value {
        match self.scalar(value) {
            float if float.is_float() => self.op(Op::Math("to_bits", float.unsigned()), &[value]),
            other => self.cast(value, other.unsigned()),
        }
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.op(Op::Not, &[value])
    }

    pub fn select(&mut self, test: Value, then: Value, otherwise: Value) -> Value {
        self.op(Op::Select, &[test, then, otherwise])
    }

    pub fn load(&mut self, pointer: Value) -> Value {
        self.op(Op::Load, &[pointer])
    }

    pub fn element(&mut self, array: Value, index: Value) -> Value {
        self.op(Op::Element, &[array, index])
    }

    pub fn offset(&mut self, pointer: Value, by: Value) -> Value {
        self.op(Op::Offset, &[pointer, by])
    }
}

macro_rules! operators {
    ($($name:ident $op:ident)*) => {
        impl Function {
            $(pub fn $name(&mut self, a: Value, b: Value) -> Value {
                self.binary(Binary::$op, a, b)
            })*
        }
    };
}
operators!(add Add sub Sub mul Mul div Div rem Rem and And or Or min Min max Max);
operators!(equal Eq differs Ne below Lt at_most Le);
