//! The body of a function. Types must match exactly everywhere: there are no implicit conversions.

use std::sync::Arc;

use larva_numbers::Bits;
use thin_vec::ThinVec;

use crate::{
    BlockId, FunctionRef, GlobalId, Intrinsic, LocalId, MethodRef, Name, PointerKind, Primitive, StructId, Type,
};

/// A line and column of the function's source file, counted from 1. The default means unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub terminator: Terminator,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    /// Evaluates the rvalue, then the place (with its checks), then stores, and releases what the place owned.
    Assign(Place, Rvalue),
    /// The local's scope begins, and it is uninitialised again.
    StorageLive(LocalId),
    /// The local's scope ends: what it owns is released, it keeps nothing alive, and borrows of it may no longer be used.
    StorageDead(LocalId),
    /// Gives back the memory that this `*mut` got from [`Rvalue::Alloc`] or [`Rvalue::AllocSequence`]. Unsafe.
    Free(Place),
    /// Releases what the place owns, and leaves it zero. It does nothing to a type that owns nothing.
    Drop(Place),
    /// Gives a finalizer to the object that has just been allocated into the place. The callee is direct or indirect.
    Finalize(Place, Callee),
    RegionEnter(u32),
    /// Frees the region. What the handle in the local reaches there is first copied to the region around it.
    RegionExit(u32, Option<LocalId>),
}

