//! The ring of time stamps, and the launches that wait for theirs.
//!
//! Launch number `n` owns column `n % STAMP_SLOTS`. When a quarter of the ring is full, one copy
//! to pinned memory is queued behind it. Its stamps are read once that copy is over, which is long
//! before the ring comes round, so the GPU never runs dry for the sake of the profile.

use std::ops::Range;
use std::ptr::{self, NonNull};

use cudarc::driver::sys::{CUDA_MEMCPY2D, CUevent, CUevent_flags, CUmemorytype, CUstream};

use super::brackets::{Bracket, Brackets};
use super::clock::Clock;
use super::context::Context;
use super::driver::Api;
use super::sharing::Handle;
use super::sheet::{BYTES, columns};
use crate::Result;
use crate::base::abi::{FEW_STAMP_ROWS, STAMP_ROWS, STAMP_SLOTS, STAMP_STRIDE};
use crate::profile::{self, Event, KernelId, Launch, Nanos, Ordinal, StreamId, Work};

const PARTS: usize = 4;
const PART: usize = STAMP_SLOTS / PARTS;

/// The kernel of a column that stands for a copy.
const COPY: KernelId = KernelId::MAX;

pub struct Ring {
    /// It is changed only while the ring is empty.
    pub stream: Handle,
    stamps: u64,
    /// The host's copy of the stamps.
    mirror: NonNull<u64>,
    /// Whether another library's graph holds a launch that stamps the spare column.
    is_exposed: bool,
    /// For each part, an event behind its last copy.
    copies: [CUevent; PARTS],
    launches: Box<[Launch]>,
    /// For each launch, when a wait for it returned, or `Nanos::MAX`.
    over: Box<[Nanos]>,
    clock: Clock,
    /// Whether kernels write stamps at all.
    is_stamped: bool,
    brackets: Brackets,
    /// Launches so far: given to the profile, with their copy queued, and made.
    handed: usize,
    copied: usize,
    made: usize,
    /// Launches that a wait has seen succeed.
    confirmed: usize,
    /// Launches up to the last one that was its kernel's first or second.
    early: usize,
    /// Launches up to the last one that may have stamped more than a few rows.
    spread: usize,
}

// SAFETY: the handles and the mirror belong to the ring, and any thread may use them.
unsafe impl Send for Ring {}

impl Ring {
    /// # Safety
    /// `stream` is a stream of `context` that outlives the ring. Each method's `api` must come from
    /// entering that context.
    pub unsafe fn new(context: Context, stream: CUstream) -> Result<Self> {
        let mut ring = Self {
            stream: Handle {
                raw: stream,
                adopted: None,
            },
            stamps: 0,
            mirror: NonNull::dangling(),
            is_exposed: false,
            copies: [ptr::null_mut(); PARTS],
            launches: Box::default(),
            over: Box::default(),
            clock: Clock::default(),
            is_stamped: crate::jit::stamps()?,
            brackets: Brackets::default(),
            handed: 0,
            copied: 0,
            made: 0,
            confirmed: 0,
            early: 0,
            spread: 0,
        };
        let api = context.enter()?;
        for event in &mut ring.copies {
            // SAFETY: the pointer is to a handle.
            unsafe { api.cuEventCreate(event, CUevent_flags::CU_EVENT_DISABLE_TIMING as _)? };
        }
        ring.allocate_memory(context)?;
        Ok(ring)
    }

    /// Makes it ready for launches, at first and after [`Self::free_memory`].
    pub fn allocate_memory(&mut self, context: Context) -> Result<()> {
        // An earlier try may have come halfway.
        if self.stamps == 0 {
            self.stamps = context.allocate(BYTES)?;
        }
        if self.launches.is_empty() {
            self.mirror = context.allocate_mapped(BYTES)?.0.cast();
            self.launches = vec![Launch::default(); STAMP_SLOTS].into();
            self.over = vec![Nanos::MAX; STAMP_SLOTS].into();
        }
        // SAFETY: the stream is live, and nothing uses the stamps.
        context.beside_capture(|api| unsafe {
            api.cuMemsetD8Async(self.stamps, 0, BYTES, self.stream.raw)?;
            // The driver sets up at the first copy, which would else be in a kernel's first call.
            self.queue_copy(api, 0..1)?;
            // The zeroing must be over before another stream is adopted.
            api.cuStreamSynchronize(self.stream.raw)
        })
    }

    /// Gives back the memory of a ring whose stream is idle, unless a graph may yet write to it.
    pub fn free_memory(&mut self, context: Context, id: StreamId) -> bool {
        self.flush(context.enter(), id);
        if self.is_exposed {
            return false;
        }
        // SAFETY: every launch and copy that uses these is over. An error means that the context is
        // lost, with its memory.
        let _ = context.beside_capture(|api| unsafe {
            api.cuMemFree_v2(self.stamps)?;
            api.cuMemFreeHost(self.mirror.as_ptr().cast())
        });
        (self.stamps, self.confirmed) = (0, self.made);
        (self.launches, self.over) = Default::default();
        true
    }

