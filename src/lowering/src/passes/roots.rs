//! Makes the handles and borrows that are live across a safepoint visible to the collector.
//!
//! With precise roots, such a value is stored in a root slot where it is defined and loaded at every use, and the slot
//! is cleared where the value dies. Values that are never live together share a slot.
//!
//! With conservative roots the collector finds them by itself, provided that the optimizer keeps an address inside the
//! object. It may not if the object is indexed, so such a value gets a use after each safepoint.

use std::collections::BTreeSet;

use larva_abi::WORD;
use larva_ir::Table;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph;
use super::liveness::Liveness;
use crate::Options;
use crate::low::{
    Address, Alias, BlockId, Builder, Function, Instruction, Op, Root, RootKind, Roots, Slot, SlotId, Terminator,
    Value, ValueType,
};

pub(super) fn run(function: &mut Function, options: Options) {
    if function.blocks.values().flat_map(|block| &block.instructions).any(|it| it.op.is_safepoint()) {
        match options.roots {
            Roots::Precise => place_in_slots(function, if options.has_root_class { Alias::Root } else { Alias::Any }),
            Roots::Conservative => keep_indexed_objects_alive(function),
        }
    }
}

fn keep_indexed_objects_alive(function: &mut Function) {
    let mut is_indexed = Table::filled(false, function.values.len());
    for instruction in function.blocks.values().flat_map(|block| &block.instructions) {
        if let Op::Index { base, .. } = instruction.op {
            is_indexed[base] = function.values[base].root_kind().is_some();
        }
    }
    let liveness = Liveness::new(function, |value| is_indexed[value]);
    // Last first, so that a block is analysed before its predecessor adds to it.
    for id in function.blocks.ids().rev() {
        let mut uses_after = FxHashMap::default();
        liveness.across_safepoints(
            function,
            id,
            |value| is_indexed[value],
            |index, live| {
                uses_after.insert(index, live.clone());
            },
        );
        if uses_after.is_empty() {
            continue;
        }
        let instructions = std::mem::take(&mut function.blocks[id].instructions);
        if let Terminator::AfterCall { returned, threw } = function.blocks[id].terminator
            && let Some(live) = uses_after.remove(&(instructions.len() - 1))
        {
            for next in [returned, threw] {
                let position = function.blocks[id].position;
                let uses = liveness.live_in[next].iter().filter(|value| live.contains(value));
                let uses =
                    uses.map(|&value| Instruction { results: SmallVec::new(), op: Op::KeepAlive(value), position });
                function.blocks[next].instructions.splice(0..0, uses);
            }
        }
        let mut out = Builder::new(function, id);
        for (index, instruction) in instructions.into_iter().enumerate() {
            out.position = instruction.position;
            out.push(instruction.results, instruction.op);
            uses_after.get(&index).into_iter().flatten().for_each(|&value| out.effect(Op::KeepAlive(value)));
        }
    }
}

fn place_in_slots(function: &mut Function, alias: Alias) {
    // Nothing dies on a jump, so a block then never has to clear a slot that is chosen after it.
    graph::split_back_edges(function);
    let is_pointer = |value: Value| function.values[value].root_kind().is_some();
    let liveness = Liveness::new(function, is_pointer);
    let mut is_rooted = Table::filled(false, function.values.len());
    for id in function.blocks.ids() {
        liveness
            .across_safepoints(function, id, is_pointer, |_, live| live.iter().for_each(|&it| is_rooted[it] = true));
    }
    let predecessors = graph::predecessors(function);
    let mut placer = Placer {
        out: Builder::new(function, BlockId::ENTRY),
        alias,
        slots: FxHashMap::default(),
        is_rooted,
        made: Vec::new(),
        free: BTreeSet::new(),
    };
    for (id, sources) in predecessors.iter() {
        placer.rewrite(id, sources, &liveness);
    }
}

struct Placer<'f> {
    out: Builder<'f>,
    alias: Alias,
    is_rooted: Table<Value, bool>,
    slots: FxHashMap<Value, SlotId>,
    made: Vec<SlotId>,
    /// The slots that hold nothing at the current point.
    free: BTreeSet<SlotId>,
}

