//! What a launch and a first call cost, as ratios to the bare driver and bare NVRTC in one run.

mod bare;

use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use kernscope::prelude::*;
use kernscope::{Cache, Result};

const LEN: usize = 32_768;
const THREADS: usize = 128;
const ROUNDS: usize = 31;

type Add = fn(&mut Buffer<f64>, &Buffer<f64>) -> Result<()>;

/// One kernel has only one first call, so here is the same kernel under many names.
macro_rules! adds {
    ($($name:ident)*) => {
        $(
            #[kernel]
            fn $name(r: &mut [f64], x: &[f64], y: &[f64]) {
                let i = global_id().x;
                if i < r.len() {
                    r[i] = x[i] + y[i];
                }
            }
        )*
        const ADDS: &[Add] = &[$(|r, x| $name(r, x, x).launch(Grid::new(LEN / THREADS, THREADS))),*];
    };
}
adds!(add0 add1 add2 add3 add4 add5 add6 add7 add8 add9 add10 add11 add12 add13 add14 add15);

fn main() -> Result<()> {
    let device = Device::open()?;
    if !device.is_gpu() {
        println!("NOT RUN: this benchmark compares with the CUDA driver, and needs a GPU");
        return Ok(());
    }
    let (x, mut r) = (device.upload(&vec![1.0; LEN])?, device.zeros(LEN)?);
    let mut first_call =
        |add: &Add| micros(|| add(&mut r, &x).and_then(|()| device.synchronize()).unwrap());
    if env::args().any(|argument| argument == "--from-disk") {
        ADDS.iter().for_each(|add| println!("{}", first_call(add)));
        assert!(kernscope::report().compilers.is_empty(), "the cache missed");
        return Ok(());
    }

    let cache = tempfile::tempdir().unwrap();
    kernscope::set_cache(Cache::folder(cache.path()));
    // Loading NVRTC and its first compile are the same for both sides, and are left out.
    let with_loading = first_call(&ADDS[0]);
    let bare = bare::Bare::new(&loaded_nvrtc(), LEN, THREADS);
    let function = bare.build("warm_up");
    let cold = ADDS.iter().enumerate().skip(1).map(|(n, add)| {
        let theirs = micros(|| {
            bare.launch(bare.build(&format!("add{n}")));
            bare.synchronize();
        });
        (first_call(add), theirs)
    });
    let cold: Vec<_> = cold.collect();

    // Long enough to take in several turns of the stamp ring, and the wait at the end.
    let mut rounds = |count: usize, waits_each: bool| -> Vec<_> {
        let round = |_| {
            let ours = micros(|| {
                for n in 1..=count {
                    ADDS[0](&mut r, &x).unwrap();
                    if waits_each || n == count {
                        device.synchronize().unwrap();
                    }
                }
            });
            let theirs = micros(|| {
                for n in 1..=count {
                    bare.launch(function);
                    if waits_each || n == count {
                        bare.synchronize();
                    }
                }
            });
            (ours / count as f64, theirs / count as f64)
        };
        (0..ROUNDS).map(round).collect()
    };
    let (back_to_back, with_sync) = (rounds(16_384, false), rounds(4096, true));
    assert_eq!(r.to_vec()?, vec![2.0; LEN]);
    assert_eq!(bare.result(), vec![2.0; LEN]);

    let processes: Vec<_> = (0..5).map(|_| from_disk(cache.path())).collect();

    println!(
        "\n{}: add of {LEN} f64 in blocks of {THREADS}; medians, in us",
        device.name()
    );
    println!("{:<36}{:>10}{:>10}{:>8}", "", "kernscope", "bare", "ratio");
    compare("launch, back to back", &back_to_back);
    compare("launch and sync", &with_sync);
    compare("cold first call and sync", &cold);
    let alone = |name: &str, micros: f64| println!("{name:<36}{micros:>10.2}");
    alone("  the first, which loads NVRTC", with_loading);
    alone(
        "first call from disk, and sync",
        median(processes.iter().flat_map(|times| times[1..].to_vec())),
    );
    alone(
        "  the first of its process",
        median(processes.iter().map(|times| times[0])),
    );
    Ok(())
}

/// The time of each kernel's first call in a new process.
fn from_disk(cache: &std::path::Path) -> Vec<f64> {
    let mut child = Command::new(env::current_exe().unwrap());
    child
        .arg("--from-disk")
        .env("KERNSCOPE_CACHE", cache)
        .stderr(Stdio::piped());
    let output = child.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .map(|line| line.parse().unwrap())
        .collect()
}

/// The path of the NVRTC that kernscope chose.
fn loaded_nvrtc() -> String {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let line = maps
        .lines()
        .find(|line| line.contains("/libnvrtc.so"))
        .unwrap();
    line[line.find('/').unwrap()..].to_owned()
}

fn micros(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e6
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn compare(name: &str, pairs: &[(f64, f64)]) {
    let ours = median(pairs.iter().map(|pair| pair.0));
    let theirs = median(pairs.iter().map(|pair| pair.1));
    println!("{name:<36}{ours:>10.2}{theirs:>10.2}{:>8.3}", ours / theirs);
}
