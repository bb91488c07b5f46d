//! What a fragment offers besides one product, and tiles beside a kernel's other means.

use kernscope::prelude::*;
use kernscope::tensor::Tensor;
use kernscope::tile::{Fragment, Matrix, PerColumn, PerRow, hold, pipeline};
use kernscope::{Error, HazardKind, Result};
use kernscope_suite::{Random, device, run};

use super::integers;

/// One block takes each matrix of the batch in turn. It adds a shifted `x` times `w` to `r`, scales the rows
/// and shifts the columns, and gives each row's greatest element and the whole's sum.
#[kernel(block = 256)]
fn chained(
    r: &mut Tensor<f32, 3>,
    tops: &mut [f32],
    total: &mut [f32],
    x: &Tensor<f16, 2>,
    w: &Matrix<f16, 32, 64, 4>,
) {
    let mut scratch = dynamic_shared::<f32>();
    scratch[thread_id().x] = 0.0;
    for z in 0..r.shape()[0] {
        let mut sums = Fragment::<f32, 256, 64>::load(&r.row(z), [0, 0]);
        pipeline::<2, _>(
            w.tiles()[2],
            |k| w.tile([z / 2, z % 2, k, 0]),
            |k, w| {
                let left = Fragment::<f16, 256, 32>::load(x, [0, k]);
                let shift = Fragment::from_fn(|[i, j]| (i % 5) as f32 - (j % 3) as f32);
                sums.add_product(&left.zip(&shift, |x, shift| x + f16::from_f32(shift)), w);
            },
        );
        let scales = PerRow::from_fn(|i| (i % 2 + 1) as f32);
        sums = sums.zip_rows(&scales, |sum, scale| sum * scale);
        sums = sums.zip_columns(&PerColumn::from_fn(|j| j as u32), |sum, j| sum + j as f32);
        sums.store(&mut r.row_mut(z), [0, 0]);
        sums.reduce_rows(f32::max)
            .for_each(|row, top| tops[256 * z + row] = top);
        sums.for_each(|_, sum| scratch[thread_id().x] += sum);
    }
    sync_threads();
    if thread_id().x == 0 {
        total[0] = scratch.iter().sum();
    }
}

#[test]
fn a_fragment_is_loaded_multiplied_and_reduced_again_and_again() -> Result<()> {
    let ([batch, rows, depth], random, device) = ([4, 256, 96], &mut Random(1), device());
    let (x, w) = (
        integers::<f16>(random, rows * depth),
        integers::<f16>(random, batch * depth * 64),
    );
    let mut expected = integers::<f32>(random, batch * rows * 64);
    let (left, right, mut r) = (
        device.upload(&x)?,
        device.upload(&w)?,
        device.upload(&expected)?,
    );
    let (mut tops, mut total) = (device.zeros(batch * rows)?, device.zeros(1)?);
    let (left, right) = (
        left.tensor([rows, depth])?,
        right.tensor([2, 2, depth, 64])?,
    );
    let mut view = r.tensor_mut([batch, rows, 64])?;
    let launch = chained(&mut view, &mut tops, &mut total, &left, &right);
    run(launch.shared_memory(256 * 4), Grid::new(1, 256))?;
    for (at, sum) in expected.iter_mut().enumerate() {
        let (z, i, j) = (at / 64 / rows, at / 64 % rows, at % 64);
        let left = |k: usize| x[i * depth + k].to_f32() + (i % 5) as f32 - (k % 32 % 3) as f32;
        *sum += (0..depth)
            .map(|k| left(k) * w[(z * depth + k) * 64 + j].to_f32())
            .sum::<f32>();
        *sum = *sum * (i % 2 + 1) as f32 + j as f32;
    }
    assert!(r.to_vec()? == expected);
    let top = |row: &[f32]| row.iter().copied().fold(f32::MIN, f32::max);
    assert_eq!(tops.to_vec()?, Vec::from_iter(expected.chunks(64).map(top)));
    assert_eq!(total.to_vec()?, [expected.iter().sum::<f32>()]);
    Ok(())
}

/// Every block stores the square of the tile at `from` at `to`.
#[kernel(block = 128)]
fn square(r: &mut Tensor<f32, 2>, x: &Matrix<bf16, 64, 64>, from: [usize; 2], to: [usize; 2]) {
    let mut sums = Fragment::<f32, 64, 64>::zero();
    hold(x.tile(from), |x| sums.add_product(x, x));
    sums.store(r, to);
}

fn run_square(
    device: &Device,
    blocks: usize,
    from: [usize; 2],
    to: [usize; 2],
) -> Result<Vec<f32>> {
    let (x, mut r) = (
        device.upload(&[bf16::ONE; 64 * 64])?,
        device.upload(&[7.0; 64 * 64])?,
    );
    square(&mut r.tensor_mut([64, 64])?, &x.tensor([64, 64])?, from, to)
        .launch(Grid::new(blocks, 128))?;
    r.to_vec()
}

