//! The functions of an object compiled apart that the program's entry wrapper may call.

use larva_ir::{Attribute, EntryStyle, Function, FunctionId, Linkage as Declared, Module, Type};

use super::collector::Collector;
use super::{Code, Key, wrappers};
use crate::interface::module_of;
use crate::low::{Linkage, Symbol};

pub(crate) struct Start {
    pub(crate) function: FunctionId,
    /// By which another object calls it.
    pub(crate) symbol: Symbol,
    pub(crate) purpose: Purpose,
}

#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Initializer,
    Entry { known_as: FunctionId, style: EntryStyle, is_declared: bool },
}

impl Collector<'_> {
    pub(super) fn reach_starts(&mut self) -> Result<(), String> {
        let module = self.types.module;
        for (function, purpose) in starts(module) {
            let id = match module.functions[function].linkage {
                // Its own symbol may be private to several objects.
                Declared::LinkOnce => {
                    let name = format!("{}::$start{}", own_module(module), self.instances.starts.len());
                    let symbol = larva_ir::symbol(&name, false);
                    self.add(wrappers::forwarding(module, function), Code::Body, name, symbol)
                }
                _ => self.reach(Key::Function(function.into()))?,
            };
            let instance = &mut self.instances.table[id];
            instance.linkage = Linkage::Export;
            self.instances.starts.push(Start { function, symbol: instance.symbol.clone(), purpose });
        }
        Ok(())
    }
}

fn starts(module: &Module) -> Vec<(FunctionId, Purpose)> {
    let initializers = module.initializers.iter().map(|&id| (id, Purpose::Initializer));
    let declared = module.entry.iter().map(|entry| {
        (entry.function, Purpose::Entry { known_as: entry.declared, style: entry.style, is_declared: true })
    });
    let is_declared = |id| module.entry.as_ref().is_some_and(|entry| [entry.function, entry.declared].contains(&id));
    let possible = module.functions.iter().filter(|&(id, function)| !is_declared(id) && can_be_entry(function));
    let possible = possible.map(|(id, function)| {
        let is_program = function.argument_count == 0 && function.has_attribute(Attribute::PROGRAM);
        let style = if is_program { EntryStyle::Program } else { EntryStyle::Calculation };
        (id, Purpose::Entry { known_as: id, style, is_declared: false })
    });
    initializers.chain(declared).chain(possible).collect()
}

fn can_be_entry(function: &Function) -> bool {
    let is_kept = match function.linkage {
        Declared::Export => true,
        Declared::Internal => matches!(larva_ir::short_name(&function.name), "main" | "Main"),
        Declared::Import(_) | Declared::LinkOnce => false,
    };
    is_kept
        && function.generics.is_empty()
        && function.parameters().len() <= larva_abi::entry::MAX_ARGUMENTS
        && function.parameters().all(|ty| ty.as_primitive().is_some())
        && (function.result() == Type::UNIT || function.result().as_primitive().is_some())
}

/// A module that is in no other object of the program.
fn own_module(module: &Module) -> &str {
    let mut own = module.functions.values().filter(|it| matches!(it.linkage, Declared::Internal | Declared::Export));
    own.find_map(|function| module_of(&function.name)).unwrap_or(&module.name)
}
