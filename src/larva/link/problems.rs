//! How a link that is refused reads.

use std::path::Path;

use crate::error::Error;

const MAX_SHOWN: usize = 20;

/// Text with linked names, as their author would write them.
pub fn shown(text: &str) -> String {
    text.replace("*::", "").replace("$Module.", "").replace("$Entry.", "")
}

pub fn one(problem: impl std::fmt::Display) -> Error {
    Error::Failed(format!("link error: {problem}"))
}

pub fn refuse_any(problems: Vec<String>) -> Result<(), Error> {
    let mut lines: Vec<_> = problems.iter().take(MAX_SHOWN).map(|it| format!("link error: {it}")).collect();
    if problems.len() > MAX_SHOWN {
        lines.push(format!("{} more errors", problems.len() - MAX_SHOWN));
    }
    if lines.is_empty() { Ok(()) } else { Err(Error::Failed(lines.join("\nlarva: "))) }
}

pub fn duplicate(name: &str, first: &Path, second: &Path) -> String {
    format!("duplicate symbol `{name}`: it is defined in {} and in {}", first.display(), second.display())
}
