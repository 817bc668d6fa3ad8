//! What an object that was compiled apart tells `larva link`: what it defines, what it takes for granted of other
//! objects, and where a program may start in it.
//!
//! Names are linked names. A declaration is text that is only compared and shown, and is equal in two objects exactly
//! if their code agrees about the item.

mod describe;
mod format;
mod methods;

use larva_ir::{Attribute, EntryStyle, Function, Primitive};
use rustc_hash::FxHashMap;

pub(crate) use describe::describe;
pub use format::{FormatError, read};

/// The symbol of a box's descriptor is this, the type, ` in ` and the root class.
pub const BOX_PREFIX: &str = "larva.box.";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interface {
    pub items: Vec<Item>,
    pub answers: Vec<Answer>,
    pub implementations: Vec<Implementation>,
    /// In the order in which they run.
    pub initializers: Vec<Initializer>,
    pub entries: Vec<Entry>,
    /// See [`Attribute::ASSUMES`].
    pub assumed: Vec<String>,
    /// The memory modes of its code, apart from tracing. With counting among them, all its code retains and releases.
    pub domains: Vec<larva_ir::Mode>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub kind: Kind,
    pub role: Role,
    pub name: String,
    /// Empty for an internal item.
    pub declaration: String,
    /// The names of a type's fields, on which modules need not agree.
    pub fields: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Type,
    Global,
    Function,
    /// The root class, which is also listed as a type.
    Root,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Internal,
    Export,
    Import,
    LinkOnce,
}

/// One fact from the method tables of a type, leaving its bases aside. The object that exports the type lists all.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub subject: String,
    /// A slot, an interface, or [`Answer::ALL_INTERFACES`].
    pub question: String,
    /// Empty if the tables have nothing, and the object relies on that.
    pub answer: String,
}

impl Answer {
    pub const ALL_INTERFACES: &str = "its interfaces";
}

/// An `impl` that the object has, or that it sought.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Implementation {
    /// With its signature.
    pub requirement: String,
    /// Empty if there is none, and the object relies on that.
    pub function: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Initializer {
    /// Several objects may list the same one. It runs once.
    pub name: String,
    /// By which another object calls it.
    pub symbol: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: String,
    /// By which another object calls it.
    pub symbol: String,
    pub parameters: Vec<Primitive>,
    pub result: Option<Primitive>,
    pub style: EntryStyle,
    /// The module says that it starts here.
    pub is_declared: bool,
    pub needs: Option<Needs>,
}

/// What an entry says with [`Attribute::INITIALIZERS`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Needs {
    pub assumed: Vec<String>,
    pub initializers: Vec<String>,
}

impl Needs {
    pub fn of(entry: &Function) -> Option<Self> {
        let texts = |attribute| entry.attribute_texts(attribute).map(ToString::to_string).collect();
        let needs = || Self { assumed: texts(Attribute::ASSUMES), initializers: texts(Attribute::INITIALIZERS) };
        entry.has_attribute(Attribute::INITIALIZERS).then(needs)
    }
}

/// The module that a linked name belongs to. A link-once item may name the one that it comes from.
pub fn module_of(name: &str) -> Option<&str> {
    name.strip_prefix("*::").unwrap_or(name).split_once("::").map(|(module, _)| module)
}

impl Item {
    /// Fields may have other names in another module, but not each other's.
    pub fn agrees_with(&self, other: &Item) -> bool {
        let has_no_moved_field = || {
            let positions: FxHashMap<_, _> = self.fields.iter().zip(0..).collect();
            other.fields.iter().zip(0..).all(|(name, at)| positions.get(name).is_none_or(|&own| own == at))
        };
        self.declaration == other.declaration && (self.fields == other.fields || has_no_moved_field())
    }
}

impl Interface {
    /// The modules that were compiled into the object, each once.
    pub fn modules(&self) -> Vec<&str> {
        let own = self.items.iter().filter(|item| matches!(item.role, Role::Internal | Role::Export));
        let mut modules: Vec<_> = own.filter_map(|item| module_of(&item.name)).collect();
        modules.sort_unstable();
        modules.dedup();
        modules
    }
}
