//! Gives each piece of code its line, its scope and its role in stepping.

use larva_ir::{self as ir, TerminatorKind};

use super::Translator;
use crate::low::{Alias, Role, Slot, ValueType};

impl Translator<'_> {
    /// Code without a position stays in the prologue until the first statement, and is never a place to stop.
    pub(super) fn move_to(&mut self, position: ir::Position) {
        let Some(source) = &self.body.source else { return };
        if position.line == 0 {
            self.out.step_aside();
        } else {
            self.position = position;
            self.out.position.line = position.line.wrapping_sub(source.line) as i32;
            self.out.position.role = Role::Statement;
        }
    }

    pub(super) fn begin_block(&mut self, id: ir::BlockId) {
        self.out.block = self.blocks[id];
        self.out.position.scope = self.scopes.at_start_of(id);
        self.out.position.line = self.first_lines[id].unwrap_or(self.out.position.line);
        let block = &self.body.blocks[id];
        let mut positions = block.statements.iter().map(|it| it.position).chain([block.terminator.position]);
        if id != ir::BlockId::ENTRY || positions.all(|position| position.line == 0) {
            self.out.position.role = Role::Aside;
        }
    }

    pub(super) fn end_block(&mut self, block: &ir::Block) {
        self.move_to(block.terminator.position);
        self.anchor_lone_jump(block);
        for next in block.terminator.kind.successors() {
            self.first_lines[next].get_or_insert(self.out.position.line);
        }
    }

    /// A line that only jumps, such as a `break`, would be left with no code for a breakpoint. It gets a store.
    fn anchor_lone_jump(&mut self, block: &ir::Block) {
        let TerminatorKind::Goto(target) = block.terminator.kind else { return };
        let (line, target) = (block.terminator.position.line, &self.body.blocks[target]);
        let before = block.statements.last().map(|statement| statement.position);
        let after = target.statements.first().map_or(target.terminator.position, |statement| statement.position);
        let continues_line = before.is_some_and(|it| it.line == line) || after.line == line;
        if self.is_described && line != 0 && !continues_line {
            let new_slot = || self.out.function.slots.push(Slot { bytes: 1, alignment: 1, roots: Vec::new() });
            let slot = *self.anchor.get_or_insert_with(new_slot);
            let (address, zero) = (self.slot_memory(slot).address, self.out.constant(ValueType::I8, 0));
            self.out.store(address, zero, Alias::Any);
        }
    }
}
