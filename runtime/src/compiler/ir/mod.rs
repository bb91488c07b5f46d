//! The intermediate representation: one function in structured SSA form.
//!
//! A value is a number, a `bool` or a pointer, and is defined once. Anything larger is several values,
//! or lies in an [`Object`]. Branches and loops are instructions that hold regions, and a region ends
//! in a jump to one of the instructions around it, which hands over that instruction's results.

mod arena;
mod build;
mod edit;
mod evaluate;
mod flow;
mod fold;
mod op;
mod print;
mod subject;
mod verify;

use std::sync::Arc;

pub use self::arena::{Arena, Inst, Object, Origin, SiteId, Table, Var};
pub use self::build::{integer, number, size, truth};
pub use self::edit::Copier;
pub use self::evaluate::evaluate;
pub use self::flow::Sources;
pub use self::op::{Binary, Counting, Id, Op};
pub use self::verify::verify;
use super::site::{Location, Site};
use crate::lang::ty::{Data, Scalar, Ty};

/// A kernel, with everything that it calls inlined.
#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub params: Vec<Param>,
    /// The positions of those that the kernel is to be specialized for.
    pub specialized: Vec<usize>,
    /// The arguments that are one in most launches: the stride of each tensor's last axis, and whether
    /// each matrix's rows are aligned.
    pub usually_one: Vec<Var>,
    /// The bytes that tiles take at the start of the dynamic shared memory, and their stages' barriers.
    pub tile_shared: usize,
    pub tile_stages: usize,
    /// The block's shape, if the kernel declares it.
    pub block: Option<[u32; 3]>,
    /// How many of the grid's threads along x one of a GPU's stands for.
    pub widened: usize,
    /// That many times fewer blocks run, but not fewer than this.
    pub kept_blocks: usize,
    /// An [`Op::Block`]. To leave it is to return.
    pub body: Inst,
    pub insts: Arena<Inst, InstData>,
    pub vars: Arena<Var, VarData>,
    pub objects: Arena<Object, ObjectData>,
    pub origins: Arena<Origin, OriginData>,
    pub sites: Arena<SiteId, Site>,
    /// The region that is being built, and the origin that new instructions get.
    cursor: Vec<Inst>,
    pub origin: Origin,
}

/// One of the values that a launch passes. A slice is two: its address, and then its length.
#[derive(Clone)]
pub struct Param {
    pub name: String,
    pub ty: Ty,
    pub read_only: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Value {
    /// A type and a bit pattern.
    Const(Scalar, u64),
    Var(Var),
}

#[derive(Clone)]
pub struct VarData {
    /// A scalar or a pointer.
    pub ty: Ty,
    /// The user's name for it, or nothing.
    pub name: &'static str,
    pub def: Def,
}

/// Where a variable comes from. All but results and parameters can be used anywhere.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Def {
    Result(Inst),
    /// A loop's counter, or a value that it carries from one iteration to the next.
    Param(Inst),
    /// A scalar among [`Function::params`].
    Argument(usize),
    /// For a buffer and for dynamic shared memory, the address of the first element.
    Address(Object),
    Null,
    /// A pass has replaced it. No instruction names it once that pass has ended.
    Alias(Value),
}

#[derive(Clone)]
pub struct InstData {
    pub op: Op,
    pub args: Vec<Value>,
    pub results: Vec<Var>,
    /// For a loop: the variables that each iteration starts with.
    pub params: Vec<Var>,
    pub regions: Vec<Vec<Inst>>,
    /// For a loop: whether it is the copy that runs when a test ahead of it fails.
    pub is_slow_path: bool,
    pub origin: Origin,
}

/// A piece of memory.
#[derive(Clone)]
pub struct ObjectData {
    pub name: &'static str,
    pub ty: Ty,
    pub home: Home,
    pub origin: Origin,
}

#[derive(Clone, PartialEq)]
pub enum Home {
    /// A thread's own variable.
    Local,
    /// A thread's own copy of a value, which is written only as it is made.
    Temporary,
    Shared,
    DynamicShared,
    /// Shared memory that is lent for tiles, from this byte on.
    Tiles(usize),
    /// A constant that the host has evaluated.
    Table(Arc<Data>),
    /// A struct or an array among [`Function::params`].
    Argument(usize),
    /// The elements of a slice among [`Function::params`].
    Buffer(usize),
}

/// A place in the Rust source, and the call through which it was inlined.
#[derive(Clone, Copy)]
pub struct OriginData {
    pub location: Location,
    pub caller: Option<Origin>,
}

