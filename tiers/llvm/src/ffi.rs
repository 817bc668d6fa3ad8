//! What inkwell does not wrap.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr;

use inkwell::attributes::Attribute;
use inkwell::basic_block::BasicBlock;
use inkwell::debug_info::{DIExpression, DILocalVariable, DILocation, DebugInfoBuilder};
use inkwell::module::Module;
use inkwell::targets::TargetMachine;
use inkwell::types::IntType;
use inkwell::values::{AsValueRef, PointerValue};
use llvm_sys::core::LLVMCreateConstantRangeAttribute;
use llvm_sys::debuginfo::LLVMDIBuilderInsertDeclareRecordAtEnd;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::prelude::LLVMModuleRef;
use llvm_sys::target_machine::LLVMTargetMachineRef;
use llvm_sys::transforms::pass_builder::{
    LLVMCreatePassBuilderOptions, LLVMDisposePassBuilderOptions, LLVMPassBuilderOptionsSetCallGraphProfile,
    LLVMPassBuilderOptionsSetInlinerThreshold, LLVMPassBuilderOptionsSetLoopInterleaving,
    LLVMPassBuilderOptionsSetLoopUnrolling, LLVMPassBuilderOptionsSetLoopVectorization,
    LLVMPassBuilderOptionsSetSLPVectorization, LLVMRunPasses,
};

/// `llvm::StringRef`, which the Itanium C++ ABI passes as it does this struct.
#[repr(C)]
struct StringRef {
    data: *const u8,
    length: usize,
}

impl StringRef {
    fn new(text: &str) -> Self {
        Self { data: text.as_ptr(), length: text.len() }
    }
}

// LLVM's C interface ignores a bad argument and aborts at a bad processor, so these come from its C++ interface.
// A mangled name spells out the parameters' types: if they change, linking fails.
unsafe extern "C" {
    #[link_name = "_ZN4llvm3X8612parseArchX86ENS_9StringRefEb"]
    fn parse_x86_processor(name: StringRef, only_64_bit: bool) -> c_int;

    #[link_name = "_ZN4llvm4errsEv"]
    fn standard_error() -> *mut c_void;

    #[link_name = "_ZN4llvm2cl23ParseCommandLineOptionsEiPKPKcNS_9StringRefEPNS_11raw_ostreamEPNS_3vfs10FileSystemES2_b"]
    fn parse_command_line(
        count: c_int,
        arguments: *const *const c_char,
        overview: StringRef,
        errors: *mut c_void,
        file_system: *mut c_void,
        environment_variable: *const c_char,
        long_options_need_two_dashes: bool,
    ) -> bool;
}

pub fn is_x86_64_processor(name: &str) -> bool {
    const UNKNOWN: c_int = 0;
    // SAFETY: the function only reads the name, which outlives the call.
    unsafe { parse_x86_processor(StringRef::new(name), true) != UNKNOWN }
}

/// Sets LLVM's global options. If it refuses them, it says why on standard error.
///
/// # Safety
/// No other thread is using LLVM.
pub unsafe fn set_options(arguments: &[String]) -> bool {
    let words = ["opt"].into_iter().chain(arguments.iter().map(String::as_str));
    let Ok(words) = words.map(CString::new).collect::<Result<Vec<_>, _>>() else { return false };
    // Some options keep pointers into their words.
    let pointers: Vec<_> = words.into_iter().map(|word| word.into_raw().cast_const()).collect();
    // SAFETY: the words are NUL-terminated and never freed; the last two pointers may be null. Given a stream for
    // errors, the function returns where it would otherwise exit.
    unsafe {
        let (count, overview) = (pointers.len() as c_int, StringRef::new(""));
        parse_command_line(count, pointers.as_ptr(), overview, standard_error(), ptr::null_mut(), ptr::null(), false)
    }
}

pub struct Tuning {
    pub unrolls_and_vectorizes: bool,
    /// `None` leaves it to the level.
    pub inliner_threshold: Option<i32>,
}

// In `bridge.cpp`.
unsafe extern "C" {
    fn larva_knows_processor(machine: LLVMTargetMachineRef, name: *const c_char) -> bool;
    fn larva_knows_feature(machine: LLVMTargetMachineRef, name: *const c_char) -> bool;

    /// A threshold of -1 leaves it to the level.
    fn larva_run_passes_with_polly(
        module: LLVMModuleRef,
        machine: LLVMTargetMachineRef,
        pipeline: *const c_char,
        inliner_threshold: c_int,
    ) -> LLVMErrorRef;
}

pub fn knows_processor(machine: &TargetMachine, name: &str) -> bool {
    // SAFETY: both are borrowed, and only read.
    CString::new(name).is_ok_and(|name| unsafe { larva_knows_processor(machine.as_mut_ptr(), name.as_ptr()) })
}

