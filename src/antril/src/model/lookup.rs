//! What a name means where it is written, and who may see it.

use std::iter::successors;

use smallvec::SmallVec;

use super::{
    FunctionId, FunctionKind, Member, Method, Model, NamespaceId, Scope, Ty, TyKind, TypeDef, TypeId, TypeKind,
    TypeTable,
};
use crate::source::Span;
use crate::syntax::ast::{Access, Ident};

/// What may stand before a dot in a type's name.
#[derive(Clone, Copy)]
pub enum Container<'a> {
    Namespace(NamespaceId),
    Type(Ty<'a>),
}

/// The outcome of looking for a type with a certain number of type parameters.
#[derive(Clone, Copy)]
pub enum Found<'a> {
    /// With the arguments of the types around it.
    Type(TypeId, &'a [Ty<'a>]),
    /// Only this one, which has another number.
    WrongArity(TypeId),
    /// Only this one, which another project keeps to itself.
    Internal(TypeId),
    Ambiguous(TypeId, TypeId),
    Nothing,
}

impl<'a> Model<'a> {
    /// A namespace, then each of its parents.
    pub fn enclosing_namespaces(&self, id: NamespaceId) -> impl Iterator<Item = NamespaceId> {
        successors(Some(id), |&id| self.namespaces[id].parent)
    }

    /// The type that code is in, then each type around that.
    pub fn enclosing_types(&self, scope: Scope<'a>) -> impl Iterator<Item = TypeId> {
        successors(scope.owner, |&id| self.types[id].outer)
    }

    /// The namespaces to search for `name` before the whole imports, and what it is called in each.
    pub fn near_namespaces(&self, scope: Scope<'a>, name: &'a str) -> impl Iterator<Item = (NamespaceId, &'a str)> {
        let single = self.imports[scope.file.index()].items.get(name).copied();
        self.enclosing_namespaces(scope.namespace).map(move |id| (id, name)).chain(single)
    }

    pub fn find_namespace(&self, scope: Scope<'a>, name: &'a str) -> Option<NamespaceId> {
        let imports = &self.imports[scope.file.index()];
        let child = |(id, name): (NamespaceId, &str)| self.inner_namespace(scope.file, id, name);
        (self.near_namespaces(scope, name).find_map(child))
            .or_else(|| imports.namespaces.get(name).copied())
            .or_else(|| imports.whole.iter().find_map(|&id| child((id, name))))
    }

