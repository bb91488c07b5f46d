//! What happens to an instance once: translation, and loading on each device.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use super::Kernel;
use super::ahead::{Ahead, Ready};
use super::chain::Chain;
use super::specialize::Specializations;
use crate::backend::Function;
use crate::backend::tags::{self, Tagged};
use crate::base::sync::{lock, once};
pub use crate::compiler::Version;
use crate::compiler::{self, Location, MAX_VERSIONS, Program, Refusal, Target, Versions};
use crate::jit::{self, Binary, Machine, Request};
use crate::lang::Definition;
use crate::profile::{self, Activity, DeviceId, KernelId, KernelInfo, Origin, Phases};
use crate::{Device, Error, Result};

/// The target of a kernel that is translated while a driver starts, unless stamps are turned off.
const LIKELY: Target = Target::Cuda { stamps: true };

/// An instance, as far as it has come.
pub struct Stages {
    kernel: &'static Kernel,
    pub describe: fn() -> Definition,
    translated: OnceLock<Result<Translated>>,
}

/// An instance that has been translated.
pub struct Translated {
    kernel: &'static Kernel,
    /// The kernel's name with its generic arguments.
    pub name: String,
    pub versions: Versions,
    /// The time that translation took, until a first call has accounted for it.
    unreported: AtomicU64,
    devices: Chain<DeviceId, OnDevice>,
    ahead: Chain<Machine, Ahead>,
    /// The usual version's whole text for [`LIKELY`], if it was written ahead of the first call.
    written: OnceLock<String>,
    pub specializations: Specializations,
    /// For a specialization, what it was made from.
    plain: Option<&'static Translated>,
}

#[derive(Default)]
struct OnDevice {
    versions: [Slot; MAX_VERSIONS],
    /// They all count as one kernel.
    probe: OnceLock<profile::Kernel>,
}

#[derive(Default)]
struct Slot {
    outcome: OnceLock<Result<Loaded>>,
    loading: Mutex<()>,
}

/// A version that is ready on one device.
pub struct Loaded {
    pub function: Function,
    pub program: &'static Program,
    pub probe: &'static profile::Kernel,
}

impl Stages {
    pub fn new(kernel: &'static Kernel, describe: fn() -> Definition) -> Self {
        Self {
            kernel,
            describe,
            translated: OnceLock::new(),
        }
    }

    pub fn name(&self) -> &'static str {
        self.kernel.name
    }

    #[inline(always)]
    pub fn translated(&self) -> Result<&Translated> {
        once(&self.translated, || self.translate())
            .as_ref()
            .map_err(Error::clone)
    }

    /// Translates it for a GPU unless that has been done, in time that no first call is to account for.
    pub fn translate_ahead(&self) {
        once(&self.translated, || {
            self.translate().inspect(|it| {
                it.take_translation();
                if let Ok(text) = it.usual().source(LIKELY) {
                    it.written.get_or_init(|| text);
                }
            })
        });
    }

    fn translate(&self) -> Result<Translated> {
        let translating = profile::begin(Activity::Translate);
        let versions =
            compiler::translate(self.describe).map_err(|refusal| refused(self.name(), refusal))?;
        Ok(Translated::new(self.kernel, versions, translating.end()))
    }
}

impl Translated {
    fn new(kernel: &'static Kernel, versions: Versions, time: u64) -> Translated {
        Translated {
            kernel,
            name: format!("{}{}", kernel.name, versions.usual.generics),
            versions,
            unreported: AtomicU64::new(time),
            devices: Chain::new(),
            ahead: Chain::new(),
            written: OnceLock::new(),
            specializations: Specializations::default(),
            plain: None,
        }
    }

    pub fn specialize(&'static self, values: &[i128]) -> Translated {
        let translating = profile::begin(Activity::Translate);
        let versions = self.versions.specialize(values);
        let time = translating.end() + self.take_translation();
        Translated {
            plain: Some(self),
            ..Translated::new(self.kernel, versions, time)
        }
    }

