//! What a program declares. The types in an item are written over the type parameters in scope there.

use std::cell::Cell;

use larva_ir::{Inlining, Intrinsic};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ProjectId;
use super::types::{Primitive, Ty};
use crate::source::{FileId, Span};
use crate::syntax::ast::{self, Access};
use crate::tree::Value;

larva_ir::define_id!(NamespaceId, TypeId, ParamId, FunctionId, FieldId, ConstantId);

impl NamespaceId {
    pub const GLOBAL: Self = Self(0);
}

/// Types by name. Those that share one differ in their number of type parameters.
pub type TypeTable<'a> = FxHashMap<&'a str, SmallVec<[TypeId; 1]>>;

#[derive(Default)]
pub struct Namespace<'a> {
    pub name: &'a str,
    pub parent: Option<NamespaceId>,
    pub children: FxHashMap<&'a str, NamespaceId>,
    pub types: TypeTable<'a>,
    /// The projects that open it.
    pub openers: SmallVec<[ProjectId; 2]>,
    /// For each project that has functions or constants in it, their hidden class. Dependencies come first.
    pub modules: SmallVec<[TypeId; 1]>,
}

/// The imports of one file.
#[derive(Default)]
pub struct Imports<'a> {
    pub whole: Vec<NamespaceId>,
    /// `import A.B as X`
    pub namespaces: FxHashMap<&'a str, NamespaceId>,
    /// `import P from A as R`: for `R`, the namespace `A` and the name `P`.
    pub items: FxHashMap<&'a str, (NamespaceId, &'a str)>,
}

/// Where a name is written.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub file: FileId,
    pub namespace: NamespaceId,
    pub owner: Option<TypeId>,
    /// Every type parameter in scope, outermost first.
    pub generics: &'a [Ty<'a>],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TypeKind {
    Class,
    /// A `base class`.
    AbstractClass,
    StaticClass,
    Value,
    Interface,
    Enum,
    /// The hidden class of a namespace.
    Module,
    /// The hidden class of an `ext` block.
    Extension,
}

/// What the language knows of a type beyond its members.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    Record,
    /// A record of the library that prints without names. One that is a value can be written to.
    Tuple,
    /// A `bitflag enum`.
    Flags,
    /// The library's class for `T[,]` and its kin, by their rank.
    Rectangular(usize),
}

pub struct TypeDef<'a> {
    pub name: &'a str,
    pub span: Span,
    pub kind: TypeKind,
    pub role: Role,
    pub access: Access,
    pub is_final: bool,
    pub is_unsafe: bool,
    pub namespace: NamespaceId,
    pub outer: Option<TypeId>,
    /// Those of the types around it, then its own.
    pub generics: &'a [Ty<'a>],
    pub own_generics: usize,
    /// The type of `this`: the primitive of a `[Primitive]` value, and the target of an extension.
    pub this: Ty<'a>,
    /// Its base class, that one's base, and so on up to `any`.
    pub ancestors: Vec<Ty<'a>>,
    /// The interfaces that it names, and those that they extend.
    pub interfaces: Vec<Ty<'a>>,
    /// The integer type of an enum.
    pub underlying: Primitive,
    pub nested: TypeTable<'a>,
    pub members: FxHashMap<&'a str, Member>,
    /// Instance and static, in declaration order.
    pub fields: Vec<FieldId>,
    pub constants: Vec<ConstantId>,
    pub constructors: Vec<FunctionId>,
    /// Operators and conversions.
    pub operators: Vec<FunctionId>,
    /// The methods and accessors that introduce its dispatch slots.
    pub slots: Vec<FunctionId>,
    /// How it answers the slots of its ancestors and interfaces, and its own.
    pub answers: Vec<Answer<'a>>,
    /// Runs the initializers of its instance fields.
    pub field_initializer: Option<FunctionId>,
    /// Runs the initializers of its static fields that are not constant, then `static new()`.
    pub static_initializer: Option<FunctionId>,
}

impl<'a> TypeDef<'a> {
    pub fn is_class(&self) -> bool {
        matches!(self.kind, TypeKind::Class | TypeKind::AbstractClass)
    }

    pub fn is_record(&self) -> bool {
        matches!(self.role, Role::Record | Role::Tuple)
    }

    /// Whether all its members are static without saying so.
    pub fn is_static(&self) -> bool {
        matches!(self.kind, TypeKind::StaticClass | TypeKind::Module)
    }

    /// Whether any code of another project may name it.
    pub fn is_shared(&self) -> bool {
        matches!(self.access, Access::Public | Access::Inherited)
    }

    pub fn base(&self) -> Option<Ty<'a>> {
        self.ancestors.first().copied()
    }

    pub fn methods(&self, name: &str) -> &[FunctionId] {
        match self.members.get(name) {
            Some(Member::Functions(functions)) => functions,
            _ => &[],
        }
    }
}

/// A function together with the instance of its owner through which it is seen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Method<'a> {
    pub function: FunctionId,
    pub owner: Ty<'a>,
}

/// `target` answers the slot that `slot` introduces.
#[derive(Clone, Copy)]
pub struct Answer<'a> {
    pub slot: Method<'a>,
    pub target: Method<'a>,
}

