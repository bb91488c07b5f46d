//! How long a device had at least one kernel running.

use crate::profile::{Nanos, Span};

/// The length of a union of spans that arrive in no fixed order, in bounded memory.
///
/// It is exact for one stream. With several, a span that arrives after tens of thousands of later
/// ones can't be matched with those that it overlaps, and counts in full.
#[derive(Clone, Default)]
pub struct Busy {
    recent: Vec<Span>,
    /// The length of the spans that have left `recent`.
    retired: Nanos,
}

const WINDOW: usize = 1 << 15;

impl Busy {
    #[inline]
    pub fn add(&mut self, span: Span) {
        if self.recent.len() == 2 * WINDOW {
            self.merge();
            let excess = self.recent.len().saturating_sub(WINDOW);
            self.retired = length(self.retired, self.recent.drain(..excess));
        }
        self.recent.push(span);
    }

    pub fn total(&mut self) -> Nanos {
        self.merge();
        length(self.retired, self.recent.iter().copied())
    }

    fn merge(&mut self) {
        // Each stream's spans come in order, and the stable sort makes use of such runs.
        self.recent.sort_by_key(|span| span.start);
        self.recent.dedup_by(|next, kept| {
            let overlaps = next.start <= kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
    }
}

fn length(from: Nanos, spans: impl Iterator<Item = Span>) -> Nanos {
    spans.map(Span::nanos).fold(from, Nanos::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn streams_that_overlap_count_once() {
        let mut busy = Busy::default();
        for batch in 0..100 {
            for offset in [0, 3] {
                for launch in batch * 4096..(batch + 1) * 4096 {
                    let start = launch * 10 + offset;
                    busy.add(Span {
                        start,
                        end: start + 5,
                    });
                }
            }
        }
        assert_eq!(busy.total(), 100 * 4096 * 8);
        assert!(busy.recent.capacity() <= 2 * WINDOW);
    }
}