impl Placer<'_> {
    fn rewrite(&mut self, id: BlockId, predecessors: &[BlockId], liveness: &Liveness) {
        let block = &mut self.out.function.blocks[id];
        let instructions = std::mem::take(&mut block.instructions);
        let mut terminator = std::mem::replace(&mut block.terminator, Terminator::Unreachable);
        let (parameters, end_position) = (block.parameters.clone(), block.position);
        self.out.block = id;
        self.out.position = instructions.first().map_or(end_position, |first| first.position);

        // Where each rooted value that dies in this block is used for the last time.
        let mut last_uses = FxHashMap::default();
        for (index, instruction) in instructions.iter().enumerate() {
            instruction.op.for_each_operand(|value| last_uses.extend(self.is_rooted[value].then_some((value, index))));
        }
        let at_end = terminator.operands().iter().filter(|&&value| self.is_rooted[value]);
        last_uses.extend(at_end.map(|&value| (value, instructions.len())));
        last_uses.retain(|value, _| liveness.live_out[id].binary_search(value).is_err());

        self.enter(id, predecessors, liveness);
        parameters.into_iter().for_each(|parameter| self.define(parameter));
        let (count, ends_in_call) = (instructions.len(), matches!(terminator, Terminator::AfterCall { .. }));
        for (index, Instruction { results, mut op, position }) in instructions.into_iter().enumerate() {
            self.out.position = position;
            let mut loaded = Vec::new();
            op.for_each_operand_mut(|value| self.reload(value, &mut loaded));
            self.release(&loaded, |value| last_uses.get(&value) == Some(&index));
            self.out.push(results.clone(), op);
            // A call with an exception edge must stay last, so the block that it returns to stores its results.
            if !(ends_in_call && index + 1 == count) {
                results.into_iter().for_each(|result| self.define(result));
            }
        }
        self.out.position = end_position;
        let mut loaded = Vec::new();
        terminator.operands_mut().iter_mut().for_each(|value| self.reload(value, &mut loaded));
        self.release(&loaded, |value| last_uses.contains_key(&value));
        self.out.terminate(terminator);
    }

    /// Clears the slots of values that die on the way into a block, and stores the results of a call that returns here.
    fn enter(&mut self, id: BlockId, predecessors: &[BlockId], liveness: &Liveness) {
        let live_in = &liveness.live_in[id];
        self.free = self.made.iter().copied().collect();
        for slot in live_in.iter().filter_map(|value| self.slots.get(value)) {
            self.free.remove(slot);
        }
        let leaving = predecessors.iter().flat_map(|&source| &liveness.live_out[source]);
        let dying = leaving.filter(|value| live_in.binary_search(value).is_err());
        // A call that threw stored no result, and the slot meant for that may hold what the handler still needs.
        let stale = dying.filter_map(|value| self.slots.get(value)).filter(|slot| self.free.contains(slot));
        let stale: BTreeSet<SlotId> = stale.copied().collect();
        stale.into_iter().for_each(|slot| self.clear(slot));
        for &value in live_in {
            if !self.slots.contains_key(&value) {
                self.define(value);
            }
        }
    }

    fn define(&mut self, value: Value) {
        let Some(kind) = self.out.type_of(value).root_kind().filter(|_| self.is_rooted[value]) else { return };
        let reusable = self.free.iter().copied().find(|&slot| self.out.function.slots[slot].roots[0].kind == kind);
        let slot = reusable.unwrap_or_else(|| self.new_slot(kind));
        self.free.remove(&slot);
        self.slots.insert(value, slot);
        let address = self.address(slot);
        self.out.store(address, value, self.alias);
    }

    fn new_slot(&mut self, kind: RootKind) -> SlotId {
        let slot =
            self.out.function.slots.push(Slot { bytes: WORD, alignment: WORD, roots: vec![Root { offset: 0, kind }] });
        self.made.push(slot);
        slot
    }

    fn address(&mut self, slot: SlotId) -> Address {
        self.out.value(ValueType::Address, Op::SlotAddress(slot)).into()
    }

    /// Replaces a rooted operand by a load of its slot. `loaded` has those of the same instruction.
    fn reload(&mut self, operand: &mut Value, loaded: &mut Vec<(Value, Value)>) {
        let Some(&slot) = self.slots.get(operand) else { return };
        *operand = loaded.iter().find(|(value, _)| value == operand).map(|&(_, fresh)| fresh).unwrap_or_else(|| {
            let address = self.address(slot);
            let fresh = self.out.load(self.out.type_of(*operand), address, self.alias);
            loaded.push((*operand, fresh));
            fresh
        });
    }

    fn release(&mut self, loaded: &[(Value, Value)], dies: impl Fn(Value) -> bool) {
        for &(value, _) in loaded.iter().filter(|(value, _)| dies(*value)) {
            let slot = self.slots[&value];
            self.clear(slot);
            self.free.insert(slot);
        }
    }

    fn clear(&mut self, slot: SlotId) {
        let (address, null) = (self.address(slot), self.out.constant(ValueType::Address, 0));
        self.out.store(address, null, self.alias);
    }
}
