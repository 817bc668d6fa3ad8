//! Number literals. Each is rounded once to `f32` and once to `f64`, straight from its digits.

use super::Lexer;
use crate::syntax::ast::{Digits, FloatLiteral, IntLiteral, Primitive};
use crate::syntax::codes;
use crate::syntax::token::{TokenKind, Value};

/// Just beyond the range of `f256`, the widest type.
const MAX_EXPONENT: u32 = 80_000;

impl Lexer<'_, '_> {
    pub(super) fn number(&mut self) {
        let start = self.at;
        let radix = match (self.peek(0), self.peek(1)) {
            (Some(b'0'), Some(b'x' | b'X')) => 16,
            (Some(b'0'), Some(b'b' | b'B')) => 2,
            _ => 10,
        };
        if radix != 10 {
            self.at += 2;
        }
        let digits_start = self.at;
        self.skip_digits(radix);
        let integer_end = self.at;
        let exponent = if radix == 10 { self.fraction_and_exponent() } else { 0 };
        let digits = &self.text[digits_start..self.at];
        let is_float = self.at > integer_end;

        let suffix_start = self.at;
        self.skip_word();
        let suffix = if digits.bytes().all(|byte| byte == b'_') {
            self.report(codes::BAD_NUMBER, start, "this number has no digits");
            None
        } else {
            self.suffix(start, suffix_start, radix, is_float)
        };
        if exponent > MAX_EXPONENT {
            self.report(codes::ABSURD_EXPONENT, start, "this exponent is beyond the range of every float type");
        }

        let place = Digits { start: digits_start as u32, end: suffix_start as u32, radix: radix as u8 };
        let value = if is_float || suffix.is_some_and(is_float_type) {
            let (as_f32, as_f64) = round_decimal(digits);
            Value::Float(FloatLiteral { digits: place, as_f32, as_f64, suffix })
        } else {
            Value::Int(self.arena.alloc(integer(digits, place, suffix)))
        };
        self.push_literal(TokenKind::Number, start, value);
    }

    fn skip_digits(&mut self, radix: u32) {
        self.skip_while(|byte| byte == b'_' || char::from(byte).is_digit(radix));
    }

    fn digit_ahead(&self, ahead: usize) -> bool {
        self.peek(ahead).is_some_and(|byte| byte.is_ascii_digit())
    }

    /// Skips both, if present, and gives the size of the exponent.
    fn fraction_and_exponent(&mut self) -> u32 {
        if self.peek(0) == Some(b'.') && self.digit_ahead(1) {
            self.at += 1;
            self.skip_digits(10);
        }
        let marker = if matches!(self.peek(1), Some(b'+' | b'-')) { 2 } else { 1 };
        if !matches!(self.peek(0), Some(b'e' | b'E')) || !self.digit_ahead(marker) {
            return 0;
        }
        self.at += marker;
        let start = self.at;
        self.skip_digits(10);
        digit_values(&self.text[start..self.at], 10)
            .fold(0, |sum: u32, digit| sum.saturating_mul(10).saturating_add(digit))
    }

    fn suffix(&mut self, start: usize, suffix_start: usize, radix: u32, is_float: bool) -> Option<Primitive> {
        let word = &self.text[suffix_start..self.at];
        if word.is_empty() {
            return None;
        }
        let message = match TokenKind::of_word(word) {
            TokenKind::Primitive(Primitive::Bool | Primitive::Iptr | Primitive::Uptr) => "this type is not a suffix",
            TokenKind::Primitive(ty) if is_float_type(ty) && radix != 10 => "a float must be written in decimal",
            TokenKind::Primitive(ty) if is_float && !is_float_type(ty) => "a float cannot have an integer suffix",
            TokenKind::Primitive(ty) => return Some(ty),
            _ if word.starts_with(|first: char| first.is_ascii_digit()) => {
                "a binary number has only the digits 0 and 1"
            }
            _ if matches!(word, "e" | "E") => "this exponent has no digits",
            _ => {
                self.report(codes::BAD_NUMBER, start, "this number ends in letters that are not a suffix");
                self.hint("a suffix is the name of a sized type, as in `1i64`, `255u8` or `0.5f32`");
                return None;
            }
        };
        self.report(codes::BAD_NUMBER, start, message);
        None
    }
}

fn is_float_type(ty: Primitive) -> bool {
    matches!(ty, Primitive::F16 | Primitive::F32 | Primitive::F64 | Primitive::F128 | Primitive::F256)
}

fn digit_values(digits: &str, radix: u32) -> impl Iterator<Item = u32> {
    digits.chars().filter_map(move |digit| digit.to_digit(radix))
}

fn round_decimal(digits: &str) -> (f32, f64) {
    let digits = digits.replace('_', "");
    digits.parse().ok().zip(digits.parse().ok()).expect("the lexer accepts a subset of Rust's float syntax")
}

fn integer(digits: &str, place: Digits, suffix: Option<Primitive>) -> IntLiteral {
    let radix = u32::from(place.radix);
    let magnitude = digit_values(digits, radix)
        .try_fold(0u128, |sum, digit| sum.checked_mul(radix.into())?.checked_add(digit.into()));
    let (as_f32, as_f64) = match magnitude {
        Some(value) => (value as f32, value as f64),
        None if radix == 10 => round_decimal(digits),
        None => (f32::INFINITY, round_huge_binary(digits, radix)),
    };
    IntLiteral { is_negative: false, magnitude, digits: place, suffix, as_f32, as_f64 }
}

/// Rounds a number in a radix that is a power of two. Digits past the leading 120 bits only break ties.
fn round_huge_binary(digits: &str, radix: u32) -> f64 {
    let (mut leading, mut scale) = (0u128, 1f64);
    for digit in digit_values(digits, radix) {
        if leading >> 120 == 0 {
            leading = leading * u128::from(radix) + u128::from(digit);
        } else {
            leading |= u128::from(digit != 0);
            scale *= f64::from(radix);
        }
    }
    leading as f64 * scale
}
