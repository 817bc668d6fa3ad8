//! The work list: makes each instance once, and follows whatever its body reaches.

use super::lending;
use larva_ir::VerifyError;
use larva_ir::{
    Callee, Constant, Function, FunctionRef, Intrinsic, Linkage as Declared, Native, Operand, Rvalue, StatementKind,
    StructKind, TerminatorKind, Type, Verifier,
};
use rustc_hash::FxHashSet;

use super::methods::Objects;
use super::numbering::Numbering;
use super::shortcuts::Shortcuts;
use super::{Code, Dispatch, Instance, InstanceId, Instances, Key, prune, resolve, wrappers};
use crate::low::{Linkage, Symbol};
use crate::shapes::Types;
use crate::{Error, Scope};

/// How many types the type arguments of one instance may mention. Runaway instantiation ends here.
const MAX_TYPE_ARGUMENT_NODES: u32 = 1024;

const MAX_INSTANCES: usize = 2_000_000;

pub(super) struct Collector<'a> {
    pub(super) types: &'a Types<'a>,
    pub(super) scope: Scope,
    pub(super) instances: Instances,
    pub(super) objects: Objects,
    verifier: Verifier<'a>,
    numbering: Numbering,
    /// The instances that have type arguments, which the module's verification did not see.
    unverified: FxHashSet<InstanceId>,
    pending: Vec<InstanceId>,
}

impl Instances {
    pub(crate) fn collect(types: &Types<'_>, scope: Scope) -> Result<Self, Error> {
        let (instances, objects, numbering, unverified, pending) = Default::default();
        let verifier = Verifier::new(types.module);
        let mut collector = Collector { types, scope, instances, objects, verifier, numbering, unverified, pending };
        collector.reach_roots().map_err(Error::Refused)?;
        // Depth first, so that runaway instantiation meets its limit before it branches out.
        while let Some(id) = collector.pending.pop() {
            collector.visit(id)?;
        }
        let mut instances = collector.instances;
        instances.is_whole = scope == Scope::Whole;
        instances.has_finalizers |= !instances.is_whole;
        instances.has_threads |= instances.table.values().any(|instance| matches!(instance.code, Code::CallIn(_)));
        for &target in instances.dispatches.values().filter(|targets| targets.len() > 1).flatten() {
            instances.table[target].is_address_taken = true;
        }
        instances.shortcuts = Shortcuts::assign(types, &instances);
        Ok(instances)
    }
}

