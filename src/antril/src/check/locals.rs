//! Local variables: their scopes, and their capture by lambdas.

use super::Checker;
use crate::model::{Ty, TyKind};
use crate::source::Span;
use crate::syntax::ast::Ident;
use crate::tree::{Expr, ExprKind, Local, LocalId, Step, Stmt, StmtKind};

/// What a local name means.
#[derive(Clone, Copy)]
pub(super) enum Binding<'a> {
    Variable { id: LocalId, is_parameter: bool },
    Constant(Expr<'a>),
}

impl<'a> Checker<'_, 'a> {
    /// Runs `inside`, then forgets the names that it declared.
    pub(super) fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.declared.len();
        let result = inside(self);
        for (name, before) in self.declared.drain(start..).rev() {
            match before {
                Some(binding) => self.names.insert(name, binding),
                None => self.names.remove(name),
            };
        }
        result
    }

    /// Runs `inside`, and declares the variables of its patterns ahead of what it adds to `out`.
    pub(super) fn with_pattern_variables<T>(
        &mut self,
        out: &mut Vec<Stmt<'a>>,
        inside: impl FnOnce(&mut Self, &mut Vec<Stmt<'a>>) -> T,
    ) -> T {
        let (known, start) = (self.pattern_variables.len(), out.len());
        let result = inside(self, out);
        let variables = self.pattern_variables.split_off(known);
        if let Some(&Stmt { span, .. }) = out.get(start) {
            out.splice(start..start, variables.into_iter().map(|id| Stmt { kind: StmtKind::Declare(id, None), span }));
        }
        result
    }

    pub(super) fn new_local(&mut self, name: Option<&'a str>, ty: Ty<'a>) -> LocalId {
        let depth = self.frames.len() - 1;
        self.locals.push(Local {
            name,
            ty,
            depth,
            is_captured: false,
            is_assigned: false,
            is_volatile: false,
            is_constant: false,
        })
    }

    pub(super) fn add_variable(&mut self, name: Ident<'a>, ty: Ty<'a>, is_parameter: bool) -> LocalId {
        let id = self.new_local(Some(name.name), ty);
        self.bind(name, Binding::Variable { id, is_parameter });
        id
    }

    pub(super) fn bind(&mut self, name: Ident<'a>, binding: Binding<'a>) {
        let before = self.names.insert(name.name, binding);
        self.declared.push((name.name, before));
        // A function's own parameters were compared when it was declared, and `_` is the usual name for what is unused.
        let is_own_parameter =
            matches!(binding, Binding::Variable { is_parameter: true, .. }) && self.frames.len() == 1;
        match before.filter(|_| !is_own_parameter && name.name != "_") {
            Some(Binding::Variable { is_parameter: true, .. }) => {
                self.model.error(2004, name.span, format!("'{}' is already the name of a parameter", name.name));
            }
            Some(_) => {
                let message = format!("'{}' is already the name of a local", name.name);
                self.model.error_with_hint(2003, name.span, message, "a local cannot hide another; rename one");
            }
            None => {}
        }
    }

    /// A variable as a place. A reference stands for what it refers to.
    pub(super) fn read_local(&mut self, id: LocalId, span: Span) -> Expr<'a> {
        self.capture(id, span);
        let variable = Expr { kind: ExprKind::Local(id), ty: self.locals[id].ty, span };
        match variable.ty.kind() {
            TyKind::Reference { target, .. } => Expr { kind: ExprKind::Deref(self.alloc(variable)), ty: target, span },
            _ => variable,
        }
    }

    /// Hands a variable down through each lambda between its declaration and here.
    pub(super) fn capture(&mut self, id: LocalId, span: Span) {
        let local = &mut self.locals[id];
        if local.depth + 1 == self.frames.len() {
            return;
        }
        if matches!(local.ty.kind(), TyKind::Reference { .. }) {
            let (message, hint) = match self.frames[local.depth + 1].coroutine {
                Some(_) => (
                    "an iterator or an 'async' function cannot use a reference parameter",
                    "it runs on after its call; pass the value",
                ),
                None => (
                    "a lambda cannot capture a reference",
                    "the lambda could outlive what it refers to; copy the value into a local",
                ),
            };
            return self.model.error_with_hint(2144, span, message, hint);
        }
        local.is_captured = true;
        for frame in self.frames[local.depth + 1..].iter_mut().rev() {
            if !frame.captures.insert(id) {
                break;
            }
        }
    }

    pub(super) fn this_value(&mut self, span: Span) -> Expr<'a> {
        match self.this {
            Some(id) => self.read_local(id, span),
            None => self.fail(2029, span, "there is no 'this' here"),
        }
    }

    /// Evaluates `value` once, as a new last step, and gives the temporary that holds it.
    pub(super) fn remember(&mut self, value: Expr<'a>, steps: &mut Vec<Step<'a>>) -> Expr<'a> {
        let id = self.new_local(None, value.ty);
        steps.push(Step::Let(id, value));
        Expr { kind: ExprKind::Local(id), ..value }
    }

    /// Finds `place` once, as a new last step, and gives the temporary that stands for it.
    pub(super) fn alias(&mut self, place: Expr<'a>, steps: &mut Vec<Step<'a>>) -> Expr<'a> {
        let id = self.new_local(None, place.ty);
        self.locals[id].is_volatile = true;
        steps.push(Step::Alias(id, place));
        Expr { kind: ExprKind::Local(id), ..place }
    }
}
