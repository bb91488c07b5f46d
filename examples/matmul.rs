//! A matrix product through tiles in shared memory, for any float type, tile size and shape.

use kernscope::prelude::*;

/// `c = a * b`, where `a` is `m` by `k` and `b` is `k` by `n`, each stored row by row.
#[kernel(block = (TILE, TILE), math = "fused")]
fn matmul<T: Float, const TILE: usize>(
    c: &mut [T],
    a: &[T],
    b: &[T],
    m: usize,
    k: usize,
    n: usize,
) {
    let mut a_tile = shared::<[T; TILE], TILE>();
    let mut b_tile = shared::<[T; TILE], TILE>();
    let (x, y) = (thread_id().x, thread_id().y);
    let (column, row) = (global_id().x, global_id().y);

    let mut sum = T::ZERO;
    for start in (0..k).step_by(TILE) {
        a_tile[y][x] = element(a, (m, k), row, start + x);
        b_tile[y][x] = element(b, (k, n), start + y, column);
        sync_threads();
        #[unroll]
        for i in 0..TILE {
            sum += a_tile[y][i] * b_tile[i][x];
        }
        sync_threads();
    }
    if row < m && column < n {
        c[row * n + column] = sum;
    }
}

/// An element of a matrix, or zero past its edges.
#[device]
fn element<T: Float>(
    matrix: &[T],
    (rows, columns): (usize, usize),
    row: usize,
    column: usize,
) -> T {
    if row < rows && column < columns {
        matrix[row * columns + column]
    } else {
        T::ZERO
    }
}

fn main() -> kernscope::Result<()> {
    let (m, k, n) = (150, 100, 200);
    // Small whole numbers, so that every sum is exact.
    let a: Vec<f32> = (0..m * k).map(|i| (i % 7) as f32 - 3.0).collect();
    let b: Vec<f32> = (0..k * n).map(|i| (i % 11) as f32 - 5.0).collect();

    let device = Device::open()?;
    let mut c = device.zeros(m * n)?;
    matmul::<f32, 16>(&mut c, &device.upload(&a)?, &device.upload(&b)?, m, k, n).launch((n, m))?;

    for (at, found) in c.to_vec()?.into_iter().enumerate() {
        let (row, column) = (at / n, at % n);
        let expected: f32 = (0..k).map(|i| a[row * k + i] * b[i * n + column]).sum();
        assert_eq!(found, expected, "row {row}, column {column}");
    }
    println!("the {m} by {n} product is right");
    Ok(())
}
