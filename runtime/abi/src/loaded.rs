//! How a loader tells the runtime of code that it has put in memory. An executable's own is between the linker's symbols.

/// An atomic pointer to the newest [`Piece`] of [code tables](crate::code_table), or null. A loader adds one before any
/// thread can reach its code, at any time.
pub const CODE_SYMBOL: &str = "larva_loaded_code";

/// Likewise for pieces of [global roots](crate::GLOBAL_ROOTS_SECTION).
pub const ROOTS_SYMBOL: &str = "larva_loaded_roots";

/// `extern "C" fn()`: frees all that the runtime holds. No thread may be in the program, or enter it later.
pub const UNLOAD_SYMBOL: &str = "larva_unload";

/// It never changes once it is in its list.
#[repr(C)]
pub struct Piece {
    pub older: *const Piece,
    pub start: *const u8,
    pub bytes: usize,
}
