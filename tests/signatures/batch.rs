//! The folder in which one test builds and runs its program. It stays if the test fails.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use larva_campaign::machine::Machine;

use crate::support::Outcome;

const DEFAULT_COUNT: usize = 128;

pub struct Batch {
    /// Of signatures.
    pub count: usize,
    machine: Machine,
    folder: PathBuf,
}

impl Batch {
    pub fn new(machine: Machine) -> Self {
        let count = env::var("LARVA_TEST_SIGNATURES").map_or(DEFAULT_COUNT, |count| count.parse().unwrap());
        Self { count, machine, folder: tempfile::tempdir().unwrap().keep() }
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.join(name), text).unwrap();
    }

    /// A warning fails too: it may say that no function went to LLVM.
    pub fn run(&self, line: &str) {
        let (tool, words) = line.split_once(' ').unwrap();
        self.output(
            Command::new(if tool == "larva" { env!("CARGO_BIN_EXE_larva") } else { tool }).args(words.split(' ')),
        );
    }

    /// Compiles `calls.c` for another target.
    pub fn cross_compile(&self, flags: &str) {
        let triple = if self.machine == Machine::WindowsX64 { "x86_64-w64-mingw32" } else { "aarch64-linux-gnu" };
        self.run(&format!("clang-22 --target={triple} -isystem /usr/{triple}/include -O1 calls.c {flags}"));
    }

    /// The flags that make the executable `calls`.
    pub fn destination(&self) -> String {
        format!("--target {} -o {}", self.machine.target(), self.machine.output("calls".as_ref()).display())
    }

    /// Runs the executable `calls`, plainly and under stress.
    pub fn expect_calls(&self, count: usize) {
        for switch in ["0", "1"] {
            let mut program = self.machine.command(&self.folder.join("calls"));
            let printed = self.output(program.env("LARVA_GC_STRESS", switch).env("LARVA_GC_VERIFY", switch));
            assert_eq!(printed.trim_end(), count.to_string(), "in {}", self.folder.display());
        }
        fs::remove_dir_all(&self.folder).unwrap();
    }

    fn output(&self, command: &mut Command) -> String {
        let outcome = Outcome::of_emulated(command.current_dir(&self.folder));
        assert!(outcome.code == Some(0) && outcome.stderr.is_empty(), "{command:?}: {outcome:?}");
        outcome.stdout
    }
}
