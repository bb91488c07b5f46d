//! Eight threads make a million launches on several streams, with faults, graphs, copies and dropped
//! buffers among them. It fails unless the results and counts are exact and memory stays flat.
//!
//! An argument gives another number of launches.

use std::sync::Barrier;
use std::time::Instant;
use std::{env, thread};

use kernscope::prelude::*;
use kernscope::{Result, Stream};
use kernscope_suite::{Random, resident_bytes};

const THREADS: usize = 8;
const STREAMS: usize = 3;
const LEN: usize = 1000;

/// The launches of one round: 90 sums, 8 in a graph, 1 that makes a buffer, 1 that may fault.
const ROUND: usize = 100;
const IN_GRAPH: usize = 8;
const ROUNDS_PER_FAULT: usize = 10;

/// Memory is measured after each stage. The first fills the pools and the profile's samples.
const STAGES: usize = 5;
const HOST_GROWTH: u64 = 8 << 20;
const DEVICE_GROWTH: usize = 4 << 20;

#[kernel]
fn accumulate(r: &mut [u32], x: &[u32]) {
    let i = global_id().x;
    if i < r.len() {
        r[i] += x[i];
    }
}

#[kernel]
fn poke(r: &mut [u32], index: usize) {
    r[index] = 1;
}

fn main() -> Result<()> {
    let device = Device::open()?;
    let asked = env::args()
        .skip(1)
        .find_map(|text| text.parse::<usize>().ok());
    let launches = asked.unwrap_or(if device.is_gpu() { 1_000_000 } else { 100_000 });
    let rounds = launches.div_ceil(THREADS * STAGES * ROUND * ROUNDS_PER_FAULT) * ROUNDS_PER_FAULT;
    let (start, pause) = (Instant::now(), Barrier::new(THREADS + 1));

    let mut memory = Vec::new();
    thread::scope(|scope| {
        for seed in 0..THREADS as u64 {
            let pause = &pause;
            scope.spawn(move || {
                // The others would wait at the barrier for ever.
                let outcome = std::panic::catch_unwind(|| work(seed, rounds, pause).unwrap());
                outcome.unwrap_or_else(|_| std::process::exit(1));
            });
        }
        for _ in 0..STAGES {
            pause.wait();
            memory.push((resident_bytes(), device.free_memory().unwrap()));
            pause.wait();
        }
    });

    let (report, rounds) = (kernscope::report(), THREADS * STAGES * rounds);
    let sum = |name: &str, count: fn(&kernscope::report::KernelRow) -> u64| {
        let rows = report.kernels.iter().filter(|row| row.name == name);
        rows.map(count).sum::<u64>() as usize
    };
    assert_eq!(sum("accumulate", |row| row.calls), rounds * (ROUND - 1));
    assert_eq!(
        sum("accumulate", |row| row.time.count),
        rounds * (ROUND - 1)
    );
    assert_eq!(sum("poke", |row| row.calls), rounds);
    assert_eq!(report.faults as usize, rounds / ROUNDS_PER_FAULT);
    println!(
        "\n{}: {} launches and {} faults from {THREADS} threads on {} streams in {:.1?}, all exact",
        device.name(),
        rounds * ROUND,
        report.faults,
        THREADS * STREAMS,
        start.elapsed()
    );
    println!("stage  host memory, KiB  device memory free, KiB");
    for (stage, (host, free)) in memory.iter().enumerate() {
        println!("{:>5}{:>18}{:>25}", stage + 1, host >> 10, free >> 10);
    }
    let (first, last) = (memory[0], memory[STAGES - 1]);
    assert!(last.0 <= first.0 + HOST_GROWTH, "host memory grew");
    // The CPU's free memory is every program's.
    assert!(
        !device.is_gpu() || last.1 + DEVICE_GROWTH >= first.1,
        "device memory grew"
    );
    Ok(())
}

fn work(seed: u64, rounds: usize, pause: &Barrier) -> Result<()> {
    let (device, mut random) = (Device::open()?, Random(seed));
    let streams = (0..STREAMS).map(|_| device.new_stream());
    let streams: Vec<Stream> = streams.collect::<Result<_>>()?;
    let mut any_stream = || &streams[random.below(STREAMS)];

    let steps = device.upload(&Vec::from_iter(0..LEN as u32))?;
    let (mut total, mut host) = (device.zeros::<u32>(LEN)?, device.pinned(LEN)?);
    let graph = streams[0]
        .capture(|| (0..IN_GRAPH).try_for_each(|_| accumulate(&mut total, &steps).launch(LEN)))?;
    let (mut constant, mut slope) = (0u32, 0u32);

    for _ in 0..STAGES {
        for round in 1..=rounds {
            let mut x = any_stream().zeros(LEN)?;
            x.fill(round as u32)?;
            accumulate(&mut x, &steps).on(any_stream()).launch(LEN)?;
            for _ in 0..9 {
                let stream = any_stream();
                (0..10).try_for_each(|_| accumulate(&mut total, &x).on(stream).launch(LEN))?;
            }
            drop(x);
            graph.launch()?;
            constant = constant.wrapping_add(90 * round as u32);
            slope += 90 + IN_GRAPH as u32;

            let faults = round % ROUNDS_PER_FAULT == 0;
            let index = if faults { round } else { 0 };
            poke(&mut any_stream().zeros(1)?, index)
                .on(any_stream())
                .launch(Grid::new(1, 1))?;
            if faults {
                let error = device.synchronize().expect_err("the launch faults");
                assert_eq!(error.fault().and_then(|fault| fault.index), Some(index));
                any_stream().copy(&mut host, &total)?;
                let expected = (0..).map(|i| constant.wrapping_add(slope.wrapping_mul(i)));
                assert!(
                    host.as_slice()?.iter().copied().eq(expected.take(LEN)),
                    "a wrong result"
                );
            }
        }
        device.synchronize()?;
        pause.wait();
        pause.wait();
    }
    Ok(())
}
