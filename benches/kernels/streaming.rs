//! Kernels that read and write each element about once, so that memory is the limit.

use std::hint::black_box;

use kernscope::Result;
use kernscope::prelude::*;

use crate::race::{Times, race};
use crate::suite::{Case, Suite, line, random};

#[kernel]
fn add(r: &mut [f64], x: &[f64], y: &[f64]) {
    let i = global_id().x;
    if i < r.len() {
        r[i] = x[i] + y[i];
    }
}

pub fn run_add(suite: &Suite) -> Result<Option<Times>> {
    let n = suite.size(1 << 25, 1000);
    let (x, y) = (suite.uniform(n, 1, 0.0)?, suite.uniform(n, 2, 0.0)?);
    let r = suite.zeros(n)?;
    let case = Case {
        shape: line(n.div_ceil(256), 256),
        fused: false,
        bytes: Some(24 * n),
        arguments: [r.theirs(), x.theirs(), y.theirs(), n as u64],
        output: r,
        tolerance: 0.0,
    };
    suite.run(
        case,
        |r, act| act.on(add(r, &x.ours, &y.ours)),
        |i| x[i] + y[i],
    )
}

/// Races the CPU device against a plain loop on one thread.
pub fn add_on_the_cpu(device: &Device) -> Result<()> {
    const N: usize = 1 << 24;
    let [x, y] = [1, 2].map(|seed| random(N, seed, |bits| bits as f64));
    let (our_x, our_y) = (device.upload(&x)?, device.upload(&y)?);
    let (mut our_r, mut r) = (device.zeros(N)?, vec![0.0; N]);
    let ours = |count| {
        (0..count).for_each(|_| add(&mut our_r, &our_x, &our_y).launch(N).unwrap());
        device.synchronize().unwrap();
    };
    let plain = |count| {
        for _ in 0..count {
            for ((r, x), y) in black_box(&mut r).iter_mut().zip(&x).zip(&y) {
                *r = x + y;
            }
        }
    };
    let (ours, plain) = race(ours, plain);
    assert!(our_r.to_vec()? == r);
    println!(
        "add of {N} f64: CPU device {:.1} ms, a plain loop on one thread {:.1} ms, ratio {:.2}{}",
        ours * 1e3,
        plain * 1e3,
        ours / plain,
        if cfg!(debug_assertions) {
            " (the loop is not optimised)"
        } else {
            ""
        }
    );
    Ok(())
}

#[kernel(math = "fused")]
fn saxpy(y: &mut [f32], x: &[f32], a: f32) {
    let i = 4 * global_id().x;
    if i + 4 <= y.len() {
        let xs: [f32; 4] = load_vector(x, i);
        let mut ys: [f32; 4] = load_vector(y, i);
        for k in 0..4 {
            ys[k] += a * xs[k];
        }
        store_vector(y, i, ys);
    } else {
        for k in i..y.len() {
            y[k] += a * x[k];
        }
    }
}

pub fn run_saxpy(suite: &Suite) -> Result<Option<Times>> {
    let (n, a) = (suite.size(1 << 26, 1003), 1.5f32);
    let (x, y) = (suite.uniform(n, 1, 0.0)?, suite.uniform::<f32>(n, 2, 0.0)?);
    let before = y.to_vec();
    let case = Case {
        shape: line(n.div_ceil(4 * 256), 256),
        fused: true,
        bytes: Some(12 * n),
        arguments: [y.theirs(), x.theirs(), a.to_bits().into(), n as u64],
        output: y,
        tolerance: 1e-6,
    };
    suite.run(
        case,
        |y, act| act.on(saxpy(y, &x.ours, a)),
        |i| (a * x[i] + before[i]).into(),
    )
}

#[kernel]
fn half_operations(r: &mut [f16], x: &[f16], y: &[f16]) {
    let i = global_id().x;
    if i < r.len() {
        let (a, b) = (x[i], y[i]);
        r[i] = (a + b) * (a - b) / b;
    }
}

