//! Which project a file belongs to, and which others it knows of.
//!
//! Every lookup skips what the asking file does not know of, so a project means the same whatever is compiled with it.

use larva_ir::Table;

use super::{ConstantId, FieldId, FunctionId, Method, Model, NamespaceId, Scope, TypeId};
use crate::source::{FileId, Span};

larva_ir::define_id!(ProjectId);

/// The user's projects, each after those that it depends on, and lastly the System library.
#[derive(Clone, Default)]
pub struct Projects {
    names: Table<ProjectId, String>,
    /// Itself and all that it depends on, directly or not, apart from the library.
    known: Table<ProjectId, Table<ProjectId, bool>>,
    of_file: Vec<ProjectId>,
}

impl Projects {
    /// Adds the project of the next files.
    pub fn add(&mut self, name: &str, file_count: usize, dependencies: &[ProjectId]) -> ProjectId {
        let is_known = |other| dependencies.iter().any(|&it| self.known[it].get(other) == Some(&true));
        let known = self.names.ids().map(is_known).chain([true]).collect();
        self.of_file.extend(std::iter::repeat_n(self.known.push(known), file_count));
        self.names.push(name.into())
    }

    pub fn library(&self) -> ProjectId {
        self.names.next_id()
    }

    /// The project that is being compiled. The others are there for its sake.
    pub fn last(&self) -> Option<ProjectId> {
        self.names.ids().last()
    }

    /// All but the last, and the library.
    pub fn dependencies(&self) -> impl Iterator<Item = ProjectId> {
        self.names.ids().filter(|&id| Some(id) != self.last())
    }

    pub fn of(&self, file: FileId) -> ProjectId {
        self.of_file.get(file.index()).copied().unwrap_or(self.library())
    }

    pub fn name(&self, id: ProjectId) -> &str {
        self.names.get(id).map_or("System", String::as_str)
    }

    pub fn knows(&self, user: ProjectId, used: ProjectId) -> bool {
        used == self.library() || self.known.get(user).and_then(|known| known.get(used)) == Some(&true)
    }
}

/// What some files declare.
#[derive(Clone, Default)]
pub struct Contents {
    pub types: Vec<TypeId>,
    pub functions: Vec<FunctionId>,
    pub fields: Vec<FieldId>,
    pub constants: Vec<ConstantId>,
}

impl<'a> Model<'a> {
    /// By file.
    pub fn contents(&self) -> Vec<Contents> {
        self.grouped(self.sources.files().len(), FileId::index)
    }

    pub fn contents_of(&self, is_chosen: impl Fn(FileId) -> bool) -> Contents {
        self.grouped(2, |file| usize::from(is_chosen(file))).swap_remove(1)
    }

    fn grouped(&self, count: usize, group: impl Fn(FileId) -> usize) -> Vec<Contents> {
        let mut all = vec![Contents::default(); count];
        self.types.iter().for_each(|(id, it)| all[group(it.span.file)].types.push(id));
        self.functions.iter().for_each(|(id, it)| all[group(it.span.file)].functions.push(id));
        self.fields.iter().for_each(|(id, it)| all[group(it.span.file)].fields.push(id));
        self.constants.iter().for_each(|(id, it)| all[group(it.span.file)].constants.push(id));
        all
    }

    /// Notes that what is being made depends on more of a file than its declarations.
    pub fn consult(&self, file: FileId) {
        let mut consulted = self.consulted.borrow_mut();
        if consulted.last() != Some(&file.index()) && !self.is_library(file) {
            consulted.push(file.index());
        }
    }

    /// The positions of the files that were consulted since the last call, ascending.
    pub fn take_consulted(&self) -> Vec<usize> {
        let mut files = self.consulted.take();
        files.sort_unstable();
        files.dedup();
        files
    }

    pub fn is_library(&self, file: FileId) -> bool {
        self.projects.of(file) == self.projects.library()
    }

    /// Whether the file belongs to the project that is being compiled.
    pub fn is_own(&self, file: FileId) -> bool {
        Some(self.projects.of(file)) == self.projects.last()
    }

    pub fn in_one_project(&self, first: FileId, second: FileId) -> bool {
        self.projects.of(first) == self.projects.of(second)
    }

    /// Whether code in `file` knows of what is declared there. No project knows anything of those that depend on it.
    pub fn knows_of(&self, file: FileId, declared: Span) -> bool {
        self.projects.knows(self.projects.of(file), self.projects.of(declared.file))
    }

    pub fn inner_namespace(&self, file: FileId, outer: NamespaceId, name: &str) -> Option<NamespaceId> {
        let is_known = |&opener: &ProjectId| self.projects.knows(self.projects.of(file), opener);
        self.namespaces[outer]
            .children
            .get(name)
            .copied()
            .filter(|&id| self.namespaces[id].openers.iter().any(is_known))
    }

    /// The hidden classes of a namespace that code in `file` knows of, each before those of its dependencies.
    pub fn modules_of(&self, file: FileId, namespace: NamespaceId) -> impl Iterator<Item = TypeId> {
        let modules = self.namespaces[namespace].modules.iter().rev().copied();
        modules.filter(move |&id| self.knows_of(file, self.types[id].span))
    }

    /// A namespace's functions of this name. One that `scope` can call hides its like in the projects below it.
    pub fn namespace_functions(&self, scope: Scope<'a>, namespace: NamespaceId, name: &str) -> Vec<Method<'a>> {
        let mut found: Vec<Method<'a>> = Vec::new();
        for module in self.modules_of(scope.file, namespace) {
            let mut functions = self.find_methods(self.types[module].this, name);
            functions.retain(|&function| {
                !found.iter().any(|&nearer| {
                    self.knows_of(self.functions[nearer.function].span.file, self.types[module].span)
                        && self.can_call(scope, nearer.function)
                        && self.same_parameters(nearer, function)
                })
            });
            found.extend(functions);
        }
        found
    }
}
