//! A module and its items. Items refer to each other by index; names matter only to the linker and to people.

use larva_abi::Mode;
use std::sync::Arc;

use crate::{Block, BlockId, Bound, Constant, FunctionId, GlobalId, LocalId, StructId, Table, Type};

pub type Name = Arc<str>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    pub name: Name,
    pub structs: Table<StructId, Struct>,
    pub globals: Table<GlobalId, Global>,
    pub functions: Table<FunctionId, Function>,
    /// At most one table for each pair of subject and owner.
    pub tables: Vec<MethodTable>,
    pub implementations: Vec<Implementation>,
    /// Functions without type parameters, arguments or result that run once, in this order, before the entry.
    pub initializers: Vec<FunctionId>,
    pub entry: Option<Entry>,
    /// That of each function that does not [state its own](Attribute::MODE).
    pub memory: Mode,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    Internal,
    Export,
    /// Defined by another module, under this `module::name`.
    Import(Name),
    /// Any number of modules may define it, and all mean the same item.
    LinkOnce,
}

/// A value type, class or interface. Names are unique among a module's structs.
#[derive(Clone, Debug, PartialEq)]
pub struct Struct {
    pub name: Name,
    pub linkage: Linkage,
    /// The names of the type parameters.
    pub generics: Vec<Name>,
    pub bounds: Vec<Bound>,
    pub attributes: Vec<Attribute>,
    pub kind: StructKind,
    /// A class repeats the fields of its base first. The last may be a `[T]`, and then nothing derives from it.
    pub fields: Vec<Field>,
    /// The dispatched methods that this class or interface introduces; those of its ancestors are not repeated.
    pub slots: Vec<MethodSlot>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StructKind {
    Value,
    /// The class from which every interface and every boxed value derives. It has no fields and no type parameters,
    /// and a program has at most one.
    Root,
    /// One that derives from the root is an *object class*, and exists only behind a pointer.
    Class(Class),
    /// It has no fields. The interfaces that it extends are the owners of its (empty) method tables.
    Interface,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Class {
    /// A struct type, not a handle.
    pub base: Option<Type>,
    /// It is never instantiated, so its method tables may have gaps.
    pub is_abstract: bool,
    pub is_final: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: Name,
    pub ty: Type,
    /// It holds the text shown when its object is thrown and never caught: a handle to `[u8]`, or to a class whose
    /// only field is one.
    pub is_message: bool,
    pub attributes: Vec<Attribute>,
}

/// A note that the compiler keeps. It acts only on `larva.mangled` and on those that have a constant here.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    pub name: Name,
    pub arguments: Vec<AttributeArgument>,
}

/// How an item looks in a debugger.
impl Attribute {
    /// On a function that a debugger steps over, such as one of a library without sources.
    pub const DEBUG_HIDDEN: &str = "larva.debug.hidden";
    /// On a class that is shown as the first elements of an array. It names the field with the handle to the array, and
    /// the one with their number.
    pub const DEBUG_LIST: &str = "larva.debug.list";
    /// On a class whose only field is a `[u16]` or a `[u32]` of code units.
    pub const DEBUG_TEXT: &str = "larva.debug.text";
    /// On a class whose first field holds a variable. A local with a handle to it is shown as that variable.
    pub const DEBUG_CELL: &str = "larva.debug.cell";
    /// On a class or interface that is only pointed to. Its contents are left out, and another part describes them.
    pub const DEBUG_ELSEWHERE: &str = "larva.debug.elsewhere";
    /// On a struct whose only field is an integer, once for each named value: the name, then the value.
    pub const DEBUG_CASE: &str = "larva.debug.case";
}

#[derive(Clone, Debug, PartialEq)]
pub enum AttributeArgument {
    /// Unit or a primitive.
    Constant(Constant),
    Text(Name),
    Type(Type),
}

/// The signature of a dispatched method, over the type parameters of its owner. The receiver is left out.
#[derive(Clone, Debug, PartialEq)]
pub struct MethodSlot {
    pub name: Name,
    pub parameters: Vec<Type>,
    pub result: Type,
    /// It has no receiver and is called through [`Callee::Static`](crate::Callee::Static).
    pub is_static: bool,
}

/// Says that `subject` is an `owner`, and how it answers the slots that `owner` introduces.
///
/// A slot is resolved by trying the tables of a class, then those of each base in turn. A value or primitive has the
/// root class as its base. So a class needs a table for itself (the bodies of its own slots), one for each ancestor
/// whose slots it overrides, and one for each interface that it adds, inherited interfaces of interfaces included.
/// Entries that the program never calls may be left out.
#[derive(Clone, Debug, PartialEq)]
pub struct MethodTable {
    /// A primitive, or a struct applied to its own parameters in order. They are in scope in the rest of the table.
    pub subject: Type,
    /// A class or interface type (not a handle).
    pub owner: Type,
    pub entries: Vec<(u32, MethodTarget)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MethodTarget {
    /// Its first parameter is the receiver: a handle to the subject or to one of its supertypes or, for a value or
    /// primitive, also the subject itself or a borrow of it.
    Function(FunctionRef),
    /// Whatever answers this other slot for the object's own class: an interface met by a virtual method.
    Slot(MethodRef),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MethodRef {
    /// The class or interface type (not a handle) that introduces the slot.
    pub owner: Type,
    pub slot: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionRef {
    pub id: FunctionId,
    pub type_arguments: Vec<Type>,
}

impl From<FunctionId> for FunctionRef {
    fn from(id: FunctionId) -> Self {
        Self { id, type_arguments: Vec::new() }
    }
}

/// Offers `function` for the requirements of this name that its signature can be made to match.
#[derive(Clone, Debug, PartialEq)]
pub struct Implementation {
    pub requirement: Name,
    pub function: FunctionId,
}

/// A static variable of any sized type. A generic one has an instance for each list of type arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    pub name: Name,
    pub linkage: Linkage,
    pub generics: Vec<Name>,
    pub ty: Type,
    /// Zero if absent. The constant has the global's type, or that of its contents if it is an optional or a value
    /// with a single field.
    pub initial: Option<Constant>,
}

/// Names are unique among a module's functions. A method lists the type parameters of its type first.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: Name,
    pub linkage: Linkage,
    pub generics: Vec<Name>,
    pub bounds: Vec<Bound>,
    pub attributes: Vec<Attribute>,
    pub native: Option<Native>,
    pub argument_count: u32,
    /// The result, the arguments, then the rest. Every local but an argument starts uninitialised.
    /// The lowering zeroes it, so that the collector never sees rubbish.
    pub locals: Table<LocalId, Local>,
    /// Empty exactly for an import, of a module or of C. Nothing jumps to the first block.
    pub blocks: Table<BlockId, Block>,
    /// The first argument is a handle that a call tests for null, so that the body need not.
    pub has_receiver: bool,
    /// It may cast handles downwards without a test, and use the unchecked intrinsics.
    pub is_unsafe: bool,
    pub inlining: Inlining,
    pub source: Option<Source>,
}

/// Ties a function to C. It is not generic, and its types [cross to C](Type::crosses_to_c) or are values of such.
#[derive(Clone, Debug, PartialEq)]
pub enum Native {
    /// C can call it by this symbol. An exception that leaves it that way ends the program.
    Export(Name),
    /// It is this function of a shared library, found at its first call. An empty library is the program itself.
    Import { library: Name, symbol: Name },
}

impl Function {
    /// Whether its symbol is a hash of its name, as the attribute `larva.mangled` asks.
    pub fn is_mangled(&self) -> bool {
        self.attributes.iter().any(|attribute| &*attribute.name == "larva.mangled")
    }

    pub fn result(&self) -> Type {
        self.locals[LocalId::RESULT].ty
    }

    pub fn arguments(&self) -> impl Iterator<Item = LocalId> + use<> {
        (1..=self.argument_count).map(LocalId)
    }

    pub fn parameters(&self) -> impl ExactSizeIterator<Item = Type> {
        self.locals.as_slice()[1..=self.argument_count as usize].iter().map(|local| local.ty)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Local {
    pub ty: Type,
    /// Its name in the source. A debug build keeps what a named local holds alive to the end of its scope.
    pub name: Option<Name>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Inlining {
    #[default]
    Default,
    Always,
    Never,
}

/// Where a function was written. The positions in its body lie in the same file.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub file: Name,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// It is not generic, takes at most four primitives and returns a primitive or unit.
    pub function: FunctionId,
    /// The function that the user knows as the entry: `function`, unless that is a generated wrapper.
    pub declared: FunctionId,
    pub style: EntryStyle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryStyle {
    /// It has no arguments and accepts any command line. An integer result is the exit code.
    Program,
    /// The command line supplies its arguments, and its result is printed.
    Calculation,
}
