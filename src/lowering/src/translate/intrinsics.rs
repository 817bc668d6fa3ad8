//! Expands the intrinsics that are instructions, and calls the runtime for the rest.

use std::sync::Arc;

use larva_abi::functions;
use larva_abi::intrinsics::{Kind, Provider};
use larva_ir::{Elements, Intrinsic, Operand};

use super::memory::{Held, Memory, Parts};
use super::{Translated, Translator};
use crate::low::{
    Abstract, BinaryOp, Call, Callee, Check, Comparison, Conversion, Effect, Op, UnaryOp, Value, ValueType,
};
use crate::shapes::Shape;
use crate::{Optimization, Refusal};

impl Translator<'_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, operands: &[Operand]) -> Translated<Held> {
        if let Provider::Runtime(effect) = intrinsic.signature().provider {
            return self.runtime_intrinsic(intrinsic, effect, operands);
        }
        let operand = match intrinsic {
            Intrinsic::ArrayCopy | Intrinsic::ArrayCompare => return self.range_intrinsic(intrinsic, operands),
            Intrinsic::ArrayHoldsReferences => {
                let (_, sequence) = self.type_of(&operands[0]).as_pointer().expect("it is verified");
                let holds_references = self.element_shape(sequence)?.0.holds_references();
                return Ok(self.out.constant(ValueType::I8, holds_references.into()).into());
            }
            Intrinsic::ArrayAssumeInside => return self.assume_inside(&operands[0], &operands[1]),
            Intrinsic::CodeRare => {
                self.out.function.blocks[self.out.block].is_cold = true;
                return Ok(Held::Parts(Parts::new()));
            }
            Intrinsic::RuntimeEnter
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

    /// A race may break the promise, and must not break the heap.
    fn assume_inside(&mut self, array: &Operand, index: &Operand) -> Translated<Held> {
        if self.options.optimizations.has(Optimization::Invariants) && !self.world.has_polls {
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
            Kind::Bytes | Kind::MutableBytes | Kind::Utf16 | Kind::Sequence | Kind::Object => {
                unreachable!("no intrinsic returns an object")
            }
        };
        let callee = Callee::External { symbol: intrinsic.symbol().into(), effect, preserves_registers: false };
        let call = Call::new(callee, arguments, effect == Effect::Collects, false);
        let mut results = self.out.call(call, result);
        if signature.result == Kind::Bool {
            results[0] = self.out.compare_constant(Comparison::Ne, results[0], 0);
        }
        Ok(Held::Parts(results))
    }

    /// The shape and stride of the elements of a sequence.
    fn element_shape(&mut self, sequence: larva_ir::Type) -> Translated<(Arc<Shape>, u32)> {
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
            self.copy(second, first, bytes, element.holds_references());
            return Ok(Held::Parts(Parts::new()));
        }
        if element.ty.as_primitive().is_none() {
            return Err(Refusal(format!("`array.compare` does not apply to `{}`", self.types.name(element.ty))));
        }
        let [first, second] = [first, second].map(|memory| self.out.materialize(memory.address));
        let order = self.out.call_runtime(functions::COMPARE_BYTES, &[first, second, bytes])[0];
        Ok(self.out.resize(order, true, ValueType::I64).into())
    }
}
