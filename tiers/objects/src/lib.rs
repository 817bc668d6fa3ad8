//! What both tiers share in writing ELF, COFF and Mach-O objects.
//!
//! An object links into a position-independent executable without text relocations, and keeps its tables when unused sections go.

mod code_table;
pub mod dwarf;
mod generated;
mod relocations;
mod sections;
mod unwind;
mod writer;

use std::ops::Range;

pub use code_table::{CodeTable, Frame};
use larva_abi::WORD;
use larva_lowering::low::{Data, Function, Root};
pub use relocations::Fixup;
pub use sections::Content;
pub use unwind::UnwindTable;
pub use writer::{Directives, Place, Referent, Writer, Written};

/// An offset from the frame pointer has 32 bits and a sign, and spills need room too.
const MAX_SLOT_BYTES: u64 = 1 << 30;

pub fn check_frame_size(function: &Function) -> Result<(), String> {
    let bytes: u64 = function.slots.values().map(|slot| u64::from(slot.bytes) + u64::from(slot.alignment)).sum();
    if bytes > MAX_SLOT_BYTES { Err(format!("its locals take more than {MAX_SLOT_BYTES} bytes")) } else { Ok(()) }
}

/// The room that data takes: at least a byte, since its address is an identity.
pub fn data_bytes(data: &Data) -> u64 {
    data.size.max(1)
}

/// The bytes to zero for these roots, as a few ascending ranges. They may cover bytes between two roots.
pub fn root_ranges(roots: &[Root]) -> Vec<Range<u32>> {
    /// More would make much code, which takes LLVM cubic time to optimize.
    const MAX_RANGES: usize = 16;

    let mut offsets: Vec<u32> = roots.iter().map(|root| root.offset as u32).collect();
    offsets.sort_unstable();
    let runs = |max_step| offsets.chunk_by(move |first, next| next - first <= max_step);
    let max_step = if runs(WORD).count() <= MAX_RANGES { WORD } else { u32::MAX };
    runs(max_step).map(|run| run[0]..run[run.len() - 1] + WORD).collect()
}

#[cfg(test)]
mod tests {
    use larva_lowering::low::RootKind;

    use super::*;

    #[test]
    fn adjacent_roots_are_zeroed_together() {
        let roots = [40, 0, 8, 24, 32].map(|offset| Root { offset, kind: RootKind::Handle });
        assert_eq!(root_ranges(&roots), [0..16, 24..48]);
        assert_eq!(root_ranges(&[]), []);
    }

    #[test]
    fn many_scattered_roots_are_zeroed_at_once() {
        let roots: Vec<_> = (1..=100).map(|index| Root { offset: 16 * index, kind: RootKind::Handle }).collect();
        assert_eq!(root_ranges(&roots), [Range { start: 16, end: 1608 }]);
    }
}
