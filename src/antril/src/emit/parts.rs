//! The modules of a program's [parts](crate::parts).
//!
//! A file's part exports all that it declares and is not generic. An instance that mentions only the library is imported
//! from the library's part, unless it is small enough to inline. Any other is copied into each part that needs it.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use larva_ir::{self as ir, Inlining, Linkage, Name, Part};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::record::{FileReach, LibraryType, Record, Request};
use super::{Emitter, Mode};
use crate::check::Bodies;
use crate::entry::Entry;
use crate::model::{Contents, FunctionBody, FunctionId, Model, Ty, TypeId};
use crate::source::{FileId, Span};
use crate::syntax::ast;
use crate::tree::StmtKind;

/// A library function whose body has at most this many bytes is copied.
const SMALL_BODY: u32 = 68;
const THIN_LEVELS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    File(FileId),
    Start,
    Library,
}

/// What a part has to do with the others.
#[derive(Default)]
pub(super) struct Sharing {
    requests: BTreeSet<Request>,
    instances: FxHashMap<(FunctionId, Vec<ir::Type>), ir::FunctionId>,
    classes: IndexSet<ir::Type, FxBuildHasher>,
    /// Another part might name some function differently, or give it another address.
    pub is_ambiguous: bool,
}

pub fn file_part<'m, 'a>(
    model: &'m Model<'a>,
    bodies: &mut Bodies<'m, 'a>,
    file: FileId,
    contents: &Contents,
    entry: Option<Entry>,
) -> Option<(Part, Record)> {
    let mut emitter = Emitter::new(model, bodies, Mode::Part(Home::File(file)));
    emitter.c_exports_among(contents.functions.iter().copied());
    emitter.define(contents);
    emitter.run_jobs();
    let main = entry.filter(|it| model.functions[it.function].span.file == file);
    let main = main.map(|entry| emitter.function_id(entry.function));
    let owners = contents.functions.iter().filter_map(|&id| {
        let owner = model.functions[id].owner;
        (model.types[owner].static_initializer == Some(id)).then_some(owner)
    });
    let initialized = owners.filter(|&id| emitter.takes_code_to_initialize(id)).map(|id| id.0).collect();
    let reach = FileReach { uses: std::mem::take(&mut emitter.reach.recorded), initialized };
    let (part, record) = emitter.finish_part(&[])?;
    Some((Part { main, ..part }, Record { reach, ..record }))
}

pub fn start_part<'m, 'a>(
    model: &'m Model<'a>,
    bodies: &mut Bodies<'m, 'a>,
    entry: Entry,
    files: &[&Record],
) -> Option<(Part, Record)> {
    let statics = initialized_types(model, bodies, entry, files);
    let mut emitter = Emitter::new(model, bodies, Mode::Part(Home::Start));
    emitter.start_at(entry);
    for initializer in statics.iter().filter_map(|&id| model.types[id].static_initializer) {
        emitter.function_id(initializer);
    }
    emitter.finish_part(&statics)
}

/// Follows the program as [`super::program`] does, with what the files have recorded in the place of their bodies.
fn initialized_types<'m, 'a>(
    model: &'m Model<'a>,
    bodies: &mut Bodies<'m, 'a>,
    entry: Entry,
    files: &[&Record],
) -> Vec<TypeId> {
    let mut whole = Emitter::new(model, bodies, Mode::Replay);
    whole.reach.initialized = files.iter().flat_map(|it| &it.reach.initialized).map(|&id| TypeId(id)).collect();
    if !model.types.ids().any(|id| whole.takes_code_to_initialize(id)) {
        return Vec::new();
    }
    let uses = files.iter().flat_map(|it| &it.reach.uses);
    whole.replayed = uses.map(|(function, uses)| (FunctionId(*function), uses.as_slice())).collect();
    whole.start_at(entry);
    whole.c_exports();
    whole.run_jobs();
    whole.initialized_types()
}

pub fn library_part<'m, 'a>(
    model: &'m Model<'a>,
    bodies: &mut Bodies<'m, 'a>,
    others: &[&Record],
) -> Option<(Part, Record)> {
    let mut emitter = Emitter::new(model, bodies, Mode::Part(Home::Library));
    let (mut exported_instances, mut exported_classes) = (Vec::new(), Vec::new());
    for Request { function, types } in others.iter().flat_map(|it| &it.requests).collect::<BTreeSet<_>>() {
        let types: Vec<_> = types.iter().map(|it| it.ty(model)).collect();
        match *function {
            Some(id) => exported_instances.push(emitter.function_ref(FunctionId(id), &types)),
            None => {
                emitter.instantiate(types[0]);
                exported_classes.extend((!types[0].args().is_empty()).then(|| emitter.structure(types[0])));
            }
        }
    }
    let (part, record) = emitter.finish_part(&[])?;
    Some((Part { exported_instances, exported_classes, ..part }, record))
}

