//! Which expressions can be written to, and what writing to them tells about variables and about `this`.

use super::Checker;
use crate::model::{FieldId, FunctionBody, FunctionId, Ty, TyKind};
use crate::source::Span;
use crate::tree::{Expr, ExprKind, LocalId, ReadonlyCall};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Writability {
    Writable,
    ReadonlyField(FieldId),
    SharedReference,
    Constant,
    /// It is no place, or a part of something that is none.
    Temporary,
}

impl<'a> Checker<'_, 'a> {
    /// What `place` is stored inside of, if it is a part of a value.
    fn container(&self, place: &Expr<'a>) -> Option<&'a Expr<'a>> {
        match place.kind {
            ExprKind::Field(object, _) if self.model.is_value(object.ty) => Some(object),
            ExprKind::Index(array, _) if matches!(array.ty.kind(), TyKind::Inline { .. }) => Some(array),
            _ => None,
        }
    }

    /// The variable that `place` is, or is stored inside of.
    fn root(&self, place: &Expr<'a>) -> Option<LocalId> {
        match place.kind {
            ExprKind::Local(id) => Some(id),
            _ => self.root(self.container(place)?),
        }
    }

    pub(super) fn writability(&self, place: &Expr<'a>) -> Writability {
        match place.kind {
            ExprKind::Static(id, _) if self.model.fields[id].is_constant => Writability::Constant,
            ExprKind::Local(id) if self.locals[id].is_constant => Writability::Constant,
            ExprKind::Static(id, _) | ExprKind::Field(_, id) if self.is_frozen(id) => Writability::ReadonlyField(id),
            ExprKind::Deref(reference) if matches!(reference.ty.kind(), TyKind::Reference { is_mut: false, .. }) => {
                Writability::SharedReference
            }
            // An object is not its own variable, and a primitive's methods get a copy.
            ExprKind::Local(id)
                if Some(id) == self.this && (place.ty.as_named().is_none() || !self.model.is_value(place.ty)) =>
            {
                Writability::Temporary
            }
            ExprKind::Local(_)
            | ExprKind::Static(..)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Deref(_) => {
                self.container(place).map_or(Writability::Writable, |container| self.writability(container))
            }
            ExprKind::Constant(..) if !place.is_literal() => Writability::Constant,
            _ => Writability::Temporary,
        }
    }

    /// Whether a field is readonly, and this is not one of its type's constructors.
    fn is_frozen(&self, id: FieldId) -> bool {
        let field = &self.model.fields[id];
        let constructs = self.function.map(|id| &self.model.functions[id]).is_some_and(|function| {
            let is_constructor = matches!(
                function.body,
                FunctionBody::Constructor(_) | FunctionBody::FieldInitializers | FunctionBody::StaticInitializers(_)
            );
            is_constructor && function.owner == field.owner && function.is_static == field.is_static
        });
        field.is_readonly && !(constructs && self.frames.len() == 1)
    }

    /// Reports a place that cannot be written. `code` is for what is no place at all.
    pub(super) fn check_writable(&self, place: &Expr<'a>, code: u16) -> bool {
        let (model, span) = (self.model, place.span);
        match self.writability(place) {
            _ if place.is_error() => {}
            Writability::Writable => return true,
            Writability::ReadonlyField(id) => {
                let message =
                    format!("'{}' is readonly: only a constructor of its type may change it", model.fields[id].name);
                model.error(2070, span, message);
            }
            Writability::SharedReference => {
                model.error_with_hint(2070, span, "a '&' reference is read-only", "make it '&mut'")
            }
            Writability::Constant => model.error(2140, span, "a constant cannot be changed"),
            Writability::Temporary if self.container(place).is_some() => {
                let hint = "copy the value into a variable, change that, and store it back";
                model.error_with_hint(
                    code,
                    span,
                    "this is a part of a temporary copy, so the change would be lost",
                    hint,
                );
            }
            Writability::Temporary => model.error(code, span, "this is not a variable, a field or an element"),
        }
        false
    }

    /// Notes that `place` may change: with `is_volatile`, in the middle of an expression.
    pub(super) fn note_write(&mut self, place: &Expr<'a>, is_volatile: bool) {
        self.writes_this |= self.touch(place, is_volatile);
    }

    /// Marks the variable that holds `place` as one that changes, and says whether that is `this`.
    fn touch(&mut self, place: &Expr<'a>, is_volatile: bool) -> bool {
        let Some(id) = self.root(place) else { return false };
        self.locals[id].is_assigned = true;
        self.locals[id].is_volatile |= is_volatile;
        Some(id) == self.this
    }

    /// Notes a call that gets `receiver` by reference. `method` is unknown behind a constraint.
    pub(super) fn note_call(&mut self, receiver: &Expr<'a>, method: Option<FunctionId>, span: Span) {
        let is_this = self.touch(receiver, true);
        let Some(method) = method else { return };
        match self.writability(receiver) {
            Writability::Temporary => {}
            Writability::Writable => self.calls_on_this.extend(is_this.then_some(method)),
            frozen => {
                self.calls_on_readonly.push(ReadonlyCall { method, span, is_constant: frozen == Writability::Constant })
            }
        }
    }

    /// `&operand` or `&mut operand`.
    pub(super) fn address_of(
        &mut self,
        place: Expr<'a>,
        is_mut: bool,
        expected: Option<Ty<'a>>,
        span: Span,
    ) -> Expr<'a> {
        let wants = |test: fn(TyKind) -> bool| expected.is_some_and(|ty| test(ty.kind()));
        let wants_reference = wants(|kind| matches!(kind, TyKind::Reference { .. }));
        let is_pointer =
            wants(|kind| matches!(kind, TyKind::Pointer(_))) || self.is_unsafe && !is_mut && !wants_reference;
        let is_place = !matches!(self.writability(&place), Writability::Temporary)
            && !matches!(place.kind, ExprKind::Constant(..));
        if place.is_error() || (is_mut || !is_place) && !self.check_writable(&place, 2068) {
            return Expr::error(span);
        }
        if is_pointer {
            self.require_unsafe(2067, span, "taking an address");
        }
        // What a shared reference leads to may still change by other means while it lives.
        let is_this = self.touch(&place, true);
        self.writes_this |= is_this && (is_mut || is_pointer);
        let kind = if is_pointer { TyKind::Pointer(place.ty) } else { TyKind::Reference { target: place.ty, is_mut } };
        Expr { kind: ExprKind::AddressOf(self.alloc(place)), ty: self.model.tys.intern(kind), span }
    }

    pub(super) fn dereference(&self, pointer: Expr<'a>, span: Span) -> Expr<'a> {
        match pointer.ty.pointee() {
            _ if pointer.is_error() => pointer,
            Some(target) => {
                self.require_unsafe(2067, span, "following a pointer");
                Expr { kind: ExprKind::Deref(self.alloc(pointer)), ty: target, span }
            }
            None => self.fail(2066, span, format!("'{}' does not point to a value", self.show(pointer.ty))),
        }
    }

    pub(super) fn offset(&self, pointer: Expr<'a>, count: Expr<'a>) -> Expr<'a> {
        Expr { kind: ExprKind::Offset(self.alloc(pointer), self.alloc(self.cast_number(count, Ty::I64))), ..pointer }
    }
}
