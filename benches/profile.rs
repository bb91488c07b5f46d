//! What the profile itself costs: a summary, memory, a `.jsonl` trace, and reading that back.
//!
//! `cargo bench --bench profile --features cli`

use std::process::Command;
use std::time::{Duration, Instant};

use kernscope::__private::{TestKernel, command};
use kernscope::prelude::*;
use kernscope::{Cache, Log, Result};

const MILLION: u32 = 1_000_000;

#[kernel]
fn bump(counts: &mut [u32]) {
    let i = global_id().x;
    if i < counts.len() {
        counts[i] += 1;
    }
}

fn main() -> Result<()> {
    if std::env::args()
        .nth(1)
        .is_some_and(|first| first == "report")
    {
        let kernel = TestKernel {
            launch: |counts| bump(counts).launch(32),
            compile: |counts| bump(counts).compile("sm_80"),
        };
        std::process::exit(command(std::env::args_os(), kernel).into());
    }
    kernscope::set_log(Log::Off);
    kernscope::set_cache(Cache::off());
    let folder = tempfile::tempdir().expect("a scratch folder");
    let log = &folder.path().join("run.jsonl").display().to_string();
    let device = Device::open()?;
    let mut counts = device.zeros(1)?;
    let mut launch = |launches: u32| -> Result<Duration> {
        let start = Instant::now();
        for _ in 0..launches {
            bump(&mut counts).launch(Grid::new(1, 32))?;
        }
        device.synchronize()?;
        Ok(start.elapsed())
    };
    println!("on {}", device.name());

    launch(MILLION)?;
    let (memory, start) = (resident_megabytes(), Instant::now());
    let summary = kernscope::report().to_string();
    let summing = start.elapsed();
    assert!(summary.contains(" 1000000 "));
    row(
        "summary after 1,000,000 launches",
        summing.as_secs_f64() * 1e3,
        "ms",
        10.0,
    );

    launch(9 * MILLION)?;
    row(
        "memory at 10,000,000 less that at 1,000,000",
        resident_megabytes() - memory,
        "MB",
        5.0,
    );
    let report = kernscope::report();
    assert_eq!(report.kernels[0].calls, 10 * u64::from(MILLION));
    println!(
        "counted {}, and timed {}",
        report.kernels[0].calls, report.kernels[0].time.count
    );

    // The two take turns, so that a drift of the machine's speed is in both.
    const BATCH: u32 = 100_000;
    let (mut plain, mut traced) = (Vec::new(), Vec::new());
    for _ in 0..9 {
        plain.push(launch(BATCH)?);
        kernscope::set_trace(&[log])?;
        let start = Instant::now();
        launch(BATCH)?;
        kernscope::set_trace(&[])?;
        traced.push(start.elapsed());
    }
    let [plain, traced] =
        [plain, traced].map(|times| median(times).as_secs_f64() * 1e6 / f64::from(BATCH));
    let what = format!("a launch with .jsonl: {traced:.3} us, not {plain:.3}");
    row(
        &what,
        (traced / plain - 1.0) * 100.0,
        "%",
        if device.is_gpu() { 10.0 } else { f64::NAN },
    );

    kernscope::set_trace(&[log])?;
    launch(MILLION)?;
    kernscope::set_trace(&[])?;
    let (this, start) = (std::env::current_exe().expect("our path"), Instant::now());
    let output = Command::new(this)
        .args(["report", log])
        .output()
        .expect("it runs");
    let reading = start.elapsed();
    assert!(String::from_utf8_lossy(&output.stdout).contains(" 1000000 "));
    let megabytes = std::fs::metadata(log).expect("the log").len() / u64::from(MILLION);
    row(
        &format!("kernscope report, 1,000,000 launches, {megabytes} MB"),
        reading.as_secs_f64(),
        "s",
        2.0,
    );

    let start = Instant::now();
    (0..MILLION).for_each(|_| drop(kernscope::range("empty")));
    row(
        "a range",
        start.elapsed().as_secs_f64() * 1e3,
        "ns",
        f64::NAN,
    );
    Ok(())
}

/// `target` is NaN where there is none.
fn row(what: &str, value: f64, unit: &str, target: f64) {
    let verdict = match value.partial_cmp(&target) {
        Some(order) => format!(
            "{} the target of {target}",
            if order.is_le() { "within" } else { "OVER" }
        ),
        None => String::new(),
    };
    println!("{what:<48} {value:>7.2} {unit:<2}  {verdict}");
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn resident_megabytes() -> f64 {
    kernscope_suite::resident_bytes() as f64 / 1e6
}
