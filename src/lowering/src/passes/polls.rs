//! Puts a poll on each back edge, so that a collection never waits long for this thread.
//!
//! An innermost loop that counts up in at most 32 bits gets none: it ends by itself, and a poll would cost it its
//! vector code.

use larva_ir::Table;
use rustc_hash::FxHashMap;

use super::graph;
use crate::low::{Abstract, BinaryOp, BlockId, Builder, Function, Op, Terminator};

pub(super) fn run(function: &mut Function) {
    graph::split_back_edges(function);
    let back_edges: Vec<(BlockId, BlockId)> = (function.blocks.iter())
        .flat_map(|(id, block)| {
            block.terminator.successors().filter(move |&next| next <= id).map(move |next| (id, next))
        })
        .collect();
    let mut headers: Vec<_> = back_edges.iter().map(|&(_, header)| header).collect();
    headers.sort_unstable();

    let mut is_positive = Table::filled(false, function.values.len());
    let mut increments = FxHashMap::default();
    for instruction in function.blocks.values().flat_map(|block| &block.instructions) {
        match (&instruction.op, instruction.results.as_slice()) {
            (&Op::Constant(bits), &[result]) => is_positive[result] = (1..=i8::MAX as u64).contains(&bits),
            (&Op::Binary(BinaryOp::AddNoSignedWrap, counter, step), &[result]) if is_positive[step] => {
                increments.extend((function.values[result].bits() <= 32).then_some((result, counter)));
            }
            _ => {}
        }
    }
    for (latch, header) in back_edges {
        let Terminator::Jump(_, arguments) = &function.blocks[latch].terminator else { unreachable!("they are split") };
        let mut carried = function.blocks[header].parameters.iter().zip(arguments);
        let is_counted = carried.any(|(parameter, argument)| increments.get(argument) == Some(parameter));
        let is_innermost = headers.get(headers.partition_point(|&it| it <= header)).is_none_or(|&next| next > latch);
        if !(is_counted && is_innermost) {
            Builder { position: function.blocks[latch].position, function, block: latch }
                .abstract_effect(Abstract::Poll);
        }
    }
}
