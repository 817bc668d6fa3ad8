//! Joins each straight run of blocks into one, so that every later step has fewer to visit.

use larva_ir::Table;

use super::graph;
use crate::low::{BlockId, Function, Terminator};

pub(crate) fn run(function: &mut Function) {
    graph::sort_blocks(function);
    let mut edge_counts = Table::filled(0u32, function.blocks.len());
    function.blocks.values().flat_map(|block| block.terminator.successors()).for_each(|next| edge_counts[next] += 1);
    let is_joinable =
        |function: &Function, next: BlockId| edge_counts[next] == 1 && function.blocks[next].parameters.is_empty();
    for id in function.blocks.ids() {
        while let Terminator::Jump(next, _) = function.blocks[id].terminator
            && is_joinable(function, next)
        {
            let next = &mut function.blocks[next];
            let terminator = std::mem::replace(&mut next.terminator, Terminator::Unreachable);
            let (instructions, position, is_cold) =
                (std::mem::take(&mut next.instructions), next.position, next.is_cold);
            let block = &mut function.blocks[id];
            block.instructions.extend(instructions);
            (block.terminator, block.position) = (terminator, position);
            block.is_cold |= is_cold;
        }
    }
    function.blocks[BlockId::ENTRY].is_cold = false;
    graph::sort_blocks(function);
}
