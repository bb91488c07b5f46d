//! Indices, shared memory, atomics, warps and vectors.

use kernscope::prelude::*;
use kernscope_suite::{device, run, scramble};

use crate::{fault, upload, zeros};

#[test]
fn every_thread_of_a_3d_grid_has_its_own_position() {
    #[kernel]
    fn positions(r: &mut [[usize; 5]]) {
        let (at, size, block) = (global_id(), grid_dim(), block_dim());
        let (width, height) = (size.x * block.x, size.y * block.y);
        r[(at.z * height + at.y) * width + at.x] =
            [block_id().y, thread_id().z, size.z, lane_id(), warp_id()];
    }
    let mut r = zeros(10 * 12 * 6);
    run(positions(&mut r), Grid::new((2, 3, 2), (5, 4, 3))).unwrap();
    for (i, got) in r.to_vec().unwrap().into_iter().enumerate() {
        let (x, y, z) = (i % 10, i / 10 % 12, i / 120);
        let rank = (z % 3 * 4 + y % 4) * 5 + x % 5;
        assert_eq!(got, [y / 4, z % 3, 2, rank % 32, rank / 32]);
    }
}

#[kernel(block = (N, N))]
fn transpose<const N: usize>(r: &mut [u32], x: &[u32], size: usize) {
    let mut tile = shared::<Padded<u32, N>, N>();
    let (t, b) = (thread_id(), block_id());
    tile[t.y][t.x] = x[(b.y * N + t.y) * size + b.x * N + t.x];
    sync_threads();
    r[(b.x * N + t.y) * size + b.y * N + t.x] = tile[t.x][t.y];
}

#[test]
fn a_padded_tile_transposes() {
    let (x, mut r) = (upload(&Vec::from_iter(0..32 * 32)), zeros(32 * 32));
    let expected: Vec<_> = (0..32 * 32).map(|i| i % 32 * 32 + i / 32).collect();
    run(transpose::<4>(&mut r, &x, 32), (32, 32)).unwrap();
    assert_eq!(r.to_vec().unwrap(), expected);
    run(transpose::<16>(&mut r, &x, 32), (32, 32)).unwrap();
    assert_eq!(r.to_vec().unwrap(), expected);
}

#[device]
fn from_neighbour(value: u32) -> u32 {
    let mut cells = shared::<u32, 64>();
    cells[thread_id().x] = value;
    sync_threads();
    let theirs = cells[(thread_id().x + 1) % 64];
    sync_threads();
    theirs
}

#[test]
fn each_place_has_its_own_shared_array() {
    #[kernel(block = 64)]
    fn scan(r: &mut [u32]) {
        let (mut a, mut b, flags) = (
            shared::<u32, 64>(),
            shared::<u32, 64>(),
            shared::<bool, 64>(),
        );
        let (mut from, mut to, t) = (&mut a[..], &mut b[..], thread_id().x);
        from[t] = from_neighbour(from_neighbour(r[t])) + u32::from(flags[t]);
        for step in 0..6 {
            sync_threads();
            to[t] = from[t]
                + if t >= 1 << step {
                    from[t - (1 << step)]
                } else {
                    0
                };
            std::mem::swap(&mut from, &mut to);
        }
        r[t] = from[t];
    }
    let mut r = upload(&Vec::from_iter(0..64));
    run(scan(&mut r), 64).unwrap();
    let expected: Vec<u32> = (0..64)
        .map(|t| (0..=t).map(|i| (i + 2) % 64).sum())
        .collect();
    assert_eq!(r.to_vec().unwrap(), expected);
}

#[test]
fn writes_to_a_buffer_cross_a_barrier() {
    #[kernel(block = 128)]
    fn rotate(r: &mut [u32]) {
        let t = thread_id().x;
        for _ in 0..5 {
            let next = r[(t + 1) % 128];
            sync_threads();
            r[t] = next;
            sync_threads();
        }
    }
    let mut r = upload(&Vec::from_iter(0..128));
    run(rotate(&mut r), 128).unwrap();
    assert_eq!(
        r.to_vec().unwrap(),
        Vec::from_iter((0..128).map(|t| (t + 5) % 128))
    );
}

#[test]
fn dynamic_shared_memory_goes_past_48_kib() {
    #[kernel]
    fn reverse(r: &mut [f64]) {
        let (mut all, mut len) = (dynamic_shared::<f64>(), shared::<u32, 1>());
        for i in grid_stride(r.len()) {
            all[i] = r[i];
        }
        if thread_id().x == 0 {
            len[0] = all.len() as u32;
        }
        sync_threads();
        for i in grid_stride(r.len()) {
            r[i] = all[len[0] as usize - 1 - i];
        }
    }
    for len in [48 << 7, 8000] {
        let mut r = upload(&Vec::from_iter((0..len).map(f64::from)));
        run(
            reverse(&mut r).shared_memory(len as usize * 8),
            Grid::new(1, 64),
        )
        .unwrap();
        assert_eq!(
            r.to_vec().unwrap(),
            Vec::from_iter((0..len).rev().map(f64::from))
        );
        assert_eq!(
            fault(reverse(&mut r).shared_memory(80), Grid::new(1, 64)).length,
            Some(10)
        );
    }
}

