//! Links for Windows, macOS and WebAssembly, through LLVM's linker.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use larva_abi::target::{Format, Processor, Target};
use tempfile::TempDir;

use super::input::Contents;
use super::program::Program;
use super::system::System;
use super::{Kind, Options, line, runtimes};
use crate::error::Error;
use crate::output;

/// The symbols of macOS that the runtime and compiled code use.
const LIB_SYSTEM: &str = include_str!("../../../runtime/libSystem.tbd");
const WINDOWS_LIBRARIES: [&str; 9] =
    ["mingw32", "mingwex", "msvcrt", "kernel32", "ws2_32", "synchronization", "user32", "advapi32", "shell32"];

/// As much as the runtime gives itself elsewhere.
const WINDOWS_STACK_BYTES: usize = 256 << 20;
/// For what the engine does not keep on its own stack: root slots, and locals whose address is taken.
const WASM_STACK_BYTES: usize = 64 << 20;

/// One run of the linker, with the files that are written for it.
struct Job {
    command: Command,
    folder: TempDir,
}

fn command(target: Target) -> Result<Command, Error> {
    let named = |variable| env::var_os(variable).filter(|program| !program.is_empty());
    if let Some(program) = named("LARVA_WASM_LD").filter(|_| target.format == Format::Wasm) {
        return Ok(Command::new(program));
    }
    let path = env::var_os("PATH").unwrap_or_default();
    let installed = |name| env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
    let is_recent = |program: &PathBuf| version(program).is_some_and(|version| version >= 22);
    let found = || installed("lld-22").or_else(|| installed("lld").filter(is_recent)).map(OsString::from);
    let missing = || {
        format!("cannot link for {} without lld 22: install it (Debian: lld-22), or name it in LARVA_LLD", target.name)
    };
    let mut command = Command::new(named("LARVA_LLD").or_else(found).ok_or_else(|| Error::Failed(missing()))?);
    let flavor = match target.format {
        Format::Elf | Format::Coff => "gnu",
        Format::MachO => "darwin",
        Format::Wasm => "wasm",
    };
    command.args(["-flavor", flavor]);
    Ok(command)
}

fn version(program: &Path) -> Option<u32> {
    let said = Command::new(program).args(["-flavor", "gnu", "--version"]).output().ok()?.stdout;
    String::from_utf8_lossy(&said).split_once("LLD ")?.1.split('.').next()?.parse().ok()
}

pub fn check_tools(target: Target) -> Result<(), Error> {
    command(target)?;
    if target.format == Format::Coff { System::of(target).file("crt2.o").map(drop) } else { Ok(()) }
}

impl Job {
    fn new(target: Target) -> Result<Self, Error> {
        Ok(Self {
            command: command(target)?,
            folder: tempfile::tempdir().map_err(Error::cannot("make a temporary folder"))?,
        })
    }

    /// Gives the name by which the linker finds it.
    fn write(&self, name: String, bytes: &[u8]) -> Result<String, Error> {
        fs::write(self.folder.path().join(&name), bytes).map_err(Error::cannot("write a temporary file")).map(|()| name)
    }

    fn add_written(&mut self, name: String, bytes: &[u8]) -> Result<(), Error> {
        let name = self.write(name, bytes)?;
        self.command.arg(name);
        Ok(())
    }

    fn add_path(&mut self, path: &Path) -> Result<(), Error> {
        self.command.arg(std::path::absolute(path).map_err(|error| Error::io(path, "find its folder", &error))?);
        Ok(())
    }

    /// The linker puts the name of its result into some formats.
    fn run(mut self, name: &str) -> Result<Vec<u8>, Error> {
        let (program, folder) = (self.command.get_program().to_owned(), self.folder.path());
        // In another folder a relative path would no longer lead to it.
        let absolute = Some(Path::new(&program))
            .filter(|it| it.components().count() > 1)
            .and_then(|it| std::path::absolute(it).ok());
        let mut command = Command::new(absolute.map_or(program.clone(), Into::into));
        let result = Path::new("result").join(name);
        fs::create_dir(folder.join("result")).map_err(Error::cannot("make a temporary folder"))?;
        command.args(self.command.arg("-o").arg(&result).get_args()).current_dir(folder).stdin(Stdio::null());
        let ran = command.output().map_err(Error::cannot(&format!("start the linker `{}`", program.display())))?;
        let log = String::from_utf8_lossy(&ran.stderr) + String::from_utf8_lossy(&ran.stdout);
        if !ran.status.success() {
            return Err(Error::Failed(format!("linking failed ({})\n{}", ran.status, log).trim_end().into()));
        }
        if !log.is_empty() {
            output::print_to_stderr(&log);
        }
        fs::read(folder.join(result)).map_err(Error::cannot("read what was linked"))
    }
}

