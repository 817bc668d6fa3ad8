//! The one encoding of root slots in `.llvm_stackmaps` (LLVM's format, version 3), with its writer and its reader.
//!
//! A function's roots are the same at every safepoint: its slots are zeroed in the prologue and cleared once they are
//! dead. So ids and code offsets mean nothing, and all the records of a function make one list. Locations come in
//! pairs: a `Direct` location, relative to the frame pointer, and a `Constant` made by [`Root::tag`]. Function
//! addresses are never used to find a map: the [code table](crate::code_table) of the same object gives its number.

use alloc::vec;
use alloc::vec::Vec;

use crate::target::Processor;

pub const SECTION: &str = ".llvm_stackmaps";

/// A record counts its locations in 16 bits, so a function with more roots than this has several.
pub const MAX_ROOTS_PER_RECORD: usize = 8192;

const VERSION: u8 = 3;
const DIRECT: u8 = 2;
const CONSTANT: u8 = 4;
const FRAME_POINTERS: [u16; 2] = [Processor::X64.frame_pointer(), Processor::Arm64.frame_pointer()];
const HEADER_BYTES: usize = 16;
const FUNCTION_BYTES: usize = 24;
const LOCATION_BYTES: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RootKind {
    /// Null or a handle. The collector may move the object and update the slot.
    Handle,
    /// Any address. An object that it points into stays alive and in place.
    Borrow,
}

/// One word that the collector must see: within a stack slot or, in a decoded map, from the frame pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Root {
    pub offset: i32,
    pub kind: RootKind,
}

impl Root {
    /// The constant that follows a slot's location: the word's offset in the slot, with the kind in the lowest bit.
    pub fn tag(self) -> i32 {
        self.offset | i32::from(self.kind == RootKind::Borrow)
    }

    pub fn from_tag(tag: i32) -> Self {
        Self { offset: tag & !1, kind: if tag & 1 == 0 { RootKind::Handle } else { RootKind::Borrow } }
    }
}

pub struct FunctionMap {
    pub frame_bytes: u64,
    /// Each root, after the offset of its slot from the frame pointer.
    pub roots: Vec<(i32, Root)>,
}

/// Where in a table the address of the function with this number lies, for a 64-bit relocation.
pub fn address_position(function: usize) -> usize {
    HEADER_BYTES + function * FUNCTION_BYTES
}

pub fn encode(processor: Processor, functions: &[FunctionMap]) -> Vec<u8> {
    let record_count = |function: &FunctionMap| function.roots.len().div_ceil(MAX_ROOTS_PER_RECORD);
    let mut bytes = vec![VERSION, 0, 0, 0];
    for count in [functions.len(), 0, functions.iter().map(record_count).sum()] {
        bytes.extend((count as u32).to_le_bytes());
    }
    for function in functions {
        bytes.extend([0, function.frame_bytes, record_count(function) as u64].map(u64::to_le_bytes).as_flattened());
    }
    for roots in functions.iter().flat_map(|function| function.roots.chunks(MAX_ROOTS_PER_RECORD)) {
        bytes.extend([0; 14]);
        bytes.extend((2 * roots.len() as u16).to_le_bytes());
        for &(slot, root) in roots {
            for (kind, register, value) in [(DIRECT, processor.frame_pointer(), slot), (CONSTANT, 0, root.tag())] {
                bytes.extend([kind.into(), 8, register, 0].map(u16::to_le_bytes).as_flattened());
                bytes.extend(value.to_le_bytes());
            }
        }
        // No live-outs, and padding.
        bytes.extend([0; 8]);
    }
    bytes
}

/// The address field and the roots of each function, in order; `None` if the table is not in our encoding.
pub fn decode(table: &[u8]) -> Option<Vec<(u64, Vec<Root>)>> {
    fn read<const N: usize>(table: &[u8], at: usize) -> Option<[u8; N]> {
        table.get(at..)?.first_chunk().copied()
    }
    let half = |at| read(table, at).map(u16::from_le_bytes);
    let word = |at| read(table, at).map(i32::from_le_bytes);
    let long = |at| read(table, at).map(u64::from_le_bytes);

    if *table.first()? != VERSION {
        return None;
    }
    let function_count = word(4)? as u32 as usize;
    let mut at = address_position(function_count) + 8 * word(8)? as u32 as usize;
    let mut functions = Vec::new();
    for function in 0..function_count {
        let mut roots = Vec::new();
        for _ in 0..long(address_position(function) + 16)? {
            let location_count = half(at + 14)?;
            at += 16;
            for _ in 0..location_count.div_ceil(2) {
                let tag_at = at + LOCATION_BYTES;
                if (*table.get(at)?, *table.get(tag_at)?) != (DIRECT, CONSTANT)
                    || !FRAME_POINTERS.contains(&half(at + 4)?)
                {
                    return None;
                }
                let Root { offset, kind } = Root::from_tag(word(tag_at + 8)?);
                roots.push(Root { offset: word(at + 8)?.checked_add(offset)?, kind });
                at = tag_at + LOCATION_BYTES;
            }
            at = (at + 4 + 4 * usize::from(half(at + 2)?)).next_multiple_of(8);
        }
        functions.push((long(address_position(function))?, roots));
    }
    Some(functions)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_reads_back_and_a_cut_one_is_refused() {
        let handle = Root { offset: 8, kind: RootKind::Handle };
        let borrow = Root { offset: 0, kind: RootKind::Borrow };
        let table = encode(
            Processor::X64,
            &[
                FunctionMap { frame_bytes: 48, roots: vec![(-32, handle), (-8, borrow)] },
                FunctionMap { frame_bytes: 16, roots: vec![(-16, borrow); MAX_ROOTS_PER_RECORD + 1] },
            ],
        );
        let functions = decode(&table).unwrap();
        assert_eq!(functions[0].1, [Root { offset: -24, ..handle }, Root { offset: -8, ..borrow }]);
        assert_eq!(functions[1].1.len(), MAX_ROOTS_PER_RECORD + 1);
        assert_eq!(decode(&table[..table.len() - 12]), None);
    }
}
