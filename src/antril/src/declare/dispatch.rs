//! Virtual and interface methods: which slots a type introduces, and how it answers those of its supertypes.

use rustc_hash::FxHashSet;

use super::Declarer;
use crate::model::{Answer, FunctionId, FunctionKind, Member, Method, Ty, TypeId, TypeKind};

impl<'a> Declarer<'_, 'a> {
    /// The supertypes of `id` must have been resolved.
    pub(super) fn resolve_dispatch(&mut self, id: TypeId) {
        let def = &self.model.types[id];
        let (kind, is_class) = (def.kind, def.is_class());
        if is_class || kind == TypeKind::Interface {
            for function in self.own_functions(id) {
                let declared = &self.model.functions[function];
                if is_class && !declared.is_static {
                    self.place_in_hierarchy(function);
                } else if kind == TypeKind::Interface && (!declared.is_static || declared.is_abstract()) {
                    self.introduce_slot(function);
                }
            }
        }
        match kind {
            TypeKind::Class => self.check_nothing_abstract(id),
            TypeKind::Value | TypeKind::Enum => self.answer_for_box(id),
            _ => {}
        }
        if kind != TypeKind::Interface {
            for interface in self.model.types[id].interfaces.clone() {
                self.implement(id, interface);
            }
        }
    }

    /// Its methods and accessors, in declaration order.
    fn own_functions(&self, id: TypeId) -> Vec<FunctionId> {
        let mut functions = Vec::new();
        for member in self.model.types[id].members.values() {
            match member {
                Member::Functions(overloads) => functions.extend(overloads),
                Member::Property(property) => functions.extend([property.getter].into_iter().chain(property.setter)),
                Member::Field(_) | Member::Constant(_) => {}
            }
        }
        functions.sort();
        functions
    }

    fn own_method(&self, function: FunctionId) -> Method<'a> {
        Method { function, owner: self.model.types[self.model.functions[function].owner].this }
    }

    /// The first member of `owners` with the name, kind and parameters of `like`.
    fn find_like(&self, like: Method<'a>, owners: impl IntoIterator<Item = Ty<'a>>) -> Option<Method<'a>> {
        let model = &*self.model;
        owners.into_iter().find_map(|owner| {
            let namesakes = model.counterparts(model.definition(owner)?, like.function);
            namesakes.into_iter().map(|function| Method { function, owner }).find(|&found| {
                model.functions[found.function].is_static == model.functions[like.function].is_static
                    && model.same_parameters(like, found)
            })
        })
    }

    fn introduce_slot(&mut self, function: FunctionId) {
        let method = self.own_method(function);
        let def = &mut self.model.types[self.model.functions[function].owner];
        self.model.functions[function].slot = Some((function, def.slots.len() as u32));
        def.slots.push(function);
        if def.is_class() {
            def.answers.push(Answer { slot: method, target: method });
        }
    }

    fn place_in_hierarchy(&mut self, function: FunctionId) {
        let (model, method) = (&*self.model, self.own_method(function));
        let (declared, name) = (&model.functions[function], || model.show_function(function));
        let replaced = self.find_like(method, model.ancestors(method.owner));
        let Some((replaced, slot)) = replaced.and_then(|replaced| Some((replaced, model.slot_of(replaced)?))) else {
            // A setter may be new to a property whose getter is inherited.
            if declared.is_override && declared.kind != FunctionKind::Setter && !declared.params.contains(&Ty::ERROR) {
                let message = format!("'{}' overrides nothing: no base class has such a virtual member", name());
                model.error(1036, declared.span, message);
            } else if declared.is_virtual || declared.is_override || declared.is_abstract() {
                self.introduce_slot(function);
            }
            return;
        };

        let (base, expected) = (model.show(replaced.owner), model.result_of(replaced));
        // `Hash` and `ToString` are in `any` and in interfaces too, and implementing an interface takes no `override`.
        let implements =
            || replaced.owner == model.known().any && self.find_like(method, model.interfaces(method.owner)).is_some();
        if declared.kind == FunctionKind::Setter && !declared.is_override {
            // Its getter has been reported.
        } else if !declared.is_override && !implements() {
            let message = format!("'{}' replaces a virtual member of '{base}'", name());
            model.error_with_hint(1038, declared.span, message, "mark it 'override'");
        } else if model.functions[replaced.function].is_final {
            model.error(1039, declared.span, format!("'{}' is final in '{base}'", name()));
        } else if expected != declared.result && !expected.is_error() && !declared.result.is_error() {
            let message = format!("'{}' must give '{}', as it does in '{base}'", name(), model.show(expected));
            model.error(1037, declared.span, message);
        }
        let owner = declared.owner;
        self.model.functions[function].slot = self.model.functions[slot.function].slot;
        self.model.types[owner].answers.push(Answer { slot, target: method });
    }

    fn check_nothing_abstract(&self, id: TypeId) {
        let (model, def) = (&*self.model, &self.model.types[id]);
        let bases = def.ancestors.iter().filter_map(|&base| model.definition(base));
        let open_bases = bases.take_while(|&base| model.types[base].kind == TypeKind::AbstractClass);
        let mut answered: FxHashSet<_> = def.answers.iter().map(|answer| answer.slot.function).collect();
        let inherited = open_bases.flat_map(|base| &model.types[base].answers);
        for answer in inherited.filter(|answer| model.is_class(answer.slot.owner)) {
            if answered.insert(answer.slot.function) && model.functions[answer.target.function].is_abstract() {
                let (member, base) = (model.show_function(answer.target.function), model.show(answer.target.owner));
                let message = format!("'{}' leaves '{member}' of '{base}' abstract", def.name);
                model.error_with_hint(1034, def.span, message, "override it, or make this a 'base class'");
            }
        }
    }

    /// A boxed value answers the virtual methods of `any` with its own, where it has them.
    fn answer_for_box(&mut self, id: TypeId) {
        let (model, any) = (&*self.model, self.model.known().any);
        let slots = model.definition(any).into_iter().flat_map(|root| &model.types[root].slots);
        let answers: Vec<_> = (slots.map(|&function| Method { function, owner: any }))
            .filter_map(|slot| Some(Answer { slot, target: self.find_like(slot, [model.types[id].this])? }))
            .filter(|answer| model.result_of(answer.slot) == model.result_of(answer.target))
            .collect();
        self.model.types[id].answers.extend(answers);
    }

    fn implement(&mut self, id: TypeId, interface: Ty<'a>) {
        let (model, def) = (&*self.model, &self.model.types[id]);
        let mut answers = Vec::new();
        for &function in model.definition(interface).into_iter().flat_map(|it| &model.types[it].slots) {
            let slot = Method { function, owner: interface };
            let target =
                self.find_like(slot, model.member_owners(def.this)).or_else(|| self.default_for(slot, def.this));
            let (member, expected) = (|| model.show_function(function), model.result_of(slot));
            match target {
                Some(target) if model.result_of(target) == expected => answers.push(Answer { slot, target }),
                Some(target) if expected.is_error() || model.result_of(target).is_error() => {}
                Some(_) => {
                    let (member, result, interface) = (member(), model.show(expected), model.show(interface));
                    let message = format!("'{member}' of '{}' must give '{result}', as '{interface}' says", def.name);
                    model.error(1045, def.span, message);
                }
                None if model.functions[function].params.contains(&Ty::ERROR) => {}
                None => {
                    let message = format!("'{}' lacks '{}' of '{}'", def.name, member(), model.show(interface));
                    model.error(1045, def.span, message);
                }
            }
        }
        self.model.types[id].answers.extend(answers);
    }

    /// The body that the most derived interface of `subject` gives to a slot.
    fn default_for(&self, slot: Method<'a>, subject: Ty<'a>) -> Option<Method<'a>> {
        let model = &*self.model;
        let extending = model.interfaces(subject).into_iter().filter(|&interface| model.is_a(interface, slot.owner));
        extending
            .filter_map(|interface| self.find_like(slot, [interface]))
            .filter(|found| !model.functions[found.function].is_abstract())
            .reduce(|best, found| if model.is_a(found.owner, best.owner) { found } else { best })
    }
}
