//! The profile by line. Its counts are the same on every device, so these hold on a GPU too.

#[path = "../../benches/lines/patterns.rs"]
mod patterns;
#[path = "../../benches/lines/planted.rs"]
mod planted;

use kernscope::lines::{FindingKind, KernelLines, Line, set_kernels};
use kernscope::prelude::*;
use kernscope::tensor::Tensor;
use kernscope::tile::{Fragment, Matrix, hold};
use kernscope::{Error, Result};

use crate::browser::Browser;
use crate::child::{alone, has, program};
use crate::trace::records;

fn profiled(work: impl FnOnce(&Device) -> Result<()>) -> Vec<KernelLines> {
    set_kernels(&["all"]);
    work(&Device::open().unwrap()).unwrap();
    let report = kernscope::report();
    println!("{report}");
    assert_eq!(report.warnings, [""; 0]);
    report.lines
}

#[track_caller]
fn line<'a>(kernel: &'a KernelLines, text: &str) -> &'a Line {
    let number = include_str!("lines.rs")
        .lines()
        .position(|it| it.contains(text));
    let found = (kernel.lines.iter()).find(|it| Some(it.line as usize - 1) == number);
    found.unwrap_or_else(|| panic!("no {text:?} in {kernel:#?}"))
}

fn kinds(kernel: &KernelLines) -> Vec<FindingKind> {
    kernel.findings.iter().map(|it| it.kind).collect()
}

#[test]
fn sectors_and_wavefronts_follow_from_the_addresses() {
    alone(|| {
        use FindingKind::*;
        let kernels = profiled(|device| patterns::run(device, 64));
        // There are 128 warps' worth of elements, which fill 4 sectors each.
        for (label, sectors, wavefronts, found) in [
            ("copy", 128 * 8, 0, &[][..]),
            ("naive_transpose", 128 * (4 + 32), 0, &[Strided]),
            (
                "tiled_transpose<32>",
                128 * 8,
                128 * (1 + 32),
                &[BankConflict],
            ),
            ("tiled_transpose<33>", 128 * 8, 128 * 2, &[]),
            ("stencil", 62 * (2 * 5 * 4 + 2), 0, &[]),
            ("every_fourth", 32 * (16 + 4), 0, &[Strided]),
            ("vector_copy", 128 * 8, 0, &[]),
            ("tree_sum", 128 * 4 + 16, 16 * (8 + 3 * 12 + 1), &[]),
            ("thin_product", 128 * (2 * (1 + 4) + 4), 0, &[]),
        ] {
            let kernel = kernels.iter().find(|it| it.label == label).unwrap();
            let total = kernel.total();
            assert_eq!(
                (total.sectors, total.wavefronts),
                (sectors, wavefronts),
                "{label}"
            );
            assert_eq!(kinds(kernel), found, "{label}");
        }
        let stencil = &kernels[4];
        assert_eq!(
            (stencil.total().bytes, stencil.total().flops),
            (62 * 62 * 20, 62 * 62 * 4)
        );
        assert_eq!(stencil.distinct_bytes, (64 + 62) * 64 * 4);
        assert_eq!(
            (kernels[0].total().checks, kernels[5].total().checks),
            (0, 4096)
        );
    });
}

#[test]
fn a_planted_line_is_the_first_finding() {
    alone(|| {
        let kernels = profiled(|device| planted::run(device, 512));
        assert_eq!(kernels.len(), planted::KINDS.len());
        for (kernel, kind) in kernels.iter().zip(planted::KINDS) {
            let first = kernel.findings.first().map(|it| (it.kind, it.line));
            assert_eq!(first, Some((kind, planted::slow_line(kernel).unwrap())));
        }
    });
}

#[device]
fn bump(r: &mut [u32], i: usize) {
    r[i] += 1; // <b>&amp;</script>
}

#[kernel]
fn uneven(r: &mut [u32]) {
    let i = global_id().x;
    for k in 0..i % 4 {
        if k == 1 {
            continue;
        }
        bump(r, i);
    }
    bump(r, i);
    sync_threads(); // all
    atomic_add(&mut r[i], 10);
}

