//! What each kind of device provides.

use std::ffi::c_void;
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::Node;
use super::cuda;
use super::properties::{Properties, host_memory};
use super::tags::Tag;
use crate::base::abi::running_blocks;
use crate::compiler::Program;
use crate::compiler::watch::Watch;
use crate::jit::{Binary, Machine};
use crate::profile::{self, Declared, DeviceId, Nanos, Shape, StreamId, Working};
use crate::{Error, Result};

/// The alignment of every allocation, which is what CUDA gives.
pub const ALIGNMENT: usize = 256;

/// One stream of a processor. Its work happens in order.
///
/// An address is a number that means something to this device's kernels. The provided methods are
/// right for a device whose memory is the host's, and whose work is over when the call returns.
pub trait Backend: Send + Sync {
    /// `bytes` of uninitialised memory. `bytes` is not zero.
    fn allocate(&self, bytes: usize) -> Result<u64>;

    /// Memory that the host can read while kernels write it: its pointer and address.
    fn allocate_mapped(&self, bytes: usize) -> Result<(NonNull<u8>, u64)>;

    /// As [`Self::allocate`], for this stream's later work and what is put after that.
    fn allocate_in_order(&self, bytes: usize) -> Result<u64> {
        self.allocate(bytes)
    }

    /// # Safety
    /// These are the address and size of an allocation from [`Self::allocate_in_order`], whose
    /// every use comes before this point of the stream.
    unsafe fn free_in_order(&self, address: u64, bytes: usize) -> Result<()>;

    /// # Safety
    /// These are the address and size of an allocation from [`Self::allocate`] that no work, queued
    /// or later, uses.
    unsafe fn free(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: the host has one kind of memory.
        unsafe { self.free_in_order(address, bytes) }
    }

    /// # Safety
    /// These are the pointer and size of an allocation from [`Self::allocate_mapped`] that no work,
    /// queued or later, uses.
    unsafe fn free_mapped(&self, pointer: u64, bytes: usize) -> Result<()> {
        // SAFETY: the host has one kind of memory.
        unsafe { self.free_in_order(pointer, bytes) }
    }

    fn free_memory(&self) -> Result<usize> {
        host_memory("MemAvailable:")
            .ok_or_else(|| Error::unavailable("/proc/meminfo doesn't say how much memory is free"))
    }

    /// Queues the steps, and ends `working`.
    ///
    /// # Safety
    /// Their ranges are allocated, and stay so and free of other work until they are over.
    unsafe fn transfer(&self, steps: &[Transfer], _working: Working) -> Result<()> {
        // SAFETY: the caller's promise.
        steps.iter().for_each(|step| unsafe { step.run_on_host() });
        Ok(())
    }

    /// Returns once `from` has been read.
    ///
    /// # Safety
    /// Both ranges are allocated, and no queued work or other thread is using the device's.
    unsafe fn upload(&self, from: *const u8, address: u64, bytes: usize) -> Result<()>;

    /// Returns once `to` has been written.
    ///
    /// # Safety
    /// Both ranges are allocated, and no queued work or other thread is writing them.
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

    /// Another stream of the processor, unless this one serves for all.
    fn fork(&self) -> Result<Option<(StreamId, Box<dyn Backend>)>> {
        Ok(None)
    }

    /// Has an idle stream give back its memory, and tells whether it did. It can then only wait
    /// and be marked, until it wakes.
    fn sleep(&self) -> bool {
        false
    }

    fn wake(&self) -> Result<()> {
        Ok(())
    }

    /// The end of the work queued so far. Only a `timed` mark can be measured from.
    fn mark(&self, _timed: bool) -> Result<Mark> {
        Ok(Mark::Host(profile::now()))
    }

    /// Puts later work after `mark`.
    fn follow(&self, mark: &Mark) -> Result<()> {
        mark.wait()
    }

    /// The device's own form of a graph, if it has one.
    ///
    /// # Safety
    /// Each node is fit to queue here with this channel, whenever the result is launched.
    unsafe fn build(&self, _nodes: &[Node], _channel: u64) -> Result<Option<Box<dyn Replay>>> {
        Ok(None)
    }

    /// The blocks of this size that one processor holds at once.
    fn resident_blocks(&self, _function: &Function, _threads: u32, _shared: u32) -> Result<usize> {
        Ok(1)
    }

