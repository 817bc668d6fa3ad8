//! Implicit conversions, and what each costs an overload.

use super::Checker;
use super::literals::holds;
use crate::model::{Primitive, Ty, TyKind, Word};
use crate::tree::{Conversion, Expr, ExprKind, Flavor, Value};

impl<'a> Checker<'_, 'a> {
    /// `None` if there is no implicit conversion.
    pub(super) fn cost(&self, value: &Expr<'a>, target: Ty<'a>) -> Option<u32> {
        if value.ty == target || value.is_error() || target.is_error() {
            return Some(0);
        }
        match (value.ty.kind(), target.kind()) {
            (TyKind::Void, _) => None,
            (TyKind::Null, TyKind::Nullable(_) | TyKind::Pointer(_)) => Some(4),
            (TyKind::Null, _) => None,
            (TyKind::Nullable(from), TyKind::Nullable(to)) if value.ty != to => self.upcast_cost(from, to),
            (_, TyKind::Nullable(inner)) => Some(self.cost(value, inner)? + 4),
            (TyKind::Reference { target: from, .. }, TyKind::Reference { target: to, is_mut: false }) => {
                (from == to).then_some(4)
            }
            (_, TyKind::Reference { .. }) => self.cost(passed_on(value)?, target),
            (TyKind::Pointer(_), TyKind::Pointer(to)) => (to == Ty::VOID).then_some(4),
            (_, TyKind::Param(..)) => self.fits_every_choice(value, target).then_some(8),
            (TyKind::Primitive(from), TyKind::Primitive(to)) => {
                let as_constant = value.flexible_value().and_then(|value| constant_cost(value, to));
                as_constant.or_else(|| widening_cost(from, to))
            }
            _ => self.upcast_cost(value.ty, target).or_else(|| self.boxing_cost(value.ty, target)),
        }
    }

    pub(super) fn converts(&self, value: &Expr<'a>, target: Ty<'a>) -> bool {
        self.cost(value, target).is_some()
    }

    /// Whether a constant is a value of a type parameter, whatever that turns out to be.
    fn fits_every_choice(&self, value: &Expr<'a>, param: Ty<'a>) -> bool {
        match (value.kind, value.flexible_integer()) {
            (_, Some(0..=127)) if self.model.has_word(param, Word::Number) => true,
            (_, Some(value)) => self.model.is_always(param, |choice| choice.is_float() || holds(choice, value)),
            (ExprKind::Constant(Value::Float(_), Flavor::Literal), _) => self.model.is_always(param, Ty::is_float),
            _ => false,
        }
    }

    fn upcast_cost(&self, from: Ty<'a>, to: Ty<'a>) -> Option<u32> {
        let model = self.model;
        if !model.is_object(from) || !model.is_object(to) {
            None
        } else if model.is_class(from) && model.is_class(to) {
            model.ancestors(from).position(|ancestor| ancestor == to).map(|steps| 4 * (steps as u32 + 1))
        } else {
            model.is_a(from, to).then_some(4)
        }
    }

    fn boxing_cost(&self, from: Ty<'a>, to: Ty<'a>) -> Option<u32> {
        let (model, to_any) = (self.model, to == self.model.known().any);
        match from.kind() {
            TyKind::Param(..) if to_any => Some(8),
            TyKind::Param(..) => (model.is_object(to) && model.is_a(from, to)).then_some(4),
            TyKind::Function(..) | TyKind::Pointer(_) => to_any.then_some(12),
            _ if !model.is_value(from) => None,
            _ if to_any => Some(36),
            _ => (model.is_interface(to) && model.is_a(from, to)).then_some(8),
        }
    }

    /// Converts implicitly, or reports why it cannot.
    pub(super) fn coerce(&self, value: Expr<'a>, target: Ty<'a>) -> Expr<'a> {
        if self.converts(&value, target) {
            return self.convert(value, target);
        }
        let (from, to) = (self.show(value.ty), self.show(target));
        let message = match value.flexible_integer() {
            Some(number) if target.non_null().is_integer() => format!("{number} does not fit '{to}'"),
            _ if value.ty == Ty::VOID => format!("this gives no value, but '{to}' is needed"),
            _ => format!("'{from}' does not convert to '{to}'"),
        };
        let hint = match target.kind() {
            _ if value.ty == Ty::NULL => format!("only a nullable type, such as '{to}?', holds null"),
            _ if value.ty.as_nullable() == Some(target) => format!("open it with 'is {to} x', '??' or '({to})'"),
            TyKind::Reference { is_mut, .. } => format!("pass a variable as '&{}x'", if is_mut { "mut " } else { "" }),
            TyKind::Primitive(Primitive::Bool) if value.ty.is_number() => "compare it: 'x != 0'".into(),
            _ if value.ty.is_number() && target.is_number() || self.upcast_cost(target, value.ty).is_some() => {
                format!("write the cast '({to})'")
            }
            _ => return self.fail(2084, value.span, message),
        };
        self.fail_with_hint(2084, value.span, message, hint)
    }

    /// Makes an implicit conversion that is known to exist.
    pub(super) fn convert(&self, value: Expr<'a>, target: Ty<'a>) -> Expr<'a> {
        let model = self.model;
        match (value.ty.kind(), target.kind()) {
            _ if value.ty == target => value,
            (TyKind::Error, _) | (_, TyKind::Error) => Expr::error(value.span),
            (TyKind::Null, _) => Expr::zero(target, value.span),
            (TyKind::Nullable(_), TyKind::Nullable(to)) if value.ty != to => {
                self.converted(Conversion::Retype, value, target)
            }
            (_, TyKind::Nullable(inner)) => self.converted(Conversion::Wrap, self.convert(value, inner), target),
            (_, TyKind::Reference { .. }) => Expr { ty: target, ..*passed_on(&value).unwrap_or(&value) },
            (_, TyKind::Primitive(_) | TyKind::Param(..) | TyKind::Pointer(_)) => self.cast_number(value, target),
            _ if model.is_object(value.ty) => self.converted(Conversion::Retype, value, target),
            _ if model.is_class(target) && target != model.known().any => self.converted(
                Conversion::Retype,
                self.converted(Conversion::ToObject, value, model.known().any),
                target,
            ),
            _ => self.converted(Conversion::ToObject, value, target),
        }
    }

    /// A cast among numbers or pointers. A constant stays one, but of a fixed type.
    pub(super) fn cast_number(&self, value: Expr<'a>, target: Ty<'a>) -> Expr<'a> {
        match (value.kind, target.kind()) {
            (ExprKind::Constant(constant, _), TyKind::Primitive(primitive)) if value.ty.as_primitive().is_some() => {
                Expr::constant(constant.cast(primitive, self.model.arena), target, value.span)
            }
            _ if value.ty == target => value,
            _ => self.converted(Conversion::Cast, value, target),
        }
    }

    /// An enum as its number; anything else as it is.
    pub(super) fn enum_to_integer(&self, value: Expr<'a>) -> Expr<'a> {
        match (self.model.enum_base(value.ty).map(Ty::primitive), value.kind) {
            (None, _) => value,
            (Some(base), ExprKind::Constant(constant, _)) => Expr::constant(constant, base, value.span),
            (Some(base), _) => self.converted(Conversion::EnumToInteger, value, base),
        }
    }

    /// The contents of a nullable, with a panic on null; anything else as it is.
    pub(super) fn unwrap(&self, value: Expr<'a>) -> Expr<'a> {
        value.ty.as_nullable().map_or(value, |inner| self.converted(Conversion::Unwrap, value, inner))
    }

    pub(super) fn is_null(&self, value: Expr<'a>) -> Expr<'a> {
        Expr { kind: ExprKind::IsNull(self.alloc(value)), ty: Ty::BOOL, span: value.span }
    }
}

/// The reference behind a variable of a reference type, which may be passed on as it is.
fn passed_on<'e, 'a>(value: &'e Expr<'a>) -> Option<&'e Expr<'a>> {
    match value.kind {
        ExprKind::Deref(reference) if matches!(reference.ty.kind(), TyKind::Reference { .. }) => Some(reference),
        _ => None,
    }
}

fn constant_cost(value: Value, to: Primitive) -> Option<u32> {
    match to {
        Primitive::F64 => Some(16),
        Primitive::F32 => Some(20),
        Primitive::F16 => Some(24),
        Primitive::F128 => Some(28),
        Primitive::F256 => Some(36),
        _ if !value.fits(to) => None,
        Primitive::I32 => Some(4),
        _ => Some(if to.is_signed() { 8 } else { 12 } + width_cost(to)),
    }
}

fn width_cost(to: Primitive) -> u32 {
    match to.bytes() {
        16 => 12,
        32 => 20,
        _ => 0,
    }
}

fn widening_cost(from: Primitive, to: Primitive) -> Option<u32> {
    if from.is_integer() && to.is_float() {
        return (!from.is_wide()).then_some(8);
    }
    let keeps_sign = from.is_integer() && to.is_integer() && (to.is_signed() || !from.is_signed());
    let is_wider = to.bytes() > from.bytes() && (keeps_sign || from.is_float() && to.is_float());
    is_wider.then(|| 4 + ((to.bytes() / from.bytes()).ilog2() - 1).min(3) + width_cost(to))
}
