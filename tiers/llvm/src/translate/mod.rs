//! Translates a program of Low IR into a module of LLVM's IR.

mod alias;
mod arithmetic;
mod budget;
mod call;
mod call_graph;
mod data;
mod function;
mod memory;
mod profile;

use std::borrow::Cow;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::module::{FlagBehavior, Linkage, Module};
use inkwell::types::{BasicMetadataTypeEnum, BasicType, BasicTypeEnum, FunctionType};
use inkwell::values::{FunctionValue, GlobalValue, PointerValue};
use inkwell::{AddressSpace, GlobalVisibility};
use larva_abi::target::{Format, Processor};
use larva_lowering::low::{self, Function, Platform, Program, Scalar};
use rustc_hash::FxHashMap;

use crate::debug::Metadata;
use crate::roots::RootFrames;
use crate::target::Machine;
use crate::{Error, attributes};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What the functions of a module share while it is built.
pub struct Unit<'a, 'ctx> {
    context: &'ctx Context,
    module: &'a Module<'ctx>,
    metadata: Metadata<'a, 'ctx>,
    symbols: FxHashMap<&'a str, PointerValue<'ctx>>,
    alias_tags: alias::Tags<'ctx>,
    frames: RootFrames,
    budget: budget::Budget,
    is_debugged: bool,
    platform: Platform,
}

pub fn program<'ctx>(
    context: &'ctx Context,
    program: &Program,
    machine: &Machine,
) -> std::result::Result<(Module<'ctx>, RootFrames), Error> {
    let module = context.create_module(&program.name);
    machine.configure(&module);
    // Copies of short text then go to the C library with one jump, not two.
    module.add_basic_value_flag("RtLibUseGOT", FlagBehavior::Error, context.i32_type().const_int(1, false));
    let graph = call_graph::CallGraph::new(&program.functions);
    let mut unit = Unit {
        budget: budget::Budget::new(&program.functions, &graph),
        context,
        module: &module,
        metadata: Metadata::new(context, &module, program),
        symbols: FxHashMap::default(),
        platform: program.platform,
        is_debugged: program.debug.is_some(),
        alias_tags: alias::Tags::new(context),
        frames: RootFrames::default(),
    };
    let common = attributes::of_every_function(context, machine, program.platform);
    let functions: Vec<_> = program.functions.iter().map(|function| unit.declare(function, &common)).collect();
    unit.define_data(&program.data)?;
    profile::summarize(context, &module, &program.functions);
    for (_, function) in functions.iter().enumerate().filter(|&(number, _)| unit.budget.is_unoptimized(number)) {
        function.remove_enum_attribute(AttributeLoc::Function, attributes::kind("alwaysinline"));
        for name in ["optnone", "noinline"] {
            function.add_attribute(AttributeLoc::Function, attributes::flag(module.get_context(), name));
        }
    }
    for ((source, target), starts_cycle) in program.functions.iter().zip(functions).zip(graph.starts_cycle) {
        let define = || function::define(&mut unit, source, target, starts_cycle);
        larva_lowering::Fault::in_function(|| source.symbol.to_string(), define).map_err(blame(&source.symbol))?;
    }
    let Unit { metadata, frames, .. } = unit;
    metadata.finish();
    if program.platform.target.processor == Processor::Wasm32 {
        // Its traces have no lines.
        module.strip_debug_info();
    }
    Ok((module, frames))
}

