//! Number literals, which take the type that is expected of them, and the folding of operators on them.

use larva_numbers::BigInt;

use super::evaluate::{self, Fault};
use super::{Checker, Expected};
use crate::model::{Primitive, Ty};
use crate::source::Span;
use crate::syntax::ast::{Digits, FloatLiteral, IntLiteral};
use crate::tree::{BinaryOp, Expr, ExprKind, Flavor, Value};

pub(super) fn holds(ty: Ty, value: i128) -> bool {
    ty.as_primitive().is_some_and(|primitive| Value::Int(value).fits(primitive))
}

fn literal<'a>(value: Value<'a>, ty: Ty<'a>, span: Span) -> Expr<'a> {
    Expr { kind: ExprKind::Constant(value, Flavor::Literal), ty, span }
}

impl<'a> Checker<'_, 'a> {
    /// The digits of a literal, without their underscores.
    fn digits(&self, digits: Digits, span: Span) -> String {
        self.model.sources.text(Span { start: digits.start, end: digits.end, ..span }).replace('_', "")
    }

    /// `None` if it is too long for any type.
    fn integer_value(&self, written: &IntLiteral, span: Span) -> Option<Value<'a>> {
        const MOST_DIGITS: usize = 256;
        let sign = if written.is_negative { -1 } else { 1 };
        if let Some(magnitude) = written.magnitude.and_then(|magnitude| i128::try_from(magnitude).ok()) {
            return Some(Value::Int(sign * magnitude));
        }
        let digits = self.digits(written.digits, span);
        let significant = Some(digits.trim_start_matches('0')).filter(|digits| digits.len() <= MOST_DIGITS)?;
        Some(Value::of_integer(
            &(BigInt::parse_bytes(significant.as_bytes(), written.digits.radix.into())? * sign),
            self.model.arena,
        ))
    }

    pub(super) fn integer_literal(&self, written: &IntLiteral, expected: Expected<'a>, span: Span) -> Expr<'a> {
        let value = self.integer_value(written, span);
        let takes = |ty: &Ty<'a>| value.zip(ty.as_primitive()).is_some_and(|(value, primitive)| value.fits(primitive));
        if let Some(ty) = written.suffix.map(|suffix| self.model.resolve_primitive(suffix)) {
            return match value.filter(|_| takes(&ty)) {
                Some(value) => Expr::constant(value, ty, span),
                None => self.fail(2028, span, format!("this number does not fit '{}'", self.show(ty))),
            };
        }
        match expected.and_then(Ty::as_primitive).filter(|primitive| primitive.is_float()) {
            Some(float) if float.is_emulated() && written.digits.radix != 10 => {
                if let Some(value) = value.filter(|value| value.fits(Primitive::I256) || value.fits(Primitive::U256)) {
                    return literal(value.cast(float, self.model.arena), Ty::primitive(float), span);
                }
            }
            // The integer -0 is plain zero.
            Some(_) => {
                let rounded = FloatLiteral {
                    digits: written.digits,
                    as_f32: written.as_f32 + 0.0,
                    as_f64: written.as_f64 + 0.0,
                    suffix: None,
                };
                return self.float_literal(rounded, expected, span);
            }
            None => {}
        }
        let usual = [Ty::I32, Ty::I64, Ty::U64, Ty::primitive(Primitive::I128)];
        match value.zip(expected.into_iter().chain(usual).chain(expected.map(Ty::non_null)).find(takes)) {
            Some((value, ty)) => literal(value, ty, span),
            None if expected.is_some_and(Ty::is_error) => Expr::error(span),
            None => self.fail_with_hint(
                2028,
                span,
                "this number does not fit 'i128'",
                "a suffix such as 'u256' gives it a wider type",
            ),
        }
    }

    pub(super) fn float_literal(&self, written: FloatLiteral, expected: Expected<'a>, span: Span) -> Expr<'a> {
        let ty = match written.suffix {
            Some(suffix) => self.model.resolve_primitive(suffix),
            None => expected.map(Ty::non_null).filter(|ty| ty.is_float()).unwrap_or(Ty::F64),
        };
        let value = match ty.as_primitive() {
            Some(Primitive::F32) => Value::Float(written.as_f32.into()),
            Some(float) if float.is_emulated() => {
                let text = format!(
                    "{}{}",
                    if written.as_f64.is_sign_negative() { "-" } else { "" },
                    self.digits(written.digits, span)
                );
                Value::of_bits(
                    float,
                    larva_numbers::parse(float.kind(), &text).expect("the lexer has checked it"),
                    self.model.arena,
                )
            }
            _ => Value::Float(written.as_f64),
        };
        if written.suffix.is_some() { Expr::constant(value, ty, span) } else { literal(value, ty, span) }
    }

    pub(super) fn character_literal(&self, point: u32, expected: Expected<'a>, span: Span) -> Expr<'a> {
        let default = Ty::primitive(if point > 0xFFFF { Primitive::U32 } else { Primitive::U16 });
        match expected {
            Some(ty) if let Some(float) = ty.as_primitive().filter(|it| it.is_float()) => {
                literal(Value::Int(point.into()).cast(float, self.model.arena), ty, span)
            }
            _ => literal(
                Value::Int(point.into()),
                expected.filter(|&ty| holds(ty, point.into())).unwrap_or(default),
                span,
            ),
        }
    }

    /// An operator on two integer literals, computed in `ty`. A division by zero is left for run time.
    pub(super) fn fold(&self, op: BinaryOp, left: Expr<'a>, right: Expr<'a>, ty: Ty<'a>) -> Option<Expr<'a>> {
        if !left.is_literal() || !right.is_literal() || op.is_comparison() {
            return None;
        }
        let span = left.span.to(right.span);
        match evaluate::binary(
            op,
            [left.flexible_value()?, right.flexible_value()?],
            ty.as_primitive()?,
            span,
            self.model.arena,
        ) {
            Ok(value) => Some(literal(value, ty, span)),
            Err(Fault::Overflow(_)) => Some(self.does_not_fit(ty, span)),
            Err(_) => None,
        }
    }

    pub(super) fn does_not_fit(&self, ty: Ty<'a>, span: Span) -> Expr<'a> {
        let message = format!("the result does not fit '{}'", self.show(ty));
        let hint = "give a literal the suffix of a wider type, such as '1i64', or cast one to make the result wrap";
        if self.in_constant { self.fail(1092, span, message) } else { self.fail_with_hint(2028, span, message, hint) }
    }
}
