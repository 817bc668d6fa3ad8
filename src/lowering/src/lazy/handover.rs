//! Moves a running loop from quick code to optimized code, and back when the loop ends.
//!
//! The optimized loop is a function, `(context, words) -> exit`. The words bring it the header's parameters, its inputs and the
//! addresses of its slots, which stay in the quick frame; it leaves its outputs in them. Neither side has a safepoint while a
//! value is in the words. What follows the loop runs as quick code again, and so is optimized with counts of its own.

use larva_abi::WORD;
use larva_ir::Table;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::nest::{Boundary, Loop, Nest};
use crate::effects::Summary;
use crate::low::{
    Abstract, Address, Alias, BlockId, Builder, Call, Callee, CellId, Conversion, Fact, Function, Inlining,
    Instruction, Linkage, Op, Role, Slot, SlotId, Terminator, Value, ValueType,
};
use crate::passes::{Copies, Unit, graph, ssa};

/// An optimized loop takes its own copy of a slot of this size, if nothing else can reach it. It may then keep it in registers.
const MAX_COPIED_BYTES: u32 = 128;

fn word(words: Value, index: usize) -> Address {
    Address::from(words).plus(index as u32 * WORD)
}

impl Boundary {
    fn may_collect(&self, function: &Function, has_polls: bool) -> bool {
        let mut instructions = self.blocks.iter().flat_map(|&block| &function.blocks[block].instructions);
        has_polls || instructions.any(|it| it.op.is_safepoint())
    }
}

/// The quick side, for all the loops of a function.
pub(super) struct Handovers {
    words: Option<SlotId>,
    has_polls: bool,
    /// An output now comes from two places, so it is a cell until SSA form is restored.
    cells: Table<CellId, ValueType>,
    cell_of: FxHashMap<Value, CellId>,
    is_exit: Table<BlockId, bool>,
}

impl Handovers {
    pub(super) fn new(function: &Function, nest: &Nest, has_polls: bool) -> Self {
        let (mut cells, mut cell_of) = (Table::new(), FxHashMap::default());
        let mut is_exit = Table::filled(false, function.blocks.len());
        for boundary in nest.loops.iter().filter_map(|it| it.boundary.as_ref()) {
            for &output in &boundary.outputs {
                cell_of.entry(output).or_insert_with(|| cells.push(function.values[output]));
            }
            boundary.exits.iter().for_each(|&(target, _)| is_exit[target] = true);
        }
        Self { words: None, has_polls, cells, cell_of, is_exit }
    }

    /// Ends the builder's block with a call of `code`, in the place of a jump to the header with these arguments.
    pub(super) fn add(&mut self, out: &mut Builder<'_>, code: Value, arguments: &[Value], boundary: &Boundary) {
        let mut sent: Vec<_> = arguments.iter().chain(&boundary.inputs).copied().collect();
        sent.extend(boundary.slots.iter().map(|&slot| out.value(ValueType::Address, Op::SlotAddress(slot))));
        let new_slot = || out.function.slots.push(Slot { bytes: WORD, alignment: WORD, roots: Vec::new() });
        let slot = *self.words.get_or_insert_with(new_slot);
        let bytes = &mut out.function.slots[slot].bytes;
        *bytes = (*bytes).max(sent.len().max(boundary.outputs.len()) as u32 * WORD);

        let words = out.value(ValueType::Address, Op::SlotAddress(slot));
        sent.into_iter().enumerate().for_each(|(index, value)| out.store(word(words, index), value, Alias::Any));
        let may_collect = boundary.may_collect(out.function, self.has_polls);
        out.position.role = Role::Handover;
        let call = Call::new(Callee::Indirect(code), vec![out.context(), words], may_collect, false);
        let exit = out.call(call, [ValueType::I32])[0];
        out.position.role = Role::Aside;
        for (index, &output) in boundary.outputs.iter().enumerate() {
            let value = out.load(out.type_of(output), word(words, index), Alias::Any);
            out.abstract_effect(Abstract::Set(self.cell_of[&output], value));
        }
        let mut targets: Vec<_> = boundary.exits.iter().map(|&(target, _)| target).collect();
        match targets.pop() {
            Some(only) if targets.is_empty() => out.jump(only, &[]),
            Some(otherwise) => out.terminate(Terminator::Switch { value: exit, targets, otherwise, counts: None }),
            None => out.terminate(Terminator::Unreachable),
        }
    }

    pub(super) fn finish(self, function: &mut Function) {
        // Nothing but its call may lead to the successor of an exception edge.
        for id in function.blocks.ids() {
            let mut terminator = match &function.blocks[id].terminator {
                edges @ Terminator::AfterCall { .. } => edges.clone(),
                _ => continue,
            };
            terminator.for_each_successor_mut(|target| {
                if self.is_exit.get(*target) == Some(&true) {
                    let block = function.new_block(function.blocks[*target].is_cold);
                    let position = function.blocks[id].position;
                    Builder { function, block, position }.jump(std::mem::replace(target, block), &[]);
                }
            });
            function.blocks[id].terminator = terminator;
        }
        graph::sort_blocks(function);
        if !self.cells.is_empty() {
            self.use_cells(function);
            ssa::run(function, &self.cells, &Copies::default());
        }
    }

