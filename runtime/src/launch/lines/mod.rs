//! The profile by line: runs instrumented forms of a kernel ahead of its launch, and undoes them.

mod model;
mod replay;
mod sample;
mod source;

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use self::replay::{Replay, line_at};
use self::sample::Sample;
use super::stages::{Translated, Version};
use crate::backend::{Call, Dispatch, Function};
use crate::base::abi::{SECTION_WORDS, Sampling, TRACE_POINTS};
use crate::base::sync::lock;
use crate::compiler::lines::Instrumented;
use crate::compiler::{Input, Program};
use crate::device::{Aside, Slice, Snapshot, is_capturing};
use crate::jit::{self, Binary, Machine};
use crate::profile::lines::{Counted, Line};
use crate::profile::{self, Activity, Event, KernelId, NameId, Nanos, Phases, Shape};
use crate::{Device, Error, Result};

/// How many of a kernel's launches are counted, and how many of those may be alike.
const MAX_LAUNCHES: usize = 32;
const MAX_ALIKE: usize = 4;

#[derive(Default)]
struct Profiled {
    /// The name, the shape and the bytes of the buffers of each launch that was counted.
    launches: Vec<(NameId, Shape, u64)>,
    versions: BTreeMap<usize, Arc<Ready>>,
}

static PROFILED: Mutex<BTreeMap<KernelId, Profiled>> = Mutex::new(BTreeMap::new());

/// A version's instrumented forms, loaded.
struct Ready {
    meaning: Instrumented,
    counting: &'static Function,
    timing: Option<&'static Function>,
}

/// A launch that is about to be made.
pub struct Subject<'a> {
    pub kernel: &'static Translated,
    pub version: Version,
    pub device: &'a Device,
    pub dispatch: Dispatch,
    pub arguments: &'a [*const c_void],
    pub memory: Vec<Slice<'a>>,
}

