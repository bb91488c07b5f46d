//! Measuring a launch by running it many times.

use std::cmp::Reverse;
use std::time::{Duration, Instant};
use std::{fmt, iter};

use super::trial::Trials;
use super::{Sweep, Timing, blocks};
use crate::device::refuse_fork;
use crate::launch::{Arguments, Extent, Grid, IntoGrid, Launch};
use crate::profile::{self, Log, text};
use crate::{Buffer, Error, Result, jit};

const FEWEST_RUNS: usize = 5;
const MOST_RUNS: usize = 10_000;

/// Twice the largest L2 cache of a GPU so far.
const FLUSH_BYTES: usize = 256 << 20;

/// A launch to measure, from [`Launch::bench`].
///
/// The times are the kernel's own, on the device, without the cost of launching it. It runs many
/// times on the same arguments, and the report counts those launches too.
///
/// ```
/// use kernscope::prelude::*;
///
/// #[kernel]
/// fn clear(r: &mut [f32]) {
///     if let Some(r) = r.get_mut(global_id().x) {
///         *r = 0.0;
///     }
/// }
///
/// # kernscope::set_cache(kernscope::Cache::off());
/// let n = 1 << 16;
/// let mut r = Device::open()?.zeros(n)?;
/// println!("{}", clear(&mut r).bytes(4 * n).bench().run(n)?);
///
/// let best = clear(&mut r).bench().sweep(n)?.best().grid;
/// clear(&mut r).launch(best)?;
/// # kernscope::Result::<()>::Ok(())
/// ```
#[must_use = "nothing is measured until you call `.run(grid)` or `.sweep(extent)`"]
pub struct Bench<A> {
    launch: Launch<A>,
    flushes: bool,
    compares: bool,
    time: Duration,
}

impl<A: Arguments> Launch<A> {
    /// Measures the kernel in place of launching it once. See [`Bench`].
    pub fn bench(self) -> Bench<A> {
        Bench {
            launch: self,
            flushes: false,
            compares: true,
            time: Duration::from_millis(100),
        }
    }
}

impl<A: Arguments> Bench<A> {
    /// Writes 256 MiB before each run, so that the kernel finds none of its data in the L2 cache.
    pub fn flush_l2(self) -> Self {
        Self {
            flushes: true,
            ..self
        }
    }

    /// Lets a sweep name a grid the best even if it gives another result, as is right for a sum of
    /// floats whose rounding depends on the block.
    pub fn any_result(self) -> Self {
        Self {
            compares: false,
            ..self
        }
    }

    /// Measures each grid for about this long, after a quarter as long to warm up. The default is
    /// 100 ms. There are always from 5 to 10,000 measured runs.
    pub fn duration(self, time: Duration) -> Self {
        Self { time, ..self }
    }

    /// Measures the kernel with this grid.
    ///
    /// # Errors
    /// Those of a launch, and a fault. A grid with no threads can't be measured, nor can a GPU
    /// kernel while stamps are off.
    pub fn run(&self, grid: impl IntoGrid) -> Result<Timing> {
        let block = self.launch.kernel()?.usual().block;
        let grid = grid.cover(block.map(|block| block.map(|n| n as usize)));
        self.measure(grid, self.scratch()?.as_mut())
    }

    /// Covers `extent` with each usual block that the kernel allows, as [`Bench::sweep_grids`].
    /// The right result is that of the block which [`Launch::launch`] takes.
    ///
    /// # Errors
    /// Those of [`Bench::run`]. A kernel with `#[kernel(block = ..)]` has no blocks to choose from.
    pub fn sweep(&self, extent: impl Extent) -> Result<Sweep> {
        refuse_fork()?;
        let kernel = self.launch.kernel()?;
        if kernel.usual().block.is_some() {
            return Err(self.refusal(
                "`#[kernel(block = ..)]` leaves no blocks to sweep; use `sweep_grids` to try \
                 numbers of blocks, or `run` on each instance of a generic block",
            ));
        }
        let loaded = kernel.loaded(self.launch.device()?, self.launch.version())?;
        let most = loaded.function.max_threads as usize;
        let grids = blocks::grids(extent.size());
        let grids: Vec<_> = grids.filter(|grid| grid.block_threads() <= most).collect();
        let allowed = grids.iter().filter(|grid| grid.has_threads(None).is_ok());
        let grids = match allowed.copied().collect::<Vec<_>>() {
            // The first of them gives the error that says why.
            allowed if allowed.is_empty() => grids,
            allowed => allowed,
        };
        let usual = Some(extent.cover(None)).filter(|usual| grids.contains(usual));
        self.compare(&grids, usual.or(grids.first().copied()), |_| true)
    }

