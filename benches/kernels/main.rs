//! Checked, timed Rust kernels against the same algorithms in hand-written CUDA C.

#[path = "../bare/mod.rs"]
mod bare;
mod cooperative;
mod dense;
mod irregular;
mod race;
mod streaming;
mod suite;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use kernscope::{Cache, Device, Log, Result};
use suite::{Mode, Suite};

const USAGE: &str = "usage: cargo bench --bench kernels -- [--emit FOLDER] [NAME...]
  NAME           run only the kernels whose names contain it
  --emit FOLDER  run nothing; write both sides' CUDA C and sm_90 cubins there (needs no GPU)";

type Entry = fn(&Suite) -> Result<Option<race::Times>>;

/// Each name is that of the function in its CUDA C.
macro_rules! entries {
    ($($module:ident::$function:ident: $name:literal,)*) => {
        &[$(($name, include_str!(concat!("cuda/", $name, ".cu")), $module::$function)),*]
    };
}

const KERNELS: &[(&str, &str, Entry)] = entries![
    streaming::run_add: "add",
    streaming::run_saxpy: "saxpy",
    streaming::run_half: "half_operations",
    streaming::run_transpose: "transpose",
    streaming::run_stencil: "stencil",
    cooperative::run_reduction: "reduction",
    cooperative::run_scan: "scan",
    cooperative::run_softmax: "softmax",
    cooperative::run_layer_norm: "layer_norm",
    dense::run_naive: "matmul_naive",
    dense::run_tiled: "matmul_tiled",
    dense::run_n_body: "n_body",
    irregular::run_histogram: "histogram",
    irregular::run_sparse: "sparse_product",
];

fn main() -> ExitCode {
    run().map_or_else(
        |message| {
            eprintln!("{message}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<(), Box<dyn std::error::Error>> {
    let (mut arguments, mut names, mut folder) = (env::args().skip(1), Vec::new(), None);
    while let Some(argument) = arguments.next() {
        match &*argument {
            "--bench" => {}
            "--emit" => {
                let path = arguments.next().filter(|path| !path.starts_with("--"));
                folder = Some(PathBuf::from(path.ok_or(USAGE)?));
            }
            flag if flag.starts_with('-') => return Err(USAGE.into()),
            _ => names.push(argument),
        }
    }
    let chosen = |name: &str| names.is_empty() || names.iter().any(|part| name.contains(part));
    if !KERNELS.iter().any(|kernel| chosen(kernel.0)) {
        let all: Vec<_> = KERNELS.iter().map(|kernel| kernel.0).collect();
        return Err(format!("no kernel has such a name; there are {}", all.join(", ")).into());
    }

    // The baseline borrows the NVRTC that a cache miss loads.
    kernscope::set_cache(Cache::off());
    // Launches are still timed, which is the default, and only the lines are left out.
    if env::var_os("KERNSCOPE_LOG").is_none() {
        kernscope::set_log(Log::Off);
    }
    let device = if folder.is_some() {
        Device::cpu()?
    } else {
        Device::open()?
    };
    let mode = match folder {
        Some(folder) => {
            fs::create_dir_all(&folder)?;
            Mode::Emit(folder)
        }
        None if device.is_gpu() => Mode::Race(bare::Driver::current()),
        None => Mode::Check,
    };

    let mut table = match &mode {
        Mode::Race(driver) => Some(race::Table::start(device.name(), driver)),
        _ => None,
    };
    for &(name, source, entry) in KERNELS.iter().filter(|kernel| chosen(kernel.0)) {
        let times = entry(&Suite::new(name, source, &device, &mode))?;
        match (&mut table, times, &mode) {
            (Some(table), Some(times), _) => table.row(name, times),
            (.., Mode::Emit(_)) => println!("{name:<18}written"),
            _ => println!("{name:<18}right, at a small size on the CPU device"),
        }
    }
    table.inspect(race::Table::finish);
    if matches!(mode, Mode::Check) {
        if chosen("add") {
            streaming::add_on_the_cpu(&device)?;
        }
        println!("NOT RUN: the comparison with CUDA C needs a GPU");
    }
    Ok(())
}
