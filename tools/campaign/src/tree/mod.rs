//! A typed Antril program. The generator builds it, the printer and the evaluator read it, and the reducer cuts it.

mod node;
mod types;

use std::fmt;

pub use node::{Binary, Carrier, Literal, Member, Node, Op, Pattern, Unary};
pub use types::{Number, Type, recast, to_f64};

/// A letter and a number. No two things in a program share one, but for a method and its overrides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(pub char, pub u32);

impl Name {
    pub const THIS: Self = Self('t', 0);
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if *self == Self::THIS { out.write_str("this") } else { write!(out, "{}{}", self.0, self.1) }
    }
}

/// A field, a parameter or a local.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    pub name: Name,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Value,
    Class,
    AbstractClass,
    FinalClass,
    Interface,
}

impl Kind {
    pub fn is_class(self) -> bool {
        matches!(self, Self::Class | Self::AbstractClass | Self::FinalClass)
    }
}

/// A declared type. Its one constructor takes each field, inherited ones first, but for inline arrays.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: Name,
    pub kind: Kind,
    pub is_generic: bool,
    pub base: Option<Name>,
    pub interfaces: Vec<Name>,
    pub fields: Vec<Slot>,
}

/// What is known of the type parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constraint {
    Anything,
    Integer,
    Interface(Name),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub parameters: Vec<Type>,
    pub result: Type,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Flavour {
    #[default]
    Plain,
    /// It yields items of this type, and its `result` is void.
    Iterator(Type),
    Async,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Name,
    /// The type whose method it is.
    pub owner: Option<Name>,
    pub is_virtual: bool,
    pub is_never_inlined: bool,
    pub flavour: Flavour,
    /// Present if it has a type parameter of its own.
    pub constraint: Option<Constraint>,
    pub parameters: Vec<Slot>,
    pub result: Type,
    pub body: Option<Node>,
}

impl Function {
    /// All but the body.
    pub fn head(&self) -> Self {
        Self {
            parameters: self.parameters.clone(),
            result: self.result.clone(),
            flavour: self.flavour.clone(),
            body: None,
            ..*self
        }
    }
}

#[derive(Clone, Debug)]
pub struct Program {
    pub types: Vec<Declaration>,
    /// Static fields and their initializers, which read no other.
    pub statics: Vec<(Name, Node)>,
    pub functions: Vec<Function>,
    pub main: Node,
}

impl Program {
    pub fn declaration(&self, name: Name) -> Option<&Declaration> {
        self.types.iter().find(|it| it.name == name)
    }

    pub fn kind(&self, ty: &Type) -> Option<Kind> {
        Some(self.declaration(ty.name()?)?.kind)
    }

    pub fn function(&self, owner: Option<Name>, name: Name) -> Option<&Function> {
        self.functions.iter().find(|it| it.name == name && it.owner == owner)
    }

    /// A type and then its bases, nearest first.
    pub fn lineage(&self, name: Name) -> impl Iterator<Item = &Declaration> {
        std::iter::successors(self.declaration(name), |it| self.declaration(it.base?))
    }

    /// Whether `name` is `target`, derives from it or implements it.
    pub fn conforms(&self, name: Name, target: Name) -> bool {
        self.lineage(name).any(|it| it.name == target || it.interfaces.iter().any(|&it| self.conforms(it, target)))
    }

    /// The fields of an instance, inherited ones first.
    pub fn fields(&self, ty: &Type) -> Vec<Slot> {
        let Type::Named(name, argument) = ty else { return Vec::new() };
        let lineage: Vec<_> = self.lineage(*name).collect();
        let fields = lineage.into_iter().rev().flat_map(|it| &it.fields);
        fields.map(|it| Slot { name: it.name, ty: it.ty.substitute(argument.as_deref()) }).collect()
    }

    pub fn constructor_parameters(&self, ty: &Type) -> Vec<Slot> {
        self.fields(ty).into_iter().filter(|it| !matches!(it.ty, Type::Inline(..))).collect()
    }

    pub fn has_zero(&self, ty: &Type) -> bool {
        match ty {
            Type::Bool | Type::Number(_) | Type::Optional(_) => true,
            Type::Inline(item, _) => self.has_zero(item),
            _ => self.kind(ty) == Some(Kind::Value) && self.fields(ty).iter().all(|it| self.has_zero(&it.ty)),
        }
    }

    /// Every tree of code.
    pub fn roots(&self) -> impl Iterator<Item = &Node> {
        let bodies = self.functions.iter().filter_map(|it| it.body.as_ref());
        [&self.main].into_iter().chain(bodies).chain(self.statics.iter().map(|it| &it.1))
    }

    /// Visits the nodes in the order of [`Self::nodes`].
    pub fn visit_mut(&mut self, mut visit: impl FnMut(&mut Node)) {
        let bodies = self.functions.iter_mut().filter_map(|it| it.body.as_mut());
        let roots = [&mut self.main].into_iter().chain(bodies).chain(self.statics.iter_mut().map(|it| &mut it.1));
        roots.for_each(|root| root.visit_mut(&mut visit));
    }

    /// Given an argument from 1 to this, the program takes a path that ends it early.
    pub fn detours(&self) -> usize {
        self.main.descendants().filter(|it| it.op == Op::Detour).count()
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.roots().flat_map(Node::descendants)
    }
}
