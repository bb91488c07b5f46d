//! The memory layouts and entry points that generated code and the devices agree on.
//!
//! A kernel's parameters are passed in order: a slice as its address and then its length (a
//! `u64`), anything else by value. On a GPU one [`LaunchInfo`] follows them. On the CPU they are
//! an array of pointers, as `cuLaunchKernel` takes them, given to an [`Entry`].

use std::ffi::c_void;

/// Launches that a ring of time stamps holds.
pub const STAMP_SLOTS: usize = 4096;

/// Addresses over which the blocks of one launch spread their end stamps.
pub const STAMP_ROWS: usize = 32;

/// Those that suffice where only the last blocks stamp, which leaves the host less to read.
pub const FEW_STAMP_ROWS: usize = 8;

/// `u64`s from one row of a stamp ring to the next. The odd tail keeps rows on different L2 slices.
///
/// A ring has `1 + STAMP_ROWS` rows, and a launch owns one column. Row 0 receives its start. Each
/// other row receives the maximum of its old value and some end times, so the launch's end is the
/// column's maximum and a ring needs zeroing only once. If every stamping thread faulted, that
/// maximum is before the start.
pub const STAMP_STRIDE: usize = STAMP_SLOTS + 36;

/// The most scalars that the message of one fault or `println!` carries.
pub const MESSAGE_WORDS: usize = 32;

/// The last argument of a GPU kernel.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LaunchInfo {
    /// The address of this launch's column in row 0 of a stamp ring. Unused without stamps.
    pub stamps: u64,
    /// The address of a [`Channel`] in device memory.
    pub channel: u64,
    /// Comes back with a fault or a printed line, to tell which launch made it.
    pub tag: u64,
    /// The blocks along x that the user asked for. Only a widened kernel has this part.
    pub blocks: u64,
}

/// How many blocks along x a GPU runs of a kernel that is `widened` by a power of two, and keeps at least `kept`.
#[inline]
pub fn running_blocks(asked: u32, widened: u32, kept: u32) -> u32 {
    let needed = asked.saturating_add(widened - 1) >> widened.ilog2();
    needed.max(asked.min(kept))
}

/// How kernels reach the host. It lives in device memory, where atomics are fast.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Channel {
    /// Zero until a thread claims the fault record. The host zeroes it once it has read the record.
    pub claimed: u64,
    /// The address of a [`FaultRecord`] in memory that the host can read.
    pub fault: u64,
    /// Words of `output` that printing threads have asked for. It may pass `output_capacity`.
    pub output_used: u64,
    /// Words in `output`. May be zero for a program that doesn't print.
    pub output_capacity: u64,
    /// The address of the printed lines. Each is `[tag, site, n]` and then `n` words. A line that
    /// doesn't fit is left out; if it starts inside the buffer, its first word is `u64::MAX`.
    pub output: u64,
}

/// The first fault since the host last looked.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FaultRecord {
    /// One more than the index of the site that failed, or zero for no fault. Written last.
    pub site: u64,
    /// The launch's tag.
    pub tag: u64,
    /// The faulting thread's `block_id()`.
    pub block: [u32; 3],
    /// The faulting thread's `thread_id()`.
    pub thread: [u32; 3],
    /// The values that the site's message shows.
    pub words: [u64; MESSAGE_WORDS],
}

/// The symbol of the [`Entry`] in a library compiled for the CPU.
pub const CPU_ENTRY: &str = "ks_entry";

/// Runs one thread of a cooperative program; of any other, every thread of one block.
pub type Entry = unsafe extern "C" fn(thread: *mut Thread, arguments: *const *const c_void);

/// What generated code knows of its thread on the CPU.
#[repr(C)]
pub struct Thread {
    /// `thread_id()`. Ignored where the entry runs a whole block.
    pub thread: [u32; 3],
    /// `block_id()`.
    pub block: [u32; 3],
    /// `block_dim()`.
    pub block_dim: [u32; 3],
    /// `grid_dim()`.
    pub grid_dim: [u32; 3],
    /// The block's shared memory, aligned to 128: the static bytes, then the dynamic ones.
    pub shared: *mut u8,
    /// Bytes of dynamic shared memory.
    pub dynamic_shared: u64,
    /// Where faults and printed lines go.
    pub channel: *mut Channel,
    /// As [`LaunchInfo::tag`].
    pub tag: u64,
    /// Zero on entry. Set when the thread faults, after which it returns from the entry.
    pub faulted: u64,
    /// The executor's own.
    pub executor: *mut c_void,
    /// Returns once every thread of the block has called it or ended.
    pub barrier: unsafe extern "C" fn(thread: *mut Thread, site: u32),
    /// Returns once every thread of the warp (32 consecutive threads, x fastest) has called it or
    /// ended. Stores each caller's `value` at its lane of `lanes` and returns the callers' mask.
    pub exchange: unsafe extern "C" fn(
        thread: *mut Thread,
        site: u32,
        value: u64,
        lanes: *mut [u64; 32],
    ) -> u32,
    /// The checking device's own.
    pub checker: *const c_void,
    /// Called only by a kernel that `watch` has rewritten, at each of its points.
    pub watch: unsafe extern "C" fn(thread: *mut Thread, point: u32, address: *const c_void),
}

/// What a run that is profiled by line finds after its [`Channel`]. Its words follow.
///
/// Counting fills them in chunks of [`TRACE_CHUNK`]: one more than the thread's number, and then for
/// each point that it passed, one more than that point, a bit for shared memory, and an address.
/// Timing adds the cycles of each section to any of its [`SECTION_WORDS`].
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Sampling {
    /// The words that threads have asked for. It may pass `capacity`.
    pub used: u64,
    pub capacity: u64,
    /// How many consecutive warps are sampled together.
    pub unit: u64,
    /// The middle one of each run of this many units is counted.
    pub stride: u64,
}

/// The words over which a section's cycles are spread, so that the atomics don't wait for each other.
pub const SECTION_WORDS: usize = 512;
/// The words that a thread takes at a time.
pub const TRACE_CHUNK: usize = 8;
/// The bits of a traced address.
pub const TRACE_ADDRESS_BITS: u32 = 49;
/// The most points that fit the other bits of its word.
pub const TRACE_POINTS: usize = (1 << (63 - TRACE_ADDRESS_BITS)) - 1;
