//! Finds kernels in which neighbouring threads do the same to neighbouring elements.
//!
//! Of such a kernel's accesses, each address has the form `start + stride * index`, where the index is
//! `global_id().x` or the counter of a `grid_stride` loop, and the start doesn't depend on it. One
//! thread can then do the work of several, and move their elements 16 bytes at a time.

use std::collections::HashMap;

use super::atoms::Meaning;
use super::guard::Need;
use super::poly::{Atom, Poly, Range};
use super::proofs::SMALL;
use super::{Analyser, Host};
use crate::compiler::ir::{Binary, Function, Home, Id, Inst, Object, Op, Sources, Table, Value};
use crate::compiler::layout::layout;
use crate::lang::ty::Scalar;

/// The widest access, in bytes.
const WIDEST: usize = 16;
/// The most instructions that the copies of a kernel's body may have together.
const MAX_COPIED: usize = 512;
/// The most bytes of arguments, which leaves room for the one that a widened kernel adds.
const MAX_ARGUMENT_BYTES: usize = 2048;
/// A test that repeats over fewer indices than this parts too many neighbours.
const CYCLE: i128 = 128;

/// How one thread can do the work of `factor` threads.
pub struct Widening {
    pub factor: usize,
    pub runs: Vec<Run>,
    /// The run that each load and store is in, and its place among one thread's elements there.
    pub accesses: HashMap<Inst, (usize, usize)>,
}

/// Elements that lie side by side, of which each thread has `len`.
pub struct Run {
    pub scalar: Scalar,
    pub len: usize,
    /// An access to a thread's first element.
    pub first: Inst,
    /// The bytes that can be moved at once.
    pub width: usize,
    pub is_read: bool,
    pub is_written: bool,
}

/// The code that runs once for each index.
pub struct Shape {
    /// The function's body, or its `grid_stride` loop.
    pub outer: Inst,
    pub index: Value,
    /// The conditions that lead to `main`, each with its outcome, and the instructions there.
    pub tests: Vec<(Value, bool)>,
    pub main: Vec<Inst>,
}

impl Shape {
    /// How many of the grid's blocks along x still run, at the least. A grid that strides may have been
    /// sized to fill the GPU, and this many fill any.
    pub fn kept_blocks(&self, f: &Function) -> usize {
        if self.outer == f.body { 0 } else { 4096 }
    }

    /// `is_gone` says which checks to disregard.
    pub fn of(f: &Function, is_gone: impl Fn(Inst) -> bool) -> Option<Shape> {
        if f.all().nth(MAX_COPIED).is_some() {
            return None;
        }
        let op = |inst: Inst| f.insts[inst].op;
        let is_plain = |inst: Inst| {
            op(inst).is_pure()
                || is_gone(inst)
                || op(inst) == Op::Load && f.is_argument(f.insts[inst].args[0])
        };
        let is_id = |value, id| match f.def(value) {
            Some((Op::Cast(_), &[wide])) => f.def(wide).is_some_and(|it| it.0 == Op::Id(id, 0)),
            other => other.is_some_and(|it| it.0 == Op::Id(id, 0)),
        };
        let top = &f.insts[f.body].regions[0];
        let global = f.insts[*top.iter().find(|&&it| op(it) == Op::Id(Id::Global, 0))?].results[0];
        let (outer, index, exit) = match Vec::from_iter(
            top.iter().copied().filter(|&it| !is_plain(it)),
        )[..]
        {
            [each, _] if op(each).is_loop() => {
                let (data, used) = (
                    &f.insts[each],
                    f.within(each)
                        .skip(1)
                        .flat_map(|it| f.insts[it].args.clone()),
                );
                let is_used = Sources::new(f).trace(f, used, |data, open| open.extend(&data.args));
                let is_grid_stride = matches!(data.args[..], [start, _, step] if is_id(start, Id::Global) && is_id(step, Id::Threads));
                let is_open = matches!(data.op, Op::For(it) if !it.inclusive);
                (is_grid_stride && is_open && !is_used[global]).then_some((
                    each,
                    data.params[0].into(),
                    Op::Continue(each),
                ))?
            }
            _ => (f.body, global.into(), Op::Break(f.body)),
        };
        let (mut tests, mut region, mut exits) =
            (Vec::new(), &f.insts[outer].regions[0][..], vec![exit]);
        while let Some(at) = region
            .iter()
            .position(|&it| !is_plain(it))
            .filter(|&at| op(region[at]) == Op::If)
            .filter(|&at| !is_patchy(f, f.insts[region[at]].args[0], index))
        {
            let (branch, data) = (region[at], &f.insts[region[at]]);
            let ends = |arm: &[Inst], exits: &[Op]| matches!(*arm, [only] if exits.contains(&op(only)) && f.insts[only].args.is_empty());
            let arm_that = |exits: &[Op]| data.regions.iter().position(|arm| ends(arm, exits));
            let (holds, next) = match (arm_that(&exits), arm_that(&[Op::Break(branch)])) {
                (Some(_), Some(stays)) => (stays == 0, &region[at + 1..]),
                (None, Some(empty)) if ends(&region[at + 1..], &exits) => {
                    (empty == 1, &data.regions[1 - empty][..])
                }
                _ => break,
            };
            exits.extend((next.last() != region.last()).then_some(Op::Break(branch)));
            tests.push((data.args[0], holds));
            region = next;
        }
        let (&last, main) = region.split_last()?;
        let all = Vec::from_iter(main.iter().flat_map(|&it| f.within(it)));
        let stays_inside = |&inst: &Inst| match op(inst) {
            Op::Break(to) => all.contains(&to),
            Op::Load | Op::Store | Op::If | Op::Block => true,
            _ => is_plain(inst),
        };
        let positions =
            |&it: &Inst| matches!(op(it), Op::Id(Id::Thread | Id::Block | Id::Global, 0));
        let tells_threads_apart = f.all().filter(positions).count() > 1;
        let fits =
            exits.contains(&op(last)) && all.iter().all(stays_inside) && !tells_threads_apart;
        fits.then(|| Shape {
            outer,
            index,
            tests,
            main: main.to_vec(),
        })
    }
}

