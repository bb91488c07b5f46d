//! The checker, which watches one launch as its blocks run in order on one core.
//!
//! It compares each access with the earlier ones of the same scalar (`shadow`) and asks whether
//! anything orders them (`order`). So it finds a race whether or not this schedule shows harm.

mod clocks;
mod findings;
mod meetings;
mod order;
mod shadow;

use std::ops::Range;

pub use findings::take_finding;

use self::meetings::Meetings;
use self::order::Order;
use self::shadow::{Access, Mode, Shadow};
use super::cpu::block::{Job, WARP};
use crate::Error;
use crate::compiler::arrays::{Array, Home};
use crate::compiler::watch::{Action, Watch};

/// The most memory that the records of one launch take.
const MEMORY_LIMIT: usize = 1 << 30;

pub struct Checker<'a> {
    job: &'a Job,
    watch: &'a Watch,
    regions: Vec<Region<'a>>,
    order: Order,
    meetings: Meetings,
    /// A read of unwritten memory waits for the block's end, since a later write makes it a race.
    unwritten: Option<Error>,
    found: Option<Error>,
}

/// An array, where this launch has it.
struct Region<'a> {
    array: &'a Array,
    start: usize,
    bytes: usize,
    is_shared: bool,
    shadow: Shadow,
}

impl<'a> Checker<'a> {
    pub fn new(job: &'a Job, watch: &'a Watch, shared: *mut u8) -> Self {
        // SAFETY: it is called for a slice's address and length, which are each a word.
        let argument = |index| unsafe { job.arguments.add(index).read().cast::<usize>().read() };
        let dynamic = job.shape.dynamic_shared as usize;
        let region = |array: &'a Array| {
            let (start, bytes) = match array.home {
                Home::Argument(index) => (argument(index), argument(index + 1) * array.stride),
                Home::Shared { offset, bytes } => (shared as usize + offset, bytes),
                Home::DynamicShared { skipped } => {
                    let bytes = dynamic - skipped;
                    (shared as usize + job.shared_bytes - bytes, bytes)
                }
            };
            let is_shared = !matches!(array.home, Home::Argument(_));
            Region {
                array,
                start,
                bytes,
                is_shared,
                shadow: Shadow::new(is_shared),
            }
        };
        let mut checker = Checker {
            job,
            watch,
            regions: watch.arrays.iter().map(region).collect(),
            order: Order::default(),
            meetings: Meetings::new(job.threads(), watch),
            unwritten: None,
            found: None,
        };
        if job.blocks() > 1 << 32 && checker.is_watching() {
            checker.found = Some(checker.too_large());
        }
        checker
    }

    /// Gives whether the block is worth running: after a finding the launch's results are void.
    pub fn start_block(&mut self, index: u64) -> bool {
        self.found = self.found.take().or(self.unwritten.take());
        self.order.start_block(index as u32);
        self.meetings.start_block();
        self.found.is_none()
    }

    pub fn finish(mut self) {
        if let Some(error) = self.found.take().or(self.unwritten.take()) {
            self.deliver(error);
        }
    }

    /// A thread is at a point of the rewritten kernel.
    pub fn visit(&mut self, rank: usize, point: u32, address: usize) {
        if !self.is_watching() {
            return;
        }
        let action = self.watch.points[point as usize].action;
        let mode = match action {
            Action::Read => Mode::Read,
            Action::Write => Mode::Write,
            Action::AtomicLoad => Mode::AtomicRead,
            Action::AtomicStore | Action::AtomicSwap | Action::AtomicUpdate => Mode::AtomicWrite,
            Action::UseUnspecified if address == 0 => return,
            Action::UseUnspecified => {
                return self.found = Some(self.absent_lane(rank, address as u32 - 1, point));
            }
            Action::Pass(fork) => return self.meetings.pass(rank, fork),
            Action::FenceBlock | Action::FenceDevice => {
                let whole_grid = action == Action::FenceDevice;
                self.order.fence(rank, self.job.threads(), whole_grid);
                return self.keep_limits();
            }
        };
        // Any other address is of a local variable, a constant, or a buffer that nothing writes.
        let holds = |region: &Region| address.wrapping_sub(region.start) < region.bytes;
        let Some(region) = self.regions.iter().position(holds) else {
            return;
        };
        self.meetings.access(rank, point);
        match action {
            Action::Read => {}
            Action::Write | Action::AtomicStore => self.order.forget(address),
            _ => self.order.receive(rank, address),
        }
        let moment = self.order.now(rank);
        self.access(region, address, mode, Access { moment, point });
        if matches!(mode, Mode::AtomicWrite) {
            self.order.send(rank, address);
            self.keep_limits();
        }
    }

    /// A thread starts to wait, at a barrier or in a warp operation.
    pub fn arrive(&mut self, rank: usize, site: u32) {
        self.meetings.arrive(rank, site);
    }

    /// A warp operation is about to complete.
    pub fn warp_meets(&mut self, warp: usize) {
        let ranks = warp * WARP..self.job.threads().min((warp + 1) * WARP);
        let site = self.meet(ranks);
        if site.is_some_and(|site| self.watch.waits[&site].orders_warp) {
            self.order.sync_warp(warp);
            self.keep_limits();
        }
    }

    /// Every thread of the block is at a barrier or has ended.
    pub fn block_meets(&mut self) {
        let site = self.meet(0..self.job.threads());
        if site.is_some_and(|site| self.watch.waits[&site].orders_block) {
            self.order.barrier();
            self.keep_limits();
        }
    }

    /// What follows a finding or a fault may be its consequence.
    fn is_watching(&self) -> bool {
        // SAFETY: the channel outlives the launch, and only this core is running kernels.
        self.found.is_none() && unsafe { (*self.job.channel).claimed } == 0
    }

    fn meet(&mut self, ranks: Range<usize>) -> Option<u32> {
        if !self.is_watching() {
            return None;
        }
        self.meetings
            .meet(ranks, self.watch)
            .unwrap_or_else(|parting| {
                self.found = Some(self.divergence(parting));
                None
            })
    }

    fn access(&mut self, index: usize, address: usize, mode: Mode, access: Access) {
        let point = &self.watch.points[access.point as usize];
        let region = &self.regions[index];
        let (grain, had) = (region.array.grain, region.shadow.bytes);
        let needs_value = region.is_shared
            && matches!(
                point.action,
                Action::Read | Action::AtomicLoad | Action::AtomicUpdate
            );
        let mut offset = address - region.start;
        let end = offset + point.bytes;
        while offset < end {
            let (region, scalar) = (&self.regions[index], offset >> grain);
            if needs_value
                && self.unwritten.is_none()
                && !region.shadow.is_written_by(access.moment.block, scalar)
                && region.array.path(offset).is_some()
            {
                self.unwritten = Some(self.unwritten(region, offset, access));
            }
            let shadow = &mut self.regions[index].shadow;
            if let Err(earlier) = shadow.access(scalar, mode, access, &self.order) {
                self.found = Some(self.race(&self.regions[index], offset, [earlier, access]));
                return;
            }
            offset += 1 << grain;
        }
        if self.regions[index].shadow.bytes != had {
            self.keep_limits();
        }
    }

    fn keep_limits(&mut self) {
        let shadows: usize = self.regions.iter().map(|region| region.shadow.bytes).sum();
        let is_over = shadows + self.order.bytes() > MEMORY_LIMIT || self.order.is_out_of_time();
        if is_over && self.found.is_none() {
            self.found = Some(self.too_large());
        }
    }
}
