//! The CUDA driver's functions that we use.
//!
//! The types are cudarc's. Its loader isn't used, because it panics when something is missing.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cudarc::driver::sys::{
    CUDA_MEMCPY2D, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS, CUcontext, CUdevice, CUdevice_attribute,
    CUdeviceptr, CUevent, CUfunction, CUfunction_attribute, CUgraph, CUgraphExec, CUgraphNode,
    CUmemPool_attribute, CUmemoryPool, CUmodule, CUstream,
};

use super::graph::KernelNode;
use super::pool::PoolProperties;
use crate::backend::chores;
use crate::base::dynamic::{Library, functions};
use crate::base::sync::once;
use crate::jit::Release;
use crate::profile::{self, Activity, Nanos};
use crate::{Error, Result};

pub const OUT_OF_MEMORY: u32 = 2;
const STUB_LIBRARY: u32 = 34;
const NO_DEVICE: u32 = 100;

// Every driver has these, so they can tell that one is too old for the rest.
functions! {
    struct Start -> Result<()> {
        fn cuInit(flags: c_uint);
        fn cuDriverGetVersion(version: *mut c_int);
        fn cuDeviceGetCount(count: *mut c_int);
        fn cuGetErrorString(status: u32, text: *mut *const c_char);
    }
}

impl Start {
    fn call(&self, name: &'static str, call: impl FnOnce() -> u32) -> Result<()> {
        match profile::call(name, call) {
            0 => Ok(()),
            code => Err(error(self.cuGetErrorString, name, code)),
        }
    }
}

functions! {
    pub struct Api -> Result<()> {
        fn cuGetErrorString(status: u32, text: *mut *const c_char);
        fn cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
        fn cuDeviceGetName(name: *mut u8, capacity: c_int, device: CUdevice);
        fn cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
        fn cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);
        fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
        fn cuCtxGetCurrent(context: *mut CUcontext);
        fn cuCtxSetCurrent(context: CUcontext);
        fn cuThreadExchangeStreamCaptureMode(mode: *mut c_uint);
        fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
        fn cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
        fn cuMemFree_v2(address: CUdeviceptr);
        fn cuMemPoolCreate(pool: *mut CUmemoryPool, properties: *const PoolProperties);
        fn cuMemPoolSetAttribute(pool: CUmemoryPool, attribute: CUmemPool_attribute, value: *mut u64);
        fn cuMemPoolGetAttribute(pool: CUmemoryPool, attribute: CUmemPool_attribute, value: *mut u64);
        fn cuMemPoolTrimTo(pool: CUmemoryPool, keep: usize);
        fn cuMemAllocFromPoolAsync(address: *mut CUdeviceptr, bytes: usize, pool: CUmemoryPool, stream: CUstream);
        fn cuMemFreeAsync(address: CUdeviceptr, stream: CUstream);
        fn cuMemFreeHost(pointer: *mut u8);
        fn cuMemHostAlloc(pointer: *mut *mut u8, bytes: usize, flags: c_uint);
        fn cuMemHostGetDevicePointer_v2(address: *mut CUdeviceptr, pointer: *mut u8, flags: c_uint);
        fn cuMemsetD8Async(address: CUdeviceptr, value: u8, bytes: usize, stream: CUstream);
        fn cuMemsetD16Async(address: CUdeviceptr, value: u16, count: usize, stream: CUstream);
        fn cuMemsetD32Async(address: CUdeviceptr, value: u32, count: usize, stream: CUstream);
        fn cuMemcpyAsync(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);
        fn cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const u8, bytes: usize, stream: CUstream);
        fn cuMemcpyDtoHAsync_v2(to: *mut u8, from: CUdeviceptr, bytes: usize, stream: CUstream);
        fn cuMemcpy2DAsync_v2(copy: *const CUDA_MEMCPY2D, stream: CUstream);
        fn cuModuleLoadData(module: *mut CUmodule, image: *const u8);
        fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
        fn cuFuncGetAttribute(value: *mut c_int, attribute: CUfunction_attribute, function: CUfunction);
        fn cuFuncSetAttribute(function: CUfunction, attribute: CUfunction_attribute, value: c_int);
        fn cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut c_int, function: CUfunction, threads: c_int, shared: usize);
        fn cuStreamCreate(stream: *mut CUstream, flags: c_uint);
        fn cuStreamSynchronize(stream: CUstream);
        fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
        fn cuStreamIsCapturing(stream: CUstream, status: *mut c_uint);
        fn cuEventCreate(event: *mut CUevent, flags: c_uint);
        fn cuEventDestroy_v2(event: CUevent);
        fn cuEventRecord(event: CUevent, stream: CUstream);
        fn cuEventQuery(event: CUevent);
        fn cuEventSynchronize(event: CUevent);
        fn cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);
        fn cuGraphCreate(graph: *mut CUgraph, flags: c_uint);
        fn cuGraphAddKernelNode_v2(node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize, kernel: *const KernelNode);
        fn cuGraphAddMemsetNode(node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize, set: *const CUDA_MEMSET_NODE_PARAMS, context: CUcontext);
        fn cuGraphAddMemcpyNode(node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize, copy: *const CUDA_MEMCPY3D, context: CUcontext);
        fn cuGraphInstantiateWithFlags(built: *mut CUgraphExec, graph: CUgraph, flags: u64);
        fn cuGraphDestroy(graph: CUgraph);
        fn cuGraphLaunch(built: CUgraphExec, stream: CUstream);
        fn cuGraphExecDestroy(built: CUgraphExec);
        fn cuTensorMapEncodeTiled(map: *mut c_void, element: c_uint, axes: u32, address: CUdeviceptr, shape: *const u64, strides: *const u64, panel: *const u32, steps: *const u32, interleave: c_uint, swizzle: c_uint, promotion: c_uint, fill: c_uint);
        fn cuProfilerStart();
        fn cuProfilerStop();
        fn cuLaunchKernel(function: CUfunction, blocks_x: c_uint, blocks_y: c_uint, blocks_z: c_uint, threads_x: c_uint, threads_y: c_uint, threads_z: c_uint, shared: c_uint, stream: CUstream, arguments: *mut *const c_void, extra: *mut *mut c_void);
    }
}

