//! Takes out of loops what needn't repeat. It runs only before the analysis, whose claims of a loop
//! are meant for one that is still a loop.

use std::collections::HashSet;

use crate::compiler::ir::{Function, Inst, Op, Table, Var};

/// Says whether any loop has changed.
pub fn trim_loops(f: &mut Function) -> bool {
    let (mut is_repeated, mut has_changed) = (Table::<Inst, bool>::default(), false);
    for inst in f.all() {
        if let Op::Continue(to) = f.insts[inst].op {
            is_repeated[to] = true;
        }
    }
    f.edit(|f, inst| {
        match f.insts[inst].op {
            op if op.is_loop() && !is_repeated[inst] => {
                run_once(f, inst);
                has_changed = true;
            }
            Op::Loop(_) => has_changed |= lift_start(f, inst),
            _ => {}
        }
        f.push(inst);
    });
    has_changed
}

/// Makes a branch or a block of a loop that never gets to a second iteration, as that of `next` or `nth`.
fn run_once(f: &mut Function, each: Inst) {
    let mut first = std::mem::take(&mut f.insts[each].args);
    if let Op::For(counting) = f.insts[each].op {
        let has_items = match counting.inclusive {
            true => f.at_most(first[0], first[1]),
            false => f.below(first[0], first[1]),
        };
        let empty = f.create(Op::Break(each), first[3..].to_vec());
        first.drain(1..3);
        let data = &mut f.insts[each];
        (data.op, data.args) = (Op::If, vec![has_items]);
        data.regions.push(vec![empty]);
    } else {
        f.insts[each].op = Op::Block;
    }
    let params = std::mem::take(&mut f.insts[each].params);
    for (param, value) in params.into_iter().zip(first) {
        f.replace(param, value);
    }
}

/// Moves ahead of a `loop` what each iteration starts with and finds the same, such as the end in
/// `while k < ends[row]`. The first iteration always runs, so nothing runs that otherwise wouldn't.
fn lift_start(f: &mut Function, each: Inst) -> bool {
    let mut varying = HashSet::<Var>::from_iter(f.insts[each].params.iter().copied());
    let mut body = std::mem::take(&mut f.insts[each].regions[0]);
    let (len, mut is_at_start) = (body.len(), true);
    body.retain(|&inst| {
        if !is_at_start {
            return true;
        }
        f.approach(inst);
        let data = &f.insts[inst];
        let is_movable = match data.op {
            Op::Load => f.is_constant(data.args[0]),
            op => op.is_pure() || matches!(op, Op::Check(_)),
        };
        let mut vars = data.args.iter().filter_map(|it| it.var());
        if is_movable && !vars.any(|it| varying.contains(&it)) {
            f.push(inst);
            return false;
        }
        // Nothing passes an effect, or a check that stays.
        is_at_start = data.op.is_removable();
        varying.extend(&data.results);
        true
    });
    let has_moved = body.len() < len;
    f.insts[each].regions[0] = body;
    has_moved
}
