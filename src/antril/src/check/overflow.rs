//! Arithmetic and casts as the program writes them, which inside `checked` throw if an integer does not fit.

use super::Checker;
use crate::model::{Ty, Word};
use crate::source::Span;
use crate::tree::{BinaryOp, Expr, ExprKind, Step, UnaryOp};

impl<'a> Checker<'_, 'a> {
    pub(super) fn with_checking<T>(&mut self, is_checked: bool, inside: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.is_checked, is_checked);
        let result = inside(self);
        self.is_checked = before;
        result
    }

    /// Whether an operation that gives this type is to be checked. Constants have their own rule.
    fn checks(&self, ty: Ty<'a>) -> bool {
        let may_be_integer =
            self.model.has_word(ty, Word::Number) || !self.model.is_always(ty, |choice| !choice.is_integer());
        self.is_checked && !self.in_constant && may_be_integer
    }

    pub(super) fn arithmetic(&mut self, op: BinaryOp, left: Expr<'a>, right: Expr<'a>) -> Expr<'a> {
        let (plain, span) = (self.primitive_binary(op, left, right), left.span);
        let name = match op {
            _ if !self.checks(left.ty) || self.evaluate(&plain).is_ok() => return plain,
            BinaryOp::Add => "Add",
            BinaryOp::Sub => "Subtract",
            BinaryOp::Mul => "Multiply",
            _ => return plain,
        };
        if left.ty.as_param().is_some() {
            return self.helper(("Checked", name), &[left.ty], &[left, right], span);
        }
        let mut steps = Vec::new();
        let (left, right) = (self.remember(left, &mut steps), self.remember(right, &mut steps));
        let wraps = Expr { kind: ExprKind::Overflows(op, self.alloc(left), self.alloc(right)), ty: Ty::BOOL, span };
        steps.push(Step::Do(self.only_if(wraps, self.helper(("Fail", "Overflow"), &[], &[], span))));
        self.sequence(&steps, self.primitive_binary(op, left, right))
    }

    pub(super) fn arithmetic_unary(&mut self, op: UnaryOp, operand: Expr<'a>) -> Expr<'a> {
        match operand.ty {
            ty if op != UnaryOp::Neg || !self.checks(ty) => self.primitive_unary(op, operand),
            ty if ty.as_param().is_some() => self.helper(("Checked", "Negate"), &[ty], &[operand], operand.span),
            ty => self.arithmetic(BinaryOp::Sub, Expr::zero(ty, operand.span), operand),
        }
    }

    /// The same for the operators that `number` promises, if this is one and is to be checked.
    pub(super) fn checked_through_constraint(
        &mut self,
        symbol: &str,
        operands: &[Expr<'a>],
        span: Span,
    ) -> Option<Expr<'a>> {
        let is_promised = |ty: &Ty<'a>| self.checks(*ty) && self.model.has_word(*ty, Word::Number);
        let ty = operands.iter().map(|operand| operand.ty).find(is_promised)?;
        let op = [BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul]
            .into_iter()
            .find(|&op| super::operators::symbol(op) == symbol)?;
        // The promise gives the operands their type.
        let ExprKind::Call(call) = self.user_operator(symbol, operands, span)?.kind else { return None };
        match *call.args {
            [operand] if operand.ty == ty => Some(self.arithmetic_unary(UnaryOp::Neg, operand)),
            [left, right] if left.ty == ty && right.ty == ty => Some(self.arithmetic(op, left, right)),
            _ => None,
        }
    }

    pub(super) fn written_cast(&self, value: Expr<'a>, target: Ty<'a>) -> Expr<'a> {
        if !self.checks(target) || self.converts(&value, target) {
            return self.cast_number(value, target);
        }
        self.helper(("Checked", "Convert"), &[value.ty, target], &[value], value.span)
    }
}
