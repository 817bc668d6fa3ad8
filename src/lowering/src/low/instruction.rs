//! The instructions and terminators of Low IR. A truth value is an `I8` that is 0 or 1.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Abstract, Allocation, BlockId, Check, Effect, Owner, Scalar, ScopeId, SiteId, SlotId, Symbol, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position {
    /// Relative to the function's first line, so that an edit above a function does not change it.
    pub line: i32,
    pub scope: Option<ScopeId>,
    /// If it is set, the line is one of the function that was inlined there.
    pub site: Option<SiteId>,
    pub role: Role,
}

/// What a piece of code is to someone who steps through the program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    /// It puts the arguments in their places. A breakpoint on the function comes after it.
    #[default]
    Prologue,
    Statement,
    /// No place to stop: a slow path, the end of a scope, or an exception on its way to a handler.
    Aside,
    /// It calls code that goes on with the same activation, so a trace leaves this frame out. Only Cranelift gets it.
    Handover,
}

#[derive(Clone, Debug, Hash)]
pub struct Instruction {
    /// Only a call has more than one.
    pub results: SmallVec<[Value; 4]>,
    pub op: Op,
    pub position: Position,
}

#[derive(Clone, Debug, Hash)]
pub enum Op {
    /// The result's bits, with zeros above its width. A pointer constant is null.
    Constant(u64),
    /// The address of a function or of data.
    SymbolAddress(Symbol),
    SlotAddress(SlotId),
    /// A pointer within the same allocation as the base, or just past it.
    Offset(Address),
    /// `base + index * stride`, with an `I64` index. It wraps unless it `stays_inside` the base's allocation.
    Index {
        base: Value,
        index: Value,
        stride: u64,
        stays_inside: bool,
    },
    Load(Address, Access),
    Store(Address, Value, Access),
    /// C's `memmove`, with an `I64` count. It may touch memory of any alias class.
    CopyMemory {
        target: Value,
        source: Value,
        bytes: Value,
    },
    ZeroMemory {
        target: Value,
        bytes: u64,
    },
    /// Both operands and the result have one type.
    Binary(BinaryOp, Value, Value),
    /// Whether `Add`, `Sub` or `Mul` wraps.
    Overflows {
        op: BinaryOp,
        is_signed: bool,
        left: Value,
        right: Value,
    },
    Unary(UnaryOp, Value),
    Compare(Comparison, Value, Value),
    Convert(Conversion, Value),
    Select {
        condition: Value,
        then: Value,
        otherwise: Value,
    },
    Call(Box<Call>),
    /// This very pointer must be in a register or the frame here, not merely one derived from it. It occurs only with
    /// conservative roots.
    KeepAlive(Value),
    /// Gone before a tier sees the function.
    Abstract(Abstract),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Value,
    /// It stays within the base's allocation.
    pub offset: i32,
}

impl From<Value> for Address {
    fn from(base: Value) -> Self {
        Self { base, offset: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub alias: Alias,
    /// What is known of the value loaded.
    pub fact: Fact,
    /// Other threads may race for it. It is one access of the whole word, and such stores keep their order in the code.
    pub is_shared: bool,
}

impl Access {
    /// As a store, it may show an object to another thread, which must then see the shared stores before it.
    pub fn publishes(self) -> bool {
        self.is_shared && !matches!(self.alias, Alias::Header | Alias::Length)
    }
}

impl From<Alias> for Access {
    fn from(alias: Alias) -> Self {
        Self { alias, fact: Fact::None, is_shared: false }
    }
}

/// Accesses of different classes never overlap, except as noted. Any call may touch any class, unless its
/// [`Effect`] says otherwise. An access is aligned to its size, unless its class is `Any`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alias {
    /// Overlaps everything: an access through a raw pointer.
    Any,
    /// Data of the image that never changes, such as a descriptor.
    Immutable,
    /// The thread's context.
    Context,
    /// A word of the context whose load is never hoisted, or merged with another access.
    Volatile,
    /// The header or a card of an object.
    Header,
    /// The length of an array. It is not immutable: the array's memory is reused after a collection.
    Length,
    /// A root slot of a handle that is otherwise in registers.
    Root,
    /// Overlaps every `Element` and `Field` of its scalar: an access through a borrow, which could be either.
    Scalar(Scalar),
    Element(Scalar),
    /// A field or a global, known by a hash of its name.
    Field(Scalar, u32),
}

impl Alias {
    /// The count of a cell, or its link while it is free.
    pub const COUNT: Self = Self::Field(Scalar::I64, 0);

