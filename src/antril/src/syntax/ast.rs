//! The syntax tree of the whole grammar.
//!
//! Nodes live in an arena and names borrow from the source, so every node is `Copy` and nothing is dropped. A tree
//! exists only for text without syntax errors.
//!
//! What a program may repeat without end is a list: operators of one level, `??`, `?:` and `else if` ladders, `and` and
//! `or` patterns. Everything else, postfix chains included, counts against the nesting limit. A pass may therefore
//! recurse into any child, as long as it walks lists with a loop.

use crate::source::{FileId, Span};

#[derive(Clone, Copy, Debug)]
pub struct Ident<'a> {
    pub name: &'a str,
    pub span: Span,
}

/// `A.B.C`; never empty.
pub type Path<'a> = &'a [Ident<'a>];

// Files and declarations

#[derive(Clone, Copy, Debug)]
pub struct File<'a> {
    pub id: FileId,
    pub imports: &'a [Import<'a>],
    pub members: &'a [Member<'a>],
}

#[derive(Clone, Copy, Debug)]
pub enum Import<'a> {
    /// `import A.B;` or `import A.B as X;`
    Namespace { path: Path<'a>, alias: Option<Ident<'a>> },
    /// `import P, Q from A as R, S;`. `aliases` is empty or as long as `names`.
    Names { names: &'a [Ident<'a>], from: Path<'a>, aliases: &'a [Ident<'a>] },
}

#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    pub attributes: &'a [Attribute<'a>],
    pub modifiers: Modifiers<'a>,
    /// The section label (`public:`) in force. The member's own access word, in `modifiers`, wins over it.
    pub section: Option<(Access, Span)>,
    pub kind: MemberKind<'a>,
    /// From the first modifier to the end, without the attributes.
    pub span: Span,
}

impl Member<'_> {
    /// The access that the member's own word or its section gives it.
    pub fn access(&self) -> Option<Access> {
        self.modifiers.access.or(self.section).map(|(access, _)| access)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum MemberKind<'a> {
    Namespace(&'a Namespace<'a>),
    Type(&'a TypeDecl<'a>),
    Enum(&'a EnumDecl<'a>),
    Extension(&'a Extension<'a>),
    Constructor(&'a Constructor<'a>),
    Operator(&'a Operator<'a>),
    Function(&'a Function<'a>),
    Property(&'a Property<'a>),
    /// Fields, or constants if the member has [`Modifier::Const`].
    Field(&'a Variables<'a>),
    StaticLoop(&'a MemberLoop<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Public,
    Private,
    Internal,
    Inherited,
    Friendly,
    File,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modifier {
    Static,
    Virtual,
    Override,
    Final,
    Readonly,
    Const,
    Fixed,
    Unsafe,
    Async,
    Derive,
    Reactive,
    Computed,
    Reacts,
    Extern,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Modifiers<'a> {
    pub access: Option<(Access, Span)>,
    /// In source order, without repeats.
    pub words: &'a [(Modifier, Span)],
    /// The string of `extern("...")`.
    pub extern_name: Option<&'a str>,
}

impl Modifiers<'_> {
    pub fn has(&self, modifier: Modifier) -> bool {
        self.span_of(modifier).is_some()
    }

    pub fn span_of(&self, modifier: Modifier) -> Option<Span> {
        self.words.iter().find(|(word, _)| *word == modifier).map(|&(_, span)| span)
    }
}

/// `[Name(arguments)]`. A named argument, `Entry = "x"`, is an [`ExprKind::Assign`].
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    pub path: Path<'a>,
    pub args: &'a [Expr<'a>],
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Namespace<'a> {
    pub path: Path<'a>,
    pub members: &'a [Member<'a>],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeDeclKind {
    Class,
    BaseClass,
    RecordClass,
    Value,
    RecordValue,
    Interface,
    Exception,
    Attribute,
}

#[derive(Clone, Copy, Debug)]
pub struct TypeDecl<'a> {
    pub kind: TypeDeclKind,
    /// As written: without the suffix that an exception or an attribute gains.
    pub name: Ident<'a>,
    pub type_params: &'a [TypeParam<'a>],
    pub bases: &'a [Type<'a>],
    pub into: Option<Path<'a>>,
    pub members: &'a [Member<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct EnumDecl<'a> {
    pub is_bitflag: bool,
    pub name: Ident<'a>,
    pub base: Option<&'a Type<'a>>,
    pub into: Option<Path<'a>>,
    pub members: &'a [EnumMember<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct EnumMember<'a> {
    pub attributes: &'a [Attribute<'a>],
    pub name: Ident<'a>,
    pub value: Option<&'a Expr<'a>>,
}

