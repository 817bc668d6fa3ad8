//! The optimizations that need to know what objects, classes and checks are. They work on Low IR in SSA form, while its
//! abstract operations are still whole, and leave everything else to the tier.

mod escape;
mod flow;
mod frames;
pub(crate) mod guards;
mod image;
pub(crate) mod inline;
mod loops;
mod scalars;
mod simplify;
mod site;
mod specialize;
pub(crate) mod statics;
mod switches;

use larva_ir::Table;
use rustc_hash::FxHashMap;

pub use self::switches::{Optimization, Optimizations};
use crate::effects::Summary;
use crate::low::{BoundsChecks, Call, Callee, Data, Function, Id, Linkage, Op, Symbol};
use crate::passes::{Runner, Unit, graph, tidy};
use crate::{Error, Options};

larva_ir::define_id!(UnitId);

/// A larger function is left as it is, which bounds the time that any of these takes.
const MAX_SIZE: usize = 20_000;
/// Inlining makes calls direct, and those may be inlined in the next round.
const MAX_ROUNDS: usize = 4;
/// To an analysis, a call with more targets than this is one of unknown code.
const MAX_FOLLOWED_TARGETS: usize = 32;

/// What a function's optimization may know of the rest of the program.
struct Catalog<'a> {
    image: image::Image<'a>,
    ids: FxHashMap<Symbol, UnitId>,
    summaries: Table<UnitId, Summary>,
    /// Of those that are finished.
    bodies: Table<UnitId, Option<inline::Body>>,
}

impl Catalog<'_> {
    fn find(&self, symbol: &Symbol) -> Option<UnitId> {
        self.ids.get(symbol).copied()
    }

    fn callee(&self, callee: &Callee) -> Option<UnitId> {
        if let Callee::Direct(symbol) = callee { self.find(symbol) } else { None }
    }

    fn summary_of(&self, callee: &Callee) -> Option<Summary> {
        self.callee(callee).map(|id| self.summaries[id])
    }

    fn body_of(&self, callee: &Callee) -> Option<&inline::Body> {
        self.bodies[self.callee(callee)?].as_ref()
    }

    /// Makes a dispatched call direct. Code behind a cast that must fail can find any function, and stays as it is.
    fn redirect(&self, call: &mut Call, target: &Symbol) {
        if let Some(id) = self.find(target).filter(|_| call.targets(usize::MAX).contains(target)) {
            (call.callee, call.candidates, call.counts) = (Callee::Direct(target.clone()), None, None);
            call.may_collect = self.summaries[id].may_collect;
        }
    }
}

pub(crate) struct Optimizer<'a> {
    units: Table<UnitId, Unit>,
    catalog: Catalog<'a>,
    data: &'a [Data],
    runner: &'a Runner<'a>,
}

impl Unit {
    fn has(&self, optimization: Optimization) -> bool {
        self.options.optimizations.has(optimization)
    }
}

impl<'a> Optimizer<'a> {
    pub(crate) fn new(units: Vec<Unit>, data: &'a [Data], runner: &'a Runner<'a>) -> Self {
        let (ids, summaries, bodies) = Default::default();
        let catalog = Catalog { image: image::Image::new(data), ids, summaries, bodies };
        let mut optimizer = Self { units: Table::new(), catalog, data, runner };
        for mut unit in units {
            if unit.function.size() > MAX_SIZE {
                unit.options.optimizations = Optimizations::NONE;
            }
            optimizer.add(unit);
        }
        optimizer
    }

    fn add(&mut self, unit: Unit) -> UnitId {
        self.catalog.ids.insert(unit.function.symbol.clone(), self.units.next_id());
        self.catalog.summaries.push(unit.summary);
        self.catalog.bodies.push(None);
        self.units.push(unit)
    }

    fn allows(&self, optimization: Optimization, id: UnitId) -> bool {
        self.units[id].has(optimization) && self.runner.allows(optimization.name(), &self.units[id].function)
    }

