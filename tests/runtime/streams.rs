//! Streams, events, and the order of work across them.

use std::thread;
use std::time::Duration;

use kernscope::prelude::*;
use kernscope::{Error, Stream};
use kernscope_suite::device;

use crate::kernels::{accumulate, fill, row, touch};
use crate::sandbox::{Sandbox, on_both, succeeds};

const LEN: usize = 1 << 20;

/// Gives a GPU's stream enough to do that its next work is still queued when the call returns.
fn hold_up(stream: &Stream) -> kernscope::Result<()> {
    if stream.device().name().starts_with("NVIDIA") {
        let mut large = stream.zeros::<u32>(1 << 26)?;
        (0..50).try_for_each(|value| large.fill(value))?;
    }
    Ok(())
}

fn last(buffer: &Buffer<u32>) -> u32 {
    buffer.view(buffer.len() - 1..).unwrap().to_vec().unwrap()[0]
}

#[test]
fn conflicting_work_runs_in_the_programs_order() {
    on_both(|device| {
        let (a, b) = (device.new_stream()?, device.new_stream()?);
        // Each stream in turn is the buffer's own, which is tracked in another way.
        for home in [&a, &b, &device.default_stream()] {
            let (mut x, mut r) = (home.zeros(LEN)?, b.zeros(LEN)?);
            hold_up(&a)?;
            fill(&mut x, 1).on(&a).launch(LEN)?;
            accumulate(&mut r, &x).on(&b).launch(LEN)?;
            assert_eq!(last(&r), 1, "a read after a write");

            hold_up(&b)?;
            accumulate(&mut r, &x).on(&b).launch(LEN)?;
            fill(&mut x, 10).on(&a).launch(LEN)?;
            a.synchronize()?;
            assert_eq!(last(&r), 2, "a write after a read");

            hold_up(&a)?;
            fill(&mut x, 20).on(&a).launch(LEN)?;
            fill(&mut x, 30).on(&b).launch(LEN)?;
            b.synchronize()?;
            a.synchronize()?;
            assert_eq!(last(&x), 30, "a write after a write");
        }
        Ok(())
    });
}

#[test]
fn a_buffer_dropped_while_another_stream_uses_it_is_still_read() {
    let sandbox = Sandbox::new(|| {
        let device = Device::open()?;
        let stream = device.new_stream()?;
        let mut r = stream.zeros(LEN)?;
        for value in 1..=4 {
            let x = device.upload(&vec![value; LEN])?;
            hold_up(&stream)?;
            accumulate(&mut r, &x).launch(LEN)?;
            drop(x);
            device.zeros::<u32>(LEN)?.fill(1000)?;
            device.default_stream().synchronize()?;
        }
        assert_eq!(r.to_vec()?, vec![10; LEN]);
        Ok(())
    });
    succeeds(&mut sandbox.command());
    for pools in ["0", "1"] {
        succeeds(sandbox.mocked().env("MOCK_POOLS", pools));
    }
}

#[test]
fn many_small_views_on_another_stream_are_all_waited_for() {
    on_both(|device| {
        let (stream, mut r) = (device.new_stream()?, device.zeros(300)?);
        for n in 0..300 {
            fill(&mut r.view_mut(n..=n)?, n as u32)
                .on(&stream)
                .launch(1)?;
        }
        assert_eq!(r.view(1..4)?.to_vec()?, [1, 2, 3]);
        assert_eq!(r.to_vec()?, Vec::from_iter(0..300));
        Ok(())
    });
}

#[test]
fn work_that_does_not_conflict_waits_for_nothing() {
    let sandbox = Sandbox::new(|| {
        let device = Device::open()?;
        let (a, b) = (device.new_stream()?, device.new_stream()?);
        let (mut x, mut r) = (device.upload(&[1; 4])?, device.upload(&[0; 8])?);
        let (mut front, mut back) = r.split_at_mut(4)?;
        for _ in 0..100 {
            accumulate(&mut front, &x).on(&a).launch(4)?;
            accumulate(&mut back, &x).on(&b).launch(4)?;
        }
        device.synchronize()?;
        eprintln!("so far");

        // An event that the program gave is enough.
        fill(&mut x, 2).on(&a).launch(4)?;
        b.wait_for(&a.record()?)?;
        (0..100).try_for_each(|_| accumulate(&mut back, &x).on(&b).launch(4))?;
        device.synchronize()?;
        assert_eq!(r.view(3..5)?.to_vec()?, [100, 300]);
        Ok(())
    });
    succeeds(
        sandbox
            .mocked()
            .env("MOCK_TELL", "1")
            .env("KERNSCOPE_LOG", "off"),
    )
    .times(1, "mock: stream waits")
    .times(0, "waits\nso far");
}

