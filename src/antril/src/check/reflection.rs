//! `typeof` and `nameof`.

use super::Checker;
use super::locals::Binding;
use super::names::Usage;
use crate::model::{Container, Member, Method, Ty};
use crate::source::Span;
use crate::syntax::ast::{self, Ident};
use crate::tree::{Expr, Value};

/// What the start of a dotted name in `nameof` means.
#[derive(Clone, Copy)]
enum Named<'a> {
    Container(Container<'a>),
    /// A variable or a member, of this type.
    Other(Ty<'a>),
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn type_object(&self, ty: Ty<'a>, span: Span) -> Expr<'a> {
        self.helper(("Type", "Of"), &[ty], &[], span)
    }

    fn name_constant(&self, name: &'a str, span: Span) -> Expr<'a> {
        Expr::constant(Value::Str(name), self.model.known().str, span)
    }

    pub(super) fn name_of_expression(&mut self, operand: &ast::Expr<'a>, span: Span) -> Expr<'a> {
        match operand.kind {
            ast::ExprKind::Member(access) => {
                self.meaning(operand);
                self.name_constant(access.name.name, span)
            }
            _ => self.fail(2156, operand.span, "'nameof' takes a type, a name or a member"),
        }
    }

    pub(super) fn name_of_type(&mut self, syntax: &ast::Type<'a>, span: Span) -> Expr<'a> {
        let ty = match syntax.kind {
            ast::TypeKind::Named { path, args: [] } => {
                match path.iter().try_fold(None, |outer, &name| self.named(outer, name).map(Some)) {
                    None => return Expr::error(span),
                    Some(Some(Named::Container(Container::Type(ty)))) => ty,
                    Some(_) => return self.name_constant(path[path.len() - 1].name, span),
                }
            }
            _ => self.model.resolve_any(self.scope, syntax),
        };
        match self.model.definition(ty) {
            Some(id) => self.name_constant(self.model.types[id].name, span),
            None => self.read_member(self.type_object(ty, span), Ident { name: "Name", span }),
        }
    }

    /// Nothing is evaluated, so a member needs no object. `None` once an unknown name is reported.
    fn named(&self, outer: Option<Named<'a>>, name: Ident<'a>) -> Option<Named<'a>> {
        let model = self.model;
        let member = match outer {
            None => match (self.names.get(name.name), self.this) {
                (Some(&Binding::Variable { id, .. }), _) => return Some(Named::Other(self.locals[id].ty.referent())),
                (Some(Binding::Constant(constant)), _) => return Some(Named::Other(constant.ty)),
                (None, Some(this)) if name.name == "this" => return Some(Named::Other(self.locals[this].ty)),
                _ if !self.visible_functions(name.name).is_empty() => return Some(Named::Other(Ty::VOID)),
                _ => self.find_value(name.name),
            },
            Some(Named::Container(Container::Namespace(id))) => {
                model.modules_of(self.scope.file, id).find_map(|id| model.find_member(model.types[id].this, name.name))
            }
            Some(Named::Other(ty) | Named::Container(Container::Type(ty))) => match ty.non_null().kind() {
                _ if ty.is_error() => return None,
                crate::model::TyKind::Array(_) if name.name == "Length" => return Some(Named::Other(Ty::I32)),
                _ => model.find_member(ty.non_null(), name.name),
            },
        };
        let container = |outer| model.resolve_name(self.scope, outer, name, &[]).map(Named::Container);
        let found = match (member, outer) {
            (Some((&Member::Field(id), owner)), _) => {
                Some(Named::Other(model.tys.substitute(model.fields[id].ty, owner.args())))
            }
            (Some((&Member::Constant(id), _)), _) => Some(Named::Other(model.constants[id].ty)),
            (Some((Member::Property(it), owner)), _) => {
                Some(Named::Other(model.result_of(Method { function: it.getter, owner })))
            }
            (Some((Member::Functions(_), _)), _) => Some(Named::Other(Ty::VOID)),
            (None, None) => container(None),
            (None, Some(Named::Container(outer))) => container(Some(outer)),
            (None, Some(Named::Other(_))) => None,
        };
        match (found, outer) {
            (Some(_), _) => {}
            (None, None) => drop(self.unknown_name(name, Usage::Value)),
            (None, Some(_)) => model.error(2039, name.span, format!("there is no member named '{}' here", name.name)),
        }
        found
    }
}
