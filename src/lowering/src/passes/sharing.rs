//! Marks the accesses that keep a data race from breaking the heap.
//!
//! A pointer that other threads can reach is read once and written whole. An object's header and length are written
//! before any such pointer to it is. Numbers are left alone: a stale one does no harm, and their loops are to vectorize.

use larva_ir::Table;

use crate::low::{Alias, Conversion, Function, Op};

pub(super) fn run(function: &mut Function) {
    let Function { blocks, values, .. } = function;
    let mut is_in_frame = Table::filled(false, values.len());
    for instruction in blocks.values_mut().flat_map(|block| &mut block.instructions) {
        let result = instruction.results.first().copied();
        let (address, access, value) = match (&mut instruction.op, result) {
            (Op::Load(address, access), Some(value)) => (address, access, value),
            (Op::Store(address, value, access), _) => (address, access, *value),
            (op, Some(result)) => {
                is_in_frame[result] = match *op {
                    Op::SlotAddress(_) => true,
                    Op::Offset(address) => is_in_frame[address.base],
                    Op::Index { base, .. } | Op::Convert(Conversion::Pointer, base) => is_in_frame[base],
                    _ => false,
                };
                continue;
            }
            (_, None) => continue,
        };
        access.is_shared = !is_in_frame[address.base]
            && match access.alias {
                Alias::Header | Alias::Length => result.is_none(),
                Alias::Scalar(_) | Alias::Element(_) | Alias::Field(..) => values[value].root_kind().is_some(),
                _ => false,
            };
    }
}
