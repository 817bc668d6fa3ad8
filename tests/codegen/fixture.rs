//! Antril programs, taken through the compiler's stages one by one so that a test can tamper between them.

use std::path::{Path, PathBuf};
use std::process::Command;

use larva_lowering::Options;
use larva_lowering::low::{Function, Program, Roots};
use tempfile::TempDir;

use super::tier::Tier;

/// Collects at every allocation, poisons what objects leave behind, and checks every root and field.
pub const STRESS: &[&str] = &["LARVA_GC_STRESS", "LARVA_GC_VERIFY"];

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/codegen").join(name).with_extension("ant")
}

/// As the command lowers it for this tier.
pub fn lower(name: &str, tier: Tier, roots: Roots) -> Program {
    let debug = matches!(tier, Tier::Cranelift);
    let options = Options { roots, debug, verify: true, ..Options::default() };
    let text = std::fs::read_to_string(source(name)).unwrap();
    crate::support::lowered::lower_source(name, &text, options).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// The function with this unqualified name.
pub fn function<'a>(program: &'a mut Program, name: &str) -> &'a mut Function {
    let suffix = format!(".{name}");
    let is_named = |function: &&mut Function| function.origin.as_ref().is_some_and(|it| it.name.ends_with(&suffix));
    program.functions.iter_mut().find(is_named).unwrap_or_else(|| panic!("no function is named {name}"))
}

pub struct Executable {
    path: PathBuf,
    _folder: TempDir,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn success(stdout: &str) -> Self {
        Self { code: Some(0), stdout: stdout.into(), stderr: String::new() }
    }
}

impl Executable {
    pub fn new(program: &Program, tier: Tier) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (linked, path) = (folder.path().join("linked"), folder.path().join("program"));
        larva::link(&[&tier.compile(program)], &linked).unwrap();
        // Nothing may depend on the symbols.
        super::tier::output_of(Command::new("strip").arg("-o").arg(&path).arg(linked));
        Self { path, _folder: folder }
    }

    /// Runs it with these variables set to 1, and no others.
    pub fn run(&self, switches: &[&str]) -> Outcome {
        let output =
            Command::new(&self.path).env_clear().envs(switches.iter().map(|name| (name, "1"))).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Outcome { code: output.status.code(), stdout, stderr }
    }
}
