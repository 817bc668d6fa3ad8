//! Where each part of a module stands in its text, so that the verifier's errors can point there.

use rustc_hash::FxHashMap;
use rustc_hash::FxHashSet;

use super::Problem;
use crate::verify::{Item, Part};
use crate::{BlockId, FunctionId, LocalId, Module, Table, VerifyError};

#[derive(Default)]
pub(super) struct Offsets {
    pub items: FxHashMap<Item, usize>,
    pub bodies: FxHashMap<FunctionId, BodyOffsets>,
    /// The locals that lack `mut`, by their numbers in the text.
    pub immutable: FxHashSet<(FunctionId, u32)>,
}

/// The text may number locals and blocks with gaps, and has statements that the module lacks.
#[derive(Default)]
pub(super) struct BodyOffsets {
    /// Each one's number in the text, and its offset.
    pub locals: Table<LocalId, (u32, usize)>,
    pub blocks: Table<BlockId, BlockOffsets>,
}

#[derive(Clone)]
pub(super) struct BlockOffsets {
    pub number: u32,
    /// For each statement and then the terminator, its index in the text and its offset.
    pub statements: Vec<(usize, usize)>,
}

impl Offsets {
    pub fn item(&self, item: Item) -> usize {
        self.items.get(&item).copied().unwrap_or(0)
    }

    pub fn is_immutable(&self, function: FunctionId, local: LocalId) -> bool {
        self.immutable.contains(&(function, self.bodies[&function].locals[local].0))
    }

    pub fn locate(&self, module: &Module, error: &VerifyError) -> Problem {
        let body = match error.item {
            Item::Function(id) => self.bodies.get(&id).map(|body| (&module.functions[id].name, body)),
            _ => None,
        };
        let (offset, place) = match (body, error.part) {
            (Some((name, body)), Part::Local(local)) => {
                let (number, offset) = body.locals[local];
                (offset, format!("{name} _{number}"))
            }
            (Some((name, body)), Part::Statement(block, index)) => {
                let (index, offset) = body.blocks[block].statements[index];
                (offset, format!("{name} bb{}[{index}]", body.blocks[block].number))
            }
            _ => (self.item(error.item), error.place.clone()),
        };
        Problem::of_kind(error.kind, offset, format!("{}\n   --> {place}", error.message))
    }
}
