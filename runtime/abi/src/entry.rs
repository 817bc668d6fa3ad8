//! How the runtime's `main` starts a program.

/// `extern "C" fn(context, u64, u64, u64, u64) -> u64`: runs the initializers, then the entry function. Arguments are
/// integers that it narrows or converts. The result is extended to 64 bits, or is the bits of an `f64`. If the
/// context holds an exception afterwards, nothing caught it.
pub const FUNCTION_SYMBOL: &str = "larva_entry";

/// A read-only [`Info`].
pub const INFO_SYMBOL: &str = "larva_entry_info";

pub const MAX_ARGUMENTS: usize = 4;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Info {
    /// Any command line is accepted, and none of it is passed. Otherwise it must have `argument_count` words.
    pub accepts_any_words: bool,
    pub argument_count: u8,
    pub result: Outcome,
}

impl Info {
    pub fn to_bytes(self) -> [u8; size_of::<Self>()] {
        [self.accepts_any_words.into(), self.argument_count, self.result as u8]
    }
}

/// What becomes of the entry's result. All but `Nothing` and `ExitCode` print it on a line.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Nothing,
    Signed,
    Unsigned,
    /// `True` or `False`.
    Boolean,
    /// As C's `%.17g`.
    Float,
    ExitCode,
}
