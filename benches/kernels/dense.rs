//! Kernels with long inner loops, where arithmetic and the caches are the limit.

use kernscope::Result;
use kernscope::prelude::*;

use crate::race::Times;
use crate::suite::{Action, Case, Suite, line};

const TILE: usize = 16;

/// `c = a * b`, where `a` is `m` by `k` and `b` is `k` by `n`, each stored row by row.
#[kernel(math = "fused")]
fn matmul_naive(c: &mut [f32], a: &[f32], b: &[f32], m: usize, k: usize, n: usize) {
    let (column, row) = (global_id().x, global_id().y);
    if row < m && column < n {
        let mut sum = 0.0;
        for i in 0..k {
            sum += a[row * k + i] * b[i * n + column];
        }
        c[row * n + column] = sum;
    }
}

#[kernel(block = (TILE, TILE), math = "fused")]
fn matmul_tiled(c: &mut [f32], a: &[f32], b: &[f32], m: usize, k: usize, n: usize) {
    let mut a_tile = shared::<[f32; TILE], TILE>();
    let mut b_tile = shared::<[f32; TILE], TILE>();
    let (x, y) = (thread_id().x, thread_id().y);
    let (column, row) = (global_id().x, global_id().y);
    let mut sum = 0.0;
    for start in (0..k).step_by(TILE) {
        a_tile[y][x] = if row < m && start + x < k {
            a[row * k + start + x]
        } else {
            0.0
        };
        b_tile[y][x] = if start + y < k && column < n {
            b[(start + y) * n + column]
        } else {
            0.0
        };
        sync_threads();
        for i in 0..TILE {
            sum += a_tile[y][i] * b_tile[i][x];
        }
        sync_threads();
    }
    if row < m && column < n {
        c[row * n + column] = sum;
    }
}

pub fn run_naive(suite: &Suite) -> Result<Option<Times>> {
    matmul(suite, |act, c, a, b, [m, k, n]| {
        act.on(matmul_naive(c, a, b, m, k, n))
    })
}

pub fn run_tiled(suite: &Suite) -> Result<Option<Times>> {
    matmul(suite, |act, c, a, b, [m, k, n]| {
        act.on(matmul_tiled(c, a, b, m, k, n))
    })
}

type Matrix = Buffer<f32>;

fn matmul(
    suite: &Suite,
    ours: impl Fn(Action, &mut Matrix, &Matrix, &Matrix, [usize; 3]) -> Result<()>,
) -> Result<Option<Times>> {
    let [m, k, n] = suite.size([2048; 3], [20, 37, 45]);
    let (a, b) = (
        suite.uniform(m * k, 1, -0.5)?,
        suite.uniform(k * n, 2, -0.5)?,
    );
    let c = suite.zeros(m * n)?;
    let case = Case {
        shape: ((n.div_ceil(TILE), m.div_ceil(TILE)), (TILE, TILE)),
        fused: true,
        bytes: None,
        arguments: [
            c.theirs(),
            a.theirs(),
            b.theirs(),
            m as u64,
            k as u64,
            n as u64,
        ],
        output: c,
        tolerance: 1e-4,
    };
    let term = |at: usize, i: usize| f64::from(a[at / n * k + i]) * f64::from(b[i * n + at % n]);
    let expected = |at| (0..k).map(|i| term(at, i)).sum();
    suite.run(
        case,
        |c, act| ours(act, c, &a.ours, &b.ours, [m, k, n]),
        expected,
    )
}

const BLOCK: usize = 256;
const SOFTENING: f32 = 0.01;

/// The acceleration of each body. A body is four numbers: x, y, z and its mass.
#[kernel(block = BLOCK, math = "fused")]
fn n_body(r: &mut [f32], bodies: &[f32]) {
    let mut tile = shared::<[f32; 4], BLOCK>();
    let (n, i, t) = (bodies.len() / 4, global_id().x, thread_id().x);
    let body = |i: usize| {
        if i < n {
            load_vector(bodies, 4 * i)
        } else {
            [0.0; 4]
        }
    };
    let own = body(i);
    let (mut ax, mut ay, mut az) = (0.0, 0.0, 0.0);
    for start in (0..n).step_by(BLOCK) {
        tile[t] = body(start + t);
        sync_threads();
        for &[x, y, z, mass] in tile.iter() {
            let (dx, dy, dz) = (x - own[0], y - own[1], z - own[2]);
            let inverse = (dx * dx + dy * dy + dz * dz + SOFTENING).rsqrt();
            let pull = mass * inverse * inverse * inverse;
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        sync_threads();
    }
    if i < n {
        store_vector(r, 4 * i, [ax, ay, az, 0.0]);
    }
}

pub fn run_n_body(suite: &Suite) -> Result<Option<Times>> {
    let n = suite.size(1 << 17, 300);
    let (bodies, r) = (suite.uniform::<f32>(4 * n, 1, 0.0)?, suite.zeros(4 * n)?);
    let case = Case {
        shape: line(n.div_ceil(BLOCK), BLOCK),
        fused: true,
        bytes: None,
        arguments: [r.theirs(), bodies.theirs(), n as u64],
        output: r,
        tolerance: 1e-3,
    };
    let pull = |at: usize, other: &[f32]| {
        let d = [0, 1, 2].map(|axis| f64::from(other[axis] - bodies[at / 4 * 4 + axis]));
        let square = d.iter().map(|d| d * d).sum::<f64>() + f64::from(SOFTENING);
        d[at % 4] * f64::from(other[3]) / (square * square.sqrt())
    };
    let expected = |at: usize| match at % 4 {
        3 => 0.0,
        _ => bodies.chunks(4).map(|other| pull(at, other)).sum(),
    };
    suite.run(case, |r, act| act.on(n_body(r, &bodies.ours)), expected)
}
