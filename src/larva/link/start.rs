//! How a program of several objects starts: which function is its entry, and which initializers run before it.

use std::collections::HashMap;

use larva_ir::{self as ir, BodyBuilder, Function, Linkage, Local, Module, Primitive, Table, Type};
use larva_lowering::interface::{self, Entry, Initializer, Role};

use super::Kind;
use super::agreement::{self, Unit};
use super::problems::{self, shown};
use crate::entry::is_short_for;
use crate::error::Error;
use crate::initializers::{self, Part};

/// The entry, after the position of the unit that has it. A shared library has none.
pub struct Start<'a>(Option<(usize, &'a Entry)>);

impl<'a> Start<'a> {
    /// Without a name it is the function that an object declares as its entry, or calls `main` or `Main`.
    pub fn choose(units: &[Unit<'a>], kind: Kind<'_>) -> Result<Self, Error> {
        let name = match kind {
            Kind::SharedLibrary { .. } => return Ok(Start(None)),
            Kind::StartingAt(name) => Some(name),
            Kind::Executable => None,
        };
        let mut found = Vec::new();
        for (home, unit) in units.iter().enumerate() {
            let entries = &unit.interface.entries;
            let declares_one = entries.iter().any(|entry| entry.is_declared);
            let is_wanted = |entry: &&Entry| match name {
                None if declares_one => entry.is_declared,
                _ => is_called(&entry.name, name),
            };
            found.extend(entries.iter().filter(is_wanted).map(|entry| (home, entry)));
        }
        match found[..] {
            [only] => Ok(Start(Some(only))),
            [] => Err(problems::one(no_entry(units, name))),
            _ => {
                let line = |&(home, entry): &(usize, &Entry)| {
                    format!("\n  `{}` in {}", shown(&entry.name), units[home].path.display())
                };
                let lines: String = found.iter().map(line).collect();
                Err(problems::one(format!("the program has more than one entry: choose with --entry{lines}")))
            }
        }
    }

    pub fn name(&self) -> Option<String> {
        self.0.map(|(_, entry)| entry.name.replace("$Entry.", ""))
    }

    /// A module that only calls the initializers and the entry.
    pub fn module(&self, units: &[Unit<'a>]) -> Module {
        let mut module = Module { name: "entry".into(), ..Module::default() };
        let mut ids = HashMap::new();
        let mut import = |symbol, parameters, result| {
            *ids.entry(symbol).or_insert_with(|| module.functions.push(declaration(symbol, parameters, result)))
        };
        module.initializers = self.initializers(units).into_iter().map(|symbol| import(symbol, &[], None)).collect();
        let entry = self.0.map(|(_, entry)| {
            let function = import(&entry.symbol, &entry.parameters, entry.result);
            ir::Entry { function, declared: function, style: entry.style }
        });
        Module { entry, ..module }
    }

    /// Their symbols, in order.
    fn initializers(&self, units: &[Unit<'a>]) -> Vec<&'a str> {
        let parts: Vec<_> = units.iter().map(part).collect();
        let defined = agreement::items(units).filter(|(_, item)| item.role != Role::Import);
        let functions = defined.map(|(_, item)| item.name.as_str()).collect();
        for unit in units {
            let assumed = unit.interface.assumed.iter().map(String::as_str);
            initializers::warn_of_changes(unit.path.display(), assumed, &parts, &functions);
        }
        let (mut all, mut symbols) = (Vec::new(), HashMap::new());
        for position in initializers::dependencies_first(&parts, self.0.map(|(home, _)| home)) {
            for Initializer { name, symbol } in &units[position].interface.initializers {
                symbols.entry(name.as_str()).or_insert_with(|| {
                    all.push(name.as_str());
                    symbol.as_str()
                });
            }
        }
        let needs = self.0.and_then(|(_, entry)| Some((entry.name.as_str(), entry.needs.as_ref()?)));
        let needed = needs.and_then(|needs| initializers::narrow(&all, needs, &parts, &functions));
        needed.unwrap_or(all).iter().map(|name| symbols[name]).collect()
    }
}

fn is_called(linked: &str, wanted: Option<&str>) -> bool {
    let (module, name) = (interface::module_of(linked).unwrap_or_default(), ir::short_name(linked));
    let Some(wanted) = wanted else { return matches!(name, "main" | "Main") };
    let wanted = wanted.strip_prefix(&format!("{module}::")).unwrap_or(wanted);
    name == wanted || shown(name) == wanted || is_short_for(name, wanted)
}

fn no_entry(units: &[Unit<'_>], name: Option<&str>) -> String {
    let mut functions = agreement::items(units).filter(|(_, item)| item.kind == interface::Kind::Function);
    match (functions.find(|(_, item)| item.role != Role::Import && is_called(&item.name, name)), name) {
        (Some((unit, item)), _) => {
            let why = match item.role {
                Role::Internal if !is_called(&item.name, None) => "it is not exported",
                _ => "an entry is not generic, takes at most four numbers or booleans, and gives one or nothing",
            };
            format!("a program cannot start at `{}` in {}: {why}", shown(&item.name), unit.path.display())
        }
        (None, Some(name)) => format!("there is no function `{name}` to start at"),
        (None, None) => "no object has a `main` or a `Main` to start at: name another with --entry".into(),
    }
}

fn declaration(symbol: &str, parameters: &[Primitive], result: Option<Primitive>) -> Function {
    // The lowering puts the prefix back, whether what follows it is a name or a hash.
    let name = ir::Name::from(symbol.strip_prefix("larva.").unwrap_or(symbol));
    let parameters = parameters.iter().map(|&primitive| Local { ty: primitive.into(), name: None });
    let function = BodyBuilder::new(name.clone(), parameters, result.map_or(Type::UNIT, Type::from)).finish();
    Function { linkage: Linkage::Import(name), blocks: Table::new(), ..function }
}

fn part(unit: &Unit<'_>) -> Part {
    let imports = unit.interface.items.iter().filter(|item| item.role == Role::Import);
    Part {
        holds: unit.interface.modules().into_iter().map(Into::into).collect(),
        imports: imports.filter_map(|item| interface::module_of(&item.name)).map(Into::into).collect(),
    }
}
