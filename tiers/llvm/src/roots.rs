//! Precise roots.
//!
//! A function's root slots share one `alloca`, whose address goes to a marker on entry. Having escaped, it is read and
//! written by every call that may collect, and is never split, merged or kept in registers across one. The inliner
//! carries `alloca` and marker along. After the last inlining, [`RootFrames::settle`] gives the slots to the machine
//! frame that they have ended up in.

use inkwell::attributes::AttributeLoc;
use inkwell::builder::{Builder, BuilderError};
use inkwell::module::Module;
use inkwell::values::{
    BasicMetadataValueEnum, BasicValue, CallSiteValue, FunctionValue, InstructionOpcode, InstructionValue, PointerValue,
};
use larva_abi::WORD;
use larva_abi::stack_map::MAX_ROOTS_PER_RECORD;
use larva_abi::target::Processor;
use larva_lowering::low::{Root, Target};
use rustc_hash::FxHashMap;

use crate::builder::{intrinsic, offset};
use crate::{Error, attributes, linked_frames};

/// `void (ptr slots, i32 number)`. The space keeps it apart from every C function.
const MARKER: &str = "larva roots";
const LIFETIME_START: &str = "llvm.lifetime.start.p0";
const LIFETIME_END: &str = "llvm.lifetime.end.p0";
const STACK_MAP: &str = "llvm.experimental.stackmap";

/// A stack map's id and its bytes of shadow come before its locations.
const STACK_MAP_HEADER_ARGUMENTS: usize = 2;

/// The size and the roots of each marked `alloca`, by its marker's number.
#[derive(Default)]
pub struct RootFrames(Vec<(u32, Vec<Root>)>);

impl RootFrames {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Starts an activation's use of its root slots.
    pub fn enter<'ctx>(
        &mut self,
        module: &Module<'ctx>,
        builder: &Builder<'ctx>,
        (slots, bytes): (PointerValue<'ctx>, u32),
        roots: Vec<Root>,
    ) -> Result<(), BuilderError> {
        builder.build_call(intrinsic(module, LIFETIME_START, &[slots.get_type().into()]), &[slots.into()], "")?;
        let number = module.get_context().i32_type().const_int(self.0.len() as u64, false);
        builder.build_call(marker(module, slots), &[slots.into(), number.into()], "")?;
        // Otherwise a root that is copied before it is set would be `undef`, and could become any bits.
        zero(builder, slots, &roots)?;
        self.0.push((bytes, roots));
        Ok(())
    }

    /// Ends it, before a return.
    pub fn leave<'ctx>(
        module: &Module<'ctx>,
        builder: &Builder<'ctx>,
        slots: PointerValue<'ctx>,
    ) -> Result<(), BuilderError> {
        builder.build_call(intrinsic(module, LIFETIME_END, &[slots.get_type().into()]), &[slots.into()], "").map(drop)
    }

    /// Leaves every root slot without lifetime markers, zeroed in the prologue and listed in the stack map. Nothing is
    /// inlined afterwards.
    pub fn settle(&self, module: &Module, target: Target) -> Result<(), Error> {
        let context = module.get_context();
        let builder = context.create_builder();
        let functions: Vec<_> = module.get_functions().filter(|function| function.count_basic_blocks() > 0).collect();
        for function in functions {
            function.remove_enum_attribute(AttributeLoc::Function, attributes::kind("alwaysinline"));
            function.add_attribute(AttributeLoc::Function, attributes::flag(context, "noinline"));
            self.settle_function(module, &builder, function, target).map_err(|cause| Error::Symbol {
                symbol: function.get_name().to_string_lossy().into_owned(),
                message: cause.to_string(),
            })?;
        }
        Ok(())
    }

    fn settle_function<'ctx>(
        &self,
        module: &Module<'ctx>,
        builder: &Builder<'ctx>,
        function: FunctionValue<'ctx>,
        target: Target,
    ) -> Result<(), Box<dyn std::error::Error>> {
        let mut frames = Vec::new();
        let mut roots_of = FxHashMap::default();
        for marker in calls(module, function, MARKER) {
            let (slots, bytes, roots) = self.read_marker(marker).ok_or("a marker of root slots was rewritten")?;
            // Unrolling a loop copies the markers in it.
            if roots_of.insert(slots, roots).is_none() {
                frames.push((slots, bytes, roots));
            }
            marker.erase_from_basic_block();
        }
        if frames.is_empty() {
            return Ok(());
        }

        let roots_named_by = |call: InstructionValue<'ctx>| roots_of.get_key_value(&pointer_argument(call)?);
        for start in calls(module, function, LIFETIME_START) {
            if roots_named_by(start).is_some() {
                start.erase_from_basic_block();
            }
        }
        for end in calls(module, function, LIFETIME_END) {
            let Some((&slots, roots)) = roots_named_by(end) else { continue };
            // An inlined callee's slots outlive it, and must keep nothing alive.
            if end.get_next_instruction().is_none_or(|next| next.get_opcode() != InstructionOpcode::Return) {
                builder.position_before(&end);
                zero(builder, slots, roots)?;
            }
            end.erase_from_basic_block();
        }
        build_prologue(module, builder, function, &frames, target)
    }

    fn read_marker<'ctx>(&self, marker: InstructionValue<'ctx>) -> Option<(PointerValue<'ctx>, u32, &[Root])> {
        let number = marker.get_operand(1)?.value()?.into_int_value().get_zero_extended_constant()?;
        let (bytes, roots) = self.0.get(number as usize)?;
        Some((pointer_argument(marker)?, *bytes, roots))
    }
}

