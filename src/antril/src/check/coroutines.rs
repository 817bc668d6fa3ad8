//! Iterators and async functions.
//!
//! The body of either becomes a lambda that is a coroutine of the IR. The function itself only makes a *driver*, which is
//! the `Iterator` or the `Task` that it returns, and hands it the lambda. The body tells the driver why it suspends.

use super::Checker;
use crate::model::{FunctionId, Ty};
use crate::source::Span;
use crate::syntax::ast::{self, Ident};
use crate::tree::{Arm, Expr, ExprKind, LocalId, Step, Stmt, StmtKind};

const TASK: &str = "Threading.Tasks.Task";

#[derive(Clone, Copy)]
pub(super) struct Coroutine<'a> {
    driver: LocalId,
    /// What an iterator yields. An async function has none.
    item: Option<Ty<'a>>,
}

fn has_yield(statement: &ast::Stmt<'_>) -> bool {
    use ast::StmtKind as Syntax;
    let in_block = |block: &ast::Block<'_>| block.statements.iter().any(has_yield);
    match statement.kind {
        Syntax::Yield(_) | Syntax::YieldBreak => true,
        Syntax::Block(block) | Syntax::Marked { block, .. } => in_block(&block),
        Syntax::If { arms, otherwise } => arms.iter().map(|arm| &arm.body).chain(otherwise).any(has_yield),
        Syntax::Loop { body, .. } | Syntax::DoLoop { body, .. } => has_yield(body),
        Syntax::Switch { arms, .. } => arms.iter().any(|arm| has_yield(&arm.body)),
        Syntax::Try { body, catches, finally } => {
            catches.iter().map(|it| &it.body).chain([body]).chain(finally).any(in_block)
        }
        _ => false,
    }
}

impl<'a> Checker<'_, 'a> {
    /// The written body of a function, which may be a coroutine.
    pub(super) fn function_body(&mut self, id: FunctionId, body: ast::Body<'a>, out: &mut Vec<Stmt<'a>>) {
        let (model, function) = (self.model, &self.model.functions[id]);
        let (name, span, result) = (Ident { name: function.name, span: function.span }, function.span, function.result);
        let Some(body) = self.parsed(body) else { return };
        let is = |path| result.as_named().is_some_and(|(id, args)| model.library_type(path, args.len()) == Some(id));
        let (driver, inner_result, item) = match body {
            _ if function.is_async && is(TASK) => {
                ("Threading.Tasks.AsyncCall", result.args().first().copied().unwrap_or(Ty::VOID), None)
            }
            _ if function.is_async => {
                if !result.is_error() {
                    let hint = "import 'System.Threading.Tasks', and write ': Task' after the parameters";
                    model.error_with_hint(2152, span, "an 'async' function gives a 'Task' or a 'Task<T>'", hint);
                }
                ("", Ty::ERROR, None)
            }
            ast::Body::Block(block) if is("Iterator") && block.statements.iter().any(has_yield) => {
                ("Generator", Ty::VOID, Some(result.args()[0]))
            }
            _ => return self.body(body, name, out),
        };
        let ty = if inner_result.is_error() { Ty::ERROR } else { model.library_instance(driver, result.args(), span) };
        let (fresh, driver) = (self.construct(ty, None, &[], span), self.new_local(None, ty));
        out.push(Stmt { kind: StmtKind::Declare(driver, Some(self.alloc(fresh))), span });
        let steps = self.function_literal(Some(inner_result), span, |this, out| {
            this.frame().coroutine = Some(Coroutine { driver, item });
            this.body(body, name, out);
            Vec::new()
        });
        let driver = self.read_local(driver, span);
        self.return_value(self.library_call(ty, "Start", &[], Some(driver), &[steps], span), out);
    }

    /// The coroutine that may suspend here, if it is of the kind that the word needs.
    fn suspending(&mut self, word: &str, span: Span) -> Option<Coroutine<'a>> {
        let (code, is_yield) = if word == "yield" { (2150, true) } else { (2151, false) };
        let (coroutine, is_in_catch) = (self.frame().coroutine, self.frame().caught.is_some());
        let message = match coroutine.filter(|it| it.item.is_some() == is_yield) {
            Some(_) if self.frame().is_in_region => format!("'{word}' cannot stand in a 'region'"),
            Some(coroutine) if !is_in_catch => return Some(coroutine),
            Some(_) => format!("'{word}' cannot stand in a 'catch'"),
            None if coroutine.is_none() && self.frames.len() > 1 => format!("'{word}' cannot stand in a lambda"),
            None if self.function.is_some_and(|id| self.model.functions[id].result.is_error()) => return None,
            None if is_yield => "a function with 'yield' gives an 'Iterator<T>', and is not 'async'".into(),
            None => "'await' needs a function that is marked 'async'".into(),
        };
        self.model.error(code, span, message);
        None
    }

    /// `yield value;`, or without a value, `yield break;`.
    pub(super) fn yield_statement(&mut self, value: Option<&ast::Expr<'a>>, span: Span) -> Stmt<'a> {
        let leave = Stmt { kind: StmtKind::Return(None), span };
        let Some(value) = value else {
            // It does not suspend, so a `catch` may hold it.
            self.frame().coroutine.and_then(|it| it.item).is_none().then(|| self.suspending("yield", span));
            return leave;
        };
        let coroutine = self.suspending("yield", span);
        let value = self.expression_as(value, coroutine.and_then(|it| it.item).unwrap_or(Ty::ERROR));
        let Some(Coroutine { driver, .. }) = coroutine else { return self.run(value) };
        let driver = self.read_local(driver, span);
        let call = |name, args: &[Expr<'a>]| self.library_call(driver.ty, name, &[], Some(driver), args, span);
        let arms = self.slice(&[Arm { condition: call("IsStopped", &[]), body: leave }]);
        let suspend = Expr { kind: ExprKind::Suspend, ty: Ty::VOID, span };
        self.block_of(
            &[
                self.run(call("Put", &[value])),
                self.run(suspend),
                Stmt { kind: StmtKind::Branch { arms, is_switch: false }, span },
            ],
            span,
        )
    }

    pub(super) fn await_expression(&mut self, operand: &ast::Expr<'a>, span: Span) -> Expr<'a> {
        let (model, coroutine, task) = (self.model, self.suspending("await", span), self.value(operand, None));
        let Some(Coroutine { driver, .. }) =
            coroutine.filter(|it| !task.is_error() && !self.locals[it.driver].ty.is_error())
        else {
            return Expr::error(span);
        };
        let as_task = |arity| model.as_ancestor(task.ty, model.library_type(TASK, arity)?);
        let Some(plain) = as_task(0) else {
            return match task.ty.as_nullable() {
                Some(_) => self.may_be_null(task.ty, task.span),
                None => self.fail(2153, task.span, format!("'await' takes a 'Task', not '{}'", self.show(task.ty))),
            };
        };
        let (typed, mut steps) = (as_task(1), Vec::new());
        let (task, driver) = (self.remember(task, &mut steps), self.read_local(driver, span));
        let waits = self.library_call(
            plain,
            "Awaits",
            &[],
            Some(self.convert(driver, plain)),
            &[self.convert(task, plain)],
            span,
        );
        steps.push(Step::Do(self.only_if(waits, Expr { kind: ExprKind::Suspend, ty: Ty::VOID, span })));
        let owner = typed.unwrap_or(plain);
        self.sequence(&steps, self.library_call(owner, "Outcome", &[], Some(self.convert(task, owner)), &[], span))
    }
}
