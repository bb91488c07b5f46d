//! Removing checks changes neither a kernel's results nor its fault.

use kernscope::prelude::*;
use kernscope_suite::{compiles, device};
use proptest::prelude::*;

use crate::{upload, zeros};

/// Sizes near the slices' lengths, and near where 32-bit and 64-bit arithmetic wraps.
fn edges() -> impl Strategy<Value = usize> {
    let far = prop::sample::select(vec![
        1 << 30,
        1 << 31,
        1 << 32,
        1 << 48,
        1 << 61,
        1 << 62,
        1 << 63,
        usize::MAX / 3,
        0,
    ]);
    prop_oneof![5 => 0..7_usize, 2 => 0..40_usize, 2 => (far, -3..4_isize).prop_map(|(at, by)| at.wrapping_add_signed(by))]
}

/// What a launch left in `r`, or else its fault.
fn outcome(
    launched: kernscope::Result<()>,
    r: &Buffer<u32>,
) -> Result<Vec<u32>, (u32, u32, String)> {
    launched.unwrap();
    r.to_vec().map_err(|error| {
        error
            .fault()
            .map(|f| (f.line, f.column, f.message.clone()))
            .unwrap()
    })
}

/// Makes a test of each body, which is left with the given number of checks in its loops.
macro_rules! same_with_all_checks {
    ($r:ident, $x:ident, $a:ident, $b:ident, $c:ident, $n:ident; $($name:ident leaves $left:literal $body:block)*) => {$(
        #[test]
        #[allow(unused_variables, clippy::needless_range_loop, clippy::manual_memcpy)]
        fn $name() {
            #[kernel]
            fn needed($r: &mut [u32], $x: &[u32], $a: usize, $b: usize, $c: usize, $n: usize) $body
            #[kernel(checks = "all")]
            fn all($r: &mut [u32], $x: &[u32], $a: usize, $b: usize, $c: usize, $n: usize) $body

            let (mut r, x) = (zeros(1), zeros(1));
            compiles(&needed(&mut r, &x, 0, 0, 0, 0));
            assert_eq!(needed(&mut r, &x, 0, 0, 0, 0).checks_in_loops().unwrap().len(), $left);
            assert!(all(&mut r, &x, 0, 0, 0, 0).checks_in_loops().unwrap().len() > $left);

            let config = ProptestConfig { cases: 1500, failure_persistence: None, ..Default::default() };
            proptest!(config, |(lens in [0..40_u32, 0..40], [a, b, c] in [edges(), edges(), edges()], n in 0..7_usize)| {
                let x = upload(&Vec::from_iter((0..lens[1]).map(|i| i * 7 % 11)));
                let (mut r, mut r_all) = (zeros(lens[0] as usize), zeros(lens[0] as usize));
                let with_needed = outcome(needed(&mut r, &x, a, b, c, n).on(&device()).launch(Grid::new(1, 1)), &r);
                let with_all = outcome(all(&mut r_all, &x, a, b, c, n).on(&device()).launch(Grid::new(1, 1)), &r_all);
                prop_assert_eq!(with_needed, with_all);
            });
        }
    )*};
}

