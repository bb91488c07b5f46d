//! What the user asks of the profile, through the environment or in code.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::exit;

/// What goes to stderr. Each level adds to the one before.
///
/// ```
/// kernscope::set_log(kernscope::Log::Off);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Log {
    /// Nothing. [`report`](crate::report()) and the traces still get everything.
    Off,
    /// Devices, warnings, each kernel's first and second call, and a summary at exit.
    #[default]
    Summary,
    /// A line for each launch, copy, range and mark.
    Launches,
    /// A line for each call into the driver and NVRTC.
    Driver,
}

const LEVELS: [(&str, Log); 4] = [
    ("off", Log::Off),
    ("summary", Log::Summary),
    ("launches", Log::Launches),
    ("driver", Log::Driver),
];

/// An index into `LEVELS`, or past it while nothing has been set in code.
static LOG: AtomicU8 = AtomicU8::new(u8::MAX);

/// Sets what goes to stderr from now on, whatever `KERNSCOPE_LOG` says.
///
/// ```
/// use kernscope::Log;
///
/// kernscope::set_log(if cfg!(debug_assertions) { Log::Launches } else { Log::Summary });
/// ```
pub fn set_log(log: Log) {
    LOG.store(log as u8, Relaxed);
}

pub(super) fn log() -> Log {
    chosen_log().unwrap_or_default()
}

fn chosen_log() -> Result<Log, BadSetting> {
    static FROM_ENVIRONMENT: OnceLock<Result<Log, BadSetting>> = OnceLock::new();
    if let Some(&(_, log)) = LEVELS.get(LOG.load(Relaxed) as usize) {
        return Ok(log);
    }
    let read = || {
        let value = std::env::var_os("KERNSCOPE_LOG").unwrap_or_default();
        let value = value.to_string_lossy();
        match LEVELS
            .iter()
            .find(|(name, _)| value.trim().eq_ignore_ascii_case(name))
        {
            Some(&(_, log)) => Ok(log),
            None if value.is_empty() => Ok(Log::default()),
            None => Err(BadSetting {
                variable: "KERNSCOPE_LOG",
                value: value.into_owned(),
                expected: "`off`, `summary`, `launches` or `driver`",
            }),
        }
    };
    FROM_ENVIRONMENT.get_or_init(read).clone()
}

/// An environment variable with a value that means nothing.
#[derive(Clone, Debug)]
pub struct BadSetting {
    pub variable: &'static str,
    pub value: String,
    /// The right values, such as ``"`off`, `summary`, `launches` or `driver`"``.
    pub expected: &'static str,
}

/// Reads the settings, once, and arranges for the summary at exit. Call it as a device is opened.
pub fn start() -> Result<(), BadSetting> {
    chosen_log()?;
    exit::install();
    Ok(())
}
