//! The file in which a program leaves its counts for a later build.
//!
//! After [`MAGIC`] come little-endian 64-bit words. Each function has a key, the number of its counts, and those.

use alloc::vec::Vec;

/// Its first byte is the format's version.
pub const MAGIC: [u8; 8] = *b"\x01LVPROF\n";

pub fn push_function(bytes: &mut Vec<u8>, key: u64, counts: &[u64]) {
    bytes.extend([key, counts.len() as u64].iter().chain(counts).flat_map(|word| word.to_le_bytes()));
}

/// The key and the counts of each function.
pub fn read(bytes: &[u8]) -> Result<Vec<(u64, Vec<u64>)>, &'static str> {
    let words = match bytes.as_chunks() {
        ([MAGIC, words @ ..], []) => words,
        ([MAGIC, ..], _) => return Err(CUT_SHORT),
        ([first, ..], _) if first[1..] == MAGIC[1..] => return Err("it is a profile of a later Larva"),
        _ => return Err("it is not a profile of Larva's"),
    };
    let (mut words, mut functions) = (words.iter().map(|&word| u64::from_le_bytes(word)), Vec::new());
    while let Some(key) = words.next() {
        let count = words.next().filter(|&count| count <= words.len() as u64).ok_or(CUT_SHORT)?;
        functions.push((key, words.by_ref().take(count as usize).collect()));
    }
    Ok(functions)
}

const CUT_SHORT: &str = "the profile is cut short";
