//! Makes sure that all of a block's threads come to each operation on tiles.
//!
//! The tensor cores and the copy engine would wait for ever for a thread that is missing. So a kernel in
//! which only some threads may come to one is refused. That leaves the threads that fault: between a
//! check and the next such operation the block counts its threads, and ends if one is gone.

use crate::compiler::analysis::first_parting;
use crate::compiler::intrinsics::{Effect, Intrinsic};
use crate::compiler::ir::{Function, Inst, Op, SiteId, Table};
use crate::compiler::site::Refusal;

/// A barrier between two of those operations counts as one, since a warp that waits there holds up the rest.
pub fn refuse_parting(f: &Function) -> Result<(), Refusal> {
    let mut among = Vec::from_iter(f.all().skip_while(|&inst| !is_on_tiles(f, inst)));
    while among.pop_if(|inst| !is_on_tiles(f, *inst)).is_some() {}
    let mut counts = Table::<Inst, bool>::default();
    for &inst in &among {
        counts[inst] = matches!(f.insts[inst].op, Op::Call(it, _)
            if matches!(it.effect, Effect::Tile | Effect::Barrier | Effect::BlockReduce));
    }
    match among
        .first()
        .and_then(|_| first_parting(f, usize::MAX, &|inst| counts[inst]))
    {
        Some(inst) => Err(Refusal::at(
            f.location(f.insts[inst].origin),
            "among operations on tiles, every thread of the block must come to this one, with the same \
             indices; don't let those, or the branches, loops and returns before it, depend on the thread, \
             on a fragment, on shared or writable memory, or on a local array that holds any of these",
        )),
        None => Ok(()),
    }
}

pub fn call_rolls(f: &mut Function) {
    if f.tile_stages > 0 {
        regions(f, f.body, false);
        f.origin = f.insts[f.body].origin;
        f.refill(f.body, 0, |f, rest| {
            call(f, "tiles_start");
            f.extend(rest);
        });
    }
}

/// `may_lack` says that a thread may have faulted since the last count.
fn regions(f: &mut Function, outer: Inst, may_lack: bool) {
    for region in 0..f.insts[outer].regions.len() {
        let mut may_lack = may_lack;
        f.refill(outer, region, |f, insts| {
            for inst in insts {
                f.approach(inst);
                let has_check = (f.within(inst)).any(|it| matches!(f.insts[it].op, Op::Check(_)));
                if f.within(inst).any(|it| is_on_tiles(f, it)) {
                    if std::mem::take(&mut may_lack) {
                        call(f, "roll_call");
                    }
                    regions(f, inst, has_check && f.insts[inst].op.is_loop());
                }
                f.push(inst);
                may_lack |= has_check;
            }
        });
    }
}

fn is_on_tiles(f: &Function, inst: Inst) -> bool {
    matches!(f.insts[inst].op, Op::Call(it, _) if it.effect == Effect::Tile)
}

fn call(f: &mut Function, name: &str) {
    f.emit(Op::Call(Intrinsic::named(name), SiteId(0)), []);
}
