//! Tokens to a tree, by recursive descent. This file has the cursor and the helpers that every rule uses.
//!
//! Where the grammar has two readings, the parser looks past brackets through their links, or tries a type and backs
//! up. Types hold no expressions, and a bracket that failed to open a type is marked, so no token is read more than a
//! few times.

mod declarations;
mod errors;
mod expressions;
mod generics;
mod hints;
mod members;
mod nesting;
mod operands;
mod patterns;
mod statements;
mod types;

use std::ops::Range;

use smallvec::SmallVec;

use self::nesting::{Depth, Nesting};
use super::Arena;
use super::ast::{Body, File, Ident, Path};
use super::token::{Token, TokenKind, Tokens, Value};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, SourceFile, Span};

/// Gives the tree, the tokens and what lies inside each body that was skipped. The tree is complete only if no error was added to
/// `errors`.
pub fn parse<'a>(
    file: &'a SourceFile,
    tokens: Tokens<'a>,
    skips_bodies: bool,
    arena: &'a Arena,
    errors: &mut Vec<Diagnostic>,
) -> (File<'a>, Vec<Token>, Vec<Range<u32>>) {
    let mut parser = Parser { skips_bodies, ..Parser::new(file, tokens, arena, errors) };
    (parser.file(), parser.tokens.list, parser.bodies)
}

pub fn parse_body<'a>(
    file: &'a SourceFile,
    tokens: Tokens<'a>,
    arena: &'a Arena,
    errors: &mut Vec<Diagnostic>,
) -> Option<Body<'a>> {
    let mut parser = Parser::new(file, tokens, arena, errors);
    let body = parser.optional_body().ok()?;
    if !parser.is(TokenKind::End) {
        parser.expected("the end of the body");
    }
    body
}

/// A rule could not go on. The error has been reported, unless the parser was only trying a reading.
struct Failed;

type Parsed<T> = Result<T, Failed>;

/// A list under construction.
type List<T> = SmallVec<[T; 4]>;

/// What the surroundings change about the grammar. Brackets start afresh.
#[derive(Clone, Copy, Default)]
struct Context {
    /// In a pattern, `and`, `or` and `when` are not names.
    in_pattern: bool,
    /// Before the `=>` of a switch arm, there are no lambdas.
    in_arm_head: bool,
    /// The statement of a switch arm may also end at `,` or `}`.
    in_arm_body: bool,
}

struct Parser<'a, 'e> {
    file: FileId,
    text: &'a str,
    denies_unsafe: bool,
    tokens: Tokens<'a>,
    /// The index of the current token.
    at: usize,
    arena: &'a Arena,
    context: Context,
    depth: Depth,
    /// Set while trying a reading: errors are then not reported.
    is_trying: bool,
    /// Set once the nesting limit is passed: the rest of the file is then skipped.
    has_given_up: bool,
    last_error_at: Option<usize>,
    errors: &'e mut Vec<Diagnostic>,
    skips_bodies: bool,
    bodies: Vec<Range<u32>>,
}

impl<'a, 'e> Parser<'a, 'e> {
    fn new(file: &'a SourceFile, tokens: Tokens<'a>, arena: &'a Arena, errors: &'e mut Vec<Diagnostic>) -> Self {
        Parser {
            file: file.id(),
            text: file.text(),
            denies_unsafe: file.denies_unsafe,
            tokens,
            at: 0,
            arena,
            context: Context::default(),
            depth: Depth::default(),
            is_trying: false,
            has_given_up: false,
            last_error_at: None,
            errors,
            skips_bodies: false,
            bodies: Vec::new(),
        }
    }

    /// Past the end, this is the `End` token.
    fn token(&self, index: usize) -> &Token {
        let list = &self.tokens.list;
        list.get(index).unwrap_or_else(|| &list[list.len() - 1])
    }

    fn kind(&self) -> TokenKind {
        self.token(self.at).kind
    }

    fn peek(&self, ahead: usize) -> TokenKind {
        self.token(self.at + ahead).kind
    }

    fn is(&self, kind: TokenKind) -> bool {
        self.kind() == kind
    }

