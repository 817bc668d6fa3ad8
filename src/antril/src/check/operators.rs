//! Binary operators. Arithmetic is done in the type that is expected of it, when both operands convert to that.

use super::calls::Receiver;
use super::{Checker, Expected};
use crate::model::{Method, PromisedOperator, Role, Ty, TyKind, Word};
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{BinaryOp, Callee, Conversion, Expr, ExprKind, UnaryOp};

/// After this many operators of one chain the result moves to a temporary, which keeps the tree shallow.
const SPILL_INTERVAL: usize = 64;

/// # Panics
/// On `&&` and `||`, which are control flow.
pub(super) fn operation(op: ast::BinaryOp) -> BinaryOp {
    use ast::BinaryOp as Written;
    match op {
        Written::Add => BinaryOp::Add,
        Written::Sub => BinaryOp::Sub,
        Written::Mul => BinaryOp::Mul,
        Written::Div => BinaryOp::Div,
        Written::Rem => BinaryOp::Rem,
        Written::BitAnd => BinaryOp::And,
        Written::BitOr => BinaryOp::Or,
        Written::BitXor => BinaryOp::Xor,
        Written::Shl => BinaryOp::Shl,
        Written::Shr => BinaryOp::Shr,
        Written::Eq => BinaryOp::Eq,
        Written::Ne => BinaryOp::Ne,
        Written::Lt => BinaryOp::Lt,
        Written::Le => BinaryOp::Le,
        Written::Gt => BinaryOp::Gt,
        Written::Ge => BinaryOp::Ge,
        Written::And | Written::Or => unreachable!("short-circuit operators form chains of their own"),
    }
}

pub(super) fn symbol(op: BinaryOp) -> &'static str {
    op.requirement().trim_start_matches("op")
}

fn is_shift(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Shl | BinaryOp::Shr)
}

fn is_bitwise(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)
}

fn is_equality(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Eq | BinaryOp::Ne)
}

