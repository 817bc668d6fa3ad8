//! Hands Low IR to one of the two code generators. No other file knows whether LLVM is built in.

use std::fmt;
use std::path::PathBuf;

use larva_lowering::{Fault, Optimizations, Timings, low};

use crate::error::Error;

const CRANELIFT: &str = "native (cranelift)";
pub const LLVM: &str = "native (llvm)";
pub const HAS_LLVM: bool = cfg!(feature = "llvm");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    Cranelift,
    Llvm { level: u8 },
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Tier::Cranelift => write!(f, "cranelift back end"),
            Tier::Llvm { level } => write!(f, "llvm back end, O{level}"),
        }
    }
}

/// What a code generator can produce.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// The generator's own IR, as text.
    OwnIr,
    Assembly,
    Object,
}

#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "llvm"), expect(dead_code, reason = "some settings are LLVM's alone"))]
pub struct Generator {
    pub tier: Tier,
    pub cpu: String,
    /// Nobody has asked for that processor: it is this machine, less what may make code slower.
    pub is_cpu_implied: bool,
    pub verify: bool,
    pub polly: Option<Polly>,
    /// For LLVM, each with its `+` or `-`.
    pub features: Vec<String>,
}

/// With either path, Polly runs in an outside `opt`.
#[derive(Clone, Debug)]
pub struct Polly {
    pub opt: Option<PathBuf>,
    pub plugin: Option<PathBuf>,
}

impl Polly {
    pub fn is_outside(&self) -> bool {
        self.opt.is_some() || self.plugin.is_some()
    }
}

impl Generator {
    pub fn new(tier: Tier, cpu: &str, verify: bool) -> Self {
        Self { tier, cpu: cpu.into(), is_cpu_implied: false, verify, polly: None, features: Vec::new() }
    }

    pub fn generate(&self, program: &low::Program, form: Form, timings: &Timings) -> Result<Vec<u8>, Error> {
        match self.tier {
            Tier::Cranelift => timings.time(CRANELIFT, || self.cranelift(program, form, timings)),
            Tier::Llvm { .. } => timings.time(LLVM, || self.llvm(program, form, timings)),
        }
    }

    fn cranelift(&self, program: &low::Program, form: Form, timings: &Timings) -> Result<Vec<u8>, Error> {
        let options = self.cranelift_options();
        let bytes = match form {
            Form::OwnIr => larva_cranelift::clif(program, &options, timings).map(String::into_bytes),
            Form::Assembly => larva_cranelift::assembly(program, &options, timings).map(String::into_bytes),
            Form::Object => larva_cranelift::compile(program, &options, timings),
        };
        bytes.map_err(cranelift_error)
    }

    fn cranelift_options(&self) -> larva_cranelift::Options {
        larva_cranelift::Options { cpu: self.cpu.clone(), verify: self.verify }
    }

    /// For the same processor.
    pub fn quick_compiler(&self) -> Result<QuickCompiler, Error> {
        larva_cranelift::Compiler::new(&self.cranelift_options()).map(QuickCompiler).map_err(cranelift_error)
    }

    fn level(&self) -> u8 {
        if let Tier::Llvm { level } = self.tier { level } else { 0 }
    }
}

/// Cranelift, for many small programs.
pub struct QuickCompiler(larva_cranelift::Compiler);

impl QuickCompiler {
    pub fn compile(&self, program: &low::Program) -> Result<Vec<u8>, Error> {
        Fault::in_pass(CRANELIFT, || self.0.compile(program)).map_err(cranelift_error)
    }
}

fn cranelift_error(error: larva_cranelift::Error) -> Error {
    match error {
        larva_cranelift::Error::UnknownCpu(_) | larva_cranelift::Error::UnnamedCpu(_) => {
            Error::UnknownCpu(error.to_string())
        }
        larva_cranelift::Error::Target(_) => Error::Failed(error.to_string()),
        larva_cranelift::Error::Function { function, message } => Error::internal(CRANELIFT, Some(function), message),
        _ => Error::internal(CRANELIFT, None, error.to_string()),
    }
}

