//! Larva: a native compiler for garbage-collected languages.
//!
//! [`command`] is the whole `larva` command. [`lower`] and [`link`] are the steps before and after a code generator.

mod arguments;
mod code;
mod command;
mod config;
mod entry;
mod error;
mod initializers;
mod inputs;
mod link;
mod mix;
mod modules;
mod new;
mod output;
mod pipeline;
mod plan;
mod project;
mod report;
mod run;
mod summary;
mod tier;

use std::path::Path;

use larva_lowering::{Options, Timings, low};

pub use command::command;
pub use error::Error;

/// Compiles one Antril file, with the System library, down to Low IR.
pub fn lower(source: &Path, options: Options) -> Result<low::Program, Error> {
    pipeline::on_compiler_stack(|| {
        let timings = Timings::default();
        let inputs = inputs::read(&[source.to_owned()], &plan::module_name(source))?;
        let module = modules::linked(inputs, None, options.scope, &timings)?;
        larva_lowering::lower(&module, options, &timings).map_err(|error| Error::Failed(error.to_string()))
    })
}

/// Links object files of either tier with the runtime, and writes the executable.
pub fn link(objects: &[&[u8]], executable: &Path) -> Result<(), Error> {
    let bytes = link::executable(objects.iter().map(|object| object.to_vec()).collect())?;
    output::write(executable, &bytes, output::Mode::Executable)
}
