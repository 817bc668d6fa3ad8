//! Compiles one function, with no knowledge of any other.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{ExternalName, LibCall, StackSlot};
use cranelift_codegen::isa::unwind::{UnwindInfo, systemv};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_codegen::print_errors::{pretty_error, pretty_verifier_error};
use cranelift_codegen::{CodegenError, CompiledCode, Context, FinalizedRelocTarget};
use larva_abi::WORD;
use larva_abi::stack_map::FunctionMap;
use larva_lowering::low::{Function, SlotId, Table};
use larva_objects::Fixup;

use crate::debug::Stretch;
use crate::translate::{Naming, Numbering, translate};
use crate::windows;

pub struct MachineCode<'a> {
    pub bytes: Vec<u8>,
    pub alignment: u32,
    pub references: Vec<Reference<'a>>,
    /// Ascending offsets, each with what the code from there on is.
    pub stretches: Vec<(u32, Stretch)>,
    /// From the frame pointer.
    pub slot_offsets: Table<SlotId, i32>,
    pub unwinding: Unwinding,
    pub stack_map: FunctionMap,
}

pub enum Unwinding {
    Dwarf(systemv::UnwindInfo),
    Windows(Vec<u8>),
}

/// Four bytes of code that hold the distance to a symbol.
pub struct Reference<'a> {
    pub offset: u32,
    /// On x86-64 Cranelift takes an address as it makes a call.
    pub fixup: Fixup,
    pub symbol: &'a str,
    pub addend: i64,
}

pub fn compile<'a>(
    function: &'a Function,
    isa: &dyn TargetIsa,
    context: &mut Context,
) -> Result<MachineCode<'a>, String> {
    let Numbering { symbols, stretches } = translate(function, Naming::Numbers, isa, &mut context.func)?;
    let code = generate(isa, context)?;
    let mut references = Vec::with_capacity(code.buffer.relocs().len());
    for relocation in code.buffer.relocs() {
        let symbol = match &relocation.target {
            FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => {
                symbols[context.func.params.user_named_funcs()[*name].index as usize]
            }
            FinalizedRelocTarget::ExternalName(ExternalName::LibCall(call)) => library_symbol(*call)?,
            target => return Err(format!("unexpected relocation against {target:?}")),
        };
        let fixup = match relocation.kind {
            Reloc::X86CallPCRel4 | Reloc::Arm64Call => Fixup::Call,
            Reloc::Aarch64AdrPrelPgHi21 => Fixup::Page,
            Reloc::Aarch64AddAbsLo12Nc => Fixup::InPage,
            kind => return Err(format!("unexpected relocation {kind}")),
        };
        references.push(Reference { offset: relocation.offset, fixup, symbol, addend: relocation.addend });
    }

    let located = code.buffer.get_srclocs_sorted().iter().filter(|range| !range.loc.is_default());
    let located = located.filter(|range| range.start < range.end).map(|range| (range.start, range.loc.bits()));
    let mut starts: Vec<_> = [(0, 0)].into_iter().chain(located).collect();
    starts.dedup_by_key(|&mut (_, number)| number);

    let unwinding = match isa.default_call_conv() {
        CallConv::WindowsFastcall => windows::unwind_info(&code.buffer.unwind_info).map(Unwinding::Windows),
        _ if let Ok(Some(UnwindInfo::SystemV(info))) = code.create_unwind_info(isa) => Some(Unwinding::Dwarf(info)),
        _ => None,
    };
    let unwinding = unwinding.ok_or("its frame cannot be described for unwinding")?;
    let (slot_offsets, stack_map) = frame(function, &code)?;
    Ok(MachineCode {
        bytes: code.code_buffer().to_vec(),
        alignment: code.buffer.alignment.max(isa.function_alignment().preferred),
        references,
        stretches: starts.into_iter().map(|(offset, number)| (offset, stretches[number as usize])).collect(),
        slot_offsets,
        unwinding,
        stack_map,
    })
}

pub fn clif(function: &Function, isa: &dyn TargetIsa, context: &mut Context) -> Result<String, String> {
    translate(function, Naming::Symbols, isa, &mut context.func)?;
    if isa.flags().enable_verifier() {
        context.verify(isa).map_err(|errors| pretty_verifier_error(&context.func, None, errors))?;
    }
    Ok(context.func.display().to_string())
}

pub fn assembly(function: &Function, isa: &dyn TargetIsa, context: &mut Context) -> Result<String, String> {
    translate(function, Naming::Symbols, isa, &mut context.func)?;
    context.set_disasm(true);
    let listing = generate(isa, context)?.vcode.ok_or("no listing was made")?;
    Ok(format!("{:?}:\n{listing}", function.symbol))
}

fn generate(isa: &dyn TargetIsa, context: &mut Context) -> Result<CompiledCode, String> {
    context.compile(isa, &mut ControlPlane::default()).map_err(|error| match error.inner {
        CodegenError::Verifier(_) => pretty_error(error.func, error.inner),
        CodegenError::ImplLimitExceeded | CodegenError::CodeTooLarge => "its code or its frame is too large".into(),
        other => other.to_string(),
    })?;
    context.take_compiled_code().ok_or_else(|| "no code was made".into())
}

fn frame(function: &Function, code: &CompiledCode) -> Result<(Table<SlotId, i32>, FunctionMap), String> {
    let layout = code.buffer.frame_layout().ok_or("the frame has no layout")?;
    let (mut offsets, mut roots) = (Table::new(), Vec::new());
    for (id, slot) in function.slots.iter() {
        let above_stack_pointer = layout.stackslots[StackSlot::from_u32(id.0)].offset;
        let from_frame_pointer = above_stack_pointer as i32 - layout.frame_to_fp_offset as i32;
        offsets.push(from_frame_pointer);
        roots.extend(slot.roots.iter().map(|&root| (from_frame_pointer, root)));
    }
    // Like LLVM, count the saved frame pointer and not the return address.
    Ok((offsets, FunctionMap { frame_bytes: u64::from(layout.frame_to_fp_offset + WORD), roots }))
}

/// The C library's functions that stand in for instructions of SSE 4.1.
fn library_symbol(call: LibCall) -> Result<&'static str, String> {
    match call {
        LibCall::FloorF32 => Ok("floorf"),
        LibCall::FloorF64 => Ok("floor"),
        LibCall::CeilF32 => Ok("ceilf"),
        LibCall::CeilF64 => Ok("ceil"),
        other => Err(format!("unexpected library call {other}")),
    }
}
