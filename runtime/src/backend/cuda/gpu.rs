//! A GPU with one of its streams, as a backend.

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};

use cudarc::driver::sys::CUstream;

use super::DEFAULT_SHARED;
use super::context::Context;
use super::driver::Api;
use super::graph::Graph;
use super::pool::Pool;
use super::staging::{Direction, HostCopy, Staging};
use super::stream::{Queue, Stream};
use crate::Result;
use crate::backend::{Backend, Call, Function, Mark, Node, Replay, Tiling, Transfer};
use crate::compiler::Program;
use crate::jit::Binary;
use crate::profile::{self, DeviceId, StreamId, Working};

#[derive(Clone)]
pub struct Gpu {
    pub id: DeviceId,
    pub context: Context,
    pub pool: &'static Pool,
    pub staging: &'static Staging,
    pub stream: Arc<Stream>,
    pub shared_limit: usize,
    pub has_copy_engine: bool,
}

impl Gpu {
    /// Lets `function` have this much dynamic shared memory, which is within the card's limit.
    #[inline]
    pub fn allow_shared(&self, function: &Function, dynamic: u32) -> Result<()> {
        let shared = function.static_shared + dynamic as usize;
        if shared > DEFAULT_SHARED && !function.opted_in.load(Acquire) {
            self.context
                .allow_shared(function, self.shared_limit - function.static_shared)?;
            function.opted_in.store(true, Release);
        }
        Ok(())
    }

    /// # Safety
    /// As [`Backend::upload`] or [`Backend::download`].
    unsafe fn copy(
        &self,
        direction: Direction,
        host: u64,
        device: u64,
        bytes: usize,
    ) -> Result<()> {
        let copy = HostCopy {
            direction,
            host,
            device,
            bytes,
        };
        // SAFETY: the caller's promise.
        if unsafe { self.staging.copy(self.context, copy)? } {
            return Ok(());
        }
        let stream = self.stream.own();
        // SAFETY: the caller's promise, which holds until the copy is over.
        self.context.beside_capture(|api| unsafe {
            match direction {
                Direction::Up => api.cuMemcpyHtoDAsync_v2(device, host as _, bytes, stream)?,
                Direction::Down => api.cuMemcpyDtoHAsync_v2(host as _, device, bytes, stream)?,
            }
            api.cuStreamSynchronize(stream)
        })
    }
}

impl Backend for Gpu {
    fn allocate(&self, bytes: usize) -> Result<u64> {
        self.pool.allocate_plain(bytes)
    }

    fn allocate_mapped(&self, bytes: usize) -> Result<(NonNull<u8>, u64)> {
        self.context.allocate_mapped(bytes)
    }

    fn allocate_in_order(&self, bytes: usize) -> Result<u64> {
        self.pool.allocate(bytes, &self.stream)
    }

