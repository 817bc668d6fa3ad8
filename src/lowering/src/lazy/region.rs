//! Optimizes hot functions and loops together with the callees that are worth inlining into them.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::nest::Nest;
use super::{Lazy, Probe, handover, sites};
use crate::data::Needs;
use crate::instances::Code;
use crate::low::{Call, Callee, Data, Inlining, Linkage, Op, Program, Symbol};
use crate::optimize::guards::MAX_TARGETS;
use crate::passes::{self, Runner, Unit};
use crate::{Error, Timings, partition};

/// Of [`usual_size`](crate::low::Function::usual_size): the most of a callee that is taken whatever has been seen of it, and of
/// one that is taken because it is busy.
const SMALL: usize = 120;
const MEDIUM: usize = 1_500;
/// The least instructions that a busy one has run.
const LEAST_WORK: u64 = 20_000;
/// Of Larva IR. A callee with more blocks is not lowered to find its size.
const MAX_BLOCKS: usize = 400;
/// The size past which a region takes no more wishes, and no more callees. LLVM takes about a second for the latter.
const WISH_BUDGET: usize = 8_000;
const BUDGET: usize = 20_000;

/// The code that a probe counts: a whole function, or one of its loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Wish {
    pub function: usize,
    pub probe: usize,
}

/// What the program has done so far.
pub trait Observer {
    /// `None` if the function has no quick code.
    fn counters(&self, function: usize) -> Option<Vec<u64>>;
    /// What the function's symbol stands for.
    fn address(&self, function: usize) -> u64;
}

pub struct Optimized {
    /// It defines no data.
    pub program: Program,
    /// All that it needs.
    pub data: Vec<Data>,
    /// How many of the wishes it has taken, from the first on.
    pub taken: usize,
    /// Each with the symbol of its code. A function that the others call has none.
    pub entries: Vec<(Wish, Symbol)>,
}

struct Region<'a> {
    lazy: &'a Lazy<'a>,
    observer: &'a dyn Observer,
    runner: &'a Runner<'a>,
    units: Vec<Unit>,
    needs: Needs,
    /// The functions that are in it whole, or were turned down.
    considered: FxHashSet<usize>,
    size: usize,
}

impl Lazy<'_> {
    /// Grants as many of the wishes as make a reasonable piece of work, at least one. Each must be able to be optimized.
    pub fn optimized(&self, wishes: &[Wish], observer: &dyn Observer, timings: &Timings) -> Result<Optimized, Error> {
        let runner = &Runner::serial(self.options, timings);
        let (units, needs, considered) = Default::default();
        let mut region = Region { lazy: self, observer, runner, units, needs, considered, size: 0 };
        let mut entries = Vec::new();
        for &wish in wishes {
            entries.push((wish, region.add_wish(wish)?));
            if region.size > WISH_BUDGET {
                break;
            }
        }
        region.add_callees()?;
        let taken = entries.len();
        let mut is_entry = region.choose_entries(taken).into_iter();
        entries.retain(|_| is_entry.next() == Some(true));
        let data = self.data(region.needs, &|_| false)?;
        let units = passes::finish(region.units, &data, runner)?;
        let mut program = self.program(units.into_iter().map(|unit| unit.function).collect());
        let names = self.name_own_copies(&mut program);
        entries.iter_mut().for_each(|(_, symbol)| *symbol = names[symbol].clone());
        partition::copy_data(&mut program, &partition::constants_in(&data));
        Ok(Optimized { program, data, taken, entries })
    }

    /// Calls stay within the program. A function's address is still that of its old symbol, so it has one identity.
    fn name_own_copies(&self, program: &mut Program) -> FxHashMap<Symbol, Symbol> {
        let name = |symbol: &Symbol| {
            // A loop, or a copy for some class, has a suffix.
            let whole = self.number_of(symbol).map(|number| (number, String::new()));
            let part =
                || symbol.rsplit_once('.').and_then(|(stem, end)| Some((self.number_of(stem)?, format!(".{end}"))));
            let name =
                whole.or_else(part).map_or_else(|| symbol.to_string(), |(number, end)| self.code_name(number) + &end);
            Symbol::from(format!("{name} [llvm]"))
        };
        let names: FxHashMap<_, _> = program.functions.iter().map(|it| (it.symbol.clone(), name(&it.symbol))).collect();
        for function in &mut program.functions {
            function.symbol = names[&function.symbol].clone();
            for instruction in function.blocks.values_mut().flat_map(|block| &mut block.instructions) {
                if let Op::Call(call) = &mut instruction.op
                    && let Callee::Direct(symbol) = &mut call.callee
                    && let Some(own) = names.get(symbol)
                {
                    *symbol = own.clone();
                }
            }
        }
        names
    }
}

/// A function's source with its counts.
struct Observed {
    unit: Unit,
    needs: Needs,
    nest: Nest,
    /// About how many instructions it has run.
    work: u64,
}

