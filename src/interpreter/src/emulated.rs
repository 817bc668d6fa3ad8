//! Operators and casts on values of any primitive type. Wide integers are computed exactly and then wrapped, and
//! emulated floats by the library that the runtime uses too.

use larva_ir::{BinaryOp, Primitive, Type, UnaryOp};
use larva_numbers::{BigInt, Bits, Operation};

use crate::bytes::{Bytes, Value};
use crate::endings::{Step, Stop};
use crate::numbers;

/// A primitive, or an address as a `u64`.
#[derive(Clone, Copy)]
pub struct Number {
    bits: Bits,
    ty: Primitive,
}

impl Number {
    #[inline]
    pub fn of((value, ty): (Value, Type)) -> Step<Self> {
        let bits = match &value {
            Value::Scalar(bits) => Bits::from(*bits),
            Value::Aggregate(bytes) => Bits::from_le_slice(bytes.get(0..bytes.len()).ok_or_else(Stop::uninitialised)?),
        };
        Ok(Self { bits, ty: numbers::scalar_type(ty) })
    }

    pub fn one() -> Self {
        Self { bits: Bits::ONE, ty: Primitive::U8 }
    }

    #[inline]
    pub fn value(self) -> Value {
        match self.ty.is_wide() {
            true => Bytes::from(&self.bits.to_le_bytes::<32>()[..self.ty.bytes() as usize]).into(),
            false => Value::Scalar(self.word()),
        }
    }

    fn word(self) -> u64 {
        self.bits.as_limbs()[0]
    }

    fn with(self, bits: Bits) -> Self {
        Self { bits, ..self }
    }

    fn exact(self) -> BigInt {
        larva_numbers::exact(self.ty.kind(), self.bits)
    }

    /// An integer as an index or a length. A wide one saturates.
    pub fn index(self) -> i64 {
        if !self.ty.is_wide() {
            return numbers::cast(self.ty, self.word(), Primitive::I64) as i64;
        }
        i64::try_from(self.exact()).unwrap_or(if self.exact() < BigInt::ZERO { i64::MIN } else { i64::MAX })
    }

    #[inline]
    pub fn cast(self, ty: Primitive) -> Self {
        let bits = match ty {
            _ if !self.ty.is_emulated() && !ty.is_emulated() => Bits::from(numbers::cast(self.ty, self.word(), ty)),
            _ if ty == self.ty => self.bits,
            Primitive::Bool => Bits::from(self.compare(BinaryOp::Ne, self.with(Bits::ZERO))),
            _ => larva_numbers::convert(self.ty.kind(), ty.kind(), self.bits),
        };
        Self { bits, ty }
    }

    pub fn unary(self, op: UnaryOp) -> Self {
        let kind = self.ty.kind();
        self.with(match op {
            _ if !self.ty.is_wide() => Bits::from(numbers::unary(op, self.ty, self.word())),
            UnaryOp::Neg if self.ty.is_float() => self.bits ^ Bits::ONE << (kind.width() - 1),
            UnaryOp::Neg => larva_numbers::wrapped(kind, &-self.exact()),
            UnaryOp::Not => self.bits ^ kind.mask(),
        })
    }

    /// The operation has this number's type, to which the other is converted.
    #[inline]
    pub fn binary(self, op: BinaryOp, other: Self) -> Step<Value> {
        let other = if other.ty == self.ty { other } else { other.cast(self.ty) };
        if !self.ty.is_emulated() {
            return numbers::binary(op, self.ty, self.word(), other.word()).map(Value::Scalar);
        } else if op.is_comparison() {
            return Ok(self.compare(op, other).into());
        } else if self.ty.is_integer() {
            return Ok(self.with(larva_numbers::wrapped(self.ty.kind(), &self.whole(op, other)?)).value());
        }
        let operation = match op {
            BinaryOp::Add => Operation::Add,
            BinaryOp::Sub => Operation::Sub,
            BinaryOp::Mul => Operation::Mul,
            BinaryOp::Div => Operation::Div,
            _ => Operation::Rem,
        };
        Ok(self.with(larva_numbers::compute(operation, self.ty.kind(), self.bits, other.bits)).value())
    }

    pub fn overflows(self, op: BinaryOp, other: Self) -> Step<bool> {
        let exact = self.whole(op, other)?;
        Ok(self.with(larva_numbers::wrapped(self.ty.kind(), &exact)).exact() != exact)
    }

    fn whole(self, op: BinaryOp, other: Self) -> Step<BigInt> {
        let (left, right, count) = (self.exact(), other.exact(), other.word() % u64::from(8 * self.ty.bytes()));
        Ok(match op {
            BinaryOp::Add => left + right,
            BinaryOp::Sub => left - right,
            BinaryOp::Mul => left * right,
            BinaryOp::Div | BinaryOp::Rem if other.bits.is_zero() => {
                return Err(Stop::Panic("division by zero".into()));
            }
            BinaryOp::Div => left / right,
            BinaryOp::Rem => left % right,
            BinaryOp::And => left & right,
            BinaryOp::Or => left | right,
            BinaryOp::Xor => left ^ right,
            BinaryOp::Shl => left << count,
            BinaryOp::Shr => left >> count,
            _ => unreachable!("{op:?} is a comparison"),
        })
    }

    fn compare(self, op: BinaryOp, other: Self) -> bool {
        numbers::holds(op, larva_numbers::compare(self.ty.kind(), self.bits, other.bits))
    }
}
