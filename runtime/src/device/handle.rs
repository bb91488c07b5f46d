//! The user's handle of a device.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::{fmt, ptr};

use super::mailboxes::Claim;
use super::select::{self, Processor, refuse_fork};
use super::timeline::Timeline;
use crate::backend::{Backend, Facts};
use crate::jit::Machine;
use crate::profile::{self, Activity, Working};
use crate::{Buffer, Pinned, Properties, Result, Storable, Stream, Zeroable};

/// A GPU, or the CPU standing in for one.
///
/// Opening a device again is cheap. Every handle of it has the same default stream, and
/// their buffers can be mixed. A [`Fault`](crate::Fault) comes back through the handle whose
/// launch made it, or through that handle's clones, streams and buffers.
///
/// ```
/// let device = kernscope::Device::open()?;
/// let numbers = device.upload(&[1, 2, 3])?;
/// assert_eq!(numbers.to_vec()?, [1, 2, 3]);
/// # kernscope::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<Handle>);

/// A [`Stream`] is a handle too, with another timeline.
struct Handle {
    processor: &'static Processor,
    claim: Arc<Claim>,
    /// For a stream, the device that made it.
    parent: Option<Device>,
}

impl Device {
    /// Opens what `KERNSCOPE_DEVICE` names (`cpu`, `check`, `gpu` or `gpu:N`). Without it, opens the first
    /// GPU, or the CPU where there is no driver or GPU.
    pub fn open() -> Result<Self> {
        Self::new(select::preferred()?)
    }

    /// Opens the GPU that CUDA numbers `ordinal`.
    pub fn gpu(ordinal: usize) -> Result<Self> {
        Self::new(select::gpu(ordinal)?)
    }

    /// Opens the CPU, which runs kernels through the system's C compiler.
    pub fn cpu() -> Result<Self> {
        Self::new(select::cpu("the program asked for it")?)
    }

    /// Opens the checking device: the CPU, on one core, watching every access to memory.
    ///
    /// A data race, a read of unwritten shared memory, or a barrier that not every thread reaches
    /// comes back from the next wait, as a [`Hazard`](crate::Hazard). That has an example.
    pub fn check() -> Result<Self> {
        Self::new(select::check("the program asked for checks")?)
    }

    /// The GPU's product name, or `CPU`.
    pub fn name(&self) -> &str {
        &self.facts().name
    }

