//! Base classes and interfaces. Afterwards the hierarchy has no cycle, and each type lists all its supertypes.

use indexmap::IndexSet;
use larva_ir::Table;

use super::{Declarer, Pending};
use crate::model::{Found, Scope, Ty, TypeId, TypeKind};
use crate::source::Span;
use crate::syntax::ast::{self, MemberKind, TypeDeclKind};

/// How many base classes, and how many interfaces, one type may have.
const MAX_SUPERTYPES: usize = 1000;

#[derive(Clone, Default)]
struct Node<'a> {
    /// The base class, if there is one, comes first.
    written: Vec<(Ty<'a>, Span)>,
    is_started: bool,
    is_done: bool,
}

impl<'a> Declarer<'_, 'a> {
    /// Returns the types in an order in which each follows its supertypes.
    pub(super) fn resolve_hierarchy(&mut self, types: &[Pending<'a>]) -> Vec<TypeId> {
        let mut nodes = Table::filled(Node::default(), self.model.types.len());
        for &Pending { id, member } in types {
            let scope = self.model.type_scope(id, member.span.file);
            match member.kind {
                MemberKind::Type(decl) => nodes[id].written = self.written_supertypes(id, decl, scope),
                MemberKind::Enum(decl) => self.resolve_enum_base(id, decl, scope),
                MemberKind::Extension(extension) => {
                    self.model.types[id].this =
                        self.model.resolve_type(Scope { owner: None, ..scope }, &extension.target);
                }
                _ => {}
            }
        }
        let mut order = Vec::new();
        for pending in types {
            self.close_over_supertypes(pending.id, &mut nodes, &mut order);
        }
        order
    }

    fn written_supertypes(&self, id: TypeId, decl: &ast::TypeDecl<'a>, scope: Scope<'a>) -> Vec<(Ty<'a>, Span)> {
        let (model, def) = (&*self.model, &self.model.types[id]);
        let is_exception = decl.kind == TypeDeclKind::Exception;
        let default_base = if is_exception { model.known().exception } else { model.known().any };
        let has_base = def.is_class() && def.this != model.known().any;
        let mut written: Vec<_> = has_base.then_some((default_base, def.span)).into_iter().collect();
        for (index, syntax) in decl.bases.iter().enumerate() {
            let ty = if is_exception { self.exception_base(syntax, scope) } else { model.resolve_any(scope, syntax) };
            let name = model.show(ty);
            let complain = |message: String| model.error(1008, syntax.span, message);
            match ty.as_named().map(|(base, _)| &model.types[base]) {
                _ if ty.is_error() => {}
                _ if def.kind == TypeKind::StaticClass => complain("a static class has no base or interfaces".into()),
                Some(base) if base.kind == TypeKind::Interface => written.push((ty, syntax.span)),
                _ if !has_base => complain(format!("'{name}' is not an interface, and only a class has a base")),
                _ if def.is_record() => {
                    complain(format!("a record has no base class, and '{name}' is not an interface"))
                }
                Some(base) if base.is_class() && index > 0 => {
                    complain(format!("a class has one base class, listed first, so '{name}' cannot stand here"));
                }
                Some(base) if base.is_class() => {
                    if base.is_final {
                        model.error(1009, syntax.span, format!("'{name}' is final, so nothing derives from it"));
                    }
                    written[0] = (ty, syntax.span);
                }
                _ => complain(format!("a class cannot derive from '{name}'")),
            }
        }
        if def.is_record() {
            let given = [
                model.library_instance("IToString", &[], def.span),
                model.library_instance("IHashable", &[def.this], def.span),
            ];
            written.extend(given.map(|interface| (interface, def.span)));
        }
        written
    }

    /// The base of an `exception` may leave out its suffix.
    fn exception_base(&self, syntax: &ast::Type<'a>, scope: Scope<'a>) -> Ty<'a> {
        if let ast::TypeKind::Named { path: &[ref namespace @ .., name], args } = syntax.kind {
            let full = self.exception_name(name);
            let exists = |name| matches!(self.model.find_type(scope, name, args.len()), Found::Type(..));
            if namespace.is_empty() && !exists(name.name) && exists(full.name) {
                return self.model.resolve_path(scope, &[full], args);
            }
        }
        self.model.resolve_any(scope, syntax)
    }

    fn resolve_enum_base(&mut self, id: TypeId, decl: &ast::EnumDecl<'a>, scope: Scope<'a>) {
        let Some(syntax) = decl.base else { return };
        let base = self.model.resolve_type(scope, syntax);
        match base.as_primitive() {
            Some(primitive) if primitive.is_integer() && primitive.is_wide() => {
                self.model.unsupported(syntax.span, "enums wider than 64 bits")
            }
            Some(primitive) if primitive.is_integer() => self.model.types[id].underlying = primitive,
            _ if base.is_error() => {}
            _ if base == self.model.known().str || self.model.kind_of(base) == Some(TypeKind::Value) => {
                self.model.unsupported(syntax.span, "enums of strings or values");
            }
            _ => self.model.error(1008, syntax.span, "the base of an enum is an integer type"),
        }
    }

    fn close_over_supertypes(&mut self, id: TypeId, nodes: &mut Table<TypeId, Node<'a>>, order: &mut Vec<TypeId>) {
        if std::mem::replace(&mut nodes[id].is_started, true) {
            return;
        }
        let (mut ancestors, mut interfaces) = (Vec::new(), IndexSet::new());
        for (ty, span) in std::mem::take(&mut nodes[id].written) {
            let Some((parent, _)) = ty.as_named() else { continue };
            self.close_over_supertypes(parent, nodes, order);
            if !nodes[parent].is_done {
                // Either end of the edge that closes the cycle may be the one at fault.
                let ends = [(id, span), (parent, self.model.types[parent].span)];
                for &(end, span) in &ends[..if parent == id { 1 } else { 2 }] {
                    self.model.error(1010, span, format!("'{}' inherits from itself", self.model.types[end].name));
                }
            } else if self.model.is_interface(ty) {
                interfaces.insert(ty);
                interfaces.extend(self.model.interfaces(ty));
            } else {
                ancestors = std::iter::once(ty).chain(self.model.ancestors(ty)).collect();
            }
        }
        let def = &self.model.types[id];
        if ancestors.len().max(interfaces.len()) > MAX_SUPERTYPES {
            self.model.error(40, def.span, format!("'{}' has more than {MAX_SUPERTYPES} supertypes", def.name));
            (ancestors, interfaces) = (Vec::new(), IndexSet::new());
        }
        if !ancestors.iter().chain(&interfaces).all(|&supertype| self.model.check_size(supertype, def.span)) {
            (ancestors, interfaces) = (Vec::new(), IndexSet::new());
        }
        let any = self.model.known().any;
        if ancestors.is_empty() && def.is_class() && def.this != any {
            ancestors.push(any);
        }
        let def = &mut self.model.types[id];
        (def.ancestors, def.interfaces) = (ancestors, interfaces.into_iter().collect());
        nodes[id].is_done = true;
        order.push(id);
    }
}