/// `ext<T>(T[] items) { ... }`
#[derive(Clone, Copy, Debug)]
pub struct Extension<'a> {
    pub type_params: &'a [TypeParam<'a>],
    pub target: Type<'a>,
    pub receiver: Option<Ident<'a>>,
    pub members: &'a [Member<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Constructor<'a> {
    /// The word `new`.
    pub keyword: Span,
    pub params: &'a [Param<'a>],
    pub initializer: Option<Initializer<'a>>,
    pub body: Option<Body<'a>>,
}

/// What follows the `:` of a constructor.
#[derive(Clone, Copy, Debug)]
pub enum Initializer<'a> {
    Base { args: &'a [Expr<'a>], span: Span },
    Delegate { args: &'a [Expr<'a>], span: Span },
    Fixed { length: &'a Expr<'a>, span: Span },
}

#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    pub name: Ident<'a>,
    pub type_params: &'a [TypeParam<'a>],
    pub params: &'a [Param<'a>],
    pub result: Option<&'a Type<'a>>,
    pub into: Option<Path<'a>>,
    pub body: Option<Body<'a>>,
}

/// `left op` or `right op`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixity {
    Prefix,
    Postfix,
}

#[derive(Clone, Copy, Debug)]
pub struct Operator<'a> {
    /// The word `op`.
    pub keyword: Span,
    pub fixity: Option<Fixity>,
    /// Such as `+` or `==`; `None` for a conversion to `result`. Only the language's own symbols reach a tree.
    pub symbol: Option<Ident<'a>>,
    pub type_params: &'a [TypeParam<'a>],
    pub params: &'a [Param<'a>],
    pub result: Type<'a>,
    pub precedence: Option<&'a Expr<'a>>,
    pub associativity: Option<&'a Expr<'a>>,
    pub body: Option<Body<'a>>,
}

/// `computed T x => e;` has one `get` accessor with the body `e`.
#[derive(Clone, Copy, Debug)]
pub struct Property<'a> {
    pub ty: Type<'a>,
    pub name: Ident<'a>,
    pub getter: Option<&'a Accessor<'a>>,
    pub setter: Option<&'a Accessor<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Accessor<'a> {
    pub modifiers: Modifiers<'a>,
    /// `base get;`
    pub is_base: bool,
    /// The word `get` or `set`.
    pub keyword: Span,
    pub body: Option<Body<'a>>,
}

/// `T a = 1, b;`, as fields or as locals.
#[derive(Clone, Copy, Debug)]
pub struct Variables<'a> {
    pub ty: Type<'a>,
    pub declarators: &'a [Declarator<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Declarator<'a> {
    pub name: Ident<'a>,
    pub value: Option<&'a Expr<'a>>,
}

/// `static loop (T in Ts from 1) { members }`
#[derive(Clone, Copy, Debug)]
pub struct MemberLoop<'a> {
    pub variable: Ident<'a>,
    pub pack: Ident<'a>,
    pub from: Option<u64>,
    pub members: &'a [Member<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Param<'a> {
    pub attributes: &'a [Attribute<'a>],
    /// `const func<...> q`, which takes a quoted lambda.
    pub is_const: bool,
    pub ty: Type<'a>,
    pub name: Ident<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Body<'a> {
    Block(Block<'a>),
    Expr(&'a Expr<'a>),
    /// From its `{` to its `}`, or from its `=>` to its `;`. It is [parsed](super::parse_skipped) when it is needed.
    Skipped(Span),
}

#[derive(Clone, Copy, Debug)]
pub struct TypeParam<'a> {
    pub name: Ident<'a>,
    /// `Ts...`
    pub is_pack: bool,
    pub constraints: &'a [Constraint<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Constraint<'a> {
    pub kind: ConstraintKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum ConstraintKind<'a> {
    Word(ConstraintWord),
    /// An interface or a class.
    Type(&'a Type<'a>),
    /// `[u8, u16]`
    List(&'a [Type<'a>]),
    /// `new(A, B)`
    New(&'a [Type<'a>]),
    /// `fixed(8)`
    FixedSize(u64),
    /// `(i64)T`
    Cast {
        target: &'a Type<'a>,
        source: Option<Ident<'a>>,
    },
    /// `op +(T, T) : T`
    Operator {
        fixity: Option<Fixity>,
        symbol: Ident<'a>,
        params: &'a [Type<'a>],
        result: &'a Type<'a>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstraintWord {
    Int,
    Uint,
    Integer,
    Float,
    Numeric,
    Number,
    SignedNumber,
    /// `class` or `managed`
    Class,
    Value,
    /// `plain` or `unmanaged`
    Plain,
    Enum,
    BitflagEnum,
    Exception,
    Attribute,
    Copy,
    FixedSize,
}

