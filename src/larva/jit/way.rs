//! What a plan says about a run in memory.

/// How a run in memory makes its code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// All of it before the start, as a build with the same flags would.
    Whole,
    Lazy(Laziness),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Laziness {
    pub tiers: bool,
    pub speculates: bool,
    /// A function or a loop is optimized at exactly this count, and the program waits for that.
    pub threshold: Option<u64>,
    /// Nobody has asked for a run in memory, so a program that would lose by it is built.
    pub is_optional: bool,
}
