//! Number literals, which take the type that is expected of them, and the folding of operators on them.

use super::evaluate::{self, Fault};
use super::{Checker, Expected};
use crate::model::{Primitive, Ty, integer_range};
use crate::source::Span;
use crate::syntax::ast::{FloatLiteral, IntLiteral};
use crate::tree::{BinaryOp, Expr, ExprKind, Flavor, Value};

pub(super) fn holds(ty: Ty, value: i128) -> bool {
    ty.as_primitive().is_some_and(|primitive| primitive.is_integer() && integer_range(primitive).contains(&value))
}

fn literal<'a>(value: Value<'a>, ty: Ty<'a>, span: Span) -> Expr<'a> {
    Expr { kind: ExprKind::Constant(value, Flavor::Literal), ty, span }
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn integer_literal(&self, written: &IntLiteral, expected: Expected<'a>, span: Span) -> Expr<'a> {
        let magnitude = written.magnitude.and_then(|magnitude| i128::try_from(magnitude).ok());
        let value = magnitude.map(|magnitude| if written.is_negative { -magnitude } else { magnitude });
        if let Some(suffix) = written.suffix {
            return match (self.model.resolve_primitive(suffix, span), value) {
                (ty, _) if ty.is_error() => Expr::error(span),
                (ty, Some(value)) if holds(ty, value) => Expr::constant(Value::Int(value), ty, span),
                (ty, _) => self.fail(2028, span, format!("this number does not fit '{}'", self.show(ty))),
            };
        }
        if expected.is_some_and(Ty::is_float) {
            // The integer -0 is plain zero.
            let rounded = FloatLiteral { as_f32: written.as_f32 + 0.0, as_f64: written.as_f64 + 0.0, suffix: None };
            return self.float_literal(rounded, expected, span);
        }
        let Some(value) = value else { return self.fail(2028, span, "this number fits no integer type") };
        match expected.into_iter().chain([Ty::I32, Ty::I64, Ty::U64]).find(|&ty| holds(ty, value)) {
            Some(ty) => literal(Value::Int(value), ty, span),
            None if expected.is_some_and(Ty::is_error) => Expr::error(span),
            None => self.refuse(span, "numbers wider than 64 bits"),
        }
    }

    pub(super) fn float_literal(&self, written: FloatLiteral, expected: Expected<'a>, span: Span) -> Expr<'a> {
        let ty = match written.suffix {
            Some(suffix) => self.model.resolve_primitive(suffix, span),
            None => expected.map(Ty::non_null).filter(|ty| ty.is_float()).unwrap_or(Ty::F64),
        };
        let value = Value::Float(if ty == Ty::F32 { written.as_f32.into() } else { written.as_f64 });
        if written.suffix.is_some() { Expr::constant(value, ty, span) } else { literal(value, ty, span) }
    }

    pub(super) fn character_literal(&self, point: u32, expected: Expected<'a>, span: Span) -> Expr<'a> {
        let default = Ty::primitive(if point > 0xFFFF { Primitive::U32 } else { Primitive::U16 });
        match expected {
            Some(ty) if ty.is_float() => literal(Value::Float(point.into()), ty, span),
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
        match evaluate::integer_binary(
            op,
            left.flexible_integer()?,
            right.flexible_integer()?,
            ty.as_primitive()?,
            span,
        ) {
            Ok(value) => Some(literal(Value::Int(value), ty, span)),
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
