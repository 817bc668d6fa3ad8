//! Function values: lambdas, and names of functions, which mean lambdas that call them.

use super::calls::{Argument, Receiver};
use super::names::Group;
use super::{Checker, Expected, Frame};
use crate::model::{Ty, TyKind};
use crate::source::Span;
use crate::syntax::ast::{self, Ident};
use crate::tree::{Expr, ExprKind, Lambda, LocalId, Stmt, StmtKind};

/// What is known of the type of a function value before it is checked.
pub(super) struct Shape<'a> {
    pub params: Vec<Option<Ty<'a>>>,
    pub result: Option<Ty<'a>>,
}

impl<'a> Shape<'a> {
    pub fn of(params: &[Ty<'a>], result: Ty<'a>) -> Self {
        Self { params: params.iter().copied().map(Some).collect(), result: Some(result) }
    }
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn lambda_as(&mut self, syntax: &ast::Lambda<'a>, expected: Expected<'a>, span: Span) -> Expr<'a> {
        let shape = match expected.map(|ty| ty.non_null().kind()) {
            Some(TyKind::Function(params, result)) => Shape::of(params, result),
            Some(TyKind::Error) => Shape::of(&vec![Ty::ERROR; syntax.params.len()], Ty::ERROR),
            _ => Shape { params: vec![None; syntax.params.len()], result: None },
        };
        self.lambda(syntax, &shape, span)
    }

    pub(super) fn lambda(&mut self, syntax: &ast::Lambda<'a>, shape: &Shape<'a>, span: Span) -> Expr<'a> {
        if shape.params.len() != syntax.params.len() {
            let (wanted, written) = (shape.params.len(), syntax.params.len());
            if !shape.result.is_some_and(Ty::is_error) {
                self.model.error(
                    2099,
                    span,
                    format!("a function of {wanted} parameter(s) is needed, but this has {written}"),
                );
            }
            return self.lambda_as(syntax, Some(Ty::ERROR), span);
        }
        self.function_literal(shape.result, span, |this, out| {
            let mut params = Vec::new();
            for (param, &known) in syntax.params.iter().zip(&shape.params) {
                let ty = param.ty.map(|ty| this.model.resolve_type(this.scope, ty)).or(known).unwrap_or_else(|| {
                    let (name, span) = (param.name.name, param.name.span);
                    let hint = format!("write it: '(T {name}) => ...'");
                    this.fail_with_hint(2100, span, format!("nothing here gives '{name}' a type"), hint).ty
                });
                params.push(this.add_variable(param.name, ty, true));
            }
            this.body(syntax.body, Ident { name: "the lambda", span }, out);
            params
        })
    }

    /// A lambda whose statements `inside` adds, in a new frame. It returns the parameters.
    pub(super) fn function_literal(
        &mut self,
        result: Option<Ty<'a>>,
        span: Span,
        inside: impl FnOnce(&mut Self, &mut Vec<Stmt<'a>>) -> Vec<LocalId>,
    ) -> Expr<'a> {
        let mut statements = Vec::new();
        self.frames.push(Frame { result, ..Frame::default() });
        let params = self.scoped(|this| inside(this, &mut statements));
        let frame = self.frames.pop().unwrap_or_default();
        let result = match frame.result.unwrap_or(Ty::VOID) {
            result if result == Ty::NULL => self.fail(2079, span, "'null' does not tell the lambda's result type").ty,
            result => result,
        };
        let tys = &self.model.tys;
        let ty = tys.intern(TyKind::Function(tys.list(params.iter().map(|&id| self.locals[id].ty)), result));
        let captures = self.model.arena.alloc_slice_fill_iter(frame.captures);
        let lambda = Lambda {
            params: self.slice(&params),
            captures,
            is_coroutine: frame.coroutine.is_some(),
            statements: self.slice(&statements),
        };
        Expr { kind: ExprKind::Lambda(self.alloc(lambda)), ty, span }
    }

    pub(super) fn function_value_as(&mut self, group: Group<'a>, expected: Expected<'a>, span: Span) -> Expr<'a> {
        match expected.map(|ty| ty.non_null().kind()) {
            Some(TyKind::Function(params, result)) => self.function_value(group, &Shape::of(params, result), span),
            Some(TyKind::Error) => Expr::error(span),
            _ if expected.is_some_and(|ty| ty.non_null().as_code_pointer().is_some()) => {
                self.function_address(&group, expected, span)
            }
            _ => {
                let (name, is_bare) = (group.name.name, matches!(group.receiver, Receiver::Implicit));
                let message = format!("'{name}' is a function, and no function type is expected here");
                self.fail_with_hint(
                    if is_bare { 2033 } else { 2039 },
                    group.name.span,
                    message,
                    format!("call it: '{name}(...)'"),
                )
            }
        }
    }

    pub(super) fn function_value(&mut self, mut group: Group<'a>, shape: &Shape<'a>, span: Span) -> Expr<'a> {
        let Some(types) = self.parameter_types(&group, shape) else {
            return self.fail(2100, span, format!("nothing here tells which arguments '{}' will get", group.name.name));
        };
        // A variable is captured, as any lambda would. A receiver that takes code to compute is computed now.
        let mut steps = Vec::new();
        if let Some(object) = group.receiver.object().filter(|object| path_root(object).is_none()) {
            group.receiver = group.receiver.with_object(self.remember(object, &mut steps));
        }
        let lambda = self.function_literal(shape.result, span, |this, out| {
            if let Some(Some(root)) = group.receiver.object().as_ref().and_then(path_root) {
                this.capture(root, span);
            }
            let params: Vec<_> = types.iter().map(|&ty| this.new_local(None, ty)).collect();
            let args: Vec<_> = params.iter().map(|&id| Argument::Checked(this.read_local(id, span))).collect();
            let call = this.call_group(group, &args, shape.result);
            out.push(match *this.frame().result.get_or_insert(call.ty) {
                result if result == Ty::VOID => this.run(call),
                result => Stmt { kind: StmtKind::Return(Some(this.alloc(this.coerce(call, result)))), span },
            });
            params
        });
        self.sequence(&steps, lambda)
    }

    /// What the shape leaves open is taken from the function itself, if there is only one that it could be.
    fn parameter_types(&self, group: &Group<'a>, shape: &Shape<'a>) -> Option<Vec<Ty<'a>>> {
        let model = self.model;
        let mut signatures = group.candidates.iter().filter_map(|method| {
            let function = &model.functions[method.function];
            let params = &function.params[usize::from(function.is_extension)..];
            (params.len() == shape.params.len() && model.own_generics(method.function).is_empty())
                .then(|| model.tys.substitute_all(params, method.owner.args()))
        });
        let sole = signatures.next().filter(|_| signatures.next().is_none());
        let is_storable = |ty: &Ty| !matches!(ty.kind(), TyKind::Reference { .. });
        (shape.params.iter().enumerate())
            .map(|(index, known)| known.or_else(|| Some(sole?[index]).filter(is_storable)))
            .collect()
    }
}

/// For a chain of fields, the local at its start, if it is not a static field.
fn path_root(path: &Expr) -> Option<Option<LocalId>> {
    match path.kind {
        ExprKind::Local(id) => Some(Some(id)),
        ExprKind::Static(..) => Some(None),
        ExprKind::Field(object, _) => path_root(object),
        _ => None,
    }
}