impl Collector<'_> {
    fn reach_roots(&mut self) -> Result<(), String> {
        let module = self.types.module;
        for instance in self.types.part.iter().flat_map(|part| &part.exported_instances) {
            let id = self.reach(Key::Function(instance.clone()))?;
            let instance = &mut self.instances.table[id];
            // To the other parts it is a plain function of that name.
            let symbol = larva_ir::symbol(&module.linked_instance_name(&instance.linked_name, &[]), false);
            (instance.symbol, instance.linkage) = (symbol, Linkage::Export);
        }
        if self.scope == Scope::Apart && self.types.part.is_none() {
            self.reach_starts()?;
        } else if self.scope == Scope::Whole || module.entry.is_some() {
            let name = larva_abi::entry::FUNCTION_SYMBOL;
            let id = self.add(wrappers::entry(module), Code::Body, name.into(), name.into());
            self.instances.table[id].linkage = Linkage::Export;
        }
        for (id, function) in module.functions.iter().filter(|(_, function)| function.generics.is_empty()) {
            if let Some(Native::Export(symbol)) = &function.native
                && !function.blocks.is_empty()
            {
                let id = self.reach(Key::CallIn(id.into()))?;
                let instance = &mut self.instances.table[id];
                (instance.symbol, instance.linkage) = (symbol.clone(), Linkage::Public);
            }
            if self.scope == Scope::Apart && function.linkage == Declared::Export {
                let id = self.reach(Key::Function(id.into()))?;
                self.instances.table[id].linkage = Linkage::Export;
            }
        }
        // A global's constant is an object that no instruction makes.
        module.globals.values().filter_map(|global| global.initial.as_ref()).try_for_each(|it| self.constant(it))?;
        if self.scope == Scope::Apart {
            self.types.exported_descriptors().try_for_each(|ty| self.make(ty))?;
        }
        Ok(())
    }

    pub(super) fn add(&mut self, body: Function, code: Code, linked_name: String, symbol: Symbol) -> InstanceId {
        let (has_body, linkage) =
            (code == Code::Body, if code == Code::Imported { Linkage::Export } else { Linkage::Internal });
        let id =
            self.instances.table.push(Instance { body, code, linked_name, symbol, linkage, is_address_taken: false });
        self.pending.extend(has_body.then_some(id));
        id
    }

    pub(super) fn reach(&mut self, key: Key) -> Result<InstanceId, String> {
        if let Some(&id) = self.instances.by_key.get(&key) {
            return Ok(id);
        }
        if self.instances.table.len() >= MAX_INSTANCES {
            return Err(format!("the program needs more than {MAX_INSTANCES} function instances"));
        }
        let module = self.types.module;
        let (body, code, name) = match &key {
            Key::Function(function) => self.instantiate(function)?,
            Key::Unboxing(function) => {
                (wrappers::unboxing(module, function), Code::Body, self.checked_name(function)? + ".$unbox")
            }
            Key::CallIn(function) => {
                let target = self.reach(Key::Function(function.clone()))?;
                let signature = &self.instances.table[target].body;
                // By sharing its target's name, it shares its tier in a mix.
                let name = signature.name.clone();
                let body = Function { name, ..wrappers::declaration(signature.parameters(), signature.result()) };
                (body, Code::CallIn(target), self.checked_name(function)? + ".$from_c")
            }
            Key::Requirement(wanted) => {
                let signature = module.linked_type_name(Type::function(&wanted.parameters, wanted.result));
                (wrappers::requirement(wanted), Code::Body, format!("$impl {} {signature}", wanted.name))
            }
            &Key::CallOut(ty) => {
                let (parameters, result) = ty.as_function().expect("it is a function type");
                let body = wrappers::declaration(parameters.iter().copied().chain([ty]), result);
                (body, Code::CallOut(None), format!("$to_c {}", module.linked_type_name(ty)))
            }
        };
        let symbol = larva_ir::symbol(&name, body.is_mangled());
        let id = self.add(body, code, name, symbol);
        if matches!(&key, Key::Function(function) if !function.type_arguments.is_empty()) {
            self.unverified.insert(id);
        }
        self.instances.by_key.insert(key, id);
        Ok(id)
    }

    fn instantiate(&self, function: &FunctionRef) -> Result<(Function, Code, String), String> {
        let (module, arguments) = (self.types.module, function.type_arguments.as_slice());
        let (generic, name) = (&module.functions[function.id], self.checked_name(function)?);
        if let Some(why) = module.unmet_bound(&self.types.layouts, &generic.name, &generic.bounds, arguments) {
            return Err(why);
        }
        let code = match (&generic.linkage, &generic.native) {
            (_, Some(Native::Import { library, symbol })) => Code::CallOut(Some((library.clone(), symbol.clone()))),
            (Declared::Import(_), _) if arguments.is_empty() => Code::Imported,
            (Declared::Import(_), _) => {
                return Err(format!(
                    "`{}` is generic, so a module that is compiled apart needs its body: define it `linkonce` in each",
                    generic.name
                ));
            }
            _ => Code::Body,
        };
        let short_name = module.short_instance_name(&generic.name, arguments).into();
        Ok((Function { name: short_name, ..self.types.instantiate(function.id, arguments) }, code, name))
    }

    /// The linked name of an instance that is within the limit.
    fn checked_name(&self, function: &FunctionRef) -> Result<String, String> {
        let (name, arguments) = (&self.types.module.functions[function.id].name, &function.type_arguments);
        if arguments.iter().map(|ty| u64::from(ty.node_count())).sum::<u64>() <= MAX_TYPE_ARGUMENT_NODES.into() {
            return Ok(self.types.module.linked_instance_name(name, arguments));
        }
        let name = larva_ir::short_name(name);
        Err(format!(
            "the instantiation of `{name}` does not end: its type arguments grow past {MAX_TYPE_ARGUMENT_NODES} parts"
        ))
    }

    pub(super) fn take_address(&mut self, key: Key) -> Result<InstanceId, String> {
        let id = self.reach(key)?;
        self.instances.table[id].is_address_taken = true;
        Ok(id)
    }

    fn visit(&mut self, id: InstanceId) -> Result<(), Error> {
        let stored = &mut self.instances.table[id].body;
        // Others may ask for its signature meanwhile.
        let signature = stored.locals.values().take(1 + stored.argument_count as usize).cloned().collect();
        let (blocks, locals) = (std::mem::take(&mut stored.blocks), std::mem::replace(&mut stored.locals, signature));
        let mut body = Function { blocks, locals, ..stored.clone() };
        prune::constant_branches(self.types, &mut body);
        if self.unverified.remove(&id) {
            self.verifier.function(&body).map_err(|error| refusal(&body, error))?;
        }
        let first_added = body.locals.next_id();
        resolve::calls(self.types, &mut body, &mut self.instances.searches)?;
        if self.types.has_boxes() {
            self.verifier.owners(&body).map_err(|error| refusal(&body, error))?;
        }
        if self.types.counts() {
            lending::settle(self.types, &mut body, first_added);
        }
        self.numbering.replace(self.types, self.scope, &mut body)?;
        for block in body.blocks.values() {
            for statement in &block.statements {
                self.statement(&body, &statement.kind).map_err(|why| Error::at(&body, statement.position, why))?;
            }
            let terminator = &block.terminator;
            self.terminator(&body, &terminator.kind).map_err(|why| Error::at(&body, terminator.position, why))?;
        }
        self.instances.table[id].body = body;
        Ok(())
    }

    fn statement(&mut self, body: &Function, statement: &StatementKind) -> Result<(), String> {
        self.instances.has_finalizers |= matches!(statement, StatementKind::Finalize(..));
        match statement {
            StatementKind::Assign(_, rvalue) => self.rvalue(body, rvalue),
            StatementKind::Finalize(_, Callee::Direct(function)) => {
                self.take_address(Key::Function(function.clone())).map(drop)
            }
            _ => Ok(()),
        }
    }

    fn rvalue(&mut self, body: &Function, rvalue: &Rvalue) -> Result<(), String> {
        let (types, hierarchy) = (self.types, &self.types.hierarchy);
        match rvalue {
            Rvalue::NewObject(class, _) if hierarchy.is_class(*class) => self.make(*class)?,
            Rvalue::Collected(value) if hierarchy.is_class(types.operand(body, value)) => {
                self.make(types.operand(body, value))?;
            }
            Rvalue::ToObject(value, _) => match types.boxed(types.operand(body, value)) {
                Some(class) if hierarchy.is_class(class) => {
                    return Err(format!("`{}` is a class without the root, so it cannot be boxed", types.name(class)));
                }
                boxed => boxed.map_or(Ok(()), |boxed| self.make(boxed))?,
            },
            Rvalue::FromObject(_, ty) | Rvalue::IsInstance(_, ty) => self.test_for(*ty)?,
            Rvalue::Intrinsic(Intrinsic::TypeOfElements, operands) => {
                if let Some(ty) = types.identified(types.elements_behind(body, &operands[0])) {
                    self.test_for(ty)?;
                }
            }
            Rvalue::Intrinsic(Intrinsic::ThreadStart, _) => self.instances.has_threads = true,
            Rvalue::FunctionAddress(function) => drop(self.take_address(Key::Function(function.clone()))?),
            Rvalue::RequirementAddress(wanted) => drop(self.take_address(Key::Requirement(wanted.clone()))?),
            Rvalue::NativeAddress(function) => {
                let id = self.reach(Key::CallIn(function.clone()))?;
                // Every part must give the same address.
                if let (Some(_), linkage @ Linkage::Internal) = (types.part, &mut self.instances.table[id].linkage) {
                    *linkage = Linkage::LinkOnce;
                }
            }
            Rvalue::Cast(value, to) | Rvalue::HandleCast(value, to) => {
                self.instances.has_punning |= is_pun(types, types.operand(body, value), *to);
            }
            _ => {}
        }
        self.constants(rvalue.operands())
    }

    fn terminator(&mut self, body: &Function, terminator: &TerminatorKind) -> Result<(), String> {
        let caught = terminator.catches().iter().filter_map(|catch| catch.ty);
        caught.filter(|&ty| self.types.hierarchy.object_target(ty).is_some()).try_for_each(|ty| self.test_for(ty))?;
        match terminator {
            TerminatorKind::Call(call) => {
                self.constants(call.arguments.iter())?;
                match &call.callee {
                    Callee::Direct(function) => self.reach(Key::Function(function.clone())).map(drop),
                    Callee::Method(method) => self.dispatch(Dispatch::of(self.types, body, *method, &call.arguments)),
                    Callee::Native(code) => self.reach(Key::call_out(self.types, body, code)).map(drop),
                    Callee::Indirect(_) => Ok(()),
                    Callee::Static(..) | Callee::Required(_) => unreachable!("these calls are resolved"),
                }
            }
            TerminatorKind::Throw { exception, .. } => self.constants([exception].into_iter()),
            _ => Ok(()),
        }
    }

    fn constants<'o>(&mut self, mut operands: impl Iterator<Item = &'o Operand>) -> Result<(), String> {
        operands.try_for_each(|operand| if let Operand::Constant(it) = operand { self.constant(it) } else { Ok(()) })
    }

    fn constant(&mut self, constant: &Constant) -> Result<(), String> {
        if let Constant::Text(class, _) = constant { self.make(*class) } else { Ok(()) }
    }
}

fn refusal(instance: &Function, error: VerifyError) -> Error {
    let position = error.source.map(|(_, position)| position).unwrap_or_default();
    Error::at(instance, position, format!("in `{}`: {} [{}]", instance.name, error.message, error.kind))
}

/// Whether the result of a cast reaches memory as a type that is unrelated to the one that it had.
fn is_pun(types: &Types<'_>, from: Type, to: Type) -> bool {
    let Some((_, target)) = to.as_pointer().filter(|(kind, _)| !kind.is_raw()) else { return false };
    // Nothing is known of what a number or a raw pointer came from.
    let Some((_, source)) = from.as_pointer().filter(|(kind, _)| !kind.is_raw()) else { return true };
    let hierarchy = &types.hierarchy;
    let is_value = |ty| hierarchy.kind(ty).is_none_or(|kind| *kind == StructKind::Value);
    let are_related = hierarchy.is_object(source) && hierarchy.is_object(target)
        || hierarchy.is_subtype(source, target)
        || hierarchy.is_subtype(target, source);
    source != target && (is_value(source) || is_value(target) || !are_related)
}
