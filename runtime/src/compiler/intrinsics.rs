//! The operations that touch memory or other threads. Their table is `c/intrinsics.h`.
//!
//! A row there is `//# names(parameters): effect`, and the sections after it are the text for each
//! device. `T` is any one number type, and the result is that of the Rust declaration. A `count` is a
//! constant that becomes part of the helper's name.

use std::sync::LazyLock;

use crate::lang::ty::Ty;

pub const TABLE: &str = concat!(
    include_str!("c/intrinsics.h"),
    include_str!("c/lines.h"),
    include_str!("c/tile.h")
);

#[derive(PartialEq, Eq, Hash, Debug)]
pub struct Intrinsic {
    pub name: &'static str,
    pub params: Vec<&'static str>,
    pub effect: Effect,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Effect {
    /// Reads or writes as many elements at its first operand as its third says.
    Read,
    Write,
    /// Accesses the element at its first operand.
    AtomicLoad,
    AtomicStore,
    AtomicSwap,
    AtomicUpdate,
    FenceBlock,
    FenceDevice,
    /// Waits for the block, and orders its memory.
    Barrier,
    /// Waits for the warp, and orders its memory.
    WarpBarrier,
    /// Waits for the warp, and gives each thread the value of another.
    Shuffle,
    /// Waits for the warp, and gives all of its threads one value.
    WarpReduce,
    /// Waits for the warp, and gives each thread its own answer about all of their values.
    WarpMatch,
    /// Waits for the block, and gives all of its threads one value.
    BlockReduce,
    /// A step of the whole block's work on tiles, whose operands are the same in every thread.
    Tile,
    /// Reads up to 16 bytes at its first operand, for a tile.
    Fetch,
    /// Tells the host of the thread, on the CPU.
    Observe,
    /// Reads a GPU's clock, for the profile by line.
    Clock,
}

impl Effect {
    pub fn waits(self) -> bool {
        use Effect::*;
        matches!(
            self,
            Barrier | WarpBarrier | Shuffle | WarpReduce | WarpMatch | BlockReduce | Tile
        )
    }

    /// Whether a thread may see by it what another has written.
    pub fn communicates(self) -> bool {
        !matches!(self, Effect::Read | Effect::Write | Effect::Clock)
    }

    fn named(name: &str) -> Option<Effect> {
        use Effect::*;
        let accesses = [
            Read,
            Write,
            AtomicLoad,
            AtomicStore,
            AtomicSwap,
            AtomicUpdate,
            Fetch,
        ];
        let waits = [
            Barrier,
            WarpBarrier,
            Shuffle,
            WarpReduce,
            WarpMatch,
            BlockReduce,
            Tile,
        ];
        let mut all =
            (accesses.into_iter().chain(waits)).chain([FenceBlock, FenceDevice, Observe, Clock]);
        all.find(|effect| format!("{effect:?}") == name)
    }
}

static ALL: LazyLock<Vec<Intrinsic>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let (names, rest) = line.strip_prefix("//# ")?.split_once('(')?;
        let (params, effect) = rest.split_once("): ")?;
        let effect = Effect::named(effect)?;
        Some(names.split(' ').map(move |name| Intrinsic {
            name,
            params: params.split(", ").filter(|it| !it.is_empty()).collect(),
            effect,
        }))
    };
    TABLE.lines().filter_map(row).flatten().collect()
});

impl Intrinsic {
    pub fn find(name: &str) -> Option<&'static Intrinsic> {
        ALL.iter().find(|intrinsic| intrinsic.name == name)
    }

    /// One that the compiler itself calls.
    pub fn named(name: &str) -> &'static Intrinsic {
        Intrinsic::find(name).expect("the table has each intrinsic that the compiler names")
    }

    /// Whether its C name ends in the type `T`.
    pub fn is_generic(&self) -> bool {
        matches!(self.params.first(), Some(&("T" | "&T")))
    }

    pub fn accepts(&self, types: impl ExactSizeIterator<Item = Ty>) -> bool {
        let mut generic = None;
        types.len() == self.params.len()
            && types.zip(&self.params).all(|(ty, &param)| match param {
                "any" => true,
                "T" => *generic.get_or_insert(ty.clone()) == ty,
                "&T" => (ty.element()).is_some_and(|to| generic.get_or_insert(to.clone()) == to),
                "lane" | "count" => ty == Ty::U32,
                _ => ty.to_string() == param,
            })
    }
}
