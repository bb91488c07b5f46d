//! The event stream. Every log line, table and file is a view of these records.
//!
//! They are also the schema of the `.jsonl` format, whose old versions must stay readable. So a new
//! member is always `= default`.

use std::borrow::Cow;

use super::Activity;
use super::lines::{Counted, Line};
use super::schema::{Value, record, tagged, words};

/// Nanoseconds since the process started, or a length of time in them.
pub type Nanos = u64;

/// A stretch of time on the clock of [`now`](super::now).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(serde::Deserialize))]
pub struct Span {
    pub start: Nanos,
    pub end: Nanos,
}

impl Span {
    pub fn nanos(self) -> Nanos {
        self.end.saturating_sub(self.start)
    }
}

impl Value for Span {
    fn write(&self, out: &mut String) {
        [self.start, self.end].write(out);
    }
}

/// An open device.
pub type DeviceId = u32;
/// A queue of work on a device.
pub type StreamId = u32;
/// One instance of a kernel on one device.
pub type KernelId = u32;
/// A host thread, as the operating system numbers it.
pub type ThreadId = u32;
/// A user's range with those around it. Zero stands for none.
pub type PathId = u32;
/// A name that the user gave to launches. Zero stands for none.
pub type NameId = u32;

tagged! {
    /// One thing that happened.
    #[derive(Clone, Debug)]
    pub enum Event {
        Device(device: Box<DeviceInfo>) = "device",
        Stream { id: StreamId, device: DeviceId } = "stream",
        Compiler(compiler: CompilerInfo) = "compiler",
        /// A kernel that the program holds, whether or not it will run.
        Listed { module: String, name: String } = "listed",
        Kernel(kernel: Box<KernelInfo>) = "kernel",
        /// Another version of a kernel that has been introduced, under the same id.
        Version(kernel: Box<KernelInfo>) = "version",
        Launch(launch: Launch) = "launch",
        Counted(counted: Box<Counted>) = "counted",
        Line(line: Box<Line>) = "line",
        Work(work: Work) = "work",
        Call(call: Call) = "call",
        /// The first use of a name for launches.
        Name { id: NameId, name: String } = "name",
        /// The first opening of a range of this name inside `parent`.
        Path { id: PathId, parent: PathId, name: String } = "path",
        Range(range: Region) = "range",
        Mark(mark: Region) = "mark",
        /// A kernel faulted. The message is the error's.
        Fault { at: Nanos, kernel: KernelId, message: String } = "fault",
        /// Something went wrong, and the program goes on.
        Warning { at: Nanos, message: String } = "warning",
        /// An outside profiler that records nothing until the program starts it, or has been started.
        Profiler { name: String, started: bool } = "profiler",
        /// A warm-up has dealt with every listed kernel.
        WarmUp {
            span: Span,
            /// The names of the kernels that it compiled, with `, ` between them.
            compiled: String,
            /// How many it compiled, found in the cache, and could not compile.
            counts: [u32; 3],
        } = "warm_up",
        /// The recording ended in good order.
        End { at: Nanos } = "end",
    }
}

impl Event {
    /// The latest time that the event speaks of, or zero.
    pub fn latest(&self) -> Nanos {
        let later = |span: Span, run: Option<Span>| span.end.max(run.map_or(0, |run| run.end));
        match self {
            Event::Launch(launch) => later(launch.enqueue, launch.run),
            Event::Work(work) => later(work.span, work.run),
            Event::Call(Call { span, .. })
            | Event::WarmUp { span, .. }
            | Event::Range(Region { span, .. })
            | Event::Mark(Region { span, .. }) => span.end,
            Event::Fault { at, .. } | Event::Warning { at, .. } | Event::End { at } => *at,
            _ => 0,
        }
    }
}

record! {
    /// A user's range that has closed, or a mark, whose span is an instant.
    #[derive(Clone, Debug)]
    pub struct Region {
        pub name: String,
        pub path: PathId,
        pub thread: ThreadId,
        pub span: Span,
    }
}

record! {
    /// A device that has been opened.
    #[derive(Clone, Debug, Default)]
    pub struct DeviceInfo {
        pub id: DeviceId,
        /// Such as `NVIDIA H100 80GB HBM3`, or `CPU`.
        pub name: String,
        /// Such as `sm_90`, or `x86_64`.
        pub architecture: String,
        /// Multiprocessors, or cores.
        pub processors: u32,
        /// Why the CPU was opened, such as `no NVIDIA driver was found`.
        pub reason: Option<String> = default,
        /// Time to load and initialise the driver. Zero if an earlier device did that.
        pub driver: Nanos,
        /// Time to create the context.
        pub context: Nanos,
        /// What only a GPU has.
        pub gpu: Option<GpuInfo> = default,
    }
}

record! {
    /// The limits of a GPU, from which occupancy and shares of the peak follow.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct GpuInfo {
        pub ordinal: u32,
        /// The driver's CUDA version, such as `13.0`.
        pub driver_version: String,
        /// The driver's function that a launch calls.
        pub launch_call: String,
        pub memory_bytes: u64,
        /// Bytes a second, from the memory's clock and bus width. Zero if unknown.
        pub peak_bandwidth: u64,
        /// Operations in `f32` a second, from the clock and the architecture. Zero if unknown.
        pub peak_flops: u64 = default,
        pub threads_per_processor: u32,
        pub blocks_per_processor: u32,
        pub registers_per_processor: u32,
        pub shared_per_processor: u32,
        /// Bytes of shared memory that the driver adds to every block.
        pub shared_reserved_per_block: u32,
    }
}