// Types

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Bool,
    I8,
    I16,
    I32,
    I64,
    I128,
    I256,
    U8,
    U16,
    U32,
    U64,
    U128,
    U256,
    Iptr,
    Uptr,
    F16,
    F32,
    F64,
    F128,
    F256,
}

#[derive(Clone, Copy, Debug)]
pub struct Type<'a> {
    pub kind: TypeKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum TypeKind<'a> {
    Primitive(Primitive),
    Void,
    /// `A.B<C>`. `str` and `any` are names like any other.
    Named {
        path: Path<'a>,
        args: &'a [Type<'a>],
    },
    /// Two or more items.
    Tuple(&'a [Type<'a>]),
    /// `func<A, B> : R`, or `func*<A, B> : R`.
    Function {
        is_pointer: bool,
        params: &'a [Type<'a>],
        result: Option<&'a Type<'a>>,
    },
    /// `T[]` has rank 1, `T[,]` rank 2.
    Array {
        element: &'a Type<'a>,
        rank: u32,
    },
    /// `T[4]`, `T[sizeof(U)]` or `T[4 * sizeof(U)]`: the length is `count`, times the size of `size_of` if given.
    InlineArray {
        element: &'a Type<'a>,
        count: u64,
        size_of: Option<&'a Type<'a>>,
    },
    Nullable(&'a Type<'a>),
    Pointer(&'a Type<'a>),
    Reference {
        is_mut: bool,
        target: &'a Type<'a>,
    },
}

// Statements

#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    pub statements: &'a [Stmt<'a>],
    /// Braces included.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum StmtKind<'a> {
    Block(Block<'a>),
    Empty,
    Expr(&'a Expr<'a>),
    Local {
        is_const: bool,
        variables: &'a Variables<'a>,
    },
    /// `if (a) A else if (b) B else C` has two arms.
    If {
        arms: &'a [IfArm<'a>],
        otherwise: Option<&'a Stmt<'a>>,
    },
    Loop {
        head: &'a LoopHead<'a>,
        body: &'a Stmt<'a>,
    },
    DoLoop {
        body: &'a Stmt<'a>,
        condition: &'a Expr<'a>,
    },
    Switch {
        subject: &'a Expr<'a>,
        arms: &'a [Arm<'a, Stmt<'a>>],
    },
    /// Has a `catch` or a `finally`.
    Try {
        body: &'a Block<'a>,
        catches: &'a [Catch<'a>],
        finally: Option<&'a Block<'a>>,
    },
    Return(Option<&'a Expr<'a>>),
    Throw(Option<&'a Expr<'a>>),
    Break,
    Continue,
    Yield(&'a Expr<'a>),
    YieldBreak,
    Delete(&'a Expr<'a>),
    /// `unsafe { }` and its kin.
    Marked {
        marker: BlockMarker,
        block: Block<'a>,
    },
    /// `static loop (T in Ts)`, or with a `field_type`, `static loop (field F f in Self)`.
    StaticLoop {
        field_type: Option<&'a Ident<'a>>,
        variable: &'a Ident<'a>,
        source: &'a Ident<'a>,
        body: &'a Stmt<'a>,
    },
    StaticIf {
        condition: &'a Expr<'a>,
        then: &'a Stmt<'a>,
        otherwise: Option<&'a Stmt<'a>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockMarker {
    Unsafe,
    Checked,
    Unchecked,
    Region,
    Effect,
}

#[derive(Clone, Copy, Debug)]
pub struct IfArm<'a> {
    pub condition: Expr<'a>,
    pub body: Stmt<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum LoopHead<'a> {
    /// `loop (c)`
    While(Expr<'a>),
    /// `loop (T i = a..b)` or `loop (T i in a..b)`
    Range { ty: Type<'a>, name: Ident<'a>, range: &'a Range<'a> },
    /// `loop (T i = a; c; step)`
    For { ty: Type<'a>, name: Ident<'a>, start: &'a Expr<'a>, condition: &'a Expr<'a>, step: &'a Expr<'a> },
    /// `loop (T i = a)`
    Endless { ty: Type<'a>, name: Ident<'a>, start: &'a Expr<'a> },
    /// `loop (T x in e)`
    Each { ty: Type<'a>, name: Ident<'a>, source: &'a Expr<'a> },
}

/// An arm of a `switch`, whose body is a statement or an expression.
#[derive(Clone, Copy, Debug)]
pub struct Arm<'a, T> {
    pub pattern: Pattern<'a>,
    pub guard: Option<&'a Expr<'a>>,
    pub body: T,
}

