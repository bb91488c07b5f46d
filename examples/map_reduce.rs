//! One generic map-reduce, whose two functions come from the kernel that calls it.

use kernscope::prelude::*;

const BLOCK: usize = 64;

/// Maps this block's share of `x`, and reduces it to a value that every thread of the block gets.
#[device]
fn map_reduce<T: Copy + DeviceType, R: Number>(
    x: &[T],
    identity: R,
    map: impl Fn(T) -> R,
    reduce: impl Fn(R, R) -> R,
) -> R {
    let mut partial = shared::<R, BLOCK>();
    let t = thread_id().x;
    partial[t] = grid_stride(x.len()).fold(identity, |so_far, i| reduce(so_far, map(x[i])));
    sync_threads();

    let mut half = BLOCK / 2;
    while half > 0 {
        if t < half {
            partial[t] = reduce(partial[t], partial[t + half]);
        }
        sync_threads();
        half /= 2;
    }
    partial[0]
}

#[kernel(block = BLOCK)]
fn sum_of_squares(r: &mut [i64], x: &[i32]) {
    let sum = map_reduce(x, 0, |x| i64::from(x).pow(2), |a, b| a + b);
    if thread_id().x == 0 {
        atomic_add(&mut r[0], sum);
    }
}

#[kernel(block = BLOCK)]
fn farthest_from(r: &mut [f32], x: &[f32], centre: f32) {
    let distance = map_reduce(x, 0.0, |x| (x - centre).abs(), |a, b| a.max(b));
    if thread_id().x == 0 {
        atomic_max(&mut r[0], distance);
    }
}

fn main() -> kernscope::Result<()> {
    let device = Device::open()?;

    let small: Vec<i32> = (1..=100).collect();
    let mut sum = device.zeros(1)?;
    sum_of_squares(&mut sum, &device.upload(&small)?).launch(Grid::new(1, BLOCK))?;
    let sum = sum.to_vec()?[0];
    assert_eq!(sum, 338_350);
    println!("the squares of 1 to 100 sum to {sum}");

    let large: Vec<f32> = (0..1 << 22).map(|i| (i as f32).sqrt()).collect();
    let mut distance = device.zeros(1)?;
    farthest_from(&mut distance, &device.upload(&large)?, 500.0).launch(Grid::new(1024, BLOCK))?;
    let distance = distance.to_vec()?[0];
    assert_eq!(distance, large[large.len() - 1] - 500.0);
    println!(
        "the farthest of {} roots is {distance} from 500",
        large.len()
    );
    Ok(())
}
