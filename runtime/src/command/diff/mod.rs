//! Two runs compared: each kernel's change against its noise, and what else changed.

mod changes;
mod counts;
mod judge;
mod pairing;

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use super::Answer;
use super::profile::Profile;
use crate::profile::text::units::{counted, percent, time};
use crate::profile::text::{BOLD, Table, labels, painted, wrapped};
use changes::{account_table, kernel_changes, run_changes};
use judge::{Change, MIN_CALLS, Verdict, clock_step};
use pairing::{Pairing, Side};

pub fn diff(old: &Path, new: &Path, threshold: f64, colour: bool) -> Result<Answer, String> {
    let (old, new) = (Profile::read(old)?, Profile::read(new)?);
    if let Some(cut) = [&old, &new].into_iter().find(|log| !log.report.is_complete) {
        return Err(format!(
            "{} is incomplete, so kernels may be missing from it; `kernscope report` reads it",
            cut.file
        ));
    }
    let counts = counts::compare(&old.report, &new.report, threshold, colour);
    let Pairing { pairs, gone, added } = Pairing::of(&old, &new);
    let step = |side: &Side| match side.device.is_gpu && !side.row.is_foreign {
        true => clock_step(Profile::common_divisor([&old, &new], &side.device.name)),
        false => clock_step(1),
    };

    let figures = ["old", "new", "change", "noise", "verdict", "judged by"];
    let mut table = Table::new(&labels::HEADINGS, &figures);
    let (mut changes, mut verdicts) = (run_changes(&old, &new), Vec::new());
    for (old, new) in &pairs {
        let change = Change::of(
            &old.samples,
            &new.samples,
            step(old).max(step(new)),
            threshold,
        );
        table.row(
            new.cells
                .clone()
                .into_iter()
                .chain(cells(change, threshold)),
        );
        verdicts.extend(change.map(|change| change.verdict(threshold)));
        changes.extend(kernel_changes(old, new));
    }
    for (sides, run) in [(gone, "old"), (added, "new")] {
        for Side { cells, .. } in sides {
            let name = Vec::from_iter(cells.into_iter().filter(|cell| !cell.is_empty())).join(" ");
            changes.push(format!("{name}: only in the {run} run"));
        }
    }
    if verdicts.is_empty() {
        if let Some((text, passed)) = counts {
            return Ok(Answer { text, passed });
        }
        return Err(format!(
            "nothing to compare: no kernel has {} timed calls in both {} and {}",
            MIN_CALLS + 1,
            old.file,
            new.file
        ));
    }

    let [slower, faster] = [Verdict::Slower, Verdict::Faster]
        .map(|kind| verdicts.iter().filter(|&&it| it == kind).count());
    let heading = format!(
        "Of {}, {slower} slower and {faster} faster, by more than the noise and {}.",
        counted(verdicts.len() as u64, "kernel", "kernels"),
        percent(threshold)
    );
    let mut text = painted(&wrapped(&heading), BOLD, colour) + "\n" + &table.render(colour);
    text.extend(counts.iter().map(|(counts, _)| format!("\n{counts}")));
    text += &account_table(&old, &new).render(colour);
    // A kernel's registers change in each of its rows, and are told once.
    let mut told = HashSet::new();
    changes.retain(|change| told.insert(change.clone()));
    if !changes.is_empty() {
        text += &format!("\n{}\n", painted("also changed", BOLD, colour));
        text.extend(changes.iter().map(|change| wrapped(change) + "\n"));
    }
    Ok(Answer {
        text,
        passed: slower == 0 && counts.is_none_or(|(_, passed)| passed),
    })
}

fn cells(change: Option<Change>, threshold: f64) -> [String; 6] {
    let Some(change) = change else {
        return ["", "", "", "", "too few calls", ""].map(String::from);
    };
    let [old, new] = [change.old, change.new].map(|nanos| time(Duration::from_nanos(nanos as u64)));
    let verdict = match change.verdict(threshold) {
        Verdict::Faster => "faster",
        Verdict::Same => "same",
        Verdict::Slower => "SLOWER",
    };
    let (by, noise) = (
        change.share(change.new - change.old),
        change.share(change.noise),
    );
    [
        old,
        new,
        signed(by),
        percent(noise),
        verdict.into(),
        change.figure.into(),
    ]
}

fn signed(fraction: f64) -> String {
    format!("{:+.1}%", fraction * 100.0)
}