#[derive(Clone, Copy, Debug)]
pub struct Catch<'a> {
    /// The word `catch`.
    pub keyword: Span,
    pub ty: Option<&'a Type<'a>>,
    pub name: Option<Ident<'a>>,
    pub body: Block<'a>,
}

// Expressions

#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    Int(&'a IntLiteral),
    Float(FloatLiteral),
    /// A code point, which may be a lone surrogate.
    Char(u32),
    /// With its escapes decoded.
    Str(&'a str),
    Interpolated(&'a [Piece<'a>]),
    Bool(bool),
    Null,
    /// `x`, or `F<A>`. `this`, `base` and `value` are names like any other.
    Name {
        name: &'a str,
        type_args: &'a [Type<'a>],
    },
    /// The `i32` of `i32.MaxValue`; only ever the target of a [`ExprKind::Member`].
    Primitive(Primitive),
    Paren(&'a Expr<'a>),
    /// Two or more items.
    Tuple(&'a [Expr<'a>]),
    Array(&'a [Expr<'a>]),
    /// `new T(args)`; `new T` has no arguments.
    New {
        ty: &'a Type<'a>,
        args: &'a [Expr<'a>],
    },
    /// `new T[n]` or `new T[r, c]`. The element of `new T[n][]` is `T[]`.
    NewArray {
        element: &'a Type<'a>,
        lengths: &'a [Expr<'a>],
    },
    Lambda(&'a Lambda<'a>),
    TypeOf(&'a Type<'a>),
    SizeOf(&'a Type<'a>),
    Default(&'a Type<'a>),
    /// `nameof(x)`, where `x` reads as a type. A dotted name always does, though it may name a value.
    NameOfType(&'a Type<'a>),
    NameOfExpr(&'a Expr<'a>),
    /// `checked(e)` or `unchecked(e)`.
    Checked {
        is_checked: bool,
        operand: &'a Expr<'a>,
    },
    Effect(&'a Block<'a>),
    /// `$resource("name")`
    Resource(&'a str),
    DeclBits,
    AllBits,

    Call {
        callee: &'a Expr<'a>,
        args: &'a [Expr<'a>],
    },
    Member(&'a MemberAccess<'a>),
    Index {
        target: &'a Expr<'a>,
        indices: &'a [Expr<'a>],
    },
    With {
        target: &'a Expr<'a>,
        fields: &'a [(Ident<'a>, Expr<'a>)],
    },
    Unary {
        op: UnaryOp,
        operand: &'a Expr<'a>,
    },
    Cast {
        ty: &'a Type<'a>,
        operand: &'a Expr<'a>,
    },

    /// `a + b - c`, grouped to the left. `rest` is not empty, and all its operators have one level of precedence.
    Binary {
        first: &'a Expr<'a>,
        rest: &'a [BinaryStep<'a>],
    },
    /// `a ?? b ?? c`, grouped to the right. Two or more operands.
    Coalesce(&'a [Expr<'a>]),
    /// A range where none belongs: those of loop heads and patterns have nodes of their own.
    Range(&'a Range<'a>),
    Is {
        operand: &'a Expr<'a>,
        pattern: &'a Pattern<'a>,
    },
    As {
        operand: &'a Expr<'a>,
        ty: &'a Type<'a>,
    },
    Switch {
        subject: &'a Expr<'a>,
        arms: &'a [Arm<'a, Expr<'a>>],
    },
    /// `a ? b : c ? d : e` has two arms, and groups to the right.
    Conditional {
        arms: &'a [ConditionalArm<'a>],
        otherwise: &'a Expr<'a>,
    },
    /// `target = value`, or with an `op`, `target op= value`.
    Assign {
        op: Option<BinaryOp>,
        op_span: Span,
        target: &'a Expr<'a>,
        value: &'a Expr<'a>,
    },
}

/// Where a number's digits lie in its file, without the prefix and the suffix. The widest types are read from them.
#[derive(Clone, Copy, Debug)]
pub struct Digits {
    pub start: u32,
    pub end: u32,
    pub radix: u8,
}

/// An integer literal, with the `-` that was directly applied to it.
#[derive(Clone, Copy, Debug)]
pub struct IntLiteral {
    pub is_negative: bool,
    /// `None` if it needs more than 128 bits.
    pub magnitude: Option<u128>,
    pub digits: Digits,
    /// An integer type: a float suffix makes a [`FloatLiteral`].
    pub suffix: Option<Primitive>,
    /// The signed value, rounded once to each float type.
    pub as_f32: f32,
    pub as_f64: f64,
}

