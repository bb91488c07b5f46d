//! The one place where events arrive, and from which they go to every view.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};

use super::event::*;
use super::report::Report;
use super::settings::{self, Log};
use super::tally::Tally;
use super::{is_forked, now, text};

/// A stream that holds launches which it hasn't handed over yet.
pub trait Source: Send + Sync {
    /// Waits for the stream's launches and calls [`hand_over`] with them all, leaving any fault
    /// for the user's next wait. Called by `report()` and at exit, from any thread, so it must not
    /// panic or use a thread-local that has a destructor.
    fn drain(&self);
}

#[derive(Default)]
struct Recorder {
    tally: Tally,
    sources: Vec<Weak<dyn Source>>,
}

/// Nothing in a forked child, where the lock may belong to a thread that is gone.
fn recorder() -> Option<MutexGuard<'static, Recorder>> {
    static RECORDER: LazyLock<Mutex<Recorder>> = LazyLock::new(Mutex::default);
    (!is_forked()).then(|| RECORDER.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Records a stream, and gives its id. A stream that is dropped drains itself first.
pub fn add_stream(device: DeviceId, source: Weak<dyn Source>) -> StreamId {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let id = NEXT.fetch_add(1, Relaxed);
    if let Some(mut recorder) = recorder() {
        recorder.sources.retain(|source| source.strong_count() > 0);
        recorder.sources.push(source);
    }
    emit(Event::Stream { id, device });
    id
}

/// Records an event.
pub fn emit(event: Event) {
    record(std::iter::once(event));
}

/// Records finished launches of one stream, oldest first.
pub fn hand_over(stream: StreamId, launches: &[Launch]) {
    record(
        launches
            .iter()
            .map(|&launch| Event::Launch(Launch { stream, ..launch })),
    );
}

fn record(events: impl Iterator<Item = Event>) {
    let Some(mut recorder) = recorder() else {
        return;
    };
    let level = settings::log();
    let mut lines = String::new();
    for event in events {
        text::log_event(&mut lines, level, recorder.tally.catalog(), &event);
        recorder.tally.record(&event);
    }
    // Under the lock, so that the lines of several threads keep their order.
    text::to_stderr(&lines);
}

/// Whether a stream that has just been waited for should hand over its launches now, although
/// reading the stamps costs a copy. `early` says that one of them has a [`Turn`] before `Later`,
/// and `oldest` is when the oldest was enqueued.
pub fn is_due(early: bool, oldest: Nanos) -> bool {
    const STALE: Nanos = 100_000_000;
    early || settings::log() >= Log::Launches || now().saturating_sub(oldest) > STALE
}

fn drain() {
    let Some(recorder) = recorder() else { return };
    let sources: Vec<Arc<dyn Source>> = recorder.sources.iter().filter_map(Weak::upgrade).collect();
    drop(recorder);
    sources.iter().for_each(|source| source.drain());
}

/// The figures so far, for the whole process. It first waits for the launches in flight.
///
/// ```
/// let report = kernscope::report();
/// for kernel in &report.kernels {
///     println!("{} ran {} times, in {:?}", kernel.name, kernel.calls, kernel.time.total);
/// }
/// println!("{report}");
/// ```
pub fn report() -> Report {
    drain();
    match recorder() {
        Some(mut recorder) => recorder.tally.report(Some(now())),
        None => Tally::default().report(Some(now())),
    }
}

/// Ends the recording, as the process ends.
pub(super) fn finish() {
    drain();
    let at = now();
    emit(Event::End { at });
    let level = settings::log();
    if let Some(mut recorder) = recorder().filter(|_| level > Log::Off) {
        let report = recorder.tally.report(Some(at));
        // With no device the program has an error to show, and we have nothing to add.
        if !report.devices.is_empty() {
            text::to_stderr(&text::summary_at_exit(&report, level));
        }
    }
}
