//! The shape of a *cell*: a counted object, a manual one or a `box`. It is an object with a count before its header. It lies
//! outside the traced heap and never moves.

use crate::WORD;

/// From a handle to the `u64` count. In a free cell that word links to the next.
pub const COUNT_OFFSET: i32 = -2 * WORD as i32;

/// A flag of the header: the count is kept. Nothing but a cell has it outside a collection.
pub const COUNTED: u64 = 1;
/// It is a `box` or, if it is not [`COUNTED`], waits for its `delete`.
pub const SOLE: u64 = 1 << 4;
/// A manual object whose memory rests after its `delete`, and that is reported if it leaks. It comes from the runtime.
pub const CHECKED: u64 = 1 << 3;

/// Sizes are multiples of this.
pub const GRAIN: u64 = 16;
/// Compiled code takes cells up to this size from the context's lists. Their class is their size in grains.
pub const MAX_INLINE_BYTES: u64 = 256;
pub const CLASSES: usize = 37;

/// What a cell with this payload needs.
pub const fn bytes(payload: u64) -> u64 {
    (crate::object::allocation_bytes(payload) + WORD as u64).next_multiple_of(GRAIN)
}
