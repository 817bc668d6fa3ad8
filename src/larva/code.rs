//! From a linked module to machine code, through one tier or through both.

use std::cell::Cell;
use std::fmt;

use larva_abi::target::Format;
use larva_ir::Module;
use larva_lowering::{FunctionName, Options, Profiling, Scope, Timings, low};

use crate::cache::Cache;
use crate::error::Error;
use crate::mix::Choice;
use crate::tier::{Form, Generator, Tier};
use crate::{output, partitions};

/// How a build makes its code.
#[derive(Debug)]
pub struct Route {
    pub main: Side,
    /// The side that takes the chosen functions from the main one.
    pub mix: Option<(Side, Choice)>,
    /// Never in a mix.
    pub profiling: Option<Profiling>,
    /// How many pieces `LARVA_SPLIT` asks for.
    pub split: Option<usize>,
}

/// A code generator, and the lowering that it needs.
#[derive(Debug)]
pub struct Side {
    pub lowering: Options,
    pub generator: Generator,
}

impl Route {
    pub fn scope(&self) -> Scope {
        self.main.lowering.scope
    }

    pub fn target(&self) -> low::Target {
        self.main.lowering.platform.target
    }

    /// One program for each side.
    pub fn lower(&self, module: &Module, timings: &Timings) -> Result<Vec<low::Program>, Error> {
        let programs = timings.time("lowering", || match &self.mix {
            None => {
                let program =
                    larva_lowering::lower_with_profile(module, self.main.lowering, self.profiling.as_ref(), timings)?;
                if let count @ 1.. = program.unprofiled_functions {
                    let problem = "they have changed or are new, so record it again";
                    output::print_to_stderr(&format!(
                        "larva: warning: the profile lacks {count} function(s): {problem}\n"
                    ));
                }
                Ok::<_, larva_lowering::Error>(vec![program])
            }
            Some((side, choice)) => {
                let is_any_chosen = Cell::new(false);
                let is_chosen = |function: FunctionName<'_>| {
                    let is_chosen = choice.has(function);
                    is_any_chosen.set(is_any_chosen.get() || is_chosen);
                    is_chosen
                };
                let options = [self.main.lowering, side.lowering];
                let programs = larva_lowering::lower_mixed(module, options, &is_chosen, timings)?;
                if !is_any_chosen.get() && !choice.patterns.is_empty() {
                    output::print_to_stderr("larva: warning: no function matches `--optimize`\n");
                }
                Ok(programs.into())
            }
        });
        Ok(programs?)
    }

    /// The code of each program that [`Self::lower`] gave.
    pub fn generate(&self, programs: &[low::Program], form: Form, timings: &Timings) -> Result<Vec<Vec<u8>>, Error> {
        let code = self.sides().zip(programs).map(|(side, it)| side.generator.generate(it, form, timings));
        let code = code.collect::<Result<_, _>>()?;
        self.write_dump(&programs[0].name).map(|()| code)
    }

    /// The same as objects for the linker, which takes any number of them.
    pub fn objects(
        &self,
        programs: Vec<low::Program>,
        cache: &Cache,
        timings: &Timings,
    ) -> Result<Vec<Vec<u8>>, Error> {
        let (name, mut objects) = (programs[0].name.clone(), Vec::new());
        for (Side { generator, .. }, program) in self.sides().zip(programs) {
            match generator.tier {
                // There a function that another object has must be declared with its signature.
                Tier::Llvm { .. } if self.target().format != Format::Wasm => {
                    objects.extend(partitions::objects(generator, program, self.split, cache, timings)?)
                }
                _ => objects.push(generator.generate(&program, Form::Object, timings)?),
            }
        }
        self.write_dump(&name).map(|()| objects)
    }

    /// What a summary says after the level.
    pub fn additions(&self) -> &'static str {
        if self.sides().any(|side| side.generator.polly.is_some()) { " + Polly" } else { "" }
    }

    fn write_dump(&self, name: &str) -> Result<(), Error> {
        self.sides().try_for_each(|side| side.generator.write_dump(name, self.target()))
    }

    fn sides(&self) -> impl Iterator<Item = &Side> {
        [&self.main].into_iter().chain(self.mix.as_ref().map(|(side, _)| side))
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.mix.as_ref().map(|(side, _)| side.generator.tier) {
            Some(Tier::Llvm { level }) => write!(f, "cranelift and llvm back ends, O{level}"),
            _ => self.main.generator.tier.fmt(f),
        }?;
        f.write_str(self.additions())?;
        if self.target() == low::Target::OWN { Ok(()) } else { write!(f, ", {}", self.target().name) }
    }
}
