//! A kernel's source with the figures of each line, and what is said around it.

use std::time::Duration;

use unicode_width::UnicodeWidthStr;

use super::units::{bytes, counted, digits, percent, scaled, time};
use super::{BOLD, Table, WIDTH, YELLOW, painted, printable, shortened, wrapped};
use crate::profile::lines::{KernelLines, Limits, Line};

/// The share of a limit from which a kernel is said to be bound by it.
const BOUND: f64 = 0.5;
/// The columns that source text gets, however many the figures take.
const LEAST_SOURCE: usize = 64;

/// A count in at most five characters.
pub fn count(count: u64) -> String {
    match count {
        0 => String::new(),
        1..10_000 => count.to_string(),
        _ => scaled(count as f64, "").replace(' ', ""),
    }
}

/// A count, and how many times the fewest that is.
fn against(actual: u64, fewest: u64) -> String {
    match actual {
        0 => String::new(),
        _ => format!(
            "{} {:4.1}x",
            count(actual),
            actual as f64 / fewest.max(1) as f64
        ),
    }
}

/// A row of figures for each of the kernel's lines, which starts with its number.
pub fn figures(kernel: &KernelLines) -> Table {
    let headings = [
        "line",
        "time",
        "runs",
        "lanes",
        "sectors",
        "wavefronts",
        "checks",
        "atomics",
        "barriers",
    ];
    let (mut table, cycles) = (Table::new(&[], &headings), kernel.total().cycles);
    for line in &kernel.lines {
        let share = |is_known: bool, share| {
            if is_known {
                percent(share)
            } else {
                String::new()
            }
        };
        table.row([
            line.line.to_string(),
            share(line.cycles > 0, line.cycles as f64 / cycles as f64),
            count(line.runs),
            share(line.warps > 0, line.active_lanes()),
            against(line.sectors, line.fewest_sectors),
            against(line.wavefronts, line.fewest_wavefronts),
            count(line.checks),
            count(line.atomics),
            count(line.barriers),
        ]);
    }
    table
}

/// The text of each line, without the indentation that all of them have.
pub fn sources(kernel: &KernelLines) -> Vec<&str> {
    let texts = kernel.lines.iter().map(|line| line.text.trim_end());
    let indent = |text: &str| text.len() - text.trim_start_matches(' ').len();
    let common = texts.clone().filter(|it| !it.is_empty()).map(indent).min();
    texts
        .map(|text| text.get(common.unwrap_or(0)..).unwrap_or(""))
        .collect()
}

/// What stands between two lines that aren't neighbours: the name of a new file, or dots.
pub fn gap<'a>(before: Option<&Line>, line: &'a Line) -> Option<&'a str> {
    match before.filter(|it| it.file == line.file) {
        None => Some(&line.file),
        Some(before) => (line.line - before.line > 1 && !line.text.is_empty()).then_some("..."),
    }
}

pub fn title(kernel: &KernelLines) -> String {
    let all = counted(kernel.launches, "launch", "launches");
    let launches = match kernel.counted_launches {
        some if some < kernel.launches => format!("a sample of {some} of {all}"),
        _ => all,
    };
    let sample = (kernel.sampled_warps < kernel.warps).then(|| {
        let share = percent(kernel.sampled_warps as f64 / kernel.warps as f64);
        format!(", scaled up from a sample of {share} of the warps")
    });
    let KernelLines { label, device, .. } = kernel;
    format!(
        "{label} by line, on {device}: totals of {launches}{}",
        sample.unwrap_or_default()
    )
}

/// The bytes and operations, the place against the card's limits, and what the profiling cost.
pub fn remarks(kernel: &KernelLines) -> [String; 2] {
    let total = kernel.total();
    let about = if kernel.sampled_warps < kernel.warps {
        "about "
    } else {
        ""
    };
    let arithmetic = (total.flops > 0).then(|| {
        let intensity = digits(total.flops as f64 / kernel.distinct_bytes.max(1) as f64);
        let flops = scaled(total.flops as f64, "FLOP");
        format!(" It did {flops}, or {intensity} for each distinct byte.")
    });
    let products = (total.tensor_flops > 0).then(|| {
        format!(
            " The tensor cores did {}.",
            scaled(total.tensor_flops as f64, "FLOP")
        )
    });
    let work = format!(
        "It requested {} of global memory, and touched {about}{} of distinct bytes.{}{}",
        bytes(total.bytes),
        bytes(kernel.distinct_bytes),
        arithmetic.unwrap_or_default(),
        products.as_deref().unwrap_or_default(),
    );
    let times = |run: Duration| run.div_duration_f64(kernel.plain_time);
    let slowdown = (!kernel.plain_time.is_zero()).then(|| {
        let [counting, timing] = [kernel.counting_time, kernel.timing_time].map(times);
        format!(" Counting took {counting:.1} times the kernel's time, and timing {timing:.2}.")
    });
    [
        work + &kernel
            .limits
            .map(|it| bound(it, products.is_some()))
            .unwrap_or_default(),
        format!(
            "The instrumented runs cost {}, which the tables leave out.{}",
            time(kernel.held_up),
            slowdown.unwrap_or_default()
        ),
    ]
}

