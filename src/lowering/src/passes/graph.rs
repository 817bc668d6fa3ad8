//! The control-flow graph: order, predecessors and dominators. Nothing here recurses.

use larva_ir::Table;

use crate::low::{BlockId, Builder, Function, Id, Terminator};

/// The blocks that the first of so many reaches, in either IR.
pub(crate) fn postorder<B: Id, S: Iterator<Item = B>>(count: usize, successors: impl Fn(B) -> S) -> Vec<B> {
    let mut postorder = Vec::with_capacity(count);
    let mut is_seen = Table::filled(false, count);
    let mut stack = vec![(B::from_index(0), successors(B::from_index(0)))];
    while let Some((block, rest)) = stack.last_mut() {
        match rest.find(|&next| !std::mem::replace(&mut is_seen[next], true)) {
            Some(next) => stack.push((next, successors(next))),
            None => {
                postorder.push(*block);
                stack.pop();
            }
        }
    }
    postorder
}

/// Drops the blocks that nothing reaches and puts the rest in reverse postorder.
pub(crate) fn sort_blocks(function: &mut Function) {
    // The last successor is explored first, which puts the first right after its predecessor.
    let postorder = postorder(function.blocks.len(), |id: BlockId| function.blocks[id].terminator.successors().rev());
    let mut new_ids = Table::filled(BlockId::ENTRY, function.blocks.len());
    postorder.iter().rev().enumerate().for_each(|(index, &old)| new_ids[old] = BlockId::from_index(index));
    let mut old_blocks: Table<BlockId, _> = std::mem::take(&mut function.blocks).into_values().map(Some).collect();
    function.blocks = postorder.iter().rev().filter_map(|&old| old_blocks[old].take()).collect();
    for block in function.blocks.values_mut() {
        block.terminator.for_each_successor_mut(|target| *target = new_ids[*target]);
    }
}

/// Makes every back edge a jump.
pub(super) fn split_back_edges(function: &mut Function) {
    split_edges(function, |source, target| target <= source);
}

/// Makes every edge to a loop's header a jump.
pub(crate) fn split_edges_to_headers(function: &mut Function) {
    let mut is_header = Table::filled(false, function.blocks.len());
    for (id, block) in function.blocks.iter() {
        block.terminator.successors().for_each(|next| is_header[next] |= next <= id);
    }
    split_edges(function, |_, target| is_header[target]);
}

fn split_edges(function: &mut Function, is_chosen: impl Fn(BlockId, BlockId) -> bool) {
    let count = function.blocks.len();
    for id in function.blocks.ids() {
        let block = &mut function.blocks[id];
        if matches!(block.terminator, Terminator::Jump(..))
            || block.terminator.successors().all(|next| !is_chosen(id, next))
        {
            continue;
        }
        let mut terminator = std::mem::replace(&mut block.terminator, Terminator::Unreachable);
        let mut out = Builder { position: block.position, function, block: id };
        terminator.for_each_successor_mut(|target| {
            if is_chosen(id, *target) {
                out.block = out.new_block();
                out.jump(std::mem::replace(target, out.block), &[]);
            }
        });
        function.blocks[id].terminator = terminator;
    }
    if function.blocks.len() > count {
        sort_blocks(function);
    }
}

/// In ascending order, each once.
pub(crate) fn predecessors(function: &Function) -> Table<BlockId, Vec<BlockId>> {
    let mut predecessors = Table::filled(Vec::new(), function.blocks.len());
    for (id, block) in function.blocks.iter() {
        for successor in block.terminator.successors() {
            if predecessors[successor].last() != Some(&id) {
                predecessors[successor].push(id);
            }
        }
    }
    predecessors
}

pub(crate) struct Dominators {
    /// The entry is its own.
    pub(crate) parents: Table<BlockId, BlockId>,
}

#[derive(Clone, Copy)]
pub(crate) enum Step {
    Enter(BlockId),
    /// Everything that the block dominates has been visited.
    Leave(BlockId),
}

impl Dominators {
    /// By the iteration of Cooper, Harvey and Kennedy, over blocks in reverse postorder.
    pub(crate) fn new(predecessors: &Table<BlockId, Vec<BlockId>>) -> Self {
        let mut parents: Table<BlockId, Option<BlockId>> = Table::filled(None, predecessors.len());
        parents[BlockId::ENTRY] = Some(BlockId::ENTRY);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (block, sources) in predecessors.iter().skip(1) {
                // Latest first: a landing that a long chain of calls shares then climbs the chain only once.
                let known = sources.iter().rev().copied().filter(|&source| parents[source].is_some());
                let parent = known.reduce(|mut a, mut b| {
                    while a != b {
                        let later = if a > b { &mut a } else { &mut b };
                        *later = parents[*later].expect("it is known");
                    }
                    a
                });
                has_changed |= std::mem::replace(&mut parents[block], parent) != parent;
            }
        }
        Self { parents: parents.into_values().map(|parent| parent.expect("every block is reachable")).collect() }
    }

    /// Walks the tree depth first, with children in ascending order.
    pub(crate) fn walk(&self) -> Vec<Step> {
        let mut children = Table::filled(Vec::new(), self.parents.len());
        self.parents.iter().skip(1).for_each(|(block, &parent)| children[parent].push(block));
        let mut steps = Vec::with_capacity(2 * self.parents.len());
        let mut stack = vec![Step::Enter(BlockId::ENTRY)];
        while let Some(step) = stack.pop() {
            steps.push(step);
            if let Step::Enter(block) = step {
                stack.push(Step::Leave(block));
                stack.extend(children[block].iter().rev().map(|&child| Step::Enter(child)));
            }
        }
        steps
    }

    /// For each block, the joins where its dominance ends.
    pub(crate) fn frontiers(&self, predecessors: &Table<BlockId, Vec<BlockId>>) -> Table<BlockId, Vec<BlockId>> {
        let mut frontiers = Table::filled(Vec::new(), predecessors.len());
        for (join, sources) in predecessors.iter().filter(|(_, sources)| sources.len() > 1) {
            for &(mut block) in sources {
                while block != self.parents[join] && frontiers[block].last() != Some(&join) {
                    frontiers[block].push(join);
                    block = self.parents[block];
                }
            }
        }
        frontiers
    }
}