#[test]
fn a_warp_parts_at_branches_and_meets_again() {
    alone(|| {
        let kernels = profiled(|device| {
            let mut r = device.upload(&[0; 48])?;
            uneven(&mut r).launch(Grid::new(1, 48))?;
            assert_eq!(r.to_vec()?[..4], [11, 12, 12, 13]);
            Ok(())
        });
        let runs = |text| (line(&kernels[0], text).runs, line(&kernels[0], text).warps);
        assert_eq!(runs("if k == 1"), (12 * (1 + 2 + 3), 2 * 3));
        assert_eq!(runs("r[i] += 1"), (12 * (1 + 1 + 2) + 48, 2 * 2 + 2));
        assert_eq!(runs("&mut r[i], 10"), (48, 2));
        assert_eq!(line(&kernels[0], "// all").barriers, 2);
        assert_eq!(line(&kernels[0], "&mut r[i], 10").atomics, 48);
        let report = kernscope::report();
        assert_eq!((report.kernels.len(), report.kernels[0].calls), (1, 1));
        assert_eq!(report.copies.len(), 2);
    });
}

#[kernel]
fn chase(r: &mut [u32], next: &[u32]) {
    let mut at = global_id().x as u32;
    for _ in 0..64 {
        at = next[at as usize];
    }
    r[global_id().x] = at;
}

#[kernel]
fn in_doubles(r: &mut [f32]) {
    let v = r[global_id().x] as f64;
    r[global_id().x] = (v * v * 0.5 + v * 0.25 + 1.0) as f32;
}

#[kernel]
fn digit_sums(r: &mut [u32], base: u32) {
    let (mut rest, mut sum) = (r[global_id().x], 0);
    for _ in 0..16 {
        (rest, sum) = (rest / base, sum + rest % base);
    }
    r[global_id().x] = sum;
}

#[test]
fn checks_doubles_and_divisors_are_found() {
    alone(|| {
        let kernels = profiled(|device| {
            chase(&mut device.zeros(256)?, &device.zeros(256)?).launch(256)?;
            in_doubles(&mut device.zeros(256)?).launch(256)?;
            digit_sums(&mut device.zeros(256)?, 10).launch(256)
        });
        use FindingKind::*;
        let found = Vec::from_iter(kernels.iter().map(kinds));
        assert_eq!(found, [[HotCheck], [DoublePrecision], [Specialize]]);
        assert!(
            kernels[2].findings[0]
                .message
                .contains("#[kernel(specialize(base))]")
        );
    });
}

#[kernel]
fn blur(r: &mut [f32], x: &[f32], k: usize) {
    let i = global_id().x;
    r[i] = (0..k).map(|j| x[i + j]).sum();
}

#[kernel(specialize(k))]
fn known_blur(r: &mut [f32], x: &[f32], k: usize, weights: &Tensor<f32, 1>) {
    let i = global_id().x;
    let near: f32 = (0..k).map(|j| x[i + j]).sum();
    r[i] = (0..weights.shape()[0]).fold(near, |all, j| all * weights[[j]]);
}

#[test]
fn the_advice_to_specialize_names_a_parameter_and_ends_when_it_is_taken() {
    alone(|| {
        let kernels = profiled(|device| {
            let (mut r, x, weights) = (device.zeros(256)?, device.zeros(260)?, device.zeros(2)?);
            blur(&mut r, &x, 5).launch(256)?;
            known_blur(&mut r, &x, 5, &weights.tensor([2])?).launch(256)
        });
        let found = Vec::from_iter(kernels.iter().map(kinds));
        assert_eq!(found, [&[FindingKind::Specialize][..], &[]]);
        has(
            &kernels[0].findings[0].message,
            &["#[kernel(specialize(k))]"],
        );
    });
}

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Place {
    at: u32,
}

#[kernel]
fn powers(r: &mut [f32], place: Place) {
    let mut v = r[global_id().x];
    for _ in 0..3 {
        for _ in (0..=8).step_by(2) {
            v = v * v + 1.0;
        }
    }
    if v > 0.0 && thread_id().x == 0 {
        r[block_id().x * 64] = place.at as f32;
    }
}

