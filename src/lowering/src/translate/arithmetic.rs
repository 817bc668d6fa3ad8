//! Operators and casts. Every edge case is spelled out here, so that no tier meets one.

use larva_abi::functions;
use larva_ir::{self as ir, Constant, Operand, Primitive, Type};

use super::memory::is_traced;
use super::{Translated, Translator};
use crate::low::{BinaryOp, Check, Comparison, Conversion, Op, UnaryOp, Value, ValueType};
use crate::shapes::primitive_type;

/// A pointer computes like this.
pub(super) const ADDRESS: Primitive = Primitive::U64;

impl Translator<'_> {
    pub(super) fn primitive_of(&self, operand: &Operand) -> Primitive {
        self.type_of(operand).as_primitive().unwrap_or(ADDRESS)
    }

    pub(super) fn binary(&mut self, op: ir::BinaryOp, left: &Operand, right: &Operand) -> Translated<Value> {
        let (ty, right_type) = (self.primitive_of(left), self.primitive_of(right));
        let may_be_minus_one = match right {
            Operand::Constant(Constant::Primitive(_, bits)) if ty == right_type => *bits == ty.mask(),
            _ => true,
        };
        if let (ir::BinaryOp::Shl | ir::BinaryOp::Shr, &Operand::Constant(Constant::Primitive(_, count))) = (op, right)
        {
            let left = self.scalar(left)?;
            return Ok(self.out.binary_constant(integer_op(op, ty), left, count & u64::from(8 * ty.bytes() - 1)));
        }
        let (left, mut right) = (self.scalar(left)?, self.scalar(right)?);
        if ty != right_type {
            right = self.out.resize(right, right_type.is_signed(), primitive_type(ty));
        }
        if op.is_comparison() {
            return Ok(self.out.compare(comparison(op, ty), left, right));
        }
        let op = match (op, ty.is_float()) {
            (ir::BinaryOp::Add, true) => BinaryOp::FloatAdd,
            (ir::BinaryOp::Sub, true) => BinaryOp::FloatSub,
            (ir::BinaryOp::Mul, true) => BinaryOp::FloatMul,
            (ir::BinaryOp::Div, true) => BinaryOp::FloatDiv,
            (_, true) => return Ok(self.float_remainder(left, right, ty)),
            (ir::BinaryOp::Div | ir::BinaryOp::Rem, false) => {
                self.check(Check::Divisor(right));
                let op = integer_op(op, ty);
                if ty.is_signed() && may_be_minus_one {
                    return Ok(self.divide_signed(op, left, right));
                }
                op
            }
            (ir::BinaryOp::Shl | ir::BinaryOp::Shr, false) => {
                right = self.out.binary_constant(BinaryOp::And, right, u64::from(8 * ty.bytes() - 1));
                integer_op(op, ty)
            }
            (_, false) => integer_op(op, ty),
        };
        Ok(self.out.binary(op, left, right))
    }

    /// The processor traps on `MIN / -1`, so -1 is never a divisor: `x / -1` is `-x / 1`.
    fn divide_signed(&mut self, op: BinaryOp, mut left: Value, right: Value) -> Value {
        let is_minus_one = self.out.compare_constant(Comparison::Eq, right, u64::MAX);
        let one = self.out.constant(self.out.type_of(right), 1);
        let divisor = self.out.select(is_minus_one, one, right);
        if op == BinaryOp::DivSigned {
            let negated = self.negate(left);
            left = self.out.select(is_minus_one, negated, left);
        }
        self.out.binary(op, left, divisor)
    }

    fn negate(&mut self, integer: Value) -> Value {
        let zero = self.out.constant(self.out.type_of(integer), 0);
        self.out.binary(BinaryOp::Sub, zero, integer)
    }

    /// A remainder is exact, so that of two `f32`s loses nothing by way of `f64`.
    fn float_remainder(&mut self, left: Value, right: Value, ty: Primitive) -> Value {
        let operands = [left, right].map(|value| self.convert_number(value, ty, Primitive::F64));
        let remainder = self.out.call_runtime(functions::FLOAT_REMAINDER, &operands)[0];
        self.convert_number(remainder, Primitive::F64, ty)
    }

    pub(super) fn overflows(&mut self, op: ir::BinaryOp, left: &Operand, right: &Operand) -> Translated<Value> {
        let ty = self.primitive_of(left);
        let (left, right) = (self.scalar(left)?, self.scalar(right)?);
        Ok(self
            .out
            .value(ValueType::I8, Op::Overflows { op: integer_op(op, ty), is_signed: ty.is_signed(), left, right }))
    }

    pub(super) fn unary(&mut self, op: ir::UnaryOp, operand: &Operand) -> Translated<Value> {
        let (ty, value) = (self.primitive_of(operand), self.scalar(operand)?);
        Ok(match op {
            ir::UnaryOp::Neg if ty.is_float() => {
                self.out.value(primitive_type(ty), Op::Unary(UnaryOp::FloatNeg, value))
            }
            ir::UnaryOp::Neg => self.negate(value),
            ir::UnaryOp::Not if ty == Primitive::Bool => self.out.compare_constant(Comparison::Eq, value, 0),
            ir::UnaryOp::Not => self.out.binary_constant(BinaryOp::Xor, value, u64::MAX),
        })
    }

    pub(super) fn cast(&mut self, operand: &Operand, to: Type) -> Translated<Value> {
        let (from, value) = (self.type_of(operand), self.scalar(operand)?);
        if is_traced(from) && !is_traced(to) {
            self.pin(value);
        }
        let target = self.shape(to)?.parts.as_ref().expect("it is a scalar")[0].ty;
        Ok(match (from.as_primitive(), to.as_primitive()) {
            (Some(from), Some(to)) => self.convert_number(value, from, to),
            (Some(from), None) => {
                let address = self.convert_number(value, from, ADDRESS);
                self.out.convert(Conversion::IntegerToPointer, address, target)
            }
            (None, Some(to)) => {
                let address = self.out.convert(Conversion::PointerToInteger, value, ValueType::I64);
                self.convert_number(address, ADDRESS, to)
            }
            (None, None) if self.out.type_of(value) == target => self.narrow(value),
            (None, None) => self.out.convert(Conversion::Pointer, value, target),
        })
    }

    fn convert_number(&mut self, value: Value, from: Primitive, to: Primitive) -> Value {
        let target = primitive_type(to);
        match (from.is_float(), to.is_float()) {
            _ if from == to => value,
            _ if to == Primitive::Bool => self.out.compare_constant(comparison(ir::BinaryOp::Ne, from), value, 0),
            (false, false) => self.out.resize(value, from.is_signed(), target),
            (true, true) if to == Primitive::F64 => self.out.convert(Conversion::FloatExtend, value, target),
            (true, true) => self.out.convert(Conversion::FloatTruncate, value, target),
            (false, true) if from == Primitive::U64 => self.out.convert(Conversion::UnsignedToFloat, value, target),
            (false, true) => {
                let wide_enough =
                    if from.bytes() == 8 || from == Primitive::U32 { ValueType::I64 } else { ValueType::I32 };
                let signed = self.out.resize(value, from.is_signed(), wide_enough);
                self.out.convert(Conversion::SignedToFloat, signed, target)
            }
            (true, false) if to.bytes() < 4 => self.saturate_narrow(value, to),
            (true, false) if to.is_signed() => self.out.convert(Conversion::FloatToSigned, value, target),
            (true, false) => self.out.convert(Conversion::FloatToUnsigned, value, target),
        }
    }

    fn saturate_narrow(&mut self, float: Value, to: Primitive) -> Value {
        let greatest = if to.is_signed() { to.mask() >> 1 } else { to.mask() };
        let least = if to.is_signed() { !greatest } else { 0 };
        let mut value = self.out.convert(Conversion::FloatToSigned, float, ValueType::I32);
        for (beyond, limit) in [(Comparison::SignedLt, least), (Comparison::SignedGt, greatest)] {
            let limit = self.out.constant(ValueType::I32, limit);
            let is_beyond = self.out.compare(beyond, value, limit);
            value = self.out.select(is_beyond, limit, value);
        }
        self.out.resize(value, false, primitive_type(to))
    }
}

