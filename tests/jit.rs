//! Runs in memory. `programs.rs` runs every program that way; these are about how the code comes to be.

mod command;
mod library;
#[cfg(feature = "llvm")]
mod tiers;