#[test]
fn lines_count_their_own_runs_wherever_their_code_is_moved() {
    alone(|| {
        let kernels = profiled(|device| {
            powers(&mut device.zeros(128)?, Place { at: 1 }).launch(Grid::new(2, 64))
        });
        let inner = line(&kernels[0], "v * v + 1.0;");
        assert_eq!(
            (inner.runs, inner.warps, inner.flops),
            (128 * 15, 4 * 15, 128 * 30)
        );
        assert_eq!(line(&kernels[0], "= place.at").runs, 2);
    });
}

#[test]
fn launches_of_each_name_have_a_listing() {
    alone(|| {
        let kernels = profiled(|device| {
            let mut r = device.zeros(256 * 8)?;
            (0..5).try_for_each(|_| spread(&mut r, 1).named("near").launch(256))?;
            spread(&mut r, 8).named("far").launch(256)
        });
        let facts = |it: &KernelLines| (it.launches, it.counted_launches, it.total().sectors);
        let all = Vec::from_iter(kernels.iter().map(|it| (&*it.label, facts(it))));
        assert_eq!(
            all,
            [
                ("spread [near]", (5, 4, 4 * 32)),
                ("spread [far]", (1, 1, 256))
            ]
        );
    });
}

#[test]
fn a_source_file_that_does_not_match_is_left_out() {
    let program = program(two_kernels);
    let file = program.path(file!());
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    let folder = program.path("");
    let listing = |source: String| {
        std::fs::write(&file, source).unwrap();
        let package = ("CARGO_MANIFEST_DIR", folder.to_str().unwrap());
        program
            .run(&[("KERNSCOPE_LINES", "uneven"), package])
            .stderr
    };
    has(
        &listing(include_str!("lines.rs").into()),
        &["| fn bump(", "r[i] += 1;", "| fn uneven("],
    );
    let edited = listing(format!("\n{}", include_str!("lines.rs")));
    assert!(
        edited.contains("uneven by line") && !edited.contains("r[i]"),
        "{edited}"
    );
}

#[kernel]
fn spread(r: &mut [f32], step: usize) {
    r[global_id().x * step] = 1.0;
}

#[kernel]
fn long_loop(r: &mut [f32], rounds: usize) {
    for _ in 0..rounds {
        r[global_id().x] += 1.0;
    }
}

#[test]
fn large_and_many_launches_are_sampled() {
    alone(|| {
        let kernels = profiled(|device| {
            let mut r = device.zeros(1 << 20)?;
            (0..6).try_for_each(|_| spread(&mut r, 1).launch(256))?;
            long_loop(&mut r, 64).launch(1 << 18)?;
            assert_eq!(r.to_vec()?[256], 64.0);
            Ok(())
        });
        assert_eq!(kernels[0].total().sectors, 4 * 32);
        assert_eq!(kernels[1].total().sectors, (1 << 15) * 2 * 64);
        let report = kernscope::report().to_string();
        has(
            &report,
            &["a sample of 4 of 6 launches", "scaled up from a sample of"],
        );
    });
}

#[test]
fn a_fault_is_the_launchs_own() {
    alone(|| {
        let kernels = profiled(|device| {
            let mut r = device.zeros(8)?;
            spread(&mut r, 1).launch(256)?;
            assert!(matches!(device.synchronize(), Err(Error::Fault { .. })));
            device.synchronize()
        });
        assert_eq!((kernels.len(), kernscope::report().faults), (0, 1));
    });
}

#[test]
fn a_gpus_forms_compile_with_no_gpu() {
    alone(|| {
        set_kernels(&["all"]);
        let device = Device::cpu().unwrap();
        let (mut r, mut floats) = (device.zeros(1).unwrap(), device.zeros(1).unwrap());
        kernscope_suite::compiles(&uneven(&mut r));
        kernscope_suite::compiles(&chase(&mut r, &device.zeros(1).unwrap()).general());
        match neighbours(&mut floats).compile("sm_80") {
            Err(Error::Unavailable { message, .. }) => kernscope_suite::Tool::Nvrtc.skip(message),
            cubin => {
                let cubin = cubin.unwrap();
                // The tile, and what `block_sum` needs.
                assert_eq!((cubin.shared_bytes(), cubin.spill_bytes()), (256 + 144, 0));
                assert!(
                    matches!(cubin.registers(), Some(4..=32)),
                    "{:?}",
                    cubin.registers()
                );
            }
        }
    });
}

