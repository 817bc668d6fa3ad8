//! Patterns, as conditions on a temporary that holds the subject.

use super::Checker;
use super::evaluate::Fault;
use super::names::{Meaning, Usage};
use super::operators::operation;
use crate::model::{Container, Member, Ty};
use crate::source::Span;
use crate::syntax::ast::{self, Ident, PatternKind};
use crate::tree::{BinaryOp, Expr, ExprKind, LocalId, Step, Value};

impl<'a> Checker<'_, 'a> {
    pub(super) fn is_expression(&mut self, operand: &ast::Expr<'a>, pattern: &ast::Pattern<'a>) -> Expr<'a> {
        let value = self.value(operand, None);
        self.matches(value, pattern)
    }

    fn matches(&mut self, value: Expr<'a>, pattern: &ast::Pattern<'a>) -> Expr<'a> {
        let subject = self.new_local(None, value.ty);
        let condition = self.pattern(subject, pattern);
        self.sequence(&[Step::Let(subject, value)], condition)
    }

    pub(super) fn arm_condition(
        &mut self,
        subject: LocalId,
        pattern: &ast::Pattern<'a>,
        guard: Option<&ast::Expr<'a>>,
    ) -> Expr<'a> {
        let matched = self.pattern(subject, pattern);
        guard.map_or(matched, |guard| {
            let guard = self.condition(guard);
            self.all(&[matched, guard])
        })
    }

    fn pattern(&mut self, id: LocalId, pattern: &ast::Pattern<'a>) -> Expr<'a> {
        let span = pattern.span;
        let subject = self.read_local(id, span);
        match pattern.kind {
            PatternKind::Discard => Expr::boolean(true, span),
            PatternKind::Var(name) => self.bind_pattern_variable(name, subject, subject.ty),
            PatternKind::Constant(syntax) => match self.pattern_operand(subject.ty, syntax) {
                Meaning::Container(Container::Type(ty)) => self.type_pattern(subject, ty, None),
                meaning => {
                    let constant = self.value_of(meaning, None, syntax.span);
                    self.comparison_pattern(subject, BinaryOp::Eq, constant)
                }
            },
            PatternKind::Compare { op: ast::BinaryOp::Ne, operand } => {
                let equal = self.bound(subject, BinaryOp::Eq, operand);
                self.not(equal)
            }
            PatternKind::Compare { op, operand } => self.bound(subject, operation(op), operand),
            PatternKind::Range(range) => {
                let below = if range.is_inclusive { BinaryOp::Le } else { BinaryOp::Lt };
                let bounds = [self.bound(subject, BinaryOp::Ge, &range.start), self.bound(subject, below, &range.end)];
                self.all(&bounds)
            }
            PatternKind::Type { ty, binding } => {
                self.type_pattern(subject, self.model.resolve_type(self.scope, ty), binding)
            }
            PatternKind::Properties { ty, fields } => {
                let ty = ty.map_or(subject.ty.non_null(), |ty| self.model.resolve_type(self.scope, ty));
                let (condition, value) = self.narrow(subject, ty);
                let mut conditions = vec![condition];
                for (name, pattern) in fields {
                    let field = self.read_member(value, *name);
                    conditions.push(self.matches(field, pattern));
                }
                self.all(&conditions)
            }
            PatternKind::Positional { ty, items } => {
                let ty = ty.map_or(subject.ty.non_null(), |ty| self.model.resolve_type(self.scope, ty));
                let ((condition, value), mut steps) = (self.narrow(subject, ty), Vec::new());
                let parts = self.take_apart(value, items.len(), &mut steps);
                let conditions: Vec<_> =
                    parts.into_iter().zip(items).map(|(part, item)| self.matches(part, item)).collect();
                let rest = self.all(&[&[Expr::boolean(true, span)], &conditions[..]].concat());
                self.all(&[condition, self.sequence(&steps, rest)])
            }
            PatternKind::Not(inner) => {
                let condition = self.pattern(id, inner);
                self.not(condition)
            }
            PatternKind::And(parts) => {
                let conditions: Vec<_> = parts.iter().map(|part| self.pattern(id, part)).collect();
                self.all(&conditions)
            }
            PatternKind::Or(parts) => {
                let conditions: Vec<_> = parts.iter().map(|part| self.pattern(id, part)).collect();
                let values = |condition: &Expr<'a>| {
                    if let ExprKind::OneOf(_, values) = condition.kind { Some(values) } else { None }
                };
                match conditions.iter().map(values).collect::<Option<Vec<_>>>() {
                    Some(lists) => Expr { kind: ExprKind::OneOf(id, self.slice(&lists.concat())), ty: Ty::BOOL, span },
                    None => self.any(&conditions),
                }
            }
        }
    }

    /// A condition that always holds, and sets a new variable on the way.
    fn bind_pattern_variable(&mut self, name: Ident<'a>, value: Expr<'a>, ty: Ty<'a>) -> Expr<'a> {
        let id = self.add_variable(name, ty, false);
        self.locals[id].is_assigned = true;
        self.pattern_variables.push(id);
        let variable = self.read_local(id, name.span);
        self.sequence(&[Step::Do(self.assign(variable, value))], Expr::boolean(true, name.span))
    }

    /// Whether `subject` is a `ty`, and it as one.
    fn narrow(&self, subject: Expr<'a>, ty: Ty<'a>) -> (Expr<'a>, Expr<'a>) {
        self.type_test(subject, ty).map(|test| (test.condition, test.value)).unwrap_or_else(|| {
            let failure =
                self.fail(2088, subject.span, format!("'{}' is never '{}'", self.show(subject.ty), self.show(ty)));
            (failure, failure)
        })
    }

    fn type_pattern(&mut self, subject: Expr<'a>, ty: Ty<'a>, binding: Option<Ident<'a>>) -> Expr<'a> {
        let (condition, value) = self.narrow(subject, ty);
        binding.map_or(condition, |name| {
            let bound = self.bind_pattern_variable(name, value, ty);
            self.all(&[condition, bound])
        })
    }

    /// A constant or a type. A member of the subject's enum needs no qualifier.
    fn pattern_operand(&mut self, subject: Ty<'a>, syntax: &ast::Expr<'a>) -> Meaning<'a> {
        let ty = subject.non_null();
        if let ast::ExprKind::Name { name, type_args: [] } = syntax.kind {
            match self.model.find_member(ty, name).filter(|_| self.model.enum_base(ty).is_some()) {
                Some((&Member::Constant(member), _)) => {
                    return Meaning::Value(self.named_constant(member, ty, syntax.span));
                }
                _ if ty.is_error() => return Meaning::Value(Expr::error(syntax.span)),
                // A type wins over a field or property of the same name, which could not stand here anyway.
                _ if matches!(self.model.find_type(self.scope, name, 0), crate::model::Found::Type(..)) => {
                    let ty = self.model.resolve_path(self.scope, &[Ident { name, span: syntax.span }], &[]);
                    return Meaning::Container(Container::Type(ty));
                }
                _ => {}
            }
        }
        self.meaning_as(syntax, Usage::Value, Some(ty))
    }

    fn bound(&mut self, subject: Expr<'a>, op: BinaryOp, syntax: &ast::Expr<'a>) -> Expr<'a> {
        let meaning = self.pattern_operand(subject.ty, syntax);
        let constant = self.value_of(meaning, None, syntax.span);
        self.comparison_pattern(subject, op, constant)
    }

    fn comparison_pattern(&mut self, subject: Expr<'a>, op: BinaryOp, operand: Expr<'a>) -> Expr<'a> {
        let (model, span, known) = (self.model, operand.span, subject.ty.non_null());
        if operand.ty == Ty::NULL && op == BinaryOp::Eq {
            return self.null_test(subject, span);
        }
        let Some(constant) = self.pattern_constant(operand, span) else { return Expr::error(span) };
        // What could be of any type is first tested for the type of the constant.
        let is_open = model.is_object(known) && !model.is_string(known)
            || known.as_param().is_some() && model.choices(known).is_none();
        let (has_type, value) = self.narrow(subject, if is_open { constant.ty } else { known });
        let constant = self.coerce(constant, value.ty);
        let number = match constant.kind {
            ExprKind::Constant(Value::Int(number), _) if !constant.ty.as_primitive().is_some_and(|it| it.is_wide()) => {
                Some(number)
            }
            ExprKind::Constant(Value::Bool(truth), _) => Some(truth.into()),
            _ => None,
        };
        if let (ExprKind::Local(id), Some(number), BinaryOp::Eq) = (value.kind, number, op) {
            return Expr { kind: ExprKind::OneOf(id, self.slice(&[number])), ty: Ty::BOOL, span };
        }
        let compared = self.binary(op, value, constant, None, span);
        if has_type.is_true() { compared } else { self.all(&[has_type, compared]) }
    }

    fn pattern_constant(&self, operand: Expr<'a>, span: Span) -> Option<Expr<'a>> {
        match self.evaluate(&operand) {
            Ok(_) if matches!(operand.kind, ExprKind::Constant(..)) => Some(operand),
            Ok(value) => Some(Expr { kind: ExprKind::Constant(value, crate::tree::Flavor::Named), ..operand }),
            Err(Fault::Reported) => None,
            Err(_) => {
                self.model.error_with_hint(
                    2090,
                    span,
                    "a pattern compares with a constant",
                    "write 'var x when x == ...'",
                );
                None
            }
        }
    }
}
