//! Kernels whose threads combine their values, through warps and shared memory.

use kernscope::Result;
use kernscope::prelude::*;

use crate::race::Times;
use crate::suite::{Case, Suite, line, random};

const BLOCK: usize = 256;

#[kernel(block = BLOCK)]
fn reduction(r: &mut [f32], x: &[f32]) {
    let sum = block_sum(grid_stride(x.len()).map(|i| x[i]).sum());
    if thread_id().x == 0 {
        atomic_add(&mut r[0], sum);
    }
}

pub fn run_reduction(suite: &Suite) -> Result<Option<Times>> {
    let (n, blocks) = suite.size((1 << 27, 4096), (5000, 3));
    let (x, r) = (suite.uniform::<f32>(n, 1, 0.0)?, suite.zeros(1)?);
    let case = Case {
        shape: line(blocks, BLOCK),
        fused: false,
        bytes: Some(4 * n),
        arguments: [r.theirs(), x.theirs(), n as u64],
        output: r,
        tolerance: 1e-5,
    };
    let sum = x.iter().copied().map(f64::from).sum();
    suite.run(case, |r, act| act.on(reduction(r, &x.ours)), |_| sum)
}

/// The running sums of each row. A block takes a row, a piece at a time.
#[kernel(block = BLOCK)]
fn scan(r: &mut [u32], x: &[u32], width: usize) {
    let mut totals = shared::<u32, { BLOCK / WARP_SIZE }>();
    let (first, lane, warp) = (block_id().x * width, lane_id(), warp_id());
    let mut carry = 0;
    for start in (0..width).step_by(BLOCK) {
        let column = start + thread_id().x;
        let mut sum = if column < width { x[first + column] } else { 0 };
        for step in 0..5 {
            let below = shuffle_up(sum, 1 << step);
            if lane >= 1 << step {
                sum += below;
            }
        }
        if lane == WARP_SIZE - 1 {
            totals[warp] = sum;
        }
        sync_threads();
        sum += carry;
        for (other, &total) in totals.iter().enumerate() {
            if other < warp {
                sum += total;
            }
            carry += total;
        }
        if column < width {
            r[first + column] = sum;
        }
        sync_threads();
    }
}

pub fn run_scan(suite: &Suite) -> Result<Option<Times>> {
    let (w, h) = suite.size((4096, 16384), (700, 3));
    let x = suite.input(random(w * h, 1, |bits| bits as u32 % 1000))?;
    let r = suite.zeros(w * h)?;
    let case = Case {
        shape: line(h, BLOCK),
        fused: false,
        bytes: Some(8 * w * h),
        arguments: [r.theirs(), x.theirs(), w as u64],
        output: r,
        tolerance: 0.0,
    };
    let expected = |i: usize| x[i - i % w..=i].iter().sum::<u32>().into();
    suite.run(case, |r, act| act.on(scan(r, &x.ours, w)), expected)
}

/// A block takes a row.
#[kernel(block = BLOCK, math = "fused")]
fn softmax(r: &mut [bf16], x: &[bf16], width: usize) {
    let (first, t) = (block_id().x * width, thread_id().x);
    let mut top = f32::NEG_INFINITY;
    for i in (t..width).step_by(BLOCK) {
        top = top.max(x[first + i].to_f32());
    }
    let top = block_max(top);
    let mut sum = 0.0;
    for i in (t..width).step_by(BLOCK) {
        sum += (x[first + i].to_f32() - top).exp();
    }
    let scale = 1.0 / block_sum(sum);
    for i in (t..width).step_by(BLOCK) {
        r[first + i] = bf16::from_f32((x[first + i].to_f32() - top).exp() * scale);
    }
}

pub fn run_softmax(suite: &Suite) -> Result<Option<Times>> {
    let (w, h) = suite.size((4096, 16384), (700, 3));
    let (x, r) = (suite.uniform::<bf16>(w * h, 1, -0.5)?, suite.zeros(w * h)?);
    let case = Case {
        shape: line(h, BLOCK),
        fused: true,
        bytes: Some(4 * w * h),
        arguments: [r.theirs(), x.theirs(), w as u64],
        output: r,
        tolerance: 8e-3,
    };
    let exp = |x: &bf16| x.to_f64().exp();
    let expected = |i: usize| exp(&x[i]) / x[i - i % w..][..w].iter().map(exp).sum::<f64>();
    suite.run(case, |r, act| act.on(softmax(r, &x.ours, w)), expected)
}

/// A block takes a row, which is as long as `gain`.
#[kernel(block = BLOCK, math = "fused")]
fn layer_norm(r: &mut [bf16], x: &[bf16], gain: &[bf16], bias: &[bf16]) {
    let (width, t) = (gain.len(), thread_id().x);
    let first = block_id().x * width;
    let (row, out) = (&x[first..first + width], &mut r[first..first + width]);
    let (mut sum, mut squares) = (0.0, 0.0);
    for i in (t..width).step_by(BLOCK) {
        let value = row[i].to_f32();
        sum += value;
        squares += value * value;
    }
    let mean = block_sum(sum) / width as f32;
    let variance = block_sum(squares) / width as f32 - mean * mean;
    let scale = (variance + 1e-5).rsqrt();
    for i in (t..width).step_by(BLOCK) {
        let normal = (row[i].to_f32() - mean) * scale;
        out[i] = bf16::from_f32(normal * gain[i].to_f32() + bias[i].to_f32());
    }
}

pub fn run_layer_norm(suite: &Suite) -> Result<Option<Times>> {
    let (w, h) = suite.size((4096, 16384), (700, 3));
    let (x, r) = (suite.uniform::<bf16>(w * h, 1, 0.0)?, suite.zeros(w * h)?);
    let (gain, bias) = (
        suite.uniform::<bf16>(w, 2, 0.5)?,
        suite.uniform::<bf16>(w, 3, -0.5)?,
    );
    let case = Case {
        shape: line(h, BLOCK),
        fused: true,
        bytes: Some(4 * w * h),
        arguments: [
            r.theirs(),
            x.theirs(),
            gain.theirs(),
            bias.theirs(),
            w as u64,
        ],
        output: r,
        tolerance: 8e-3,
    };
    let expected = |i: usize| {
        let row = x[i - i % w..][..w].iter().map(|x| x.to_f64());
        let mean = row.clone().sum::<f64>() / w as f64;
        let variance = row.map(|x| (x - mean).powi(2)).sum::<f64>() / w as f64;
        let normal = (x[i].to_f64() - mean) / (variance + 1e-5).sqrt();
        normal * gain[i % w].to_f64() + bias[i % w].to_f64()
    };
    suite.run(
        case,
        |r, act| act.on(layer_norm(r, &x.ours, &gain.ours, &bias.ours)),
        expected,
    )
}
