//! A fault inside a pipeline is reported as any other, and leaves no thread waiting.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use kernscope::prelude::*;
use kernscope::tensor::Tensor;
use kernscope::tile::{Fragment, Matrix, pipeline};
use kernscope::{Error, Result};
use kernscope_suite::{device, run};

const STEPS: usize = 6;

/// The threads in `who` fault at one of five places, in one step.
#[kernel(block = 256)]
fn fails(r: &mut Tensor<f32, 2>, x: &Matrix<f16, 128, 64>, who: [usize; 2], at: [usize; 2]) {
    let pass = |place: usize, step: usize| {
        let is_chosen = (who[0]..who[1]).contains(&thread_id().x);
        assert!(!is_chosen || [place, step] != at, "at {place}");
    };
    let mut sums = Fragment::<f32, 128, 128>::zero();
    pass(0, at[1]);
    let fetch = |step| {
        pass(1, step);
        x.tile([0, step])
    };
    pipeline::<3, _>(STEPS, fetch, |step, x| {
        pass(2, step);
        sums.add_product(x, &x.transpose());
        pass(3, step);
    });
    pass(4, at[1]);
    sums.store(r, [block_id().x, 0]);
}

fn fault_everywhere() -> Result<()> {
    let (device, width) = (device(), 64 * STEPS);
    // On a GPU, later blocks take the shared memory of those that have faulted.
    let (blocks, steps) = if device.is_gpu() {
        (1000, &[0, 2, 3, 5][..])
    } else {
        (1, &[3][..])
    };
    let (x, mut r) = (
        device.upload(&vec![f16::ONE; 128 * width])?,
        device.zeros(blocks * 128 * 128)?,
    );
    let x = x.tensor([128, width])?;
    let mut launch = |who, at| {
        run(
            fails(&mut r.tensor_mut([blocks * 128, 128])?, &x, who, at),
            Grid::new(blocks, 256),
        )
    };
    for who in [[0, 1], [77, 78], [32, 64], [128, 256], [0, 256]] {
        for (place, &step) in (0..5).flat_map(|place| steps.iter().map(move |step| (place, step))) {
            let Err(Error::Fault(fault)) = launch(who, [place, step]) else {
                panic!("{who:?} didn't fault at {place} in step {step}");
            };
            assert_eq!(fault.message, format!("at {place}"));
            assert!((who[0]..who[1]).contains(&fault.thread[0]));
        }
    }
    launch([0, 0], [0, 0])?;
    assert!(r.to_vec()?.iter().all(|&sum| sum == width as f32));
    Ok(())
}

#[test]
fn a_thread_that_faults_hangs_nothing() -> Result<()> {
    let (send, receive) = mpsc::channel();
    thread::spawn(move || send.send(fault_everywhere()));
    (receive.recv_timeout(Duration::from_secs(300))).expect("every launch ends, with its fault")
}
