//! Everything that can stop the command, with its text and its exit code.

use std::io;
use std::path::{Path, PathBuf};

use larva_ir::Fault;

pub const BAD_USAGE: u8 = 2;
const FAILED_WORK: u8 = 1;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The command line makes no sense, or asks for what is not there yet.
    #[error("larva: {0}")]
    Usage(String),
    /// Bad usage too, unless the name came from a file.
    #[error("larva: {0}")]
    UnknownCpu(String),
    /// The front end's own report.
    #[error("{}", .0.to_string().trim_end())]
    Program(#[from] larva_antril::Failure),
    /// What the parser, the verifier or the lowering says of Larva IR. It begins with its place.
    #[error("{0}")]
    InvalidIr(String),
    /// The diagnostics of project files.
    #[error("{0}")]
    Project(String),
    #[error("larva: {}: {problem}", .path.display())]
    File { path: PathBuf, problem: String },
    #[error("larva: {0}")]
    Failed(String),
    #[error("larva: {0}")]
    Internal(Fault),
}

impl From<larva_lowering::Error> for Error {
    fn from(error: larva_lowering::Error) -> Error {
        match error {
            larva_lowering::Error::Refused(why) => Error::Failed(why),
            larva_lowering::Error::RefusedAt { .. } => Error::InvalidIr(error.to_string()),
            larva_lowering::Error::Internal(fault) => Error::Internal(fault),
        }
    }
}

#[cfg(target_os = "linux")]
impl From<larva_loader::Error> for Error {
    fn from(error: larva_loader::Error) -> Error {
        use larva_loader::Error::{Object, Undefined};
        match error {
            Undefined(_) | Object(_) => Error::internal("load", None, error.to_string()),
            _ => Error::Failed(error.to_string()),
        }
    }
}

impl Error {
    pub fn internal(pass: &'static str, function: Option<String>, message: String) -> Error {
        Error::Internal(Fault { passes: vec![pass], function, message })
    }

    pub fn unsupported(what: impl std::fmt::Display) -> Error {
        Error::Usage(format!("{what} is not supported yet"))
    }

    pub fn file(path: &Path, problem: impl Into<String>) -> Error {
        Error::File { path: path.to_owned(), problem: problem.into() }
    }

    /// `action` completes "cannot ...".
    pub fn io(path: &Path, action: &str, error: &io::Error) -> Error {
        Error::file(path, format!("cannot {action}: {error}"))
    }

    /// For `map_err`, where no file of the user's is at fault.
    pub fn cannot(action: &str) -> impl FnOnce(io::Error) -> Error {
        move |error| Error::Failed(format!("cannot {action}: {error}"))
    }

    pub fn exit_code(&self) -> u8 {
        if matches!(self, Error::Usage(_) | Error::UnknownCpu(_)) { BAD_USAGE } else { FAILED_WORK }
    }
}