impl Value {
    pub fn var(self) -> Option<Var> {
        match self {
            Value::Var(var) => Some(var),
            Value::Const(..) => None,
        }
    }

    /// The value of an integer or `bool` constant.
    pub fn known(self) -> Option<i128> {
        match self {
            Value::Const(scalar, bits) if !scalar.is_float() => Some(scalar.value(bits)),
            _ => None,
        }
    }
}

impl From<Var> for Value {
    fn from(var: Var) -> Value {
        Value::Var(var)
    }
}

impl Function {
    pub fn ty(&self, value: Value) -> Ty {
        match value {
            Value::Const(scalar, _) => Ty::Scalar(scalar),
            Value::Var(var) => self.vars[var].ty.clone(),
        }
    }

    /// The type of a number or a `bool`. A pointer counts as a `u64`.
    pub fn scalar(&self, value: Value) -> Scalar {
        match value {
            Value::Const(scalar, _) => scalar,
            Value::Var(var) => self.vars[var].ty.scalar().unwrap_or(Scalar::U64),
        }
    }

    pub fn is_pointer(&self, value: Value) -> bool {
        (value.var()).is_some_and(|var| matches!(self.vars[var].ty, Ty::Pointer(_)))
    }

    /// Whether this is an integer or a `bool`.
    pub fn is_integral(&self, value: Value) -> bool {
        !self.is_pointer(value) && !self.scalar(value).is_float()
    }

    /// The type that a pointer points to.
    pub fn pointee(&self, pointer: Value) -> Ty {
        self.ty(pointer).element().cloned().unwrap_or_else(Ty::unit)
    }

    /// The operation and the operands that give a value.
    pub fn def(&self, value: Value) -> Option<(Op, &[Value])> {
        match self.vars[value.var()?].def {
            Def::Result(inst) => Some((self.insts[inst].op, &self.insts[inst].args)),
            _ => None,
        }
    }

    /// The object that a pointer leads into, unless that is chosen at run time.
    pub fn root(&self, mut pointer: Value) -> Option<Object> {
        while let Some((Op::Field(_) | Op::Element | Op::Offset | Op::Claim, args)) =
            self.def(pointer)
        {
            pointer = args[0];
        }
        match self.vars[pointer.var()?].def {
            Def::Address(object) => Some(object),
            _ => None,
        }
    }

    pub fn home(&self, pointer: Value) -> Option<&Home> {
        self.root(pointer).map(|object| &self.objects[object].home)
    }

    /// Whether nothing writes during the launch where a pointer leads.
    pub fn is_constant(&self, pointer: Value) -> bool {
        match self.home(pointer) {
            Some(Home::Table(_) | Home::Argument(_)) => true,
            Some(&Home::Buffer(position)) => self.params[position].read_only,
            _ => false,
        }
    }

    /// Whether a pointer leads to a known part of an argument.
    pub fn is_argument(&self, pointer: Value) -> bool {
        matches!(self.home(pointer), Some(Home::Argument(_))) && self.path(pointer).is_some()
    }

    /// Whether no other thread can reach where a pointer leads.
    pub fn is_private(&self, pointer: Value) -> bool {
        matches!(self.home(pointer), Some(Home::Local | Home::Temporary))
    }

    /// A pointer's object and the fields and elements that lead from that, if all are constant.
    pub fn path(&self, mut pointer: Value) -> Option<(Object, Vec<usize>)> {
        let mut steps = Vec::new();
        while let Some((op, args)) = self.def(pointer) {
            steps.push(match op {
                Op::Field(index) => index,
                Op::Element => {
                    let Ty::Array(_, len) = self.pointee(args[0]) else {
                        return None;
                    };
                    usize::try_from(args[1].known()?)
                        .ok()
                        .filter(|&it| it < len)?
                }
                _ => return None,
            });
            pointer = args[0];
        }
        steps.reverse();
        Some((self.root(pointer)?, steps))
    }

    pub fn location(&self, origin: Origin) -> Location {
        self.origins[origin].location
    }

    /// Every instruction inside `inst`, and `inst` itself, outer before inner.
    pub fn within(&self, inst: Inst) -> impl Iterator<Item = Inst> {
        let mut open = vec![inst];
        std::iter::from_fn(move || {
            let next = open.pop()?;
            open.extend(self.insts[next].regions.iter().flatten().rev());
            Some(next)
        })
    }

    /// Every instruction, in the order of the text.
    pub fn all(&self) -> impl Iterator<Item = Inst> {
        self.within(self.body)
    }
}
