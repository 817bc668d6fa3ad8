//! Type parameters and their constraints.

use super::nesting::Nesting;
use super::{List, Parsed, Parser};
use crate::syntax::ast::{Constraint, ConstraintKind, ConstraintWord, TypeParam};
use crate::syntax::token::TokenKind::*;

impl<'a> Parser<'a, '_> {
    pub(super) fn optional_type_params(&mut self) -> Parsed<&'a [TypeParam<'a>]> {
        if !self.is(Lt) {
            return Ok(&[]);
        }
        self.bracketed(Lt, Nesting::Header, |parser| parser.separated(Comma, Self::type_param))
    }

    fn type_param(&mut self) -> Parsed<TypeParam<'a>> {
        let name = self.ident()?;
        let is_pack = self.eat(Ellipsis);
        let mut constraints = List::new();
        if self.eat(Colon) {
            constraints.push(self.constraint()?);
            while self.is(Comma) && self.continues_constraints() {
                self.bump();
                constraints.push(self.constraint()?);
            }
        }
        Ok(TypeParam { name, is_pack, constraints: self.alloc_list(&constraints) })
    }

    /// After a comma, any other name starts the next type parameter.
    fn continues_constraints(&self) -> bool {
        matches!(self.peek(1), Class | Enum | Bitflag | New | Fixed | OpenParen)
            || self.constraint_word(1).is_some()
            || self.at_operator_with_symbol(1)
    }

    fn constraint_word(&self, ahead: usize) -> Option<ConstraintWord> {
        if matches!(self.peek(ahead + 1), Dot | Lt) {
            return None;
        }
        Some(match self.text_of(self.at + ahead) {
            "int" => ConstraintWord::Int,
            "uint" => ConstraintWord::Uint,
            "integer" => ConstraintWord::Integer,
            "float" => ConstraintWord::Float,
            "numeric" => ConstraintWord::Numeric,
            "number" => ConstraintWord::Number,
            "snumber" => ConstraintWord::SignedNumber,
            "class" | "managed" => ConstraintWord::Class,
            "value" => ConstraintWord::Value,
            "plain" | "unmanaged" => ConstraintWord::Plain,
            "enum" => ConstraintWord::Enum,
            "exception" => ConstraintWord::Exception,
            "attribute" => ConstraintWord::Attribute,
            "copy" => ConstraintWord::Copy,
            "fixedsize" => ConstraintWord::FixedSize,
            _ => return None,
        })
    }

    fn constraint(&mut self) -> Parsed<Constraint<'a>> {
        let start = self.span();
        let kind = if let Some(word) = self.constraint_word(0) {
            self.bump();
            ConstraintKind::Word(word)
        } else if self.eat(Bitflag) {
            self.expect(Enum)?;
            ConstraintKind::Word(ConstraintWord::BitflagEnum)
        } else if self.eat(New) {
            ConstraintKind::New(self.parenthesized(|parser| parser.list_until(CloseParen, Self::ty))?)
        } else if self.eat(Fixed) {
            ConstraintKind::FixedSize(self.parenthesized(Self::count)?)
        } else if self.is(OpenBracket) {
            ConstraintKind::List(
                self.bracketed(OpenBracket, Nesting::Type, |parser| parser.separated(Comma, Self::ty))?,
            )
        } else if self.at_operator_with_symbol(0) {
            self.operator_constraint()?
        } else if let Some(target) = self.attempt(|parser| parser.parenthesized(Self::boxed_type)) {
            ConstraintKind::Cast { target, source: self.optional_ident() }
        } else {
            ConstraintKind::Type(self.boxed_type()?)
        };
        Ok(Constraint { kind, span: self.span_from(start) })
    }

    fn operator_constraint(&mut self) -> Parsed<ConstraintKind<'a>> {
        let fixity = self.fixity();
        self.bump();
        let symbol = self.operator_symbol();
        let params = self.parenthesized(|parser| parser.separated(Comma, Self::ty))?;
        self.expect(Colon)?;
        Ok(ConstraintKind::Operator { fixity, symbol, params, result: self.boxed_type()? })
    }
}
