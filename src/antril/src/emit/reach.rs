//! What a program reaches other than by direct calls.
//!
//! A type that is instantiated *offers* its answers to slots; one that is a type argument also offers its operators and
//! constructors. An offer is taken, and its function emitted, only once some call *demands* that slot or requirement.
//! Who uses whom is recorded on the way, for the order of static initialisation.

use indexmap::IndexSet;
use larva_ir::{self as ir, MethodTarget, Name};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::parts::Home;
use super::record::Use;
use super::{Emitter, Job, Mode};
use crate::model::{Answer, FieldOperation, FunctionId, FunctionKind, Ty, TypeId, TypeKind};
use crate::syntax::ast::Access;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Demand {
    /// By the function that introduces it.
    Slot(FunctionId),
    /// By its name and its number of parameters.
    Requirement(Name, usize),
}

#[derive(Clone, Copy)]
pub(super) enum Offer {
    /// By its position among the type's answers.
    Answer(TypeId, usize),
    /// An operator, a conversion or a constructor.
    Function(FunctionId),
    /// The casts between the numbers and a type that implements `INumber`.
    NumberCasts(TypeId),
    /// What a record does with a field of this type, or else with those of the types that no declaration stands for.
    Field(FieldOperation, Option<TypeId>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Function(FunctionId),
    Demand(Demand),
    /// The static fields of a type whose initialisation takes code.
    Statics(TypeId),
}

#[derive(Default)]
pub(super) struct Reach<'a> {
    instantiated: FxHashSet<TypeId>,
    offering: FxHashSet<TypeId>,
    /// Those, and their bases.
    offering_operators: FxHashSet<TypeId>,
    type_arguments: FxHashSet<Ty<'a>>,
    waiting: FxHashMap<Demand, Vec<Offer>>,
    pub nodes: IndexSet<Node, FxBuildHasher>,
    /// Pairs of a user and what it uses, as positions in `nodes`.
    pub uses: Vec<(usize, usize)>,
    /// The user of what is noted next.
    current: Option<usize>,
    /// What the function that is being emitted uses, if it is one of a part's own.
    recording: Option<Vec<Use>>,
    pub recorded: Vec<(u32, Vec<Use>)>,
    /// In a replay, the user's types whose static initializers take code.
    pub initialized: FxHashSet<TypeId>,
}

impl Reach<'_> {
    fn record(&mut self, step: impl FnOnce() -> Use) {
        if let Some(uses) = &mut self.recording {
            uses.push(step());
        }
    }

    /// Notes that the current node uses `node`, and says whether that is its first use.
    fn note(&mut self, node: Node) -> bool {
        let (used, is_new) = self.nodes.insert_full(node);
        self.uses.extend(self.current.map(|user| (user, used)));
        is_new
    }
}

impl<'a> Emitter<'_, '_, 'a> {
    /// What is noted from now on is used by this function.
    pub(super) fn enter_function(&mut self, id: FunctionId) {
        self.reach.current = self.reach.nodes.get_index_of(&Node::Function(id));
        let function = &self.model.functions[id];
        self.use_statics(function.owner);
        let is_own = function.generics.is_empty() && self.mode == Mode::Part(Home::File(function.span.file));
        self.reach.recording = is_own.then(Vec::new);
    }

    pub(super) fn leave_function(&mut self, id: FunctionId) {
        if let Some(mut uses) = self.reach.recording.take() {
            uses.sort_unstable();
            uses.dedup();
            self.reach.recorded.push((id.0, uses));
        }
    }

    /// For what only a module that is compiled apart needs.
    pub(super) fn unrecorded(&mut self, work: impl FnOnce(&mut Self)) {
        let recording = self.reach.recording.take();
        work(self);
        self.reach.recording = recording;
    }

    /// Reaches what emitting the function would.
    pub(super) fn replay(&mut self, id: FunctionId, uses: &[Use]) {
        self.enter_function(id);
        for step in uses {
            match *step {
                Use::Function(id) => _ = self.function_id(FunctionId(id)),
                Use::Statics(id) => self.use_statics(TypeId(id)),
                Use::Slot(id) => self.demand(Demand::Slot(FunctionId(id))),
                Use::Requirement(ref name, count) => self.demand(Demand::Requirement(name.as_str().into(), count)),
                Use::Objects(id) => self.offer_answers(TypeId(id)),
                Use::Operations(id) => self.offer_operations(TypeId(id)),
            }
        }
    }

