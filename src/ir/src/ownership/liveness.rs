//! Which of some chosen locals may still be read at each point. The work is proportional to the sum of their live ranges.

use std::collections::BTreeSet;

use crate::{Access, BlockId, Function, LocalId, Place, Table, TerminatorKind};

pub struct Liveness {
    is_tracked: Table<LocalId, bool>,
    /// In ascending order.
    at_start: Table<BlockId, Vec<LocalId>>,
}

/// The local whose old value the access ends without reading it.
fn overwritten(access: Access, place: &Place) -> Option<LocalId> {
    place.as_local().filter(|_| matches!(access, Access::Write | Access::Vacate))
}

/// The local that is overwritten on the edge to `next`.
fn result_for(terminator: &TerminatorKind, next: BlockId) -> Option<LocalId> {
    if let TerminatorKind::Call(call) = terminator {
        call.destination.as_local().filter(|_| call.next == next)
    } else {
        None
    }
}

impl Liveness {
    pub fn new(function: &Function, is_tracked: impl Fn(LocalId) -> bool) -> Self {
        let is_tracked: Table<LocalId, bool> = function.locals.ids().map(is_tracked).collect();
        let mut readers = Table::<LocalId, Vec<BlockId>>::filled(Vec::new(), function.locals.len());
        let mut writers = readers.clone();
        function.accesses(|(block, index), access, place| match overwritten(access, place) {
            Some(local) => writers[local].extend((index < function.blocks[block].statements.len()).then_some(block)),
            None => {
                for local in place.locals().filter(|&local| is_tracked[local] && writers[local].last() != Some(&block))
                {
                    readers[local].push(block);
                }
            }
        });
        let (predecessors, mut at_start) = (function.predecessors(), Table::filled(Vec::new(), function.blocks.len()));
        for (local, mut pending) in function.locals.ids().zip(readers.into_values()) {
            while let Some(block) = pending.pop() {
                if at_start[block].last() != Some(&local) {
                    at_start[block].push(local);
                    pending.extend(predecessors[block].iter().filter(|&source| {
                        writers[local].binary_search(source).is_err()
                            && result_for(&function.blocks[*source].terminator.kind, block) != Some(local)
                    }));
                }
            }
        }
        Self { is_tracked, at_start }
    }

    pub fn at_start(&self, block: BlockId) -> &[LocalId] {
        &self.at_start[block]
    }

    /// Visits the terminator and then each statement, last first, with its index and the locals that are live after it.
    /// A call's own result is not among them.
    pub fn walk_back(&self, function: &Function, id: BlockId, mut visit: impl FnMut(usize, &BTreeSet<LocalId>)) {
        let (statements, terminator) = (&function.blocks[id].statements, &function.blocks[id].terminator.kind);
        let entering =
            |next| self.at_start[next].iter().copied().filter(move |&it| Some(it) != result_for(terminator, next));
        let mut live: BTreeSet<_> = terminator.successors().flat_map(entering).collect();
        let read = |live: &mut BTreeSet<_>, access, place: &Place| {
            if overwritten(access, place).is_none() {
                live.extend(place.locals().filter(|&local| self.is_tracked[local]));
            }
        };
        visit(statements.len(), &live);
        terminator.destination().inspect(|place| read(&mut live, Access::Write, place));
        terminator.accesses(|access, place| read(&mut live, access, place));
        for (index, statement) in statements.iter().enumerate().rev() {
            visit(index, &live);
            statement.kind.accesses(|access, place| _ = overwritten(access, place).map(|local| live.remove(&local)));
            statement.kind.accesses(|access, place| read(&mut live, access, place));
        }
    }
}
