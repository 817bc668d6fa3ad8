//! The one lowering from Larva IR to Low IR. Every decision about meaning is made here, and nothing here knows a tier.
//!
//! [`lower`] finds the reachable instances and summarises their effects. Each instance is then lowered by itself, in
//! parallel, as a pure function of its body, the layouts and the summaries of its callees. Only the
//! [`Optimizations`] look into one function on behalf of another.

mod data;
mod debug;
mod effects;
mod instances;
pub mod interface;
pub mod lazy;
pub mod low;
pub mod native_address;
mod optimize;
mod partition;
mod passes;
mod profile;
mod regions;
mod shapes;
mod timings;
mod translate;

use larva_ir::Mode;
use std::sync::Arc;

use larva_ir::{LayoutError, Module, Part, Verifier};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use data::Needs;
use effects::Effects;
use instances::{Code, Instance, Instances};
pub use larva_ir::Fault;
pub use optimize::{Optimization, Optimizations};
pub use partition::{by_calls, split};
pub use profile::{Profile, Profiling};
use shapes::Types;
pub use timings::{Phase, Progress, Timings};

/// Below this many functions, starting threads costs more than it saves.
const MIN_FUNCTIONS_PER_JOB: usize = 32;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub platform: low::Platform,
    pub scope: Scope,
    pub roots: low::Roots,
    /// Describes named variables, and keeps what they hold alive to the end of their scope.
    pub debug: bool,
    /// Drops the bounds checks that cannot fail.
    pub eliminate_bounds_checks: bool,
    pub optimizations: Optimizations,
    /// Gives nests of loops a version for a polyhedral optimizer, where there are optimizations.
    pub versions_nests: bool,
    /// Inlines the small functions that a debugger steps over, for a tier that inlines nothing.
    pub inlines_accessors: bool,
    /// Leaves sums and products of wide integers whole. An optimizer would tear their chains of carries apart.
    pub keeps_wide_integers: bool,
    /// Counts references even if none of the module's own code is in that mode, as other objects of the program are.
    pub is_beside_counting: bool,
    /// Polls even where the program is seen to have one thread.
    pub always_polls: bool,
    /// Makes each poll a plain call, and gives every loop one.
    pub has_opaque_polls: bool,
    /// Takes small objects from the nursery without a call.
    pub allocates_inline: bool,
    /// Tells an optimizer that a root slot overlaps nothing else.
    pub has_root_class: bool,
    /// Verifies every function instance, and Low IR after every pass.
    pub verify: bool,
    /// Runs an optional pass on a function only this many times in all, and lists those runs on standard error.
    pub pass_limit: Option<usize>,
}

impl Default for Options {
    fn default() -> Self {
        let (scope, roots) = (Scope::Whole, low::Roots::Precise);
        Self {
            platform: low::Platform::default(),
            scope,
            roots,
            debug: false,
            eliminate_bounds_checks: true,
            optimizations: Optimizations::NONE,
            versions_nests: false,
            inlines_accessors: false,
            keeps_wide_integers: false,
            is_beside_counting: false,
            always_polls: false,
            has_opaque_polls: false,
            allocates_inline: true,
            has_root_class: true,
            verify: false,
            pass_limit: None,
        }
    }
}

/// How much of the program a module is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// All of it. Only what the entry and the exports to C reach is kept. Without an entry it is a library for C.
    Whole,
    /// One object among several. Its imports are left to the linker and all its exports are kept. It holds an
    /// [`interface`], by which whatever links it finds its initializers and its entry.
    Apart,
}

/// What a mix goes by when it chooses a function's tier.
#[derive(Clone, Copy, Debug)]
pub struct FunctionName<'a> {
    /// As a trace shows it.
    pub short: &'a str,
    /// With its module and type arguments. No other function has it.
    pub linked: &'a str,
    pub file: Option<&'a str>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The program asks for what cannot be compiled.
    #[error("{0}")]
    Refused(String),
    /// The same, where its place is known.
    #[error("{}({},{}): error: {why}", file, position.line, position.column)]
    RefusedAt { file: larva_ir::Name, position: larva_ir::Position, why: String },
    #[error(transparent)]
    Internal(Fault),
}

impl Error {
    fn internal(pass: &'static str, function: &str, message: String) -> Self {
        Self::Internal(Fault { passes: vec!["lowering", pass], function: Some(function.into()), message })
    }

    fn shared_symbol(symbol: &str) -> Self {
        Self::Refused(format!("two items have the symbol `{symbol}`: rename one of them"))
    }

