//! Kernels of many threads, whose random index arithmetic a compiler may try to prove in bounds.
//!
//! No result depends on the threads' order. Each keeps a hash `h` of what it has read, and stores it
//! in its own element of `r`. In `out` and `floats` they all store the same number, or in `out`
//! all add `h` atomically. Some kernels leave `r` alone, so that no access is common to all.

mod barriers;
pub mod bounds;
mod indices;
mod loops;
pub mod maps;
mod statements;
mod tensors;

use kernscope_suite::Random;

use crate::kernel::{Kernel, params};
use crate::runner::Family;

const PARAMS: &str = "r: &mut [u64], out: &mut [i32], x: &[i32], bytes: &[u8], \
                      n: usize, m: usize, v: usize, w: usize, a: i32";
const TENSORS: &str = "shorts: &Tensor<u16,2>, floats: &mut Tensor<f32,2>";
/// The least length of a buffer on an ordinary input.
const ROOM: u32 = 600;

/// A `usize` expression that binds as tightly as a method's receiver.
#[derive(Clone)]
struct Index {
    text: String,
    /// A guess at its largest value on an ordinary input, which keeps most accesses in bounds.
    most: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// The same in all threads of a block.
    Uniform,
    Varying,
    /// A `let mut` that any statement may assign.
    Assignable,
    /// A closure from one index to another.
    Closure,
    /// Its `most` is its least length on an ordinary input.
    Slice,
    /// A slice of shared memory. Its elements reach only the hash, as a fault leaves them unknown.
    Tile,
}

struct Writer {
    random: Random,
    scope: Vec<(Kind, Index)>,
    names: usize,
    axes: usize,
    extents: [(&'static str, u32); 3],
    is_atomic: bool,
    has_tensors: bool,
    /// The statement that stores the hash.
    store: &'static str,
    /// The threads of a block, if the kernel has shared memory.
    block: Option<u32>,
    context: Context,
}

#[derive(Clone, Copy, Default)]
struct Context {
    /// Whether only uniform values may be made.
    wants_uniform: bool,
    /// Whether some threads of a block may be elsewhere, which rules out a barrier.
    is_divergent: bool,
    can_break: bool,
    loops: usize,
}

pub fn kernel(seed: u64) -> Kernel {
    let mut random = Random(seed);
    let (axes, has_tiles) = (random.pick(&[1, 1, 2]), random.one_in(3));
    let block = [random.pick(&[2, 4, 8, 8, 16]), random.pick(&[1, axes])];
    let is_declared = random.one_in(if has_tiles { 2 } else { 4 });
    let store = match axes {
        1 if !has_tiles && random.one_in(2) => "",
        1 => "r[global_id().x] = h;",
        _ => "r[global_id().y * grid_dim().x * block_dim().x + global_id().x] = h;",
    };
    let mut writer = Writer {
        is_atomic: random.one_in(if store.is_empty() { 2 } else { 3 }),
        has_tensors: random.one_in(3),
        store,
        extents: indices::extents(&mut random),
        random,
        scope: Vec::new(),
        names: 0,
        axes,
        block: has_tiles.then_some((block[0] * block[1]) as u32),
        context: Context::default(),
    };
    for slice in ["x", "x", "bytes"] {
        writer.scope.push((Kind::Slice, index(slice, ROOM)));
    }
    let mut body = "let (size, mut h) = (out.len(), 1_u64);\n\
                    let sizes = Sizes { rows: m, columns: n };\n"
        .to_owned();
    body += &writer.tiles();
    let bounds = writer.random.pick(&[0, 0, 0, 1, 2, 2, 3]);
    let bounds = Vec::from_iter((0..bounds).map(|_| writer.bound())).join(" && ");
    let statements = writer.random.pick(&[1, 2, 2, 3, 4, 5]);
    let statements: String = (0..statements).map(|_| writer.statement(2)).collect();
    body += &match (&*bounds, has_tiles || writer.random.one_in(3)) {
        ("", _) => statements,
        (_, true) => format!("if !({bounds}) {{ return; }}\n{statements}"),
        (_, false) => format!("if {bounds} {{\n{statements}}}\n"),
    };
    let tensors = params(TENSORS).into_iter();
    let tensors = Vec::from_iter(tensors.filter(|(name, _)| body.contains(name)));
    Kernel {
        seed,
        family: Family::Indices,
        helpers: String::new(),
        params: [params(PARAMS), tensors].concat(),
        body: body + writer.store + "\n",
        axes,
        block: (has_tiles || is_declared).then_some((block, is_declared)),
    }
}

fn index(text: impl Into<String>, most: u32) -> Index {
    let text = text.into();
    Index { text, most }
}

impl std::fmt::Display for Index {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

/// A statement that adds a number to the hash.
fn note(value: impl std::fmt::Display) -> String {
    format!("h = h * 31 + {value} as u64;\n")
}

impl Writer {
    fn fresh(&mut self) -> String {
        self.names += 1;
        format!("i{}", self.names)
    }

    fn declare(&mut self, kind: Kind, most: u32) -> Index {
        let name = index(self.fresh(), most);
        self.scope.push((kind, name.clone()));
        name
    }

    /// A name in scope, most likely a recent one.
    fn find(&mut self, kinds: &[Kind]) -> Option<Index> {
        let names = self.scope.iter().filter(|(kind, _)| kinds.contains(kind));
        let names: Vec<_> = names.map(|(_, name)| name.clone()).collect();
        let skipped = self.random.below(names.len().max(1));
        (!names.is_empty()).then(|| self.random.pick(&names[skipped..]))
    }

    /// Undoes what `inner` does to the scope and the context.
    fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let (names, context) = (self.scope.len(), self.context);
        let result = inner(self);
        self.scope.truncate(names);
        self.context = context;
        result
    }

    /// What `inner` makes of uniform values alone, if `is_wanted`.
    fn uniform<T>(&mut self, is_wanted: bool, inner: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|w| {
            w.context.wants_uniform |= is_wanted;
            inner(w)
        })
    }
}
