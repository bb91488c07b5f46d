//! Unrolls loops of a fixed length, where a GPU's compiler or the analysis would do worse with a loop.
//!
//! `peel` writes the iterations out, so that the analysis sees each. `ask_to_unroll` leaves that to the
//! GPU's compiler, which suits long loops.

use crate::compiler::analysis::indices;
use crate::compiler::ir::{
    Copier, Counting, Function, Home, Inst, Object, Op, Sources, Table, Value, Var,
};
use crate::compiler::layout::layout;

/// The most instructions that peeling may make of one loop, and add to a kernel.
const MAX_PEELED: usize = 1024;
const MAX_GROWTH: usize = 8192;
/// An inner loop of so few iterations is peeled, since only an innermost loop's checks are moved.
const FEW: usize = 4;
/// So is any other that grows to at most this size, since only a kernel with no loop is widened.
const SMALL: usize = 128;
/// The most bytes of an array for registers, which leaves half of a thread's to the rest.
const MAX_BYTES: usize = 512;
/// The most instructions that the GPU's compiler is asked to make of one loop.
const MAX_UNROLLED: usize = 4096;

/// Peels the loops of few iterations, those that take their indices from an array, as `for (dx, dy) in NEIGHBOURS`
/// does, and those that step through a local array in a way that hides its indices. Says whether there were any.
pub fn peel(f: &mut Function) -> bool {
    if f.all().all(|inst| length(f, inst).is_none()) {
        return false;
    }
    let (sources, before) = (Sources::new(f), f.insts.len());
    let is_index = indices(f, &sources);
    let addresses = f.all().filter_map(|inst| {
        let data = &f.insts[inst];
        let address = *data.args.first().filter(|_| data.op == Op::Load)?;
        let is_array = f.is_private(address) || matches!(f.home(address), Some(Home::Table(_)));
        (is_array && is_index[data.results[0]]).then_some(address)
    });
    let is_wanted = made_of(f, &sources, addresses);
    let local_indices = f.all().filter_map(|inst| local_index(f, inst));
    let is_local_index = made_of(f, &sources, local_indices);
    counted_loops(f, f.body, false, &mut |f, each, size, is_inner| {
        let (count, params) = (length(f, each).unwrap_or(0), &f.insts[each].params);
        let has_constant_bounds = f.iterations(each).is_some();
        let hidden = &params[usize::from(has_constant_bounds)..];
        let is_peeled = (has_constant_bounds
            && (is_wanted[params[0]] || count <= FEW && (is_inner || size <= SMALL))
            || hidden.iter().any(|&it| is_local_index[it]))
            && size <= MAX_PEELED
            && f.insts.len() + size <= before + MAX_GROWTH;
        is_peeled.then(|| write_out(f, each, count)).is_some()
    });
    f.insts.len() > before
}

/// The iterations of a loop with constant bounds, or of one such as `y - 1..=y + 1` unless a bound wraps.
fn length(f: &Function, each: Inst) -> Option<usize> {
    let (Op::For(counting), &[start, end, step]) = (f.insts[each].op, f.operands(each)) else {
        return None;
    };
    f.iterations(each).or_else(|| {
        let span = f.distance(start, end)? + i128::from(counting.inclusive);
        usize::try_from((span as u128).div_ceil(step.known()?.max(1) as u128)).ok()
    })
}

/// The index, if this is the address of a local array's element.
fn local_index(f: &Function, inst: Inst) -> Option<Value> {
    match (f.insts[inst].op, &f.insts[inst].args[..]) {
        (Op::Element | Op::Offset, &[array, index]) if f.is_private(array) => Some(index),
        _ => None,
    }
}