    pub(crate) fn overlaps(self, other: Self) -> bool {
        use Alias::{Any, Element, Field, Scalar};
        match (self, other) {
            (Any, _) | (_, Any) => true,
            (Scalar(wide), Element(narrow) | Field(narrow, _)) | (Element(narrow) | Field(narrow, _), Scalar(wide)) => {
                wide == narrow
            }
            _ => self == other,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    None,
    /// An integer from 0 to this, inclusive.
    AtMost(u64),
    NonNull,
    /// A pointer to at least this many readable bytes, for as long as the function runs.
    Dereferenceable(u32),
    /// Only of a parameter: what the function reaches through it and writes, it reaches in no other way.
    Unaliased,
    /// Only of a first parameter: it comes in the register that C sets apart for the address of a result.
    ResultAddress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    /// An addition that is known not to wrap as a signed one.
    AddNoSignedWrap,
    Sub,
    Mul,
    /// The upper half of the product of two unsigned `I64`s.
    MulHigh,
    /// A divisor is never zero, and never -1 under the least signed value.
    DivSigned,
    DivUnsigned,
    RemSigned,
    RemUnsigned,
    And,
    Or,
    Xor,
    /// A shift count is less than the width.
    ShiftLeft,
    ShiftRightSigned,
    ShiftRightUnsigned,
    /// Floats round to nearest, and are never fused or reordered.
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    FloatNeg,
    Sqrt,
    Floor,
    Ceil,
}

/// The first ten apply to integers and pointers. Of the rest, only `FloatNe` holds for a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Eq,
    Ne,
    SignedLt,
    SignedLe,
    SignedGt,
    SignedGe,
    UnsignedLt,
    UnsignedLe,
    UnsignedGt,
    UnsignedGe,
    FloatEq,
    FloatNe,
    FloatLt,
    FloatLe,
    FloatGt,
    FloatGe,
}

impl Comparison {
    /// `None` for floats.
    pub(crate) fn negated(self) -> Option<Self> {
        use Comparison::*;
        let pairs =
            [(Eq, Ne), (SignedLt, SignedGe), (SignedLe, SignedGt), (UnsignedLt, UnsignedGe), (UnsignedLe, UnsignedGt)];
        pairs.into_iter().flat_map(|(one, other)| [(one, other), (other, one)]).find(|it| it.0 == self).map(|it| it.1)
    }
}

/// The result's type is the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    Truncate,
    ZeroExtend,
    SignExtend,
    /// From `I32` or `I64`.
    SignedToFloat,
    UnsignedToFloat,
    /// To `I32` or `I64`. It saturates, and NaN gives 0.
    FloatToSigned,
    FloatToUnsigned,
    FloatExtend,
    FloatTruncate,
    /// Between a float and the integer of its width.
    Bits,
    /// To `I64`.
    PointerToInteger,
    /// From `I64`.
    IntegerToPointer,
    /// Between two kinds of pointer: no code.
    Pointer,
}

/// Its signature is that of its arguments and results. It is never made a tail call: a trace needs every frame, and
/// endless recursion must overflow the stack.
#[derive(Clone, Debug, Hash)]
pub struct Call {
    pub callee: Callee,
    pub arguments: Vec<Value>,
    /// It is a safepoint.
    pub may_collect: bool,
    /// It may release a reference that it has not retained.
    pub may_release: bool,
    /// Its last result is a flag that says whether it threw. While exception edges exist, that result is left out.
    pub has_flag: bool,
    /// Its first argument is a [`Fact::ResultAddress`].
    pub has_result_address: bool,
    /// Every function that a dispatched call can reach, if the optimizer is to know them.
    pub candidates: Option<Arc<[Symbol]>>,
    /// For each of those.
    pub counts: Counts,
}

/// How often each way was taken, if a profile says.
pub type Counts = Option<Arc<[u64]>>;

impl Call {
    pub fn new(callee: Callee, arguments: Vec<Value>, may_collect: bool, has_flag: bool) -> Self {
        let (may_release, has_result_address) = (true, false);
        Self {
            callee,
            arguments,
            may_collect,
            may_release,
            has_flag,
            has_result_address,
            candidates: None,
            counts: None,
        }
    }

    /// All the functions that it can reach, or none if they are unknown or more than `most`.
    pub(crate) fn targets(&self, most: usize) -> &[Symbol] {
        match &self.callee {
            Callee::Direct(symbol) => std::slice::from_ref(symbol),
            _ => self.candidates.as_deref().filter(|it| it.len() <= most).unwrap_or_default(),
        }
    }

