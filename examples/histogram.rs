//! Counts bytes. Each block counts in shared memory, and adds its counts to the result once.

use kernscope::prelude::*;

const BINS: usize = 256;

#[kernel(block = BINS)]
fn histogram(bins: &mut [u32], bytes: &[u8]) {
    let mut counts = shared::<u32, BINS>();
    let bin = thread_id().x;
    counts[bin] = 0;
    sync_threads();

    for i in grid_stride(bytes.len()) {
        atomic_add(&mut counts[usize::from(bytes[i])], 1);
    }
    sync_threads();
    atomic_add(&mut bins[bin], counts[bin]);
}

fn main() -> kernscope::Result<()> {
    let text = include_str!("histogram.rs").repeat(1000);

    let device = Device::open()?;
    let mut bins = device.zeros(BINS)?;
    histogram(&mut bins, &device.upload(text.as_bytes())?).launch(Grid::new(128, BINS))?;
    let bins = bins.to_vec()?;

    let mut expected = [0; BINS];
    for byte in text.bytes() {
        expected[usize::from(byte)] += 1;
    }
    assert_eq!(bins, expected);
    for vowel in "aeiou".chars() {
        println!("{vowel} {:6}", bins[vowel as usize]);
    }
    Ok(())
}
