//! What the examples, tests and benchmarks of kernscope share.

pub mod editions;
mod panics;
mod random;
mod tools;

use std::fs::DirEntry;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::{env, io};

use kernscope::{Arguments, Cache, Device, Error, IntoGrid, Launch, Result};

pub use panics::{Panic, catch_panic};
pub use random::Random;
pub use tools::Tool;

#[cfg(doctest)]
#[doc = include_str!("../../docs/language.md")]
struct Language;

#[cfg(doctest)]
#[doc = include_str!("../../docs/ptx.md")]
struct Ptx;

#[cfg(doctest)]
#[doc = include_str!("../../docs/tensors.md")]
struct Tensors;

#[cfg(doctest)]
#[doc = include_str!("../../docs/tiles.md")]
struct Tiles;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

/// The device that the suite runs on, as `KERNSCOPE_DEVICE` says.
///
/// Each test has a handle of its own, so that it gets no other test's faults.
pub fn device() -> Device {
    thread_local!(static DEVICE: Device = {
        set_up();
        Device::open().expect("the suite's device opens")
    });
    DEVICE.with(Device::clone)
}

/// Compiles `launch` to a cubin for `KERNSCOPE_TEST_ARCHITECTURE` or else `sm_90`, unless the suite
/// is on a GPU, whose launch does that.
///
/// # Panics
/// If it doesn't compile, or if NVRTC is missing and [required](Tool::is_required).
pub fn compiles(launch: &Launch<impl Arguments>) {
    if let Err(error) = try_compile(launch) {
        panic!("{error}");
    }
}

/// Checks that `launch` [`compiles`], launches it on the suite's [`device`], and waits for it.
///
/// With `KERNSCOPE_TEST_GENERAL` set, it takes the kernel's general version.
pub fn run(mut launch: Launch<impl Arguments>, grid: impl IntoGrid) -> Result<()> {
    if env::var_os("KERNSCOPE_TEST_GENERAL").is_some() {
        launch = launch.general();
    }
    try_compile(&launch)?;
    let device = device();
    launch.on(&device).launch(grid)?;
    device.synchronize()
}

fn try_compile(launch: &Launch<impl Arguments>) -> Result<()> {
    let includes = |source: String| source.lines().any(|line| line.starts_with("#include"));
    assert!(
        !launch.cuda_source().is_ok_and(includes),
        "NVRTC may come with no headers"
    );
    if device().is_gpu() {
        return Ok(());
    }
    let architecture = env::var("KERNSCOPE_TEST_ARCHITECTURE").unwrap_or("sm_90".into());
    match launch.compile(&architecture) {
        Ok(cubin) => assert!(cubin.bytes().starts_with(b"\x7fELF")),
        Err(missing @ Error::Unavailable { .. }) => Tool::Nvrtc.skip(missing),
        Err(error) => return Err(error),
    }
    Ok(())
}

/// Keeps the suite quiet and out of the user's own cache, unless the environment says otherwise.
pub fn set_up() {
    static SET: Once = Once::new();
    SET.call_once(|| {
        if env::var_os("KERNSCOPE_LOG").is_none() {
            kernscope::set_log(kernscope::Log::Off);
        }
        if env::var_os("KERNSCOPE_CACHE").is_none() {
            let beside_binary =
                env::current_exe().map(|binary| binary.with_file_name("kernscope-cache"));
            kernscope::set_cache(beside_binary.map_or(Cache::off(), Cache::folder));
        }
    });
}

/// The checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The files with this extension, at any depth.
pub fn files_under(path: &Path, extension: &str) -> Vec<PathBuf> {
    let below = |file: io::Result<DirEntry>| files_under(&file.unwrap().path(), extension);
    match path.read_dir() {
        Ok(files) => files.flat_map(below).collect(),
        Err(_) if path.extension() == Some(extension.as_ref()) => vec![path.into()],
        Err(_) => Vec::new(),
    }
}

/// The memory that this process has in use.
pub fn resident_bytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("Linux has this file");
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    let kilobytes = line.and_then(|line| line.trim_end_matches("kB").trim().parse::<u64>().ok());
    kilobytes.expect("it has a line `VmRSS: N kB`") * 1024
}

/// A cheap hash, for test data. Kernels in other crates call it too.
#[kernscope::device]
pub fn scramble(x: u32) -> u32 {
    let x = (x ^ (x >> 16)).wrapping_mul(0x2c1b_3c6d);
    let x = (x ^ (x >> 13)).wrapping_mul(0x297a_2d39);
    x ^ (x >> 16)
}
