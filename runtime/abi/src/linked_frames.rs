//! How the collector finds root slots where the stack cannot be walked.
//!
//! A function keeps all its root slots after a [`Head`], in linear memory. It makes that the newest before its first
//! safepoint, and restores the older one when it returns. Addresses here have 32 bits.

/// The address of the newest head, or 0.
pub const NEWEST_SYMBOL: &str = "larva_newest_frame";

#[repr(C)]
pub struct Head {
    pub older: u32,
    /// The address of `u32`s: the number of roots, then the [tag](crate::stack_map::Root::tag) of each, from the head.
    pub map: u32,
}