same_with_all_checks! { r, x, a, b, c, n;
    affine leaves 0 {
        for k in 0..n { r[k] += x[a * k + b] + x[c + k]; }
    }
    descending leaves 0 {
        for k in (0..n).rev() { r[a - k] = x[b - k * c]; }
    }
    nested leaves 0 {
        for i in 0..n { for j in 0..n { for k in j..n { r[i * a + j] += x[(i + k) * b + c]; } } }
    }
    far_start leaves 0 {
        for k in a..a.saturating_add(n) { r[k - a] = x[k * b + c]; }
    }
    stepped leaves 0 {
        for k in (a..b).step_by(c.max((b - a) / 8).max(1)) { r[k - a] += x[k]; }
    }
    a_last_step_past_31_bits leaves 0 {
        for k in (a - n..a).step_by(4) { r[k % r.len()] += 1; }
    }
    strided leaves 0 {
        for i in grid_stride(r.len()) { r[i] = x[i / 2 + a] + x[(i << 1) & 7]; }
    }
    narrow_types leaves 0 {
        for k in 0..n as u32 { r[(k * a as u32 + b as u32) as usize] = x[(k as u8 + c as u8) as usize]; }
    }
    signed_offsets leaves 0 {
        for d in -2..n as i32 { r[(a as i32 + d) as usize] += x[(b as i64 - d as i64) as usize]; }
    }
    guarded_neighbours leaves 0 {
        for i in 0..r.len() {
            if i > 0 && i + 1 < a { r[i] = x[i - 1] + x[i + 1]; }
            if c % 2 == 1 { r[i] += x[b]; }
            if i >= n { continue; }
            r[i] += r[n - i - 1];
        }
    }
    counted_by_hand leaves 0 {
        let mut i = a;
        while i < b.min(64) {
            r[i] += x[i];
            i += n + 1;
            if i & 1 == 0 { r[0] += x[i]; }
        }
    }
    wrapped_around leaves 0 {
        for k in 0..n { r[(k + a) % b] = x[(k * c).min(b)]; }
    }
    bounds_from_data leaves 1 {
        for row in 0..n { for k in x[row] as usize..x[row + 1] as usize { r[k + a] += x[x[k] as usize + b]; } }
    }
    a_sum_through_indices leaves 2 {
        let (mut sum, mut last) = (1, 0);
        for k in 0..n {
            if x[k] > 3 { last = x[x[k] as usize * a + last as usize]; }
            sum = sum * 3 + x[last as usize + b];
        }
        r[0] = sum;
    }
    slices_that_shrink leaves 0 {
        let mut rest = x;
        for k in 0..n { r[k] = rest[a]; rest = &rest[1..]; }
    }
    changed_through_a_reference leaves 1 {
        let (mut i, mut j) = (0, 0);
        for k in 0..n {
            if i < x.len() {
                *(if k < a { &mut i } else { &mut j }) += b;
                r[k] = x[i];
            }
        }
    }
    a_probe_that_wraps_round leaves 0 {
        let (mut at, mut masked) = (a, b & c);
        for k in 0..n { r[k] = x[at] + x[masked]; at = (at + 3) % x.len(); masked = (masked + k) & c; }
    }
    sides_that_swap leaves 0 {
        let (mut sums, mut side, mut other) = ([1, 2], 0, 1);
        for k in 0..n {
            sums[1 - side] += sums[side] + sums[other] * x[k];
            (side, other) = (1 - side, other ^ 1);
        }
        r[0] = sums[0] + sums[1];
    }
    reflected_rows leaves 0 {
        let (height, radius) = (b as i32, n as i32);
        for k in -radius..=radius {
            let y = global_id().y as i32 + k;
            let y = if y < 0 { -y } else if y >= height { 2 * height - 2 - y } else { y };
            r[0] += x[y as usize * a + global_id().x] + x[(k - c as i32).unsigned_abs() as usize];
        }
    }
    an_end_that_is_loaded_each_time leaves 0 {
        let mut k = x[a] as usize;
        while k < x[b] as usize { r[k] += x[k]; k += 1; }
    }
    an_end_that_the_loop_changes leaves 1 {
        let mut k = 0;
        while x[k] < r[a] + 5 { r[a] = r[a].saturating_sub(1); k += 1; }
        r[0] = k as u32;
    }
    sub_slices leaves 0 {
        for k in 0..n { r[k] = x[k * a..][..b].iter().sum::<u32>() / c as u32; }
    }
}

#[test]
fn a_block_shape_proves_the_indices_of_a_tile() {
    #[kernel(block = (8, 8))]
    fn sums(r: &mut [u32]) {
        let (mut tile, t) = (shared::<[u32; 8], 8>(), thread_id());
        tile[t.y][7 - t.x] = 1;
        sync_threads();
        if let Some(first) = r.first_mut() {
            atomic_add(first, (0..8).map(|k| tile[t.x][k] * tile[k][t.y]).sum());
        }
    }
    let mut r = zeros(1);
    assert!(!sums(&mut r).cuda_source().unwrap().contains(") KS_FAULT("));
    kernscope_suite::run(sums(&mut r), (8, 8)).unwrap();
    assert_eq!(r.to_vec().unwrap(), [512]);
}

#[test]
fn the_copies_of_a_loop_do_not_grow_with_its_nesting() {
    #[kernel]
    fn deep(r: &mut [u32], n: usize) {
        for a in 0..n {
            for b in 0..n {
                for c in 0..n {
                    for d in 0..n {
                        for e in 0..n {
                            r[a + b + c + d + e] ^= 777;
                        }
                    }
                }
            }
        }
    }
    let copies = |source: kernscope::Result<String>| source.unwrap().matches("777u").count();
    assert_eq!(copies(deep(&mut zeros(1), 1).cuda_source()), 1);
    assert_eq!(copies(deep(&mut zeros(1), 1).general().cuda_source()), 2);
}

