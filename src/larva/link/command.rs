//! `larva link`: its flags, and the files that it reads and writes.

use std::path::PathBuf;

use clap::Args;
use larva_abi::target::{Format, Target};
use larva_queen::settings::TARGETS;

use super::{Input, Kind, Linked, Linker, Options, system};
use crate::error::Error;
use crate::output::{self, Mode};
use crate::{plan, threads};

#[derive(Args)]
pub struct Link {
    /// Objects from `larva native`, and C objects, archives and shared libraries
    #[arg(value_name = "FILES", required = true)]
    inputs: Vec<PathBuf>,
    /// Where to write the result; `-` is standard output
    #[arg(short, value_name = "FILE")]
    output: PathBuf,
    /// Start at this function instead of the one `main` or `Main`
    #[arg(long, value_name = "[module::]name")]
    entry: Option<String>,
    /// Make a shared library of the exports to C, which needs no entry
    #[arg(long, visible_alias = "dll", conflicts_with = "entry")]
    library: bool,
    /// Link libNAME.so, or else libNAME.a
    #[arg(short = 'l', value_name = "NAME")]
    libraries: Vec<String>,
    /// Look for libraries here before the system's folders
    #[arg(short = 'L', value_name = "FOLDER")]
    folders: Vec<PathBuf>,
    /// The platform to link for [default: that of the first object]
    #[arg(long, value_name = "NAME", value_parser = TARGETS)]
    target: Option<String>,
    /// The linker; all but the built-in one are run through `cc`
    #[arg(long, value_name = "NAME", default_value = "builtin")]
    linker: Linker,
}

pub fn command(flags: &Link) -> Result<(), Error> {
    if flags.output.extension().is_some_and(|extension| extension == "lvm") {
        return Err(Error::unsupported("linking to a bytecode module"));
    }
    let of_first =
        || flags.inputs.iter().find_map(|path| Input::read(path).ok()?.iter().find_map(|input| input.target));
    let target = flags.target.as_deref().and_then(Target::from_name).or_else(of_first).unwrap_or(Target::OWN);
    if target.format == Format::Wasm {
        return Err(Error::Usage("WebAssembly is built only as a whole program: use `larva build`".into()));
    }
    let mut paths = flags.inputs.clone();
    for name in &flags.libraries {
        paths.push(system::find_library(name, &flags.folders, target)?);
    }
    let is_printed = plan::is_standard_output(&flags.output);
    if !is_printed {
        output::check(&flags.output, &paths)?;
    }
    let linked = threads::on_compiler_stack(|| link(flags, &paths, target))?;
    if flags.library && linked.exports.is_empty() {
        return Err(super::nothing_exported());
    }
    let detail = match &linked.entry {
        Some(entry) => format!(" (entry {entry})"),
        None if flags.library => format!(" (exports {})", linked.exports.join(", ")),
        None => String::new(),
    };
    let summary = format!("linked {} object(s) into {}{detail}\n", flags.inputs.len(), flags.output.display());
    if is_printed {
        output::print_to_stderr(&summary);
        return output::print(&linked.bytes);
    }
    output::write(&flags.output, &linked.bytes, Mode::Executable)?;
    output::print(summary.as_bytes())
}

fn link(flags: &Link, paths: &[PathBuf], target: Target) -> Result<Linked, Error> {
    let mut inputs = Vec::new();
    for path in paths {
        inputs.extend(Input::read(path)?);
    }
    let soname = flags.output.file_name().unwrap_or_default().to_string_lossy();
    let kind = match &flags.entry {
        Some(name) => Kind::StartingAt(name),
        None if flags.library => Kind::SharedLibrary { soname: &soname },
        None => Kind::Executable,
    };
    super::link(&inputs, &Options { target, kind, linker: flags.linker, folders: &flags.folders })
}
