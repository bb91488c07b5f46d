//! A CUDA stream, with the launches that it hasn't reported yet.

use std::ptr;
use std::sync::{Arc, Mutex, Weak};

use cudarc::driver::sys::{CUstream, CUstream_flags};

use super::context::Context;
use super::driver::Api;
use super::ring::Ring;
use crate::codegen::abi::LaunchInfo;
use crate::devices::Call;
use crate::launch::Translated;
use crate::profile::{self, DeviceId, Shape, Source, StreamId};
use crate::sync::lock;
use crate::{Error, Result};

/// The driver's side of a stream. It is never destroyed.
pub struct Queue {
    context: Context,
    raw: CUstream,
    /// Held across a launch, so that columns are used in stream order.
    ring: Mutex<Ring>,
}

// SAFETY: any thread may use a stream.
unsafe impl Send for Queue {}
// SAFETY: the driver synchronises its use.
unsafe impl Sync for Queue {}

impl Queue {
    pub fn new(context: Context) -> Result<Self> {
        let (api, mut raw) = (context.enter()?, ptr::null_mut());
        // SAFETY: the stream is this context's and stays, and the ring gets only `context`'s calls.
        let ring = unsafe {
            api.cuStreamCreate(&mut raw, CUstream_flags::CU_STREAM_NON_BLOCKING as _)?;
            Ring::new(context, raw)?
        };
        Ok(Self {
            context,
            raw,
            ring: Mutex::new(ring),
        })
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is live.
        unsafe { self.context.enter()?.cuStreamSynchronize(self.raw) }
    }
}

pub struct Stream {
    pub id: StreamId,
    queue: Queue,
}

impl Stream {
    pub fn new(device: DeviceId, queue: Queue) -> Arc<Self> {
        Arc::new_cyclic(|stream: &Weak<Self>| Self {
            id: profile::add_stream(device, stream.clone()),
            queue,
        })
    }

    pub fn raw(&self) -> CUstream {
        self.queue.raw
    }

    /// # Safety
    /// As [`Backend::launch`](crate::devices::backend::Backend::launch).
    #[inline]
    pub unsafe fn launch(&self, call: Call) -> Result<()> {
        let launching = call.probe.launching();
        let api = self.queue.context.enter()?;
        let mut ring = lock(&self.queue.ring);
        let stamps = ring
            .reserve(api, self.id)
            .map_err(|error| blame(error, &ring))?;
        let info = LaunchInfo {
            stamps,
            channel: call.channel,
            tag: call.probe.id().into(),
        };
        if let Some(spare) = call.arguments.last_mut() {
            *spare = ptr::from_ref(&info).cast();
        }
        let Shape {
            blocks: [bx, by, bz],
            threads: [tx, ty, tz],
            dynamic_shared,
        } = call.shape;
        let (function, arguments) = (call.function.handle as _, call.arguments.as_mut_ptr());
        // SAFETY: the caller's promise. The driver copies the arguments before it returns, and
        // buffers wait for this stream before they are freed.
        let status = unsafe {
            (api.cuLaunchKernel)(
                function,
                bx,
                by,
                bz,
                tx,
                ty,
                tz,
                dynamic_shared,
                self.raw(),
                arguments,
                ptr::null_mut(),
            )
        };
        api.check("cuLaunchKernel", status)
            .map_err(|error| blame(error, &ring))?;
        ring.push(launching.enqueued(call.shape, call.declared));
        Ok(())
    }

    pub fn time(&self, probe: &profile::Kernel, work: impl FnOnce()) -> Result<()> {
        let launching = probe.launching();
        let (mut bracket, made) = {
            let mut ring = lock(&self.queue.ring);
            (ring.open_bracket(self.queue.context.enter()?)?, ring.made())
        };
        work();
        let (api, mut ring) = (self.queue.context.enter()?, lock(&self.queue.ring));
        bracket.holds_launches = ring.made() != made;
        ring.close_bracket(api, self.id, bracket)?;
        ring.push(launching.enqueued(Default::default(), Default::default()));
        Ok(())
    }

    /// Other threads can go on launching meanwhile.
    pub fn wait(&self) -> Result<()> {
        let made = lock(&self.queue.ring).made();
        let status = self.queue.synchronize();
        let mut ring = lock(&self.queue.ring);
        status.map_err(|error| blame(error, &ring))?;
        ring.confirm(made);
        if ring.is_due() {
            ring.flush(self.queue.context.enter(), self.id);
        }
        Ok(())
    }

    pub fn while_idle(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let ring = lock(&self.queue.ring);
        self.queue
            .synchronize()
            .map_err(|error| blame(error, &ring))?;
        work()
    }
}

impl Source for Stream {
    fn drain(&self) {
        lock(&self.queue.ring).flush(self.queue.context.enter(), self.id);
    }

    fn set_outside_profiler(&self, on: bool) {
        let call = if on {
            Api::cuProfilerStart
        } else {
            Api::cuProfilerStop
        };
        // SAFETY: both take only the current context. With no profiler they do nothing.
        let _ = self
            .queue
            .context
            .enter()
            .and_then(|api| unsafe { call(api) });
    }
}

/// Adds the suspects to a driver's error, since a kernel's crash surfaces in some later call.
#[cold]
fn blame(mut error: Error, ring: &Ring) -> Error {
    let (count, kernels) = ring.unconfirmed();
    let mut suspects = Vec::new();
    for kernel in kernels {
        if !suspects.contains(&kernel) {
            suspects.push(kernel);
        }
    }
    if let (Error::Driver { message, .. }, 1..) = (&mut error, count) {
        let kernels = suspects
            .into_iter()
            .filter_map(|id| Translated::tagged(id.into()));
        let names: Vec<_> = kernels.map(|kernel| format!("`{}`", kernel.name)).collect();
        *message += &format!(
            "; launches since the last good wait: {count}, of {}",
            names.join(", ")
        );
    }
    error
}
