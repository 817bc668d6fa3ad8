//! The shape of a collected object.
//!
//! A handle points at the payload. The word before it is the header: the address of the object's descriptor, whose
//! alignment leaves the low bits free for flags. Compiled code writes the header of a new object with no flag set.
//! Objects are 8-aligned. Constant objects lie outside the heap, are read-only, have no flags and hold no handles.

use crate::WORD;

pub const HEADER_BYTES: u32 = WORD;

/// The bits of a header that are not the descriptor's address. Those without a name here are the collector's own.
pub const FLAG_MASK: u64 = crate::descriptor::ALIGNMENT as u64 - 1;

/// The object is old and not in the remembered set: after a handle is stored in it, `larva_remember` must be called.
pub const UNLOGGED: u64 = 1 << 1;

/// The object has cards. After storing a handle in an *element* of such an object that is not [`UNLOGGED`], compiled
/// code sets the card to 1 by itself. Fields have no cards: those of a remembered object are always scanned.
pub const CARDED: u64 = 1 << 2;

/// A card is one byte and covers `1 << CARD_SHIFT` bytes of payload.
pub const CARD_SHIFT: u32 = 9;

/// Cards run downwards from here: the card of `address` is at `handle + FIRST_CARD - ((address - handle) >> CARD_SHIFT)`.
pub const FIRST_CARD: i64 = -(HEADER_BYTES as i64) - 1;

/// Objects up to this size, header included, are bump-allocated by compiled code.
pub const MAX_INLINE_BYTES: u64 = 2048;

/// An array longer than this is "out of memory".
pub const MAX_LENGTH: u64 = i32::MAX as u64;

/// What an object with this payload takes in the heap. The payload is at least a word, so that a handle always points
/// into its own object.
pub const fn allocation_bytes(payload: u64) -> u64 {
    let payload = if payload == 0 { 1 } else { payload };
    HEADER_BYTES as u64 + payload.next_multiple_of(WORD as u64)
}
