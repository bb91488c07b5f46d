//! Machine code for a GPU, compiled without one.

use std::fmt;

/// A kernel's machine code for one GPU architecture, from
/// [`Launch::compile`](crate::Launch::compile).
///
/// ```
/// fn save(cubin: &kernscope::Cubin) -> std::io::Result<()> {
///     std::fs::write("kernel.cubin", cubin.bytes())
/// }
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Cubin {
    pub(super) bytes: Vec<u8>,
    pub(super) symbol: String,
}

impl Cubin {
    /// The ELF file that `cuobjdump`, `nvdisasm` and the driver read.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The name of the kernel's function in that file.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }
}

impl AsRef<[u8]> for Cubin {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl fmt::Debug for Cubin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cubin({}, {} bytes)", self.symbol, self.bytes.len())
    }
}
