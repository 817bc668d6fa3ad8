//! The quick tier: Low IR to an x86-64 ELF object through Cranelift.
//!
//! Every frame is precise. Functions are compiled apart, in parallel if there is enough work, and the output does not
//! depend on the number of threads.

mod debug;
mod function;
mod object_file;
mod target;
mod translate;

use std::cell::RefCell;

use cranelift_codegen::Context;
use cranelift_codegen::isa::TargetIsa;
use larva_lowering::low::{Function, Program, Roots};
use larva_lowering::{Fault, Timings};
use rayon::prelude::*;

/// A program with fewer instructions than this is compiled sooner than a pool of threads pays for itself.
const MIN_PARALLEL_INSTRUCTIONS: usize = 1000;

thread_local! {
    /// It keeps its memory from one function to the next.
    static CONTEXT: RefCell<Context> = RefCell::new(Context::new());
}

#[derive(Clone, Debug)]
pub struct Options {
    /// `generic` for baseline x86-64, `native` for this machine, or the name of a processor.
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
    #[error("unknown processor `{0}`: use `generic`, `native`, or a name such as `x86-64-v3` or `znver4`")]
    UnknownCpu(String),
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
    let isa = target::isa(options)?;
    let code = timings.time("machine code", || map_functions(program, &*isa, function::compile))?;
    timings.time("object file", || object_file::write(program, &*isa, &code))
}

/// Every function in Cranelift's IR.
pub fn clif(program: &Program, options: &Options, timings: &Timings) -> Result<String, Error> {
    timings.time("listing", || Ok(map_functions(program, &*target::isa(options)?, function::clif)?.join("\n")))
}

/// Every function's machine instructions, as Cranelift prints them: for reading, not for an assembler.
pub fn assembly(program: &Program, options: &Options, timings: &Timings) -> Result<String, Error> {
    timings.time("listing", || Ok(map_functions(program, &*target::isa(options)?, function::assembly)?.join("\n")))
}

/// The results are in the program's order, and so is the error if several functions fail.
fn map_functions<'a, T: Send>(
    program: &'a Program,
    isa: &dyn TargetIsa,
    work: fn(&'a Function, &dyn TargetIsa, &mut Context) -> Result<T, String>,
) -> Result<Vec<T>, Error> {
    if program.roots != Roots::Precise {
        return Err(Error::ConservativeRoots);
    }
    let attempt = |function: &'a Function| {
        CONTEXT.with_borrow_mut(|context| {
            context.clear();
            Fault::in_function(|| function.symbol.to_string(), || work(function, isa, context))
                .map_err(|message| Error::Function { function: function.symbol.to_string(), message })
        })
    };
    let blocks = program.functions.iter().flat_map(|function| function.blocks.values());
    if blocks.map(|block| block.instructions.len()).sum::<usize>() < MIN_PARALLEL_INSTRUCTIONS {
        program.functions.iter().map(attempt).collect()
    } else {
        program.functions.par_iter().map(attempt).collect::<Vec<_>>().into_iter().collect()
    }
}
