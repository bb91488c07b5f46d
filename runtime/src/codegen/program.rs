//! A translated kernel, as the compilers and devices see it.

/// The device that a text is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// CUDA C++ for NVRTC, with or without time stamps.
    Cuda { stamps: bool },
    /// GNU C11 for a shared library, linked with `-lm`.
    Cpu,
}

/// What the compiler may do to floating-point arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Math {
    /// Nothing: every operation rounds as in Rust.
    Exact,
    /// Fuse a multiplication with an addition.
    Fused,
    /// Also approximate division, roots and transcendental functions, and flush subnormals.
    Fast,
}

/// A place in the user's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: &'static str,
    pub line: u32,
    pub column: u32,
}

/// Why a kernel can't be translated.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub location: Location,
    pub message: String,
}

/// What a fault record means.
#[derive(Clone, Debug)]
pub struct Failure {
    pub location: Location,
    /// In the words of Rust's own panic.
    pub message: String,
    /// The index and the length, for an index out of bounds.
    pub bounds: Option<(u64, u64)>,
}

/// One instance of a kernel, translated.
pub struct Program {
    /// The generic arguments as Rust writes them, such as `<f32, 4>`, or nothing.
    pub generics: String,
    /// The name of the `__global__` function.
    pub symbol: String,
    /// The only block shape that the kernel may be launched with.
    pub block: Option<[u32; 3]>,
    pub math: Math,
    /// Whether threads wait for each other, at barriers or in warp operations.
    pub cooperative: bool,
    /// Bytes of static shared memory.
    pub static_shared: usize,
    /// An upper bound on the bytes of a thread's local variables.
    pub local_bytes: usize,
    /// Whether the kernel prints.
    pub prints: bool,
}

impl Program {
    /// The whole text for a compiler. Refused if the kernel uses something that `target` lacks.
    pub fn source(&self, _target: Target) -> Result<String, Refusal> {
        unimplemented!()
    }

    /// Explains a fault of this program.
    pub fn failure(&self, _record: &super::abi::FaultRecord) -> Failure {
        unimplemented!()
    }

    /// The text that a `print!` at `site` made of `words`, with its line break if it has one.
    pub fn printed(&self, _site: u64, _words: &[u64]) -> String {
        unimplemented!()
    }
}
