//! Launching with the best block, which is found once and remembered.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::trial::Trials;
use super::{Timing, blocks};
use crate::base::sync::lock;
use crate::device::refuse_fork;
use crate::jit::{self, Machine, Note};
use crate::launch::{Arguments, Extent, Grid, Launch, Translated};
use crate::profile::text::{self, units::time};
use crate::profile::{self, DeviceId, Log};
use crate::{Device, Error, Result};

/// The blocks run in turns for about this long, within these numbers of rounds.
const TIME: Duration = Duration::from_millis(50);
const FEWEST_ROUNDS: usize = 3;
const MOST_ROUNDS: usize = 25;

/// How many times as fast as the usual block another must be, lest noise choose it.
const MARGIN: f64 = 1.02;

/// The launches that share a choice.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Class {
    kernel: usize,
    device: DeviceId,
    /// The bits of each axis's last index.
    size: [u32; 3],
    usual_block: [usize; 3],
    dynamic_shared: usize,
}

#[derive(Clone, Copy)]
struct Choice {
    block: [usize; 3],
    /// Whether it was tried with threads past the extent, so that the kernel is known to bear them.
    bears_spare_threads: bool,
}

static CHOSEN: Mutex<BTreeMap<Class, Choice>> = Mutex::new(BTreeMap::new());

impl<A: Arguments> Launch<A> {
    /// As [`launch`](Self::launch) with an extent, in the block that is fastest.
    ///
    /// The first such launch of a kernel on a card, for each power of two of the extent, waits for
    /// the device and tries each usual block, with a copy of the `&mut` arguments to undo each try.
    /// A block that faults, or leaves other bytes than `launch` would, is left out. The data ends
    /// as one launch leaves it, the log says what the search cost, and the
    /// [cache](crate::Cache) keeps the choice.
    ///
    /// A kernel that declares its block or prints is just launched. So is any kernel with no choice
    /// yet, inside a capture, with stamps off, or on the checking device.
    ///
    /// ```
    /// use kernscope::prelude::*;
    ///
    /// #[kernel]
    /// fn bump(x: &mut [u32]) {
    ///     if let Some(x) = x.get_mut(global_id().x) {
    ///         *x += 1;
    ///     }
    /// }
    ///
    /// # kernscope::set_cache(kernscope::Cache::off());
    /// let mut x = Device::open()?.zeros(1000)?;
    /// bump(&mut x).launch_tuned(1000)?;
    /// assert_eq!(x.to_vec()?, [1; 1000]);
    /// # kernscope::Result::<()>::Ok(())
    /// ```
    ///
    /// # Errors
    /// Those of `launch`, and from the first one, the fault of an earlier launch.
    pub fn launch_tuned(self, extent: impl Extent) -> Result<()> {
        refuse_fork()?;
        let (device, kernel) = (self.device()?, self.kernel()?);
        let (program, usual, size) = (kernel.usual(), extent.cover(None), extent.size());
        if program.block.is_some() || program.prints || usual.has_threads(None) != Ok(true) {
            return self.enqueue(extent);
        }
        let class = Class {
            kernel: ptr::from_ref(kernel).addr(),
            device: device.facts().id,
            size: size.map(|n| usize::BITS - (n - 1).leading_zeros()),
            usual_block: usual.threads,
            dynamic_shared: self.dynamic_shared,
        };
        let known = lock(&CHOSEN).get(&class).copied();
        let choice = match known {
            Some(choice) => Some(choice),
            None => self.choose(kernel, class, size, usual)?,
        };
        let grid = choice.and_then(|choice| choice.grid(extent, usual));
        // The kernel's other version, or a larger extent, may not allow the block.
        match grid.map(|grid| self.enqueue(grid)) {
            None | Some(Err(Error::Launch { .. })) => self.enqueue(usual),
            Some(outcome) => outcome,
        }
    }

    /// The cache's choice, or else a new one, if one can be made now.
    #[cold]
    fn choose(
        &self,
        kernel: &'static Translated,
        class: Class,
        size: [usize; 3],
        usual: Grid,
    ) -> Result<Option<Choice>> {
        let device = self.device()?;
        let Class {
            size: bits,
            usual_block,
            dynamic_shared,
            ..
        } = class;
        let (card, processors) = (device.name(), device.properties().processors);
        let topic = format!("{card} {processors} {bits:?} {usual_block:?} {dynamic_shared}");
        let (machine, version) = (device.facts().machine, self.version());
        let source = kernel.source(machine, version)?;
        let note = Note::new(kernel.request(&source, machine, version), "tuned", topic);

        let mut choice = note.read().and_then(|text| Choice::parse(&text));
        if choice.is_none() && can_measure(device)? {
            let _range = profile::range("tuning");
            let trials = match Trials::new(self) {
                // The stream is being captured.
                Err(Error::Invalid { .. }) => return Ok(None),
                trials => trials?,
            };
            let found = self.search(&trials, kernel, size, usual);
            trials.end()?;
            let Some((grid, is_sure)) = found? else {
                return Ok(None);
            };
            let found = Choice::new(grid, size);
            if is_sure {
                note.write(&found.text());
            }
            choice = Some(found);
        }
        lock(&CHOSEN).extend(choice.map(|choice| (class, choice)));
        Ok(choice)
    }

