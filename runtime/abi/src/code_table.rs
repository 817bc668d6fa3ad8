//! The table with which each object file describes its code: where its functions lie, how their frames hold roots, and
//! the source position of each instruction. It is loaded with the program, so it survives `strip`.
//!
//! A table is a [`Header`], its [`Function`]s, its [`Range`]s, its [`Site`]s and then NUL-terminated UTF-8 strings,
//! padded to a multiple of 4 bytes. The linker joins the tables in one section, with no gaps. A [`Relative`] is
//! resolved when linking, so loading a table costs nothing.

/// A read-only, retained section with an alignment of 4.
pub const SECTION: &str = "larva_code";

/// An index that refers to nothing.
pub const NONE: u32 = u32::MAX;

/// The distance from this field to its target.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Relative(pub i32);

#[repr(C)]
pub struct Header {
    /// The size of the whole table.
    pub bytes: u32,
    /// The runtime's [version symbol](crate::VERSION_SYMBOL).
    pub version: Relative,
    /// This object's [stack map](crate::stack_map), unless `stack_map_bytes` is 0.
    pub stack_map: Relative,
    pub stack_map_bytes: u32,
    pub function_count: u32,
    pub range_count: u32,
    pub site_count: u32,
}

#[repr(C)]
pub struct Function {
    /// This object's own copy of the code, whichever copy the function's symbol comes to mean.
    pub start: Relative,
    pub bytes: u32,
    /// 1 if every handle that the frame needs at a safepoint is in its root slots; 0 if it may be in any word of the
    /// frame, or in a callee-saved register.
    pub is_precise: u32,
    /// The number of this function in the stack map, or [`NONE`] if it has no root slots.
    pub stack_map_index: u32,
    pub first_range: u32,
    pub range_count: u32,
}

/// Code from `offset` to the function's next range, or to its end. The first range of a function starts at 0. A
/// function that has no place in a trace, such as a generated wrapper, has none.
#[repr(C)]
pub struct Range {
    pub offset: u32,
    pub site: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// The offset of the function's name among the strings.
    pub name: u32,
    pub file: u32,
    /// 0 if unknown.
    pub line: u32,
    /// The site of the call that this code was inlined at, or [`NONE`].
    pub caller: u32,
}
