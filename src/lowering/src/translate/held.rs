//! Which locals may own something at each point. Every owned pointer in any other local is null, so that is its drop flag, and a
//! local that is certainly empty is never looked at.

use std::collections::BTreeSet;

use larva_ir::{Access, BlockId, Function, LocalId, Place, Table};

use crate::shapes::Types;

/// In ascending order.
pub(super) type Holders = Vec<LocalId>;

#[derive(Clone, Copy, Default)]
struct Traits {
    /// What it holds is released. An argument that never changes is only lent.
    is_owner: bool,
    holds_boxes: bool,
    is_addressed: bool,
}

/// The default is for a program in which nothing is owned.
#[derive(Default)]
pub(super) struct Holding {
    traits: Table<LocalId, Traits>,
    at_start: Table<BlockId, Holders>,
}

impl Holding {
    pub(super) fn new(types: &Types<'_>, body: &Function) -> Self {
        let mut is_changed = Table::filled(false, body.locals.len());
        body.accesses(|_, access, place| {
            if let Some(local) =
                place.holder().filter(|_| !matches!(access, Access::Inspect | Access::Copy | Access::Move))
            {
                is_changed[local] = true;
            }
        });
        let traits =
            body.locals.iter().zip(body.addressed_locals().into_values()).map(|((id, local), is_addressed)| {
                let holds_boxes = types.holds_boxes(local.ty);
                Traits {
                    is_owner: holds_boxes || is_changed[id] && types.is_owner(local.ty),
                    holds_boxes,
                    is_addressed,
                }
            });
        let mut this = Self { traits: traits.collect(), at_start: Table::filled(Vec::new(), body.blocks.len()) };
        this.at_start[BlockId::ENTRY] = body.arguments().filter(|&local| this.is_owner(local)).collect();
        let mut pending: BTreeSet<_> = body.blocks.ids().collect();
        while let Some(id) = pending.pop_first() {
            let (block, mut holders) = (&body.blocks[id], this.at_start[id].clone());
            block
                .statements
                .iter()
                .for_each(|it| it.kind.accesses(|access, place| this.apply(&mut holders, access, place)));
            block.terminator.kind.accesses(|access, place| this.apply(&mut holders, access, place));
            block.terminator.kind.destination().inspect(|place| this.apply(&mut holders, Access::Write, place));
            for next in block.terminator.kind.successors() {
                let known = &mut this.at_start[next];
                let count = known.len();
                known.extend(&holders);
                known.sort();
                known.dedup();
                pending.extend((known.len() > count).then_some(next));
            }
        }
        this
    }

    pub(super) fn is_owner(&self, local: LocalId) -> bool {
        self.traits.get(local).is_some_and(|it| it.is_owner)
    }

    pub(super) fn at_start(&self, block: BlockId) -> Holders {
        self.at_start.get(block).cloned().unwrap_or_default()
    }

    pub(super) fn apply(&self, holders: &mut Holders, access: Access, place: &Place) {
        let Some(local) = place.holder().filter(|&local| self.is_owner(local)) else { return };
        // A borrow may fill it again at any time.
        let is_emptied = place.projections.is_empty() && !self.traits[local].is_addressed;
        match (access, holders.binary_search(&local)) {
            (Access::Write | Access::Borrow { .. } | Access::RawAddress, Err(index)) => holders.insert(index, local),
            (Access::Vacate, Ok(index)) => drop(holders.remove(index)),
            (Access::Drop, Ok(index)) if is_emptied => drop(holders.remove(index)),
            (Access::Move, Ok(index)) if is_emptied && self.traits[local].holds_boxes => drop(holders.remove(index)),
            _ => {}
        }
    }
}
