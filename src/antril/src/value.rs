//! The values of constants, and how they change their type.

use larva_ir::Primitive;
use larva_numbers::{BigInt, Bits, Kind};

use crate::model::integer_range;
use crate::syntax::Arena;

/// An enum's is its number.
#[derive(Clone, Copy, PartialEq)]
pub enum Value<'a> {
    Bool(bool),
    Int(i128),
    /// An integer that no `i128` holds, in little-endian two's complement.
    Big(&'a [u8]),
    /// An `f16` or an `f32` is held exactly.
    Float(f64),
    WideFloat(Primitive, &'a Bits),
    Str(&'a str),
}

impl<'a> Value<'a> {
    pub fn of_integer(number: &BigInt, arena: &'a Arena) -> Self {
        i128::try_from(number)
            .map_or_else(|_| Self::Big(arena.alloc_slice_copy(&number.to_signed_bytes_le())), Self::Int)
    }

    pub fn of_bits(primitive: Primitive, bits: Bits, arena: &'a Arena) -> Self {
        match primitive.kind() {
            Kind::Float(_) if primitive.is_wide() => Self::WideFloat(primitive, arena.alloc(bits)),
            kind @ Kind::Float(_) => {
                Self::Float(f64::from_bits(larva_numbers::convert(kind, Kind::Float(64), bits).to()))
            }
            kind => Self::of_integer(&larva_numbers::exact(kind, bits), arena),
        }
    }

    pub fn integer(self) -> Option<BigInt> {
        match self {
            Self::Int(number) => Some(number.into()),
            Self::Big(bytes) => Some(BigInt::from_signed_bytes_le(bytes)),
            _ => None,
        }
    }

    /// Whether it is an integer of this type.
    pub fn fits(self, primitive: Primitive) -> bool {
        let wrapped =
            |number: &BigInt| larva_numbers::exact(primitive.kind(), larva_numbers::wrapped(primitive.kind(), number));
        primitive.is_integer()
            && match self {
                Self::Int(number) => integer_range(primitive).contains(&number),
                _ => self.integer().is_some_and(|number| wrapped(&number) == number),
            }
    }

    /// The bits of a number, after a cast to this type.
    pub fn bits_as(self, target: Primitive) -> Bits {
        let (kind, bits) = match self {
            Self::Float(number) => (Kind::Float(64), Bits::from(number.to_bits())),
            Self::WideFloat(primitive, bits) => (primitive.kind(), *bits),
            _ => {
                let number = self.integer().unwrap_or_default();
                let kind = if number < BigInt::ZERO { Kind::Signed(256) } else { Kind::Unsigned(256) };
                (kind, larva_numbers::wrapped(kind, &number))
            }
        };
        larva_numbers::convert(kind, target.kind(), bits)
    }

    /// A number as another type, exactly as a cast at run time makes it.
    pub fn cast(self, target: Primitive, arena: &'a Arena) -> Self {
        match (self, target) {
            (Self::Bool(_) | Self::Str(_), _) | (Self::Float(_), Primitive::F64) => self,
            (Self::Int(_), _) if self.fits(target) => self,
            (Self::Int(number), Primitive::F64) => Self::Float(number as f64),
            _ => Self::of_bits(target, self.bits_as(target), arena),
        }
    }
}