/// What LLVM has compiled in this process, for `LARVA_DUMP`.
#[cfg(feature = "llvm")]
static DUMP: larva_llvm::Dump = larva_llvm::Dump::new();

#[cfg(feature = "llvm")]
impl Generator {
    pub fn llvm(&self, program: &low::Program, form: Form, timings: &Timings) -> Result<Vec<u8>, Error> {
        let options = self.llvm_options();
        let bytes = match form {
            Form::OwnIr => larva_llvm::ir(program, &options, timings).map(String::into_bytes),
            Form::Assembly => larva_llvm::assembly(program, &options, timings).map(String::into_bytes),
            Form::Object => larva_llvm::compile(program, &options, timings),
        };
        bytes.map_err(Self::llvm_error)
    }

    /// Does now what LLVM would do at its first use. That use reports whatever goes wrong.
    pub fn warm_up(&self) {
        let _ = larva_llvm::start(&self.llvm_options());
    }

    /// Writes all that has been compiled since the last call, if `LARVA_DUMP` asks for it.
    pub fn write_dump(&self, name: &str, target: low::Target) -> Result<(), Error> {
        let Some(folder) = Self::dump_folder().filter(|_| self.tier != Tier::Cranelift) else { return Ok(()) };
        DUMP.write(folder.as_ref(), name, target, &self.llvm_options()).map_err(Self::llvm_error)
    }

    fn dump_folder() -> Option<std::ffi::OsString> {
        std::env::var_os("LARVA_DUMP").filter(|folder| !folder.is_empty())
    }

    fn llvm_options(&self) -> larva_llvm::Options {
        use larva_llvm::Level;

        let arguments = std::env::var("LARVA_LLVM_ARGS").unwrap_or_default();
        larva_llvm::Options {
            level: [Level::O0, Level::O1, Level::O2, Level::O3][usize::from(self.level())],
            cpu: if self.is_cpu_implied { larva_llvm::STEADY_NATIVE.into() } else { self.cpu.clone() },
            verify: self.verify,
            features: self.features.clone(),
            polly: self.polly.clone().map(|polly| match polly.is_outside() {
                true => larva_llvm::Polly::Outside { opt: polly.opt.unwrap_or("opt".into()), plugin: polly.plugin },
                false => larva_llvm::Polly::InProcess,
            }),
            dump: Self::dump_folder().map(|_| &DUMP),
            arguments: arguments.split_whitespace().map(Into::into).collect(),
        }
    }

    fn llvm_error(error: larva_llvm::Error) -> Error {
        match error {
            larva_llvm::Error::UnknownCpu(_) => Error::UnknownCpu(error.to_string()),
            larva_llvm::Error::UnknownFeature(_) => Error::Usage(format!("LARVA_WASM_FEATURES: {error}")),
            larva_llvm::Error::Symbol { symbol, message } => Error::internal(LLVM, Some(symbol), message),
            larva_llvm::Error::Internal(message) => Error::internal(LLVM, None, message),
            _ => Error::Failed(error.to_string()),
        }
    }
}

#[cfg(not(feature = "llvm"))]
impl Generator {
    pub fn llvm(&self, _: &low::Program, _: Form, _: &Timings) -> Result<Vec<u8>, Error> {
        Err(Error::Failed(format!(
            "-O{} needs LLVM 22, and this larva was built without it: use --debug, or build larva with its `llvm` feature",
            self.level()
        )))
    }

    pub fn warm_up(&self) {}

    pub fn write_dump(&self, _: &str, _: low::Target) -> Result<(), Error> {
        Ok(())
    }
}

impl Tier {
    pub fn optimizations(self) -> Optimizations {
        match self {
            Tier::Cranelift => Optimizations::NONE,
            Tier::Llvm { level } => Optimizations::at_level(level),
        }
    }
}
