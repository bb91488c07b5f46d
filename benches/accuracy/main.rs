//! Our kernel durations against CUPTI's, for the very same launches. It needs a GPU.

mod cupti;

use kernscope::prelude::*;
use kernscope::{Cache, Log, Result};

/// The first `busy` blocks take `turns` steps that each depend on the last.
#[kernel]
fn spin(state: &mut [u64], busy: usize, turns: u64) {
    if block_id().x < busy && thread_id().x == 0 {
        let mut x = state[block_id().x];
        for _ in 0..turns {
            x = (x ^ (x >> 7)) * 6364136223846793005 + 1;
        }
        state[block_id().x] = x;
    }
}

#[kernel]
fn bump(state: &mut [u64]) {
    let i = global_id().x;
    if i < state.len() {
        state[i] += 1;
    }
}

fn main() -> Result<()> {
    kernscope::set_log(Log::Off);
    kernscope::set_cache(Cache::off());
    let device = Device::open()?;
    if !device.is_gpu() {
        println!("not run: there is no GPU");
        return Ok(());
    }
    cupti::start().expect("CUPTI starts");
    let mut state = device.zeros(1 << 27)?;
    println!(
        "on {}; in us, the median launch and the one that differs most",
        device.name()
    );
    println!(
        "{:<30} {:>10} {:>10} {:>8} {:>8} {:>8}",
        "kernel", "ours", "CUPTI", "median", "worst", "allowed"
    );

    for turns in [30, 500, 5_000, 50_000, 500_000, 3_600_000] {
        compare(&format!("loop of {turns}"), || {
            spin(&mut state, 132, turns).launch(Grid::new(132, 32))
        })?;
    }
    for elements in [1 << 15, 1 << 20, 1 << 27] {
        compare(&format!("no loop, {elements} threads"), || {
            bump(&mut state).launch(elements)
        })?;
    }
    compare("block 0 outlasts 20,000", || {
        spin(&mut state, 1, 5_000).launch(Grid::new(20_000, 128))
    })?;
    let (left, right) = (device.new_stream()?, device.new_stream()?);
    let (mut a, mut b) = (left.zeros(64)?, right.zeros(64)?);
    compare("two streams at once", || {
        spin(&mut a, 32, 100_000)
            .on(&left)
            .launch(Grid::new(32, 32))?;
        spin(&mut b, 64, 50_000)
            .on(&right)
            .launch(Grid::new(64, 32))
    })?;
    Ok(())
}

/// Prints a row for each kernel that `launches` launches. They must differ in their number of blocks.
fn compare(name: &str, mut launches: impl FnMut() -> Result<()>) -> Result<()> {
    const REPEATS: usize = 15;
    kernscope::profile(&mut launches).0?;
    cupti::take();
    let mut pairs = std::collections::BTreeMap::<u32, Vec<(f64, f64)>>::new();
    for _ in 0..REPEATS {
        let (result, report) = kernscope::profile(&mut launches);
        result?;
        let theirs = cupti::take();
        assert_eq!(theirs.len(), report.kernels.len());
        for row in &report.kernels {
            let blocks = row.shape.expect("a kernel of ours").blocks[0];
            let theirs = theirs
                .iter()
                .find(|kernel| kernel.blocks == blocks)
                .expect("CUPTI saw it");
            let pair = (
                row.time.total.as_secs_f64() * 1e6,
                (theirs.end - theirs.start) as f64 / 1e3,
            );
            pairs.entry(blocks).or_default().push(pair);
        }
        let overlap = theirs
            .iter()
            .all(|a| theirs.iter().all(|b| a.start < b.end));
        assert!(overlap, "the kernels ran at the same time");
    }
    for mut pairs in pairs.into_values() {
        let difference = |(ours, theirs): (f64, f64)| ours - theirs;
        pairs.sort_by(|a, b| difference(*a).abs().total_cmp(&difference(*b).abs()));
        let ((ours, theirs), worst) = (pairs[REPEATS / 2], difference(pairs[REPEATS - 1]));
        let (median, allowed) = (ours - theirs, 2.0 + theirs / 100.0);
        let verdict = if worst.abs() <= allowed { "ok" } else { "OVER" };
        println!(
            "{name:<30} {ours:>10.2} {theirs:>10.2} {median:>8.2} {worst:>8.2} {allowed:>8.2}  {verdict}"
        );
    }
    Ok(())
}
