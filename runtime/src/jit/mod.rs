//! From generated C to machine code: the compilers, and the cache in front of them.

pub mod batch;
mod cache;
mod cc;
mod dump;
mod elf;
mod entry;
mod folders;
#[cfg(feature = "cli")]
pub mod inspect;
mod listing;
mod machine;
mod note;
#[allow(unsafe_code)]
mod nvrtc;
mod release;
mod search;
mod settings;

pub use elf::registers;
pub use machine::{Machine, Sm};
pub use note::Note;
pub use release::Release;
pub use settings::{Cache, allows_wgmma, set_cache, set_dump, set_nvrtc, set_stamps, stamps};

use crate::compiler::{self, Math};
use crate::profile::{self, Activity, Origin, Phases};
use crate::{Error, Result};
use cache::{Miss, Slot};

/// One text to compile.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The kernel's module, and its name with its generic arguments.
    pub module: &'a str,
    pub name: &'a str,
    /// Whether this is the kernel's general version, which the cache keeps apart.
    pub is_general: bool,
    pub source: &'a str,
    pub math: Math,
    pub machine: Machine,
}

/// A compiler's output.
pub struct Binary {
    /// A cubin, a shared library, or PTX with a zero at its end.
    pub code: Vec<u8>,
    pub is_ptx: bool,
    pub spill_bytes: u32,
    /// What made it, if it is for a GPU.
    pub nvrtc: Option<Release>,
}

impl Binary {
    /// Fails if this is PTX in the place of a cubin for `machine`.
    pub fn refuse_ptx(&self, machine: Machine) -> Result<()> {
        match self.is_ptx {
            true => Err(Error::unavailable(format!(
                "this NVRTC doesn't know {machine}, so it can't make a cubin for it; check the \
                 name, or install a newer NVRTC"
            ))),
            false => Ok(()),
        }
    }
}

