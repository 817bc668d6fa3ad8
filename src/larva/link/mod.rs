//! Links objects with the runtime, in this process and in memory unless `cc` is asked for.
//!
//! The result is position-independent, and needs only the system's C libraries and the shared libraries that were given.

mod agreement;
mod builtin;
mod cc;
mod command;
mod input;
mod line;
mod problems;
mod program;
mod seal;
mod start;
mod system;

use std::path::{Path, PathBuf};

use clap::ValueEnum;

pub use self::command::{Link, command};
pub use self::input::Input;
pub use self::line::{check_export_names, runtime_object};
use self::program::Program;
pub use self::seal::sealed;
pub use self::system::system_files;
use crate::error::Error;

#[derive(Default)]
pub struct Options<'a> {
    pub kind: Kind<'a>,
    pub linker: Linker,
    /// Where a linker script among the inputs finds the libraries that it names.
    pub folders: &'a [PathBuf],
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
    let program = Program::new(inputs, options.kind)?;
    let parts = line::parts(&program, options)?;
    let bytes = match options.linker {
        Linker::Builtin => builtin::link(parts, options.kind, inputs.iter().any(|input| input.larva().is_none())),
        Linker::Cc => cc::link(parts, None),
        Linker::Bfd => cc::link(parts, Some("bfd")),
        Linker::Lld => cc::link(parts, Some("lld")),
        Linker::Mold => cc::link(parts, Some("mold")),
    }?;
    Ok(Linked { bytes, exports: program.c_exports().cloned().collect(), entry: program.entry })
}

/// Objects that have no names of their own.
pub fn numbered(objects: Vec<Vec<u8>>) -> Result<Vec<Input>, Error> {
    objects.into_iter().zip(1..).map(|(bytes, number)| Input::in_memory(format!("object{number}.o"), bytes)).collect()
}

pub fn executable(objects: Vec<Vec<u8>>) -> Result<Vec<u8>, Error> {
    Ok(link(&numbered(objects)?, &Options::default())?.bytes)
}

/// `path` is where it will be written.
pub fn shared_library(objects: Vec<Vec<u8>>, path: &Path) -> Result<Vec<u8>, Error> {
    let kind = Kind::SharedLibrary { soname: &path.file_name().unwrap_or_default().to_string_lossy() };
    Ok(link(&numbered(objects)?, &Options { kind, ..Options::default() })?.bytes)
}

pub fn nothing_exported() -> Error {
    problems::one("the library exports nothing: mark the functions that C calls with [Export]")
}
