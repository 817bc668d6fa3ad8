//! Gives a counted loop a second version without its checks, behind one test that none of them can fail.
//!
//! If the test does not hold the loop runs as it was written, so a panic still comes at the right round.

mod analysis;
mod guard;
mod kernel;
pub(super) mod nests;
mod shape;
mod steady;

use larva_ir::Table;
use rustc_hash::FxHashMap;

use self::analysis::{Analysis, Plan};
use self::guard::Guard;
use self::shape::Loop;
use crate::low::{
    Abstract, BinaryOp, BlockId, Builder, CellId, Function, Instruction, Op, Terminator, Value, ValueType,
};
use crate::passes::{Copies, graph, ssa};

/// The blocks and values of a loop's second version, by those of the first.
struct Version {
    blocks: FxHashMap<BlockId, BlockId>,
    values: FxHashMap<Value, Value>,
}

pub(super) fn run(function: &mut Function) {
    if !function.has_loop() {
        return;
    }
    let predecessors = graph::predecessors(function);
    let facts = steady::Facts::new(function);
    let mut versions = Vec::new();
    for found in shape::loops(function, &predecessors, false) {
        let Some(analysis) = Analysis::new(function, &found, &facts) else { continue };
        let Some(plan) = analysis.plan(function, &found) else { continue };
        versions.push(add_version(function, &found, &analysis, &plan));
    }
    if !versions.is_empty() {
        let cells = join_results(function, &versions);
        graph::sort_blocks(function);
        ssa::run(function, &cells, &Copies::default());
    }
}

fn add_version(function: &mut Function, found: &Loop, analysis: &Analysis<'_>, plan: &Plan) -> Version {
    let mut blocks = FxHashMap::default();
    for &block in &found.blocks {
        blocks.insert(block, function.new_block(function.blocks[block].is_cold));
    }
    let guard = Guard::build(function, found, analysis, plan, blocks[&found.header]);
    let mut values = guard.loaded.clone();
    for &id in &found.blocks {
        let block = function.blocks[id].clone();
        let mut out = Builder::new(function, blocks[&id]);
        for parameter in block.parameters {
            values.insert(parameter, out.add_parameter(out.block, out.type_of(parameter)));
        }
        for (index, Instruction { mut results, mut op, position }) in block.instructions.into_iter().enumerate() {
            if plan.checks.contains(&(id, index)) || results.iter().any(|it| guard.loaded.contains_key(it)) {
                continue;
            }
            out.position = position;
            // The header also runs once with the counter past its range.
            let element = match op {
                Op::Index { index, .. } if id != found.header => guard.lines.get(&analysis.narrow_index(index)),
                _ => None,
            };
            op.for_each_operand_mut(|value| *value = values.get(value).copied().unwrap_or(*value));
            match (&mut op, element) {
                (Op::Index { index, .. }, Some(line)) => *index = line.at(&mut out, values[&analysis.counter.value]),
                (Op::Binary(op @ BinaryOp::Add, ..), _)
                    if results[0] == analysis.counter.next && id != found.header =>
                {
                    *op = BinaryOp::AddNoSignedWrap;
                }
                _ => {}
            }
            for result in &mut results {
                let fresh = out.function.values.push(out.type_of(*result));
                values.insert(std::mem::replace(result, fresh), fresh);
            }
            out.push(results, op);
        }
        let mut terminator =
            plan.branches.get(&id).map_or(block.terminator, |&next| Terminator::Jump(next, Vec::new()));
        terminator.operands_mut().iter_mut().for_each(|value| *value = values.get(value).copied().unwrap_or(*value));
        terminator.for_each_successor_mut(|target| *target = blocks.get(target).copied().unwrap_or(*target));
        out.position = block.position;
        out.terminate(terminator);
    }
    Version { blocks, values }
}

/// Takes each value that is used after its loop through a cell, which both versions set.
fn join_results(function: &mut Function, versions: &[Version]) -> Table<CellId, ValueType> {
    let (mut homes, mut loops) = (FxHashMap::default(), FxHashMap::default());
    for (number, version) in versions.iter().enumerate() {
        for (&first, &second) in &version.blocks {
            loops.extend([(first, number), (second, number)]);
            homes.extend(function.blocks[first].definitions().map(|value| (value, (number, first))));
        }
    }
    let (mut cells, mut carried) = (Table::new(), indexmap::IndexMap::<Value, CellId>::new());
    for id in function.blocks.ids() {
        let block = &mut function.blocks[id];
        let instructions = std::mem::take(&mut block.instructions);
        let (mut terminator, end_position) =
            (std::mem::replace(&mut block.terminator, Terminator::Unreachable), block.position);
        let mut out = Builder::new(function, id);
        let mut fetch = |out: &mut Builder<'_>, value: &mut Value| {
            if homes.get(value).is_some_and(|(number, _)| loops.get(&id) != Some(number)) {
                let ty = out.type_of(*value);
                let cell = *carried.entry(*value).or_insert_with(|| cells.push(ty));
                *value = out.value(ty, Op::Abstract(Abstract::Get(cell)));
            }
        };
        for Instruction { results, mut op, position } in instructions {
            out.position = position;
            op.for_each_operand_mut(|value| fetch(&mut out, value));
            out.push(results, op);
        }
        out.position = end_position;
        terminator.operands_mut().iter_mut().for_each(|value| fetch(&mut out, value));
        out.terminate(terminator);
    }
    for (value, cell) in carried {
        let (number, first) = homes[&value];
        for (block, value) in [(first, value), (versions[number].blocks[&first], versions[number].values[&value])] {
            Builder { position: function.blocks[block].position, function, block }
                .abstract_effect(Abstract::Set(cell, value));
        }
    }
    cells
}
