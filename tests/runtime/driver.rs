//! The CUDA device's own logic, against a mock driver.

use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use kernscope::Error;
use kernscope::prelude::*;

use crate::kernels::{accumulate, fill, row, touch};
use crate::sandbox::{Sandbox, fails, succeeds};

#[test]
fn every_launch_gets_its_own_stamps_as_the_ring_wraps() {
    let sandbox = Sandbox::new(|| {
        let device = Device::open()?;
        let mut r = device.zeros(8)?;
        for n in 1..=20_000 {
            fill(&mut r, n).launch(8)?;
            match n {
                1 | 1024 | 1500 | 4096 | 4097 => drop(kernscope::report()),
                2 | 7000 | 15_360 => device.synchronize()?,
                _ => {}
            }
        }
        let row = &kernscope::report().kernels[0];
        assert_eq!((row.calls, row.time.count), (20_000, 20_000));
        assert_eq!(row.time.total, Duration::from_nanos((1..=20_000).sum()));
        Ok(())
    });
    succeeds(&mut sandbox.mocked());
}

#[test]
fn a_kernel_with_a_loop_is_timed_among_those_without() {
    #[kernel]
    fn looping(r: &mut [u32], value: u32) {
        for i in grid_stride(r.len()) {
            r[i] = value;
        }
    }
    let sandbox = Sandbox::new(|| {
        let mut r = Device::open()?.zeros(8)?;
        for n in 0..9000 {
            match n {
                0 | 1023 | 2048 | 8999 => looping(&mut r, 1000).launch(8)?,
                _ => fill(&mut r, 3).launch(8)?,
            }
        }
        let totals = ["looping", "fill"].map(|name| row(name).time.total.as_nanos());
        assert_eq!(totals, [4 * 1000, 8996 * 3]);
        Ok(())
    });
    succeeds(&mut sandbox.mocked());
}

#[test]
fn the_wait_for_a_long_kernel_is_neither_its_launch_nor_the_copy_after_it() {
    let sandbox = Sandbox::new(|| {
        let (mut r, long) = (Device::open()?.zeros(8)?, Duration::from_millis(500));
        let (outcome, report) = kernscope::profile(|| {
            fill(&mut r, long.as_nanos() as u32).launch(8)?;
            r.to_vec()
        });
        outcome?;
        assert_eq!(report.kernels[0].time.total, long);
        assert!(report.account.waiting >= long, "{report}");
        let others = report.account.launches + report.account.copies;
        assert!(others + report.copies[0].time.total < long / 2, "{report}");
        Ok(())
    });
    succeeds(sandbox.mocked().env("MOCK_SLOW", "1"));
}

#[test]
fn a_lost_context_is_one_error_with_the_suspects() {
    let sandbox = Sandbox::new(|| {
        let device = Device::open()?;
        let mut buffers = (0..10)
            .map(|_| device.zeros(8))
            .collect::<Result<Vec<_>, _>>()?;
        touch(&mut buffers[0], 0).launch(1)?;
        device.synchronize()?;
        let [first, rest @ ..] = &mut buffers[..] else {
            unreachable!()
        };
        fill(first, 1).launch(8)?;
        for buffer in rest {
            accumulate(buffer, first).launch(8)?;
        }
        let outcome = device.synchronize();
        drop(buffers);
        assert_eq!(row("accumulate").calls, 9);
        outcome
    });
    fails(sandbox.mocked().env("MOCK_CRASH_AFTER", "2"))
        .times(1, "failed with error 700")
        .has("launches since the last good wait: 10, of `fill`, `accumulate`\n");
}

#[test]
fn racing_first_calls_compile_once() {
    let sandbox = Sandbox::new(|| {
        let start = Barrier::new(16);
        thread::scope(|scope| {
            for _ in 0..16 {
                scope.spawn(|| {
                    let mut r = Device::open().unwrap().zeros(8).unwrap();
                    start.wait();
                    fill(&mut r, 1).launch(8).unwrap();
                    assert_eq!(r.to_vec().unwrap(), [1; 8]);
                });
            }
        });
        assert_eq!(kernscope::report().kernels[0].calls, 16);
        Ok(())
    });
    succeeds(sandbox.mocked().env("KERNSCOPE_CACHE", "off"))
        .times(1, "mock: compiling")
        .times(1, "mock: got");
    succeeds(sandbox.command().env("KERNSCOPE_CACHE", "off")).times(1, "[compiled");
}

#[test]
fn a_compile_error_comes_again_without_compiling_again() {
    let sandbox = Sandbox::new(|| {
        let mut r = Device::open()?.zeros(8)?;
        let first = fill(&mut r, 1).launch(8);
        assert_eq!(fill(&mut r, 1).launch(8), first);
        first
    });
    fails(sandbox.mocked().env("MOCK_REJECT", "1"))
        .has("cannot compile kernel `fill`")
        .has("the mock's complaint")
        .times(1, "mock: compiling");
    assert_eq!(sandbox.entries().len(), 0);
}

#[test]
fn buffers_of_two_devices_are_refused() {
    let sandbox = Sandbox::new(|| {
        let mut r = Device::gpu(0)?.zeros(8)?;
        let error = fill(&mut r, 1).on(&Device::cpu()?).launch(8).unwrap_err();
        eprintln!("{error}");
        accumulate(&mut r, &Device::gpu(1)?.zeros(8)?).launch(8)
    });
    fails(&mut sandbox.mocked())
        .has("run on the CPU, and one of its buffers is on GPU 0")
        .has("run on GPU 0, and one of its buffers is on GPU 1")
        .lacks("mock: compiling");
}

#[test]
fn the_limits_of_the_function_and_the_card_hold() {
    let sandbox = Sandbox::new(|| {
        let device = Device::open()?;
        let mut r = device.zeros(8)?;
        fill(&mut r, 1).shared_memory(48 << 10).launch(8)?;
        fill(&mut r, 1).shared_memory(99_996).launch(8)?;
        eprintln!(
            "{}",
            fill(&mut r, 1).shared_memory(99_997).launch(8).unwrap_err()
        );
        eprintln!("{}", fill(&mut r, 1).launch(Grid::new(1, 513)).unwrap_err());
        let error = device.zeros::<u8>(1 << 31).unwrap_err();
        assert!(matches!(
            error,
            Error::OutOfMemory {
                requested: 0x8000_0000,
                free: Some(0x4000_0000),
                ..
            }
        ));
        Ok(())
    });
    succeeds(&mut sandbox.mocked())
        .has("4 bytes of static and 99997 of dynamic shared memory, and the limit for both is 100000")
        .has("513 threads, and the kernel's registers leave room for 512");
}
