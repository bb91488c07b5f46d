//! From the tree to the `ir`, by running the tree on symbolic values.
//!
//! Instructions are emitted in Rust's order of evaluation. A [`Place`](place::Place) is not a
//! [`Val`]: to read one is to emit a load, so a value never changes once it is made. Every helper,
//! closure and iterator is expanded where it is used.

mod binding;
mod call;
mod capture;
mod condition;
mod consume;
mod expr;
mod flow;
mod gpu;
mod integer;
mod iter;
mod kernel;
mod number;
mod operator;
mod option;
mod pattern;
mod place;
mod shuffle;
mod slice;
mod stream;
mod tensor;
mod tile;
mod value;

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::rc::{Rc, Weak};

use self::capture::{Loan, Snapshot};
use self::flow::{Join, Targets};
use self::place::Named;
use self::value::Val;
use super::ir::{Function, Inst, Object, Op, Origin, OriginData, Table, Value};
use super::site::{Location, Message, Refusal};
use crate::lang::Definition;
use crate::lang::facts::Fact;
use crate::lang::tree::{At, BindingId, CALLER, FactId, LabelId, line_and_column};
use crate::lang::ty::{Data, Kind, Ty};

/// How the refusal of a program that nests past the limit starts.
pub const TOO_DEEP: &str = "calls and expressions nest too deep here";
/// The most operations that a kernel may have, once its helpers are expanded.
const MAX_SIZE: usize = 1_000_000;

pub fn lower(kernel: Rc<Definition>, max_depth: usize) -> Result<Function, Refusal> {
    match attempt(kernel.clone(), max_depth, false) {
        // The only path that makes a value may be one that a constant rules out.
        (Err(_), true) => attempt(kernel, max_depth, true).0,
        (outcome, _) => outcome,
    }
}

/// Also says whether it met a value whose type nothing showed.
fn attempt(
    kernel: Rc<Definition>,
    max_depth: usize,
    keeps_dead_code: bool,
) -> (Result<Function, Refusal>, bool) {
    let (tree, (line, column)) = (kernel.tree, line_and_column(kernel.tree.at));
    let location = Location {
        file: tree.file,
        line,
        column,
    };
    let mut lower = Lower {
        f: Function::new(tree.name.to_owned(), location),
        frame: Frame::new(kernel, None, Vec::new()),
        joins: Vec::new(),
        keeps_dead_code,
        lacks_type: false,
        depth_left: max_depth,
        steps: 0,
        writes: 0,
        unchecked: 0,
        is_borrowed: Table::default(),
        helpers: HashMap::new(),
        tables: HashMap::new(),
        shared: HashMap::new(),
        dynamic_shared: None,
        tiles: Default::default(),
    };
    match lower.kernel() {
        Err(Stop::Refused(refusal)) => (Err(*refusal), lower.lacks_type),
        _ => (Ok(lower.f), lower.lacks_type),
    }
}

/// Why lowering gave no value.
enum Stop {
    /// The region has ended in a jump, so what follows is left out.
    Diverged,
    Refused(Box<Refusal>),
}

type Flow<T> = Result<T, Stop>;

/// An index into [`Lower::joins`].
type Label = usize;

struct Lower {
    f: Function,
    frame: Frame,
    joins: Vec<Join>,
    /// Whether the arm that a constant test rules out is lowered too, for the sake of its types.
    keeps_dead_code: bool,
    /// Whether it has met a value that no path makes, so that nothing shows its type.
    lacks_type: bool,
    depth_left: usize,
    steps: usize,
    /// How many writes to memory have been emitted.
    writes: usize,
    /// How many calls of `get_unchecked` there have been.
    unchecked: usize,
    is_borrowed: Table<Object, bool>,
    /// Each helper's definition, by the address of the function that gives it.
    helpers: HashMap<usize, Rc<Definition>>,
    tables: HashMap<(Ty, Data), Value>,
    /// The shared array of each place in the source.
    shared: HashMap<(usize, u32, u32, Ty), Value>,
    dynamic_shared: Option<Value>,
    tiles: tile::Tiles,
}

/// One expansion of a function or a closure.
#[derive(Clone)]
struct Frame {
    definition: Rc<Definition>,
    bindings: HashMap<BindingId, Named>,
    /// For a closure: what it has captured by value.
    snapshots: Vec<Snapshot>,
    /// What the closures that it has made reach by address.
    loans: Vec<Weak<Loan>>,
    labels: HashMap<LabelId, Targets>,
    /// Where `return` goes.
    exit: Label,
    /// The call that this function is expanded at, and the helpers that it is inside of.
    caller: Option<Origin>,
    callers: Vec<usize>,
    /// Whether its lines count as that of its call.
    is_opaque: bool,
}

