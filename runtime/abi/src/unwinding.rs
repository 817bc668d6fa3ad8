//! What compiled code names on Windows, beside the [functions](crate::functions) that it calls everywhere.

/// `extern "C" fn() -> !`: has the system carry the context's exception to the innermost landing pad.
pub const RAISE_SYMBOL: &str = "larva_raise";

/// The handler of every function that has landing pads. Its data is LLVM's table of call sites.
pub const PERSONALITY_SYMBOL: &str = "larva_personality";

/// Touches each page of a new frame of `rax` bytes, and changes only `r10` and `r11`. Each C toolchain has another name
/// for its own.
pub const PROBE_SYMBOL: &str = "larva_probe_stack";
