//! The quick tier: Low IR to an object file through Cranelift.
//!
//! Every frame is precise. Functions are compiled apart, in parallel if there is enough work, and the output does not
//! depend on the number of threads.

mod debug;
mod function;
mod object_file;
mod target;
mod translate;
mod windows;

use std::cell::Cell;

use cranelift_codegen::Context;
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use larva_lowering::low::{Function, Program, Roots, Target};
use larva_lowering::{Fault, Timings};
use rayon::prelude::*;

/// A program with fewer instructions than this is compiled sooner than a pool of threads pays for itself.
const MIN_PARALLEL_INSTRUCTIONS: usize = 1000;

thread_local! {
    /// It keeps its memory from one function to the next. An exit handler that calls for code finds it gone.
    static CONTEXT: Cell<Option<Box<Context>>> = const { Cell::new(None) };
}

#[derive(Clone, Debug)]
pub struct Options {
    /// `generic` for the target's baseline, `native` for this machine, or the name of an x86-64 processor.
    pub cpu: String,
    /// Runs Cranelift's verifier.
    pub verify: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { cpu: "generic".into(), verify: false }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "unknown processor `{0}`: use `generic`; for x86-64 also `native`, or a name such as `x86-64-v3` or `znver4`"
    )]
    UnknownCpu(String),
    #[error("Cranelift knows no processor of this target by name, so `{0}` needs -O: use `generic`")]
    UnnamedCpu(String),
    #[error("the Cranelift tier passes exceptions only by the flag")]
    Unwinds,
    #[error("Cranelift cannot generate code for this target: {0}")]
    Target(String),
    #[error("the Cranelift tier needs precise roots")]
    ConservativeRoots,
    #[error("Cranelift cannot compile `{function}`: {message}")]
    Function { function: String, message: String },
    #[error("cannot write the object file: {0}")]
    Object(String),
}

/// The bytes of a relocatable object file.
pub fn compile(program: &Program, options: &Options, timings: &Timings) -> Result<Vec<u8>, Error> {
    let isa = target::isa(program.platform.target, options)?;
    let code =
        timings.time("machine code", || map_functions(program, &*isa, MIN_PARALLEL_INSTRUCTIONS, function::compile))?;
    timings.time("object file", || object_file::write(program, &*isa, &code))
}

/// Compiles many small programs for this machine, each on the thread that asks.
pub struct Compiler(OwnedTargetIsa);

impl Compiler {
    pub fn new(options: &Options) -> Result<Self, Error> {
        target::isa(Target::OWN, options).map(Self)
    }

    /// As [`compile`].
    pub fn compile(&self, program: &Program) -> Result<Vec<u8>, Error> {
        let code = map_functions(program, &*self.0, usize::MAX, function::compile)?;
        object_file::write(program, &*self.0, &code)
    }
}

/// Every function in Cranelift's IR.
pub fn clif(program: &Program, options: &Options, timings: &Timings) -> Result<String, Error> {
    timings.time("listing", || listing(program, options, function::clif))
}

/// Every function's machine instructions, as Cranelift prints them: for reading, not for an assembler.
pub fn assembly(program: &Program, options: &Options, timings: &Timings) -> Result<String, Error> {
    timings.time("listing", || listing(program, options, function::assembly))
}

type Work<'a, T> = fn(&'a Function, &dyn TargetIsa, &mut Context) -> Result<T, String>;

fn listing<'a>(program: &'a Program, options: &Options, work: Work<'a, String>) -> Result<String, Error> {
    Ok(map_functions(program, &*target::isa(program.platform.target, options)?, MIN_PARALLEL_INSTRUCTIONS, work)?
        .join("\n"))
}

/// The results are in the program's order, and so is the error if several functions fail.
fn map_functions<'a, T: Send>(
    program: &'a Program,
    isa: &dyn TargetIsa,
    min_parallel_instructions: usize,
    work: Work<'a, T>,
) -> Result<Vec<T>, Error> {
    if program.roots != Roots::Precise {
        return Err(Error::ConservativeRoots);
    } else if program.platform.unwinds {
        return Err(Error::Unwinds);
    }
    let attempt = |function: &'a Function| {
        let mut context = CONTEXT.try_with(Cell::take).ok().flatten().unwrap_or_else(|| Box::new(Context::new()));
        context.clear();
        let outcome = Fault::in_function(|| function.symbol.to_string(), || work(function, isa, &mut context));
        let _ = CONTEXT.try_with(|kept| kept.set(Some(context)));
        outcome.map_err(|message| Error::Function { function: function.symbol.to_string(), message })
    };
    let blocks = program.functions.iter().flat_map(|function| function.blocks.values());
    if blocks.map(|block| block.instructions.len()).sum::<usize>() < min_parallel_instructions {
        program.functions.iter().map(attempt).collect()
    } else {
        program.functions.par_iter().map(attempt).collect::<Vec<_>>().into_iter().collect()
    }
}