pub fn link(program: &Program<'_>, options: &Options<'_>) -> Result<Vec<u8>, Error> {
    let (target, mut job) = (options.target, Job::new(options.target)?);
    let library = if let Kind::SharedLibrary { soname } = options.kind { Some(soname) } else { None };
    line::export_list(program)?;
    if target.format == Format::Coff {
        begin_for_windows(&mut job, library.is_some())?;
    } else {
        begin_for_macos(&mut job, program, target, library)?;
    }
    program.glue.iter().try_for_each(|glue| job.add_written("entry.o".into(), glue))?;
    for (number, input) in program.inputs.iter().enumerate() {
        if input.is_on_disk {
            job.add_path(&input.path)?;
        } else {
            job.add_written(
                format!("{number}-{}", input.path.file_name().unwrap_or_default().display()),
                &input.bytes,
            )?;
        }
    }
    job.add_path(&runtimes::path(target)?)?;
    if target.format == Format::Coff {
        let system = System::of(target);
        let has_c = program.inputs.iter().any(|input| !matches!(input.contents, Contents::Larva(_)));
        job.command.args(system.library_folders().map(|folder| format!("-L{}", folder.display())));
        job.command.args(WINDOWS_LIBRARIES.map(|name| format!("-l{name}")));
        job.command.args(system.gcc_folder().filter(|_| has_c).map(|folder| folder.join("libgcc.a")));
    }
    job.run(library.unwrap_or(if target.format == Format::Coff { "program.exe" } else { "program" }))
}

/// Its objects say what they export.
fn begin_for_windows(job: &mut Job, is_library: bool) -> Result<(), Error> {
    let system = System::of(Target::WindowsX64);
    job.command.args(["-m", system.emulation, "--gc-sections", "--no-insert-timestamp", "--exclude-all-symbols"]);
    // A shadow stack is not asked for.
    job.command.args(["--Xlink=-cetcompat:no", "--stack", &WINDOWS_STACK_BYTES.to_string()]);
    job.command.args(is_library.then_some("--shared")).arg(system.file(if is_library {
        "dllcrt2.o"
    } else {
        "crt2.o"
    })?);
    Ok(())
}

fn begin_for_macos(job: &mut Job, program: &Program<'_>, target: Target, library: Option<&str>) -> Result<(), Error> {
    let architecture = if target.processor == Processor::Arm64 { "arm64" } else { "x86_64" };
    // Without `-S` it would name the objects for a debugger, and most are gone by then.
    job.command.args(["-arch", architecture, "-platform_version", "macos", "11.0", "11.0", "-dead_strip"]);
    job.command.args(program.inputs.iter().all(|input| !input.is_on_disk).then_some("-S"));
    job.command.args(["-rpath", "@loader_path"]);
    if let Some(name) = library {
        job.command.args(["-dylib", "-install_name", &format!("@rpath/{name}")]);
    }
    // A name there is a pattern.
    let literal = |letter: char| if "*?[]\\".contains(letter) { format!("\\{letter}") } else { letter.into() };
    let exports: String =
        program.c_exports().map(|name| format!("_{}\n", name.chars().map(literal).collect::<String>())).collect();
    let exports = job.write("exports".into(), exports.as_bytes())?;
    job.command.args(["-exported_symbols_list", &exports]);
    match env::var_os("SDKROOT").filter(|root| !root.is_empty()) {
        Some(root) => job.add_path(&Path::new(&root).join("usr/lib/libSystem.tbd")),
        None => job.add_written("libSystem.tbd".into(), LIB_SYSTEM.as_bytes()),
    }
}

/// Those of a whole program.
pub fn link_wasm(objects: &[Vec<u8>]) -> Result<Vec<u8>, Error> {
    let mut job = Job::new(Target::Wasm)?;
    job.command.args([
        "--no-entry",
        "--export=larva_main",
        "--export=__stack_pointer",
        "--strip-debug",
        "--compress-relocations",
    ]);
    // A stack that overflows then leaves the memory, and runs into nothing. A warning would be of a call that is made to trap.
    job.command.args(["--stack-first", "-z", &format!("stack-size={WASM_STACK_BYTES}"), "--fatal-warnings"]);
    objects.iter().enumerate().try_for_each(|(number, object)| job.add_written(format!("{number}.o"), object))?;
    job.add_path(&runtimes::path(Target::Wasm)?)?;
    job.run("program.wasm")
}
