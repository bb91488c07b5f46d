//! From a call of a kernel to its launch.

mod ahead;
mod arguments;
mod chain;
mod checks;
mod cubin;
#[allow(unsafe_code)]
mod enqueue;
mod grid;
mod kernel;
#[allow(unsafe_code)]
mod lines;
mod listed;
mod occupancy;
mod optional;
mod specialize;
mod stages;
mod warm_up;

use std::fmt;

pub use arguments::{Arguments, Slice, Value, read, value, write};
pub(crate) use arguments::{List, Then};
pub use checks::LoopCheck;
pub use cubin::Cubin;
pub(crate) use grid::Cover;
pub use grid::{Extent, Grid, IntoGrid};
pub use kernel::{Instance, Kernel, Listed};
pub use optional::{IsOptional, Optional, read_optional, write_optional};
pub(crate) use stages::Translated;
pub use warm_up::{WarmUp, Warmed, fill_cache, warm_up};

use crate::device::refuse_fork;
use crate::jit::{Machine, Sm};
use crate::profile::{Declared, LaunchName, Phases};
use crate::{Device, Error, Result};
use stages::Version;

/// A kernel with its arguments. Calling a `#[kernel]` function makes one.
///
/// ```
/// use kernscope::{Arguments, Device, Grid, Launch, Result};
///
/// fn run(launch: Launch<impl Arguments>, device: &Device) -> Result<()> {
///     println!("{}", launch.cuda_source()?);
///     launch.on(device).shared_memory(64 << 10).launch(Grid::new(8, 128))?;
///     device.synchronize()
/// }
/// ```
#[must_use = "a kernel runs only once you call `.launch(grid)`"]
pub struct Launch<A> {
    pub(crate) instance: Instance,
    pub(crate) arguments: A,
    device: Option<Device>,
    pub(crate) dynamic_shared: usize,
    pub(crate) declared: Declared,
    is_general: bool,
}

/// Pairs an instance with the arguments of its parameters, in order.
pub fn launch<A: Arguments>(instance: Instance, arguments: A) -> Launch<A> {
    Launch {
        instance,
        arguments,
        device: None,
        dynamic_shared: 0,
        declared: Declared::default(),
        is_general: false,
    }
}

impl<A: Arguments> Launch<A> {
    /// Says where to run. The default is the stream that the first buffer was made on, and with no
    /// buffer it is that of [`Device::open`].
    pub fn on(self, queue: &impl Queue) -> Self {
        Self {
            device: Some(queue.__handle().clone()),
            ..self
        }
    }

    /// Gives each block this many bytes of dynamic shared memory, up to the device's limit.
    pub fn shared_memory(self, bytes: usize) -> Self {
        Self {
            dynamic_shared: bytes,
            ..self
        }
    }

    /// Takes the kernel's general version, here and in [`Self::cuda_source`] and [`Self::compile`].
    ///
    /// The host tests each launch's arguments and grid. Where that shows the indices to be in bounds
    /// and below 2^31, it runs the usual version, which lacks those checks and indexes in 32 bits.
    /// Any other launch gets one that is fitted to it, or else the general one, with the same results
    /// and faults. Each is compiled when it is first needed.
    ///
    /// ```
    /// use kernscope::prelude::*;
    ///
    /// #[kernel]
    /// fn ones(r: &mut [f32]) {
    ///     r[global_id().x] = 1.0;
    /// }
    ///
    /// let mut r = Device::cpu()?.zeros(256)?;
    /// assert!(!ones(&mut r).cuda_source()?.contains("KS_FAULT(0"));
    /// assert!(ones(&mut r).general().cuda_source()?.contains("KS_FAULT(0"));
    /// # kernscope::Result::<()>::Ok(())
    /// ```
    pub fn general(self) -> Self {
        Self {
            is_general: true,
            ..self
        }
    }

    /// Says how many bytes this launch reads and writes, so that the report can give its GB/s.
    pub fn bytes(mut self, bytes: usize) -> Self {
        self.declared.bytes = bytes as u64;
        self
    }

    /// Says how many floating-point operations it does, so that the report can give its FLOP/s.
    pub fn flops(mut self, operations: usize) -> Self {
        self.declared.flops = operations as u64;
        self
    }

    /// Gives this launch, and the kernel's others of that name, a row of their own in every view.
    ///
    /// ```
    /// use kernscope::prelude::*;
    ///
    /// #[kernel]
    /// fn clear(r: &mut [f32]) {
    ///     r[0] = 0.0;
    /// }
    ///
    /// # kernscope::set_cache(kernscope::Cache::off());
    /// clear(&mut Device::open()?.zeros(1)?).named("loss").launch(Grid::new(1, 1))?;
    /// assert_eq!(kernscope::report().kernels[0].label, "clear [loss]");
    /// # kernscope::Result::<()>::Ok(())
    /// ```
    pub fn named(mut self, name: impl AsRef<str>) -> Self {
        self.declared.name = LaunchName::of(name.as_ref());
        self
    }