/// A compiler that has been found, and perhaps not loaded.
enum Compiler {
    Nvrtc(&'static search::Library),
    Cc(&'static cc::Cc),
}

impl Compiler {
    fn find(machine: Machine) -> Result<Self> {
        match machine {
            Machine::Cuda { sm, driver } => search::find(sm, driver).map(Self::Nvrtc),
            Machine::Cpu | Machine::Check => cc::find().map(Self::Cc),
        }
    }

    fn identity(&self) -> &str {
        match self {
            Self::Nvrtc(library) => &library.identity,
            Self::Cc(cc) => &cc.identity,
        }
    }
}

/// Does the once-a-process work, so that a first call needn't. A missing compiler is no error
/// yet, since the cache may have every kernel.
pub fn prepare(machine: Machine) -> Result<()> {
    settings::cache();
    compiler::prepare();
    stamps()?;
    allows_wgmma()?;
    match Compiler::find(machine) {
        Err(error @ Error::Setting { .. }) => Err(error),
        _ => Ok(()),
    }
}

/// Whether compiled kernels are kept in a folder.
pub fn has_cache() -> bool {
    matches!(settings::cache().place, settings::Place::Folder(_))
}

/// Gets `request`'s binary from the cache or a compiler, and gives it to `load`.
pub fn build<T>(
    request: &Request,
    phases: &mut Phases,
    mut load: impl FnMut(Binary, &mut Phases) -> Result<T>,
) -> Result<(T, Origin)> {
    let (job, found) = Job::look_up(request, phases)?;
    let miss = match found.map(|binary| load(binary, phases)) {
        Ok(Ok(loaded)) => return Ok((loaded, Origin::Disk)),
        Ok(Err(error)) if job.compiler.is_err() => return Err(error),
        Ok(Err(_)) => Miss::Because("cache entry would not load"),
        Err(miss) => miss,
    };
    let (binary, _) = match (job.compile(request, phases), &miss) {
        (Err(Error::Unavailable { message }), Miss::TooNew(nvrtc)) => {
            return Err(Error::unavailable(format!(
                "the cache has `{}` from NVRTC {nvrtc}, whose code this driver can't load; fill it \
                 with an NVRTC that is no newer than the driver, or compile here: {message}",
                request.name
            )));
        }
        (outcome, _) => outcome?,
    };
    let reason = job.reason(miss);
    job.store(request, &binary, phases);
    Ok((load(binary, phases)?, Origin::Compiled(reason)))
}

/// A request's compiler, options and place in the cache.
pub struct Job {
    compiler: Result<Compiler>,
    options: Vec<String>,
    slot: Slot,
}

impl Job {
    /// The job, with the cache's binary or the reason for the miss.
    pub fn look_up(request: &Request, phases: &mut Phases) -> Result<(Self, Result<Binary, Miss>)> {
        let looking = profile::begin(Activity::Cache);
        let compiler = Compiler::find(request.machine);
        if let Err(error @ Error::Setting { .. }) = compiler {
            return Err(error);
        }
        let options = match request.machine {
            Machine::Cuda { .. } => nvrtc::options(request.math),
            Machine::Cpu | Machine::Check => cc::options(request.math),
        };
        let slot = Slot::new(request, &options);
        let job = Self {
            compiler,
            options,
            slot,
        };
        let found = match job.compiler.is_ok() && dump::is_on() {
            true => Err(Miss::Because("dumping")),
            false => job.read().or_else(|miss| job.substitute(request, miss)),
        };
        phases.cache += looking.end();
        Ok((job, found))
    }

    pub fn reason(&self, miss: Miss) -> String {
        self.slot.reason(miss)
    }

    /// The cache's cubin for another architecture that the GPU runs, if no better one can be made.
    fn substitute(&self, request: &Request, mut miss: Miss) -> Result<Binary, Miss> {
        let Machine::Cuda { sm, driver } = request.machine else {
            return Err(miss);
        };
        if driver.is_none() || matches!(self.compiler, Ok(Compiler::Nvrtc(it)) if it.knows(sm)) {
            return Err(miss);
        }
        for sm in sm.substitutes() {
            let machine = Machine::Cuda { sm, driver };
            let request = Request {
                machine,
                ..*request
            };
            match Slot::new(&request, &self.options).read(None) {
                Ok(binary) if !binary.is_ptx => return Ok(binary),
                Err(too_new @ Miss::TooNew(_)) => miss = too_new,
                _ => {}
            }
        }
        Err(miss)
    }

    /// The cache's binary for exactly this request.
    pub fn read(&self) -> Result<Binary, Miss> {
        self.slot
            .read(self.compiler.as_ref().ok().map(Compiler::identity))
    }

    /// The binary, and the compiler's log.
    fn compile(&self, request: &Request, phases: &mut Phases) -> Result<(Binary, String)> {
        match (
            self.compiler.as_ref().map_err(Error::clone)?,
            request.machine,
        ) {
            (Compiler::Nvrtc(library), Machine::Cuda { sm, driver }) => {
                nvrtc::compile(library, request, (sm, driver), &self.options, phases)
            }
            (Compiler::Cc(cc), _) => {
                Ok((cc.compile(request, &self.options, phases)?, String::new()))
            }
            (Compiler::Nvrtc(_), _) => unreachable!("NVRTC is found only for a GPU"),
        }
    }

    fn store(&self, request: &Request, binary: &Binary, phases: &mut Phases) {
        if let Ok(compiler) = &self.compiler {
            let storing = profile::begin(Activity::Cache);
            self.slot.write(compiler.identity(), request, binary);
            phases.cache += storing.end();
        }
    }
}

impl Request<'_> {
    /// What a person finds it under, in the cache and in a dump.
    fn path(&self) -> String {
        let version = if self.is_general { " (general)" } else { "" };
        format!("{}::{}{version}", self.module, self.name)
    }

    fn failed(&self, message: String) -> Error {
        Error::Compile {
            kernel: self.name.to_owned(),
            message,
        }
    }
}
