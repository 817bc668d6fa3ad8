//! Reads tokens on demand. What a token is depends on where it stands (`op<`, `*::Name`, `-> bb1`), so there is no lexer.

use std::str::FromStr;

use super::{Parsed, Problem};
use crate::Name;
use crate::spelling::{is_letter, word_length};

/// How many characters of a token a message repeats.
const MAX_SHOWN: usize = 60;

/// Copy it to look ahead.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'t> {
    text: &'t str,
    /// Where the next token starts.
    pub at: usize,
    /// Where the last one ended.
    end: usize,
}

/// A token, cut short enough for a message.
pub(super) fn shown(token: &str) -> String {
    let mut letters = token.chars();
    let mut text = String::new();
    for letter in letters.by_ref().take(MAX_SHOWN) {
        if "\"'\\".contains(letter) { text.push(letter) } else { text.extend(letter.escape_debug()) }
    }
    if letters.next().is_some() { text + "..." } else { text }
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str) -> Self {
        let mut cursor = Self { text, at: 0, end: 0 };
        cursor.take(0);
        cursor
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    /// Passes this many bytes, and the spaces and comments after them.
    pub fn take(&mut self, length: usize) -> &'t str {
        let (token, mut rest) = self.rest().split_at(length);
        self.end = self.at + length;
        loop {
            rest = rest.trim_start();
            match rest.strip_prefix("//") {
                Some(comment) => rest = &comment[comment.find('\n').unwrap_or(comment.len())..],
                None => break,
            }
        }
        self.at = self.text.len() - rest.len();
        token
    }

    /// The comment on the same line as the last token.
    pub fn trailing_comment(&self) -> Option<&'t str> {
        self.text[self.end..self.at].lines().next()?.trim().strip_prefix("//").map(str::trim)
    }

    pub fn sees(&self, symbol: &str) -> bool {
        self.rest().starts_with(symbol)
    }

    pub fn sees_digit(&self) -> bool {
        self.rest().starts_with(|it: char| it.is_ascii_digit())
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        self.sees(symbol) && !self.take(symbol.len()).is_empty()
    }

    pub fn expect(&mut self, symbol: &str) -> Parsed {
        if self.eat(symbol) {
            return Ok(());
        }
        let problem = self.expected(&format!("`{symbol}`"));
        // A missing `;` belongs to the line that lacks it.
        Err(if symbol == ";" && self.text[self.end..self.at].contains('\n') { problem.at(self.end) } else { problem })
    }

    /// The next word, which may be empty.
    pub fn word(&self) -> &'t str {
        &self.rest()[..word_length(self.rest())]
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.sees(word) && self.word() == word && self.eat(word)
    }

    pub fn expect_word(&mut self, word: &str) -> Parsed {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    pub fn expected(&self, what: &str) -> Problem {
        let rest = self.rest();
        let length = self.word().len().max(rest.len() - rest.trim_start_matches(is_letter).len());
        let found = match rest.chars().next() {
            Some(first) => format!("`{}`", shown(&rest[..length.max(first.len_utf8())])),
            None => "the end of the file".into(),
        };
        Problem::new(self.at, format!("expected {what}, found {found}"))
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        let (at, length) = (self.at, self.rest().bytes().take_while(u8::is_ascii_digit).count());
        if length == 0 {
            return Err(self.expected("a number"));
        }
        let digits = self.take(length);
        digits.parse().map_err(|_| Problem::new(at, format!("the number {} is too large", shown(digits))))
    }

    /// Whether the next token is this prefix and a number, as `_3`, `bb3` and `static#3` are.
    pub fn sees_numbered(&self, prefix: &str) -> bool {
        self.rest().strip_prefix(prefix).is_some_and(|digits| {
            let after = digits.trim_start_matches(|it: char| it.is_ascii_digit());
            after.len() < digits.len() && !after.starts_with(is_letter)
        })
    }

    pub fn numbered(&mut self, prefix: &str, what: &str) -> Parsed<u32> {
        if !self.sees_numbered(prefix) {
            return Err(self.expected(what));
        }
        self.eat(prefix);
        self.number()
    }

    pub fn string(&mut self) -> Parsed<Vec<u8>> {
        let Some(mut rest) = self.rest().strip_prefix('"') else { return Err(self.expected("a string")) };
        let mut bytes = Vec::new();
        loop {
            let stop = rest.find(['"', '\\', '\n']).filter(|&stop| !rest[stop..].starts_with('\n'));
            let stop = stop.ok_or_else(|| Problem::new(self.at, "this string does not end on its line"))?;
            bytes.extend_from_slice(&rest.as_bytes()[..stop]);
            let (is_last, after) = (rest[stop..].starts_with('"'), &rest[stop + 1..]);
            if is_last {
                self.take(self.rest().len() - after.len());
                return Ok(bytes);
            }
            let unknown = r#"unknown escape: there are \\ \" \n \r \t \0 \xHH and \u{H...}"#;
            rest = escape(after, &mut bytes).ok_or_else(|| Problem::new(self.text.len() - after.len() - 1, unknown))?;
        }
    }

    /// A string that is text.
    pub fn text(&mut self) -> Parsed<Name> {
        let at = self.at;
        String::from_utf8(self.string()?).map(Name::from).map_err(|_| Problem::new(at, "this string is not UTF-8"))
    }

    pub fn name(&mut self) -> Parsed<Name> {
        self.name_of_length(self.word().len())
    }

    /// The name of a function or requirement, which may hold an operator and a list of parameters: `P.op==(P, P)`. With
    /// `is_applied`, the last list is not part of it.
    pub fn function_name(&mut self, is_applied: bool) -> Parsed<Name> {
        let whole = self.rest();
        let mut length = word_length(whole);
        while length > 0 {
            let (name, rest) = whole.split_at(length);
            let more = match rest.as_bytes().first() {
                Some(b'(') => parameters_length(rest, is_applied),
                Some(b'.' | b'!') if word_length(&rest[1..]) > 0 => 1 + word_length(&rest[1..]),
                _ if name == "op" || name.ends_with(".op") || name.ends_with("::op") => operator_length(rest),
                _ => 0,
            };
            if more == 0 {
                break;
            }
            length += more;
        }
        self.name_of_length(length)
    }

    /// The name of a module or of what is imported: all up to a space or `;` that is not in parentheses.
    pub fn symbol(&mut self) -> Parsed<Name> {
        let (rest, mut depth) = (self.rest(), 0);
        let is_end = |&(index, letter): &(usize, char)| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            letter.is_control() || rest[index..].starts_with("//") || depth <= 0 && matches!(letter, ' ' | ';')
        };
        let length = if self.sees("\"") { 0 } else { rest.char_indices().find(is_end).map_or(rest.len(), |it| it.0) };
        self.name_of_length(length)
    }

    fn name_of_length(&mut self, length: usize) -> Parsed<Name> {
        match length {
            0 if self.sees("\"") => self.text(),
            0 => Err(self.expected("a name")),
            _ => Ok(self.take(length).into()),
        }
    }

    /// The cursor after the bracket that closes the one that is next.
    pub fn past_brackets(mut self, open: u8, close: u8) -> Option<Self> {
        let mut depth = 0usize;
        loop {
            let is_stop = |&byte: &u8| byte == open || byte == close || matches!(byte, b'"' | b'/' | b'-');
            self.take(self.rest().as_bytes().iter().position(is_stop)?);
            let byte = *self.rest().as_bytes().first()?;
            if byte == b'"' {
                self.string().ok()?;
            } else if !self.eat("->") && is_stop(&byte) {
                depth = (depth + usize::from(byte == open)).checked_sub(usize::from(byte == close))?;
                self.take(1);
                if depth == 0 {
                    return Some(self);
                }
            }
        }
    }
}

