//! Operators. Integers are computed exactly in 128 bits and then wrapped, unlike anything that a compiler does.

use std::cmp::Ordering;

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Double, Half};

use super::{Exit, Outcome, Value, wide};
use crate::tree::{Binary, Number, Unary, recast, to_f64};

pub(super) fn unary(op: Unary, value: &Value) -> Outcome {
    Ok(match (op, value) {
        (Unary::Negate, &Value::Integer(ty, number)) => Value::Integer(ty, ty.wrap(-number)),
        (Unary::Negate, &Value::Float(ty, number)) => Value::Float(ty, -number),
        (Unary::Complement, &Value::Integer(ty, number)) => Value::Integer(ty, ty.wrap(!number)),
        (Unary::Negate, Value::Wide(ty, number)) => wide::integer(*ty, &-number),
        (Unary::Complement, Value::Wide(ty, number)) => wide::integer(*ty, &!number),
        (Unary::Negate, &Value::Quad(number)) => Value::Quad(-number),
        (Unary::Not, &Value::Bool(truth)) => Value::Bool(!truth),
        _ => return Err(Exit::Refusal),
    })
}

pub(super) fn binary(op: Binary, left: &Value, right: &Value) -> Outcome {
    if op.is_comparison() {
        return compare(op, left, right).map(Value::Bool);
    }
    Ok(match (left, right) {
        (&Value::Integer(ty, left), &Value::Integer(_, right)) => {
            Value::Integer(ty, ty.wrap(integers(op, ty, left, right)?))
        }
        (&Value::Float(ty, left), &Value::Float(_, right)) => Value::Float(ty, ty.round(floats(op, left, right)?)),
        (Value::Wide(ty, left), right) => wide::integer(*ty, &wide::integers(op, *ty, left, &wide::exact(right)?)?),
        (&Value::Quad(left), &Value::Quad(right)) => Value::Quad(wide::floats(op, left, right)?),
        (&Value::Bool(left), &Value::Bool(right)) => {
            Value::Bool(integers(op, Number::U8, left.into(), right.into())? != 0)
        }
        (Value::Text(left), Value::Text(right)) => Value::Text([&left[..], right].concat().into()),
        (Value::Text(left), Value::Integer(_, right)) => {
            Value::Text([&left[..], right.to_string().as_bytes()].concat().into())
        }
        _ => return Err(Exit::Refusal),
    })
}

fn integers(op: Binary, ty: Number, left: i128, right: i128) -> Outcome<i128> {
    let count = right.rem_euclid(ty.bits().into());
    Ok(match op {
        Binary::Add => left + right,
        Binary::Subtract => left - right,
        Binary::Multiply => left.wrapping_mul(right),
        Binary::Divide | Binary::Remainder if right == 0 => return Err(Exit::Panic("division by zero".into())),
        Binary::Divide => left / right,
        Binary::Remainder => left % right,
        Binary::And => left & right,
        Binary::Or => left | right,
        Binary::Xor => left ^ right,
        Binary::ShiftLeft => left << count,
        Binary::ShiftRight => left >> count,
        _ => return Err(Exit::Refusal),
    })
}

/// An `f64` has over twice the digits of an `f32`, so rounding these results a second time loses nothing.
fn floats(op: Binary, left: f64, right: f64) -> Outcome<f64> {
    Ok(match op {
        Binary::Add => left + right,
        Binary::Subtract => left - right,
        Binary::Multiply => left * right,
        Binary::Divide => left / right,
        Binary::Remainder => left % right,
        _ => return Err(Exit::Refusal),
    })
}

fn compare(op: Binary, left: &Value, right: &Value) -> Outcome<bool> {
    let order = match (left, right) {
        (Value::Integer(_, left), Value::Integer(_, right)) => left.partial_cmp(right),
        (Value::Float(_, left), Value::Float(_, right)) => left.partial_cmp(right),
        (Value::Wide(_, left), Value::Wide(_, right)) => left.partial_cmp(right),
        (Value::Quad(left), Value::Quad(right)) => left.partial_cmp(right),
        (Value::Bool(left), Value::Bool(right)) => left.partial_cmp(right),
        (Value::Text(left), Value::Text(right)) => left.partial_cmp(right),
        (Value::Object(left), Value::Object(right)) => left.partial_cmp(right),
        _ => return Err(Exit::Refusal),
    };
    Ok(match op {
        Binary::Equal => order.is_some_and(Ordering::is_eq),
        Binary::Less => order.is_some_and(Ordering::is_lt),
        Binary::LessOrEqual => order.is_some_and(Ordering::is_le),
        Binary::Greater => order.is_some_and(Ordering::is_gt),
        Binary::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
        _ => !order.is_some_and(Ordering::is_eq),
    })
}

pub(super) fn convert(value: &Value, target: Number) -> Outcome {
    Ok(match (value, target) {
        (Value::Wide(..) | Value::Quad(_), _) => wide::convert(value, target)?,
        _ if Number::WIDE.contains(&target) => wide::convert(value, target)?,
        (&Value::Integer(_, number), Number::F32) => Value::Float(target, (number as f32).into()),
        (&Value::Integer(_, number), Number::F64) => Value::Float(target, number as f64),
        (&Value::Integer(_, number), _) => Value::Integer(target, target.wrap(number)),
        (&Value::Float(_, number), Number::F32 | Number::F64) => Value::Float(target, target.round(number)),
        (&Value::Float(_, number), _) => {
            Value::Integer(target, (number as i128).clamp(target.least(), target.greatest()))
        }
        _ => return Err(Exit::Refusal),
    })
}

/// Every NaN has the same bits.
pub(super) fn bits(ty: Number, number: f64) -> Value {
    let bits = match (ty, number.is_nan()) {
        (Number::F16, true) => 0x7E00,
        (Number::F16, false) => recast::<_, Half>(Double::from_bits(number.to_bits().into())).to_bits().cast_signed(),
        (Number::F32, true) => 0x7FC0_0000,
        (Number::F32, false) => (number as f32).to_bits().into(),
        (_, true) => 0x7FF8_0000_0000_0000,
        (_, false) => number.to_bits().cast_signed().into(),
    };
    Value::Integer(ty.bit_pattern(), bits)
}

pub(super) fn from_bits(ty: Number, bits: i128) -> Value {
    match ty {
        Number::U16 => Value::Float(Number::F16, to_f64(Half::from_bits(bits.cast_unsigned()))),
        Number::U32 => Value::Float(Number::F32, f32::from_bits(bits as u32).into()),
        _ => Value::Float(Number::F64, f64::from_bits(bits as u64)),
    }
}