    pub(crate) fn is_of(&self, function: &Symbol) -> bool {
        matches!(&self.callee, Callee::Direct(symbol) if symbol == function)
    }
}

#[derive(Clone, Debug)]
pub enum Callee {
    /// A function of this object or of another.
    Direct(Symbol),
    Indirect(Value),
    /// A function of the runtime or the C library, as [`larva_abi::functions::RuntimeFunction`] describes it.
    External {
        symbol: Symbol,
        effect: Effect,
        preserves_registers: bool,
    },
    /// One instruction, with the address as its first argument. To an optimizer it is a call of unknown code.
    Atomic(Atomic),
    /// `Add`, `Sub` or `Mul` of two integers, each of as many `I64` words as the result, the lowest first. It occurs only with
    /// [`Options::keeps_wide_integers`](crate::Options::keeps_wide_integers).
    Wide(BinaryOp),
    /// It changes no register at all and has no result, so the code around a rare call of it loses nothing. Only Cranelift
    /// gets it.
    Unnoticed(Symbol),
}

/// Each is sequentially consistent, and all but `Store` and `Publish` give the old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Load,
    Store,
    Add,
    Exchange,
    /// It takes the expected value, then the new one.
    CompareExchange,
    /// No thread sees a later store before the earlier ones. The address is that of a new object, and is not touched.
    Publish,
}

#[derive(Clone, Debug, Hash)]
pub enum Terminator {
    Jump(BlockId, Vec<Value>),
    Branch {
        condition: Value,
        then: BlockId,
        otherwise: BlockId,
        counts: Counts,
    },
    /// Goes to `targets[value]` if the `I32` is in range.
    Switch {
        value: Value,
        targets: Vec<BlockId>,
        otherwise: BlockId,
        counts: Counts,
    },
    Return(Vec<Value>),
    /// Follows a call that never returns.
    Unreachable,
    /// An exception edge: the block's last instruction is a call, and nothing else leads to either successor.
    AfterCall {
        returned: BlockId,
        threw: BlockId,
    },
    /// An exception edge: leaves the function with the context's exception in flight.
    Unwind,
}

/// Visits each operand of an [`Op`], through a shared or a mutable reference.
macro_rules! visit_operands {
    ($op:expr, $visit:ident $(, $mutable:tt)?) => {
        match $op {
            Op::Constant(_) | Op::SymbolAddress(_) | Op::SlotAddress(_) => {}
            Op::Abstract(Abstract::Get(_) | Abstract::Poll | Abstract::Chores | Abstract::Allocate(Allocation { elements: None, .. })) => {}
            Op::Offset(Address { base: value, .. })
            | Op::Load(Address { base: value, .. }, _)
            | Op::ZeroMemory { target: value, .. }
            | Op::Unary(_, value)
            | Op::Convert(_, value)
            | Op::KeepAlive(value)
            | Op::Abstract(
                Abstract::Set(_, value)
                | Abstract::DescriptorOf(value)
                | Abstract::Retain { value, .. }
                | Abstract::Release { value, .. }
                | Abstract::Narrow { object: value, .. }
                | Abstract::Length(Address { base: value, .. })
                | Abstract::Allocate(Allocation { elements: Some((value, ..)), .. })
                | Abstract::Check(Check::NonNull(value) | Check::Present(value) | Check::Divisor(value))
                | Abstract::Assume(Check::NonNull(value) | Check::Present(value) | Check::Divisor(value)),
            ) => $visit(value),
            Op::Store(Address { base: first, .. }, second, _)
            | Op::Index { base: first, index: second, .. }
            | Op::Binary(_, first, second)
            | Op::Overflows { left: first, right: second, .. }
            | Op::Compare(_, first, second)
            | Op::Abstract(
                Abstract::Check(Check::Bounds { index: first, length: second })
                | Abstract::Assume(Check::Bounds { index: first, length: second }),
            ) => {
                [first, second].into_iter().for_each($visit);
            }
            Op::CopyMemory { target: first, source: second, bytes: third }
            | Op::Select { condition: first, then: second, otherwise: third } => {
                [first, second, third].into_iter().for_each($visit);
            }
            Op::Abstract(
                Abstract::StoreHandle { address: Address { base: first, .. }, value: second, owner, .. }
                | Abstract::Remember { start: first, bytes: second, owner },
            ) => {
                if let Owner::Field(object) | Owner::Element(object) = owner {
                    $visit(object);
                }
                [first, second].into_iter().for_each($visit);
            }
            Op::Call(call) => {
                if let Callee::Indirect(code) = &$($mutable)? call.callee {
                    $visit(code);
                }
                for argument in &$($mutable)? call.arguments {
                    $visit(argument);
                }
            }
        }
    };
}

