//! Monomorphization: finds the function instances that the entry reaches, and the targets of each dispatched call.
//!
//! A method is reached only if it is called and an object that answers it is made. In an instance no type parameter is
//! left, every block is reachable or empty, and a call is either direct or dispatches on an object.

mod prune;
mod requirements;
mod resolve;
mod wrappers;

use indexmap::{IndexMap, IndexSet};
use larva_ir::{
    Callee, Constant, Entry, Function, FunctionRef, MethodRef, Operand, Position, Rvalue, StatementKind, Table,
    TerminatorKind, Type,
};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::Error;
use crate::low::{Linkage, Symbol};
use crate::shapes::Types;

pub(crate) use wrappers::entry_info;

larva_ir::define_id!(InstanceId);

/// How many types the type arguments of one instance may mention. Runaway instantiation ends here.
const MAX_TYPE_ARGUMENT_NODES: u32 = 1024;

const MAX_INSTANCES: usize = 2_000_000;

pub(crate) struct Instance {
    /// Its name is the one that traces show.
    pub(crate) body: Function,
    pub(crate) symbol: Symbol,
    pub(crate) linkage: Linkage,
    /// A method table holds it, so its callers cannot know what it does.
    pub(crate) is_address_taken: bool,
}

/// A call of a method on a handle of some static type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Dispatch {
    pub(crate) receiver: Type,
    pub(crate) method: MethodRef,
}

#[derive(Default)]
pub(crate) struct Instances {
    pub(crate) table: Table<InstanceId, Instance>,
    by_key: FxHashMap<Key, InstanceId>,
    /// Everything that each dispatched call can reach.
    pub(crate) dispatches: IndexMap<Dispatch, IndexSet<InstanceId, FxBuildHasher>, FxBuildHasher>,
    answers: FxHashMap<(Type, MethodRef), InstanceId>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Function(FunctionRef),
    /// Calls a method that takes its receiver by value, on a box.
    Unboxing(FunctionRef),
}

impl Instances {
    pub(crate) fn collect(types: &Types<'_>, entry: &Entry) -> Result<Self, Error> {
        let mut collector = Collector {
            types,
            instances: Self::default(),
            pending: Vec::new(),
            made: FxHashSet::default(),
            made_by_supertype: FxHashMap::default(),
            calls_by_receiver: FxHashMap::default(),
        };
        let wrapper = wrappers::entry(types.module, entry);
        let id = collector.add(wrapper, larva_abi::entry::FUNCTION_SYMBOL.into());
        collector.instances.table[id].linkage = Linkage::Export;
        collector.make_initial_values().map_err(Error::Refused)?;
        // Depth first, so that runaway instantiation meets its limit before it branches out.
        while let Some(id) = collector.pending.pop() {
            collector.visit(id)?;
        }
        let mut instances = collector.instances;
        for &target in instances.dispatches.values().filter(|targets| targets.len() > 1).flatten() {
            instances.table[target].is_address_taken = true;
        }
        Ok(instances)
    }

    pub(crate) fn of(&self, function: &FunctionRef) -> InstanceId {
        self.by_key[&Key::Function(function.clone())]
    }

    /// What belongs in this slot of the type's method table, if the program ever looks there.
    pub(crate) fn table_entry(&self, ty: Type, method: MethodRef) -> Option<&Instance> {
        self.answers.get(&(ty, method)).map(|&id| &self.table[id]).filter(|instance| instance.is_address_taken)
    }
}

impl Dispatch {
    pub(crate) fn of(types: &Types<'_>, function: &Function, method: MethodRef, arguments: &[Operand]) -> Self {
        let receiver = types.operand(function, &arguments[0]).handle_target();
        Self { receiver: receiver.expect("a method call on anything but an object is resolved"), method }
    }
}

struct Collector<'a> {
    types: &'a Types<'a>,
    instances: Instances,
    pending: Vec<InstanceId>,
    /// The classes that are instantiated and the types that are boxed.
    made: FxHashSet<Type>,
    made_by_supertype: FxHashMap<Type, Vec<Type>>,
    calls_by_receiver: FxHashMap<Type, Vec<MethodRef>>,
}

