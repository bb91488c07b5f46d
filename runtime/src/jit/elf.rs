//! Telling one build of a compiler from another without running it.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

const PT_NOTE: u64 = 4;
const NT_GNU_BUILD_ID: u64 = 3;

/// The file's ELF build id, which a copy keeps; failing that, its size and date.
pub fn identity(path: &Path) -> io::Result<String> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a file"));
    }
    Ok(match build_id(&file) {
        Some(id) => id.iter().map(|byte| format!("{byte:02x}")).collect(),
        None => format!(
            "{} {}.{}",
            metadata.len(),
            metadata.mtime(),
            metadata.mtime_nsec()
        ),
    })
}

fn build_id(file: &File) -> Option<Vec<u8>> {
    let read = |offset: u64, length: u64| {
        let mut bytes = vec![0; length.min(1 << 16) as usize];
        file.read_exact_at(&mut bytes, offset).ok().map(|()| bytes)
    };
    // 64 bits, little-endian.
    let header = read(0, 64).filter(|header| header.starts_with(b"\x7fELF\x02\x01"))?;
    let segments = read(number(&header, 32, 8)?, 56 * number(&header, 56, 2)?)?;
    segments
        .chunks_exact(56)
        .filter(|segment| number(segment, 0, 4) == Some(PT_NOTE))
        .find_map(|segment| find_note(&read(number(segment, 8, 8)?, number(segment, 32, 8)?)?))
}

fn find_note(mut notes: &[u8]) -> Option<Vec<u8>> {
    loop {
        let start = 12 + (number(notes, 0, 4)? as usize).next_multiple_of(4);
        let end = start + number(notes, 4, 4)? as usize;
        if number(notes, 8, 4)? == NT_GNU_BUILD_ID && notes.get(12..start)? == b"GNU\0" {
            return Some(notes.get(start..end)?.to_vec());
        }
        notes = notes.get(end.next_multiple_of(4)..)?;
    }
}

fn number(bytes: &[u8], offset: usize, length: usize) -> Option<u64> {
    let bytes = bytes.get(offset..offset + length)?;
    Some(
        bytes
            .iter()
            .rev()
            .fold(0, |number, &byte| number << 8 | u64::from(byte)),
    )
}
