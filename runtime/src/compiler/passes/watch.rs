//! For the checking device: makes a kernel tell the host of each access to memory that threads share.

use super::taint::report_unspecified;
use crate::compiler::arrays::writable;
use crate::compiler::intrinsics::{Effect, Intrinsic};
use crate::compiler::ir::{Function, Home, Inst, Op, SiteId, Value, size};
use crate::compiler::layout::layout;
use crate::compiler::watch::{Action, Point, Wait, Watch};

pub fn watch(f: &mut Function) -> Watch {
    let mut watch = Watch {
        arrays: writable(f),
        ..Watch::default()
    };
    report_unspecified(f, &mut watch);
    f.edit(|f, inst| {
        tell_accesses(f, inst, &mut watch);
        f.push(inst);
        if let Op::Call(intrinsic, site) = f.insts[inst].op {
            wait(f, &mut watch, intrinsic, site);
        } else if !f.insts[inst].regions.is_empty() {
            fork(f, inst, &mut watch);
        }
    });
    watch
}

/// Adds a call of the checker, with an address or another word.
pub(super) fn tell(f: &mut Function, watch: &mut Watch, action: Action, word: Value, bytes: usize) {
    f.emit(
        Op::Call(Intrinsic::named("watch"), SiteId(watch.points.len() as u32)),
        [word],
    );
    watch.points.push(Point {
        location: f.location(f.origin),
        action,
        bytes,
    });
}

fn tell_accesses(f: &mut Function, inst: Inst, watch: &mut Watch) {
    let (op, args) = (f.insts[inst].op, f.insts[inst].args.clone());
    let mut access = |f: &mut Function, action, address, count: usize| {
        // A pointer that is chosen at run time may yet lead to a local variable. The host tells by its address.
        let is_tile = matches!(f.home(address), Some(Home::Tiles(_)));
        if !f.is_constant(address) && !f.is_private(address) && !is_tile {
            tell(
                f,
                watch,
                action,
                address,
                count * layout(&f.pointee(address)).size,
            );
        }
    };
    let count = || args[2].known().unwrap_or(0) as usize;
    match op {
        Op::Load => access(f, Action::Read, args[0], 1),
        Op::Store | Op::Zero => access(f, Action::Write, args[0], 1),
        Op::Copy => [(Action::Read, args[1]), (Action::Write, args[0])]
            .into_iter()
            .for_each(|(action, at)| access(f, action, at, 1)),
        Op::Call(intrinsic, _) => match intrinsic.effect {
            Effect::Read => access(f, Action::Read, args[0], count()),
            Effect::Write => access(f, Action::Write, args[0], count()),
            Effect::AtomicLoad => access(f, Action::AtomicLoad, args[0], 1),
            Effect::AtomicStore => access(f, Action::AtomicStore, args[0], 1),
            Effect::AtomicSwap => access(f, Action::AtomicSwap, args[0], 1),
            Effect::AtomicUpdate => access(f, Action::AtomicUpdate, args[0], 1),
            Effect::FenceBlock => tell(f, watch, Action::FenceBlock, size(0), 0),
            Effect::FenceDevice => tell(f, watch, Action::FenceDevice, size(0), 0),
            _ => {}
        },
        _ => {}
    }
}

fn wait<'w>(
    f: &Function,
    watch: &'w mut Watch,
    intrinsic: &Intrinsic,
    site: SiteId,
) -> Option<&'w mut Wait> {
    intrinsic.effect.waits().then(|| {
        watch.waits.entry(site.0).or_insert_with(|| Wait {
            location: f.location(f.sites[site].origin),
            orders_warp: intrinsic.effect == Effect::WarpBarrier,
            orders_block: intrinsic.effect != Effect::Tile,
            forks: Vec::new(),
        })
    })
}

/// After a branch or a loop that has waits inside, tells that the thread has passed it.
fn fork(f: &mut Function, inst: Inst, watch: &mut Watch) {
    let (number, mut has_waits) = (watch.forks, false);
    for inner in f.within(inst) {
        if let Op::Call(intrinsic, site) = f.insts[inner].op
            && let Some(wait) = wait(f, watch, intrinsic, site)
        {
            wait.forks.push(number);
            has_waits = true;
        }
    }
    if has_waits {
        watch.forks += 1;
        tell(f, watch, Action::Pass(number), size(0), 0);
    }
}
