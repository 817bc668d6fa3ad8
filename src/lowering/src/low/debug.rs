//! What a debugger is told, in no particular format: the variables and scopes of each function, and what their types
//! look like in memory.

use std::sync::Arc;

use larva_ir::{Name, Table};
pub use larva_ir::{Primitive, Type};
use rustc_hash::FxHashMap;

use super::{ScopeId, SlotId, Symbol, VariableId};

/// What the functions of a program share.
#[derive(Clone, Debug, Default)]
pub struct Info {
    /// It has every type that a variable, a result, a static or another description mentions.
    pub types: FxHashMap<Type, Description>,
    /// Classes that nothing mentions, and that a user may want to cast a handle to.
    pub subclasses: Vec<Type>,
    /// Each belongs to the object that defines its symbol, if any does.
    pub statics: Vec<Static>,
}

#[derive(Clone, Debug)]
pub struct Static {
    pub name: Name,
    pub symbol: Symbol,
    pub ty: Type,
}

/// The part of one function.
#[derive(Clone, Debug, Default)]
pub struct Source {
    /// A debugger knows its name and no more, and so steps over it.
    pub is_hidden: bool,
    /// The user's program starts here.
    pub is_entry: bool,
    /// Set if it comes back where C would put it.
    pub result: Option<Type>,
    /// Parameters first, in order.
    pub variables: Table<VariableId, Variable>,
    /// The scope around each scope, which comes before it. Code without a scope lies directly in the function.
    pub scopes: Table<ScopeId, Option<ScopeId>>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Arc<str>,
    pub ty: Type,
    /// It always holds the variable's current value, which keeps that alive to the end of the scope.
    pub slot: SlotId,
    /// The slot holds the variable's address instead.
    pub is_indirect: bool,
    pub is_parameter: bool,
    pub scope: Option<ScopeId>,
}

#[derive(Clone, Debug)]
pub struct Description {
    pub name: String,
    /// Without the elements of a `[T]`.
    pub bytes: u32,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub enum Form {
    Primitive(Primitive),
    Enumeration(Primitive, Vec<(Name, u64)>),
    /// A handle or a borrow that is never null once it is set.
    Reference(Type),
    /// An optional handle or borrow.
    Optional(Type),
    Raw(Type),
    /// The address of a function.
    Code,
    Record {
        fields: Vec<Field>,
        /// The object may be of another class than this one, which its header tells.
        is_polymorphic: bool,
    },
    InlineArray {
        element: Type,
        stride: u32,
        count: u32,
    },
    Sequence(Sequence),
    /// Nothing is said of its contents.
    Opaque,
    /// Another object describes it, under the same name.
    Elsewhere,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Name,
    pub ty: Type,
    pub offset: u32,
}

/// An array, a text or a list: it is shown as its elements.
#[derive(Clone, Debug)]
pub struct Sequence {
    pub element: Type,
    pub stride: u32,
    /// The elements are code units of UTF-8, UTF-16 or UTF-32.
    pub is_text: bool,
    pub count_offset: u32,
    pub count_bytes: u32,
    /// Where the handle lies to the object that holds the elements, if that is another.
    pub storage_offset: Option<u32>,
    /// Of the first element, in the object that holds it.
    pub elements_offset: u32,
}
