//! What a kernel tells the checking device as it runs. `passes/watch.rs` makes it do so.

use std::collections::HashMap;

use super::arrays::Array;
use super::site::Location;

/// What the calls of a rewritten kernel mean.
#[derive(Default)]
pub struct Watch {
    /// By the number that [`Thread::watch`](super::abi::Thread::watch) is given.
    pub points: Vec<Point>,
    /// The barriers and warp operations, by their site.
    pub waits: HashMap<u32, Wait>,
    /// How many forks there are: branches and loops that have one of those inside.
    pub forks: usize,
    pub arrays: Vec<Array>,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub location: Location,
    pub action: Action,
    pub bytes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Read,
    Write,
    AtomicLoad,
    AtomicStore,
    AtomicSwap,
    AtomicUpdate,
    FenceBlock,
    FenceDevice,
    /// The thread uses a value. The word is one more than the site of the shuffle that made it unspecified.
    UseUnspecified,
    /// The thread has come out at the end of this fork.
    Pass(usize),
}

pub struct Wait {
    pub location: Location,
    /// Shuffles and votes exchange values, but don't order memory.
    pub orders_warp: bool,
    /// Whether it does so for the block, if it is a barrier.
    pub orders_block: bool,
    /// The forks that it is inside of.
    pub forks: Vec<usize>,
}
