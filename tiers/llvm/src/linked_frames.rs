//! Makes a function's root slots one [linked frame](larva_abi::linked_frames), in the place of a stack map.

use std::mem::offset_of;

use inkwell::builder::Builder;
use inkwell::module::{Linkage, Module};
use inkwell::values::{BasicValue, FunctionValue, InstructionOpcode, PointerValue};
use larva_abi::linked_frames::{Head, NEWEST_SYMBOL};
use larva_lowering::low::Root;

use crate::builder::offset;

/// No slot asks for more.
const ALIGNMENT: u32 = 16;

/// Replaces the `alloca`s, each with its size and its roots. The builder is in the prologue, after all of them. It gives the new
/// frame and its roots, which are still to be zeroed.
pub fn link<'ctx>(
    module: &Module<'ctx>,
    builder: &Builder<'ctx>,
    function: FunctionValue<'ctx>,
    frames: &[(PointerValue<'ctx>, u32, &[Root])],
) -> Result<(PointerValue<'ctx>, Vec<Root>), Box<dyn std::error::Error>> {
    let context = module.get_context();
    let (mut bytes, mut starts, mut roots) = (size_of::<Head>() as u32, Vec::new(), Vec::new());
    for &(slots, size, own) in frames {
        let start = bytes.next_multiple_of(slots.as_instruction_value().ok_or("it is no alloca")?.get_alignment()?);
        roots.extend(own.iter().map(|root| Root { offset: start as i32 + root.offset, ..*root }));
        starts.push(start);
        bytes = start + size;
    }
    let head = builder.build_alloca(context.i8_type().array_type(bytes), "frame")?;
    head.as_instruction_value().ok_or("an alloca was folded")?.set_alignment(ALIGNMENT)?;
    for (&(slots, ..), start) in frames.iter().zip(starts) {
        slots.replace_all_uses_with(offset(builder, head, start.into())?);
        slots.as_instruction_value().into_iter().for_each(|alloca| alloca.erase_from_basic_block());
    }

    let numbers = [roots.len() as i32].into_iter().chain(roots.iter().map(|root| root.tag()));
    let numbers: Vec<_> = numbers.map(|number| context.i32_type().const_int(number as u64, false)).collect();
    let numbers = context.i32_type().const_array(&numbers);
    let map = module.add_global(numbers.get_type(), None, "roots");
    map.set_initializer(&numbers);
    map.set_constant(true);
    map.set_linkage(Linkage::Private);
    map.set_unnamed_addr(true);

    let newest =
        module.get_global(NEWEST_SYMBOL).unwrap_or_else(|| module.add_global(head.get_type(), None, NEWEST_SYMBOL));
    let (newest, field) = (newest.as_pointer_value(), |at: usize| offset(builder, head, at as i64));
    let older = builder.build_load(head.get_type(), newest, "older")?;
    builder.build_store(field(offset_of!(Head, older))?, older)?;
    builder.build_store(field(offset_of!(Head, map))?, map.as_pointer_value())?;
    builder.build_store(newest, head)?;

    let at_exit = context.create_builder();
    let ends = function.get_basic_block_iter().filter_map(|block| block.get_terminator());
    for end in ends.filter(|end| end.get_opcode() == InstructionOpcode::Return) {
        at_exit.position_before(&end);
        at_exit.build_store(newest, older)?;
    }
    Ok((head, roots))
}
