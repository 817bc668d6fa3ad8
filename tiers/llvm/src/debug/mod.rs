//! Debug information on its way through LLVM.
//!
//! LLVM only tracks it. Lines, scopes and variables go in as metadata, and are read back from the object's DWARF, by then
//! with their addresses and the calls that they were inlined through. The code table and the object's real DWARF are
//! written from that, by the code that the other tier uses too.
//!
//! So the metadata is a cipher: a function's linkage name is its symbol, a variable's name is its number, a type is only
//! a size, and a column is a [`Role`].

mod bodies;
mod metadata;
mod positions;

use larva_lowering::low::Role;

pub use bodies::describe_code;
pub use metadata::{FunctionMetadata, Metadata};
pub use positions::Reader;

/// LLVM gives column 0 to what it merges or makes up.
fn column_of(role: Role) -> u32 {
    match role {
        Role::Aside | Role::Handover => 0,
        Role::Prologue => 1,
        Role::Statement => 2,
    }
}

fn role_of(column: u32) -> Role {
    [Role::Prologue, Role::Statement].into_iter().find(|&role| column_of(role) == column).unwrap_or(Role::Aside)
}