#[test]
fn events_order_and_time_work() {
    on_both(|device| {
        let (a, b) = (device.new_stream()?, device.new_stream()?);
        let mut r = a.zeros(LEN)?;
        let start = a.record()?;
        hold_up(&a)?;
        fill(&mut r, 1).launch(LEN)?;
        let end = a.record()?;
        b.wait_for(&end)?;
        b.record()?.synchronize()?;
        assert!(end.is_done()?);
        assert!(end.since(&start)? > Duration::ZERO);

        if device.is_gpu() {
            let on_cpu = Device::cpu()?.default_stream();
            fill(&mut r, 2).launch(LEN)?;
            let later = a.record()?;
            on_cpu.wait_for(&later)?;
            assert!(later.is_done()?);
            assert!(matches!(
                on_cpu.record()?.since(&end),
                Err(Error::Invalid { .. })
            ));
        }
        Ok(())
    });
}

#[test]
fn a_streams_fault_reaches_its_own_device_handle_only() {
    let (ours, theirs) = (device(), Device::open().unwrap());
    for drops_stream in [false, true] {
        let (stream, mut r) = (ours.new_stream().unwrap(), ours.zeros(4).unwrap());
        touch(&mut r, 4).on(&stream).launch(1).unwrap();
        let _kept = (!drops_stream).then_some(stream);
        theirs.synchronize().unwrap();
        assert_eq!(r.to_vec().unwrap_err().fault().unwrap().index, Some(4));
        ours.synchronize().unwrap();
    }
}

#[test]
fn threads_with_streams_share_a_buffer_and_are_all_counted() {
    on_both(|device| {
        let mut ones = device.zeros(500)?;
        fill(&mut ones, 1).launch(500)?;
        let mut all = device.zeros(1000)?;
        let (front, back) = all.split_at_mut(500)?;
        thread::scope(|scope| {
            for mut half in [front, back] {
                let (device, ones) = (&device, &ones);
                scope.spawn(move || {
                    let streams = [(); 3].map(|()| device.new_stream().unwrap());
                    for stream in streams.iter().cycle().take(1500) {
                        accumulate(&mut half, ones).on(stream).launch(500).unwrap();
                    }
                });
            }
        });
        assert_eq!(all.to_vec()?, [1500; 1000]);
        let row = row("accumulate");
        assert_eq!((row.calls, row.time.count), (3000, 3000));
        Ok(())
    });
}

#[test]
fn a_dropped_stream_is_used_again() {
    let sandbox = Sandbox::new(|| {
        let device = Device::open()?;
        (0..50).try_for_each(|n| fill(&mut device.new_stream()?.zeros(1)?, n).launch(1))?;
        assert_eq!(row("fill").calls, 50);
        Ok(())
    });
    succeeds(sandbox.mocked().env("MOCK_TELL", "1")).times(2, "mock: new stream");
}

#[test]
fn occupancy_follows_the_block_and_its_shared_memory() {
    on_both(|device| {
        let (properties, mut r) = (device.properties(), device.zeros(1)?);
        let mut blocks = |threads, shared| {
            fill(&mut r, 0)
                .shared_memory(shared)
                .resident_blocks(threads)
        };
        let full = properties
            .threads_per_processor
            .map_or(1, |most| most / 256);
        assert_eq!(blocks(256, 0)?, full);
        assert_eq!(blocks(256, properties.shared_memory - 4)?, 1);
        assert_eq!(blocks(256, properties.shared_memory + 1)?, 0);
        assert_eq!((blocks(0, 0)?, blocks(1025, 0)?), (0, 0));
        Ok(())
    });
}