impl Region<'_> {
    fn observed(&self, function: usize) -> Result<Observed, Error> {
        let (mut unit, needs) = self.lazy.source(function, self.runner)?;
        let (nest, mut work) = (Nest::new(&unit.function), 0);
        if let Some(words) = self.observer.counters(function) {
            let address_of = |symbol: &Symbol| self.observer.address(self.lazy.numbers[symbol]);
            sites::annotate(&mut unit.function, &nest, &words, address_of);
            let weights = [nest.weight].into_iter().chain(nest.loops.iter().map(|it| it.weight));
            work = weights.enumerate().map(|(probe, weight)| Probe::count(probe, |it| words[it]) * weight as u64).sum();
        }
        Ok(Observed { unit, needs, nest, work })
    }

    fn add(&mut self, Observed { unit, needs, .. }: Observed) {
        self.size += unit.function.size();
        self.needs.extend(needs);
        self.units.push(unit);
    }

    fn add_wish(&mut self, Wish { function, probe }: Wish) -> Result<Symbol, Error> {
        let mut observed = self.observed(function)?;
        let unit = &mut observed.unit;
        if let Some(position) = probe.checked_sub(1) {
            handover::outline(unit, &observed.nest.loops[position]);
            self.runner.on_function("outline", &mut unit.function, |_| ())?;
            unit.function.symbol = format!("{}.loop{probe}", unit.function.symbol).into();
        } else {
            self.considered.insert(function);
        }
        unit.function.linkage = Linkage::Export;
        let symbol = unit.function.symbol.clone();
        self.add(observed);
        Ok(symbol)
    }

    /// Breadth first, so that the budget goes to the nearest.
    fn add_callees(&mut self) -> Result<(), Error> {
        let mut pending: VecDeque<_> = self.units.iter().flat_map(|unit| self.callees(unit)).collect();
        while let Some(function) = pending.pop_front().filter(|_| self.size < BUDGET) {
            let instance = self.lazy.instance(function);
            if !self.considered.insert(function)
                || instance.code != Code::Body
                || instance.body.blocks.len() > MAX_BLOCKS
            {
                continue;
            }
            // One that is refused says so when it is called, if it ever is.
            let mut observed = match self.observed(function) {
                Err(Error::Refused(_) | Error::RefusedAt { .. }) => continue,
                other => other?,
            };
            let (source, is_busy) = (&observed.unit.function, observed.work >= LEAST_WORK);
            if source.usual_size() <= if is_busy || source.inlining == Inlining::Always { MEDIUM } else { SMALL } {
                pending.extend(self.callees(&observed.unit));
                observed.unit.function.linkage = Linkage::Internal;
                self.add(observed);
            }
        }
        Ok(())
    }

    /// A wish that another one calls needs no entry, and without one a tier can inline it and drop the original. If it has
    /// further callers, it will be wished for again. The wishes are the first units.
    fn choose_entries(&mut self, wish_count: usize) -> Vec<bool> {
        let positions: FxHashMap<_, _> = self.units.iter().map(|unit| &unit.function.symbol).zip(0..).collect();
        let direct_callees = |unit: &Unit| -> Vec<usize> {
            let calls = unit.function.usual_calls().filter(|(_, call)| matches!(call.callee, Callee::Direct(_)));
            calls.flat_map(|(_, call)| call.targets(1)).filter_map(|symbol| positions.get(symbol).copied()).collect()
        };
        let (callees, mut is_entry): (Vec<_>, _) =
            (self.units.iter().map(direct_callees).collect(), vec![true; wish_count]);
        for wish in 0..wish_count {
            let mut is_reached = vec![false; callees.len()];
            let mut pending: Vec<_> = (0..wish_count).filter(|&other| other != wish && is_entry[other]).collect();
            while let Some(unit) = pending.pop() {
                pending
                    .extend(callees[unit].iter().filter(|&&callee| !std::mem::replace(&mut is_reached[callee], true)));
            }
            is_entry[wish] = !is_reached[wish];
        }
        for (unit, _) in self.units.iter_mut().zip(&is_entry).filter(|(_, is_entry)| !**is_entry) {
            unit.function.linkage = Linkage::Internal;
        }
        is_entry
    }

    fn callees(&self, unit: &Unit) -> Vec<usize> {
        let symbols = unit.function.usual_calls().flat_map(|(_, call)| likely_targets(call));
        symbols.map(|symbol| self.lazy.numbers[symbol]).collect()
    }
}

/// All of a few, and of many those that it has gone to.
fn likely_targets(call: &Call) -> impl Iterator<Item = &Symbol> {
    let targets = call.targets(usize::MAX);
    let is_seen = |number: usize| call.counts.as_ref().is_some_and(|counts| counts[number] > 0);
    targets
        .iter()
        .enumerate()
        .filter(move |&(number, _)| targets.len() <= MAX_TARGETS || is_seen(number))
        .map(|it| it.1)
}