#[test]
fn a_check_that_stays_is_named_by_its_line() {
    #[kernel]
    fn scatter(r: &mut [u32], to: &[u32]) {
        for &at in to {
            r[at as usize] += 1;
        }
    }
    let line = line!() - 3;
    let expected = format!(
        "{}:{}:13: index out of bounds: the len is _ but the index is _",
        file!(),
        line
    );
    let left = scatter(&mut zeros(1), &zeros(1)).checks_in_loops().unwrap();
    assert_eq!(
        left.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [expected]
    );
}

#[test]
fn an_index_from_writable_memory_is_loaded_once() {
    #[kernel]
    fn chase(r: &mut [u32], x: &[u32]) {
        r[0] = x[r[1] as usize] + x[x[0] as usize];
    }
    let source = chase(&mut zeros(2), &zeros(1)).cuda_source().unwrap();
    assert!(
        source.contains("ks_pin_u32(r[1])") && !source.contains("ks_pin_u32(x["),
        "{source}"
    );
}

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Image {
    flipped: bool,
    shift: i16,
    width: usize,
    height: u32,
}

/// One thread faults at most, so that the fault is the same from run to run.
macro_rules! on_a_grid {
    ($($name:ident: $checks:literal),*) => {$(
        #[kernel(checks = $checks)]
        fn $name(r: &mut [u32], x: &[u32], image: Image, victim: usize) {
            let (at, width) = (global_id(), image.width);
            let i = at.y * grid_dim().x * block_dim().x + at.x;
            if i != victim {
                return;
            }
            let mut sum = x[thread_id().x + block_id().y] + x[i / width * width + i % width];
            if at.x > 0 && at.x + 1 < width && at.y < image.height as usize {
                sum += x[at.y * width + at.x + 1] + x[at.y * width + at.x - 1];
            }
            for start in (0..width.min(9)).step_by(4) {
                if start + thread_id().x < width {
                    sum += x[at.y * width + start + thread_id().x];
                }
            }
            if image.flipped {
                sum += x[(at.x as i32 + image.shift as i32) as usize];
            }
            r[at.y] = sum;
        }
    )*};
}
on_a_grid!(grid_needed: "needed", grid_all: "all");

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_hosts_guard_covers_every_thread(
        shape in [1..4_usize, 1..4, 1..4, 1..3], lens in [1..9_usize, 1..70], victim in any::<prop::sample::Index>(),
        flipped: bool, shift in -2..3_i16, width in edges(), height in 0..7_u32,
    ) {
        let (image, grid) = (Image { flipped, shift, width, height }, Grid::new((shape[0], shape[1]), (shape[2], shape[3])));
        let (x, victim) = (upload(&Vec::from_iter(0..lens[1] as u32)), victim.index(shape.iter().product()));
        let (mut r, mut r_all) = (zeros(lens[0]), zeros(lens[0]));
        let needed = outcome(grid_needed(&mut r, &x, image, victim).launch(grid), &r);
        prop_assert_eq!(needed, outcome(grid_all(&mut r_all, &x, image, victim).launch(grid), &r_all));
    }
}

#[test]
fn the_hosts_guard_leaves_a_copy_without_index_checks() {
    let image = Image {
        flipped: false,
        shift: 0,
        width: 1,
        height: 1,
    };
    let (mut r, x) = (zeros(1), zeros(1));
    let checks = |source: kernscope::Result<String>| source.unwrap().contains(") KS_FAULT(");
    assert!(!checks(grid_needed(&mut r, &x, image, 0).cuda_source()));
    assert!(checks(
        grid_needed(&mut r, &x, image, 0).general().cuda_source()
    ));
}

#[test]
fn a_loop_whose_bounds_are_data_counts_past_31_bits() {
    #[kernel]
    fn sum(r: &mut [usize], x: &[u32], bounds: &[u32]) {
        let (start, end, mut total) = (bounds[0] as usize, bounds[1] as usize, 0);
        for i in (start..end).step_by(5) {
            total += i + x[i - start] as usize;
        }
        r[0] = total;
    }
    let (mut r, x) = (zeros(1), zeros(20));
    let source = sum(&mut r, &x, &x).cuda_source().unwrap();
    assert!(source.contains("for (i32 "), "{source}");
    for start in (0..30).map(|below| (1 << 31) - below).chain([0, !20]) {
        let bounds = upload(&[start, start + 17]);
        kernscope_suite::run(sum(&mut r, &x, &bounds), Grid::new(1, 1)).unwrap();
        assert_eq!(r.to_vec().unwrap(), [4 * start as usize + 30]);
    }
}

