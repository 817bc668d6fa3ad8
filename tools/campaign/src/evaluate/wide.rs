//! Integers of over 64 bits, `f128`, and checked arithmetic.

use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive, Zero};
use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, Round};

use super::{Exit, Outcome, Value};
use crate::tree::{Binary, Member, Number, recast, to_f64};

fn least(ty: Number) -> BigInt {
    if ty.is_unsigned() { BigInt::ZERO } else { -(BigInt::one() << (ty.bits() - 1)) }
}

fn mask(ty: Number) -> BigInt {
    (BigInt::one() << ty.bits()) - 1
}

/// The integer of this type that has the same low bits.
pub(super) fn integer(ty: Number, number: &BigInt) -> Value {
    let wrapped = ((number - least(ty)) & mask(ty)) + least(ty);
    match wrapped.to_i128().filter(|_| ty.bits() <= 64) {
        Some(narrow) => Value::Integer(ty, narrow),
        None => Value::Wide(ty, wrapped),
    }
}

pub(super) fn exact(value: &Value) -> Outcome<BigInt> {
    if let Value::Wide(_, number) = value { Ok(number.clone()) } else { value.integer().map(BigInt::from) }
}

pub(super) fn integers(op: Binary, ty: Number, left: &BigInt, right: &BigInt) -> Outcome<BigInt> {
    let count = (right & BigInt::from(ty.bits() - 1)).to_u32().ok_or(Exit::Refusal)?;
    Ok(match op {
        Binary::Add => left + right,
        Binary::Subtract => left - right,
        Binary::Multiply => left * right,
        Binary::Divide | Binary::Remainder if right.is_zero() => return Err(Exit::Panic("division by zero".into())),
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

pub(super) fn floats(op: Binary, left: Quad, right: Quad) -> Outcome<Quad> {
    let result = match op {
        Binary::Add => left + right,
        Binary::Subtract => left - right,
        Binary::Multiply => left * right,
        Binary::Divide => left / right,
        Binary::Remainder => left.c_fmod(right),
        _ => return Err(Exit::Refusal),
    };
    Ok(result.value)
}

/// An `f128` holds every other float.
fn as_quad(value: &Value) -> Option<Quad> {
    match *value {
        Value::Quad(number) => Some(number),
        Value::Float(_, number) => Some(recast(Double::from_bits(number.to_bits().into()))),
        _ => None,
    }
}

/// What is too large for any integer stays so. A NaN has none.
fn whole_part(number: Quad) -> Option<BigInt> {
    let limit = Quad::from_u128(1).value.scalbn(300);
    let size = (!number.is_nan()).then(|| number.abs().min(limit))?;
    let shift = size.ilogb().saturating_sub(120).max(0);
    let magnitude = BigInt::from(size.scalbn(-shift).to_u128_r(128, Round::TowardZero, &mut false).value) << shift;
    Some(if number.is_negative() { -magnitude } else { magnitude })
}

fn nearest<F: Float>(number: &BigInt) -> F {
    // The lowest bit that is kept stands for all below it.
    let shift = number.bits().saturating_sub(126);
    let kept = (number.abs() >> shift).to_i128().unwrap_or_default()
        | i128::from(number.trailing_zeros().is_some_and(|zeros| zeros < shift));
    F::from_i128(if number.is_negative() { -kept } else { kept }).value.scalbn(shift as i32)
}

pub(super) fn convert(value: &Value, target: Number) -> Outcome {
    Ok(match (as_quad(value), target) {
        (Some(number), Number::F16) => Value::Float(target, to_f64(recast::<_, Half>(number))),
        (Some(number), Number::F32) => Value::Float(target, to_f64(recast::<_, Single>(number))),
        (Some(number), Number::F64) => Value::Float(target, to_f64(number)),
        (Some(number), Number::F128) => Value::Quad(number),
        (Some(number), _) => {
            integer(target, &whole_part(number).unwrap_or_default().clamp(least(target), least(target) + mask(target)))
        }
        (None, Number::F16) => Value::Float(target, to_f64(nearest::<Half>(&exact(value)?))),
        (None, Number::F32) => Value::Float(target, to_f64(nearest::<Single>(&exact(value)?))),
        (None, Number::F64) => Value::Float(target, to_f64(nearest::<Double>(&exact(value)?))),
        (None, Number::F128) => Value::Quad(nearest(&exact(value)?)),
        (None, _) => integer(target, &exact(value)?),
    })
}

pub(super) fn checked(op: Option<Binary>, operands: &[Value], ty: Number) -> Outcome {
    let result = match (op, operands) {
        (Some(op), [left, right]) => Some(integers(op, ty, &exact(left)?, &exact(right)?)?),
        (None, [value]) => as_quad(value).map_or_else(|| exact(value).map(Some), |number| Ok(whole_part(number)))?,
        _ => return Err(Exit::Refusal),
    };
    let fits = |number: &BigInt| (least(ty)..=least(ty) + mask(ty)).contains(number);
    result.filter(fits).map(|number| integer(ty, &number)).ok_or(Exit::Throw(Value::LibraryError))
}

pub(super) fn member(member: Member, value: &Value) -> Outcome {
    Ok(match (member, value) {
        (Member::Bits, Value::Quad(number)) => {
            integer(Number::U128, &if number.is_nan() { Quad::NAN } else { *number }.to_bits().into())
        }
        (Member::FromBits, Value::Wide(_, bits)) => Value::Quad(Quad::from_bits(bits.to_u128().ok_or(Exit::Refusal)?)),
        (Member::Hash, Value::Wide(ty, number)) => {
            let hash = (number & mask(*ty)).iter_u64_digits().fold(0, |hash, word| hash ^ word);
            Value::Integer(Number::U64, hash.into())
        }
        _ => return Err(Exit::Refusal),
    })
}
