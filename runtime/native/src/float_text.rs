//! Floats as text and back, exactly, and the same on every target. Each writer appends to `out`.

use alloc::format;
use alloc::string::String;
use core::fmt::{Arguments, LowerExp, Write};
use core::{iter, str};

/// No `f64` has a digit other than zero past this many decimals.
const EXACT_DECIMALS: usize = 1074;

fn append(out: &mut String, text: Arguments) {
    // Writing to a string cannot fail.
    let _ = out.write_fmt(text);
}

fn zeros(count: usize) -> impl Iterator<Item = char> {
    iter::repeat_n('0', count)
}

/// C's `%.15g` if that reads back as the same number; otherwise the shortest digits that do, in the same style.
pub fn general(out: &mut String, number: f64) {
    // Up to 15 digits, the shortest ones are those of `%.15g`, unless the number has too few bits to fix 15.
    let rounded = number.is_subnormal().then(|| format!("{number:.14e}")).filter(|text| text.parse() == Ok(number));
    write_as_g(out, number, &rounded.unwrap_or_else(|| format!("{number:e}")), 15);
}

/// C's `%.15g`.
pub fn fifteen_digits(out: &mut String, number: f64) {
    write_as_g(out, number, &format!("{number:.14e}"), 15);
}

/// C's `%.17g`.
pub fn seventeen_digits(out: &mut String, number: f64) {
    write_as_g(out, number, &format!("{number:.16e}"), 17);
}

/// Lays out the digits of `scientific` as `%g` does, with a precision that is at least their number.
fn write_as_g(out: &mut String, number: f64, scientific: &str, precision: usize) {
    if number.is_sign_negative() && !number.is_nan() {
        out.push('-');
    }
    let parts = scientific.split_once('e').and_then(|(mantissa, exponent)| Some((mantissa, exponent.parse().ok()?)));
    let Some((mantissa, exponent)): Option<(&str, isize)> = parts else {
        return out.push_str(if number.is_nan() { "nan" } else { "inf" });
    };
    let mut digits: String = mantissa.chars().filter(char::is_ascii_digit).collect();
    digits.truncate(digits.trim_end_matches('0').len().max(1));

    if exponent < -4 || exponent >= precision.max(digits.len()) as isize {
        write_with_point(out, &digits, 1);
        append(out, format_args!("e{exponent:+03}"));
    } else if exponent < 0 {
        out.push_str("0.");
        out.extend(zeros(exponent.unsigned_abs() - 1));
        out.push_str(&digits);
    } else {
        write_with_point(out, &digits, exponent as usize + 1);
    }
}

fn write_with_point(out: &mut String, digits: &str, whole_digits: usize) {
    let (whole, fraction) = digits.split_at(whole_digits.min(digits.len()));
    out.push_str(whole);
    out.extend(zeros(whole_digits - whole.len()));
    if !fraction.is_empty() {
        out.push('.');
        out.push_str(fraction);
    }
}

pub fn fixed(out: &mut String, number: f64, decimals: usize) {
    let exact = decimals.min(EXACT_DECIMALS);
    append(out, format_args!("{number:.exact$}"));
    out.extend(zeros(decimals - exact));
}

pub fn scientific(out: &mut String, number: f64, decimals: usize) {
    let exact = decimals.min(EXACT_DECIMALS);
    let text = format!("{number:.exact$e}");
    let (mantissa, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
    out.push_str(mantissa);
    out.extend(zeros(decimals - exact));
    out.push_str(exponent);
}

pub fn shortest(out: &mut String, number: impl LowerExp) {
    append(out, format_args!("{number:e}"));
}

/// The nearest `f64` to a decimal number. Words such as `inf` are not numbers.
pub fn parse(text: &[u8]) -> Option<f64> {
    let text = str::from_utf8(text).ok().filter(|text| text.contains(|c: char| c.is_ascii_digit()))?;
    text.parse().ok()
}

#[cfg(test)]
mod tests {
    use std::ffi::{CStr, c_int};

    use super::*;

    fn text(write: impl FnOnce(&mut String)) -> String {
        let mut out = String::new();
        write(&mut out);
        out
    }

    fn printf(format: &CStr, precision: usize, number: f64) -> String {
        let mut buffer = [0u8; 2048];
        // SAFETY: each format takes a precision and a double, and the size is the buffer's.
        let length = unsafe {
            libc::snprintf(buffer.as_mut_ptr().cast(), buffer.len(), format.as_ptr(), precision as c_int, number)
        };
        String::from_utf8(buffer[..length as usize].to_vec()).unwrap()
    }

    #[test]
    fn the_general_form_has_these_spellings() {
        let texts = "1 2.5 -0 0 0.0001 1e-05 100000000000000 1e+15 0.30000000000000004 0.3333333333333333 \
            9007199254740992 1.2345678901234568e+17 1.7976931348623157e+308 4.94065645841247e-324 nan inf -inf";
        for expected in texts.split(' ') {
            assert_eq!(text(|out| general(out, expected.parse().unwrap())), expected);
        }
        assert_eq!(text(|out| general(out, -f64::NAN)), "nan");
    }

    #[test]
    fn random_numbers_agree_with_the_c_library() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..20_000 {
            let number = match round % 4 {
                0 => f64::from_bits(random.u64(..) & !(1 << 52)),
                1 => f64::from_bits(random.u64(..) >> random.u32(12..64)),
                2 => f64::from(random.i32(-4000..4000)) / 16.0,
                _ => f64::from(random.i32(..)) * 10f64.powi(random.i32(-20..20)),
            };
            let ours = text(|out| general(out, number));
            assert_eq!(parse(ours.as_bytes()), Some(number));
            let fifteen = printf(c"%.*g", 15, number);
            assert!(ours == fifteen || fifteen.parse() != Ok(number), "{ours} is not {fifteen}");
            assert_eq!(text(|out| fifteen_digits(out, number)), fifteen);
            assert_eq!(text(|out| seventeen_digits(out, number)), printf(c"%.*g", 17, number));

            let decimals = if round % 101 == 0 { 1100 } else { random.usize(..5) };
            assert_eq!(text(|out| fixed(out, number, decimals)), printf(c"%.*f", decimals, number));
            let theirs = printf(c"%.*e", decimals, number);
            let (mantissa, exponent) = theirs.split_once('e').unwrap();
            let expected = format!("{mantissa}e{}", exponent.parse::<i32>().unwrap());
            assert_eq!(text(|out| scientific(out, number, decimals)), expected);
        }
    }

    #[test]
    fn only_decimal_numbers_parse() {
        assert_eq!(parse(b"-1.5e3"), Some(-1500.0));
        for bad in ["", "inf", "NaN", "1 ", "1e", "0x10"] {
            assert_eq!(parse(bad.as_bytes()), None);
        }
    }
}
