//! The processor and the level: which passes run, and what code comes out.

use std::sync::OnceLock;

use inkwell::OptimizationLevel;
use inkwell::module::Module;
use inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple};

use crate::{Error, Level, Options, STEADY_NATIVE, constructors, ffi};

const TRIPLE: &str = "x86_64-unknown-linux-gnu";

/// Twice LLVM's own: checks, barriers and allocations make our functions look larger than what usually runs of them.
const O3_INLINER_THRESHOLD: i32 = 500;

const OWN_ARGUMENTS: [&str; 2] = [
    // x86's back end would turn conditional moves in loops back into branches, on a guess that they are predictable.
    "-x86-cmov-converter=false",
    // The code table describes one section.
    "-profile-guided-section-prefix=false",
];

pub struct Machine {
    target: TargetMachine,
    level: Level,
    pub cpu: String,
    pub features: String,
}

impl Machine {
    pub fn new(options: &Options) -> Result<Self, Error> {
        start_llvm(&options.arguments)?;
        let (cpu, features) = match options.cpu.as_str() {
            "generic" => ("x86-64".into(), String::new()),
            name @ ("native" | STEADY_NATIVE) => {
                let features = TargetMachine::get_host_cpu_features().to_string();
                // Whatever builds on a feature goes with it.
                let dropped = if name == STEADY_NATIVE { ",-avx512f" } else { "" };
                (TargetMachine::get_host_cpu_name().to_string(), features + dropped)
            }
            name if ffi::is_x86_64_processor(name) => (name.into(), String::new()),
            name => return Err(Error::UnknownCpu(name.into())),
        };
        let effort = match options.level {
            Level::O0 => OptimizationLevel::None,
            Level::O1 => OptimizationLevel::Less,
            Level::O2 => OptimizationLevel::Default,
            Level::O3 => OptimizationLevel::Aggressive,
        };
        let triple = TargetTriple::create(TRIPLE);
        let target = Target::from_triple(&triple)
            .map_err(Error::internal)?
            .create_target_machine(&triple, &cpu, &features, effort, RelocMode::PIC, CodeModel::Small)
            .ok_or_else(|| Error::internal("there is no code generator for x86-64"))?;
        Ok(Self { target, level: options.level, cpu, features })
    }

    pub fn configure(&self, module: &Module) {
        module.set_triple(&self.target.get_triple());
        module.set_data_layout(&self.target.get_target_data().get_data_layout());
    }

    /// Runs one of LLVM's standard pipelines, tuned as clang tunes it.
    pub fn optimize(&self, module: &Module, pipeline: &str) -> Result<(), Error> {
        let tuning = ffi::Tuning {
            unrolls_and_vectorizes: self.level >= Level::O2,
            inliner_threshold: (self.level == Level::O3).then_some(O3_INLINER_THRESHOLD),
        };
        ffi::run_passes(module, &self.target, &format!("{pipeline}<{:?}>", self.level), &tuning)
            .map_err(Error::Internal)
    }

    /// Changes the module, which is good for nothing else afterwards.
    pub fn emit(&self, module: &Module, kind: FileType) -> Result<Vec<u8>, Error> {
        Ok(self.target.write_to_memory_buffer(module, kind).map_err(Error::internal)?.as_slice().to_vec())
    }
}

fn start_llvm(arguments: &[String]) -> Result<(), Error> {
    static STARTED: OnceLock<(Vec<String>, bool)> = OnceLock::new();
    let (first_arguments, are_accepted) = STARTED.get_or_init(|| {
        // SAFETY: every use of LLVM begins with this function, and waits here.
        unsafe { constructors::run() };
        let parts = InitializationConfig { asm_parser: false, disassembler: false, ..Default::default() };
        Target::initialize_x86(&parts);
        ffi::report_fatal_errors();
        let all: Vec<_> = OWN_ARGUMENTS.map(String::from).into_iter().chain(arguments.iter().cloned()).collect();
        // SAFETY: as above.
        (arguments.to_vec(), unsafe { ffi::set_options(&all) })
    });
    if first_arguments != arguments {
        Err(Error::ArgumentsChanged)
    } else if *are_accepted {
        Ok(())
    } else {
        Err(Error::BadArguments(arguments.to_vec()))
    }
}