    pub fn made(&self) -> usize {
        self.made
    }

    /// The address of the next launch's column.
    #[inline]
    pub fn reserve(&mut self, api: &Api, id: StreamId) -> Result<u64> {
        if self.made.is_multiple_of(PART) {
            self.next_part(api, id)?;
        }
        Ok(self.stamps + (self.made % STAMP_SLOTS * 8) as u64)
    }

    /// Records the launch that was given the reserved column, and that stamps at most `rows`.
    #[inline(always)]
    pub fn push(&mut self, launch: Launch, rows: usize) {
        self.launches[self.made % STAMP_SLOTS] = launch;
        self.made += 1;
        if launch.ordinal != Ordinal::Later {
            self.early = self.made;
        }
        if rows > FEW_STAMP_ROWS {
            self.spread = self.made;
        }
    }

    /// Gives the reserved column to the copy whose bracket has just been closed.
    pub fn push_copy(&mut self) {
        let mut launch = Launch {
            kernel: COPY,
            ..Launch::default()
        };
        launch.enqueue.start = profile::now();
        self.push(launch, 0);
    }

    /// A column past the last launch's, which can be written at any time from now on.
    pub fn spare_column(&mut self) -> u64 {
        self.is_exposed = true;
        const { assert!(STAMP_STRIDE > STAMP_SLOTS) };
        self.stamps + STAMP_SLOTS as u64 * 8
    }

    /// Records the launches of a graph that has just been queued, and queues the copying of
    /// their stamps into the ring.
    ///
    /// # Safety
    /// The graph's kernels stamp these columns of `sheets`.
    pub unsafe fn take_stamps(
        &mut self,
        api: &Api,
        id: StreamId,
        sheets: u64,
        mut left: Range<usize>,
        mut launches: impl Iterator<Item = Launch>,
    ) -> Result<()> {
        while !left.is_empty() {
            self.reserve(api, id)?;
            let room = (PART - self.made % PART).min(STAMP_SLOTS - left.start % STAMP_SLOTS);
            let run = room.min(left.len());
            if self.is_stamped {
                let copy = CUDA_MEMCPY2D {
                    dstDevice: self.stamps,
                    dstXInBytes: self.made % STAMP_SLOTS * 8,
                    ..columns(sheets, left.start, run)
                };
                // SAFETY: the run lies inside one sheet, and inside the ring.
                api.check("cuMemcpy2DAsync_v2", unsafe {
                    (api.cuMemcpy2DAsync_v2)(&copy, self.stream.raw)
                })?;
            }
            launches
                .by_ref()
                .take(run)
                .for_each(|launch| self.push(launch, STAMP_ROWS));
            left.start += run;
        }
        Ok(())
    }

    /// Starts to time work that has no stamps.
    pub fn open_bracket(&mut self, api: &Api) -> Result<Bracket> {
        // SAFETY: the stream outlives the ring.
        unsafe { self.brackets.open(api, self.stream.raw) }
    }

    /// Ends that work, and reserves a column for the launch that stands for it.
    pub fn close_bracket(&mut self, api: &Api, id: StreamId, bracket: Bracket) -> Result<()> {
        self.reserve(api, id)?;
        // SAFETY: the bracket is this ring's.
        unsafe {
            self.brackets
                .close(api, self.stream.raw, bracket, self.made % STAMP_SLOTS)
        }
    }

    /// Notes that a wait for the first `count` launches has succeeded, `now`.
    pub fn confirm(&mut self, count: usize, now: Nanos) {
        if count > self.confirmed.max(self.handed) {
            self.over[(count - 1) % STAMP_SLOTS] = now;
        }
        self.confirmed = self.confirmed.max(count);
    }

    /// Whether the stream is idle and the profile wants its launches now.
    pub fn is_due(&self, now: Nanos) -> bool {
        let age = || now.saturating_sub(self.launches[self.handed % STAMP_SLOTS].enqueue.start);
        self.confirmed == self.made
            && self.handed < self.made
            && profile::is_due(self.early > self.handed, age())
    }

    /// Waits for every launch and gives it to the profile, untimed if the context is lost.
    pub fn flush(&mut self, api: Result<&Api>, id: StreamId) {
        let _ = api.and_then(|api| {
            self.copy_new(api)?;
            api.beside_capture(|| self.collect(api, id, self.made))
        });
        while self.handed < self.made {
            let slots = self.oldest(self.made);
            self.handed += slots.len();
            self.hand_over(id, slots);
        }
        self.copied = self.made;
        self.brackets.forget();
    }

    /// Gives the profile the launches whose stamps have arrived, and sends for any others that are
    /// due. It leaves cudarc's stream alone, which another thread may begin to capture at any time.
    pub fn poll(&mut self, context: Context, id: StreamId) {
        if self.handed == self.made || self.stream.adopted.is_some() {
            return;
        }
        let oldest = self.launches[self.handed % STAMP_SLOTS].enqueue.start;
        let is_due = profile::is_due(false, profile::now().saturating_sub(oldest));
        let polled = context.beside_capture(|api| {
            if is_due && self.copied == self.handed {
                self.copy_new(api)?;
            }
            self.collect(api, id, 0)
        });
        if let Err(error) = polled {
            self.flush(Err(error), id);
        }
    }

