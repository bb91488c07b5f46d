//! For the profile by line: makes sampled threads note the way that they take, and their addresses.
//!
//! Each access to memory that threads share is a point. So is code with no branch that has no such
//! access, and the end of each iteration of a loop with a branch. The host puts the warps together
//! again from those notes.

use std::collections::{BTreeSet, HashMap};
use std::mem::take;

use crate::compiler::analysis::Input;
use crate::compiler::intrinsics::{Effect, Intrinsic};
use crate::compiler::ir::{Def, Function, Home, Inst, Op, SiteId, Table, Value, Var, size, truth};
use crate::compiler::layout::layout;
use crate::compiler::lines::{Access, AccessKind, Point, Step, line_of};
use crate::lang::ty::Scalar;

/// A loop of at most this many iterations gains from having that number compiled in.
const SHORT_LOOP: i128 = 32;

/// The checks that a version makes, where every test ahead of a loop holds.
pub fn remaining_checks(f: &Function) -> BTreeSet<SiteId> {
    let (mut open, mut sites) = (vec![f.body], BTreeSet::new());
    while let Some(inst) = open.pop() {
        let data = &f.insts[inst];
        match data.op {
            Op::Check(site) if data.args[0].known().is_none() => _ = sites.insert(site),
            _ if data.is_slow_path => {}
            _ => open.extend(data.regions.iter().flatten()),
        }
    }
    sites
}

pub fn count(
    f: &mut Function,
    checks: &BTreeSet<SiteId>,
    input: &dyn Fn(Input) -> i128,
) -> Vec<Point> {
    // The threads fetch the tiles themselves, so that those accesses are seen.
    f.edit(|f, inst| match f.insts[inst].op {
        Op::Math("has_copy_engine", _) => f.replace(f.insts[inst].results[0], truth(false)),
        _ => f.push(inst),
    });
    let mut counter = Counter {
        checks,
        input,
        is_computed: computed(f),
        points: Vec::new(),
        steps: Vec::new(),
        last: None,
        times: 1,
        latches: HashMap::new(),
    };
    counter.regions(f, f.body);
    counter.points
}

struct Counter<'a> {
    checks: &'a BTreeSet<SiteId>,
    input: &'a dyn Fn(Input) -> i128,
    is_computed: Table<Var, bool>,
    points: Vec<Point>,
    /// Those since the last point.
    steps: Vec<Step>,
    /// That point, unless a branch has come since.
    last: Option<usize>,
    /// The iterations of the loops around the instruction that need no points.
    times: u64,
    /// For each loop around the instruction that has a branch, the point that ends an iteration.
    latches: HashMap<Inst, usize>,
}

