//! The body of a function, in one pass: a value becomes a value, and a block's parameter a `phi`.

use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{
    BasicMetadataValueEnum, BasicValueEnum, FunctionValue, InstructionValue, IntValue, PhiValue, PointerValue,
};
use larva_lowering::low::{BlockId, Function, Instruction, Op, Position, SlotId, Table, Terminator, Value};

use super::{Result, Unit, profile};
use crate::builder::intrinsic;
use crate::debug::FunctionMetadata;
use crate::roots::RootFrames;

/// How much likelier an edge is than one to a cold block: what `__builtin_expect` says.
const HOT_WEIGHT: u64 = 2000;
/// The time of LLVM's fast register allocator is quadratic in the length of a block. An optimizer joins the parts again.
const LONGEST_BLOCK: usize = 1000;

pub struct Translator<'u, 'a, 'ctx> {
    pub unit: &'u mut Unit<'a, 'ctx>,
    pub source: &'a Function,
    pub builder: Builder<'ctx>,
    pub slots: Table<SlotId, PointerValue<'ctx>>,
    /// The `alloca` that holds every slot with roots.
    pub root_slots: Option<PointerValue<'ctx>>,
    pub metadata: FunctionMetadata<'a, 'ctx>,
    blocks: Table<BlockId, BasicBlock<'ctx>>,
    phis: Table<BlockId, Vec<PhiValue<'ctx>>>,
    values: Table<Value, Option<BasicValueEnum<'ctx>>>,
    /// The `i1` that a truth value was widened from, if it was.
    conditions: Table<Value, Option<IntValue<'ctx>>>,
}

pub fn define<'a, 'ctx>(
    unit: &mut Unit<'a, 'ctx>,
    source: &'a Function,
    target: FunctionValue<'ctx>,
    starts_cycle: bool,
) -> Result<()> {
    larva_objects::check_frame_size(source)?;
    let mut translator = Translator {
        source,
        builder: unit.context.create_builder(),
        slots: Table::new(),
        root_slots: None,
        metadata: unit.metadata.describe(source, target),
        blocks: source.blocks.ids().map(|id| unit.context.append_basic_block(target, &format!("b{}", id.0))).collect(),
        phis: Table::filled(Vec::new(), source.blocks.len()),
        values: Table::filled(None, source.values.len()),
        conditions: Table::filled(None, source.values.len()),
        unit,
    };
    translator.declare_parameters(target)?;
    translator.builder.position_at_end(translator.blocks[BlockId::ENTRY]);
    translator.locate(Position::default());
    translator.declare_slots()?;
    if starts_cycle {
        // Overflowing the stack is an effect. A call without one could be hoisted, and would lose its line.
        translator.call_intrinsic("llvm.sideeffect", &[], &[])?;
    }
    for (id, block) in source.blocks.iter() {
        translator.builder.position_at_end(translator.blocks[id]);
        for (count, instruction) in (1_usize..).zip(&block.instructions) {
            translator.locate_if(instruction.op.may_stop(), instruction.position);
            if count.is_multiple_of(LONGEST_BLOCK) {
                translator.continue_in_new_block()?;
            }
            let threw = match block.terminator {
                Terminator::AfterCall { threw, .. } if count == block.instructions.len() => {
                    Some(translator.blocks[threw])
                }
                _ => None,
            };
            translator.instruction(instruction, threw)?;
        }
        translator.locate_if(block.terminator.successors().next().is_none(), block.position);
        translator.terminator(&block.terminator)?;
    }
    Ok(())
}

