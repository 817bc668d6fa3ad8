//! Counts in quick code where branches and dispatched calls go, and gives those counts to optimized code.
//!
//! A branch has a word for each of its ways. A call has a small table of the addresses that it went to, each with a count.

use larva_abi::WORD;

use super::Probe;
use super::nest::Nest;
use crate::low::{
    Address, BinaryOp, BlockId, Builder, Call, Callee, Conversion, Function, Instruction, Op, Symbol, Terminator,
    Value, ValueType,
};
use crate::profile::{counted_edges, counter_alias, increment, taken_edge};

/// Of a dispatched call's table. An entry is chosen by the bits above the 16 bytes that a function's address stands for.
const TARGET_ENTRIES: usize = 16;

/// The call, if it has several targets to choose among, and the address that it goes to.
fn dispatched(op: &Op) -> Option<(&Call, Value)> {
    let Op::Call(call) = op else { return None };
    if let (Callee::Indirect(code), [_, _, ..]) = (&call.callee, call.targets(usize::MAX)) {
        Some((call, *code))
    } else {
        None
    }
}

/// How many ways of a block's terminator are counted. It needs no counts to say that a cold block is seldom chosen, or that a
/// loop usually goes on.
fn counted_ways(function: &Function, nest: &Nest, block: BlockId) -> usize {
    let terminator = &function.blocks[block].terminator;
    let leaves_loop = |next| nest.loop_of(block).is_some() && nest.loop_of(next) < nest.loop_of(block);
    let usual_ways = terminator.successors().filter(|&next| !function.blocks[next].is_cold && !leaves_loop(next));
    if usual_ways.count() < 2 { 0 } else { counted_edges(terminator) }
}

/// `next` is the first word that is free. Gives the first that is free afterwards.
pub(super) fn count(function: &mut Function, nest: &Nest, symbol: &Symbol, mut next: usize) -> usize {
    // The address of the entry at this index among the next few, each of so many words.
    let mut entry = |out: &mut Builder<'_>, index: Value, entries: usize, words: usize| {
        let (counters, index) = (out.symbol(symbol.clone()), out.resize(index, false, ValueType::I64));
        let first = next as u32 * WORD;
        next += entries * words;
        Address::from(out.element(counters, index, words as u32 * WORD)).plus(first)
    };
    for id in function.blocks.ids() {
        let (ways, block) = (counted_ways(function, nest, id), &mut function.blocks[id]);
        if block.is_cold {
            continue;
        }
        let mut out = Builder { position: block.position, function, block: id };
        if out.function.blocks[id].instructions.iter().any(|it| dispatched(&it.op).is_some()) {
            for Instruction { results, op, position } in std::mem::take(&mut out.function.blocks[id].instructions) {
                out.position = position;
                if let Some((_, code)) = dispatched(&op) {
                    let address = out.convert(Conversion::PointerToInteger, code, ValueType::I64);
                    let number = out.binary_constant(BinaryOp::ShiftRightUnsigned, address, 4);
                    let index = out.binary_constant(BinaryOp::And, number, TARGET_ENTRIES as u64 - 1);
                    let entry = entry(&mut out, index, TARGET_ENTRIES, 2);
                    out.store(entry, address, counter_alias());
                    increment(&mut out, entry.plus(WORD));
                }
                out.push(results, op);
            }
        }
        if ways > 0 {
            let terminator = out.function.blocks[id].terminator.clone();
            let index = taken_edge(&mut out, &terminator).expect("it has ways");
            let counter = entry(&mut out, index, ways, 1);
            increment(&mut out, counter);
        }
    }
    next
}

/// Gives a function's source what its quick version has counted. `address_of` is that of a function's symbol.
pub(super) fn annotate(function: &mut Function, nest: &Nest, words: &[u64], address_of: impl Fn(&Symbol) -> u64) {
    let mut words = &words[Probe::word(1 + nest.loops.len(), 0)..];
    let mut take = |count: usize| words.split_off(..count).expect("the counters are this function's");
    for id in function.blocks.ids() {
        let (ways, block) = (counted_ways(function, nest, id), &mut function.blocks[id]);
        if block.is_cold {
            continue;
        }
        for Instruction { op, .. } in &mut block.instructions {
            if let (true, Op::Call(call)) = (dispatched(op).is_some(), op) {
                let entries = take(2 * TARGET_ENTRIES);
                let count_at = |address| entries.chunks(2).find(|entry| entry[0] == address).map_or(0, |it| it[1]);
                let counts: Vec<_> = call.targets(usize::MAX).iter().map(|it| count_at(address_of(it))).collect();
                call.counts = counts.iter().any(|&count| count > 0).then(|| counts.into());
            }
        }
        let seen = take(ways);
        if let Terminator::Branch { counts, .. } | Terminator::Switch { counts, .. } = &mut block.terminator {
            // The run has only begun, so no way is taken to be impossible.
            *counts = seen.iter().any(|&count| count > 0).then(|| seen.iter().map(|count| count + 1).collect());
        }
    }
}
