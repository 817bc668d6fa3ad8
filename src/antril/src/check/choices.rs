//! Expressions that pick one of several values: `?:`, `??` and `switch`.

use rustc_hash::FxHashSet;

use super::{Checker, Expected, constants};
use crate::model::Ty;
use crate::source::Span;
use crate::syntax::ast::{self, PatternKind};
use crate::tree::{Arm, Expr, ExprKind, Step, Value};

impl<'a> Checker<'_, 'a> {
    pub(super) fn conditional(
        &mut self,
        syntax: &[ast::ConditionalArm<'a>],
        otherwise: &ast::Expr<'a>,
        expected: Expected<'a>,
        span: Span,
    ) -> Expr<'a> {
        let (mut arms, mut hint) = (Vec::new(), expected);
        for arm in syntax {
            let (condition, body) = (self.condition(&arm.condition), self.expression(&arm.value, hint));
            hint = hint.or(Some(body.ty).filter(|&ty| ty != Ty::NULL));
            arms.push(Arm { condition, body });
        }
        let otherwise = self.expression(otherwise, hint);
        let values: Vec<_> = arms.iter().map(|arm| arm.body).chain([otherwise]).collect();
        let ty = self.common_type(&values, expected);
        self.choice(arms, self.convert(otherwise, ty), span)
    }

    /// Converts the arms to the type of `otherwise`.
    fn choice(&self, mut arms: Vec<Arm<'a, Expr<'a>>>, otherwise: Expr<'a>, span: Span) -> Expr<'a> {
        for arm in &mut arms {
            arm.body = self.convert(arm.body, otherwise.ty);
        }
        Expr { kind: ExprKind::Choice(self.slice(&arms), self.alloc(otherwise)), ty: otherwise.ty, span }
    }

    /// The expected type if every value converts to it. Otherwise that of the first value that is not a literal,
    /// widened as the others need.
    fn common_type(&self, values: &[Expr<'a>], expected: Expected<'a>) -> Ty<'a> {
        let model = self.model;
        let takes = |ty: Ty<'a>, values: &[Expr<'a>]| values.iter().all(|value| self.converts(value, ty));
        if values.iter().any(Expr::is_error) {
            return Ty::ERROR;
        } else if let Some(ty) = expected.filter(|&ty| ty != Ty::VOID && takes(ty, values)) {
            return ty;
        }
        let typed = || values.iter().filter(|value| value.ty != Ty::NULL);
        let Some(first) = typed().find(|value| !value.is_literal()).or(typed().next()) else {
            return self.fail(2079, values[0].span, "'null' has no type of its own here").ty;
        };
        let mut ty = first.ty;
        for (index, value) in values.iter().enumerate() {
            if self.converts(value, ty) {
                continue;
            }
            let plain = [value.ty, ty].into_iter().chain(model.ancestors(ty.non_null()));
            let or_null = |ty: Ty<'a>| [ty, model.tys.nullable(ty.non_null())];
            let mut wider = plain.filter(|&ty| ty != Ty::NULL && ty != Ty::VOID).flat_map(or_null);
            let is_boxing =
                |wider: Ty<'a>| wider.non_null() == model.known().any && !model.is_object(value.ty.non_null());
            match wider
                .find(|&wider| !is_boxing(wider) && self.converts(first, wider) && takes(wider, &values[..=index]))
            {
                Some(wider) => ty = wider,
                None => {
                    let message = format!("'{}' and '{}' have no common type", self.show(ty), self.show(value.ty));
                    return self.fail(2080, value.span, message).ty;
                }
            }
        }
        // A constant that fitted an earlier choice need not fit the last one.
        values.iter().find(|value| !self.converts(value, ty)).map_or(ty, |&value| self.coerce(value, ty).ty)
    }

    pub(super) fn coalesce(&mut self, operands: &[ast::Expr<'a>], span: Span) -> Expr<'a> {
        let (last, tested) = operands.split_last().expect("'??' has two operands");
        let (mut arms, mut hint) = (Vec::new(), None);
        for operand in tested {
            let (mut value, mut steps) = (self.value(operand, hint), Vec::new());
            if !value.is_error() && value.ty.as_nullable().is_none() {
                value = self.fail(
                    2081,
                    value.span,
                    format!("'{}' is never null, so '??' has no use here", self.show(value.ty)),
                );
            }
            let subject = self.remember(value, &mut steps);
            arms.push(Arm {
                condition: self.sequence(&steps, self.not(self.is_null(subject))),
                body: self.unwrap(subject),
            });
            hint = hint.or(Some(value.ty.non_null()));
        }
        let otherwise = self.expression(last, hint);
        let values: Vec<_> = arms.iter().map(|arm| arm.body).chain([otherwise]).collect();
        let ty = self.common_type(&values, None);
        self.choice(arms, self.convert(otherwise, ty), span)
    }

    pub(super) fn switch_expression(
        &mut self,
        subject: &ast::Expr<'a>,
        syntax: &[ast::Arm<'a, ast::Expr<'a>>],
        expected: Expected<'a>,
        span: Span,
    ) -> Expr<'a> {
        let value = self.value(subject, None);
        let (subject, errors) = (self.new_local(None, value.ty), self.model.error_count());
        let check_arm = |arm: &ast::Arm<'a, ast::Expr<'a>>| {
            self.scoped(|this| Arm {
                condition: this.arm_condition(subject, &arm.pattern, arm.guard),
                body: this.expression(&arm.body, expected),
            })
        };
        let arms: Vec<_> = syntax.iter().map(check_arm).collect();
        let is_plain = syntax.iter().all(|arm| arm.guard.is_none() && is_plain_constant(&arm.pattern));
        if is_plain && errors == self.model.error_count() {
            self.check_exhaustive(value.ty, &arms, span);
        }
        let ty = self.common_type(&arms.iter().map(|arm| arm.body).collect::<Vec<_>>(), expected);

        let throw = self.helper(("Fail", "NoMatch"), &[], &[], span);
        let otherwise = self.sequence(&[Step::Do(throw)], Expr::zero(ty, span));
        self.sequence(&[Step::Let(subject, value)], self.choice(arms, otherwise, span))
    }

    fn check_exhaustive(&self, ty: Ty<'a>, arms: &[Arm<'a, Expr<'a>>], span: Span) {
        let model = self.model;
        let cases: Vec<(&str, i128)> = match ty.as_named() {
            _ if ty == Ty::BOOL => vec![("false", 0), ("true", 1)],
            Some((id, _)) if model.enum_base(ty).is_some() => (model.types[id].constants.iter())
                .filter_map(|&member| match constants::value_of(model, member)? {
                    Value::Int(value) => Some((model.constants[member].name, value)),
                    _ => None,
                })
                .collect(),
            _ => return,
        };
        let covered: FxHashSet<i128> = (arms.iter())
            .flat_map(|arm| if let ExprKind::OneOf(_, values) = arm.condition.kind { values } else { &[] })
            .copied()
            .collect();
        let missing: Vec<_> =
            cases.iter().filter(|(_, value)| !covered.contains(value)).map(|&(name, _)| name).collect();
        if !missing.is_empty() {
            let (shown, more) = missing.split_at(missing.len().min(8));
            let message =
                format!("the 'switch' misses {}{}", shown.join(", "), if more.is_empty() { "" } else { " and more" });
            model.error_with_hint(2147, span, message, "add the missing arms, or '_ => ...'");
        }
    }
}

fn is_plain_constant(pattern: &ast::Pattern) -> bool {
    match pattern.kind {
        PatternKind::Constant(_) => true,
        PatternKind::Or(alternatives) => alternatives.iter().all(is_plain_constant),
        _ => false,
    }
}
