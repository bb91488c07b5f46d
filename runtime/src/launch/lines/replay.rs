//! From what sampled threads have noted to counts by line. Every device's notes come here.

use std::collections::BTreeMap;
use std::ops::Range;

use super::model::{Lanes, SECTOR, distinct, wavefronts};
use crate::base::abi::{TRACE_ADDRESS_BITS, TRACE_CHUNK};
use crate::compiler::Location;
use crate::compiler::lines::{Access, AccessKind, Point};
use crate::profile::lines::Line;

const SHARED: u64 = 1 << TRACE_ADDRESS_BITS;

/// By file and line.
pub type Lines = BTreeMap<(&'static str, u32), Line>;

pub fn line_at(lines: &mut Lines, at: Location) -> &mut Line {
    lines.entry((at.file, at.line)).or_default()
}

/// The sectors of a buffer that were read, and those that were written.
struct Touched {
    range: Range<u64>,
    /// By the sector's address over 64: a bit for each of 64 sectors.
    sectors: [BTreeMap<u64, u64>; 2],
}

/// What the sampled warps have done.
pub struct Replay<'a> {
    points: &'a [Point],
    /// For each point, the warps and the threads that passed it, and what its access cost.
    passed: Vec<Line>,
    buffers: Vec<Touched>,
}

impl<'a> Replay<'a> {
    pub fn new(points: &'a [Point], buffers: &[Range<u64>], words: &[u64]) -> Self {
        let touched = |range: &Range<u64>| Touched {
            range: range.start % SHARED..range.start % SHARED + (range.end - range.start),
            sectors: Default::default(),
        };
        let mut replay = Replay {
            points,
            passed: vec![Line::default(); points.len()],
            buffers: buffers.iter().map(touched).collect(),
        };
        // The sort is stable, so a thread's chunks stay in the order in which it took them.
        let mut chunks = Vec::from_iter(words.chunks_exact(TRACE_CHUNK).filter(|it| it[0] > 0));
        chunks.sort_by_key(|chunk| chunk[0]);
        let mut notes: [Vec<u64>; 32] = Default::default();
        for warp in chunks.chunk_by(|a, b| (a[0] - 1) / 32 == (b[0] - 1) / 32) {
            notes.iter_mut().for_each(Vec::clear);
            for chunk in warp {
                let used = chunk.iter().position(|&it| it == 0).unwrap_or(TRACE_CHUNK);
                notes[(chunk[0] - 1) as usize % 32].extend_from_slice(&chunk[1..used]);
            }
            replay.warp(notes.each_ref().map(Vec::as_slice));
        }
        replay
    }

    fn warp(&mut self, mut notes: [&[u64]; 32]) {
        let (points, point_of) = (self.points, |word: u64| (word / SHARED / 2 - 1) as usize);
        let next = |notes: &[&[u64]]| {
            let heads = notes.iter().filter_map(|it| Some(point_of(*it.first()?)));
            heads.min_by_key(|&point| points[point].rank)
        };
        while let Some(point) = next(&notes) {
            let (mut global, mut shared): (Lanes, Lanes) = Default::default();
            for (lane, notes) in notes.iter_mut().enumerate() {
                if let [word, rest @ ..] = *notes
                    && point_of(*word) == point
                {
                    let space = if word & SHARED == 0 {
                        &mut global
                    } else {
                        &mut shared
                    };
                    (space[lane], *notes) = (Some(word % SHARED), rest);
                    self.passed[point].runs += 1;
                }
            }
            self.passed[point].warps += 1;
            if let Some(access) = points[point].access {
                // A pointer that is chosen at run time may lead to a variable or a table.
                let is_global = |at: &u64| self.buffers.iter().any(|it| it.range.contains(at));
                global = global.map(|address| address.filter(is_global));
                self.access(point, access, &global, false);
                self.access(point, access, &shared, true);
            }
        }
    }

    fn access(&mut self, point: usize, access: Access, lanes: &Lanes, is_shared: bool) {
        let (line, active) = (
            &mut self.passed[point],
            lanes.iter().flatten().count() as u64,
        );
        if active == 0 {
            return;
        }
        let is_aligned = lanes.iter().flatten().all(|at| at % access.width == 0);
        let width = if is_aligned {
            access.width
        } else {
            access.element
        };
        let places = distinct(lanes, 1).len() as u64;
        if access.kind == AccessKind::Atomic {
            line.atomics += active;
            line.atomic_conflicts += active - places;
        }
        if !is_shared {
            line.bytes += active * access.bytes;
            line.fewest_sectors += (places * access.bytes).div_ceil(SECTOR);
        }
        for offset in (0..access.bytes).step_by(width as usize) {
            let lanes = lanes.map(|address| address.map(|it| it + offset));
            if is_shared {
                let (passes, fewest) = wavefronts(&lanes, width, access.kind == AccessKind::Load);
                line.wavefronts += passes;
                line.fewest_wavefronts += fewest;
                continue;
            }
            line.requests += 1;
            for sector in distinct(&lanes, SECTOR) {
                line.sectors += 1;
                let overlaps = |it: &&mut Touched| {
                    it.range.start < (sector + 1) * SECTOR && sector * SECTOR < it.range.end
                };
                if let Some(buffer) = self.buffers.iter_mut().find(overlaps) {
                    let sectors = &mut buffer.sectors[usize::from(access.kind != AccessKind::Load)];
                    *sectors.entry(sector / 64).or_default() |= 1 << (sector % 64);
                }
            }
        }
    }

    /// The bytes of the sectors read, and of those written, each once, for the whole launch.
    pub fn distinct_bytes(&self, scale: impl Fn(u64) -> u64) -> u64 {
        let each = self.buffers.iter().flat_map(|buffer| {
            buffer.sectors.iter().map(|bits| {
                let sectors: u64 = bits.values().map(|it| u64::from(it.count_ones())).sum();
                scale(sectors * SECTOR).min(buffer.range.end - buffer.range.start)
            })
        });
        each.sum()
    }

    pub fn lines(&self) -> Lines {
        // A line ran as often as its busiest part, at each place that it is inlined.
        let (mut lines, mut busiest) = (Lines::new(), BTreeMap::new());
        for (point, passed) in self.points.iter().zip(&self.passed) {
            if let Some(access) = point.access {
                let mut cost = passed.clone();
                (cost.runs, cost.warps) = (0, 0);
                line_at(&mut lines, access.at).add(&cost);
            }
            for step in &point.steps {
                let [runs, warps] = [passed.runs, passed.warps].map(|it| it * step.times);
                let most = busiest.entry((step.at.file, step.at.line, step.call));
                let most = most.or_insert((0, 0));
                *most = (runs, warps).max(*most);
                let line = line_at(&mut lines, step.at);
                line.operations += step.operations * warps;
                line.flops += step.flops * runs;
                line.double_flops += step.double_flops * runs;
                line.tensor_flops += step.tensor_flops * runs;
                line.checks += step.checks * runs;
                line.barriers += step.barriers * warps;
                line.local_accesses += step.local_accesses * runs;
                line.divisors.extend(step.divisors.iter().cloned());
                line.loop_ends.extend(step.loop_ends.iter().cloned());
            }
        }
        for ((file, number, _), (runs, warps)) in busiest {
            let line = lines.entry((file, number)).or_default();
            line.runs += runs;
            line.warps += warps;
        }
        lines
    }
}
