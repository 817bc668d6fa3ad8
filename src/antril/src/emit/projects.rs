//! One project as a module among others, and the names by which modules agree on an item.
//!
//! What is generic, and all of System, is link-once: each module has the copies that it needs. Anything else is
//! exported by its project and imported by the others. Any module's copy of a method table may become the program's, so
//! every table is complete.

use larva_ir::{self as ir, Linkage, Name};

use super::Emitter;
use crate::check::Bodies;
use crate::entry::Entry;
use crate::model::Model;
use crate::source::{Sources, Span};

/// The module of the last project. Without an entry it is a library.
pub fn project<'m, 'a>(
    model: &'m Model<'a>,
    bodies: &mut Bodies<'m, 'a>,
    sources: &Sources,
    entry: Option<Entry>,
) -> ir::Module {
    // Which types are initialised, and in what order, also depends on the calls that dependencies make back.
    let mut whole = Emitter::new(model, bodies, sources, false);
    match entry {
        Some(entry) => whole.start_at(entry),
        None => whole.define_own_items(),
    }
    whole.c_exports();
    whole.run_jobs();
    let mut own_statics = whole.initialized_types();
    own_statics.retain(|&id| model.is_own(model.types[id].span.file));

    let mut emitter = Emitter::new(model, bodies, sources, true);
    entry.inspect(|&entry| emitter.start_at(entry));
    emitter.c_exports();
    emitter.define_own_items();
    emitter.run_jobs();
    let mut statics = emitter.initialized_types();
    statics.retain(|&id| model.is_library(model.types[id].span.file));
    statics.extend(own_statics);
    emitter.finish_with(&statics)
}

impl Emitter<'_, '_, '_> {
    /// Emits all that the project declares, except what is generic and unused.
    fn define_own_items(&mut self) {
        let model = self.model;
        for (id, function) in model.functions.iter().filter(|(_, function)| model.is_own(function.span.file)) {
            if function.generics.is_empty() && !function.is_abstract() {
                self.function_id(id);
            }
        }
        for (id, field) in model.fields.iter().filter(|(_, field)| field.is_static && model.is_own(field.span.file)) {
            if model.types[field.owner].generics.is_empty() {
                self.global(id, &[]);
            }
        }
        for def in model.types.values().filter(|def| def.generics.is_empty() && model.is_own(def.span.file)) {
            if !def.is_static() && def.kind != crate::model::TypeKind::Extension {
                self.instantiate(def.this);
            }
        }
    }

    /// Whether another module defines what is declared there, unless it is generic.
    pub(super) fn is_elsewhere(&self, declared: Span) -> bool {
        self.is_apart && !self.model.is_own(declared.file) && !self.model.is_library(declared.file)
    }

    /// The name and linkage of an item. `is_copied` says that each module which needs it makes its own.
    pub(super) fn identity(&self, name: String, declared: Span, is_copied: bool) -> (Name, Linkage) {
        let (projects, is_own) = (&self.model.projects, self.model.is_own(declared.file));
        let qualified = || Name::from(format!("{}::{name}", projects.name(projects.of(declared.file))));
        match (self.is_apart, is_own) {
            _ if self.model.is_library(declared.file) => (name.into(), Linkage::LinkOnce),
            (false, true) => (name.into(), Linkage::Internal),
            (true, true) if !is_copied => (name.into(), Linkage::Export),
            (true, false) if !is_copied => (qualified(), Linkage::Import(qualified())),
            _ => (qualified(), Linkage::LinkOnce),
        }
    }
}
