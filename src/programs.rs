//! Runs the programs that `tests/programs` generates, on the host and in their kernels.

use std::process::{self, ExitCode};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{env, thread};

use kernscope::{Arguments, Buffer, Error, Launch, Result};

use crate::{Panic, Random, catch_panic, device, try_compile};

const RUNS_A_PROGRAM: usize = 16;

/// Takes a hash to update, `x`, `out`, and then the fields of an [`Input`].
pub type Program = fn(&mut u64, &[i32], &mut [i32], usize, usize, u64, i32, f32);

/// The arguments of one run.
#[derive(Debug)]
pub struct Input {
    x: Vec<i32>,
    out: Vec<i32>,
    pub n: usize,
    pub m: usize,
    pub w: u64,
    pub a: i32,
    pub f: f32,
    is_first_of_kernel: bool,
}

impl Input {
    fn new(random: &mut Random, is_first_of_kernel: bool) -> Input {
        let integer = |random: &mut Random| match random.below(8) {
            0 => random.pick(&[i32::MIN, i32::MAX, -1, 255]),
            1 => random.bits() as i32,
            _ => random.below(10) as i32 - 2,
        };
        let [x, out] = [(); 2].map(|()| {
            let len = random.pick(&[
                0, 1, 2, 3, 5, 7, 8, 8, 8, 9, 9, 9, 12, 12, 12, 13, 13, 16, 16, 16,
            ]);
            (0..len).map(|_| integer(random)).collect::<Vec<_>>()
        });
        let [n, m] = [(); 2].map(|()| {
            random.pick(&[
                0,
                0,
                1,
                1,
                1,
                2,
                2,
                2,
                3,
                4,
                x.len(),
                out.len(),
                x.len() + 1,
            ])
        });
        let w = random.pick(&[0, 1, 2, 3, 1 << 31, 1 << 32, 1 << 62, 1 << 63, !0, !1]);
        let f = random.pick(&[0.0, -0.0, 0.3, 1.0, -2.5, 7.0, 1e9, f32::INFINITY, f32::NAN]);
        Input {
            x,
            out,
            n,
            m,
            w,
            a: integer(random),
            f,
            is_first_of_kernel,
        }
    }
}

/// Launches one thread. A kernel is compiled for a GPU too, unless `KERNSCOPE_TEST_NVRTC` is `off`.
pub fn start(launch: Launch<impl Arguments>, input: &Input) -> Result<()> {
    if input.is_first_of_kernel
        && !env::var("KERNSCOPE_TEST_NVRTC").is_ok_and(|value| value == "off")
    {
        try_compile(&launch)?;
    }
    launch.launch(kernscope::Grid::new(1, 1))
}

/// Launches the program of a seed, with buffers for the hash, `x` and `out`.
type Kernel = fn(u64, &mut Buffer<u64>, &Buffer<i32>, &mut Buffer<i32>, &Input) -> Result<()>;

/// A kernel, and the seeds and programs that it calls.
pub type Batch<'a> = (&'a [(u64, Program)], Kernel);

/// Runs every batch, prints each program's first difference, and then the totals.
pub fn compare(batches: &[Batch]) -> ExitCode {
    let (next, tally) = (AtomicUsize::new(0), Tally::default());
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(&batch) = batches.get(next.fetch_add(1, Relaxed)) {
                    tally.add(batch);
                }
            });
        }
    });
    println!("{tally:?}");
    ExitCode::from(u8::from(tally.differences.into_inner() > 0))
}

#[derive(Debug, Default)]
struct Tally {
    programs: AtomicUsize,
    same_results: AtomicUsize,
    same_faults: AtomicUsize,
    differences: AtomicUsize,
}

impl Tally {
    fn add(&self, (programs, kernel): Batch) {
        for (index, &(seed, program)) in programs.iter().enumerate() {
            self.programs.fetch_add(1, Relaxed);
            let (mut random, _watchdog) = (Random(seed), watch(seed));
            for run in 0..RUNS_A_PROGRAM {
                let input = Input::new(&mut random, index + run == 0);
                let same = match (on_host(program, &input), in_kernel(kernel, seed, &input)) {
                    (Ok(host), Ok(found)) if host == found => &self.same_results,
                    (Err(panic), Err(error)) if is_same_fault(&panic, &error) => &self.same_faults,
                    (host, found) => {
                        self.differences.fetch_add(1, Relaxed);
                        println!(
                            "p{seed} differs on {input:?}\n  host   {host:?}\n  kernel {found:?}"
                        );
                        match found {
                            // The kernel doesn't compile, for any of its programs.
                            Err(error) if error.fault().is_none() => return,
                            _ => break,
                        }
                    }
                };
                same.fetch_add(1, Relaxed);
            }
        }
    }
}

/// Ends the process unless what it gives is dropped in time, so that an endless loop has a name.
fn watch(seed: u64) -> Sender<()> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        if receiver.recv_timeout(Duration::from_secs(120)) == Err(RecvTimeoutError::Timeout) {
            println!("p{seed} doesn't end");
            process::exit(1);
        }
    });
    sender
}

fn on_host(program: Program, input: &Input) -> Result<(u64, Vec<i32>), Panic> {
    let (mut hash, mut out) = (0, input.out.clone());
    let Input { n, m, w, a, f, .. } = *input;
    catch_panic(|| program(&mut hash, &input.x, &mut out, n, m, w, a, f))?;
    Ok((hash, out))
}

fn in_kernel(kernel: Kernel, seed: u64, input: &Input) -> Result<(u64, Vec<i32>)> {
    let device = device();
    let (mut hash, mut out) = (device.zeros(1)?, device.upload(&input.out)?);
    kernel(seed, &mut hash, &device.upload(&input.x)?, &mut out, input)?;
    Ok((hash.to_vec()?[0], out.to_vec()?))
}

/// A few panics are located inside the standard library, where a fault names the user's call.
fn is_same_fault(panic: &Panic, error: &Error) -> bool {
    error.fault().is_some_and(|fault| {
        let is_same_place =
            (fault.file, fault.line, fault.column) == (&panic.file, panic.line, panic.column);
        fault.message == panic.message && (is_same_place || panic.file.contains("/library/core/"))
    })
}
