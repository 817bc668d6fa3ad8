//! Types. They are interned, so a [`Type`] is one word that compares and hashes in constant time.
//!
//! The interner lives as long as the process. A type is only a shape over struct indices, so modules share entries
//! and the interner's size is bounded by the distinct shapes ever made, not by the number of compilations.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use crate::StructId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Primitive {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
    I128,
    I256,
    U128,
    U256,
    F16,
    F128,
    F256,
}

impl Primitive {
    pub const ALL: [Self; 18] = {
        use Primitive::*;
        [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64, I128, I256, U128, U256, F16, F128, F256]
    };

    pub fn name(self) -> &'static str {
        [
            "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64", "i128", "i256", "u128", "u256",
            "f16", "f128", "f256",
        ][self as usize]
    }

    pub fn bytes(self) -> u32 {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
            Self::I128 | Self::U128 | Self::F128 => 16,
            Self::I256 | Self::U256 | Self::F256 => 32,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::F128 | Self::F256)
    }

    pub fn is_integer(self) -> bool {
        self != Self::Bool && !self.is_float()
    }

    /// Whether this is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::I128 | Self::I256)
    }

    /// Whether it takes more than 64 bits.
    pub fn is_wide(self) -> bool {
        self.bytes() > 8
    }

    /// Whether processors lack it: it is wide, or `f16`.
    pub fn is_emulated(self) -> bool {
        self.is_wide() || self == Self::F16
    }

    /// The bits of a `u64` that a value of this type occupies.
    pub fn mask(self) -> u64 {
        if self == Self::Bool { 1 } else { u64::MAX >> 64u32.saturating_sub(8 * self.bytes()) }
    }

    /// A `bool` counts as a `u8`.
    pub fn kind(self) -> larva_numbers::Kind {
        use larva_numbers::Kind::{Float, Signed, Unsigned};
        let kind = if self.is_float() {
            Float
        } else if self.is_signed() {
            Signed
        } else {
            Unsigned
        };
        kind(8 * self.bytes() as u16)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PointerKind {
    /// `gc T`: a handle to a collected object. An unset one holds null, and using it panics.
    Handle,
    /// `&T`: never null. It may point into an object, which it keeps alive and in place.
    Borrow,
    /// `&mut T`.
    BorrowMut,
    /// `*T`: unknown to the collector. It may be null.
    Raw,
    /// `*mut T`.
    RawMut,
    /// `box T`: the only owner of a cell of memory, which is freed with it. One that has been moved out is null.
    Box,
}

impl PointerKind {
    pub fn is_borrow(self) -> bool {
        matches!(self, Self::Borrow | Self::BorrowMut)
    }

    pub fn is_raw(self) -> bool {
        matches!(self, Self::Raw | Self::RawMut)
    }
}

/// The element count of an inline array: `factor`, times the size of `size_of` if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InlineLength {
    pub factor: u64,
    pub size_of: Option<Type>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind<'a> {
    Unit,
    Primitive(Primitive),
    Pointer(PointerKind, Type),
    /// `?T`, for any sized `T`. An optional pointer is one word; anything else gets a flag after its value.
    Optional(Type),
    /// `[T]`: unsized, with its length in memory. It lies behind a pointer or is the last field of a class.
    Array(Type),
    /// `[T; n]`: stored in place, without a length.
    InlineArray(Type, InlineLength),
    /// A value, class or interface, with its type arguments. An object's type is `gc` of its struct.
    Struct(StructId, &'a [Type]),
    /// `fn(A, B) -> R`: the address of a function, with no environment. `*fn(A, B) -> R` is that of a C function.
    Function(&'a [Type], Type),
    /// A type parameter of the enclosing item, by position.
    Parameter(u32),
}

struct Interned {
    kind: TypeKind<'static>,
    is_generic: bool,
    mentions_box: bool,
    node_count: u32,
}

#[derive(Clone, Copy)]
pub struct Type(&'static Interned);

const fn leaf(kind: TypeKind<'static>) -> Interned {
    Interned { kind, is_generic: false, mentions_box: false, node_count: 1 }
}

static UNIT: Interned = leaf(TypeKind::Unit);

static PRIMITIVES: [Interned; Primitive::ALL.len()] = {
    let mut table = [const { leaf(TypeKind::Unit) }; Primitive::ALL.len()];
    let mut index = 0;
    while index < table.len() {
        table[index].kind = TypeKind::Primitive(Primitive::ALL[index]);
        index += 1;
    }
    table
};

static INTERNER: LazyLock<RwLock<FxHashMap<TypeKind<'static>, Type>>> = LazyLock::new(RwLock::default);

impl Type {
    pub const UNIT: Self = Self(&UNIT);
    pub const BOOL: Self = Self::primitive(Primitive::Bool);
    pub const U8: Self = Self::primitive(Primitive::U8);
    pub const I32: Self = Self::primitive(Primitive::I32);
    pub const I64: Self = Self::primitive(Primitive::I64);
    pub const U64: Self = Self::primitive(Primitive::U64);
    pub const F64: Self = Self::primitive(Primitive::F64);

    pub const fn primitive(primitive: Primitive) -> Self {
        Self(&PRIMITIVES[primitive as usize])
    }

    pub fn new(kind: TypeKind<'_>) -> Self {
        match kind {
            TypeKind::Unit => return Self::UNIT,
            TypeKind::Primitive(primitive) => return Self::primitive(primitive),
            _ => {}
        }
        if let Some(&known) = INTERNER.read().unwrap_or_else(PoisonError::into_inner).get(&kind) {
            return known;
        }
        let kind = kind.leak();
        *INTERNER.write().unwrap_or_else(PoisonError::into_inner).entry(kind).or_insert_with(|| {
            let is_generic = matches!(kind, TypeKind::Parameter(_)) || kind.parts().any(Self::is_generic);
            let node_count = kind.parts().fold(1u32, |count, part| count.saturating_add(part.node_count()));
            let mentions_box =
                matches!(kind, TypeKind::Pointer(PointerKind::Box, _)) || kind.parts().any(Self::mentions_box);
            Self(Box::leak(Box::new(Interned { kind, is_generic, mentions_box, node_count })))
        })
    }

    pub fn pointer(kind: PointerKind, target: Self) -> Self {
        Self::new(TypeKind::Pointer(kind, target))
    }

    /// `gc target`.
    pub fn handle(target: Self) -> Self {
        Self::pointer(PointerKind::Handle, target)
    }

    pub fn optional(inner: Self) -> Self {
        Self::new(TypeKind::Optional(inner))
    }

    /// The unsized `[element]`.
    pub fn array(element: Self) -> Self {
        Self::new(TypeKind::Array(element))
    }

    pub fn structure(id: StructId, arguments: &[Self]) -> Self {
        Self::new(TypeKind::Struct(id, arguments))
    }

    pub fn function(parameters: &[Self], result: Self) -> Self {
        Self::new(TypeKind::Function(parameters, result))
    }

    pub fn parameter(index: u32) -> Self {
        Self::new(TypeKind::Parameter(index))
    }

    #[inline]
    pub fn kind(self) -> TypeKind<'static> {
        self.0.kind
    }

    /// Whether a type parameter occurs anywhere in this type.
    pub fn is_generic(self) -> bool {
        self.0.is_generic
    }

    /// Whether `box` occurs in it as it is written. The fields of structs do not count.
    pub fn mentions_box(self) -> bool {
        self.0.mentions_box
    }

    /// How many types this one mentions when written out, itself included.
    pub fn node_count(self) -> u32 {
        self.0.node_count
    }

    pub fn as_primitive(self) -> Option<Primitive> {
        if let TypeKind::Primitive(primitive) = self.kind() { Some(primitive) } else { None }
    }

    pub fn as_struct(self) -> Option<(StructId, &'static [Self])> {
        if let TypeKind::Struct(id, arguments) = self.kind() { Some((id, arguments)) } else { None }
    }

    /// The parameters and result of a function type, or of a raw pointer to one.
    pub fn as_function(self) -> Option<(&'static [Self], Self)> {
        match self.as_pointer().filter(|(kind, _)| kind.is_raw()).map_or(self, |(_, target)| target).kind() {
            TypeKind::Function(parameters, result) => Some((parameters, result)),
            _ => None,
        }
    }

    /// Whether C can take or return it as a scalar: a primitive that is not emulated, a raw pointer or unit.
    pub fn crosses_to_c(self) -> bool {
        self == Self::UNIT
            || self.as_primitive().is_some_and(|it| !it.is_emulated())
            || self.as_pointer().is_some_and(|(kind, _)| kind.is_raw())
    }

    pub fn as_optional(self) -> Option<Self> {
        if let TypeKind::Optional(inner) = self.kind() { Some(inner) } else { None }
    }

    /// The kind and target of a pointer or an optional pointer.
    pub fn as_pointer(self) -> Option<(PointerKind, Self)> {
        match self.as_optional().unwrap_or(self).kind() {
            TypeKind::Pointer(kind, target) => Some((kind, target)),
            _ => None,
        }
    }

    /// The target of a handle or an optional handle.
    pub fn handle_target(self) -> Option<Self> {
        self.as_pointer().and_then(|(kind, target)| (kind == PointerKind::Handle).then_some(target))
    }

    /// Replaces each type parameter by the argument at its position.
    pub fn substitute(self, arguments: &[Self]) -> Self {
        match self.kind() {
            _ if !self.is_generic() => self,
            TypeKind::Parameter(index) => arguments[index as usize],
            _ => self.map_parts(|part| part.substitute(arguments)),
        }
    }

    /// The same constructor over changed parts.
    pub(crate) fn map_parts(self, mut change: impl FnMut(Self) -> Self) -> Self {
        match self.kind() {
            TypeKind::Unit | TypeKind::Primitive(_) | TypeKind::Parameter(_) => self,
            TypeKind::Pointer(kind, target) => Self::pointer(kind, change(target)),
            TypeKind::Optional(inner) => Self::optional(change(inner)),
            TypeKind::Array(element) => Self::array(change(element)),
            TypeKind::InlineArray(element, length) => {
                let element = change(element);
                Self::new(TypeKind::InlineArray(
                    element,
                    InlineLength { size_of: length.size_of.map(change), ..length },
                ))
            }
            TypeKind::Struct(id, arguments) => {
                let arguments: smallvec::SmallVec<[Self; 4]> = arguments.iter().copied().map(change).collect();
                Self::structure(id, &arguments)
            }
            TypeKind::Function(parameters, result) => {
                let parameters: Vec<_> = parameters.iter().copied().map(&mut change).collect();
                Self::function(&parameters, change(result))
            }
        }
    }
}

impl<'a> TypeKind<'a> {
    /// The types that this one is directly made of.
    pub fn parts(self) -> impl Iterator<Item = Type> + 'a {
        let (first, second, rest): (_, _, &[Type]) = match self {
            Self::Unit | Self::Primitive(_) | Self::Parameter(_) => (None, None, &[]),
            Self::Pointer(_, part) | Self::Optional(part) | Self::Array(part) => (Some(part), None, &[]),
            Self::InlineArray(element, length) => (Some(element), length.size_of, &[]),
            Self::Struct(_, arguments) => (None, None, arguments),
            Self::Function(parameters, result) => (Some(result), None, parameters),
        };
        first.into_iter().chain(second).chain(rest.iter().copied())
    }

    fn leak(self) -> TypeKind<'static> {
        match self {
            Self::Unit => TypeKind::Unit,
            Self::Primitive(primitive) => TypeKind::Primitive(primitive),
            Self::Pointer(kind, target) => TypeKind::Pointer(kind, target),
            Self::Optional(inner) => TypeKind::Optional(inner),
            Self::Array(element) => TypeKind::Array(element),
            Self::InlineArray(element, length) => TypeKind::InlineArray(element, length),
            Self::Struct(id, arguments) => TypeKind::Struct(id, Vec::leak(arguments.to_vec())),
            Self::Function(parameters, result) => TypeKind::Function(Vec::leak(parameters.to_vec()), result),
            Self::Parameter(index) => TypeKind::Parameter(index),
        }
    }
}

impl PartialEq for Type {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Type {}

impl Hash for Type {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind().fmt(formatter)
    }
}

impl From<Primitive> for Type {
    fn from(primitive: Primitive) -> Self {
        Self::primitive(primitive)
    }
}
