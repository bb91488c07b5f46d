//! `kernscope diff`, on logs whose truth is known.

use crate::child::{Program, has, program};
use crate::command::{command_or_program, kernscope, made_up};

/// What `diff` prints for two logs, once it has ended with this status.
#[track_caller]
fn diff(program: &Program, old: &str, new: &str, status: i32) -> String {
    program.write("old.jsonl", old);
    program.write("new.jsonl", new);
    kernscope(program, "diff old.jsonl new.jsonl", status).stdout
}

fn one_kernel(durations: &[u64]) -> String {
    made_up(&[("add", 512, durations)])
}

/// What a clock with this step reads for a kernel that starts at scattered moments.
fn readings(nanos: u64, step: u64, count: usize, seed: u64) -> Vec<u64> {
    let mut state = seed;
    let read = |_| {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        ((state >> 33) % step + nanos) / step * step
    };
    (0..count).map(read).collect()
}

/// The log with a member added to each launch, by its place.
fn with_member(log: &str, member: impl Fn(usize) -> String) -> String {
    let mut launches = 0..;
    let line = |line: &str| match line.strip_prefix(r#"{"type":"launch","#) {
        Some(rest) => format!(
            "{{\"type\":\"launch\",{},{rest}\n",
            member(launches.next().unwrap())
        ),
        None => format!("{line}\n"),
    };
    log.lines().map(line).collect()
}

/// Nine short launches to each long one.
fn mixed(short: u64, long: u64) -> String {
    one_kernel(&Vec::from_iter(
        (0..100).map(|n| n + if n % 10 == 9 { long } else { short }),
    ))
}

fn sized(log: &str) -> String {
    with_member(log, |n| {
        format!(
            "\"buffer_bytes\":{}",
            if n % 10 == 9 { 1_000_000 } else { 8000 }
        )
    })
}

#[test]
fn diff_fails_only_for_a_slowdown_beyond_the_noise() {
    let program = program(command_or_program);
    let noisy = [10_000, 14_000, 20_000, 26_000, 30_000];
    program.write(
        "old.jsonl",
        made_up(&[
            ("steady", 512, &[10_000; 5]),
            ("noisy", 512, &noisy),
            ("gone", 1, &[9]),
        ]),
    );
    program.write(
        "new.jsonl",
        made_up(&[
            ("steady", 256, &[11_000; 6]),
            ("noisy", 512, &noisy.map(|time| time + 4000)),
        ]),
    );
    program.write("once.jsonl", made_up(&[("steady", 512, &[99_000])]));

    let expected = [
        "Of 2 kernels, 1 slower and 0 faster",
        "noisy 512x256 20.0 us 24.0 us +20.0% 60% same",
        "steady 256x256 10.0 us 11.0 us +10.0% 0.3% SLOWER",
        "steady: grid 512x256 -> 256x256, calls 5 -> 6",
        "gone 1x256: only in the old run",
    ];
    has(
        &kernscope(&program, "diff old.jsonl new.jsonl", 1).stdout,
        &expected,
    );
    has(
        &kernscope(&program, "diff new.jsonl old.jsonl", 0).stdout,
        &["0 slower and 1 faster"],
    );
    kernscope(&program, "diff old.jsonl new.jsonl --threshold 15", 0);
    has(
        &kernscope(&program, "diff old.jsonl once.jsonl", 2).stderr,
        &["nothing to compare"],
    );
}