record! {
    /// A compiler that has been loaded or found.
    #[derive(Clone, Debug, Default)]
    pub struct CompilerInfo {
        /// Such as `NVRTC 13.0`.
        pub name: String,
        pub path: String,
        /// Why it was chosen, where there was a choice.
        pub reason: Option<String> = default,
    }
}

record! {
    /// A kernel instance that is ready to launch on a device.
    #[derive(Clone, Debug, Default)]
    pub struct KernelInfo {
        pub id: KernelId,
        pub device: DeviceId,
        /// The function's name in Rust, such as `add`.
        pub name: String,
        /// Such as `<f32, 4>`, or nothing.
        pub generics: String,
        /// The path of its module, which tells kernels of one name apart.
        pub module: String,
        pub file: String,
        pub line: u32,
        /// Zero for the usual version. The others count from 1, in the order that they were loaded.
        pub version: u32 = default,
        /// Why the usual version would not do, if this is a fitted one or the general one.
        pub general: Option<String> = default,
        pub fitted: bool = default,
        /// How many of the grid's threads one thread stands for, or zero if it isn't widened.
        pub widened: u32 = default,
        /// That many times fewer blocks run along x, but not fewer than this.
        pub kept_blocks: u32 = default,
        pub origin: Origin,
        /// How long the first launch was held up to make it ready.
        pub held_up: Nanos,
        pub phases: Phases,
        /// Registers a thread, on a GPU.
        pub registers: Option<u32> = default,
        /// Bytes of registers that a thread spills (stores, by the compiler's count).
        pub spill_bytes: u32,
        /// Bytes of a thread's local memory on a GPU, spills included.
        pub local_bytes: u32,
        /// Bytes of static shared memory.
        pub shared_bytes: u32,
    }
}

impl KernelInfo {
    pub fn is_usual(&self) -> bool {
        self.general.is_none()
    }

    /// What every view calls this version.
    pub fn version_name(&self) -> String {
        match self.general {
            None => "usual".into(),
            Some(_) if self.fitted => "fitted".into(),
            Some(_) => "general".into(),
        }
    }
}

words! {
    /// Where a kernel's machine code came from.
    #[derive(Clone, Debug, Default, PartialEq, Eq)]
    pub enum Origin {
        /// The compiler, because the cache missed for this reason, such as `source changed`.
        Compiled(reason: String) = "compiled",
        /// The disk cache.
        #[default]
        Disk = "disk",
        /// Not ours: a library's work on our stream, timed from outside.
        Foreign = "foreign",
    }
}

record! {
    /// The time of each step that readied a kernel. Zero for a step that wasn't needed.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Phases {
        pub translate: Nanos,
        /// Looking in the cache, and storing in it.
        pub cache: Nanos,
        pub load_compiler: Nanos,
        pub compile: Nanos,
        pub load: Nanos,
    }
}

record! {
    /// One [`Activity`] of one thread. Those of a thread don't overlap each other or its launches.
    #[derive(Clone, Copy, Debug)]
    pub struct Work {
        pub activity: Activity,
        pub thread: ThreadId,
        pub span: Span,
        /// Bytes allocated, freed, filled or copied.
        pub bytes: u64,
        /// The stream that it was for.
        pub stream: Option<StreamId> = default,
        /// When the device did it, for a copy that outlasts the call. Otherwise `span` stands for it.
        pub run: Option<Span> = default,
        /// Whether a thread of ours did it, so that it took none of the program's time.
        pub background: bool = default,
        /// Whether nothing measured it, as with a copy inside a GPU's graph.
        pub untimed: bool = default,
    }
}

record! {
    /// A call into the driver or the compiler's library, inside some [`Work`] or launch.
    #[derive(Clone, Debug)]
    pub struct Call {
        pub name: Cow<'static, str>,
        pub thread: ThreadId,
        pub span: Span,
    }
}

words! {
    /// Which of a kernel's launches this is. Each version of it has a first.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub enum Ordinal {
        First = "first",
        Second = "second",
        #[default]
        Later = "later",
    }
}

record! {
    /// The geometry of a launch.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    // With this it is copied in two halves. Copies that overlap stall the processor in each launch.
    #[repr(align(8))]
    pub struct Shape {
        pub blocks: [u32; 3],
        pub threads: [u32; 3],
        pub dynamic_shared: u32 = default,
    }
}

record! {
    /// One launch, once it has finished.
    #[derive(Clone, Copy, Debug, Default)]
    pub struct Launch {
        pub kernel: KernelId,
        /// Filled in by [`hand_over`](super::hand_over).
        pub stream: StreamId,
        pub thread: ThreadId,
        pub shape: Shape,
        /// The host's time in the call, without readying the kernel. On a device that runs the kernel
        /// inside the call, it ends where `run` starts.
        pub enqueue: Span,
        /// When the device ran it, or nothing if that is unknown (no stamps, a fault, a dead context).
        /// Its length is exact; its place is as good as the device's clock is matched to ours.
        pub run: Option<Span> = default,
        pub ordinal as "turn": Ordinal = default,
        /// The innermost range that was open on the thread, or when its graph was captured.
        pub path: PathId = default,
        /// The name that the user gave it.
        pub name: NameId = default,
        /// The number of the version that it ran.
        pub version: u32 = default,
        /// The bytes of the buffers and views that it was passed.
        pub buffer_bytes: u64 = default,
        /// Bytes that the user says it moves, or zero.
        pub bytes: u64 = default,
        /// Floating-point operations that the user says it does, or zero.
        pub flops: u64 = default,
    }
}