    /// The best grid, and whether the data could tell. Nothing, if the usual grid itself fails.
    fn search(
        &self,
        trials: &Trials<A>,
        kernel: &'static Translated,
        size: [usize; 3],
        usual: Grid,
    ) -> Result<Option<(Grid, bool)>> {
        // The compile is the first call's cost, not the search's.
        kernel.loaded(self.device()?, self.version())?;
        let start = Instant::now();
        let standard = match trials.standard(usual) {
            Err(error) if trials.is_to_blame(&error) => return Ok(None),
            standard => standard?,
        };
        let program = kernel.usual();
        let shares = program.cooperative || program.static_shared + self.dynamic_shared > 0;
        if standard.changes_nothing && shares {
            let why = "its threads work together, and this launch changes no data to compare";
            log(kernel, &format!("not tuned: {why}"));
            return Ok(Some((usual, false)));
        }
        let (mut grids, mut refused) = (vec![usual], 0);
        for grid in blocks::grids(size).filter(|&grid| grid != usual) {
            match trials.agrees(grid, &standard) {
                Ok(true) => grids.push(grid),
                Err(error) if !trials.is_to_blame(&error) => return Err(error),
                _ => refused += 1,
            }
        }
        let timings = self.race(trials, kernel, &grids)?;
        let best = timings.iter().min_by_key(|timing| timing.median);
        let (Some(plain), Some(best)) = (timings.iter().find(|it| it.grid == usual), best) else {
            return Ok(Some((usual, false)));
        };
        let is_better = plain.median.mul_f64(1.0 / MARGIN) > best.median;
        let best = if is_better { best } else { plain };
        let line = format!(
            "tuned in {}: block {} takes {}, and the usual {} takes {}; {} timed, {refused} left out",
            time(start.elapsed()),
            blocks::text(best.grid.threads),
            time(best.median),
            blocks::text(usual.threads),
            time(plain.median),
            grids.len(),
        );
        log(kernel, &line);
        Ok(Some((best.grid, true)))
    }

    /// Times the grids in turns, so that a drift of the clocks favours none.
    fn race(&self, trials: &Trials<A>, kernel: &Translated, grids: &[Grid]) -> Result<Vec<Timing>> {
        let (device, start) = (self.device()?, Instant::now());
        let Some(id) = kernel.id_on(device) else {
            return Ok(Vec::new());
        };
        let (outcome, launches) = profile::launches_of(id, || {
            let goes_on = |&round: &usize| round < FEWEST_ROUNDS || start.elapsed() < TIME;
            (0..MOST_ROUNDS).take_while(goes_on).try_for_each(|_| {
                grids.iter().try_for_each(|&grid| trials.run(grid))?;
                device.synchronize()
            })
        });
        outcome?;
        let timing = |&grid: &Grid| {
            let threads = grid.threads.map(|n| n as u32);
            let own = launches.iter().filter(|it| it.shape.threads == threads);
            let times = own.filter_map(|launch| Some(launch.run?.nanos()));
            Timing::new(grid, times.collect(), self.declared)
        };
        Ok(grids.iter().filter_map(timing).collect())
    }
}

impl Choice {
    fn new(grid: Grid, size: [usize; 3]) -> Self {
        Self {
            block: grid.threads,
            bears_spare_threads: blocks::span(grid) != size,
        }
    }

    /// Nothing, if it would add threads that the kernel isn't known to bear.
    fn grid(self, extent: impl Extent, usual: Grid) -> Option<Grid> {
        let (grid, size) = (extent.cover(Some(self.block)), extent.size());
        let is_exact = |grid| blocks::span(grid) == size;
        (self.bears_spare_threads || is_exact(grid) || !is_exact(usual)).then_some(grid)
    }

    fn text(self) -> String {
        let [x, y, z] = self.block;
        format!("{x} {y} {z} {}", u8::from(self.bears_spare_threads))
    }

    fn parse(text: &str) -> Option<Self> {
        let numbers: Option<Vec<usize>> = text.split(' ').map(|it| it.parse().ok()).collect();
        let [x, y, z, spare] = numbers?.try_into().ok()?;
        Some(Self {
            block: [x, y, z],
            bears_spare_threads: spare != 0,
        })
    }
}

fn can_measure(device: &Device) -> Result<bool> {
    Ok(match device.facts().machine {
        Machine::Cuda { .. } => jit::stamps()?,
        Machine::Cpu => true,
        Machine::Check => false,
    })
}

fn log(kernel: &Translated, line: &str) {
    if profile::log() > Log::Off {
        let name = text::printable(&kernel.name);
        text::to_stderr(&format!("kernscope: {name}  {line}\n"));
    }
}
