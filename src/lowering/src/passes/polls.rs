//! Gives each loop a poll, so that a collection never waits long for this thread.
//!
//! A poll would cost an innermost loop its vector code. So one that counts runs in *stints* of some microseconds, with a
//! poll between them. One that allocates on every pass needs none, as the allocator polls.

use crate::low::Allocation;
use crate::low::Space;
use std::collections::BTreeMap;

use larva_ir::{Id, Table};

use super::graph::{self, Dominators};
use crate::low::{Abstract, BinaryOp, BlockId, Builder, Comparison, Function, Op, Terminator, Value};

/// About how many instructions a stint runs.
const STINT_COST: u64 = 1 << 16;
/// For a function that is no safepoint, and so has no loop.
const CALL_COST: u64 = 64;

/// A header's test, `counter comparison bound`, that keeps its loop going.
#[derive(Clone, Copy)]
struct Count {
    /// Its position among the header's parameters.
    counter: usize,
    comparison: Comparison,
    bound: Value,
    is_rising: bool,
}

/// Without `spares_loops`, every loop polls on every pass.
pub(super) fn run(function: &mut Function, spares_loops: bool) {
    graph::split_back_edges(function);
    if spares_loops {
        drop_repeated(function);
    }
    let mut loops: BTreeMap<BlockId, Vec<BlockId>> = BTreeMap::new();
    for (id, block) in function.blocks.iter() {
        block
            .terminator
            .successors()
            .filter(|&next| next <= id)
            .for_each(|header| loops.entry(header).or_default().push(id));
    }
    let survey = (spares_loops && !loops.is_empty()).then(|| Survey::new(function));
    let mut has_stints = false;
    for (&header, latches) in &loops {
        let last = latches[latches.len() - 1];
        let survey = survey.as_ref().filter(|_| loops.range(header..=last).count() == 1);
        match survey.map(|survey| (survey, pass_cost(function, header, last))) {
            Some((survey, cost))
                if latches.iter().all(|&latch| survey.stops(function, header, latch, cost.is_some())) => {}
            Some((survey, Some(cost))) if let Some(count) = survey.count(function, header, latches) => {
                let passes = (STINT_COST / cost).max(1).next_power_of_two();
                if survey.passes(function, header, count).is_none_or(|known| known > passes) {
                    run_in_stints(function, header, &survey.predecessors[header], count, passes);
                    has_stints = true;
                }
            }
            _ => {
                for &latch in latches {
                    Builder { position: function.blocks[latch].position, function, block: latch }
                        .abstract_effect(Abstract::Poll);
                }
            }
        }
    }
    if has_stints {
        graph::sort_blocks(function);
    }
}

fn is_poll(op: &Op) -> bool {
    matches!(op, Op::Abstract(Abstract::Poll))
}

/// One poll in an activation is enough for a recursion.
fn drop_repeated(function: &mut Function) {
    if function.ops().filter(|op| is_poll(op)).count() < 2 {
        return;
    }
    let dominators = Dominators::new(&graph::predecessors(function));
    let mut has_polled = Table::filled(false, function.blocks.len());
    for id in function.blocks.ids() {
        has_polled[id] = has_polled[dominators.parents[id]];
        function.blocks[id].instructions.retain(|it| !is_poll(&it.op) || !std::mem::replace(&mut has_polled[id], true));
    }
}

/// `None` if one pass may take any time.
fn pass_cost(function: &Function, header: BlockId, last: BlockId) -> Option<u64> {
    let blocks = function.blocks.as_slice()[header.index()..=last.index()].iter().filter(|block| !block.is_cold);
    let cost = |op: &Op| match op {
        Op::Call(call) => (!call.may_collect).then_some(CALL_COST),
        Op::CopyMemory { .. } => None,
        Op::ZeroMemory { bytes, .. } => Some(bytes / 16 + 1),
        _ => Some(1),
    };
    Some(blocks.flat_map(|block| &block.instructions).map(|it| cost(&it.op)).sum::<Option<u64>>()? + 1)
}

/// The function as it was before any loop changed.
struct Survey {
    predecessors: Table<BlockId, Vec<BlockId>>,
    dominators: Dominators,
    definitions: Table<Value, Option<Op>>,
}

impl Survey {
    fn new(function: &Function) -> Self {
        let (predecessors, mut definitions) =
            (graph::predecessors(function), Table::filled(None, function.values.len()));
        for instruction in function.blocks.values().flat_map(|block| &block.instructions) {
            if let op @ (Op::Constant(_) | Op::Binary(..) | Op::Compare(..)) = &instruction.op {
                definitions[instruction.results[0]] = Some(op.clone());
            }
        }
        Self { dominators: Dominators::new(&predecessors), predecessors, definitions }
    }

    fn constant(&self, function: &Function, value: Value) -> Option<i64> {
        if let Some(Op::Constant(bits)) = self.definitions.get(value)? {
            Some(function.values[value].signed(*bits))
        } else {
            None
        }
    }

    /// Whether every pass polls. An allocation does so only now and then, which is enough if a pass `is_short`.
    fn stops(&self, function: &Function, header: BlockId, latch: BlockId, is_short: bool) -> bool {
        let certain =
            std::iter::successors(Some(latch), |&block| (block > header).then(|| self.dominators.parents[block]));
        let mut instructions =
            certain.filter(|&block| block >= header).flat_map(|block| &function.blocks[block].instructions);
        instructions.any(|instruction| match instruction.op {
            Op::Abstract(Abstract::Allocate(Allocation { space: Space::Nursery, .. })) => is_short,
            ref op => is_poll(op),
        })
    }

