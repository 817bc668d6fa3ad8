//! What the tiers must make of a program: its machine code, its stack maps and its traces.

mod assembler;
mod fixture;
mod objects;
mod operations;
#[cfg(feature = "llvm")]
mod promises;
#[cfg(feature = "llvm")]
mod quality;
mod roots;
mod tier;
mod traces;