impl Frame {
    fn new(definition: Rc<Definition>, caller: Option<Origin>, callers: Vec<usize>) -> Frame {
        Frame {
            is_opaque: tile::is_in_library(definition.tree.file),
            definition,
            bindings: HashMap::new(),
            snapshots: Vec::new(),
            loans: Vec::new(),
            labels: HashMap::new(),
            exit: 0,
            caller,
            callers,
        }
    }
}

impl Deref for Lower {
    type Target = Function;
    fn deref(&self) -> &Function {
        &self.f
    }
}

impl DerefMut for Lower {
    fn deref_mut(&mut self) -> &mut Function {
        &mut self.f
    }
}

impl Lower {
    fn refuse<T>(&self, message: impl Into<String>) -> Flow<T> {
        Err(Stop::Refused(Box::new(Refusal {
            location: self.location(self.origin),
            message: message.into(),
        })))
    }

    fn never_made<T>(&mut self) -> Flow<T> {
        self.lacks_type = true;
        self.refuse("a closure here never returns a value, so the type of this is unknown")
    }

    fn unsupported<T>(&self) -> Flow<T> {
        self.refuse("a kernel can't do this with values of these types; see docs/language.md")
    }

    /// Gives what follows a place in the current function's source.
    fn go_to(&mut self, at: At) {
        let (line, column) = line_and_column(at);
        if at == CALLER || self.frame.is_opaque {
            return;
        }
        let file = self.frame.definition.tree.file;
        self.f.origin = self.f.origins.add(OriginData {
            location: Location { file, line, column },
            caller: self.frame.caller,
        });
    }

    /// Runs `lower` `levels` deeper, within the limits on depth and size.
    fn deeper<T>(&mut self, levels: usize, lower: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.steps += 1;
        if self.insts.len().max(self.steps / 4) > MAX_SIZE {
            return self.refuse(format!(
                "the kernel has more than {MAX_SIZE} operations once its helpers are expanded; \
                 call them from loops"
            ));
        }
        let Some(left) = self.depth_left.checked_sub(levels) else {
            return self.refuse(format!("{TOO_DEEP}: the limit is {} levels", super::DEEP));
        };
        let outer = std::mem::replace(&mut self.depth_left, left);
        let result = lower(self);
        self.depth_left = outer;
        result
    }

    /// Collects what `lower` emits. The result is `None` if that has ended in a jump.
    fn nested<T>(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<(Vec<Inst>, Option<T>)> {
        let (outer, origin) = (self.switch_to(Vec::new()), self.origin);
        let result = lower(self);
        let inner = self.switch_to(outer);
        self.origin = origin;
        match result {
            Ok(value) => Ok((inner, Some(value))),
            Err(Stop::Diverged) => Ok((inner, None)),
            Err(refused) => Err(refused),
        }
    }

    /// Faults unless `ok`. The words are `u64`s.
    fn check(&mut self, ok: Value, message: Message, words: &[Value]) {
        if ok.known() != Some(1) {
            let site = self.new_site(message);
            self.emit(Op::Check(site), [&[ok], words].concat());
        }
    }

    fn require(&mut self, ok: Value, text: &'static str) {
        self.check(ok, Message::Text(text), &[]);
    }

    fn fact(&self, id: FactId) -> &Fact {
        &self.frame.definition.facts[id]
    }

    fn type_fact(&self, id: FactId) -> Flow<Ty> {
        self.type_in(&self.frame.definition, id)
    }

    fn type_in(&self, definition: &Definition, id: FactId) -> Flow<Ty> {
        match &definition.facts[id] {
            Fact::Type(ty) | Fact::Constant(ty, _) | Fact::Bundle(ty, _) => {
                self.usable(ty).map(|()| ty.clone())
            }
            _ => self.unsupported(),
        }
    }

    fn usable(&self, ty: &Ty) -> Flow<()> {
        match (ty, ty.kind()) {
            (_, Some(Kind::Refused(why))) => self.refuse(format!("`{ty}` {why}")),
            (Ty::Pointer(inner) | Ty::Array(inner, _), _) => self.usable(inner),
            _ => (ty.fields().iter()).try_for_each(|(_, field)| self.usable(field)),
        }
    }
}

fn unit() -> Val {
    Val::Zero(Ty::unit())
}
