//! What each kind of device provides.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::Result;
use crate::codegen::Program;
use crate::codegen::watch::Watch;
use crate::jit::{Binary, Machine};
use crate::profile::{self, Declared, DeviceId, Shape, StreamId};

/// The alignment of every allocation, which is what CUDA gives.
pub const ALIGNMENT: usize = 256;

/// A processor with its default stream. Work on that stream happens in order.
///
/// An address is a number that means something to this device's kernels.
pub trait Backend: Send + Sync {
    /// `bytes` of uninitialised memory. `bytes` is not zero.
    fn allocate(&self, bytes: usize) -> Result<u64>;

    /// Memory that the host can read while kernels write it, never freed: its pointer and address.
    fn allocate_mapped(&self, bytes: usize) -> Result<(NonNull<u8>, u64)>;

    /// # Safety
    /// These are the address and size of an allocation that no work, queued or later, uses.
    unsafe fn free(&self, address: u64, bytes: usize);

    /// # Safety
    /// The range is allocated, and no other host thread is using it.
    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<()>;

    /// Returns once `from` has been read.
    ///
    /// # Safety
    /// Both ranges are allocated, and no other host thread is using the device's.
    unsafe fn upload(&self, from: *const u8, address: u64, bytes: usize) -> Result<()>;

    /// Returns once `to` has been written.
    ///
    /// # Safety
    /// Both ranges are allocated, and no other host thread is writing them.
    unsafe fn download(&self, address: u64, to: *mut u8, bytes: usize) -> Result<()>;

    fn load(&self, program: &Program, binary: &Binary) -> Result<Function>;

    /// # Safety
    /// The function was loaded here, the arguments are those of its parameters, the channel is
    /// live, and the shape is within the limits.
    unsafe fn launch(&self, call: Call) -> Result<()>;

    /// Runs `work`, and records what it queues on the stream as a launch of `probe`.
    fn time(&self, probe: &profile::Kernel, work: &mut dyn FnMut()) -> Result<()>;

    /// Waits for the work queued so far.
    fn wait(&self) -> Result<()>;

    /// Waits, and runs `work` while no kernel can start. It may copy, but not launch or wait.
    fn while_idle(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()>;
}

/// What is fixed about a device.
pub struct Facts {
    pub id: DeviceId,
    pub stream: StreamId,
    pub name: String,
    /// Tells it from the others in a message, such as `GPU 0`.
    pub label: String,
    pub machine: Machine,
    /// The most shared memory that a block can have, in bytes.
    pub shared_limit: usize,
}

/// A kernel's machine code, loaded for good.
#[derive(Default)]
pub struct Function {
    /// The address of a CUDA function handle, or of an entry point.
    pub(super) handle: usize,
    /// The most threads that a block can have, given the registers that each needs.
    pub max_threads: u32,
    pub static_shared: usize,
    pub registers: Option<u32>,
    pub local_bytes: u32,
    /// On a GPU, whether it may use more shared memory than the default.
    pub(super) opted_in: AtomicBool,
    /// On the CPU, the picoseconds that a thread took in the last launch, or zero.
    pub(super) pace: AtomicU64,
    /// On the checking device, what its calls of the checker mean.
    pub(super) watch: Option<Arc<Watch>>,
}

/// One launch.
pub struct Call<'a> {
    pub function: &'a Function,
    pub program: &'a Program,
    pub probe: &'a profile::Kernel,
    pub shape: Shape,
    pub declared: Declared,
    /// A pointer to each argument, and a spare place at the end.
    pub arguments: &'a mut [*const c_void],
    /// The address of the channel for its faults and printed lines.
    pub channel: u64,
}
