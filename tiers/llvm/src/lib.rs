//! The optimizing tier: Low IR to an object file through LLVM.
//!
//! The optimizer is told what Low IR promises and nothing more. In particular it never assumes that a loop or a
//! recursion ends, never reorders float operations, and keeps a frame and a source line for every call.

mod attributes;
mod builder;
mod constructors;
mod debug;
mod dump;
mod ffi;
mod import;
mod linked_frames;
mod object_file;
mod polly;
mod roots;
mod target;
mod translate;

use std::path::PathBuf;

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::targets::FileType;
use larva_abi::target::Format;
use larva_lowering::Timings;
use larva_lowering::low::{NEST_MARK, Program, Target};

pub use crate::dump::Dump;
pub use crate::polly::Polly;
use crate::target::Machine;

/// This machine without AVX-512. Its masks make some scalar loops half as slow again, and its code takes longer to make.
pub const STEADY_NATIVE: &str = "native without AVX-512";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    O0,
    O1,
    O2,
    #[default]
    O3,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub level: Level,
    /// `generic` for the target's baseline, `native` for this machine, [`STEADY_NATIVE`], or LLVM's name for a processor.
    pub cpu: String,
    /// Each is `+` or `-` and LLVM's name for something that the processor has.
    pub features: Vec<String>,
    /// It needs `O2` or `O3`.
    pub polly: Option<Polly>,
    /// Runs LLVM's verifier before and after optimizing.
    pub verify: bool,
    /// Gets the optimized code.
    pub dump: Option<&'static Dump>,
    /// Options of LLVM's own, as `opt` takes them. They hold for the whole process, so it can use only one list.
    pub arguments: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            level: Level::default(),
            cpu: "generic".into(),
            features: Vec::new(),
            polly: None,
            verify: false,
            dump: None,
            arguments: Vec::new(),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "unknown processor `{0}`: use `generic`; for x86-64 also `native`, or a name such as `x86-64-v3` or `znver4`; for ARM, one such as `neoverse-n1`"
    )]
    UnknownCpu(String),
    #[error("unknown feature `{0}`: use `+` or `-` and a name such as `simd128`")]
    UnknownFeature(String),
    #[error("LLVM does not accept the arguments `{}`", .0.join(" "))]
    BadArguments(Vec<String>),
    #[error("LLVM's arguments cannot change once it has started")]
    ArgumentsChanged,
    #[error("{}: {problem}", program.display())]
    Opt { program: PathBuf, problem: String },
    #[error("cannot write {}: {cause}", path.display())]
    Dump { path: PathBuf, cause: std::io::Error },
    #[error("LLVM cannot compile `{symbol}`: {message}")]
    Symbol { symbol: String, message: String },
    #[error("{0}")]
    Internal(String),
}

impl Error {
    fn internal(cause: impl ToString) -> Self {
        Self::Internal(cause.to_string())
    }
}

impl From<gimli::Error> for Error {
    fn from(cause: gimli::Error) -> Self {
        Self::Internal(format!("its DWARF cannot be read: {cause}"))
    }
}

/// Every other function does this by itself.
pub fn start(options: &Options) -> Result<(), Error> {
    Machine::new(Target::OWN, options).map(drop)
}

/// The bytes of a relocatable object file.
pub fn compile(program: &Program, options: &Options, timings: &Timings) -> Result<Vec<u8>, Error> {
    with_optimized(program, options, timings, |module, machine| {
        if program.platform.target.format == Format::Wasm {
            return timings.time("machine code", || machine.emit(module, FileType::Object));
        }
        let root_counts = roots::counts(module)?;
        let object = timings.time("machine code", || machine.emit(module, FileType::Object))?;
        timings.time("code table", || object_file::finish(&object, program, &root_counts))
    })
}

/// The optimized program in LLVM's IR.
pub fn ir(program: &Program, options: &Options, timings: &Timings) -> Result<String, Error> {
    with_optimized(program, options, timings, |module, _| Ok(without_lines(module).to_string()))
}

/// The program's assembly. It lacks the code table and DWARF, which are made from the finished machine code.
pub fn assembly(program: &Program, options: &Options, timings: &Timings) -> Result<String, Error> {
    with_optimized(program, options, timings, |module, machine| {
        let text = timings.time("machine code", || machine.emit(&without_lines(module), FileType::Assembly))?;
        Ok(String::from_utf8_lossy(&text).into_owned())
    })
}

fn with_optimized<T>(
    program: &Program,
    options: &Options,
    timings: &Timings,
    output: impl FnOnce(&Module, &Machine) -> Result<T, Error>,
) -> Result<T, Error> {
    let machine = Machine::new(program.platform.target, options)?;
    let context = Context::create();
    let (module, frames) = timings.time("translate", || translate::program(&context, program, &machine))?;
    let verify = |module: &Module| if options.verify { module.verify().map_err(Error::internal) } else { Ok(()) };
    verify(&module)?;
    let module = timings.time("optimize", || {
        // Roots are settled between the two halves of the pipeline: after all inlining, and before vectorizing.
        let rest = if frames.is_empty() { "default" } else { "thinlto" };
        if !frames.is_empty() {
            machine.optimize(&module, "thinlto-pre-link")?;
            frames.settle(&module, program.platform.target)?;
        }
        match &options.polly {
            Some(Polly::Outside { opt, plugin }) => {
                polly::run_outside(&context, &module, (opt, plugin.as_deref()), machine.opt_arguments(rest))
            }
            Some(Polly::InProcess) if program.functions.iter().any(|it| it.symbol.contains(NEST_MARK)) => {
                machine.optimize_with_polly(&module, rest).map(|()| module)
            }
            _ => machine.optimize(&module, rest).map(|()| module),
        }
    })?;
    verify(&module)?;
    if let Some(dump) = &options.dump {
        timings.time("dump", || dump.add(&without_lines(&module)));
    }
    output(&module, &machine)
}

/// A copy for a listing, most of which would otherwise be debug information.
fn without_lines<'ctx>(module: &Module<'ctx>) -> Module<'ctx> {
    let copy = module.clone();
    copy.strip_debug_info();
    copy
}
