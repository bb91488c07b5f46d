//! Quantities, to three digits.

use std::fmt;
use std::time::Duration;

use crate::profile::report::{Code, Limiter, Shape};

/// Three significant digits, and two decimals at most.
pub fn digits(value: f64) -> String {
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$}")
}

/// The unit that suits a time, and its length in seconds.
pub fn time_unit(time: Duration) -> (&'static str, f64) {
    match time.as_nanos() {
        ..999_500 => ("us", 1e-6),
        999_500..999_500_000 => ("ms", 1e-3),
        _ => ("s", 1.0),
    }
}

pub fn time(time: Duration) -> String {
    let (unit, length) = time_unit(time);
    format!("{} {unit}", digits(time.as_secs_f64() / length))
}

/// `value` with a decimal prefix before `unit`.
pub fn scaled(mut value: f64, unit: &str) -> String {
    let mut prefixes = ["", "k", "M", "G", "T", "P", "E"].as_slice();
    while value >= 999.5 && prefixes.len() > 1 {
        value /= 1000.0;
        prefixes = &prefixes[1..];
    }
    format!("{} {}{unit}", digits(value), prefixes[0])
}

pub fn bytes(bytes: u64) -> String {
    match bytes {
        ..1000 => format!("{bytes} B"),
        _ => scaled(bytes as f64, "B"),
    }
}

pub fn percent(fraction: f64) -> String {
    match fraction * 100.0 {
        0.0 => "0%".into(),
        ..0.05 => "<0.1%".into(),
        value @ ..9.95 => format!("{value:.1}%"),
        value => format!("{value:.0}%"),
    }
}

pub fn share(part: Duration, whole: Duration) -> String {
    percent(part.as_secs_f64() / whole.as_secs_f64().max(1e-9))
}

/// Such as `1 launch` or `2 launches`.
pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let extent = |extent: [u32; 3]| match extent {
            [x, 1, 1] => format!("{x}"),
            [x, y, 1] => format!("({x},{y})"),
            [x, y, z] => format!("({x},{y},{z})"),
        };
        write!(f, "{}x{}", extent(self.blocks), extent(self.threads))?;
        match self.dynamic_shared {
            0 => Ok(()),
            bytes => write!(f, "+{bytes}B"),
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Code::Compiled { reason } => write!(f, "compiled: {reason}"),
            Code::Disk => f.write_str("disk"),
        }
    }
}

impl fmt::Display for Limiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Limiter::Registers => "regs",
            Limiter::SharedMemory => "shared",
            Limiter::BlockSize => "block",
            Limiter::GridSize => "grid",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_carries_into_the_next_unit() {
        let nanos = [
            32,
            9_996,
            99_960,
            999_499,
            999_500,
            999_600_000,
            7_200_000_000_000,
        ];
        let texts = [
            "0.03 us", "10.0 us", "100 us", "999 us", "1.00 ms", "1.00 s", "7200 s",
        ];
        assert_eq!(nanos.map(|nanos| time(Duration::from_nanos(nanos))), texts);
        assert_eq!(
            [999, 1000, 999_600].map(bytes),
            ["999 B", "1.00 kB", "1.00 MB"]
        );
        assert_eq!(
            [0.0, 1e-5, 0.0996, 1.0].map(percent),
            ["0%", "<0.1%", "10%", "100%"]
        );
    }
}
