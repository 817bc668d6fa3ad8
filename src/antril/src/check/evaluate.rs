//! The value of a typed expression at compile time. Arithmetic that overflows is a fault, but a cast wraps.

use rustc_hash::FxHashMap;

use super::Checker;
use crate::model::{Model, Primitive, integer_range};
use crate::source::Span;
use crate::tree::{BinaryOp, Conversion, Expr, ExprKind, LocalId, Step, UnaryOp, Value};

/// The length of the longest constant string, in bytes. Constants that double each other would exhaust memory.
const MAX_TEXT: usize = 1 << 24;

#[derive(Clone, Copy)]
pub(super) enum Fault {
    /// A part of the expression has an error already.
    Reported,
    NotConstant(Span),
    Overflow(Span),
    DivisionByZero(Span),
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn evaluate(&self, expr: &Expr<'a>) -> Result<Value<'a>, Fault> {
        Evaluator { model: self.model, temporaries: FxHashMap::default() }.value(expr)
    }
}

struct Evaluator<'m, 'a> {
    model: &'m Model<'a>,
    temporaries: FxHashMap<LocalId, Value<'a>>,
}

impl<'a> Evaluator<'_, 'a> {
    fn value(&mut self, expr: &Expr<'a>) -> Result<Value<'a>, Fault> {
        let (span, unknown) = (expr.span, Fault::NotConstant(expr.span));
        let primitive = expr.ty.as_primitive().ok_or(unknown);
        match expr.kind {
            _ if expr.is_error() => Err(Fault::Reported),
            _ if expr.ty.as_param().is_some() => Err(unknown),
            ExprKind::Constant(value, _) => Ok(value),
            ExprKind::Local(id) => self.temporaries.get(&id).copied().ok_or(unknown),
            ExprKind::Binary(op, left, right) => binary(op, self.value(left)?, self.value(right)?, primitive?, span),
            ExprKind::Unary(op, operand) => unary(op, self.value(operand)?, primitive?, span),
            ExprKind::Convert(Conversion::Cast, operand) => Ok(cast(self.value(operand)?, primitive?)),
            ExprKind::Convert(Conversion::EnumToInteger | Conversion::IntegerToEnum, operand) => self.value(operand),
            ExprKind::All(operands) => self.short_circuit(operands, false),
            ExprKind::Any(operands) => self.short_circuit(operands, true),
            ExprKind::Concat(pieces) => self.concatenate(pieces, span),
            ExprKind::Choice(arms, otherwise) => {
                for arm in arms {
                    if self.value(&arm.condition)? == Value::Bool(true) {
                        return self.value(&arm.body);
                    }
                }
                self.value(otherwise)
            }
            ExprKind::Sequence(steps, result) => {
                for step in steps {
                    let Step::Let(id, value) = step else { return Err(unknown) };
                    let value = self.value(value)?;
                    self.temporaries.insert(*id, value);
                }
                self.value(result)
            }
            _ => Err(unknown),
        }
    }

    fn short_circuit(&mut self, operands: &[Expr<'a>], decisive: bool) -> Result<Value<'a>, Fault> {
        for operand in operands {
            if self.value(operand)? == Value::Bool(decisive) {
                return Ok(Value::Bool(decisive));
            }
        }
        Ok(Value::Bool(!decisive))
    }

    fn concatenate(&mut self, pieces: &[Expr<'a>], span: Span) -> Result<Value<'a>, Fault> {
        let mut text = String::new();
        for piece in pieces {
            match self.value(piece)? {
                Value::Str(piece) if text.len() + piece.len() <= MAX_TEXT => text += piece,
                _ => return Err(Fault::Overflow(span)),
            }
        }
        Ok(Value::Str(self.model.arena.alloc_str(&text)))
    }
}

fn compare<T: PartialOrd>(op: BinaryOp, left: T, right: T) -> bool {
    match op {
        BinaryOp::Lt => left < right,
        BinaryOp::Le => left <= right,
        BinaryOp::Gt => left > right,
        BinaryOp::Ge => left >= right,
        BinaryOp::Ne => left != right,
        _ => left == right,
    }
}

fn binary<'a>(op: BinaryOp, left: Value<'a>, right: Value<'a>, ty: Primitive, span: Span) -> Result<Value<'a>, Fault> {
    Ok(match (left, right) {
        (Value::Int(left), Value::Int(right)) if op.is_comparison() => Value::Bool(compare(op, left, right)),
        (Value::Float(left), Value::Float(right)) if op.is_comparison() => Value::Bool(compare(op, left, right)),
        (Value::Int(left), Value::Int(right)) => Value::Int(integer_binary(op, left, right, ty, span)?),
        (Value::Bool(left), Value::Bool(right)) => Value::Bool(match op {
            BinaryOp::And => left & right,
            BinaryOp::Or => left | right,
            BinaryOp::Xor => left ^ right,
            _ => compare(op, left, right),
        }),
        // An `f64` has more than twice the digits of an `f32`, so rounding its result again is exact for these.
        (Value::Float(left), Value::Float(right)) => {
            let exact = match op {
                BinaryOp::Add => left + right,
                BinaryOp::Sub => left - right,
                BinaryOp::Mul => left * right,
                BinaryOp::Div => left / right,
                _ => left % right,
            };
            cast(Value::Float(if exact.is_nan() { f64::NAN } else { exact }), ty)
        }
        _ => return Err(Fault::NotConstant(span)),
    })
}

pub(super) fn integer_binary(op: BinaryOp, left: i128, right: i128, ty: Primitive, span: Span) -> Result<i128, Fault> {
    let width = i128::from(ty.bytes() * 8);
    let exact = match op {
        BinaryOp::Div | BinaryOp::Rem if right == 0 => return Err(Fault::DivisionByZero(span)),
        BinaryOp::Add => Some(left + right),
        BinaryOp::Sub => Some(left - right),
        BinaryOp::Mul => left.checked_mul(right),
        BinaryOp::Div => Some(left / right),
        BinaryOp::Rem => Some(left % right),
        BinaryOp::And => Some(left & right),
        BinaryOp::Or => Some(left | right),
        BinaryOp::Xor => Some(left ^ right),
        BinaryOp::Shl if right >= width && left != 0 => None,
        BinaryOp::Shl => left.checked_mul(1 << right.rem_euclid(width)),
        BinaryOp::Shr => Some(left >> right.rem_euclid(width)),
        _ => return Err(Fault::NotConstant(span)),
    };
    exact.filter(|value| integer_range(ty).contains(value)).ok_or(Fault::Overflow(span))
}

pub(super) fn unary(op: UnaryOp, operand: Value<'_>, ty: Primitive, span: Span) -> Result<Value<'_>, Fault> {
    match (op, operand) {
        (UnaryOp::Not, Value::Bool(value)) => Ok(Value::Bool(!value)),
        (UnaryOp::Not, Value::Int(value)) => Ok(cast(Value::Int(!value), ty)),
        (UnaryOp::Neg, Value::Int(value)) => integer_binary(BinaryOp::Sub, 0, value, ty, span).map(Value::Int),
        (UnaryOp::Neg, Value::Float(value)) => Ok(Value::Float(-value)),
        _ => Err(Fault::NotConstant(span)),
    }
}

/// A number as another type, exactly as a cast at run time makes it.
pub(super) fn cast(value: Value<'_>, target: Primitive) -> Value<'_> {
    match (value, target) {
        (Value::Int(value), Primitive::F32) => Value::Float((value as f32).into()),
        (Value::Int(value), Primitive::F64) => Value::Float(value as f64),
        (Value::Float(value), Primitive::F32) => Value::Float((value as f32).into()),
        (Value::Float(_), Primitive::F64) | (Value::Bool(_) | Value::Str(_), _) => value,
        (Value::Float(value), _) => {
            let range = integer_range(target);
            Value::Int((value as i128).clamp(*range.start(), *range.end()))
        }
        (Value::Int(value), _) => {
            let lowest = *integer_range(target).start();
            Value::Int(((value - lowest) & i128::from(target.mask())) + lowest)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A constant that overflows is refused. Any other has the value that the operation gives at run time.
    macro_rules! every_pair {
        ($name:ident, $type:ty, $primitive:expr) => {
            #[test]
            fn $name() {
                let number = |(value, overflows): ($type, bool)| (!overflows).then_some(Value::Int(value.into()));
                let truth = |holds| Some(Value::Bool(holds));
                let all = || <$type>::MIN..=<$type>::MAX;
                for (a, b) in all().flat_map(|a| all().map(move |b| (a, b))) {
                    let shifted = a.wrapping_shl(b as u32);
                    let loses_bits = shifted.wrapping_shr(b as u32) != a || b >= 8 && a != 0;
                    // In the order of `BinaryOp::ALL`.
                    let expected = [
                        number(a.overflowing_add(b)),
                        number(a.overflowing_sub(b)),
                        number(a.overflowing_mul(b)),
                        a.checked_div(b).map(|quotient| Value::Int(quotient.into())),
                        (b != 0).then(|| Value::Int(a.wrapping_rem(b).into())),
                        number((a & b, false)),
                        number((a | b, false)),
                        number((a ^ b, false)),
                        number((shifted, loses_bits)),
                        number((a.wrapping_shr(b as u32), false)),
                        truth(a == b),
                        truth(a != b),
                        truth(a < b),
                        truth(a <= b),
                        truth(a > b),
                        truth(a >= b),
                    ];
                    for (op, expected) in BinaryOp::ALL.into_iter().zip(expected) {
                        let folded =
                            binary(op, Value::Int(a.into()), Value::Int(b.into()), $primitive, Span::default());
                        assert!(folded.ok() == expected, "{op:?} of {a} and {b}");
                    }
                }
            }
        };
    }

    every_pair!(every_pair_of_i8_folds_as_rust_computes_it, i8, Primitive::I8);
    every_pair!(every_pair_of_u8_folds_as_rust_computes_it, u8, Primitive::U8);
}
