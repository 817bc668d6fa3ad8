//! Builds the runtime that every compiled program links, as one object file for `larva` to embed.
//!
//! The runtime needs a profile of its own, which takes a second cargo. Its archive is then linked ahead of time into
//! one object with few sections, so that little is left to do in each build of a program.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const PRELINK_SCRIPT: &str = "runtime/prelink.ld";

/// What a build of `larva` (under clippy, with coverage, for one processor) must not pass on to users' programs.
const OUTER_BUILD_VARIABLES: &[&str] = &["RUSTC_WORKSPACE_WRAPPER", "CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS"];

fn main() -> ExitCode {
    for input in ["runtime/abi", "runtime/native", PRELINK_SCRIPT] {
        println!("cargo::rerun-if-changed={input}");
    }
    let out_dir = PathBuf::from(cargo_variable("OUT_DIR"));
    match build_archive(&out_dir).and_then(|archive| prelink(&archive, &out_dir.join("runtime.o"))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("cannot build the runtime: {message}");
            ExitCode::FAILURE
        }
    }
}

fn build_archive(out_dir: &Path) -> Result<PathBuf, String> {
    let target = cargo_variable("TARGET");
    let target_dir = out_dir.join("target");
    let mut cargo = Command::new(cargo_variable("CARGO"));
    cargo.args(["rustc", "--package", "larva-runtime", "--lib", "--crate-type", "staticlib", "--profile", "runtime"]);
    cargo.arg("--target").arg(&target).arg("--target-dir").arg(&target_dir);
    // The trace of a stack overflow inside the runtime follows frame pointers.
    cargo.args(["--", "-C", "force-frame-pointers=yes"]);
    // A shared build folder is locked by the outer cargo.
    cargo.env("CARGO_BUILD_BUILD_DIR", &target_dir);
    for variable in OUTER_BUILD_VARIABLES {
        cargo.env_remove(variable);
    }
    run(cargo)?;
    Ok(target_dir.join(target).join("runtime/liblarva_runtime.a"))
}

fn prelink(archive: &Path, object: &Path) -> Result<(), String> {
    let mut ld = Command::new("ld");
    ld.args(["--relocatable", "--force-group-allocation", "--strip-debug", "--discard-locals", "--undefined=main"]);
    ld.args(["--script", PRELINK_SCRIPT]).arg(archive).arg("-o").arg(object);
    run(ld)
}

fn run(mut command: Command) -> Result<(), String> {
    let program = command.get_program().display().to_string();
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("`{program}` failed ({status})")),
        Err(error) => Err(format!("cannot start `{program}` ({error}); `./setup` installs what the build needs")),
    }
}

fn cargo_variable(name: &str) -> OsString {
    env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name} for build scripts"))
}
