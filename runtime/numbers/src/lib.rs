//! The numbers that processors lack: `f16`, `f128`, `f256`, and integers of 128 and 256 bits.
//!
//! The runtime, the interpreter and constant folding all compute them here, so they agree bit for bit. Floats follow
//! IEEE 754 and round to nearest, ties to even. Every NaN that is made here is the positive quiet one.

#![no_std]

extern crate alloc;

mod decimal;
mod float;
mod integer;

use core::cmp::Ordering;

pub use decimal::{fixed, parse, scientific, shortest};
use float::Format;
pub use integer::{exact, wrapped};
pub use num_bigint::BigInt;

/// A number of any type, with zeros above its width.
pub type Bits = ruint::aliases::U256;

/// A type of number, with its width in bits. The usual widths are among them, for conversions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Signed(u16),
    Unsigned(u16),
    Float(u16),
}

impl Kind {
    pub fn width(self) -> usize {
        let (Self::Signed(width) | Self::Unsigned(width) | Self::Float(width)) = self;
        width.into()
    }

    pub fn mask(self) -> Bits {
        Bits::MAX >> (Bits::BITS - self.width())
    }

    /// How compiled code names it to the runtime.
    pub fn code(self) -> u32 {
        match self {
            Self::Signed(width) => width.into(),
            Self::Unsigned(width) => u32::from(width) + 1,
            Self::Float(width) => u32::from(width) + 2,
        }
    }

    pub fn from_code(code: u32) -> Self {
        let width = code as u16 & !3;
        match code & 3 {
            0 => Self::Signed(width),
            1 => Self::Unsigned(width),
            _ => Self::Float(width),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    /// It has the sign of the dividend.
    Rem,
}

/// Integers wrap.
///
/// # Panics
/// If an integer is divided by zero.
pub fn compute(operation: Operation, kind: Kind, left: Bits, right: Bits) -> Bits {
    match kind {
        Kind::Float(256) => Format::of(kind).compute::<512, 8>(operation, left, right),
        Kind::Float(_) => Format::of(kind).compute::<256, 4>(operation, left, right),
        _ => integer::compute(operation, kind, left, right),
    }
}

/// Whether the product of two integers wraps.
pub fn product_overflows(kind: Kind, left: Bits, right: Bits) -> bool {
    let ((left_sign, left), (right_sign, right)) = (integer::split(kind, left), integer::split(kind, right));
    left.checked_mul(right).is_none_or(|product| product > integer::limit(kind, left_sign != right_sign))
}

pub fn square_root(kind: Kind, float: Bits) -> Bits {
    Format::of(kind).square_root(float)
}

/// `None` if either is a NaN.
pub fn compare(kind: Kind, left: Bits, right: Bits) -> Option<Ordering> {
    let split = |bits| match kind {
        Kind::Float(_) => Format::of(kind).sign_and_magnitude(bits),
        _ => Some(integer::split(kind, bits)),
    };
    Some(match (split(left)?, split(right)?) {
        ((_, left), (_, right)) if left.is_zero() && right.is_zero() => Ordering::Equal,
        ((false, left), (false, right)) => left.cmp(&right),
        ((true, left), (true, right)) => right.cmp(&left),
        ((left_sign, _), (right_sign, _)) => right_sign.cmp(&left_sign),
    })
}

/// A cast. Integers wrap. A float becomes an integer by rounding towards zero and saturating, and NaN gives 0.
pub fn convert(from: Kind, to: Kind, bits: Bits) -> Bits {
    match (from, to) {
        (Kind::Float(_), Kind::Float(_)) => Format::of(to).pack(Format::of(from).unpack::<256, 4>(bits)),
        (Kind::Float(_), _) => {
            let (is_negative, magnitude) = Format::of(from).truncate(bits);
            integer::join(to, is_negative, magnitude.min(integer::limit(to, is_negative)))
        }
        _ => {
            let (is_negative, magnitude) = integer::split(from, bits);
            match to {
                Kind::Float(_) => Format::of(to).round(is_negative, magnitude, 0),
                _ => integer::join(to, is_negative, magnitude),
            }
        }
    }
}
