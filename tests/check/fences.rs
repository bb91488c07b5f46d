//! Order that comes from a fence and an atomic.

use kernscope::prelude::*;

use crate::{hazard, lines, run, zeros};

#[derive(Clone, Copy, PartialEq, DeviceType)]
#[repr(u8)]
enum Fence {
    Missing,
    TooEarly,
    BlockOnly,
    BeforeBarrier,
    AfterBarrier,
}

#[kernel(block = 4)]
fn total(parts: &mut [u32], done: &mut [u32], fence: Fence) {
    let (mut is_last, t) = (shared::<u32, 1>(), thread_id().x);
    if fence == Fence::TooEarly {
        fence_device();
    }
    parts[global_id().x] = 1;
    if fence == Fence::BeforeBarrier {
        fence_device();
    }
    sync_threads();
    if t == 0 {
        match fence {
            Fence::BlockOnly => fence_block(),
            Fence::AfterBarrier => fence_device(),
            _ => {}
        }
        is_last[0] = u32::from(atomic_add(&mut done[0], 1) == grid_dim().x as u32 - 1);
    }
    sync_threads();
    if is_last[0] == 1 && t == 3 {
        fence_device();
        done[1] = parts.iter().sum();
    }
}

#[test]
fn the_last_block_may_read_what_was_written_before_a_device_fence() {
    for fence in [Fence::BeforeBarrier, Fence::AfterBarrier] {
        let mut done = zeros(2);
        run(total(&mut zeros(8000), &mut done, fence), 8000).unwrap();
        assert_eq!(done.to_vec().unwrap(), [2000, 8000]);
    }
    for fence in [Fence::Missing, Fence::TooEarly, Fence::BlockOnly] {
        let race = hazard(total(&mut zeros(12), &mut zeros(2), fence), 12);
        let both = ["parts[global_id().x] = 1;", "done[1] = parts.iter().sum();"];
        assert_eq!(lines(&race), both);
    }
}

#[test]
fn a_lock_orders_its_holders_as_far_as_its_fence_reaches() {
    #[kernel(block = 32)]
    fn locked(lock: &mut [u32], r: &mut [u32], whole_grid: bool) {
        while atomic_compare_exchange(&mut lock[0], 0, 1) != 0 {}
        fence_device();
        r[0] += 1;
        if whole_grid {
            fence_device();
        } else {
            fence_block();
        }
        atomic_store(&mut lock[0], 0);
    }
    let mut r = zeros(1);
    run(locked(&mut zeros(1), &mut r, true), 3200).unwrap();
    assert_eq!(r.to_vec().unwrap(), [3200]);
    run(locked(&mut zeros(1), &mut r, false), 32).unwrap();
    let race = hazard(locked(&mut zeros(1), &mut r, false), 64);
    assert_eq!(race.second.unwrap().block, [1, 0, 0]);
}
