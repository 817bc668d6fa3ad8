//! The value of a typed expression at compile time. Arithmetic that overflows is a fault, but a cast wraps.

use std::cmp::Ordering;

use larva_numbers::{BigInt, Bits, Operation};
use rustc_hash::FxHashMap;

use super::Checker;
use crate::model::{Model, Primitive};
use crate::source::Span;
use crate::syntax::Arena;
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
            ExprKind::Binary(op, left, right) => {
                binary(op, [self.value(left)?, self.value(right)?], primitive?, span, self.model.arena)
            }
            ExprKind::Unary(op, operand) => unary(op, self.value(operand)?, primitive?, span, self.model.arena),
            ExprKind::Convert(Conversion::Cast, operand) => Ok(self.value(operand)?.cast(primitive?, self.model.arena)),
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

/// There is no order if either side is a NaN.
fn holds(op: BinaryOp, order: Option<Ordering>) -> bool {
    order.map_or(
        op == BinaryOp::Ne,
        match op {
            BinaryOp::Lt => Ordering::is_lt,
            BinaryOp::Le => Ordering::is_le,
            BinaryOp::Gt => Ordering::is_gt,
            BinaryOp::Ge => Ordering::is_ge,
            BinaryOp::Ne => Ordering::is_ne,
            _ => Ordering::is_eq,
        },
    )
}

pub(super) fn binary<'a>(
    op: BinaryOp,
    [left, right]: [Value<'a>; 2],
    ty: Primitive,
    span: Span,
    arena: &'a Arena,
) -> Result<Value<'a>, Fault> {
    Ok(match (left, right) {
        (Value::Bool(left), Value::Bool(right)) => Value::Bool(match op {
            BinaryOp::And => left & right,
            BinaryOp::Or => left | right,
            BinaryOp::Xor => left ^ right,
            _ => holds(op, Some(left.cmp(&right))),
        }),
        _ if let Some((left, right)) = left.integer().zip(right.integer()) => match op {
            _ if op.is_comparison() => Value::Bool(holds(op, Some(left.cmp(&right)))),
            BinaryOp::Div | BinaryOp::Rem if right == BigInt::ZERO => return Err(Fault::DivisionByZero(span)),
            _ => {
                let exact =
                    integer_binary(op, left, right, 8 * ty.bytes()).map(|exact| Value::of_integer(&exact, arena));
                exact.filter(|value| value.fits(ty)).ok_or(Fault::Overflow(span))?
            }
        },
        (Value::Float(_) | Value::WideFloat(..), _) => {
            let operation = match op {
                BinaryOp::Add => Operation::Add,
                BinaryOp::Sub => Operation::Sub,
                BinaryOp::Mul => Operation::Mul,
                BinaryOp::Div => Operation::Div,
                BinaryOp::Rem => Operation::Rem,
                _ => {
                    let [left, right] = [left, right].map(|value| value.bits_as(Primitive::F256));
                    return Ok(Value::Bool(holds(op, larva_numbers::compare(Primitive::F256.kind(), left, right))));
                }
            };
            Value::of_bits(ty, larva_numbers::compute(operation, ty.kind(), left.bits_as(ty), right.bits_as(ty)), arena)
        }
        _ => return Err(Fault::NotConstant(span)),
    })
}

/// The exact result, or `None` if it fits no type.
fn integer_binary(op: BinaryOp, left: BigInt, right: BigInt, width: u32) -> Option<BigInt> {
    let count = || u32::try_from(&right & BigInt::from(width - 1)).ok();
    Some(match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        BinaryOp::Mul => left * right,
        BinaryOp::Div => left / right,
        BinaryOp::Rem => left % right,
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::Shl if right >= width.into() && left != BigInt::ZERO => return None,
        BinaryOp::Shl => left << count()?,
        _ => left >> count()?,
    })
}

pub(super) fn unary<'a>(
    op: UnaryOp,
    operand: Value<'a>,
    ty: Primitive,
    span: Span,
    arena: &'a Arena,
) -> Result<Value<'a>, Fault> {
    match (op, operand) {
        (UnaryOp::Not, Value::Bool(value)) => Ok(Value::Bool(!value)),
        (UnaryOp::Not, Value::Int(_) | Value::Big(_)) => {
            Ok(Value::of_bits(ty, operand.bits_as(ty) ^ ty.kind().mask(), arena))
        }
        (UnaryOp::Neg, Value::Int(_) | Value::Big(_)) => {
            binary(BinaryOp::Sub, [Value::Int(0), operand], ty, span, arena)
        }
        (UnaryOp::Neg, Value::Float(value)) => Ok(Value::Float(-value)),
        (UnaryOp::Neg, Value::WideFloat(_, &bits)) => {
            Ok(Value::of_bits(ty, bits ^ Bits::ONE << (ty.kind().width() - 1), arena))
        }
        _ => Err(Fault::NotConstant(span)),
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
                let arena = Arena::new();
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
                            binary(op, [a, b].map(|it| Value::Int(it.into())), $primitive, Span::default(), &arena);
                        assert!(folded.ok() == expected, "{op:?} of {a} and {b}");
                    }
                }
            }
        };
    }

    every_pair!(every_pair_of_i8_folds_as_rust_computes_it, i8, Primitive::I8);
    every_pair!(every_pair_of_u8_folds_as_rust_computes_it, u8, Primitive::U8);
}