/// A float literal, with the `-` that was directly applied to it, rounded once to each type. Too large is infinite.
#[derive(Clone, Copy, Debug)]
pub struct FloatLiteral {
    pub digits: Digits,
    pub as_f32: f32,
    pub as_f64: f64,
    pub suffix: Option<Primitive>,
}

/// A part of an interpolated string. No `Text` is empty.
#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    Text(&'a str),
    Hole { value: &'a Expr<'a>, width: Option<&'a Expr<'a>>, format: Option<&'a str> },
}

#[derive(Clone, Copy, Debug)]
pub struct Lambda<'a> {
    pub params: &'a [LambdaParam<'a>],
    pub body: Body<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct LambdaParam<'a> {
    pub ty: Option<&'a Type<'a>>,
    pub name: Ident<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct MemberAccess<'a> {
    pub target: Expr<'a>,
    pub op: MemberOp,
    pub name: Ident<'a>,
    pub type_args: &'a [Type<'a>],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemberOp {
    /// `.`
    Dot,
    /// `?.`
    NullSafe,
    /// `->`
    Arrow,
}

/// Unary `+` leaves no node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Not,
    Complement,
    PreIncrement,
    PreDecrement,
    PostIncrement,
    PostDecrement,
    Deref,
    /// `&x`
    AddressOf,
    /// `&mut x`
    AddressOfMut,
    Await,
}

#[derive(Clone, Copy, Debug)]
pub struct BinaryStep<'a> {
    pub op: BinaryOp,
    pub op_span: Span,
    pub operand: Expr<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Mul,
    Div,
    Rem,
    Add,
    Sub,
    Shl,
    Shr,
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
    BitAnd,
    BitXor,
    BitOr,
    /// `&&`
    And,
    /// `||`
    Or,
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            BinaryOp::Mul => "*",
            BinaryOp::Div => "/",
            BinaryOp::Rem => "%",
            BinaryOp::Add => "+",
            BinaryOp::Sub => "-",
            BinaryOp::Shl => "<<",
            BinaryOp::Shr => ">>",
            BinaryOp::Lt => "<",
            BinaryOp::Le => "<=",
            BinaryOp::Gt => ">",
            BinaryOp::Ge => ">=",
            BinaryOp::Eq => "==",
            BinaryOp::Ne => "!=",
            BinaryOp::BitAnd => "&",
            BinaryOp::BitXor => "^",
            BinaryOp::BitOr => "|",
            BinaryOp::And => "&&",
            BinaryOp::Or => "||",
        }
    }
}

/// `start..end` or `start..=end`.
#[derive(Clone, Copy, Debug)]
pub struct Range<'a> {
    pub start: Expr<'a>,
    pub end: Expr<'a>,
    pub is_inclusive: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct ConditionalArm<'a> {
    pub condition: Expr<'a>,
    pub value: Expr<'a>,
}

// Patterns

#[derive(Clone, Copy, Debug)]
pub struct Pattern<'a> {
    pub kind: PatternKind<'a>,
    pub span: Span,
}

/// Parentheses around one pattern leave no node.
#[derive(Clone, Copy, Debug)]
pub enum PatternKind<'a> {
    /// `_`
    Discard,
    /// `var x`
    Var(Ident<'a>),
    /// A constant or `null`. A bare or dotted name comes here too, and is a type test if it names a type.
    Constant(&'a Expr<'a>),
    /// `< c` and its kin; `op` is one of `Lt`, `Le`, `Gt`, `Ge` and `Ne`.
    Compare {
        op: BinaryOp,
        operand: &'a Expr<'a>,
    },
    Range(&'a Range<'a>),
    /// `T` or `T x`. `T _` has no binding.
    Type {
        ty: &'a Type<'a>,
        binding: Option<Ident<'a>>,
    },
    /// `T(p, q)` or `(p, q)`
    Positional {
        ty: Option<&'a Type<'a>>,
        items: &'a [Pattern<'a>],
    },
    /// `T { F: p }` or `{ F: p }`
    Properties {
        ty: Option<&'a Type<'a>>,
        fields: &'a [(Ident<'a>, Pattern<'a>)],
    },
    Not(&'a Pattern<'a>),
    /// Two or more patterns.
    And(&'a [Pattern<'a>]),
    /// Two or more patterns.
    Or(&'a [Pattern<'a>]),
}
