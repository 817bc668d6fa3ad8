//! What a name means in an expression, before it is known whether it will be read, written, called or qualified.

use super::calls::{Argument, Receiver, arguments};
use super::locals::Binding;
use super::{Checker, Expected};
use crate::model::{Container, Member, Method, NamespaceId, Property, Role, Ty, TyKind, TypeKind};
use crate::source::Span;
use crate::syntax::ast::{self, Ident};
use crate::tree::Expr;

pub(super) enum Meaning<'a> {
    Value(Expr<'a>),
    Property(PropertyUse<'a>),
    /// `receiver[indices]`, by way of `At` and `SetAt`.
    Indexer {
        receiver: Expr<'a>,
        indices: Vec<Argument<'a>>,
    },
    Functions(Group<'a>),
    Container(Container<'a>),
    /// The word `base`, with `this`.
    Base(Expr<'a>),
}

#[derive(Clone, Copy)]
pub(super) struct PropertyUse<'a> {
    pub property: Property,
    pub owner: Ty<'a>,
    pub receiver: Receiver<'a>,
    pub name: Ident<'a>,
}

/// The functions that a name could call.
pub(super) struct Group<'a> {
    pub candidates: Vec<Method<'a>>,
    pub receiver: Receiver<'a>,
    pub name: Ident<'a>,
    pub type_args: &'a [Ty<'a>],
}

/// Decides which kind of thing wins when several share a name, and which error is reported when none has it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    Value,
    Callee,
    /// Before a dot.
    Qualifier,
}

impl<'m, 'a> Checker<'m, 'a> {
    pub(super) fn meaning(&mut self, syntax: &ast::Expr<'a>) -> Meaning<'a> {
        self.meaning_as(syntax, Usage::Value, None)
    }

    /// `expected` serves only expressions that are plain values.
    pub(super) fn meaning_as(&mut self, syntax: &ast::Expr<'a>, usage: Usage, expected: Expected<'a>) -> Meaning<'a> {
        let span = syntax.span;
        match syntax.kind {
            ast::ExprKind::Name { name, type_args } => self.name(Ident { name, span }, type_args, usage),
            ast::ExprKind::Primitive(primitive) => {
                Meaning::Container(Container::Type(self.model.resolve_primitive(primitive)))
            }
            ast::ExprKind::Member(access) => self.member_access(access, usage),
            ast::ExprKind::Index { target, indices } => self.index(target, indices, span),
            ast::ExprKind::Paren(inner) if usage == Usage::Value => self.meaning_as(inner, usage, expected),
            _ => Meaning::Value(self.expression(syntax, expected)),
        }
    }

