//! Turns cells into SSA values, with a block parameter only where a cell is live and its values meet.

use larva_ir::Table;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::Copies;
use super::graph::{self, Dominators, Step};
use crate::low::{
    Abstract, Address, Alias, BlockId, Builder, CellId, Function, Instruction, Op, Position, Scalar, Terminator, Value,
    ValueType,
};

pub(crate) fn run(function: &mut Function, cells: &Table<CellId, ValueType>, copies: &Copies) {
    let predecessors = graph::predecessors(function);
    let dominators = Dominators::new(&predecessors);
    let merged = merge_points(function, cells.len(), &predecessors, &dominators);
    let mut renamer = Renamer {
        replacements: function.values.ids().collect(),
        function,
        cells,
        copies,
        merged,
        current: Table::filled(None, cells.len()),
        undo: Vec::new(),
        zeros: Vec::new(),
    };
    let mut marks = Vec::new();
    for step in dominators.walk() {
        match step {
            Step::Enter(block) => {
                marks.push(renamer.undo.len());
                renamer.rename(block);
            }
            Step::Leave(_) => {
                for (cell, earlier) in renamer.undo.drain(marks.pop().unwrap_or(0)..).rev() {
                    renamer.current[cell] = earlier;
                }
            }
        }
    }
    let zeros = renamer.zeros.into_iter().map(|(_, zero)| Instruction {
        results: smallvec![zero],
        op: Op::Constant(0),
        position: Position::default(),
    });
    function.blocks[BlockId::ENTRY].instructions.splice(0..0, zeros);
    graph::sort_blocks(function);
}

/// For each block, the cells that it needs a parameter for.
fn merge_points(
    function: &Function,
    cell_count: usize,
    predecessors: &Table<BlockId, Vec<BlockId>>,
    dominators: &Dominators,
) -> Table<BlockId, Vec<CellId>> {
    let mut writers: Table<CellId, Vec<BlockId>> = Table::filled(Vec::new(), cell_count);
    // The blocks that read a cell before they write it.
    let mut readers = writers.clone();
    for (id, block) in function.blocks.iter() {
        for instruction in &block.instructions {
            let blocks = match instruction.op {
                Op::Abstract(Abstract::Set(cell, _)) => &mut writers[cell],
                Op::Abstract(Abstract::Get(cell)) if writers[cell].last() != Some(&id) => &mut readers[cell],
                _ => continue,
            };
            if blocks.last() != Some(&id) {
                blocks.push(id);
            }
        }
    }

    let frontiers = dominators.frontiers(predecessors);
    let mut merged = Table::filled(Vec::new(), function.blocks.len());
    // Each holds the last cell for which it was true of the block, so that none needs clearing.
    let mut writes: Table<BlockId, Option<CellId>> = Table::filled(None, function.blocks.len());
    let mut is_live_in = writes.clone();
    for cell in readers.ids() {
        let mut pending = std::mem::take(&mut readers[cell]);
        if pending.is_empty() || writers[cell].iter().all(|&block| frontiers[block].is_empty()) {
            continue;
        }
        writers[cell].iter().for_each(|&block| writes[block] = Some(cell));
        while let Some(block) = pending.pop() {
            if is_live_in[block].replace(cell) != Some(cell) {
                pending.extend(predecessors[block].iter().filter(|&&source| writes[source] != Some(cell)));
            }
        }
        pending.extend(&writers[cell]);
        while let Some(block) = pending.pop() {
            for &join in &frontiers[block] {
                if is_live_in[join] == Some(cell) && merged[join].last() != Some(&cell) {
                    merged[join].push(cell);
                    pending.push(join);
                }
            }
        }
    }
    merged
}

struct Renamer<'a> {
    function: &'a mut Function,
    cells: &'a Table<CellId, ValueType>,
    copies: &'a Copies,
    merged: Table<BlockId, Vec<CellId>>,
    /// What stands for each value that existed before the pass.
    replacements: Table<Value, Value>,
    current: Table<CellId, Option<Value>>,
    undo: Vec<(CellId, Option<Value>)>,
    zeros: Vec<(Scalar, Value)>,
}

impl Renamer<'_> {
    fn set(&mut self, cell: CellId, value: Value) {
        self.undo.push((cell, self.current[cell].replace(value)));
    }

    fn get(&mut self, cell: CellId) -> Value {
        let scalar = self.cells[cell].scalar();
        let zero = || self.zeros.iter().find(|(known, _)| *known == scalar).map(|(_, zero)| *zero);
        self.current[cell].or_else(zero).unwrap_or_else(|| {
            let zero = self.function.values.push(scalar.into());
            self.zeros.push((scalar, zero));
            zero
        })
    }

    fn rename(&mut self, id: BlockId) {
        let block = &mut self.function.blocks[id];
        let mut instructions = std::mem::take(&mut block.instructions);
        let position = instructions.first().map_or(block.position, |first| first.position);
        for cell in self.merged[id].clone() {
            let parameter = self.function.values.push(self.cells[cell]);
            self.function.blocks[id].parameters.push(parameter);
            self.set(cell, parameter);
            if let Some(&(slot, offset)) = self.copies.get(&cell) {
                let mut out = Builder { function: self.function, block: id, position };
                let copy = Address::from(out.value(ValueType::Address, Op::SlotAddress(slot))).plus(offset);
                out.store(copy, parameter, Alias::Any);
            }
        }
        instructions.retain_mut(|instruction| {
            instruction.op.for_each_operand_mut(|value| *value = self.replacements[*value]);
            match instruction.op {
                Op::Abstract(Abstract::Get(cell)) => self.replacements[instruction.results[0]] = self.get(cell),
                Op::Abstract(Abstract::Set(cell, value)) => self.set(cell, value),
                _ => return true,
            }
            false
        });
        instructions.splice(0..0, std::mem::take(&mut self.function.blocks[id].instructions));
        self.function.blocks[id].instructions = instructions;

        let mut terminator = std::mem::replace(&mut self.function.blocks[id].terminator, Terminator::Unreachable);
        terminator.operands_mut().iter_mut().for_each(|value| *value = self.replacements[*value]);
        if let Terminator::Jump(target, arguments) = &mut terminator {
            arguments.extend(self.arguments_for(*target));
        } else {
            let mut edges = FxHashMap::default();
            terminator.for_each_successor_mut(|target| {
                if !self.merged[*target].is_empty() {
                    *target = *edges.entry(*target).or_insert_with(|| self.split_edge(id, *target));
                }
            });
        }
        self.function.blocks[id].terminator = terminator;
    }

    fn arguments_for(&mut self, target: BlockId) -> Vec<Value> {
        (0..self.merged[target].len()).map(|index| self.get(self.merged[target][index])).collect()
    }

    /// Only a jump carries arguments, so any other edge gets a block of its own.
    fn split_edge(&mut self, source: BlockId, target: BlockId) -> BlockId {
        let blocks = &self.function.blocks;
        let (is_cold, position) = (blocks[source].is_cold || blocks[target].is_cold, blocks[source].position);
        let (edge, arguments) = (self.function.new_block(is_cold), self.arguments_for(target));
        let block = &mut self.function.blocks[edge];
        (block.terminator, block.position) = (Terminator::Jump(target, arguments), position);
        edge
    }
}
