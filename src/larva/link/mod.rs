//! Links objects with the runtime, for Linux in this process and in memory unless `cc` is asked for, and otherwise with lld.
//!
//! The result is position-independent, and needs only the system's C libraries and the shared libraries that were given.

mod agreement;
mod builtin;
mod cc;
mod command;
mod input;
mod line;
mod lld;
mod problems;
mod program;
mod runtimes;
mod seal;
mod start;
mod system;

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use larva_abi::target::{Format, Target};

pub use self::command::{Link, command};
pub use self::input::Input;
pub use self::line::check_export_names;
use self::program::Program;
pub use self::runtimes::runtime_object;
pub use self::seal::sealed;
pub use self::system::system_files;
use crate::error::Error;

#[derive(Default)]
pub struct Options<'a> {
    pub target: Target,
    pub kind: Kind<'a>,
    pub linker: Linker,
    /// Where a linker script among the inputs finds the libraries that it names.
    pub folders: &'a [PathBuf],
}

impl Options<'_> {
    pub fn of(target: Target) -> Self {
        Self { target, ..Self::default() }
    }
}

#[derive(Clone, Copy, Default)]
pub enum Kind<'a> {
    /// It starts where its objects say.
    #[default]
    Executable,
    /// An executable that starts at this `[module::]name`.
    StartingAt(&'a str),
    /// A shared library that has the objects' exports to C and no other symbol. `soname` is its file name.
    SharedLibrary { soname: &'a str },
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Linker {
    /// In this process, without a C compiler
    #[default]
    Builtin,
    /// Whichever `cc` chooses
    Cc,
    /// GNU ld
    Bfd,
    /// LLVM's
    Lld,
    /// mold
    Mold,
}

pub struct Linked {
    pub bytes: Vec<u8>,
    /// The entry's linked name, if it was chosen here.
    pub entry: Option<String>,
    /// The functions that C can call.
    pub exports: Vec<String>,
}

/// Links the objects of one whole program, or any that were compiled apart, with C objects and libraries.
pub fn link(inputs: &[Input], options: &Options<'_>) -> Result<Linked, Error> {
    let (program, target) = (Program::new(inputs, options.kind, options.target)?, options.target);
    let parts = || line::parts(&program, options);
    let bytes = match options.linker {
        Linker::Builtin | Linker::Lld if target.format != Format::Elf => lld::link(&program, options),
        _ if target.format != Format::Elf => Err(Error::Usage(format!("only lld links for {}", target.name))),
        Linker::Builtin => builtin::link(parts()?, options, inputs.iter().any(|input| input.larva().is_none())),
        Linker::Cc => cc::link(parts()?, target, None),
        Linker::Bfd => cc::link(parts()?, target, Some("bfd")),
        Linker::Lld => cc::link(parts()?, target, Some("lld")),
        Linker::Mold => cc::link(parts()?, target, Some("mold")),
    }?;
    Ok(Linked { bytes, exports: program.c_exports().cloned().collect(), entry: program.entry })
}

/// Objects that have no names of their own.
pub fn numbered(objects: Vec<Vec<u8>>) -> Result<Vec<Input>, Error> {
    objects.into_iter().zip(1..).map(|(bytes, number)| Input::in_memory(format!("object{number}.o"), bytes)).collect()
}

/// Refuses, before any work is done, a target for which something is missing.
pub fn check_tools(target: Target) -> Result<(), Error> {
    if is_all_at_hand(target) {
        return Ok(());
    }
    runtimes::path(target)?;
    if target.format == Format::Elf { system::CLibrary::find(target).map(drop) } else { lld::check_tools(target) }
}

/// Whether a link for it needs nothing but this `larva` and the system's own C library.
pub fn is_all_at_hand(target: Target) -> bool {
    target == Target::OWN && target.format == Format::Elf
}

pub fn executable(objects: Vec<Vec<u8>>, target: Target) -> Result<Vec<u8>, Error> {
    if target.format == Format::Wasm {
        return lld::link_wasm(&objects);
    }
    Ok(link(&numbered(objects)?, &Options::of(target))?.bytes)
}

/// `path` is where it will be written.
pub fn shared_library(objects: Vec<Vec<u8>>, target: Target, path: &Path) -> Result<Vec<u8>, Error> {
    let kind = Kind::SharedLibrary { soname: &path.file_name().unwrap_or_default().to_string_lossy() };
    Ok(link(&numbered(objects)?, &Options { kind, ..Options::of(target) })?.bytes)
}

pub fn nothing_exported() -> Error {
    problems::one("the library exports nothing: mark the functions that C calls with [Export]")
}