    unsafe fn free_in_order(&self, address: u64, _bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.pool.free(address, &self.stream) }
    }

    unsafe fn free(&self, address: u64, _bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        (self.context).beside_capture(|api| unsafe { api.cuMemFree_v2(address) })
    }

    unsafe fn free_mapped(&self, pointer: u64, _bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        (self.context).beside_capture(|api| unsafe { api.cuMemFreeHost(pointer as _) })
    }

    fn free_memory(&self) -> Result<usize> {
        self.pool.free_memory()
    }

    unsafe fn transfer(&self, steps: &[Transfer], working: Working) -> Result<()> {
        self.stream.transfer(working, |api, stream| {
            // SAFETY: the caller's promise.
            (steps.iter()).try_for_each(|&step| unsafe { queue(api, stream, step) })
        })
    }

    unsafe fn upload(&self, from: *const u8, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.copy(Direction::Up, from as u64, address, bytes) }
    }

    unsafe fn download(&self, address: u64, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.copy(Direction::Down, to as u64, address, bytes) }
    }

    fn load(&self, program: &Program, binary: &Binary) -> Result<Function> {
        if let (true, Some(nvrtc)) = (binary.is_ptx, binary.nvrtc) {
            profile::warn(format!(
                "NVRTC {nvrtc} doesn't know this GPU, so kernels are compiled to PTX for an earlier \
                 one, which the driver finishes; a newer NVRTC would make code for this one"
            ));
        }
        // SAFETY: the code is NVRTC's output, fresh or with a checksum that matched.
        unsafe { self.context.load(&binary.code, &program.symbol) }
    }

    unsafe fn launch(&self, call: Call) -> Result<()> {
        self.allow_shared(call.function, call.shape.dynamic_shared)?;
        // SAFETY: the caller's promise.
        unsafe { self.stream.launch(call) }
    }

    fn time(&self, probe: &profile::Kernel, work: &mut dyn FnMut()) -> Result<()> {
        self.stream.time(probe, work)
    }

    fn wait(&self) -> Result<()> {
        self.stream.wait()
    }

    fn while_idle(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        self.stream.while_idle(work)
    }

    fn fork(&self) -> Result<Option<(StreamId, Box<dyn Backend>)>> {
        let stream = Stream::new(self.id, Queue::new(self.context)?);
        self.pool.add_stream(&stream);
        Ok(Some((stream.id, Box::new(Self { stream, ..*self }))))
    }

    fn sleep(&self) -> bool {
        self.stream.ring().free_memory(self.context, self.stream.id)
    }

    fn wake(&self) -> Result<()> {
        self.stream.ring().allocate_memory(self.context)
    }

    fn mark(&self, timed: bool) -> Result<Mark> {
        let stream = self.stream.uncaptured("order other work after it")?;
        // SAFETY: the stream is live, and of this context.
        unsafe { super::Mark::record(self.context, stream.raw, timed) }.map(Mark::Cuda)
    }

    fn follow(&self, mark: &Mark) -> Result<()> {
        match mark {
            Mark::Host(_) => Ok(()),
            Mark::Cuda(mark) => self.stream.follow(mark),
        }
    }

    unsafe fn build(&self, nodes: &[Node], channel: u64) -> Result<Option<Box<dyn Replay>>> {
        // SAFETY: the caller's promise.
        Ok(Some(Box::new(unsafe { Graph::new(self, nodes, channel)? })))
    }

    fn resident_blocks(&self, function: &Function, threads: u32, shared: u32) -> Result<usize> {
        self.allow_shared(function, shared)?;
        let (api, function, mut blocks) = (self.context.enter()?, function.handle as _, 0);
        // SAFETY: the function stays loaded, and the pointer is to an integer.
        unsafe {
            api.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut blocks,
                function,
                threads as _,
                shared as _,
            )?
        };
        Ok(blocks as usize)
    }

    fn tensor_map(&self, tiling: &Tiling) -> Option<[u64; 16]> {
        #[repr(align(128))]
        struct Aligned([u64; 16]);
        const U16: u32 = 1;
        const SWIZZLE_128_BYTES: u32 = 3;
        const REQUESTS_OF_256_BYTES: u32 = 3;
        let (mut map, panel) = (Aligned([0; 16]), [64, tiling.rows, 1, 1]);
        if self.has_copy_engine {
            // SAFETY: each array has an entry for each axis that the call reads, and the map is aligned.
            let status = unsafe {
                self.context.enter().ok()?.cuTensorMapEncodeTiled(
                    map.0.as_mut_ptr().cast(),
                    U16,
                    4,
                    tiling.address,
                    tiling.shape.as_ptr(),
                    tiling.strides.as_ptr(),
                    panel.as_ptr(),
                    [1; 4].as_ptr(),
                    0,
                    SWIZZLE_128_BYTES,
                    REQUESTS_OF_256_BYTES,
                    0,
                )
            };
            status.ok()?;
        }
        Some(map.0)
    }

    fn cuda(&self) -> Option<&Stream> {
        Some(&self.stream)
    }
}

/// # Safety
/// As [`Backend::transfer`], and the stream is live.
unsafe fn queue(api: &Api, stream: CUstream, step: Transfer) -> Result<()> {
    // SAFETY: the caller's promise. With unified addressing, an address says where its memory is.
    unsafe {
        match step {
            Transfer::Copy { to, from, bytes } => api.cuMemcpyAsync(to, from, bytes, stream),
            Transfer::Set {
                address,
                value,
                width,
                count,
            } => match width {
                1 => api.cuMemsetD8Async(address, value as u8, count, stream),
                2 => api.cuMemsetD16Async(address, value as u16, count, stream),
                _ => api.cuMemsetD32Async(address, value, count, stream),
            },
        }
    }
}
