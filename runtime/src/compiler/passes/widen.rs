//! Has one thread do the work of several neighbours, so that it can move 16 bytes at a time.
//!
//! If all of them get to the kernel's main part, their elements are loaded together, each one's copy of
//! that part runs, and their results are stored together. Otherwise, as at the end of a buffer, each
//! runs the kernel as it was, one after another.

use super::audit::{assert_aligned, is_assertion};
use crate::compiler::analysis::{Run, Shape, Widening};
use crate::compiler::intrinsics::Intrinsic;
use crate::compiler::ir::{
    Binary, Copier, Counting, Def, Function, Home, Id, Inst, Op, SiteId, Sources, Value,
};
use crate::compiler::ir::{integer, size, truth};
use crate::lang::ty::{Scalar, Ty};

pub fn widen(f: &mut Function, plan: &Widening, audits: bool) {
    let is_planned = |shape: &Shape| {
        let all = Vec::from_iter(shape.main.iter().flat_map(|&it| f.within(it)));
        let address = |inst: Inst| f.insts[inst].args[0];
        // A run's first address is computed ahead of any branch around it. What the passes have made of
        // it holds only in that branch, so every branch must compute it alike.
        plan.runs.iter().enumerate().all(|(at, run)| {
            let mut firsts = all
                .iter()
                .filter(|it| plan.accesses.get(it) == Some(&(at, 0)));
            all.contains(&run.first)
                && is_recomputable(f, address(run.first), shape.index)
                && (shape.main.contains(&run.first)
                    || firsts.all(|&it| are_alike(f, address(it), address(run.first))))
        })
    };
    let Some(shape) = Shape::of(f, |it| is_assertion(f, it)).filter(is_planned) else {
        return;
    };
    let (outer, factor) = (shape.outer, number(plan.factor));
    f.origin = f.insts[outer].origin;
    (f.widened, f.kept_blocks) = (plan.factor, shape.kept_blocks(f));
    if outer == f.body {
        return f.refill(outer, 0, |f, old| {
            let [own, all] = [Id::Global, Id::Threads].map(|id| f.id(id, 0));
            let [own, all] = [own, all].map(|it| f.cast(it, Scalar::I32));
            // Only the blocks that have work run, so this is within a block's work of `all`.
            let first = f.op(Op::Exact(Binary::Mul), &[own, factor]);
            Widener {
                shape: &shape,
                plan,
                old,
                audits,
            }
            .neighbours(f, first, all, Op::Break(outer));
        });
    }
    let (start, end) = (f.insts[outer].args[0], f.insts[outer].args[1]);
    f.refill(f.body, 0, |f, old| {
        for inst in old {
            if inst == outer {
                let (blocks, threads) = (f.running_blocks(), f.id(Id::BlockDim, 0));
                let [blocks, threads] = [blocks, threads].map(|it| f.cast(it, Scalar::I32));
                let step = f.op(Op::Exact(Binary::Mul), &[blocks, threads]);
                let [start, step] =
                    [start, step].map(|it| f.op(Op::Exact(Binary::Mul), &[it, factor]));
                f.insts[outer].args = vec![start, end, step];
            }
            f.push(inst);
        }
    });
    f.refill(outer, 0, |f, old| {
        Widener {
            shape: &shape,
            plan,
            old,
            audits,
        }
        .neighbours(f, shape.index, end, Op::Continue(outer))
    });
}

/// Each neighbour has its own index, in place of a copy of this instruction.
fn is_index(f: &Function, inst: Inst) -> bool {
    f.insts[inst].op == Op::Id(Id::Global, 0)
}

fn number(value: usize) -> Value {
    integer(Scalar::I32, value as i128)
}

/// Whether a value is made of the index and of the arguments, with no effect.
fn is_recomputable(f: &Function, value: Value, index: Value) -> bool {
    let made_of = Sources::new(f).trace(f, [value], |data, open| open.extend(&data.args));
    f.vars
        .iter()
        .filter(|&(var, _)| made_of[var] && Value::Var(var) != index)
        .all(|(var, data)| match f.def(var.into()) {
            Some((op, args)) => op.is_pure() || op == Op::Load && f.is_argument(args[0]),
            None => !matches!(data.def, Def::Param(_)),
        })
}