    /// Reads what a name means.
    pub(super) fn value_of(&mut self, meaning: Meaning<'a>, expected: Expected<'a>, span: Span) -> Expr<'a> {
        match meaning {
            Meaning::Value(value) if matches!(value.ty.kind(), TyKind::Trailing(_)) => {
                self.fail(1099, span, "a trailing array can only be indexed or asked for its 'Length'")
            }
            Meaning::Value(value) => Expr { span, ..value },
            Meaning::Property(property) => Expr { span, ..self.read_property(property) },
            Meaning::Indexer { receiver, indices } => self.read_indexer(receiver, &indices, span),
            Meaning::Functions(group) => self.function_value_as(group, expected, span),
            Meaning::Container(Container::Type(ty)) if ty.is_error() => Expr::error(span),
            Meaning::Container(Container::Type(ty)) => {
                self.fail(2033, span, format!("'{}' is a type, not a value", self.show(ty)))
            }
            Meaning::Container(Container::Namespace(id)) => {
                self.fail(2033, span, format!("'{}' is a namespace, not a value", self.model.namespace_name(id)))
            }
            Meaning::Base(_) => self.fail(2033, span, "'base' stands only before a dot"),
        }
    }

    /// Like [`Self::value_of`], but a trailing array may stay as it is.
    pub(super) fn receiver_of(&mut self, meaning: Meaning<'a>, span: Span) -> Expr<'a> {
        match meaning {
            Meaning::Value(value) if !self.model.check_size(value.ty, span) => Expr::error(span),
            Meaning::Value(value) => Expr { span, ..value },
            _ => self.value_of(meaning, None, span),
        }
    }

    fn name(&mut self, name: Ident<'a>, type_args: &[ast::Type<'a>], usage: Usage) -> Meaning<'a> {
        let span = name.span;
        match self.names.get(name.name).copied().filter(|_| type_args.is_empty()) {
            Some(Binding::Variable { id, .. }) => return Meaning::Value(self.read_local(id, span)),
            Some(Binding::Constant(constant)) => return Meaning::Value(constant),
            None if name.name == "this" => return Meaning::Value(self.this_value(span)),
            None => {}
        }
        let value = |this: &mut Self| if type_args.is_empty() { this.named_value(name) } else { None };
        let functions =
            |this: &mut Self| this.group(this.visible_functions(name.name), Receiver::Implicit, name, type_args);
        let container =
            |this: &mut Self| this.model.resolve_name(this.scope, None, name, type_args).map(Meaning::Container);
        let found = match usage {
            Usage::Value => value(self).or_else(|| functions(self)).or_else(|| container(self)),
            Usage::Qualifier => value(self).or_else(|| container(self)).or_else(|| functions(self)),
            Usage::Callee => functions(self).or_else(|| value(self)),
        };
        found.unwrap_or_else(|| match name.name {
            "base" if usage == Usage::Qualifier => Meaning::Base(self.this_value(span)),
            _ if usage == Usage::Qualifier && self.model.refuse_missing_type(name) => Meaning::Value(Expr::error(span)),
            _ => Meaning::Value(self.unknown_name(name, usage)),
        })
    }

    pub(super) fn unknown_name(&self, Ident { name, span }: Ident<'a>, usage: Usage) -> Expr<'a> {
        let (code, what) =
            if usage == Usage::Callee { (2045, "function") } else { (2033, "variable, constant or type") };
        let message = format!("there is no {what} named '{name}'");
        match self.model.import_hint(name) {
            Some(_) if usage == Usage::Callee => {
                self.fail_with_hint(code, span, message, format!("write 'new {name}(...)'"))
            }
            Some(hint) => self.fail_with_hint(code, span, message, hint),
            None => self.fail_with_guess(code, span, message, self.model.suggest(name, self.names_in_scope())),
        }
    }

    fn names_in_scope(&self) -> impl Iterator<Item = &'a str> {
        let model = self.model;
        let modules = model.visible_namespaces(self.scope).flat_map(|id| model.modules_of(self.scope.file, id));
        let members =
            self.home_types().chain(modules.map(|id| model.types[id].this)).flat_map(|ty| model.member_names(ty));
        self.names.keys().copied().chain(members).chain(model.type_names(self.scope))
    }

    pub(super) fn group(
        &self,
        candidates: Vec<Method<'a>>,
        receiver: Receiver<'a>,
        name: Ident<'a>,
        type_args: &[ast::Type<'a>],
    ) -> Option<Meaning<'a>> {
        (!candidates.is_empty()).then(|| {
            Meaning::Functions(Group {
                candidates,
                receiver,
                name,
                type_args: self.model.resolve_types(self.scope, type_args),
            })
        })
    }

    /// The types whose members have bare names here, innermost first.
    fn home_types(&self) -> impl Iterator<Item = Ty<'a>> {
        let model = self.model;
        let homes = model.enclosing_types(self.scope).filter(|&id| model.types[id].kind != TypeKind::Module);
        homes.map(|id| match &model.types[id] {
            def if def.kind == TypeKind::Extension => model.tys.named(id, def.generics),
            def => def.this,
        })
    }

    /// The namespaces in which to seek `name`, nearest first, and what it is called in each.
    fn namespaces(&self, name: &'a str) -> impl Iterator<Item = (NamespaceId, &'a str)> {
        let model = self.model;
        let imported = model.imports[self.scope.file.index()].whole.iter().map(move |&id| (id, name));
        model.near_namespaces(self.scope, name).chain(imported)
    }

    /// A field, property or constant.
    fn named_value(&mut self, name: Ident<'a>) -> Option<Meaning<'a>> {
        let (member, owner) = self.find_value(name.name)?;
        Some(self.use_member(member, owner, Receiver::Implicit, name))
    }

    pub(super) fn find_value(&self, name: &'a str) -> Option<(&'m Member, Ty<'a>)> {
        let model = self.model;
        let is_value = |(member, _): &(&Member, Ty)| !matches!(member, Member::Functions(_));
        let in_types = self.home_types().filter_map(|home| model.find_member(home, name));
        let in_modules = self.namespaces(name).flat_map(|(id, name)| {
            model.modules_of(self.scope.file, id).filter_map(move |id| model.find_member(model.types[id].this, name))
        });
        let found: Vec<_> = in_types.chain(in_modules).filter(is_value).collect();
        found.iter().find(|(member, _)| self.can_use(member)).or(found.first()).copied()
    }

    pub(super) fn visible_functions(&self, name: &'a str) -> Vec<Method<'a>> {
        let model = self.model;
        let non_empty = |methods: &Vec<Method>| !methods.is_empty();
        let methods = self.home_types().map(|home| model.find_methods(home, name)).find(non_empty);
        let groups = || self.namespaces(name).map(|(id, name)| model.namespace_functions(self.scope, id, name));
        // What another project keeps to itself hides nothing, and serves only to explain an error.
        let counts = |method: &Method| {
            model.in_one_project(self.scope.file, model.functions[method.function].span.file)
                || model.can_call(self.scope, method.function)
        };
        let functions = groups().find(|group| group.iter().any(counts)).or_else(|| groups().find(non_empty));
        methods.into_iter().chain(functions).flatten().collect()
    }

    fn index(&mut self, target: &ast::Expr<'a>, indices: &'a [ast::Expr<'a>], span: Span) -> Meaning<'a> {
        let meaning = self.meaning(target);
        let receiver = self.receiver_of(meaning, target.span);
        match (receiver.ty.kind(), indices) {
            (TyKind::Array(_) | TyKind::Inline { .. } | TyKind::Trailing(_) | TyKind::Pointer(_), [index]) => {
                let index = self.expression(index, Some(Ty::I32));
                Meaning::Value(self.element(receiver, index, span))
            }
            (TyKind::Array(_) | TyKind::Inline { .. } | TyKind::Trailing(_) | TyKind::Pointer(_), _) => {
                let message = format!("'{}' takes one index, not {}", self.show(receiver.ty), indices.len());
                Meaning::Value(self.fail(2043, span, message))
            }
            _ if let Role::Rectangular(rank) = self.model.role_of(receiver.ty) => {
                Meaning::Value(self.rectangular_element(receiver, rank, indices, span))
            }
            _ => Meaning::Indexer { receiver, indices: arguments(indices) },
        }
    }
}