/// Whether a test looks at the index's place in a short cycle, as `i % 2 == 0` does. Neighbours would
/// seldom all pass it, and are slower one after another than as threads of their own.
fn is_patchy(f: &Function, test: Value, index: Value) -> bool {
    let sources = Sources::new(f);
    let made_of = |value| sources.trace(f, [value], |data, open| open.extend(&data.args));
    let is_used = made_of(test);
    let mut parts = f.vars.iter().filter(|&(var, _)| is_used[var]);
    parts.any(|(var, _)| {
        let is_cyclic = match f.def(var.into()) {
            Some((Op::Binary(Binary::Rem), &[_, by])) => by.known().is_some_and(|it| it < CYCLE),
            Some((Op::Binary(Binary::And), sides)) if f.scalar(sides[0]).is_integer() => {
                (sides.iter().filter_map(|it| it.known()))
                    .any(|mask| (1..CYCLE - 1).contains(&mask))
            }
            _ => false,
        };
        is_cyclic && index.var().is_some_and(|it| made_of(var.into())[it])
    })
}

/// One access: its instruction, and the constant part of its address.
type Member = (Inst, i128);

/// What the accesses of one run have in common. Their starts differ from this by constants.
#[derive(PartialEq)]
struct Pattern {
    buffer: Object,
    scalar: Scalar,
    stride: usize,
    start: Poly,
}

