//! The profile of one closure.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::recorder::{self, recorder};
use super::report::Report;
use super::tally::Tally;
use super::{Event, emit, now};

/// Runs `work`, and gives its result with a report of that time alone.
///
/// It waits for the devices before and after, so the report holds every launch that `work` made,
/// and those of other threads in the same time. An outside profiler that was told to wait
/// (`nsys --capture-range=cudaProfilerApi`, `ncu --profile-from-start off`) records just this part.
///
/// ```
/// let (answer, report) = kernscope::profile(|| {
///     // Launch kernels here.
///     42
/// });
/// println!("{answer} took {:?}", report.wall);
/// ```
pub fn profile<T>(work: impl FnOnce() -> T) -> (T, Report) {
    let mut scope = Scope::open();
    let result = work();
    (result, scope.close())
}

/// Closes on drop too, in case the closure panics.
struct Scope(Option<u64>);

impl Scope {
    fn open() -> Scope {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = NEXT.fetch_add(1, Relaxed);
        // A wrong setting is for the opening of a device to report.
        let _ = super::start();
        recorder::drain();
        if recorder().is_some_and(|recorder| recorder.scopes.is_empty()) {
            emit(Event::Profiler {
                name: "kernscope::profile".into(),
                started: true,
            });
            recorder::set_outside_profiler(true);
        }
        if let Some(mut recorder) = recorder() {
            let tally = Tally::since(now(), recorder.tally.catalog().clone());
            recorder.scopes.insert(id, tally);
        }
        Scope(Some(id))
    }

    fn close(&mut self) -> Report {
        recorder::drain();
        let end = now();
        let tally = self.0.take().and_then(|id| recorder()?.scopes.remove(&id));
        if recorder().is_some_and(|recorder| recorder.scopes.is_empty()) {
            recorder::set_outside_profiler(false);
        }
        tally
            .unwrap_or_else(|| Tally::since(end, Default::default()))
            .report(Some(end))
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        if self.0.is_some() {
            self.close();
        }
    }
}
