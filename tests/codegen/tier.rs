//! Compiles Low IR in a chosen tier, and runs the tools that look at the result.

use std::process::Command;

#[cfg(feature = "llvm")]
pub use larva_llvm::Level;
use larva_lowering::Timings;
use larva_lowering::low::Program;

#[derive(Clone, Copy, Debug)]
pub enum Tier {
    Cranelift,
    #[cfg(feature = "llvm")]
    Llvm(Level),
}

impl Tier {
    pub const ALL: &[Self] = &[
        Self::Cranelift,
        #[cfg(feature = "llvm")]
        Self::Llvm(Level::O0),
        #[cfg(feature = "llvm")]
        Self::Llvm(Level::O1),
        #[cfg(feature = "llvm")]
        Self::Llvm(Level::O2),
        #[cfg(feature = "llvm")]
        Self::Llvm(Level::O3),
    ];

    pub fn compile(self, program: &Program) -> Vec<u8> {
        self.compile_for("generic", program).unwrap()
    }

    pub fn compile_for(self, cpu: &str, program: &Program) -> Result<Vec<u8>, String> {
        let (cpu, timings) = (cpu.into(), Timings::default());
        match self {
            Self::Cranelift => {
                larva_cranelift::compile(program, &larva_cranelift::Options { cpu, verify: true }, &timings)
                    .map_err(|error| error.to_string())
            }
            #[cfg(feature = "llvm")]
            Self::Llvm(level) => {
                let options = larva_llvm::Options { level, cpu, verify: true, ..Default::default() };
                larva_llvm::compile(program, &options, &timings).map_err(|error| error.to_string())
            }
        }
    }
}

/// The body of one function in a listing of LLVM's IR at `-O3`.
#[cfg(feature = "llvm")]
pub fn optimized(program: &Program, cpu: &str, function: &str) -> String {
    let options = larva_llvm::Options { cpu: cpu.into(), verify: true, ..Default::default() };
    let listing = larva_llvm::ir(program, &options, &Timings::default()).unwrap();
    let mut definitions = listing.split("\ndefine ").skip(1);
    let found = definitions.find(|definition| definition.lines().next().unwrap().contains(function));
    found.unwrap_or_else(|| panic!("no {function} in\n{listing}")).split("\n}").next().unwrap().into()
}

/// The standard output of a command that must succeed.
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
