//! Kernel durations by CUPTI, which is where Nsight Systems gets them.

use std::ptr;
use std::sync::{Mutex, OnceLock};

use libloading::Library;

const CONCURRENT_KERNEL: u32 = 10;
const BUFFER_BYTES: usize = 1 << 20;

/// The start of `CUpti_ActivityKernel`, which is the same in every version from 4 on.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Kernel {
    kind: u32,
    configuration: [u32; 3],
    pub start: u64,
    pub end: u64,
    completed: u64,
    device_context_stream: [u32; 3],
    pub blocks: u32,
}

static LIBRARY: OnceLock<Library> = OnceLock::new();
static KERNELS: Mutex<Vec<Kernel>> = Mutex::new(Vec::new());

/// # Safety
/// `F` is the type of the function.
unsafe fn function<F: Copy>(name: &str) -> F {
    // SAFETY: the caller's promise. The library is never unloaded.
    *unsafe { LIBRARY.get().expect("CUPTI is started").get(name) }.expect("CUPTI has the function")
}

/// Starts recording, with the library that `CUPTI` names, or else the toolkit's.
pub fn start() -> Result<(), String> {
    type Register = unsafe extern "C" fn(*const (), *const ()) -> u32;
    type Enable = unsafe extern "C" fn(u32) -> u32;
    let usual = [
        "libcupti.so.13",
        "libcupti.so.12",
        "/usr/local/cuda/extras/CUPTI/lib64/libcupti.so",
    ];
    let mut paths = std::env::var("CUPTI")
        .into_iter()
        .chain(usual.map(String::from));
    // SAFETY: these are CUPTI's names, and its functions' types.
    let status = unsafe {
        let library = paths.find_map(|path| Library::new(path).ok());
        let _ = LIBRARY.set(library.ok_or("no CUPTI was found; set CUPTI to the library's path")?);
        function::<Register>("cuptiActivityRegisterCallbacks")(lend as _, receive as _)
            .max(function::<Enable>("cuptiActivityEnable")(CONCURRENT_KERNEL))
    };
    (status == 0)
        .then_some(())
        .ok_or(format!("CUPTI failed with error {status}"))
}

/// The kernels that have finished since the last call.
pub fn take() -> Vec<Kernel> {
    // SAFETY: this is its type.
    unsafe { function::<unsafe extern "C" fn(u32) -> u32>("cuptiActivityFlushAll")(1) };
    std::mem::take(&mut KERNELS.lock().unwrap())
}

unsafe extern "C" fn lend(buffer: *mut *mut u8, bytes: *mut usize, most_records: *mut usize) {
    // SAFETY: CUPTI passes places to write to.
    unsafe {
        (*buffer, *bytes, *most_records) = (libc::malloc(BUFFER_BYTES).cast(), BUFFER_BYTES, 0)
    };
}

unsafe extern "C" fn receive(
    _context: usize,
    _stream: u32,
    buffer: *mut u8,
    _size: usize,
    used: usize,
) {
    type Next = unsafe extern "C" fn(*mut u8, usize, *mut *const Kernel) -> u32;
    let mut record = ptr::null();
    // SAFETY: the buffer is one that `lend` made, and each record starts with its kind.
    unsafe {
        while function::<Next>("cuptiActivityGetNextRecord")(buffer, used, &mut record) == 0 {
            if (*record).kind == CONCURRENT_KERNEL {
                KERNELS.lock().unwrap().push(*record);
            }
        }
        libc::free(buffer.cast());
    }
}
