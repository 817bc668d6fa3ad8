//! Expressions and statements. They share one shape, so that the reducer needs to know almost none of them.

use super::{Name, Number, Slot, Type};

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub children: Vec<Node>,
}

/// What a node does. A comment lists its children.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Literal(Literal),
    /// A `u64` zero that no compiler can know.
    HiddenZero,
    /// The program's argument, which only `Main` can read.
    Detour,
    Default,
    Variable(Name),
    Static(Name),
    /// The object or value.
    Field(Name),
    /// The array, inline array, list or string; the index.
    Element,
    /// The array, list or string.
    Length,
    Unary(Unary),
    Binary(Binary),
    /// The condition and two arms.
    Conditional,
    /// A conversion of the child that needs a cast.
    Cast,
    /// A conversion of the child that needs none where the context asks for the type.
    Widen,
    /// The place and the value.
    Assign(Option<Binary>),
    /// `++` or `--` of a place.
    Step {
        is_up: bool,
        is_prefix: bool,
    },
    /// The arguments of the constructor of an object, a value or a list.
    New,
    /// The length.
    NewArray,
    /// The items.
    ArrayOf,
    /// The arguments. It may carry a type argument.
    Call(Name, Option<Type>),
    /// The receiver and the arguments.
    Method(Name),
    /// The arguments of a direct call to this class's method or the one it inherits.
    BaseMethod(Name, Name),
    /// The receiver, if there is one, and the arguments.
    Library(Member),
    /// The body.
    Lambda(Vec<Slot>),
    /// The function and the arguments.
    Invoke,
    /// The place.
    Borrow,
    /// What is tested. The variable is set if the test holds.
    Is(Slot),
    As,
    /// `??`.
    Coalesce,
    /// `?.` of a field.
    OptionalField(Name),
    /// The integer, an arm for each pattern and one for the rest. It is a statement if its type is void.
    Switch(Vec<Pattern>),

    /// Two operands, or one that is cast. Only this operation is checked.
    Checked(Option<Binary>),
    /// A bystander, and the value that comes out again.
    Carried(Carrier),
    /// Four values, compared as two tuples.
    PairsEqual,
    /// The call of an async function, which is waited for.
    Finish,
    Block,
    /// The initializer.
    Declare(Name),
    /// The condition and two blocks.
    If,
    /// The condition and the body.
    While,
    /// The body and the condition.
    DoWhile,
    /// The start, the end and the body.
    Range {
        counter: Name,
        is_inclusive: bool,
    },
    /// The start, the condition, the step and the body.
    For(Name),
    /// The array, list or string, and the body.
    Each(Slot),
    /// The call of an iterator, and the body.
    Iterate(Slot),
    /// The item.
    Yield,
    /// Suspends an async function, which nothing else can notice.
    Await,
    /// The body, a block for each `catch` (without a variable, it takes everything), and the `finally` block.
    Try(Vec<Option<Slot>>),
    /// The object, or nothing to throw again what was caught.
    Throw,
    /// The value, if there is one.
    Return,
    Break,
    Continue,
    /// Adds a `u64` to the checksum.
    Observe,
    /// Prints the checksum.
    Report,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    Negate,
    Complement,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    AndAlso,
    OrElse,
}

impl Binary {
    pub const COMPARISONS: [Self; 6] =
        [Self::Equal, Self::NotEqual, Self::Less, Self::LessOrEqual, Self::Greater, Self::GreaterOrEqual];

    pub fn is_comparison(self) -> bool {
        Self::COMPARISONS.contains(&self)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight)
    }
}

/// A member of the `System` library.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Member {
    Bits,
    FromBits,
    Hash,
    Add,
    Pop,
    Collect,
    /// Starts a thread that collects again and again.
    Disturb,
}

/// What a value is put into and taken out of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Carrier {
    Tuple,
    Pattern,
    Record,
    Grid,
    Operator,
    Extension,
}

impl Carrier {
    pub const ALL: [Self; 6] = [Self::Tuple, Self::Pattern, Self::Record, Self::Grid, Self::Operator, Self::Extension];
}

/// The integers from the first to the second, both included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pattern(pub i128, pub i128);

impl Node {
    pub fn new(op: Op, ty: Type, children: impl Into<Vec<Self>>) -> Self {
        Self { op, ty, children: children.into() }
    }

    pub fn statement(op: Op, children: impl Into<Vec<Self>>) -> Self {
        Self::new(op, Type::Void, children)
    }

    pub fn block(statements: impl Into<Vec<Self>>) -> Self {
        Self::statement(Op::Block, statements)
    }

    pub fn when(condition: Self, then: impl Into<Vec<Self>>) -> Self {
        Self::statement(Op::If, [condition, Self::block(then), Self::block([])])
    }

    pub fn literal(literal: Literal, ty: Type) -> Self {
        Self::new(Op::Literal(literal), ty, [])
    }

    /// A whole number of any numeric type, wrapped to fit.
    pub fn integer(number: i128, ty: &Type) -> Self {
        match ty.number() {
            Some(kind) if kind.is_float() => Self::literal(Literal::Float(kind.round(number as f64)), ty.clone()),
            Some(kind) => Self::literal(Literal::Integer(kind.wrap(number)), ty.clone()),
            None => Self::integer(number, &Type::Number(Number::I64)).cast(ty),
        }
    }

    pub fn variable(slot: &Slot) -> Self {
        let ty = if let Type::Reference(inner) = &slot.ty { inner } else { &slot.ty };
        Self::new(Op::Variable(slot.name), ty.clone(), [])
    }

    pub fn field(self, field: &Slot) -> Self {
        Self::new(Op::Field(field.name), field.ty.clone(), [self])
    }

    pub fn element(self, index: Self) -> Self {
        let ty = self.ty.inner().cloned().unwrap_or(Type::Number(Number::U8));
        Self::new(Op::Element, ty, [self, index])
    }

    pub fn borrow(self) -> Self {
        Self::new(Op::Borrow, Type::Reference(self.ty.clone().into()), [self])
    }

    pub fn length(self) -> Self {
        Self::new(Op::Length, Type::I32, [self])
    }

    pub fn unary(self, op: Unary) -> Self {
        Self::new(Op::Unary(op), self.ty.clone(), [self])
    }

    pub fn binary(self, op: Binary, right: Self) -> Self {
        Self::new(Op::Binary(op), if op.is_comparison() { Type::Bool } else { self.ty.clone() }, [self, right])
    }

    /// An operator with a constant on its right.
    pub fn with(self, op: Binary, number: i128) -> Self {
        let right = Self::integer(number, &self.ty);
        self.binary(op, right)
    }

    pub fn cast(self, ty: &Type) -> Self {
        if self.ty == *ty { self } else { Self::new(Op::Cast, ty.clone(), [self]) }
    }

    pub fn widen(self, ty: &Type) -> Self {
        if self.ty == *ty { self } else { Self::new(Op::Widen, ty.clone(), [self]) }
    }

    pub fn assign(self, op: Option<Binary>, value: Self) -> Self {
        Self::new(Op::Assign(op), self.ty.clone(), [self, value])
    }

    /// This node and all below it, parents first.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|node| pending.extend(node.children.iter().rev())))
    }

    /// Visits the nodes in the order of [`Self::descendants`].
    pub fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        self.children.iter_mut().for_each(|child| child.visit_mut(visit));
    }
}
