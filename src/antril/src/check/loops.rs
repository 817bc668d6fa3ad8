//! Every form of loop, reduced to a condition, a body and a step.

use super::Checker;
use crate::model::{Ty, TyKind, integer_range};
use crate::source::Span;
use crate::syntax::ast::{self, Ident, LoopHead};
use crate::tree::{Arm, BinaryOp, Expr, ExprKind, LocalId, Loop, Stmt, StmtKind, Try, Value};

impl<'a> Checker<'_, 'a> {
    pub(super) fn loop_statement(&mut self, head: &LoopHead<'a>, body: &ast::Stmt<'a>, span: Span) -> (Stmt<'a>, bool) {
        let mut out = Vec::new();
        let can_pass = match *head {
            // The variables that this condition binds belong to the enclosing block.
            LoopHead::While(ref condition) => {
                let condition = self.condition(condition);
                self.finish_loop(condition, body, &[], &mut out)
            }
            LoopHead::Range { ref ty, name, range } => {
                self.scoped(|this| this.range_loop(ty, name, range, body, &mut out))
            }
            LoopHead::For { ref ty, name, start, condition, step } => self.scoped(|this| {
                let ty = this.model.resolve_type(this.scope, ty);
                let start = this.expression_as(start, ty);
                this.loop_variable(name, start, ty, &mut out);
                let (condition, step) = (this.condition(condition), this.expression_statement(step));
                this.finish_loop(condition, body, &[step], &mut out)
            }),
            LoopHead::Endless { ref ty, name, start } => self.scoped(|this| {
                let ty = this.counter_type(ty);
                let start = this.expression_as(start, ty);
                let counter = this.loop_variable(name, start, ty, &mut out);
                this.locals[counter].is_assigned = true;
                let step = this.advance(counter, name.span);
                this.finish_loop(Expr::boolean(true, span), body, &[step], &mut out)
            }),
            LoopHead::Each { ref ty, name, source } => {
                self.each_loop(ty, name, source, body, &mut out);
                true
            }
        };
        (self.block_of(&out, span), can_pass)
    }

    pub(super) fn do_loop(&mut self, body: &ast::Stmt<'a>, condition: &ast::Expr<'a>, span: Span) -> (Stmt<'a>, bool) {
        let ((body, _), has_break) = self.breakable(true, |this| this.embedded(body));
        let condition = self.condition(condition);
        let step = self.break_if(self.not(condition));
        (self.loop_of(Expr::boolean(true, span), body, &[step]), has_break || !condition.is_true())
    }

    fn loop_of(&self, condition: Expr<'a>, body: Stmt<'a>, step: &[Stmt<'a>]) -> Stmt<'a> {
        Stmt {
            kind: StmtKind::Loop(self.alloc(Loop { condition, body, step: self.slice(step) })),
            span: condition.span,
        }
    }

    fn finish_loop(
        &mut self,
        condition: Expr<'a>,
        body: &ast::Stmt<'a>,
        step: &[Stmt<'a>],
        out: &mut Vec<Stmt<'a>>,
    ) -> bool {
        let ((body, _), has_break) = self.breakable(true, |this| this.embedded(body));
        out.push(self.loop_of(condition, body, step));
        has_break || !condition.is_true()
    }

    fn break_if(&self, condition: Expr<'a>) -> Stmt<'a> {
        let span = condition.span;
        let arms = self.slice(&[Arm { condition, body: Stmt { kind: StmtKind::Break, span } }]);
        Stmt { kind: StmtKind::Branch { arms, is_switch: false }, span }
    }

    fn counter_type(&self, syntax: &ast::Type<'a>) -> Ty<'a> {
        match self.model.resolve_type(self.scope, syntax) {
            ty if ty.is_error() || self.model.is_always(ty, Ty::is_integer) => ty,
            ty => {
                self.fail(2014, syntax.span, format!("a loop counts with an integer, not with '{}'", self.show(ty))).ty
            }
        }
    }

    fn loop_variable(&mut self, name: Ident<'a>, value: Expr<'a>, ty: Ty<'a>, out: &mut Vec<Stmt<'a>>) -> LocalId {
        let id = self.add_variable(name, ty, false);
        out.push(Stmt { kind: StmtKind::Declare(id, Some(self.alloc(value))), span: name.span });
        id
    }

    /// Keeps `value` in a nameless variable to the end of the loop.
    fn keep(&mut self, value: Expr<'a>, out: &mut Vec<Stmt<'a>>) -> (LocalId, Expr<'a>) {
        let id = self.new_local(None, value.ty);
        out.push(Stmt { kind: StmtKind::Declare(id, Some(self.alloc(value))), span: value.span });
        (id, Expr { kind: ExprKind::Local(id), ..value })
    }

    /// `counter = counter + 1`
    fn advance(&mut self, counter: LocalId, span: Span) -> Stmt<'a> {
        let counter = self.read_local(counter, span);
        let next = self.primitive_binary(BinaryOp::Add, counter, Expr::constant(Value::Int(1), counter.ty, span));
        self.run(self.assign(counter, next))
    }

    fn range_loop(
        &mut self,
        ty: &ast::Type<'a>,
        name: Ident<'a>,
        range: &ast::Range<'a>,
        body: &ast::Stmt<'a>,
        out: &mut Vec<Stmt<'a>>,
    ) -> bool {
        let ty = self.counter_type(ty);
        let (start, end) = (self.expression_as(&range.start, ty), self.expression_as(&range.end, ty));
        let id = self.loop_variable(name, start, ty, out);
        let counter = self.read_local(id, name.span);
        let (end, may_be_maximum) = match (end.kind, ty.as_primitive()) {
            (ExprKind::Constant(Value::Int(value), _), Some(primitive)) => {
                (end, value == *integer_range(primitive).end())
            }
            _ => (self.keep(end, out).1, true),
        };
        let mut step = vec![Stmt { kind: StmtKind::Renew(id), span: name.span }];
        if range.is_inclusive && may_be_maximum {
            step.push(self.break_if(self.primitive_binary(BinaryOp::Ge, counter, end)));
        }
        step.push(self.advance(id, name.span));
        let condition =
            self.primitive_binary(if range.is_inclusive { BinaryOp::Le } else { BinaryOp::Lt }, counter, end);
        self.finish_loop(condition, body, &step, out)
    }

    fn each_loop(
        &mut self,
        ty: &ast::Type<'a>,
        name: Ident<'a>,
        source: &ast::Expr<'a>,
        body: &ast::Stmt<'a>,
        out: &mut Vec<Stmt<'a>>,
    ) {
        let (ty, source) = (self.model.resolve_type(self.scope, ty), self.value(source, None));
        let span = source.span;
        let pass = |this: &mut Self, element: Expr<'a>| {
            this.scoped(|this| {
                let (element, mut pass) = (this.coerce(Expr { span: name.span, ..element }, ty), Vec::new());
                this.loop_variable(name, element, ty, &mut pass);
                let ((body, _), _) = this.breakable(true, |this| this.embedded(body));
                pass.push(body);
                this.block_of(&pass, body.span)
            })
        };
        if matches!(source.ty.kind(), TyKind::Array(_) | TyKind::Inline { .. })
            || self.model.is_string(source.ty)
            || self.rectangular_items(source).is_some()
        {
            let (_, source) = self.keep(source, out);
            let array = self.string_units(source).or(self.rectangular_items(source)).unwrap_or(source);
            let (counter, index) = self.keep(Expr::constant(Value::Int(0), Ty::I32, span), out);
            let element = self.element(array, index, span);
            let (body, step) = (pass(self, element), self.advance(counter, span));
            out.push(self.loop_of(self.primitive_binary(BinaryOp::Lt, index, self.length(array, span)), body, &[step]));
            return;
        }

        let named = |name| Ident { name, span };
        let iterator =
            if source.is_error() || source.ty.as_nullable().is_some() || self.has_method(source.ty, "Iterator") {
                self.call_method(source, named("Iterator"), &[])
            } else {
                let message =
                    format!("a loop cannot walk '{}', which has no method 'Iterator()'", self.show(source.ty));
                self.fail(2053, span, message)
            };
        let (_, iterator) = self.keep(iterator, out);
        let advanced = self.call_method(iterator, named("Next"), &[]);
        let (condition, current) = (self.coerce(advanced, Ty::BOOL), self.read_member(iterator, named("Current")));
        let body = pass(self, current);
        let walk = self.loop_of(condition, body, &[]);
        if self.has_method(iterator.ty, "Dispose") {
            let dispose = self.call_method(iterator, named("Dispose"), &[]);
            let guarded = Try { body: walk, catches: &[], finally: Some(self.run(dispose)) };
            out.push(Stmt { kind: StmtKind::Try(self.alloc(guarded)), span });
        } else {
            out.push(walk);
        }
    }
}
