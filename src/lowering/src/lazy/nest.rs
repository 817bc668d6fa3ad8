//! The loops of a function's source, and the values that enter and leave each.

use std::collections::{BTreeMap, BTreeSet};

use larva_ir::{Id, Table};

use crate::low::{BlockId, Function, Op, SlotId, Value};
use crate::passes::graph;
use crate::passes::liveness::Liveness;

/// Each loop costs time for all that it holds, so deeper ones only count their passes.
const MAX_DEPTH: usize = 12;
/// Of [`Function::size`]: a larger function or loop would take an optimizer seconds.
pub(super) const MAX_OPTIMIZED_SIZE: usize = 10_000;

/// Of the values that leave a loop, times the blocks of the function. Moving loops costs quick code about that, so past it none
/// is moved.
const MAX_JOIN_COST: usize = 200_000;

pub(super) struct Nest {
    /// In the order of their headers, so each comes after those around it.
    pub(super) loops: Vec<Loop>,
    /// How many instructions usually run outside all loops, at most.
    pub(super) weight: usize,
    /// For each block, the position of the innermost loop that has it.
    innermost: Table<BlockId, Option<usize>>,
}

pub(super) struct Loop {
    pub(super) header: BlockId,
    /// The blocks that lead to the header: those before it, and the others.
    pub(super) entries: Vec<BlockId>,
    pub(super) latches: Vec<BlockId>,
    /// The position of the loop around it.
    pub(super) parent: Option<usize>,
    pub(super) is_innermost: bool,
    /// As [`Nest::weight`], for a pass.
    pub(super) weight: usize,
    /// `None` if it cannot run as a function of its own.
    pub(super) boundary: Option<Boundary>,
}

/// What crosses the edge of a loop, beside its header's parameters and the context.
pub(super) struct Boundary {
    /// The loop's own, in ascending order.
    pub(super) blocks: Vec<BlockId>,
    /// Made before it.
    pub(super) inputs: Vec<Value>,
    /// Made before it too, but by an instruction without operands, which can be repeated.
    pub(super) constants: Vec<(Value, Op)>,
    pub(super) slots: Vec<SlotId>,
    /// Made in it and used after it, in ascending order.
    pub(super) outputs: Vec<Value>,
    /// The blocks that it leaves for, each with the outputs that are live there.
    pub(super) exits: Vec<(BlockId, Vec<Value>)>,
}

impl Nest {
    pub(super) fn new(function: &Function) -> Self {
        let mut latches: BTreeMap<BlockId, Vec<BlockId>> = BTreeMap::new();
        for (id, block) in function.blocks.iter() {
            block.terminator.successors().filter(|&it| it <= id).for_each(|it| latches.entry(it).or_default().push(id));
        }
        if latches.is_empty() {
            return Self { loops: Vec::new(), weight: function.usual_size(), innermost: Table::new() };
        }
        let predecessors = graph::predecessors(function);
        let mut innermost: Table<BlockId, Option<usize>> = Table::filled(None, function.blocks.len());
        let (mut loops, mut bodies) = (Vec::<Loop>::new(), Vec::new());
        for (header, latches) in latches {
            let parent = innermost[header];
            let depth = std::iter::successors(parent, |&outer| loops[outer].parent).count();
            let blocks = (depth < MAX_DEPTH).then(|| blocks_of(header, &latches, &predecessors)).flatten();
            blocks.iter().flatten().for_each(|&block| innermost[block] = Some(loops.len()));
            let entries = predecessors[header].iter().copied().filter(|&source| source < header).collect();
            loops.push(Loop { header, entries, latches, parent, is_innermost: true, weight: 1, boundary: None });
            parent.inspect(|&outer| loops[outer].is_innermost = false);
            bodies.push(blocks);
        }
        let mut weight = 0;
        for (id, block) in function.blocks.iter().filter(|(_, block)| !block.is_cold) {
            *innermost[id].map_or(&mut weight, |it| &mut loops[it].weight) += 1 + block.instructions.len();
        }
        let survey = Survey::new(function, &innermost, &bodies);
        for (one, blocks) in loops.iter_mut().zip(bodies) {
            let size =
                |blocks: &[BlockId]| blocks.iter().map(|&it| 1 + function.blocks[it].instructions.len()).sum::<usize>();
            let blocks = blocks.filter(|it| size(it) <= MAX_OPTIMIZED_SIZE);
            one.boundary = survey.as_ref().zip(blocks).map(|(survey, blocks)| survey.boundary(function, blocks));
        }
        Self { loops, weight, innermost }
    }

