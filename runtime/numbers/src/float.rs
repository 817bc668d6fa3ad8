//! Binary floats of any width. Each operation finds its result exactly, or to a few bits past the precision with the
//! lowest bit set if anything was lost, and then rounds once.

use ruint::Uint;
use ruint::aliases::U512;

use crate::{Bits, Kind, Operation};

#[derive(Clone, Copy)]
pub struct Format {
    width: usize,
    /// The bits of a significand, the hidden one included.
    pub precision: usize,
}

/// A float whose significand has room for twice the precision and a few bits more.
#[derive(Clone, Copy)]
pub enum Float<const BITS: usize, const WORDS: usize> {
    NaN,
    Infinite(bool),
    /// Whether it is negative, and `significand * 2^exponent`.
    Finite(bool, Uint<BITS, WORDS>, i32),
}

use Float::{Finite, Infinite, NaN};

/// How far past the precision an inexact result goes.
const GUARD_BITS: usize = 3;

impl Format {
    pub fn of(kind: Kind) -> Self {
        let precision = match kind.width() {
            16 => 11,
            32 => 24,
            64 => 53,
            128 => 113,
            _ => 237,
        };
        Self { width: kind.width(), precision }
    }

    /// The exponent field of infinities and NaNs.
    fn top_field(self) -> i32 {
        (1 << (self.width - self.precision)) - 1
    }

    /// The exponent of a subnormal's significand.
    pub fn least_exponent(self) -> i32 {
        2 - self.top_field() / 2 - self.precision as i32
    }

    fn infinity(self) -> Bits {
        Bits::from(self.top_field()) << (self.precision - 1)
    }

    fn signed(self, is_negative: bool, magnitude: Bits) -> Bits {
        magnitude | Bits::from(is_negative) << (self.width - 1)
    }

    /// `None` for a NaN. Magnitudes are ordered as their bits are.
    pub fn sign_and_magnitude(self, mut bits: Bits) -> Option<(bool, Bits)> {
        let is_negative = bits.bit(self.width - 1);
        bits.set_bit(self.width - 1, false);
        (bits <= self.infinity()).then_some((is_negative, bits))
    }

    pub fn unpack<const BITS: usize, const WORDS: usize>(self, bits: Bits) -> Float<BITS, WORDS> {
        let Some((is_negative, magnitude)) = self.sign_and_magnitude(bits) else { return NaN };
        let field = (magnitude >> (self.precision - 1)).wrapping_to::<i32>();
        if field == self.top_field() {
            return Infinite(is_negative);
        }
        // Taking one less than the field off leaves the hidden bit.
        let steps = (field - 1).max(0);
        let significand = magnitude - (Bits::from(steps) << (self.precision - 1));
        Finite(is_negative, Uint::wrapping_from(significand), self.least_exponent() + steps)
    }

    pub fn pack<const BITS: usize, const WORDS: usize>(self, float: Float<BITS, WORDS>) -> Bits {
        match float {
            NaN => self.infinity() | Bits::ONE << (self.precision - 2),
            Infinite(is_negative) => self.signed(is_negative, self.infinity()),
            Finite(is_negative, significand, exponent) => self.round(is_negative, significand, exponent),
        }
    }

    /// The float that is nearest to `significand * 2^exponent`.
    pub fn round<const BITS: usize, const WORDS: usize>(
        self,
        is_negative: bool,
        significand: Uint<BITS, WORDS>,
        exponent: i32,
    ) -> Bits {
        if significand.is_zero() {
            return self.signed(is_negative, Bits::ZERO);
        }
        let last = (exponent + significand.bit_len() as i32 - self.precision as i32).max(self.least_exponent());
        let kept = match (last - exponent).unsigned_abs() as usize {
            gained if last <= exponent => Bits::wrapping_from(significand) << gained,
            lost => {
                let is_tie = significand.trailing_zeros() == lost - 1;
                let rounds_up = significand.bit(lost - 1) && (!is_tie || significand.bit(lost));
                Bits::wrapping_from(significand >> lost) + Bits::from(rounds_up)
            }
        };
        // The hidden bit, and a carry out of it, add themselves to the field.
        let steps = (last - self.least_exponent()).min(self.top_field() - 1);
        self.signed(is_negative, ((Bits::from(steps) << (self.precision - 1)) + kept).min(self.infinity()))
    }

    /// The sign and the whole part, which saturates. A NaN gives zero.
    pub fn truncate(self, bits: Bits) -> (bool, Bits) {
        match self.unpack::<256, 4>(bits) {
            NaN => (false, Bits::ZERO),
            Infinite(is_negative) => (is_negative, Bits::MAX),
            Finite(is_negative, significand, exponent @ ..0) => (is_negative, significand >> -exponent as usize),
            Finite(is_negative, significand, exponent) => {
                let fits = significand.leading_zeros() >= exponent as usize;
                (is_negative, if fits { significand << exponent as usize } else { Bits::MAX })
            }
        }
    }

