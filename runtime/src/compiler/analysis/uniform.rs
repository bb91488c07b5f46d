//! Which values differ between a block's threads, and so whether those reach each wait together.
//!
//! A kernel whose threads do can use the GPU's faster barrier, and have one more to stamp its end by.

use crate::compiler::intrinsics::Effect;
use crate::compiler::ir::{Function, Id, Inst, Object, Op, Table, Value, Var};

/// What a later instruction finds may change an earlier one, through a loop. A faster barrier is worth so many walks.
const MAX_WALKS: usize = 12;

pub fn converges(f: &Function) -> bool {
    let has_ptx = f.all().any(|inst| matches!(f.insts[inst].op, Op::Ptx(_)));
    !has_ptx && first_parting(f, MAX_WALKS, &|inst| f.insts[inst].op.may_wait()).is_none()
}

/// A call that `counts` and that only some of a block's threads may come to, or one on tiles whose
/// operands may differ between them. If the walks don't settle, it is the function itself.
pub fn first_parting(f: &Function, walks: usize, counts: &dyn Fn(Inst) -> bool) -> Option<Inst> {
    let mut found = Varying {
        f,
        counts,
        vars: Table::default(),
        locals: Table::default(),
        has_stray_write: false,
        leads: Table::default(),
        parted: Table::default(),
        has_changed: true,
        parting: None,
    };
    for _ in 0..walks {
        if !std::mem::take(&mut found.has_changed) || found.parting.is_some() {
            return found.parting;
        }
        found.regions(f.body, &mut vec![f.body], false);
    }
    Some(f.body)
}

struct Varying<'a> {
    f: &'a Function,
    counts: &'a dyn Fn(Inst) -> bool,
    vars: Table<Var, bool>,
    /// The local variables in memory that may hold what varies, or a pointer to that, and whether all may.
    locals: Table<Object, bool>,
    has_stray_write: bool,
    /// The pointers of no known object that may lead to what varies.
    leads: Table<Var, bool>,
    /// The loops that some threads may leave or repeat before others.
    parted: Table<Inst, bool>,
    has_changed: bool,
    parting: Option<Inst>,
}

impl Varying<'_> {
    fn varies(&self, value: Value) -> bool {
        value.var().is_some_and(|var| self.vars[var])
    }

    fn mark(&mut self, var: Var, varies: bool) {
        self.has_changed |= varies && !self.vars[var];
        self.vars[var] |= varies;
    }

    /// Whether this is a pointer through which the threads may read different things, even if it is the same in all.
    fn leads_to_varying(&self, value: Value) -> bool {
        match self.f.root(value) {
            Some(local) if self.f.is_private(value) => self.has_stray_write || self.locals[local],
            Some(_) => !self.f.is_constant(value),
            None => value.var().is_some_and(|var| self.leads[var]),
        }
    }

    /// Follows what varies into local variables, and through pointers. The order of accesses is disregarded.
    fn follow_memory(&mut self, inst: Inst, apart: bool) {
        let (f, data) = (self.f, &self.f.insts[inst]);
        let leads = f.operands(inst).iter().any(|&it| self.leads_to_varying(it));
        let made = data.results.iter().filter(|_| data.regions.is_empty());
        let handed = f.handed(inst).filter(|it| self.leads_to_varying(it.0));
        for var in Vec::from_iter(made.copied().filter(|_| leads).chain(handed.map(|it| it.1))) {
            if f.is_pointer(var.into()) {
                self.has_changed |= !std::mem::replace(&mut self.leads[var], true);
            }
        }
        let differs = apart || leads || data.args.iter().any(|&it| self.varies(it));
        let written = match data.op {
            Op::Store | Op::Copy | Op::Zero if differs => &data.args[..1],
            Op::Call(it, _) => match (it.effect, it.name) {
                (Effect::Read, _) if differs => &data.args[1..2],
                (Effect::Tile, "tile_product") => &data.args[2..3],
                (Effect::Read | Effect::Tile | Effect::Fetch, _) => &[],
                _ => &data.args[..data.args.len().min(1)],
            },
            Op::Ptx(_) => &data.args,
            _ => &[],
        };
        for &pointer in written.iter().filter(|&&it| f.is_pointer(it)) {
            let mark = match f.root(pointer) {
                Some(_) if !f.is_private(pointer) => continue,
                Some(object) => &mut self.locals[object],
                None => &mut self.has_stray_write,
            };
            self.has_changed |= !std::mem::replace(mark, true);
        }
    }

    /// `apart` says that only some threads may be running this. Gives the place in `open` of the
    /// outermost instruction that only some threads may jump to.
    fn regions(&mut self, outer: Inst, open: &mut Vec<Inst>, apart: bool) -> usize {
        let (f, mut outermost) = (self.f, usize::MAX);
        for region in &f.insts[outer].regions {
            let mut apart = apart;
            for &inst in region {
                let data = &f.insts[inst];
                let varies = f.operands(inst).iter().any(|&it| self.varies(it));
                self.follow_memory(inst, apart);
                let parts = varies || self.parted[inst];
                for (value, var) in f.handed(inst) {
                    self.mark(
                        var,
                        self.varies(value)
                            || if data.regions.is_empty() {
                                apart
                            } else {
                                parts
                            },
                    );
                }
                let gives_own = match data.op {
                    Op::Id(id, _) => matches!(id, Id::Thread | Id::Global),
                    Op::Load => varies || self.leads_to_varying(data.args[0]),
                    Op::Call(intrinsic, _) => {
                        let differs = apart || varies && intrinsic.effect == Effect::Tile;
                        if differs && (self.counts)(inst) {
                            self.parting.get_or_insert(inst);
                        }
                        intrinsic.effect != Effect::BlockReduce
                    }
                    Op::Ptx(_) => true,
                    Op::Break(to) | Op::Continue(to) if apart => {
                        outermost =
                            outermost.min(open.iter().rposition(|&it| it == to).unwrap_or(0));
                        self.has_changed |= f.insts[to].op.is_loop() && !self.parted[to];
                        self.parted[to] |= f.insts[to].op.is_loop();
                        false
                    }
                    _ if data.regions.is_empty() => varies,
                    _ => {
                        data.params
                            .iter()
                            .for_each(|&param| self.mark(param, parts));
                        open.push(inst);
                        let left = self.regions(inst, open, apart || parts);
                        open.pop();
                        // Threads that jump past a loop don't come to its next iteration.
                        if data.op.is_loop() && left < open.len() && !self.parted[inst] {
                            (self.parted[inst], self.has_changed) = (true, true);
                        }
                        (apart, outermost) = (apart || left < open.len(), outermost.min(left));
                        false
                    }
                };
                data.results
                    .iter()
                    .for_each(|&result| self.mark(result, gives_own));
            }
        }
        outermost
    }
}
