//! The first pass: every namespace and type gets its name and its type parameters.

use rustc_hash::FxHashMap;

use super::{Declarer, Pending};
use crate::model::{Known, Namespace, NamespaceId, Primitive, Role, Ty, TypeDef, TypeId, TypeKind};
use crate::source::Span;
use crate::syntax::ast::{self, Access, MemberKind, Modifier, TypeDeclKind};

/// Where a type is declared.
#[derive(Clone, Copy)]
struct Home {
    namespace: NamespaceId,
    outer: Option<TypeId>,
}

impl<'a> Declarer<'_, 'a> {
    pub(super) fn collect_namespace(&mut self, namespace: NamespaceId, members: &'a [ast::Member<'a>]) {
        for member in members {
            match member.kind {
                MemberKind::Namespace(inner) => {
                    let id = self.open_namespace(namespace, inner.path.iter().map(|part| part.name));
                    self.collect_namespace(id, inner.members);
                }
                MemberKind::Type(_) | MemberKind::Enum(_) | MemberKind::Extension(_) => {
                    self.collect_type(Home { namespace, outer: None }, member);
                }
                MemberKind::Function(function) => {
                    let namespace = self.placed(namespace, function.into);
                    self.loose.push((namespace, member));
                }
                _ => self.loose.push((namespace, member)),
            }
        }
    }

    pub(super) fn open_namespace(&mut self, from: NamespaceId, path: impl IntoIterator<Item = &'a str>) -> NamespaceId {
        let namespaces = &mut self.model.namespaces;
        path.into_iter().fold(from, |parent, name| {
            let id = namespaces[parent].children.get(name).copied().unwrap_or_else(|| {
                let id = namespaces.push(Namespace { name, parent: Some(parent), ..Namespace::default() });
                namespaces[parent].children.insert(name, id);
                id
            });
            if !namespaces[id].openers.contains(&self.project) {
                namespaces[id].openers.push(self.project);
            }
            id
        })
    }

    /// Follows a declaration's own `into namespace`.
    fn placed(&mut self, namespace: NamespaceId, into: Option<ast::Path<'a>>) -> NamespaceId {
        self.open_namespace(namespace, into.into_iter().flatten().map(|part| part.name))
    }

    pub(super) fn module_of(&mut self, namespace: NamespaceId, span: Span) -> TypeId {
        let is_ours = |&id: &TypeId| self.model.in_one_project(self.model.types[id].span.file, span.file);
        self.model.namespaces[namespace].modules.last().copied().filter(is_ours).unwrap_or_else(|| {
            let name = ast::Ident { name: "$Module", span };
            let id = self.new_type(Home { namespace, outer: None }, name, TypeKind::Module, &[]);
            self.model.namespaces[namespace].modules.push(id);
            id
        })
    }

    fn collect_type(&mut self, home: Home, member: &'a ast::Member<'a>) {
        let (name, kind, params, into) = match member.kind {
            MemberKind::Type(decl) => (self.type_name(decl), self.type_kind(decl, member), decl.type_params, decl.into),
            MemberKind::Enum(decl) => (decl.name, TypeKind::Enum, &[][..], decl.into),
            MemberKind::Extension(extension) => {
                let name = ast::Ident { name: "$Extension", span: extension.target.span };
                (name, TypeKind::Extension, extension.type_params, None)
            }
            _ => return,
        };
        let mut home = home;
        match (into, home.outer) {
            (Some(path), Some(_)) => self.model.error(1003, path[0].span, "a nested type stays in its outer type"),
            _ => home.namespace = self.placed(home.namespace, into),
        }
        if let Some(id) = self.reopened(home, name, kind) {
            return self.types.push(Pending { id, member });
        }
        let (id, role) = (self.new_type(home, name, kind, params), self.role(member));
        self.check_type_modifiers(member, id);
        let primitive = self.type_attributes(member, id);
        let def = &mut self.model.types[id];
        def.access = member.access().unwrap_or(Access::Internal);
        def.role = role;
        def.is_final = member.modifiers.has(Modifier::Final) || def.is_record() && def.is_class();
        def.is_unsafe |= member.modifiers.has(Modifier::Unsafe);
        if let Some(primitive) = primitive {
            def.this = Ty::primitive(primitive);
            self.model.primitives.insert(primitive, id);
        }
        if kind != TypeKind::Extension {
            self.name_type(home, id);
        }
        self.types.push(Pending { id, member });

        if let MemberKind::Type(decl) = member.kind {
            let is_type = |inner: &&ast::Member| matches!(inner.kind, MemberKind::Type(_) | MemberKind::Enum(_));
            for inner in decl.members.iter().filter(is_type) {
                self.collect_type(Home { outer: Some(id), ..home }, inner);
            }
        }
    }

    /// A section of the library may add members to a static class of its core, or to `Any`.
    fn reopened(&self, home: Home, name: ast::Ident<'a>, kind: TypeKind) -> Option<TypeId> {
        let may_reopen = self.model.is_library(name.span.file) && (kind == TypeKind::StaticClass || name.name == "Any");
        let namesakes = self.model.namespaces[home.namespace].types.get(name.name).filter(|_| may_reopen)?;
        namesakes.iter().copied().find(|&id| self.model.types[id].kind == kind)
    }

    fn role(&self, member: &ast::Member<'a>) -> Role {
        let is_library = self.model.is_library(member.span.file);
        match member.kind {
            MemberKind::Enum(decl) if decl.is_bitflag => Role::Flags,
            MemberKind::Type(decl) => match (decl.kind, decl.name.name) {
                (_, "Tuple" | "ValueTuple") if is_library => Role::Tuple,
                (TypeDeclKind::RecordClass | TypeDeclKind::RecordValue, _) => Role::Record,
                (_, name) => name
                    .strip_prefix("Array")
                    .and_then(|rank| rank.parse().ok())
                    .filter(|_| is_library)
                    .map_or(Role::Plain, Role::Rectangular),
            },
            _ => Role::Plain,
        }
    }

    fn type_name(&self, decl: &ast::TypeDecl<'a>) -> ast::Ident<'a> {
        if decl.kind == TypeDeclKind::Exception { self.exception_name(decl.name) } else { decl.name }
    }

    pub(super) fn exception_name(&self, written: ast::Ident<'a>) -> ast::Ident<'a> {
        if written.name.ends_with("Exception") {
            return written;
        }
        ast::Ident { name: self.model.arena.alloc_str(&format!("{}Exception", written.name)), ..written }
    }

    fn type_kind(&self, decl: &ast::TypeDecl<'a>, member: &ast::Member<'a>) -> TypeKind {
        if decl.kind == TypeDeclKind::Attribute {
            self.model.unsupported(decl.name.span, "declared attributes");
        }
        match decl.kind {
            TypeDeclKind::Class if member.modifiers.has(Modifier::Static) => TypeKind::StaticClass,
            TypeDeclKind::BaseClass => TypeKind::AbstractClass,
            TypeDeclKind::Value | TypeDeclKind::RecordValue => TypeKind::Value,
            TypeDeclKind::Interface => TypeKind::Interface,
            _ => TypeKind::Class,
        }
    }

    fn new_type(&mut self, home: Home, name: ast::Ident<'a>, kind: TypeKind, params: &[ast::TypeParam<'a>]) -> TypeId {
        let outer = home.outer.map(|id| &self.model.types[id]);
        let is_unsafe = outer.is_some_and(|outer| outer.is_unsafe);
        let generics = self.new_generics(outer.map_or(&[], |outer| outer.generics), params);
        let this = self.model.tys.named(self.model.types.next_id(), generics);
        self.model.types.push(TypeDef {
            name: name.name,
            span: name.span,
            kind,
            role: Role::Plain,
            access: Access::Public,
            is_final: false,
            is_unsafe,
            namespace: home.namespace,
            outer: home.outer,
            generics,
            own_generics: params.len(),
            this,
            ancestors: Vec::new(),
            interfaces: Vec::new(),
            underlying: Primitive::I32,
            nested: FxHashMap::default(),
            members: FxHashMap::default(),
            fields: Vec::new(),
            constants: Vec::new(),
            constructors: Vec::new(),
            operators: Vec::new(),
            slots: Vec::new(),
            answers: Vec::new(),
            field_initializer: None,
            static_initializer: None,
        })
    }

    fn name_type(&mut self, home: Home, id: TypeId) {
        let model = &mut *self.model;
        let TypeDef { name, span, own_generics, .. } = model.types[id];
        let table = home.outer.map_or(&model.namespaces[home.namespace].types, |outer| &model.types[outer].nested);
        let clashes = |other: &TypeDef| {
            let is_seen = other.is_shared() && model.knows_of(span.file, other.span);
            other.own_generics == own_generics && (is_seen || model.in_one_project(span.file, other.span.file))
        };
        if table.get(name).into_iter().flatten().any(|&other| clashes(&model.types[other])) {
            return model.error(1002, span, format!("the type '{name}' is declared twice"));
        }
        let table = match home.outer {
            Some(outer) => &mut model.types[outer].nested,
            None => &mut model.namespaces[home.namespace].types,
        };
        table.entry(name).or_default().push(id);
    }

    pub(super) fn find_known_types(&mut self) {
        let system = self.open_namespace(NamespaceId::GLOBAL, ["System"]);
        let model = &mut *self.model;
        let find = |name| model.system_type(system, name, 0);
        let generic = |name| model.system_type(system, name, 1);
        let string = generic("String");
        model.known = Some(Known {
            system,
            any: model.types[find("Any")].this,
            str: model.tys.named(string, model.tys.list([Ty::U8])),
            string,
            exception: model.types[find("Exception")].this,
            number: generic("INumber"),
            signed_number: generic("ISignedNumber"),
        });
    }
}
