//! Translates a function of Low IR into Cranelift's IR. Both are in SSA form, so one pass does it. Blocks and slots
//! keep their numbers, and a source location is the number of a [`Stretch`].

mod arithmetic;
mod memory;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, types};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use larva_lowering::low::{
    BlockId, Call, Callee, Conversion, Fact, Function, Instruction, Op, Position, Role, Scalar, Table, Terminator,
    Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::debug::Stretch;

const POINTER: ir::Type = types::I64;
const UNREACHABLE: ir::TrapCode = ir::TrapCode::unwrap_user(1);

/// How Cranelift's IR refers to symbols.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    /// By their places in [`Numbering::symbols`].
    Numbers,
    /// By name, for a listing.
    Symbols,
}

/// What a value of Low IR stands for. Whatever one instruction can make is made again at each use, since Cranelift
/// would otherwise keep it in a register, or spill it, for as long as it lives.
#[derive(Clone, Copy)]
enum Operand {
    Computed(ir::Value),
    Constant(u64),
    Symbol(ir::GlobalValue),
    InSlot(ir::StackSlot, i32),
}

type Values = SmallVec<[ir::Value; 8]>;

struct Translator<'a, 'f> {
    source: &'a Function,
    cursor: FuncCursor<'f>,
    naming: Naming,
    convention: CallConv,
    keeps_store_order: bool,
    operands: Table<Value, Option<Operand>>,
    symbols: Vec<&'a str>,
    stretches: Vec<Stretch>,
    addresses: FxHashMap<&'a str, ir::GlobalValue>,
    signatures: FxHashMap<ir::Signature, ir::SigRef>,
    callees: FxHashMap<(&'a str, ir::SigRef), ir::FuncRef>,
}

/// What the numbers in a translated function stand for.
pub struct Numbering<'a> {
    pub symbols: Vec<&'a str>,
    pub stretches: Vec<Stretch>,
}

/// Fills the empty `target`.
pub fn translate<'a>(
    source: &'a Function,
    naming: Naming,
    isa: &dyn TargetIsa,
    target: &mut ir::Function,
) -> Result<Numbering<'a>, String> {
    let convention = isa.default_call_conv();
    larva_objects::check_frame_size(source)?;
    if naming == Naming::Symbols {
        target.name = ir::UserFuncName::testcase(&*source.symbol);
    }
    target.signature = signature(
        (convention, source.parameter_facts.first() == Some(&Fact::ResultAddress)),
        source.parameters().iter().map(|&parameter| ir_type(source.scalar(parameter))),
        source.results.iter().map(|result| ir_type(result.scalar())),
    );
    // Locations are stored as distances from a base, and a distance of -1 means "none".
    target.params.ensure_base_srcloc(ir::SourceLoc::new(0));

    let mut translator = Translator {
        source,
        cursor: FuncCursor::new(target),
        naming,
        convention,
        keeps_store_order: isa.name() == "x64",
        operands: Table::filled(None, source.values.len()),
        symbols: Vec::new(),
        stretches: vec![Stretch::default()],
        addresses: FxHashMap::default(),
        signatures: FxHashMap::default(),
        callees: FxHashMap::default(),
    };
    translator.declare_blocks();
    translator.cursor.goto_bottom(ir_block(BlockId::ENTRY));
    translator.declare_slots();
    let mut are_loop_heads = Table::filled(false, source.blocks.len());
    for (id, block) in source.blocks.iter() {
        block.terminator.successors().filter(|&next| next <= id).for_each(|head| are_loop_heads[head] = true);
    }
    for (id, block) in source.blocks.iter() {
        translator.cursor.goto_bottom(ir_block(id));
        let first = block.instructions.iter().map(|it| it.position).find(|position| position.role == Role::Statement);
        let mut entered = are_loop_heads[id].then(|| first.unwrap_or(block.position));
        for instruction in &block.instructions {
            translator.locate(instruction.position, &mut entered);
            translator.instruction(instruction)?;
        }
        translator.locate(block.position, &mut entered);
        translator.terminator(&block.terminator)?;
    }
    Ok(Numbering { symbols: translator.symbols, stretches: translator.stretches })
}

