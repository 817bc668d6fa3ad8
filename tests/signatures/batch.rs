//! The folder in which one test builds and runs its program. It stays if the test fails.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const DEFAULT_COUNT: usize = 128;

pub struct Batch {
    /// Of signatures.
    pub count: usize,
    folder: PathBuf,
}

impl Batch {
    pub fn new() -> Self {
        let count = env::var("LARVA_TEST_SIGNATURES").map_or(DEFAULT_COUNT, |count| count.parse().unwrap());
        Self { count, folder: tempfile::tempdir().unwrap().keep() }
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

    /// Runs the executable `calls`, plainly and under stress.
    pub fn expect_calls(&self, count: usize) {
        for switch in ["0", "1"] {
            let mut program = Command::new(self.folder.join("calls"));
            let printed = self.output(program.env("LARVA_GC_STRESS", switch).env("LARVA_GC_VERIFY", switch));
            assert_eq!(printed, format!("{count}\n"), "in {}", self.folder.display());
        }
        fs::remove_dir_all(&self.folder).unwrap();
    }

    fn output(&self, command: &mut Command) -> String {
        let output = command.current_dir(&self.folder).output().unwrap();
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert!(output.status.success() && stderr.is_empty(), "{command:?}: {}\n{stdout}{stderr}", output.status);
        stdout.into_owned()
    }
}
