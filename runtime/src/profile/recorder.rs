//! The one place where events arrive, and from which they go to every view.

use std::sync::Weak;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::BadSetting;
use super::event::*;

/// Reads the settings, once, and arranges for the summary at exit. Call it as a device is opened.
pub fn start() -> Result<(), BadSetting> {
    Ok(())
}

/// Makes the summary run before the exit handlers registered so far, such as the driver's.
pub fn hook_exit() {}

/// Whether this process is a fork of the one that called [`start`]. It costs a load.
pub fn is_forked() -> bool {
    false
}

/// A stream that holds launches which it hasn't handed over yet.
pub trait Source: Send + Sync {
    /// Waits for the stream's launches and calls [`hand_over`] with them all, leaving any fault
    /// for the user's next wait. Called by `report()` and at exit, from any thread, so it must not
    /// panic or use a thread-local that has a destructor.
    fn drain(&self);
}

/// Records a stream, and gives its id. A stream that is dropped drains itself first.
pub fn add_stream(device: DeviceId, _source: Weak<dyn Source>) -> StreamId {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let id = NEXT.fetch_add(1, Relaxed);
    emit(Event::Stream { id, device });
    id
}

/// Records an event.
pub fn emit(_event: Event) {}

/// Records finished launches of one stream, oldest first.
pub fn hand_over(_stream: StreamId, _launches: &[Launch]) {}

/// Whether a stream that has just been waited for should hand over its launches now, although
/// reading the stamps costs a copy. `early` says that one of them has a [`Turn`] before `Later`,
/// and `oldest` is when the oldest was enqueued.
pub fn is_due(early: bool, _oldest: Nanos) -> bool {
    early
}