/// The tensor cores' peak is not known, so a kernel that uses them may be bound by those.
fn bound(limits: Limits, has_products: bool) -> String {
    let (memory, arithmetic) = (limits.memory_share(), limits.arithmetic_share());
    let verdict = match memory.max(arithmetic) {
        ..BOUND if has_products => "Bound by neither memory nor the threads' own arithmetic",
        ..BOUND => "Bound by neither memory nor arithmetic",
        _ if memory >= arithmetic => "Memory-bound",
        _ => "Arithmetic-bound",
    };
    let cached = (memory > 1.0).then_some(", since a cache had some of it");
    let flops = (limits.flops > 0.0).then(|| {
        let (rate, share) = (scaled(limits.flops, "FLOP/s"), percent(arithmetic));
        format!("; {rate} is {share}")
    });
    format!(
        " {verdict}: {} is {} of the peak{}{}.",
        scaled(limits.bandwidth, "B/s"),
        percent(memory),
        cached.unwrap_or_default(),
        flops.unwrap_or_default()
    )
}

pub fn findings(kernel: &KernelLines) -> Vec<String> {
    let numbered = kernel.findings.iter().zip(1..);
    Vec::from_iter(numbered.map(|(it, n)| format!("{n}. {}:{}: {}", it.file, it.line, it.message)))
}

pub fn is_marked(kernel: &KernelLines, line: &Line) -> bool {
    (kernel.findings.iter()).any(|it| it.line == line.line && it.file == line.file)
}

pub fn listing(kernel: &KernelLines, colour: bool) -> String {
    let table = figures(kernel);
    let rows = table.aligned(0..table.rows[0].len(), true);
    let room = WIDTH.saturating_sub(rows[0].width() + 3).max(LEAST_SOURCE);
    let mut out = format!("\n{}\n", painted(&wrapped(&title(kernel)), BOLD, colour));
    out += &format!("{}\n", painted(&rows[0], BOLD, colour));
    let mut before = None;
    for ((line, figures), text) in kernel.lines.iter().zip(&rows[1..]).zip(sources(kernel)) {
        if let Some(gap) = gap(before.replace(line), line) {
            let gap = shortened(&printable(gap), room);
            out += &format!("{:1$} | {gap}\n", "", rows[0].width());
        }
        let is_marked = is_marked(kernel, line);
        let mut start = format!("{figures} {}", if is_marked { '>' } else { '|' });
        for piece in folded(&printable(text), room) {
            out += &painted(
                format!("{start} {piece}").trim_end(),
                YELLOW,
                colour && is_marked,
            );
            out.push('\n');
            start = format!("{:1$} |", "", rows[0].width());
        }
    }
    out.extend(remarks(kernel).map(|remark| wrapped(&remark) + "\n"));
    let findings = findings(kernel);
    out.extend(
        findings
            .iter()
            .map(|it| painted(&wrapped(it), YELLOW, colour) + "\n"),
    );
    out.extend(findings.is_empty().then_some("No findings.\n"));
    out
}

/// A line of source, broken at spaces into pieces that fit `room`, the later ones indented further.
fn folded(text: &str, room: usize) -> Vec<String> {
    let code = text.trim_start_matches(' ');
    let indent = (text.len() - code.len()).min(room / 3);
    let mut pieces = vec![" ".repeat(indent)];
    for word in code.split_inclusive(' ') {
        match pieces.last_mut() {
            Some(piece) if piece.len() == indent => *piece += word,
            Some(piece) if piece.width() + word.trim_end().width() <= room => *piece += word,
            _ => pieces.push(format!("{:1$}{word}", "", indent + 2)),
        }
    }
    pieces
}
