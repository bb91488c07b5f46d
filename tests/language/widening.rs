//! A thread that does its neighbours' work too gives the same results, at any length and alignment.

use kernscope::prelude::*;
use kernscope_suite::run;

use crate::{fault, upload, zeros};

#[kernel]
fn each(r: &mut [u16], x: &[u8]) {
    let i = global_id().x;
    if i < r.len() {
        r[i] += x[i] as u16 * 3 + i as u16;
    }
}

#[kernel]
fn strided(r: &mut [u16], x: &[u8]) {
    for i in grid_stride(r.len()) {
        r[i] += x[i] as u16 * 3 + i as u16;
    }
}

#[kernel]
fn rows(r: &mut [u16], x: &[u8], width: usize, height: usize) {
    let (column, row) = (global_id().x, global_id().y);
    if column < width && row < height {
        let i = row * width + column;
        r[i] += x[i] as u16 * 3 + i as u16;
    }
}

#[test]
fn simple_kernels_move_several_elements_at_once() {
    let (mut r, x) = (zeros(1), zeros(1));
    let sources = [
        each(&mut r, &x).cuda_source(),
        strided(&mut r, &x).cuda_source(),
        rows(&mut r, &x, 1, 1).cuda_source(),
    ];
    for source in sources.map(Result::unwrap) {
        assert!(source.contains("neighbour"), "{source}");
    }
}

#[test]
fn a_thread_that_already_loads_16_bytes_is_left_alone() {
    #[kernel]
    fn sum<const BOTH: bool>(r: &mut [f64], x: &[f64]) {
        let i = global_id().x;
        r[i] = if BOTH { r[i] + x[i] } else { x[i] };
    }
    let (mut r, x) = (zeros(1), zeros(1));
    let is_widened = |source: kernscope::Result<String>| source.unwrap().contains("neighbour");
    assert!(is_widened(sum::<false>(&mut r, &x).cuda_source()));
    assert!(!is_widened(sum::<true>(&mut r, &x).cuda_source()));
}

#[test]
fn only_the_launched_threads_elements_change() {
    let bytes = Vec::from_iter((0..2100_u32).map(|i| (i * 37) as u8));
    let x = upload(&bytes);
    for len in [1, 7, 8, 9, 95, 96, 97, 1024, 2051] {
        for (start, blocks) in [(0, 1), (0, 3), (0, 70), (1, 70), (16, 5)] {
            let grid = Grid::new(blocks, 32);
            let x = x.view(start..).unwrap();
            let width = len / 3;
            for shape in 0..3 {
                let mut all = upload(&[1; 2100]);
                let mut r = all.view_mut(start..start + len).unwrap();
                match shape {
                    0 => run(each(&mut r, &x), grid),
                    1 => run(strided(&mut r, &x), grid),
                    _ => run(rows(&mut r, &x, width, 3), Grid::new((blocks, 2), (32, 2))),
                }
                .unwrap();
                let is_done = |i: usize| match shape {
                    0 => i < blocks * 32,
                    1 => true,
                    _ => i < 3 * width && i % width < blocks * 32,
                };
                let mut expected = vec![1; 2100];
                for i in (0..len).filter(|&i| is_done(i)) {
                    expected[start + i] += bytes[start + i] as u16 * 3 + i as u16;
                }
                let case = format!("shape {shape}, {len} from {start}, {blocks} blocks");
                assert!(all.to_vec().unwrap() == expected, "{case}");
            }
        }
    }
}

#[test]
fn each_neighbour_has_its_own_index_in_a_kernel_with_no_branch() {
    #[kernel]
    fn squares(r: &mut [u32]) {
        let i = global_id().x;
        r[i] = (i * i) as u32;
    }
    let mut r = zeros(64);
    run(squares(&mut r), Grid::new(2, 32)).unwrap();
    assert_eq!(r.to_vec().unwrap(), Vec::from_iter((0..64).map(|i| i * i)));
}

#[test]
fn an_address_is_not_taken_from_a_branch_that_does_not_run() {
    #[kernel]
    fn shifted(r: &mut [u32], by: usize) {
        let i = global_id().x;
        if by < 2 {
            r[i + 4 * by.min(2)] = 5;
        } else {
            r[i + 4 * by] = 6;
        }
    }
    #[kernel]
    fn alike(r: &mut [u32], by: usize) {
        let i = global_id().x;
        if by < 2 {
            r[i + 4 * by] = 5;
        } else {
            r[i + 4 * by] = 6;
        }
    }
    let (mut r, expected) = (zeros(20), Vec::from_iter([0; 12].into_iter().chain([6; 8])));
    run(shifted(&mut r, 3), Grid::new(1, 8)).unwrap();
    assert_eq!(r.to_vec().unwrap(), expected);
    let mut r = zeros(20);
    assert!(
        alike(&mut r, 3)
            .cuda_source()
            .unwrap()
            .contains("neighbour")
    );
    run(alike(&mut r, 3), Grid::new(1, 8)).unwrap();
    assert_eq!(r.to_vec().unwrap(), expected);
}

