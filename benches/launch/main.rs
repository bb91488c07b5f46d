//! What a launch, a first call and a start cost, as ratios to the bare driver and NVRTC in one run.

mod allocations;
#[path = "../bare/mod.rs"]
mod bare;
mod children;
mod kernels;

use std::env;

use bare::{Driver, median, seconds};
use children::first_call;
use kernels::{ADDS, LEN, Ours, THREADS, Theirs};
use kernscope::{Cache, Log, Result};

const ROUNDS: usize = 21;
const PROCESSES: usize = 7;
/// Enough to take in several turns of the stamp ring.
const LAUNCHES: usize = 16_384;
const IN_GRAPH: usize = 100;
const REPLAYS: usize = 100;

fn main() -> Result<()> {
    if let Some(outcome) = env::args().find_map(|argument| children::play(&argument)) {
        return outcome;
    }
    // Launches are still timed, which is the default. The children keep the default log too.
    if env::var_os("KERNSCOPE_LOG").is_none() {
        kernscope::set_log(Log::Off);
    }
    let cache = tempfile::tempdir().unwrap();
    kernscope::set_cache(Cache::folder(cache.path()));
    let mut ours = Ours::open()?;
    if !ours.device.is_gpu() {
        println!("NOT RUN: this benchmark compares with the CUDA driver, and needs a GPU");
        return Ok(());
    }
    println!(
        "{}: add of {LEN} f64 in blocks of {THREADS}; medians, in us",
        ours.device.name()
    );
    println!(
        "{:<44}{:>11}{:>11}{:>8}",
        "", "kernscope", "baseline", "ratio"
    );

    // Loading NVRTC and its first compile are the same for both sides, and are left out.
    let with_loading = first_call(&mut ours, 0);
    let driver = Driver::current();
    let theirs = Theirs::new(&driver);
    let function = theirs.build("first");
    let cold = |kernel| {
        let bare = seconds(|| {
            theirs.launch(theirs.build(&format!("add{kernel}")));
            driver.synchronize();
        });
        (first_call(&mut ours, kernel), bare)
    };
    compare("cold first call and sync", (1..ADDS.len()).map(cold));
    alone("  the first, which loads NVRTC", [with_loading]);

    for (name, count, each) in [
        ("launch, back to back", LAUNCHES, LAUNCHES),
        ("launch and sync", 4096, 1),
    ] {
        let round = |_| {
            let our_time = seconds(|| {
                for _ in 0..count / each {
                    (0..each).for_each(|_| ours.launch(0));
                    ours.synchronize();
                }
            });
            let their_time = seconds(|| {
                for _ in 0..count / each {
                    (0..each).for_each(|_| theirs.launch(function));
                    driver.synchronize();
                }
            });
            (our_time / count as f64, their_time / count as f64)
        };
        compare(name, (0..ROUNDS).map(round));
    }
    let allocations = allocations::during(|| (0..LAUNCHES).for_each(|_| ours.launch(0)));
    println!(
        "{:<44}{allocations:>11}",
        format!("allocations in {LAUNCHES} launches")
    );
    ours.check();

    let device = ours.device.clone();
    let graph = device.capture(|| {
        (0..IN_GRAPH).for_each(|_| ours.launch(0));
        Ok(())
    })?;
    for (name, each) in [
        ("graph of 100, against 100 launches", REPLAYS),
        ("  and sync", 1),
    ] {
        let round = |_| {
            let our_time = seconds(|| {
                for _ in 0..REPLAYS / each {
                    (0..each).for_each(|_| graph.launch().unwrap());
                    ours.synchronize();
                }
            });
            let their_time = seconds(|| {
                for _ in 0..REPLAYS / each {
                    (0..each * IN_GRAPH).for_each(|_| theirs.launch(function));
                    driver.synchronize();
                }
            });
            (our_time / REPLAYS as f64, their_time / REPLAYS as f64)
        };
        compare(name, (0..ROUNDS).map(round));
    }
    theirs.check();

    let from_disk = |cache| -> Vec<_> {
        (0..PROCESSES)
            .map(|_| children::run("--from-disk", cache).1)
            .collect()
    };
    let later = |processes: &[Vec<f64>]| -> Vec<_> {
        processes
            .iter()
            .flat_map(|times| times[1..].to_vec())
            .collect()
    };
    let processes = from_disk(cache.path());
    alone("first call from disk, and sync", later(&processes));
    alone(
        "  the first of its process",
        processes.iter().map(|times| times[0]),
    );

    let empty = [(); PROCESSES + 1].map(|()| tempfile::tempdir().unwrap());
    let starts = empty[1..].iter().map(|empty| {
        let one = children::run("--one", cache.path()).0;
        (children::run("--all-with-warm-up", empty.path()).0, one)
    });
    let starts: Vec<_> = starts.collect();
    alone(
        "  from a cache that a warm-up filled",
        later(&from_disk(empty[1].path())),
    );
    compare("start to 32 cold kernels, against 1 cached", starts);
    alone(
        "  without a warm-up",
        [children::run("--all", empty[0].path()).0],
    );
    Ok(())
}

fn compare(name: &str, pairs: impl IntoIterator<Item = (f64, f64)>) {
    let (ours, theirs): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    let [ours, theirs] = [ours, theirs].map(|times| median(times) * 1e6);
    println!("{name:<44}{ours:>11.2}{theirs:>11.2}{:>8.3}", ours / theirs);
}

fn alone(name: &str, times: impl IntoIterator<Item = f64>) {
    println!("{name:<44}{:>11.2}", median(times) * 1e6);
}
