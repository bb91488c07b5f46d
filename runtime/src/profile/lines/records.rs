//! What a launch that is profiled by line adds to the event stream.

use std::collections::BTreeSet;

use crate::profile::schema::record;
use crate::profile::{KernelId, NameId, Nanos};

record! {
    /// A launch that has been profiled by line. Its lines follow.
    #[derive(Clone, Debug, Default)]
    pub struct Counted {
        pub kernel: KernelId,
        pub name: NameId = default,
        pub threads: u64,
        pub warps: u64,
        /// The warps that were counted. The lines' counts are scaled from those to all.
        pub sampled_warps: u64,
        pub distinct_bytes: u64 = default,
        /// Whether the kernel's buffers hold narrower floats, and no `f64`.
        pub single: bool = default,
        /// How long all this held the launch up.
        pub held_up: Nanos = default,
        /// The device times of the run that counted, the run that timed, and one that did neither.
        pub counting: Nanos = default,
        pub timing: Nanos = default,
        pub plain: Nanos = default,
    }
}

record! {
    /// The totals of one line of Rust.
    ///
    /// ```
    /// fn is_coalesced(line: &kernscope::lines::Line) -> bool {
    ///     line.sectors < 2 * line.fewest_sectors
    /// }
    /// ```
    #[derive(Clone, Debug, Default, PartialEq, Eq)]
    #[non_exhaustive]
    pub struct Line {
        /// The number that a `.jsonl` log has for the kernel.
        pub kernel: u32,
        /// The number that it has for the launch's name, or zero.
        pub name: u32 = default,
        /// The path that rustc had for the file.
        pub file: String,
        /// The line's number, from 1.
        pub line: u32,
        /// Its text, if the file was found.
        pub text: String = default,
        /// How often a thread ran it.
        pub runs: u64 = default,
        /// How often a warp did.
        pub warps: u64 = default,
        /// The warps' accesses to global memory.
        pub requests: u64 = default,
        /// The 32-byte sectors that those touched.
        pub sectors: u64 = default,
        /// The fewest sectors that could hold their bytes.
        pub fewest_sectors: u64 = default,
        /// The warps' passes through shared memory.
        pub wavefronts: u64 = default,
        /// Those that they would take with no bank conflict.
        pub fewest_wavefronts: u64 = default,
        /// The bytes of global memory that threads asked to read or write.
        pub bytes: u64 = default,
        /// The warps' operations of any kind, as the source has them.
        pub operations: u64 = default,
        /// The threads' floating-point operations.
        pub flops: u64 = default,
        /// Those of them in `f64`.
        pub double_flops: u64 = default,
        /// The tensor cores' operations, which are not among those.
        pub tensor_flops: u64 = default,
        /// The checks that threads made, of those that the compiler could not remove.
        pub checks: u64 = default,
        /// The threads' atomic updates.
        pub atomics: u64 = default,
        /// Those that waited for another of their warp, at the same address.
        pub atomic_conflicts: u64 = default,
        /// The warps' waits for their block.
        pub barriers: u64 = default,
        /// The threads' accesses to a local array, at an index that is not known ahead.
        pub local_accesses: u64 = default,
        /// On a GPU, the clock cycles that the timed threads spent from here to the next timed line.
        pub cycles: u64 = default,
        /// The integer arguments that it divides by.
        pub divisors: BTreeSet<String> = default,
        /// Those that end its loops, and were at most 32.
        pub loop_ends: BTreeSet<String> = default,
    }
}

impl Line {
    /// The share of its warps' lanes that were active.
    pub fn active_lanes(&self) -> f64 {
        self.runs as f64 / (32.0 * self.warps.max(1) as f64)
    }

    pub(crate) fn counts(&mut self) -> [&mut u64; 18] {
        [
            &mut self.runs,
            &mut self.warps,
            &mut self.requests,
            &mut self.sectors,
            &mut self.fewest_sectors,
            &mut self.wavefronts,
            &mut self.fewest_wavefronts,
            &mut self.bytes,
            &mut self.operations,
            &mut self.flops,
            &mut self.double_flops,
            &mut self.tensor_flops,
            &mut self.checks,
            &mut self.atomics,
            &mut self.atomic_conflicts,
            &mut self.barriers,
            &mut self.local_accesses,
            &mut self.cycles,
        ]
    }

    pub(crate) fn add(&mut self, other: &Line) {
        for (sum, count) in self.counts().into_iter().zip(other.clone().counts()) {
            *sum = sum.saturating_add(*count);
        }
        self.divisors.extend(other.divisors.iter().cloned());
        self.loop_ends.extend(other.loop_ends.iter().cloned());
    }
}
