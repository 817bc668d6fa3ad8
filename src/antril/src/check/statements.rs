//! Statements. Each function here says whether control can pass the statement that it checks.

use super::locals::Binding;
use super::{Checker, JumpTarget, constant_type};
use crate::model::{FunctionKind, Ty, TyKind, TypeKind};
use crate::source::Span;
use crate::syntax::ast::{self, BlockMarker, PatternKind};
use crate::tree::Conversion;
use crate::tree::{Arm, Catch, Expr, Stmt, StmtKind, Try};

impl<'a> Checker<'_, 'a> {
    pub(super) fn statements(&mut self, syntax: &[ast::Stmt<'a>], out: &mut Vec<Stmt<'a>>) -> bool {
        let mut can_pass = true;
        for statement in syntax {
            can_pass &= self.with_pattern_variables(out, |this, out| this.statement(statement, out));
        }
        can_pass
    }

    /// Statements in a scope of their own.
    pub(super) fn block(&mut self, syntax: &[ast::Stmt<'a>], span: Span) -> (Stmt<'a>, bool) {
        let mut out = Vec::new();
        let can_pass = self.scoped(|this| this.statements(syntax, &mut out));
        (self.block_of(&out, span), can_pass)
    }

    /// The body of an `if`, a loop or an arm.
    pub(super) fn embedded(&mut self, syntax: &ast::Stmt<'a>) -> (Stmt<'a>, bool) {
        match syntax.kind {
            ast::StmtKind::Block(block) => self.block(block.statements, block.span),
            _ => self.block(std::slice::from_ref(syntax), syntax.span),
        }
    }

    pub(super) fn block_of(&self, statements: &[Stmt<'a>], span: Span) -> Stmt<'a> {
        Stmt { kind: StmtKind::Block(self.slice(statements)), span }
    }

    /// Evaluates an expression for its effect.
    pub(super) fn run(&self, expr: Expr<'a>) -> Stmt<'a> {
        Stmt { kind: StmtKind::Expr(self.alloc(expr)), span: expr.span }
    }

    pub(super) fn expression_statement(&mut self, syntax: &ast::Expr<'a>) -> Stmt<'a> {
        let expr = self.try_update(syntax, true).unwrap_or_else(|| self.expression(syntax, None));
        Stmt { span: syntax.span, ..self.run(expr) }
    }

    fn statement(&mut self, syntax: &ast::Stmt<'a>, out: &mut Vec<Stmt<'a>>) -> bool {
        use ast::StmtKind as Syntax;
        let span = syntax.span;
        let refuse = |this: &Self, feature| (this.run(this.refuse(span, feature)), false);
        let (statement, can_pass) = match syntax.kind {
            Syntax::Empty => return true,
            Syntax::Local { is_const, variables } => {
                if is_const {
                    self.local_constants(variables, out)
                } else {
                    self.local_variables(variables, out)
                };
                return true;
            }
            Syntax::Block(block) => self.block(block.statements, block.span),
            Syntax::Marked { marker: marker @ (BlockMarker::Checked | BlockMarker::Unchecked), block } => {
                self.with_checking(marker == BlockMarker::Checked, |this| this.block(block.statements, block.span))
            }
            Syntax::Marked { marker: BlockMarker::Unsafe, block } => {
                let was_unsafe = std::mem::replace(&mut self.is_unsafe, true);
                let checked = self.block(block.statements, block.span);
                self.is_unsafe = was_unsafe;
                checked
            }
            Syntax::Expr(expr) => (self.expression_statement(expr), true),
            Syntax::If { arms, otherwise } => self.if_statement(arms, otherwise, span),
            Syntax::Loop { head, body } => self.loop_statement(head, body, span),
            Syntax::DoLoop { body, condition } => self.do_loop(body, condition, span),
            Syntax::Switch { subject, arms } => self.switch_statement(subject, arms, span),
            Syntax::Try { body, catches, finally } => self.try_statement(body, catches, finally, span),
            Syntax::Return(value) => (Stmt { kind: self.return_statement(value, span), span }, false),
            Syntax::Throw(value) => (Stmt { kind: self.throw_statement(value, span), span }, false),
            // By the language's rule these two count as passable; the statement around them is what matters.
            Syntax::Break => {
                match self.frame().jump_targets.last_mut() {
                    Some(target) => target.has_break = true,
                    None => self.model.error(2010, span, "'break' is not inside a loop or a 'switch'"),
                }
                (Stmt { kind: StmtKind::Break, span }, true)
            }
            Syntax::Continue => {
                if !self.frame().jump_targets.iter().any(|target| target.is_loop) {
                    self.model.error(2011, span, "'continue' is not inside a loop");
                }
                (Stmt { kind: StmtKind::Continue, span }, true)
            }

            Syntax::Marked { marker: BlockMarker::Region, block } => self.region(&block, span),
            Syntax::Marked { marker: BlockMarker::Effect, .. } => refuse(self, "'effect' blocks"),
            Syntax::Yield(value) => (self.yield_statement(Some(value), span), true),
            Syntax::YieldBreak => (self.yield_statement(None, span), false),
            Syntax::Delete(object) => (Stmt { kind: self.delete_statement(object), span }, true),
            Syntax::StaticLoop { .. } => refuse(self, "'static loop'"),
            Syntax::StaticIf { .. } => refuse(self, "'static if'"),
        };
        out.push(statement);
        can_pass
    }

    fn region(&mut self, block: &ast::Block<'a>, span: Span) -> (Stmt<'a>, bool) {
        if self.model.sources.file(span.file).memory != larva_ir::Mode::Arena {
            return self.block(block.statements, block.span);
        }
        let was_in_region = std::mem::replace(&mut self.frame().is_in_region, true);
        let (body, can_pass) = self.block(block.statements, block.span);
        self.frame().is_in_region = was_in_region;
        (Stmt { kind: StmtKind::Region(self.alloc(body)), span }, can_pass)
    }

    fn delete_statement(&mut self, syntax: &ast::Expr<'a>) -> StmtKind<'a> {
        let (model, value) = (self.model, self.value(syntax, None));
        let ty = value.ty.non_null();
        let object = if ty.as_param().is_some() {
            self.converted(Conversion::ToObject, value, model.tys.nullable(model.known().any))
        } else if model.is_object(ty) || matches!(ty.kind(), TyKind::Array(_)) || value.is_error() {
            value
        } else {
            self.fail(
                2084,
                value.span,
                format!("only an object or an array can be deleted, not '{}'", self.show(value.ty)),
            )
        };
        StmtKind::Delete(self.alloc(object))
    }

    fn local_variables(&mut self, variables: &ast::Variables<'a>, out: &mut Vec<Stmt<'a>>) {
        let ty = self.model.resolve_variable_type(self.scope, &variables.ty);
        for &ast::Declarator { name, value } in variables.declarators {
            let value = value.map(|value| self.expression_as(value, ty));
            if value.is_none() && !self.model.has_zero(ty) {
                let message = format!("'{}' needs an initializer, as '{}' has no zero", name.name, self.show(ty));
                match ty.kind() {
                    TyKind::Reference { .. } => self.model.error(2016, name.span, message),
                    _ => self.model.error_with_hint(2016, name.span, message, "a nullable type starts as null"),
                }
            }
            let id = self.add_variable(name, ty, false);
            out.push(Stmt { kind: StmtKind::Declare(id, value.map(|value| self.alloc(value))), span: name.span });
        }
    }

    fn local_constants(&mut self, variables: &ast::Variables<'a>, out: &mut Vec<Stmt<'a>>) {
        let ty = constant_type(self.model, self.model.resolve_type(self.scope, &variables.ty), variables.ty.span);
        for &ast::Declarator { name, value } in variables.declarators {
            if let Some(syntax) = value.filter(|_| self.model.kind_of(ty) == Some(TypeKind::Value)) {
                let (value, id) = (self.expression_as(syntax, ty), self.add_variable(name, ty, false));
                self.check_built_constant(&value, None);
                self.locals[id].is_constant = true;
                out.push(Stmt { kind: StmtKind::Declare(id, Some(self.alloc(value))), span: name.span });
                continue;
            }
            let constant = match value.map(|value| self.constant_as(value, ty)) {
                Some(Some(value)) => Expr::constant(value, ty, name.span),
                Some(None) => Expr::error(name.span),
                None => self.fail(1088, name.span, format!("the constant '{}' needs a value", name.name)),
            };
            self.bind(name, Binding::Constant(constant));
        }
    }

    fn if_statement(
        &mut self,
        syntax: &[ast::IfArm<'a>],
        otherwise: Option<&ast::Stmt<'a>>,
        span: Span,
    ) -> (Stmt<'a>, bool) {
        let (mut arms, mut can_pass) = (Vec::new(), otherwise.is_none());
        let written = syntax.iter().map(|arm| (Some(&arm.condition), &arm.body));
        for (condition, body) in written.chain(otherwise.map(|body| (None, body))) {
            let condition = condition.map_or(Expr::boolean(true, body.span), |condition| self.condition(condition));
            let (body, passes) = self.embedded(body);
            arms.push(Arm { condition, body });
            can_pass |= passes;
        }
        (Stmt { kind: StmtKind::Branch { arms: self.slice(&arms), is_switch: false }, span }, can_pass)
    }

    /// Runs `inside` where `break` has a new target, and says whether it was used.
    pub(super) fn breakable<T>(&mut self, is_loop: bool, inside: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        self.frame().jump_targets.push(JumpTarget { is_loop, has_break: false });
        let result = inside(self);
        (result, self.frame().jump_targets.pop().is_some_and(|target| target.has_break))
    }

    fn switch_statement(
        &mut self,
        subject: &ast::Expr<'a>,
        syntax: &[ast::Arm<'a, ast::Stmt<'a>>],
        span: Span,
    ) -> (Stmt<'a>, bool) {
        let takes_all = |arm: &ast::Arm<_>| {
            arm.guard.is_none() && matches!(arm.pattern.kind, PatternKind::Discard | PatternKind::Var(_))
        };
        let mut can_pass = !syntax.iter().any(takes_all);
        let value = self.value(subject, None);
        let subject = self.new_local(None, value.ty);
        let mut out = vec![Stmt { kind: StmtKind::Declare(subject, Some(self.alloc(value))), span }];
        self.with_pattern_variables(&mut out, |this, out| {
            let check_arm = |this: &mut Self, arm: &ast::Arm<'a, ast::Stmt<'a>>| {
                let condition = this.arm_condition(subject, &arm.pattern, arm.guard);
                (condition, this.embedded(&arm.body))
            };
            let mut arms = Vec::new();
            let ((), has_break) = this.breakable(false, |this| {
                for arm in syntax {
                    let (condition, (body, passes)) = this.scoped(|this| check_arm(this, arm));
                    arms.push(Arm { condition, body });
                    can_pass |= passes;
                }
            });
            can_pass |= has_break;
            out.push(Stmt { kind: StmtKind::Branch { arms: this.slice(&arms), is_switch: true }, span });
        });
        (self.block_of(&out, span), can_pass)
    }

    fn try_statement(
        &mut self,
        body: &ast::Block<'a>,
        clauses: &[ast::Catch<'a>],
        finally: Option<&ast::Block<'a>>,
        span: Span,
    ) -> (Stmt<'a>, bool) {
        let (body, mut can_pass) = self.block(body.statements, body.span);
        let mut catches = Vec::new();
        for clause in clauses {
            let (catch, passes) = self.scoped(|this| this.catch_clause(clause));
            catches.push(catch);
            can_pass |= passes;
        }
        let finally = finally.map(|block| {
            let (finally, passes) = self.block(block.statements, block.span);
            can_pass &= passes;
            finally
        });
        (Stmt { kind: StmtKind::Try(self.alloc(Try { body, catches: self.slice(&catches), finally })), span }, can_pass)
    }

    fn catch_clause(&mut self, syntax: &ast::Catch<'a>) -> (Catch<'a>, bool) {
        let ty =
            syntax.ty.map_or(self.model.known().any, |written| match self.model.resolve_type(self.scope, written) {
                ty if self.model.is_class(ty) || ty.is_error() => ty,
                ty => self.fail(2017, written.span, format!("only a class can be caught, not '{}'", self.show(ty))).ty,
            });
        let (caught, mut out) = (self.new_local(None, ty), Vec::new());
        if let Some(name) = syntax.name {
            let (value, id) = (self.read_local(caught, name.span), self.add_variable(name, ty, false));
            out.push(Stmt { kind: StmtKind::Declare(id, Some(self.alloc(value))), span: name.span });
        }
        let outer = self.frame().caught.replace(caught);
        let can_pass = self.statements(syntax.body.statements, &mut out);
        self.frame().caught = outer;
        let takes_all = ty == self.model.known().any && syntax.name.is_none();
        (Catch { caught, takes_all, body: self.block_of(&out, syntax.body.span) }, can_pass)
    }

    fn return_statement(&mut self, syntax: Option<&ast::Expr<'a>>, span: Span) -> StmtKind<'a> {
        let value = match (syntax, self.frame().result) {
            (None, Some(result)) if result != Ty::VOID && !result.is_error() => {
                self.fail(2008, span, format!("'return' needs a value of type '{}' here", self.show(result)))
            }
            (None, _) => {
                self.frame().result.get_or_insert(Ty::VOID);
                let function = self.function.map(|id| &self.model.functions[id]).filter(|_| self.frames.len() == 1);
                match function {
                    Some(it) if it.kind == FunctionKind::Constructor && self.model.constructs_itself(it.owner) => {
                        self.this_value(span)
                    }
                    _ => return StmtKind::Return(None),
                }
            }
            (Some(syntax), Some(result)) if result == Ty::VOID => {
                self.expression(syntax, Some(Ty::ERROR));
                let hint = match self.frame().coroutine {
                    Some(_) => "an iterator writes 'yield value;', and an 'async' function gives a 'Task<T>'",
                    None => "a result type follows the parameters: 'F() : i32'",
                };
                self.fail_with_hint(2009, span, "'return' has a value, but the function has no result", hint)
            }
            (Some(syntax), Some(result)) => self.expression_as(syntax, result),
            (Some(syntax), None) => {
                let value = self.value(syntax, None);
                self.frame().result = Some(value.ty);
                value
            }
        };
        StmtKind::Return(Some(self.alloc(value)))
    }

    fn throw_statement(&mut self, syntax: Option<&ast::Expr<'a>>, span: Span) -> StmtKind<'a> {
        let exception = match (syntax, self.frame().caught) {
            (None, Some(caught)) => self.read_local(caught, span),
            (None, None) => self.fail(2006, span, "'throw;' without a value is not inside a 'catch'"),
            (Some(syntax), _) => {
                let (model, value) = (self.model, self.expression(syntax, None));
                let has_class_bound = |id| model.params[id].bounds.iter().any(|&bound| model.is_class(bound));
                if value.ty.as_param().is_some_and(has_class_bound) {
                    self.coerce(value, model.known().any)
                } else if model.is_class(value.ty.non_null()) || value.is_error() {
                    self.unwrap(value)
                } else {
                    self.fail(
                        2007,
                        value.span,
                        format!("only an object of a class can be thrown, not '{}'", self.show(value.ty)),
                    )
                }
            }
        };
        StmtKind::Throw { exception: self.alloc(exception), is_rethrow: syntax.is_none() }
    }
}