fn build_prologue<'ctx>(
    module: &Module<'ctx>,
    builder: &Builder<'ctx>,
    function: FunctionValue<'ctx>,
    frames: &[(PointerValue<'ctx>, u32, &[Root])],
    target: Target,
) -> Result<(), Box<dyn std::error::Error>> {
    let context = module.get_context();
    let entry = function.get_first_basic_block().ok_or("it has no body")?;
    let is_alloca = |instruction: &InstructionValue| instruction.get_opcode() == InstructionOpcode::Alloca;
    builder.position_before(&entry.get_instructions().find(|first| !is_alloca(first)).ok_or("its entry has no end")?);
    for (slots, ..) in frames {
        let alloca = slots.as_instruction_value().filter(|slots| is_alloca(slots) && slots.get_parent() == Some(entry));
        let alloca = alloca.ok_or("root slots are not at a fixed place in the frame")?;
        alloca.remove_from_basic_block();
        builder.insert_instruction(&alloca, Some("roots"));
    }
    if target.processor == Processor::Wasm32 {
        let (frame, roots) = linked_frames::link(module, builder, function, frames)?;
        return Ok(zero(builder, frame, &roots)?);
    }

    // From here on it is the stack map that makes the slots escape.
    let locations: Vec<[BasicMetadataValueEnum; 2]> = frames
        .iter()
        .flat_map(|&(slots, _, roots)| roots.iter().map(move |root| (slots, root.tag() as u64)))
        .map(|(slots, tag)| [slots.into(), context.i32_type().const_int(tag, false).into()])
        .collect();
    let header: [BasicMetadataValueEnum; STACK_MAP_HEADER_ARGUMENTS] =
        [context.i64_type().const_zero().into(), context.i32_type().const_zero().into()];
    for record in locations.chunks(MAX_ROOTS_PER_RECORD) {
        builder.build_call(intrinsic(module, STACK_MAP, &[]), &[&header, record.as_flattened()].concat(), "")?;
    }
    for &(slots, _, roots) in frames {
        zero(builder, slots, roots)?;
    }
    Ok(())
}

/// How many roots the stack map must list for each function that has any, in order.
pub fn counts(module: &Module) -> Result<Vec<usize>, Error> {
    let mut counts = Vec::new();
    for function in module.get_functions() {
        let records = calls(module, function, STACK_MAP);
        if records.iter().any(|record| record.get_parent() != function.get_first_basic_block()) {
            return Err(Error::Internal(format!("a stack map has left the prologue of {:?}", function.get_name())));
        }
        // The callee is an operand too.
        let roots =
            |record: &InstructionValue| (record.get_num_operands() as usize - STACK_MAP_HEADER_ARGUMENTS - 1) / 2;
        counts.extend(records.iter().map(roots).reduce(|sum, count| sum + count));
    }
    Ok(counts)
}

fn marker<'ctx>(module: &Module<'ctx>, slots: PointerValue<'ctx>) -> FunctionValue<'ctx> {
    module.get_function(MARKER).unwrap_or_else(|| {
        let context = module.get_context();
        let ty = context.void_type().fn_type(&[slots.get_type().into(), context.i32_type().into()], false);
        let marker = module.add_function(MARKER, ty, None);
        for attribute in attributes::of_marker(context).into_iter().chain([attributes::flag(context, "nomerge")]) {
            marker.add_attribute(AttributeLoc::Function, attribute);
        }
        marker
    })
}

fn zero<'ctx>(builder: &Builder<'ctx>, slots: PointerValue<'ctx>, roots: &[Root]) -> Result<(), BuilderError> {
    let context = slots.get_type().get_context();
    for range in larva_objects::root_ranges(roots) {
        let start = offset(builder, slots, range.start.into())?;
        let bytes = context.i64_type().const_int(range.len() as u64, false);
        builder.build_memset(start, WORD, context.i8_type().const_zero(), bytes)?;
    }
    Ok(())
}

fn calls<'ctx>(module: &Module<'ctx>, function: FunctionValue<'ctx>, callee: &str) -> Vec<InstructionValue<'ctx>> {
    let Some(callee) = module.get_function(callee) else { return Vec::new() };
    let is_call = |&instruction: &InstructionValue<'ctx>| {
        CallSiteValue::try_from(instruction).is_ok_and(|call| call.get_called_fn_value() == Some(callee))
    };
    function.get_basic_block_iter().flat_map(|block| block.get_instructions()).filter(is_call).collect()
}

fn pointer_argument(call: InstructionValue) -> Option<PointerValue> {
    call.get_operand(0)?.value()?.try_into().ok()
}
