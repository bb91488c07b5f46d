//! What `#[kernel]` adds to a debug build: a crate of 100 kernels, against the same bodies as plain
//! functions. Needs cargo and no GPU: `cargo bench --bench rebuild`.

mod bodies;

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs, mem};

const KERNELS: usize = 100;
const ROUNDS: usize = 3;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    if !root.join("runtime").is_dir() || Command::new(env!("CARGO")).arg("-V").output().is_err() {
        println!("NOT RUN: this benchmark needs cargo and the checkout");
        return Ok(());
    }
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rebuild");
    fs::create_dir_all(project.join("src/bin"))?;
    fs::copy(root.join("Cargo.lock"), project.join("Cargo.lock"))?;
    let manifest = format!(
        "[package]\nname = \"rebuild\"\nedition = \"2024\"\n\n[workspace]\n\n\
         [dependencies]\nkernscope = {{ path = {:?} }}\n",
        root.join("runtime")
    );
    fs::write(project.join("Cargo.toml"), manifest)?;

    println!("CPU seconds for {KERNELS} kernels, least of {ROUNDS} builds");
    println!(
        "{:24}{:>8}{:>9}{:>14}",
        "", "plain", "kernels", "2 x plain + 2"
    );
    for change in [Change::Everything, Change::OneBody, Change::OneLineAdded] {
        let plain = rebuild(&project, "plain", change)?.as_secs_f64();
        let kernels = rebuild(&project, "kernels", change)?.as_secs_f64();
        let limit = 2.0 * plain + 2.0;
        let verdict = if kernels < limit { "met" } else { "MISSED" };
        println!(
            "{:24}{plain:8.2}{kernels:9.2}{limit:14.2}  {verdict}",
            change.name()
        );
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    /// The incremental cache is gone.
    Everything,
    OneBody,
    /// A line at the top of the file moves every kernel.
    OneLineAdded,
}

impl Change {
    fn name(self) -> &'static str {
        match self {
            Change::Everything => "from scratch",
            Change::OneBody => "one body edited",
            Change::OneLineAdded => "a line added above all",
        }
    }
}

/// The least time that `program` takes to build again after a change.
fn rebuild(project: &Path, program: &str, change: Change) -> Result<Duration> {
    let mut least = Duration::MAX;
    // The first round builds the dependencies, and fills the incremental cache.
    for round in 0..=ROUNDS {
        let (edit, lines) = match change {
            Change::OneLineAdded => (0, round),
            _ => (round, 0),
        };
        let source = "\n".repeat(lines) + &bodies::program(KERNELS, program == "kernels", edit);
        fs::write(project.join(format!("src/bin/{program}.rs")), source)?;
        let incremental = project.join("target/debug/incremental");
        if change == Change::Everything && incremental.exists() {
            fs::remove_dir_all(incremental)?;
        }

        let before = cpu_time_of_children();
        let build = Command::new(env!("CARGO"))
            .args([
                "build",
                "--offline",
                "--target-dir",
                "target",
                "--bin",
                program,
            ])
            .env("CARGO_INCREMENTAL", "1")
            .current_dir(project)
            .output()?;
        if !build.status.success() {
            eprintln!("{}", String::from_utf8_lossy(&build.stderr));
            return Err(format!("`{program}` didn't build").into());
        }
        if round > 0 {
            least = least.min(cpu_time_of_children().saturating_sub(before));
        }
    }
    Ok(least)
}

fn cpu_time_of_children() -> Duration {
    // SAFETY: `rusage` is plain integers, which the call fills in.
    let usage = unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let duration =
        |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}
