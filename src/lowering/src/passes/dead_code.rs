//! Drops the instructions whose results nothing uses, such as the reads and zeros that translation leaves behind.

use larva_ir::Table;

use crate::low::Function;

pub(crate) fn run(function: &mut Function) {
    let mut is_used = Table::filled(false, function.values.len());
    // A use comes after its definition in reverse postorder, so one backward sweep finds everything.
    for block in function.blocks.values_mut().rev() {
        block.terminator.operands().iter().for_each(|&value| is_used[value] = true);
        block.instructions.reverse();
        block.instructions.retain(|instruction| {
            let is_needed = !instruction.op.is_removable() || instruction.results.iter().any(|&result| is_used[result]);
            if is_needed {
                instruction.op.for_each_operand(|value| is_used[value] = true);
            }
            is_needed
        });
        block.instructions.reverse();
    }
}
