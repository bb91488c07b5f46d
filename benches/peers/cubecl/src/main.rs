//! CubeCL's row of `compare.py`, with its checked launch.

use std::time::Instant;

use cubecl::cuda::CudaRuntime;
use cubecl::prelude::*;

const LEN: usize = 32_768;
const THREADS: u32 = 128;
const LAUNCHES: usize = 2000;

#[cube(launch)]
fn add(r: &mut Array<f64>, x: &Array<f64>, y: &Array<f64>) {
    if ABSOLUTE_POS < r.len() {
        r[ABSOLUTE_POS] = x[ABSOLUTE_POS] + y[ABSOLUTE_POS];
    }
}

#[cube(launch)]
fn sub(r: &mut Array<f64>, x: &Array<f64>, y: &Array<f64>) {
    if ABSOLUTE_POS < r.len() {
        r[ABSOLUTE_POS] = x[ABSOLUTE_POS] - y[ABSOLUTE_POS];
    }
}

fn main() {
    let client = CudaRuntime::client(&Default::default());
    let [r, x] = [0.0, 1.0].map(|value| client.create_from_slice(f64::as_bytes(&vec![value; LEN])));
    let synchronize = || cubecl::future::block_on(client.sync()).unwrap();
    macro_rules! launcher {
        ($kernel:ident) => {
            || {
                // SAFETY: each handle holds `LEN` numbers.
                let [r, x, y] =
                    [&r, &x, &x].map(|h| unsafe { ArrayArg::from_raw_parts(h.clone(), LEN) });
                let blocks = CubeCount::Static(LEN as u32 / THREADS, 1, 1);
                $kernel::launch(&client, blocks, CubeDim::new_1d(THREADS), r, x, y);
            }
        };
    }
    let (add, sub) = (launcher!(add), launcher!(sub));
    let time = |launch: &dyn Fn(), count: usize, each: usize| {
        let start = Instant::now();
        for _ in 0..count / each {
            (0..each).for_each(|_| launch());
            synchronize();
        }
        start.elapsed().as_secs_f64() / count as f64
    };
    let pace = |each| {
        let mut times = [(); 5].map(|()| time(&add, LAUNCHES, each));
        times.sort_by(f64::total_cmp);
        times[2]
    };

    synchronize();
    let times = [time(&add, 1, 1), time(&sub, 1, 1), pace(1), pace(LAUNCHES)];
    assert_eq!(
        f64::from_bytes(&client.read_one(r).unwrap()),
        vec![2.0; LEN]
    );
    println!("{}", times.map(|time| time.to_string()).join(" "));
}
