//! Floats to and from decimal text, exactly. The forms are those of Rust's own floats: `-0.50`, `1.50e3`, `inf`, `NaN`.

use alloc::format;
use alloc::string::{String, ToString};

use num_bigint::BigUint;

use crate::float::{Float, Format};
use crate::{Bits, Kind};

/// No float lies this many powers of ten from one.
const BEYOND_RANGE: i64 = 80_000;
/// No float, and no tie between two, has this many significant digits.
const MOST_DIGITS: usize = 190_000;

/// The whole part of `number * 2^twos * 10^tens`, and whether that is all of it.
fn scaled(number: &BigUint, twos: i64, tens: i64) -> (BigUint, bool) {
    let (fives, twos) = (BigUint::from(5u8).pow(tens.unsigned_abs() as u32), twos + tens);
    let (above, below) = if tens < 0 { (number.clone(), fives) } else { (number * fives, BigUint::from(1u8)) };
    let (above, below) = if twos < 0 { (above, below << -twos) } else { (above << twos, below) };
    let whole = &above / &below;
    let is_exact = &whole * below == above;
    (whole, is_exact)
}

/// The same, to the nearest whole number, with ties to even.
fn rounded(number: &BigUint, twos: i64, tens: i64) -> BigUint {
    let (halves, is_exact) = scaled(number, twos + 1, tens);
    let rounds_up = halves.bit(0) && (!is_exact || halves.bit(1));
    (halves >> 1) + u8::from(rounds_up)
}

/// The power of ten of a number's first digit, or one less.
fn rough_magnitude(number: &BigUint, twos: i64) -> i64 {
    const LOG10_OF_2: i128 = 5_553_023_288_523_357_132;
    ((i128::from(number.bits() as i64 - 1 + twos) * LOG10_OF_2) >> 64) as i64
}

/// The float that is nearest to a decimal number: digits with perhaps a sign, a point and an exponent.
pub fn parse(kind: Kind, text: &str) -> Option<Bits> {
    let (format, is_negative) = (Format::of(kind), text.starts_with('-'));
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let (digits, power) = ([whole, fraction].concat(), exponent.strip_prefix(['-', '+']).unwrap_or(exponent));
    let is_number = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    if !is_number(&digits) || !is_number(power) {
        return None;
    }
    let power = i64::from(power.parse().unwrap_or(u32::MAX)) * if exponent.starts_with('-') { -1 } else { 1 };
    let digits = digits.trim_start_matches('0');
    let magnitude = power - fraction.len() as i64 + digits.len() as i64;
    if digits.is_empty() || magnitude < -BEYOND_RANGE {
        return Some(format.round(is_negative, Bits::ZERO, 0));
    } else if magnitude > BEYOND_RANGE {
        return Some(format.pack(Float::<256, 4>::Infinite(is_negative)));
    }
    let (digits, rest) = digits.split_at(digits.len().min(MOST_DIGITS));
    let (number, tens) = (digits.parse::<BigUint>().ok()?, magnitude - digits.len() as i64);
    // 3.3219 bits to a digit are at most three too few or too many, so some are to spare and all fit.
    let twos = format.precision as i64 + 10 - number.bits() as i64 - (tens * 3_321_928).div_euclid(1_000_000);
    let (whole, is_exact) = scaled(&number, twos, tens);
    let is_inexact = !is_exact || rest.bytes().any(|digit| digit != b'0');
    let significand = Bits::from_le_slice(&whole.to_bytes_le()) | Bits::from(is_inexact);
    Some(format.round(is_negative, significand, -twos as i32))
}

/// `write` gets the significand and the exponent of a finite float, and gives its digits.
fn text(kind: Kind, bits: Bits, write: impl FnOnce(BigUint, i64) -> String) -> String {
    let (is_negative, digits) = match Format::of(kind).unpack::<256, 4>(bits) {
        Float::NaN => (false, "NaN".into()),
        Float::Infinite(is_negative) => (is_negative, "inf".into()),
        Float::Finite(is_negative, significand, exponent) => {
            (is_negative, write(BigUint::from_bytes_le(&significand.to_le_bytes::<32>()), exponent.into()))
        }
    };
    if is_negative { format!("-{digits}") } else { digits }
}

fn with_point(mut digits: String, at: usize) -> String {
    if at < digits.len() {
        digits.insert(at, '.');
    }
    digits
}

pub fn fixed(kind: Kind, bits: Bits, decimals: usize) -> String {
    text(kind, bits, |significand, exponent| {
        let digits = rounded(&significand, exponent, decimals as i64).to_string();
        let digits = "0".repeat((decimals + 1).saturating_sub(digits.len())) + &digits;
        let whole = digits.len() - decimals;
        with_point(digits, whole)
    })
}

pub fn scientific(kind: Kind, bits: Bits, decimals: usize) -> String {
    text(kind, bits, |significand, exponent| {
        if significand.bits() == 0 {
            return with_point("0".repeat(decimals + 1), 1) + "e0";
        }
        let mut magnitude = rough_magnitude(&significand, exponent);
        loop {
            let digits = rounded(&significand, exponent, decimals as i64 - magnitude).to_string();
            if digits.len() == decimals + 1 {
                return format!("{}e{magnitude}", with_point(digits, 1));
            }
            magnitude += 1;
        }
    })
}

/// The scientific form with the fewest digits that parse back, and among those the nearest.
pub fn shortest(kind: Kind, bits: Bits) -> String {
    let format = Format::of(kind);
    text(kind, bits, |significand, exponent| {
        if significand.bits() == 0 {
            return "0e0".into();
        }
        // In quarters of the last place. The float below a power of two is half as far away.
        let is_power = significand.trailing_zeros() == Some(format.precision as u64 - 1);
        let step_down = if is_power && exponent > format.least_exponent().into() { 1u8 } else { 2 };
        let (quarters, takes_ties) = (&significand << 2, !significand.bit(0));
        let tens = format.precision as i64 / 3 + 3 - rough_magnitude(&significand, exponent);
        let in_units = |quarters: &BigUint| scaled(quarters, exponent - 2, tens);
        let ((low, is_low_exact), (high, is_high_exact)) =
            (in_units(&(&quarters - step_down)), in_units(&(&quarters + 2u8)));
        let (mut least, mut most) =
            (low + u8::from(!(is_low_exact && takes_ties)), high - u8::from(is_high_exact && !takes_ties));
        let mut dropped = 0;
        while (&least + 9u8) / 10u8 <= &most / 10u8 {
            (least, most, dropped) = ((least + 9u8) / 10u8, most / 10u8, dropped + 1);
        }
        let digits = rounded(&significand, exponent, tens - dropped).clamp(least, most).to_string();
        let magnitude = digits.len() as i64 - 1 + dropped - tens;
        format!("{}e{magnitude}", with_point(digits, 1))
    })
}
