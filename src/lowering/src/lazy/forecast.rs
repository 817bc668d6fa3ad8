//! Guesses from a function's branches which functions it will call.

use larva_ir::{Id, Table};
use rustc_hash::FxHashMap;

use crate::low::{BlockId, Function, Op, Symbol};
use crate::optimize::guards::MAX_TARGETS;

/// The chance that a function whose address is taken is soon called.
const TAKEN_ADDRESS: f32 = 0.5;

/// Each once, in the order of the code, with the chance that one call of `function` reaches it.
pub(super) fn callees(function: &Function, number_of: impl Fn(&Symbol) -> Option<usize>) -> Vec<(usize, f32)> {
    let (mut callees, mut positions) = (Vec::<(usize, f32)>::new(), FxHashMap::default());
    for (block, &chance) in function.blocks.values().zip(chances(function).values()).filter(|it| *it.1 > 0.0) {
        for instruction in &block.instructions {
            let (symbols, share) = match &instruction.op {
                Op::Call(call) => (call.targets(MAX_TARGETS), 1.0 / call.targets(MAX_TARGETS).len() as f32),
                op => (op.symbols(), TAKEN_ADDRESS),
            };
            for number in symbols.iter().filter_map(&number_of) {
                let position = *positions.entry(number).or_insert(callees.len());
                callees.resize(callees.len().max(position + 1), (number, 0.0));
                callees[position].1 = (callees[position].1 + chance * share).min(1.0);
            }
        }
    }
    callees
}

/// The chance that each block runs at least once. A cold one never does, and a loop takes each of its ways in the end.
fn chances(function: &Function) -> Table<BlockId, f32> {
    let (mut chances, is_in_loop) = (Table::filled(0.0f32, function.blocks.len()), function.blocks_in_loops());
    chances[BlockId::ENTRY] = 1.0;
    for (id, block) in function.blocks.iter() {
        let onward = || block.terminator.successors().filter(|&next| next > id && !function.blocks[next].is_cold);
        let (own, share) = (chances[id], chances[id] / onward().count() as f32);
        for next in onward() {
            chances[next] =
                if is_in_loop[id.index()] { chances[next].max(own) } else { (chances[next] + share).min(1.0) };
        }
    }
    chances
}
