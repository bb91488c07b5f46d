//! Copies of what the compilers get and make, for a person or a disassembler to read.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Request, settings};
use crate::profile;

/// Bytes of a kernel's path that a file name keeps.
const NAME_BYTES: usize = 160;

pub fn is_on() -> bool {
    settings::dump().is_some()
}

/// Writes `MODULE.NAME.MACHINE.HASH.ending` into the dump folder, if there is one.
pub fn write(request: &Request, ending: &str, content: &[u8]) {
    let Some(folder) = settings::dump() else {
        return;
    };
    let path = request.path();
    let words = path
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty());
    let mut name = words.collect::<Vec<_>>().join(".");
    while name.len() > NAME_BYTES {
        name.pop();
    }
    let hash = &blake3::hash(request.source.as_bytes()).to_hex()[..8];
    let file = folder.join(format!("{name}.{}.{hash}.{ending}", request.machine));

    static WARNED: AtomicBool = AtomicBool::new(false);
    if let Err(error) = fs::create_dir_all(&folder).and_then(|()| fs::write(file, content))
        && !WARNED.swap(true, Relaxed)
    {
        profile::warn(format!(
            "cannot write the dump in {}: {error}",
            folder.display()
        ));
    }
}
