//! Turns flags and environment variables into a plan for one build, or refuses them before any work is done.

use std::env;
use std::path::{Path, PathBuf};

use larva_lowering::low;

use crate::arguments::{Backend, Emit, Flags, Roots};
use crate::error::Error;
use crate::tier::{Form, Generator, Tier};

const DEFAULT_LEVEL: u8 = 3;

pub struct Plan {
    pub inputs: Vec<PathBuf>,
    /// The module's name.
    pub name: String,
    pub entry: Option<String>,
    pub lowering: larva_lowering::Options,
    pub generator: Generator,
    pub product: Product,
}

/// Where the pipeline stops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    LarvaIr,
    LowIr,
    Code(Form),
    Executable,
}

impl Plan {
    /// `default_backend` serves when no flag implies one.
    pub fn new(flags: &Flags, emit: Emit, default_backend: Backend) -> Result<Plan, Error> {
        if let Some(flag) = flags.unsupported.given() {
            return Err(Error::unsupported(format_args!("`{flag}`")));
        }
        let product = match emit {
            Emit::Exe => Product::Executable,
            Emit::Obj => Product::Code(Form::Object),
            Emit::Asm => Product::Code(Form::Assembly),
            Emit::Ll | Emit::Clif => Product::Code(Form::OwnIr),
            Emit::Ir => Product::LarvaIr,
            Emit::Low => Product::LowIr,
            Emit::Lvo => return Err(Error::unsupported("`--emit lvo`")),
        };
        let (tier, roots) = match (implied_backend(flags, emit)?.unwrap_or(default_backend), flags.roots) {
            (Backend::Cranelift, _) => (Tier::Cranelift, low::Roots::Precise),
            (Backend::Llvm, roots) => (
                Tier::Llvm { level: flags.level.unwrap_or(DEFAULT_LEVEL) },
                if roots == Some(Roots::Precise) { low::Roots::Precise } else { low::Roots::Conservative },
            ),
        };
        let Some(first_input) = flags.inputs.first() else {
            return Err(Error::Failed("no source files given (projects are not supported yet)".into()));
        };
        let verify = is_switched_on("LARVA_VERIFY");
        Ok(Plan {
            inputs: flags.inputs.clone(),
            name: module_name(flags.output.as_deref().filter(|path| !is_standard_output(path)).unwrap_or(first_input)),
            entry: flags.entry.clone(),
            lowering: larva_lowering::Options {
                scope: larva_lowering::Scope::Whole,
                roots,
                debug: tier == Tier::Cranelift,
                eliminate_bounds_checks: !flags.no_bce,
                always_polls: false,
                verify,
            },
            generator: Generator { tier, cpu: flags.cpu.clone(), verify },
            product,
        })
    }

    /// In the current folder, named after the first input.
    pub fn default_output(&self) -> PathBuf {
        let mut name = self.inputs[0].file_stem().unwrap_or_default().to_owned();
        name.push(match self.product {
            Product::LarvaIr => ".lir",
            Product::LowIr => ".low",
            Product::Code(Form::OwnIr) if self.generator.tier == Tier::Cranelift => ".clif",
            Product::Code(Form::OwnIr) => ".ll",
            Product::Code(Form::Assembly) => ".s",
            Product::Code(Form::Object) => ".o",
            Product::Executable => "",
        });
        name.into()
    }
}

/// Several flags make sense for one code generator only. They choose it, and must agree.
fn implied_backend(flags: &Flags, emit: Emit) -> Result<Option<Backend>, Error> {
    let first = |choices: &[(bool, &'static str)]| choices.iter().find_map(|&(given, flag)| given.then_some(flag));
    let cranelift = first(&[
        (flags.debug, "--debug"),
        (flags.backend == Some(Backend::Cranelift), "--backend cranelift"),
        (emit == Emit::Clif, "--emit clif"),
    ]);
    let llvm = first(&[
        (flags.level.is_some(), "-O"),
        (flags.backend == Some(Backend::Llvm), "--backend llvm"),
        (flags.roots == Some(Roots::Conservative), "--roots conservative"),
        (emit == Emit::Ll, "--emit ll"),
    ]);
    match (cranelift, llvm) {
        (Some(cranelift), Some(llvm)) => {
            Err(Error::Usage(format!("`{cranelift}` is for Cranelift and `{llvm}` is for LLVM: give only one of them")))
        }
        (Some(_), None) => Ok(Some(Backend::Cranelift)),
        (None, llvm) => Ok(llvm.map(|_| Backend::Llvm)),
    }
}

pub fn module_name(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn is_standard_output(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// A switch in the environment is on unless it is unset, empty or `0`.
pub fn is_switched_on(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}