    /// It has all that the versions share, such as the block and the places of faults.
    #[inline]
    pub fn usual(&self) -> &Program {
        &self.versions.usual
    }

    fn program(&self, version: Version) -> &Program {
        self.versions.program(version)
    }

    pub fn source(&self, machine: Machine, version: Version) -> Result<String> {
        let target = machine.target()?;
        if let Machine::Cuda { sm, .. } = machine
            && sm.number < 80
            && self.usual().tile_shared > 0
        {
            return Err(Error::Compile {
                kernel: self.name.clone(),
                message: format!(
                    "tiles need the tensor cores of sm_80 (Ampere) or later, and this is for {sm}; use a \
                     newer GPU, or the CPU with KERNSCOPE_DEVICE=cpu"
                ),
            });
        }
        match self.written.get() {
            Some(text) if target == LIKELY && version.index == 0 => Ok(text.clone()),
            _ => (self.program(version).source(target))
                .map_err(|refusal| refused(&self.name, refusal)),
        }
    }

    /// Gets the machine code from the cache or a compiler, and gives it to `load`.
    pub fn build<T>(
        &self,
        machine: Machine,
        version: Version,
        phases: &mut Phases,
        load: impl FnMut(Binary, &mut Phases) -> Result<T>,
    ) -> Result<(T, Origin)> {
        let printing = profile::begin(Activity::Translate);
        let source = &self.source(machine, version)?;
        phases.translate += printing.end();
        jit::build(&self.request(source, machine, version), phases, load)
            .map_err(|error| self.traced_to_ptx(error))
    }

    /// The assembler counts the lines of its own input, which no user sees.
    pub fn traced_to_ptx(&self, mut error: Error) -> Error {
        if let Error::Compile { message, .. } = &mut error
            && message.contains("ptxas")
        {
            let pieces = self.usual().inline_ptx();
            let pieces = pieces.map(|(Location { file, line, column }, text)| {
                format!("\n  inline PTX at {file}:{line}:{column}: {text:?}")
            });
            message.extend(BTreeSet::from_iter(pieces));
        }
        error
    }