    pub(super) fn use_function(&mut self, id: FunctionId) {
        self.reach.record(|| Use::Function(id.0));
        self.reach.note(Node::Function(id));
    }

    pub(super) fn takes_code_to_initialize(&mut self, id: TypeId) -> bool {
        let Some(initializer) = self.model.types[id].static_initializer else { return false };
        if self.mode == Mode::Replay && !self.model.is_library(self.model.types[id].span.file) {
            return self.reach.initialized.contains(&id);
        }
        !self.bodies.get(initializer).statements.is_empty()
    }

    pub(super) fn use_statics(&mut self, id: TypeId) {
        let def = &self.model.types[id];
        let Some(initializer) = def.static_initializer else { return };
        self.reach.record(|| Use::Statics(id.0));
        // Among parts, the one that starts the program decides what is initialised.
        let is_decided_here = !matches!(self.mode, Mode::Part(_)) && !self.is_elsewhere(def.span);
        if is_decided_here && self.takes_code_to_initialize(id) && self.reach.note(Node::Statics(id)) {
            let user = self.reach.current.replace(self.reach.nodes.len() - 1);
            self.function_id(initializer);
            self.reach.current = user;
        }
    }

    pub(super) fn demand(&mut self, demand: Demand) {
        self.reach.record(|| match &demand {
            Demand::Slot(id) => Use::Slot(id.0),
            Demand::Requirement(name, count) => Use::Requirement(name.to_string(), *count),
        });
        if self.reach.note(Node::Demand(demand.clone())) {
            let mut offers = self.reach.waiting.remove(&demand).unwrap_or_default();
            if let Demand::Requirement(name, _) = &demand {
                offers.extend(FieldOperation::of_requirement(name).map(|operation| Offer::Field(operation, None)));
            }
            self.jobs.extend(offers.into_iter().map(|offer| Job::Offer(demand.clone(), offer)));
        }
    }

    pub(super) fn requirement(&mut self, name: &str, parameters: Vec<ir::Type>, result: ir::Type) -> ir::Callee {
        let fallback = match name {
            "op!=" => Some("op=="),
            "op>" => Some("op<"),
            "op>=" => Some("op<="),
            _ => None,
        };
        for name in [name].into_iter().chain(fallback) {
            self.demand(Demand::Requirement(name.into(), parameters.len()));
        }
        ir::Callee::Required(ir::Requirement { name: name.into(), parameters, result })
    }

    fn offer(&mut self, demand: Demand, offer: Offer) {
        if self.is_apart() && matches!(demand, Demand::Slot(_)) {
            // Another module may call it.
            self.reach.nodes.insert(Node::Demand(demand.clone()));
        }
        if self.reach.nodes.contains(&Node::Demand(demand.clone())) {
            self.jobs.push_back(Job::Offer(demand, offer));
        } else {
            self.reach.waiting.entry(demand).or_default().push(offer);
        }
    }

    /// Notes that an object or a box of this type may exist.
    pub(super) fn instantiate(&mut self, ty: Ty<'a>) {
        let model = self.model;
        ty.kind().parts().for_each(|part| self.use_as_type_argument(part));
        self.request_descriptor(ty);
        let mut lineage = std::iter::once(ty).chain(model.ancestors(ty)).chain([model.known().any]);
        self.offer_answers(lineage.find_map(|class| model.definition(class)).expect("`any` is declared"));
    }

    fn offer_answers(&mut self, id: TypeId) {
        let model = self.model;
        self.reach.record(|| Use::Objects(id.0));
        let ancestors = model.types[id].ancestors.iter().copied().chain([model.known().any]);
        for id in std::iter::once(id).chain(ancestors.filter_map(|class| model.definition(class))) {
            if !self.reach.instantiated.insert(id) {
                break;
            }
            self.declare_type(id);
            for (position, answer) in model.types[id].answers.iter().enumerate() {
                self.offer(Demand::Slot(answer.slot.function), Offer::Answer(id, position));
            }
            // Its supertypes may apply other types to generic code that it inherits.
            for supertype in model.types[id].base().iter().chain(&model.types[id].interfaces) {
                supertype.args().iter().for_each(|&arg| self.use_as_type_argument(arg));
            }
        }
    }

