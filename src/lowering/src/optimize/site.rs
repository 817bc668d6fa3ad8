//! Finds calls, and opens a block at one so that other code can take its place.

use crate::low::{BlockId, Call, Function, Instruction, Op, Position, Terminator};

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) block: BlockId,
    pub(super) index: usize,
}

/// In the order of the blocks. Opening them from the last to the first leaves the earlier places as they are.
pub(super) fn calls(function: &Function) -> impl Iterator<Item = (Place, &Call)> {
    function.blocks.iter().flat_map(|(block, contents)| {
        contents.instructions.iter().enumerate().filter_map(move |(index, instruction)| match &instruction.op {
            Op::Call(call) => Some((Place { block, index }, &**call)),
            _ => None,
        })
    })
}

/// What is left of a call that was taken out. Its block ends where it was, and has no terminator.
pub(super) struct Opening {
    pub(super) call: Call,
    pub(super) position: Position,
    /// Its parameters are the call's results.
    pub(super) returned: BlockId,
    pub(super) threw: Option<BlockId>,
}

pub(super) fn open(function: &mut Function, place: Place) -> Opening {
    let returned = function.new_block(function.blocks[place.block].is_cold);
    let block = &mut function.blocks[place.block];
    let rest = block.instructions.split_off(place.index + 1);
    let Some(Instruction { results, op: Op::Call(call), position }) = block.instructions.pop() else {
        unreachable!("a call is at this place")
    };
    let (terminator, threw) = match std::mem::replace(&mut block.terminator, Terminator::Unreachable) {
        Terminator::AfterCall { returned, threw } if rest.is_empty() => {
            (Terminator::Jump(returned, Vec::new()), Some(threw))
        }
        terminator => (terminator, None),
    };
    let end_position = block.position;
    let after = &mut function.blocks[returned];
    (after.parameters, after.instructions) = (results.to_vec(), rest);
    (after.terminator, after.position) = (terminator, end_position);
    Opening { call: *call, position, returned, threw }
}
