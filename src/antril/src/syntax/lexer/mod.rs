//! Text to tokens, in one pass and without recursion.
//!
//! A malformed literal whose end is clear is reported and still yields its token. Anything else that is wrong yields a
//! [`TokenKind::Error`], about which the parser says nothing more.

mod brackets;
mod numbers;
mod strings;

use std::ops::Range;

use super::token::{Token, TokenKind, Tokens, Value};
use super::{Arena, codes};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{FileId, SourceFile, Span};

/// ASCII letters, digits and `_`. Names are most of the text, and a table is the quickest test.
static IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

pub fn lex<'a>(file: &'a SourceFile, arena: &'a Arena, errors: &mut Vec<Diagnostic>) -> Tokens<'a> {
    lex_part(file, 0..file.text().len(), &[], arena, errors)
}

/// Each of the `skipped` ranges begins where a token ends.
pub fn lex_part<'a>(
    file: &'a SourceFile,
    part: Range<usize>,
    skipped: &[Range<u32>],
    arena: &'a Arena,
    errors: &mut Vec<Diagnostic>,
) -> Tokens<'a> {
    let bytes = part.len() - skipped.iter().map(Range::len).sum::<usize>();
    let (text, tokens) =
        (&file.text()[..part.end], Tokens { list: Vec::with_capacity(bytes / 3), ..Tokens::default() });
    let mut lexer = Lexer { file: file.id(), text, at: part.start, arena, tokens, holes: Vec::new(), errors };
    for range in skipped {
        lexer.run_to(range.start as usize);
        lexer.at = range.end as usize;
    }
    lexer.run_to(usize::MAX);
    lexer.push(TokenKind::End, lexer.at);
    brackets::link(&mut lexer.tokens);
    lexer.tokens
}

struct Lexer<'a, 'e> {
    file: FileId,
    text: &'a str,
    at: usize,
    arena: &'a Arena,
    tokens: Tokens<'a>,
    /// The holes of interpolated strings that are open, outermost first.
    holes: Vec<strings::Hole>,
    errors: &'e mut Vec<Diagnostic>,
}

impl<'a> Lexer<'a, '_> {
    fn run_to(&mut self, end: usize) {
        while self.at < end {
            if !self.holes.is_empty() && self.hole_delimiter() {
                continue;
            }
            let Some(byte) = self.peek(0) else { break };
            match byte {
                b' ' => self.skip_while(|byte| byte == b' '),
                b'\t' | b'\r' | b'\n' => self.at += 1,
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => self.word(),
                b'0'..=b'9' => self.number(),
                b'"' => self.string(),
                b'\'' => self.character(),
                b'$' if self.peek(1) == Some(b'"') => self.interpolated_string(),
                b'/' if self.peek(1) == Some(b'/') => self.skip_to_line_end(),
                b'/' if self.peek(1) == Some(b'*') => self.block_comment(),
                _ => self.punctuation(),
            }
        }
    }

    fn word(&mut self) {
        let start = self.at;
        self.skip_word();
        self.push(TokenKind::of_word(&self.text[start..self.at]), start);
    }

    fn skip_word(&mut self) {
        self.skip_while(|byte| IS_WORD_BYTE[usize::from(byte)]);
        if self.peek(0).is_some_and(|byte| !byte.is_ascii()) {
            let rest = self.rest();
            self.at += rest.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(rest.len());
        }
    }

    fn block_comment(&mut self) {
        let start = self.at;
        if let Some(length) = self.rest()[2..].find("*/") {
            self.at += length + "/**/".len();
        } else {
            self.at += 2;
            self.report(codes::UNCLOSED_COMMENT, start, "this comment has no closing `*/`");
            self.at = self.text.len();
            self.push(TokenKind::Error, start);
        }
    }

    fn punctuation(&mut self) {
        let (start, rest) = (self.at, self.rest());
        if let Some((kind, length)) = TokenKind::of_symbol_at(rest.as_bytes()) {
            self.at += length;
            return self.push(kind, start);
        }
        match self.peek_char() {
            Some(letter) if letter.is_alphabetic() => self.word(),
            Some(space) if space.is_whitespace() => self.at += space.len_utf8(),
            Some(stray) => self.stray_character(stray),
            None => {}
        }
    }

    /// Reports only the first of a run.
    fn stray_character(&mut self, stray: char) {
        let start = self.at;
        self.at += stray.len_utf8();
        match self.tokens.list.last_mut() {
            Some(last) if last.kind == TokenKind::Error && last.end as usize == start => last.end = self.at as u32,
            _ => {
                let code_point = u32::from(stray);
                let message = if stray == '\\' || stray.escape_debug().len() == 1 {
                    format!("the character `{stray}` (U+{code_point:04X}) has no meaning here")
                } else {
                    format!("the character U+{code_point:04X} has no meaning here")
                };
                self.report(codes::STRAY_CHARACTER, start, message);
                if matches!(stray, '“' | '”' | '‘' | '’' | '`') {
                    self.hint("strings go between plain `\"`, and characters between plain `'`");
                }
                self.push(TokenKind::Error, start);
            }
        }
    }

    fn peek(&self, ahead: usize) -> Option<u8> {
        self.text.as_bytes().get(self.at + ahead).copied()
    }

    fn peek_char(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// `keep_going` must treat all non-ASCII bytes alike, so that this stops between characters.
    fn skip_while(&mut self, keep_going: impl Fn(u8) -> bool) {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|&&byte| keep_going(byte)).count();
    }

    fn at_line_end(&self) -> bool {
        self.peek(0).is_none_or(ends_line)
    }

    fn skip_to_line_end(&mut self) {
        self.skip_while(|byte| !ends_line(byte));
    }

    /// Adds the token that began at `start` and ends here.
    fn push(&mut self, kind: TokenKind, start: usize) {
        self.tokens.list.push(Token { kind, opens_no_type: false, start: start as u32, end: self.at as u32, link: 0 });
    }

    fn push_literal(&mut self, kind: TokenKind, start: usize, value: Value<'a>) {
        let link = self.tokens.values.len() as u32;
        self.tokens.values.push(value);
        self.tokens.list.push(Token { kind, opens_no_type: false, start: start as u32, end: self.at as u32, link });
    }

    /// Reports the text from `start` to here.
    fn report(&mut self, code: Code, start: usize, message: impl Into<String>) {
        let span = Span { file: self.file, start: start as u32, end: self.at as u32 };
        self.errors.push(Diagnostic::new(code, span, message));
    }

    /// Adds a hint to the error just reported.
    fn hint(&mut self, hint: &str) {
        if let Some(error) = self.errors.last_mut() {
            error.hint = Some(hint.to_owned());
        }
    }
}

fn ends_line(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}
