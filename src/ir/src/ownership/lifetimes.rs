//! When a local gives up a counted reference before its scope ends. That decides when finalizers run, so the lowering and the
//! interpreter both take it from here.

use std::collections::BTreeSet;

use crate::{
    Access, Attribute, BlockId, Function, Liveness, LocalId, Operand, Position, Rvalue, Statement, StatementKind,
    Table, Type,
};

impl Attribute {
    /// On a function whose locals without a name are the temporaries of expressions.
    pub const TEMPORARIES: &str = "larva.temporaries";
}

impl Function {
    /// Adds a `drop` after the last use of each temporary, and of any other local whose last use hands its value on to
    /// something that is no temporary. Borrows are temporaries, and so are the locals from `first_added` on.
    ///
    /// It leaves alone the arguments, which the caller keeps alive, and the locals that are borrowed.
    pub fn end_lifetimes(&mut self, first_added: LocalId, is_counted: impl Fn(Type) -> bool) {
        let (is_addressed, has_temporaries) = (self.addressed_locals(), self.has_attribute(Attribute::TEMPORARIES));
        let is_inner = |local: LocalId| local.0 > self.argument_count;
        let is_tracked: Table<LocalId, _> =
            self.locals.iter().map(|(id, it)| is_inner(id) && !is_addressed[id] && is_counted(it.ty)).collect();
        let is_temporary = |id: LocalId| {
            let local = &self.locals[id];
            let is_borrow = local.ty.as_pointer().is_some_and(|(kind, _)| kind.is_borrow());
            is_inner(id) && (id >= first_added || is_borrow || has_temporaries && local.name.is_none())
        };
        let liveness = Liveness::new(self, |local| is_tracked[local]);
        // By block: each local after the index of the statement that its `drop` goes before.
        let mut drops = Table::<BlockId, BTreeSet<(usize, LocalId)>>::filled(BTreeSet::new(), self.blocks.len());
        for (id, block) in self.blocks.iter() {
            liveness.walk_back(self, id, |index, live| {
                let Some(statement) = block.statements.get(index) else {
                    let (terminator, mut held) = (&block.terminator.kind, Vec::from_iter(live.iter().copied()));
                    terminator.accesses(|_, place| held.extend(place.base_local()));
                    held.extend(terminator.destination().and_then(|place| place.base_local()));
                    held.retain(|&local| is_tracked[local] && is_temporary(local));
                    for next in terminator.successors() {
                        let first = self.blocks[next].statements.first().map(|it| &it.kind);
                        let is_catching = matches!(first, Some(StatementKind::Assign(_, Rvalue::Caught)));
                        // A caught exception's local may be among them, and is never live where its handler begins.
                        let is_caught = |local| matches!(first, Some(StatementKind::Assign(it, _)) if is_catching && it.as_local() == Some(local));
                        let dead = held.iter().filter(|&&local| !is_caught(local) && liveness.at_start(next).binary_search(&local).is_err());
                        drops[next].extend(dead.map(|&local| (usize::from(is_catching), local)));
                    }
                    return;
                };
                let handed_on = match &statement.kind {
                    StatementKind::Assign(destination, rvalue) if !destination.holder().is_some_and(is_temporary) => {
                        rvalue.consumed().and_then(Operand::place).and_then(|place| place.as_local())
                    }
                    _ => None,
                };
                statement.kind.accesses(|access, place| {
                    let is_ended = matches!(access, Access::Drop | Access::Vacate) && place.projections.is_empty();
                    let local = place.base_local().filter(|&it| is_tracked[it] && !is_ended && !live.contains(&it));
                    drops[id].extend(local.filter(|&it| is_temporary(it) || handed_on == Some(it)).map(|it| (index + 1, it)));
                });
            });
        }
        for (block, mut drops) in
            self.blocks.values_mut().zip(drops.into_values()).filter(|(_, drops)| !drops.is_empty())
        {
            let statements = std::mem::take(&mut block.statements).into_iter().map(Some).chain([None]);
            for (index, statement) in statements.enumerate() {
                let later = drops.split_off(&(index + 1, LocalId::RESULT));
                let here = std::mem::replace(&mut drops, later).into_iter().rev();
                let here = here.map(|(_, local)| Statement {
                    kind: StatementKind::Drop(local.into()),
                    position: Position::default(),
                });
                block.statements.extend(here.chain(statement));
            }
        }
    }
}
