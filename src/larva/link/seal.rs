//! A checksum after the end of an object, since a linker would not notice a changed instruction.
//!
//! Linkers ignore it. A tool that rewrites the object drops it, and the result is then taken on trust.

const MAGIC: &[u8] = b"larva-seal-1";

fn seal_of(object: &[u8]) -> Vec<u8> {
    [MAGIC, &blake3::hash(object).as_bytes()[..16]].concat()
}

pub fn sealed(mut object: Vec<u8>) -> Vec<u8> {
    object.extend(seal_of(&object));
    object
}

/// For a format whose length is not worked out, so that only a seal which is still in place tells anything.
pub fn does_not_match(file: &[u8]) -> bool {
    let length = file.len().saturating_sub(seal_of(&[]).len());
    file[length..].starts_with(MAGIC) && is_broken(file, length)
}

/// `length` is how much of the file its headers account for.
pub fn is_broken(file: &[u8], length: usize) -> bool {
    file.split_at_checked(length)
        .is_none_or(|(object, rest)| rest.iter().any(|&byte| byte != 0) && rest != seal_of(object))
}
