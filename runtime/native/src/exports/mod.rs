//! The C functions that compiled code calls: those of [`larva_abi::functions`], which is where they are documented,
//! and the intrinsics of the collector and of mathematics. They trust their arguments to be what the tables say.

mod control;
pub mod math;
mod memory;
mod native;
mod profile;
#[cfg(test)]
mod tests;
mod untraced;
mod wide;

pub use memory::checked_length;
pub use native::larva_find_native;
