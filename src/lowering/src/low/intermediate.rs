//! The operations that exist only between the passes of the lowering. Each stays whole while it is analysed and is
//! expanded once, for every tier.

use super::{Access, Address, CellId, Symbol, Value};

#[derive(Clone, Debug, Hash)]
pub enum Abstract {
    /// Reads a mutable scalar, before the function is in SSA form. A cell starts as zero.
    Get(CellId),
    Set(CellId, Value),
    /// Panics unless the condition holds.
    Check(Check),
    /// The condition is known to hold.
    Assume(Check),
    /// The `I64` length at this address. It never changes while its array lives.
    Length(Address),
    /// The address of an object's descriptor.
    DescriptorOf(Value),
    /// The same handle, once a test has shown that it has a narrower type, so that no read of its fields moves before that
    /// test. With a descriptor, it is not null and has exactly that one.
    Narrow {
        object: Value,
        descriptor: Option<Symbol>,
    },
    /// Yields a handle to a zeroed object. It is a safepoint.
    Allocate(Allocation),
    /// A safepoint that stops if another thread wants to collect.
    Poll,
    /// A store with its write barrier.
    StoreHandle {
        address: Address,
        value: Value,
        access: Access,
        owner: Owner,
    },
    /// The write barrier for handles that were just copied into this range.
    Remember {
        start: Value,
        bytes: Value,
        owner: Owner,
    },
    /// Adds one to the count of the cell that a handle or borrow points into, if there is one. With `is_counted` there is.
    Retain {
        value: Value,
        is_counted: bool,
        /// It has sunk past a store, which may have been of the new reference.
        is_late: bool,
    },
    /// Takes one from it, and frees a cell that is left without owners. It runs no finalizer.
    Release {
        value: Value,
        is_counted: bool,
    },
    /// A safepoint that does what releases have left to do, such as finalizers.
    Chores,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Check {
    /// `0 <= index < length`. The length is an `I64` that fits an `I32`, and the index is either.
    Bounds {
        index: Value,
        length: Value,
    },
    NonNull(Value),
    /// An integer that is not zero; the panic is "null reference".
    Present(Value),
    Divisor(Value),
}

#[derive(Clone, Debug, Hash)]
pub struct Allocation {
    pub descriptor: Symbol,
    /// The size of the payload or, if there are elements, the offset of the first.
    pub size: u64,
    /// The `I64` number of elements, their stride and the offset of the length.
    pub elements: Option<(Value, u64, u32)>,
    /// It holds a borrow, so the runtime must see it made.
    pub has_borrows: bool,
    /// It has something to release when it dies, so its death must be seen.
    pub is_owner: bool,
    pub space: Space,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Nursery,
    /// With these [flags](larva_abi::cell) in its header.
    Cell(u64),
    Region,
}

/// The object that a handle is stored in.
#[derive(Clone, Copy, Debug, Hash)]
pub enum Owner {
    Field(Value),
    /// In one of its elements, so cards may apply.
    Element(Value),
    /// The address may be anywhere, in the heap or not.
    Unknown,
}