    pub(super) fn loop_of(&self, block: BlockId) -> Option<usize> {
        *self.innermost.get(block)?
    }
}

/// `None` if the loop can be entered without its header.
fn blocks_of(
    header: BlockId,
    latches: &[BlockId],
    predecessors: &Table<BlockId, Vec<BlockId>>,
) -> Option<Vec<BlockId>> {
    let (mut blocks, mut pending) = (BTreeSet::from([header]), latches.to_vec());
    while let Some(block) = pending.pop() {
        // Whatever the header dominates comes after it.
        if block < header {
            return None;
        } else if blocks.insert(block) {
            pending.extend(&predecessors[block]);
        }
    }
    Some(blocks.into_iter().collect())
}

struct Survey<'f> {
    homes: Table<Value, BlockId>,
    repeatable: Table<Value, Option<&'f Op>>,
    /// Of the values that are used outside the loop that makes them.
    liveness: Liveness,
}

impl<'f> Survey<'f> {
    fn new(
        function: &'f Function,
        innermost: &Table<BlockId, Option<usize>>,
        bodies: &[Option<Vec<BlockId>>],
    ) -> Option<Self> {
        let mut homes = Table::filled(BlockId::ENTRY, function.values.len());
        let (mut repeatable, mut leaves) = (Table::filled(None, homes.len()), Table::filled(false, homes.len()));
        for (id, block) in function.blocks.iter() {
            block.definitions().for_each(|value| homes[value] = id);
            for instruction in &block.instructions {
                if let op @ (Op::Constant(_) | Op::SymbolAddress(_) | Op::SlotAddress(_)) = &instruction.op {
                    repeatable[instruction.results[0]] = Some(op);
                }
            }
            block.for_each_use(|value| {
                let around = innermost[homes[value]].filter(|_| homes[value] != id).and_then(|it| bodies[it].as_ref());
                leaves[value] |= around.is_some_and(|blocks| blocks.binary_search(&id).is_err());
            });
        }
        let is_affordable = leaves.values().filter(|&&it| it).count() * function.blocks.len() <= MAX_JOIN_COST;
        is_affordable.then(|| Self { homes, repeatable, liveness: Liveness::new(function, |value| leaves[value]) })
    }

    fn boundary(&self, function: &Function, blocks: Vec<BlockId>) -> Boundary {
        let is_inside = |block: BlockId| blocks.binary_search(&block).is_ok();
        let (mut used, mut slots, mut targets) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for block in blocks.iter().map(|&id| &function.blocks[id]) {
            block.for_each_use(|value| {
                used.extend((!is_inside(self.homes[value])).then_some(value));
                slots.extend(if let Some(&Op::SlotAddress(slot)) = self.repeatable[value] {
                    Some(slot.index())
                } else {
                    None
                });
            });
            targets.extend(block.terminator.successors().filter(|&next| !is_inside(next)));
        }
        used.remove(&function.parameters()[0]);
        let made_inside = |target: BlockId| {
            self.liveness.live_in[target].iter().copied().filter(|&value| is_inside(self.homes[value])).collect()
        };
        let exits: Vec<(_, Vec<_>)> = targets.into_iter().map(|target| (target, made_inside(target))).collect();
        let outputs: BTreeSet<_> = exits.iter().flat_map(|(_, live)| live).copied().collect();
        for &output in &outputs {
            slots.extend(if let Some(&Op::SlotAddress(slot)) = self.repeatable[output] {
                Some(slot.index())
            } else {
                None
            });
        }
        Boundary {
            inputs: used.iter().copied().filter(|&value| self.repeatable[value].is_none()).collect(),
            constants: used.iter().filter_map(|&value| Some((value, self.repeatable[value]?.clone()))).collect(),
            slots: slots.into_iter().map(SlotId::from_index).collect(),
            outputs: outputs.into_iter().collect(),
            exits,
            blocks,
        }
    }
}
