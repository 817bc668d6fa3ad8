//! Source text to syntax trees.
//!
//! Any text is accepted or refused in time proportional to its length. One run reports every error that is not a
//! consequence of an earlier one. Recursion, here and over the trees, is bounded by [`MAX_NESTING`].

pub mod ast;
mod codes;
mod lexer;
mod mentions;
mod outline;
mod parser;
#[cfg(test)]
mod tests;
mod token;

pub use bumpalo::Bump as Arena;
pub use outline::{Outline, parse_declarations, parse_outline, parse_skipped};

use crate::diagnostic::{Code, Diagnostic};
use crate::library::Sections;
use crate::source::{SourceFile, Sources};

/// How deeply constructs of one kind (blocks, parentheses, type arguments, ...) may nest.
pub const MAX_NESTING: u32 = 900;

/// How deeply constructs of all kinds together may nest.
pub const MAX_TOTAL_NESTING: u32 = 4000;

/// Parses every file of `sources`. The trees are in the order of their file ids; the errors are in source order.
pub fn parse<'a>(sources: &'a Sources, arena: &'a Arena) -> Result<Vec<ast::File<'a>>, Vec<Diagnostic>> {
    parse_files(sources.files(), arena).map(|(files, _)| files)
}

/// A file of the library, whose bodies are left for [`parse_skipped`]. It is empty unless it lies in one of the sections.
pub(crate) fn parse_library<'a>(
    file: &'a SourceFile,
    sections: Sections,
    arena: &'a Arena,
) -> Result<ast::File<'a>, Vec<Diagnostic>> {
    if !sections.has_file(file.path()) {
        return Ok(ast::File { id: file.id(), imports: &[], members: &[] });
    }
    let mut errors = Vec::new();
    let tokens = lexer::lex(file, arena, &mut errors);
    let (tree, ..) = parser::parse(file, tokens, true, arena, &mut errors);
    if errors.is_empty() { Ok(tree) } else { Err(errors) }
}

/// The trees, and the sections of the library that they call for.
pub(crate) fn parse_files<'a>(
    files: &'a [SourceFile],
    arena: &'a Arena,
) -> Result<(Vec<ast::File<'a>>, Sections), Vec<Diagnostic>> {
    let (mut errors, mut sections) = (Vec::new(), Sections::CORE);
    let parse_file = |file| {
        let tokens = lexer::lex(file, arena, &mut errors);
        sections = sections | mentions::sections(file.text(), &tokens.list);
        parser::parse(file, tokens, false, arena, &mut errors).0
    };
    let files = files.iter().map(parse_file).collect();
    if errors.is_empty() {
        return Ok((files, sections));
    }
    // A new operator symbol changes the grammar of every file, so other complaints may be about its uses.
    if errors.iter().any(|error| error.code == Code::UNSUPPORTED) {
        errors.retain(|error| error.code == Code::UNSUPPORTED);
    }
    errors.sort_by_key(|error| error.span);
    Err(errors)
}
