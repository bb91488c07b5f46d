//! What happens to an instance once: translation, and loading on each device.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use super::Kernel;
use super::ahead::{Ahead, Ready};
use super::chain::Chain;
use crate::codegen::{self, Location, Program, Refusal};
use crate::devices::Function;
use crate::jit::{self, Binary, Machine, Request};
use crate::lang::Definition;
use crate::profile::{self, Activity, DeviceId, KernelInfo, Origin, Phases};
use crate::sync::lock;
use crate::{Device, Error, Result};

/// Every loaded kernel, by the tag that its faults and printed lines carry.
static TAGGED: Mutex<BTreeMap<u64, &Translated>> = Mutex::new(BTreeMap::new());

/// An instance, as far as it has come.
pub struct Stages {
    kernel: &'static Kernel,
    describe: fn() -> Definition,
    translated: OnceLock<Result<Translated>>,
}

/// An instance that has been translated.
pub struct Translated {
    kernel: &'static Kernel,
    /// The kernel's name with its generic arguments.
    pub name: String,
    pub program: Program,
    /// The time that translation took, until a first call has accounted for it.
    unreported: AtomicU64,
    devices: Chain<DeviceId, OnDevice>,
    ahead: Chain<Machine, Ahead>,
}

#[derive(Default)]
struct OnDevice {
    outcome: OnceLock<Result<Loaded>>,
    loading: Mutex<()>,
}

/// An instance that is ready on one device.
pub struct Loaded {
    pub function: Function,
    pub probe: profile::Kernel,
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

    #[inline]
    pub fn translated(&self) -> Result<&Translated> {
        self.translated
            .get_or_init(|| self.translate())
            .as_ref()
            .map_err(Error::clone)
    }

    fn translate(&self) -> Result<Translated> {
        let translating = profile::begin(Activity::Translate);
        let program = codegen::translate((self.describe)())
            .map_err(|refusal| refused(self.name(), refusal))?;
        Ok(Translated {
            kernel: self.kernel,
            name: format!("{}{}", self.name(), program.generics),
            program,
            unreported: AtomicU64::new(translating.end()),
            devices: Chain::new(),
            ahead: Chain::new(),
        })
    }
}

impl Translated {
    pub fn tagged(tag: u64) -> Option<&'static Self> {
        lock(&TAGGED).get(&tag).copied()
    }

    pub fn source(&self, machine: Machine) -> Result<String> {
        self.program
            .source(machine.target()?)
            .map_err(|refusal| refused(&self.name, refusal))
    }

    /// Gets the machine code from the cache or a compiler, and gives it to `load`.
    pub fn build<T>(
        &self,
        machine: Machine,
        phases: &mut Phases,
        load: impl FnMut(Binary, &mut Phases) -> Result<T>,
    ) -> Result<(T, Origin)> {
        let printing = profile::begin(Activity::Translate);
        let source = &self.source(machine)?;
        phases.translate += printing.end();
        jit::build(&self.request(source, machine), phases, load)
    }

    pub fn request<'a>(&'a self, source: &'a str, machine: Machine) -> Request<'a> {
        let (module, name, math) = (self.kernel.module, &*self.name, self.program.math);
        Request {
            module,
            name,
            source,
            math,
            machine,
        }
    }

    pub fn ahead(&self, machine: Machine) -> &Ahead {
        self.ahead.get_or_insert(machine, Ahead::default)
    }

    /// The time that translation took, for the first caller.
    pub fn take_translation(&self) -> u64 {
        self.unreported.swap(0, Relaxed)
    }

    #[inline]
    pub fn loaded(&'static self, device: &Device) -> Result<&'static Loaded> {
        let slot = self
            .devices
            .get_or_insert(device.facts().id, OnDevice::default);
        match slot.outcome.get() {
            Some(Ok(loaded)) => Ok(loaded),
            _ => self.load_once(slot, device),
        }
    }

    /// A compile error is for good. Any other may be mended, so the next launch tries again.
    #[cold]
    fn load_once(
        &'static self,
        slot: &'static OnDevice,
        device: &Device,
    ) -> Result<&'static Loaded> {
        let _alone = lock(&slot.loading);
        let outcome = match slot.outcome.get() {
            Some(outcome) => outcome,
            None => match self.load(device) {
                outcome @ (Ok(_) | Err(Error::Compile { .. })) => {
                    slot.outcome.get_or_init(|| outcome)
                }
                Err(error) => return Err(error),
            },
        };
        outcome.as_ref().map_err(Error::clone)
    }

    fn load(&'static self, device: &Device) -> Result<Loaded> {
        let (start, translation) = (profile::now(), self.take_translation());
        let mut phases = Phases {
            translate: translation,
            ..Phases::default()
        };
        let load = |binary: Binary, phases: &mut Phases| {
            let loading = profile::begin(Activity::Load);
            let function = device.backend().load(&self.program, &binary);
            phases.load += loading.end();
            Ok((function?, binary.spill_bytes))
        };
        let machine = device.facts().machine;
        // What doesn't load is built afresh, which mends it or finds the error to report.
        let readied = self.ahead(machine).take().and_then(|ready| {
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
            None => self.build(machine, &mut phases, load)?,
        };
        let probe = profile::add_kernel(KernelInfo {
            device: device.facts().id,
            name: self.kernel.name.into(),
            generics: self.program.generics.clone(),
            module: self.kernel.module.into(),
            file: self.kernel.file.into(),
            line: self.kernel.line,
            origin,
            held_up: translation + profile::now() - start,
            phases,
            registers: function.registers,
            spill_bytes,
            local_bytes: function.local_bytes,
            shared_bytes: function.static_shared as u32,
            ..KernelInfo::default()
        });
        lock(&TAGGED).insert(probe.id().into(), self);
        Ok(Loaded { function, probe })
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
