//! Putting work after the earlier work that uses its memory.

use std::sync::Arc;

use super::foreign::Foreign;
use super::memory::{Access, Memory};
use super::timeline::Timeline;
use crate::base::sync;
use crate::{Device, Result};

/// Elements in a device's memory, borrowed for a launch or a copy.
#[derive(Clone, Copy)]
pub struct Slice<'a> {
    pub(crate) address: u64,
    pub(crate) len: u64,
    pub(crate) bytes: usize,
    pub(crate) writes: bool,
    pub(crate) owner: Owner<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Owner<'a> {
    Ours(&'a Arc<Memory>),
    Cudarc(Foreign<'a>),
}

/// The memory that a piece of work uses.
pub trait Slices {
    fn slices<'a>(&'a self, _visit: &mut impl FnMut(&'a Slice<'a>)) {}

    /// For a rare path, which then isn't compiled again for each kernel's types.
    fn list(&self) -> Vec<Slice<'_>> {
        let mut all = Vec::new();
        self.slices(&mut |slice| all.push(*slice));
        all
    }
}

impl Slices for Vec<Slice<'_>> {
    fn slices<'a>(&'a self, visit: &mut impl FnMut(&'a Slice<'a>)) {
        self.iter().for_each(visit);
    }
}

impl Slices for Slice<'_> {
    #[inline(always)]
    fn slices<'a>(&'a self, visit: &mut impl FnMut(&'a Slice<'a>)) {
        visit(self);
    }
}

impl Slices for () {}

impl<H: Slices, T: Slices> Slices for (H, T) {
    #[inline(always)]
    fn slices<'a>(&'a self, visit: &mut impl FnMut(&'a Slice<'a>)) {
        self.0.slices(visit);
        self.1.slices(visit);
    }
}

impl<'a> Slice<'a> {
    #[inline]
    pub(super) fn whole(memory: &'a Arc<Memory>, len: usize) -> Self {
        Self {
            address: memory.address,
            len: len as u64,
            bytes: memory.bytes,
            writes: false,
            owner: Owner::Ours(memory),
        }
    }

    #[inline]
    pub(crate) fn writing(self) -> Self {
        let writes = true;
        Self { writes, ..self }
    }

    pub(super) fn reading(self) -> Self {
        let writes = false;
        Self { writes, ..self }
    }

    #[inline]
    pub(super) fn memory(&self) -> Option<&'a Arc<Memory>> {
        match self.owner {
            Owner::Ours(memory) => Some(memory),
            Owner::Cudarc(_) => None,
        }
    }

    /// The handle whose stream it was made on, unless it is cudarc's.
    #[inline]
    pub(crate) fn home(&self) -> Option<&'a Device> {
        self.memory().map(|memory| &memory.home)
    }

    pub(super) fn is_pinned(&self) -> bool {
        self.memory().is_some_and(|memory| memory.is_pinned)
    }

    #[inline]
    pub(super) fn access(&self) -> Access {
        Access {
            range: self.address..self.address + self.bytes as u64,
            writes: self.writes,
        }
    }
}

/// Notes that work which uses `memory` may have been queued on `timeline`.
#[inline(always)]
fn note(memory: &impl Slices, timeline: &'static Timeline) -> Result<()> {
    let mut is_all_ours = true;
    memory.slices(&mut |slice| match slice.memory() {
        Some(memory) => memory.note(timeline, slice.access()),
        None => is_all_ours = false,
    });
    match is_all_ours {
        true => Ok(()),
        false => hand_back(memory, timeline),
    }
}

/// Puts cudarc's later work on its slices after what has been queued. Gives the first error.
#[cold]
fn hand_back(memory: &impl Slices, timeline: &'static Timeline) -> Result<()> {
    let mut outcome = Ok(());
    memory.slices(&mut |slice| {
        if let Owner::Cudarc(foreign) = slice.owner
            && let (Err(error), true) = (foreign.hand_back(timeline), outcome.is_ok())
        {
            outcome = Err(error);
        }
    });
    outcome
}

/// Keeps graphs from using memory between its admission and its note.
pub(super) type Admission = Option<sync::ReadGuard<'static, ()>>;

impl Device {
    /// Runs `queue`, which queues work that uses `memory` on this handle's stream.
    #[inline(always)]
    pub(super) fn in_order(
        &self,
        memory: &impl Slices,
        queue: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let (timeline, _admission) = (self.timeline(), self.admit(memory)?);
        // A `Result` is too large to hand on for nothing, so only an error is.
        if let Err(error) = queue() {
            let _ = note(memory, timeline);
            return Err(error);
        }
        note(memory, timeline)?;
        Ok(())
    }

    /// Puts this handle's next work after the uses of `memory` that it conflicts with.
    #[inline(always)]
    pub(super) fn admit(&self, memory: &impl Slices) -> Result<Admission> {
        let (timeline, mut is_at_home) = (self.timeline(), true);
        memory.slices(&mut |slice| {
            is_at_home &= slice.memory().is_some_and(|m| m.is_at_home(timeline))
        });
        if is_at_home {
            return Ok(None);
        }
        let (mut admission, mut outcome) = (None, Ok(()));
        memory.slices(&mut |slice| {
            if outcome.is_ok() {
                outcome = self.admit_one(slice, &mut admission);
            }
        });
        outcome.map(|()| admission)
    }

    fn admit_one(&self, slice: &Slice, admission: &mut Admission) -> Result<()> {
        match slice.owner {
            Owner::Ours(memory) => {
                if memory.is_captured() && admission.is_none() {
                    *admission = Some(sync::read(&self.processor().replays));
                }
                memory.admit(self.timeline(), &slice.access())
            }
            Owner::Cudarc(foreign) => foreign.take_over(self),
        }
    }
}
