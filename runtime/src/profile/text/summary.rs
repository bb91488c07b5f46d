//! The summary: an account of the wall time, a verdict, the tables, and hints.

use std::fmt;

use super::units::{counted, share, time};
use super::{has_colour, painted, tables, wrapped};
use crate::profile::Log;
use crate::profile::report::{Code, Report, Verdict};

#[derive(Clone, Copy, Default)]
pub struct Style {
    pub colour: bool,
    /// Whether long tables and lists are given whole.
    pub every_row: bool,
    /// Whether to leave out the warnings, which the log has shown already.
    pub warned: bool,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let style = Style {
            every_row: f.alternate(),
            ..Style::default()
        };
        f.write_str(summary(self, style).trim_end())
    }
}

pub fn summary_at_exit(report: &Report, level: Log) -> String {
    let colour = has_colour(&std::io::stderr());
    let style = Style {
        colour,
        every_row: level > Log::Summary,
        warned: true,
    };
    format!("\n{}", summary(report, style))
}

pub fn summary(report: &Report, style: Style) -> String {
    let paragraph = |text: &str, code: &str| {
        painted(&wrapped(text), code, style.colour && !code.is_empty()) + "\n"
    };
    let mut out = String::new();
    if !report.complete {
        out += &paragraph(
            "incomplete: the program was killed or is still running, or the log was cut short.",
            "33",
        );
    }
    out += &paragraph(&account(report), "");
    if let Some(busy) = busy(report) {
        out += &paragraph(&busy, "");
    }
    out += &paragraph(&verdict(report), "1");
    if style.every_row || report.kernels.is_empty() {
        out.extend(never_ran(report, style).map(|text| paragraph(&text, "")));
    }
    out += &tables::tables(report, style);

    let warnings = report.warnings.iter().filter(|_| !style.warned);
    let notes: Vec<_> = (untimed(report).into_iter())
        .chain(warnings.map(|warning| format!("warning: {warning}")))
        .chain(report.hints.iter().map(|hint| format!("hint: {hint}")))
        .map(|note| paragraph(&note, "33"))
        .collect();
    if !notes.is_empty() {
        out += &format!("\n{}", notes.concat());
    }
    out
}

fn account(report: &Report) -> String {
    let account = &report.account;
    let parts = [
        ("start-up", account.start_up),
        ("compile", account.compile),
        ("allocation", account.allocation),
        ("copies", account.copies),
        ("launches", account.launches),
        ("kernels", account.cpu_kernels),
        ("waiting", account.waiting),
        ("your\u{a0}code", account.other),
    ];
    let parts = parts
        .iter()
        .filter(|(_, spent)| *spent > report.wall / 2000);
    let parts: Vec<_> = parts
        .map(|(name, spent)| format!("{name}\u{a0}{}", share(*spent, report.wall)))
        .collect();
    let threads = if account.several_threads {
        ", summed over threads"
    } else {
        ""
    };
    format!("wall {}: {}{threads}.", time(report.wall), parts.join(", "))
}

fn busy(report: &Report) -> Option<String> {
    let used = report
        .devices
        .iter()
        .filter(|device| !device.busy.is_zero());
    let sentences = used.map(|device| {
        let name = match device.is_gpu {
            true if report.devices.iter().filter(|other| other.is_gpu).count() > 1 => &device.label,
            true => "The GPU",
            false => "The CPU device",
        };
        let (busy, idle) = (device.busy, report.wall.saturating_sub(device.busy));
        format!(
            "{name} was busy for {} ({}) and idle for {}.",
            time(busy),
            share(busy, report.wall),
            time(idle)
        )
    });
    Some(sentences.collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Verdict::NoLaunches => "No launches",
            Verdict::StartUp => "Start-up-bound",
            Verdict::Compile => "Compile-bound",
            Verdict::Allocation => "Allocation-bound",
            Verdict::Copy => "Copy-bound",
            Verdict::Launch => "Launch-bound",
            Verdict::Kernel => "Kernel-bound",
            Verdict::Host => "Host-bound",
        })
    }
}

fn verdict(report: &Report) -> String {
    let account = &report.account;
    let Some(top) = report.kernels.first() else {
        return format!("{}: {}", report.verdict, why_no_launches(report));
    };
    let kernel_time = report.kernels.iter().map(|row| row.time.total).sum();
    let reason = match report.verdict {
        Verdict::StartUp => format!(
            "opening the device took {}, which a process pays once.",
            time(account.start_up)
        ),
        Verdict::Compile => {
            let mut firsts = report.kernels.iter().filter(|row| row.first_call.is_some());
            let advice = match firsts.any(|row| matches!(row.code, Some(Code::Compiled { .. }))) {
                true => "A run that finds them in the cache skips the compiler.",
                false => "A process pays that once.",
            };
            format!("readying kernels took {}. {advice}", time(account.compile))
        }
        Verdict::Allocation => format!(
            "making and freeing buffers took {}. Reuse them.",
            time(account.allocation)
        ),
        Verdict::Copy => format!(
            "copies took {}. Keep data on the device between kernels.",
            time(account.copies)
        ),
        Verdict::Launch => {
            let calls = report.kernels.iter().map(|row| row.calls).sum::<u64>() as f64;
            format!(
                "a launch takes {} of the host's time, and its kernel {}. Do more in each.",
                time((account.launches + account.waiting).div_f64(calls)),
                time(std::time::Duration::div_f64(kernel_time, calls)),
            )
        }
        Verdict::Kernel if top.time.count == 0 => {
            format!("the host waited {} for kernels.", time(account.waiting))
        }
        Verdict::Kernel => format!(
            "`{}` has {} of the kernels' time.",
            top.label,
            share(top.time.total, kernel_time)
        ),
        Verdict::Host | Verdict::NoLaunches => {
            format!(
                "the program spent {} in its own code, with little for the device to do.",
                time(account.other)
            )
        }
    };
    format!("{}: {reason}", report.verdict)
}

fn why_no_launches(report: &Report) -> &'static str {
    if !report.complete {
        "none had been recorded when the log ends."
    } else if report.devices.is_empty() {
        "no device was opened."
    } else if !report.account.compile.is_zero() {
        "a kernel was translated, but either no `.launch(..)` followed or it returned an error."
    } else {
        "a device was opened, but no `.launch(..)` was reached, or each had no threads or returned \
         an error. Calling a kernel only prepares its launch."
    }
}

fn never_ran(report: &Report, style: Style) -> Option<String> {
    const SHORT: usize = 12;
    let names = &report.never_ran;
    let shown = if style.every_row {
        names
    } else {
        &names[..names.len().min(SHORT)]
    };
    let more = match names.len() - shown.len() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    (!names.is_empty()).then(|| format!("Kernels that never ran: {}{more}.", shown.join(", ")))
}

fn untimed(report: &Report) -> Option<String> {
    let untimed: u64 = report
        .kernels
        .iter()
        .map(|row| row.calls - row.time.count)
        .sum();
    let launches = |count| counted(count, "launch", "launches");
    let faulted = (report.faults > 0).then(|| format!("{} faulted", launches(report.faults)));
    let untimed = (untimed > 0).then(|| {
        format!(
            "{} had no device time: stamps were off, or a fault cut them short",
            launches(untimed)
        )
    });
    let parts: Vec<_> = faulted.into_iter().chain(untimed).collect();
    (!parts.is_empty()).then(|| format!("note: {}.", parts.join("; ")))
}
