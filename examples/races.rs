//! Three races on shared memory, each with its mended twin.
//!
//! `KERNSCOPE_DEVICE=check cargo run --example races reverse` reports the race, and `reverse-fixed`
//! passes. So do `sum` and `count`. With no argument, the three twins run.

use kernscope::prelude::*;

const N: usize = 128;

/// Reads what another thread may not have written yet.
#[kernel(block = N)]
fn reverse<const FIXED: bool>(r: &mut [u32]) {
    let (mut tile, t) = (shared::<u32, N>(), thread_id().x);
    tile[t] = r[t];
    if FIXED {
        sync_threads();
    }
    r[t] = tile[N - 1 - t];
}

/// Trusts the last warp's threads to move in step, which no GPU since Volta promises.
#[kernel(block = N)]
fn sum<const FIXED: bool>(r: &mut [u32]) {
    let (mut tile, t) = (shared::<u32, N>(), thread_id().x);
    tile[t] = r[t];
    sync_threads();
    let mut half = N / 2;
    while half > 0 {
        if t < half {
            tile[t] += tile[t + half];
        }
        if half > WARP_SIZE {
            sync_threads();
        } else if FIXED {
            sync_warp();
        }
        half /= 2;
    }
    if t == 0 {
        r[0] = tile[0];
    }
}

/// Lets many threads add to one element.
#[kernel(block = N)]
fn count<const FIXED: bool>(r: &mut [u32]) {
    let (mut bins, t) = (shared::<u32, N>(), thread_id().x);
    bins[t] = 0;
    sync_threads();
    let bin = r[t] as usize % 4;
    if FIXED {
        atomic_add(&mut bins[bin], 1);
    } else {
        bins[bin] += 1;
    }
    sync_threads();
    r[t] = bins[t];
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut names: Vec<_> = std::env::args().skip(1).collect();
    if names.is_empty() {
        names.extend(["reverse-fixed", "sum-fixed", "count-fixed"].map(String::from));
    }
    let device = Device::open()?;
    for name in names {
        let mut r = device.upload(&Vec::from_iter(0..N as u32))?;
        let (launched, expected) = match &*name {
            "reverse" => (reverse::<false>(&mut r).launch(N), N - 1),
            "reverse-fixed" => (reverse::<true>(&mut r).launch(N), N - 1),
            "sum" => (sum::<false>(&mut r).launch(N), N * (N - 1) / 2),
            "sum-fixed" => (sum::<true>(&mut r).launch(N), N * (N - 1) / 2),
            "count" => (count::<false>(&mut r).launch(N), N / 4),
            "count-fixed" => (count::<true>(&mut r).launch(N), N / 4),
            _ => return Err("name reverse, sum or count, with or without -fixed".into()),
        };
        launched?;
        let found = r.to_vec()?[0] as usize;
        println!("{name}: r[0] is {found}, and should be {expected}");
        assert!(found == expected || !name.ends_with("-fixed"));
    }
    Ok(())
}