#[test]
fn a_change_to_all_of_a_kernels_rows_is_told_once() {
    let old = made_up(&[("add", 512, &[9000; 5]), ("add", 64, &[4000; 5])]);
    let new = old.replace(r#""registers":32"#, r#""registers":40"#);
    let text = diff(&program(command_or_program), &old, &new, 0);
    has(&text, &["Of 2 kernels"]);
    assert_eq!(text.matches("registers 32 -> 40").count(), 1, "{text}");
}

#[test]
fn equal_runs_pass_on_a_coarse_clock() {
    let program = program(command_or_program);
    for (step, count) in [(1024, 5), (1024, 12), (1024, 1000), (1000, 100)] {
        let log = |seed: u64| {
            let runs = Vec::from_iter((0..50).map(|n| {
                (
                    format!("k{n}"),
                    readings(400 + 60 * n, step, count, seed + 2 * n),
                )
            }));
            made_up(&Vec::from_iter(
                runs.iter().map(|(name, times)| (&**name, 1, &times[..])),
            ))
        };
        has(
            &diff(&program, &log(0), &log(1), 0),
            &["Of 50 kernels, 0 slower and 0 faster"],
        );
    }
    diff(&program, &one_kernel(&[0; 5]), &one_kernel(&[1024; 5]), 0);
}

#[test]
fn many_launches_show_a_change_of_less_than_a_coarse_step() {
    let program = program(command_or_program);
    for step in [1000, 1024] {
        let [old, new] = [2600, 3500].map(|nanos| one_kernel(&readings(nanos, step, 1000, nanos)));
        has(
            &diff(&program, &old, &new, 1),
            &["add 512x256 2.", " us 3.", "SLOWER mean"],
        );
        has(&diff(&program, &new, &old, 0), &["faster mean"]);
    }
    let mut stalled = readings(2600, 1024, 1000, 1);
    stalled[..20].fill(1024 * 1000);
    diff(
        &program,
        &one_kernel(&readings(2600, 1024, 1000, 2)),
        &one_kernel(&stalled),
        0,
    );
}

#[test]
fn one_step_of_a_fine_clock_is_noise_and_two_are_not() {
    let program = program(command_or_program);
    for (nanos, status) in [(416, 0), (448, 1)] {
        diff(
            &program,
            &one_kernel(&[384; 1000]),
            &one_kernel(&[nanos; 1000]),
            status,
        );
    }
}

#[test]
fn each_size_is_judged_by_itself() {
    let program = program(command_or_program);
    let (old, new) = (sized(&mixed(5000, 90_000)), sized(&mixed(5000, 100_000)));
    has(
        &diff(&program, &old, &new, 1),
        &[
            "add 512x256 1.00 MB",
            "SLOWER",
            "add 512x256 8.00 kB",
            "same",
        ],
    );
}

#[test]
fn a_few_long_launches_are_judged_even_in_a_log_that_has_no_sizes() {
    let program = program(command_or_program);
    let old = mixed(5000, 90_000);
    has(
        &diff(&program, &old, &mixed(5000, 180_000), 1),
        &[" us 180 us", "SLOWER slowest"],
    );
    has(
        &diff(&program, &old, &sized(&mixed(5000, 180_000)), 1),
        &["(all)", "SLOWER slowest"],
    );
    has(
        &diff(&program, &old, &mixed(6000, 40_000), 1),
        &["5.0", " us 6.0", "SLOWER"],
    );
    diff(&program, &old, &sized(&mixed(5000, 100_000)), 0);
}

#[test]
fn launches_that_have_been_given_names_are_still_compared() {
    let program = program(command_or_program);
    let names = r#"{"type":"name","id":1,"name":"q"}
{"type":"name","id":2,"name":"k"}
{"type":"kernel""#;
    let new = one_kernel(&[7001; 10]).replace(r#"{"type":"kernel""#, names);
    let new = with_member(&new, |n| format!("\"name\":{}", 1 + n % 2));
    has(
        &diff(&program, &one_kernel(&[5001; 10]), &new, 1),
        &["add 512x256 (all)", "SLOWER"],
    );
    has(&diff(&program, &new, &new, 0), &["Of 2 kernels", "add [q]"]);
}

#[test]
fn sizes_with_too_few_launches_each_are_judged_together() {
    let program = program(command_or_program);
    let log = |nanos| {
        with_member(&one_kernel(&[nanos; 10]), |n| {
            format!("\"bytes\":{}", 1 << n)
        })
    };
    has(
        &diff(&program, &log(5001), &log(7001), 1),
        &["(all)", "SLOWER"],
    );
}
