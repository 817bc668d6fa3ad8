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
}

/// Checks are analysed before roots are placed, which hides that two uses are of one handle. Roots are placed while an
/// allocation is one safepoint and a store is one with its barrier. Exception edges go last, so that a target may
/// keep them. Every pass expects blocks in reverse postorder, and leaves them so.
const PASSES: [Pass; 8] = [
    Pass { name: "tidy", run: |unit| tidy::run(&mut unit.function), leaves: Stage::Abstract },
    Pass { name: "ssa", run: |unit| ssa::run(&mut unit.function, &unit.cells, &unit.copies), leaves: Stage::Abstract },
    Pass { name: "checks", run: checks::run, leaves: Stage::Abstract },
    Pass { name: "dead code", run: |unit| dead_code::run(&mut unit.function), leaves: Stage::Abstract },
    Pass {
        name: "polls",
        run: |unit| {
            if unit.has_polls {
                polls::run(&mut unit.function)
            }
        },
        leaves: Stage::Abstract,
    },
    Pass { name: "roots", run: |unit| roots::run(&mut unit.function, unit.options.roots), leaves: Stage::Abstract },
    Pass { name: "expand", run: |unit| expand::run(&mut unit.function), leaves: Stage::Expanded },
    Pass { name: "flag tests", run: |unit| flags::run(&mut unit.function, unit.has_flag), leaves: Stage::Finished },
];

pub(crate) fn run(units: &mut [Unit], verify: bool, timings: &Timings) -> Result<(), Error> {
    let blame = |pass, unit: &Unit, message| Error::internal(pass, &unit.function.symbol, message);
    for pass in &PASSES {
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
