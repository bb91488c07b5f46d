//! From generated C to machine code: the compilers, and the cache in front of them.

mod cache;
mod cc;
mod dump;
mod elf;
mod entry;
#[cfg(feature = "cli")]
pub mod inspect;
mod machine;
mod nvrtc;
mod search;
mod settings;

pub use machine::{Machine, Sm};
pub use settings::{Cache, set_cache, set_dump, set_nvrtc, set_stamps, stamps};

use crate::codegen::{self, Math};
use crate::profile::{self, Activity, Origin, Phases};
use crate::{Error, Result};

/// One text to compile.
pub struct Request<'a> {
    /// The kernel's module, and its name with its generic arguments.
    pub module: &'a str,
    pub name: &'a str,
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
    codegen::prepare();
    stamps()?;
    match Compiler::find(machine) {
        Err(error @ Error::Setting { .. }) => Err(error),
        _ => Ok(()),
    }
}

/// Gets `request`'s binary from the cache or a compiler, and gives it to `load`.
pub fn build<T>(
    request: &Request,
    phases: &mut Phases,
    mut load: impl FnMut(Binary, &mut Phases) -> Result<T>,
) -> Result<(T, Origin)> {
    let looking = profile::begin(Activity::Cache);
    let compiler = Compiler::find(request.machine);
    if let Err(error @ Error::Setting { .. }) = compiler {
        return Err(error);
    }
    let options = match request.machine {
        Machine::Cuda { .. } => nvrtc::options(request.math),
        Machine::Cpu | Machine::Check => cc::options(request.math),
    };
    let slot = cache::Slot::new(request, &options);
    let found = match compiler.is_ok() && dump::is_on() {
        true => Err("dumping".into()),
        false => slot.read(compiler.as_ref().ok().map(Compiler::identity)),
    };
    phases.cache += looking.end();

    let reason = match found.map(|binary| load(binary, phases)) {
        Ok(Ok(loaded)) => return Ok((loaded, Origin::Disk)),
        Ok(Err(error)) if compiler.is_err() => return Err(error),
        Ok(Err(_)) => "cache entry would not load".to_owned(),
        Err(reason) => reason,
    };

    let compiler = compiler?;
    let binary = match (&compiler, request.machine) {
        (Compiler::Nvrtc(library), Machine::Cuda { sm, .. }) => {
            nvrtc::compile(library, request, sm, &options, phases)?
        }
        (Compiler::Cc(cc), _) => cc.compile(request, &options, phases)?,
        (Compiler::Nvrtc(_), _) => unreachable!("NVRTC is found only for a GPU"),
    };

    let storing = profile::begin(Activity::Cache);
    slot.write(compiler.identity(), request, &binary);
    phases.cache += storing.end();
    Ok((load(binary, phases)?, Origin::Compiled(reason)))
}

impl Request<'_> {
    fn failed(&self, message: String) -> Error {
        Error::Compile {
            kernel: self.name.to_owned(),
            message,
        }
    }
}