    /// Measures each grid, and prints a table of them on stderr unless the log is off.
    ///
    /// First each runs once from the data as it is now. The result of the first grid with the most
    /// threads is taken to be right, and a grid that leaves other bytes is never the best.
    ///
    /// # Errors
    /// Those of [`Bench::run`], or there are no grids.
    pub fn sweep_grids(&self, grids: impl IntoIterator<Item = Grid>) -> Result<Sweep> {
        let grids: Vec<_> = grids.into_iter().collect();
        let threads = |grid| {
            blocks::span(grid)
                .into_iter()
                .fold(1, usize::saturating_mul)
        };
        let largest = grids.iter().copied().min_by_key(|&it| Reverse(threads(it)));
        self.compare(&grids, largest, |grid| {
            Some(threads(grid)) == largest.map(threads)
        })
    }

    /// `is_whole` tells a grid that skips none of the work, for data that can't show that.
    fn compare(
        &self,
        grids: &[Grid],
        right: Option<Grid>,
        is_whole: impl Fn(Grid) -> bool,
    ) -> Result<Sweep> {
        let mut scratch = self.scratch()?;
        let mut agreements = vec![true; grids.len()];
        if let Some(right) = right.filter(|_| self.compares && grids.len() > 1) {
            let trials = Trials::new(&self.launch)?;
            let standard = trials.standard(right)?;
            for (agrees, &grid) in agreements.iter_mut().zip(grids) {
                *agrees = trials.agrees(grid, &standard)?;
                *agrees &= !standard.changes_nothing || is_whole(grid);
            }
            trials.end()?;
        }
        let timings = grids.iter().zip(agreements).map(|(&grid, agrees)| {
            let timing = self.measure(grid, scratch.as_mut())?;
            Ok(Timing {
                differs: !agrees,
                ..timing
            })
        });
        let name = &self.launch.kernel()?.name;
        let sweep = Sweep::new(name, timings.collect::<Result<_>>()?);
        let sweep = sweep.ok_or_else(|| self.refusal("a sweep needs at least one grid"))?;
        if profile::log() > Log::Off {
            text::to_stderr(&format!("kernscope: {sweep}\n"));
        }
        Ok(sweep)
    }

    fn scratch(&self) -> Result<Option<Buffer<u8>>> {
        refuse_fork()?;
        self.launch.device()?.refuse_waiting("a benchmark")?;
        let scratch = self
            .flushes
            .then(|| self.launch.device()?.zeros(FLUSH_BYTES));
        scratch.transpose()
    }

    fn measure(&self, grid: Grid, mut scratch: Option<&mut Buffer<u8>>) -> Result<Timing> {
        let (launch, device) = (&self.launch, self.launch.device()?);
        if device.is_gpu() && !jit::stamps()? {
            return Err(
                self.refusal("a benchmark reads the kernel's stamps; leave KERNSCOPE_STAMPS on")
            );
        }
        if grid.has_threads(None) == Ok(false) {
            return Err(self.refusal("a grid with no threads has no time to measure"));
        }
        let mut repeat = |runs: usize| {
            for _ in 0..runs {
                if let Some(scratch) = &mut scratch {
                    scratch.fill(0)?;
                }
                launch.enqueue(grid)?;
            }
            self.wait()
        };
        repeat(1)?;

        // Doubling finds the pace, and the clocks rise meanwhile.
        let (start, mut made) = (Instant::now(), 0);
        for runs in iter::successors(Some(1), |runs| Some(2 * runs)) {
            repeat(runs)?;
            made += runs;
            if start.elapsed() >= self.time / 4 || made >= MOST_RUNS {
                break;
            }
        }
        let runs = self.time.div_duration_f64(start.elapsed()) * made as f64;
        let runs = (runs as usize).clamp(FEWEST_RUNS, MOST_RUNS);

        let kernel = launch.kernel()?.id_on(device);
        let kernel = kernel.ok_or_else(|| self.refusal("it has not been launched"))?;
        let (outcome, launches) = profile::launches_of(kernel, || repeat(runs));
        outcome?;
        let times = launches
            .iter()
            .filter_map(|launch| Some(launch.run?.nanos()));
        Timing::new(grid, times.collect(), launch.declared)
            .ok_or_else(|| self.refusal("none of its launches was timed"))
    }

    fn wait(&self) -> Result<()> {
        self.launch.device()?.synchronize()
    }

    fn refusal(&self, message: &str) -> Error {
        Error::Launch {
            kernel: self.launch.instance.0.name().into(),
            message: message.into(),
        }
    }
}

impl<A> fmt::Debug for Bench<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Bench").field(&self.launch).finish()
    }
}
