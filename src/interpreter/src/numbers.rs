//! Arithmetic on the types that processors have. An integer operation is done exactly, in a wider type, and then wrapped.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Rem, Sub};

use larva_ir::{BinaryOp, Primitive, Type, UnaryOp};

use crate::endings::{Step, Stop};

/// An address behaves as a `u64`.
pub fn scalar_type(ty: Type) -> Primitive {
    ty.as_primitive().unwrap_or(Primitive::U64)
}

/// The number that the bits of an integer or a `bool` stand for.
pub fn integer(ty: Primitive, bits: u64) -> i128 {
    let is_negative = ty.is_signed() && bits > ty.mask() / 2;
    if is_negative { i128::from(bits) - i128::from(ty.mask()) - 1 } else { bits.into() }
}

fn wrap(ty: Primitive, number: i128) -> u64 {
    number as u64 & ty.mask()
}

fn limits(ty: Primitive) -> (i128, i128) {
    let mask = i128::from(ty.mask());
    if ty.is_signed() { (-(mask / 2) - 1, mask / 2) } else { (0, mask) }
}

/// Every `f32` is exactly an `f64`.
fn float(ty: Primitive, bits: u64) -> f64 {
    if ty == Primitive::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

pub fn cast(from: Primitive, bits: u64, to: Primitive) -> u64 {
    if from.is_float() {
        let (number, (least, most)) = (float(from, bits), limits(to));
        match to {
            Primitive::Bool => (number != 0.0).into(),
            Primitive::F32 => (number as f32).to_bits().into(),
            Primitive::F64 => number.to_bits(),
            // Rust's conversion rounds towards zero, saturates, and makes 0 of a NaN.
            _ => wrap(to, (number as i128).clamp(least, most)),
        }
    } else {
        let number = integer(from, bits);
        match to {
            Primitive::Bool => (number != 0).into(),
            Primitive::F32 => (number as f32).to_bits().into(),
            Primitive::F64 => (number as f64).to_bits(),
            _ => wrap(to, number),
        }
    }
}

pub fn unary(op: UnaryOp, ty: Primitive, bits: u64) -> u64 {
    match op {
        UnaryOp::Neg if ty.is_float() => bits ^ (ty.mask() / 2 + 1),
        UnaryOp::Neg => wrap(ty, -integer(ty, bits)),
        UnaryOp::Not => !bits & ty.mask(),
    }
}

pub fn binary(op: BinaryOp, ty: Primitive, left: u64, right: u64) -> Step<u64> {
    Ok(match ty {
        _ if op.is_comparison() => compare(op, ty, left, right).into(),
        Primitive::F32 => real(op, f32::from_bits(left as u32), f32::from_bits(right as u32)).to_bits().into(),
        Primitive::F64 => real(op, f64::from_bits(left), f64::from_bits(right)).to_bits(),
        _ => wrap(ty, whole(op, integer(ty, left), integer(ty, right), 8 * ty.bytes())?),
    })
}

fn whole(op: BinaryOp, left: i128, right: i128, width: u32) -> Step<i128> {
    let count = right as u32 % width;
    Ok(match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,

        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::Div | BinaryOp::Rem if right == 0 => return Err(Stop::Panic("division by zero".into())),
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

fn real<F>(op: BinaryOp, left: F, right: F) -> F
where
    F: Add<Output = F> + Sub<Output = F> + Mul<Output = F> + Div<Output = F> + Rem<Output = F>,
{
    match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        BinaryOp::Mul => left * right,
        BinaryOp::Div => left / right,
        BinaryOp::Rem => left % right,
        _ => unreachable!("the verifier refuses {op:?} on floats"),
    }
}

fn compare(op: BinaryOp, ty: Primitive, left: u64, right: u64) -> bool {
    let order = match ty.is_float() {
        true => float(ty, left).partial_cmp(&float(ty, right)),
        false => Some(integer(ty, left).cmp(&integer(ty, right))),
    };
    holds(op, order)
}

/// There is no order if either side is a NaN.
pub fn holds(op: BinaryOp, order: Option<Ordering>) -> bool {
    let holds = match op {
        BinaryOp::Eq => Ordering::is_eq,
        BinaryOp::Ne => Ordering::is_ne,
        BinaryOp::Lt => Ordering::is_lt,
        BinaryOp::Le => Ordering::is_le,
        BinaryOp::Gt => Ordering::is_gt,
        BinaryOp::Ge => Ordering::is_ge,
        _ => unreachable!("{op:?} is no comparison"),
    };
    order.map_or(op == BinaryOp::Ne, holds)
}
