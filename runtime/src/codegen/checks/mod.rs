//! Removes the checks that can't fail, and moves out of loops those that can.
//!
//! A check goes if what is known where it stands proves it. For those that are left, a guard picks a
//! copy of the code without them: the host's for the whole kernel, and then one before each loop.
//! The original stays as the other arm. So a kernel reports the same fault, at the same moment, as
//! it would with every check in place.

mod defer;
mod entry;
mod guard;
mod prove;
mod term;
mod walk;

use std::collections::{BTreeSet, HashSet};

pub use self::entry::EntryGuard;
use self::walk::Walker;
use super::ir::{self, Callee, Class, Module, Stmt};
use crate::lang::ty::Ty;

/// If there is a guard for the host, the kernel gets its outcome as a last parameter, a `bool`.
pub fn eliminate(module: &mut Module) -> Option<EntryGuard> {
    let (mut functions, mut waits, mut entry) =
        (std::mem::take(&mut module.functions), Vec::new(), None);
    let helpers = functions.len() - 1;
    for (index, function) in functions.iter_mut().enumerate() {
        let mut fast = None;
        if index == helpers {
            (entry, fast) = Walker::new(module, &waits, function)
                .guard_kernel(function)
                .unzip();
        }
        // The kernel has had one walk, which leaves only its loops to guard.
        let (walker, mut body) = (
            || Walker::new(module, &waits, function),
            function.body.clone(),
        );
        for copy in fast
            .iter_mut()
            .chain([&mut body])
            .filter(|copy| index < helpers || ir::any(copy, &Stmt::is_loop))
        {
            walker().block(copy);
        }
        waits.push(walker().may_wait(&body));
        function.body = match fast {
            None => body,
            Some(fast) => {
                let proved = module.new_var("in_bounds", Ty::BOOL, Class::Fixed);
                function.params.extend(proved.var());
                vec![Stmt::Guarded(proved, fast, body)]
            }
        };
        defer::defer_checks(module, &mut function.body);
    }
    module.functions = functions;
    entry
}

/// The sites of the checks that run on each turn of a loop, where every guard holds.
pub fn in_loops(module: &Module) -> BTreeSet<usize> {
    fn collect(
        module: &Module,
        block: &[Stmt],
        in_loop: bool,
        seen: &mut HashSet<(usize, bool)>,
        sites: &mut BTreeSet<usize>,
    ) {
        for stmt in block {
            match stmt {
                Stmt::Check(ok, site, _) if in_loop && ok.known().is_none() => {
                    _ = sites.insert(*site)
                }
                Stmt::Call(_, Callee::Function(index), _) if seen.insert((*index, in_loop)) => {
                    collect(module, &module.functions[*index].body, in_loop, seen, sites);
                }
                Stmt::Guarded(_, fast, _) => collect(module, fast, in_loop, seen, sites),
                _ => stmt.blocks().for_each(|inner| {
                    collect(module, inner, in_loop || stmt.is_loop(), seen, sites)
                }),
            }
        }
    }
    let mut sites = BTreeSet::new();
    let kernel = module
        .functions
        .last()
        .map_or(&[][..], |kernel| &kernel.body);
    collect(module, kernel, false, &mut HashSet::new(), &mut sites);
    sites
}
