//! Finds the name that a misspelt one was meant to be.

use super::{Model, NamespaceId, Scope, Ty};

/// Comparing takes the square of this.
const MAX_NAME_BYTES: usize = 64;

impl<'a> Model<'a> {
    /// A hint with the nearest of the candidates, if one is a third of the letters away at most.
    pub fn suggest<'n>(&self, name: &str, candidates: impl Iterator<Item = &'n str>) -> Option<String> {
        if name.len() > MAX_NAME_BYTES || self.error_count() > 10 * crate::MAX_SHOWN {
            return None;
        }
        let (lower, most) = (name.to_lowercase(), name.chars().count() / 3);
        let near = candidates
            .filter(|other| *other != name && other.len().abs_diff(name.len()) <= most && !other.starts_with('$'));
        let ranked = near.map(|other| (strsim::osa_distance(&lower, &other.to_lowercase()), other));
        ranked.filter(|&(distance, _)| distance <= most).min().map(|(_, other)| format!("did you mean '{other}'?"))
    }

    pub fn member_names(&self, ty: Ty<'a>) -> impl Iterator<Item = &'a str> {
        let owners = self.member_owners(ty).into_iter().chain(self.interfaces(ty));
        let defs = owners.filter_map(|owner| self.definition(owner)).map(|id| &self.types[id]);
        defs.flat_map(|def| def.members.keys().chain(def.nested.keys()).copied())
    }

    /// Its types and inner namespaces.
    pub fn names_in(&self, id: NamespaceId) -> impl Iterator<Item = &'a str> {
        self.namespaces[id].types.keys().chain(self.namespaces[id].children.keys()).copied()
    }

    pub fn visible_namespaces(&self, scope: Scope<'a>) -> impl Iterator<Item = NamespaceId> {
        self.enclosing_namespaces(scope.namespace).chain(self.imports[scope.file.index()].whole.iter().copied())
    }

    /// The types and namespaces that have bare names here.
    pub fn type_names(&self, scope: Scope<'a>) -> impl Iterator<Item = &'a str> {
        let generics = scope.generics.iter().filter_map(|generic| Some(self.params[generic.as_param()?].name));
        let nested = self.enclosing_types(scope).flat_map(|id| self.types[id].nested.keys().copied());
        let imported = self.imports[scope.file.index()].items.keys().copied();
        let declared = self.visible_namespaces(scope).flat_map(|id| self.names_in(id));
        generics.chain(nested).chain(imported).chain(declared).chain(["str", "any", "bool"])
    }
}
