//! The user's handle of a device.

use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::{Arc, OnceLock};
use std::{fmt, ptr};

use super::backend::{Backend, Call, Facts};
use super::mailbox::Mailbox;
use super::select::{self, Processor, refuse_fork};
use crate::jit::Machine;
use crate::profile::{self, Activity, Working};
use crate::{Buffer, Result, Storable, Zeroable};

/// A GPU, or the CPU standing in for one.
///
/// Opening a device again is cheap. Every handle of it queues work on one stream, in order, and
/// their buffers can be mixed. A [`Fault`](crate::Fault) comes back through the handle whose
/// launch made it, or through that handle's clones and buffers.
///
/// ```
/// let device = kernscope::Device::open()?;
/// let numbers = device.upload(&[1, 2, 3])?;
/// assert_eq!(numbers.to_vec()?, [1, 2, 3]);
/// # kernscope::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<Handle>);

struct Handle {
    processor: &'static Processor,
    mailbox: &'static Mailbox,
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

    /// Copies `data` to a new buffer.
    pub fn upload<T: Storable>(&self, data: &[T]) -> Result<Buffer<T>> {
        Buffer::copy_of(self, data)
    }

    /// Makes a buffer of `len` zeros.
    pub fn zeros<T: Zeroable>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::zeroed(self, len)
    }

    /// Waits for every launch so far, and fails with the first fault among them.
    pub fn synchronize(&self) -> Result<()> {
        self.wait()?;
        self.0
            .processor
            .mailboxes
            .deliver(self.0.mailbox, self.backend())
    }

    /// Waits for every launch so far, and leaves their faults for later.
    pub(super) fn wait(&self) -> Result<()> {
        refuse_fork()?;
        let _waiting = self.begin(Activity::Wait);
        self.backend().wait()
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
        refuse_fork()?;
        let (mut work, mut result) = (Some(work), None);
        let probe = profile::foreign(self.facts().id, name);
        self.backend()
            .time(probe, &mut || result = work.take().map(|work| work()))?;
        Ok(result.expect("a device that doesn't fail has run the work"))
    }

    fn new(processor: &'static Processor) -> Result<Self> {
        let mailbox = processor.mailboxes.claim(&*processor.backend)?;
        Ok(Self(Arc::new(Handle { processor, mailbox })))
    }

    /// The device of a launch that names none and has no buffer.
    pub(crate) fn implicit() -> Result<&'static Self> {
        static IMPLICIT: OnceLock<Device> = OnceLock::new();
        if let Some(device) = IMPLICIT.get() {
            return Ok(device);
        }
        let device = Self::open()?;
        device.0.mailbox.is_shared.store(true, Relaxed);
        Ok(IMPLICIT.get_or_init(|| device))
    }

    /// Whether one launch can use the buffers of both handles. If so, they now share faults.
    #[inline]
    pub(crate) fn join(&self, other: &Self) -> bool {
        if Arc::ptr_eq(&self.0, &other.0) {
            return true;
        }
        let same = ptr::eq(self.0.processor, other.0.processor);
        if same {
            self.0.mailbox.is_shared.store(true, Relaxed);
            other.0.mailbox.is_shared.store(true, Relaxed);
        }
        same
    }

    #[inline]
    pub(crate) fn facts(&self) -> &'static Facts {
        &self.0.processor.facts
    }

    #[inline]
    pub(crate) fn backend(&self) -> &'static dyn Backend {
        &*self.0.processor.backend
    }

    #[inline]
    pub(crate) fn channel(&self) -> u64 {
        self.0.mailbox.channel
    }

    pub(super) fn begin(&self, activity: Activity) -> Working {
        profile::begin(activity).on(self.facts().stream)
    }

    /// # Safety
    /// As [`Backend::launch`], with this handle's channel.
    #[inline]
    pub(crate) unsafe fn launch(&self, call: Call) -> Result<()> {
        let prints = call.program.prints;
        if prints {
            self.0.mailbox.expect_output(self.backend())?;
        }
        // SAFETY: the caller's promise.
        unsafe { self.backend().launch(call)? };
        if prints {
            self.0.mailbox.has_output.store(true, Release);
        }
        Ok(())
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if !profile::is_forked() {
            self.processor
                .mailboxes
                .release(self.mailbox, &*self.processor.backend);
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.facts().label).finish()
    }
}