#[kernel(block = 64)]
fn integer_atomics<T: Atomic + Integer>(r: &mut [T], x: &[T]) {
    let (v, mut own, mut block) = (x[global_id().x], T::ONE, shared::<T, 1>());
    atomic_store(&mut block[0], T::ZERO);
    sync_threads();
    atomic_add(&mut block[0], v);
    sync_threads();
    if thread_id().x == 0 {
        atomic_add(&mut r[0], atomic_load(&block[0]));
    }
    atomic_sub(&mut r[1], v);
    atomic_min(&mut r[2], v);
    atomic_max(&mut r[3], v);
    atomic_and(&mut r[4], v | T::ONE);
    atomic_or(&mut r[5], v & T::cast_from(0x55));
    atomic_xor(&mut r[6], v);
    atomic_add(&mut own, T::ONE);
    let mut seen = atomic_load(&r[7]);
    loop {
        match atomic_compare_exchange(&mut r[7], seen, seen + own) {
            old if old == seen => break,
            old => seen = old,
        }
    }
    let old = atomic_swap(&mut r[8], T::ONE);
    atomic_add(&mut r[9], old);
}

#[test]
fn integer_atomics_lose_nothing() {
    fn check<T: Atomic + Integer>() {
        let x: Vec<_> = (0..512).map(|i| T::cast_from(scramble(i) as i32)).collect();
        let fold = |first, f: fn(T, T) -> T| x.iter().copied().fold(first, f);
        let mut first = [T::ZERO; 10];
        (first[2], first[3], first[4]) = (T::MAX, T::MIN, !T::ZERO);
        let mut r = upload(&first);
        run(integer_atomics(&mut r, &upload(&x)), 512).unwrap();
        let (sum, and) = (
            fold(T::ZERO, T::wrapping_add),
            fold(!T::ZERO, |a, b| a & (b | T::ONE)),
        );
        let (least, most) = (fold(T::MAX, T::min), fold(T::MIN, T::max));
        let [or, added, one, swapped] = [0x55, 1024, 1, 511].map(T::cast_from);
        let expected = [
            sum,
            sum.wrapping_neg(),
            least,
            most,
            and,
            or,
            fold(T::ZERO, |a, b| a ^ b),
            added,
            one,
            swapped,
        ];
        assert_eq!(r.to_vec().unwrap(), expected);
    }
    check::<u32>();
    check::<i32>();
    check::<u64>();
    check::<i64>();
}

