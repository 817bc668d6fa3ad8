//! The processor and the level: which passes run, and what code comes out.

use std::sync::OnceLock;

use inkwell::OptimizationLevel;
use inkwell::module::Module;
use inkwell::targets::{
    CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetMachineOptions, TargetTriple,
};
use larva_abi::target::{Format, Processor};
use larva_lowering::low;

use crate::{Error, Level, Options, STEADY_NATIVE, constructors, ffi, polly};

/// Twice LLVM's own: checks, barriers and allocations make our functions look larger than what usually runs of them.
const O3_INLINER_THRESHOLD: i32 = 500;

const OWN_ARGUMENTS: [&str; 2] = [
    // x86's back end would turn conditional moves in loops back into branches, on a guess that they are predictable.
    "-x86-cmov-converter=false",
    // The code table describes one section.
    "-profile-guided-section-prefix=false",
];

const WASM_ARGUMENTS: [&str; 2] = [
    // The quick selector makes invalid code of an index of 64 bits.
    "-fast-isel=false",
    // Strength reduction forgets that an address does not wrap, and a load then cannot carry its offset. The engine does its own.
    "-disable-lsr",
];

/// Beyond what LLVM assumes of every engine. Each browser has had it since 2023.
const WASM_FEATURES: &str = "+simd128";

pub struct Machine {
    target: TargetMachine,
    level: Level,
    pub cpu: String,
    pub features: String,
}

impl Machine {
    pub fn new(platform: low::Target, options: &Options) -> Result<Self, Error> {
        let for_target =
            WASM_ARGUMENTS.into_iter().filter(|_| platform.processor == Processor::Wasm32).map(String::from);
        start_llvm(&for_target.chain(options.arguments.iter().cloned()).collect::<Vec<_>>())?;
        let create = |cpu: &str, features: &str| create(platform, options.level, cpu, features);
        let (baseline, always) = match (platform.processor, platform.format) {
            (Processor::X64, _) => ("x86-64", ""),
            (Processor::Arm64, Format::MachO) => ("apple-m1", "+reserve-x18"),
            (Processor::Arm64, _) => ("generic", "+neon"),
            (Processor::Wasm32, _) => ("generic", WASM_FEATURES),
        };
        let is_known = |name| match platform.processor {
            Processor::X64 => Ok(ffi::is_x86_64_processor(name)),
            _ => create(baseline, "").map(|machine| ffi::knows_processor(&machine, name)),
        };
        let (cpu, own) = match options.cpu.as_str() {
            "generic" => (baseline.into(), String::new()),
            name @ ("native" | STEADY_NATIVE) => {
                let features = TargetMachine::get_host_cpu_features().to_string();
                // Whatever builds on a feature goes with it.
                let dropped = if name == STEADY_NATIVE { ",-avx512f" } else { "" };
                (TargetMachine::get_host_cpu_name().to_string(), features + dropped)
            }
            name if is_known(name)? => (name.into(), String::new()),
            name => return Err(Error::UnknownCpu(name.into())),
        };
        for feature in &options.features {
            let name = feature.strip_prefix(['+', '-']).unwrap_or_default();
            if !ffi::knows_feature(&create(baseline, "")?, name) {
                return Err(Error::UnknownFeature(feature.clone()));
            }
        }
        let features = [always, &own].into_iter().chain(options.features.iter().map(String::as_str));
        let features = features.filter(|some| !some.is_empty()).collect::<Vec<_>>().join(",");
        Ok(Self { target: create(&cpu, &features)?, level: options.level, cpu, features })
    }

    pub fn configure(&self, module: &Module) {
        module.set_triple(&self.target.get_triple());
        module.set_data_layout(&self.target.get_target_data().get_data_layout());
    }

    /// Runs one of LLVM's standard pipelines, tuned as clang tunes it.
    pub fn optimize(&self, module: &Module, pipeline: &str) -> Result<(), Error> {
        ffi::run_passes(module, &self.target, &self.at_level(pipeline), &self.tuning()).map_err(Error::Internal)
    }

    pub fn optimize_with_polly(&self, module: &Module, pipeline: &str) -> Result<(), Error> {
        ffi::run_passes_with_polly(module, &self.target, &self.at_level(pipeline), &self.tuning())
            .map_err(Error::Internal)
    }

    /// Those that make `opt` run the pipeline in the same way.
    pub fn opt_arguments(&self, pipeline: &str) -> Vec<String> {
        let threshold = self.tuning().inliner_threshold.map(|it| format!("-inline-threshold={it}"));
        let others = OWN_ARGUMENTS.map(String::from).into_iter().chain(threshold);
        [format!("-passes={}", self.at_level(pipeline))].into_iter().chain(others).collect()
    }

    fn at_level(&self, pipeline: &str) -> String {
        format!("{pipeline}<{:?}>", self.level)
    }

    fn tuning(&self) -> ffi::Tuning {
        ffi::Tuning {
            unrolls_and_vectorizes: self.level >= Level::O2,
            inliner_threshold: (self.level == Level::O3).then_some(O3_INLINER_THRESHOLD),
        }
    }

    /// Changes the module, which is good for nothing else afterwards.
    pub fn emit(&self, module: &Module, kind: FileType) -> Result<Vec<u8>, Error> {
        Ok(self.target.write_to_memory_buffer(module, kind).map_err(Error::internal)?.as_slice().to_vec())
    }
}

fn create(platform: low::Target, level: Level, cpu: &str, features: &str) -> Result<TargetMachine, Error> {
    let effort = match level {
        Level::O0 => OptimizationLevel::None,
        Level::O1 => OptimizationLevel::Less,
        Level::O2 => OptimizationLevel::Default,
        Level::O3 => OptimizationLevel::Aggressive,
    };
    let options = TargetMachineOptions::new().set_cpu(cpu).set_features(features).set_level(effort);
    let options = match platform.processor {
        // Several results go through memory. With `experimental-mv`, LLVM 22 may read the second before the call has set it.
        Processor::Wasm32 => options.set_reloc_mode(RelocMode::Static),
        Processor::X64 | Processor::Arm64 => options.set_reloc_mode(RelocMode::PIC).set_code_model(CodeModel::Small),
    };
    let triple = TargetTriple::create(platform.code_triple());
    let machine =
        Target::from_triple(&triple).map_err(Error::internal)?.create_target_machine_from_options(&triple, options);
    let machine = machine.ok_or_else(|| Error::internal("there is no code generator for the target"))?;
    ffi::avoid_global_selector(&machine);
    Ok(machine)
}

fn start_llvm(arguments: &[String]) -> Result<(), Error> {
    static STARTED: OnceLock<(Vec<String>, bool)> = OnceLock::new();
    let (first_arguments, are_accepted) = STARTED.get_or_init(|| {
        // SAFETY: every use of LLVM begins with this function, and waits here.
        unsafe { constructors::run() };
        let parts = InitializationConfig { asm_parser: false, disassembler: false, ..Default::default() };
        Target::initialize_x86(&parts);
        Target::initialize_aarch64(&parts);
        Target::initialize_webassembly(&parts);
        ffi::report_fatal_errors();
        let all: Vec<_> = OWN_ARGUMENTS
            .map(String::from)
            .into_iter()
            .chain(polly::arguments())
            .chain(arguments.iter().cloned())
            .collect();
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
