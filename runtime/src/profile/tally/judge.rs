//! What the figures mean: one verdict, and the hints that matter.

use std::time::Duration;

use super::occupancy::count;
use crate::profile::report::{KernelRow, Report, Verdict};

pub fn verdict(report: &Report) -> Verdict {
    if report.kernels.is_empty() {
        return Verdict::NoLaunches;
    }
    let account = &report.account;
    let gpus = report.devices.iter().filter(|device| device.is_gpu);
    let mut gpu = gpus.map(|device| device.busy).max().unwrap_or_default();
    if report.kernels.iter().all(|row| row.time.count == 0) {
        // Without stamps, the waits are all that we know of the kernels.
        gpu = account.waiting;
    }
    // A GPU's time hides behind launches (a full queue blocks them) and waits, and then behind the
    // program's own code. Only what sticks out is theirs.
    let driving = account.launches + account.waiting;
    let candidates = [
        (Verdict::StartUp, account.start_up),
        (Verdict::Compile, account.compile),
        (Verdict::Allocation, account.allocation),
        (Verdict::Copy, account.copies),
        (Verdict::Trace, account.tracing),
        (Verdict::Launch, driving.saturating_sub(gpu)),
        (
            Verdict::Host,
            account.other.saturating_sub(gpu.saturating_sub(driving)),
        ),
        (Verdict::Kernel, gpu + account.cpu_kernels),
    ];
    let longest = candidates.into_iter().max_by_key(|&(_, time)| time);
    longest.map_or(Verdict::Host, |(verdict, _)| verdict)
}

/// A kernel is worth advice if it has a tenth of the kernels' time, and outlasts its launch.
fn matters(row: &KernelRow, all: Duration) -> bool {
    row.time.total >= all / 10 && row.time.mean >= Duration::from_micros(10)
}

pub fn hints(report: &Report, unstarted_profiler: Option<&str>) -> Vec<String> {
    let all = report.kernels.iter().map(|row| row.time.total).sum();
    let heavy = || report.kernels.iter().filter(|row| matters(row, all));

    let small_grid = heavy().find_map(|row| {
        let (device, blocks) = (&report.devices[row.device], count(row.shape?.blocks));
        (device.is_gpu && blocks <= device.processors as u64 * 3 / 4).then(|| {
            format!(
                "`{}` can use only {blocks} of the card's {} multiprocessors, since a block runs on \
                 one. Launch more blocks, smaller if need be.",
                row.label, device.processors
            )
        })
    });
    let spills = heavy().find(|row| row.spill_bytes > 0).map(|row| {
        format!(
            "`{}` runs out of registers and spills {} bytes a thread to memory. Keep fewer values \
             alive at once, or unroll less.",
            row.label, row.spill_bytes
        )
    });
    let profiler = unstarted_profiler.map(|name| {
        format!(
            "{name} is waiting for the program to start it, and so has recorded nothing. Wrap the \
             part to record in `kernscope::profile(|| ..)`, or leave out that option."
        )
    });
    [small_grid, spills, profiler]
        .into_iter()
        .flatten()
        .collect()
}