    pub fn request<'a>(
        &'a self,
        source: &'a str,
        machine: Machine,
        version: Version,
    ) -> Request<'a> {
        Request {
            module: self.kernel.module,
            name: &self.name,
            is_general: version.index > 0 && self.versions.has_general(),
            source,
            math: self.usual().math,
            machine: match self.usual().tile_shared {
                0 => machine,
                _ => machine.for_tiles(),
            },
        }
    }

    /// Where a warm-up leaves the usual version.
    pub fn ahead(&self, machine: Machine) -> &Ahead {
        self.ahead.get_or_insert(machine, Ahead::default)
    }

    /// The time that translation took, for the first caller.
    pub fn take_translation(&self) -> u64 {
        self.unreported.swap(0, Relaxed)
    }

    #[inline(always)]
    pub fn loaded(&'static self, device: &Device, version: Version) -> Result<&'static Loaded> {
        let here = self.on(device);
        let slot = &here.versions[if self.versions.has_general() {
            version.index
        } else {
            0
        }];
        match slot.outcome.get() {
            Some(Ok(loaded)) => Ok(loaded),
            _ => slot.load_once(|| match self.load(device, version, &here.probe) {
                // A machine with no compiler may have the general version in its cache.
                Err(Error::Unavailable { .. }) if version.is_fitted() || self.plain.is_some() => {
                    (self.plain.unwrap_or(self)).load(device, version.general(), &here.probe)
                }
                outcome => outcome,
            }),
        }
    }

    /// What the profile calls it, once a version has been loaded on `device`.
    pub fn id_on(&self, device: &Device) -> Option<KernelId> {
        Some(self.on(device).probe.get()?.id())
    }

    #[inline(always)]
    fn on(&self, device: &Device) -> &OnDevice {
        (self.devices).get_or_insert(device.facts().id, OnDevice::default)
    }

    /// A machine with no compiler may well have run the usual version, so this needs a word.
    fn explained(&self, error: Error, general: Option<&str>) -> Error {
        match (error, general) {
            (Error::Unavailable { message }, Some(reason)) => Error::unavailable(format!(
                "this launch of `{}` needs its general version, since {reason}, and the cache \
                 lacks that (`fill_cache` stores both): {message}",
                self.name
            )),
            (error, _) => error,
        }
    }

    fn load(
        &'static self,
        device: &Device,
        version: Version,
        probe: &'static OnceLock<profile::Kernel>,
    ) -> Result<Loaded> {
        let (start, translation) = (profile::now(), self.take_translation());
        let mut phases = Phases {
            translate: translation,
            ..Phases::default()
        };
        let load = |binary: Binary, phases: &mut Phases| {
            let loading = profile::begin(Activity::Load);
            let function = device.backend().load(self.program(version), &binary);
            phases.load += loading.end();
            Ok((function?, binary.spill_bytes))
        };
        let (machine, general) = (device.facts().machine, self.versions.reason(version));
        let ahead = general.is_none().then(|| self.ahead(machine));
        // What doesn't load is built afresh, which mends it or finds the error to report.
        let readied = ahead.and_then(Ahead::take).and_then(|ready| {
            let Ready {
                binary,
                origin,
                phases: mut steps,
            } = ready;
            let loaded = load(binary, &mut steps).ok()?;
            phases = Phases {
                translate: steps.translate + translation,
                ..steps
            };
            Some((loaded, origin))
        });
        let ((function, spill_bytes), origin) = match readied {
            Some(readied) => readied,
            None => (self.build(machine, version, &mut phases, load))
                .map_err(|error| self.explained(error, general.as_deref()))?,
        };
        let mut info = Some(KernelInfo {
            device: device.facts().id,
            name: self.kernel.name.into(),
            generics: self.usual().generics.clone(),
            module: self.kernel.module.into(),
            file: self.kernel.file.into(),
            line: self.kernel.line,
            general,
            fitted: version.is_fitted(),
            widened: Some(self.program(version).widened)
                .filter(|&factor| factor > 1)
                .unwrap_or(0),
            kept_blocks: self.program(version).kept_blocks,
            origin,
            held_up: translation + profile::now() - start,
            phases,
            registers: function.registers,
            spill_bytes,
            local_bytes: function.local_bytes,
            shared_bytes: function.static_shared as u32,
            ..KernelInfo::default()
        });
        let probe = probe.get_or_init(|| {
            let probe = profile::add_kernel(info.take().unwrap_or_default());
            let (name, program) = (&*self.name, self.usual());
            tags::add(probe.id(), Tagged { name, program });
            probe
        });
        let probe = info.map_or(probe, |info| Box::leak(Box::new(probe.add_version(info))));
        Ok(Loaded {
            function,
            program: self.program(version),
            probe,
        })
    }
}

impl Slot {
    /// A compile error is for good. Any other may be mended, so the next launch tries again.
    #[cold]
    fn load_once(&self, load: impl FnOnce() -> Result<Loaded>) -> Result<&Loaded> {
        let _alone = lock(&self.loading);
        let outcome = match self.outcome.get() {
            Some(outcome) => outcome,
            None => match load() {
                outcome @ (Ok(_) | Err(Error::Compile { .. })) => {
                    self.outcome.get_or_init(|| outcome)
                }
                Err(error) => return Err(error),
            },
        };
        outcome.as_ref().map_err(Error::clone)
    }
}

fn refused(kernel: &str, refusal: Refusal) -> Error {
    let Location { file, line, column } = refusal.location;
    let message = format!("{file}:{line}:{column}: {}", refusal.message);
    Error::Compile {
        kernel: kernel.into(),
        message,
    }
}
