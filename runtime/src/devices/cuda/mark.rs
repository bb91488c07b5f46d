//! A CUDA event.

use std::ptr;

use cudarc::driver::sys::{CUevent, CUevent_flags, CUstream};

use super::context::Context;
use crate::profile::{self, Nanos};
use crate::{Error, Result};

const NOT_READY: u32 = 600;

/// An event that has been recorded, once.
pub struct Mark {
    context: Context,
    raw: CUevent,
}

// SAFETY: any thread may use an event.
unsafe impl Send for Mark {}
// SAFETY: the driver synchronises its use.
unsafe impl Sync for Mark {}

impl Mark {
    /// # Safety
    /// `stream` is a live stream of `context`.
    pub unsafe fn record(context: Context, stream: CUstream, timed: bool) -> Result<Self> {
        let (api, mut raw) = (context.enter()?, ptr::null_mut());
        let flags = match timed {
            true => CUevent_flags::CU_EVENT_DEFAULT,
            false => CUevent_flags::CU_EVENT_DISABLE_TIMING,
        };
        // SAFETY: the pointer is to a handle, and the caller vouches for the stream.
        unsafe {
            api.cuEventCreate(&mut raw, flags as _)?;
            let mark = Self { context, raw };
            api.cuEventRecord(raw, stream).map(|()| mark)
        }
    }

    /// Puts the later work of `stream` after it.
    ///
    /// # Safety
    /// `stream` is a live stream of `context`, which needn't be the event's.
    pub unsafe fn hold(&self, context: Context, stream: CUstream) -> Result<()> {
        // SAFETY: both are live.
        unsafe { context.enter()?.cuStreamWaitEvent(stream, self.raw, 0) }
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        (self.context).beside_capture(|api| unsafe { api.cuEventSynchronize(self.raw) })
    }

    pub fn is_reached(&self) -> Result<bool> {
        // SAFETY: the event is live.
        match (self.context).beside_capture(|api| unsafe { api.cuEventQuery(self.raw) }) {
            Err(Error::Driver {
                code: NOT_READY, ..
            }) => Ok(false),
            status => status.map(|()| true),
        }
    }

    /// Both are timed and reached.
    pub fn since(&self, earlier: &Self) -> Result<Nanos> {
        let (api, mut milliseconds) = (self.context.enter()?, 0.0);
        // SAFETY: the events are live, and the pointer is to a float.
        unsafe { api.cuEventElapsedTime(&mut milliseconds, earlier.raw, self.raw)? };
        Ok((f64::from(milliseconds) * 1e6) as Nanos)
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        if !profile::is_forked() {
            // SAFETY: the driver keeps an event until the work that refers to it is over.
            let _ =
                (self.context.enter()).and_then(|api| unsafe { api.cuEventDestroy_v2(self.raw) });
        }
    }
}
