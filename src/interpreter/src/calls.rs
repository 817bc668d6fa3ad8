//! Finding what a call runs.

use larva_ir::Mode;
use std::rc::Rc;

use larva_ir::{Call, Callee, Function, FunctionRef, LocalId, MethodRef, Operand, Requirement, Table, Type};
use rustc_hash::FxHashMap;

use crate::bytes::{Bytes, Value};
use crate::endings::{Step, Stop};
use crate::frames::{Exit, Frame};
use crate::machine::Machine;
use crate::memory::{Address, Allocation, Region};
use crate::numbers::scalar_type;
use crate::places::{Location, Slot};
use crate::requirements::{self, BuiltIn};
use crate::types::scalar_size;

/// The compiler's limit on the types that one instance's type arguments mention.
const MAX_TYPE_ARGUMENT_NODES: u64 = 1024;

const RECEIVER: LocalId = LocalId(1);

/// A function with its type arguments. Its body stays generic.
pub struct Instance<'m> {
    pub function: &'m Function,
    pub type_arguments: Vec<Type>,
    pub local_types: Table<LocalId, Type>,
    pub frame_bytes: usize,
    pub mode: Mode,
}

#[derive(Clone)]
pub enum Callable<'m> {
    Function(Rc<Instance<'m>>, Exit),
    /// It takes its two arguments the other way round.
    Swapped(Rc<Instance<'m>>),
    BuiltIn(BuiltIn),
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Addressed {
    Function(FunctionRef, Exit),
    Requirement(Requirement),
}

/// The answers so far to "what does this call run?"
#[derive(Default)]
pub struct Code<'m> {
    instances: FxHashMap<FunctionRef, Rc<Instance<'m>>>,
    methods: FxHashMap<(Type, MethodRef), Rc<Instance<'m>>>,
    requirements: FxHashMap<Requirement, Callable<'m>>,
    addresses: FxHashMap<Addressed, Address>,
    at_address: FxHashMap<Address, (Callable<'m>, Type)>,
}

impl<'m> Machine<'m> {
    /// All operands are read before a null receiver or address panics.
    pub fn call(&mut self, call: &Call) -> Step {
        let (callable, mut arguments) = match &call.callee {
            Callee::Direct(function) => {
                let instance = self.instance(&self.concrete_function(function))?;
                (Callable::Function(instance, Exit::Plain), self.arguments(&call.arguments)?)
            }
            Callee::Method(method) => {
                let (instance, arguments) = self.dispatch(*method, &call.arguments)?;
                (Callable::Function(instance, Exit::Plain), arguments)
            }
            Callee::Static(subject, method) => {
                let subject = self.concrete(*subject);
                let instance = self.method(self.classes.class(subject).unwrap_or(subject), *method)?;
                (Callable::Function(instance, Exit::Plain), self.arguments(&call.arguments)?)
            }
            Callee::Required(requirement) => {
                (self.required(self.concrete_requirement(requirement))?, self.arguments(&call.arguments)?)
            }
            Callee::Indirect(code) | Callee::Native(code) => {
                let (arguments, (address, ty)) = (self.arguments(&call.arguments)?, self.operand(code)?);
                (self.addressed(address.bits(), ty)?, arguments)
            }
        };
        match callable {
            Callable::Function(instance, exit) => self.enter(instance, arguments, exit),
            Callable::Swapped(instance) => {
                arguments.reverse();
                self.enter(instance, arguments, Exit::Plain)
            }
            Callable::BuiltIn(operation) => {
                let result = self.built_in(operation, arguments)?;
                self.finish_call(call, result)
            }
        }
    }

    fn arguments(&mut self, operands: &[Operand]) -> Step<Vec<Value>> {
        operands.iter().map(|operand| Ok(self.operand(operand)?.0)).collect()
    }

    /// What a function's address leads to. A cast may have changed its type, but not how its values are passed.
    pub fn addressed(&mut self, address: Address, called_as: Type) -> Step<Callable<'m>> {
        let Some((callable, ty)) = self.code.at_address.get(&address).cloned() else {
            let fault = || Stop::Fault("call through an address that is not a function's".into());
            return Err(if address == 0 { Stop::null() } else { fault() });
        };
        if ty != called_as && self.passing(ty)? != self.passing(called_as)? {
            let [ty, called_as] = [ty, called_as].map(|ty| self.module.short_type_name(ty));
            return Err(Stop::Fault(format!("call of a `{ty}` as a `{called_as}`")));
        }
        Ok(callable)
    }

    /// For each parameter and the result: its size, whether it is a scalar, and whether a float.
    fn passing(&mut self, function: Type) -> Step<Vec<(usize, bool, bool)>> {
        let (parameters, result) = function.as_function().expect("only a function is called");
        let form = |&ty: &Type| Ok((self.types.size(ty)?, scalar_size(ty).is_some(), scalar_type(ty).is_float()));
        parameters.iter().chain([&result]).map(form).collect()
    }

    /// The method for the first operand, and its arguments.
    fn dispatch(&mut self, method: MethodRef, operands: &[Operand]) -> Step<(Rc<Instance<'m>>, Vec<Value>)> {
        let (instance, mut receiver) = self.receiver(&operands[0], method)?;
        let mut arguments = self.arguments(&operands[1..])?;
        let instance = match instance {
            Some(instance) => instance,
            None => {
                let ty = self.type_of(receiver.bits())?;
                let instance = self.method(ty, method)?;
                if instance.local_types[RECEIVER] == ty {
                    receiver = self.load(Location::at(receiver.bits(), ty))?;
                }
                instance
            }
        };
        arguments.insert(0, receiver);
        Ok((instance, arguments))
    }

    /// A method that takes this value or a borrow of it, with that; or else an object to dispatch on.
    fn receiver(&mut self, operand: &Operand, method: MethodRef) -> Step<(Option<Rc<Instance<'m>>>, Value)> {
        let (location, ty) = match operand.place() {
            Some(place) => self.locate(place).map(|location| (Some(location), location.ty))?,
            None => (None, self.operand(operand)?.1),
        };
        if self.classes.class(ty).is_some() {
            return Ok((None, self.operand(operand)?.0));
        }
        if ty.as_optional().is_none() {
            let instance = self.method(ty, method)?;
            let parameter = instance.local_types[RECEIVER];
            if parameter == ty {
                return Ok((Some(instance), self.operand(operand)?.0));
            }
            if let Some(location) = location.filter(|_| parameter.handle_target().is_none()) {
                return Ok((Some(instance), Value::Scalar(self.address(location)?)));
            }
        }
        let (value, _) = self.operand(operand)?;
        Ok((None, Value::Scalar(self.convert_to_object(value, ty)?)))
    }

    fn method(&mut self, ty: Type, method: MethodRef) -> Step<Rc<Instance<'m>>> {
        let method = MethodRef { owner: self.concrete(method.owner), ..method };
        if let Some(instance) = self.code.methods.get(&(ty, method)) {
            return Ok(instance.clone());
        }
        let function = self.classes.resolve(ty, method).ok_or_else(|| {
            let (id, _) = method.owner.as_struct().expect("a struct introduces a slot");
            let slot = &self.module.structs[id].slots[method.slot as usize].name;
            let (ty, owner) = (self.module.short_type_name(ty), self.module.short_type_name(method.owner));
            Stop::Invalid(format!("`{ty}` has no method for `{owner}.{slot}`"))
        })?;
        let instance = self.instance(&function)?;
        self.code.methods.insert((ty, method), instance.clone());
        Ok(instance)
    }

    fn concrete_requirement(&self, requirement: &Requirement) -> Requirement {
        requirements::substitute(requirement, &self.frame().instance.type_arguments)
    }

    fn required(&mut self, requirement: Requirement) -> Step<Callable<'m>> {
        if let Some(callable) = self.code.requirements.get(&requirement) {
            return Ok(callable.clone());
        }
        let callable = self.meet(&requirement)?;
        self.code.requirements.insert(requirement, callable.clone());
        Ok(callable)
    }

    pub fn concrete_function(&self, function: &FunctionRef) -> FunctionRef {
        let type_arguments = function.type_arguments.iter().map(|&ty| self.concrete(ty)).collect();
        FunctionRef { id: function.id, type_arguments }
    }

    pub fn instance(&mut self, reference: &FunctionRef) -> Step<Rc<Instance<'m>>> {
        if let Some(instance) = self.code.instances.get(reference) {
            return Ok(instance.clone());
        }
        let (function, type_arguments) = (&self.module.functions[reference.id], reference.type_arguments.clone());
        let name = larva_ir::short_name(&function.name);
        if type_arguments.iter().map(|ty| u64::from(ty.node_count())).sum::<u64>() > MAX_TYPE_ARGUMENT_NODES {
            return Err(Stop::Invalid(format!(
                "the type arguments of `{name}` mention more than {MAX_TYPE_ARGUMENT_NODES} types"
            )));
        }
        if let Some(problem) = self.module.unmet_bound(&self.types.layouts, name, &function.bounds, &type_arguments) {
            return Err(Stop::Invalid(problem));
        }
        let local_types: Table<_, _> = function.locals.values().map(|it| it.ty.substitute(&type_arguments)).collect();
        let mut frame_bytes = size_of::<Frame<'_>>();
        for &ty in local_types.values() {
            frame_bytes += self.types.size(ty)?.max(size_of::<Slot>());
        }
        let instance = Rc::new(Instance {
            function,
            type_arguments,
            local_types,
            frame_bytes,
            mode: self.module.mode_of(function),
        });
        self.code.instances.insert(reference.clone(), instance.clone());
        Ok(instance)
    }

    pub fn function_address(&mut self, function: &FunctionRef, is_for_c: bool) -> Step<Address> {
        let exit = if is_for_c { Exit::ToC } else { Exit::Plain };
        self.code_address(Addressed::Function(self.concrete_function(function), exit))
    }

    pub fn requirement_address(&mut self, requirement: &Requirement) -> Step<Address> {
        self.code_address(Addressed::Requirement(self.concrete_requirement(requirement)))
    }

    fn code_address(&mut self, code: Addressed) -> Step<Address> {
        if let Some(&address) = self.code.addresses.get(&code) {
            return Ok(address);
        }
        let callable = match &code {
            Addressed::Function(function, exit) => {
                let instance = self.instance(function)?;
                let signature = &instance.local_types.as_slice()[..=instance.function.argument_count as usize];
                let ty = Type::function(&signature[1..], signature[0]);
                (Callable::Function(instance, *exit), ty)
            }
            Addressed::Requirement(wanted) => {
                (self.required(wanted.clone())?, Type::function(&wanted.parameters, wanted.result))
            }
        };
        let address = self.memory.allocate(Region::Static, Allocation::new(Bytes::zeroed(0), None));
        self.code.addresses.insert(code, address);
        self.code.at_address.insert(address, callable);
        Ok(address)
    }
}