impl<'a, 'ctx> Translator<'_, 'a, 'ctx> {
    fn declare_parameters(&mut self, target: FunctionValue<'ctx>) -> Result<()> {
        for (&parameter, value) in self.source.parameters().iter().zip(target.get_param_iter()) {
            self.set(parameter, value);
        }
        for (id, block) in self.source.blocks.iter().skip(1) {
            self.builder.position_at_end(self.blocks[id]);
            for &parameter in &block.parameters {
                let phi = self.builder.build_phi(self.type_of(parameter), "")?;
                self.phis[id].push(phi);
                self.set(parameter, phi.as_basic_value());
            }
        }
        Ok(())
    }

    pub fn current_block(&self) -> Result<BasicBlock<'ctx>> {
        Ok(self.builder.get_insert_block().ok_or("no block is being built")?)
    }

    fn continue_in_new_block(&self) -> Result<()> {
        let next = self.unit.context.insert_basic_block_after(self.current_block()?, "");
        self.builder.build_unconditional_branch(next)?;
        self.builder.position_at_end(next);
        Ok(())
    }

    fn locate(&self, position: Position) {
        self.builder.set_current_debug_location(self.unit.metadata.location(&self.metadata, position));
    }

    /// Without a debugger only a trace needs lines, and each costs LLVM time and the code table room.
    fn locate_if(&self, is_traced: bool, position: Position) {
        if is_traced || self.unit.is_debugged {
            self.locate(position);
        } else {
            self.builder.unset_current_debug_location();
        }
    }

    fn instruction(&mut self, instruction: &'a Instruction, threw: Option<BasicBlock<'ctx>>) -> Result<()> {
        match instruction.op {
            Op::Store(address, value, access) => self.store(address, value, access),
            Op::CopyMemory { target, source, bytes } => self.copy_memory(target, source, bytes),
            Op::ZeroMemory { target, bytes } => self.zero_memory(target, bytes),
            Op::Call(ref call) => self.call(call, &instruction.results, threw),
            Op::KeepAlive(value) => self.keep_alive(value),
            ref op => {
                let &[result] = instruction.results.as_slice() else { return Err(unexpected(op)) };
                let value = self.expression(op, result)?;
                self.set(result, value);
                Ok(())
            }
        }
    }

    fn expression(&mut self, op: &Op, result: Value) -> Result<BasicValueEnum<'ctx>> {
        let ty = self.type_of(result);
        Ok(match *op {
            Op::Constant(bits) => self.constant(self.source.scalar(result), bits)?,
            Op::SymbolAddress(ref symbol) => self.unit.symbol(symbol).into(),
            Op::SlotAddress(slot) => self.slots[slot].into(),
            Op::Offset(address) => self.address(address)?.into(),
            Op::Index { base, index, stride, stays_inside } => self.index(base, index, stride, stays_inside)?.into(),
            Op::Load(address, access) => self.load(result, address, access)?,
            Op::Binary(op, left, right) => self.binary(op, left, right)?,
            Op::Overflows { op, is_signed, left, right } => {
                self.truth_value(result, self.overflows(op, is_signed, left, right)?)?
            }
            Op::Unary(op, value) => self.unary(op, value)?,
            Op::Compare(comparison, left, right) => self.truth_value(result, self.compare(comparison, left, right)?)?,
            Op::Convert(conversion, value) => self.convert(conversion, value, ty)?,
            Op::Select { condition, then, otherwise } => {
                self.builder.build_select(self.condition(condition)?, self.value(then), self.value(otherwise), "")?
            }
            _ => return Err(unexpected(op)),
        })
    }

    fn terminator(&mut self, terminator: &Terminator) -> Result<()> {
        match terminator {
            Terminator::Jump(target, arguments) => {
                for (phi, &argument) in self.phis[*target].iter().zip(arguments) {
                    phi.add_incoming(&[(&self.value(argument), self.current_block()?)]);
                }
                self.builder.build_unconditional_branch(self.blocks[*target])?;
            }
            &Terminator::Branch { condition, then, otherwise, .. } => {
                let condition = self.condition(condition)?;
                let branch =
                    self.builder.build_conditional_branch(condition, self.blocks[then], self.blocks[otherwise])?;
                self.weigh(branch, &[then, otherwise], terminator.counts())?;
            }
            Terminator::Switch { value, targets, otherwise, counts } => {
                self.switch(*value, targets, *otherwise, counts.as_deref())?
            }
            Terminator::Return(results) => self.return_values(results)?,
            Terminator::Unreachable => _ = self.builder.build_unreachable()?,
            _ if !self.unit.platform.unwinds => return Err(unexpected(terminator)),
            &Terminator::AfterCall { returned, .. } => {
                _ = self.builder.build_unconditional_branch(self.blocks[returned])?
            }
            Terminator::Unwind => {
                self.leave_frame()?;
                self.raise()?;
            }
        }
        Ok(())
    }

    fn switch(&self, value: Value, targets: &[BlockId], otherwise: BlockId, counts: Option<&[u64]>) -> Result<()> {
        let value = self.value(value).into_int_value();
        let count = |number: usize| counts.map_or(0, |counts| counts[number]);
        let (mut successors, mut taken, mut cases) = (vec![otherwise], vec![count(targets.len())], Vec::new());
        for (number, &target) in targets.iter().enumerate() {
            if target == otherwise {
                taken[0] = taken[0].saturating_add(count(number));
                continue;
            }
            successors.push(target);
            taken.push(count(number));
            cases.push((value.get_type().const_int(number as u64, false), self.blocks[target]));
        }
        let switch = self.builder.build_switch(value, self.blocks[otherwise], &cases)?;
        self.weigh(switch, &successors, counts.and(Some(&taken)))
    }

    fn leave_frame(&self) -> Result<()> {
        Ok(self.root_slots.map_or(Ok(()), |slots| RootFrames::leave(self.unit.module, &self.builder, slots))?)
    }

    fn return_values(&self, results: &[Value]) -> Result<()> {
        self.leave_frame()?;
        match results.iter().map(|&result| self.value(result)).collect::<Vec<_>>().as_slice() {
            [] => self.builder.build_return(None)?,
            [result] => self.builder.build_return(Some(result))?,
            results => self.builder.build_aggregate_return(results)?,
        };
        Ok(())
    }

    /// A branch that no profile has seen taken, and that has no cold successor or no other, is left to LLVM's heuristics.
    fn weigh(&self, branch: InstructionValue<'ctx>, successors: &[BlockId], counts: Option<&[u64]>) -> Result<()> {
        let is_cold = |&block: &BlockId| self.source.blocks[block].is_cold;
        let weights = match counts.filter(|counts| counts.iter().any(|&count| count > 0)) {
            Some(counts) => profile::weights(counts),
            None if !successors.iter().any(is_cold) || successors.iter().all(is_cold) => return Ok(()),
            None => successors.iter().map(|block| if is_cold(block) { 1 } else { HOT_WEIGHT }).collect(),
        };
        let context = self.unit.context;
        let weights = weights.into_iter().map(|weight| context.i32_type().const_int(weight, false).into());
        let operands: Vec<_> = [context.metadata_string("branch_weights").into()].into_iter().chain(weights).collect();
        self.annotate(branch, "prof", &operands)
    }

    fn truth_value(&mut self, result: Value, condition: IntValue<'ctx>) -> Result<BasicValueEnum<'ctx>> {
        self.conditions[result] = Some(condition);
        Ok(self.builder.build_int_z_extend(condition, self.unit.context.i8_type(), "")?.into())
    }

    fn condition(&self, value: Value) -> Result<IntValue<'ctx>> {
        if let Some(condition) = self.conditions[value] {
            return Ok(condition);
        }
        let byte = self.value(value).into_int_value();
        Ok(self.builder.build_int_compare(IntPredicate::NE, byte, byte.get_type().const_zero(), "")?)
    }

    pub fn annotate(
        &self,
        instruction: InstructionValue<'ctx>,
        kind: &str,
        operands: &[BasicMetadataValueEnum<'ctx>],
    ) -> Result<()> {
        let context = self.unit.context;
        Ok(instruction.set_metadata(context.metadata_node(operands), context.get_kind_id(kind))?)
    }

    pub fn call_intrinsic(
        &self,
        name: &str,
        overloads: &[BasicTypeEnum],
        arguments: &[BasicMetadataValueEnum<'ctx>],
    ) -> Result<Option<BasicValueEnum<'ctx>>> {
        let call = self.builder.build_call(intrinsic(self.unit.module, name, overloads), arguments, "")?;
        Ok(call.try_as_basic_value().basic())
    }

    pub fn type_of(&self, value: Value) -> BasicTypeEnum<'ctx> {
        self.unit.scalar_type(self.source.scalar(value))
    }

    pub fn value(&self, value: Value) -> BasicValueEnum<'ctx> {
        self.values[value].expect("a block comes after those that dominate it")
    }

    pub fn set(&mut self, value: Value, translated: BasicValueEnum<'ctx>) {
        self.values[value] = Some(translated);
    }
}

fn unexpected(what: &impl std::fmt::Debug) -> Box<dyn std::error::Error> {
    format!("{what:?} has no place in finished Low IR").into()
}
