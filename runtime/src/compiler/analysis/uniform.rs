//! Which values differ between a block's threads, and so whether those reach each wait together.
//!
//! A kernel whose threads do can use the GPU's faster barrier, and have one more to stamp its end by.

use crate::compiler::intrinsics::Effect;
use crate::compiler::ir::{Function, Id, Inst, Op, Table, Value, Var};

/// What a later instruction finds may change an earlier one, through a loop. This many walks may.
const MAX_WALKS: usize = 12;

pub fn converges(f: &Function) -> bool {
    let has_ptx = f.all().any(|inst| matches!(f.insts[inst].op, Op::Ptx(_)));
    !has_ptx && first_parting(f, Effect::waits).is_none()
}

/// A call with such an effect that only some of a block's threads may come to, or one on tiles whose
/// operands may differ between them. If the walks don't settle, it is the function itself.
pub fn first_parting(f: &Function, counts: fn(Effect) -> bool) -> Option<Inst> {
    let mut found = Varying {
        f,
        counts,
        vars: Table::default(),
        parted: Table::default(),
        has_changed: true,
        parting: None,
    };
    for _ in 0..MAX_WALKS {
        if !std::mem::take(&mut found.has_changed) || found.parting.is_some() {
            return found.parting;
        }
        found.regions(f.body, &mut vec![f.body], false);
    }
    Some(f.body)
}

struct Varying<'a> {
    f: &'a Function,
    counts: fn(Effect) -> bool,
    vars: Table<Var, bool>,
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

    /// `apart` says that only some threads may be running this. Gives the place in `open` of the
    /// outermost instruction that only some threads may jump to.
    fn regions(&mut self, outer: Inst, open: &mut Vec<Inst>, apart: bool) -> usize {
        let (f, mut outermost) = (self.f, usize::MAX);
        for region in &f.insts[outer].regions {
            let mut apart = apart;
            for &inst in region {
                let data = &f.insts[inst];
                let varies = f.operands(inst).iter().any(|&it| self.varies(it));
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
                    Op::Load => varies || !f.is_constant(data.args[0]),
                    Op::Call(intrinsic, _) => {
                        let differs = apart || varies && intrinsic.effect == Effect::Tile;
                        if differs && (self.counts)(intrinsic.effect) {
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