pub fn knows_feature(machine: &TargetMachine, name: &str) -> bool {
    // SAFETY: both are borrowed, and only read.
    CString::new(name).is_ok_and(|name| unsafe { larva_knows_feature(machine.as_mut_ptr(), name.as_ptr()) })
}

/// At `-O0` AArch64 would use GlobalISel, which lacks stack maps and would start over for each function that has one.
pub fn avoid_global_selector(machine: &TargetMachine) {
    // SAFETY: the machine is borrowed, and no pass is using it.
    unsafe { llvm_sys::target_machine::LLVMSetTargetMachineGlobalISel(machine.as_mut_ptr(), false.into()) };
}

/// As [`run_passes`] at a level that unrolls and vectorizes.
pub fn run_passes_with_polly(
    module: &Module,
    machine: &TargetMachine,
    pipeline: &str,
    tuning: &Tuning,
) -> Result<(), String> {
    let (pipeline, threshold) =
        (CString::new(pipeline).map_err(|error| error.to_string())?, tuning.inliner_threshold.unwrap_or(-1));
    // SAFETY: the module and the machine are borrowed, and the error is new.
    unsafe {
        outcome(larva_run_passes_with_polly(module.as_mut_ptr(), machine.as_mut_ptr(), pipeline.as_ptr(), threshold))
    }
}

/// # Safety
/// It is null or an error, which is not used again.
unsafe fn outcome(error: LLVMErrorRef) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the caller's promise, and the message is freed once, after use.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(text)
    }
}

pub fn run_passes(module: &Module, machine: &TargetMachine, pipeline: &str, tuning: &Tuning) -> Result<(), String> {
    let pipeline = CString::new(pipeline).map_err(|error| error.to_string())?;
    let loops = tuning.unrolls_and_vectorizes.into();
    // SAFETY: the module and the machine are borrowed, and the options are freed once, after use.
    unsafe {
        let options = LLVMCreatePassBuilderOptions();
        LLVMPassBuilderOptionsSetLoopUnrolling(options, loops);
        LLVMPassBuilderOptionsSetLoopInterleaving(options, loops);
        LLVMPassBuilderOptionsSetLoopVectorization(options, loops);
        LLVMPassBuilderOptionsSetSLPVectorization(options, loops);
        LLVMPassBuilderOptionsSetCallGraphProfile(options, false.into());
        if let Some(threshold) = tuning.inliner_threshold {
            LLVMPassBuilderOptionsSetInlinerThreshold(options, threshold);
        }
        let error = LLVMRunPasses(module.as_mut_ptr(), pipeline.as_ptr(), machine.as_mut_ptr(), options);
        LLVMDisposePassBuilderOptions(options);
        outcome(error)
    }
}

/// inkwell's own takes the record that LLVM returns for an instruction.
pub fn declare_variable<'ctx>(
    builder: &DebugInfoBuilder<'ctx>,
    storage: PointerValue<'ctx>,
    variable: DILocalVariable<'ctx>,
    address: DIExpression<'ctx>,
    location: DILocation<'ctx>,
    block: BasicBlock<'ctx>,
) {
    let (builder, storage, block) = (builder.as_mut_ptr(), storage.as_value_ref(), block.as_mut_ptr());
    let (variable, address, location) = (variable.as_mut_ptr(), address.as_mut_ptr(), location.as_mut_ptr());
    // SAFETY: each is alive in the one context, and its type is the kind of node that the function expects.
    unsafe { LLVMDIBuilderInsertDeclareRecordAtEnd(builder, storage, variable, address, location, block) };
}

/// `range(ty 0, end)`.
pub fn range_attribute(ty: IntType, end: u64) -> Attribute {
    let (kind, bits) = (Attribute::get_named_enum_kind_id("range"), ty.get_bit_width());
    assert!(bits <= u64::BITS);
    // SAFETY: the type's context is alive, and each bound is the one word that so few bits take.
    unsafe { Attribute::new(LLVMCreateConstantRangeAttribute(ty.get_context().raw(), kind, bits, &0, &end)) }
}

/// LLVM cannot go on after a fatal error, and would abort with a message that asks for a report to its own authors.
pub fn report_fatal_errors() {
    extern "C" fn report(reason: *const c_char) {
        // SAFETY: LLVM passes a NUL-terminated string that outlives the call.
        let message = unsafe { CStr::from_ptr(reason) }.to_string_lossy().into_owned();
        eprintln!("larva: {}", larva_lowering::Fault { passes: vec!["native (llvm)"], function: None, message });
        std::process::exit(1);
    }
    // SAFETY: the handler is a plain function that never returns or unwinds into LLVM.
    unsafe { llvm_sys::error_handling::LLVMInstallFatalErrorHandler(Some(report)) }
}
