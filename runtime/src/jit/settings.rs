//! Where the cache and NVRTC are, and what is compiled, by the environment or by code.

use std::env;
use std::path::{self, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use crate::base::sync::lock;
use crate::{Error, Result};

/// Where compiled kernels are kept between runs. Give it to [`set_cache`].
///
/// The default follows `KERNSCOPE_CACHE`, and without it is `kernscope` in `XDG_CACHE_HOME` or
/// `~/.cache`.
///
/// ```standalone_crate
/// use kernscope::Cache;
///
/// kernscope::set_cache(Cache::folder("kernels").limit(64 << 20));
/// kernscope::set_cache(Cache::off());
/// ```
#[derive(Clone, Debug)]
pub struct Cache {
    pub(super) place: Place,
    pub(super) limit: u64,
}

#[derive(Clone, Debug)]
pub(super) enum Place {
    Folder(PathBuf),
    Off,
    Homeless,
}

impl Cache {
    /// A cache in `folder`, which is created when needed.
    pub fn folder(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Self::at(Place::Folder(path::absolute(&folder).unwrap_or(folder)))
    }

    /// No cache: every process compiles what it launches.
    pub fn off() -> Self {
        Self::at(Place::Off)
    }

    /// Removes the least recently used entries past this many bytes. The default is 256 MiB.
    #[must_use]
    pub fn limit(self, bytes: u64) -> Self {
        Self {
            limit: bytes,
            ..self
        }
    }

    fn at(place: Place) -> Self {
        Self {
            place,
            limit: 256 << 20,
        }
    }
}

impl Default for Cache {
    fn default() -> Self {
        let absolute = |name| path_in(name).filter(|path| path.is_absolute());
        match path_in("KERNSCOPE_CACHE") {
            Some(value) if value.as_os_str() == "off" => Self::off(),
            Some(folder) => Self::folder(folder),
            None => absolute("XDG_CACHE_HOME")
                .or_else(|| Some(absolute("HOME")?.join(".cache")))
                .map_or(Self::at(Place::Homeless), |base| {
                    Self::folder(base.join("kernscope"))
                }),
        }
    }
}

static CACHE: Mutex<Option<Arc<Cache>>> = Mutex::new(None);
static NVRTC: Mutex<Option<PathBuf>> = Mutex::new(None);
static DUMP: Mutex<Option<PathBuf>> = Mutex::new(None);
static STAMPS: OnceLock<Result<bool>> = OnceLock::new();

/// Sets the cache for kernels that aren't loaded yet, in place of `KERNSCOPE_CACHE`.
///
/// ```standalone_crate
/// kernscope::set_cache(kernscope::Cache::off());
/// ```
pub fn set_cache(cache: Cache) {
    *lock(&CACHE) = Some(Arc::new(cache));
}

/// Sets the NVRTC library for kernels that aren't compiled yet, in place of `KERNSCOPE_NVRTC`.
///
/// ```standalone_crate
/// kernscope::set_nvrtc("/usr/local/cuda/lib64/libnvrtc.so.13");
/// ```
pub fn set_nvrtc(library: impl Into<PathBuf>) {
    *lock(&NVRTC) = Some(library.into());
}

/// Writes the source, PTX and cubin of kernels that aren't loaded yet into `folder`, in place of
/// `KERNSCOPE_DUMP`. They are compiled even if the cache has them.
///
/// ```no_run
/// kernscope::set_dump("kernels");
/// ```
pub fn set_dump(folder: impl Into<PathBuf>) {
    *lock(&DUMP) = Some(folder.into());
}

/// Says whether GPU kernels time themselves, in place of `KERNSCOPE_STAMPS`. Without stamps their
/// code is just what was written, and launches are counted but have no device time.
///
/// ```standalone_crate
/// kernscope::set_stamps(false)?;
/// # kernscope::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// A device was opened or a kernel translated with the other setting. It holds for a whole process.
pub fn set_stamps(on: bool) -> Result<()> {
    match STAMPS.get_or_init(|| Ok(on)) {
        Ok(settled) if *settled == on => Ok(()),
        _ => {
            let expected = "it to be set once, before the first use of a device or a kernel";
            Err(Error::setting(
                "the argument of `set_stamps`",
                on.to_string(),
                expected,
            ))
        }
    }
}

pub fn stamps() -> Result<bool> {
    let read = || match &*env::var_os("KERNSCOPE_STAMPS")
        .unwrap_or_default()
        .to_string_lossy()
    {
        "" | "on" => Ok(true),
        "off" => Ok(false),
        other => Err(Error::setting("KERNSCOPE_STAMPS", other, "`on` or `off`")),
    };
    STAMPS.get_or_init(read).clone()
}

/// Whether tiles use Hopper's own instructions on such a card.
pub fn allows_wgmma() -> Result<bool> {
    match &*env::var_os("KERNSCOPE_TILES")
        .unwrap_or_default()
        .to_string_lossy()
    {
        "" | "best" => Ok(true),
        "mma" => Ok(false),
        other => Err(Error::setting("KERNSCOPE_TILES", other, "`best` or `mma`")),
    }
}

pub(super) fn dump() -> Option<PathBuf> {
    lock(&DUMP).clone().or_else(|| path_in("KERNSCOPE_DUMP"))
}

pub(super) fn cache() -> Arc<Cache> {
    lock(&CACHE).get_or_insert_default().clone()
}

/// The library that the user chose, and the name of the setting that says so.
pub(super) fn nvrtc() -> Option<(PathBuf, &'static str)> {
    let in_code = lock(&NVRTC)
        .clone()
        .map(|path| (path, "the path given to `set_nvrtc`"));
    in_code.or_else(|| Some((path_in("KERNSCOPE_NVRTC")?, "KERNSCOPE_NVRTC")))
}

/// The value of an environment variable, unless it is empty.
pub(super) fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}
