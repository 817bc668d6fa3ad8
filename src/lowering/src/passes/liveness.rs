//! Which of some chosen values are live where. The work is proportional to the sum of their live ranges.

use std::collections::BTreeSet;

use larva_ir::Table;

use super::graph;
use crate::low::{BlockId, Function, Value};

pub(crate) struct Liveness {
    /// In ascending order. A block's own parameters are not among them.
    pub(crate) live_in: Table<BlockId, Vec<Value>>,
    /// In ascending order. The arguments of a jump count as used before it.
    pub(crate) live_out: Table<BlockId, Vec<Value>>,
}

impl Liveness {
    pub(crate) fn new(function: &Function, is_tracked: impl Fn(Value) -> bool) -> Self {
        let mut homes = Table::filled(BlockId::ENTRY, function.values.len());
        let mut users: Table<Value, Vec<BlockId>> = Table::filled(Vec::new(), function.values.len());
        for (id, block) in function.blocks.iter() {
            let results = block.instructions.iter().flat_map(|instruction| &instruction.results);
            block.parameters.iter().chain(results).for_each(|&value| homes[value] = id);
            block.for_each_use(|value| {
                if is_tracked(value) && homes[value] != id {
                    users[value].push(id);
                }
            });
        }
        let predecessors = graph::predecessors(function);
        let mut live_in = Table::filled(Vec::new(), function.blocks.len());
        let mut live_out = live_in.clone();
        for (value, mut pending) in function.values.ids().zip(users.into_values()) {
            while let Some(block) = pending.pop() {
                if block == homes[value] || live_in[block].last() == Some(&value) {
                    continue;
                }
                live_in[block].push(value);
                for &source in &predecessors[block] {
                    if live_out[source].last() != Some(&value) {
                        live_out[source].push(value);
                        pending.push(source);
                    }
                }
            }
        }
        Self { live_in, live_out }
    }

    /// Calls `visit` with the index of each safepoint of a block, last first, and the values that are live across it.
    pub(crate) fn across_safepoints(
        &self,
        function: &Function,
        id: BlockId,
        is_tracked: impl Fn(Value) -> bool,
        mut visit: impl FnMut(usize, &BTreeSet<Value>),
    ) {
        let block = &function.blocks[id];
        if !block.instructions.iter().any(|instruction| instruction.op.is_safepoint()) {
            return;
        }
        let mut live: BTreeSet<Value> = self.live_out[id].iter().copied().collect();
        live.extend(block.terminator.operands().iter().filter(|&&value| is_tracked(value)));
        for (index, instruction) in block.instructions.iter().enumerate().rev() {
            for result in &instruction.results {
                live.remove(result);
            }
            if instruction.op.is_safepoint() {
                visit(index, &live);
            }
            instruction.op.for_each_operand(|value| live.extend(is_tracked(value).then_some(value)));
        }
    }
}
