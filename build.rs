//! Builds the runtime that every compiled program links, as one object file for `larva` to embed.
//!
//! The runtime needs a profile of its own, which takes a second cargo. Its archive is then linked ahead of time into
//! one object. What every program needs is joined into a few sections, so that little is left to do in each build of a
//! program. Everything else keeps its own, which the final link drops unless the program uses it.

#[path = "runtime/native/sources.rs"]
mod sources;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

const PRELINK_SCRIPT: &str = "runtime/prelink.ld";
const CONSTRUCTORS_SCRIPT: &str = "tiers/llvm/constructors.ld";

/// The start of a program, and the collector.
const CORE_SYMBOLS: &[&str] = &["main", "larva_allocate", "larva_refill"];

/// What a build of `larva` (under clippy, with coverage, for one processor) must not pass on to users' programs.
const OUTER_BUILD_VARIABLES: &[&str] = &["RUSTC_WORKSPACE_WRAPPER", "CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS"];

fn main() -> ExitCode {
    for input in ["runtime/abi", "runtime/native", "runtime/numbers", PRELINK_SCRIPT, CONSTRUCTORS_SCRIPT] {
        println!("cargo::rerun-if-changed={input}");
    }
    let out_dir = PathBuf::from(cargo_variable("OUT_DIR"));
    if cargo_variable("CARGO_CFG_TARGET_OS") != "linux" || cfg!(clippy) {
        // Such a `larva` finds its own runtime in a file, as it does the others, and needs only its name.
        // Clippy runs nothing, and cargo keeps its files apart.
        let name =
            larva_abi::SOURCES_PREFIX.to_owned() + &sources::hash("runtime".as_ref()).expect("the sources are there");
        fs::write(out_dir.join("runtime.o"), name).expect("cargo has made the folder");
        return ExitCode::SUCCESS;
    }
    link_arguments().iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    match build_archive(&out_dir).and_then(|archive| prelink(&archive, &out_dir.join("runtime.o"))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("cannot build the runtime: {message}");
            ExitCode::FAILURE
        }
    }
}

/// For the `larva` command alone.
fn link_arguments() -> Vec<String> {
    let mut arguments = Vec::from(
        [
            // The build cache knows this build of the compiler by it.
            "-Wl,--build-id=sha1",
            // `src/larva/quick_exit.rs` says why.
            "-Wl,--wrap=__cxa_atexit",
            // A debugger finds code in memory through these, even after `strip`.
            "-Wl,--export-dynamic-symbol=__jit_debug_*",
            // Relocating LLVM's tables would take a tenth of a short command's time.
            "-no-pie",
        ]
        .map(String::from),
    );
    // Not every linker reads such a script.
    let has_own_linker = env::var_os("RUSTC_LINKER").is_some()
        || env::var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| flags.contains("link"));
    if !has_own_linker {
        let script = Path::new(&cargo_variable("CARGO_MANIFEST_DIR")).join(CONSTRUCTORS_SCRIPT);
        arguments.extend(["-T".into(), script.display().to_string()]);
    }
    arguments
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
    run(&mut cargo)?;
    Ok(target_dir.join(target).join("runtime/liblarva_runtime.a"))
}

fn prelink(archive: &Path, object: &Path) -> Result<(), String> {
    let ld = || {
        let mut ld = Command::new("ld");
        ld.args(["--relocatable", "--force-group-allocation", "--strip-debug", "--discard-locals"]);
        ld.args(CORE_SYMBOLS.iter().map(|symbol| format!("--undefined={symbol}"))).arg(archive).arg("-o").arg(object);
        ld
    };
    // A first link only finds the sections that the core does not reach.
    let report = run(ld().args(["--gc-sections", "--print-gc-sections"]).env("LC_ALL", "C"))?;
    let optional = report.lines().filter_map(|line| line.split_once("removing unused section '")?.1.split_once('\''));
    run(ld().args(["--script", PRELINK_SCRIPT]).args(optional.map(|(name, _)| format!("--unique={name}")))).map(drop)
}

/// Gives its standard error.
fn run(command: &mut Command) -> Result<String, String> {
    let program = command.get_program().display().to_string();
    let output = command.output();
    let output = output
        .map_err(|error| format!("cannot start `{program}` ({error}); `./setup` installs what the build needs"))?;
    let messages = String::from_utf8_lossy(&output.stderr).into_owned();
    if output.status.success() {
        Ok(messages)
    } else {
        Err(format!("`{program}` failed ({})\n{messages}", output.status))
    }
}

fn cargo_variable(name: &str) -> OsString {
    env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name} for build scripts"))
}