#[test]
fn a_fault_names_the_thread_that_the_user_launched() {
    let fault = fault(each(&mut zeros(64), &zeros(63)), 64);
    assert_eq!((fault.index, fault.thread), (Some(63), [63, 0, 0]));
}

#[test]
fn a_large_grid_that_strides_is_shrunk_and_covers_each_element_once() {
    for (blocks, len) in [(4097, 300_000), (40_001, 160_003)] {
        let (mut r, x) = (zeros(len), upload(&vec![1; len]));
        run(strided(&mut r, &x), Grid::new(blocks, 4)).unwrap();
        let expected = (0..len).map(|i| 3 + i as u16);
        assert!(r.to_vec().unwrap().into_iter().eq(expected), "{blocks}");
    }
}

#[test]
fn a_stride_past_64_bits_is_not_widened() {
    #[kernel(specialize(stride))]
    fn first(r: &mut [f32], x: &[f32], stride: usize) {
        let i = global_id().x;
        if i < 1 {
            r[i] = x[i * stride];
        }
    }
    let mut r = zeros(1);
    run(first(&mut r, &upload(&[7.0]), 1 << 62), 1).unwrap();
    assert_eq!(r.to_vec().unwrap(), [7.0]);
}

#[test]
fn neighbours_on_either_side_of_a_bound_are_told_apart() {
    #[kernel]
    fn between(r: &mut [u8], from: usize, to: usize) {
        let i = global_id().x;
        if from <= i && i < to {
            r[i] += 1;
        }
    }
    #[kernel]
    fn not_outside(r: &mut [u8], from: usize, to: usize) {
        let i = global_id().x;
        if i < from || i >= to {
            return;
        }
        r[i] += 1;
    }
    let source = between(&mut zeros(1), 0, 0).cuda_source().unwrap();
    assert!(source.contains("neighbour"), "{source}");
    for (from, to) in [(0, 64), (1, 63), (15, 49), (16, 48), (17, 31), (40, 20)] {
        let mut r = zeros(64);
        run(between(&mut r, from, to), Grid::new(2, 32)).unwrap();
        run(not_outside(&mut r, from, to), Grid::new(2, 32)).unwrap();
        let expected = (0..64).map(|i| 2 * u8::from((from..to).contains(&i)));
        assert!(r.to_vec().unwrap().into_iter().eq(expected), "{from}..{to}");
    }
}

#[test]
fn a_loop_over_a_few_channels_is_widened() {
    #[kernel]
    fn invert(r: &mut [[u8; 4]], x: &[[u8; 4]]) {
        let i = global_id().x;
        if i < r.len() {
            r[i] = x[i].map(|it| 255 - it);
        }
    }
    let pixels = Vec::from_iter((0..23).map(|i| [i, 2 * i, 3 * i, 255]));
    let (mut r, x) = (zeros(23), upload(&pixels));
    let launch = invert(&mut r, &x);
    assert!(launch.cuda_source().unwrap().contains("neighbour"));
    run(launch, 23).unwrap();
    let expected = pixels.iter().map(|pixel| pixel.map(|it| 255 - it));
    assert!(r.to_vec().unwrap().into_iter().eq(expected));
}

#[test]
fn a_test_that_few_neighbours_pass_together_is_left_alone() {
    #[kernel]
    fn some<const HOW: u32>(r: &mut [u8]) {
        let i = global_id().x;
        let is_skipped = match HOW {
            0 => i % 5 == 2,
            1 => i & 1 == 0,
            _ => i % 1000 == 2,
        };
        if !is_skipped {
            r[i] += 1;
        }
    }
    let mut r = zeros(1);
    let sources = [
        some::<0>(&mut r).cuda_source(),
        some::<1>(&mut r).cuda_source(),
        some::<2>(&mut r).cuda_source(),
    ];
    let widened = sources.map(|it| it.unwrap().contains("neighbour"));
    assert_eq!(widened, [false, false, true]);
}

#[test]
fn a_clamp_to_constants_has_no_check_to_stop_it() {
    #[kernel]
    fn limit(r: &mut [f32]) {
        let i = global_id().x;
        if i < r.len() {
            r[i] = r[i].clamp(-1.0, 1.0);
        }
    }
    let mut r = upload(&[-3.0, 0.5, 2.0, -1.0, 1.5]);
    assert!(limit(&mut r).cuda_source().unwrap().contains("neighbour"));
    run(limit(&mut r), 5).unwrap();
    assert_eq!(r.to_vec().unwrap(), [-1.0, 0.5, 1.0, -1.0, 1.0]);
}