impl Subject<'_> {
    /// Profiles the launch if it is asked for and its turn has come. Its buffers are left as they
    /// were, or else this fails.
    ///
    /// # Safety
    /// It is fit to launch, and `input` reads its arguments.
    #[cold]
    pub unsafe fn profile(&self, input: &(dyn Fn(Input) -> i128 + Sync)) -> Result<()> {
        let name = &self.kernel.name;
        let give_up =
            |why: String| profile::warn(format!("`{name}` has no profile by line: {why}"));
        if !profile::lines::is_asked_for(name) {
            return Ok(());
        } else if is_capturing() {
            give_up("a graph's launches aren't counted; launch it once outside the graph".into());
            return Ok(());
        } else if self.device.facts().machine == Machine::Check {
            give_up("the checking device doesn't count; use KERNSCOPE_DEVICE=cpu".into());
            return Ok(());
        } else if !self.takes_turn() {
            return Ok(());
        }
        let (unrecorded, start) = (profile::lines::Unrecorded::new(), profile::now());
        let working = profile::begin(Activity::Lines);
        let prepared = (self.device.backend().wait()).and_then(|()| {
            Ok((
                self.ready(input)?,
                Snapshot::take(self.device, &self.memory)?,
            ))
        });
        let outcome = match prepared {
            Ok((ready, saved)) => {
                // SAFETY: the caller's promise.
                let outcome = unsafe { self.measure(&ready, &saved) };
                saved.restore()?;
                outcome
            }
            Err(error) => Err(error),
        };
        drop((unrecorded, working));
        match outcome {
            Ok(Some((mut counted, lines))) => {
                let subject = (self.dispatch.probe.id(), self.name());
                (counted.kernel, counted.name) = subject;
                counted.held_up = profile::now() - start;
                profile::emit(Event::Counted(Box::new(counted)));
                for mut line in lines {
                    (line.kernel, line.name) = subject;
                    profile::emit(Event::Line(Box::new(line)));
                }
            }
            // The launch itself reports its fault.
            Ok(None) => {}
            Err(error @ Error::Fault { .. }) => return Err(error),
            Err(error) => give_up(error.to_string()),
        }
        Ok(())
    }

    fn name(&self) -> NameId {
        self.dispatch.declared.name.map_or(0, |name| name.id)
    }

    fn takes_turn(&self) -> bool {
        let (dispatch, mut profiled) = (&self.dispatch, lock(&PROFILED));
        let launches = &mut profiled.entry(dispatch.probe.id()).or_default().launches;
        let this = (self.name(), dispatch.shape, dispatch.declared.buffer_bytes);
        let alike = launches.iter().filter(|&&it| it == this).count();
        let takes = launches.len() < MAX_LAUNCHES && alike < MAX_ALIKE;
        launches.extend(takes.then_some(this));
        takes
    }

    fn ready(&self, input: &(dyn Fn(Input) -> i128 + Sync)) -> Result<Arc<Ready>> {
        let (id, index) = (self.dispatch.probe.id(), self.version.index);
        if let Some(ready) = lock(&PROFILED)
            .get(&id)
            .and_then(|it| it.versions.get(&index))
        {
            return Ok(ready.clone());
        }
        let (program, machine) = (self.dispatch.program, self.device.facts().machine);
        let meaning = (self.kernel.versions).instrumented(self.version, input, machine.target()?);
        if meaning.points.len() > TRACE_POINTS {
            return Err(Error::unavailable(format!(
                "it has more than {TRACE_POINTS} accesses and branches; profile a part of it"
            )));
        }
        let load = |source: &str, form: &str| -> Result<&'static Function> {
            let load = |binary: Binary| self.device.backend().load(program, &binary);
            let function = build(self.kernel, machine, self.version, (source, form), load)?;
            Ok(Box::leak(Box::new(function)))
        };
        let timing = meaning.timing.as_ref().map(|it| load(&it.0, "timing"));
        let ready = Arc::new(Ready {
            counting: load(&meaning.counting, "counting")?,
            timing: timing.transpose()?,
            meaning,
        });
        let mut profiled = lock(&PROFILED);
        profiled
            .entry(id)
            .or_default()
            .versions
            .insert(index, ready.clone());
        Ok(ready)
    }

    /// Runs one form of the kernel on the saved contents, and gives its time too.
    ///
    /// # Safety
    /// As [`Self::profile`], and `function` is a form of this version, made like `program`.
    unsafe fn run(
        &self,
        (function, program): (&'static Function, &'static Program),
        saved: &Snapshot,
        sampling: Sampling,
    ) -> Result<(Aside, Nanos)> {
        if self.dispatch.shape.threads.iter().product::<u32>() > function.max_threads {
            return Err(Error::unavailable(
                "its instrumented form has too many registers for this block; use a smaller \
                 block, or declare this one with `#[kernel(block = ..)]`",
            ));
        }
        let probe = profile::Kernel::unrecorded();
        let call = Call {
            dispatch: &Dispatch {
                function,
                program,
                probe,
                ..self.dispatch
            },
            arguments: &mut self.arguments.to_vec(),
            channel: 0,
        };
        saved.restore()?;
        // SAFETY: the caller's promise. Every form has the same parameters.
        let launch = || unsafe { self.device.launch_aside(call, &self.memory, sampling) };
        let (outcome, launches) = profile::launches_of(probe.id(), launch);
        let run = launches.first().and_then(|launch| launch.run);
        Ok((outcome?, run.map_or(0, |run| run.nanos())))
    }

    /// # Safety
    /// As [`Self::profile`].
    unsafe fn measure(
        &self,
        ready: &Ready,
        saved: &Snapshot,
    ) -> Result<Option<(Counted, Vec<Line>)>> {
        // SAFETY: the caller's promise, and these are this version's forms.
        let run = |form, sampling| unsafe { self.run(form, saved, sampling) };
        let (own, general) = (
            self.dispatch.program,
            self.kernel.versions.program(Version::GENERAL),
        );
        let shape = self.dispatch.shape;
        let [blocks, threads] =
            [shape.blocks, shape.threads].map(|it| it.map(u64::from).iter().product::<u64>());
        let warps = blocks.saturating_mul(threads.div_ceil(32));
        let mut sample = Sample::new(warps, threads.div_ceil(32), shape.blocks[0].into());
        let (words, counting) = loop {
            match run((ready.counting, general), sample.sampling)? {
                (Aside::Words(words), time) => break (words, time),
                (Aside::Overflow(needed), _) => sample.shrink(needed)?,
                (Aside::Fault, _) => return Ok(None),
            }
        };
        let buffers = Vec::from_iter(
            self.memory
                .iter()
                .map(|it| it.address..it.address + it.bytes as u64),
        );
        let replay = Replay::new(&ready.meaning.points, &buffers, &words);
        let scale =
            |count| (u128::from(count) * u128::from(warps) / u128::from(sample.warps())) as u64;
        let mut lines = replay.lines();
        (lines.values_mut().flat_map(|line| line.counts())).for_each(|it| *it = scale(*it));
        let mut counted = Counted {
            threads: blocks.saturating_mul(threads),
            warps,
            sampled_warps: sample.warps(),
            distinct_bytes: replay.distinct_bytes(scale),
            single: ready.meaning.is_single,
            counting,
            ..Counted::default()
        };
        if let (Some(timing), Some((_, sections))) = (ready.timing, &ready.meaning.timing) {
            let room = Sampling {
                used: (sections.len() * SECTION_WORDS) as u64,
                capacity: (sections.len() * SECTION_WORDS) as u64,
                ..Sampling::default()
            };
            // A function's first run fetches its code, which is no line's fault.
            run((timing, own), room)?;
            if let (Aside::Words(cycles), time) = run((timing, own), room)? {
                counted.timing = time;
                for (&at, cycles) in sections.iter().zip(cycles.chunks(SECTION_WORDS)) {
                    line_at(&mut lines, at).cycles += cycles.iter().sum::<u64>();
                }
            }
            run((self.dispatch.function, own), room)?;
            counted.plain = run((self.dispatch.function, own), room)?.1;
        }
        Ok(Some((
            counted,
            source::with_text(lines, ready.meaning.start),
        )))
    }
}

/// Puts a GPU's instrumented forms of the usual or general version in the cache, if they are asked for.
pub fn compile(kernel: &Translated, machine: Machine, version: Version) -> Result<()> {
    if profile::lines::is_asked_for(&kernel.name) {
        // Only a fitted version's text depends on a launch.
        let forms = (kernel.versions).instrumented(version, &|_| 0, machine.target()?);
        build(kernel, machine, version, (&forms.counting, "counting"), Ok)?;
        if let Some((timing, _)) = &forms.timing {
            build(kernel, machine, version, (timing, "timing"), Ok)?;
        }
    }
    Ok(())
}

fn build<T>(
    kernel: &Translated,
    machine: Machine,
    version: Version,
    (source, form): (&str, &str),
    load: impl Fn(Binary) -> Result<T>,
) -> Result<T> {
    let request = jit::Request {
        name: &format!("{} {form}", kernel.name),
        ..kernel.request(source, machine, version)
    };
    Ok(jit::build(&request, &mut Phases::default(), |binary, _| load(binary))?.0)
}
