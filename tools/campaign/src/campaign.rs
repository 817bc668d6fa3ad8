//! Tries the programs of a range of seeds in every configuration.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc;
use std::{fmt, io, panic, thread};

use crate::case::Case;
use crate::compiler::{Compiler, Configuration, Failure};
use crate::generate;
use crate::machine::Machine;

pub struct Campaign<'a> {
    pub compiler: &'a Compiler,
    pub seeds: Range<u64>,
    pub size: usize,
    /// Some of [`Configuration::NAMES`].
    pub configurations: Vec<String>,
    pub jobs: usize,
}

pub struct Trial {
    pub seed: u64,
    pub case: Case,
    pub failure: Option<Failure>,
}

#[derive(Default)]
pub struct Figures {
    pub programs: usize,
    pub lines: usize,
    /// Programs whose plain run ends normally.
    pub finished: usize,
    /// Runs that end in a panic or an uncaught exception.
    pub bad_endings: usize,
    pub failed_seeds: Vec<u64>,
}

impl Campaign<'_> {
    /// `report` gets the trials in the order of their seeds, so a campaign that is stopped can go on from the last.
    /// It says whether to go on.
    pub fn run(&self, mut report: impl FnMut(&Trial, &Figures) -> io::Result<bool>) -> io::Result<Figures> {
        let next_seed = &AtomicU64::new(self.seeds.start);
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            for _ in 0..self.jobs {
                let sender = sender.clone();
                let seeds = std::iter::repeat_with(|| next_seed.fetch_add(1, Ordering::Relaxed));
                let mut seeds = seeds.take_while(|&seed| seed < self.seeds.end);
                // A worker stops once nobody listens.
                scope.spawn(move || seeds.try_for_each(|seed| sender.send(self.trial(seed)).ok()));
            }
            drop(sender);
            let (mut figures, mut early) = (Figures::default(), BTreeMap::new());
            for trial in receiver {
                let trial = trial?;
                early.insert(trial.seed, trial);
                while let Some(trial) = early.remove(&(self.seeds.start + figures.programs as u64)) {
                    figures.count(&trial);
                    if !report(&trial, &figures)? {
                        return Ok(figures);
                    }
                }
            }
            Ok(figures)
        })
    }

    pub fn trial(&self, seed: u64) -> io::Result<Trial> {
        // A worker that just died would leave the campaign waiting for its seed.
        let size = self.size;
        let case = panic::catch_unwind(|| Case::complete(&generate::program(seed, size)));
        let case = case.map_err(|_| io::Error::other(format!("the generator has failed on seed {seed}")))?;
        let asked = Configuration::all(seed).filter(|it| self.configurations.iter().any(|name| name == it.name));
        let lacking = || io::Error::other("the target has none of these configurations");
        let configurations = match self.compiler.machine {
            Machine::Native => asked.collect(),
            other => vec![Configuration::one_for(other, asked, seed).ok_or_else(lacking)?],
        };
        let failure = configurations
            .into_iter()
            .map(|it| self.compiler.check(&case, &it))
            .find_map(Result::transpose)
            .transpose()?;
        Ok(Trial { seed, case, failure })
    }
}

impl Figures {
    fn count(&mut self, trial: &Trial) {
        self.programs += 1;
        self.lines += trial.case.source.lines().count();
        self.finished += usize::from(trial.case.runs[0].exit_code == 0);
        self.bad_endings += trial.case.runs.iter().filter(|run| run.exit_code != 0).count();
        self.failed_seeds.extend(trial.failure.as_ref().map(|_| trial.seed));
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { programs, lines, finished, bad_endings, failed_seeds } = self;
        let share = 100.0 * *finished as f64 / (*programs).max(1) as f64;
        write!(out, "{programs} programs, {lines} lines, {finished} run to the end ({share:.1}%), ")?;
        write!(out, "{bad_endings} panics and uncaught exceptions, {} failures", failed_seeds.len())
    }
}
