//! Compares the interfaces of objects that were compiled apart. What a linker would accept, or refuse by a symbol that
//! nobody wrote, is refused here in the program's own names.

use larva_ir::Mode;
use std::collections::hash_map::{Entry, HashMap};
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use larva_lowering::interface::{self, Answer, Implementation, Interface, Item, Kind, Role};

use super::problems::{duplicate, refuse_any, shown};
use crate::error::Error;

/// An interface, and the file that it is in.
#[derive(Clone, Copy)]
pub struct Unit<'a> {
    pub path: &'a Path,
    pub interface: &'a Interface,
}

/// For each item, the object that defines it or has its first link-once copy.
type Definitions<'a> = HashMap<(Kind, &'a str), (Unit<'a>, &'a Item)>;

pub fn check(units: &[Unit<'_>]) -> Result<(), Error> {
    let (definitions, duplicates) = define(units);
    refuse_any(duplicates)?;
    refuse_any(repeated_modules(units))?;
    refuse_any(unresolved(units, &definitions))?;
    refuse_any(mismatches(units, &definitions))?;
    refuse_any(different_answers(units, &definitions))?;
    refuse_any(different_implementations(units))?;
    refuse_any(second_root(units).into_iter().chain(unsafe_domains(units)).collect())
}

pub fn items<'a>(units: &[Unit<'a>]) -> impl Iterator<Item = (Unit<'a>, &'a Item)> {
    let all = units.iter().flat_map(|&unit| unit.interface.items.iter().map(move |item| (unit, item)));
    all.filter(|(_, item)| item.kind != Kind::Root)
}

fn define<'a>(units: &[Unit<'a>]) -> (Definitions<'a>, Vec<String>) {
    let (mut definitions, mut duplicates) = (Definitions::new(), Vec::new());
    for (unit, item) in items(units).filter(|(_, item)| item.role != Role::Import) {
        match definitions.entry((item.kind, &item.name)) {
            Entry::Vacant(vacant) => drop(vacant.insert((unit, item))),
            Entry::Occupied(_) if item.role == Role::LinkOnce => {}
            Entry::Occupied(first) => duplicates.push(duplicate(&shown(&item.name), first.get().0.path, unit.path)),
        }
    }
    (definitions, duplicates)
}

/// Each module, with the position of the unit that holds it.
pub fn modules<'a>(units: &[Unit<'a>]) -> impl Iterator<Item = (&'a str, usize)> {
    units.iter().zip(0..).flat_map(|(unit, at)| unit.interface.modules().into_iter().map(move |name| (name, at)))
}

