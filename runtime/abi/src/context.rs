//! The part of a thread's context that compiled code uses. Its address is the hidden first argument of every function.

/// The runtime keeps the rest of a thread's state after these fields.
#[repr(C)]
pub struct Context {
    /// Where the next object's header goes. Memory from here to `limit` is zero.
    pub cursor: u64,
    /// An allocation fits if `cursor + size <= limit`.
    pub limit: u64,
    /// The exception in flight, a root. A handler takes it and sets this to null.
    pub exception: u64,
    /// With `heap_bytes`, a fixed range that holds every collected object. A store through a borrow needs a barrier
    /// only inside it.
    pub heap_start: u64,
    pub heap_bytes: u64,
    /// How many pins the thread holds: what `larva_unpin` is later told to return to.
    pub pin_count: u64,
    /// Not zero when the thread is asked to stop at its next poll. Code that can have only one thread has no polls.
    pub poll: u64,
    /// Not zero if `larva_do_chores` has work.
    pub has_chores: u64,
    /// The free part of the innermost region. It is not zeroed.
    pub region_cursor: u64,
    pub region_limit: u64,
    /// For each [class](crate::cell), the handle that a free cell would have, or null. Its payload is not zeroed.
    pub free_cells: [u64; crate::cell::CLASSES],
}

/// The offset of a field of [`Context`].
#[macro_export]
macro_rules! context_offset {
    ($field:ident) => {
        ::core::mem::offset_of!($crate::context::Context, $field) as u32
    };
}
