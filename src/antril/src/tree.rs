//! The typed tree: a function body with every name resolved and every conversion spelled out.
//!
//! Sugar is gone by now. Properties and indexers are calls, patterns are conditions, and every loop has one form.
//! Operands run left to right. The depth of a tree is bounded by the nesting of its source, never by a list's length.

use larva_ir::Table;
pub use larva_ir::{BinaryOp, UnaryOp};

use crate::model::{FieldId, FunctionId, Method, Ty};
use crate::source::Span;
pub use crate::value::Value;

larva_ir::define_id!(LocalId);

pub struct Body<'a> {
    /// Those of its lambdas too.
    pub locals: Table<LocalId, Local<'a>>,
    /// In a constructor that makes its own result this is a plain variable; elsewhere it is the first argument.
    pub this: Option<LocalId>,
    pub params: Vec<LocalId>,
    pub statements: &'a [Stmt<'a>],
    pub native: Option<larva_ir::Native>,
    /// It assigns to a part of the value `this`, or lends it out for writing.
    pub writes_this: bool,
    /// The methods that it calls on the value `this` or on its parts.
    pub calls_on_this: Vec<FunctionId>,
    /// The functions that it calls directly, with type arguments.
    pub generic_callees: Vec<FunctionId>,
    /// The methods that it calls on values that must not change.
    pub calls_on_readonly: Vec<ReadonlyCall>,
}

#[derive(Clone, Copy)]
pub struct ReadonlyCall {
    pub method: FunctionId,
    pub span: Span,
    pub is_constant: bool,
}

pub struct Local<'a> {
    /// `None` for the checker's temporaries.
    pub name: Option<&'a str>,
    pub ty: Ty<'a>,
    /// How many lambdas lie around its declaration.
    pub depth: usize,
    pub is_captured: bool,
    /// It may change after its initialisation.
    pub is_assigned: bool,
    /// It may change between two operands of one expression.
    pub is_volatile: bool,
    /// A `const` of a value type.
    pub is_constant: bool,
}

impl Local<'_> {
    /// Whether it lives on the heap, where a function and its lambdas share it.
    pub fn needs_cell(&self) -> bool {
        self.is_captured && self.is_assigned
    }
}

/// How freely a constant changes its type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavor {
    /// A literal without suffix or cast, or an operator on such.
    Literal,
    /// A `const` of a type or namespace.
    Named,
    Fixed,
}

#[derive(Clone, Copy)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub ty: Ty<'a>,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum ExprKind<'a> {
    Constant(Value<'a>, Flavor),
    /// All bits zero: `default(T)` and `null`. It also stands in for what has failed.
    Zero,
    SizeOf(Ty<'a>),

    Local(LocalId),
    /// With the type arguments of its owner.
    Static(FieldId, &'a [Ty<'a>]),
    /// A field of an object or a value.
    Field(&'a Expr<'a>, FieldId),
    /// An element of an array of any kind.
    Index(&'a Expr<'a>, &'a Expr<'a>),
    /// What a pointer or reference leads to.
    Deref(&'a Expr<'a>),

    Length(&'a Expr<'a>),
    /// A pointer or a reference, as its type says.
    AddressOf(&'a Expr<'a>),
    /// A pointer moved by an `i64` number of elements.
    Offset(&'a Expr<'a>, &'a Expr<'a>),
    /// On primitives of one type (but a shift's count may have any), objects by identity, or pointers.
    Binary(BinaryOp, &'a Expr<'a>, &'a Expr<'a>),
    /// Whether `Add`, `Sub` or `Mul` of two integers wraps.
    Overflows(BinaryOp, &'a Expr<'a>, &'a Expr<'a>),
    Unary(UnaryOp, &'a Expr<'a>),
    /// `&&`
    All(&'a [Expr<'a>]),
    /// `||`
    Any(&'a [Expr<'a>]),
    IsNull(&'a Expr<'a>),
    /// Whether an object is not null and has this type.
    IsInstance(&'a Expr<'a>, Ty<'a>),
    /// Whether an integer variable has one of these values.
    OneOf(LocalId, &'a [i128]),
    Convert(Conversion, &'a Expr<'a>),
    /// Strings of one type, joined.
    Concat(&'a [Expr<'a>]),

    Call(&'a Call<'a>),
    /// Evaluates the arguments, makes an object and has the constructor fill it in.
    New(FunctionId, &'a [Expr<'a>]),
    /// A zeroed object, with the length of its trailing array if it has one.
    Allocate(Option<&'a Expr<'a>>),
    NewArray(&'a Expr<'a>),
    ArrayOf(&'a [Expr<'a>]),
    Lambda(&'a Lambda<'a>),
    /// Leaves a coroutine, whose next call goes on from here.
    Suspend,
    /// The `func*` of a static function.
    FunctionAddress(FunctionId),

    /// Finds the place, evaluates the value and stores it. Its type is `void`.
    Assign(&'a Expr<'a>, &'a Expr<'a>),
    /// The value of the first arm whose condition holds, or else the last operand.
    Choice(&'a [Arm<'a, Expr<'a>>], &'a Expr<'a>),
    /// Takes the steps, then gives the value of the expression.
    Sequence(&'a [Step<'a>], &'a Expr<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conversion {
    /// Among primitives, or among pointers and integers.
    Cast,
    EnumToInteger,
    IntegerToEnum,
    /// An object as another type that it is known to have.
    Retype,
    /// Anything as an object, boxed if need be.
    ToObject,
    /// A checked downcast or unboxing.
    FromObject,
    Wrap,
    /// Panics on null.
    Unwrap,
}

