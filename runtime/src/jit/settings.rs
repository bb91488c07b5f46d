//! Where the cache and NVRTC are, by the environment or by code.

use std::env;
use std::path::{self, PathBuf};
use std::sync::{Arc, Mutex};

use crate::sync::lock;

/// Where compiled kernels are kept between runs. Give it to [`set_cache`].
///
/// The default follows `KERNSCOPE_CACHE`, and without it is `kernscope` in `XDG_CACHE_HOME` or
/// `~/.cache`.
///
/// ```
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

/// Sets the cache for kernels that aren't loaded yet, in place of `KERNSCOPE_CACHE`.
///
/// ```
/// kernscope::set_cache(kernscope::Cache::off());
/// ```
pub fn set_cache(cache: Cache) {
    *lock(&CACHE) = Some(Arc::new(cache));
}

/// Sets the NVRTC library for kernels that aren't compiled yet, in place of `KERNSCOPE_NVRTC`.
///
/// ```
/// kernscope::set_nvrtc("/usr/local/cuda/lib64/libnvrtc.so.13");
/// ```
pub fn set_nvrtc(library: impl Into<PathBuf>) {
    *lock(&NVRTC) = Some(library.into());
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