    fn at(function: &larva_ir::Function, position: larva_ir::Position, why: String) -> Self {
        let Some(source) = &function.source else { return Self::Refused(format!("in `{}`: {why}", function.name)) };
        let position = if position.line == 0 { larva_ir::Position { line: source.line, column: 1 } } else { position };
        Self::RefusedAt { file: source.file.clone(), position, why }
    }
}

/// Why something cannot be compiled, before its place is known.
struct Refusal(String);

impl From<LayoutError> for Refusal {
    fn from(error: LayoutError) -> Self {
        Self(error.to_string())
    }
}

/// What is known of the whole program while its functions are lowered.
#[derive(Clone, Copy)]
struct World<'a> {
    types: &'a Types<'a>,
    instances: &'a Instances,
    effects: &'a Effects,
    /// The targets of each of [`Instances::dispatches`], if any function is to be optimized.
    candidates: &'a [Arc<[low::Symbol]>],
    has_polls: bool,
}

/// The analyses that come before any function is translated.
struct Analyses {
    instances: Instances,
    effects: Effects,
    candidates: Vec<Arc<[low::Symbol]>>,
    has_polls: bool,
}

impl Analyses {
    fn new(types: &Types<'_>, options: Options, optimizes: bool, timings: &Timings) -> Result<Self, Error> {
        let module = types.module;
        let instances = timings.time("instantiate", || Instances::collect(types, options.scope))?;
        instances.refuse_what_is_lacking(types)?;
        if options.verify {
            timings.time("verify instances", || verify_instances(module, &instances))?;
        }
        if types.domains.contains(&Mode::Arena) {
            timings.time("regions", || regions::check(types, &instances))?;
        }
        let has_threads = types.part.map_or(instances.has_threads || module.entry.is_none(), |part| part.has_threads);
        let has_polls = options.always_polls || options.scope == Scope::Apart && types.part.is_none() || has_threads;
        let effects = timings.time("effects", || Effects::analyse(types, &instances, has_polls));
        let candidates = if optimizes { instances.target_symbols() } else { Vec::new() };
        Ok(Self { instances, effects, candidates, has_polls })
    }

    fn world<'a>(&'a self, types: &'a Types<'a>) -> World<'a> {
        let Self { instances, effects, candidates, has_polls } = self;
        World { types, instances, effects, candidates, has_polls: *has_polls }
    }
}

/// Lowers a verified, linked module.
pub fn lower(module: &Module, options: Options, timings: &Timings) -> Result<low::Program, Error> {
    lower_with_profile(module, options, None, timings)
}

/// A profile is of a whole program with an entry, lowered with optimizations.
pub fn lower_with_profile(
    module: &Module,
    options: Options,
    profiling: Option<&Profiling>,
    timings: &Timings,
) -> Result<low::Program, Error> {
    lower_mixed_as_one(Types::new(module, None, options), [options; 2], &|_| false, profiling, timings).map(|it| it.0)
}

/// Refuses a whole program in which an object may outlive its region, as [`lower`] would.
pub fn check_regions(module: &Module) -> Result<(), Error> {
    if !module.functions.values().any(larva_ir::Function::has_regions) {
        return Ok(());
    }
    let types = Types::new(module, None, Options::default());
    regions::check(&types, &Instances::collect(&types, Scope::Whole)?)
}

/// Lowers a verified part of a whole program. It assumes no more of the others than a module that is compiled apart does,
/// except that it knows whether they have threads.
pub fn lower_part(part: &Part, options: Options, timings: &Timings) -> Result<low::Program, Error> {
    let options = [Options { scope: Scope::Apart, ..options }; 2];
    lower_mixed_as_one(Types::new(&part.module, Some(part), options[0]), options, &|_| false, None, timings)
        .map(|it| it.0)
}