    pub fn find_type_in(&self, scope: Scope<'a>, container: Container<'a>, name: &str, arity: usize) -> Found<'a> {
        let find_in = |table: &TypeTable<'a>, outer| {
            let namesakes = table.get(name).into_iter().flatten().map(|&id| (id, &self.types[id]));
            let outcomes = namesakes.filter(|(_, def)| self.knows_of(scope.file, def.span)).map(|(id, def)| {
                if def.own_generics != arity {
                    Found::WrongArity(id)
                } else if !def.is_shared() && !self.in_one_project(def.span.file, scope.file) {
                    Found::Internal(id)
                } else {
                    Found::Type(id, outer)
                }
            });
            // Two dependencies that know nothing of each other may both declare it.
            outcomes.fold(Found::Nothing, |best, found| match (best, found) {
                (Found::Type(first, _), Found::Type(second, _)) => Found::Ambiguous(first, second),
                _ => first_found([best, found].into_iter()),
            })
        };
        match container {
            Container::Namespace(id) => find_in(&self.namespaces[id].types, &[]),
            Container::Type(ty) => first_found(
                (self.member_owners(ty).into_iter())
                    .filter_map(|owner| Some(find_in(&self.types[self.definition(owner)?].nested, owner.args()))),
            ),
        }
    }

    pub fn find_type(&self, scope: Scope<'a>, name: &'a str, arity: usize) -> Found<'a> {
        let in_namespace = |(id, name)| self.find_type_in(scope, Container::Namespace(id), name, arity);
        let enclosing = self.enclosing_types(scope).filter(|&id| self.types[id].kind != TypeKind::Extension);
        let nested = enclosing.map(|id| self.find_type_in(scope, Container::Type(self.types[id].this), name, arity));
        let mut best = first_found(nested.chain(self.near_namespaces(scope, name).map(in_namespace)));
        if matches!(best, Found::Type(..) | Found::Ambiguous(..)) {
            return best;
        }
        for &id in &self.imports[scope.file.index()].whole {
            best = match (best, in_namespace((id, name))) {
                (Found::Type(first, _), Found::Type(second, _)) => return Found::Ambiguous(first, second),
                (_, found @ Found::Ambiguous(..)) => return found,
                (_, found @ Found::Type(..)) | (Found::Nothing, found) => found,
                _ => best,
            };
        }
        best
    }

    /// The declaration that holds the members of a type.
    pub fn definition(&self, ty: Ty<'a>) -> Option<TypeId> {
        match ty.kind() {
            TyKind::Named(id, _) => Some(id),
            TyKind::Primitive(primitive) => self.primitives.get(&primitive).copied(),
            _ => None,
        }
    }

    /// The types whose members `ty` offers, nearest first.
    pub fn member_owners(&self, ty: Ty<'a>) -> SmallVec<[Ty<'a>; 4]> {
        let mut owners = SmallVec::new();
        match ty.kind() {
            TyKind::Param(id, _) => {
                for &bound in &self.params[id].bounds {
                    let inherited = self.member_owners(bound);
                    let is_class = self.kind_of(bound) != Some(TypeKind::Interface);
                    for owner in inherited.into_iter().filter(|&owner| is_class || owner != self.known().any) {
                        if !owners.contains(&owner) {
                            owners.push(owner);
                        }
                    }
                }
            }
            TyKind::Named(..) if self.kind_of(ty) == Some(TypeKind::Interface) => {
                owners.push(ty);
                owners.extend(self.interfaces(ty));
                owners.push(self.known().any);
            }
            TyKind::Named(..) | TyKind::Primitive(_) => {
                owners.push(ty);
                owners.extend(self.ancestors(ty));
            }
            _ => {}
        }
        owners
    }

    /// The nearest member of this name, and the instance of its owner.
    pub fn find_member(&self, ty: Ty<'a>, name: &str) -> Option<(&Member, Ty<'a>)> {
        let in_owner = |owner| Some((self.types[self.definition(owner)?].members.get(name)?, owner));
        let has_default = |&(member, _): &(&Member, Ty<'a>)| match member {
            Member::Property(property) => !self.functions[property.getter].is_abstract(),
            _ => false,
        };
        (self.member_owners(ty).into_iter().find_map(in_owner))
            .or_else(|| self.interfaces(ty).into_iter().filter_map(in_owner).find(has_default))
    }

    /// The methods of this name that `ty` offers, without those that a nearer one replaces or hides.
    pub fn find_methods(&self, ty: Ty<'a>, name: &str) -> Vec<Method<'a>> {
        let mut found: Vec<Method<'a>> = Vec::new();
        let mut add = |owner: Ty<'a>, only_defaults: bool| {
            let nearer = found.len();
            for &function in self.definition(owner).map_or(&[][..], |id| self.types[id].methods(name)) {
                let (method, declared) = (Method { function, owner }, &self.functions[function]);
                let is_offered = !only_defaults || !(declared.is_abstract() || declared.is_static);
                if is_offered && !found[..nearer].iter().any(|&other| self.same_parameters(other, method)) {
                    found.push(method);
                }
            }
        };
        self.member_owners(ty).into_iter().for_each(|owner| add(owner, false));
        self.interfaces(ty).into_iter().for_each(|owner| add(owner, true));
        found
    }

    /// The method or accessor of `owner` itself that has the name and kind of `like`.
    pub fn counterparts(&self, owner: TypeId, like: FunctionId) -> SmallVec<[FunctionId; 2]> {
        let like = &self.functions[like];
        match (self.types[owner].members.get(like.name), like.kind) {
            (Some(Member::Functions(functions)), FunctionKind::Method) => functions.clone(),
            (Some(Member::Property(property)), FunctionKind::Getter) => [property.getter].into_iter().collect(),
            (Some(Member::Property(property)), FunctionKind::Setter) => property.setter.into_iter().collect(),
            _ => SmallVec::new(),
        }
    }

    /// The type parameters that a function adds to those of its owner.
    pub fn own_generics(&self, id: FunctionId) -> &'a [Ty<'a>] {
        let function = &self.functions[id];
        &function.generics[self.types[function.owner].generics.len()..]
    }

    pub fn same_parameters(&self, first: Method<'a>, second: Method<'a>) -> bool {
        let (own, other_own) = (self.own_generics(first.function), self.own_generics(second.function));
        let (params, other_params) = (self.functions[first.function].params, self.functions[second.function].params);
        if params.len() != other_params.len() || own.len() != other_own.len() {
            return false;
        }
        let (args, other_args) = ([first.owner.args(), own].concat(), [second.owner.args(), own].concat());
        let mut pairs = params.iter().zip(other_params);
        pairs.all(|(&one, &other)| self.tys.substitute(one, &args) == self.tys.substitute(other, &other_args))
    }

    pub fn result_of(&self, method: Method<'a>) -> Ty<'a> {
        self.tys.substitute(self.functions[method.function].result, method.owner.args())
    }

    /// The slot that a virtual, abstract or interface method answers.
    pub fn slot_of(&self, method: Method<'a>) -> Option<Method<'a>> {
        let (function, _) = self.functions[method.function].slot?;
        Some(Method { function, owner: self.as_ancestor(method.owner, self.functions[function].owner)? })
    }

    /// Whether code in `scope` may use a member of `owner` that is declared at `declared`.
    pub fn can_see(&self, scope: Scope<'a>, access: Access, owner: TypeId, declared: Span) -> bool {
        let def = &self.types[owner];
        match access {
            Access::Public | Access::Friendly => true,
            Access::Internal => self.in_one_project(scope.file, declared.file),
            Access::File => scope.file == declared.file,
            Access::Private if def.kind == TypeKind::Module => self.is_within(scope, def),
            Access::Private => self.enclosing_types(scope).any(|id| id == owner),
            Access::Inherited => self.enclosing_types(scope).any(|id| {
                id == owner || self.types[id].ancestors.iter().any(|&base| self.definition(base) == Some(owner))
            }),
        }
    }

    fn is_within(&self, scope: Scope<'a>, def: &TypeDef<'a>) -> bool {
        self.in_one_project(scope.file, def.span.file)
            && self.enclosing_namespaces(scope.namespace).any(|id| id == def.namespace)
    }

    pub fn can_call(&self, scope: Scope<'a>, id: FunctionId) -> bool {
        let function = &self.functions[id];
        self.can_see(scope, function.access, function.owner, function.span)
    }

    pub(super) fn check_type_access(&self, scope: Scope<'a>, id: TypeId, name: Ident<'a>) {
        let def = &self.types[id];
        let is_visible = match (def.access, def.outer) {
            (Access::Private, None) => self.is_within(scope, def),
            (access, outer) => self.can_see(scope, access, outer.unwrap_or(id), def.span),
        };
        if !is_visible {
            self.error(1400, name.span, format!("the type '{}' is {}", def.name, describe_access(def.access)));
        }
    }

    pub fn report_hidden_member(&self, name: Ident<'a>, access: Access, owner: TypeId) {
        let def = &self.types[owner];
        let place = if def.kind == TypeKind::Module { self.namespace_name(def.namespace) } else { def.name.into() };
        let message = format!("'{}' of '{place}' is {}", name.name, describe_access(access));
        if access == Access::Private && !self.is_library(def.span.file) && def.kind != TypeKind::Module {
            self.error_with_hint(1401, name.span, message, "members are private unless they are marked 'public'");
        } else {
            self.error(1401, name.span, message);
        }
    }
}

fn describe_access(access: Access) -> &'static str {
    match access {
        Access::Public | Access::Friendly | Access::Private => "private",
        Access::Internal => "internal to its library",
        Access::Inherited => "visible only to derived classes",
        Access::File => "visible only in its own file",
    }
}

/// The first type found, or else the first near miss.
fn first_found<'a>(outcomes: impl Iterator<Item = Found<'a>>) -> Found<'a> {
    let mut best = Found::Nothing;
    for outcome in outcomes {
        match (outcome, best) {
            (Found::Type(..) | Found::Ambiguous(..), _) => return outcome,
            (_, Found::Nothing) => best = outcome,
            _ => {}
        }
    }
    best
}

impl<'a> Model<'a> {
    pub fn is_destructor(&self, function: &super::Function<'a>) -> bool {
        function.name == DESTRUCTOR
            && function.params.is_empty()
            && !function.is_static
            && self.types[function.owner].is_class()
    }

    /// Those of a class and of its bases, in the order in which they run.
    pub fn destructors(&self, class: Ty<'a>) -> Vec<Method<'a>> {
        let own = |owner: Ty<'a>| {
            let mut methods = self.types[self.definition(owner)?].methods(DESTRUCTOR).iter();
            methods.find(|&&id| self.is_destructor(&self.functions[id])).map(|&function| Method { function, owner })
        };
        std::iter::once(class).chain(self.ancestors(class)).filter_map(own).collect()
    }
}

const DESTRUCTOR: &str = "destroy";