fn repeated_modules(units: &[Unit<'_>]) -> Vec<String> {
    let mut homes = HashMap::new();
    let problem = |(name, position): (_, usize)| {
        let [first, second] = [homes.insert(name, position)?, position].map(|it| units[it].path.display());
        Some(format!("two modules are called `{name}`: in {first} and in {second}"))
    };
    modules(units).filter_map(problem).collect()
}

fn unresolved(units: &[Unit<'_>], definitions: &Definitions<'_>) -> Vec<String> {
    let homes: HashMap<_, _> = modules(units).map(|(name, position)| (name, units[position].path)).collect();
    let problem = |(unit, item): (Unit<'_>, &Item)| {
        let found = definitions.get(&(item.kind, &item.name));
        if found.is_some_and(|(_, definition)| definition.role == Role::Export) {
            return None;
        }
        let (name, user) = (shown(&item.name), unit.path.display());
        let module = interface::module_of(&item.name).unwrap_or_default();
        Some(match (found, homes.get(module)) {
            (Some((home, _)), _) => {
                format!("`{name}` exists in {} but is not exported, and {user} imports it", home.path.display())
            }
            (None, Some(home)) => {
                format!("unresolved symbol `{name}`: {user} imports it, and {} does not define it", home.display())
            }
            (None, None) => {
                format!("unresolved symbol `{name}`: {user} imports it, and no object holds the module `{module}`")
            }
        })
    };
    items(units).filter(|(_, item)| item.role == Role::Import).filter_map(problem).collect()
}

fn disagreement(what: &str, sides: [(&Path, &str); 2]) -> String {
    let [(first, one), (second, other)] = sides.map(|(path, text)| (path.display(), shown(text)));
    format!("{first} and {second} disagree about {}\n  {first}: {one}\n  {second}: {other}", shown(what))
}

fn mismatches(units: &[Unit<'_>], definitions: &Definitions<'_>) -> Vec<String> {
    let problem = |(unit, item): (Unit<'_>, &Item)| {
        let (home, definition) = definitions[&(item.kind, item.name.as_str())];
        (!definition.agrees_with(item)).then(|| {
            let aspect = match item.kind {
                Kind::Type | Kind::Root => "layout",
                Kind::Global => "type",
                Kind::Function => "signature",
            };
            let [defined, expected] = [definition, item].map(|it| match it.fields.as_slice() {
                [] => it.declaration.clone(),
                names => format!("{} with the fields {}", it.declaration, names.join(", ")),
            });
            let sides = [(home.path, &*defined), (unit.path, &*expected)];
            disagreement(&format!("the {aspect} of `{}`", item.name), sides)
        })
    };
    items(units).filter_map(problem).collect()
}

fn different_answers(units: &[Unit<'_>], definitions: &Definitions<'_>) -> Vec<String> {
    let exporter = |answer: &Answer| {
        let definition = definitions.get(&(Kind::Type, &answer.subject));
        definition.filter(|(_, item)| item.role == Role::Export).map(|(unit, _)| *unit)
    };
    let answers = || units.iter().flat_map(|unit| unit.interface.answers.iter().map(move |answer| (unit, answer)));
    // The object that exports a type has the say, and otherwise the first that mentions it.
    let mut settled = HashMap::new();
    for (unit, answer) in answers() {
        if exporter(answer).is_none_or(|exporter| std::ptr::eq(exporter.interface, unit.interface)) {
            settled.entry((&answer.subject, &answer.question)).or_insert((unit.path, answer.answer.as_str()));
        }
    }
    let mut reported = HashSet::new();
    let mut problems = Vec::new();
    for (unit, answer) in answers() {
        let stated = settled.get(&(&answer.subject, &answer.question)).copied();
        let (home, expected) = stated.or_else(|| Some((exporter(answer)?.path, ""))).expect("it is settled");
        if expected != answer.answer && reported.insert((&answer.subject, unit.path)) {
            let sides = [(home, expected), (unit.path, &*answer.answer)];
            let sides = sides.map(|(path, text)| (path, if text.is_empty() { "none of its own" } else { text }));
            problems.push(disagreement(
                &format!("the method table of `{}`, at {}", answer.subject, answer.question),
                sides,
            ));
        }
    }
    problems
}

fn different_implementations(units: &[Unit<'_>]) -> Vec<String> {
    let (mut settled, mut problems) = (HashMap::new(), Vec::new());
    for unit in units {
        for Implementation { requirement, function } in &unit.interface.implementations {
            let own = (unit.path, if function.is_empty() { "no `impl`" } else { function.as_str() });
            let first = *settled.entry(requirement).or_insert(own);
            if first.1 != own.1 && first.0 != own.0 {
                problems.push(disagreement(&format!("what meets `{requirement}`"), [first, own]));
            }
        }
    }
    problems
}

fn unsafe_domains(units: &[Unit<'_>]) -> Option<String> {
    let counts = |unit: &&Unit<'_>| unit.interface.domains.contains(&Mode::Counting);
    let counting = units.iter().find(counts)?.path.display();
    let clash = |unit: &Unit<'_>| {
        Some(format!(
            "{counting} and {}: {}",
            unit.path.display(),
            larva_ir::unsafe_pairing(&[&unit.interface.domains[..], &[Mode::Counting]].concat())?
        ))
    };
    units.iter().find_map(clash).or_else(|| {
        let other = units.iter().find(|unit| !counts(unit))?.path.display();
        Some(format!("{counting} counts references and {other} does not: compile that with `--beside refcount`"))
    })
}

/// Boxes and type tests mean nothing between two hierarchies.
fn second_root(units: &[Unit<'_>]) -> Option<String> {
    let mut seen = BTreeSet::new();
    let all = units.iter().flat_map(|unit| unit.interface.items.iter().map(move |item| (unit, item)));
    let mut roots = all.filter(|(_, item)| item.kind == Kind::Root && seen.insert(&item.name));
    let mut next = || roots.next().map(|(unit, item)| format!("`{}` in {}", shown(&item.name), unit.path.display()));
    Some(format!("a program has one root class, and these objects have two: {} and {}", next()?, next()?))
}
