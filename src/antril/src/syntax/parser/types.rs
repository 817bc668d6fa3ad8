//! Types.

use super::nesting::Nesting;
use super::{Failed, Parsed, Parser, require};
use crate::syntax::ast::{Type, TypeKind};
use crate::syntax::token::TokenKind::*;

impl<'a> Parser<'a, '_> {
    pub(super) fn ty(&mut self) -> Parsed<Type<'a>> {
        let start = self.span();
        if self.eat(Amp) {
            let is_mut = self.eat_word("mut");
            let target = self.nested(Nesting::Type, Self::boxed_type)?;
            return Ok(Type { kind: TypeKind::Reference { is_mut, target }, span: self.span_from(start) });
        }
        self.chained(|parser, chain| {
            let mut ty = parser.base_type()?;
            while parser.at_type_suffix() {
                parser.link(chain)?;
                ty = parser.type_suffix(ty)?;
            }
            Ok(ty)
        })
    }

    pub(super) fn boxed_type(&mut self) -> Parsed<&'a Type<'a>> {
        self.ty().map(|ty| self.alloc(ty))
    }

    pub(super) fn base_type(&mut self) -> Parsed<Type<'a>> {
        let start = self.span();
        let kind = match self.kind() {
            Primitive(primitive) => {
                self.bump();
                TypeKind::Primitive(primitive)
            }
            Void => {
                self.bump();
                TypeKind::Void
            }
            OpenParen => TypeKind::Tuple(self.remembering_failure(Self::tuple_items)?),
            Ident if self.word(0) == "func" && self.peek(1) != Dot => self.function_type()?,
            Ident => TypeKind::Named { path: self.path()?, args: self.optional_type_args()? },
            _ => return Err(self.expected("a type")),
        };
        Ok(Type { kind, span: self.span_from(start) })
    }

    fn tuple_items(&mut self) -> Parsed<&'a [Type<'a>]> {
        self.bracketed(OpenParen, Nesting::Type, |parser| {
            let items = parser.separated(Comma, Self::ty)?;
            if items.len() < 2 { Err(parser.expected("`,` and the tuple's second type")) } else { Ok(items) }
        })
    }

    fn function_type(&mut self) -> Parsed<TypeKind<'a>> {
        self.bump();
        let is_pointer = self.eat(Star);
        let params = self.optional_type_args()?;
        let result = self.after(Colon, |parser| parser.nested(Nesting::Type, Self::boxed_type))?;
        Ok(TypeKind::Function { is_pointer, params, result })
    }

    fn optional_type_args(&mut self) -> Parsed<&'a [Type<'a>]> {
        let may_be_comparison = self.is_trying && self.past_group(0).is_none();
        if self.is(Lt) && !may_be_comparison { self.type_args() } else { Ok(&[]) }
    }

    fn type_args(&mut self) -> Parsed<&'a [Type<'a>]> {
        self.remembering_failure(|parser| parser.bracketed(Lt, Nesting::Type, |parser| parser.list_until(Gt, Self::ty)))
    }

    /// In an expression, `<` opens type arguments only if they parse and `(` or `.` comes next.
    pub(super) fn type_args_in_expression(&mut self) -> &'a [Type<'a>] {
        if self.is(Lt) && matches!(self.kind_past_group(0), Some(OpenParen | Dot)) {
            return self.attempt(Self::type_args).unwrap_or_default();
        }
        &[]
    }

    /// Keeps the attempts at enclosing brackets from reading these ones again.
    fn remembering_failure<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let bracket = self.at;
        require(!(self.is_trying && self.token(bracket).opens_no_type))?;
        rule(self).inspect_err(|Failed| self.tokens.list[bracket].opens_no_type = true)
    }

    /// After a pattern's type, `?` and `*` are operators.
    fn at_type_suffix(&self) -> bool {
        match self.kind() {
            Question | Star => !self.context.in_pattern,
            OpenBracket => self.at_array_suffix() || matches!(self.peek(1), Number | Sizeof),
            _ => false,
        }
    }

    /// At `[]` or `[,`.
    pub(super) fn at_array_suffix(&self) -> bool {
        self.is(OpenBracket) && matches!(self.peek(1), CloseBracket | Comma)
    }

    /// Applies the `?`, `*` or `[...]` at the cursor to `inner`.
    pub(super) fn type_suffix(&mut self, inner: Type<'a>) -> Parsed<Type<'a>> {
        let element = self.alloc(inner);
        let kind = if self.eat(Question) {
            TypeKind::Nullable(element)
        } else if self.eat(Star) {
            TypeKind::Pointer(element)
        } else if self.at_array_suffix() {
            self.bump();
            let mut rank = 1;
            while self.eat(Comma) {
                rank += 1;
            }
            self.expect(CloseBracket)?;
            TypeKind::Array { element, rank }
        } else {
            let (count, size_of) = self.bracketed(OpenBracket, Nesting::Type, Self::inline_length)?;
            TypeKind::InlineArray { element, count, size_of }
        };
        Ok(Type { kind, span: self.span_from(inner.span) })
    }

    fn inline_length(&mut self) -> Parsed<(u64, Option<&'a Type<'a>>)> {
        if self.is(Sizeof) {
            let ty = self.size_of()?;
            Ok((self.after(Star, Self::count)?.unwrap_or(1), Some(ty)))
        } else {
            Ok((self.count()?, self.after(Star, Self::size_of)?))
        }
    }

    pub(super) fn size_of(&mut self) -> Parsed<&'a Type<'a>> {
        self.expect(Sizeof)?;
        self.parenthesized(Self::boxed_type)
    }
}
