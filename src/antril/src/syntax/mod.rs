//! Source text to syntax trees.

pub mod ast;

pub use bumpalo::Bump as Arena;

use crate::diagnostic::Diagnostic;
use crate::source::Sources;

/// Parses every file of `sources`. The trees are in the order of their file ids; the errors are in source order.
pub fn parse<'a>(_sources: &'a Sources, _arena: &'a Arena) -> Result<Vec<ast::File<'a>>, Vec<Diagnostic>> {
    unimplemented!("the parser follows in the next commit")
}
