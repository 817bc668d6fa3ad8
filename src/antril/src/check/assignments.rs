//! Assignments, compound assignments, `++` and `--`, on places, properties and indexers.

use super::Checker;
use super::calls::Argument;
use super::names::{Meaning, PropertyUse};
use super::places::Writability;
use crate::model::{Member, Method, Ty};
use crate::source::Span;
use crate::syntax::ast::{self, Ident, UnaryOp};
use crate::tree::{BinaryOp, Call, Expr, ExprKind, Step, Value};

/// How the new value follows from the old one.
#[derive(Clone, Copy)]
enum Change<'a> {
    Compound(ast::BinaryOp, &'a ast::Expr<'a>, Span),
    Step { op: BinaryOp, gives_old: bool },
}

impl<'a> Checker<'_, 'a> {
    /// Checks `syntax` if it is one of the expressions that write. As a statement it gives no value.
    pub(super) fn try_update(&mut self, syntax: &ast::Expr<'a>, is_statement: bool) -> Option<Expr<'a>> {
        let step = |op, gives_old| Change::Step { op, gives_old };
        let (target, change) = match syntax.kind {
            ast::ExprKind::Assign { op: None, target, value, .. } => {
                return Some(self.assignment(target, value, is_statement));
            }
            ast::ExprKind::Assign { op: Some(op), op_span, target, value } => {
                (target, Change::Compound(op, value, op_span))
            }
            ast::ExprKind::Unary { op: UnaryOp::PreIncrement, operand } => (operand, step(BinaryOp::Add, false)),
            ast::ExprKind::Unary { op: UnaryOp::PreDecrement, operand } => (operand, step(BinaryOp::Sub, false)),
            ast::ExprKind::Unary { op: UnaryOp::PostIncrement, operand } => (operand, step(BinaryOp::Add, true)),
            ast::ExprKind::Unary { op: UnaryOp::PostDecrement, operand } => (operand, step(BinaryOp::Sub, true)),
            _ => return None,
        };
        Some(self.modification(target, change, is_statement))
    }

    /// What `syntax` means, if it can be written, and otherwise a failed value. `code` is for what is no place.
    fn target(&mut self, syntax: &ast::Expr<'a>, code: u16, is_statement: bool) -> Meaning<'a> {
        let span = syntax.span;
        let failure = match self.meaning(syntax) {
            Meaning::Property(property) if self.setter(property).is_none() => {
                self.fail(2095, span, format!("the property '{}' has no 'set'", property.name.name))
            }
            Meaning::Property(property) => match property.receiver.object() {
                Some(value) if self.model.is_value(value.ty) && self.writability(&value) == Writability::Temporary => {
                    self.fail(code, span, "this is a property of a temporary copy, so the change would be lost")
                }
                _ => return Meaning::Property(property),
            },
            Meaning::Indexer { receiver, indices } if self.has_method(receiver.ty, "SetAt") => {
                return Meaning::Indexer { receiver, indices };
            }
            Meaning::Indexer { receiver, indices } => match self.read_indexer(receiver, &indices, span) {
                read if read.is_error() => read,
                _ => self.fail(
                    2095,
                    span,
                    format!("'{}' has no 'SetAt', so its items cannot be assigned", self.show(receiver.ty)),
                ),
            },
            meaning => {
                let place = self.value_of(meaning, None, span);
                if self.check_writable(&place, code) {
                    self.note_write(&place, !is_statement);
                    return Meaning::Value(place);
                }
                Expr::error(span)
            }
        };
        Meaning::Value(failure)
    }

    /// An override that replaces only `get` keeps the `set` of its base.
    fn setter(&self, property: PropertyUse<'a>) -> Option<Method<'a>> {
        let model = self.model;
        let is_override = model.functions[property.property.getter].is_override;
        let owners = model.member_owners(property.owner).into_iter().take(if is_override { usize::MAX } else { 1 });
        owners.into_iter().find_map(|owner| {
            match model.types[model.definition(owner)?].members.get(property.name.name)? {
                Member::Property(found) => Some(Method { function: found.setter?, owner }),
                _ => None,
            }
        })
    }

    fn write(&mut self, target: Meaning<'a>, value: Argument<'a>, span: Span) -> Expr<'a> {
        match target {
            Meaning::Value(place) => {
                let value = self.argument_as(value, place.ty);
                if place.is_error() { place } else { self.assign(place, value) }
            }
            Meaning::Property(property) => {
                let setter = self.setter(property).expect("a target can be written");
                let ty =
                    self.model.tys.substitute(self.model.functions[setter.function].params[0], setter.owner.args());
                let value = self.argument_as(value, ty);
                self.call_accessor(property, setter, &[value])
            }
            Meaning::Indexer { receiver, mut indices } => {
                indices.push(value);
                self.call_method(receiver, Ident { name: "SetAt", span }, &indices)
            }
            _ => unreachable!("a target can be written"),
        }
    }

    fn assignment(&mut self, target: &ast::Expr<'a>, value: &'a ast::Expr<'a>, is_statement: bool) -> Expr<'a> {
        let meaning = self.target(target, 2071, is_statement);
        let write = self.write(meaning, Argument::Written(value), target.span);
        if is_statement {
            return write;
        }
        // The value is the last operand of the write, and is kept on its way there.
        let mut kept = Expr::error(target.span);
        let mut keep = |this: &mut Self, value| {
            let mut steps = Vec::new();
            kept = this.remember(value, &mut steps);
            this.sequence(&steps, kept)
        };
        let write = match write.kind {
            ExprKind::Assign(&place, &value) => {
                let value = keep(self, value);
                self.assign(place, value)
            }
            _ => self.map_last_arguments(write, 1, &mut keep),
        };
        self.sequence(&[Step::Do(write)], kept)
    }

    fn map_last_arguments(
        &mut self,
        call: Expr<'a>,
        count: usize,
        mut change: impl FnMut(&mut Self, Expr<'a>) -> Expr<'a>,
    ) -> Expr<'a> {
        let ExprKind::Call(&node) = call.kind else { return call };
        let mut args = node.args.to_vec();
        for argument in &mut args[node.args.len() - count..] {
            *argument = change(self, *argument);
        }
        Expr { kind: ExprKind::Call(self.alloc(Call { args: self.slice(&args), ..node })), ..call }
    }

    fn modification(&mut self, syntax: &ast::Expr<'a>, change: Change<'a>, is_statement: bool) -> Expr<'a> {
        let (span, mut steps) = (syntax.span, Vec::new());
        let code = if matches!(change, Change::Compound(..)) { 2072 } else { 2065 };
        let target = self.target(syntax, code, is_statement);
        let (target, mut old) = self.read_once(target, &mut steps, span);
        let gives_old = !is_statement && matches!(change, Change::Step { gives_old: true, .. });
        if gives_old {
            old = self.remember(old, &mut steps);
        }
        let mut new = match change {
            Change::Compound(op, operand, op_span) => self.compound(op, old, operand, op_span),
            Change::Step { op, .. } => self.stepped(op, old),
        };
        new = self.coerce(new, old.ty);
        if !is_statement && !gives_old {
            new = self.remember(new, &mut steps);
        }
        let write = self.write(target, Argument::Checked(new), span);
        if is_statement {
            return self.sequence(&steps, write);
        }
        steps.push(Step::Do(write));
        self.sequence(&steps, if gives_old { old } else { new })
    }

    /// Evaluates the parts of a target once. Gives the target made of those, and the expression that reads it.
    fn read_once(&mut self, target: Meaning<'a>, steps: &mut Vec<Step<'a>>, span: Span) -> (Meaning<'a>, Expr<'a>) {
        match target {
            Meaning::Value(place) => {
                let place = if matches!(place.kind, ExprKind::Local(_)) || place.is_error() {
                    place
                } else {
                    self.alias(place, steps)
                };
                (Meaning::Value(place), place)
            }
            Meaning::Property(mut property) => {
                if let Some(object) = property.receiver.object() {
                    let setter = self.setter(property).map(|setter| setter.function);
                    property.receiver = property.receiver.with_object(self.pin_receiver(object, setter, steps));
                }
                (Meaning::Property(property), self.read_property(property))
            }
            Meaning::Indexer { receiver, indices } => {
                let setter = self.model.find_methods(receiver.ty, "SetAt").first().map(|setter| setter.function);
                let receiver = self.pin_receiver(receiver, setter, steps);
                let read = self.read_indexer(receiver, &indices, span);
                let mut pinned = Vec::new();
                let read = self.map_last_arguments(read, indices.len(), |this, index| {
                    let index = this.remember(index, steps);
                    pinned.push(Argument::Checked(index));
                    index
                });
                let is_call = matches!(read.kind, ExprKind::Call(_));
                (
                    if is_call {
                        Meaning::Indexer { receiver, indices: pinned }
                    } else {
                        Meaning::Value(Expr::error(span))
                    },
                    read,
                )
            }
            _ => unreachable!("a target can be written"),
        }
    }

    /// An object is kept; a value stays where it is, so that `setter` changes the original.
    fn pin_receiver(
        &mut self,
        receiver: Expr<'a>,
        setter: Option<crate::model::FunctionId>,
        steps: &mut Vec<Step<'a>>,
    ) -> Expr<'a> {
        let is_value = self.model.is_value(receiver.ty);
        if !is_value && receiver.ty.as_param().is_none() {
            return self.remember(receiver, steps);
        }
        self.note_call(&receiver, setter.filter(|_| is_value), receiver.span);
        self.alias(receiver, steps)
    }

    fn compound(&mut self, op: ast::BinaryOp, old: Expr<'a>, operand: &ast::Expr<'a>, span: Span) -> Expr<'a> {
        let op = super::operators::operation(op);
        let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
        let mut value = self.expression(operand, (!is_shift).then_some(old.ty));
        let is_built_in =
            old.ty.is_number() && self.declared_operators(super::operators::symbol(op), &[value.ty]).is_empty();
        if is_built_in && !is_shift {
            value = self.coerce(value, old.ty);
        }
        self.try_binary(op, old, value, None, span).unwrap_or_else(|| {
            let (symbol, left, right) = (super::operators::symbol(op), self.show(old.ty), self.show(value.ty));
            self.fail(2074, span, format!("'{symbol}=' does not apply to '{left}' and '{right}'"))
        })
    }

    fn stepped(&mut self, op: BinaryOp, old: Expr<'a>) -> Expr<'a> {
        let (span, symbol) = (old.span, if op == BinaryOp::Add { "++" } else { "--" });
        if old.is_error() {
            old
        } else if self.model.is_always(old.ty, Ty::is_number) || self.model.has_word(old.ty, crate::model::Word::Number)
        {
            let one = self.cast_number(Expr::constant(Value::Int(1), Ty::I32, span), old.ty);
            self.arithmetic(op, old, one)
        } else if old.ty.pointee().is_some() {
            self.require_unsafe(2083, span, "pointer arithmetic");
            self.offset(old, Expr::constant(Value::Int(if op == BinaryOp::Add { 1 } else { -1 }), Ty::I64, span))
        } else {
            self.user_operator(symbol, &[old], span).unwrap_or_else(|| {
                self.fail(2065, span, format!("'{symbol}' does not apply to '{}'", self.show(old.ty)))
            })
        }
    }
}
