//! Times, verifies and counts the runs of passes.

use std::cell::Cell;
use std::io::{self, Write};

use super::{Pass, Unit};
use crate::low::Function;
use crate::low::verify::{self, Stage};
use crate::{Error, Fault, Options, Timings, map_all};

pub(crate) struct Runner<'a> {
    pub(crate) timings: &'a Timings,
    verifies: bool,
    limit: Option<usize>,
    runs: Cell<usize>,
    is_serial: bool,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(options: Options, timings: &'a Timings) -> Self {
        Self { timings, verifies: options.verify, limit: options.pass_limit, runs: Cell::new(0), is_serial: false }
    }

    /// One that starts no thread.
    pub(crate) fn serial(options: Options, timings: &'a Timings) -> Self {
        Self { is_serial: true, ..Self::new(options, timings) }
    }

    /// Whether an optional pass may still run. Under a limit, it is announced as LLVM's `-opt-bisect-limit` does.
    pub(crate) fn allows(&self, pass: &str, function: &Function) -> bool {
        let Some(limit) = self.limit else { return true };
        let is_allowed = self.runs.get() < limit;
        if is_allowed {
            self.runs.set(self.runs.get() + 1);
            let name = function.origin.as_ref().map_or(&*function.symbol, |origin| &origin.name);
            // A closed stream is no reason to stop a build.
            let _ = writeln!(io::stderr(), "BISECT: running pass ({}) {pass} on {name}", self.runs.get());
        }
        is_allowed
    }

    /// For work that leaves abstract operations.
    pub(crate) fn on_function<T>(
        &self,
        pass: &'static str,
        function: &mut Function,
        work: impl FnOnce(&mut Function) -> T,
    ) -> Result<T, Error> {
        let symbol = function.symbol.clone();
        let result = Fault::in_function(|| symbol.to_string(), || work(function));
        check(self.verifies, pass, function, Stage::Abstract).map(|()| result)
    }

    pub(super) fn on_all(&self, passes: &[Pass], units: &mut [Unit]) -> Result<(), Error> {
        let verifies = self.verifies;
        for pass in passes {
            let count = units.iter().take_while(|it| !pass.is_optional || self.allows(pass.name, &it.function)).count();
            let run = |unit: &mut Unit| {
                let symbol = unit.function.symbol.clone();
                Fault::in_function(|| symbol.to_string(), || (pass.run)(unit));
                check(verifies, pass.name, &unit.function, pass.leaves)
            };
            self.timings.time(pass.name, || match self.is_serial {
                true => units[..count].iter_mut().try_for_each(run),
                false => map_all(&mut units[..count], run).map(drop),
            })?;
        }
        Ok(())
    }

    pub(super) fn verify_calls(&self, units: &[Unit]) -> Result<(), Error> {
        if !self.verifies {
            return Ok(());
        }
        let functions = units.iter().map(|unit| (&unit.function.symbol, &unit.function)).collect();
        units.iter().try_for_each(|Unit { function, .. }| {
            verify::calls(function, &functions)
                .map_err(|message| Error::internal("translate", &function.symbol, message))
        })
    }
}

fn check(verifies: bool, pass: &'static str, function: &Function, stage: Stage) -> Result<(), Error> {
    let verdict = if verifies { verify::function(function, stage) } else { Ok(()) };
    verdict.map_err(|message| Error::internal(pass, &function.symbol, message))
}
