//! From a linked module to machine code, through one tier or through both.

use std::cell::Cell;
use std::fmt;

use larva_ir::Module;
use larva_lowering::{FunctionName, Options, Profiling, Scope, Timings, low};

use crate::error::Error;
use crate::mix::Choice;
use crate::output;
use crate::tier::{Form, Generator, Tier};

/// The time of LLVM's optimizer and register allocator is quadratic. It is seconds at this size of Low IR, with this many
/// calls outside cold blocks, or with a block of this length.
const LARGEST_OPTIMIZED: usize = 24_000;
const MOST_OPTIMIZED_CALLS: usize = 2_000;
const LONGEST_OPTIMIZED_BLOCK: usize = 6_000;

/// How a build makes its code.
#[derive(Debug)]
pub struct Route {
    pub main: Side,
    /// The side that takes the chosen functions from the main one.
    pub mix: Option<(Side, Choice)>,
    /// Never in a mix.
    pub profiling: Option<Profiling>,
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
        self.sides().zip(programs).map(|(side, program)| side.generator.generate(program, form, timings)).collect()
    }

    /// The same as objects for the linker, which takes any number of them.
    pub fn objects(&self, programs: Vec<low::Program>, timings: &Timings) -> Result<Vec<Vec<u8>>, Error> {
        let parts = self.sides().zip(programs).flat_map(|(side, program)| parts(&side.generator, program));
        parts.map(|(generator, program)| generator.generate(&program, Form::Object, timings)).collect()
    }

    fn sides(&self) -> impl Iterator<Item = &Side> {
        [&self.main].into_iter().chain(self.mix.as_ref().map(|(side, _)| side))
    }
}

fn can_be_optimized(function: &low::Function) -> bool {
    let usual = function.blocks.values().filter(|block| !block.is_cold).flat_map(|block| &block.instructions);
    function.size() <= LARGEST_OPTIMIZED
        && function.blocks.values().all(|block| block.instructions.len() <= LONGEST_OPTIMIZED_BLOCK)
        && usual.filter(|it| matches!(it.op, low::Op::Call(_))).count() <= MOST_OPTIMIZED_CALLS
}

/// Sets apart the functions that are too large to optimize. LLVM has one register allocator for a whole object.
fn parts(generator: &Generator, program: low::Program) -> Vec<(Generator, low::Program)> {
    let is_ordinary: Vec<_> = program.functions.iter().map(can_be_optimized).collect();
    if !matches!(generator.tier, Tier::Llvm { level: 1.. }) || !is_ordinary.contains(&false) {
        return vec![(generator.clone(), program)];
    }
    let roots = program.roots;
    let [mut huge, ordinary] = larva_lowering::split(program, &is_ordinary, roots);
    huge.name = format!("{}.huge", huge.name).into();
    for origin in huge.functions.iter().filter(|it| it.has_loop()).filter_map(|it| it.origin.as_ref()) {
        let low::Origin { name, file, line, .. } = origin;
        output::print_to_stderr(&format!("{file}({line},1): warning: `{name}` is too large to optimize: split it\n"));
    }
    vec![(Generator { tier: Tier::Llvm { level: 0 }, ..generator.clone() }, huge), (generator.clone(), ordinary)]
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.mix.as_ref().map(|(side, _)| side.generator.tier) {
            Some(Tier::Llvm { level }) => write!(f, "cranelift and llvm back ends, O{level}"),
            _ => self.main.generator.tier.fmt(f),
        }
    }
}
