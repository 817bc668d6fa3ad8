//! What is known at run time about the type of an object. A descriptor's address is its type's identity.

/// The alignment of every descriptor.
pub const ALIGNMENT: u32 = 64;

/// Addresses are stored as `u64`. The method table follows this struct: one code address for each slot of the class,
/// those of its ancestors first. A slot that the program never calls may be null.
#[repr(C)]
pub struct Descriptor {
    /// The size of the payload or, if it has elements, the offset of the first.
    pub size: u32,
    /// The distance between elements; 0 if there are none. Their number is the `u64` at `length_offset`.
    pub stride: u32,
    pub length_offset: u32,
    /// How many handles lie outside the elements.
    pub field_handles: u32,
    /// How many handles lie in each element.
    pub element_handles: u32,
    /// The offset of the handle to an exception's message, or [`NO_MESSAGE`]. The handle is null or points to a `u64`
    /// length followed by UTF-8 bytes.
    pub message_offset: u32,
    /// Bit `n` is set if word `n` of the payload is a field handle. It is 0 if one of them lies past word 63.
    pub field_handle_mask: u64,
    /// Points to ascending `u32` offsets: the field handles, then the handles of one element, from its start.
    pub handle_offsets: u64,
    /// Points to the type's name, in UTF-8 with a final NUL.
    pub name: u64,
    /// Points to `depth + 1` descriptor addresses, from the topmost class down to this one.
    pub ancestors: u64,
    /// Points to a table of addresses without collisions. An interface's entry is number
    /// `(hash >> interface_shift) & interface_mask`, where the hash is that of its name. No entry is null: each points
    /// to the identity of an interface (null in an unused entry), followed by a code address for each of its slots.
    pub interfaces: u64,
    pub interface_shift: u32,
    pub interface_mask: u32,
    pub depth: u32,
    /// How many borrows lie outside the elements, and in each. Their offsets follow those of the handles. Each keeps
    /// what it points into alive and in place. Such an object comes only from `larva_allocate`. Storing a borrow has
    /// the same barrier as storing a handle.
    pub field_borrows: u16,
    pub element_borrows: u16,
    /// How many pointers the object gives up when it dies: boxes and, if the program counts, handles and borrows. Their
    /// offsets follow those of the borrows. Such an object is never allocated inline, unless it is a cell.
    pub field_owned: u32,
    pub element_owned: u32,
}

pub const NO_MESSAGE: u32 = u32::MAX;

/// The offset of the method table from the start of a descriptor.
pub const METHODS_OFFSET: u32 = size_of::<Descriptor>() as u32;

/// The offset of a field of [`Descriptor`].
#[macro_export]
macro_rules! descriptor_offset {
    ($field:ident) => {
        ::core::mem::offset_of!($crate::descriptor::Descriptor, $field) as u32
    };
}
