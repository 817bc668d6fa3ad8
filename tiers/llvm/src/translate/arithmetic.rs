//! Operations on scalars. None carries a fast-math flag, or makes poison where Low IR defines a result.

use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValueEnum, InstructionOpcode as Opcode, IntValue};
use inkwell::{FloatPredicate, IntPredicate};
use larva_lowering::low::{BinaryOp, Comparison, Conversion, Scalar, UnaryOp, Value};

use super::Result;
use super::function::Translator;

impl<'ctx> Translator<'_, '_, 'ctx> {
    pub fn constant(&self, scalar: Scalar, bits: u64) -> Result<BasicValueEnum<'ctx>> {
        let context = self.unit.context;
        Ok(match self.unit.scalar_type(scalar) {
            BasicTypeEnum::IntType(ty) => ty.const_int(bits, false).into(),
            // By way of its bits, so that a NaN keeps them.
            BasicTypeEnum::FloatType(ty) => {
                let integer = if scalar == Scalar::F32 { context.i32_type() } else { context.i64_type() };
                self.builder.build_bit_cast(integer.const_int(bits, false), ty, "")?
            }
            pointer => pointer.const_zero(),
        })
    }

    pub fn binary(&self, op: BinaryOp, left: Value, right: Value) -> Result<BasicValueEnum<'ctx>> {
        let (left, right) = (self.value(left), self.value(right));
        let opcode = match op {
            BinaryOp::AddNoSignedWrap => {
                return Ok(self.builder.build_int_nsw_add(left.into_int_value(), right.into_int_value(), "")?.into());
            }
            BinaryOp::MulHigh => return Ok(self.upper_product(left.into_int_value(), right.into_int_value())?.into()),
            BinaryOp::Add => Opcode::Add,
            BinaryOp::Sub => Opcode::Sub,
            BinaryOp::Mul => Opcode::Mul,
            BinaryOp::DivSigned => Opcode::SDiv,
            BinaryOp::DivUnsigned => Opcode::UDiv,
            BinaryOp::RemSigned => Opcode::SRem,
            BinaryOp::RemUnsigned => Opcode::URem,
            BinaryOp::And => Opcode::And,
            BinaryOp::Or => Opcode::Or,
            BinaryOp::Xor => Opcode::Xor,
            BinaryOp::ShiftLeft => Opcode::Shl,
            BinaryOp::ShiftRightSigned => Opcode::AShr,
            BinaryOp::ShiftRightUnsigned => Opcode::LShr,
            BinaryOp::FloatAdd => Opcode::FAdd,
            BinaryOp::FloatSub => Opcode::FSub,
            BinaryOp::FloatMul => Opcode::FMul,
            BinaryOp::FloatDiv => Opcode::FDiv,
        };
        Ok(self.builder.build_binop(opcode, left, right, "")?)
    }

    pub fn wide(&mut self, op: BinaryOp, words: &[Value], results: &[Value]) -> Result<()> {
        let (word_type, count) = (self.unit.context.i64_type(), results.len());
        let ty = self
            .unit
            .context
            .custom_width_int_type((64 * count as u32).try_into().map_err(|_| "a number has no words")?)?;
        let place = |index: usize| ty.const_int(64 * index as u64, false);
        let join = |words: &[Value]| {
            words.iter().enumerate().try_fold(ty.const_zero(), |lower, (index, &word)| {
                let word = self.builder.build_int_z_extend(self.value(word).into_int_value(), ty, "")?;
                self.builder.build_or(lower, self.builder.build_left_shift(word, place(index), "")?, "")
            })
        };
        let (left, right) = (join(&words[..count])?, join(&words[count..])?);
        let whole = match op {
            BinaryOp::Add => self.builder.build_int_add(left, right, "")?,
            BinaryOp::Sub => self.builder.build_int_sub(left, right, "")?,
            BinaryOp::Mul => self.builder.build_int_mul(left, right, "")?,
            _ => return Err(format!("{op:?} is not done on wide integers").into()),
        };
        for (index, &result) in results.iter().enumerate() {
            let shifted = self.builder.build_right_shift(whole, place(index), false, "")?;
            self.set(result, self.builder.build_int_truncate(shifted, word_type, "")?.into());
        }
        Ok(())
    }

    fn upper_product(&self, left: IntValue<'ctx>, right: IntValue<'ctx>) -> Result<IntValue<'ctx>> {
        let (build, double) = (&self.builder, self.unit.context.i128_type());
        let product = build.build_int_nuw_mul(
            build.build_int_z_extend(left, double, "")?,
            build.build_int_z_extend(right, double, "")?,
            "",
        )?;
        Ok(build.build_int_truncate(
            build.build_right_shift(product, double.const_int(64, false), false, "")?,
            left.get_type(),
            "",
        )?)
    }

    pub fn overflows(&self, op: BinaryOp, is_signed: bool, left: Value, right: Value) -> Result<IntValue<'ctx>> {
        let name = match (op, is_signed) {
            (BinaryOp::Add, true) => "llvm.sadd.with.overflow",
            (BinaryOp::Add, false) => "llvm.uadd.with.overflow",
            (BinaryOp::Sub, true) => "llvm.ssub.with.overflow",
            (BinaryOp::Sub, false) => "llvm.usub.with.overflow",
            (BinaryOp::Mul, true) => "llvm.smul.with.overflow",
            (BinaryOp::Mul, false) => "llvm.umul.with.overflow",
            _ => return Err(format!("{op:?} cannot overflow").into()),
        };
        let pair = self.apply(name, &[self.type_of(left)], &[left, right])?;
        Ok(self.builder.build_extract_value(pair.into_struct_value(), 1, "")?.into_int_value())
    }

    pub fn unary(&self, op: UnaryOp, value: Value) -> Result<BasicValueEnum<'ctx>> {
        let name = match op {
            UnaryOp::FloatNeg => {
                return Ok(self.builder.build_float_neg(self.value(value).into_float_value(), "")?.into());
            }
            UnaryOp::Sqrt => "llvm.sqrt",
            UnaryOp::Floor => "llvm.floor",
            UnaryOp::Ceil => "llvm.ceil",
        };
        self.apply(name, &[self.type_of(value)], &[value])
    }

    pub fn compare(&self, comparison: Comparison, left: Value, right: Value) -> Result<IntValue<'ctx>> {
        let (left, right) = (self.value(left), self.value(right));
        let integers = |predicate| match left {
            BasicValueEnum::PointerValue(left) => {
                self.builder.build_int_compare(predicate, left, right.into_pointer_value(), "")
            }
            _ => self.builder.build_int_compare(predicate, left.into_int_value(), right.into_int_value(), ""),
        };
        let floats = |predicate| {
            self.builder.build_float_compare(predicate, left.into_float_value(), right.into_float_value(), "")
        };
        Ok(match comparison {
            Comparison::Eq => integers(IntPredicate::EQ),
            Comparison::Ne => integers(IntPredicate::NE),
            Comparison::SignedLt => integers(IntPredicate::SLT),
            Comparison::SignedLe => integers(IntPredicate::SLE),
            Comparison::SignedGt => integers(IntPredicate::SGT),
            Comparison::SignedGe => integers(IntPredicate::SGE),
            Comparison::UnsignedLt => integers(IntPredicate::ULT),
            Comparison::UnsignedLe => integers(IntPredicate::ULE),
            Comparison::UnsignedGt => integers(IntPredicate::UGT),
            Comparison::UnsignedGe => integers(IntPredicate::UGE),
            Comparison::FloatEq => floats(FloatPredicate::OEQ),
            Comparison::FloatNe => floats(FloatPredicate::UNE),
            Comparison::FloatLt => floats(FloatPredicate::OLT),
            Comparison::FloatLe => floats(FloatPredicate::OLE),
            Comparison::FloatGt => floats(FloatPredicate::OGT),
            Comparison::FloatGe => floats(FloatPredicate::OGE),
        }?)
    }

    pub fn convert(
        &self,
        conversion: Conversion,
        value: Value,
        to: BasicTypeEnum<'ctx>,
    ) -> Result<BasicValueEnum<'ctx>> {
        let opcode = match conversion {
            Conversion::FloatToSigned => return self.apply("llvm.fptosi.sat", &[to, self.type_of(value)], &[value]),
            Conversion::FloatToUnsigned => return self.apply("llvm.fptoui.sat", &[to, self.type_of(value)], &[value]),
            Conversion::Pointer => return Ok(self.value(value)),
            Conversion::Truncate => Opcode::Trunc,
            Conversion::ZeroExtend => Opcode::ZExt,
            Conversion::SignExtend => Opcode::SExt,
            Conversion::SignedToFloat => Opcode::SIToFP,
            Conversion::UnsignedToFloat => Opcode::UIToFP,
            Conversion::FloatExtend => Opcode::FPExt,
            Conversion::FloatTruncate => Opcode::FPTrunc,
            Conversion::Bits => Opcode::BitCast,
            Conversion::PointerToInteger => Opcode::PtrToInt,
            Conversion::IntegerToPointer => Opcode::IntToPtr,
        };
        Ok(self.builder.build_cast(opcode, self.value(value), to, "")?)
    }

    fn apply(&self, intrinsic: &str, overloads: &[BasicTypeEnum], operands: &[Value]) -> Result<BasicValueEnum<'ctx>> {
        let arguments: Vec<_> = operands.iter().map(|&operand| self.value(operand).into()).collect();
        Ok(self
            .call_intrinsic(intrinsic, overloads, &arguments)?
            .ok_or_else(|| format!("{intrinsic} has no result"))?)
    }
}