impl<'a, 'ctx> Unit<'a, 'ctx> {
    fn declare(&mut self, source: &'a Function, common: &[Attribute]) -> FunctionValue<'ctx> {
        let context = self.module.get_context();
        let ty = self.function_type(
            source.parameters().iter().map(|&parameter| source.scalar(parameter)),
            source.results.iter().map(|result| result.scalar()),
        );
        let name = match &source.origin {
            // The engine's traces show this name, and the loader knows it by its ends.
            Some(low::Origin { name, file, .. }) if self.is_wasm() && source.linkage == low::Linkage::Internal => {
                format!("larva@{name} ({file}) #{}", self.symbols.len()).replace('\0', "").into()
            }
            _ => global_name(&source.symbol),
        };
        let function = self.module.add_function(&name, ty, None);
        self.set_linkage(function.as_global_value(), source.linkage);
        for attribute in common.iter().copied().chain(attributes::of_inlining(context, source.inlining)) {
            function.add_attribute(AttributeLoc::Function, attribute);
        }
        for ((index, parameter), &fact) in (0..).zip(function.get_param_iter()).zip(&source.parameter_facts) {
            for attribute in attributes::of_parameter(context, parameter.get_type(), fact) {
                function.add_attribute(AttributeLoc::Param(index), attribute);
            }
        }
        if let Some(count) = source.entry_count {
            profile::set_entry_count(self.context, function, count);
        }
        self.symbols.insert(&source.symbol, function.as_global_value().as_pointer_value());
        function
    }

    fn is_wasm(&self) -> bool {
        self.platform.target.processor == Processor::Wasm32
    }

    fn set_linkage(&self, global: GlobalValue, linkage: low::Linkage) {
        let (linkage, visibility) = match linkage {
            low::Linkage::Internal => (Linkage::Internal, GlobalVisibility::Default),
            // COFF's weak symbols are left to the object's writer.
            low::Linkage::LinkOnce if self.platform.target.format != Format::Coff => {
                (Linkage::WeakODR, GlobalVisibility::Hidden)
            }
            low::Linkage::Export | low::Linkage::LinkOnce => (Linkage::External, GlobalVisibility::Hidden),
            low::Linkage::Copy => (Linkage::AvailableExternally, GlobalVisibility::Hidden),
            low::Linkage::Public => (Linkage::External, GlobalVisibility::Default),
        };
        global.set_linkage(linkage);
        global.set_visibility(visibility);
    }

    /// One that the program does not define is in another object of the same executable or library.
    fn symbol(&self, symbol: &str) -> PointerValue<'ctx> {
        self.symbols.get(symbol).copied().unwrap_or_else(|| {
            let name = global_name(symbol);
            let global = self.module.get_global(&name).unwrap_or_else(|| {
                let global = self.module.add_global(self.context.i8_type(), None, &name);
                // A linker gives a symbol the narrowest visibility of all its mentions, and this one may be public.
                global.set_visibility(GlobalVisibility::Protected);
                global
            });
            global.as_pointer_value()
        })
    }

    fn scalar_type(&self, scalar: Scalar) -> BasicTypeEnum<'ctx> {
        match scalar {
            Scalar::I8 => self.context.i8_type().into(),
            Scalar::I16 => self.context.i16_type().into(),
            Scalar::I32 => self.context.i32_type().into(),
            Scalar::I64 => self.context.i64_type().into(),
            Scalar::F32 => self.context.f32_type().into(),
            Scalar::F64 => self.context.f64_type().into(),
            Scalar::Pointer => self.context.ptr_type(AddressSpace::default()).into(),
        }
    }

    /// Several results make a struct, whose fields LLVM returns in one register each.
    fn function_type(
        &self,
        parameters: impl Iterator<Item = Scalar>,
        results: impl Iterator<Item = Scalar>,
    ) -> FunctionType<'ctx> {
        let parameters: Vec<BasicMetadataTypeEnum> = parameters.map(|scalar| self.scalar_type(scalar).into()).collect();
        match results.map(|scalar| self.scalar_type(scalar)).collect::<Vec<_>>().as_slice() {
            [] => self.context.void_type().fn_type(&parameters, false),
            [result] => result.fn_type(&parameters, false),
            results => self.context.struct_type(results, false).fn_type(&parameters, false),
        }
    }
}

/// LLVM reserves names that begin with `llvm.`, and takes what follows a leading `\x01` as it is.
fn global_name(symbol: &str) -> Cow<'_, str> {
    if symbol.starts_with("llvm.") || symbol.starts_with('\x01') {
        format!("\x01{symbol}").into()
    } else {
        symbol.into()
    }
}

fn blame(symbol: &str) -> impl FnOnce(Box<dyn std::error::Error>) -> Error {
    move |cause| Error::Symbol { symbol: symbol.into(), message: cause.to_string() }
}
