//! Primary expressions and lambdas.

use super::nesting::Nesting;
use super::{Context, List, Parsed, Parser};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{Body, Expr, ExprKind, Lambda, LambdaParam, Piece, Type};
use crate::syntax::codes;
use crate::syntax::token::TokenKind::*;
use crate::syntax::token::Value;

impl<'a> Parser<'a, '_> {
    pub(super) fn primary(&mut self) -> Parsed<Expr<'a>> {
        let start = self.span();
        let kind =
            match self.kind() {
                Ident => self.name_or_contextual_form()?,
                Number | Char | Str => match self.bump_value() {
                    Value::Int(literal) => ExprKind::Int(literal),
                    Value::Float(literal) => ExprKind::Float(literal),
                    Value::Char(code_point) => ExprKind::Char(code_point),
                    Value::Str(text) => ExprKind::Str(text),
                },
                StringStart => self.interpolated()?,
                OpenParen => match self
                    .bracketed(OpenParen, Nesting::Parentheses, |parser| parser.separated(Comma, Self::expr))?
                {
                    [inner] => ExprKind::Paren(inner),
                    items => ExprKind::Tuple(items),
                },
                OpenBracket => ExprKind::Array(self.bracketed(OpenBracket, Nesting::Items, |parser| {
                    parser.loose_list_until(CloseBracket, Self::expr)
                })?),
                New => self.creation()?,
                Sizeof => ExprKind::SizeOf(self.size_of()?),
                Typeof => {
                    self.bump();
                    ExprKind::TypeOf(self.parenthesized(Self::boxed_type)?)
                }
                Dollar if self.word(1) == "resource" => {
                    self.bump_many(2);
                    ExprKind::Resource(self.parenthesized(|parser| parser.text_value(Str))?)
                }
                _ => self.keyword_operand()?,
            };
        Ok(self.node(start, kind))
    }

    fn keyword_operand(&mut self) -> Parsed<ExprKind<'a>> {
        let kind = match self.kind() {
            True => ExprKind::Bool(true),
            False => ExprKind::Bool(false),
            Null => ExprKind::Null,
            Declbits => ExprKind::DeclBits,
            Allbits => ExprKind::AllBits,
            Primitive(primitive) if self.peek(1) == Dot => ExprKind::Primitive(primitive),
            _ => return Err(self.unexpected(codes::EXPECTED_EXPRESSION, self.span(), "an expression")),
        };
        self.bump();
        Ok(kind)
    }

    fn name_or_contextual_form(&mut self) -> Parsed<ExprKind<'a>> {
        let name = self.ident()?.name;
        let enclosed_type = |parser: &mut Self| parser.attempt(|parser| parser.parenthesized(Self::boxed_type));
        Ok(match (self.kind(), name) {
            (OpenParen, "default") if let Some(ty) = enclosed_type(self) => ExprKind::Default(ty),
            (OpenParen, "nameof") => match enclosed_type(self) {
                Some(ty) => ExprKind::NameOfType(ty),
                None => ExprKind::NameOfExpr(self.parenthesized(Self::boxed_expr)?),
            },
            (OpenParen, "checked" | "unchecked") => {
                ExprKind::Checked { is_checked: name == "checked", operand: self.parenthesized(Self::boxed_expr)? }
            }
            (OpenBrace, "effect") => ExprKind::Effect(self.boxed_block()?),
            _ => ExprKind::Name { name, type_args: self.type_args_in_expression() },
        })
    }

    fn interpolated(&mut self) -> Parsed<ExprKind<'a>> {
        self.bump();
        let mut pieces = List::new();
        while !self.eat(StringEnd) {
            pieces.push(if self.is(StringText) {
                Piece::Text(self.text_value(StringText)?)
            } else {
                self.nested(Nesting::Hole, |parser| parser.in_context(Context::default(), Self::hole))?
            });
        }
        Ok(ExprKind::Interpolated(self.alloc_list(&pieces)))
    }

    fn hole(&mut self) -> Parsed<Piece<'a>> {
        self.expect(HoleStart)?;
        let value = self.boxed_expr()?;
        let width = self.after(Comma, Self::boxed_expr)?;
        let format = if self.is(HoleFormat) { Some(self.text_value(HoleFormat)?) } else { None };
        self.expect(HoleEnd)?;
        Ok(Piece::Hole { value, width, format })
    }

    /// `new T(...)`, or an array. An element type that is itself an array goes around the lengths or before them:
    /// `new T[n][]` and `new T[][n]` are the same.
    fn creation(&mut self) -> Parsed<ExprKind<'a>> {
        self.bump();
        self.chained(|parser, chain| {
            let mut ty = parser.base_type()?;
            while parser.at_array_suffix() || matches!(parser.kind(), Question | Star) && parser.peek(1) == OpenBracket
            {
                parser.link(chain)?;
                ty = parser.type_suffix(ty)?;
            }
            if !parser.is(OpenBracket) {
                return parser.object_creation(ty);
            }
            let lengths = parser.indices()?;
            while parser.at_array_suffix()
                || parser.is(Question) && matches!(parser.peek(1), Semicolon | Comma | CloseParen)
            {
                parser.link(chain)?;
                ty = parser.type_suffix(ty)?;
            }
            Ok(ExprKind::NewArray { element: parser.alloc(ty), lengths })
        })
    }

    fn object_creation(&mut self, ty: Type<'a>) -> Parsed<ExprKind<'a>> {
        if self.token(self.at - 1).kind == CloseBracket {
            let error =
                Diagnostic::new(codes::EXPECTED_EXPRESSION, self.span_of(self.at - 1), "expected the array's length");
            return Err(self.report(error.with_hint("write `new T[length]`, or list the items: `[a, b, c]`")));
        }
        let args = if self.is(OpenParen) { self.arguments()? } else { &[] };
        Ok(ExprKind::New { ty: self.alloc(ty), args })
    }

    pub(super) fn at_lambda(&self) -> bool {
        let after_params = if self.is(Ident) { Some(self.peek(1)) } else { self.kind_past_group(0) };
        after_params == Some(FatArrow) && !self.context.in_arm_head
    }

    pub(super) fn lambda(&mut self) -> Parsed<Expr<'a>> {
        let start = self.span();
        let params = match self.optional_ident() {
            Some(name) => self.alloc_list(&[LambdaParam { ty: None, name }]),
            None => self.parenthesized(|parser| parser.list_until(CloseParen, Self::lambda_param))?,
        };
        self.expect(FatArrow)?;
        let body = self.nested(Nesting::Lambda, |parser| {
            if parser.is(OpenBrace) { parser.block().map(Body::Block) } else { parser.boxed_expr().map(Body::Expr) }
        })?;
        Ok(self.node(start, ExprKind::Lambda(self.alloc(Lambda { params, body }))))
    }

    fn lambda_param(&mut self) -> Parsed<LambdaParam<'a>> {
        let is_bare = self.is(Ident) && matches!(self.peek(1), Comma | CloseParen);
        let ty = if is_bare { None } else { Some(self.boxed_type()?) };
        Ok(LambdaParam { ty, name: self.ident()? })
    }
}
