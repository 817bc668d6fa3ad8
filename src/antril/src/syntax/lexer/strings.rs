//! Strings, characters and interpolated strings.
//!
//! Text without escapes is borrowed from the source. An interpolated string yields either a well-formed run of tokens,
//! from `StringStart` to `StringEnd`, or a single `Error`.

use super::{Lexer, ends_line};
use crate::syntax::codes;
use crate::syntax::token::{TokenKind, Value};

/// An open `{` of an interpolated string.
pub(super) struct Hole {
    /// The index of its string's `StringStart` token.
    string: usize,
    start: usize,
    open_brackets: u32,
}

impl<'a> Lexer<'a, '_> {
    pub(super) fn string(&mut self) {
        let start = self.at;
        self.at += 1;
        let text = self.string_text(false);
        if self.at_line_end() {
            return self.unclosed_string(start, self.tokens.list.len());
        }
        self.at += 1;
        self.push_literal(TokenKind::Str, start, Value::Str(text));
    }

    pub(super) fn character(&mut self) {
        let start = self.at;
        self.at += 1;
        let (mut value, mut count) = (0, 0);
        while let Some(next) = self.peek_char().filter(|&next| next != '\'' && !self.at_line_end()) {
            count += 1;
            if next == '\\' {
                value = self.escape();
            } else {
                value = next.into();
                self.at += next.len_utf8();
            }
        }
        if self.at_line_end() {
            self.report(codes::BAD_CHARACTER, start, "this character literal has no closing `'`");
            return self.abandon_line(start, self.tokens.list.len());
        }
        self.at += 1;
        if count != 1 {
            self.report(codes::BAD_CHARACTER, start, "a character literal holds exactly one character");
            self.hint("a string goes between double quotes");
        }
        self.push_literal(TokenKind::Char, start, Value::Char(value));
    }

    pub(super) fn interpolated_string(&mut self) {
        self.at += 2;
        self.push(TokenKind::StringStart, self.at - 2);
        self.resume_string(self.tokens.list.len() - 1);
    }

    /// Inside a hole, deals with whatever is not an ordinary token there. Says whether it consumed or closed anything.
    pub(super) fn hole_delimiter(&mut self) -> bool {
        let next = self.peek(0).filter(|&byte| !ends_line(byte));
        let Some(hole) = self.holes.last_mut() else { return false };
        match (next, hole.open_brackets) {
            (None, _) | (Some(b'"'), 0) => self.unclosed_hole(),
            (Some(b':'), 0) => self.format(),
            (Some(b'}'), 0) => {
                let string = hole.string;
                self.holes.pop();
                self.at += 1;
                self.push(TokenKind::HoleEnd, self.at - 1);
                self.resume_string(string);
            }
            (Some(byte), _) => {
                match byte {
                    b'(' | b'[' | b'{' => hole.open_brackets += 1,
                    b')' | b']' | b'}' => hole.open_brackets = hole.open_brackets.saturating_sub(1),
                    _ => {}
                }
                return false;
            }
        }
        true
    }

    /// Reads the text of an interpolated string up to its next hole or its end.
    fn resume_string(&mut self, string: usize) {
        let text_start = self.at;
        let text = self.string_text(true);
        if self.at_line_end() {
            return self.unclosed_string(self.tokens.list[string].start as usize, string);
        }
        if !text.is_empty() {
            self.push_literal(TokenKind::StringText, text_start, Value::Str(text));
        }
        let start = self.at;
        let opens_hole = self.peek(0) == Some(b'{');
        self.at += 1;
        if opens_hole {
            self.holes.push(Hole { string, start, open_brackets: 0 });
        }
        self.push(if opens_hole { TokenKind::HoleStart } else { TokenKind::StringEnd }, start);
    }

    fn format(&mut self) {
        let start = self.at;
        self.skip_while(|byte| byte != b'}' && byte != b'"' && !ends_line(byte));
        self.push_literal(TokenKind::HoleFormat, start, Value::Str(&self.text[start + 1..self.at]));
    }

    /// Decodes text up to a quote, the end of the line or, if `has_holes`, a lone `{`.
    fn string_text(&mut self, has_holes: bool) -> &'a str {
        let is_plain =
            |byte| !(matches!(byte, b'"' | b'\\') || ends_line(byte) || has_holes && matches!(byte, b'{' | b'}'));
        let mut decoded = String::new();
        loop {
            let start = self.at;
            self.skip_while(is_plain);
            let plain = &self.text[start..self.at];
            let special = match self.peek(0) {
                Some(b'\\') => self.escape_in_string(),
                Some(brace @ (b'{' | b'}')) if self.peek(1) == Some(brace) => {
                    self.at += 2;
                    char::from(brace)
                }
                Some(b'}') => {
                    self.at += 1;
                    self.report(codes::LONE_BRACE, self.at - 1, "this `}` closes no hole");
                    self.hint("write `}}` for a brace in an interpolated string");
                    '}'
                }
                _ if decoded.is_empty() => return plain,
                _ => return self.arena.alloc_str(&(decoded + plain)),
            };
            decoded.push_str(plain);
            decoded.push(special);
        }
    }

    /// Strings are UTF-8, so a surrogate pair becomes one character and a lone surrogate becomes U+FFFD.
    fn escape_in_string(&mut self) -> char {
        let first = self.escape();
        let second = self.rest().strip_prefix("\\u").and_then(|rest| hexadecimal(rest, 4));
        let code_point = match (first, second) {
            (0xD800..0xDC00, Some(low @ 0xDC00..0xE000)) => {
                self.at += "\\uDC00".len();
                0x1_0000 + ((first - 0xD800) << 10) + (low - 0xDC00)
            }
            _ => first,
        };
        char::from_u32(code_point).unwrap_or(char::REPLACEMENT_CHARACTER)
    }

    /// Reads an escape from its backslash on, and gives its code point.
    fn escape(&mut self) -> u32 {
        let start = self.at;
        self.at += 1;
        let Some(letter) = self.peek_char().filter(|_| !self.at_line_end()) else { return 0 };
        self.at += letter.len_utf8();
        let simple = match letter {
            'n' => '\n',
            't' => '\t',
            'r' => '\r',
            '0' => '\0',
            '\\' | '"' | '\'' => letter,
            'u' => return self.unicode_escape(start, 4),
            'U' => return self.unicode_escape(start, 8),
            _ => {
                self.report(codes::BAD_ESCAPE, start, "there is no such escape");
                self.hint(r#"the escapes are \n \t \r \0 \\ \" \' \uXXXX and \UXXXXXXXX"#);
                letter
            }
        };
        simple.into()
    }

    fn unicode_escape(&mut self, start: usize, digits: usize) -> u32 {
        let Some(code_point) = hexadecimal(self.rest(), digits) else {
            self.report(codes::BAD_ESCAPE, start, format!("this escape needs {digits} hexadecimal digits"));
            return 0;
        };
        self.at += digits;
        if code_point > char::MAX.into() {
            self.report(codes::BAD_ESCAPE, start, "the last code point is 10FFFF");
        }
        code_point
    }

    fn unclosed_string(&mut self, start: usize, first_token: usize) {
        if self.holes.is_empty() {
            self.report(codes::UNCLOSED_STRING, start, "this string has no closing `\"` on its line");
            self.abandon_line(start, first_token);
        } else {
            // Most likely the quote was meant to end the enclosing string.
            self.unclosed_hole();
        }
    }

    fn unclosed_hole(&mut self) {
        let Some(&Hole { string, start, .. }) = self.holes.last() else { return };
        self.report(codes::UNCLOSED_HOLE, start, "this hole has no closing `}`");
        self.hint("write `{{` for a brace; a string or a `?:` inside a hole needs parentheses around it");
        self.skip_to_line_end();
        self.abandon_line(start, string);
    }

    /// Replaces the tokens from `first_token` on, or those of the outermost open string, with one `Error`.
    fn abandon_line(&mut self, start: usize, first_token: usize) {
        let first_token = self.holes.first().map_or(first_token, |hole| hole.string);
        self.holes.clear();
        self.tokens.list.truncate(first_token);
        self.push(TokenKind::Error, start);
    }
}

/// The value of the first `digits` characters of `text`, if all are hexadecimal.
fn hexadecimal(text: &str, digits: usize) -> Option<u32> {
    text.get(..digits)?.chars().try_fold(0, |sum, digit| Some(sum * 16 + digit.to_digit(16)?))
}
