//! The one lowering from Larva IR to Low IR. Every decision about meaning is made here, and nothing here knows a tier.
//!
//! [`lower`] finds the reachable instances and summarises their effects. Each instance is then lowered by itself, in
//! parallel, as a pure function of its body, the layouts and the summaries of its callees.

mod data;
mod effects;
mod instances;
pub mod low;
mod passes;
mod shapes;
mod timings;
mod translate;

use larva_ir::{LayoutError, Module, Verifier};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use data::Needs;
use effects::Effects;
use instances::Instances;
use shapes::Types;
pub use timings::{Phase, Timings};

/// Below this many functions, starting threads costs more than it saves.
const MIN_FUNCTIONS_PER_JOB: usize = 32;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub roots: low::Roots,
    /// Describes named variables, and keeps what they hold alive to the end of their scope.
    pub debug: bool,
    /// Drops the bounds checks that cannot fail.
    pub eliminate_bounds_checks: bool,
    /// Verifies every function instance, and Low IR after every pass.
    pub verify: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The program asks for what cannot be compiled. The text begins with its place, if that is known.
    #[error("{0}")]
    Refused(String),
    #[error("internal error in pass `{pass}`, function `{function}`: {message}")]
    Internal { pass: &'static str, function: String, message: String },
}

impl Error {
    fn at(function: &larva_ir::Function, position: larva_ir::Position, why: String) -> Self {
        Self::Refused(match &function.source {
            Some(source) if position.line == 0 => format!("{}({},1): error: {why}", source.file, source.line),
            Some(source) => format!("{}({},{}): error: {why}", source.file, position.line, position.column),
            None => format!("in `{}`: {why}", function.name),
        })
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
    options: Options,
}

/// Lowers everything that the entry of a verified, linked module reaches.
pub fn lower(module: &Module, options: Options, timings: &Timings) -> Result<low::Program, Error> {
    let entry = module.entry.as_ref().ok_or_else(|| Error::Refused("the program has no entry".into()))?;
    let types = Types::new(module);
    let instances = timings.time("instantiate", || Instances::collect(&types, entry))?;
    if options.verify {
        timings.time("verify instances", || verify_instances(module, &instances))?;
    }
    let effects = timings.time("effects", || Effects::analyse(&types, &instances));
    let world = World { types: &types, instances: &instances, effects: &effects, options };

    let mut ids: Vec<_> = instances.table.ids().collect();
    let translated = timings.time("translate", || map_all(&mut ids, |&mut id| translate::function(world, id)))?;
    let mut needs = Needs::default();
    let mut units = Vec::with_capacity(translated.len());
    for (unit, own_needs) in translated {
        units.push(unit);
        needs.extend(own_needs);
    }
    passes::run(&mut units, options, timings)?;

    let mut data = timings.time("data", || needs.fulfil(&types, &instances)).map_err(|why| Error::Refused(why.0))?;
    data.push(data::entry_info(instances::entry_info(module, entry)));
    let bounds_checks = low::BoundsChecks {
        kept: units.iter().map(|unit| unit.bounds_checks.kept).sum(),
        eliminated: units.iter().map(|unit| unit.bounds_checks.eliminated).sum(),
    };
    let functions = units.into_iter().map(|unit| unit.function).collect();
    let program = low::Program { name: module.name.clone(), roots: options.roots, functions, data, bounds_checks };
    check_symbols(&program)?;
    Ok(program)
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
        let function = instance.body.name.to_string();
        verifier.function(&instance.body).map_err(|error| Error::Internal {
            pass: "instantiate",
            function,
            message: error.to_string(),
        })
    })
}

/// Symbols are partly hashes, and a collision must never merge two items.
fn check_symbols(program: &low::Program) -> Result<(), Error> {
    let mut seen = FxHashSet::default();
    let mut symbols = program.functions.iter().map(|it| &it.symbol).chain(program.data.iter().map(|it| &it.symbol));
    match symbols.find(|&symbol| !seen.insert(symbol)) {
        Some(symbol) => Err(Error::Refused(format!("two items have the symbol `{symbol}`: rename one of them"))),
        None => Ok(()),
    }
}
