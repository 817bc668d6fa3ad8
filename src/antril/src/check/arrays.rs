//! Array literals, `new T[n]`, and rectangular arrays.

use super::calls::Argument;
use super::{Checker, Expected};
use crate::model::{Role, Ty, TyKind};
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{BinaryOp, Expr, ExprKind, Step, Value};

impl<'a> Checker<'_, 'a> {
    pub(super) fn array_of(&self, items: &[Expr<'a>], element: Ty<'a>, span: Span) -> Expr<'a> {
        Expr { kind: ExprKind::ArrayOf(self.slice(items)), ty: self.model.tys.array(element), span }
    }

    pub(super) fn array_literal(&mut self, syntax: &[ast::Expr<'a>], expected: Expected<'a>, span: Span) -> Expr<'a> {
        let (mut items, expected) = (Vec::new(), expected.map(Ty::non_null));
        let element = match (expected.map(Ty::kind), syntax.first()) {
            (Some(TyKind::Array(element)), _) => element,
            (Some(TyKind::Error), _) => Ty::ERROR,
            _ if let Some(ty) = expected
                && let Role::Rectangular(rank) = self.model.role_of(ty) =>
            {
                return self.rectangular_literal(syntax, ty, rank, span);
            }
            (_, Some(first)) => {
                items.push(self.value(first, None));
                items[0].ty
            }
            (_, None) => return self.fail_with_hint(2093, span, "'[]' has no element type here", "write 'new T[0]'"),
        };
        for item in &syntax[items.len()..] {
            items.push(self.expression_as(item, element));
        }
        self.array_of(&items, element, span)
    }

    pub(super) fn new_array(&mut self, syntax: &ast::Type<'a>, lengths: &[ast::Expr<'a>], span: Span) -> Expr<'a> {
        let element = self.model.resolve_type(self.scope, syntax);
        let lengths: Vec<_> = lengths.iter().map(|length| self.expression_as(length, Ty::I32)).collect();
        // `new T[n][]` exists to be filled row by row, so its rows may start unset.
        if !self.model.has_zero(element) && !matches!(element.kind(), TyKind::Array(_)) {
            let name = self.show(element);
            let message = format!("a new array starts with zeros, and '{name}' has none");
            self.model.error_with_hint(2022, span, message, format!("write 'new {name}?[n]', or use a 'List<{name}>'"));
        }
        match lengths[..] {
            [length] => Expr { kind: ExprKind::NewArray(self.alloc(length)), ty: self.model.tys.array(element), span },
            _ => self.new_rectangular(self.model.rectangular(element, lengths.len(), span), &lengths, span),
        }
    }

    fn new_rectangular(&mut self, ty: Ty<'a>, lengths: &[Expr<'a>], span: Span) -> Expr<'a> {
        self.construct(ty, None, &lengths.iter().copied().map(Argument::Checked).collect::<Vec<_>>(), span)
    }

    fn rectangular_literal(&mut self, syntax: &[ast::Expr<'a>], ty: Ty<'a>, rank: usize, span: Span) -> Expr<'a> {
        let number = |number: usize| Expr::constant(Value::Int(number as i128), Ty::I32, span);
        let (mut items, mut lengths): (Vec<_>, _) = (syntax.iter().collect(), vec![number(syntax.len())]);
        while lengths.len() < rank {
            let (mut length, mut inner) = (None, Vec::new());
            for item in items {
                match item.kind {
                    ast::ExprKind::Array(row) if *length.get_or_insert(row.len()) == row.len() => inner.extend(row),
                    _ => {
                        return self.fail(
                            2043,
                            item.span,
                            format!("the rows of a '{}' are '[...]', all of one length", self.show(ty)),
                        );
                    }
                }
            }
            items = inner;
            lengths.push(number(length.unwrap_or(0)));
        }
        let (array, mut steps) = (self.new_rectangular(ty, &lengths, span), Vec::new());
        let array = self.remember(array, &mut steps);
        let elements = self.rectangular_items(array).expect("it is rectangular");
        for (position, item) in items.into_iter().enumerate() {
            let value = self.expression_as(item, ty.args()[0]);
            steps.push(Step::Do(self.assign(self.element(elements, number(position), item.span), value)));
        }
        self.sequence(&steps, array)
    }

    /// The trailing array of a rectangular one.
    pub(super) fn rectangular_items(&self, array: Expr<'a>) -> Option<Expr<'a>> {
        let Role::Rectangular(rank) = self.model.role_of(array.ty) else { return None };
        Some(self.field(
            Some(array),
            self.model.types[self.model.definition(array.ty)?].fields[rank],
            array.ty,
            array.span,
        ))
    }

    /// `array[i, j]`, as a place.
    pub(super) fn rectangular_element(
        &mut self,
        array: Expr<'a>,
        rank: usize,
        indices: &[ast::Expr<'a>],
        span: Span,
    ) -> Expr<'a> {
        if indices.len() != rank {
            return self.fail(
                2043,
                span,
                format!("'{}' takes {rank} indices, not {}", self.show(array.ty), indices.len()),
            );
        }
        let (model, mut steps) = (self.model, Vec::new());
        let array = self.remember(array, &mut steps);
        let mut checked = Vec::new();
        for syntax in indices {
            let index = self.expression(syntax, Some(Ty::I32));
            let index = self.index_value(index);
            let index = match index.ty.as_primitive() {
                Some(primitive) if primitive.is_wide() => {
                    self.helper(("Checked", "Saturate"), &[index.ty], &[index], span)
                }
                Some(_) => self.cast_number(index, Ty::I64),
                None => return Expr::error(span),
            };
            checked.push(self.remember(index, &mut steps));
        }
        let mut position = checked[0];
        let lengths = &model.types[model.definition(array.ty).expect("it is a class")].fields;
        for (dimension, (&index, &length)) in checked.iter().zip(lengths).enumerate() {
            let length = self.remember(self.field(Some(array), length, array.ty, span), &mut steps);
            steps.push(Step::Do(self.helper(("Native", "CheckIndex"), &[], &[index, length], span)));
            if dimension > 0 {
                let row = self.primitive_binary(BinaryOp::Mul, position, self.cast_number(length, Ty::I64));
                position = self.primitive_binary(BinaryOp::Add, row, index);
            }
        }
        self.element(self.rectangular_items(self.sequence(&steps, array)).expect("it is rectangular"), position, span)
    }
}
