//! Everything that can stop the command, with its text and its exit code.

use std::io;
use std::path::{Path, PathBuf};

pub(crate) const BAD_USAGE: u8 = 2;
const FAILED_WORK: u8 = 1;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The command line makes no sense, or asks for what is not there yet.
    #[error("larva: {0}")]
    Usage(String),
    /// The front end's own report.
    #[error("{}", .0.to_string().trim_end())]
    Program(#[from] larva_antril::Failure),
    /// What the parser or the verifier of Larva IR says.
    #[error("{0}")]
    InvalidIr(String),
    /// The diagnostics of project files.
    #[error("{0}")]
    Project(String),
    #[error("larva: {}: {problem}", .path.display())]
    File { path: PathBuf, problem: String },
    #[error("larva: {0}")]
    Failed(String),
    /// A fault in Larva itself.
    #[error("larva: internal error: {0}")]
    Internal(String),
}

impl Error {
    pub(crate) fn unsupported(what: impl std::fmt::Display) -> Error {
        Error::Usage(format!("{what} is not supported yet"))
    }

    pub(crate) fn file(path: &Path, problem: impl Into<String>) -> Error {
        Error::File { path: path.to_owned(), problem: problem.into() }
    }

    /// `action` completes "cannot ...".
    pub(crate) fn io(path: &Path, action: &str, error: &io::Error) -> Error {
        Error::file(path, format!("cannot {action}: {error}"))
    }

    pub(crate) fn exit_code(&self) -> u8 {
        if matches!(self, Error::Usage(_)) { BAD_USAGE } else { FAILED_WORK }
    }
}
