//! What the tests of the command share.

pub mod lowered;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Collects at every allocation, poisons what objects leave behind, and checks every root and field.
pub const STRESS: [(&str, &str); 2] = [("LARVA_GC_STRESS", "1"), ("LARVA_GC_VERIFY", "1")];

/// A temporary folder to work in.
pub struct Folder(tempfile::TempDir);

#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().display().to_string()).collect();
        names.sort();
        names
    }

    /// Any program, started in this folder with these words.
    pub fn tool(&self, program: impl AsRef<OsStr>, line: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).args(shlex::split(line).unwrap());
        command
    }

    /// `larva`, with a configuration that is not the user's own.
    pub fn command(&self, line: &str) -> Command {
        let mut larva = self.tool(env!("CARGO_BIN_EXE_larva"), line);
        larva.env("LARVA_CONFIG", self.path("defaults.json"));
        larva
    }

    pub fn larva(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(line))
    }

    pub fn execute(&self, name: &str) -> Outcome {
        Outcome::of(&mut self.tool(self.path(name), ""))
    }

    /// Runs a program plainly and under collector stress, which must make no difference.
    #[track_caller]
    pub fn execute_also_stressed(&self, name: &str) -> Outcome {
        let plain = self.execute(name);
        assert_eq!(Outcome::of(self.tool(self.path(name), "").envs(STRESS)), plain);
        plain
    }
}

impl Outcome {
    /// Through files, since a server that the command starts may keep a pipe open.
    #[cfg(feature = "llvm")]
    pub fn of_emulated(command: &mut Command) -> Outcome {
        let folder = Folder::new();
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| fs::File::create(folder.path(name)).unwrap());
        let code = command.stdin(std::process::Stdio::null()).stdout(stdout).stderr(stderr).status().unwrap().code();
        let text = |name| String::from_utf8_lossy(&folder.read(name)).into_owned();
        Outcome { code, stdout: text("stdout"), stderr: text("stderr") }
    }

    pub fn of(command: &mut Command) -> Outcome {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Outcome { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{self:?}");
        self.stdout
    }

    #[track_caller]
    pub fn fails(&self, code: i32, saying: &str) {
        assert!(self.code == Some(code) && self.stderr.contains(saying) && self.stdout.is_empty(), "{self:?}");
    }
}
