//! Casts, and the run-time type tests behind `is` and `as`.

use super::Checker;
use super::calls::Receiver;
use crate::model::{FunctionKind, Ty, TyKind, Word};
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{Arm, Conversion, Expr, ExprKind};

/// Whether a value has a type, and the value as that type once it is known to.
pub(super) struct TypeTest<'a> {
    pub condition: Expr<'a>,
    pub value: Expr<'a>,
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn cast(&mut self, ty: &ast::Type<'a>, operand: &ast::Expr<'a>, span: Span) -> Expr<'a> {
        let target = self.model.resolve_type(self.scope, ty);
        let value = self.expression(operand, Some(target));
        if let Some(cast) = self.try_cast(value, target, span) {
            return cast;
        }
        let message = format!("'{}' cannot be cast to '{}'", self.show(value.ty), self.show(target));
        if self.model.is_object(value.ty.non_null()) && self.model.is_object(target.non_null()) {
            self.fail(2088, span, format!("{message}: nothing is both"))
        } else if value.ty == Ty::BOOL && target.is_number() {
            self.fail_with_hint(2084, span, message, "write 'b ? 1 : 0'")
        } else {
            self.fail(2084, span, message)
        }
    }

    fn is_castable_number(&self, ty: Ty<'a>) -> bool {
        self.model.is_always(ty, Ty::is_number) || self.model.has_word(ty, Word::Number)
    }

    fn try_cast(&mut self, value: Expr<'a>, target: Ty<'a>, span: Span) -> Option<Expr<'a>> {
        let (model, from) = (self.model, value.ty);
        let is_integral = |ty| model.is_always(ty, Ty::is_integer) || model.enum_base(ty).is_some();
        let is_address = |ty: Ty| ty.is_integer() || ty.as_pointer().is_some();
        if self.is_castable_number(from) && self.is_castable_number(target) {
            return Some(self.written_cast(value, target));
        } else if self.converts(&value, target) {
            return Some(self.convert(value, target));
        } else if is_integral(from) && is_integral(target) {
            return Some(self.cast_integral(value, target));
        } else if is_address(from) && is_address(target) {
            self.require_unsafe(2083, span, "a cast of a pointer");
            return Some(self.converted(Conversion::Cast, value, target));
        } else if let Some(declared) = self.declared_conversion(value, target, span) {
            return Some(declared);
        }

        let is_unboxing = model.is_object(from.non_null()) && self.may_be(from.non_null(), target.non_null());
        match (from.kind(), target.kind()) {
            (TyKind::Nullable(inner), _) if inner == target => Some(self.unwrap(value)),
            (TyKind::Nullable(_), TyKind::Nullable(_)) if is_unboxing => {
                Some(self.converted(Conversion::FromObject, value, target))
            }
            (TyKind::Nullable(_), TyKind::Nullable(_)) => None,
            (TyKind::Nullable(_), _) => self.try_cast(self.unwrap(value), target, span),
            (_, TyKind::Nullable(inner)) => self.try_cast(value, inner, span).map(|cast| self.convert(cast, target)),
            (TyKind::Param(..), _) if model.is_object(target) => {
                Some(self.converted(Conversion::FromObject, self.convert(value, model.known().any), target))
            }
            _ => is_unboxing.then(|| self.converted(Conversion::FromObject, value, target)),
        }
    }

    /// A cast among integers and enums.
    fn cast_integral(&self, value: Expr<'a>, target: Ty<'a>) -> Expr<'a> {
        let base = self.model.enum_base(target).map(Ty::primitive);
        let number = self.written_cast(self.enum_to_integer(value), base.unwrap_or(target));
        match number.kind {
            _ if base.is_none() => number,
            ExprKind::Constant(..) => Expr { ty: target, ..number },
            _ => self.converted(Conversion::IntegerToEnum, number, target),
        }
    }

    fn declared_conversion(&mut self, value: Expr<'a>, target: Ty<'a>, span: Span) -> Option<Expr<'a>> {
        let model = self.model;
        let mut candidates = self.declared_operators("()", &[value.ty, target]);
        candidates.retain(|&method| {
            model.functions[method.function].kind == FunctionKind::Conversion && model.result_of(method) == target
        });
        let chosen = self.choose_operator(&candidates, &[value], span)?;
        Some(chosen.map_or(Expr::error(span), |chosen| self.build_call(&chosen, Receiver::Implicit, span)))
    }

    /// Whether what is declared as the class, interface or type parameter `ty` could turn out to be a `target`.
    pub(super) fn may_be(&self, ty: Ty<'a>, target: Ty<'a>) -> bool {
        let model = self.model;
        let is_open = |class: Ty<'a>| class.as_named().is_some_and(|(id, _)| !model.types[id].is_final);
        // Instances that mention type parameters may coincide later, so they are compared by their declarations.
        let is_a = |sub: Ty<'a>, sup: Ty<'a>| {
            let is_generic = sub.mentions_params_from(0) || sup.mentions_params_from(0);
            let mut supertypes = model.member_owners(sub).into_iter().chain(model.interfaces(sub));
            model.is_a(sub, sup) || is_generic && supertypes.any(|it| model.definition(it) == model.definition(sup))
        };
        match target.kind() {
            TyKind::Param(..) => true,
            _ if ty.as_param().is_some() => true,
            TyKind::Function(..) | TyKind::Pointer(_) => ty == model.known().any,
            _ if model.is_value(target) => ty == model.known().any || is_a(target, ty),
            _ if !model.is_object(target) => false,
            _ if is_a(target, ty) || is_a(ty, target) => true,
            _ => model.is_interface(ty) && is_open(target) || model.is_interface(target) && is_open(ty),
        }
    }

    /// `subject` is read more than once. `None` if the test can never hold.
    pub(super) fn type_test(&self, subject: Expr<'a>, target: Ty<'a>) -> Option<TypeTest<'a>> {
        let (model, span, known) = (self.model, subject.span, subject.ty.non_null());
        if subject.is_error() || target.is_error() {
            return Some(TypeTest { condition: Expr::boolean(true, span), value: Expr::error(span) });
        }
        let contents = self.unwrap(subject);
        let is_upcast = model.is_object(target) && known.as_param().is_none() && self.converts(&contents, target);
        if known == target || is_upcast {
            let may_be_null = subject.ty != known || model.is_object(known);
            let condition = if may_be_null { self.not(self.is_null(subject)) } else { Expr::boolean(true, span) };
            return Some(TypeTest { condition, value: self.convert(contents, target) });
        }
        let object = if model.is_object(known) {
            self.may_be(known, target).then_some(subject)?
        } else if known.as_param().is_some() || target.as_param().is_some() {
            self.converted(Conversion::ToObject, subject, model.tys.nullable(model.known().any))
        } else {
            return None;
        };
        let conversion = if model.is_object(target) { Conversion::Retype } else { Conversion::FromObject };
        Some(TypeTest {
            condition: Expr { kind: ExprKind::IsInstance(self.alloc(object), target), ty: Ty::BOOL, span },
            value: self.converted(conversion, object, target),
        })
    }

    pub(super) fn as_expression(&mut self, operand: &ast::Expr<'a>, ty: &ast::Type<'a>, span: Span) -> Expr<'a> {
        let (model, value, mut steps) = (self.model, self.value(operand, None), Vec::new());
        let target = model.resolve_type(self.scope, ty).non_null();
        if value.is_error() || target.is_error() {
            return Expr::error(span);
        }
        let (from, to) = (self.show(value.ty), self.show(target));
        if let Some(other) =
            [target, value.ty.non_null()].into_iter().find(|&ty| !model.is_object(ty) && ty.as_param().is_none())
        {
            let message = format!("'as' works on classes and interfaces, not on '{}'", self.show(other));
            return self.fail_with_hint(2089, span, message, format!("write 'is {to} x' or the cast '({to})'"));
        }
        let subject = self.remember(value, &mut steps);
        let Some(test) = self.type_test(subject, target) else {
            return self.fail(2089, span, format!("'{from}' is never '{to}'"));
        };
        let ty = model.tys.nullable(target);
        let arms = self.slice(&[Arm { condition: test.condition, body: self.convert(test.value, ty) }]);
        self.sequence(&steps, Expr { kind: ExprKind::Choice(arms, self.alloc(Expr::zero(ty, span))), ty, span })
    }
}