impl Api {
    fn call(&self, name: &'static str, call: impl FnOnce() -> u32) -> Result<()> {
        self.check(name, profile::call(name, call))
    }

    #[inline]
    pub fn check(&self, call: &'static str, status: u32) -> Result<()> {
        match status {
            0 => Ok(()),
            code => Err(error(self.cuGetErrorString, call, code)),
        }
    }

    /// Makes calls that have nothing to do with any capture that is under way, and that the driver
    /// would otherwise refuse, and end the capture for.
    pub fn beside_capture<T>(&self, calls: impl FnOnce() -> T) -> T {
        const RELAXED: u32 = 2;
        let mut mode = RELAXED;
        // SAFETY: the pointer is to a mode. The second call puts the thread's own back.
        let mut exchange = || unsafe { (self.cuThreadExchangeStreamCaptureMode)(&mut mode) };
        let is_relaxed = exchange() == 0;
        let outcome = calls();
        if is_relaxed {
            exchange();
        }
        outcome
    }
}

type Describe = unsafe extern "C" fn(u32, *mut *const c_char) -> u32;

#[cold]
fn error(describe: Describe, call: &'static str, code: u32) -> Error {
    let mut text = ptr::null();
    // SAFETY: `cuGetErrorString` gives a static C string, or fails.
    let message = unsafe {
        match describe(code, &mut text) {
            0 if !text.is_null() => CStr::from_ptr(text).to_string_lossy().into_owned(),
            _ => "unknown error".to_owned(),
        }
    };
    Error::Driver {
        call,
        code,
        message,
    }
}

/// The initialised driver.
pub struct Driver {
    pub api: Api,
    pub version: Release,
    pub gpus: usize,
    start_up: AtomicU64,
}

/// Why there is no driver to use.
pub enum Trouble {
    /// This machine has no GPU, for this reason.
    Absent(String),
    /// It has a driver that doesn't work, which the user will want to know.
    Broken(String),
}

impl Driver {
    pub fn get() -> Result<&'static Self, &'static Trouble> {
        static DRIVER: OnceLock<Result<Driver, Trouble>> = OnceLock::new();
        once(&DRIVER, Self::start).as_ref()
    }

    /// The time that it took to start, for the first caller.
    pub fn take_start_up(&self) -> Nanos {
        self.start_up.swap(0, Relaxed)
    }

    fn start() -> Result<Self, Trouble> {
        let starting = profile::begin(Activity::Driver);
        // SAFETY: this is the driver's name.
        let library = unsafe { Library::open("libcuda.so.1") }.map_err(|reason| {
            Trouble::Absent(match reason.starts_with("libcuda.so.1: cannot open") {
                true => "no NVIDIA driver (libcuda.so.1) was found".into(),
                false => format!("the NVIDIA driver doesn't load ({reason})"),
            })
        })?;
        let partial = |reason| format!("libcuda.so.1 is not a whole NVIDIA driver ({reason})");
        // SAFETY: the types are those of `cuda.h`.
        let start = unsafe { Start::resolve(&library) };
        let start = start.map_err(|reason| Trouble::Absent(partial(reason)))?;

        let (mut version, mut gpus) = (0, 0);
        // SAFETY: the pointers are to integers.
        let status = chores::during(|| unsafe {
            (start.cuInit(0))
                .and_then(|()| start.cuDriverGetVersion(&mut version))
                .and_then(|()| start.cuDeviceGetCount(&mut gpus))
        });
        let version = Release(version as u32 / 1000, version as u32 % 1000 / 10);
        match status {
            Err(Error::Driver {
                code: STUB_LIBRARY, ..
            }) => Err(Trouble::Absent(
                "libcuda.so.1 is the CUDA toolkit's stub, not a driver".into(),
            )),
            Err(Error::Driver {
                code: NO_DEVICE, ..
            })
            | Ok(())
                if gpus <= 0 =>
            {
                Err(Trouble::Absent("the NVIDIA driver sees no GPU".into()))
            }
            Err(error) => Err(Trouble::Broken(format!(
                "the NVIDIA driver doesn't start ({error})"
            ))),
            Ok(()) if version < Release::OLDEST => Err(Trouble::Broken(format!(
                "the NVIDIA driver is too old: it is for CUDA {version}, and {} (driver 525) is the \
                 oldest that works",
                Release::OLDEST
            ))),
            Ok(()) => {
                // SAFETY: the types are those of `cuda.h`.
                let api = unsafe { Api::resolve(&library) };
                let api = api.map_err(|reason| Trouble::Broken(partial(reason)))?;
                profile::hook_exit();
                let start_up = AtomicU64::new(starting.end());
                Ok(Self {
                    api,
                    version,
                    gpus: gpus as usize,
                    start_up,
                })
            }
        }
    }
}
