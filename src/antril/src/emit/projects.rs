//! One project as a module among others, and the names by which modules agree on an item.
//!
//! What is generic, and all of System, is link-once: each module has the copies that it needs. Anything else is
//! exported by its project and imported by the others. Any module's copy of a method table may become the program's, so
//! every table is complete.

use larva_ir::{self as ir, Linkage, Name};
use rustc_hash::FxHashSet;

use super::Emitter;
use crate::check::Bodies;
use crate::entry::{self, Entry};
use crate::model::{FunctionId, Model, TypeId};
use crate::source::{Sources, Span};

/// The module of the last project. Without an entry it is a library.
pub fn project<'m, 'a>(
    model: &'m Model<'a>,
    bodies: &mut Bodies<'m, 'a>,
    sources: &Sources,
    entry: Option<Entry>,
) -> ir::Module {
    let needed = own_statics(model, bodies, sources, entry);
    let mut spare = if entry.is_some() { own_statics(model, bodies, sources, None) } else { Vec::new() };
    let is_needed: FxHashSet<_> = needed.iter().collect();
    spare.retain(|id| !is_needed.contains(id));

    let mut emitter = Emitter::new(model, bodies, sources, true);
    entry.inspect(|&entry| emitter.start_at(entry));
    emitter.c_exports();
    emitter.define_own_items();
    let programs = emitter.other_programs(entry);
    emitter.run_jobs();
    for id in programs {
        let attribute = ir::Attribute::plain(ir::Attribute::PROGRAM);
        emitter.functions[id].iter_mut().for_each(|function| function.attributes.push(attribute.clone()));
    }
    let mut statics = emitter.initialized_types();
    statics.retain(|&id| model.is_library(model.types[id].span.file));
    statics.extend(needed);
    emitter.initialize_for_other_entries(&spare);
    emitter.finish_with(&statics)
}

/// The project's types that the entry reaches, or else all of them, in the order of their initialisation.
fn own_statics<'m, 'a>(
    model: &'m Model<'a>,
    bodies: &mut Bodies<'m, 'a>,
    sources: &Sources,
    entry: Option<Entry>,
) -> Vec<TypeId> {
    // That also depends on the calls that dependencies make back.
    let mut whole = Emitter::new(model, bodies, sources, false);
    match entry {
        Some(entry) => whole.start_at(entry),
        None => whole.define_own_items(),
    }
    whole.c_exports();
    whole.run_jobs();
    let mut statics = whole.initialized_types();
    statics.retain(|&id| model.is_own(model.types[id].span.file));
    statics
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

    /// The entry may be chosen anew when the module is linked, and then these types need their turn too.
    fn initialize_for_other_entries(&mut self, statics: &[TypeId]) {
        if statics.is_empty() || self.model.error_count() > 0 {
            return;
        }
        let mut builder = ir::BodyBuilder::new("$OtherStatics".into(), [], ir::Type::UNIT);
        for initializer in statics.iter().filter_map(|&id| self.model.types[id].static_initializer) {
            let callee = ir::Callee::Direct(self.function_ids[&initializer].into());
            builder.call(ir::LocalId::RESULT, callee, Vec::new(), Vec::new());
        }
        builder.terminate(ir::TerminatorKind::Return);
        let attributes = vec![ir::Attribute::plain(ir::Attribute::SPARE_INITIALIZER)];
        self.functions.push(Some(ir::Function { attributes, ..builder.finish() }));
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