#[derive(Clone)]
pub enum Member {
    Field(FieldId),
    Constant(ConstantId),
    Property(Property),
    Functions(SmallVec<[FunctionId; 2]>),
}

#[derive(Clone, Copy)]
pub struct Property {
    pub getter: FunctionId,
    pub setter: Option<FunctionId>,
}

/// A type parameter and all that its constraints promise, inherited demands included.
#[derive(Clone, Default)]
pub struct TypeParam<'a> {
    pub name: &'a str,
    /// Interfaces and classes.
    pub bounds: Vec<Ty<'a>>,
    /// The only types that it may be, and the word that stands for them if it is not a written list.
    pub choices: Option<(&'a [Ty<'a>], Option<&'static str>)>,
    pub words: Vec<Word>,
    pub operators: Vec<PromisedOperator<'a>>,
    pub constructors: Vec<&'a [Ty<'a>]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Word {
    Managed,
    Value,
    Plain,
    Enum,
    Flags,
    /// Casts to and from numbers. What it asks of an argument is a bound.
    Number,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PromisedOperator<'a> {
    pub symbol: &'a str,
    pub params: &'a [Ty<'a>],
    pub result: Ty<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FunctionKind {
    Method,
    Getter,
    Setter,
    Constructor,
    /// Named by its symbol.
    Operator,
    Conversion,
}

#[derive(Clone, Copy)]
pub enum FunctionBody<'a> {
    Abstract,
    Source(ast::Body<'a>),
    Intrinsic(Intrinsic),
    /// A function of C.
    Import,
    /// An accessor of a hidden field.
    Automatic(FieldId),
    /// `None` for the one that a type without constructors gets.
    Constructor(Option<&'a ast::Constructor<'a>>),
    FieldInitializers,
    /// With the body of `static new()`.
    StaticInitializers(Option<ast::Body<'a>>),
    EnumToString,
    /// The built-in operator of its name, for code that reaches it through a constraint.
    FlagOperator,
    /// The `==`, `Equals`, `Hash` or `ToString` that a record is given.
    Record,
    /// The library's way to what a record does with a field of any type.
    FieldOperation(FieldOperation),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FieldOperation {
    Equal,
    Hash,
    Text,
}

impl FieldOperation {
    pub const ALL: [Self; 3] = [Self::Equal, Self::Hash, Self::Text];

    /// The name of its requirement in the IR.
    pub fn requirement(self) -> &'static str {
        ["Records.Equal", "Records.Hash", "Records.Text"][self as usize]
    }

    pub fn of_requirement(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.requirement() == name)
    }

    pub fn arity(self) -> usize {
        if self == Self::Equal { 2 } else { 1 }
    }
}

pub struct Function<'a> {
    pub name: &'a str,
    pub span: Span,
    pub kind: FunctionKind,
    pub owner: TypeId,
    pub access: Access,
    /// Those of its owner, then its own.
    pub generics: &'a [Ty<'a>],
    /// The receiver of an extension method comes first.
    pub params: &'a [Ty<'a>],
    pub param_names: &'a [ast::Ident<'a>],
    pub result: Ty<'a>,
    pub is_static: bool,
    /// It is static, and its first parameter is the receiver.
    pub is_extension: bool,
    pub is_virtual: bool,
    pub is_override: bool,
    pub is_final: bool,
    pub is_unsafe: bool,
    pub is_async: bool,
    pub inlining: Inlining,
    /// Its `[Import]` or `[Export]`, whose arguments are checked with the body.
    pub native: Option<&'a ast::Attribute<'a>>,
    /// The function that introduces the slot which this one answers, and the slot's number in that one's owner.
    pub slot: Option<(FunctionId, u32)>,
    pub body: FunctionBody<'a>,
}

impl Function<'_> {
    pub fn is_abstract(&self) -> bool {
        matches!(self.body, FunctionBody::Abstract)
    }
}

pub struct Field<'a> {
    pub name: &'a str,
    pub span: Span,
    pub owner: TypeId,
    pub access: Access,
    pub ty: Ty<'a>,
    pub is_static: bool,
    pub is_readonly: bool,
    /// A `const` of a value type, which is built at start-up.
    pub is_constant: bool,
    /// Its position among the instance fields of its class, those of the bases included.
    pub position: u32,
    pub initializer: Option<&'a ast::Expr<'a>>,
    /// What a static field holds before any initializer runs.
    pub initial: Cell<Option<Value<'a>>>,
}

/// A `const`, or a member of an enum.
pub struct Constant<'a> {
    pub name: &'a str,
    pub span: Span,
    pub owner: TypeId,
    pub access: Access,
    pub ty: Ty<'a>,
    pub definition: Definition<'a>,
    pub state: Cell<Evaluation<'a>>,
}

#[derive(Clone, Copy)]
pub enum Definition<'a> {
    Written(&'a ast::Expr<'a>),
    /// An enum member that comes this many places after another, or after the start.
    Counted(Option<ConstantId>, u32),
}

#[derive(Clone, Copy)]
pub enum Evaluation<'a> {
    Pending,
    Running,
    Done(Value<'a>),
    Failed,
}