#[test]
fn float_atomics_lose_nothing() {
    #[kernel]
    fn atomics<T: Atomic + Float>(r: &mut [T]) {
        let v = T::cast_from(global_id().x as i32 - 100);
        atomic_add(&mut r[0], v);
        atomic_min(&mut r[1], v);
        atomic_max(&mut r[2], v);
    }
    fn check<T: Atomic + Float>() {
        let mut r = upload(&[T::ZERO, T::NAN, T::MIN]);
        run(atomics(&mut r), Grid::new(4, 128)).unwrap();
        assert_eq!(
            r.to_vec().unwrap(),
            [79616.0, -100.0, 411.0].map(T::from_f32)
        );
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn the_last_block_sees_the_others_writes_after_a_fence() {
    #[kernel(block = 1)]
    fn total(parts: &mut [u64], done: &mut [u64]) {
        parts[block_id().x] = block_id().x as u64;
        fence_device();
        if atomic_add(&mut done[0], 1) == grid_dim().x as u64 - 1 {
            fence_block();
            fence_device();
            done[1] = parts.iter().sum();
        }
    }
    let mut done = zeros(2);
    run(total(&mut zeros(500), &mut done), 500).unwrap();
    assert_eq!(done.to_vec().unwrap(), [500, 499 * 250]);
}

#[test]
fn shuffles_read_other_lanes() {
    #[kernel]
    fn shuffles<T: Number>(r: &mut [[T; 7]]) {
        let v = T::cast_from(thread_id().x);
        sync_warp();
        r[thread_id().x] = [
            shuffle(v, 3),
            shuffle_up(v, 2),
            shuffle_down(v, 5),
            shuffle_xor(v, 1),
            shuffle(v, 32),
            shuffle_down(v, 1 << 32),
            shuffle_xor(v, 33),
        ];
    }
    fn check<T: Number>() {
        let mut r = zeros::<[T; 7]>(64);
        run(shuffles(&mut r), Grid::new(1, 64)).unwrap();
        for (t, got) in r.to_vec().unwrap().into_iter().enumerate() {
            let (up, down) = (
                if t % 32 < 2 { t } else { t - 2 },
                if t % 32 > 26 { t } else { t + 5 },
            );
            assert_eq!(
                got,
                [t / 32 * 32 + 3, up, down, t ^ 1, t, t, t].map(T::cast_from)
            );
        }
    }
    check::<i8>();
    check::<bf16>();
    check::<f32>();
    check::<u64>();
}

#[test]
fn votes_and_reductions_leave_out_threads_that_ended() {
    #[kernel]
    fn reduce(r: &mut [[i64; 9]], x: &[i64]) {
        let t = thread_id().x;
        let v = x[t];
        if v % 5 == 0 {
            return;
        }
        r[t] = [
            warp_ballot(v > 0).into(),
            warp_any(v > 900).into(),
            warp_all(v > -900).into(),
            warp_sum(v),
            warp_min(v),
            warp_max(v as f32) as i64,
            block_sum(v as f64) as i64,
            block_min(v as i16).into(),
            block_max(v),
        ];
    }
    // The first warp ends whole, the second keeps every thread, and the last is partial.
    let value = |t| match t / 32 {
        0 => 0,
        1 => 5 * t as i64 + 1,
        _ => (scramble(t) % 2000) as i64 - 1000,
    };
    let (x, mut r): (Vec<_>, _) = ((0..150).map(value).collect(), zeros(150));
    run(reduce(&mut r, &upload(&x)), Grid::new(1, 150)).unwrap();
    let live = |part: &[i64]| {
        part.iter()
            .copied()
            .filter(|v| v % 5 != 0)
            .collect::<Vec<_>>()
    };
    let totals = |v: Vec<i64>| {
        [
            v.iter().sum(),
            *v.iter().min().unwrap(),
            *v.iter().max().unwrap(),
        ]
    };
    for (t, got) in r
        .to_vec()
        .unwrap()
        .into_iter()
        .enumerate()
        .filter(|(t, _)| x[*t] % 5 != 0)
    {
        let warp = x.chunks(32).nth(t / 32).unwrap();
        let ballot = warp
            .iter()
            .enumerate()
            .map(|(lane, v)| i64::from(*v > 0 && v % 5 != 0) << lane)
            .sum();
        let votes = [
            ballot,
            live(warp).iter().any(|&v| v > 900).into(),
            live(warp).iter().all(|&v| v > -900).into(),
        ];
        assert_eq!(
            got[..],
            [votes, totals(live(warp)), totals(live(&x))].concat(),
            "thread {t}"
        );
    }
}

#[test]
fn vectors_load_and_store_at_any_alignment() {
    #[kernel(block = 1)]
    fn copy<T: Number, const N: usize>(r: &mut [T], x: &[T], from: usize, to: usize) {
        let v: [T; N] = load_vector(x, from);
        store_vector(r, to, v.map(|v| v + T::ONE));
    }
    fn check<T: Number, const N: usize>() {
        let x = upload(&Vec::from_iter((0..40).map(T::cast_from)));
        for (from, to) in [(0, 16), (1, 0), (16, 3), (40 - N, 40 - N)] {
            let mut r = zeros(40);
            run(copy::<T, N>(&mut r, &x, from, to), 1).unwrap();
            let expected = (0..40).map(|i| {
                T::cast_from(if (to..to + N).contains(&i) {
                    i - to + from + 1
                } else {
                    0
                })
            });
            assert_eq!(r.to_vec().unwrap(), Vec::from_iter(expected));
        }
        assert!(
            fault(copy::<T, N>(&mut zeros(40), &x, 41 - N, 0), 1)
                .message
                .contains("range end index 41")
        );
        assert!(
            fault(copy::<T, N>(&mut zeros(40), &x, 0, usize::MAX), 1)
                .message
                .contains("range start")
        );
    }
    check::<f32, 4>();
    check::<f16, 8>();
    check::<f64, 4>();
    check::<u8, 6>();
}

#[test]
fn inline_ptx_runs_on_a_gpu_only() {
    #[kernel]
    fn wide(r: &mut [u32], a: u32, scale: f32) {
        // SAFETY: the instructions only compute, and read the element that they are given.
        let (high, low): (u32, f32) = unsafe {
            ptx(
                "{ .reg .u32 b; ld.u32 b, [%3]; mul.hi.u32 %0, %2, b; add.f32 %1, %4, %4; }",
                (a, &r[0], scale),
            )
        };
        r[1] = high + low as u32;
    }
    let mut r = upload(&[1 << 31, 0]);
    match run(wide(&mut r, 10, 1.5), Grid::new(1, 1)) {
        Ok(()) => assert_eq!(r.to_vec().unwrap()[1], 8),
        Err(error) => assert!(
            !device().is_gpu()
                && error
                    .to_string()
                    .contains("inline PTX can't run on the CPU"),
            "{error}"
        ),
    }
}
