//! Expands the intrinsics that are instructions, and calls the runtime for the rest.

use crate::Scope;
use larva_ir::Mode;
use std::sync::Arc;

use larva_abi::intrinsics::{Kind, Provider};
use larva_abi::target::Processor;
use larva_abi::{WORD, functions};
use larva_ir::{Elements, InlineLength, Intrinsic, Operand, Type, TypeKind};

use super::memory::{Held, Memory, Parts};
use super::{Translated, Translator};
use crate::low::{
    Abstract, Alias, Atomic, BinaryOp, Call, Callee, Check, Comparison, Conversion, Effect, Op, UnaryOp, Value,
    ValueType,
};
use crate::shapes::Shape;
use crate::{Optimization, Refusal};

impl Translator<'_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, operands: &[Operand]) -> Translated<Held> {
        match intrinsic.signature().provider {
            _ if intrinsic == Intrinsic::GcDomain => return self.domain_of(operands),
            Provider::Runtime(effect) => return self.runtime_intrinsic(intrinsic, effect, operands),
            Provider::Blocks => return self.runtime_intrinsic(intrinsic, Effect::Opaque, operands),
            Provider::Inline | Provider::Unchecked => {}
        }
        if let Some(operation) = atomic(intrinsic) {
            return self.atomic(operation, intrinsic.signature().result, operands);
        }
        let operand = match intrinsic {
            Intrinsic::ArrayCopy | Intrinsic::ArrayCompare => return self.range_intrinsic(intrinsic, operands),
            Intrinsic::ArrayHoldsReferences => {
                let (_, sequence) = self.type_of(&operands[0]).as_pointer().expect("it is verified");
                let holds_references = self.element_shape(sequence)?.0.holds_references();
                return Ok(self.out.constant(ValueType::I8, holds_references.into()).into());
            }
            Intrinsic::ArrayAssumeInside => return self.assume_inside(&operands[0], &operands[1]),
            Intrinsic::ArrayCheckIndex => return self.check_index(&operands[0], &operands[1]),
            Intrinsic::TypeOfObject | Intrinsic::TypeOfElements => return self.type_identity(intrinsic, &operands[0]),
            Intrinsic::GcDelete => return self.delete(&operands[0]),
            Intrinsic::CoroutineSuspend => {
                return Err(Refusal("a coroutine must be linked before it is compiled".into()));
            }
            Intrinsic::CodeRare => {
                self.out.function.blocks[self.out.block].is_cold = true;
                return Ok(Held::Parts(Parts::new()));
            }
            Intrinsic::ThreadDetach
            | Intrinsic::RuntimeEnter
            | Intrinsic::RuntimeLeave
            | Intrinsic::RuntimeCallout
            | Intrinsic::RuntimeCallin => return Ok(Held::Parts(Parts::new())),
            _ => self.scalar(&operands[0])?,
        };
        Ok(Held::from(match intrinsic {
            Intrinsic::MathSqrt => self.out.value(ValueType::F64, Op::Unary(UnaryOp::Sqrt, operand)),
            Intrinsic::MathFloor => self.out.value(ValueType::F64, Op::Unary(UnaryOp::Floor, operand)),
            Intrinsic::MathCeil => self.out.value(ValueType::F64, Op::Unary(UnaryOp::Ceil, operand)),
            Intrinsic::F64Bits => self.canonical_bits(operand, ValueType::I64, 0x7ff8_0000_0000_0000),
            Intrinsic::F32Bits => self.canonical_bits(operand, ValueType::I32, 0x7fc0_0000),
            Intrinsic::F64FromBits => self.out.convert(Conversion::Bits, operand, ValueType::F64),
            Intrinsic::F32FromBits => self.out.convert(Conversion::Bits, operand, ValueType::F32),
            _ => unreachable!("the runtime provides `{}`", intrinsic.signature().name),
        }))
    }

    fn domain_of(&mut self, operands: &[Operand]) -> Translated<Held> {
        let mode = self.runtime_intrinsic(Intrinsic::GcDomain, Effect::Opaque, operands)?.into_parts()[0];
        // Null stays -1, and a mode that is no domain's, such as a constant's, gives 0.
        let mut number = self.out.binary_constant(BinaryOp::ShiftRightSigned, mode, 63);
        for (domain, &candidate) in (0..).zip(&self.types.domains).skip(1) {
            let (is_it, domain) =
                (self.out.compare_constant(Comparison::Eq, mode, candidate as u64), self.out.word(domain));
            number = self.out.select(is_it, domain, number);
        }
        Ok(number.into())
    }

    fn delete(&mut self, object: &Operand) -> Translated<Held> {
        let object = self.scalar(object)?;
        if self.options.scope == Scope::Apart || self.types.domains.contains(&Mode::Manual) {
            let (status, slow, done) = (
                self.out.call_runtime(functions::DELETE, &[object])[0],
                self.out.new_cold_block(),
                self.out.new_block(),
            );
            let is_left = self.out.compare_constant(Comparison::Ne, status, 0);
            self.out.branch(is_left, slow, done);
            self.out.block = slow;
            self.out.call_runtime(functions::DELETE_SLOWLY, &[object]);
            self.out.jump(done, &[]);
            self.out.block = done;
        }
        Ok(Held::Parts(Parts::new()))
    }

    fn check_index(&mut self, index: &Operand, length: &Operand) -> Translated<Held> {
        let (index, length, zero) = (self.scalar(index)?, self.word(length)?, self.out.word(0));
        let is_negative = self.out.compare(Comparison::SignedLt, length, zero);
        let length = self.out.select(is_negative, zero, length);
        self.check(Check::Bounds { index, length });
        Ok(Held::Parts(Parts::new()))
    }

    fn type_identity(&mut self, intrinsic: Intrinsic, operand: &Operand) -> Translated<Held> {
        let descriptor = if intrinsic == Intrinsic::TypeOfObject {
            let object = self.scalar(operand)?;
            self.check(Check::NonNull(object));
            self.descriptor_of(object)
        } else {
            let element = self.types.elements_behind(self.body, operand);
            let symbol = match self.types.identified(element) {
                Some(ty) => self.needs.descriptor(self.types, ty)?,
                None => self.needs.cell(self.types, element),
            };
            self.out.symbol(symbol)
        };
        Ok(self.out.convert(Conversion::PointerToInteger, descriptor, ValueType::I64).into())
    }

    /// A race or a finalizer may break the promise, and must not break the heap.
    fn assume_inside(&mut self, array: &Operand, index: &Operand) -> Translated<Held> {
        if self.options.optimizations.has(Optimization::Invariants)
            && !self.world.has_polls
            && !self.world.instances.has_finalizers
        {
            let (_, sequence) = self.type_of(array).as_pointer().expect("it is verified");
            let (shape, pointer, index) = (self.shape(sequence)?, self.scalar(array)?, self.scalar(index)?);
            self.out.abstract_effect(Abstract::Assume(Check::NonNull(pointer)));
            let length = self.length(Memory::of_object(pointer), &shape);
            self.out.abstract_effect(Abstract::Assume(Check::Bounds { index, length }));
        }
        Ok(Held::Parts(Parts::new()))
    }

    /// The sign and payload of a NaN differ between processors and optimizers, so no program may see them.
    fn canonical_bits(&mut self, float: Value, ty: ValueType, quiet_nan: u64) -> Value {
        let is_nan = self.out.compare(Comparison::FloatNe, float, float);
        let (canonical, bits) = (self.out.constant(ty, quiet_nan), self.out.convert(Conversion::Bits, float, ty));
        self.out.select(is_nan, canonical, bits)
    }

    fn runtime_intrinsic(&mut self, intrinsic: Intrinsic, effect: Effect, operands: &[Operand]) -> Translated<Held> {
        let signature = intrinsic.signature();
        let mut arguments = Vec::from_iter((effect != Effect::Pure).then(|| self.out.context()));
        for (operand, kind) in operands.iter().zip(signature.parameters) {
            let value = self.scalar(operand)?;
            arguments.push(match kind {
                Kind::Bool => self.out.resize(value, false, ValueType::I32),
                Kind::F64 if signature.provider == Provider::Blocks => {
                    self.out.convert(Conversion::Bits, value, ValueType::I64)
                }
                // The runtime takes every word as an integer, and an object is held from then on.
                Kind::Word if self.out.type_of(value) != ValueType::I64 => {
                    self.out.convert(Conversion::PointerToInteger, value, ValueType::I64)
                }
                Kind::Bytes | Kind::MutableBytes | Kind::Utf16 | Kind::Sequence | Kind::Object => {
                    self.follow(value, self.type_of(operand)).address.base
                }
                _ => value,
            });
        }
        let result = match signature.result {
            Kind::Unit => None,
            Kind::RawU8 | Kind::RawI32 | Kind::RawI64 => Some(ValueType::Address),
            Kind::Bool | Kind::I32 | Kind::U32 => Some(ValueType::I32),
            Kind::I64 | Kind::U64 => Some(ValueType::I64),
            Kind::F32 => Some(ValueType::F32),
            Kind::F64 => Some(ValueType::F64),
            Kind::Bytes
            | Kind::MutableBytes
            | Kind::Utf16
            | Kind::Sequence
            | Kind::Object
            | Kind::Handle
            | Kind::Word
            | Kind::Routine => {
                unreachable!("no intrinsic returns an object")
            }
        };
        if signature.provider == Provider::Blocks && self.world.has_polls {
            let word = self.blocking_call(intrinsic, &arguments[1..])?;
            return Ok(Held::Parts(result.map(|_| word).into_iter().collect()));
        }
        let callee = Callee::External { symbol: intrinsic.symbol().into(), effect, preserves_registers: false };
        let call = Call::new(callee, arguments, effect == Effect::Collects, false);
        let mut results = self.out.call(call, result);
        if matches!(intrinsic, Intrinsic::MemFree | Intrinsic::HandleFree) {
            self.note_release();
        }
        if signature.result == Kind::Bool {
            results[0] = self.out.compare_constant(Comparison::Ne, results[0], 0);
        }
        Ok(Held::Parts(results))
    }

    fn blocking_call(&mut self, intrinsic: Intrinsic, arguments: &[Value]) -> Translated<Value> {
        let length = InlineLength { factor: functions::BLOCKING_WORDS as u64, size_of: None };
        let shape = self.shape(Type::new(TypeKind::InlineArray(Type::U64, length)))?;
        let words = self.scratch(&shape).address;
        self.out.effect(Op::ZeroMemory { target: words.base, bytes: shape.layout.size.into() });
        arguments
            .iter()
            .zip(0..)
            .for_each(|(&argument, index)| self.out.store(words.plus(index * WORD), argument, Alias::Any));
        let service = self.out.symbol(intrinsic.symbol().into());
        Ok(self.out.call_runtime(functions::BLOCKING, &[service, words.base])[0])
    }

    fn atomic(&mut self, operation: Atomic, result: Kind, operands: &[Operand]) -> Translated<Held> {
        let arguments = operands.iter().map(|operand| self.scalar(operand)).collect::<Translated<_>>()?;
        let result =
            (result != Kind::Unit).then_some(if result == Kind::I32 { ValueType::I32 } else { ValueType::I64 });
        Ok(Held::Parts(self.out.call(Call::new(Callee::Atomic(operation), arguments, false, false), result)))
    }

    /// The shape and stride of the elements of a sequence.
    fn element_shape(&mut self, sequence: Type) -> Translated<(Arc<Shape>, u32)> {
        let Some(Elements::Counted { ty, stride, .. }) = self.shape(sequence)?.layout.elements else {
            unreachable!("it is verified")
        };
        Ok((self.shape(ty)?, stride))
    }

    fn range_start(&mut self, sequence: &Operand, index: &Operand) -> Translated<Memory> {
        let (ty, pointer) = (self.type_of(sequence), self.scalar(sequence)?);
        let memory = self.follow(pointer, ty);
        self.keep_alive(memory);
        let (shape, index) = (self.shape(ty.as_pointer().expect("it is verified").1)?, self.scalar(index)?);
        Ok(self.element(memory, &shape, index))
    }

    fn range_intrinsic(&mut self, intrinsic: Intrinsic, operands: &[Operand]) -> Translated<Held> {
        let [first, first_index, second, second_index, count] = operands else { unreachable!("it is verified") };
        let (element, stride) = self.element_shape(self.type_of(first).as_pointer().expect("it is verified").1)?;
        let (first, second) = (self.range_start(first, first_index)?, self.range_start(second, second_index)?);
        let count = self.scalar(count)?;
        let bytes = self.out.binary_constant(BinaryOp::Mul, count, stride.into());
        if intrinsic == Intrinsic::ArrayCopy {
            if self.types.owns(&element.layout) {
                self.copy_owners(second, first, &element, count, bytes);
            } else {
                self.copy(second, first, bytes, element.holds_references());
            }
            return Ok(Held::Parts(Parts::new()));
        }
        if element.ty.as_primitive().is_none() {
            return Err(Refusal(format!("`array.compare` does not apply to `{}`", self.types.name(element.ty))));
        }
        let [first, second] = [first, second].map(|memory| self.out.materialize(memory.address));
        let (compare, size) = match self.types.target.processor {
            Processor::Wasm32 => (functions::COMPARE_BYTES_32, ValueType::I32),
            Processor::X64 | Processor::Arm64 => (functions::COMPARE_BYTES, ValueType::I64),
        };
        let bytes = self.out.resize(bytes, false, size);
        let order = self.out.call_runtime(compare, &[first, second, bytes])[0];
        Ok(self.out.resize(order, true, ValueType::I64).into())
    }
}

fn atomic(intrinsic: Intrinsic) -> Option<Atomic> {
    use Intrinsic::*;
    Some(match intrinsic {
        AtomicLoadI32 | AtomicLoadI64 => Atomic::Load,
        AtomicStoreI32 | AtomicStoreI64 => Atomic::Store,
        AtomicAddI32 | AtomicAddI64 => Atomic::Add,
        AtomicXchgI32 | AtomicXchgI64 => Atomic::Exchange,
        AtomicCasI32 | AtomicCasI64 => Atomic::CompareExchange,
        _ => return None,
    })
}