impl Collector<'_> {
    fn add(&mut self, body: Function, symbol: Symbol) -> InstanceId {
        let instance = Instance { body, symbol, linkage: Linkage::Internal, is_address_taken: false };
        let id = self.instances.table.push(instance);
        self.pending.push(id);
        id
    }

    fn reach(&mut self, key: Key) -> Result<InstanceId, String> {
        if let Some(&id) = self.instances.by_key.get(&key) {
            return Ok(id);
        }
        let module = self.types.module;
        let (Key::Function(function) | Key::Unboxing(function)) = &key;
        let (generic, arguments) = (&module.functions[function.id], function.type_arguments.as_slice());
        check_growth(&generic.name, arguments)?;
        if self.instances.table.len() >= MAX_INSTANCES {
            return Err(format!("the program needs more than {MAX_INSTANCES} function instances"));
        }
        let mut linked_name = module.linked_instance_name(&generic.name, arguments);
        let mut body = match key {
            Key::Function(_) => generic.instantiate(arguments),
            Key::Unboxing(_) => {
                linked_name.push_str(".$unbox");
                wrappers::unboxing(module, function)
            }
        };
        body.name = module.short_instance_name(&generic.name, arguments).into();
        let id = self.add(body, larva_ir::symbol(&linked_name));
        self.instances.by_key.insert(key, id);
        Ok(id)
    }

    fn visit(&mut self, id: InstanceId) -> Result<(), Error> {
        let stored = &mut self.instances.table[id].body;
        let mut body = Function { blocks: std::mem::take(&mut stored.blocks), ..stored.clone() };
        prune::constant_branches(self.types, &mut body);
        resolve::calls(self.types, &mut body)?;
        for block in body.blocks.values() {
            for statement in &block.statements {
                if let StatementKind::Assign(_, rvalue) = &statement.kind {
                    self.rvalue(&body, rvalue).map_err(|why| Error::at(&body, statement.position, why))?;
                }
            }
            let position: Position = block.terminator.position;
            self.terminator(&body, &block.terminator.kind).map_err(|why| Error::at(&body, position, why))?;
        }
        self.instances.table[id].body = body;
        Ok(())
    }

    fn rvalue(&mut self, body: &Function, rvalue: &Rvalue) -> Result<(), String> {
        match rvalue {
            Rvalue::NewObject(class, _) => self.make(*class),
            Rvalue::ToObject(operand, _) => {
                self.types.boxed(self.types.operand(body, operand)).map_or(Ok(()), |boxed| self.make(boxed))
            }
            _ => Ok(()),
        }?;
        self.constants(rvalue.operands())
    }

    fn terminator(&mut self, body: &Function, terminator: &TerminatorKind) -> Result<(), String> {
        match terminator {
            TerminatorKind::Call(call) => {
                self.constants(call.arguments.iter())?;
                match &call.callee {
                    Callee::Direct(function) => self.reach(Key::Function(function.clone())).map(drop),
                    Callee::Method(method) => self.dispatch(Dispatch::of(self.types, body, *method, &call.arguments)),
                    Callee::Static(..) | Callee::Required(_) => unreachable!("these calls are resolved"),
                }
            }
            TerminatorKind::Throw { exception, .. } => self.constants([exception].into_iter()),
            _ => Ok(()),
        }
    }

    fn constants<'o>(&mut self, mut operands: impl Iterator<Item = &'o Operand>) -> Result<(), String> {
        operands.try_for_each(|operand| match operand {
            Operand::Constant(Constant::Text(class, _)) => self.make(*class),
            _ => Ok(()),
        })
    }

    /// Notes that objects of this class, or boxes of this type, exist.
    fn make(&mut self, ty: Type) -> Result<(), String> {
        if !self.made.insert(ty) {
            return Ok(());
        }
        let hierarchy = &self.types.hierarchy;
        let supertypes: IndexSet<Type, FxBuildHasher> = hierarchy.lineage(ty).chain(hierarchy.interfaces(ty)).collect();
        for receiver in supertypes {
            self.made_by_supertype.entry(receiver).or_default().push(ty);
            for method in self.calls_by_receiver.get(&receiver).cloned().unwrap_or_default() {
                self.answer(Dispatch { receiver, method }, ty)?;
            }
        }
        Ok(())
    }

    fn dispatch(&mut self, dispatch: Dispatch) -> Result<(), String> {
        if self.instances.dispatches.contains_key(&dispatch) {
            return Ok(());
        }
        self.instances.dispatches.insert(dispatch, IndexSet::default());
        self.calls_by_receiver.entry(dispatch.receiver).or_default().push(dispatch.method);
        let made = self.made_by_supertype.get(&dispatch.receiver).cloned().unwrap_or_default();
        made.into_iter().try_for_each(|ty| self.answer(dispatch, ty))
    }

    fn answer(&mut self, dispatch: Dispatch, ty: Type) -> Result<(), String> {
        let function = resolve::method(self.types, ty, dispatch.method)?;
        // The handle of a box is the address of its value, so a method that borrows its receiver needs no adapter.
        let by_value = resolve::receiver(self.types, &function) == ty;
        let id = self.reach(if by_value { Key::Unboxing(function) } else { Key::Function(function) })?;
        self.instances.answers.insert((ty, dispatch.method), id);
        self.instances.dispatches[&dispatch].insert(id);
        Ok(())
    }

    /// A global's constant is an object that no instruction makes.
    fn make_initial_values(&mut self) -> Result<(), String> {
        self.types.module.globals.values().try_for_each(|global| match &global.initial {
            Some(Constant::Text(class, _)) => self.make(*class),
            _ => Ok(()),
        })
    }
}

fn check_growth(name: &str, arguments: &[Type]) -> Result<(), String> {
    if arguments.iter().map(|ty| u64::from(ty.node_count())).sum::<u64>() <= MAX_TYPE_ARGUMENT_NODES.into() {
        return Ok(());
    }
    let name = larva_ir::short_name(name);
    Err(format!(
        "the instantiation of `{name}` does not end: its type arguments grow past {MAX_TYPE_ARGUMENT_NODES} parts"
    ))
}
