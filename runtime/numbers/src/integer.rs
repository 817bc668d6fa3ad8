//! Integers in two's complement, by way of their signs and magnitudes.

use num_bigint::{BigInt, Sign};

use crate::{Bits, Kind, Operation};

/// Whether it is negative, and its magnitude.
pub fn split(kind: Kind, bits: Bits) -> (bool, Bits) {
    let is_negative = matches!(kind, Kind::Signed(_)) && bits.bit(kind.width() - 1);
    (is_negative, join(kind, is_negative, bits))
}

pub fn join(kind: Kind, is_negative: bool, magnitude: Bits) -> Bits {
    kind.mask() & if is_negative { magnitude.wrapping_neg() } else { magnitude }
}

/// The largest magnitude that an integer of this sign has.
pub fn limit(kind: Kind, is_negative: bool) -> Bits {
    match kind {
        Kind::Signed(_) => (kind.mask() >> 1) + Bits::from(is_negative),
        _ if is_negative => Bits::ZERO,
        _ => kind.mask(),
    }
}

pub fn compute(operation: Operation, kind: Kind, left: Bits, right: Bits) -> Bits {
    let divided = || {
        let ((left_sign, left), (right_sign, right)) = (split(kind, left), split(kind, right));
        let (quotient, remainder) = left.div_rem(right);
        (join(kind, left_sign != right_sign, quotient), join(kind, left_sign, remainder))
    };
    match operation {
        Operation::Add => left.wrapping_add(right) & kind.mask(),
        Operation::Sub => left.wrapping_sub(right) & kind.mask(),
        Operation::Mul => left.wrapping_mul(right) & kind.mask(),
        Operation::Div => divided().0,
        Operation::Rem => divided().1,
    }
}

/// The number that the bits of an integer stand for.
pub fn exact(kind: Kind, bits: Bits) -> BigInt {
    let (is_negative, magnitude) = split(kind, bits);
    BigInt::from_bytes_le(if is_negative { Sign::Minus } else { Sign::Plus }, &magnitude.to_le_bytes::<32>())
}

/// The bits of a number, wrapped to the width of an integer type.
pub fn wrapped(kind: Kind, number: &BigInt) -> Bits {
    let mut words = [0; 4];
    words.iter_mut().zip(number.iter_u64_digits()).for_each(|(word, digit)| *word = digit);
    join(kind, number.sign() == Sign::Minus, Bits::from_limbs(words))
}
