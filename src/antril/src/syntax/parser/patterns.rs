//! Patterns, and the arms of a `switch`.

use super::expressions::SHIFT;
use super::nesting::Nesting;
use super::{Context, List, Parsed, Parser, require};
use crate::syntax::ast::{Arm, BinaryOp, Pattern, PatternKind, Range, Type, TypeKind};
use crate::syntax::token::TokenKind::*;

impl<'a> Parser<'a, '_> {
    pub(super) fn arm<T>(&mut self, body: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Arm<'a, T>> {
        let (pattern, guard) = self.in_context(Context { in_arm_head: true, ..Context::default() }, |parser| {
            let pattern = parser.pattern()?;
            Ok((pattern, if parser.eat_word("when") { Some(parser.boxed_expr()?) } else { None }))
        })?;
        self.expect(FatArrow)?;
        Ok(Arm { pattern, guard, body: body(self)? })
    }

    pub(super) fn pattern(&mut self) -> Parsed<Pattern<'a>> {
        self.in_context(Context { in_pattern: true, ..self.context }, |parser| {
            parser.joined("or", PatternKind::Or, |parser| parser.joined("and", PatternKind::And, Self::negated_pattern))
        })
    }

    fn joined(
        &mut self,
        word: &str,
        join: fn(&'a [Pattern<'a>]) -> PatternKind<'a>,
        part: impl Fn(&mut Self) -> Parsed<Pattern<'a>>,
    ) -> Parsed<Pattern<'a>> {
        let start = self.span();
        let mut parts: List<_> = List::from_slice(&[part(self)?]);
        while self.eat_word(word) {
            parts.push(part(self)?);
        }
        Ok(match *parts {
            [only] => only,
            _ => Pattern { kind: join(self.alloc_list(&parts)), span: self.span_from(start) },
        })
    }

    fn negated_pattern(&mut self) -> Parsed<Pattern<'a>> {
        let start = self.span();
        let kind = if self.word(0) == "not" && !matches!(self.peek(1), FatArrow | CloseParen | Comma | Dot | Semicolon)
        {
            self.bump();
            let inner = self.nested(Nesting::Not, Self::negated_pattern)?;
            PatternKind::Not(self.alloc(inner))
        } else {
            self.simple_pattern()?
        };
        Ok(Pattern { kind, span: self.span_from(start) })
    }

    fn simple_pattern(&mut self) -> Parsed<PatternKind<'a>> {
        let op = match self.kind() {
            Lt => BinaryOp::Lt,
            LtEq => BinaryOp::Le,
            Gt => BinaryOp::Gt,
            GtEq => BinaryOp::Ge,
            BangEq => BinaryOp::Ne,
            OpenBrace => return self.property_pattern(None),
            OpenParen if self.at_pattern_group() => {
                return Ok(match self.subpatterns(|parser| parser.separated(Comma, Self::pattern))? {
                    [only] => only.kind,
                    items => PatternKind::Positional { ty: None, items },
                });
            }
            Ident if self.eat_word("_") => return Ok(PatternKind::Discard),
            Ident if self.word(0) == "var" && self.at_binding(1) => {
                self.bump();
                let name = self.ident()?;
                return Ok(if name.name == "_" { PatternKind::Discard } else { PatternKind::Var(name) });
            }
            _ => {
                return match self.attempt(Self::pattern_type) {
                    Some(ty) => self.typed_pattern(ty),
                    None => self.constant_or_range(),
                };
            }
        };
        self.bump();
        let operand = self.binary(SHIFT)?;
        Ok(PatternKind::Compare { op, operand: self.alloc(operand) })
    }

    /// Tells `(p)` and `(p, q)` from a tuple type, a cast, and a constant such as `(1 + 2) * 3`.
    fn at_pattern_group(&self) -> bool {
        self.past_group(0).is_none_or(|past| match self.peek(past) {
            Plus | Minus | Star | Slash | Percent | Shl | DotDot | DotDotEq | Dot | OpenBracket => false,
            Gt => self.peek(past + 1) != Gt,
            _ => !self.operand_starts(past),
        })
    }

    fn at_binding(&self, ahead: usize) -> bool {
        !matches!(self.word(ahead), "" | "and" | "or" | "when")
    }

    /// A type, unless it could be a constant or the start of one.
    fn pattern_type(&mut self) -> Parsed<&'a Type<'a>> {
        require(
            !(self.peek(1) == OpenParen && matches!(self.word(0), "nameof" | "default" | "checked" | "unchecked")),
        )?;
        let ty = self.boxed_type()?;
        let is_bare_name = matches!(ty.kind, TypeKind::Named { args: [], .. });
        require(if is_bare_name {
            self.at_binding(0) || matches!(self.kind(), OpenParen | OpenBrace)
        } else {
            !self.is(Dot)
        })?;
        Ok(ty)
    }

    fn typed_pattern(&mut self, ty: &'a Type<'a>) -> Parsed<PatternKind<'a>> {
        match self.kind() {
            OpenBrace => self.property_pattern(Some(ty)),
            OpenParen => {
                let items = self.subpatterns(|parser| parser.list_until(CloseParen, Self::pattern))?;
                Ok(PatternKind::Positional { ty: Some(ty), items })
            }
            _ => {
                let binding = if self.at_binding(0) { self.optional_ident() } else { None };
                Ok(PatternKind::Type { ty, binding: binding.filter(|binding| binding.name != "_") })
            }
        }
    }

    fn subpatterns(&mut self, list: impl FnOnce(&mut Self) -> Parsed<&'a [Pattern<'a>]>) -> Parsed<&'a [Pattern<'a>]> {
        self.bracketed(OpenParen, Nesting::Pattern, list)
    }

    fn property_pattern(&mut self, ty: Option<&'a Type<'a>>) -> Parsed<PatternKind<'a>> {
        let field = |parser: &mut Self| Ok((parser.ident()?, parser.expect(Colon).and_then(|_| parser.pattern())?));
        let fields =
            self.bracketed(OpenBrace, Nesting::Pattern, |parser| parser.loose_list_until(CloseBrace, field))?;
        Ok(PatternKind::Properties { ty, fields })
    }

    fn constant_or_range(&mut self) -> Parsed<PatternKind<'a>> {
        let start = self.binary(SHIFT)?;
        let is_inclusive = self.eat(DotDotEq);
        if !is_inclusive && !self.eat(DotDot) {
            return Ok(PatternKind::Constant(self.alloc(start)));
        }
        let end = self.binary(SHIFT)?;
        Ok(PatternKind::Range(self.alloc(Range { start, end, is_inclusive })))
    }
}