impl Op {
    /// Whether a trace may begin or go on in its machine code: by a call, or by a fault of memory.
    pub fn may_stop(&self) -> bool {
        let is_memory = matches!(self, Op::Load(..) | Op::Store(..) | Op::CopyMemory { .. } | Op::ZeroMemory { .. });
        is_memory || matches!(self, Op::Call(_) | Op::Unary(..))
    }

    pub(crate) fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        let mut visit = |value: &Value| visit(*value);
        visit_operands!(self, visit);
    }

    pub(crate) fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        visit_operands!(self, visit, mut);
    }

    /// The functions and data of the program that it names.
    pub(crate) fn symbols(&self) -> &[Symbol] {
        match self {
            Self::SymbolAddress(symbol) | Self::Abstract(Abstract::Allocate(Allocation { descriptor: symbol, .. })) => {
                std::slice::from_ref(symbol)
            }
            Self::Call(call) if let Callee::Direct(symbol) = &call.callee => std::slice::from_ref(symbol),
            _ => &[],
        }
    }

    pub(crate) fn is_safepoint(&self) -> bool {
        match self {
            Self::Call(call) => call.may_collect,
            Self::Abstract(op) => matches!(op, Abstract::Allocate(_) | Abstract::Poll | Abstract::Chores),
            _ => false,
        }
    }

    /// Whether it can be dropped when its result is unused.
    pub(crate) fn is_removable(&self) -> bool {
        match self {
            // Reading through a wild raw pointer is left to fault.
            Self::Load(_, access) => access.alias != Alias::Any,
            Self::Store(..)
            | Self::CopyMemory { .. }
            | Self::ZeroMemory { .. }
            | Self::Call(_)
            | Self::KeepAlive(_) => false,
            Self::Abstract(op) => {
                matches!(op, Abstract::Length(_) | Abstract::DescriptorOf(_) | Abstract::Narrow { .. })
            }
            _ => true,
        }
    }
}

impl Terminator {
    /// A block appears once for each edge to it.
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = BlockId> {
        let (many, first, second): (&[BlockId], _, _) = match *self {
            Self::Jump(target, _) => (&[], Some(target), None),
            Self::Branch { then, otherwise, .. } => (&[], Some(then), Some(otherwise)),
            Self::Switch { ref targets, otherwise, .. } => (targets, Some(otherwise), None),
            Self::AfterCall { returned, threw } => (&[], Some(returned), Some(threw)),
            Self::Return(_) | Self::Unreachable | Self::Unwind => (&[], None, None),
        };
        many.iter().copied().chain(first).chain(second)
    }

    /// One for each of its successors.
    pub fn counts(&self) -> Option<&[u64]> {
        match self {
            Self::Branch { counts, .. } | Self::Switch { counts, .. } => counts.as_deref(),
            _ => None,
        }
    }

    pub(crate) fn for_each_successor_mut(&mut self, mut visit: impl FnMut(&mut BlockId)) {
        match self {
            Self::Jump(target, _) => visit(target),
            Self::Branch { then: first, otherwise: second, .. }
            | Self::AfterCall { returned: first, threw: second } => {
                [first, second].into_iter().for_each(visit);
            }
            Self::Switch { targets, otherwise, .. } => targets.iter_mut().chain([otherwise]).for_each(visit),
            Self::Return(_) | Self::Unreachable | Self::Unwind => {}
        }
    }

    pub(crate) fn operands(&self) -> &[Value] {
        match self {
            Self::Jump(_, values) | Self::Return(values) => values,
            Self::Branch { condition: value, .. } | Self::Switch { value, .. } => std::slice::from_ref(value),
            Self::Unreachable | Self::AfterCall { .. } | Self::Unwind => &[],
        }
    }

    pub(crate) fn operands_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Jump(_, values) | Self::Return(values) => values,
            Self::Branch { condition: value, .. } | Self::Switch { value, .. } => std::slice::from_mut(value),
            Self::Unreachable | Self::AfterCall { .. } | Self::Unwind => &mut [],
        }
    }
}