    /// Sets each output's cell where it is made, and reads that wherever it is used.
    fn use_cells(&self, function: &mut Function) {
        let mut made_before: Table<BlockId, SmallVec<[Value; 4]>> =
            function.blocks.values().map(|block| block.parameters.iter().copied().collect()).collect();
        for id in function.blocks.ids() {
            let block = &mut function.blocks[id];
            let (instructions, end) = (std::mem::take(&mut block.instructions), block.position);
            let mut terminator = std::mem::replace(&mut block.terminator, Terminator::Unreachable);
            let out = &mut Builder { position: end, function, block: id };
            let mut made = std::mem::take(&mut made_before[id]);
            for Instruction { results, mut op, position } in instructions {
                out.position = position;
                self.set(out, &made);
                op.for_each_operand_mut(|value| self.get(out, value));
                made.clone_from(&results);
                out.push(results, op);
            }
            out.position = end;
            match terminator {
                // The call stays last.
                Terminator::AfterCall { returned, .. } => made_before[returned] = made,
                _ => self.set(out, &made),
            }
            terminator.operands_mut().iter_mut().for_each(|value| self.get(out, value));
            out.terminate(terminator);
        }
    }

    fn set(&self, out: &mut Builder<'_>, values: &[Value]) {
        for (&cell, &value) in values.iter().filter_map(|value| Some((self.cell_of.get(value)?, value))) {
            out.abstract_effect(Abstract::Set(cell, value));
        }
    }

    fn get(&self, out: &mut Builder<'_>, value: &mut Value) {
        if let Some(&cell) = self.cell_of.get(value) {
            *value = out.value(self.cells[cell], Op::Abstract(Abstract::Get(cell)));
        }
    }
}

/// The optimized side: makes a function's source the function that runs one of its loops.
pub(super) fn outline(unit: &mut Unit, one: &Loop) {
    let boundary = one.boundary.as_ref().expect("its probe says that it can be optimized");
    let function = &mut unit.function;
    let may_collect = boundary.may_collect(function, unit.has_polls);
    (unit.summary, unit.has_flag) = (Summary { may_throw: false, may_collect, ..Summary::UNKNOWN }, false);
    // Any other address may lie in a slot.
    let hides_addresses =
        (function.blocks[one.header].parameters.iter().chain(&boundary.inputs).chain(&boundary.outputs))
            .any(|&value| function.values[value] == ValueType::Address);
    let old_slots = std::mem::take(&mut function.slots);
    let is_copied = |slot: SlotId| {
        let Slot { bytes, roots, .. } = &old_slots[slot];
        !hides_addresses && *bytes <= MAX_COPIED_BYTES && roots.is_empty() && !unit.lent_slots.contains(&slot)
    };

    let (context_fact, position) = (function.parameter_facts[0], function.blocks[one.header].position);
    (function.parameter_facts, function.results) = (vec![context_fact, Fact::NonNull], vec![ValueType::I32]);
    (function.linkage, function.inlining) = (Linkage::Export, Inlining::Never);
    function.blocks[BlockId::ENTRY].parameters.truncate(1);
    function.blocks[BlockId::ENTRY].instructions.clear();
    let out = &mut Builder { function, block: BlockId::ENTRY, position };
    let words = out.add_parameter(BlockId::ENTRY, ValueType::Address);
    let mut sent = (0..).map(|index| word(words, index));
    let mut load = |out: &mut Builder<'_>, result: Value| {
        out.push(smallvec![result], Op::Load(sent.next().expect("it has no end"), Alias::Any.into()));
        result
    };
    let mut arguments = out.function.blocks[one.header].parameters.clone();
    for argument in &mut arguments {
        let fresh = out.function.values.push(out.type_of(*argument));
        *argument = load(out, fresh);
    }
    boundary.inputs.iter().for_each(|&input| _ = load(out, input));
    let (mut addresses, mut copies) = (FxHashMap::default(), Vec::new());
    for &slot in &boundary.slots {
        let shared = out.function.values.push(ValueType::Address);
        load(out, shared);
        let address = if is_copied(slot) {
            let own = out.function.slots.push(old_slots[slot].clone());
            let (target, bytes) =
                (out.value(ValueType::Address, Op::SlotAddress(own)), out.word(old_slots[slot].bytes.into()));
            out.effect(Op::CopyMemory { target, source: shared, bytes });
            copies.push(Op::CopyMemory { target: shared, source: target, bytes });
            Op::SlotAddress(own)
        } else {
            Op::Convert(Conversion::Pointer, shared)
        };
        addresses.insert(slot, address);
    }
    let moved = |op: &Op| if let Op::SlotAddress(slot) = op { addresses.get(slot).cloned() } else { None };
    boundary
        .constants
        .iter()
        .for_each(|(value, op)| out.push(smallvec![*value], moved(op).unwrap_or_else(|| op.clone())));
    out.jump(one.header, &arguments);
    for &block in &boundary.blocks {
        for Instruction { op, .. } in &mut out.function.blocks[block].instructions {
            moved(op).into_iter().for_each(|new| *op = new);
        }
    }

    let leave = out.function.new_block(false);
    for (number, (target, live)) in (0..).zip(&boundary.exits) {
        out.block = *target;
        out.function.blocks[*target].instructions.clear();
        for (index, &output) in boundary.outputs.iter().enumerate().filter(|(_, it)| live.contains(it)) {
            out.store(word(words, index), output, Alias::Any);
        }
        let number = out.constant(ValueType::I32, number);
        out.jump(leave, &[number]);
    }
    out.block = leave;
    let exit = out.add_parameter(leave, ValueType::I32);
    copies.into_iter().for_each(|copy| out.effect(copy));
    out.terminate(Terminator::Return(vec![exit]));
    graph::sort_blocks(function);
}