/// Places are most of a module's memory, and their lists are usually empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub base: PlaceBase,
    pub projections: ThinVec<Projection>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PlaceBase {
    Local(LocalId),
    /// A global, with its type arguments.
    Global(GlobalId, ThinVec<Type>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Projection {
    /// Follows a pointer or an optional pointer. A null handle or optional panics.
    Deref,
    Field(u32),
    /// An element of `[T]` or `[T; n]`. The local has any integer type, and is checked against the length.
    Index(LocalId),
}

impl Place {
    pub fn global(id: GlobalId, type_arguments: Vec<Type>) -> Self {
        Self { base: PlaceBase::Global(id, type_arguments.into()), projections: ThinVec::new() }
    }

    pub fn deref(self) -> Self {
        self.project(Projection::Deref)
    }

    pub fn field(self, index: u32) -> Self {
        self.project(Projection::Field(index))
    }

    pub fn index(self, index: LocalId) -> Self {
        self.project(Projection::Index(index))
    }

    fn project(mut self, projection: Projection) -> Self {
        self.projections.push(projection);
        self
    }

    /// The local, if this place is a whole one.
    pub fn as_local(&self) -> Option<LocalId> {
        match self.base {
            PlaceBase::Local(local) if self.projections.is_empty() => Some(local),
            _ => None,
        }
    }
}

impl From<LocalId> for Place {
    fn from(local: LocalId) -> Self {
        Self { base: PlaceBase::Local(local), projections: ThinVec::new() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    /// Reads a place of any sized type.
    Copy(Place),
    /// The same, with a promise not to read the place again before it is assigned.
    Move(Place),
    Constant(Constant),
}

impl Operand {
    pub fn place(&self) -> Option<&Place> {
        match self {
            Self::Copy(place) | Self::Move(place) => Some(place),
            Self::Constant(_) => None,
        }
    }
}

impl From<Place> for Operand {
    fn from(place: Place) -> Self {
        Self::Copy(place)
    }
}

impl From<LocalId> for Operand {
    fn from(local: LocalId) -> Self {
        Self::Copy(local.into())
    }
}

impl From<Constant> for Operand {
    fn from(constant: Constant) -> Self {
        Self::Constant(constant)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Unit,
    /// The bits of a value that is not wide, with zeros above its width.
    Primitive(Primitive, u64),
    /// The little-endian bytes of a [wide](Primitive::is_wide) number.
    Wide(Primitive, Arc<[u8]>),
    /// A handle to an immortal, read-only object of this class, whose only field is a `[u8]` of these bytes. The class
    /// is a struct type without type parameters in it. Equal constants are the same object.
    Text(Type, Arc<[u8]>),
    /// Static data: a `&[T]` to read-only elements of this type, given as their little-endian bytes.
    Array(Primitive, Arc<[u8]>),
}

impl Constant {
    /// An integer, wrapped to the width of its type.
    pub fn integer(primitive: Primitive, value: i128) -> Self {
        if primitive.is_wide() {
            Self::number(primitive, larva_numbers::wrapped(primitive.kind(), &value.into()))
        } else {
            Self::Primitive(primitive, value as u64 & primitive.mask())
        }
    }

    /// The primitive that has these bits.
    pub fn number(primitive: Primitive, bits: Bits) -> Self {
        match primitive.is_wide() {
            true => Self::Wide(primitive, bits.to_le_bytes::<32>()[..primitive.bytes() as usize].into()),
            false => Self::Primitive(primitive, bits.wrapping_to()),
        }
    }

    pub fn as_number(&self) -> Option<(Primitive, Bits)> {
        match *self {
            Self::Primitive(primitive, bits) => Some((primitive, Bits::from(bits))),
            Self::Wide(primitive, ref bytes) => Some((primitive, Bits::try_from_le_slice(bytes)?)),
            _ => None,
        }
    }

    pub fn boolean(value: bool) -> Self {
        Self::Primitive(Primitive::Bool, value.into())
    }

    pub fn f32(value: f32) -> Self {
        Self::Primitive(Primitive::F32, value.to_bits().into())
    }

    pub fn f64(value: f64) -> Self {
        Self::Primitive(Primitive::F64, value.to_bits())
    }

    pub fn ty(&self) -> Type {
        match *self {
            Self::Unit => Type::UNIT,
            Self::Primitive(primitive, _) | Self::Wide(primitive, _) => primitive.into(),
            Self::Text(class, _) => Type::handle(class),
            Self::Array(element, _) => Type::pointer(PointerKind::Borrow, Type::array(element.into())),
        }
    }
}

/// Integers wrap, a zero divisor panics, `MIN / -1` is `MIN`, and a shift count is taken modulo the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl BinaryOp {
    pub const ALL: [Self; 16] = {
        use BinaryOp::*;
        [Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Eq, Ne, Lt, Le, Gt, Ge]
    };

    /// As the text form spells it.
    pub(crate) fn name(self) -> &'static str {
        ["Add", "Sub", "Mul", "Div", "Rem", "And", "Or", "Xor", "Shl", "Shr", "Eq", "Ne", "Lt", "Le", "Gt", "Ge"]
            [self as usize]
    }

    /// The name of the requirement that this operator meets on primitives.
    pub fn requirement(self) -> &'static str {
        [
            "op+", "op-", "op*", "op/", "op%", "op&", "op|", "op^", "op<<", "op>>", "op==", "op!=", "op<", "op<=",
            "op>", "op>=",
        ][self as usize]
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Neg,
    /// Logical on `bool`, bitwise on integers.
    Not,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Rvalue {
    Use(Operand),
    /// Both sides are primitives of one type, except that an integer on the right is first converted to an integer
    /// type on the left. `bool` has `And Or Xor Eq Ne`. Any two handles (optional or not) have `Eq` and `Ne`, which
    /// compare addresses, and any two raw pointers have every comparison.
    Binary(BinaryOp, Operand, Operand),
    /// Whether `Add`, `Sub` or `Mul` of these two integers of one type wraps.
    Overflows(BinaryOp, Operand, Operand),
    Unary(UnaryOp, Operand),
    /// `&place` or `&mut place`.
    Borrow {
        place: Place,
        is_mutable: bool,
    },
    /// The place's address as a `*mut`. An object that it lies in stays alive and in place until the function returns.
    RawAddress(Place),
    /// A raw pointer moved by an `i64` number of its elements.
    Offset(Operand, Operand),
    /// Converts among primitives (floats saturate), `&mut T` to `&T`, and any pointer, function or integer to a raw
    /// pointer, a function, an integer or a `bool`. An object that becomes one is pinned, as by `RawAddress`. An unsafe
    /// function may also convert them to a handle or a borrow.
    Cast(Operand, Type),
    /// The same handle as another type, with no test: to a supertype or, in an unsafe function, to any
    /// struct. Either side may be optional. It also converts one `*mut` to a struct to another.
    HandleCast(Operand, Type),
    /// A value of any type as a handle to the root class or to an interface that it has. An object stays itself, an
    /// optional gives null or the conversion of its contents, and anything else is copied into a new box.
    ToObject(Operand, Type),
    /// Undoes `ToObject` on a handle (optional or not): a checked cast, or the contents of a box of exactly this
    /// type. Where `IsInstance` is false it panics with "null reference", except that null converts to an optional.
    FromObject(Operand, Type),
    /// Whether a handle (optional or not) is not null and holds this type: an object that is a `C` for `gc C`, and a
    /// box of exactly that type otherwise. An optional type is tested as its contents.
    IsInstance(Operand, Type),
    /// A handle to a zeroed object of this struct type. There is a length exactly if it ends in a `[T]`.
    NewObject(Type, Option<Operand>),
    /// A `gc [T]` of zeroed elements of this type. The length has any integer type; a negative one panics.
    NewArray(Type, Operand),
    /// `gc a`: a handle to a new object that holds the value.
    Collected(Operand),
    /// `alloc a`: a `*mut` to new memory that holds the value, and keeps what that points to alive until it is freed.
    Alloc(Operand),
    /// Likewise for a zeroed `[T]`, or a struct that ends in one, of this length.
    AllocSequence(Type, Operand),
    /// `box a`.
    Boxed(Operand),
    /// A `box` of a zeroed `[T]`, or of a struct that ends in one, of this length.
    BoxedSequence(Type, Operand),
    /// A `fn`.
    FunctionAddress(FunctionRef),
    /// A `*fn` through which C can call the function. Its types are those of a [`Native`](crate::Native).
    NativeAddress(FunctionRef),
    /// A `fn` that meets the requirement.
    RequirementAddress(Requirement),
    /// An `i32` from 1 up that no other type of the program has. Refused in a module that is compiled apart.
    TypeId(Type),
    /// An `i32`: the number of a class's definition in a preorder walk of the program's classes, from 1. With `is_end`,
    /// the first number after those that derive from it. Refused in a module that is compiled apart.
    ClassId {
        class: StructId,
        is_end: bool,
    },
    /// The length of a place of type `[T]` or `[T; n]`, as a `u64`. It never exceeds `i32::MAX`.
    Len(Place),
    /// A `u64`.
    SizeOf(Type),
    /// All bits zero, for any sized type. For an optional that is null; a borrow that is zero may not be used.
    Zeroed(Type),
    /// `T` to `?T`.
    Wrap(Operand),
    /// `?T` to `T`; null panics.
    Unwrap(Operand),
    /// Tests an optional or a pointer.
    IsNull(Place),
    Intrinsic(Intrinsic, Vec<Operand>),
    /// The exception that led to this handler, as the type that was caught. It may only be the first statement of a
    /// handler, and is assigned to a whole local. A clause that catches all gives a handle to the root class, and then
    /// the local can only be thrown again.
    Caught,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Terminator {
    pub kind: TerminatorKind,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TerminatorKind {
    Goto(BlockId),
    If {
        condition: Operand,
        then: BlockId,
        otherwise: BlockId,
    },
    /// Goes to `targets[value]` for an integer in range.
    Switch {
        value: Operand,
        targets: Vec<BlockId>,
        otherwise: BlockId,
    },
    Call(Box<Call>),
    /// Raises a value of any sized type. A null handle to an object class panics. With `is_rethrow`, an object that
    /// was caught keeps its trace.
    Throw {
        exception: Operand,
        is_rethrow: bool,
        catches: Vec<Catch>,
    },
    /// Raises again the exception that this activation caught last.
    Resume {
        catches: Vec<Catch>,
    },
    Return,
    /// Panics.
    Unreachable,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub callee: Callee,
    pub arguments: Vec<Operand>,
    /// Evaluated after the call, and not written if the call throws. A unit result has one too.
    pub destination: Place,
    pub next: BlockId,
    /// Tried in order. An exception that none matches leaves the function.
    pub catches: Vec<Catch>,
}

/// A handler is reached by no normal edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Catch {
    /// A handle to an object class matches the objects of that class and those derived from it. Any other type
    /// matches the values thrown as exactly that type. `None` catches all.
    pub ty: Option<Type>,
    pub handler: BlockId,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Callee {
    Direct(FunctionRef),
    /// A virtual, interface or constraint call; the first argument is the receiver. A handle dispatches on its object.
    /// Any other type (a type parameter's argument, say) is called directly, without boxing: pass `Operand::Copy` of
    /// its place, which is borrowed if the method takes a borrow.
    Method(MethodRef),
    /// A static slot, as this type answers it. The type may be a parameter; for a class it is the handle type.
    Static(Type, MethodRef),
    /// An operation on type parameters, found when they are known: built in, or among the module's implementations.
    Required(Requirement),
    /// Through a `fn`.
    Indirect(Operand),
    /// Through the address of a C function: a `*fn`, or a `fn` that was cast from one. Unsafe.
    Native(Operand),
}

/// It is met by the first of these that applies:
///
/// 1. On primitives: each [`BinaryOp::requirement`]; `op+`, `op-`, `op~`, `op!`, `op++` and `op--` with one parameter,
///    the last two also with `.postfix`; and `conv`, a cast.
/// 2. The most specific implementation whose signature and bounds match, taking an object as its nearest base that
///    has one if need be. A tie is an error. With no match, the search repeats under `NAME!fallback`.
/// 3. For `op!=`, the negation of an implementation of `op==`; for `op>` and `op>=`, one of `op<` and `op<=` with the
///    operands swapped.
/// 4. `conv` from a type to itself, equality of handles, and comparison of values whose only field is a primitive.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Requirement {
    pub name: Name,
    pub parameters: Vec<Type>,
    pub result: Type,
}

impl Rvalue {
    /// The operands that it reads. A place that it only inspects or borrows is not one.
    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        let (many, last): (&[Operand], _) = match self {
            Self::Use(operand)
            | Self::Unary(_, operand)
            | Self::Cast(operand, _)
            | Self::HandleCast(operand, _)
            | Self::ToObject(operand, _)
            | Self::FromObject(operand, _)
            | Self::IsInstance(operand, _)
            | Self::NewArray(_, operand)
            | Self::Collected(operand)
            | Self::Alloc(operand)
            | Self::AllocSequence(_, operand)
            | Self::Boxed(operand)
            | Self::BoxedSequence(_, operand)
            | Self::Wrap(operand)
            | Self::Unwrap(operand) => (&[], Some(operand)),
            Self::Binary(_, left, right) | Self::Overflows(_, left, right) | Self::Offset(left, right) => {
                (std::slice::from_ref(left), Some(right))
            }
            Self::NewObject(_, length) => (&[], length.as_ref()),
            Self::Intrinsic(_, operands) => (operands, None),
            Self::Borrow { .. }
            | Self::RawAddress(_)
            | Self::Len(_)
            | Self::SizeOf(_)
            | Self::Zeroed(_)
            | Self::IsNull(_)
            | Self::FunctionAddress(_)
            | Self::NativeAddress(_)
            | Self::RequirementAddress(_)
            | Self::TypeId(_)
            | Self::ClassId { .. }
            | Self::Caught => (&[], None),
        };
        many.iter().chain(last)
    }
}

impl TerminatorKind {
    pub fn catches(&self) -> &[Catch] {
        match self {
            Self::Call(call) => &call.catches,
            Self::Throw { catches, .. } | Self::Resume { catches } => catches,
            _ => &[],
        }
    }

    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        let (first, rest): (_, &[Operand]) = match self {
            Self::If { condition: operand, .. }
            | Self::Switch { value: operand, .. }
            | Self::Throw { exception: operand, .. } => (Some(operand), &[]),
            Self::Call(call) => match &call.callee {
                Callee::Indirect(code) | Callee::Native(code) => (Some(code), &call.arguments),
                _ => (None, &call.arguments),
            },
            Self::Goto(_) | Self::Resume { .. } | Self::Return | Self::Unreachable => (None, &[]),
        };
        first.into_iter().chain(rest)
    }

    /// The blocks that may follow when nothing is thrown.
    pub fn normal_successors(&self) -> impl Iterator<Item = BlockId> {
        let (many, first, second): (&[BlockId], _, _) = match self {
            Self::Goto(target) => (&[], Some(*target), None),
            Self::If { then, otherwise, .. } => (&[], Some(*then), Some(*otherwise)),
            Self::Switch { targets, otherwise, .. } => (targets, Some(*otherwise), None),
            Self::Call(call) => (&[], Some(call.next), None),
            Self::Throw { .. } | Self::Resume { .. } | Self::Return | Self::Unreachable => (&[], None, None),
        };
        many.iter().copied().chain(first).chain(second)
    }

    /// In the order of [`Self::successors`].
    pub(crate) fn successors_mut(&mut self) -> impl Iterator<Item = &mut BlockId> {
        let (many, last, catches): (&mut [BlockId], _, &mut [Catch]) = match self {
            Self::Goto(target) => (&mut [], Some(target), &mut []),
            Self::If { then, otherwise, .. } => (std::slice::from_mut(then), Some(otherwise), &mut []),
            Self::Switch { targets, otherwise, .. } => (targets, Some(otherwise), &mut []),
            Self::Call(call) => (&mut [], Some(&mut call.next), &mut call.catches),
            Self::Throw { catches, .. } | Self::Resume { catches } => (&mut [], None, catches),
            Self::Return | Self::Unreachable => (&mut [], None, &mut []),
        };
        many.iter_mut().chain(last).chain(catches.iter_mut().map(|catch| &mut catch.handler))
    }

    pub fn successors(&self) -> impl Iterator<Item = BlockId> {
        self.normal_successors().chain(self.catches().iter().map(|catch| catch.handler))
    }
}
