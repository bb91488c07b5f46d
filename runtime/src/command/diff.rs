//! Two runs compared: each kernel's change against its noise, and what else changed.

use std::path::Path;
use std::time::Duration;

use super::Answer;
use super::read::Profile;
use crate::profile::report::{KernelRow, Spread};
use crate::profile::text::units::{counted, percent, time};
use crate::profile::text::{BOLD, Table, painted, shares, wrapped};

/// Timed calls after the first that each side needs for its noise to be known.
const MIN_CALLS: u64 = 4;
/// The step of the finest GPU timers. Medians can differ by it with no change in the kernel.
const TIMER_STEP: Duration = Duration::from_nanos(32);

pub fn diff(old: &Path, new: &Path, threshold: f64, colour: bool) -> Result<Answer, String> {
    let (old, new) = (Profile::read(old)?, Profile::read(new)?);
    if let Some(cut) = [&old, &new]
        .into_iter()
        .find(|profile| !profile.report.is_complete)
    {
        return Err(format!(
            "{} is incomplete, so kernels may be missing from it; `kernscope report` reads it",
            cut.file
        ));
    }
    let Matching { pairs, gone, added } = Matching::of(&old.report.kernels, &new.report.kernels);

    let mut table = Table::new(
        &["kernel", "grid"],
        &["old median", "new median", "change", "noise", "verdict"],
    );
    let mut changes = run_changes(&old, &new);
    let (mut judged, mut slower, mut faster) = (0, 0, 0);
    for &(old, new) in &pairs {
        let change = Change::of(old, new);
        let verdict = match change {
            None => "too few calls",
            Some(change) if change.by.abs() <= change.noise.max(threshold) => "same",
            Some(change) if change.by > 0.0 => "SLOWER",
            Some(_) => "faster",
        };
        judged += u64::from(change.is_some());
        slower += u64::from(verdict == "SLOWER");
        faster += u64::from(verdict == "faster");
        let median = |row: &KernelRow| {
            row.steady
                .map(|steady| time(steady.median))
                .unwrap_or_default()
        };
        let figures = change
            .map(|change| [signed(change.by), percent(change.noise)])
            .unwrap_or_default();
        table.row(
            [new.label.clone(), grid(new), median(old), median(new)]
                .into_iter()
                .chain(figures)
                .chain([verdict.into()]),
        );
        changes.extend(kernel_changes(old, new));
    }
    changes.extend(
        gone.iter()
            .map(|row| format!("{} {}: only in the old run", row.label, grid(row))),
    );
    changes.extend(
        added
            .iter()
            .map(|row| format!("{} {}: only in the new run", row.label, grid(row))),
    );
    if judged == 0 {
        return Err(format!(
            "nothing to compare: no kernel has {} timed calls in both {} and {}",
            MIN_CALLS + 1,
            old.file,
            new.file
        ));
    }

    let heading = format!(
        "Of {}, {slower} slower and {faster} faster, by more than the noise and {}.",
        counted(judged, "kernel", "kernels"),
        percent(threshold)
    );
    let mut text = painted(&wrapped(&heading), BOLD, colour) + "\n" + &table.render(colour);
    text += &account_table(&old, &new).render(colour);
    if !changes.is_empty() {
        text += &format!("\n{}\n", painted("also changed", BOLD, colour));
        text.extend(changes.iter().map(|change| wrapped(change) + "\n"));
    }
    Ok(Answer {
        text,
        passed: slower == 0,
    })
}

/// The rows of two runs, paired.
struct Matching<'a> {
    pairs: Vec<(&'a KernelRow, &'a KernelRow)>,
    gone: Vec<&'a KernelRow>,
    added: Vec<&'a KernelRow>,
}

impl<'a> Matching<'a> {
    /// Pairs rows that are the same in every way, and then in fewer ways where that leaves no doubt.
    fn of(old: &'a [KernelRow], new: &'a [KernelRow]) -> Self {
        let mut matching = Matching {
            pairs: Vec::new(),
            gone: old.iter().collect(),
            added: new.iter().collect(),
        };
        matching.pair_by(|row| (&row.module, &row.name, &row.generics, row.shape, row.device));
        matching.pair_by(|row| (&row.label, row.shape));
        matching.pair_by(|row| &row.label);
        matching
            .pairs
            .sort_by_key(|(_, new)| std::cmp::Reverse(new.time.total));
        matching
    }