/// Makes a block of a loop, with a block inside for each iteration.
fn write_out(f: &mut Function, each: Inst, count: usize) {
    let old = f.insts[each].clone();
    let (start, end, step) = (old.args[0], old.args[1], old.args[2].known().unwrap_or(0));
    f.origin = old.origin;
    let iterations = f.collect(|f| {
        let mut carried = old.args[3..].to_vec();
        if start.known().is_none() {
            let has_wrapped = f.below(end, start);
            f.jump_if(has_wrapped, |f| {
                _ = f.emit(Op::Break(each), carried.clone())
            });
        }
        for done in 0..count {
            let counter = f.add(start, f.like(start, step * done as i128));
            let values = [counter].into_iter().chain(carried);
            let mut copier = Copier::default();
            copier.values.extend(old.params.iter().copied().zip(values));
            let block = f.emit(Op::Block, []);
            let copies = old.regions[0].iter().map(|&inst| copier.copy(f, inst));
            f.insts[block].regions = vec![copies.collect()];
            for inst in Vec::from_iter(f.within(block)) {
                if f.insts[inst].op == Op::Continue(each) {
                    f.insts[inst].op = Op::Break(block);
                }
            }
            let next = |&it: &Var| f.add_result(block, f.vars[it].ty.clone(), f.vars[it].name);
            carried = old.params[1..].iter().map(next).collect();
        }
        f.emit(Op::Break(each), carried);
    });
    let data = &mut f.insts[each];
    (data.op, data.regions) = (Op::Block, vec![iterations]);
    data.args.clear();
    data.params.clear();
}

/// Asks for the loops over a local array to be unrolled whole, so that it can live in registers. It
/// stays in memory if any one of its indices isn't then a constant, so such an array counts for nothing.
pub fn ask_to_unroll(f: &mut Function) {
    let mut is_counted = Table::<Var, bool>::default();
    let (mut indices, mut stays_in_memory) = (Vec::new(), Table::<Object, bool>::default());
    for inst in f.all() {
        let data = &f.insts[inst];
        let is_known = |it: &Value| it.var().is_none_or(|var| is_counted[var]);
        match data.op {
            _ if local_index(f, inst).is_some() => {
                for array in f.root(data.args[0]).into_iter() {
                    stays_in_memory[array] |=
                        !is_known(&data.args[1]) || layout(&f.objects[array].ty).size > MAX_BYTES;
                    indices.push((array, data.args[1]));
                }
            }
            Op::For(_) => is_counted[data.params[0]] = f.iterations(inst).is_some(),
            Op::Id(..) => {}
            op if op.is_pure() => is_counted[data.results[0]] = data.args.iter().all(is_known),
            _ => {}
        }
    }
    indices.retain(|it| !stays_in_memory[it.0]);
    if indices.is_empty() {
        return;
    }
    let is_wanted = made_of(f, &Sources::new(f), indices.into_iter().map(|it| it.1));
    counted_loops(f, f.body, false, &mut |f, each, size, _| {
        let data = &mut f.insts[each];
        let is_unrolled =
            is_wanted[data.params[0]] && is_counted[data.params[0]] && size <= MAX_UNROLLED;
        if let (Op::For(counting), true) = (&mut data.op, is_unrolled) {
            counting.unroll = Some(0);
        }
        is_unrolled
    });
}

/// The variables that some values are computed from.
fn made_of(
    f: &Function,
    sources: &Sources,
    values: impl Iterator<Item = Value>,
) -> Table<Var, bool> {
    sources.trace(f, values, |data, open| {
        open.extend(data.args.iter().filter(|_| data.op.is_pure()))
    })
}

/// Offers `unroll` each loop of a fixed length and no `#[unroll(n)]`, from the inside out, with the
/// size that it would grow to and whether it is in another loop. Gives the size that `inst` then has.
fn counted_loops(
    f: &mut Function,
    inst: Inst,
    is_inner: bool,
    unroll: &mut impl FnMut(&mut Function, Inst, usize, bool) -> bool,
) -> usize {
    let (op, mut size) = (f.insts[inst].op, 1);
    for inner in f.insts[inst].regions.concat() {
        size += counted_loops(f, inner, is_inner || op.is_loop(), unroll);
    }
    if let Op::For(Counting {
        unroll: None | Some(0),
        ..
    }) = op
        && let Some(whole) = length(f, inst).map(|it| it.saturating_mul(size))
        && unroll(f, inst, whole, is_inner)
    {
        return whole;
    }
    size
}
