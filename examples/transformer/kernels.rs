//! The block's kernels but softmax. They store `T` and compute in `f32`. Matrices are stored by rows.

use std::array::from_fn;

use kernscope::prelude::*;

/// A block of a product has `SIDE` by `SIDE` threads, each with `EACH` by `EACH` results.
const SIDE: usize = 16;
const EACH: usize = 4;
const TILE: usize = SIDE * EACH;

/// The grid for `count` products, each of `rows` by `columns`.
pub fn tiles(rows: usize, columns: usize, count: usize) -> Grid {
    let blocks = (columns.div_ceil(TILE), rows.div_ceil(TILE), count);
    Grid::new(blocks, (SIDE, SIDE))
}

/// Calls `store(row, column, sum)` for this block's tile of the product of `a` and `b`.
#[device]
fn product(
    (rows, depth, columns): (usize, usize, usize),
    a: impl Fn(usize, usize) -> f32,
    b: impl Fn(usize, usize) -> f32,
    mut store: impl FnMut(usize, usize, f32),
) {
    let mut a_tile = shared::<[f32; SIDE], TILE>();
    let mut b_tile = shared::<[f32; TILE], SIDE>();
    let (x, y) = (thread_id().x, thread_id().y);
    let (top, left) = (block_id().y * TILE, block_id().x * TILE);

    let mut sums = [[0.0; EACH]; EACH];
    for start in (0..depth).step_by(SIDE) {
        #[unroll]
        for i in 0..EACH {
            let (row, k) = (top + i * SIDE + y, start + x);
            a_tile[i * SIDE + y][x] = if row < rows && k < depth {
                a(row, k)
            } else {
                0.0
            };
            let (k, column) = (start + y, left + i * SIDE + x);
            b_tile[y][i * SIDE + x] = if k < depth && column < columns {
                b(k, column)
            } else {
                0.0
            };
        }
        sync_threads();
        #[unroll]
        for k in 0..SIDE {
            let of_a: [f32; EACH] = from_fn(|i| a_tile[i * SIDE + y][k]);
            let of_b: [f32; EACH] = from_fn(|j| b_tile[k][j * SIDE + x]);
            for (sums, a) in sums.iter_mut().zip(of_a) {
                for (sum, b) in sums.iter_mut().zip(of_b) {
                    *sum += a * b;
                }
            }
        }
        sync_threads();
    }
    #[unroll]
    for (i, sums) in sums.iter().enumerate() {
        #[unroll]
        for (j, &sum) in sums.iter().enumerate() {
            let (row, column) = (top + i * SIDE + y, left + j * SIDE + x);
            if row < rows && column < columns {
                store(row, column, sum);
            }
        }
    }
}

/// `out = x * weights + bias`.
#[kernel(block = (SIDE, SIDE), math = "fused")]
pub fn linear<T: Float>(out: &mut [T], x: &[T], weights: &[T], bias: &[T]) {
    let (inputs, outputs) = (weights.len() / bias.len(), bias.len());
    product(
        (x.len() / inputs, inputs, outputs),
        |row, k| x[row * inputs + k].to_f32(),
        |k, column| weights[k * outputs + column].to_f32(),
        |row, column, sum| out[row * outputs + column] = T::from_f32(sum + bias[column].to_f32()),
    );
}

/// Each head's queries times its keys. A row of `qkv` is a token's queries, keys and values.
#[kernel(block = (SIDE, SIDE), math = "fused")]
pub fn scores<T: Float>(out: &mut [f32], qkv: &[T], tokens: usize, width: usize) {
    let (head, size) = (block_id().z, width / grid_dim().z);
    // No token attends to a later one.
    if block_id().x > block_id().y {
        return;
    }
    let scale = (size as f32).rsqrt();
    product(
        (tokens, size, tokens),
        |query, k| qkv[query * 3 * width + head * size + k].to_f32(),
        |k, key| qkv[(key * 3 + 1) * width + head * size + k].to_f32(),
        |query, key, sum| out[(head * tokens + query) * tokens + key] = sum * scale,
    );
}

/// Each head's attention times its values.
#[kernel(block = (SIDE, SIDE), math = "fused")]
pub fn mix<T: Float>(out: &mut [T], attention: &[T], qkv: &[T], tokens: usize, width: usize) {
    let (head, size) = (block_id().z, width / grid_dim().z);
    let visible = tokens.min((block_id().y + 1) * TILE);
    product(
        (tokens, visible, size),
        |query, key| attention[(head * tokens + query) * tokens + key].to_f32(),
        |key, k| qkv[(key * 3 + 2) * width + head * size + k].to_f32(),
        |query, k, sum| out[query * width + head * size + k] = T::from_f32(sum),
    );
}

/// Gives each row a mean of zero and a variance of one, then a gain and a bias. A warp has a row.
#[kernel(block = (WARP_SIZE, 4))]
pub fn layer_norm<T: Float>(out: &mut [T], x: &[T], gain: &[T], bias: &[T]) {
    let (width, start) = (gain.len(), global_id().y * gain.len());
    if start >= x.len() {
        return;
    }
    let at = |i: usize| x[start + i].to_f32();
    let mean = warp_sum(grid_stride(width).map(at).sum::<f32>()) / width as f32;
    let squares: f32 = grid_stride(width).map(|i| (at(i) - mean).powi(2)).sum();
    let scale = (warp_sum(squares) / width as f32 + 1e-5).rsqrt();
    for i in grid_stride(width) {
        out[start + i] = T::from_f32((at(i) - mean) * scale * gain[i].to_f32() + bias[i].to_f32());
    }
}

#[kernel]
pub fn gelu<T: Float>(x: &mut [T]) {
    if let Some(x) = x.get_mut(global_id().x) {
        let v = x.to_f32();
        let inner = (2.0 / std::f32::consts::PI).sqrt() * (v + 0.044715 * v * v * v);
        *x = T::from_f32(0.5 * v * (1.0 + inner.tanh()));
    }
}

#[kernel]
pub fn add<T: Float>(sum: &mut [T], x: &[T]) {
    let i = global_id().x;
    if i < sum.len() {
        sum[i] += x[i];
    }
}
