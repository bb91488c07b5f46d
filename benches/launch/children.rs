//! What only a new process can measure. A child prints seconds, and its parent reads them.

use std::env;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use kernscope::Result;

use crate::bare::{median, seconds};
use crate::kernels::{ADDS, Ours};

/// Plays `role`, if it is one.
pub fn play(role: &str) -> Option<Result<()>> {
    Some(match role {
        "--from-disk" => from_disk(),
        "--one" => start(1, false),
        "--all" => start(ADDS.len(), false),
        "--all-with-warm-up" => start(ADDS.len(), true),
        "--peer" => peer(),
        _ => return None,
    })
}

/// The seconds from the start of a child to its first line, and the numbers on that line.
pub fn run(role: &str, cache: &Path) -> (f64, Vec<f64>) {
    let mut command = Command::new(env::current_exe().unwrap());
    command.arg(role).env("KERNSCOPE_CACHE", cache);
    let (start, mut line) = (Instant::now(), String::new());
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    BufReader::new(child.stdout.take().unwrap())
        .read_line(&mut line)
        .unwrap();
    let time = start.elapsed().as_secs_f64();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    (
        time,
        line.split_whitespace()
            .map(|word| word.parse().unwrap())
            .collect(),
    )
}

fn print(numbers: impl IntoIterator<Item = f64>) {
    let words: Vec<_> = numbers
        .into_iter()
        .map(|number| number.to_string())
        .collect();
    println!("{}", words.join(" "));
}

pub fn first_call(ours: &mut Ours, kernel: usize) -> f64 {
    seconds(|| {
        ours.launch(kernel);
        ours.synchronize();
    })
}

fn from_disk() -> Result<()> {
    let mut ours = Ours::open()?;
    let times: Vec<_> = (0..ADDS.len())
        .map(|kernel| first_call(&mut ours, kernel))
        .collect();
    print(times);
    assert!(kernscope::report().compilers.is_empty(), "the cache missed");
    Ok(())
}

fn start(kernels: usize, warms_up: bool) -> Result<()> {
    if warms_up {
        kernscope::warm_up()?;
    }
    let mut ours = Ours::open()?;
    (0..kernels).for_each(|kernel| ours.launch(kernel));
    ours.synchronize();
    print([]);
    ours.check();
    Ok(())
}

/// Our row of `benches/peers/compare.py`.
fn peer() -> Result<()> {
    const LAUNCHES: usize = 2000;
    let mut ours = Ours::open()?;
    ours.synchronize();
    let firsts = [0, 1].map(|kernel| first_call(&mut ours, kernel));
    let mut pace = |each: usize| {
        let round = |_| {
            seconds(|| {
                for _ in 0..LAUNCHES / each {
                    (0..each).for_each(|_| ours.launch(0));
                    ours.synchronize();
                }
            })
        };
        median((0..5).map(round)) / LAUNCHES as f64
    };
    let paces = [pace(1), pace(LAUNCHES)];
    ours.check();
    print([firsts, paces].concat());
    Ok(())
}