impl Analyser<'_> {
    /// After the walk, finds whether the kernel can be widened, and has the host test what that needs.
    pub(super) fn widening(&mut self) -> Option<Widening> {
        let f = self.f;
        let argument_bytes: usize = f.params.iter().map(|it| layout(&it.ty).size + 8).sum();
        let shape = Shape::of(f, |inst| {
            self.claims.is_proved[inst] && matches!(f.insts[inst].op, Op::Check(_))
        })
        .filter(|_| !matches!(self.host, Host::Nothing) && argument_bytes <= MAX_ARGUMENT_BYTES)?;
        let index = self.form(shape.index);
        let leading = index.atoms().max_by_key(|&it| self.atoms.rank(it))?;
        let all = Vec::from_iter(shape.main.iter().flat_map(|&it| f.within(it)));
        let mut groups = Vec::<(Pattern, Vec<Member>)>::new();
        for &inst in all
            .iter()
            .filter(|&&it| matches!(f.insts[it].op, Op::Load | Op::Store))
        {
            let pointer = f.insts[inst].args[0];
            match f.home(pointer)? {
                Home::Buffer(_) => {}
                Home::Shared | Home::DynamicShared => return None,
                _ => continue,
            }
            let address = self.address(pointer)?;
            let stride = address.split(leading).0.known()?;
            let start = index
                .times_plus(&(-stride).into(), &address)
                .filter(|it| it.atoms().all(|it| self.is_same_along_x(it, 8)))?;
            if stride == 0 && f.is_constant(pointer) {
                continue;
            }
            let pattern = Pattern {
                buffer: f.root(pointer)?,
                scalar: f.pointee(pointer).scalar()?,
                stride: usize::try_from(stride).ok().filter(|&it| it > 0)?,
                start: start.shifted(-start.constant),
            };
            match groups.iter_mut().find(|group| group.0 == pattern) {
                Some(group) => group.1.push((inst, start.constant)),
                None => groups.push((pattern, vec![(inst, start.constant)])),
            }
        }
        let widest = groups.iter().map(|group| group.0.stride).max()?;
        // A thread that already has this much on its way, in 8-byte loads, keeps the memory busy.
        let is_load = |it: &Member| f.insts[it.0].op == Op::Load;
        let long_loads =
            (groups.iter()).filter(|it| it.0.scalar.bits() == 64 && it.1.iter().any(is_load));
        if 8 * long_loads.count() >= WIDEST {
            return None;
        }
        let factor = 1
            << (WIDEST / widest)
                .min(MAX_COPIED / all.len().max(1))
                .checked_ilog2()
                .filter(|&it| it > 0)?;
        let (mut widening, mut goals) = (
            Widening {
                factor,
                runs: Vec::new(),
                accesses: HashMap::new(),
            },
            Vec::new(),
        );
        for (pattern, members) in &groups {
            let run = run(f, &shape.main, pattern, members, &mut widening)?;
            let is_alone = groups
                .iter()
                .filter(|group| group.0.buffer == pattern.buffer)
                .count()
                == 1;
            let least = members
                .iter()
                .map(|it| it.1)
                .min()
                .filter(|_| is_alone || f.is_constant(f.insts[run.first].args[0]))?;
            goals.push(self.misalignment(&pattern.start.shifted(least), run.width as i128)?);
            widening.runs.push(run);
        }
        // Indices and the grid's size stay within an `i32`, past the last thread too.
        let end = f
            .operands(shape.outer)
            .get(1)
            .map_or(Poly::default(), |&end| self.form(end));
        let spare = (1 + shape.kept_blocks(f)) * (1 + factor) * 1024;
        let reach = self.id(Id::Threads, 0).plus(&end)?.shifted(spare as i128);
        let is_narrow = shape.outer == f.body
            || self.claims.widths[shape.outer].is_some() && self.atoms.is_fixed(&end);
        let fits = is_narrow && self.lies_within(&reach, Range(i128::MIN, SMALL.1), true);
        self.tests.inst = Some(widening.runs[0].first);
        (fits && self.ensure(&goals, Need::Alignment, true)).then_some(widening)
    }

    fn is_same_along_x(&self, atom: Atom, depth: usize) -> bool {
        let meaning = &self.atoms[atom].meaning;
        let mut inner = meaning.operands().into_iter().flat_map(Poly::atoms);
        self.atoms[atom].is_fixed
            || !matches!(meaning, Meaning::Opaque(_) | Meaning::Id(_, 0))
                && depth > 0
                && inner.all(|it| self.is_same_along_x(it, depth - 1))
    }
}

/// A group's run, if every thread is sure to access both of its ends, and to write all of it or none.
fn run(
    f: &Function,
    main: &[Inst],
    &Pattern { scalar, stride, .. }: &Pattern,
    members: &[Member],
    widening: &mut Widening,
) -> Option<Run> {
    let (size, &(first, least)) = (
        scalar.bits() as usize / 8,
        members.iter().min_by_key(|it| it.1)?,
    );
    let len = (scalar != Scalar::Bool && stride % size == 0).then(|| stride / size)?;
    let mut places = Table::<Inst, Option<usize>>::default();
    for &(inst, at) in members {
        let offset = usize::try_from(at - least).ok();
        let place = offset.filter(|&it| it < stride && it % size == 0)? / size;
        places[inst] = Some(place);
        widening.accesses.insert(inst, (widening.runs.len(), place));
    }
    let has = |op| members.iter().any(|it| f.insts[it.0].op == op);
    let always = |place, is_store: bool| {
        is_sure(f, main, &|it| {
            places[it] == Some(place) && (!is_store || f.insts[it].op == Op::Store)
        })
    };
    let is_covered = match has(Op::Store) {
        true => (0..len).all(|place| always(place, true)),
        false => always(0, false) && always(len - 1, false),
    };
    let width = 1
        << (stride * widening.factor)
            .trailing_zeros()
            .min(WIDEST.ilog2());
    is_covered.then(|| Run {
        scalar,
        len,
        first,
        width,
        is_read: has(Op::Load),
        is_written: has(Op::Store),
    })
}

/// Whether every way through some instructions meets one of those that are wanted, before any jump out.
fn is_sure(f: &Function, insts: &[Inst], is_wanted: &dyn Fn(Inst) -> bool) -> bool {
    for &inst in insts {
        let regions = &f.insts[inst].regions;
        if is_wanted(inst)
            || !regions.is_empty() && regions.iter().all(|it| is_sure(f, it, is_wanted))
        {
            return true;
        }
        let inside = Vec::from_iter(f.within(inst));
        if inside
            .iter()
            .any(|&it| matches!(f.insts[it].op, Op::Break(to) if !inside.contains(&to)))
        {
            return false;
        }
    }
    false
}
