//! Finding what a call runs, entering it and leaving it.

use std::rc::Rc;

use larva_ir::{
    BlockId, Call, Callee, Function, FunctionRef, LocalId, MethodRef, Native, Operand, Requirement, Table,
    TerminatorKind, Type,
};
use rustc_hash::FxHashMap;

use crate::bytes::{Bytes, Value};
use crate::endings::{Step, Stop};
use crate::machine::{Frame, Machine};
use crate::memory::{Address, Allocation, AllocationId, Region};
use crate::numbers::scalar_type;
use crate::places::{Absence, Location, Slot};
use crate::requirements::{self, BuiltIn};
use crate::types::scalar_size;

/// Twice what compiled code has, since every temporary takes room here.
const STACK_BYTES: usize = 512 << 20;

/// The compiler's limit on the types that one instance's type arguments mention.
const MAX_TYPE_ARGUMENT_NODES: u64 = 1024;

/// A function with its type arguments. Its body stays generic.
pub struct Instance<'m> {
    pub function: &'m Function,
    pub type_arguments: Vec<Type>,
    pub local_types: Table<LocalId, Type>,
    frame_bytes: usize,
}

/// What happens as a function ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Exit {
    Plain,
    /// It is an `op==` that stands in for `op!=`.
    Negated,
    /// It was called as C calls it, so no exception may leave it.
    ToC,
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
    pub fn call(&mut self, call: &Call) -> Step {
        let mut operands = call.arguments.iter();
        let mut arguments = Vec::with_capacity(operands.len());
        let callable = match &call.callee {
            Callee::Direct(function) => Callable::Function(self.mentioned_instance(function)?, Exit::Plain),
            Callee::Method(method) => {
                let (instance, receiver) = self.dispatch(operands.next().expect("a method has a receiver"), *method)?;
                arguments.push(receiver);
                Callable::Function(instance, Exit::Plain)
            }
            Callee::Static(subject, method) => {
                let subject = self.concrete(*subject);
                Callable::Function(self.method(self.classes.class(subject).unwrap_or(subject), *method)?, Exit::Plain)
            }
            Callee::Required(requirement) => self.required(self.concrete_requirement(requirement))?,
            Callee::Indirect(code) | Callee::Native(code) => self.addressed(code)?,
        };
        for operand in operands {
            arguments.push(self.operand(operand)?.0);
        }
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

    /// What a function's address leads to. A cast may have changed its type, but not how its values are passed.
    fn addressed(&mut self, code: &Operand) -> Step<Callable<'m>> {
        let (address, called_as) = self.operand(code)?;
        let Some((callable, ty)) = self.code.at_address.get(&address.bits()).cloned() else {
            let fault = || Stop::Fault("call through an address that is not a function's".into());
            return Err(if address.bits() == 0 { Stop::null() } else { fault() });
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

    /// The method for a receiver, and the receiver in the form that the method takes.
    fn dispatch(&mut self, receiver: &Operand, method: MethodRef) -> Step<(Rc<Instance<'m>>, Value)> {
        let (location, ty) = match receiver.place() {
            Some(place) => self.locate(place).map(|location| (Some(location), location.ty))?,
            None => (None, self.operand(receiver)?.1),
        };
        if self.classes.class(ty).is_some() {
            let (object, _) = self.scalar(receiver)?;
            return self.dispatch_on_object(object, method);
        }
        if ty.as_optional().is_none() {
            let instance = self.method(ty, method)?;
            let parameter = instance.local_types[LocalId(1)];
            if parameter == ty {
                return Ok((instance, self.operand(receiver)?.0));
            }
            if let Some(location) = location.filter(|_| parameter.handle_target().is_none()) {
                return Ok((instance, Value::Scalar(self.address(location)?)));
            }
        }
        let (value, _) = self.operand(receiver)?;
        let object = self.convert_to_object(value, ty)?;
        self.dispatch_on_object(object, method)
    }

    fn dispatch_on_object(&mut self, object: Address, method: MethodRef) -> Step<(Rc<Instance<'m>>, Value)> {
        let ty = self.type_of(object)?;
        let instance = self.method(ty, method)?;
        let takes_value = instance.local_types[LocalId(1)] == ty;
        Ok((instance, if takes_value { self.load(Location::at(object, ty))? } else { Value::Scalar(object) }))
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

    fn concrete_function(&self, function: &FunctionRef) -> FunctionRef {
        let type_arguments = function.type_arguments.iter().map(|&ty| self.concrete(ty)).collect();
        FunctionRef { id: function.id, type_arguments }
    }

    fn mentioned_instance(&mut self, function: &FunctionRef) -> Step<Rc<Instance<'m>>> {
        self.instance(&self.concrete_function(function))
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
        let instance = Rc::new(Instance { function, type_arguments, local_types, frame_bytes });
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

    pub fn enter(&mut self, instance: Rc<Instance<'m>>, arguments: Vec<Value>, exit: Exit) -> Step {
        let function = instance.function;
        if let Some(Native::Import { symbol, .. }) = &function.native {
            return Err(Stop::Unsupported(format!("call the C function `{symbol}`")));
        }
        if function.has_receiver && arguments[0].bits() == 0 {
            return Err(Stop::null());
        }
        let stack_bytes = self.frames.last().map_or(0, |caller| caller.stack_bytes) + instance.frame_bytes;
        if stack_bytes > STACK_BYTES {
            return Err(Stop::Panic("stack overflow".into()));
        }
        let (first_local, first_pin) = (self.locals.len(), self.pins.len());
        self.locals.push(Slot::Empty(Absence::Unassigned));
        self.locals.extend(arguments.into_iter().map(Slot::Holds));
        self.locals.resize_with(first_local + function.locals.len(), || Slot::Empty(Absence::Unassigned));
        let (block, statement) = (BlockId::ENTRY, 0);
        self.frames.push(Frame { instance, block, statement, first_local, first_pin, stack_bytes, caught: 0, exit });
        Ok(())
    }

    /// Ends the running function, with its locals and pins.
    pub fn leave(&mut self) -> Exit {
        let frame = self.frames.pop().expect("a function is running");
        for slot in self.locals.drain(frame.first_local..) {
            if let Slot::InMemory(address) = slot {
                self.memory.release(AllocationId::of(address));
            }
        }
        self.unpin_from(frame.first_pin);
        frame.exit
    }

    /// It gives the result back if there is no caller.
    pub fn return_to_caller(&mut self) -> Step<Option<Value>> {
        let mut result = self.load(self.local(LocalId::RESULT))?;
        if self.leave() == Exit::Negated {
            result = (result.bits() == 0).into();
        }
        match self.frames.last().map(Frame::terminator) {
            Some(TerminatorKind::Call(call)) => self.finish_call(call, result).map(|()| None),
            Some(_) => unreachable!("a caller waits at its call"),
            None => Ok(Some(result)),
        }
    }

    fn finish_call(&mut self, call: &Call, result: Value) -> Step {
        self.assign(&call.destination, result)?;
        self.jump(call.next);
        Ok(())
    }
}
