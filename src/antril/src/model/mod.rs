//! The meaning of a program's declarations: its types and members, how names find them and how types relate.
//!
//! [`declare`](crate::declare) builds a [`Model`]. After that it is only read, except that constants are evaluated on
//! demand and errors are collected.

mod constraints;
mod display;
mod items;
mod lookup;
mod projects;
mod relations;
mod resolve;
mod suggest;
mod types;

use std::cell::{Cell, RefCell};

pub use items::*;
use larva_ir::Table;
pub use lookup::{Container, Found};
pub use projects::{Contents, ProjectId, Projects};
use rustc_hash::{FxHashMap, FxHashSet};
pub use types::{Interner, Primitive, Ty, TyKind, integer_range};

use crate::diagnostic::{Code, Diagnostic};
use crate::source::{FileId, Sources, Span};
use crate::syntax::Arena;

/// The declarations of the System library that the language itself relies on.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub system: NamespaceId,
    pub any: Ty<'a>,
    pub str: Ty<'a>,
    pub string: TypeId,
    pub exception: Ty<'a>,
    pub number: TypeId,
    pub signed_number: TypeId,
}

pub struct Model<'a> {
    pub arena: &'a Arena,
    pub sources: &'a Sources,
    pub tys: Interner<'a>,
    pub namespaces: Table<NamespaceId, Namespace<'a>>,
    pub types: Table<TypeId, TypeDef<'a>>,
    pub params: Table<ParamId, TypeParam<'a>>,
    pub functions: Table<FunctionId, Function<'a>>,
    pub fields: Table<FieldId, Field<'a>>,
    pub constants: Table<ConstantId, Constant<'a>>,
    /// By file.
    pub imports: Vec<Imports<'a>>,
    /// The functions of all `ext` blocks, by name.
    pub extensions: FxHashMap<&'a str, Vec<FunctionId>>,
    /// The value that supplies the members of each primitive.
    pub primitives: FxHashMap<Primitive, TypeId>,
    /// `None` until the types have been collected.
    pub known: Option<Known<'a>>,
    /// How many constants are being evaluated, each for the sake of the one before.
    pub constant_depth: Cell<u32>,
    pub projects: Projects,
    /// Types as written, whose constraints can be checked only when all declarations are known.
    written_instances: RefCell<Vec<(Ty<'a>, Span)>>,
    properties: RefCell<FxHashMap<Ty<'a>, relations::Properties>>,
    diagnostics: RefCell<Vec<Diagnostic>>,
    consulted: RefCell<Vec<usize>>,
}

impl<'a> Model<'a> {
    pub fn new(arena: &'a Arena, sources: &'a Sources, projects: Projects) -> Self {
        Self {
            arena,
            sources,
            tys: Interner::new(arena),
            namespaces: vec![Namespace::default()].into(),
            types: Table::new(),
            params: Table::new(),
            functions: Table::new(),
            fields: Table::new(),
            constants: Table::new(),
            imports: Vec::new(),
            extensions: FxHashMap::default(),
            primitives: FxHashMap::default(),
            known: None,
            constant_depth: Cell::new(0),
            projects,
            written_instances: RefCell::default(),
            properties: RefCell::default(),
            diagnostics: RefCell::default(),
            consulted: RefCell::default(),
        }
    }

    pub fn known(&self) -> &Known<'a> {
        self.known.as_ref().expect("types are collected before any is resolved")
    }

    /// A type that the library declares directly in `System`.
    pub fn system_type(&self, system: NamespaceId, name: &str, arity: usize) -> TypeId {
        let candidates = self.namespaces[system].types.get(name).into_iter().flatten();
        let mut declared = candidates.filter(|&&id| self.types[id].own_generics == arity);
        *declared.next().unwrap_or_else(|| panic!("the library declares System.{name}"))
    }

    /// A type of the library by its path below `System`, unless its section was left out.
    pub fn library_type(&self, path: &str, arity: usize) -> Option<TypeId> {
        let mut names = path.split('.');
        let name = names.next_back()?;
        let namespace =
            names.try_fold(self.known().system, |id, name| self.namespaces[id].children.get(name).copied())?;
        let is_wanted =
            |id: &TypeId| self.types[*id].own_generics == arity && self.is_library(self.types[*id].span.file);
        self.namespaces[namespace].types.get(name)?.iter().copied().find(is_wanted)
    }

    /// An instance of such a type, which the program needs here.
    pub fn library_instance(&self, path: &str, args: &[Ty<'a>], span: Span) -> Ty<'a> {
        let Some(id) = self.library_type(path, args.len()) else {
            self.unsupported(span, format_args!("'System.{path}' with {} type argument(s)", args.len()));
            return Ty::ERROR;
        };
        self.tys.named(id, self.tys.list(args.iter().copied()))
    }

    /// `T[,]` and its kin.
    pub fn rectangular(&self, element: Ty<'a>, rank: usize, span: Span) -> Ty<'a> {
        const MAX_RANK: usize = 8;
        if rank > MAX_RANK {
            self.error(2043, span, format!("an array has at most {MAX_RANK} dimensions"));
            return Ty::ERROR;
        }
        self.library_instance(&format!("Array{rank}"), &[element], span)
    }

    /// The library's method of this name that takes this many parameters.
    pub fn system_method(&self, owner: TypeId, name: &str, arity: usize) -> FunctionId {
        let found = self.types[owner].methods(name).iter().find(|&&id| self.functions[id].params.len() == arity);
        *found.unwrap_or_else(|| panic!("the library declares {}.{name}", self.types[owner].name))
    }

    pub fn type_scope(&self, id: TypeId, file: FileId) -> Scope<'a> {
        let def = &self.types[id];
        Scope { file, namespace: def.namespace, owner: Some(id), generics: def.generics }
    }

    pub fn function_scope(&self, id: FunctionId) -> Scope<'a> {
        let function = &self.functions[id];
        Scope { generics: function.generics, ..self.type_scope(function.owner, function.span.file) }
    }

    pub fn report(&self, diagnostic: Diagnostic) {
        self.diagnostics.borrow_mut().push(diagnostic);
    }

    pub fn error(&self, code: u16, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::new(code, span, message));
    }

    pub fn error_with_hint(&self, code: u16, span: Span, message: impl Into<String>, hint: impl Into<String>) {
        self.report(Diagnostic::new(code, span, message).with_hint(hint));
    }

    pub fn unsupported(&self, span: Span, feature: impl std::fmt::Display) {
        self.report(Diagnostic::unsupported(span, feature));
    }

    pub fn error_count(&self) -> usize {
        self.diagnostics.borrow().len()
    }

    /// The errors so far in source order, each once.
    pub fn take_diagnostics(&self) -> Vec<Diagnostic> {
        let mut diagnostics = self.diagnostics.take();
        let mut seen: FxHashSet<(Span, Code, String)> = FxHashSet::default();
        diagnostics.retain(|diagnostic| seen.insert((diagnostic.span, diagnostic.code, diagnostic.message.clone())));
        diagnostics.sort_by_key(|diagnostic| (diagnostic.span.file, diagnostic.span.start));
        diagnostics
    }
}
