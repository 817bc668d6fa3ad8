//! Monomorphization: finds the function instances that the roots reach, and the targets of each dispatched call.
//!
//! In an instance no type parameter is left, every block is reachable or empty, and a call is direct, through an
//! address, or dispatched on an object.

mod collector;
mod lacking;
mod lending;
mod methods;
mod numbering;
mod prune;
mod requirements;
mod resolve;
mod shortcuts;
mod starts;
mod wrappers;

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use larva_ir::{Function, FunctionRef, MethodRef, Name, Operand, Requirement, Table, Type};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::low::{Linkage, Symbol};
use crate::shapes::Types;

pub(crate) use starts::Purpose;
pub(crate) use wrappers::entry_info;

larva_ir::define_id!(InstanceId);

pub(crate) struct Instance {
    /// Its name is the one that traces show. It has blocks only if the code is [`Code::Body`].
    pub(crate) body: Function,
    pub(crate) code: Code,
    pub(crate) linked_name: String,
    pub(crate) symbol: Symbol,
    pub(crate) linkage: Linkage,
    /// Its address is taken, or a method table holds it, so its callers cannot know what it does.
    pub(crate) is_address_taken: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Code {
    Body,
    /// Another object defines it.
    Imported,
    /// Calls C: this library's function of this name or, if there is none, its last argument.
    CallOut(Option<(Name, Name)>),
    /// C calls it, and it calls this instance.
    CallIn(InstanceId),
}

/// A call of a method on a handle of some static type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Dispatch {
    pub(crate) receiver: Type,
    pub(crate) method: MethodRef,
}

/// For each requirement that an `impl` was sought for, the one that was found.
pub(crate) type Searches = FxHashMap<Requirement, Option<FunctionRef>>;

#[derive(Default)]
pub(crate) struct Instances {
    pub(crate) table: Table<InstanceId, Instance>,
    by_key: FxHashMap<Key, InstanceId>,
    /// Everything that each dispatched call can reach. A call is missing if other objects may add to that.
    pub(crate) dispatches: IndexMap<Dispatch, IndexSet<InstanceId, FxBuildHasher>, FxBuildHasher>,
    answers: FxHashMap<(Type, MethodRef), InstanceId>,
    pub(crate) shortcuts: shortcuts::Shortcuts,
    pub(crate) searches: Searches,
    /// Empty in a whole program.
    pub(crate) starts: Vec<starts::Start>,
    /// Some cast lets memory be read as a type that it was not written as, so alias classes do not hold.
    pub(crate) has_punning: bool,
    /// Some instance starts a thread, or can be called by one of C's.
    pub(crate) has_threads: bool,
    /// Some object may have one, so the program's code may run wherever memory is allocated or released.
    pub(crate) has_finalizers: bool,
    pub(crate) is_whole: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    Function(FunctionRef),
    /// Calls a method that takes its receiver by value, on a box.
    Unboxing(FunctionRef),
    /// A function that meets the requirement.
    Requirement(Requirement),
    /// Calls a C function of this `fn` type.
    CallOut(Type),
    /// Lets C call the function.
    CallIn(FunctionRef),
}

impl Instances {
    pub(crate) fn of(&self, key: Key) -> InstanceId {
        self.by_key[&key]
    }

    /// For each of [`Self::dispatches`].
    pub(crate) fn target_symbols(&self) -> Vec<Arc<[Symbol]>> {
        self.dispatches
            .values()
            .map(|targets| targets.iter().map(|&it| self.table[it].symbol.clone()).collect())
            .collect()
    }

    /// The types whose method tables were consulted, each once, in no order.
    pub(crate) fn answering_types(&self) -> FxHashSet<Type> {
        self.answers.keys().map(|&(ty, _)| ty).collect()
    }

    /// What belongs in this slot of the type's method table, if the program can ever look there.
    pub(crate) fn table_entry(&self, ty: Type, method: MethodRef) -> Option<&Instance> {
        self.answers.get(&(ty, method)).map(|&id| &self.table[id]).filter(|instance| instance.is_address_taken)
    }
}

impl Key {
    pub(crate) fn call_out(types: &Types<'_>, function: &Function, code: &Operand) -> Self {
        let (parameters, result) = types.operand(function, code).as_function().expect("it is verified");
        Self::CallOut(Type::function(parameters, result))
    }
}

impl Dispatch {
    pub(crate) fn of(types: &Types<'_>, function: &Function, method: MethodRef, arguments: &[Operand]) -> Self {
        let receiver = types.operand(function, &arguments[0]).handle_target();
        Self { receiver: receiver.expect("a method call on anything but an object is resolved"), method }
    }
}
