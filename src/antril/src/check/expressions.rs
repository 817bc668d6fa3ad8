//! The kinds of expression, and `new`.

use super::calls::{Argument, arguments};
use super::{Checker, Expected};
use crate::model::{Ty, TyKind, TypeKind};
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{Callee, Expr, ExprKind, Flavor, Value};

impl<'a> Checker<'_, 'a> {
    /// An expression of any type, `void` included.
    pub(super) fn expression(&mut self, syntax: &ast::Expr<'a>, expected: Expected<'a>) -> Expr<'a> {
        use ast::ExprKind as Syntax;
        let span = syntax.span;
        let literal = |value, ty| Expr { kind: ExprKind::Constant(value, Flavor::Literal), ty, span };
        let checked = match syntax.kind {
            Syntax::Int(written) => self.integer_literal(written, expected, span),
            Syntax::Float(written) => self.float_literal(written, expected, span),
            Syntax::Char(point) => self.character_literal(point, expected, span),
            Syntax::Str(text) => literal(Value::Str(text), self.model.known().str),
            Syntax::Bool(value) => literal(Value::Bool(value), Ty::BOOL),
            Syntax::Null => Expr::zero(Ty::NULL, span),
            Syntax::Interpolated(pieces) => self.interpolation(pieces, expected, span),
            Syntax::Name { .. } | Syntax::Member(_) | Syntax::Primitive(_) | Syntax::Index { .. } => {
                let meaning = self.meaning(syntax);
                self.value_of(meaning, expected, span)
            }
            Syntax::Paren(operand) => self.expression(operand, expected),
            Syntax::Checked { is_checked, operand } => {
                self.with_checking(is_checked, |this| this.expression(operand, expected))
            }
            Syntax::Array(items) => self.array_literal(items, expected, span),
            Syntax::New { ty, args } => self.new_object(ty, &arguments(args), span),
            Syntax::NewArray { element, lengths } => self.new_array(element, lengths, span),
            Syntax::Lambda(lambda) => self.lambda_as(lambda, expected, span),
            Syntax::SizeOf(ty) => self.size_of(self.model.resolve_type(self.scope, ty), span),
            Syntax::Default(ty) => Expr::zero(self.model.resolve_type(self.scope, ty), span),
            Syntax::Call { callee, args } => self.call(callee, &arguments(args), expected, span),
            Syntax::Assign { .. } | Syntax::Unary { .. } => match (self.try_update(syntax, false), syntax.kind) {
                (None, Syntax::Unary { op, operand }) => self.unary(op, operand, expected, span),
                (update, _) => update.expect("every assignment is an update"),
            },
            Syntax::Cast { ty, operand } => self.cast(ty, operand, span),
            Syntax::Binary { first, rest } => self.operator_chain(first, rest, expected),
            Syntax::Coalesce(operands) => self.coalesce(operands, span),
            Syntax::Is { operand, pattern } => self.is_expression(operand, pattern),
            Syntax::As { operand, ty } => self.as_expression(operand, ty, span),
            Syntax::Switch { subject, arms } => self.switch_expression(subject, arms, expected, span),
            Syntax::Conditional { arms, otherwise } => self.conditional(arms, otherwise, expected, span),
            Syntax::Range(_) => self.fail(2073, span, "a range belongs in the head of a loop or in a pattern"),
            Syntax::Tuple(items) => self.tuple(items, expected, span),
            Syntax::With { target, fields } => self.changed_copy(target, fields, span),
            Syntax::TypeOf(ty) => self.type_object(self.model.resolve_any(self.scope, ty), span),
            Syntax::NameOfType(ty) => self.name_of_type(ty, span),
            Syntax::NameOfExpr(operand) => self.name_of_expression(operand, span),
            Syntax::Effect(_) => self.refuse(span, "'effect' blocks"),
            Syntax::Resource(_) => self.refuse(span, "embedded resources"),
            Syntax::DeclBits => self.collective_bits(true, span),
            Syntax::AllBits => self.collective_bits(false, span),
        };
        if self.model.check_size(checked.ty, span) { Expr { span, ..checked } } else { Expr::error(span) }
    }

    /// An expression whose value can be kept in a variable of its own type.
    pub(super) fn value(&mut self, syntax: &ast::Expr<'a>, expected: Expected<'a>) -> Expr<'a> {
        match self.expression(syntax, expected) {
            value if value.ty == Ty::VOID => self.fail(2084, value.span, "this gives no value"),
            value if value.ty == Ty::NULL => self.fail(2079, value.span, "'null' has no type of its own here"),
            value => value,
        }
    }

    pub(super) fn expression_as(&mut self, syntax: &ast::Expr<'a>, ty: Ty<'a>) -> Expr<'a> {
        let value = self.expression(syntax, Some(ty));
        self.coerce(value, ty)
    }

    pub(super) fn condition(&mut self, syntax: &ast::Expr<'a>) -> Expr<'a> {
        let value = self.expression(syntax, None);
        self.coerce(value, Ty::BOOL)
    }

    pub(super) fn size_of(&self, ty: Ty<'a>, span: Span) -> Expr<'a> {
        match ty.as_primitive() {
            Some(primitive) => Expr::constant(Value::Int(primitive.bytes().into()), Ty::U64, span),
            None => Expr { kind: ExprKind::SizeOf(ty), ty: Ty::U64, span },
        }
    }

    fn new_object(&mut self, syntax: &ast::Type<'a>, args: &[Argument<'a>], span: Span) -> Expr<'a> {
        let ty = self.model.resolve_any(self.scope, syntax);
        let complain =
            |code, what| self.model.error(code, span, format!("'new' cannot make '{}', {what}", self.show(ty)));
        match (ty.kind(), self.model.kind_of(ty)) {
            (TyKind::Error, _) => {}
            (TyKind::Param(id, _), _) => {
                let mut promised = self.model.params[id].constructors.iter();
                if let Some(params) = promised.find(|params| params.len() == args.len()) {
                    let args: Vec<_> = args.iter().zip(*params).map(|(&arg, &ty)| self.argument_as(arg, ty)).collect();
                    return self.call_node(Callee::Required("new"), None, &args, ty, span);
                }
                complain(2092, "as no constraint promises such a constructor");
            }
            (TyKind::Primitive(_), _) | (_, Some(TypeKind::Class | TypeKind::Value)) => {
                return self.construct(ty, None, args, span);
            }
            (_, Some(TypeKind::StaticClass)) => complain(2060, "which is a static class"),
            (_, Some(TypeKind::AbstractClass)) => complain(2061, "which is a base class"),
            (_, Some(TypeKind::Interface)) => complain(2061, "which is an interface"),
            _ => complain(2059, "which has no constructors"),
        }
        self.discard(args, span)
    }
}
