//! One project as a module among others, and the names by which modules agree on an item.
//!
//! What is generic, and all of System, is link-once: each module has the copies that it needs. Anything else is
//! exported by its project and imported by the others. Any module's copy of a method table may become the program's, so
//! every table is complete.

use larva_ir::{self as ir, Attribute, Linkage, Name};

use super::parts::Home;
use super::{Emitter, Mode};
use crate::check::Bodies;
use crate::entry::{self, Entry};
use crate::model::{Contents, FunctionId, Model, TypeId};
use crate::source::{FileId, Span};

/// The module of the last project. Without an entry it is a library.
pub fn project<'m, 'a>(model: &'m Model<'a>, bodies: &mut Bodies<'m, 'a>, entry: Option<Entry>) -> ir::Module {
    let mut emitter = Emitter::new(model, bodies, Mode::Project);
    let own = emitter.statics_of_whole(None, |file| model.is_own(file));
    let needed = entry.map(|entry| emitter.statics_of_whole(Some(entry), |file| !model.is_library(file)));
    entry.inspect(|&entry| emitter.start_at(entry));
    emitter.c_exports();
    emitter.define_own_items();
    let programs = emitter.other_programs(entry);
    emitter.run_jobs();
    programs.into_iter().for_each(|id| emitter.note(id, Attribute::PROGRAM, Vec::new()));
    emitter.note_sources(needed.as_deref());
    let mut statics = emitter.initialized_types();
    statics.retain(|&id| model.is_library(model.types[id].span.file));
    statics.extend(own);
    emitter.finish_with(&statics)
}

impl Emitter<'_, '_, '_> {
    fn define_own_items(&mut self) {
        self.define(&self.model.contents_of(|file| self.model.is_own(file)));
    }

    /// Emits all of these, except what is generic and unused.
    pub(super) fn define(&mut self, contents: &Contents) {
        let model = self.model;
        for (id, function) in contents.functions.iter().map(|&id| (id, &model.functions[id])) {
            if function.generics.is_empty() && !function.is_abstract() {
                self.function_id(id);
            }
        }
        for (id, field) in contents.fields.iter().map(|&id| (id, &model.fields[id])) {
            if field.is_static && model.types[field.owner].generics.is_empty() {
                self.global(id, &[]);
            }
        }
        for def in contents.types.iter().map(|&id| &model.types[id]).filter(|def| def.generics.is_empty()) {
            if !def.is_static() && def.kind != crate::model::TypeKind::Extension {
                self.instantiate(def.this);
            }
        }
    }

    /// The types in some files that a whole program initialises, in order. Without an entry it uses all of the project.
    fn statics_of_whole(&mut self, entry: Option<Entry>, is_wanted: impl Fn(FileId) -> bool) -> Vec<TypeId> {
        // That also depends on the calls that dependencies make back.
        let mut whole = Emitter::new(self.model, self.bodies, Mode::Whole);
        match entry {
            Some(entry) => whole.start_at(entry),
            None => whole.define_own_items(),
        }
        whole.c_exports();
        whole.run_jobs();
        let mut statics = whole.initialized_types();
        statics.retain(|&id| is_wanted(self.model.types[id].span.file));
        statics
    }

    fn note(&mut self, id: ir::FunctionId, attribute: &str, texts: Vec<Name>) {
        if let Some(function) = &mut self.functions[id] {
            function.attributes.push(Attribute::with_texts(attribute, texts));
        }
    }

    /// Says which sources the module and its dependencies were made from, and which types the entry needs given those.
    fn note_sources(&mut self, needed: Option<&[TypeId]>) {
        let (model, projects) = (self.model, &self.model.projects);
        let stamp = |project| {
            let files = model.sources.files().iter().filter(|file| projects.of(file.id()) == project);
            let lines = files.flat_map(|file| file.text().trim_start_matches('\u{feff}').lines());
            format!("$Sources.{:016x}", larva_abi::stable_hash(lines.flat_map(|line| line.bytes().chain([b'\n']))))
        };
        let dependencies = projects.dependencies().map(|id| format!("{}::{}", projects.name(id), stamp(id)).into());
        let assumed: Vec<Name> = dependencies.collect();
        let own = projects.last().map(stamp).unwrap_or_default();
        let mut builder = ir::BodyBuilder::new(own.into(), [], ir::Type::UNIT);
        builder.terminate(ir::TerminatorKind::Return);
        let marker = self
            .functions
            .push(Some(ir::Function { attributes: Vec::from_iter(self.counting_attribute()), ..builder.finish() }));
        let entry = self.module.entry.as_ref().map(|entry| entry.function);
        for id in [marker].into_iter().chain(entry).filter(|_| !assumed.is_empty()) {
            self.note(id, Attribute::ASSUMES, assumed.clone());
        }
        if let Some((entry, needed)) = entry.zip(needed) {
            let linked_name = |id| match self.function_name(id) {
                (_, Linkage::Import(name)) => name,
                (name, _) => format!("{}::{name}", self.module.name).into(),
            };
            let names = needed.iter().filter_map(|&id| model.types[id].static_initializer).map(linked_name).collect();
            self.note(entry, Attribute::INITIALIZERS, names);
        }
    }

    /// Readies the project's other functions for becoming the entry when the module is linked, and gives those whose
    /// integer result would be an exit code.
    fn other_programs(&mut self, entry: Option<Entry>) -> Vec<ir::FunctionId> {
        let model = self.model;
        let is_other = |id: &FunctionId| entry::is_candidate(model, *id) && entry.is_none_or(|it| it.function != *id);
        let forms = model.functions.ids().filter(is_other).filter_map(|id| entry::form(model, id));
        let programs =
            forms.filter(|it| it.style == ir::EntryStyle::Program && !model.functions[it.function].is_abstract());
        let start =
            |it: Entry| if it.takes_words { self.entry_wrapper(it.function) } else { self.function_id(it.function) };
        programs.map(start).collect()
    }

    /// Whether another module defines what is declared there, unless it is generic.
    pub(super) fn is_elsewhere(&self, declared: Span) -> bool {
        match self.mode {
            Mode::Whole | Mode::Replay => false,
            _ if self.model.is_library(declared.file) => false,
            Mode::Project => !self.model.is_own(declared.file),
            Mode::Part(home) => home != Home::File(declared.file),
        }
    }

    pub(super) fn is_imported(&self, id: FunctionId) -> bool {
        self.model.functions[id].generics.is_empty() && self.is_elsewhere(self.model.functions[id].span)
    }

    /// The name and linkage of an item. `is_copied` says that each module which needs it makes its own.
    pub(super) fn identity(&self, name: String, declared: Span, is_copied: bool) -> (Name, Linkage) {
        if let Mode::Part(home) = self.mode {
            return self.identity_in(home, &name, declared, is_copied);
        }
        let (projects, is_own) = (&self.model.projects, self.model.is_own(declared.file));
        let qualified = || Name::from(format!("{}::{name}", projects.name(projects.of(declared.file))));
        match (self.is_apart(), is_own) {
            _ if self.model.is_library(declared.file) => (name.into(), Linkage::LinkOnce),
            (false, true) => (name.into(), Linkage::Internal),
            (true, true) if !is_copied => (name.into(), Linkage::Export),
            (true, false) if !is_copied => (qualified(), Linkage::Import(qualified())),
            _ => (qualified(), Linkage::LinkOnce),
        }
    }
}
