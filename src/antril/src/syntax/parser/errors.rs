//! Reporting syntax errors, and finding a place to go on from.
//!
//! A rule that fails unwinds to the nearest statement, member, arm or header, which skips the rest of itself. Nothing
//! is reported twice at one token, or next to text that the lexer refused.

use super::{Failed, Parsed, Parser};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::codes;
use crate::syntax::token::TokenKind::{self, *};

/// How many bytes of a token a message quotes.
const QUOTED_LENGTH: usize = 40;

impl Parser<'_, '_> {
    pub(super) fn report(&mut self, error: Diagnostic) -> Failed {
        if !self.is_silent() {
            self.last_error_at = Some(self.at);
            self.errors.push(error);
        }
        Failed
    }

    fn is_silent(&self) -> bool {
        let follows_bad_text = self.is(Error) || self.at > 0 && self.token(self.at - 1).kind == Error;
        self.is_trying || self.has_given_up || follows_bad_text || self.last_error_at == Some(self.at)
    }

    pub(super) fn expected(&mut self, wanted: &str) -> Failed {
        // What is missing at the end of a line is marked there, and not on whatever comes next.
        let span = if !self.is_silent() && self.starts_line() { self.end_of_previous() } else { self.span() };
        self.unexpected(codes::EXPECTED_TOKEN, span, wanted)
    }

    pub(super) fn expected_name(&mut self) -> Failed {
        if !self.kind().is_reserved_word() || self.is_silent() || self.starts_line() {
            return self.expected("a name");
        }
        let message = format!("expected a name, found the reserved word {}", self.found());
        let hint = self.habit_hint().map(str::to_owned);
        self.report(Diagnostic { code: codes::EXPECTED_TOKEN, message, span: self.span(), hint })
    }

    /// Reports that the current token is not what was `wanted`.
    pub(super) fn unexpected(&mut self, code: Code, span: Span, wanted: &str) -> Failed {
        if self.is_silent() {
            return Failed;
        }
        let message = format!("expected {wanted}, found {}", self.found());
        self.report(Diagnostic { code, message, span, hint: self.habit_hint().map(str::to_owned) })
    }

    fn found(&self) -> String {
        let text = self.text_of(self.at);
        match self.kind() {
            kind @ (End | Str | StringStart | Char | HoleFormat) => kind.describe().to_owned(),
            _ if text.len() > QUOTED_LENGTH => format!("`{}...`", &text[..text.floor_char_boundary(QUOTED_LENGTH)]),
            _ => format!("`{text}`"),
        }
    }

    fn end_of_previous(&self) -> Span {
        let previous = self.span_of(self.at - 1);
        Span { start: previous.end, ..previous }
    }

    fn starts_line(&self) -> bool {
        self.at > 0 && self.line_ends_after(self.at - 1)
    }

    /// Whether a line ends between the token at `index` and the next one.
    pub(super) fn line_ends_after(&self, index: usize) -> bool {
        self.text[self.token(index).end as usize..self.token(index + 1).start as usize].contains('\n')
    }

    /// A `;` that is missing at the end of a line or a block is reported, and parsing goes on as if it were there.
    pub(super) fn semicolon(&mut self) -> Parsed<()> {
        match self.expect(Semicolon) {
            Err(Failed) if self.is(OpenBrace) || !(self.starts_line() || self.is(CloseBrace)) => Err(Failed),
            _ => Ok(()),
        }
    }

    /// Parses `rule` in parentheses. If it fails and they are closed, goes on after them and gives `None`.
    pub(super) fn header<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        let end = self.past_group(0).filter(|_| self.is(OpenParen)).map(|past| self.at + past);
        match (self.parenthesized(rule), end) {
            (Ok(inner), _) => Ok(Some(inner)),
            (Err(Failed), Some(end)) if end > self.at => {
                self.at = end;
                Ok(None)
            }
            (Err(Failed), _) => Err(Failed),
        }
    }

    /// Parses one item of a list in braces. If it fails, skips to the end of the item, which `terminator` also marks.
    pub(super) fn recovering<T>(
        &mut self,
        terminator: TokenKind,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Option<T> {
        let start = self.at;
        let result = rule(self).ok();
        if result.is_none() && !self.has_given_up {
            self.skip_item(start, terminator);
        }
        result
    }

    /// Walks from the item's start, over whole groups, to its first end that lies at or after the error.
    fn skip_item(&mut self, start: usize, terminator: TokenKind) {
        let error_at = std::mem::replace(&mut self.at, start);
        loop {
            let kind = self.kind();
            if kind == End || kind == CloseBrace && self.at >= error_at && self.at > start {
                return;
            }
            let is_stray = self.at == start && matches!(kind, CloseBrace | CloseParen | CloseBracket);
            self.bump_many(self.past_group(0).filter(|_| kind != Lt).unwrap_or(1));
            let ends_item = match kind {
                OpenBrace => !matches!(self.kind(), Semicolon | Comma | Dot | CloseParen | Catch | Finally),
                // An unclosed string took the end of its statement with it.
                Error => self.starts_line() && !self.is(OpenBrace),
                _ => is_stray || kind == Semicolon || kind == terminator,
            };
            if ends_item && self.at > error_at && !self.is(Else) {
                return;
            }
        }
    }
}
