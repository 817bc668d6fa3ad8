//! The Antril front end: source text to Larva IR. It knows no target.
//!
//! `syntax` parses, `declare` builds the `model` of all declarations, `check` turns each body into a typed `tree`, and
//! `emit` writes the IR. The System library is compiled along with every program, but only as far as it is reached.
//!
//! The passes recurse over the nesting of the source, which the parser limits. Run them on a large stack.

mod check;
mod declare;
pub mod diagnostic;
mod emit;
mod entry;
mod model;
pub mod source;
pub mod syntax;
mod tree;

use std::fmt;

use larva_ir::Module;

use crate::check::Bodies;
use crate::diagnostic::Diagnostic;
use crate::model::Model;
use crate::source::Sources;

/// The System library, as pairs of path and text.
const LIBRARY: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/system_files.rs"));

/// How many errors are shown before the rest are only counted.
const MAX_SHOWN: usize = 100;

/// Why a program was refused. It displays as the whole text for the user, ending with a newline.
#[derive(Debug)]
pub enum Failure {
    Errors {
        diagnostics: Vec<Diagnostic>,
        sources: Sources,
    },
    /// There is no function to start at.
    NoEntry(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoEntry(reason) => writeln!(formatter, "larva: {reason}"),
            Self::Errors { diagnostics, sources } => {
                let (shown, rest) = diagnostics.split_at(diagnostics.len().min(MAX_SHOWN));
                shown.iter().try_for_each(|diagnostic| formatter.write_str(&diagnostic.render(sources)))?;
                if rest.is_empty() { Ok(()) } else { writeln!(formatter, "larva: {} more errors", rest.len()) }
            }
        }
    }
}

impl std::error::Error for Failure {}

/// Compiles a program. It starts at the function that `entry` names, as `Namespace.Type.Function`, or else at `Main`.
pub fn compile(name: &str, sources: Sources, entry: Option<&str>) -> Result<Module, Failure> {
    analyze(sources, |model, sources| {
        let (mut bodies, found) = check_program(model, entry);
        match found {
            _ if model.error_count() > 0 => Ok(Module::default()),
            Ok(entry) => Ok(emit::program(name, model, &mut bodies, sources, entry)),
            Err(reason) => Err(reason),
        }
    })
}

/// Checks a program, which needs no `Main`.
pub fn check(sources: Sources, entry: Option<&str>) -> Result<(), Failure> {
    analyze(sources, |model, _| match check_program(model, entry) {
        (_, Err(reason)) if entry.is_some() => Err(reason),
        _ => Ok(()),
    })
}

/// Checks and compiles every function of the System library, reached or not.
pub fn compile_library() -> Result<Module, Failure> {
    analyze(Sources::default(), |model, sources| {
        let mut bodies = Bodies::new(model);
        bodies.check_files(|_| true);
        Ok(if model.error_count() > 0 {
            Module::default()
        } else {
            emit::everything("System", model, &mut bodies, sources)
        })
    })
}

fn check_program<'m, 'a>(model: &'m Model<'a>, entry: Option<&str>) -> (Bodies<'m, 'a>, Result<entry::Entry, String>) {
    let mut bodies = Bodies::new(model);
    bodies.check_files(|file| !model.is_library(file));
    (bodies, entry::find(model, entry))
}

/// Declares the program and the library, and runs `work` on them. Its outcome counts only if no error was reported.
fn analyze<T>(mut sources: Sources, work: impl FnOnce(&Model, &Sources) -> Result<T, String>) -> Result<T, Failure> {
    let user_files = sources.files().len();
    for &(path, text) in LIBRARY {
        sources.add(path, text);
    }
    let arena = syntax::Arena::new();
    let outcome = syntax::parse(&sources, &arena).and_then(|files| {
        let mut model = Model::new(&arena, user_files);
        declare::declare(&mut model, &files);
        let outcome = work(&model, &sources);
        if model.error_count() > 0 { Err(model.take_diagnostics()) } else { Ok(outcome) }
    });
    match outcome {
        Ok(outcome) => outcome.map_err(Failure::NoEntry),
        Err(diagnostics) => Err(Failure::Errors { diagnostics, sources }),
    }
}