    fn count(&self, function: &Function, header: BlockId, latches: &[BlockId]) -> Option<Count> {
        use Comparison::*;
        let block = &function.blocks[header];
        let Terminator::Branch { condition, then, otherwise, .. } = block.terminator else { return None };
        let &Op::Compare(comparison, left, bound) = self.definitions[condition].as_ref()? else { return None };
        let is_rising = match comparison {
            SignedLt | SignedLe | UnsignedLt | UnsignedLe => true,
            SignedGt | SignedGe | UnsignedGt | UnsignedGe => false,
            _ => return None,
        };
        let counter =
            block.parameters.iter().position(|&it| it == left).filter(|_| function.values[left].bits() >= 32)?;
        let advances = |&latch: &BlockId| {
            let Terminator::Jump(_, arguments) = &function.blocks[latch].terminator else { return false };
            let Some(Some(Op::Binary(op, from, step))) = self.definitions.get(arguments[counter]) else { return false };
            let step = match (op, self.constant(function, *step)) {
                (BinaryOp::Add | BinaryOp::AddNoSignedWrap, Some(step)) => step,
                (BinaryOp::Sub, Some(step)) => step.wrapping_neg(),
                _ => 0,
            };
            *from == left && (if is_rising { 1..=64 } else { -64..=-1 }).contains(&step)
        };
        // The header runs once more at the start of each stint.
        let can_repeat = |op: &Op| op.is_removable() || matches!(op, Op::Abstract(Abstract::Check(_)));
        let is_inside = |block| {
            latches.iter().any(|&latch| {
                std::iter::successors(Some(latch), |&it| (it > header).then(|| self.dominators.parents[it]))
                    .any(|it| it == block)
            })
        };
        let is_entered_by_jumps =
            self.predecessors[header].iter().all(|&it| matches!(function.blocks[it].terminator, Terminator::Jump(..)));
        let is_plain =
            is_inside(then) && !is_inside(otherwise) && is_entered_by_jumps && function.scalar(left).is_integer();
        (is_plain && latches.iter().all(advances) && block.instructions.iter().all(|it| can_repeat(&it.op)))
            .then_some(Count { counter, comparison, bound, is_rising })
    }

    /// At most how often a loop between two constants runs.
    fn passes(&self, function: &Function, header: BlockId, count: Count) -> Option<u64> {
        let Terminator::Jump(_, arguments) = &function.blocks[self.predecessors[header][0]].terminator else {
            return None;
        };
        let (start, end) = (self.constant(function, arguments[count.counter])?, self.constant(function, count.bound)?);
        (self.predecessors[header][1] >= header && start >= 0 && end >= 0).then(|| start.abs_diff(end) + 1)
    }
}

/// The loop's test gets the nearer of its bound and the end of the stint. Where it fails, the real one is made.
fn run_in_stints(function: &mut Function, header: BlockId, predecessors: &[BlockId], count: Count, passes: u64) {
    use Comparison::*;
    let block = &function.blocks[header];
    let Terminator::Branch { condition, then, otherwise, counts } = block.terminator.clone() else {
        unreachable!("it counts")
    };
    let (parameters, position) = (block.parameters.clone(), block.position);
    let mut out = Builder { position, function, block: header };
    let (start, ended, between) = (out.new_block(), out.new_block(), out.new_cold_block());
    for &entry in predecessors.iter().filter(|&&source| source < header) {
        out.function.blocks[entry].terminator.for_each_successor_mut(|target| *target = start);
    }

    out.block = start;
    let arguments: Vec<_> = parameters.iter().map(|&it| out.add_parameter(start, out.type_of(it))).collect();
    let (ty, is_signed) =
        (out.type_of(count.bound), matches!(count.comparison, SignedLt | SignedLe | SignedGt | SignedGe));
    let comes_before =
        [[UnsignedGt, UnsignedLt], [SignedGt, SignedLt]][usize::from(is_signed)][usize::from(count.is_rising)];
    let nearer = |out: &mut Builder<'_>, first, second| {
        let is_first = out.compare(comes_before, first, second);
        out.select(is_first, first, second)
    };
    let least = if is_signed { 1u64 << (ty.bits() - 1) } else { 0 };
    let (extreme, distance) =
        if count.is_rising { (least.wrapping_sub(1), passes) } else { (least, passes.wrapping_neg()) };
    let latest_start = out.constant(ty, extreme.wrapping_sub(distance));
    let first = nearer(&mut out, arguments[count.counter], latest_start);
    let end = out.binary_constant(if is_signed { BinaryOp::AddNoSignedWrap } else { BinaryOp::Add }, first, distance);
    out.jump(header, &arguments);

    out.block = header;
    let limit = nearer(&mut out, count.bound, end);
    let goes_on = out.compare(count.comparison, parameters[count.counter], limit);
    out.terminate(Terminator::Branch { condition: goes_on, then, otherwise: ended, counts });
    out.block = ended;
    out.branch(condition, between, otherwise);
    out.block = between;
    out.abstract_effect(Abstract::Poll);
    out.jump(start, &parameters);
}