/// Lowers a module into two programs whose objects link together: the second, with the second options, has the
/// functions that `is_second` picks. The scope and the verification are those of the first, which also has the count of
/// bounds checks.
pub fn lower_mixed(
    module: &Module,
    options: [Options; 2],
    is_second: &dyn Fn(FunctionName<'_>) -> bool,
    timings: &Timings,
) -> Result<[low::Program; 2], Error> {
    let (program, sides) = lower_mixed_as_one(Types::new(module, None, options[0]), options, is_second, None, timings)?;
    Ok(split(program, &sides, options[1].roots))
}

fn lower_mixed_as_one(
    types: Types<'_>,
    both_options: [Options; 2],
    is_second: &dyn Fn(FunctionName<'_>) -> bool,
    profiling: Option<&Profiling>,
    timings: &Timings,
) -> Result<(low::Program, Vec<bool>), Error> {
    let ([options, _], module) = (both_options, types.module);
    let stands_alone = options.scope == Scope::Apart && types.part.is_none();
    let optimizes = both_options.iter().any(|options| options.optimizations != Optimizations::NONE);
    let analyses = Analyses::new(&types, options, optimizes, timings)?;
    let (world, instances) = (analyses.world(&types), &analyses.instances);

    let defined = instances.table.iter().filter(|(_, instance)| instance.code != Code::Imported);
    let mut jobs: Vec<_> = defined.map(|(id, instance)| (id, is_second(name_of(instance)))).collect();
    let translate = |&mut (id, side): &mut (_, bool)| {
        let name = || name_of(&instances.table[id]).linked.into();
        Fault::in_function(name, || translate::function(world, id, both_options[usize::from(side)]))
    };
    let translated = timings.time("translate", || map_all(&mut jobs, translate))?;
    let mut needs = Needs::default();
    let mut units = Vec::with_capacity(translated.len());
    for ((unit, own_needs), (_, is_second)) in translated.into_iter().zip(jobs) {
        units.push(passes::Unit { is_second, ..unit });
        needs.extend(own_needs);
    }
    let data = timings.time("data", || needs.fulfil(&types, instances, options.scope, &|_| false));
    let mut data = data.map_err(|why| Error::Refused(why.0))?;
    if stands_alone {
        data.push(data::interface(interface::describe(&types, instances).to_bytes()));
    } else if options.scope == Scope::Whole || module.entry.is_some() {
        data.push(data::entry_info(instances::entry_info(module)));
    }
    let runner = &passes::Runner::new(options, timings);
    passes::to_ssa(&mut units, runner)?;
    let unprofiled_functions = profiling.map_or(0, |it| timings.time("profile", || it.apply(&mut units, &mut data)));
    if optimizes && options.scope == Scope::Whole {
        timings.time("statics", || optimize::statics::run(&mut units, &mut data, module.initializers.len(), runner))?;
    }
    let units = passes::finish(units, &data, runner)?;
    let bounds_checks = low::BoundsChecks {
        kept: units.iter().map(|unit| unit.bounds_checks.kept).sum(),
        eliminated: units.iter().map(|unit| unit.bounds_checks.eliminated).sum(),
    };
    let (functions, sides): (Vec<_>, _) = units.into_iter().map(|unit| (unit.function, unit.is_second)).unzip();
    // Both parts of a mix get their lines if either is for debugging, so that a backtrace goes through both.
    let describe = || timings.time("describe", || debug::describe(&types, &functions).into());
    let debug = both_options.iter().any(|options| options.debug).then(describe);
    let (name, platform, roots) = (module.name.clone(), options.platform, options.roots);
    let program = low::Program { name, platform, roots, functions, data, bounds_checks, debug, unprofiled_functions };
    check_symbols(&program)?;
    Ok((program, sides))
}

fn name_of(instance: &Instance) -> FunctionName<'_> {
    let file = instance.body.source.as_ref().map(|source| &*source.file);
    FunctionName { short: &instance.body.name, linked: &instance.linked_name, file }
}

/// Works on every item, in parallel if there are many. The error is that of the first item that has one.
fn map_all<T: Send, R: Send>(
    items: &mut [T],
    work: impl Fn(&mut T) -> Result<R, Error> + Sync + Send,
) -> Result<Vec<R>, Error> {
    if items.len() < 2 * MIN_FUNCTIONS_PER_JOB {
        return items.iter_mut().map(work).collect();
    }
    items.par_iter_mut().with_min_len(MIN_FUNCTIONS_PER_JOB).map(work).collect::<Vec<_>>().into_iter().collect()
}

fn verify_instances(module: &Module, instances: &Instances) -> Result<(), Error> {
    let verifier = Verifier::new(module);
    instances.table.values().try_for_each(|instance| {
        let verdict = verifier.function(&instance.body);
        verdict.map_err(|error| Error::internal("instantiate", &instance.body.name, error.to_string()))
    })
}

/// Symbols are partly hashes, and a collision must never merge two items.
fn check_symbols(program: &low::Program) -> Result<(), Error> {
    let mut seen = FxHashSet::default();
    let mut symbols = program.functions.iter().map(|it| &it.symbol).chain(program.data.iter().map(|it| &it.symbol));
    match symbols.find(|&symbol| !seen.insert(symbol)) {
        Some(symbol) => Err(Error::shared_symbol(symbol)),
        None => Ok(()),
    }
}
