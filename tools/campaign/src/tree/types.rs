//! Antril's types.

use std::fmt;
use std::rc::Rc;

use rustc_apfloat::ieee::{Double, Half};
use rustc_apfloat::{Float, FloatConvert};

use super::{Name, Signature};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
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
    U128,
    I256,
    U256,
    F16,
    F128,
}

impl Number {
    pub const INTEGERS: [Self; 8] =
        [Self::I8, Self::I16, Self::I32, Self::I64, Self::U8, Self::U16, Self::U32, Self::U64];
    pub const FLOATS: [Self; 2] = [Self::F32, Self::F64];
    /// Those that the processor lacks.
    pub const WIDE: [Self; 6] = [Self::I128, Self::U128, Self::I256, Self::U256, Self::F16, Self::F128];

    pub fn bits(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 8,
            Self::I16 | Self::U16 | Self::F16 => 16,
            Self::I32 | Self::U32 | Self::F32 => 32,
            Self::I64 | Self::U64 | Self::F64 => 64,
            Self::I128 | Self::U128 | Self::F128 => 128,
            Self::I256 | Self::U256 => 256,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::F128)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64 | Self::U128 | Self::U256)
    }

    /// Of a literal, which has at most 126 bits.
    pub fn least(self) -> i128 {
        if self.is_unsigned() { 0 } else { -(1 << (self.literal_bits() - 1)) }
    }

    fn literal_bits(self) -> u32 {
        self.bits().min(126)
    }

    pub fn greatest(self) -> i128 {
        self.least() + (1 << self.literal_bits()) - 1
    }

    /// The member of this integer type that has the same low bits.
    pub fn wrap(self, number: i128) -> i128 {
        number.wrapping_sub(self.least()).rem_euclid(1 << self.literal_bits()) + self.least()
    }

    /// The nearest member of this float type.
    pub fn round(self, number: f64) -> f64 {
        match self {
            Self::F32 => f64::from(number as f32),
            Self::F16 => to_f64(recast::<_, Half>(Double::from_bits(number.to_bits().into()))),
            _ => number,
        }
    }

    /// The integer type through which the library gives a float's bits.
    pub fn bit_pattern(self) -> Self {
        match self {
            Self::F16 => Self::U16,
            Self::F32 => Self::U32,
            Self::F128 => Self::U128,
            _ => Self::I64,
        }
    }

    /// Whether it converts to `target` with no cast.
    pub fn widens_to(self, target: Self) -> bool {
        match (self.is_float(), target.is_float()) {
            (false, true) => !Self::WIDE.contains(&self) && !Self::WIDE.contains(&target),
            (true, false) => false,
            _ => self.bits() < target.bits() && (self.is_unsigned() || !target.is_unsigned()),
        }
    }
}

pub fn recast<F: FloatConvert<T>, T: Float>(number: F) -> T {
    number.convert(&mut false).value
}

pub fn to_f64(number: impl FloatConvert<Double>) -> f64 {
    f64::from_bits(recast::<_, Double>(number).to_bits() as u64)
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// The type of statements, too.
    Void,
    Bool,
    Number(Number),
    Str,
    Any,
    Array(Rc<Type>),
    /// `fixed T[n]`, which only a field can be.
    Inline(Rc<Type>, usize),
    List(Rc<Type>),
    Optional(Rc<Type>),
    /// `&mut T`, which only a parameter or a local can be. Their uses have type `T`.
    Reference(Rc<Type>),
    Function(Rc<Signature>),
    /// A declared type, with its type argument if it takes one.
    Named(Name, Option<Rc<Type>>),
    /// The one type parameter of the enclosing function or type.
    Parameter,
}

impl Type {
    pub const I32: Self = Self::Number(Number::I32);
    pub const U32: Self = Self::Number(Number::U32);
    pub const U64: Self = Self::Number(Number::U64);

    pub fn named(name: Name) -> Self {
        Self::Named(name, None)
    }

    pub fn array(&self) -> Self {
        Self::Array(self.clone().into())
    }

    pub fn optional(&self) -> Self {
        if let Self::Optional(_) = self { self.clone() } else { Self::Optional(self.clone().into()) }
    }

    pub fn number(&self) -> Option<Number> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn name(&self) -> Option<Name> {
        if let Self::Named(name, _) = self { Some(*name) } else { None }
    }

    /// What it holds, refers to or was instantiated with.
    pub fn inner(&self) -> Option<&Self> {
        match self {
            Self::Array(inner) | Self::Inline(inner, _) | Self::List(inner) => Some(inner),
            Self::Optional(inner) | Self::Reference(inner) => Some(inner),
            Self::Named(_, argument) => argument.as_deref(),
            _ => None,
        }
    }

    pub fn mentions_parameter(&self) -> bool {
        match self {
            Self::Parameter => true,
            Self::Function(it) => it.parameters.iter().chain([&it.result]).any(Self::mentions_parameter),
            _ => self.inner().is_some_and(Self::mentions_parameter),
        }
    }

    /// Puts `argument` in the place of the type parameter.
    pub fn substitute(&self, argument: Option<&Self>) -> Self {
        let Some(argument) = argument else { return self.clone() };
        let within = |ty: &Self| ty.substitute(Some(argument));
        match self {
            Self::Parameter => argument.clone(),
            Self::Array(item) => Self::Array(within(item).into()),
            Self::Inline(item, count) => Self::Inline(within(item).into(), *count),
            Self::List(item) => Self::List(within(item).into()),
            Self::Optional(inner) => Self::Optional(within(inner).into()),
            Self::Reference(inner) => Self::Reference(within(inner).into()),
            Self::Named(name, Some(inner)) => Self::Named(*name, Some(within(inner).into())),
            Self::Function(it) => {
                let parameters = it.parameters.iter().map(within).collect();
                Self::Function(Signature { parameters, result: within(&it.result) }.into())
            }
            _ => self.clone(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Void => write!(out, "void"),
            Self::Bool => write!(out, "bool"),
            Self::Number(number) => write!(out, "{number}"),
            Self::Str => write!(out, "str"),
            Self::Any => write!(out, "any"),
            Self::Array(item) => write!(out, "{item}[]"),
            Self::Inline(item, count) => write!(out, "fixed {item}[{count}]"),
            Self::List(item) => write!(out, "List<{item}>"),
            Self::Optional(inner) => write!(out, "{inner}?"),
            Self::Reference(inner) => write!(out, "&mut {inner}"),
            Self::Named(name, None) => write!(out, "{name}"),
            Self::Named(name, Some(argument)) => write!(out, "{name}<{argument}>"),
            Self::Parameter => write!(out, "T"),
            Self::Function(signature) => {
                let parameters: Vec<_> = signature.parameters.iter().map(Self::to_string).collect();
                write!(out, "func<{}>", parameters.join(", "))?;
                if signature.result == Self::Void { Ok(()) } else { write!(out, " : {}", signature.result) }
            }
        }
    }
}
