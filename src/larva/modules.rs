//! From a build's inputs to one verified, linked module, which the lowering can trust.

use larva_ir::Mode;
use std::collections::HashMap;

use larva_antril::Start;
use larva_antril::parts::Program;
use larva_ir::{Attribute, Linkage, Module, VerifyError};
use larva_lowering::interface::{Needs, module_of};
use larva_lowering::{Scope, Timings};

use crate::error::Error;
use crate::initializers::{self, Part};
use crate::inputs::Inputs;
use crate::{entry, parts, plan, threads};

const IR_ERRORS_SHOWN: usize = 20;

/// The module that stands for the inputs before anything is linked. With [`Scope::Apart`] it has all their exports.
pub fn single(mut inputs: Inputs, entry: Option<&str>, scope: Scope, timings: &Timings) -> Result<Module, Error> {
    match (inputs.projects.len(), inputs.modules.len()) {
        (0, 1) => {
            if entry.is_some() && !entry::choose(&mut inputs.modules, entry)? {
                return Err(entry::missing(entry));
            }
            timings.time("IR checks", || verify_input(&inputs.modules[0]))?;
            Ok(inputs.modules.remove(0))
        }
        (count @ 1.., 0) => timings.time("frontend", || {
            let start = entry.map_or(Start::MainIfAny, Start::At);
            Ok(match scope {
                Scope::Whole => larva_antril::compile_program(inputs.projects, entry.map_or(Start::Main, Start::At))?,
                Scope::Apart => larva_antril::compile_project(&inputs.projects, count - 1, start)?,
            })
        }),
        _ => Err(Error::Usage("a file of Larva IR holds one module: give one IR file, or only sources".into())),
    }
}

/// Finds what errors it can without a need to link.
pub fn check(inputs: Inputs, entry: Option<&str>, timings: &Timings) -> Result<(), Error> {
    let has_regions = inputs.modules.iter().any(|module| module.domains().contains(&Mode::Arena))
        || inputs.projects.iter().any(|it| it.sources.has_mode(Mode::Arena));
    let whole = has_regions.then(|| inputs.clone());
    check_alone(inputs, entry, timings)?;
    // What escapes a region shows only in a whole program.
    match whole.map(|inputs| linked(inputs, entry, Scope::Whole, timings)) {
        Some(Ok(module)) => Ok(timings.time("regions", || larva_lowering::check_regions(&module))?),
        _ => Ok(()),
    }
}

fn check_alone(inputs: Inputs, entry: Option<&str>, timings: &Timings) -> Result<(), Error> {
    if !inputs.modules.is_empty() {
        timings.time("IR checks", || inputs.modules.iter().try_for_each(verify_input))?;
    }
    if inputs.projects.is_empty() {
        return Ok(());
    }
    let start = entry.filter(|_| inputs.modules.is_empty()).map_or(Start::MainIfAny, Start::At);
    timings.time("frontend", || {
        // Errors are found again on one thread, where their text does not depend on who met a constant first.
        if parts::is_large(&inputs)
            && threads::for_front_end(|| Program::new(inputs.projects.clone()).is_correct(start))?
        {
            return Ok(());
        }
        Ok(larva_antril::check_program(inputs.projects, start)?)
    })
}

/// A whole program has an entry. A module that is compiled apart has one if its inputs do.
pub fn linked(inputs: Inputs, entry: Option<&str>, scope: Scope, timings: &Timings) -> Result<Module, Error> {
    if inputs.modules.is_empty() {
        let module = single(inputs, entry, scope, timings)?;
        timings.time("IR checks", || verify_generated(&module))?;
        return link(vec![module], scope, timings);
    }
    let Inputs { projects, mut modules, .. } = inputs;
    timings.time("IR checks", || modules.iter().try_for_each(verify_input))?;
    // Without a name, a `Main` in the sources comes before any entry of the IR.
    let is_named_in_ir = entry.is_some() && entry::choose(&mut modules, entry)?;
    let start = if is_named_in_ir { Start::Nowhere } else { entry.map_or(Start::MainIfAny, Start::At) };
    let mut compiled = Vec::new();
    for position in if scope == Scope::Apart { projects.len().saturating_sub(1) } else { 0 }..projects.len() {
        let start = if position + 1 == projects.len() { start } else { Start::Nowhere };
        compiled.push(timings.time("frontend", || larva_antril::compile_project(&projects, position, start))?);
    }
    compiled.iter().try_for_each(verify_generated)?;
    // Whether a mere `main` of an object is the entry is decided when it is linked.
    let needs_entry = scope == Scope::Whole || entry.is_some() || modules.iter().any(|module| module.entry.is_some());
    if compiled.iter().any(|module| module.entry.is_some()) {
        modules.iter_mut().for_each(|module| module.entry = None);
    } else if needs_entry && !entry::choose(&mut modules, entry)? {
        return Err(entry::missing(entry));
    }
    compiled.extend(modules);
    link_verified(compiled, scope, timings)
}

