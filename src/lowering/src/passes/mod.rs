//! The passes that take a translated function to finished Low IR.

mod cells;
mod checks;
mod counts;
pub(crate) mod dead_code;
mod expand;
mod flags;
pub(crate) mod graph;
pub(crate) mod liveness;
mod polls;
mod ranges;
mod roots;
mod runner;
mod sharing;
pub(crate) mod ssa;
pub(crate) mod tidy;

use larva_ir::Table;
use rustc_hash::FxHashMap;

pub(crate) use self::runner::Runner;
use crate::effects::Summary;
use crate::low::verify::Stage;
use crate::low::{BoundsChecks, CellId, Data, Function, SlotId, ValueType};
use crate::optimize::Optimizer;
use crate::{Error, Optimizations, Options};

/// The slot and offset at which a debugger finds a cell, in code that is made for an optimizer. That drops the slot,
/// and can follow the variable across a join only if it is stored again there.
pub(crate) type Copies = FxHashMap<CellId, (SlotId, u32)>;

/// A function between passes.
#[derive(Clone)]
pub(crate) struct Unit {
    pub(crate) function: Function,
    pub(crate) cells: Table<CellId, ValueType>,
    pub(crate) copies: Copies,
    /// The slots of the locals whose address the program takes.
    pub(crate) lent_slots: Vec<SlotId>,
    pub(crate) options: Options,
    pub(crate) has_polls: bool,
    pub(crate) has_finalizers: bool,
    /// Its program retains or releases.
    pub(crate) has_counts: bool,
    /// It will return the exception flag.
    pub(crate) has_flag: bool,
    pub(crate) summary: Summary,
    /// It goes to the second program of a mix.
    pub(crate) is_second: bool,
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

const TO_SSA: [Pass; 2] = [
    Pass::required("tidy", |unit| tidy::run(&mut unit.function), Stage::Abstract),
    Pass::required("ssa", |unit| ssa::run(&mut unit.function, &unit.cells, &unit.copies), Stage::Abstract),
];

const COUNTS: [Pass; 1] = [Pass::optional("counts", counts::run)];

const CHECKS: [Pass; 1] = [Pass::optional("checks", checks::run)];

/// Checks are analysed before roots are placed, which hides that two uses are of one handle. Roots are placed while an
/// allocation is one safepoint and a store is one with its barrier. Exception edges go last, so that a target may
/// keep them.
const TO_EXPANDED: [Pass; 5] = [
    Pass::optional("dead code", |unit| dead_code::run(&mut unit.function)),
    Pass::required(
        "polls",
        |unit| {
            if unit.has_polls {
                polls::run(
                    &mut unit.function,
                    unit.options.optimizations != Optimizations::NONE && !unit.options.has_opaque_polls,
                )
            }
        },
        Stage::Abstract,
    ),
    Pass::required("roots", |unit| roots::run(&mut unit.function, unit.options), Stage::Abstract),
    Pass::required("expand", |unit| expand::run(&mut unit.function, unit.options, unit.has_polls), Stage::Expanded),
    Pass::required(
        "sharing",
        |unit| {
            if unit.has_polls {
                sharing::run(&mut unit.function)
            }
        },
        Stage::Expanded,
    ),
];

const FLAG_TESTS: [Pass; 1] =
    [Pass::required("flag tests", |unit| flags::run(&mut unit.function, unit.has_flag), Stage::Finished)];

pub(crate) fn to_ssa(units: &mut [Unit], runner: &Runner<'_>) -> Result<(), Error> {
    runner.on_all(&TO_SSA, units)
}

/// Every pass expects blocks in reverse postorder, and leaves them so.
pub(crate) fn finish(mut units: Vec<Unit>, data: &[Data], runner: &Runner<'_>) -> Result<Vec<Unit>, Error> {
    let optimizes = units.iter().any(|unit| unit.options.optimizations != Optimizations::NONE);
    // The first run leaves less to inline, and the second finds the pairs that inlining has brought together.
    let has_counts = units.iter().any(|unit| unit.has_counts);
    if has_counts {
        runner.on_all(&COUNTS, &mut units)?;
    }
    if optimizes {
        units = Optimizer::new(units, data, runner).resolve_calls()?;
    }
    if units.iter().any(|unit| unit.options.inlines_accessors) {
        units = runner.timings.time("accessors", || Optimizer::new(units, data, runner).inline_accessors())?;
    }
    if has_counts {
        runner.on_all(&COUNTS, &mut units)?;
    }
    runner.on_all(&CHECKS, &mut units)?;
    if optimizes {
        units = Optimizer::new(units, data, runner).finish()?;
    }
    runner.on_all(&TO_EXPANDED, &mut units)?;
    if !units.iter().any(|unit| unit.options.platform.unwinds) {
        runner.on_all(&FLAG_TESTS, &mut units)?;
    }
    runner.verify_calls(&units)?;
    Ok(units)
}
