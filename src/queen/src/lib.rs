//! Project files (`.queen`).
//!
//! `syntax` parses a file, `manifest` says what its keys mean, and `load` finds the files and projects that they name.
//! Nothing here prints, writes or compiles.

mod diagnostics;
mod load;
mod manifest;
pub mod search;
pub mod settings;
mod syntax;

use std::path::Path;

use crate::diagnostics::{Code, Diagnostics};
pub use crate::diagnostics::{Report, Severity, quoted};
pub use crate::load::{CopiedFile, Project};
pub use crate::syntax::HEADER;

/// The settings that concern a project's own sources, even when another project depends on it.
const OWN_KEYS: [&str; 2] = ["gc", "access.default"];

/// Reads the project of `file`, which comes last, and all that it depends on, each before its users.
///
/// Flags take the place of the `overridden` keys, so those may ask for what is not supported. The projects are complete
/// only if the report has no errors.
pub fn load(file: &Path, overridden: &[&str]) -> (Vec<Project>, Report) {
    let mut diagnostics = Diagnostics::default();
    let projects = Project::load(file, &mut diagnostics);
    for project in &projects {
        let applies = |key: &str| OWN_KEYS.contains(&key) || project.file == file && !overridden.contains(&key);
        for (key, value) in project.settings.iter().filter(|(key, _)| applies(key)) {
            if let Some((severity, problem)) = settings::objection(key, &value.text) {
                let code = if severity == Severity::Error { Code::Unsupported } else { Code::NoEffect };
                diagnostics.report(severity, code, value.span, problem);
            }
        }
    }
    (projects, diagnostics.finish())
}

/// Checks the grammar and the keys of one file's text, without looking at any file that it names.
pub fn check(text: &str) -> Report {
    let mut diagnostics = Diagnostics::default();
    let (file, text) = diagnostics.add_file(search::PREFERRED_NAME.into(), text.into());
    if let Some(chunks) = syntax::parse(file, &text, &mut diagnostics) {
        manifest::read(&chunks, &mut diagnostics);
    }
    diagnostics.finish()
}