    fn text_of(&self, index: usize) -> &'a str {
        let token = self.token(index);
        &self.text[token.start as usize..token.end as usize]
    }

    /// The name or contextual word `ahead` tokens on; empty if that token is something else.
    fn word(&self, ahead: usize) -> &'a str {
        if self.peek(ahead) == TokenKind::Ident { self.text_of(self.at + ahead) } else { "" }
    }

    /// Whether the token `ahead` tokens on follows the one before it with nothing in between.
    fn touches(&self, ahead: usize) -> bool {
        self.token(self.at + ahead - 1).end == self.token(self.at + ahead).start
    }

    /// How far ahead the token is that follows the group opened `ahead` tokens on, if that group is closed.
    fn past_group(&self, ahead: usize) -> Option<usize> {
        use TokenKind::*;
        let token = self.token(self.at + ahead);
        let is_closed = matches!(token.kind, OpenParen | OpenBracket | OpenBrace | Lt) && token.link != 0;
        is_closed.then(|| token.link as usize + 1 - self.at)
    }

    fn kind_past_group(&self, ahead: usize) -> Option<TokenKind> {
        self.past_group(ahead).map(|past| self.peek(past))
    }

    fn span_of(&self, index: usize) -> Span {
        let token = self.token(index);
        Span { file: self.file, start: token.start, end: token.end }
    }

    fn span(&self) -> Span {
        self.span_of(self.at)
    }

    /// From `start` to the end of the last token consumed.
    fn span_from(&self, start: Span) -> Span {
        start.to(self.span_of(self.at.saturating_sub(1)))
    }

    fn bump(&mut self) -> Span {
        self.bump_many(1)
    }

    fn bump_many(&mut self, count: usize) -> Span {
        let span = self.span().to(self.span_of(self.at + count - 1));
        self.at = (self.at + count).min(self.tokens.list.len() - 1);
        span
    }

    /// Consumes a literal token.
    fn bump_value(&mut self) -> Value<'a> {
        let value = self.tokens.values[self.token(self.at).link as usize];
        self.bump();
        value
    }

    fn eat(&mut self, kind: TokenKind) -> bool {
        let is_there = self.is(kind);
        self.at += usize::from(is_there);
        is_there
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let is_there = self.word(0) == word;
        self.at += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, kind: TokenKind) -> Parsed<Span> {
        if self.is(kind) { Ok(self.bump()) } else { Err(self.expected(kind.describe())) }
    }

    /// Parses `rule` if the current token is `introducer`.
    fn after<T>(&mut self, introducer: TokenKind, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        if self.eat(introducer) { rule(self).map(Some) } else { Ok(None) }
    }

    fn ident(&mut self) -> Parsed<Ident<'a>> {
        self.optional_ident().ok_or_else(|| self.expected_name())
    }

    fn optional_ident(&mut self) -> Option<Ident<'a>> {
        self.is(TokenKind::Ident).then(|| Ident { name: self.text_of(self.at), span: self.bump() })
    }

    fn path(&mut self) -> Parsed<Path<'a>> {
        self.separated(TokenKind::Dot, Self::ident)
    }

    /// Consumes a token of `kind`, which must be one that has text for a value.
    fn text_value(&mut self, kind: TokenKind) -> Parsed<&'a str> {
        if self.is(kind)
            && let Value::Str(text) = self.bump_value()
        {
            return Ok(text);
        }
        Err(self.expected(kind.describe()))
    }

    /// A length or a count. One too large for 64 bits is as much too large as `u64::MAX` is.
    fn count(&mut self) -> Parsed<u64> {
        if self.is(TokenKind::Number)
            && let Value::Int(literal) = self.tokens.values[self.token(self.at).link as usize]
        {
            self.bump();
            return Ok(literal.magnitude.and_then(|value| value.try_into().ok()).unwrap_or(u64::MAX));
        }
        Err(self.expected("an integer"))
    }

    fn alloc<T: Copy>(&self, node: T) -> &'a T {
        self.arena.alloc(node)
    }

    fn alloc_list<T: Copy>(&self, nodes: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(nodes)
    }

    /// One or more items.
    fn separated<T: Copy>(&mut self, by: TokenKind, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<&'a [T]> {
        let mut items = List::new();
        loop {
            items.push(item(self)?);
            if !self.eat(by) {
                return Ok(self.alloc_list(&items));
            }
        }
    }

    /// Items with commas between them, or none at all if `closer` is next.
    fn list_until<T: Copy>(&mut self, closer: TokenKind, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<&'a [T]> {
        if self.is(closer) { Ok(&[]) } else { self.separated(TokenKind::Comma, item) }
    }

    /// Like [`Self::list_until`], but a comma may follow the last item.
    fn loose_list_until<T: Copy>(
        &mut self,
        closer: TokenKind,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<&'a [T]> {
        let mut items = List::new();
        while !self.is(closer) {
            items.push(item(self)?);
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        Ok(self.alloc_list(&items))
    }

    fn in_context<T>(&mut self, context: Context, rule: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = rule(self);
        self.context = outer;
        result
    }

    /// Parses `rule` between `opener` and the bracket that matches it.
    fn bracketed<T>(
        &mut self,
        opener: TokenKind,
        nesting: Nesting,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        let closer = match opener {
            TokenKind::OpenParen => TokenKind::CloseParen,
            TokenKind::OpenBracket => TokenKind::CloseBracket,
            TokenKind::OpenBrace => TokenKind::CloseBrace,
            TokenKind::Lt => TokenKind::Gt,
            _ => unreachable!("{opener:?} is not a bracket"),
        };
        self.nested(nesting, |parser| {
            parser.expect(opener)?;
            let inner = parser.in_context(Context::default(), rule)?;
            parser.expect(closer)?;
            Ok(inner)
        })
    }

    /// Parentheses that are part of a construct's own syntax.
    fn parenthesized<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.bracketed(TokenKind::OpenParen, Nesting::Header, rule)
    }

    /// Tries a reading. If `rule` fails, nothing is consumed and nothing is reported.
    fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        let start = self.at;
        let was_trying = std::mem::replace(&mut self.is_trying, true);
        let result = rule(self).ok();
        self.is_trying = was_trying;
        if result.is_none() && !self.has_given_up {
            self.at = start;
        }
        result
    }
}

/// Fails an [`Parser::attempt`] unless `condition` holds.
fn require(condition: bool) -> Parsed<()> {
    if condition { Ok(()) } else { Err(Failed) }
}
