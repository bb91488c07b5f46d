//! Runs the index kernels that `tests/programs` generates, with their checks removed and kept.

use kernscope::{Buffer, Grid, Result};

use crate::{Random, device};

const RUNS_A_KERNEL: usize = 300;

/// A kernel's arguments after `r`. `chosen[0]` is the one thread that runs.
#[derive(Debug)]
pub struct Input {
    pub x: Buffer<u32>,
    pub chosen: Buffer<usize>,
    pub n: usize,
    pub m: usize,
    pub w: usize,
    pub d: i32,
    pub grid: Grid,
}

/// Launches a kernel that writes one number.
pub type Kernel = fn(&mut Buffer<usize>, &Input) -> Result<()>;

/// Says whether each seed's two kernels agree, and prints the first input on which they don't.
pub fn agree(kernels: &[(u64, [Kernel; 2])]) -> bool {
    let differs = |&&(seed, pair): &&(u64, [Kernel; 2])| {
        let mut random = Random(seed);
        (0..RUNS_A_KERNEL).any(|_| {
            let input = input(&mut random).expect("the device has room");
            let [needed, all] = pair.map(|kernel| outcome(kernel, &input));
            if needed != all {
                let (x, chosen) = (input.x.to_vec(), input.chosen.to_vec());
                println!("q{seed} differs on {input:?}, {x:?}, {chosen:?}: {needed:?}, {all:?}");
            }
            needed != all
        })
    };
    kernels.iter().filter(differs).count() == 0
}

/// Mostly small numbers, and some whose sum or product is near 2^31 or 2^64.
fn input(random: &mut Random) -> Result<Input> {
    let size = |random: &mut Random| match random.below(4) {
        0 => {
            let near = random.pick(&[0, 46_341, 1 << 28, 1 << 30, 1 << 31, 1 << 31, 1 << 32]);
            (near + random.below(40)).wrapping_sub(35)
        }
        _ => random.below(12),
    };
    let x = Vec::from_iter((0..random.pick(&[1, 9, 40, 200])).map(|_| size(random) as u32));
    let [wide, high, across, down] = [3, 2, 4, 2].map(|most| 1 + random.below(most));
    Ok(Input {
        x: device().upload(&x)?,
        chosen: device().upload(&[random.below(wide * high * across * down)])?,
        n: size(random),
        m: size(random),
        w: size(random),
        d: size(random) as i32,
        grid: Grid::new((wide, high), (across, down)),
    })
}

/// The number, or the column and message of the fault.
fn outcome(kernel: Kernel, input: &Input) -> Result<usize, (u32, String)> {
    let mut r = device().zeros(1).expect("the device has room");
    match kernel(&mut r, input).and_then(|()| r.to_vec()) {
        Ok(r) => Ok(r[0]),
        Err(error) => {
            let fault = error.fault().unwrap_or_else(|| panic!("{error}"));
            Err((fault.column, fault.message.clone()))
        }
    }
}
