//! How a program of several objects starts: which function is its entry, and which initializers run before it.

use std::collections::{BTreeSet, HashMap, HashSet};

use larva_ir::{self as ir, BodyBuilder, Function, Linkage, Local, Module, Primitive, Table, Type};
use larva_lowering::interface::{self, Entry, Role};

use super::Kind;
use super::agreement::{self, Unit};
use super::problems::{self, shown};
use crate::entry::is_short_for;
use crate::error::Error;
use crate::initializers;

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

    pub fn name(&self) -> Option<&'a str> {
        self.0.map(|(_, entry)| entry.name.as_str())
    }

    /// A module that only calls the initializers and the entry.
    pub fn module(&self, units: &[Unit<'_>]) -> Module {
        let mut module = Module { name: "entry".into(), ..Module::default() };
        let mut ids = HashMap::new();
        let mut import = |symbol, parameters, result| {
            *ids.entry(symbol).or_insert_with(|| module.functions.push(declaration(symbol, parameters, result)))
        };
        let mut seen = HashSet::new();
        let starter = self.0.filter(|(_, entry)| entry.is_declared).map(|(home, _)| home);
        for turn in initializers::turns(&dependencies(units), starter) {
            let all = units[turn.position].interface.initializers.iter();
            let needed = all.filter(|it| (turn.needs_spares || !it.is_spare) && seen.insert(&it.name));
            module.initializers.extend(needed.map(|it| import(&it.symbol, &[], None)));
        }
        let entry = self.0.map(|(_, entry)| {
            let function = import(&entry.symbol, &entry.parameters, entry.result);
            ir::Entry { function, declared: function, style: entry.style }
        });
        Module { entry, ..module }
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

/// For each unit, the positions of those that it imports from.
fn dependencies(units: &[Unit<'_>]) -> Vec<BTreeSet<usize>> {
    let homes: HashMap<_, _> = agreement::modules(units).collect();
    let of_unit = |unit: &Unit<'_>| {
        let imports = unit.interface.items.iter().filter(|item| item.role == Role::Import);
        imports.filter_map(|item| homes.get(interface::module_of(&item.name)?).copied()).collect()
    };
    units.iter().map(of_unit).collect()
}
