//! Source text to syntax trees.
//!
//! Any text is accepted or refused in time proportional to its length. One run reports every error that is not a
//! consequence of an earlier one. Recursion, here and over the trees, is bounded by [`MAX_NESTING`].

pub mod ast;
mod codes;
mod lexer;
mod outline;
mod parser;
#[cfg(test)]
mod tests;
mod token;

pub use bumpalo::Bump as Arena;
pub use outline::{Outline, parse_declarations, parse_outline, parse_skipped};

use crate::diagnostic::{Code, Diagnostic};
use crate::source::{FileId, Sources};

/// How deeply constructs of one kind (blocks, parentheses, type arguments, ...) may nest.
pub const MAX_NESTING: u32 = 900;

/// How deeply constructs of all kinds together may nest.
pub const MAX_TOTAL_NESTING: u32 = 4000;

/// Parses every file of `sources`. The trees are in the order of their file ids; the errors are in source order.
pub fn parse<'a>(sources: &'a Sources, arena: &'a Arena) -> Result<Vec<ast::File<'a>>, Vec<Diagnostic>> {
    parse_skipping(sources, arena, |_| false)
}

/// The same, but leaves the bodies of some files for [`parse_skipped`].
pub fn parse_skipping<'a>(
    sources: &'a Sources,
    arena: &'a Arena,
    skips_bodies: impl Fn(FileId) -> bool,
) -> Result<Vec<ast::File<'a>>, Vec<Diagnostic>> {
    let mut errors = Vec::new();
    let parse_file = |file| {
        let tokens = lexer::lex(file, arena, &mut errors);
        parser::parse(file, tokens, skips_bodies(file.id()), arena, &mut errors).0
    };
    let files = sources.files().iter().map(parse_file).collect();
    if errors.is_empty() {
        return Ok(files);
    }
    // A new operator symbol changes the grammar of every file, so other complaints may be about its uses.
    if errors.iter().any(|error| error.code == Code::UNSUPPORTED) {
        errors.retain(|error| error.code == Code::UNSUPPORTED);
    }
    errors.sort_by_key(|error| error.span);
    Err(errors)
}