    /// Runs an optimization on one function, if it is switched on there.
    fn apply<T: Default>(
        &mut self,
        optimization: Optimization,
        id: UnitId,
        work: impl FnOnce(&mut Function, &Catalog<'_>) -> T,
    ) -> Result<T, Error> {
        if !self.allows(optimization, id) {
            return Ok(T::default());
        }
        self.runner.on_function(optimization.name(), &mut self.units[id].function, |it| work(it, &self.catalog))
    }

    /// What comes before the analysis of checks, which then sees through the calls that were inlined.
    pub(crate) fn resolve_calls(mut self) -> Result<Vec<Unit>, Error> {
        let timings = self.runner.timings;
        timings.time("inline", || self.callees_first().into_iter().try_for_each(|id| self.improve(id)))?;
        timings.time("specialize", || self.specialize())?;
        timings.time("recursion", || {
            self.units.ids().try_for_each(|id| {
                self.apply(Optimization::Recursion, id, |function, catalog| {
                    if inline::into_itself(function) {
                        tidy::run(function);
                        simplify::run(function, catalog);
                    }
                })
            })
        })?;
        Ok(self.reached_units())
    }

    /// The one optimization of a debug build.
    pub(crate) fn inline_accessors(mut self) -> Result<Vec<Unit>, Error> {
        for id in self.callees_first() {
            let Unit { function, options, .. } = &mut self.units[id];
            if options.inlines_accessors && self.runner.allows("accessors", function) {
                let body_of = |callee: &Callee| self.catalog.body_of(callee);
                self.runner.on_function("accessors", function, |function| inline::accessors(function, body_of))?;
                self.catalog.bodies[id] = inline::Body::of_accessor(function);
            }
        }
        Ok(self.reached_units())
    }

    fn reached_units(self) -> Vec<Unit> {
        let mut is_reached = Table::filled(false, self.units.len());
        self.callees_first().into_iter().for_each(|id| is_reached[id] = true);
        self.units.into_values().zip(is_reached.into_values()).filter_map(|(it, stays)| stays.then_some(it)).collect()
    }

    /// What comes after it.
    pub(crate) fn finish(mut self) -> Result<Vec<Unit>, Error> {
        if self.units.values().any(|unit| unit.options.versions_nests) {
            self.runner.timings.time("nests", || self.units.ids().try_for_each(|id| self.version_nests(id)))?;
        }
        let (timings, ids) = (self.runner.timings, || self.units.ids());
        let [for_loops, mut for_frames, mut for_guards] = [ids(), ids(), ids()];
        let checked: Vec<_> = for_loops.filter(|&id| self.units[id].options.eliminate_bounds_checks).collect();
        timings.time("loops", || {
            checked.into_iter().try_for_each(|id| self.apply(Optimization::Loops, id, |it, _| loops::run(it)))
        })?;
        timings.time("frames", || {
            let escaping = escape::analyse(&self.units, &self.catalog);
            for_frames.try_for_each(|id| {
                let (roots, escapes) = (self.units[id].options.roots, |value| escaping.is_marked(id, value));
                self.apply(Optimization::Frames, id, |it, catalog| frames::run(it, roots, &catalog.image, escapes))
            })
        })?;
        timings.time("guards", || for_guards.try_for_each(|id| self.apply(Optimization::Guards, id, guards::run)))?;
        Ok(self.units.into_values().collect())
    }

    fn version_nests(&mut self, id: UnitId) -> Result<(), Error> {
        let Unit { function, options, has_polls, .. } = &mut self.units[id];
        if !options.versions_nests
            || options.optimizations == Optimizations::NONE
            || !self.runner.allows("nests", function)
        {
            return Ok(());
        }
        let (has_threads, threads_on) = (*has_polls, has_polls.then_some(options.platform.target));
        for function in self.runner.on_function("nests", function, |it| loops::nests::run(it, threads_on))? {
            let (parent, summary) =
                (&self.units[id], Summary { may_throw: false, may_collect: has_threads, ..Summary::UNKNOWN });
            let options = Options { optimizations: Optimizations::NONE, ..parent.options };
            let bounds_checks = BoundsChecks::default();
            self.add(Unit {
                function,
                options,
                summary,
                bounds_checks,
                has_polls: false,
                has_flag: false,
                ..parent.clone()
            });
        }
        Ok(())
    }

    fn improve(&mut self, id: UnitId) -> Result<(), Error> {
        let simplified = |function: &mut Function, catalog: &Catalog<'_>, has_changed: bool| {
            if has_changed {
                tidy::run(function);
                simplify::run(function, catalog);
            }
            has_changed
        };
        let unit = &mut self.units[id];
        if unit.options.optimizations != Optimizations::NONE && self.runner.allows("simplify", &unit.function) {
            self.runner.on_function("simplify", &mut unit.function, |it| simplify::run(it, &self.catalog))?;
        }
        for _ in 0..MAX_ROUNDS {
            let has_inlined = self.apply(Optimization::Inline, id, |function, catalog| {
                let has_changed = inline::run(function, catalog);
                simplified(function, catalog, has_changed)
            })?;
            let has_replaced = self.apply(Optimization::Scalars, id, |function, catalog| {
                let has_changed = scalars::run(function);
                simplified(function, catalog, has_changed)
            })?;
            if !has_inlined && !has_replaced {
                break;
            }
        }
        let unit = &self.units[id];
        self.catalog.bodies[id] = unit.has(Optimization::Inline).then(|| inline::Body::of(&unit.function)).flatten();
        Ok(())
    }

    /// The functions that the program can reach, each after those that it mentions, except in a cycle.
    fn callees_first(&self) -> Vec<UnitId> {
        let find = |symbol| self.catalog.find(symbol);
        let in_tables = self.data.iter().flat_map(|data| &data.pointers).filter_map(|pointer| find(&pointer.target));
        let exported = self.units.iter().filter(|(_, unit)| unit.function.linkage != Linkage::Internal);
        // Methods go first, since a call that turns out to be direct may be of any of them.
        let starts: Vec<_> = in_tables.chain(exported.map(|(id, _)| id)).collect();
        let mentioned = |id: UnitId| {
            let symbols = self.units[id].function.ops().flat_map(|op| match op {
                Op::SymbolAddress(symbol) => std::slice::from_ref(symbol),
                Op::Call(call) => call.targets(MAX_FOLLOWED_TARGETS),
                _ => &[],
            });
            symbols.filter_map(find).collect()
        };
        // The walk starts at a node of its own, so the others have the next higher number.
        let order = graph::postorder(self.units.len() + 1, |node: UnitId| {
            let next = node.0.checked_sub(1).map_or_else(|| starts.clone(), |id| mentioned(UnitId(id)));
            next.into_iter().map(|id| UnitId::from_index(id.index() + 1))
        });
        order.into_iter().filter_map(|node| node.0.checked_sub(1).map(UnitId)).collect()
    }
}
