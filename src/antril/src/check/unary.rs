//! Prefix operators other than `++` and `--`.

use super::names::Meaning;
use super::{Checker, Expected, evaluate};
use crate::model::{Primitive, Role, Ty};
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{Expr, ExprKind, Flavor, UnaryOp};

impl<'a> Checker<'_, 'a> {
    pub(super) fn unary(
        &mut self,
        op: ast::UnaryOp,
        operand: &ast::Expr<'a>,
        expected: Expected<'a>,
        span: Span,
    ) -> Expr<'a> {
        type Applies = fn(Ty) -> bool;
        let is_signed = |ty: Ty| ty.is_float() || ty.as_primitive().is_some_and(Primitive::is_signed);
        let (symbol, built_in, applies, expected, code): (_, _, Applies, _, _) = match op {
            ast::UnaryOp::Negate => ("-", UnaryOp::Neg, is_signed, expected, 2063),
            ast::UnaryOp::Complement => {
                ("~", UnaryOp::Not, |ty| ty.is_integer(), expected.filter(|ty| !ty.is_float()), 2064)
            }
            ast::UnaryOp::Not => ("!", UnaryOp::Not, |ty| ty == Ty::BOOL, None, 2084),
            ast::UnaryOp::Deref => {
                let pointer = self.expression(operand, None);
                return self.dereference(pointer, span);
            }
            ast::UnaryOp::AddressOf | ast::UnaryOp::AddressOfMut => {
                let place = match self.meaning(operand) {
                    Meaning::Functions(group) => return self.function_address(&group, expected, span),
                    meaning => self.value_of(meaning, None, operand.span),
                };
                return self.address_of(place, op == ast::UnaryOp::AddressOfMut, expected, span);
            }
            _ => return self.await_expression(operand, span),
        };
        let value = self.expression(operand, self.expected_of_operand(operand, expected));
        if value.is_error() {
            value
        } else if self.model.is_always(value.ty, applies) {
            self.folded_unary(built_in, value, span)
        } else if op == ast::UnaryOp::Complement && self.model.role_of(value.ty) == Role::Flags {
            self.flag_complement(value)
        } else {
            self.checked_through_constraint(symbol, &[value], span)
                .or_else(|| self.user_operator(symbol, &[value], span))
                .unwrap_or_else(|| {
                    let message = format!("'{symbol}' does not apply to '{}'", self.show(value.ty));
                    match value.ty.is_integer() && op == ast::UnaryOp::Negate {
                        true => self.fail_with_hint(
                            code,
                            span,
                            message,
                            "it is unsigned: cast it, or write '0 - x' to wrap",
                        ),
                        false => self.fail(code, span, message),
                    }
                })
        }
    }

    fn folded_unary(&mut self, op: UnaryOp, operand: Expr<'a>, span: Span) -> Expr<'a> {
        let (ExprKind::Constant(value, flavor), Some(primitive)) = (operand.kind, operand.ty.as_primitive()) else {
            return self.arithmetic_unary(op, operand);
        };
        match evaluate::unary(op, value, primitive, span, self.model.arena) {
            Ok(value) => Expr { kind: ExprKind::Constant(value, flavor), ..operand },
            Err(_) if flavor == Flavor::Literal => self.does_not_fit(operand.ty, span),
            Err(_) => self.arithmetic_unary(op, operand),
        }
    }

    pub(super) fn primitive_unary(&self, op: UnaryOp, operand: Expr<'a>) -> Expr<'a> {
        Expr { kind: ExprKind::Unary(op, self.alloc(operand)), ..operand }
    }

    pub(super) fn not(&self, condition: Expr<'a>) -> Expr<'a> {
        self.primitive_unary(UnaryOp::Not, condition)
    }

    pub(super) fn not_if(&self, is_negated: bool, condition: Expr<'a>) -> Expr<'a> {
        if is_negated { self.not(condition) } else { condition }
    }
}
