//! Tests a `larva` executable with random programs. `docs/testing.md` says how to use it and how to extend it.

pub mod bisect;
pub mod campaign;
pub mod case;
mod command;
pub mod compiler;
mod evaluate;
pub mod generate;
pub mod machine;
mod print;
pub mod reduce;
mod tree;

pub use command::main;