    fn pair_by<K: PartialEq>(&mut self, key: impl Fn(&'a KernelRow) -> K) {
        for new in self.added.clone() {
            let only = |rows: &[&'a KernelRow]| {
                let mut same = (0..rows.len()).filter(|&at| key(rows[at]) == key(new));
                same.next().filter(|_| same.next().is_none())
            };
            if let Some((gone, added)) = only(&self.gone).zip(only(&self.added)) {
                self.pairs
                    .push((self.gone.remove(gone), self.added.remove(added)));
            }
        }
    }
}

/// Both are fractions of the old median.
#[derive(Clone, Copy)]
struct Change {
    by: f64,
    noise: f64,
}

impl Change {
    fn of(old: &KernelRow, new: &KernelRow) -> Option<Change> {
        let steady = |row: &KernelRow| {
            let first = row.first_call.is_some_and(|first| first.run.is_some());
            row.steady
                .filter(|_| row.time.count - u64::from(first) >= MIN_CALLS)
        };
        let (old, new) = (steady(old)?, steady(new)?);
        let half_width = |spread: Spread| (spread.p75 - spread.p25) / 2;
        let base = old.median.max(TIMER_STEP).as_secs_f64();
        Some(Change {
            by: (new.median.as_secs_f64() - old.median.as_secs_f64()) / base,
            noise: (half_width(old) + half_width(new) + TIMER_STEP).as_secs_f64() / base,
        })
    }
}

fn signed(fraction: f64) -> String {
    format!("{:+.1}%", fraction * 100.0)
}

fn grid(row: &KernelRow) -> String {
    row.shape.map(|shape| shape.to_string()).unwrap_or_default()
}

/// Each fact that both sides have, and that differs.
fn differences<const N: usize>(old: [(&str, String); N], new: [(&str, String); N]) -> Vec<String> {
    let facts = old.into_iter().zip(new);
    let changed =
        facts.filter(|((_, old), (_, new))| old != new && !old.is_empty() && !new.is_empty());
    changed
        .map(|((name, old), (_, new))| format!("{name} {old} -> {new}"))
        .collect()
}

fn kernel_changes(old: &KernelRow, new: &KernelRow) -> Option<String> {
    let facts = |row: &KernelRow| {
        [
            ("grid", grid(row)),
            ("calls", row.calls.to_string()),
            (
                "registers",
                row.registers
                    .map(|count| count.to_string())
                    .unwrap_or_default(),
            ),
            ("spilled bytes", row.spill_bytes.to_string()),
            ("shared bytes", row.shared_bytes.to_string()),
            (
                "occupancy",
                row.occupancy
                    .map(|it| percent(it.fraction))
                    .unwrap_or_default(),
            ),
            (
                "code",
                row.first_call
                    .and(row.code.as_ref())
                    .map(|code| format!("[{code}]"))
                    .unwrap_or_default(),
            ),
        ]
    };
    let changes = differences(facts(old), facts(new));
    (!changes.is_empty()).then(|| format!("{}: {}", new.label, changes.join(", ")))
}

fn run_changes(old: &Profile, new: &Profile) -> Vec<String> {
    let facts = |Profile {
                     run,
                     report,
                     catalog,
                     ..
                 }: &Profile| {
        let devices: Vec<_> = report
            .devices
            .iter()
            .map(|device| device.name.as_str())
            .collect();
        let driver = catalog
            .devices
            .values()
            .find_map(|device| Some(device.gpu.as_ref()?.driver_version.clone()));
        [
            ("program", run.program.clone()),
            ("host", run.host.clone()),
            ("device", devices.join(" and ")),
            ("driver", driver.unwrap_or_default()),
            ("compiler", report.compilers.join(" and ")),
            ("kernscope", run.release.clone()),
            ("faults", report.faults.to_string()),
        ]
    };
    differences(facts(old), facts(new))
}

fn account_table(old: &Profile, new: &Profile) -> Table {
    let (old, new) = (&old.report, &new.report);
    let mut table = Table::new(&["host time"], &["old", "new", "change"]);
    let shares = shares(&old.account).into_iter().zip(shares(&new.account));
    let parts = shares.map(|((name, _, old), (.., new))| (name, old, new));
    let least = old.wall.min(new.wall) / 100;
    for (name, old, new) in [("wall", old.wall, new.wall)]
        .into_iter()
        .chain(parts.filter(|part| part.1.max(part.2) > least))
    {
        let change = (!old.is_zero()).then(|| signed(new.div_duration_f64(old) - 1.0));
        table.row([
            name.into(),
            time(old),
            time(new),
            change.unwrap_or_default(),
        ]);
    }
    table
}