    pub fn compute<const BITS: usize, const WORDS: usize>(self, operation: Operation, left: Bits, right: Bits) -> Bits {
        let right = if operation == Operation::Sub { right ^ self.signed(true, Bits::ZERO) } else { right };
        let (left, right) = (self.unpack::<BITS, WORDS>(left), self.unpack(right));
        self.pack(match operation {
            Operation::Add | Operation::Sub => self.sum(left, right),
            Operation::Mul => product(left, right),
            Operation::Div => self.quotient(left, right),
            Operation::Rem => self.remainder(left, right),
        })
    }

    fn sum<const B: usize, const W: usize>(self, left: Float<B, W>, right: Float<B, W>) -> Float<B, W> {
        match (left, right) {
            (NaN, _) | (_, NaN) => NaN,
            (Infinite(first), Infinite(second)) if first != second => NaN,
            (Infinite(sign), _) | (_, Infinite(sign)) => Infinite(sign),
            (Finite(.., first), Finite(.., second)) if first < second => self.sum(right, left),
            (Finite(high_sign, high, high_exponent), Finite(low_sign, low, low_exponent)) => {
                let distance = (high_exponent - low_exponent) as usize;
                if distance > self.precision + GUARD_BITS {
                    return left;
                }
                let high = high << distance;
                let (sign, sum) = match high.cmp(&low) {
                    _ if high_sign == low_sign => (high_sign, high + low),
                    core::cmp::Ordering::Less => (low_sign, low - high),
                    core::cmp::Ordering::Equal => (false, Uint::ZERO),
                    core::cmp::Ordering::Greater => (high_sign, high - low),
                };
                Finite(sign, sum, low_exponent)
            }
        }
    }

    fn quotient<const B: usize, const W: usize>(self, left: Float<B, W>, right: Float<B, W>) -> Float<B, W> {
        match (left, right) {
            (NaN, _) | (_, NaN) | (Infinite(_), Infinite(_)) => NaN,
            (Infinite(first), Finite(second, ..)) => Infinite(first != second),
            (Finite(first, ..), Infinite(second)) => Finite(first != second, Uint::ZERO, 0),
            (Finite(first, dividend, _), Finite(second, divisor, _)) if divisor.is_zero() => {
                if dividend.is_zero() {
                    NaN
                } else {
                    Infinite(first != second)
                }
            }
            (Finite(first, dividend, above), Finite(second, divisor, below)) => {
                let shift = self.precision + GUARD_BITS + divisor.bit_len() - dividend.bit_len();
                let (quotient, remainder) = (dividend << shift).div_rem(divisor);
                Finite(first != second, quotient | Uint::from(!remainder.is_zero()), above - below - shift as i32)
            }
        }
    }

    /// C's `fmod`, which is exact.
    fn remainder<const B: usize, const W: usize>(self, left: Float<B, W>, right: Float<B, W>) -> Float<B, W> {
        match (left, right) {
            (NaN | Infinite(_), _) | (_, NaN) => NaN,
            (_, Infinite(_)) => left,
            (_, Finite(_, divisor, _)) if divisor.is_zero() => NaN,
            (Finite(.., above), Finite(.., below)) if above < below => left,
            (Finite(sign, dividend, above), Finite(_, divisor, below)) => {
                // The power of two by squaring, as the exponents may be half a million apart.
                let distance = (above - below) as u32;
                let digits = (0..u32::BITS - distance.leading_zeros()).rev();
                let power = digits.fold(Uint::ONE, |power: Uint<B, W>, digit| {
                    ((power * power) << (distance >> digit & 1) as usize) % divisor
                });
                Finite(sign, dividend * power % divisor, below)
            }
        }
    }

    pub fn square_root(self, bits: Bits) -> Bits {
        self.pack(match self.unpack::<512, 8>(bits) {
            float @ Finite(_, significand, _) if significand.is_zero() => float,
            NaN | Infinite(true) | Finite(true, ..) => NaN,
            Infinite(false) => Infinite(false),
            Finite(false, significand, exponent) => {
                let shift = (2 * (self.precision + GUARD_BITS) - significand.bit_len()) as i32;
                let shift = shift + ((exponent - shift) & 1);
                let square = significand << shift as usize;
                // Newton's steps fall towards the root from above, and stop at its whole part.
                let step = |root: &U512| Some((root + square / root) >> 1usize).filter(|next| next < root);
                let steps = core::iter::successors(Some(U512::ONE << square.bit_len().div_ceil(2)), step);
                let root = steps.last().unwrap_or_default();
                Finite(false, root | U512::from(root * root != square), (exponent - shift) / 2)
            }
        })
    }
}

fn product<const B: usize, const W: usize>(left: Float<B, W>, right: Float<B, W>) -> Float<B, W> {
    match (left, right) {
        (NaN, _) | (_, NaN) => NaN,
        (Infinite(_), Finite(_, other, _)) | (Finite(_, other, _), Infinite(_)) if other.is_zero() => NaN,
        (Finite(first, left, above), Finite(second, right, more)) => {
            Finite(first != second, left * right, above + more)
        }
        (Infinite(first) | Finite(first, ..), Infinite(second) | Finite(second, ..)) => Infinite(first != second),
    }
}