    /// Whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        matches!(self.facts().machine, Machine::Cuda { .. })
    }

    /// Its size and limits.
    #[inline]
    pub fn properties(&self) -> &Properties {
        &self.facts().properties
    }

    /// The bytes that new buffers can take now, counting those that dropped buffers have left.
    pub fn free_memory(&self) -> Result<usize> {
        refuse_fork()?;
        self.backend().free_memory()
    }

    /// Copies `data` to a new buffer.
    pub fn upload<T: Storable>(&self, data: &[T]) -> Result<Buffer<T>> {
        Buffer::copy_of(self, data)
    }

    /// Makes a buffer of `len` zeros.
    pub fn zeros<T: Zeroable>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::zeroed(self, len)
    }

    /// Makes `len` zeros in page-locked host memory. That is slow, so keep it for many copies.
    pub fn pinned<T: Zeroable>(&self, len: usize) -> Result<Pinned<T>> {
        Pinned::zeroed(self, len)
    }

    /// Makes a stream, whose work runs beside that of the others.
    pub fn new_stream(&self) -> Result<Stream> {
        refuse_fork()?;
        let (processor, family) = (self.processor(), &self.0.claim.family);
        let timeline = processor.streams.take(processor.timeline, family)?;
        let claim = processor.mailboxes.claim(timeline, family.clone());
        Ok(Stream(Self(Arc::new(Handle {
            processor,
            claim: claim.inspect_err(|_| processor.streams.give_back(timeline, true))?,
            parent: Some(self.clone()),
        }))))
    }

    /// The stream that the device's own methods and buffers use.
    pub fn default_stream(&self) -> Stream {
        Stream(self.clone())
    }

    /// Waits for the work so far on the default stream and on this handle's other streams, and
    /// fails with the first fault of one of them. Another stream's comes from the next wait.
    pub fn synchronize(&self) -> Result<()> {
        self.refuse_waiting("`synchronize`")?;
        let processor = self.processor();
        let others = processor.streams.related_to(&self.0.claim.family);
        let timelines = || others.iter().copied().chain([processor.timeline]);
        timelines().try_for_each(Timeline::wait)?;
        self.deliver(|timeline| timelines().any(|waited| ptr::eq(waited, timeline)))
    }

    pub(super) fn synchronize_stream(&self) -> Result<()> {
        self.timeline().wait()?;
        self.deliver(|timeline| ptr::eq(timeline, self.timeline()))
    }

    /// Prints the lines of the streams that were `waited` for, and fails with the first fault.
    pub(super) fn deliver(&self, waited: impl Fn(&Timeline) -> bool) -> Result<()> {
        self.processor().mailboxes.deliver(&self.0.claim, waited)
    }

    /// Runs `work`, and times what it queues on this device's stream, such as a cuBLAS call.
    ///
    /// Each distinct `name` gets a row among the kernels of the report, and its slices in the
    /// traces. On a GPU the time is that between two events, and nothing waits for them. On the CPU
    /// it is the time of `work` itself. A kernel of ours that `work` launches is counted twice.
    ///
    /// ```
    /// # fn gemm() {}
    /// let device = kernscope::Device::open()?;
    /// device.time("gemm", || gemm())?;
    /// assert_eq!(kernscope::report().kernels[0].name, "gemm");
    /// # kernscope::Result::<()>::Ok(())
    /// ```
    pub fn time<T>(&self, name: &str, work: impl FnOnce() -> T) -> Result<T> {
        self.refuse_waiting("`time`")?;
        let (mut work, mut result) = (Some(work), None);
        let probe = profile::foreign(self.facts().id, name);
        self.backend()
            .time(probe, &mut || result = work.take().map(|work| work()))?;
        Ok(result.expect("a device that doesn't fail has run the work"))
    }

    fn new(processor: &'static Processor) -> Result<Self> {
        Ok(Self(Arc::new(Handle {
            processor,
            claim: processor
                .mailboxes
                .claim(processor.timeline, Arc::default())?,
            parent: None,
        })))
    }

    /// The device of a launch that names none and has no buffer.
    pub(crate) fn implicit() -> Result<&'static Self> {
        static IMPLICIT: OnceLock<Device> = OnceLock::new();
        if let Some(device) = IMPLICIT.get() {
            return Ok(device);
        }
        let device = Self::open()?;
        device.0.claim.family.is_shared.store(true, Relaxed);
        Ok(IMPLICIT.get_or_init(|| device))
    }

    /// Whether one launch can use the buffers of both handles. If so, they now share faults.
    #[inline]
    pub(crate) fn join(&self, other: &Self) -> bool {
        if Arc::ptr_eq(&self.0, &other.0)
            || Arc::ptr_eq(&self.0.claim.family, &other.0.claim.family)
        {
            return true;
        }
        let same = ptr::eq(self.0.processor, other.0.processor);
        if same {
            self.0.claim.family.is_shared.store(true, Relaxed);
            other.0.claim.family.is_shared.store(true, Relaxed);
        }
        same
    }

    #[inline]
    pub(crate) fn facts(&self) -> &'static Facts {
        &self.0.processor.facts
    }

    #[inline]
    pub(crate) fn backend(&self) -> &'static dyn Backend {
        self.timeline().backend
    }

    #[inline]
    pub(super) fn timeline(&self) -> &'static Timeline {
        self.0.claim.timeline
    }

    pub(super) fn processor(&self) -> &'static Processor {
        self.0.processor
    }

    /// The handle that a user knows as this one's device.
    pub(super) fn root(&self) -> &Self {
        self.0.parent.as_ref().unwrap_or(self)
    }

    #[inline]
    pub(crate) fn channel(&self) -> u64 {
        self.0.claim.mailbox.channel
    }

    pub(super) fn begin(&self, activity: Activity) -> Working {
        profile::begin(activity).on(self.timeline().id)
    }

    /// Runs `launch`, whose kernels use this handle's mailbox, and need room there if one `prints`.
    #[inline(always)]
    pub(super) fn with_mailbox(
        &self,
        prints: bool,
        launch: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let claim = &self.0.claim;
        if prints {
            claim.mailbox.make_room_for_output(self.backend())?;
        }
        launch()?;
        if prints {
            claim.mailbox.expect_output();
        }
        claim.note_launch();
        Ok(())
    }

    /// Notes that another library's graph may run this handle's launches again, at any time.
    pub(super) fn expose(&self) {
        self.0.claim.mailbox.expose();
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if profile::is_forked() {
            return;
        }
        let is_stream = self.parent.is_some();
        let is_idle = self.processor.mailboxes.release(&self.claim, !is_stream);
        if is_stream {
            (self.processor.streams).give_back(self.claim.timeline, is_idle);
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.facts().label).finish()
    }
}
