//! Finds the loops that are small enough to copy.

use std::collections::BTreeSet;

use larva_ir::Table;

use crate::low::{BlockId, Function, Instruction};
use crate::passes::graph::Dominators;

/// Of instructions and blocks.
const MAX_SIZE: usize = 500;

pub(super) struct Loop {
    pub(super) header: BlockId,
    /// The one block that leads back to the header.
    pub(super) latch: BlockId,
    /// Those that lead to the header from outside.
    pub(super) entries: Vec<BlockId>,
    pub(super) blocks: BTreeSet<BlockId>,
    /// Those that every whole round goes through, in order.
    pub(super) spine: Vec<BlockId>,
}

impl Loop {
    pub(super) fn instructions<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = &'a Instruction> {
        self.blocks.iter().flat_map(|&block| &function.blocks[block].instructions)
    }
}

/// Those with one back edge, each before those inside it.
pub(super) fn loops(function: &Function, predecessors: &Table<BlockId, Vec<BlockId>>, may_be_outer: bool) -> Vec<Loop> {
    let dominators = Dominators::new(predecessors);
    let find = |(header, sources): (BlockId, &Vec<BlockId>)| {
        let (entries, &[latch]) = sources.split_at(sources.partition_point(|&source| source < header)) else {
            return None;
        };
        let (mut blocks, mut pending, mut size) = (BTreeSet::from([header]), vec![latch], 0);
        while let Some(block) = pending.pop() {
            if blocks.insert(block) {
                size += 1 + function.blocks[block].instructions.len();
                let has_other_way_in = block < header;
                let is_inner_header = predecessors[block].last() >= Some(&block);
                if has_other_way_in || is_inner_header && !may_be_outer || size > MAX_SIZE {
                    return None;
                }
                pending.extend(&predecessors[block]);
            }
        }
        let upwards = std::iter::successors(Some(latch), |&block| (block != header).then(|| dominators.parents[block]));
        let mut spine: Vec<_> = upwards.collect();
        spine.reverse();
        Some(Loop { header, latch, entries: entries.to_vec(), blocks, spine })
    };
    predecessors.iter().filter_map(find).collect()
}