    /// Queues the kernel, after compiling it or fetching it from the cache if this is its first call.
    ///
    /// `grid` is a [`Grid`], or an extent to cover with at least that many threads. An extent's
    /// block is that of `#[kernel(block = ..)]`, or else 256, (32, 8) or (32, 4, 2), so
    /// `launch(1)` runs 256 threads, and `launch(Grid::new(1, 1))` one. With no threads, nothing
    /// runs. A fault comes back from the next [`Device::synchronize`] or
    /// [`Buffer::to_vec`](crate::Buffer::to_vec).
    #[inline(always)]
    pub fn launch(self, grid: impl IntoGrid) -> Result<()> {
        self.enqueue(grid)
    }

    /// The version that was asked for.
    #[inline]
    pub(crate) fn version(&self) -> Version {
        match self.is_general {
            true => Version::GENERAL,
            false => Version::USUAL,
        }
    }

    /// The CUDA C that NVRTC gets for this kernel. It needs no GPU and no NVRTC.
    ///
    /// The checks that the host makes instead of the threads are in that of [`Self::general`].
    pub fn cuda_source(&self) -> Result<String> {
        let any = Machine::Cuda {
            sm: Sm {
                number: u32::MAX,
                suffix: "",
            },
            driver: None,
        };
        self.kernel()?.source(any, self.version())
    }

    /// Compiles the kernel for an architecture such as `"sm_90"`, through the cache, where a later
    /// launch on such a GPU finds it. It needs NVRTC, and no GPU. A kernel that is
    /// [profiled by line](crate::lines) has its instrumented forms compiled too.
    pub fn compile(&self, architecture: &str) -> Result<Cubin> {
        refuse_fork()?;
        let (sm, kernel) = (Sm::parse(architecture)?, self.kernel()?);
        let machine = Machine::Cuda { sm, driver: None };
        let (version, phases) = (self.version(), &mut Phases::default());
        let (binary, _) = kernel.build(machine, version, phases, |binary, _| Ok(binary))?;
        binary.refuse_ptx(machine)?;
        lines::compile(kernel, machine, version)?;
        Ok(Cubin {
            spill_bytes: binary.spill_bytes,
            shared_bytes: kernel.usual().static_shared,
            bytes: binary.code,
            symbol: kernel.usual().symbol.clone(),
        })
    }

    /// The one device that the launch and its buffers are on.
    #[inline]
    pub(crate) fn device(&self) -> Result<&Device> {
        let (mut chosen, mut stranger) = (self.device.as_ref(), None);
        self.arguments.slices(&mut |slice| {
            if let Some(device) = slice.home()
                && !chosen.get_or_insert(device).join(device)
            {
                stranger = Some(device);
            }
        });
        match (chosen, stranger) {
            (Some(device), None) => Ok(device),
            (None, _) => Device::implicit(),
            (Some(device), Some(stranger)) => Err(Error::Launch {
                kernel: self.kernel()?.name.clone(),
                message: format!(
                    "it would run on {}, and one of its buffers is on {}; a launch takes the \
                     buffers of one device",
                    device.facts().label,
                    stranger.facts().label
                ),
            }),
        }
    }
}

impl<A> fmt::Debug for Launch<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Launch")
            .field(&self.instance.0.name())
            .finish()
    }
}

/// Where [`Launch::on`] can put a launch: a [`Device`] or [`Stream`](crate::Stream), or a
/// reference or `Arc` of one.
///
/// ```
/// use kernscope::{Arguments, Launch, Queue, Result};
///
/// fn run(launch: Launch<impl Arguments>, queue: &impl Queue) -> Result<()> {
///     launch.on(queue).launch(1)
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "a kernel can't run on `{Self}`",
    note = "pass a `&Device` or a `&Stream`"
)]
pub trait Queue: sealed::Queue {}

impl<Q: sealed::Queue> Queue for Q {}

mod sealed {
    use crate::Device;

    pub trait Queue {
        fn __handle(&self) -> &Device;
    }

    impl Queue for Device {
        fn __handle(&self) -> &Device {
            self
        }
    }

    impl Queue for crate::Stream {
        fn __handle(&self) -> &Device {
            &self.0
        }
    }

    impl<Q: Queue> Queue for &Q {
        fn __handle(&self) -> &Device {
            Q::__handle(self)
        }
    }

    impl<Q: Queue> Queue for std::sync::Arc<Q> {
        fn __handle(&self) -> &Device {
            Q::__handle(self)
        }
    }
}
