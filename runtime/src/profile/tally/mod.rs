//! Running totals of the events. Their size depends on the kernels and names, not on the launches.

mod busy;
mod judge;
mod occupancy;
mod rows;
mod samples;

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::Category;
use super::catalog::Catalog;
use super::event::*;
use busy::Busy;
use samples::{Histogram, Totals};

/// Shapes of a kernel that get a row each. Later ones share a row.
const MAX_SHAPES: usize = 32;

/// What is known after some events.
#[derive(Default)]
pub struct Tally {
    catalog: Catalog,
    since: Nanos,
    latest: Nanos,
    end: Option<Nanos>,
    /// The host's time in each [`Category`].
    host: [Nanos; Category::ALL.len()],
    thread: Option<ThreadId>,
    several_threads: bool,
    kernels: BTreeMap<KernelId, Vec<Row>>,
    busy: BTreeMap<DeviceId, Busy>,
    /// Durations and bytes.
    copies: BTreeMap<Activity, (Totals, u64)>,
    calls: BTreeMap<Cow<'static, str>, Totals>,
    paths: BTreeMap<PathId, PathTotals>,
    faults: u64,
    unstarted_profiler: Option<String>,
}

/// The launches of a kernel in one shape, or in all of those past [`MAX_SHAPES`].
#[derive(Default)]
struct Row {
    shape: Option<Shape>,
    runs: Totals,
    steady: Histogram,
    enqueues: Histogram,
    /// The first call's too.
    all_enqueues: Totals,
    first: Option<Launch>,
    bytes: Rate,
    flops: Rate,
}

/// An amount that launches declared, and the time that those launches took.
#[derive(Default)]
struct Rate {
    amount: u128,
    nanos: u128,
}

#[derive(Clone, Copy, Default)]
struct PathTotals {
    ranges: Totals,
    /// Made with this range innermost.
    launches: u64,
    kernel_time: Nanos,
    marks: u64,
    /// From the first mark to the last.
    marked: Span,
}

impl Tally {
    /// A tally of what happens from `since` on.
    pub fn since(since: Nanos, catalog: Catalog) -> Self {
        Tally {
            since,
            catalog,
            ..Tally::default()
        }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The events that a recording which starts now has missed, and needs.
    pub fn introductions(&self) -> impl Iterator<Item = Event> {
        let profiler = self.unstarted_profiler.clone();
        (self.catalog.introductions()).chain(profiler.map(|name| Event::Profiler {
            name,
            started: false,
        }))
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    pub fn latest(&self) -> Nanos {
        self.latest
    }

    #[inline]
    pub fn record(&mut self, event: &Event) {
        self.latest = self.latest.max(event.latest());
        match event {
            Event::Launch(launch) => self.record_launches(std::slice::from_ref(launch)),
            Event::Work(work) if work.background => {}
            Event::Work(work) => self.work(work),
            Event::Call(call) => self
                .calls
                .entry(call.name.clone())
                .or_default()
                .add(call.span.nanos()),
            Event::Range(range) => self
                .paths
                .entry(range.path)
                .or_default()
                .ranges
                .add(range.span.nanos()),
            Event::Mark(mark) => {
                let path = self.paths.entry(mark.path).or_default();
                let start = if path.marks == 0 {
                    mark.span.start
                } else {
                    path.marked.start
                };
                path.marked = Span {
                    start,
                    end: mark.span.end,
                };
                path.marks += 1;
            }
            Event::Fault { .. } => self.faults += 1,
            Event::Profiler { name, started } => {
                self.unstarted_profiler = (!started).then(|| name.clone())
            }
            Event::End { at } => self.end = Some(*at),
            _ => self.catalog.record(event),
        }
    }

    fn spend(&mut self, category: Category, thread: ThreadId, nanos: Nanos) {
        self.several_threads |= *self.thread.get_or_insert(thread) != thread;
        let spent = &mut self.host[category as usize];
        *spent = spent.saturating_add(nanos);
    }

    fn work(&mut self, work: &Work) {
        let category = work.activity.category();
        self.spend(category, work.thread, work.span.nanos());
        if category == Category::Copy {
            let (totals, bytes) = self.copies.entry(work.activity).or_default();
            totals.add(work.run.unwrap_or(work.span).nanos());
            *bytes = bytes.saturating_add(work.bytes);
        }
    }

    /// As [`Self::record`] for each, with one look-up for those of a kernel that come in a row.
    pub fn record_launches(&mut self, launches: &[Launch]) {
        let are_alike = |a: &Launch, b: &Launch| {
            (a.kernel, a.thread, a.path) == (b.kernel, b.thread, b.path) && a.shape == b.shape
        };
        for alike in launches.chunk_by(are_alike) {
            self.alike_launches(&alike[0], alike);
        }
    }

    fn alike_launches(&mut self, first: &Launch, launches: &[Launch]) {
        let kernel = self.catalog.kernels.get(&first.kernel);
        let device = kernel.map_or(0, |kernel| kernel.device);
        let rows = self.kernels.entry(first.kernel).or_default();
        let shape = Some(first.shape);
        let index = rows
            .iter()
            .position(|row| row.shape == shape || row.shape.is_none());
        let index = index.unwrap_or_else(|| {
            rows.push(Row {
                shape: shape.filter(|_| rows.len() < MAX_SHAPES),
                ..Row::default()
            });
            rows.len() - 1
        });

        let (row, busy) = (&mut rows[index], self.busy.entry(device).or_default());
        let (mut enqueueing, mut running) = (0_u64, 0_u64);
        for launch in launches {
            row.add(launch);
            enqueueing = enqueueing.saturating_add(launch.enqueue.nanos());
            self.latest = self.latest.max(launch.enqueue.end);
            if let Some(run) = launch.run {
                busy.add(run);
                running = running.saturating_add(run.nanos());
                self.latest = self.latest.max(run.end);
            }
        }

        self.spend(Category::Launch, first.thread, enqueueing);
        if self.catalog.gpu(device).is_none() {
            self.spend(Category::Kernel, first.thread, running);
        }
        if first.path != 0 {
            let path = self.paths.entry(first.path).or_default();
            path.launches += launches.len() as u64;
            path.kernel_time = path.kernel_time.saturating_add(running);
        }
    }
}

impl Row {
    fn add(&mut self, launch: &Launch) {
        let is_first = launch.turn == Turn::First;
        self.all_enqueues.add(launch.enqueue.nanos());
        if is_first {
            self.first = Some(*launch);
        } else {
            self.enqueues.add(launch.enqueue.nanos());
        }
        let Some(nanos) = launch.run.map(Span::nanos) else {
            return;
        };
        self.runs.add(nanos);
        if !is_first {
            self.steady.add(nanos);
        }
        self.bytes.add(launch.bytes, nanos);
        self.flops.add(launch.flops, nanos);
    }
}

impl Rate {
    fn add(&mut self, amount: u64, nanos: Nanos) {
        if amount > 0 {
            self.amount += u128::from(amount);
            self.nanos += u128::from(nanos);
        }
    }

    fn per_second(&self) -> Option<f64> {
        (self.nanos > 0).then(|| self.amount as f64 * 1e9 / self.nanos as f64)
    }
}
