//! The Antril front end: source text to Larva IR.

pub mod diagnostic;
pub mod source;
pub mod syntax;
