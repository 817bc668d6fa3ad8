//! The imports of each file.

use super::Declarer;
use crate::diagnostic::Diagnostic;
use crate::model::{Imports, NamespaceId};
use crate::syntax::ast::{self, Ident, MemberKind};

/// Namespaces of `System` that the library does not offer yet.
const MISSING_NAMESPACES: [&str; 3] = ["Data", "Reactive", "Reflection"];

impl<'a> Declarer<'_, 'a> {
    pub(super) fn resolve_imports(&mut self, files: &[ast::File<'a>]) {
        // Programs import this one for `StringBuilder`, although that lies in `System` itself.
        self.open_namespace(self.model.known().system, ["Text"]);
        for file in files {
            let mut imports = Imports::default();
            for &import in file.imports {
                self.add_import(&mut imports, import);
            }
            self.model.imports.push(imports);
        }
    }

    fn add_import(&self, imports: &mut Imports<'a>, import: ast::Import<'a>) {
        let repeated = |name: Ident| self.model.error(1085, name.span, format!("'{}' is imported twice", name.name));
        match import {
            ast::Import::Namespace { path, alias } => match (self.imported_namespace(path), alias) {
                (None, _) => {}
                (Some(id), None) if imports.whole.contains(&id) => repeated(path[path.len() - 1]),
                (Some(id), None) => imports.whole.push(id),
                (Some(id), Some(alias)) => {
                    if imports.namespaces.insert(alias.name, id).is_some() || imports.items.contains_key(alias.name) {
                        repeated(alias);
                    }
                }
            },
            ast::Import::Names { names, from, aliases } => {
                let Some(id) = self.imported_namespace(from) else { return };
                for (index, &name) in names.iter().enumerate() {
                    let alias = aliases.get(index).copied().unwrap_or(name);
                    if !self.declares(id, name) {
                        let message = format!("'{}' has nothing named '{}'", self.model.namespace_name(id), name.name);
                        self.model.error(1084, name.span, message);
                    } else if imports.items.insert(alias.name, (id, name.name)).is_some()
                        || imports.namespaces.contains_key(alias.name)
                    {
                        repeated(alias);
                    }
                }
            }
        }
    }

    fn imported_namespace(&self, path: ast::Path<'a>) -> Option<NamespaceId> {
        path.iter().try_fold(NamespaceId::GLOBAL, |parent, part| {
            let found = self.model.inner_namespace(part.span.file, parent, part.name);
            if found.is_none() {
                let name = path.iter().map(|part| part.name).collect::<Vec<_>>().join(".");
                let span = path[0].span.to(path[path.len() - 1].span);
                if parent == self.model.known().system && MISSING_NAMESPACES.contains(&part.name) {
                    self.model.unsupported(span, format_args!("the namespace '{name}'"));
                } else {
                    let hint = self.model.suggest(part.name, self.model.namespaces[parent].children.keys().copied());
                    self.model.report(Diagnostic {
                        hint,
                        ..Diagnostic::new(1084, span, format!("there is no namespace named '{name}'"))
                    });
                }
            }
            found
        })
    }

    fn declares(&self, id: NamespaceId, Ident { name, span }: Ident<'a>) -> bool {
        let (model, is_known) = (&*self.model, |declared| self.model.knows_of(span.file, declared));
        let is_named = |member: &ast::Member| match member.kind {
            MemberKind::Function(function) => function.name.name == name,
            MemberKind::Field(variables) => variables.declarators.iter().any(|declarator| declarator.name.name == name),
            _ => false,
        };
        model.namespaces[id].types.get(name).into_iter().flatten().any(|&it| is_known(model.types[it].span))
            || model.inner_namespace(span.file, id, name).is_some()
            || self.loose.iter().any(|&(home, member)| home == id && is_named(member) && is_known(member.span))
    }
}
