//! The facts that compiled code and the runtime share. Both take them from here and from nowhere else.
//!
//! None of this is promised to users: an object file names [`VERSION_SYMBOL`], so one made for another version of
//! these facts fails to link, by name. A stored pointer takes 8 bytes on every target.

#![no_std]

extern crate alloc;

pub mod cell;
pub mod code_table;
pub mod context;
pub mod descriptor;
pub mod entry;
pub mod functions;
pub mod intrinsics;
pub mod linked_frames;
pub mod loaded;
pub mod object;
pub mod profile;
pub mod stack_map;
pub mod target;
pub mod unwinding;

/// The runtime defines this symbol and every code table refers to it. Its number rises with any change to this crate.
pub const VERSION_SYMBOL: &str = "larva_abi_3";

/// The runtime also defines a symbol that is this and a hash of its sources.
pub const SOURCES_PREFIX: &str = "larva_sources_";

/// A writable, retained section that lists the address of every handle in a global, one pointer each.
/// The address of a borrow is listed plus 1. The section may be missing or padded with null words, and a link-once
/// global is listed by every object that uses it.
pub const GLOBAL_ROOTS_SECTION: &str = "larva_roots";

/// The section in which an object that was compiled apart says what it exports and imports, for `larva link`.
pub const INTERFACE_SECTION: &str = ".larva.interface";

/// The size of a stored pointer.
pub const WORD: u32 = 8;

/// How the objects that a piece of code makes are managed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mode {
    #[default]
    Tracing,
    Manual,
    Counting,
    Arena,
}

impl Mode {
    pub const ALL: [Self; 4] = [Self::Tracing, Self::Manual, Self::Counting, Self::Arena];

    pub fn name(self) -> &'static str {
        ["tracing", "manual", "refcount", "arena"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mode| mode.name() == name).or((name == "default").then_some(Self::Tracing))
    }
}

/// What a register can hold. Integers have no sign: operations do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    Pointer,
}

impl Scalar {
    /// Its size and alignment in memory.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::I8 => 1,
            Self::I16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 | Self::Pointer => 8,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub const fn is_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }
}

/// 64-bit FNV-1a, for hashes that reach an object file and so may never change with a dependency or a host.
pub fn stable_hash(units: impl IntoIterator<Item = impl Into<u64>>) -> u64 {
    units.into_iter().fold(0xcbf2_9ce4_8422_2325, |hash, unit| (hash ^ unit.into()).wrapping_mul(0x100_0000_01b3))
}
