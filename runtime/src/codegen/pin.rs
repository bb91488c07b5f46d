//! Keeps a race from becoming a wild access.
//!
//! A compiler may assume that memory doesn't change under it, and load an index a second time after
//! its check. So each load from writable memory that can reach a check is made opaque.

use std::collections::HashSet;

use super::ir::{Class, Expr, Module, Node, Stmt, Var, walk, walk_mut};

pub fn pin_loads(module: &mut Module) {
    let Module {
        functions,
        read_only,
        ..
    } = module;
    for function in functions {
        let mut pins = Pins {
            read_only,
            checked: HashSet::new(),
        };
        // Follows assignments backwards, until no further variable is found to reach a check.
        let mut found = usize::MAX;
        while std::mem::replace(&mut found, pins.checked.len()) != pins.checked.len() {
            walk(&function.body, &mut |stmt| {
                if pins.reaches_check(stmt) {
                    let value = stmt
                        .exprs()
                        .into_iter()
                        .skip(matches!(stmt, Stmt::Assign(..)).into());
                    value.for_each(|value| pins.add_sources(value));
                }
            });
        }
        walk_mut(&mut function.body, &mut |stmt| {
            if !pins.reaches_check(stmt) {
                return;
            }
            match stmt {
                Stmt::Let(_, Some(value)) | Stmt::Assign(_, value) | Stmt::Return(Some(value)) => {
                    *value = pins.pin(value)
                }
                Stmt::Call(_, _, args) => args.iter_mut().for_each(|arg| *arg = pins.pin(arg)),
                _ => {}
            }
        });
    }
}

struct Pins<'a> {
    read_only: &'a [Var],
    /// The variables whose values can reach a check.
    checked: HashSet<Var>,
}

impl Pins<'_> {
    fn reaches_check(&self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Let(var, _) => self.checked.contains(var),
            Stmt::Assign(place, _) => place
                .root()
                .var()
                .is_some_and(|var| self.checked.contains(&var)),
            // A panic's own arguments are only shown.
            Stmt::Check(ok, ..) => ok.known().is_none(),
            // A loop's bounds guard the accesses of slice iterators.
            Stmt::For(..) | Stmt::Return(_) | Stmt::Call(_, super::ir::Callee::Function(_), _) => {
                true
            }
            _ => false,
        }
    }

    fn add_sources(&mut self, value: &Expr) {
        value.visit(&mut |part| {
            self.checked
                .extend(part.var().filter(|var| var.class != Class::Shared))
        });
    }

    fn pin(&self, value: &Expr) -> Expr {
        match &*value.node {
            Node::Address(_) => value.clone(),
            _ if self.is_writable(value) => Expr::new(value.ty.clone(), Node::Pin(value.clone())),
            _ if value.is_place() => value.clone(),
            _ => value.map(|operand| self.pin(operand)),
        }
    }

    fn is_writable(&self, place: &Expr) -> bool {
        match &*place.root().node {
            Node::Var(var) => var.class == Class::Shared,
            Node::Deref(pointer) => !self.points_to_read_only(pointer),
            _ => false,
        }
    }

    fn points_to_read_only(&self, pointer: &Expr) -> bool {
        match &*pointer.node {
            Node::Var(var) => self.read_only.contains(var),
            Node::Offset(base, _) => self.points_to_read_only(base),
            Node::Address(place) => !self.is_writable(place),
            _ => false,
        }
    }
}