/// Whether two values are made by the same few operations, from the same values.
fn are_alike(f: &Function, a: Value, b: Value) -> bool {
    let mut open = vec![(a, b)];
    for _ in 0..64 {
        let Some((a, b)) = open.pop() else {
            return true;
        };
        match (f.def(a), f.def(b)) {
            _ if a == b => {}
            (Some((op, a)), Some((other, b))) if op == other && op.is_pure() => {
                open.extend(a.iter().copied().zip(b.iter().copied()))
            }
            _ => return false,
        }
    }
    false
}

struct Widener<'a> {
    shape: &'a Shape,
    plan: &'a Widening,
    /// The work of one index.
    old: Vec<Inst>,
    audits: bool,
}

impl Widener<'_> {
    /// Emits the work of the indices from `first` on that are below `end`.
    fn neighbours(&self, f: &mut Function, first: Value, end: Value, exit: Op) {
        let Widener {
            shape, plan, old, ..
        } = self;
        let copier_at = |f: &mut Function, offset| {
            let index = f.op(Op::Exact(Binary::Add), &[first, offset]);
            let mut copier = Copier::default();
            copier.values.extend(
                shape
                    .index
                    .var()
                    .zip(Some(f.cast(index, f.scalar(shape.index)))),
            );
            (copier, index)
        };
        let together = f.emit(Op::Block, []);
        f.insts[together].regions = vec![f.collect(|f| {
            let (mut copiers, indices): (Vec<_>, Vec<_>) =
                (0..plan.factor).map(|at| copier_at(f, number(at))).unzip();
            let leave_unless = |f: &mut Function, holds| {
                let fails = f.not(holds);
                f.jump_if(fails, |f| _ = f.emit(Op::Break(together), []));
            };
            let exists = f.below(indices[plan.factor - 1], end);
            leave_unless(f, exists);
            for &(test, holds) in &shape.tests {
                let all = self.all_find(f, &mut copiers, test, holds);
                leave_unless(f, all);
            }
            self.main(f, &mut copiers);
            f.emit(exit, []);
        })];
        let counting = Counting {
            never_wraps: true,
            unroll: Some(1),
            ..Counting::default()
        };
        let each = f.emit(
            Op::For(counting),
            [number(0), number(plan.factor), number(1)],
        );
        let offset = f.add_param(each, Ty::Scalar(Scalar::I32), "neighbour");
        f.insts[each].is_slow_path = true;
        f.insts[each].regions = vec![f.collect(|f| {
            let (mut copier, index) = copier_at(f, offset);
            let is_past = f.at_most(end, index);
            f.jump_if(is_past, |f| _ = f.emit(Op::Break(each), []));
            for &inst in old {
                if is_index(f, inst) {
                    continue;
                }
                let copy = copier.copy(f, inst);
                let exits = Vec::from_iter(f.within(copy).filter(|&it| f.insts[it].op == exit));
                exits
                    .into_iter()
                    .for_each(|it| f.insts[it].op = Op::Continue(each));
                f.push(copy);
            }
        })];
        f.emit(exit, []);
    }

    /// Whether a test has the outcome `holds` for every neighbour.
    fn all_find(
        &self,
        f: &mut Function,
        copiers: &mut [Copier],
        test: Value,
        holds: bool,
    ) -> Value {
        let index = self.shape.index;
        // The neighbours' indices rise, and fit an `i32`.
        let is_index = |it: Value| match f.def(it) {
            Some((Op::Cast(to), &[from])) => from == index && to.is_integer() && to.bits() >= 32,
            _ => it == index,
        };
        let is_same = |it: Value| {
            let made_of = Sources::new(f).trace(f, [it], |data, open| open.extend(&data.args));
            index.var().is_some_and(|index| !made_of[index])
        };
        let (first, last) = (0..1, copiers.len() - 1..copiers.len());
        let deciding = match (f.def(test), holds) {
            (Some((Op::Binary(Binary::And), &[a, b])), true)
            | (Some((Op::Binary(Binary::Or), &[a, b])), false) => {
                let [a, b] = [a, b].map(|part| self.all_find(f, copiers, part, holds));
                return f.and(a, b);
            }
            (Some((Op::Binary(Binary::Lt | Binary::Le), &[low, high])), _) => {
                let (low, high) = if holds { (low, high) } else { (high, low) };
                match (is_index(low), is_index(high)) {
                    (true, _) if is_same(high) => last,
                    (_, true) if is_same(low) => first,
                    _ => 0..copiers.len(),
                }
            }
            _ => 0..copiers.len(),
        };
        copiers[deciding]
            .iter_mut()
            .fold(truth(true), |all, copier| {
                let own = self.recompute(f, copier, test);
                let own = if holds { own } else { f.not(own) };
                f.and(all, own)
            })
    }

    fn main(&self, f: &mut Function, copiers: &mut [Copier]) {
        let Widener { shape, plan, .. } = self;
        let runs = Vec::from_iter(plan.runs.iter().map(|run| {
            f.origin = f.insts[run.first].origin;
            let address = self.recompute(f, &mut copiers[0], f.insts[run.first].args[0]);
            let name = f.root(address).map_or("", |buffer| f.objects[buffer].name);
            (
                address,
                f.new_object(
                    name,
                    Ty::array(Ty::Scalar(run.scalar), run.len * plan.factor),
                    Home::Local,
                ),
            )
        }));
        let transfer = |f: &mut Function, name, is_wanted: fn(&Run) -> bool| {
            for (run, &(address, array)) in plan.runs.iter().zip(&runs).filter(|it| is_wanted(it.0))
            {
                f.origin = f.insts[run.first].origin;
                let [count, width] =
                    [run.len * plan.factor, run.width].map(|it| integer(Scalar::U32, it as i128));
                let own = f.element(array, size(0));
                if self.audits {
                    assert_aligned(f, address, width);
                }
                f.emit(
                    Op::Call(Intrinsic::named(name), SiteId(0)),
                    [address, own, count, width, truth(true)],
                );
            }
        };
        transfer(f, "load_vector", |run| run.is_read);
        let inside = Vec::from_iter(shape.main.iter().flat_map(|&it| f.within(it)));
        for (neighbour, copier) in copiers.iter_mut().enumerate() {
            let defined_here = |f: &Function, it: Value| {
                it.var().is_some_and(
                    |var| matches!(f.vars[var].def, Def::Result(inst) if inside.contains(&inst)),
                )
            };
            for value in Vec::from_iter(
                inside
                    .iter()
                    .flat_map(|&it| f.insts[it].args.clone())
                    .filter(|&it| !defined_here(f, it)),
            ) {
                self.recompute(f, copier, value);
            }
            let places = Vec::from_iter(inside.iter().filter_map(|inst| {
                let &(run, place) = plan.accesses.get(inst)?;
                Some((
                    *inst,
                    f.element(runs[run].1, size(neighbour * plan.runs[run].len + place)),
                ))
            }));
            for &inst in &shape.main {
                if is_index(f, inst) {
                    continue;
                }
                let copy = copier.copy(f, inst);
                f.push(copy);
            }
            places
                .into_iter()
                .for_each(|(inst, element)| f.insts[copier.labels[&inst]].args[0] = element);
        }
        transfer(f, "store_vector", |run| run.is_written);
    }

    /// A neighbour's copy of a value that is computed with no effect, made here if it has none yet.
    fn recompute(&self, f: &mut Function, copier: &mut Copier, value: Value) -> Value {
        if let Some(var) = value.var().filter(|var| !copier.values.contains_key(var))
            && let Def::Result(inst) = f.vars[var].def
            && self.old.iter().any(|&it| f.within(it).any(|it| it == inst))
        {
            f.insts[inst]
                .args
                .clone()
                .into_iter()
                .for_each(|arg| _ = self.recompute(f, copier, arg));
            let copy = copier.copy(f, inst);
            f.push(copy);
        }
        copier.value(value)
    }
}