#[test]
fn a_tile_far_outside_reads_zeros_and_stores_nothing() -> Result<()> {
    let all = |from, to| run_square(&device(), 1, from, to);
    assert_eq!(all([0, 0], [0, 0])?, [64.0; 64 * 64]);
    // The last two would wrap round to the first tile, in 32 and in 64 bits.
    for far in [[1, 0], [0, 1], [usize::MAX, 0], [1 << 26, 0], [0, 1 << 58]] {
        assert_eq!(all(far, [0, 0])?, [0.0; 64 * 64]);
        assert_eq!(all([0, 0], far)?, [7.0; 64 * 64]);
    }
    Ok(())
}

#[test]
fn the_checker_finds_two_blocks_that_store_one_tile() -> Result<()> {
    let device = Device::check()?;
    assert_eq!(run_square(&device, 1, [0, 0], [0, 0])?, [64.0; 64 * 64]);
    match run_square(&device, 2, [0, 0], [0, 0]) {
        Err(Error::Hazard(hazard)) => {
            assert_eq!(hazard.kind, HazardKind::Race);
            assert!(hazard.to_string().contains(file!()), "{hazard}");
        }
        other => panic!("{other:?}"),
    }
    Ok(())
}

#[test]
fn a_graph_keeps_its_matrices() -> Result<()> {
    let device = device();
    let (mut x, mut r) = (device.zeros(64 * 64)?, device.zeros(64 * 64)?);
    let graph = device.capture(|| {
        square(
            &mut r.tensor_mut([64, 64])?,
            &x.tensor([64, 64])?,
            [0, 0],
            [0, 0],
        )
        .launch(Grid::new(1, 128))
    })?;
    for value in [1.0, 2.0] {
        x.fill(bf16::from_f32(value))?;
        graph.launch()?;
        assert_eq!(r.to_vec()?, [64.0 * value * value; 64 * 64]);
    }
    Ok(())
}

/// Each step reads what the next thread wrote in the step before.
#[kernel(block = 128)]
fn hands_on(r: &mut [usize], x: &Matrix<bf16, 64, 64>, waits: bool) {
    let (mut turns, t) = (shared::<[usize; 128], 2>(), thread_id().x);
    pipeline::<3, _>(
        2,
        |k| x.tile([0, k]),
        |step, _| {
            turns[step][t] = t;
            if waits {
                sync_threads();
            }
            if step == 1 {
                r[t] = turns[0][(t + 1) % 128];
            }
        },
    );
}

#[test]
fn a_step_is_no_barrier_to_the_checker() -> Result<()> {
    let device = Device::check()?;
    let (mut r, x) = (device.zeros(128)?, device.zeros(64)?);
    hands_on(&mut r, &x.tensor([1, 64])?, true).launch(128)?;
    assert_eq!(r.to_vec()?[126..], [127, 0]);
    hands_on(&mut r, &x.tensor([1, 64])?, false).launch(128)?;
    assert!(matches!(device.synchronize(), Err(Error::Hazard(it)) if it.kind == HazardKind::Race));
    Ok(())
}

#[kernel(block = 128)]
fn row_sums(r: &mut [u32]) {
    let products = Fragment::<u32, 64, 16>::from_fn(|[i, j]| (i * j) as u32);
    products
        .reduce_rows(|a, b| a + b)
        .for_each(|row, sum| r[row] = sum);
}

#[test]
fn a_fragment_needs_no_tile() -> Result<()> {
    let mut r = device().zeros(64)?;
    run(row_sums(&mut r), 128)?;
    assert_eq!(r.to_vec()?, Vec::from_iter((0..64).map(|i| 120 * i)));
    Ok(())
}

/// It adds the squares of the tiles that `order` names, of `x` and then of `y`.
#[kernel(block = 128)]
fn chooses(
    r: &mut Tensor<f32, 2>,
    x: &Matrix<bf16, 64, 64>,
    y: &Matrix<bf16, 64, 64>,
    order: &[u32],
) {
    let columns = load_vector::<u32, 2>(order, 0).map(|it| it as usize);
    let mut sums = Fragment::<f32, 64, 64>::zero();
    let fetch = |k: usize| (if k < 2 { x } else { y }).tile([0, columns[k % 2]]);
    pipeline::<2, _>(3, fetch, |_, tile| sums.add_product(tile, tile));
    sums.store(r, [0, 0]);
}

#[test]
fn a_block_may_choose_its_matrix_and_keep_indices_in_an_array() -> Result<()> {
    let device = device();
    let halves =
        |two: [f32; 2]| Vec::from_iter((0..64 * 128).map(|i| bf16::from_f32(two[i / 64 % 2])));
    let (x, y) = (
        device.upload(&halves([1.0, 2.0]))?,
        device.upload(&halves([3.0, 4.0]))?,
    );
    let (mut r, order) = (device.zeros(64 * 64)?, device.upload(&[1, 0])?);
    let (x, y) = (x.tensor([64, 128])?, y.tensor([64, 128])?);
    run(chooses(&mut r.tensor_mut([64, 64])?, &x, &y, &order), 128)?;
    assert_eq!(r.to_vec()?, [64.0 * (4.0 + 1.0 + 16.0); 64 * 64]);
    Ok(())
}