pub(super) fn integer_op(op: ir::BinaryOp, ty: Primitive) -> BinaryOp {
    match (op, ty.is_signed()) {
        (ir::BinaryOp::Add, _) => BinaryOp::Add,
        (ir::BinaryOp::Sub, _) => BinaryOp::Sub,
        (ir::BinaryOp::Mul, _) => BinaryOp::Mul,
        (ir::BinaryOp::Div, true) => BinaryOp::DivSigned,
        (ir::BinaryOp::Div, false) => BinaryOp::DivUnsigned,
        (ir::BinaryOp::Rem, true) => BinaryOp::RemSigned,
        (ir::BinaryOp::Rem, false) => BinaryOp::RemUnsigned,
        (ir::BinaryOp::And, _) => BinaryOp::And,
        (ir::BinaryOp::Or, _) => BinaryOp::Or,
        (ir::BinaryOp::Xor, _) => BinaryOp::Xor,
        (ir::BinaryOp::Shl, _) => BinaryOp::ShiftLeft,
        (ir::BinaryOp::Shr, true) => BinaryOp::ShiftRightSigned,
        (ir::BinaryOp::Shr, false) => BinaryOp::ShiftRightUnsigned,
        _ => unreachable!("{op:?} is a comparison"),
    }
}

pub(super) fn comparison(op: ir::BinaryOp, ty: Primitive) -> Comparison {
    use Comparison::*;
    let [signed, unsigned, float] = match op {
        ir::BinaryOp::Eq => [Eq, Eq, FloatEq],
        ir::BinaryOp::Ne => [Ne, Ne, FloatNe],
        ir::BinaryOp::Lt => [SignedLt, UnsignedLt, FloatLt],
        ir::BinaryOp::Le => [SignedLe, UnsignedLe, FloatLe],
        ir::BinaryOp::Gt => [SignedGt, UnsignedGt, FloatGt],
        ir::BinaryOp::Ge => [SignedGe, UnsignedGe, FloatGe],
        _ => unreachable!("{op:?} is no comparison"),
    };
    match ty {
        _ if ty.is_float() => float,
        _ if ty.is_signed() => signed,
        _ => unsigned,
    }
}