impl<'a> Translator<'a, '_> {
    fn declare_blocks(&mut self) {
        let function = &mut *self.cursor.func;
        for (id, source) in self.source.blocks.iter() {
            let block = function.dfg.make_block();
            function.layout.append_block(block);
            if source.is_cold && id != BlockId::ENTRY {
                function.layout.set_cold(block);
            }
            for &parameter in &source.parameters {
                let value = function.dfg.append_block_param(block, ir_type(self.source.scalar(parameter)));
                self.operands[parameter] = Some(Operand::Computed(value));
            }
        }
    }

    /// `entered` is the position that a loop begins with, until a stretch has been started for it.
    fn locate(&mut self, position: Position, entered: &mut Option<Position>) {
        let is_entered = entered.take_if(|first| *first == position).is_some();
        if is_entered || self.stretches.last().is_none_or(|last| last.position != position) {
            self.stretches.push(Stretch { position, is_entered, may_stop: false });
        }
        self.cursor.set_srcloc(ir::SourceLoc::new(self.stretches.len() as u32 - 1));
    }

    fn instruction(&mut self, instruction: &'a Instruction) -> Result<(), String> {
        let is_in_frame = match instruction.op {
            Op::Load(address, _) | Op::Store(address, ..) => matches!(self.operand(address.base), Operand::InSlot(..)),
            _ => false,
        };
        self.stretches.last_mut().expect("it is located").may_stop |= instruction.op.may_stop() && !is_in_frame;
        match instruction.op {
            Op::Store(address, value, access) => self.store(address, value, access),
            Op::CopyMemory { target, source, bytes } => self.copy_memory(target, source, bytes),
            Op::ZeroMemory { target, bytes } => self.zero_memory(self.operand(target), bytes),
            Op::Call(ref call) => self.call(call, &instruction.results),
            ref op => {
                let &[result] = instruction.results.as_slice() else { return Err(unexpected(op)) };
                self.operands[result] = Some(self.expression(op, self.type_of(result))?);
            }
        }
        Ok(())
    }

    fn expression(&mut self, op: &'a Op, ty: ir::Type) -> Result<Operand, String> {
        let value = match *op {
            Op::Constant(bits) => return Ok(Operand::Constant(bits)),
            Op::SymbolAddress(ref symbol) => return Ok(Operand::Symbol(self.symbol_address(symbol))),
            Op::SlotAddress(slot) => return Ok(Operand::InSlot(ir::StackSlot::from_u32(slot.0), 0)),
            Op::Offset(address) => return Ok(self.offset(self.operand(address.base), address.offset)),
            Op::Convert(Conversion::Pointer | Conversion::PointerToInteger | Conversion::IntegerToPointer, value) => {
                return Ok(self.operand(value));
            }
            Op::Index { base, index, stride, .. } => self.index(base, index, stride),
            Op::Load(address, access) => self.load(ty, address, access),
            Op::Binary(op, left, right) => self.binary(op, left, right),
            Op::Overflows { op: operation, is_signed, left, right } => {
                self.overflows(operation, is_signed, left, right).ok_or_else(|| unexpected(op))?
            }
            Op::Unary(op, value) => self.unary(op, value),
            Op::Compare(comparison, left, right) => self.compare(comparison, left, right),
            Op::Convert(conversion, value) => self.convert(conversion, value, ty),
            Op::Select { condition, then, otherwise } => {
                let [condition, then, otherwise] = [condition, then, otherwise].map(|value| self.value(value));
                self.cursor.ins().select(condition, then, otherwise)
            }
            _ => return Err(unexpected(op)),
        };
        Ok(Operand::Computed(value))
    }

    fn terminator(&mut self, terminator: &Terminator) -> Result<(), String> {
        match terminator {
            Terminator::Jump(target, arguments) => {
                let arguments: SmallVec<[ir::BlockArg; 8]> =
                    arguments.iter().map(|&argument| self.value(argument).into()).collect();
                self.cursor.ins().jump(ir_block(*target), &arguments)
            }
            &Terminator::Branch { condition, then, otherwise, .. } => {
                let condition = self.value(condition);
                self.cursor.ins().brif(condition, ir_block(then), &[], ir_block(otherwise), &[])
            }
            Terminator::Switch { value, targets, otherwise, .. } => {
                let value = self.value(*value);
                let function = &mut *self.cursor.func;
                let mut edge = |&target| function.dfg.block_call(ir_block(target), &[]);
                let targets: Vec<_> = targets.iter().map(&mut edge).collect();
                let table = ir::JumpTableData::new(edge(otherwise), &targets);
                let table = function.create_jump_table(table);
                self.cursor.ins().br_table(value, table)
            }
            Terminator::Return(results) => {
                let results = self.values(results);
                self.cursor.ins().return_(&results)
            }
            Terminator::Unreachable => self.cursor.ins().trap(UNREACHABLE),
            Terminator::AfterCall { .. } | Terminator::Unwind => return Err(unexpected(terminator)),
        };
        Ok(())
    }

    fn call(&mut self, call: &'a Call, results: &[Value]) {
        let arguments = self.values(&call.arguments);
        let instruction = match &call.callee {
            Callee::Wide(_) => unreachable!("this tier gets wide integers as words"),
            Callee::Atomic(operation) => self.atomic(*operation, &arguments, results),
            Callee::Direct(symbol) | Callee::External { symbol, .. } => {
                let signature = self.signature_of(&arguments, results, false);
                self.call_symbol(symbol, signature, &arguments)
            }
            Callee::Unnoticed(symbol) => {
                let types = arguments.iter().map(|&argument| self.cursor.func.dfg.value_type(argument));
                let preserving = signature((CallConv::PreserveAll, false), types, [].into_iter());
                let signature = self.import(preserving);
                self.call_symbol(symbol, signature, &arguments)
            }
            Callee::Indirect(code) => {
                let (signature, code) =
                    (self.signature_of(&arguments, results, call.has_result_address), self.value(*code));
                self.cursor.ins().call_indirect(signature, code, &arguments)
            }
        };
        for (&result, &value) in results.iter().zip(self.cursor.func.dfg.inst_results(instruction)) {
            self.operands[result] = Some(Operand::Computed(value));
        }
    }

    fn call_symbol(&mut self, symbol: &'a str, signature: ir::SigRef, arguments: &[ir::Value]) -> ir::Inst {
        let callee = self.callees.get(&(symbol, signature)).copied().unwrap_or_else(|| {
            let callee = ir::ExtFuncData { name: self.name(symbol), signature, colocated: true, patchable: false };
            let callee = self.cursor.func.import_function(callee);
            self.callees.insert((symbol, signature), callee);
            callee
        });
        self.cursor.ins().call(callee, arguments)
    }

    fn signature_of(&mut self, arguments: &[ir::Value], results: &[Value], has_result_address: bool) -> ir::SigRef {
        let signature = signature(
            (self.convention, has_result_address),
            arguments.iter().map(|&argument| self.cursor.func.dfg.value_type(argument)),
            results.iter().map(|&result| self.type_of(result)),
        );
        self.import(signature)
    }

    fn import(&mut self, signature: ir::Signature) -> ir::SigRef {
        *self.signatures.entry(signature).or_insert_with_key(|new| self.cursor.func.import_signature(new.clone()))
    }

    fn symbol_address(&mut self, symbol: &'a str) -> ir::GlobalValue {
        self.addresses.get(symbol).copied().unwrap_or_else(|| {
            let name = self.name(symbol);
            let address = ir::GlobalValueData::Symbol { name, offset: 0.into(), colocated: true, tls: false };
            let address = self.cursor.func.create_global_value(address);
            self.addresses.insert(symbol, address);
            address
        })
    }

    fn name(&mut self, symbol: &'a str) -> ir::ExternalName {
        match self.naming {
            Naming::Symbols => ir::ExternalName::testcase(symbol),
            Naming::Numbers => {
                let name = ir::UserExternalName::new(0, self.symbols.len() as u32);
                self.symbols.push(symbol);
                ir::ExternalName::user(self.cursor.func.declare_imported_user_function(name))
            }
        }
    }

    fn type_of(&self, value: Value) -> ir::Type {
        ir_type(self.source.scalar(value))
    }

    fn operand(&self, value: Value) -> Operand {
        self.operands[value].expect("a block comes after those that dominate it")
    }

    fn value(&mut self, value: Value) -> ir::Value {
        self.materialize(self.operand(value), self.type_of(value))
    }

    fn values(&mut self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn materialize(&mut self, operand: Operand, ty: ir::Type) -> ir::Value {
        let build = self.cursor.ins();
        match (operand, ty) {
            (Operand::Computed(value), _) => value,
            (Operand::Constant(bits), types::F32) => build.f32const(ir::immediates::Ieee32::with_bits(bits as u32)),
            (Operand::Constant(bits), types::F64) => build.f64const(ir::immediates::Ieee64::with_bits(bits)),
            (Operand::Constant(bits), _) => build.iconst(ty, bits as i64),
            (Operand::Symbol(symbol), _) => build.symbol_value(POINTER, symbol),
            (Operand::InSlot(slot, offset), _) => build.stack_addr(POINTER, slot, offset),
        }
    }
}

fn signature(
    (call_conv, has_result_address): (CallConv, bool),
    parameters: impl Iterator<Item = ir::Type>,
    results: impl Iterator<Item = ir::Type>,
) -> ir::Signature {
    let mut params: Vec<_> = parameters.map(AbiParam::new).collect();
    if has_result_address {
        params[0].purpose = ir::ArgumentPurpose::StructReturn;
    }
    ir::Signature { params, returns: results.map(AbiParam::new).collect(), call_conv }
}

fn ir_type(scalar: Scalar) -> ir::Type {
    match scalar {
        Scalar::I8 => types::I8,
        Scalar::I16 => types::I16,
        Scalar::I32 => types::I32,
        Scalar::I64 => types::I64,
        Scalar::F32 => types::F32,
        Scalar::F64 => types::F64,
        Scalar::Pointer => POINTER,
    }
}

fn ir_block(block: BlockId) -> ir::Block {
    ir::Block::from_u32(block.0)
}

fn unexpected(what: &impl std::fmt::Debug) -> String {
    format!("{what:?} has no place in finished Low IR with precise roots")
}
