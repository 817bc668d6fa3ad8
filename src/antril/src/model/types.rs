//! The types of Antril. They are interned, so a [`Ty`] is one word that compares and hashes in constant time.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};

pub use larva_ir::Primitive;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{ParamId, TypeId};
use crate::syntax::Arena;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum TyKind<'a> {
    /// The type of whatever has been reported already. It converts to and from everything.
    Error,
    Void,
    /// The type of the literal `null`.
    Null,
    Primitive(Primitive),
    /// A class, interface, value or enum. The arguments of the types around it come first.
    Named(TypeId, &'a [Ty<'a>]),
    /// A type parameter, and its position among all those in scope.
    Param(ParamId, u32),
    Array(Ty<'a>),
    Nullable(Ty<'a>),
    Function(&'a [Ty<'a>], Ty<'a>),
    /// What a `func*` points to. No value has this type.
    Code(&'a [Ty<'a>], Ty<'a>),
    Pointer(Ty<'a>),
    Reference {
        target: Ty<'a>,
        is_mut: bool,
    },
    /// The field `fixed T[n]`, of `count` elements, times the size of `size_of` if there is one.
    Inline {
        element: Ty<'a>,
        count: u64,
        size_of: Option<Ty<'a>>,
    },
    /// The field `fixed T[]`.
    Trailing(Ty<'a>),
}

impl<'a> TyKind<'a> {
    /// The types that this one is directly made of.
    pub fn parts(self) -> impl Iterator<Item = Ty<'a>> {
        let (list, first, second): (&[Ty], _, _) = match self {
            Self::Error | Self::Void | Self::Null | Self::Primitive(_) | Self::Param(..) => (&[], None, None),
            Self::Named(_, args) => (args, None, None),
            Self::Function(params, result) | Self::Code(params, result) => (params, Some(result), None),
            Self::Inline { element, size_of, .. } => (&[], Some(element), size_of),
            Self::Array(part)
            | Self::Nullable(part)
            | Self::Pointer(part)
            | Self::Trailing(part)
            | Self::Reference { target: part, .. } => (&[], Some(part), None),
        };
        list.iter().copied().chain(first).chain(second)
    }
}

struct Interned<'a> {
    kind: TyKind<'a>,
    /// One more than the highest position of a type parameter in it.
    params_needed: u32,
    /// How many types it mentions when written out.
    size: u32,
}

#[derive(Clone, Copy)]
pub struct Ty<'a>(&'a Interned<'a>);

const fn leaf(kind: TyKind<'static>) -> Interned<'static> {
    Interned { kind, params_needed: 0, size: 1 }
}

static LEAVES: [Interned<'static>; 3] = [leaf(TyKind::Error), leaf(TyKind::Void), leaf(TyKind::Null)];

static PRIMITIVES: [Interned<'static>; Primitive::ALL.len()] = {
    let mut table = [const { leaf(TyKind::Error) }; Primitive::ALL.len()];
    let mut index = 0;
    while index < table.len() {
        table[index].kind = TyKind::Primitive(Primitive::ALL[index]);
        index += 1;
    }
    table
};

impl<'a> Ty<'a> {
    pub const ERROR: Self = Ty(&LEAVES[0]);
    pub const VOID: Self = Ty(&LEAVES[1]);
    pub const NULL: Self = Ty(&LEAVES[2]);
    pub const BOOL: Self = Self::primitive(Primitive::Bool);
    pub const U8: Self = Self::primitive(Primitive::U8);
    pub const I32: Self = Self::primitive(Primitive::I32);
    pub const I64: Self = Self::primitive(Primitive::I64);
    pub const U64: Self = Self::primitive(Primitive::U64);
    pub const F32: Self = Self::primitive(Primitive::F32);
    pub const F64: Self = Self::primitive(Primitive::F64);

    pub const fn primitive(primitive: Primitive) -> Self {
        Ty(&PRIMITIVES[primitive as usize])
    }

    pub fn kind(self) -> TyKind<'a> {
        self.0.kind
    }

    pub fn size(self) -> u32 {
        self.0.size
    }

    /// Whether a type parameter at this position or a later one occurs in it.
    pub fn mentions_params_from(self, position: usize) -> bool {
        self.0.params_needed as usize > position
    }

    pub fn is_error(self) -> bool {
        self == Self::ERROR
    }

    pub fn as_primitive(self) -> Option<Primitive> {
        if let TyKind::Primitive(primitive) = self.kind() { Some(primitive) } else { None }
    }

    pub fn as_named(self) -> Option<(TypeId, &'a [Ty<'a>])> {
        if let TyKind::Named(id, args) = self.kind() { Some((id, args)) } else { None }
    }

    pub fn as_param(self) -> Option<ParamId> {
        if let TyKind::Param(id, _) = self.kind() { Some(id) } else { None }
    }

    pub fn as_nullable(self) -> Option<Ty<'a>> {
        if let TyKind::Nullable(inner) = self.kind() { Some(inner) } else { None }
    }

    pub fn as_pointer(self) -> Option<Ty<'a>> {
        if let TyKind::Pointer(target) = self.kind() { Some(target) } else { None }
    }

    /// What a pointer leads to, if that is a value.
    pub fn pointee(self) -> Option<Ty<'a>> {
        self.as_pointer().filter(|target| !matches!(target.kind(), TyKind::Void | TyKind::Code(..)))
    }

    /// The parameters and result of a `func*`.
    pub fn as_code_pointer(self) -> Option<(&'a [Ty<'a>], Ty<'a>)> {
        if let TyKind::Code(params, result) = self.as_pointer()?.kind() { Some((params, result)) } else { None }
    }

    /// `T` for both `T` and `T?`.
    pub fn non_null(self) -> Ty<'a> {
        self.as_nullable().unwrap_or(self)
    }

    /// `T` for both `T` and `&T`.
    pub fn referent(self) -> Ty<'a> {
        if let TyKind::Reference { target, .. } = self.kind() { target } else { self }
    }

    /// The type arguments of a named type, and none for any other.
    pub fn args(self) -> &'a [Ty<'a>] {
        self.as_named().map_or(&[], |(_, args)| args)
    }

    pub fn is_integer(self) -> bool {
        self.as_primitive().is_some_and(Primitive::is_integer)
    }

    pub fn is_float(self) -> bool {
        self.as_primitive().is_some_and(Primitive::is_float)
    }

    pub fn is_number(self) -> bool {
        self.is_integer() || self.is_float()
    }
}

