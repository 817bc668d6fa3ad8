//! Operations on scalars, each of which is one instruction of Cranelift's.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData};
use larva_lowering::low::{BinaryOp, Comparison, Conversion, UnaryOp, Value};

use super::Translator;

impl Translator<'_, '_> {
    pub(super) fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> ir::Value {
        let (left, right) = (self.value(left), self.value(right));
        let build = self.cursor.ins();
        match op {
            BinaryOp::Add | BinaryOp::AddNoSignedWrap => build.iadd(left, right),
            BinaryOp::Sub => build.isub(left, right),
            BinaryOp::Mul => build.imul(left, right),
            BinaryOp::MulHigh => build.umulhi(left, right),
            BinaryOp::DivSigned => build.sdiv(left, right),
            BinaryOp::DivUnsigned => build.udiv(left, right),
            BinaryOp::RemSigned => build.srem(left, right),
            BinaryOp::RemUnsigned => build.urem(left, right),
            BinaryOp::And => build.band(left, right),
            BinaryOp::Or => build.bor(left, right),
            BinaryOp::Xor => build.bxor(left, right),
            BinaryOp::ShiftLeft => build.ishl(left, right),
            BinaryOp::ShiftRightSigned => build.sshr(left, right),
            BinaryOp::ShiftRightUnsigned => build.ushr(left, right),
            BinaryOp::FloatAdd => build.fadd(left, right),
            BinaryOp::FloatSub => build.fsub(left, right),
            BinaryOp::FloatMul => build.fmul(left, right),
            BinaryOp::FloatDiv => build.fdiv(left, right),
        }
    }

    /// `None` if `op` is not one that can wrap.
    pub(super) fn overflows(&mut self, op: BinaryOp, is_signed: bool, left: Value, right: Value) -> Option<ir::Value> {
        let (left, right) = (self.value(left), self.value(right));
        let build = self.cursor.ins();
        let (_, wrapped) = match (op, is_signed) {
            (BinaryOp::Add, true) => build.sadd_overflow(left, right),
            (BinaryOp::Add, false) => build.uadd_overflow(left, right),
            (BinaryOp::Sub, true) => build.ssub_overflow(left, right),
            (BinaryOp::Sub, false) => build.usub_overflow(left, right),
            (BinaryOp::Mul, true) => build.smul_overflow(left, right),
            (BinaryOp::Mul, false) => build.umul_overflow(left, right),
            _ => return None,
        };
        Some(wrapped)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, value: Value) -> ir::Value {
        let value = self.value(value);
        let build = self.cursor.ins();
        match op {
            UnaryOp::FloatNeg => build.fneg(value),
            UnaryOp::Sqrt => build.sqrt(value),
            UnaryOp::Floor => build.floor(value),
            UnaryOp::Ceil => build.ceil(value),
        }
    }

    pub(super) fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> ir::Value {
        let (left, right) = (self.value(left), self.value(right));
        let build = self.cursor.ins();
        match comparison {
            Comparison::Eq => build.icmp(IntCC::Equal, left, right),
            Comparison::Ne => build.icmp(IntCC::NotEqual, left, right),
            Comparison::SignedLt => build.icmp(IntCC::SignedLessThan, left, right),
            Comparison::SignedLe => build.icmp(IntCC::SignedLessThanOrEqual, left, right),
            Comparison::SignedGt => build.icmp(IntCC::SignedGreaterThan, left, right),
            Comparison::SignedGe => build.icmp(IntCC::SignedGreaterThanOrEqual, left, right),
            Comparison::UnsignedLt => build.icmp(IntCC::UnsignedLessThan, left, right),
            Comparison::UnsignedLe => build.icmp(IntCC::UnsignedLessThanOrEqual, left, right),
            Comparison::UnsignedGt => build.icmp(IntCC::UnsignedGreaterThan, left, right),
            Comparison::UnsignedGe => build.icmp(IntCC::UnsignedGreaterThanOrEqual, left, right),
            Comparison::FloatEq => build.fcmp(FloatCC::Equal, left, right),
            Comparison::FloatNe => build.fcmp(FloatCC::NotEqual, left, right),
            Comparison::FloatLt => build.fcmp(FloatCC::LessThan, left, right),
            Comparison::FloatLe => build.fcmp(FloatCC::LessThanOrEqual, left, right),
            Comparison::FloatGt => build.fcmp(FloatCC::GreaterThan, left, right),
            Comparison::FloatGe => build.fcmp(FloatCC::GreaterThanOrEqual, left, right),
        }
    }

    pub(super) fn convert(&mut self, conversion: Conversion, value: Value, to: ir::Type) -> ir::Value {
        let value = self.value(value);
        let build = self.cursor.ins();
        match conversion {
            Conversion::Truncate => build.ireduce(to, value),
            Conversion::ZeroExtend => build.uextend(to, value),
            Conversion::SignExtend => build.sextend(to, value),
            Conversion::SignedToFloat => build.fcvt_from_sint(to, value),
            Conversion::UnsignedToFloat => build.fcvt_from_uint(to, value),
            Conversion::FloatToSigned => build.fcvt_to_sint_sat(to, value),
            Conversion::FloatToUnsigned => build.fcvt_to_uint_sat(to, value),
            Conversion::FloatExtend => build.fpromote(to, value),
            Conversion::FloatTruncate => build.fdemote(to, value),
            Conversion::Bits => build.bitcast(to, MemFlagsData::new(), value),
            Conversion::PointerToInteger | Conversion::IntegerToPointer | Conversion::Pointer => value,
        }
    }
}
