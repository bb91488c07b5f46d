//! The host's clock and thread numbers.

use std::cell::Cell;
use std::sync::OnceLock;

use super::{Nanos, ThreadId};

static ORIGIN: OnceLock<Nanos> = OnceLock::new();

/// Reads the clock before `main`, so that the wall time covers the whole program.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static START_CLOCK: extern "C" fn() = {
    extern "C" fn start_clock() {
        now();
    }
    start_clock
};

/// Nanoseconds since the process started.
#[inline]
pub fn now() -> Nanos {
    let origin = *ORIGIN.get_or_init(monotonic);
    monotonic() - origin
}

/// The clock of `Instant`, without its arithmetic, which a launch would pay for twice.
#[inline]
fn monotonic() -> Nanos {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the pointer is to a `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as Nanos * 1_000_000_000 + time.tv_nsec as Nanos
}

/// The calling thread's number.
#[inline]
pub fn thread() -> ThreadId {
    // With no destructor, this outlives the other thread-locals and works in an exit handler.
    thread_local!(static ID: Cell<ThreadId> = const { Cell::new(0) });
    if ID.get() == 0 {
        ID.set(new_thread_id());
    }
    ID.get()
}

#[cfg(target_os = "linux")]
fn new_thread_id() -> ThreadId {
    // SAFETY: `gettid` takes no arguments and can't fail.
    unsafe { libc::syscall(libc::SYS_gettid) as ThreadId }
}

#[cfg(not(target_os = "linux"))]
fn new_thread_id() -> ThreadId {
    use std::sync::atomic::{AtomicU32, Ordering};
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