impl PartialEq for Ty<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Ty<'_> {}

impl Hash for Ty<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

/// The values of an integer type, as far as an `i128` holds them.
pub fn integer_range(primitive: Primitive) -> std::ops::RangeInclusive<i128> {
    let mask = i128::from(primitive.mask());
    match (primitive.is_signed(), primitive.is_wide()) {
        (true, true) => i128::MIN..=i128::MAX,
        (false, true) => 0..=i128::MAX,
        (true, false) => -(mask / 2) - 1..=mask / 2,
        (false, false) => 0..=mask,
    }
}

pub struct Interner<'a> {
    arena: &'a Arena,
    known: RefCell<FxHashMap<TyKind<'a>, Ty<'a>>>,
}

impl<'a> Interner<'a> {
    pub fn new(arena: &'a Arena) -> Self {
        Self { arena, known: RefCell::default() }
    }

    /// The type of this shape. One with an error in it is the error type.
    pub fn intern(&self, kind: TyKind<'a>) -> Ty<'a> {
        match kind {
            TyKind::Error => Ty::ERROR,
            TyKind::Void => Ty::VOID,
            TyKind::Null => Ty::NULL,
            TyKind::Primitive(primitive) => Ty::primitive(primitive),
            _ if kind.parts().any(Ty::is_error) => Ty::ERROR,
            _ if let Some(&known) = self.known.borrow().get(&kind) => known,
            _ => self.add(kind),
        }
    }

    fn add(&self, kind: TyKind<'a>) -> Ty<'a> {
        // The list may lie in the arena of one body.
        let kept = |types| &*self.arena.alloc_slice_copy(types);
        let kind = match kind {
            TyKind::Named(id, args) => TyKind::Named(id, kept(args)),
            TyKind::Function(params, result) => TyKind::Function(kept(params), result),
            TyKind::Code(params, result) => TyKind::Code(kept(params), result),
            _ => kind,
        };
        let params_needed = match kind {
            TyKind::Param(_, position) => position + 1,
            _ => kind.parts().map(|part| part.0.params_needed).max().unwrap_or(0),
        };
        let size = kind.parts().fold(1u32, |size, part| size.saturating_add(part.size()));
        let ty = Ty(self.arena.alloc(Interned { kind, params_needed, size }));
        self.known.borrow_mut().insert(kind, ty);
        ty
    }

    pub fn list(&self, types: impl IntoIterator<Item = Ty<'a>>) -> &'a [Ty<'a>] {
        self.arena.alloc_slice_copy(&types.into_iter().collect::<SmallVec<[Ty; 8]>>())
    }

    pub fn named(&self, id: TypeId, args: &'a [Ty<'a>]) -> Ty<'a> {
        self.intern(TyKind::Named(id, args))
    }

    pub fn array(&self, element: Ty<'a>) -> Ty<'a> {
        self.intern(TyKind::Array(element))
    }

    pub fn nullable(&self, inner: Ty<'a>) -> Ty<'a> {
        self.intern(TyKind::Nullable(inner))
    }

    /// Replaces each type parameter by the argument at its position. Parameters past the arguments stay.
    pub fn substitute(&self, ty: Ty<'a>, args: &[Ty<'a>]) -> Ty<'a> {
        if args.is_empty() {
            return ty;
        }
        self.map_params(ty, &|param, position| args.get(position).copied().unwrap_or(param))
    }

    pub fn substitute_all(&self, types: &[Ty<'a>], args: &[Ty<'a>]) -> &'a [Ty<'a>] {
        self.list(types.iter().map(|&ty| self.substitute(ty, args)))
    }

    /// Replaces each type parameter by what `change` makes of it and its position.
    pub fn map_params(&self, ty: Ty<'a>, change: &dyn Fn(Ty<'a>, usize) -> Ty<'a>) -> Ty<'a> {
        if !ty.mentions_params_from(0) {
            return ty;
        }
        let map = |part| self.map_params(part, change);
        self.intern(match ty.kind() {
            TyKind::Error | TyKind::Void | TyKind::Null | TyKind::Primitive(_) => return ty,
            TyKind::Param(_, position) => return change(ty, position as usize),
            TyKind::Named(id, args) => TyKind::Named(id, self.list(args.iter().copied().map(map))),
            TyKind::Array(element) => TyKind::Array(map(element)),
            TyKind::Nullable(inner) => TyKind::Nullable(map(inner)),
            TyKind::Function(params, result) => {
                TyKind::Function(self.list(params.iter().copied().map(map)), map(result))
            }
            TyKind::Code(params, result) => TyKind::Code(self.list(params.iter().copied().map(map)), map(result)),
            TyKind::Pointer(target) => TyKind::Pointer(map(target)),
            TyKind::Reference { target, is_mut } => TyKind::Reference { target: map(target), is_mut },
            TyKind::Inline { element, count, size_of } => {
                TyKind::Inline { element: map(element), count, size_of: size_of.map(map) }
            }
            TyKind::Trailing(element) => TyKind::Trailing(map(element)),
        })
    }
}
