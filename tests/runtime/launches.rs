//! Grids, limits, buffers and host threads.

use std::sync::Arc;
use std::thread;

use kernscope::prelude::*;
use kernscope::{Error, IntoGrid};
use kernscope_suite::{device, run};

use crate::kernels::{accumulate, fill};
use crate::sandbox::on_both;

#[kernel]
fn shape(r: &mut [usize]) {
    if global_id().x + global_id().y + global_id().z == 0 {
        r[0] = grid_dim().x;
        r[1] = grid_dim().y;
        r[2] = grid_dim().z;
        r[3] = block_dim().x;
        r[4] = block_dim().y;
        r[5] = block_dim().z;
    }
}

fn shape_of(grid: impl IntoGrid) -> Vec<usize> {
    let mut r = device().zeros(6).unwrap();
    run(shape(&mut r), grid).unwrap();
    r.to_vec().unwrap()
}

#[test]
fn an_extent_is_covered_with_the_default_block() {
    assert_eq!(shape_of(1), [1, 1, 1, 256, 1, 1]);
    assert_eq!(shape_of(513), [3, 1, 1, 256, 1, 1]);
    assert_eq!(shape_of((64, 9)), [2, 2, 1, 32, 8, 1]);
    assert_eq!(shape_of((33, 4, 5)), [2, 1, 3, 32, 4, 2]);
    assert_eq!(shape_of(Grid::new((2, 3), (4, 5, 6))), [2, 3, 1, 4, 5, 6]);
}

#[test]
fn every_thread_of_a_grid_runs_once() {
    #[kernel]
    fn count(r: &mut [u32]) {
        let width = grid_dim().x * block_dim().x;
        let height = grid_dim().y * block_dim().y;
        r[(global_id().z * height + global_id().y) * width + global_id().x] += 1;
    }
    let mut r = device().zeros(13 * 7 * 11 * 3 * 5 * 2).unwrap();
    for _ in 0..3 {
        run(count(&mut r), Grid::new((13, 7, 11), (3, 5, 2))).unwrap();
    }
    assert!(r.to_vec().unwrap().iter().all(|&count| count == 3));
}

#[test]
fn a_declared_block_is_used_and_required() {
    #[kernel(block = 64)]
    fn declared(r: &mut [usize]) {
        r[block_id().x] = block_dim().x;
    }
    let mut r = device().zeros(3).unwrap();
    run(declared(&mut r), 65).unwrap();
    assert_eq!(r.to_vec().unwrap(), [64, 64, 0]);
    let error = declared(&mut r)
        .launch(Grid::new(1, 32))
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("(32, 1, 1)") && error.contains("(64, 1, 1)"),
        "{error}"
    );
}

#[test]
fn empty_buffers_and_no_threads_are_fine() {
    on_both(|device| {
        let mut r = device.zeros(4)?;
        fill(&mut r, 1).launch(0)?;
        fill(&mut r, 1).launch((4, 0))?;
        fill(&mut r, 1).launch(Grid::new(0, 32))?;
        fill(&mut r, 1).launch(Grid::new(1, 0))?;
        assert_eq!(r.to_vec()?, [0; 4]);
        assert!(kernscope::report().kernels.is_empty());

        for mut empty in [device.upload(&[])?, device.zeros(0)?] {
            fill(&mut empty, 1).launch(8)?;
            assert!(empty.is_empty() && empty.to_vec()?.is_empty());
        }
        Ok(())
    });
}

#[test]
fn a_shape_past_a_limit_is_refused_with_both_numbers() {
    let mut r = device().zeros(4).unwrap();
    for (grid, value, limit) in [
        (Grid::new((1, 65_536), 1), "65536 blocks in y", "65535"),
        (Grid::new((1, 1, 65_536), 1), "65536 blocks in z", "65535"),
        (
            Grid::new(1 << 32, 1),
            "4294967296 blocks in x",
            "2147483647",
        ),
        (Grid::new(1, 1025), "1025 threads", "1024"),
        (Grid::new(1, (33, 32)), "1056 threads", "1024"),
        (Grid::new(1, (1, 1, 65)), "65 threads in z", "64"),
        (Grid::new(1, (1 << 32, 1 << 32)), "threads", "1024"),
    ] {
        let error = fill(&mut r, 1).launch(grid).unwrap_err();
        assert!(matches!(error, Error::Launch { .. }));
        let text = error.to_string();
        assert!(
            text.contains(value) && text.ends_with(&format!("the limit is {limit}")),
            "{text}"
        );
    }
    assert!(fill(&mut r, 1).launch(usize::MAX).is_err());
    assert!(fill(&mut r, 1).shared_memory(usize::MAX).launch(4).is_err());
    assert_eq!(r.to_vec().unwrap(), [0; 4]);
}

#[test]
fn the_limits_themselves_run() {
    let mut r = device().zeros(1024).unwrap();
    run(fill(&mut r, 1), Grid::new(1, 1024)).unwrap();
    assert_eq!(r.to_vec().unwrap(), [1; 1024]);
    run(fill(&mut r, 2).shared_memory((48 << 10) + 4), 1024).unwrap();
    assert_eq!(r.to_vec().unwrap(), [2; 1024]);
    assert_eq!(shape_of(Grid::new((1, 65_535), 1))[1], 65_535);
}

#[test]
fn a_buffer_that_cannot_fit_is_an_error() {
    for len in [1 << 55, usize::MAX / 8, usize::MAX] {
        assert!(matches!(
            device().zeros::<u64>(len),
            Err(Error::OutOfMemory { .. })
        ));
    }
    assert_eq!(device().zeros::<u64>(1).unwrap().to_vec().unwrap(), [0]);
}

#[test]
fn a_buffer_is_made_launched_and_dropped_on_different_threads() {
    fn elsewhere<T: Send>(work: impl FnOnce() -> T + Send) -> T {
        thread::scope(|scope| scope.spawn(work).join().unwrap())
    }
    on_both(|device| {
        let stream = elsewhere(|| device.new_stream())?;
        let mut r = elsewhere(|| stream.zeros(100))?;
        let host = elsewhere(|| device.pinned::<u32>(1))?;
        let graph = elsewhere(|| stream.capture(|| fill(&mut r, 6).launch(100)))?;
        elsewhere(|| fill(&mut r, 5).launch(100))?;
        assert_eq!(elsewhere(|| r.to_vec())?, [5; 100]);
        elsewhere(|| graph.launch())?;
        let event = elsewhere(|| stream.record())?;
        assert_eq!(elsewhere(|| r.to_vec())?, [6; 100]);

        let all: [Box<dyn Send>; 6] = [
            Box::new(event),
            Box::new(graph),
            Box::new(host),
            Box::new(r),
            Box::new(stream),
            Box::new(device),
        ];
        for each in all {
            elsewhere(|| drop(each));
        }
        Ok(())
    });
}

#[test]
fn many_threads_launch_at_once() {
    let ones = Arc::new(device().upload(&[1; 5000]).unwrap());
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let mut r = device().zeros(5000).unwrap();
                for _ in 0..700 {
                    accumulate(&mut r, &ones).launch(5000).unwrap();
                }
                assert_eq!(r.to_vec().unwrap(), [700; 5000]);
            });
        }
    });
}

#[test]
fn a_buffer_dropped_behind_a_launch_is_still_read() {
    let mut r = device().zeros(1 << 18).unwrap();
    for value in 1..=10 {
        let x = device().upload(&vec![value; 1 << 18]).unwrap();
        accumulate(&mut r, &x).launch(1 << 18).unwrap();
    }
    assert!(r.to_vec().unwrap().iter().all(|&sum| sum == 55));
}
