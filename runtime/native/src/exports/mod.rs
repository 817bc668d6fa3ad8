//! The C functions that compiled code calls: those of [`larva_abi::functions`] and the runtime's
//! [intrinsics](larva_abi::intrinsics), which is where they are documented. They trust their arguments to be what those
//! tables say.

mod control;
mod math;
mod memory;
mod native;
mod services;
#[cfg(test)]
mod tests;
