//! The bytes of one cache entry.
//!
//! An entry is a checksum of all the rest, the key, three little-endian `u32`s (whether the code
//! is PTX, its spilled bytes, the length of the compiler's identity), that identity, and the code.

use super::Binary;

/// Part of every key, so that a change of layout is a change of file name.
pub const FORMAT: &str = "kernscope cache 1";

pub fn encode(key: &blake3::Hash, compiler: &str, binary: &Binary) -> Vec<u8> {
    let mut bytes = vec![0; blake3::OUT_LEN];
    bytes.extend(key.as_bytes());
    for word in [
        binary.is_ptx.into(),
        binary.spill_bytes,
        compiler.len() as u32,
    ] {
        bytes.extend(word.to_le_bytes());
    }
    bytes.extend(compiler.as_bytes());
    bytes.extend(&binary.code);
    let (checksum, rest) = bytes.split_at_mut(blake3::OUT_LEN);
    checksum.copy_from_slice(blake3::hash(rest).as_bytes());
    bytes
}

/// The compiler's identity and its output, if `bytes` are a whole entry for `key`.
pub fn decode<'a>(key: &blake3::Hash, bytes: &'a [u8]) -> Option<(&'a [u8], Binary)> {
    let (checksum, rest) = bytes.split_first_chunk()?;
    if blake3::hash(rest) != *checksum {
        return None;
    }
    let mut rest = rest.strip_prefix(key.as_bytes())?;
    let mut word = || {
        let (word, tail) = rest.split_first_chunk()?;
        rest = tail;
        Some(u32::from_le_bytes(*word))
    };
    let (is_ptx, spill_bytes, length) = (word()? != 0, word()?, word()?);
    let (compiler, code) = rest.split_at_checked(length as usize)?;
    Some((
        compiler,
        Binary {
            code: code.to_vec(),
            is_ptx,
            spill_bytes,
        },
    ))
}
