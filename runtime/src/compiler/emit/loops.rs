//! Loops, in the forms that a GPU's compiler unrolls best.

use std::collections::HashSet;

use super::Emitter;
use super::expr::Binds;
use crate::compiler::ir::{Binary, Counting, Function, Inst, Op, Table, Value, Var};

/// The GPU's compiler unrolls a loop of unknown length by this much, even one that never runs so often.
const UNROLLED: i128 = 4;
/// A step of at least this many elements is taken to be one by a warp or a block.
const WARP: i128 = 32;

impl Emitter<'_> {
    pub(super) fn repeat(&mut self, inst: Inst) {
        let (f, data) = (self.f, &self.f.insts[inst]);
        for (first, param) in f.handed(inst).take(f.carried(inst).len()) {
            let first = self.expr(first);
            let text = format!("{} = {first};", self.declare(param, "t"));
            self.say(inst, &text);
        }
        // A result shares the variable of a parameter whose last value it is.
        let exits = Vec::from_iter(
            f.within(inst)
                .filter(|&it| f.insts[it].op == Op::Break(inst)),
        );
        for (at, &result) in data.results.iter().enumerate() {
            let is_last = |&&param: &&_| {
                exits
                    .iter()
                    .all(|&exit| f.insts[exit].args[at] == Value::Var(param))
            };
            let shared = match data.op {
                Op::For(_) => Some(&f.carried(inst)[at]),
                _ => data.params.iter().find(is_last),
            };
            self.names[result] = shared.map_or(String::new(), |&param| self.names[param].clone());
        }
        self.declare_results(inst);
        let rolled = strides_briefly(f, inst).then_some(1);
        let header = match data.op {
            Op::For(counting) => {
                let unroll = counting.unroll.or(rolled);
                self.counter(inst, Counting { unroll, ..counting })
            }
            // C++ may take a loop to end unless it has an effect that other threads can see.
            _ if data.op == Op::Loop(true) || self.always_waits(inst) => hint(rolled) + "for (;;)",
            _ => "for (;; ks_spin())".to_owned(),
        };
        // A jump to the end of the body may pass no declaration, so the body then has its own block.
        let is_wrapped = self.is_repeated_from_inner[inst];
        self.open(
            inst,
            &format!("{header} {}", if is_wrapped { "{{" } else { "{" }),
        );
        self.loops.push(inst);
        self.region(&data.regions[0], Op::Continue(inst), 0);
        self.loops.pop();
        let (next, exit) = (self.land("next", inst), self.land("exit", inst));
        self.lines.close(&if is_wrapped {
            format!("}}{next} }}{exit}")
        } else {
            format!("}}{exit}")
        });
    }

    /// Whether each iteration that goes on to another has a barrier or the like.
    fn always_waits(&self, inst: Inst) -> bool {
        let f = self.f;
        let mut before_any_repeat = (f.insts[inst].regions[0].iter())
            .take_while(|&&it| f.within(it).all(|it| f.insts[it].op != Op::Continue(inst)));
        before_any_repeat.any(|&it| f.insts[it].op.may_wait())
    }

    fn counter(
        &mut self,
        inst: Inst,
        Counting {
            inclusive,
            never_wraps,
            unroll,
            ..
        }: Counting,
    ) -> String {
        let (f, given) = (self.f, self.f.operands(inst));
        let (scalar, counter) = (f.scalar(given[0]), f.insts[inst].params[0]);
        let (start, end, step) = (
            self.expr(given[0]),
            self.tight(given[1], Binds::Sum),
            self.tight(given[2], Binds::Product),
        );
        let (declared, ty) = (self.declare(counter, "k"), scalar.name());
        let (name, is_unit) = (self.names[counter].clone(), given[2].known() == Some(1));
        let has_own_type = f.scalar(given[2]) == scalar;
        // The compiler unrolls a loop only if it knows its length, which is worth a division if it can.
        let mut inside = HashSet::new();
        let is_straight = f.within(inst).skip(1).all(|it| match f.insts[it].op {
            Op::If | Op::Block => inside.insert(it),
            Op::Break(to) => inside.contains(&to),
            op => !op.is_loop() && !matches!(op, Op::Check(_) | Op::Call(..)),
        });
        let is_hard_to_count =
            !is_unit && has_own_type && !inclusive && (!never_wraps || given[2].known().is_none());
        if is_hard_to_count && !f.insts[inst].is_slow_path && (is_straight || unroll > Some(1)) {
            let left = self.locals.unique("left".into());
            let count = format!("ks_iterations_{ty}({name}, {end}, {step})");
            return format!(
                "{}for ({declared} = {start}, {left} = {count}; {left}; {left}--, {name} += {step})",
                hint(unroll.or(Some(4)))
            );
        }
        let advance = match (is_unit, has_own_type) {
            (true, _) if never_wraps || !inclusive => format!("{name}++"),
            (_, true) if never_wraps => format!("{name} += {step}"),
            _ if never_wraps || inclusive => format!("{name} = ({ty})((u64){name} + {step})"),
            _ => format!("{name} = ks_step_{ty}({name}, {step}, {end})"),
        };
        let rest = match (inclusive, never_wraps) {
            (false, _) => format!("; {name} < {end}; {advance}"),
            (true, true) => format!("; {name} <= {end}; {advance}"),
            (true, false) => {
                let more = self.locals.unique("more".into());
                format!(
                    ", {more} = {name} <= {end}; {more}; {more} = (u64)({end}) - (u64){name} >= {step}, {advance}"
                )
            }
        };
        format!("{}for ({declared} = {start}{rest})", hint(unroll))
    }
}