pub fn run_half(suite: &Suite) -> Result<Option<Times>> {
    let n = suite.size(1 << 26, 1000);
    let (x, y) = (
        suite.uniform::<f16>(n, 1, 1.0)?,
        suite.uniform::<f16>(n, 2, 1.0)?,
    );
    let r = suite.zeros(n)?;
    let case = Case {
        shape: line(n.div_ceil(256), 256),
        fused: false,
        bytes: Some(6 * n),
        arguments: [r.theirs(), x.theirs(), y.theirs(), n as u64],
        output: r,
        tolerance: 1e-3,
    };
    let expected = |i: usize| ((x[i] + y[i]) * (x[i] - y[i]) / y[i]).to_f64();
    suite.run(
        case,
        |r, act| act.on(half_operations(r, &x.ours, &y.ours)),
        expected,
    )
}

const TILE: usize = 32;
const ROWS: usize = 8;

#[kernel(block = (TILE, ROWS))]
fn transpose(r: &mut [f32], x: &[f32], width: usize, height: usize) {
    let mut tile = shared::<Padded<f32, TILE>, TILE>();
    let t = thread_id();
    let (left, top) = (block_id().x * TILE, block_id().y * TILE);
    for j in (0..TILE).step_by(ROWS) {
        let (column, row) = (left + t.x, top + t.y + j);
        if column < width && row < height {
            tile[t.y + j][t.x] = x[row * width + column];
        }
    }
    sync_threads();
    for j in (0..TILE).step_by(ROWS) {
        let (column, row) = (top + t.x, left + t.y + j);
        if column < height && row < width {
            r[row * height + column] = tile[t.x][t.y + j];
        }
    }
}

pub fn run_transpose(suite: &Suite) -> Result<Option<Times>> {
    let (w, h) = suite.size((8192, 8192), (70, 45));
    let (x, r) = (suite.uniform(w * h, 1, 0.0)?, suite.zeros(w * h)?);
    let case = Case {
        shape: ((w.div_ceil(TILE), h.div_ceil(TILE)), (TILE, ROWS)),
        fused: false,
        bytes: Some(8 * w * h),
        arguments: [r.theirs(), x.theirs(), w as u64, h as u64],
        output: r,
        tolerance: 0.0,
    };
    let expected = |i: usize| f32::to_f64(x[i % h * w + i / h]);
    suite.run(case, |r, act| act.on(transpose(r, &x.ours, w, h)), expected)
}

#[kernel(math = "fused")]
fn stencil(r: &mut [f32], x: &[f32], width: usize, height: usize) {
    let (column, row) = (global_id().x, global_id().y);
    if column > 0 && column + 1 < width && row > 0 && row + 1 < height {
        let i = row * width + column;
        r[i] = 0.5 * x[i] + 0.125 * (x[i - 1] + x[i + 1] + x[i - width] + x[i + width]);
    }
}

pub fn run_stencil(suite: &Suite) -> Result<Option<Times>> {
    let (w, h) = suite.size((8192, 8192), (70, 45));
    let (x, r) = (suite.uniform::<f32>(w * h, 1, 0.0)?, suite.zeros(w * h)?);
    let case = Case {
        shape: ((w.div_ceil(32), h.div_ceil(8)), (32, 8)),
        fused: true,
        bytes: Some(8 * w * h),
        arguments: [r.theirs(), x.theirs(), w as u64, h as u64],
        output: r,
        tolerance: 1e-6,
    };
    let expected = |i: usize| match (1..w - 1).contains(&(i % w)) && (1..h - 1).contains(&(i / w)) {
        true => f64::from(0.5 * x[i] + 0.125 * (x[i - 1] + x[i + 1] + x[i - w] + x[i + w])),
        false => 0.0,
    };
    suite.run(case, |r, act| act.on(stencil(r, &x.ours, w, h)), expected)
}
