//! What a person reads in a terminal.

mod log;
mod summary;
mod table;
mod tables;
pub mod units;

use std::io::{IsTerminal, Write};

pub use log::log_event;
pub use summary::{Parts, Style, summary_at_exit};
#[cfg(feature = "cli")]
pub use summary::{shares, summary};
pub use table::Table;

/// The columns that the summary fits in.
const WIDTH: usize = 100;

/// Writes to stderr. Unlike `eprint!`, it doesn't panic if nobody is reading.
pub fn to_stderr(text: &str) {
    if !text.is_empty() {
        let _ = std::io::stderr().write_all(text.as_bytes());
    }
}

/// Whether text for `stream` may have colour.
pub fn has_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// A user's text with its control characters spelled out, so that it can't steer a terminal.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c.is_control() {
            true => out.extend(c.escape_default()),
            false => out.push(c),
        }
    }
    out
}

/// The columns that a text takes: none for a combining accent, two for East Asian scripts and emoji.
fn width(text: &str) -> usize {
    let columns = |c| match c as u32 {
        0x300..=0x36f => 0,
        0x1100..=0x115f | 0x2e80..=0xd7a3 | 0xf900..=0xfaff | 0xff00..=0xff60 | 0x1f300.. => 2,
        _ => 1,
    };
    text.chars().map(columns).sum()
}

/// `text`, without its middle if it is wider than `most`.
fn shortened(text: &str, most: usize) -> String {
    if width(text) <= most {
        return text.into();
    }
    let half = most.saturating_sub(3) / 2;
    let cuts = || text.char_indices().map(|(at, _)| at);
    let head = cuts().take_while(|&at| width(&text[..at]) <= half).last();
    let tail = cuts()
        .rev()
        .take_while(|&at| width(&text[at..]) <= half)
        .last();
    format!(
        "{}...{}",
        &text[..head.unwrap_or(0)],
        &text[tail.unwrap_or(text.len())..]
    )
}

/// Breaks a paragraph into lines that fit, the later ones indented. A no-break space becomes a space.
pub fn wrapped(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in printable(text).split(' ') {
        let word = shortened(&word.replace('\u{a0}', " "), WIDTH - 2);
        match lines.last_mut() {
            None => lines.push(word),
            Some(line) if width(line) + 1 + width(&word) <= WIDTH => *line += &format!(" {word}"),
            Some(_) => lines.push(format!("  {word}")),
        }
    }
    lines.join("\n")
}

pub const BOLD: &str = "1";
pub const YELLOW: &str = "33";

/// `text` in an ANSI style.
pub fn painted(text: &str, code: &str, colour: bool) -> String {
    match colour {
        true => format!("\x1b[{code}m{text}\x1b[0m"),
        false => text.into(),
    }
}
