//! The public library. All of it is a promise to users, so no type of another crate shows through.

mod classes;
mod compile;
mod function_builder;
#[cfg(target_os = "linux")]
mod load;
mod module_builder;
mod types;

use std::fmt;

pub use compile::{Level, Options, compile, compile_library, link};
pub use function_builder::{Block, FunctionBuilder, Handler, Operator, Place, Value};
#[cfg(target_os = "linux")]
pub use load::{Loaded, Scalar, Signature, load};
pub use module_builder::{Function, ModuleBuilder};
pub use types::Type;

use crate::{error, modules, threads};

/// Why something could not be done. Its text is what the `larva` command would print.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(error::Error);

/// A module of Larva IR that has passed the verifier. It displays as text IR.
#[derive(Clone, Debug)]
pub struct Module(larva_ir::Module);

impl Module {
    /// Reads text IR. `path` is only shown: in errors, and in the traces of functions that name no source of their own.
    pub fn parse(path: &str, text: &str) -> Result<Module, Error> {
        Module::verified(|| larva_ir::parse(path, text).map_err(|error| error.to_string()))
    }

    /// Reads the contents of a `.lvo` file.
    pub fn from_lvo(bytes: &[u8]) -> Result<Module, Error> {
        Module::verified(|| larva_ir::lvo::read(bytes).map_err(|error| error.to_string()))
    }

    /// The contents of a `.lvo` file, which every later release can read.
    pub fn to_lvo(&self) -> Vec<u8> {
        larva_ir::lvo::write(&self.0)
    }

    fn verified(make: impl FnOnce() -> Result<larva_ir::Module, String> + Send) -> Result<Module, Error> {
        let module = threads::on_compiler_stack(|| {
            let module = make().map_err(error::Error::InvalidIr)?;
            modules::verify_input(&module).map(|()| module)
        });
        module.map(Module).map_err(Error)
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