/// Decodes what follows a backslash, and gives the text after it.
fn escape<'t>(text: &'t str, bytes: &mut Vec<u8>) -> Option<&'t str> {
    let hex = |digits: &str| u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'));
    let (kind, rest) = text.split_at_checked(1)?;
    let (letter, rest) = match kind {
        "\\" | "\"" | "'" => (kind.chars().next()?, rest),
        "n" => ('\n', rest),
        "r" => ('\r', rest),
        "t" => ('\t', rest),
        "0" => ('\0', rest),
        "u" => {
            let (digits, rest) = rest.strip_prefix('{')?.split_once('}')?;
            (char::from_u32(hex(digits)?)?, rest)
        }
        "x" => {
            let (digits, rest) = rest.split_at_checked(2)?;
            bytes.push(hex(digits)? as u8);
            return Some(rest);
        }
        _ => return None,
    };
    bytes.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes());
    Some(rest)
}

fn operator_length(text: &str) -> usize {
    if text.starts_with("[]") {
        return 2;
    }
    let length = text.bytes().take_while(|byte| b"+-*/%&|^<>=!~".contains(byte)).count();
    let (operator, rest) = text.split_at(length);
    let opens_generics = operator.ends_with('<') && rest.starts_with(|it| is_letter(it) || it == '"' || it == '\'');
    let opens_suffix = operator.ends_with('!') && rest.starts_with(is_letter);
    length - usize::from(opens_generics || opens_suffix)
}

/// The length of the `(A, B)` that the text starts with if that belongs to a name, or else 0.
fn parameters_length(text: &str, is_applied: bool) -> usize {
    let mut depth = 0;
    for (index, byte) in text.bytes().enumerate() {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        if matches!(byte, b'"' | b'\n') {
            break;
        } else if depth == 0 {
            let rest = &text[index + 1..];
            let goes_on = rest.starts_with(['(', '<', '.']) || rest.starts_with("::<");
            return if goes_on || !is_applied { index + 1 } else { 0 };
        }
    }
    0
}
