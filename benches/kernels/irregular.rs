//! Kernels whose indices come from their data.

use kernscope::Result;
use kernscope::prelude::*;

use crate::race::Times;
use crate::suite::{Case, Suite, line, random};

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

pub fn run_histogram(suite: &Suite) -> Result<Option<Times>> {
    let (n, blocks) = suite.size((1 << 28, 4096), (5000, 3));
    let (bytes, bins) = (
        suite.input(random(n, 1, |bits| bits as u8))?,
        suite.zeros(BINS)?,
    );
    let case = Case {
        shape: line(blocks, BINS),
        fused: false,
        bytes: None,
        arguments: [bins.theirs(), bytes.theirs(), n as u64],
        output: bins,
        tolerance: 0.0,
    };
    let mut counts = [0u32; BINS];
    bytes
        .iter()
        .for_each(|&byte| counts[usize::from(byte)] += 1);
    suite.run(
        case,
        |bins, act| act.on(histogram(bins, &bytes.ours)),
        |bin| counts[bin].into(),
    )
}

const BLOCK: usize = 256;

/// `y = a * x`, for a matrix in compressed sparse rows. A warp takes a row.
#[kernel(block = BLOCK, math = "fused")]
fn sparse_product(y: &mut [f32], starts: &[u32], columns: &[u32], values: &[f32], x: &[f32]) {
    let row = global_id().x / WARP_SIZE;
    if row < y.len() {
        let (start, end) = (starts[row] as usize, starts[row + 1] as usize);
        let mut sum = 0.0;
        for i in (start + lane_id()..end).step_by(WARP_SIZE) {
            sum += values[i] * x[columns[i] as usize];
        }
        let sum = warp_sum(sum);
        if lane_id() == 0 {
            y[row] = sum;
        }
    }
}

/// Rows have up to 255 entries, scattered over a band of the matrix.
pub fn run_sparse(suite: &Suite) -> Result<Option<Times>> {
    const BAND: u64 = 4096;
    let n = suite.size(1 << 19, 50);
    let (mut starts, mut columns) = (vec![0u32], Vec::new());
    for (row, len) in (0..).zip(random(n, 1, |bits| bits as usize % 256)) {
        columns.extend(random(len, 4 + row, |bits| {
            ((row + bits % BAND) % n as u64) as u32
        }));
        columns[starts[row as usize] as usize..].sort_unstable();
        starts.push(columns.len() as u32);
    }
    let (values, x) = (
        suite.uniform(columns.len(), 2, 0.0)?,
        suite.uniform(n, 3, 0.0)?,
    );
    let (starts, columns, y) = (suite.input(starts)?, suite.input(columns)?, suite.zeros(n)?);
    let case = Case {
        shape: line((n * WARP_SIZE).div_ceil(BLOCK), BLOCK),
        fused: true,
        bytes: Some(8 * values.len() + 12 * n),
        arguments: [
            y.theirs(),
            starts.theirs(),
            columns.theirs(),
            values.theirs(),
            x.theirs(),
            n as u64,
        ],
        output: y,
        tolerance: 1e-5,
    };
    let term = |i: u32| f64::from(values[i as usize]) * f64::from(x[columns[i as usize] as usize]);
    suite.run(
        case,
        |y, act| {
            act.on(sparse_product(
                y,
                &starts.ours,
                &columns.ours,
                &values.ours,
                &x.ours,
            ))
        },
        |row| (starts[row]..starts[row + 1]).map(term).sum(),
    )
}