impl Counter<'_> {
    fn regions(&mut self, f: &mut Function, outer: Inst) {
        let branches = |&it: &Inst| !f.insts[it].regions.is_empty() && iterations(f, it).is_none();
        if f.insts[outer].op.is_loop() && f.insts[outer].regions[0].iter().any(branches) {
            self.latches.insert(outer, self.points.len());
            self.points.push(Point::default());
        }
        for region in 0..f.insts[outer].regions.len() {
            f.refill(outer, region, |f, insts| {
                if outer == f.body {
                    f.origin = f.insts[outer].origin;
                    f.emit(Op::Call(Intrinsic::named("trace_start"), SiteId(0)), []);
                }
                for inst in insts {
                    f.approach(inst);
                    self.inst(f, inst);
                    f.push(inst);
                }
            });
        }
        if let Some(latch) = self.latches.remove(&outer) {
            // After every point inside, and after the latch of an inner loop that ends there too.
            self.points[latch].rank = self.points.len();
            self.points.push(Point::default());
        }
    }

    fn inst(&mut self, f: &mut Function, inst: Inst) {
        let op = f.insts[inst].op;
        if !op.ends_region() && op != Op::Block && !is_input(f, inst) {
            self.step(f, inst);
        }
        for (address, access) in accesses(f, inst) {
            if f.is_private(address) {
                let is_computed = address.var().is_some_and(|it| self.is_computed[it]);
                self.step_at(f, inst).local_accesses += u64::from(is_computed);
            } else if is_noted(f, address) {
                self.point(f, address, Some(access));
            }
        }
        if let Some(iterations) = iterations(f, inst) {
            let (around, body) = (self.times, f.insts[inst].regions[0].clone());
            self.times = around.saturating_mul(iterations);
            body[..body.len() - 1]
                .iter()
                .for_each(|&it| self.inst(f, it));
            self.times = around;
        } else if op.ends_region() || !f.insts[inst].regions.is_empty() {
            match self.last {
                Some(point) => self.points[point].steps.append(&mut self.steps),
                None if !self.steps.is_empty() => self.point(f, size(0), None),
                None => {}
            }
            self.last = None;
            if let Op::Continue(to) = op
                && let Some(&latch) = self.latches.get(&to)
            {
                note(f, latch, size(0));
            }
            self.regions(f, inst);
        }
    }

    fn point(&mut self, f: &mut Function, address: Value, access: Option<Access>) {
        let (rank, steps) = (self.points.len(), take(&mut self.steps));
        note(f, rank, address);
        self.last = Some(rank);
        self.points.push(Point {
            rank,
            access,
            steps,
        });
    }

    fn step_at(&mut self, f: &Function, inst: Inst) -> &mut Step {
        let (at, call) = line_of(f, f.insts[inst].origin);
        let known = (self.steps.iter())
            .rposition(|it| (it.at, it.call, it.times) == (at, call, self.times));
        let index = known.unwrap_or_else(|| {
            self.steps.push(Step {
                at,
                call,
                times: self.times,
                operations: 0,
                flops: 0,
                double_flops: 0,
                tensor_flops: 0,
                checks: 0,
                barriers: 0,
                local_accesses: 0,
                divisors: BTreeSet::new(),
                loop_ends: BTreeSet::new(),
            });
            self.steps.len() - 1
        });
        &mut self.steps[index]
    }

    fn step(&mut self, f: &Function, inst: Inst) {
        let data = &f.insts[inst];
        let is_short = |&(position, scalar): &(usize, Scalar)| {
            (self.input)(Input::Argument(position, 0, scalar)) <= SHORT_LOOP
        };
        let name = |(position, _): (usize, Scalar)| f.params[position].name.clone();
        let (divisor, loop_end) = match data.op {
            Op::Binary(op) if op.divides() => (argument(f, data.args[1]), None),
            Op::For(_) => (None, argument(f, data.args[1]).filter(is_short)),
            _ => (None, None),
        };
        let remains = matches!(data.op, Op::Check(site) if self.checks.contains(&site));
        let result = data.results.first().map(|&it| f.scalar(it.into()));
        let flops = match data.op {
            _ if !result.is_some_and(Scalar::is_float) => 0,
            Op::Math("mul_add", _) => 2,
            Op::Math("from_bits", _) => 0,
            Op::Binary(_) | Op::Math(..) => 1,
            _ => 0,
        };
        let step = self.step_at(f, inst);
        step.operations += u64::from(remains || !matches!(data.op, Op::Check(_) | Op::Cast(_)));
        step.checks += u64::from(remains);
        step.flops += flops;
        step.double_flops += flops * u64::from(result == Some(Scalar::F64));
        if let Op::Call(intrinsic, _) = data.op {
            if intrinsic.name == "tile_product" {
                let terms: i128 = data.args[3..6].iter().filter_map(|it| it.known()).product();
                step.tensor_flops += 2 * terms as u64 / f.block.map_or(1, |it| u64::from(it[0]));
            }
            step.barriers += u64::from(matches!(
                intrinsic.effect,
                Effect::Barrier | Effect::BlockReduce
            ));
        }
        step.divisors.extend(divisor.map(name));
        step.loop_ends.extend(loop_end.map(name));
    }
}

/// Whether it gives a position or a part of an argument. Those have been moved to the kernel's start,
/// so they say nothing of how often their line runs.
fn is_input(f: &Function, inst: Inst) -> bool {
    let data = &f.insts[inst];
    match data.op {
        Op::Id(..) => true,
        Op::Load => f.is_argument(data.args[0]),
        op => op.is_address() && f.is_argument(data.results[0].into()),
    }
}