#[kernel(block = 64)]
fn neighbours(r: &mut [f16]) {
    let (mut tile, t) = (shared::<f32, 64>(), thread_id().x);
    for _ in 0..r.len() / 64 {
        tile[t] = r[t].to_f32();
        sync_threads();
        r[t] = f16::from_f32(block_sum(tile[t ^ 1].exp()));
    }
}

fn two_kernels() {
    let step = std::env::var("STEP").map_or(1, |it| it.parse().unwrap());
    let device = Device::open().unwrap();
    spread(&mut device.zeros(256 * 8).unwrap(), step)
        .launch(256)
        .unwrap();
    uneven(&mut device.zeros(32).unwrap())
        .launch(Grid::new(1, 32))
        .unwrap();
}

#[test]
fn only_the_named_kernels_are_profiled() {
    let program = program(two_kernels);
    assert!(!program.run(&[]).stderr.contains("by line"));
    let outcome = program.run(&[
        ("KERNSCOPE_LINES", "spread, sprad"),
        ("KERNSCOPE_TRACE", "run.jsonl"),
        ("STEP", "8"),
    ]);
    assert!(!outcome.stderr.contains("uneven by line"));
    let parts = [
        "names `sprad`",
        "spread by line",
        "256 100% 256 8.0x >",
        "1. ",
        "strided access",
    ];
    has(&outcome.stderr, &parts);
    let lines = records(&program.read("run.jsonl"), "line");
    let sectors = Vec::from_iter(lines.iter().filter_map(|it| it["sectors"].as_u64()));
    assert_eq!(sectors, [256]);
    let work = records(&program.read("run.jsonl"), "work");
    assert_eq!(
        work.iter().filter(|it| it["activity"] == "lines").count(),
        1
    );
}

#[cfg(feature = "cli")]
#[test]
fn the_command_reports_and_compares_the_counts() {
    use crate::command::{command_or_program, kernscope};
    let program = program(|| match std::env::var_os("ARGUMENTS") {
        Some(_) => command_or_program(),
        None => two_kernels(),
    });
    let run = |log, step| {
        program.run(&[
            ("KERNSCOPE_LINES", "all"),
            ("KERNSCOPE_TRACE", log),
            ("STEP", step),
        ])
    };
    let (_, live) = (run("old.jsonl", "1"), run("new.jsonl", "8"));
    let listing = &live.stderr[live.stderr.find("spread by line").unwrap()..];
    assert!(
        kernscope(&program, "report new.jsonl", 0)
            .stdout
            .contains(listing.trim_end())
    );
    let worse = kernscope(&program, "diff old.jsonl new.jsonl", 1).stdout;
    has(
        &worse,
        &[
            "Of 2 kernels counted by line, 1 with",
            "spread sectors 32 256 +700.0% MORE",
        ],
    );
    has(
        &kernscope(&program, "diff new.jsonl old.jsonl", 0).stdout,
        &["fewer"],
    );
}

#[test]
fn the_page_shows_the_source_as_text() {
    let program = program(two_kernels);
    program.run(&[
        ("KERNSCOPE_LINES", "all"),
        ("KERNSCOPE_TRACE", "run.html"),
        ("STEP", "8"),
    ]);
    let Some(mut browser) = Browser::start(&program) else {
        return;
    };
    browser.load(&program, "run.html");
    let text = browser.text("#lines");
    has(
        &text,
        &["spread by line", "strided access", "uneven by line"],
    );
    // A GPU host may not have the source.
    if kernscope_suite::root().join(file!()).exists() {
        has(&text, &["r[i] += 1; // <b>&amp;</script>"]);
    }
    let [left, _, right, _] = browser.place(".found .heat i");
    assert!(right - left > 10.0);
}