    /// What the copy engine is told of a matrix, or zeros if there is none. `None` if it can't take this one.
    fn tensor_map(&self, _tiling: &Tiling) -> Option<[u64; 16]> {
        Some([0; 16])
    }

    fn cuda(&self) -> Option<&cuda::Stream> {
        None
    }
}

/// A batch of matrices of 16-bit elements, which is read in panels of 64 columns. The columns' axis is first.
pub struct Tiling {
    pub address: u64,
    pub shape: [u64; 4],
    /// Those of the other axes, in bytes.
    pub strides: [u64; 3],
    /// The rows of a panel.
    pub rows: u32,
}

/// A graph that a device has built.
pub trait Replay: Send + Sync {
    /// # Safety
    /// These are the nodes that it was built from, and their memory is alive and in order.
    unsafe fn launch(&self, nodes: &[Node]) -> Result<()>;
}

/// A step of a fill or a copy.
#[derive(Clone, Copy)]
pub enum Transfer {
    /// Repeats the low `width` bytes of `value`. That is 1, 2 or 4, and divides the address.
    Set {
        address: u64,
        value: u32,
        width: usize,
        count: usize,
    },
    /// The ranges don't overlap.
    Copy { to: u64, from: u64, bytes: usize },
}

impl Transfer {
    /// # Safety
    /// The ranges are allocated on the host, and nothing else is using them.
    pub unsafe fn run_on_host(self) {
        unsafe fn repeat<T: Copy>(address: u64, value: T, count: usize) {
            // SAFETY: the caller's promise.
            (0..count).for_each(|n| unsafe { (address as *mut T).add(n).write(value) });
        }
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Copy { to, from, bytes } => {
                    ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes);
                }
                Self::Set {
                    address,
                    value,
                    width,
                    count,
                } => match width {
                    1 => ptr::write_bytes(address as *mut u8, value as u8, count),
                    2 => repeat(address, value as u16, count),
                    _ => repeat(address, value, count),
                },
            }
        }
    }
}

/// A point in a stream's work.
pub enum Mark {
    /// It was reached when it was made.
    Host(Nanos),
    Cuda(cuda::Mark),
}

impl Mark {
    pub fn wait(&self) -> Result<()> {
        match self {
            Self::Host(_) => Ok(()),
            Self::Cuda(mark) => mark.wait(),
        }
    }

    pub fn is_reached(&self) -> Result<bool> {
        match self {
            Self::Host(_) => Ok(true),
            Self::Cuda(mark) => mark.is_reached(),
        }
    }

    /// Both are timed, reached, and of one device.
    pub fn since(&self, earlier: &Self) -> Result<Nanos> {
        match (self, earlier) {
            (Self::Cuda(end), Self::Cuda(start)) => end.since(start),
            (Self::Host(end), Self::Host(start)) => Ok(end.saturating_sub(*start)),
            _ => unreachable!("a device makes one kind of mark"),
        }
    }
}

/// What is fixed about a device.
pub struct Facts {
    pub id: DeviceId,
    pub stream: StreamId,
    pub name: String,
    /// Tells it from the others in a message, such as `GPU 0`.
    pub label: String,
    pub machine: Machine,
    pub properties: Properties,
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

/// A loaded kernel and its grid: all of a launch but its arguments and its stream.
#[derive(Clone, Copy)]
pub struct Dispatch {
    pub function: &'static Function,
    pub program: &'static Program,
    pub probe: &'static profile::Kernel,
    pub tag: Tag,
    pub shape: Shape,
    pub declared: Declared,
}

/// One launch.
pub struct Call<'a> {
    pub dispatch: &'a Dispatch,
    /// A pointer to each argument, and a spare place at the end.
    pub arguments: &'a mut [*const c_void],
    /// The address of the channel for its faults and printed lines.
    pub channel: u64,
}

impl Dispatch {
    /// The shape that a GPU runs. A widened kernel needs fewer blocks than the user asked for.
    #[inline]
    pub fn launched(&self) -> Shape {
        let mut shape = self.shape;
        shape.blocks[0] = running_blocks(
            shape.blocks[0],
            self.program.widened,
            self.program.kept_blocks,
        );
        shape
    }
}

impl Deref for Call<'_> {
    type Target = Dispatch;

    #[inline]
    fn deref(&self) -> &Dispatch {
        self.dispatch
    }
}