#[derive(Clone, Copy)]
pub enum Step<'a> {
    /// Sets a temporary, which is visible wherever this step is certain to have run.
    Let(LocalId, Expr<'a>),
    /// Makes a temporary stand for a place until the sequence ends.
    Alias(LocalId, Expr<'a>),
    Do(Expr<'a>),
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub callee: Callee<'a>,
    /// A receiver that is a value is evaluated after the arguments, and is not copied.
    pub receiver: Option<Expr<'a>>,
    pub args: &'a [Expr<'a>],
    /// The place that a trace shows: in a chain of calls over several lines, the method's name.
    pub site: Span,
}

#[derive(Clone, Copy)]
pub enum Callee<'a> {
    /// With all its type arguments.
    Direct(FunctionId, &'a [Ty<'a>]),
    /// Whatever answers this slot for the receiver.
    Virtual(Method<'a>),
    /// Whatever answers this static slot for this type.
    Static(Ty<'a>, Method<'a>),
    /// The operation of this name in the IR, which a constraint promises.
    Required(&'a str),
    /// The receiver is a function value.
    Invoke,
    /// The receiver is a `func*`.
    Native,
}

#[derive(Clone, Copy)]
pub struct Lambda<'a> {
    pub params: &'a [LocalId],
    /// The variables of the functions around it that it or its own lambdas use.
    pub captures: &'a [LocalId],
    /// It is the body of an iterator or an async function.
    pub is_coroutine: bool,
    pub statements: &'a [Stmt<'a>],
}

#[derive(Clone, Copy)]
pub struct Arm<'a, T> {
    pub condition: Expr<'a>,
    pub body: T,
}

#[derive(Clone, Copy)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum StmtKind<'a> {
    /// A scope.
    Block(&'a [Stmt<'a>]),
    /// A variable that lives to the end of its block.
    Declare(LocalId, Option<&'a Expr<'a>>),
    /// Parts a loop's variable from the lambdas that have captured it so far.
    Renew(LocalId),
    Expr(&'a Expr<'a>),
    /// Runs the first arm whose condition holds. `break` leaves it if it is a `switch`.
    Branch {
        arms: &'a [Arm<'a, Stmt<'a>>],
        is_switch: bool,
    },
    Loop(&'a Loop<'a>),
    Try(&'a Try<'a>),
    /// Only in the memory mode `arena`.
    Region(&'a Stmt<'a>),
    /// Of an object or an array, which may be null.
    Delete(&'a Expr<'a>),
    Return(Option<&'a Expr<'a>>),
    Throw {
        exception: &'a Expr<'a>,
        is_rethrow: bool,
    },
    Break,
    Continue,
}

#[derive(Clone, Copy)]
pub struct Loop<'a> {
    /// Tested before each pass.
    pub condition: Expr<'a>,
    pub body: Stmt<'a>,
    /// Runs after each pass, also after `continue`. It may `break`.
    pub step: &'a [Stmt<'a>],
}

#[derive(Clone, Copy)]
pub struct Try<'a> {
    pub body: Stmt<'a>,
    pub catches: &'a [Catch<'a>],
    pub finally: Option<Stmt<'a>>,
}

#[derive(Clone, Copy)]
pub struct Catch<'a> {
    /// A temporary that receives the exception. Its type is the class to catch.
    pub caught: LocalId,
    /// It also takes what another language throws that is no object. No variable can get at that.
    pub takes_all: bool,
    pub body: Stmt<'a>,
}

impl<'a> Expr<'a> {
    pub fn error(span: Span) -> Self {
        Self { kind: ExprKind::Zero, ty: Ty::ERROR, span }
    }

    pub fn zero(ty: Ty<'a>, span: Span) -> Self {
        Self { kind: ExprKind::Zero, ty, span }
    }

    pub fn constant(value: Value<'a>, ty: Ty<'a>, span: Span) -> Self {
        Self { kind: ExprKind::Constant(value, Flavor::Fixed), ty, span }
    }

    pub fn boolean(value: bool, span: Span) -> Self {
        Self::constant(Value::Bool(value), Ty::BOOL, span)
    }

    pub fn is_error(&self) -> bool {
        self.ty.is_error()
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.kind, ExprKind::Constant(_, Flavor::Literal))
    }

    pub fn is_true(&self) -> bool {
        matches!(self.kind, ExprKind::Constant(Value::Bool(true), _))
    }

    /// The value of an integer constant that may take any type that holds it.
    pub fn flexible_integer(&self) -> Option<i128> {
        match self.kind {
            ExprKind::Constant(Value::Int(value), Flavor::Literal | Flavor::Named) if self.ty.is_integer() => {
                Some(value)
            }
            _ => None,
        }
    }

    /// The same for one of any size.
    pub fn flexible_value(&self) -> Option<Value<'a>> {
        match self.kind {
            ExprKind::Constant(value, Flavor::Literal | Flavor::Named) if self.ty.is_integer() => Some(value),
            _ => None,
        }
    }
}
