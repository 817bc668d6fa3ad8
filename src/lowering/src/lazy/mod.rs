//! Lowers a whole program a function at a time, for a compiler that runs beside the program.
//!
//! Each function has one *source*: its SSA form, which is the same whenever it is made. Its [quick](Lazy::quick) version is
//! that with counters, and its [optimized](Lazy::optimized) versions are that with what the counters have seen. So the two
//! agree on the number of every block, value and counter, and either can go on where the other is.
//!
//! Functions are known by number. A function's symbol stands for one address, which leads to its newest code.

mod accessors;
mod counters;
mod forecast;
mod handover;
mod nest;
mod region;
mod sites;

use larva_ir::{Id, Module, Verifier};
use rustc_hash::FxHashMap;

pub use self::counters::{Counters, HOT_SYMBOL, Probe};
use self::nest::Nest;
pub use self::region::{Observer, Optimized, Wish};
pub use crate::data::Needs;
use crate::instances::{self, Code, InstanceId};
use crate::low::{Data, Function, Linkage, Program, Symbol};
use crate::passes::{self, Runner, Unit, dead_code, graph};
use crate::shapes::Types;
use crate::translate::{self, wide};
use crate::{Analyses, Error, Fault, Optimizations, Options, Scope, Timings, data};

pub struct Lazy<'m> {
    types: Types<'m>,
    verifier: Verifier<'m>,
    analyses: Analyses,
    options: Options,
    numbers: FxHashMap<Symbol, usize>,
    accessors: accessors::Accessors,
}

/// A function that is finished for a tier that optimizes nothing.
pub struct Quick {
    /// Its symbol is not that of its number, but one for this code alone.
    pub function: Function,
    pub needs: Needs,
    pub counters: Option<Counters>,
    /// What it is likely to call, in the order of its code, each with the chance of that.
    pub callees: Vec<(usize, f32)>,
}

impl<'m> Lazy<'m> {
    /// The options are those of optimized code, with precise roots and the whole program. The module loses its bodies.
    ///
    /// If a front end has made the module, it need not be verified first: each function is, before it is lowered.
    pub fn new(module: &'m mut Module, options: Options, timings: &Timings) -> Result<Self, Error> {
        let types = Types::lazy(module, options);
        let analyses = Analyses::new(&types, options, true, timings)?;
        let mut numbers = FxHashMap::default();
        for (number, instance) in analyses.instances.table.values().enumerate() {
            if numbers.insert(instance.symbol.clone(), number).is_some() {
                return Err(Error::shared_symbol(&instance.symbol));
            }
        }
        Ok(Self {
            verifier: Verifier::new(types.module),
            types,
            analyses,
            options,
            numbers,
            accessors: Default::default(),
        })
    }

    pub fn function_count(&self) -> usize {
        self.numbers.len()
    }

    pub fn number_of(&self, symbol: &str) -> Option<usize> {
        self.numbers.get(symbol).copied()
    }

    /// As a trace shows it.
    pub fn name(&self, number: usize) -> &str {
        &self.instance(number).body.name
    }

    pub fn entry_info(&self) -> Data {
        data::entry_info(instances::entry_info(self.types.module))
    }

    /// The items that do not exist yet. Those of [`Section::GlobalRoots`](crate::low::Section) have no name of their own.
    pub fn data(&self, needs: Needs, exists: &dyn Fn(&str) -> bool) -> Result<Vec<Data>, Error> {
        needs.fulfil(&self.types, &self.analyses.instances, Scope::Whole, exists).map_err(|why| Error::Refused(why.0))
    }

    pub fn quick(&self, number: usize, is_counted: bool) -> Result<Quick, Error> {
        let timings = Timings::default();
        let runner = &Runner::serial(self.options, &timings);
        let (mut unit, mut needs) = self.source(number, runner)?;
        let mut counters = None;
        // A crossing to or from C must keep the code that it has.
        if is_counted && self.instance(number).code == Code::Body {
            let has_polls = unit.has_polls;
            let count = |function: &mut Function| counters::add(function, number, &Nest::new(function), has_polls);
            counters = Some(runner.on_function("counters", &mut unit.function, count)?);
        }
        self.inline_accessors(&mut unit.function, &mut needs, 0, runner)?;
        wide::spell_out(&mut unit.function);
        let callees = forecast::callees(&unit.function, |symbol| self.number_of(symbol));
        unit.options.optimizations = Optimizations::NONE;
        let function = passes::finish(vec![unit], &[], runner)?.remove(0).function;
        let symbol = format!("{} [cranelift]", self.code_name(number)).into();
        Ok(Quick { function: Function { symbol, linkage: Linkage::Export, ..function }, needs, counters, callees })
    }

    /// A program of these functions, without data.
    pub fn program(&self, functions: Vec<Function>) -> Program {
        Program {
            functions,
            ..Program::empty(self.types.module.name.clone(), self.options.platform, self.options.roots)
        }
    }

    fn instance(&self, number: usize) -> &instances::Instance {
        &self.analyses.instances.table[InstanceId::from_index(number)]
    }

    /// What a debugger or a profiler shows. No two functions have the same.
    fn code_name(&self, number: usize) -> String {
        self.instance(number).linked_name.replace(char::is_control, "?") + &format!("#{number}")
    }

    /// In it, every edge to a loop's header is a jump.
    fn source(&self, number: usize, runner: &Runner<'_>) -> Result<(Unit, Needs), Error> {
        let (world, name) = (self.analyses.world(&self.types), || self.instance(number).linked_name.clone());
        let instance = self.instance(number);
        if instance.code == Code::Body {
            let verdict = self.verifier.function(&instance.body);
            verdict.map_err(|error| Error::internal("instantiate", &instance.body.name, error.to_string()))?;
        }
        let translate = || translate::function(world, InstanceId::from_index(number), self.options);
        let (mut unit, needs) = runner.timings.time("translate", || Fault::in_function(name, translate))?;
        passes::to_ssa(std::slice::from_mut(&mut unit), runner)?;
        dead_code::run(&mut unit.function);
        graph::split_edges_to_headers(&mut unit.function);
        Ok((unit, needs))
    }
}
