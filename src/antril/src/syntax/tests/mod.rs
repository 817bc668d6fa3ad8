//! The parser's tests: what is accepted and how it groups, what is refused and how that reads, and the limits.

mod errors;
mod grammar;
mod limits;
mod outline;

use super::{Arena, parse};
use crate::diagnostic::Diagnostic;
use crate::source::Sources;

fn sources_of(text: &str) -> Sources {
    let mut sources = Sources::default();
    sources.add("test.ant", text.to_owned());
    sources
}

fn errors_of(sources: &Sources) -> Vec<Diagnostic> {
    parse(sources, &Arena::new()).err().unwrap_or_default()
}

fn rendered_errors(text: &str) -> String {
    let sources = sources_of(text);
    errors_of(&sources).iter().map(|error| error.render(&sources)).collect()
}
