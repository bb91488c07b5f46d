//! Random programs, each run on the host and in a kernel. See docs/testing.md.

mod expressions;
mod generator;
mod indices;
mod loops;
mod places;
#[allow(dead_code, reason = "the generated crate uses it")]
mod prelude;
mod regressions;
mod statements;
mod types;

use std::env;
use std::fs;
use std::path::Path;
use std::process::Command;

const QUICK_SEEDS: &str = "0..60";
const PROGRAMS_A_CRATE: usize = 300;
const PROGRAMS_A_KERNEL: usize = 10;
/// Every so many seeds also make an index kernel, which is compiled three times.
const SEEDS_AN_INDEX_KERNEL: usize = 2;

#[test]
fn random_programs_agree_with_rustc() {
    let range = env::var("KERNSCOPE_TEST_SEEDS").unwrap_or(QUICK_SEEDS.into());
    let bounds = range
        .split_once("..")
        .map(|(start, end)| (start.parse(), end.parse()));
    let Some((Ok(start), Ok(end))) = bounds else {
        panic!("KERNSCOPE_TEST_SEEDS is {range:?}; expected a range such as 0..5000");
    };
    let within_limits = |seed: &u64| nesting(&generator::program(*seed)) < MAX_NESTING;
    let seeds: Vec<u64> = (start..end).filter(within_limits).collect();
    let crates = seeds.chunks(PROGRAMS_A_CRATE);
    let failed: Vec<_> = crates
        .filter(|seeds| !passes(&source(seeds)))
        .map(|seeds| seeds[0]..=seeds[seeds.len() - 1])
        .collect();
    assert!(
        failed.is_empty(),
        "seeds among {failed:?} fail; see docs/testing.md"
    );
}

/// A rare seed nests its indices past the language's limit, and is left out.
const MAX_NESTING: i32 = 60;

fn nesting(text: &str) -> i32 {
    let depths = text.chars().scan(0, |depth, c| {
        *depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

fn source(seeds: &[u64]) -> String {
    let mut text =
        "#![allow(warnings, unconditional_panic, arithmetic_overflow, overflowing_literals)]\n\
                    mod prelude;\nuse prelude::*;\n\n"
            .to_owned();
    let mut batches = String::new();
    for (index, seeds) in seeds.chunks(PROGRAMS_A_KERNEL).enumerate() {
        let (mut arms, mut programs) = (String::new(), String::new());
        for &seed in seeds {
            text += &generator::program(seed);
            arms += &format!("{seed} => p{seed}(&mut h, x, out, n, m, w, a, f),\n");
            programs += &format!("({seed}, p{seed}), ");
        }
        text += &format!(
            "#[kernel]\nfn batch{index}(seed: u64, r: &mut [u64], x: &[i32], out: &mut [i32], \
             n: usize, m: usize, w: u64, a: i32, f: f32) {{\n\
             let mut h = 0;\nmatch seed {{\n{arms}_ => {{}}\n}}\nr[0] = h;\n}}\n\n"
        );
        batches += &format!(
            "(&[{programs}], |seed, r, x, out, i| \
             start(batch{index}(seed, r, x, out, i.n, i.m, i.w, i.a, i.f), i)),\n"
        );
    }
    let mut pairs = String::new();
    for &seed in seeds.iter().step_by(SEEDS_AN_INDEX_KERNEL) {
        let launches = ["needed", "all"].map(|checks| {
            text += &format!(
                "#[kernel(checks = {checks:?})]\nfn q{seed}_{checks}(r: &mut [usize], x: &[u32], \
                 chosen: &[usize], n: usize, m: usize, w: usize, d: i32) {{\n{}\n}}\n\n",
                indices::body(seed)
            );
            format!(
                "|r, i| q{seed}_{checks}(r, &i.x, &i.chosen, i.n, i.m, i.w, i.d).launch(i.grid)"
            )
        });
        pairs += &format!("({seed}, [{}]),\n", launches.join(", "));
    }
    format!(
        "{text}fn main() -> std::process::ExitCode {{\n\
         use kernscope_suite::programs::{{compare, start}};\n\
         assert!(kernscope_suite::indices::agree(&[\n{pairs}]));\n\
         compare(&[\n{batches}])\n}}\n"
    )
}

/// Builds a crate in the target folder, whose dependencies it shares, and runs it.
fn passes(source: &str) -> bool {
    let (root, scratch) = (
        Path::new(env!("CARGO_MANIFEST_DIR")),
        Path::new(env!("CARGO_TARGET_TMPDIR")),
    );
    let (folder, target) = (scratch.join("programs"), scratch.parent().unwrap());
    let manifest = format!(
        r#"[workspace]

[package]
name = "random-programs"
edition = "2024"

[dependencies]
kernscope = {{ path = {:?} }}
kernscope-suite = {{ path = {root:?} }}

[profile.dev]
debug = "line-tables-only"

[profile.dev.package]
# The host may borrow an instance of a generic function from these, and that must wrap too.
kernscope = {{ overflow-checks = false }}
kernscope-suite = {{ overflow-checks = false }}
random-programs = {{ overflow-checks = false, debug = false, incremental = false, strip = true }}
"#,
        root.join("runtime"),
    );
    fs::create_dir_all(folder.join("src")).unwrap();
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    fs::write(folder.join("src/prelude.rs"), include_str!("prelude.rs")).unwrap();
    fs::write(folder.join("src/main.rs"), source).unwrap();

    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["build", "--quiet", "--offline", "--target-dir"])
        .arg(target);
    if env::var_os("KERNSCOPE_TEST_SANITIZER").is_some() {
        // A build script that sees another compiler than before runs again.
        cargo.env_remove("CC").env_remove("HOST_CC");
    }
    let mut programs = Command::new(target.join("debug/random-programs"));
    cargo.current_dir(&folder).status().unwrap().success() && programs.status().unwrap().success()
}
