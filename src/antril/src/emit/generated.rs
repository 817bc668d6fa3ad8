//! Small functions that no source spells out.

use larva_ir::{self as ir, BodyBuilder, Callee, Operand, Rvalue, TerminatorKind, Type};

use super::Emitter;
use super::reach::Demand;
use super::types::parameters;
use crate::model::{FunctionId, Method, TypeId};
use crate::source::Span;

pub(super) fn start(name: String, parameters: &[Type], result: Type) -> BodyBuilder {
    BodyBuilder::new(name.into(), parameters.iter().map(|&ty| ir::Local { ty, name: None }), result)
}

/// Calls, and gives the result.
pub(super) fn call(builder: &mut BodyBuilder, callee: Callee, arguments: Vec<Operand>, result: Type) -> Operand {
    let destination = builder.new_local(result, None);
    builder.call(destination, callee, arguments, Vec::new());
    destination.into()
}

fn giving(mut builder: BodyBuilder, result: Operand) -> ir::Function {
    builder.assign(ir::LocalId::RESULT, Rvalue::Use(result));
    builder.terminate(TerminatorKind::Return);
    builder.finish()
}

impl<'a> Emitter<'_, '_, 'a> {
    pub(super) fn add(
        &mut self,
        builder: BodyBuilder,
        result: Operand,
        generics: Vec<ir::Name>,
        origin: Span,
    ) -> ir::FunctionId {
        let function = giving(builder, result);
        let (name, linkage) = self.identity(function.name.to_string(), origin, true);
        self.functions.push(Some(ir::Function {
            name,
            generics,
            linkage,
            attributes: self.memory_attributes(origin),
            ..function
        }))
    }

    /// Calls `Main(str[])` with the command line.
    pub(super) fn entry_wrapper(&mut self, main: FunctionId) -> ir::FunctionId {
        let (model, function) = (self.model, &self.model.functions[main]);
        let system_type = |name, arity| model.system_type(model.known().system, name, arity);
        let fetch = model.system_method(system_type("Environment", 0), "GetCommandLineArgs", 0);
        let to_array = model.system_method(system_type("List", 1), "ToArray", 0);

        let result = self.lower(function.result);
        let (name, linkage) = self.function_name(main);
        let linkage = if self.is_imported(main) { ir::Linkage::Internal } else { linkage };
        let mut builder = start(format!("$Entry.{name}"), &[], result);
        let mut operands = Vec::new();
        for (id, type_args) in [(fetch, &[][..]), (to_array, &[model.known().str]), (main, &[])] {
            let result = self.lower(model.tys.substitute(model.functions[id].result, type_args));
            operands = vec![call(&mut builder, Callee::Direct(self.function_ref(id, type_args)), operands, result)];
        }
        self.functions.push(Some(ir::Function { linkage, ..giving(builder, operands.remove(0)) }))
    }

    /// Makes an object with this constructor, for `new T(...)`.
    pub(super) fn factory(&mut self, constructor: FunctionId) -> ir::FunctionId {
        if let Some(&known) = self.stubs.get(&constructor) {
            return known;
        }
        let (model, function) = (self.model, &self.model.functions[constructor]);
        let def = &model.types[function.owner];
        let (params, result) = (self.lower_all(function.params), self.lower(def.this));
        let name = format!("{}.{}.$Factory", model.qualified_name(function.owner), self.member_name(constructor));
        let mut builder = start(name, &params, result);
        let object = builder.temporary(result, Rvalue::NewObject(self.structure(def.this), None));
        self.finalize(&mut builder, object, def.this);
        let arguments =
            [object].into_iter().chain((1..=params.len() as u32).map(ir::LocalId)).map(Operand::from).collect();
        call(&mut builder, Callee::Direct(self.function_ref(constructor, def.generics)), arguments, Type::UNIT);
        let factory = self.add(builder, object.into(), self.generic_names(def.generics), def.span);
        *self.stubs.entry(constructor).or_insert(factory)
    }

    /// Calls whatever answers this method for its first argument.
    pub(super) fn dispatcher(&mut self, id: FunctionId) -> ir::FunctionId {
        if let Some(&known) = self.stubs.get(&id) {
            return known;
        }
        let (model, function) = (self.model, &self.model.functions[id]);
        let def = &model.types[function.owner];
        let slot = model.slot_of(Method { function: id, owner: def.this }).expect("the method is dispatched");
        self.demand(Demand::Slot(slot.function));
        let (params, result) = (self.lower_all(&[&[def.this], function.params].concat()), self.lower(function.result));
        let mut builder = start(format!("{}.$Dispatch", self.function_name(id).0), &params, result);
        let owner = self.lower(slot.owner);
        let receiver = builder.temporary(owner, Rvalue::HandleCast(ir::LocalId(1).into(), owner));
        let arguments = [receiver].into_iter().chain((2..=params.len() as u32).map(ir::LocalId)).map(Operand::from);
        let result = call(&mut builder, Callee::Method(self.method_ref(slot)), arguments.collect(), result);
        let dispatcher = self.add(builder, result, self.generic_names(def.generics), def.span);
        *self.stubs.entry(id).or_insert(dispatcher)
    }

    /// The casts of a declared number: to itself, and to and from any other by way of `f64`.
    pub(super) fn number_casts(&mut self, id: TypeId) -> Vec<ir::FunctionId> {
        let (model, def) = (self.model, &self.model.types[id]);
        let (own, other) = (self.lower(def.this), parameters(def.generics.len() + 1)[def.generics.len()]);
        let owner = model.tys.named(model.known().number, model.tys.list([def.this]));
        let [to_f64, from_f64] = ["ToF64", "FromF64"].map(|name| {
            let function = model.system_method(model.known().number, name, 1);
            self.demand(Demand::Slot(function));
            Callee::Static(own, self.method_ref(Method { function, owner }))
        });
        let routes = [
            ("$Same", own, own, vec![]),
            ("$To", own, other, vec![(to_f64, Type::F64), (self.requirement("conv", vec![Type::F64], other), other)]),
            ("$From", other, own, vec![(self.requirement("conv", vec![other], Type::F64), Type::F64), (from_f64, own)]),
        ];
        let add_route = |(name, from, to, steps): (&str, Type, Type, Vec<(Callee, Type)>)| {
            let mut builder = start(format!("{}.{name}", model.qualified_name(id)), &[from], to);
            let step = |value, (callee, result)| call(&mut builder, callee, vec![value], result);
            let result = steps.into_iter().fold(ir::LocalId(1).into(), step);
            let mut generics = self.generic_names(def.generics);
            generics.extend((from != to).then(|| "$Other".into()));
            self.add(builder, result, generics, def.span)
        };
        routes.into_iter().map(add_route).collect()
    }
}