    /// How many launches no wait has confirmed, and the kernels of those that the ring remembers.
    pub fn unconfirmed(&self) -> (usize, impl Iterator<Item = KernelId>) {
        let remembered = self.confirmed.max(self.made.saturating_sub(STAMP_SLOTS))..self.made;
        (
            self.made - self.confirmed,
            remembered.map(|n| self.launches[n % STAMP_SLOTS].kernel),
        )
    }

    /// Leaves a full part, and makes sure that the next one is free.
    #[cold]
    fn next_part(&mut self, api: &Api, id: StreamId) -> Result<()> {
        self.copy_new(api)?;
        let needed = (self.made + PART).saturating_sub(STAMP_SLOTS);
        api.beside_capture(|| self.collect(api, id, needed))
    }

    /// Every part is copied as it fills, so the launches that are new lie in one part.
    fn copy_new(&mut self, api: &Api) -> Result<()> {
        if self.copied < self.made {
            let first = self.copied % STAMP_SLOTS;
            self.queue_copy(api, first..first + self.made - self.copied)?;
            self.copied = self.made;
        }
        Ok(())
    }

    fn queue_copy(&self, api: &Api, slots: Range<usize>) -> Result<()> {
        let copy = CUDA_MEMCPY2D {
            dstMemoryType: CUmemorytype::CU_MEMORYTYPE_HOST,
            dstHost: self.mirror.as_ptr().cast(),
            dstXInBytes: slots.start * 8,
            ..columns(self.stamps, slots.start, slots.len())
        };
        // SAFETY: the columns lie inside both allocations, which outlast the copy.
        unsafe {
            api.cuMemcpy2DAsync_v2(&copy, self.stream.raw)?;
            api.cuEventRecord(self.copies[slots.start / PART], self.stream.raw)
        }
    }

    /// Gives the profile the first `needed` launches, and any more whose stamps have arrived.
    fn collect(&mut self, api: &Api, id: StreamId, needed: usize) -> Result<()> {
        while self.handed < self.copied {
            let slots = self.oldest(self.copied);
            let copy = self.copies[slots.start / PART];
            // SAFETY: the event is live.
            unsafe {
                if self.handed < needed {
                    api.cuEventSynchronize(copy)?;
                } else if (api.cuEventQuery)(copy) != 0 {
                    // Not through the wrapper, which would allocate an error for "not ready".
                    break;
                }
            }
            self.time(api, slots.clone());
            self.handed += slots.len();
            self.hand_over(id, slots);
        }
        Ok(())
    }

    fn hand_over(&mut self, id: StreamId, slots: Range<usize>) {
        self.over[slots.clone()].fill(Nanos::MAX);
        let runs = self.launches[slots].split(|launch| launch.kernel == COPY);
        runs.filter(|run| !run.is_empty())
            .for_each(|run| profile::hand_over(id, run));
    }

    /// The columns of the oldest launches that aren't handed over, within a part and below `limit`.
    fn oldest(&self, limit: usize) -> Range<usize> {
        let first = self.handed % STAMP_SLOTS;
        first..first + (limit - self.handed).min(PART - first % PART)
    }

    /// Fills in the runs of launches whose stamps are in the mirror.
    fn time(&mut self, api: &Api, slots: Range<usize>) {
        let (mirror, now) = (self.mirror, profile::now());
        let is_spread = self.spread > self.handed;
        for slot in slots {
            // SAFETY: this column of the mirror is written, and no queued copy covers it.
            let stamp = |row: usize| unsafe { mirror.add(row * STAMP_STRIDE + slot).read() };
            let latest = |rows: usize| (0..rows).fold(0, |end, row| stamp(1 + row).max(end));
            let (start, end) = match is_spread {
                true => (stamp(0), latest(STAMP_ROWS)),
                false => (stamp(0), latest(FEW_STAMP_ROWS)),
            };
            let launch = &mut self.launches[slot];
            let (enqueued, over) = (launch.enqueue.start, self.over[slot].min(now));
            launch.run = match self.brackets.take(slot) {
                None if self.is_stamped => self.clock.place(start, end, enqueued, over),
                None => None,
                Some(bracket) => {
                    let (overlaps, copy) = (bracket.holds_launches, bracket.copy);
                    let enqueued = copy.map_or(enqueued, |copy| copy.span.start);
                    let length = self.brackets.length(api, bracket);
                    let run =
                        length.map(|length| self.clock.place_unstamped(length, enqueued, overlaps));
                    if let Some(copy) = copy {
                        profile::emit(Event::Work(Work { run, ..copy }));
                    }
                    run
                }
            };
        }
    }
}
