//! Lets neighbouring allocations share one test of the nursery's limit.
//!
//! The later ones are then no safepoints. So the earlier objects need no roots across them, and no barriers
//! when the later ones are stored in them.

use larva_abi::object::{MAX_INLINE_BYTES, allocation_bytes};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::low::{Abstract, Allocation, Batch, Block, Function, Instruction, Op, Owner, Value};
use crate::passes::expand::MAX_INLINE_ALLOCATIONS;

pub(super) fn run(function: &mut Function) {
    let (mut constants, mut count) = (FxHashMap::default(), 0);
    for block in function.blocks.values_mut() {
        let mut members: Vec<(&mut Allocation, u64)> = Vec::new();
        let mut total = 0;
        for instruction in &mut block.instructions {
            let member = match &mut instruction.op {
                Op::Constant(bits) => {
                    constants.insert(instruction.results[0], *bits);
                    continue;
                }
                Op::Abstract(Abstract::Allocate(allocation)) => {
                    count += usize::from(!block.is_cold);
                    let is_inline = !block.is_cold && count <= MAX_INLINE_ALLOCATIONS;
                    inline_bytes(allocation, &constants).filter(|_| is_inline).map(|bytes| (allocation, bytes))
                }
                // Even a call that does not collect may let another thread allocate.
                Op::Call(_) | Op::Abstract(Abstract::Poll) => None,
                _ => continue,
            };
            if member.as_ref().is_none_or(|(_, bytes)| total + bytes > MAX_INLINE_BYTES) {
                close(&mut members, std::mem::take(&mut total));
            }
            total += member.as_ref().map_or(0, |&(_, bytes)| bytes);
            members.extend(member);
        }
        close(&mut members, total);
        drop_barriers(block);
    }
}

fn close(members: &mut Vec<(&mut Allocation, u64)>, total: u64) {
    let is_batch = members.len() > 1;
    for (number, (allocation, bytes)) in members.drain(..).enumerate().filter(|_| is_batch) {
        allocation.batch = Some(Batch { bytes, tested_bytes: (number == 0).then_some(total) });
    }
}

/// An object is young until the next safepoint.
fn drop_barriers(block: &mut Block) {
    let mut young = FxHashSet::default();
    for Instruction { results, op, .. } in &mut block.instructions {
        if op.is_safepoint() {
            young = FxHashSet::default();
        }
        match *op {
            Op::Abstract(Abstract::Allocate(_)) => drop(young.insert(results[0])),
            Op::Abstract(Abstract::StoreHandle {
                address,
                value,
                access,
                owner: Owner::Field(it) | Owner::Element(it),
            }) if young.contains(&it) => {
                *op = Op::Store(address, value, access);
            }
            _ => {}
        }
    }
}

/// Its size with its header, if that is known and compiled code makes such an object by itself.
pub(super) fn inline_bytes(allocation: &Allocation, constants: &FxHashMap<Value, u64>) -> Option<u64> {
    let elements = match allocation.elements {
        Some((length, stride, _)) => constants.get(&length).filter(|&&it| it <= MAX_INLINE_BYTES)? * stride,
        None => 0,
    };
    Some(allocation_bytes(allocation.size + elements))
        .filter(|&bytes| bytes <= MAX_INLINE_BYTES && !allocation.has_borrows)
}