fn is_noted(f: &Function, address: Value) -> bool {
    !f.is_private(address) && !matches!(f.home(address), Some(Home::Table(_) | Home::Argument(_)))
}

/// Those of a loop that needs no points, since its length is a constant and it has no branch and no
/// access to note.
fn iterations(f: &Function, each: Inst) -> Option<u64> {
    let count = f.iterations(each)?;
    let (&last, body) = f.insts[each].regions[0].split_last()?;
    let is_plain = |&inst: &Inst| match f.insts[inst].regions.is_empty() {
        true => !accesses(f, inst).iter().any(|it| is_noted(f, it.0)),
        false => iterations(f, inst).is_some(),
    };
    (f.insts[last].op == Op::Continue(each) && body.iter().all(is_plain)).then_some(count as u64)
}

fn note(f: &mut Function, point: usize, address: Value) {
    let call = Op::Call(Intrinsic::named("trace_point"), SiteId(point as u32));
    f.emit(call, [address]);
}

/// The position and type of the kernel's own integer parameter that a value is.
fn argument(f: &Function, mut value: Value) -> Option<(usize, Scalar)> {
    while let Some((Op::Cast(_), &[from])) = f.def(value).filter(|_| f.is_integral(value)) {
        value = from;
    }
    let var = &f.vars[value.var()?];
    let Def::Argument(position) = var.def else {
        return None;
    };
    // A slice's length and a tensor's shape are passed under names that the source doesn't have.
    let is_own = var.name == f.params[position].name;
    (is_own && f.is_integral(value)).then(|| (position, f.scalar(value)))
}

/// The addresses and indices that are not constants, even once loops of known length are unrolled.
fn computed(f: &Function) -> Table<Var, bool> {
    let mut is_computed = Table::<Var, bool>::default();
    for (var, data) in f.vars.iter() {
        is_computed[var] = !matches!(data.def, Def::Address(_));
    }
    for inst in f.all() {
        let data = &f.insts[inst];
        let any = (f.operands(inst).iter()).any(|it| it.var().is_some_and(|var| is_computed[var]));
        match data.op {
            Op::For(_) => is_computed[data.params[0]] = any,
            Op::Id(..) => {}
            op if op.is_pure() => is_computed[data.results[0]] = any,
            _ => {}
        }
    }
    is_computed
}

fn accesses(f: &Function, inst: Inst) -> Vec<(Value, Access)> {
    use AccessKind::*;
    let (data, at) = (&f.insts[inst], line_of(f, f.insts[inst].origin).0);
    let one = |operand: usize, kind| {
        let whole = layout(&f.pointee(data.args[operand]));
        let width = whole.align.min(16) as u64;
        let access = Access {
            at,
            kind,
            bytes: whole.size as u64,
            width,
            element: width,
        };
        (data.args[operand], access)
    };
    let vector = |kind| {
        let (address, mut access) = one(0, kind);
        let known = |operand: usize| data.args[operand].known().unwrap_or(1) as u64;
        access.bytes *= known(2);
        access.width = access.width.max(known(3));
        (address, access)
    };
    match data.op {
        Op::Load => vec![one(0, Load)],
        Op::Store | Op::Zero => vec![one(0, Store)],
        Op::Copy => vec![one(1, Load), one(0, Store)],
        Op::Call(intrinsic, _) => match intrinsic.effect {
            Effect::Read => vec![vector(Load)],
            Effect::Write => vec![vector(Store)],
            Effect::Fetch => {
                let (address, access) = one(0, Load);
                let (bytes, width) = (16, 16);
                vec![(
                    address,
                    Access {
                        bytes,
                        width,
                        ..access
                    },
                )]
            }
            Effect::AtomicLoad => vec![one(0, Load)],
            Effect::AtomicStore => vec![one(0, Store)],
            Effect::AtomicSwap | Effect::AtomicUpdate => vec![one(0, Atomic)],
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}
