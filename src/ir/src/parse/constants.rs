//! Constants and static data.

use larva_numbers::{BigInt, Bits, Kind};

use super::cursor::shown;
use super::names::unknown;

use super::{Parsed, Parser, Problem};
use crate::spelling;
use crate::{Constant, Primitive, Type};

fn integer(digits: &str) -> Option<BigInt> {
    /// More digits than this fit no type, and are not worth reading.
    const MOST_DIGITS: usize = 80;
    let (sign, magnitude) = digits.strip_prefix('-').map_or((1, digits), |magnitude| (-1, magnitude));
    let (radix, magnitude) = magnitude.strip_prefix("0x").map_or((10, magnitude), |hex| (16, hex));
    let is_number = !magnitude.is_empty() && magnitude.chars().all(|it| it.is_digit(radix));
    let significant = magnitude.trim_start_matches('0').bytes().take(MOST_DIGITS);
    is_number.then(|| {
        significant.fold(BigInt::ZERO, |sum, digit| sum * radix + char::from(digit).to_digit(radix).unwrap_or(0)) * sign
    })
}

fn float(digits: &str, kind: Kind) -> Option<Bits> {
    // A word such as `NaN` means the same at every width.
    let word = || digits.replace('∞', "inf").parse().ok().map(|it: f64| Bits::from(it.to_bits()));
    larva_numbers::parse(kind, digits).or_else(|| Some(larva_numbers::convert(Kind::Float(64), kind, word()?)))
}

/// The bits of a number. A float is given by its bits in hexadecimal and, if it `is_bare` of a suffix, in decimal too.
fn bits(digits: &str, primitive: Primitive, is_bare: bool) -> Result<Bits, &'static str> {
    const TOO_LARGE: &str = "does not fit";
    const MALFORMED: &str = "is not a number of type";
    let (kind, width) = (primitive.kind(), 8 * primitive.bytes() as u16);
    let (number, readings): (_, &[Kind]) = match integer(digits) {
        Some(number) if !primitive.is_float() => (number, &[kind]),
        Some(number) if digits.starts_with("0x") => (number, &[Kind::Unsigned(width)]),
        Some(number) if is_bare => (number, &[Kind::Unsigned(width), Kind::Signed(width)]),
        _ if primitive.is_float() => {
            let bits = float(digits, kind).ok_or(MALFORMED)?;
            let is_infinite = [float("inf", kind), float("-inf", kind)].contains(&Some(bits));
            return if is_infinite && digits.contains(|it: char| it.is_ascii_digit()) {
                Err(TOO_LARGE)
            } else {
                Ok(bits)
            };
        }
        _ => return Err(MALFORMED),
    };
    let bits = larva_numbers::wrapped(kind, &number);
    let fits = readings.iter().any(|&reading| larva_numbers::exact(reading, bits) == number);
    if fits && (primitive != Primitive::Bool || bits <= Bits::ONE) { Ok(bits) } else { Err(TOO_LARGE) }
}

impl Parser<'_> {
    /// A number may go without a suffix if `implied` gives its type.
    pub(super) fn constant(&mut self, implied: Option<Primitive>) -> Parsed<Constant> {
        if self.cursor.eat("(") {
            self.cursor.expect(")").map(|()| Constant::Unit)
        } else if self.cursor.sees("\"") {
            let bytes = self.cursor.string()?;
            self.cursor.expect_word("as")?;
            Ok(Constant::Text(self.ty()?, bytes.into()))
        } else if self.cursor.sees_numbered("static#") {
            let (at, number) = (self.cursor.at, self.cursor.numbered("static#", "static data")?);
            let known = self.statics.get(&number).cloned().or(self.names.is_none().then_some(Constant::Unit));
            known.ok_or_else(|| unknown(at, "static data", &format!("static#{number}")))
        } else {
            self.primitive_constant(implied).map(|(primitive, bits)| Constant::number(primitive, bits))
        }
    }

    fn primitive_constant(&mut self, implied: Option<Primitive>) -> Parsed<(Primitive, Bits)> {
        let (at, rest) = (self.cursor.at, self.cursor.rest());
        let length = rest.find(|it: char| !it.is_ascii_alphanumeric() && !"_.+-∞".contains(it)).unwrap_or(rest.len());
        // The `-` of an arrow that follows is not part of it.
        let token =
            if rest[length..].starts_with('>') { rest[..length].trim_end_matches('-') } else { &rest[..length] };
        let (digits, primitive) = match (token, token.rsplit_once('_'), implied) {
            ("true", ..) => ("1", Primitive::Bool),
            ("false", ..) => ("0", Primitive::Bool),
            ("", ..) => return Err(self.cursor.expected("a constant")),

            (_, Some((digits, suffix)), _) if let Some(primitive) = spelling::primitive(suffix) => (digits, primitive),
            (_, None, Some(primitive)) => (token, primitive),
            _ => {
                let message = format!("expected a constant with its type, as in `7_i64`, found `{}`", shown(token));
                return Err(Problem::new(at, message));
            }
        };
        self.cursor.take(token.len());
        bits(digits, primitive, digits == token)
            .map(|bits| (primitive, bits))
            .map_err(|why| Problem::new(at, format!("`{}` {why} `{}`", shown(digits), primitive.name())))
    }

    /// `static#0 = [u8; 2] { 111, 107 }`, or `static#0 = [u8] "ok"`.
    pub(super) fn static_data(&mut self) -> Parsed {
        let (at, number) = (self.cursor.at, self.cursor.numbered("static#", "static data")?);
        self.cursor.expect("=")?;
        self.cursor.expect("[")?;
        let element_at = self.cursor.at;
        let element = self.ty().map(Type::as_primitive)?;
        let element = element.ok_or_else(|| Problem::new(element_at, "the elements of static data are primitives"))?;
        let stated = if self.cursor.eat(";") { Some((self.cursor.at, self.cursor.number::<usize>()?)) } else { None };
        self.cursor.expect("]")?;
        let bytes = self.elements(element)?;
        let count = bytes.len() / element.bytes() as usize;
        if let Some((at, stated)) = stated.filter(|&(_, stated)| stated != count) {
            return Err(Problem::new(at, format!("the length is given as {stated}, but {count} elements follow")));
        }
        let earlier = self.statics.insert(number, Constant::Array(element, bytes.into()));
        if earlier.is_some() && self.names.is_none() {
            return Err(Problem::new(at, format!("there is a `static#{number}` already")));
        }
        Ok(())
    }

    fn elements(&mut self, element: Primitive) -> Parsed<Vec<u8>> {
        match element {
            Primitive::U8 if self.cursor.sees("\"") => return self.cursor.string(),
            Primitive::U16 if self.cursor.sees("\"") => {
                return Ok(self.cursor.text()?.encode_utf16().flat_map(u16::to_le_bytes).collect());
            }
            _ => {}
        }
        let mut bytes = Vec::new();
        self.list("{", "}", |parser| {
            let at = parser.cursor.at;
            if parser.cursor.sees("…") || parser.cursor.sees("...") {
                return Err(Problem::new(at, "this static data was cut short: write all its elements"));
            }
            let (primitive, bits) = parser.primitive_constant(Some(element))?;
            if primitive != element {
                let message = format!("expected `{}`, found `{}`", element.name(), primitive.name());
                return Err(Problem::of_kind("TypeMismatch", at, message));
            }
            bytes.extend_from_slice(&bits.to_le_bytes::<32>()[..element.bytes() as usize]);
            Ok(())
        })?;
        Ok(bytes)
    }
}
