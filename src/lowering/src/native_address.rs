//! The word that holds the address of an imported C function.
//!
//! It is link-once and starts as zero, and the first call fills it in. A linker that has the function at hand defines
//! the word itself, so that nothing is looked up when the program runs.

use larva_abi::WORD;

use crate::low::{Data, DataPointer, Linkage, Section, Symbol};

const PREFIX: &str = "larva.native.";

pub(crate) fn symbol(library: &str, function: &str) -> Symbol {
    format!("{PREFIX}{:016x}.{}", larva_abi::stable_hash(library.bytes()), function.escape_debug()).into()
}

/// The C function, if this is the symbol of such a word.
pub fn function_of(symbol: &str) -> Option<&str> {
    symbol.strip_prefix(PREFIX)?.split_once('.').map(|(_, function)| function)
}

/// The definition that takes the place of every other copy of the word.
pub fn bound(symbol: &str, function: &str) -> Data {
    Data {
        symbol: symbol.into(),
        linkage: Linkage::Export,
        section: Section::Writable,
        alignment: WORD,
        size: WORD.into(),
        bytes: vec![0; WORD as usize],
        pointers: vec![DataPointer { offset: 0, target: function.into(), addend: 0 }],
    }
}