#[test]
fn an_index_too_long_to_analyse_keeps_its_check() {
    #[kernel]
    fn doubled(r: &mut [u32]) {
        if r.len() <= block_dim().x && thread_id().x < r.len() {
            let mut j = block_dim().x;
            j += j;
            j += j;
            j += j;
            j += j;
            j += j;
            j += j;
            j += j;
            r[j] = 7;
        }
    }
    let mut all = zeros::<u32>(4096);
    let fault = crate::fault(doubled(&mut all.view_mut(..4).unwrap()), Grid::new(1, 4));
    assert_eq!(
        fault.message,
        "index out of bounds: the len is 4 but the index is 512"
    );
    assert_eq!(all.to_vec().unwrap(), [0; 4096]);
}

#[test]
fn an_iteration_that_fails_leaves_the_later_ones_in_bounds() {
    #[kernel]
    #[allow(clippy::explicit_counter_loop)]
    fn counted(r: &mut [u32], x: &[u32]) {
        let mut j = 0;
        for k in 0..8 {
            r[2 * k - j] = x[x[k] as usize];
            j += 1;
        }
    }
    #[kernel]
    fn unchecked(r: &mut [u32], x: &[u32]) {
        for k in 1..8 {
            if k > 1 {
                // SAFETY: the iteration before has checked this index.
                unsafe { *r.get_unchecked_mut(x[k - 1] as usize) = 7 };
            }
            r[x[k] as usize] = 7;
        }
    }
    let (x, one) = (upload(&[1, 9, 9, 9, 1, 1, 1, 1]), Grid::new(1, 1));
    for case in 0..2 {
        let mut all = zeros::<u32>(16);
        let mut r = all.view_mut(..8).unwrap();
        let fault = match case {
            0 => crate::fault(counted(&mut r, &x), one),
            _ => crate::fault(unchecked(&mut r, &x), one),
        };
        assert_eq!(fault.index, Some(9), "{fault}");
        assert_eq!(all.to_vec().unwrap()[8..], [0; 8], "case {case}");
    }
}

#[test]
fn a_sum_too_long_for_a_polynomial_still_wraps() {
    #[device]
    fn four(x: &[u8]) -> i32 {
        x[0] as i32 + x[1] as i32 + x[2] as i32 + x[3] as i32
    }
    #[kernel]
    fn wraps(r: &mut [u32], x: &[u8], large: i32) {
        let twelve = |x: &[u8]| four(x) + four(&x[4..]) + four(&x[8..]);
        if twelve(x) + twelve(&x[12..]) + large < large {
            r[0] = 1;
        }
    }
    let (mut r, x) = (zeros(1), upload(&[1; 24]));
    let source = wraps(&mut r, &x, 0).cuda_source().unwrap();
    assert!(!source.contains("+ large"), "{source}");
    kernscope_suite::run(wraps(&mut r, &x, i32::MAX), Grid::new(1, 1)).unwrap();
    assert_eq!(r.to_vec().unwrap(), [1]);
}

#[test]
fn a_signed_index_wraps_round_in_32_bits() {
    #[kernel]
    fn left(r: &mut [u32], x: &[u32]) {
        let i = global_id().x;
        if i < r.len() {
            r[i] = x[(i as isize - 5).rem_euclid(x.len() as isize) as usize];
        }
    }
    let (mut r, x) = (zeros(7), upload(&[0, 1, 2]));
    let source = left(&mut r, &x).cuda_source().unwrap();
    assert!(
        source.contains("rem_euclid_i32") && !source.contains("rem_euclid_i64"),
        "{source}"
    );
    kernscope_suite::run(left(&mut r, &x), 7).unwrap();
    assert_eq!(r.to_vec().unwrap(), [1, 2, 0, 1, 2, 0, 1]);
}

#[test]
fn an_ordinary_launch_of_a_mirror_or_of_nth_gets_the_usual_version() {
    #[kernel]
    fn mirrored(r: &mut [u32], x: &[u32], width: usize) {
        let i = global_id().x;
        if let Some(row) = x.chunks_exact(width).nth(i) {
            let (at, last) = ((i as i32 * 3 - 2).abs(), x.len() as i32 - 1);
            r[i] = row.iter().sum::<u32>() * 10 + x[at.min(2 * last - at) as usize];
        }
    }
    let (mut r, x) = (zeros(3), upload(&[0, 1, 2, 3, 4, 5]));
    let (values, report) = kernscope::profile(|| {
        kernscope_suite::run(mirrored(&mut r, &x, 2), Grid::new(1, 32))?;
        r.to_vec()
    });
    assert_eq!(values.unwrap(), [12, 51, 94]);
    let own = (report.versions.iter()).find(|row| row.label.contains("mirrored") && row.calls > 0);
    assert_ne!(own.unwrap().version, "fitted");
    let source = mirrored(&mut r, &x, 2).cuda_source().unwrap();
    assert!(!source.contains(") KS_FAULT("), "{source}");
}