#[cfg(feature = "cli")]
#[test]
fn a_gpus_log_is_placed_against_its_limits() {
    use crate::command::{command_or_program, kernscope};
    let program = program(command_or_program);
    let old = include_str!("data/version-1.jsonl");
    let old = old.replace(
        "\"peak_bandwidth\"",
        "\"peak_flops\":50000000000000,\"peak_bandwidth\"",
    );
    let peak = records(&old, "device")[0]["gpu"]["peak_bandwidth"]
        .as_u64()
        .unwrap();
    let (start, end) = old.trim_end().rsplit_once('\n').unwrap();
    let added = format!(
        r#"{{"type":"counted","kernel":0,"threads":32,"warps":1,"sampled_warps":1,"distinct_bytes":{},"plain":1000000,"timing":1020000,"counting":3000000}}
{{"type":"line","kernel":0,"file":"a.rs","line":7,"flops":5000000000,"cycles":1}}
{{"type":"line","kernel":0,"file":"a.rs","line":8,"cycles":3}}"#,
        peak * 8 / 10_000
    );
    program.write("run.jsonl", format!("{start}\n{added}\n{end}\n"));
    let report = kernscope(&program, "report run.jsonl", 0).stdout;
    let limits = [
        "Memory-bound",
        "80% of the peak",
        "5.00 TFLOP/s is 10%",
        "3.0 times",
        "timing 1.02",
    ];
    has(&report, &["a.rs", "7 25% |", "8 75% |"]);
    has(&report, &limits);
    kernscope(&program, "export run.jsonl run.html", 0);
    if let Some(mut browser) = Browser::start(&program) {
        browser.load(&program, "run.html");
        has(&browser.text("#lines"), &limits);
        let ([left, top, right, bottom], dot) = (
            browser.place(".roofline"),
            browser.place(".roofline circle"),
        );
        assert!(left < dot[0] && dot[2] < right && top < dot[1] && dot[3] < bottom);
    }
}

/// The mock driver runs no instruments, but it shows any work that is out of order.
#[test]
fn a_gpus_instrumented_runs_are_undone_and_in_no_table() {
    let program = program(|| {
        let kernels = profiled(|device| {
            let (mut r, x) = (device.zeros(8)?, device.upload(&[1; 8])?);
            (0..2).try_for_each(|_| accumulate(&mut r, &x).launch(8))?;
            assert_eq!(r.to_vec()?, [2; 8]);
            Ok(())
        });
        assert_eq!(
            (&*kernels[0].device, kernels[0].counted_launches),
            ("gpu:0", 2)
        );
        assert!(!kernels[0].plain_time.is_zero() && !kernels[0].timing_time.is_zero());
        let report = kernscope::report();
        assert_eq!((report.kernels.len(), report.kernels[0].calls), (1, 2));
        assert_eq!(
            Vec::from_iter(report.copies.iter().map(|it| it.calls)),
            [1, 1]
        );
    });
    crate::sandbox::succeeds(&mut program.0.mocked());
}

#[kernel]
fn accumulate(r: &mut [u32], x: &[u32]) {
    for i in grid_stride(r.len()) {
        r[i] += x[i];
    }
}

#[kernel(block = 128)]
fn squared(r: &mut Tensor<f32, 2>, x: &Matrix<f16, 64, 64>) {
    let mut square = Fragment::<f32, 64, 64>::zero();
    hold(x.tile([0, 0]), |x| {
        square.add_product(x, x);
    });
    square.store(r, [0, 0]);
}

#[test]
fn the_costs_of_tiles_go_to_the_lines_that_call_the_library() {
    alone(|| {
        let kernels = profiled(|device| {
            let (mut r, x) = (device.zeros(64 * 64)?, device.zeros(64 * 64)?);
            squared(&mut r.tensor_mut([64, 64])?, &x.tensor([64, 64])?).launch(128)
        });
        let of = |text| line(&kernels[0], text);
        assert_eq!(of("hold(x.tile").sectors, 64 * 64 * 2 / 32);
        assert_eq!(of("square.add_product").tensor_flops, 2 * 64 * 64 * 64);
        assert_eq!(of("square.store").bytes, 64 * 64 * 4);
        assert_eq!(kernels[0].total().local_accesses, 0);
        assert!(kernels[0].lines.iter().all(|it| it.file == file!()));
    });
}
