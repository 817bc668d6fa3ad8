//! Larva IR: a typed, generic control-flow graph over mutable locals, with classes as constructs.
//!
//! Nothing here knows a source language or a code generator. A [`Module`] prints through `Display`, is read back by
//! [`parse`], is stored by [`lvo`], is checked by [`verify`] and is joined with others by [`link`]. [`Layouts`] gives
//! every concrete type its size and shape.

mod body;
mod bounds;
mod builder;
mod coroutines;
mod fault;
mod hierarchy;
mod ids;
mod layout;
mod link;
pub mod lvo;
mod module;
mod names;
mod notes;
mod ownership;
mod parse;
mod part;
mod print;
mod rewrite;
mod spelling;
mod types;
mod typing;
mod verify;

pub use body::{
    BinaryOp, Block, Call, Callee, Catch, Constant, Operand, Place, PlaceBase, Position, Projection, Requirement,
    Rvalue, Statement, StatementKind, Terminator, TerminatorKind, UnaryOp,
};
pub use bounds::{Bound, Constraint, Group};
pub use builder::BodyBuilder;
pub use fault::Fault;
pub use hierarchy::Hierarchy;
pub use ids::{BlockId, FunctionId, GlobalId, Id, LocalId, StructId, Table};
pub use larva_abi::Mode;
pub use larva_abi::intrinsics::Intrinsic;
pub use layout::{Elements, Layout, LayoutError, Layouts};
pub use link::{LinkError, link, link_apart};
pub use module::{
    Attribute, AttributeArgument, Class, Entry, EntryStyle, Field, Function, FunctionRef, Global, Implementation,
    Inlining, Linkage, Local, MethodRef, MethodSlot, MethodTable, MethodTarget, Module, Name, Native, Source, Struct,
    StructKind,
};
pub use names::{short_name, symbol};
pub use ownership::{Access, Liveness, OpenRegions, unsafe_pairing};
pub use parse::{ParseError, Reading, parse, parse_with};
pub use part::Part;
pub use types::{InlineLength, PointerKind, Primitive, Type, TypeKind};
pub use verify::{Verifier, VerifyError, check_borrows, verify};