/// Whether a loop has the looks of threads that cover a small tile in a few strides, each from its own start.
fn strides_briefly(f: &Function, inst: Inst) -> bool {
    let is_brief = |start: Value, end: Value, step: Option<i128>| {
        let is_few = |(end, step)| step >= WARP && end <= (UNROLLED - 1) * step;
        start.known().is_none() && end.known().zip(step).is_some_and(is_few)
    };
    if let &[start, end, step] = f.operands(inst) {
        return is_brief(start, end, step.known());
    }
    let data = &f.insts[inst];
    // What the loop is left by comparing a parameter with.
    let end = |param: Var| {
        let leaves = |arm: &Vec<Inst>| f.insts[arm[0]].op == Op::Break(inst);
        let branches = data.regions[0].iter().map(|&it| &f.insts[it]);
        let mut exits = branches.filter(|it| it.op == Op::If && it.regions.iter().any(leaves));
        exits.find_map(|exit| match f.def(exit.args[0])? {
            (Op::Binary(Binary::Lt | Binary::Le), &[own, end] | &[end, own])
                if own == param.into() =>
            {
                Some(end)
            }
            _ => None,
        })
    };
    let last = data.regions[0].last().map(|&it| &f.insts[it]);
    let Some(next) = last.filter(|it| it.op == Op::Continue(inst)) else {
        return false;
    };
    data.params.iter().enumerate().any(|(at, &param)| {
        let step = match f.def(next.args[at]) {
            Some((Op::Binary(Binary::Add) | Op::Exact(Binary::Add), &[own, step])) => {
                step.known().filter(|_| own == param.into())
            }
            _ => None,
        };
        step.is_some() && end(param).is_some_and(|end| is_brief(data.args[at], end, step))
    })
}

fn hint(unroll: Option<u32>) -> String {
    match unroll {
        None => String::new(),
        Some(0) => "KS_UNROLL() ".to_owned(),
        Some(count) => format!("KS_UNROLL({count}) "),
    }
}

/// Marks the loops whose next iteration is started from inside an inner loop.
pub fn mark_repeats(
    f: &Function,
    outer: Inst,
    innermost: Option<Inst>,
    marks: &mut Table<Inst, bool>,
) {
    for &inst in f.insts[outer].regions.iter().flatten() {
        match f.insts[inst].op {
            Op::Continue(to) => marks[to] |= innermost != Some(to),
            op => mark_repeats(
                f,
                inst,
                if op.is_loop() { Some(inst) } else { innermost },
                marks,
            ),
        }
    }
}
