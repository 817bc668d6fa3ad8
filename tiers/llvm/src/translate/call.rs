//! Calls. What a callee may do is stated at each call, since a program may declare one C function in several ways.

use inkwell::attributes::AttributeLoc;
use inkwell::basic_block::BasicBlock;
use inkwell::types::FunctionType;
use inkwell::values::{BasicValue, BasicValueEnum, CallSiteValue, FunctionValue, InstructionValue, PointerValue};
use larva_abi::unwinding;
use larva_lowering::low::{Call, Callee, Effect, Scalar, Value};
use llvm_sys::{LLVMCallConv, LLVMTailCallKind};

use super::function::Translator;
use super::{Result, global_name};
use crate::attributes;

const PRESERVE_MOST: u32 = LLVMCallConv::LLVMPreserveMostCallConv as u32;

impl<'a, 'ctx> Translator<'_, 'a, 'ctx> {
    /// `threw` is where its exception edge leads.
    pub fn call(&mut self, call: &'a Call, results: &[Value], threw: Option<BasicBlock<'ctx>>) -> Result<()> {
        let (effect, preserves_registers) = match call.callee {
            Callee::External { effect, preserves_registers, .. } => {
                (effect, preserves_registers && self.unit.platform.target.has_preserving_stubs)
            }
            Callee::Direct(_) | Callee::Indirect(_) => (Effect::Opaque, false),
            Callee::Unnoticed(_) => return Err("this tier has no counters".into()),
            Callee::Wide(op) => return self.wide(op, &call.arguments, results),
            Callee::Atomic(operation) => return self.atomic(operation, &call.arguments, results),
        };
        let effect = if call.may_collect && effect != Effect::Moves { Effect::Collects } else { effect };
        // `preserve_most` expects `rax` to survive unless it holds a result, and the runtime does not promise that.
        let clobbered = (preserves_registers && results.is_empty()).then_some(Scalar::I64);
        let ty = self.unit.function_type(
            call.arguments.iter().map(|&argument| self.source.scalar(argument)),
            results.iter().map(|&result| self.source.scalar(result)).chain(clobbered),
        );
        let callee = match &call.callee {
            Callee::Direct(symbol) => self.unit.symbol(symbol),
            Callee::Indirect(code) => self.pointer(*code),
            Callee::Atomic(_) | Callee::Wide(_) | Callee::Unnoticed(_) => unreachable!("these are dealt with above"),
            Callee::External { symbol, .. } => self.external(symbol, ty, effect, preserves_registers),
        };
        let (context, arguments) = (self.unit.module.get_context(), call.arguments.iter().map(|&it| self.value(it)));
        let site = match threw {
            Some(threw) => self.invoke(ty, callee, &arguments.collect::<Vec<_>>(), threw)?,
            None => {
                let arguments: Vec<_> = arguments.map(Into::into).collect();
                let site = self.builder.build_indirect_call(ty, callee, &arguments, "")?;
                site.set_tail_call_kind(LLVMTailCallKind::LLVMTailCallKindNoTail);
                if self.unit.platform.unwinds {
                    site.add_attribute(AttributeLoc::Function, attributes::flag(context, "nounwind"));
                }
                site
            }
        };
        if preserves_registers {
            site.set_call_convention(PRESERVE_MOST);
        }
        if call.has_result_address {
            site.add_attribute(AttributeLoc::Param(0), attributes::result_address(context));
        }
        for attribute in attributes::of_call(context, effect) {
            site.add_attribute(AttributeLoc::Function, attribute);
        }
        if self.unit.budget.keeps(call) {
            site.add_attribute(AttributeLoc::Function, attributes::flag(context, "noinline"));
        }
        if let Some(tag) = self.unit.alias_tags.of_call(effect) {
            let instruction = instruction_of(site).ok_or("a call was folded")?;
            instruction.set_metadata(tag, context.get_kind_id("tbaa"))?;
        }
        self.take_results(site, results)
    }

    /// The builder goes on where the call returns.
    fn invoke(
        &self,
        ty: FunctionType<'ctx>,
        callee: PointerValue<'ctx>,
        arguments: &[BasicValueEnum<'ctx>],
        threw: BasicBlock<'ctx>,
    ) -> Result<CallSiteValue<'ctx>> {
        let (context, block) = (self.unit.context, self.current_block()?);
        let [pad, returned] = ["pad", ""].map(|name| context.insert_basic_block_after(block, name));
        let site = self.builder.build_indirect_invoke(ty, callee, arguments, returned, pad, "")?;
        self.builder.position_at_end(pad);
        let ignored = context.struct_type(&[callee.get_type().into(), context.i32_type().into()], false);
        self.builder.build_landing_pad(ignored, self.of_unwinder(unwinding::PERSONALITY_SYMBOL), &[], true, "")?;
        self.builder.build_unconditional_branch(threw)?;
        self.builder.position_at_end(returned);
        Ok(site)
    }

    /// Ends a block.
    pub fn raise(&self) -> Result<()> {
        let site = self.builder.build_call(self.of_unwinder(unwinding::RAISE_SYMBOL), &[], "")?;
        for name in ["noreturn", "cold"] {
            site.add_attribute(AttributeLoc::Function, attributes::flag(self.unit.module.get_context(), name));
        }
        Ok(self.builder.build_unreachable().map(drop)?)
    }

    fn of_unwinder(&self, symbol: &str) -> FunctionValue<'ctx> {
        let (module, ty) = (self.unit.module, self.unit.context.void_type().fn_type(&[], false));
        module.get_function(symbol).unwrap_or_else(|| module.add_function(symbol, ty, None))
    }

    /// Assembly with no instructions, that needs the pointer in a register. `llvm.fake.use` would not do: LLVM 22
    /// hoists it out of a loop of machine code, away from the safepoint that it follows.
    pub fn keep_alive(&self, value: Value) -> Result<()> {
        let (context, pointer) = (self.unit.context, self.pointer(value));
        let ty = context.void_type().fn_type(&[pointer.get_type().into()], false);
        let assembly = context.create_inline_asm(ty, String::new(), "r".into(), true, false, None, false);
        let site = self.builder.build_indirect_call(ty, assembly, &[pointer.into()], "")?;
        for attribute in attributes::of_marker(self.unit.module.get_context()) {
            site.add_attribute(AttributeLoc::Function, attribute);
        }
        Ok(())
    }

    fn external(
        &mut self,
        symbol: &'a str,
        ty: FunctionType<'ctx>,
        effect: Effect,
        preserves_registers: bool,
    ) -> PointerValue<'ctx> {
        let module = self.unit.module;
        *self.unit.symbols.entry(symbol).or_insert_with(|| {
            let function = module.add_function(&global_name(symbol), ty, None);
            if preserves_registers {
                function.set_call_conventions(PRESERVE_MOST);
            }
            // LLVM may expand `memcmp`. It may not guess from another's name what it does, or fold it with the host's
            // math library.
            for name in ["nounwind", if effect == Effect::ReadsArguments { "nonlazybind" } else { "nobuiltin" }] {
                function.add_attribute(AttributeLoc::Function, attributes::flag(module.get_context(), name));
            }
            function.as_global_value().as_pointer_value()
        })
    }

    fn take_results(&mut self, site: CallSiteValue<'ctx>, results: &[Value]) -> Result<()> {
        let Some(returned) = site.try_as_basic_value().basic() else { return Ok(()) };
        if let &[result] = results {
            self.set(result, returned);
        } else {
            for (index, &result) in (0..).zip(results) {
                let value = self.builder.build_extract_value(returned.into_struct_value(), index, "")?;
                self.set(result, value);
            }
        }
        Ok(())
    }
}

fn instruction_of(site: CallSiteValue) -> Option<InstructionValue> {
    let result = site.try_as_basic_value();
    result.instruction().or_else(|| result.basic()?.as_instruction_value())
}