impl<'a> Checker<'_, 'a> {
    /// A choice converts its arms to what is expected of it, and no operator applies to a nullable or a boxed result.
    pub(super) fn expected_of_operand(&self, mut operand: &ast::Expr<'a>, expected: Expected<'a>) -> Expected<'a> {
        while let ast::ExprKind::Paren(inner) | ast::ExprKind::Checked { operand: inner, .. } = operand.kind {
            operand = inner;
        }
        let wraps =
            |ty: Ty<'a>| ty.as_nullable().is_some() || ty == self.model.known().any || self.model.is_interface(ty);
        let is_choice = matches!(operand.kind, ast::ExprKind::Conditional { .. } | ast::ExprKind::Switch { .. });
        expected.filter(|&ty| !(is_choice && wraps(ty)))
    }

    /// `first op operand op operand ...`, all of one level of precedence.
    pub(super) fn operator_chain(
        &mut self,
        first: &ast::Expr<'a>,
        rest: &[ast::BinaryStep<'a>],
        expected: Expected<'a>,
    ) -> Expr<'a> {
        let Some(head) = rest.first() else { return self.expression(first, expected) };
        if matches!(head.op, ast::BinaryOp::And | ast::BinaryOp::Or) {
            let written = std::iter::once(first).chain(rest.iter().map(|step| &step.operand));
            let operands: Vec<_> = written.map(|operand| self.condition(operand)).collect();
            return if head.op == ast::BinaryOp::And { self.all(&operands) } else { self.any(&operands) };
        }
        let expected = match operation(head.op) {
            op if op.is_comparison() => None,
            op if is_shift(op) || is_bitwise(op) => expected.filter(|ty| !ty.is_float()),
            _ => expected,
        };

        let left = self.expression(first, self.expected_of_operand(first, expected));
        let (mut left, mut spills, mut pieces) = (left, Vec::new(), Vec::new());
        for (index, step) in rest.iter().enumerate() {
            let op = operation(step.op);
            let hint = self
                .expected_of_operand(&step.operand, expected)
                .or((!left.is_literal()).then_some(left.ty))
                .filter(|_| !is_shift(op));
            let right = self.expression(&step.operand, hint);
            // In a constant, `1 << Bits` keeps the constant's own type.
            let keeps_type = self.in_constant && is_shift(op);
            if left.is_literal() && !right.is_literal() && left.ty.is_number() && left.ty != right.ty && !keeps_type {
                left = self.operator_chain(first, &rest[..index], Some(right.ty));
            }
            let span = first.span.to(step.operand.span);
            if op == BinaryOp::Add && self.is_concatenation(left, right) {
                if pieces.is_empty() {
                    pieces.push(self.text_of(left));
                }
                pieces.push(self.text_of(right));
                left = Expr::zero(pieces[0].ty, span);
                continue;
            }
            if !pieces.is_empty() {
                left = self.concatenate(&std::mem::take(&mut pieces), left.span);
            }
            left = Expr { span, ..self.binary(op, left, right, expected, step.op_span) };
            if index % SPILL_INTERVAL == SPILL_INTERVAL - 1 && !matches!(left.kind, ExprKind::Constant(..)) {
                left = self.remember(left, &mut spills);
            }
        }
        if !pieces.is_empty() {
            left = self.concatenate(&pieces, left.span);
        }
        self.sequence(&spills, left)
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: Expr<'a>,
        right: Expr<'a>,
        expected: Expected<'a>,
        span: Span,
    ) -> Expr<'a> {
        self.try_binary(op, left, right, expected, span).unwrap_or_else(|| {
            let (model, symbol) = (self.model, symbol(op));
            let message =
                format!("'{symbol}' does not apply to '{}' and '{}'", self.show(left.ty), self.show(right.ty));
            let code = match op {
                _ if is_shift(op) => 2073,
                _ if op.is_comparison() => 2076,
                _ if is_bitwise(op) => 2078,
                _ => 2077,
            };
            let hint = match left.ty.kind() {
                _ if left.ty != left.ty.non_null() || right.ty != right.ty.non_null() => {
                    "open a nullable first: 'x is T y'"
                }
                _ if model.is_string(left.ty) && op.is_comparison() => "strings are ordered by 'CompareTo'",
                _ if left.ty == Ty::BOOL && op.is_comparison() || right.ty == Ty::BOOL && is_bitwise(op) => {
                    "a comparison binds tighter than '&', '^' and '|'"
                }
                TyKind::Param(..) => "a type parameter has only the operators that its constraints promise",
                TyKind::Named(..) if model.enum_base(left.ty).is_some() => "cast the enum to an integer",
                TyKind::Named(..) if model.is_value(left.ty) => "a value has only the operators that it declares",
                _ => return self.fail(code, span, message),
            };
            self.fail_with_hint(code, span, message, hint)
        })
    }

    /// `None`, without a report, if the operator does not apply to operands of these kinds.
    pub(super) fn try_binary(
        &mut self,
        op: BinaryOp,
        left: Expr<'a>,
        right: Expr<'a>,
        expected: Expected<'a>,
        span: Span,
    ) -> Option<Expr<'a>> {
        if left.is_error() || right.is_error() {
            return Some(Expr::error(span));
        } else if is_equality(op) && (left.ty == Ty::NULL || right.ty == Ty::NULL) {
            let test = self.null_test(if left.ty == Ty::NULL { right } else { left }, span);
            return Some(self.not_if(op == BinaryOp::Ne, test));
        } else if left.ty.as_pointer().is_some() || right.ty.as_pointer().is_some() {
            return self.pointer_binary(op, left, right, span);
        } else if is_bitwise(op) && left.ty == right.ty && self.model.role_of(left.ty) == Role::Flags {
            return Some(self.flag_binary(op, left, right));
        } else if let Some(call) = self.checked_through_constraint(symbol(op), &[left, right], span) {
            return Some(call);
        } else if let Some(call) = self.user_binary(op, left, right, span) {
            return Some(call);
        } else if op == BinaryOp::Add && self.is_concatenation(left, right) {
            let pieces = [self.text_of(left), self.text_of(right)];
            return Some(self.concatenate(&pieces, span));
        } else if let Some(result) = self.number_binary(op, left, right, expected, span) {
            return Some(result);
        }
        op.is_comparison().then(|| self.comparison(op, left, right, span))?
    }

    pub(super) fn null_test(&self, value: Expr<'a>, span: Span) -> Expr<'a> {
        match value.ty.kind() {
            TyKind::Error => value,
            TyKind::Null => Expr::boolean(true, span),
            TyKind::Nullable(_) | TyKind::Pointer(_) => self.is_null(value),
            _ => {
                let name = self.show(value.ty);
                self.fail_with_hint(
                    2075,
                    span,
                    format!("'{name}' is never null"),
                    format!("only a type such as '{name}?' is"),
                )
            }
        }
    }

    fn number_binary(
        &mut self,
        op: BinaryOp,
        left: Expr<'a>,
        right: Expr<'a>,
        expected: Expected<'a>,
        span: Span,
    ) -> Option<Expr<'a>> {
        let model = self.model;
        let test = if is_shift(op) || is_bitwise(op) { Ty::is_integer } else { Ty::is_number };
        if left.ty == Ty::BOOL && right.ty == Ty::BOOL && (is_bitwise(op) || is_equality(op)) {
            return Some(self.primitive_binary(op, left, right));
        } else if !model.is_always(left.ty, test) || !model.is_always(right.ty, test) {
            return None;
        } else if is_shift(op) {
            let is_generic = left.ty.as_param().or(right.ty.as_param()).is_some();
            let count = if is_generic { self.cast_number(right, left.ty) } else { right };
            return Some(self.fold(op, left, right, left.ty).unwrap_or_else(|| self.primitive_binary(op, left, count)));
        }

        let takes_both = |ty: &Ty<'a>| ty.is_number() && self.converts(&left, *ty) && self.converts(&right, *ty);
        let destination = expected.filter(|_| !(left.is_literal() && right.is_literal())).filter(takes_both);
        let Some(ty) = destination.or_else(|| self.meeting_type(&left, &right)) else {
            let message = format!("'{}' and '{}' have no common type", self.show(left.ty), self.show(right.ty));
            return Some(self.fail_with_hint(
                2080,
                span,
                message,
                "cast one side, or give the result a type that holds both",
            ));
        };
        Some(
            self.fold(op, left, right, ty)
                .unwrap_or_else(|| self.arithmetic(op, self.convert(left, ty), self.convert(right, ty))),
        )
    }

    /// The type of the operand to which the other one converts. If both could, a literal gives way, and else the
    /// narrower type.
    fn meeting_type(&self, left: &Expr<'a>, right: &Expr<'a>) -> Option<Ty<'a>> {
        let takes_right = match (self.converts(left, right.ty), self.converts(right, left.ty)) {
            (false, false) => return None,
            (true, true) if left.is_literal() != right.is_literal() => left.is_literal(),
            (true, true) => self.converts(&Expr::zero(left.ty, left.span), right.ty),
            (takes_right, _) => takes_right,
        };
        Some(if takes_right { right.ty } else { left.ty })
    }

    /// A comparison of what are not numbers.
    fn comparison(&mut self, op: BinaryOp, left: Expr<'a>, right: Expr<'a>, span: Span) -> Option<Expr<'a>> {
        let (model, first, second) = (self.model, left.ty.non_null(), right.ty.non_null());
        let is_enum = model.enum_base(left.ty).is_some() || model.has_word(left.ty, Word::Enum) && is_equality(op);
        let is_reference = |ty: Ty<'a>| model.is_object(ty) || matches!(ty.kind(), TyKind::Array(_));
        let are_related =
            first == second || model.is_object(first) && model.is_object(second) && self.may_be(first, second);
        let are_same_kind = [Ty::is_number, |ty| ty == Ty::BOOL].iter().any(|test| test(left.ty) || test(right.ty));
        if is_enum && left.ty == right.ty {
            Some(self.primitive_binary(op, self.enum_to_integer(left), self.enum_to_integer(right)))
        } else if is_equality(op) && first == second && model.is_string(first) {
            let equal = self.strings_equal(left, right, span);
            Some(self.not_if(op == BinaryOp::Ne, equal))
        } else if is_equality(op)
            && first == second
            && model.is_class(first)
            && model.definition(first).is_some_and(|id| model.types[id].is_record())
        {
            let equal = self.nullable_equality(left, right, span, |this, left, right| {
                this.binary(BinaryOp::Eq, left, right, None, span)
            });
            Some(self.not_if(op == BinaryOp::Ne, equal))
        } else if is_equality(op) && is_reference(first) && are_related {
            Some(self.primitive_binary(op, left, right))
        } else if first != second && (is_enum || are_same_kind || is_reference(first) && is_reference(second)) {
            Some(self.fail(
                2080,
                span,
                format!("'{}' and '{}' have no common type", self.show(left.ty), self.show(right.ty)),
            ))
        } else {
            None
        }
    }

    fn pointer_binary(&self, op: BinaryOp, left: Expr<'a>, right: Expr<'a>, span: Span) -> Option<Expr<'a>> {
        let target = left.ty.pointee().or(right.ty.pointee());
        let address = |pointer| self.converted(Conversion::Cast, pointer, Ty::I64);
        let result = match (op, left.ty.as_pointer().is_some(), right.ty.as_pointer().is_some()) {
            (_, true, true) if op.is_comparison() => {
                let ty = self.meeting_type(&left, &right)?;
                self.primitive_binary(op, self.convert(left, ty), self.convert(right, ty))
            }
            (BinaryOp::Sub, true, true) if left.ty == right.ty => {
                let size = self.cast_number(self.size_of(target?, span), Ty::I64);
                self.primitive_binary(BinaryOp::Div, self.primitive_binary(op, address(left), address(right)), size)
            }
            (BinaryOp::Add, true, false) if right.ty.is_integer() && target.is_some() => self.offset(left, right),
            (BinaryOp::Sub, true, false) if right.ty.is_integer() && target.is_some() => {
                self.offset(left, self.primitive_unary(UnaryOp::Neg, self.cast_number(right, Ty::I64)))
            }
            _ => return None,
        };
        self.require_unsafe(2083, span, "an operator on pointers");
        Some(result)
    }

    /// A promised or declared operator, or one that follows from such.
    fn user_binary(&mut self, op: BinaryOp, left: Expr<'a>, right: Expr<'a>, span: Span) -> Option<Expr<'a>> {
        if left.ty.as_primitive().is_some() && right.ty.as_primitive().is_some() {
            return None;
        } else if let Some(call) = self.user_operator(symbol(op), &[left, right], span) {
            return Some(call);
        } else if op == BinaryOp::Ne {
            return self
                .user_operator("==", &[left, right], span)
                .filter(|equal| equal.ty == Ty::BOOL)
                .map(|equal| self.not(equal));
        } else if !op.is_comparison() || op == BinaryOp::Eq || self.model.choices(left.ty).is_some() {
            return None;
        }
        let mut steps = Vec::new();
        let (left, right) = (self.remember(left, &mut steps), self.remember(right, &mut steps));
        let promised = |symbol, first, second| {
            self.promised_operator(symbol, &[first, second], span).filter(|it| it.ty == Ty::BOOL)
        };
        let at_most = |first, second| {
            promised("<=", first, second)
                .or_else(|| Some(self.any(&[promised("<", first, second)?, promised("==", first, second)?])))
        };
        let derived = match op {
            BinaryOp::Gt => promised("<", right, left),
            BinaryOp::Le => at_most(left, right),
            BinaryOp::Ge => at_most(right, left),
            _ => None,
        };
        derived.map(|derived| self.sequence(&steps, derived))
    }

    pub(super) fn user_operator(&mut self, symbol: &str, operands: &[Expr<'a>], span: Span) -> Option<Expr<'a>> {
        self.promised_operator(symbol, operands, span).or_else(|| {
            let types: Vec<_> = operands.iter().map(|operand| operand.ty).collect();
            let chosen = self.choose_operator(&self.declared_operators(symbol, &types), operands, span)?;
            Some(chosen.map_or(Expr::error(span), |chosen| self.build_call(&chosen, Receiver::Implicit, span)))
        })
    }

    fn promised_operator(&self, symbol: &str, operands: &[Expr<'a>], span: Span) -> Option<Expr<'a>> {
        let params = operands.iter().filter_map(|operand| operand.ty.as_param());
        let cost = |promised: &PromisedOperator<'a>| -> Option<u32> {
            operands.iter().zip(promised.params).map(|(operand, &ty)| self.cost(operand, ty)).sum()
        };
        let (_, promised) = (params.flat_map(|id| &self.model.params[id].operators))
            .filter(|promised| promised.symbol == symbol && promised.params.len() == operands.len())
            .filter_map(|promised| Some((cost(promised)?, promised)))
            .min_by_key(|&(cost, _)| cost)?;
        let args: Vec<_> =
            operands.iter().zip(promised.params).map(|(&operand, &ty)| self.convert(operand, ty)).collect();
        let name = self.model.arena.alloc_str(&format!("op{symbol}"));
        Some(self.call_node(Callee::Required(name), None, &args, promised.result, span))
    }

    /// The operators of this name in `types` and their bases.
    pub(super) fn declared_operators(&self, name: &str, types: &[Ty<'a>]) -> Vec<Method<'a>> {
        let (model, mut found) = (self.model, Vec::new());
        for owner in types.iter().flat_map(|ty| model.member_owners(ty.non_null())) {
            for &function in model.definition(owner).into_iter().flat_map(|id| &model.types[id].operators) {
                if model.functions[function].name == name && !found.contains(&Method { function, owner }) {
                    found.push(Method { function, owner });
                }
            }
        }
        found
    }

    /// A built-in operator on operands that suit it as they are.
    pub(super) fn primitive_binary(&self, op: BinaryOp, left: Expr<'a>, right: Expr<'a>) -> Expr<'a> {
        let ty = if op.is_comparison() { Ty::BOOL } else { left.ty };
        Expr { kind: ExprKind::Binary(op, self.alloc(left), self.alloc(right)), ty, span: left.span }
    }

    pub(super) fn all(&self, conditions: &[Expr<'a>]) -> Expr<'a> {
        Expr { kind: ExprKind::All(self.slice(conditions)), ty: Ty::BOOL, span: conditions[0].span }
    }

    pub(super) fn any(&self, conditions: &[Expr<'a>]) -> Expr<'a> {
        Expr { kind: ExprKind::Any(self.slice(conditions)), ty: Ty::BOOL, span: conditions[0].span }
    }
}
