//! Chooses where a program of IR modules starts.

use larva_ir::{Attribute, Entry, EntryStyle, Function, FunctionId, Linkage, Module};

use crate::error::Error;

const DEFAULT_NAME: &str = "main";

/// Makes the function called `name` the only entry: `module::name`, or a bare name that one module defines. With no
/// name it is the entry that a module declares, or else `main`. Says whether there is such a function.
pub fn choose(modules: &mut [Module], name: Option<&str>) -> Result<bool, Error> {
    let declared = |module: &Module| module.entry.as_ref().map(|entry| entry.declared);
    let mut found = candidates(modules, |module| declared(module).filter(|_| name.is_none()));
    if found.is_empty() {
        found = candidates(modules, |module| named(module, name.unwrap_or(DEFAULT_NAME)));
    }
    if let [_, _, ..] = found[..] {
        let show = |&(position, id): &(usize, FunctionId)| {
            format!("`{}::{}`", modules[position].name, modules[position].functions[id].name)
        };
        let names: Vec<_> = found.iter().map(show).collect();
        return Err(Error::Failed(format!("the program could start at {}: choose with --entry", names.join(" or "))));
    }
    for (position, module) in modules.iter_mut().enumerate() {
        let chosen = found.first().filter(|found| found.0 == position).map(|found| found.1);
        if chosen != declared(module) {
            module.entry = chosen.map(|function| start_at(module, function));
        }
    }
    Ok(!found.is_empty())
}

pub fn missing(name: Option<&str>) -> Error {
    Error::Failed(match name {
        Some(name) => format!("link error: there is no function `{name}` to start at"),
        None => format!("link error: no module has a function `{DEFAULT_NAME}` to start at: name another with --entry"),
    })
}

fn candidates(modules: &[Module], find: impl Fn(&Module) -> Option<FunctionId>) -> Vec<(usize, FunctionId)> {
    modules.iter().enumerate().filter_map(|(position, module)| Some((position, find(module)?))).collect()
}

/// Of several that the name fits, one that a program can start at is preferred, and then one with exactly this name.
fn named(module: &Module, name: &str) -> Option<FunctionId> {
    let name = name.strip_prefix(&format!("{}::", module.name)).unwrap_or(name);
    let defined = module.functions.iter().filter(|(_, function)| !matches!(function.linkage, Linkage::Import(_)));
    let fitting = defined.filter(|(_, function)| &*function.name == name || is_short_for(&function.name, name));
    let rank = |&(id, function): &(FunctionId, &Function)| {
        let is_declared = module.entry.as_ref().is_some_and(|entry| entry.declared == id);
        (!is_declared && function.parameters().any(|ty| ty.as_primitive().is_none()), &*function.name != name)
    };
    fitting.min_by_key(rank).map(|(id, _)| id)
}

/// The parameter list that tells overloads apart and generated parts such as `$Module` may be left out.
pub fn is_short_for(full: &str, name: &str) -> bool {
    let plain = full.split('(').next().unwrap_or_default();
    let is_written = |part: &&str| !part.starts_with('$');
    plain == name
        || plain.rsplit('.').next().is_some_and(|last| is_written(&last))
            && plain.split('.').filter(is_written).eq(name.split('.'))
}

fn start_at(module: &Module, function: FunctionId) -> Entry {
    let is_program = module.functions[function].has_attribute(Attribute::PROGRAM);
    Entry {
        function,
        declared: function,
        style: if is_program { EntryStyle::Program } else { EntryStyle::Calculation },
    }
}
