//! Measuring a launch, and sweeping its block.

use std::time::Duration;

use kernscope::prelude::*;
use kernscope_suite::device;

use crate::kernels::{LEN, add, fill, look_up, reverse};
use crate::sandbox::{Sandbox, fails, succeeds};

#[test]
fn a_benchmark_runs_the_kernel_and_summarises_its_times() {
    let mut r = device().zeros(1024).unwrap();
    let bench = add(&mut r, 1)
        .bytes(8192)
        .bench()
        .duration(Duration::from_millis(5));
    let timing = bench.run(1024).unwrap();
    let times = [
        timing.min,
        timing.p25,
        timing.median,
        timing.p75,
        timing.max,
    ];
    assert!(times.is_sorted() && !timing.max.is_zero(), "{timing:?}");
    assert_eq!(timing.grid, Grid::new(4, 256));
    assert_eq!(timing.flops_per_second, None);
    assert!((5..r.to_vec().unwrap()[1023] as usize).contains(&timing.runs));
}

#[test]
fn the_times_are_those_of_the_measured_launches_alone() {
    let sandbox = Sandbox::new(|| {
        let mut r = Device::open()?.zeros(LEN)?;
        // On the mock driver, a kernel lasts as many nanoseconds as its value.
        fill(&mut r, 9000).launch(LEN)?;
        let timing = fill(&mut r, 500)
            .bytes(1000)
            .bench()
            .duration(Duration::MAX)
            .run(LEN)?;
        assert_eq!([timing.min, timing.max], [Duration::from_nanos(500); 2]);
        assert_eq!(
            timing.to_string(),
            "median 0.50 us (quartiles 0.50 us to 0.50 us, 10000 runs), 2.00 GB/s"
        );
        Ok(())
    });
    succeeds(&mut sandbox.mocked());
    fails(sandbox.mocked().env("KERNSCOPE_STAMPS", "off")).has("leave KERNSCOPE_STAMPS on");
}

#[test]
fn a_flush_comes_before_each_run() {
    let sandbox = Sandbox::new(|| {
        let mut r = Device::open()?.zeros(256)?;
        let timing = add(&mut r, 1)
            .bench()
            .flush_l2()
            .duration(Duration::ZERO)
            .run(256)?;
        assert_eq!((timing.runs, r.to_vec()?[0]), (5, 7));
        Ok(())
    });
    // One more, for the buffer's first zeros.
    succeeds(sandbox.command().env("KERNSCOPE_LOG", "driver")).times(8, "fill 268 MB");
}

#[test]
fn a_sweep_prints_the_blocks_that_the_kernel_allows_and_gives_the_fastest() {
    let sandbox = Sandbox::new(|| {
        let mut r = Device::open()?.zeros(2048)?;
        let sweep = look_up(&mut r, 1)
            .bench()
            .duration(Duration::ZERO)
            .sweep(2048)?;
        let least = sweep.timings().iter().map(|timing| timing.median).min();
        assert_eq!(Some(sweep.best().median), least);
        assert_eq!(sweep.timings()[1].grid, Grid::new(32, 64));
        look_up(&mut r, 1).launch(sweep.best().grid)
    });
    succeeds(&mut sandbox.command())
        .has("sweep of look_up\n")
        .has("\n1024 ")
        .times(2, " best\n");
    succeeds(&mut sandbox.mocked())
        .has("\n512 ")
        .lacks("\n1024 ");
    succeeds(sandbox.command().env("KERNSCOPE_LOG", "off")).lacks("sweep");
}

#[test]
fn what_has_no_time_to_give_is_an_error() {
    let mut r = device().zeros(LEN).unwrap();
    assert!(
        fill(&mut r, 1)
            .bench()
            .run(2 * LEN)
            .unwrap_err()
            .fault()
            .is_some()
    );
    let bench = reverse(&mut r, 1).bench().duration(Duration::ZERO);
    let message = |error: kernscope::Error| error.to_string();
    assert!(message(bench.run(0).unwrap_err()).contains("no threads"));
    assert!(message(bench.sweep(LEN).unwrap_err()).contains("no blocks to sweep"));
    assert!(message(bench.sweep_grids([]).unwrap_err()).contains("at least one grid"));
    assert!(message(bench.run(Grid::new(1, 32)).unwrap_err()).contains("requires (64, 1, 1)"));
    assert_eq!(
        bench
            .sweep_grids([Grid::new(1, LEN)])
            .unwrap()
            .timings()
            .len(),
        1
    );
}