/// As [`linked`] for a whole program, but what the front end makes is left for the lowering to verify as it is called.
pub fn linked_lazily(inputs: Inputs, entry: Option<&str>, timings: &Timings) -> Result<Module, Error> {
    if !inputs.modules.is_empty() || plan::is_switched_on("LARVA_VERIFY") {
        return linked(inputs, entry, Scope::Whole, timings);
    }
    link(vec![single(inputs, entry, Scope::Whole, timings)?], Scope::Whole, timings)
}

/// A whole program without an entry, of which only what the exports to C reach is kept.
pub fn for_c(inputs: Inputs, timings: &Timings) -> Result<Module, Error> {
    let Inputs { projects, mut modules, .. } = inputs;
    if modules.is_empty() {
        let module = timings.time("frontend", || larva_antril::compile_program(projects, Start::Nowhere))?;
        timings.time("IR checks", || verify_generated(&module))?;
        return link(vec![module], Scope::Whole, timings);
    }
    modules.iter_mut().for_each(|module| module.entry = None);
    timings.time("IR checks", || modules.iter().try_for_each(verify_input))?;
    let compile = |position| larva_antril::compile_project(&projects, position, Start::Nowhere);
    let mut compiled: Vec<_> =
        timings.time("frontend", || (0..projects.len()).map(compile).collect::<Result<_, _>>())?;
    compiled.iter().try_for_each(verify_generated)?;
    compiled.extend(modules);
    link_verified(compiled, Scope::Whole, timings)
}

/// Links verified modules, with as much of the System library as they import.
pub fn link_verified(mut modules: Vec<Module>, scope: Scope, timings: &Timings) -> Result<Module, Error> {
    let named = modules.iter().find(|module| module.entry.is_some()).or(modules.last());
    let name = named.map(|module| module.name.clone()).unwrap_or_default();
    let system = timings.time("System", || larva_antril::system(&mut modules))?;
    let parts: Vec<_> = modules.iter().map(part).collect();
    let order = initializers::dependencies_first(&parts, modules.iter().position(|module| module.entry.is_some()));
    let ordered = order.into_iter().map(|position| std::mem::take(&mut modules[position]));
    let mut module = Module { name, ..link(system.into_iter().chain(ordered).collect(), scope, timings)? };
    settle_initializers(&mut module, &parts, scope);
    // An import may have left out what its users get wrong, and the entry is new.
    timings.time("IR checks", || verify_input(&module))?;
    Ok(module)
}

fn link(modules: Vec<Module>, scope: Scope, timings: &Timings) -> Result<Module, Error> {
    let linked = timings.time("IR link", || match scope {
        Scope::Whole => larva_ir::link(modules),
        Scope::Apart => larva_ir::link_apart(modules),
    });
    linked.map_err(|error| Error::Failed(error.to_string()))
}

fn part(module: &Module) -> Part {
    let structs = module.structs.values().map(|it| &it.linkage);
    let globals = module.globals.values().map(|it| &it.linkage);
    let linkages = structs.chain(globals).chain(module.functions.values().map(|it| &it.linkage));
    let imported = linkages.filter_map(|it| if let Linkage::Import(symbol) = it { module_of(symbol) } else { None });
    Part { holds: vec![module.name.to_string()], imports: imported.map(Into::into).collect() }
}

/// Acts on what the modules in a linked one say of each other.
fn settle_initializers(module: &mut Module, parts: &[Part], scope: Scope) {
    let functions = module.functions.values().map(|function| &*function.name).collect();
    for function in module.functions.values().filter(|function| !function.has_attribute(Attribute::INITIALIZERS)) {
        let assumed = function.attribute_texts(Attribute::ASSUMES).map(|name| &**name);
        let user = format_args!("the module `{}`", module_of(&function.name).unwrap_or_default());
        initializers::warn_of_changes(user, assumed, parts, &functions);
    }
    let entry = module.entry.as_ref().filter(|_| scope == Scope::Whole).map(|entry| &module.functions[entry.function]);
    let Some((entry, needs)) = entry.and_then(|entry| Some((&*entry.name, Needs::of(entry)?))) else { return };
    let all: Vec<_> = module.initializers.iter().map(|&id| &*module.functions[id].name).collect();
    let ids: HashMap<_, _> = all.iter().copied().zip(module.initializers.clone()).collect();
    if let Some(needed) = initializers::narrow(&all, (entry, &needs), parts, &functions) {
        module.initializers = needed.iter().map(|name| ids[name]).collect();
    }
}

/// Its faults are its author's.
pub fn verify_input(module: &Module) -> Result<(), Error> {
    larva_ir::verify(module).map_err(|errors| Error::InvalidIr(listing(&errors)))
}

pub fn verify_generated(module: &Module) -> Result<(), Error> {
    let verdict = larva_ir::verify(module);
    verdict.map_err(|errors| Error::internal("frontend", None, format!("it made invalid IR\n{}", listing(&errors))))
}

pub fn listing(errors: &[VerifyError]) -> String {
    let (shown, rest) = errors.split_at(errors.len().min(IR_ERRORS_SHOWN));
    let more = (!rest.is_empty()).then(|| format!("larva: {} more errors", rest.len()));
    shown.iter().map(ToString::to_string).chain(more).collect::<Vec<_>>().join("\n")
}
