//! Prints expressions and patterns with their grouping made plain.

use crate::source::Sources;
use crate::syntax::ast::*;

pub struct Outline<'a>(pub &'a Sources);

fn join<T>(items: &[T], separator: &str, show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(separator)
}

impl Outline<'_> {
    pub fn expr(&self, expr: &Expr<'_>) -> String {
        let list = |items| join(items, ", ", |item| self.expr(item));
        match expr.kind {
            ExprKind::Binary { first, rest } => {
                let rest = join(rest, " ", |step| format!("{} {}", step.op.symbol(), self.expr(&step.operand)));
                format!("[{} {rest}]", self.expr(first))
            }
            ExprKind::Coalesce(operands) => format!("Coalesce[{}]", list(operands)),
            ExprKind::Conditional { arms, otherwise } => {
                let arms =
                    join(arms, " : ", |arm| format!("{} ? {}", self.expr(&arm.condition), self.expr(&arm.value)));
                format!("[{arms} : {}]", self.expr(otherwise))
            }
            ExprKind::Assign { op, target, value, .. } => {
                format!("[{} {}= {}]", self.expr(target), op.map_or("", BinaryOp::symbol), self.expr(value))
            }
            ExprKind::Range(range) => format!("Range[{}]", list(&[range.start, range.end])),
            ExprKind::Unary { op, operand } => format!("{op:?}[{}]", self.expr(operand)),
            ExprKind::Cast { ty, operand } => format!("Cast[{}, {}]", self.0.text(ty.span), self.expr(operand)),
            ExprKind::Paren(inner) => format!("({})", self.expr(inner)),
            ExprKind::Call { callee, args } => format!("Call[{}; {}]", self.expr(callee), list(args)),
            ExprKind::Is { operand, pattern } => format!("[{} is {}]", self.expr(operand), self.pattern(pattern)),
            ExprKind::Switch { subject, arms } => {
                let arms =
                    join(arms, ", ", |arm| format!("{} => {}", self.pattern(&arm.pattern), self.expr(&arm.body)));
                format!("Switch[{}; {arms}]", self.expr(subject))
            }
            ExprKind::Lambda(Lambda { params, body: Body::Expr(body) }) => {
                format!("Lambda[{}; {}]", params.len(), self.expr(body))
            }
            _ => self.0.text(expr.span).to_owned(),
        }
    }

    fn pattern(&self, pattern: &Pattern<'_>) -> String {
        let list = |items| join(items, ", ", |item| self.pattern(item));
        match pattern.kind {
            PatternKind::Or(parts) => format!("Or[{}]", list(parts)),
            PatternKind::And(parts) => format!("And[{}]", list(parts)),
            PatternKind::Not(inner) => format!("Not[{}]", self.pattern(inner)),
            PatternKind::Positional { items, .. } => format!("Positional[{}]", list(items)),
            PatternKind::Constant(value) => format!("Constant[{}]", self.expr(value)),
            PatternKind::Type { .. } => format!("Type[{}]", self.0.text(pattern.span)),
            _ => self.0.text(pattern.span).to_owned(),
        }
    }
}
