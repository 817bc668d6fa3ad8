//! The passes that take a translated function to finished Low IR. One loop times and verifies them all.

mod checks;
mod dead_code;
mod expand;
mod flags;
pub(crate) mod graph;
pub(crate) mod liveness;
mod polls;
mod ranges;
mod roots;
mod ssa;
mod tidy;

use std::io::{self, Write};

use larva_ir::Table;
use rustc_hash::FxHashMap;

use crate::low::verify::{self, Stage};
use crate::low::{BoundsChecks, CellId, Function, SlotId, ValueType};
use crate::{Error, Fault, Options, Timings, map_all};

/// The slot and offset at which a debugger finds a cell, in code that is made for an optimizer. That drops the slot,
/// and can follow the variable across a join only if it is stored again there.
pub(crate) type Copies = FxHashMap<CellId, (SlotId, u32)>;

/// A function between passes.
pub(crate) struct Unit {
    pub(crate) function: Function,
    pub(crate) cells: Table<CellId, ValueType>,
    pub(crate) copies: Copies,
    pub(crate) options: Options,
    pub(crate) has_polls: bool,
    /// It will return the exception flag.
    pub(crate) has_flag: bool,
    pub(crate) bounds_checks: BoundsChecks,
}

struct Pass {
    name: &'static str,
    run: fn(&mut Unit),
    leaves: Stage,
    /// The code is right without it.
    is_optional: bool,
}

impl Pass {
    const fn required(name: &'static str, run: fn(&mut Unit), leaves: Stage) -> Self {
        Self { name, run, leaves, is_optional: false }
    }

    const fn optional(name: &'static str, run: fn(&mut Unit)) -> Self {
        Self { name, run, leaves: Stage::Abstract, is_optional: true }
    }
}

/// Checks are analysed before roots are placed, which hides that two uses are of one handle. Roots are placed while an
/// allocation is one safepoint and a store is one with its barrier. Exception edges go last, so that a target may
/// keep them. Every pass expects blocks in reverse postorder, and leaves them so.
const PASSES: [Pass; 8] = [
    Pass::required("tidy", |unit| tidy::run(&mut unit.function), Stage::Abstract),
    Pass::required("ssa", |unit| ssa::run(&mut unit.function, &unit.cells, &unit.copies), Stage::Abstract),
    Pass::optional("checks", checks::run),
    Pass::optional("dead code", |unit| dead_code::run(&mut unit.function)),
    Pass::required(
        "polls",
        |unit| {
            if unit.has_polls {
                polls::run(&mut unit.function)
            }
        },
        Stage::Abstract,
    ),
    Pass::required("roots", |unit| roots::run(&mut unit.function, unit.options.roots), Stage::Abstract),
    Pass::required("expand", |unit| expand::run(&mut unit.function), Stage::Expanded),
    Pass::required("flag tests", |unit| flags::run(&mut unit.function, unit.has_flag), Stage::Finished),
];

pub(crate) fn run(units: &mut [Unit], verify: bool, timings: &Timings) -> Result<(), Error> {
    let blame = |pass, unit: &Unit, message| Error::internal(pass, &unit.function.symbol, message);
    let (limit, mut runs) = (units.first().and_then(|unit| unit.options.pass_limit), 0);
    for pass in &PASSES {
        let units = match limit {
            Some(limit) if pass.is_optional => within_limit(pass, units, &mut runs, limit),
            _ => &mut *units,
        };
        timings.time(pass.name, || {
            map_all(units, |unit| {
                let symbol = unit.function.symbol.clone();
                Fault::in_function(|| symbol.to_string(), || (pass.run)(unit));
                if !verify {
                    return Ok(());
                }
                verify::function(&unit.function, pass.leaves).map_err(|message| blame(pass.name, unit, message))
            })
        })?;
    }
    if verify {
        let functions = units.iter().map(|unit| (&unit.function.symbol, &unit.function)).collect();
        for unit in &*units {
            verify::calls(&unit.function, &functions).map_err(|message| blame("translate", unit, message))?;
        }
    }
    Ok(())
}

/// The units that an optional pass may still work on. It announces them as LLVM's `-opt-bisect-limit` does.
fn within_limit<'u>(pass: &Pass, units: &'u mut [Unit], runs: &mut usize, limit: usize) -> &'u mut [Unit] {
    let count = units.len().min(limit - *runs);
    for Unit { function, .. } in &units[..count] {
        *runs += 1;
        let name = function.origin.as_ref().map_or(&*function.symbol, |origin| &origin.name);
        // A closed stream is no reason to stop a build.
        let _ = writeln!(io::stderr(), "BISECT: running pass ({runs}) {} on {name}", pass.name);
    }
    &mut units[..count]
}