    pub(super) fn use_as_type_argument(&mut self, ty: Ty<'a>) {
        if self.reach.type_arguments.insert(ty) || self.reach.recording.is_some() {
            self.instantiate(ty);
            self.model.definition(ty).into_iter().for_each(|id| self.offer_operations(id));
        }
    }

    fn offer_operations(&mut self, id: TypeId) {
        let model = self.model;
        self.reach.record(|| Use::Operations(id.0));
        if !self.reach.offering.insert(id) {
            return;
        }
        let def = &model.types[id];
        let is_public = |&&id: &&FunctionId| matches!(model.functions[id].access, Access::Public | Access::Internal);
        let constructors = def.constructors.iter().filter(is_public).filter(|_| def.kind != TypeKind::AbstractClass);
        // An object also meets a requirement as one of its bases.
        let lineage = def.ancestors.iter().filter_map(|&class| model.definition(class)).chain([id]);
        let classes: Vec<_> = lineage.filter(|&class| self.reach.offering_operators.insert(class)).collect();
        for &offered in classes.iter().flat_map(|&class| &model.types[class].operators).chain(constructors) {
            let function = &model.functions[offered];
            let name = match function.kind {
                FunctionKind::Constructor => "new".into(),
                FunctionKind::Conversion => "conv".into(),
                _ => format!("op{}", function.name).into(),
            };
            self.offer(Demand::Requirement(name, function.params.len()), Offer::Function(offered));
        }
        for (&class, operation) in classes.iter().flat_map(|class| FieldOperation::ALL.map(|it| (class, it))) {
            self.offer(
                Demand::Requirement(operation.requirement().into(), operation.arity()),
                Offer::Field(operation, Some(class)),
            );
        }
        if id == model.known().string {
            self.offer(Demand::Requirement("op==".into(), 2), Offer::Function(model.system_method(id, "Equals", 1)));
            self.offer(Demand::Requirement("op+".into(), 2), Offer::Function(model.system_method(id, "Concat", 2)));
        }
        let number = model.tys.named(model.known().number, model.tys.list([def.this]));
        if def.this.as_primitive().is_none() && model.is_a(def.this, number) {
            self.offer(Demand::Requirement("conv".into(), 1), Offer::NumberCasts(id));
        }
    }

    pub(super) fn take_offer(&mut self, demand: Demand, offer: Offer) {
        let model = self.model;
        self.reach.current = self.reach.nodes.get_index_of(&Node::Demand(demand.clone()));
        let functions = match offer {
            Offer::Answer(id, position) => return self.answer(id, model.types[id].answers[position]),
            Offer::Field(operation, Some(id)) => Vec::from_iter(self.own_field_operation(operation, id)),
            Offer::Field(operation, None) => self.common_field_operations(operation),
            Offer::NumberCasts(id) => self.number_casts(id),
            Offer::Function(id) => {
                let function = &model.functions[id];
                let needs_object =
                    function.kind == FunctionKind::Constructor && !model.constructs_itself(function.owner);
                vec![if needs_object { self.factory(id) } else { self.function_id(id) }]
            }
        };
        if let Demand::Requirement(name, _) = demand {
            let implementation = |function| ir::Implementation { requirement: name.clone(), function };
            self.module.implementations.extend(functions.into_iter().map(implementation));
        }
    }

    fn answer(&mut self, id: TypeId, Answer { slot, target }: Answer<'a>) {
        let (model, def) = (self.model, &self.model.types[id]);
        // A virtual method that meets an interface may be overridden further down.
        let is_open = model.is_interface(slot.owner) && model.is_class(target.owner) && !def.is_final;
        let target = match model.slot_of(target).filter(|_| is_open) {
            Some(inner) => {
                self.demand(Demand::Slot(inner.function));
                MethodTarget::Slot(self.method_ref(inner))
            }
            None if model.functions[target.function].is_abstract() => return,
            None => MethodTarget::Function(self.instance(target.function, target.owner.args(), false)),
        };
        let number = self.method_ref(slot).slot;
        self.table(def.this, slot.owner).entries.push((number, target));
    }
}