impl<'a> Emitter<'_, '_, 'a> {
    fn finish_part(mut self, statics: &[TypeId]) -> Option<(Part, Record)> {
        self.run_jobs();
        let (model, Sharing { requests, classes, is_ambiguous, .. }) = (self.model, std::mem::take(&mut self.sharing));
        let part = Part {
            module: self.finish_with(statics).without_coroutines(),
            imported_classes: Vec::from_iter(classes),
            ..Part::default()
        };
        let record = Record { consulted: model.take_consulted(), requests, ..Record::default() };
        (model.error_count() == 0 && !is_ambiguous).then_some((part, record))
    }

    /// The linked name and the linkage of an item.
    pub(super) fn identity_in(&self, home: Home, name: &str, declared: Span, is_copied: bool) -> (Name, Linkage) {
        let projects = &self.model.projects;
        if self.model.is_library(declared.file) {
            return (format!("*::{name}").into(), Linkage::LinkOnce);
        }
        let name = Name::from(format!("{}::{name}", projects.name(projects.of(declared.file))));
        match home {
            _ if is_copied => (name, Linkage::LinkOnce),
            Home::File(file) if file == declared.file => (name, Linkage::Export),
            _ => (name.clone(), Linkage::Import(name)),
        }
    }

    fn imports_from_library(&self) -> bool {
        matches!(self.mode, Mode::Part(Home::File(_) | Home::Start))
    }

    /// Leaves the descriptor of a type to the library's part, if that can make it.
    pub(super) fn request_descriptor(&mut self, ty: Ty<'a>) {
        let is_wanted = self.imports_from_library() && ty.as_named().is_some();
        let is_class_instance = !ty.args().is_empty() && self.model.is_class(ty);
        if is_wanted
            && (ty.args().is_empty() || is_class_instance)
            && let Some(types) = LibraryType::of_all(self.model, &[ty])
            && self.sharing.requests.insert(Request { function: None, types })
            && is_class_instance
        {
            let class = self.structure(ty);
            self.sharing.classes.insert(class);
        }
    }

    /// The import that stands for an instance of a library function, unless this part is to have a copy.
    pub(super) fn request_instance(
        &mut self,
        id: FunctionId,
        type_args: &[Ty<'a>],
        is_called: bool,
    ) -> Option<ir::FunctionId> {
        let model = self.model;
        if !self.imports_from_library()
            || !model.is_library(model.functions[id].span.file)
            || is_called && self.is_thin(id, THIN_LEVELS)
        {
            return None;
        }
        let types = LibraryType::of_all(model, type_args)?;
        self.use_function(id);
        let key = (id, self.lower_all(type_args));
        if let Some(&known) = self.sharing.instances.get(&key) {
            return Some(known);
        }
        self.sharing.requests.insert(Request { function: Some(id.0), types });
        let name = exported_name(&self.function_name(id).0);
        let name = self.module.linked_instance_name(&name, &key.1).into();
        let import = self.declaration(id, name).instantiate(&key.1);
        Some(*self.sharing.instances.entry(key).or_insert(self.functions.push(Some(import))))
    }

    /// Whether a copy of it is worth having. The instances that a copy calls are copied with it.
    fn is_thin(&mut self, id: FunctionId, levels: usize) -> bool {
        if levels == 0 || !is_small(self.model, id) {
            return false;
        }
        let (model, body) = (self.model, self.bodies.get(id));
        let is_rare = |id: FunctionId| model.functions[id].inlining == Inlining::Never;
        !body.statements.iter().any(|it| matches!(it.kind, StmtKind::Loop(_)))
            && body.generic_callees.iter().all(|&callee| is_rare(callee) || self.is_thin(callee, levels - 1))
    }
}

/// The library's part gives its functions other names than their copies have, since a copy may differ in its signature.
pub(super) fn exported_name(linked: &str) -> Name {
    format!("System::{}", ir::short_name(linked)).into()
}

fn is_small(model: &Model<'_>, id: FunctionId) -> bool {
    let function = &model.functions[id];
    match (function.inlining, function.body) {
        (Inlining::Always, _) | (_, FunctionBody::Intrinsic(_) | FunctionBody::Automatic(_)) => true,
        (Inlining::Default, FunctionBody::Source(ast::Body::Skipped(span))) => {
            span.end - span.start <= SMALL_BODY && model.sources.text(span).starts_with("=>")
        }
        _ => false,
    }
}
