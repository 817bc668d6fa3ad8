//! Checked bodies to Larva IR. Only what the entry reaches is emitted, and generics stay generic.
//!
//! `any` is the IR's root class. An enum is a value with one field. A function type is an abstract class with one slot,
//! and each lambda is a subclass. A method of a value borrows its receiver; one of a primitive takes a copy.

mod body;
mod branches;
mod calls;
mod closures;
mod debugging;
mod expressions;
mod fields;
mod generated;
mod initializers;
mod items;
mod memory;
mod native;
mod parts;
mod projects;
mod reach;
mod record;
mod statements;
mod system;
mod types;
mod unwinding;

use std::collections::VecDeque;

use indexmap::IndexMap;
use larva_ir::{self as ir, Name, Table};
pub use parts::{file_part, library_part, start_part};
pub use projects::project;
pub use record::Record;
use rustc_hash::FxHashMap;
pub use system::{imports_system, system};

use crate::check::Bodies;
use crate::entry::Entry;
use crate::model::{FieldId, FunctionId, Model, ProjectId, Ty, TypeId};

/// What has a place in the module but no contents yet.
enum Job {
    Type(TypeId),
    Function(FunctionId, ir::FunctionId),
    Offer(reach::Demand, reach::Offer),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Whole,
    /// It only finds out what a whole program reaches, and its module is of no use.
    Replay,
    /// A project among others, which may be compiled apart from them.
    Project,
    Part(parts::Home),
}

struct Emitter<'e, 'm, 'a> {
    model: &'m Model<'a>,
    bodies: &'e mut Bodies<'m, 'a>,
    mode: Mode,
    sharing: parts::Sharing,
    /// What stands in for bodies in [`Mode::Replay`].
    replayed: FxHashMap<FunctionId, &'e [record::Use]>,
    module: ir::Module,
    jobs: VecDeque<Job>,
    /// The module's functions, each `None` until its job has run.
    functions: Table<ir::FunctionId, Option<ir::Function>>,
    function_ids: FxHashMap<FunctionId, ir::FunctionId>,
    named: FxHashMap<(ProjectId, String), FunctionId>,
    earlier_namesakes: FxHashMap<FunctionId, usize>,
    c_entries: FxHashMap<FunctionId, ir::FunctionId>,
    /// The factory of a constructor, and the dispatcher of a method.
    stubs: FxHashMap<FunctionId, ir::FunctionId>,
    /// For each class with several destructors, the function that calls them all.
    finalizers: FxHashMap<TypeId, ir::FunctionId>,
    /// The module is a whole program that only traces, so its functions need say nothing about memory.
    is_plainly_traced: bool,
    globals: IndexMap<FieldId, ir::GlobalId>,
    types: types::Types<'a>,
    reach: reach::Reach<'a>,
}

/// The module of a whole program without errors. Without an entry it is a library for C.
pub fn program<'m, 'a>(model: &'m Model<'a>, bodies: &mut Bodies<'m, 'a>, entry: Option<Entry>) -> ir::Module {
    let mut emitter = Emitter::new(model, bodies, Mode::Whole);
    entry.inspect(|&entry| emitter.start_at(entry));
    emitter.c_exports();
    emitter.finish()
}

/// A module with every function that has a body.
pub fn everything<'m, 'a>(model: &'m Model<'a>, bodies: &mut Bodies<'m, 'a>) -> ir::Module {
    let mut emitter = Emitter::new(model, bodies, Mode::Whole);
    for (id, function) in model.functions.iter() {
        emitter.use_as_type_argument(model.types[function.owner].this);
        if function.slot.is_some_and(|(introducer, _)| introducer == id) {
            emitter.demand(reach::Demand::Slot(id));
        }
        if !function.is_abstract() {
            emitter.function_id(id);
        }
    }
    emitter.finish()
}

impl<'e, 'm, 'a> Emitter<'e, 'm, 'a> {
    fn new(model: &'m Model<'a>, bodies: &'e mut Bodies<'m, 'a>, mode: Mode) -> Self {
        let name = model.projects.name(model.projects.last().unwrap_or(model.projects.library()));
        let mut emitter = Self {
            model,
            bodies,
            mode,
            sharing: parts::Sharing::default(),
            replayed: FxHashMap::default(),
            module: ir::Module { name: name.into(), memory: memory::of_program(model), ..ir::Module::default() },
            is_plainly_traced: mode != Mode::Project && model.sources.are_all_traced(),
            finalizers: FxHashMap::default(),
            jobs: VecDeque::new(),
            functions: Table::new(),
            function_ids: FxHashMap::default(),
            named: FxHashMap::default(),
            earlier_namesakes: FxHashMap::default(),
            c_entries: FxHashMap::default(),
            stubs: FxHashMap::default(),
            globals: IndexMap::new(),
            types: types::Types::default(),
            reach: reach::Reach::default(),
        };
        emitter.lower(model.known().any);
        // Literals are strings that no `new` makes.
        emitter.instantiate(model.known().str);
        emitter
    }

    /// Whether other modules may use what it has, in ways that it cannot see.
    fn is_apart(&self) -> bool {
        matches!(self.mode, Mode::Project | Mode::Part(_))
    }

    fn start_at(&mut self, entry: Entry) {
        let declared = self.function_id(entry.function);
        let function = if entry.takes_words { self.entry_wrapper(entry.function) } else { declared };
        self.module.entry = Some(ir::Entry { function, declared, style: entry.style });
    }

    fn run_jobs(&mut self) {
        while let Some(job) = self.jobs.pop_front() {
            match job {
                Job::Type(_) if self.mode == Mode::Replay => {}
                Job::Type(id) => self.define_type(id),
                Job::Offer(demand, offer) => self.take_offer(demand, offer),
                Job::Function(id, _) if let Some(&uses) = self.replayed.get(&id) => self.replay(id, uses),
                Job::Function(id, slot) if self.is_imported(id) => {
                    let (name, _) = self.function_name(id);
                    self.functions[slot] = Some(self.declaration(id, name));
                }
                Job::Function(id, slot) => {
                    let body = self.bodies.get(id);
                    // Only a fault in the library can show this late.
                    if self.model.error_count() > 0 {
                        return;
                    }
                    self.enter_function(id);
                    let model = self.model;
                    let emit = || body::emit_function(self, id, &body);
                    self.functions[slot] = Some(ir::Fault::in_function(|| model.show_function(id), emit));
                    self.leave_function(id);
                }
            }
        }
    }

    fn finish(mut self) -> ir::Module {
        self.run_jobs();
        let statics = self.initialized_types();
        self.finish_with(&statics)
    }

    /// The module whose jobs have run, which initialises these types.
    fn finish_with(mut self, statics: &[TypeId]) -> ir::Module {
        if self.model.error_count() > 0 {
            return ir::Module::default();
        }
        self.fill_globals();
        let initializers = statics.iter().filter_map(|&id| self.model.types[id].static_initializer);
        self.module.initializers = initializers.map(|id| self.function_ids[&id]).collect();
        let functions = self.functions.into_values().map(|function| function.expect("every job has run"));
        ir::Module { functions: functions.collect(), ..self.module }
    }

    fn generic_names(&self, generics: &[Ty<'a>]) -> Vec<Name> {
        let mut names: Vec<Name> = Vec::new();
        for (position, &generic) in generics.iter().enumerate() {
            // A method's type parameter may hide one of its type's.
            let name = self.model.show(generic);
            names.push(if names.iter().any(|it| **it == name) { format!("{name}${position}") } else { name }.into());
        }
        names
    }
}
