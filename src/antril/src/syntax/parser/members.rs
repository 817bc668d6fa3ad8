//! Functions, constructors, operators, properties and fields.

use super::nesting::Nesting;
use super::{List, Parsed, Parser, require};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{
    self, Accessor, Body, Constructor, Declarator, Fixity, Function, Initializer, MemberKind, Modifier, Modifiers,
    Operator, Param, Property, Type, TypeParam, Variables,
};
use crate::syntax::codes;
use crate::syntax::token::TokenKind::{self, *};

const DECLARABLE_SYMBOLS: &[&str] =
    &["+", "-", "*", "/", "%", "&", "|", "^", "==", "!=", "<", "<=", ">", ">=", "!", "~", "++", "--"];

impl<'a> Parser<'a, '_> {
    /// A member that begins with a name or a type.
    pub(super) fn named_member(&mut self, modifiers: Modifiers<'a>) -> Parsed<MemberKind<'a>> {
        let at_conversion = self.word(0) == "op"
            && self.peek(1) == OpenParen
            && matches!(self.kind_past_group(1), Some(OpenParen | Lt));
        if at_conversion || self.at_operator_with_symbol(0) {
            return self.operator();
        }
        if let Some((name, type_params)) = self.function_name()? {
            return self.function(name, type_params);
        }
        let ty = self.ty()?;
        let name = self.ident()?;
        match self.kind() {
            OpenBrace => self.property(ty, name),
            FatArrow => self.computed_property(modifiers, ty, name),
            OpenParen | Lt => {
                let hint = match ty.kind {
                    ast::TypeKind::Void => "leave the result out: `Name(parameters)`",
                    _ => "write `Name(parameters) : Result`",
                };
                let message = "the result type follows the parameters";
                self.report(Diagnostic::new(codes::RESULT_BEFORE_NAME, ty.span.to(name.span), message).with_hint(hint));
                let type_params = self.optional_type_params()?;
                self.function(name, type_params)
            }
            _ => {
                let variables = self.variables(ty, name)?;
                self.semicolon()?;
                Ok(MemberKind::Field(variables))
            }
        }
    }

    /// Consumes `Id` or `Id<...>` if parameters follow.
    fn function_name(&mut self) -> Parsed<Option<(ast::Ident<'a>, &'a [TypeParam<'a>])>> {
        let name = |parser: &mut Self| Ok((parser.ident()?, parser.optional_type_params()?));
        match (self.kind(), self.peek(1)) {
            (Ident, OpenParen) => name(self).map(Some),
            (Ident, Lt)
                if self.peek(2) == Ident && self.word(2) != "func" && matches!(self.peek(3), Colon | Ellipsis) =>
            {
                name(self).map(Some)
            }
            (Ident, Lt) => {
                Ok(self.attempt(|parser| name(parser).and_then(|name| require(parser.is(OpenParen)).and(Ok(name)))))
            }
            _ => Ok(None),
        }
    }

    fn function(&mut self, name: ast::Ident<'a>, type_params: &'a [TypeParam<'a>]) -> Parsed<MemberKind<'a>> {
        let params = self.params()?;
        let result = self.after(Colon, Self::boxed_type)?;
        let into = self.optional_placement()?;
        let body = self.optional_body()?;
        Ok(MemberKind::Function(self.alloc(Function { name, type_params, params, result, into, body })))
    }

    fn params(&mut self) -> Parsed<&'a [Param<'a>]> {
        Ok(self.header(|parser| parser.list_until(CloseParen, Self::param))?.unwrap_or_default())
    }

    fn param(&mut self) -> Parsed<Param<'a>> {
        let attributes = self.attributes()?;
        let is_const = self.word(1) == "func" && self.eat_word("const");
        let param = Param { attributes, is_const, ty: self.ty()?, name: self.ident()? };
        if self.is(Eq) {
            let error = Diagnostic::new(codes::EXPECTED_TOKEN, self.span(), "expected `,` or `)`, found `=`");
            return Err(self.report(error.with_hint("there are no default arguments: add an overload")));
        }
        Ok(param)
    }

    /// A block, `=> e;` or, giving `None`, a bare `;`.
    pub(super) fn optional_body(&mut self) -> Parsed<Option<Body<'a>>> {
        let Some(count) = self.skips_bodies.then(|| self.body_length()).flatten() else { return self.written_body() };
        self.bodies.push(self.span().end..self.token(self.at + count - 1).start);
        Ok(Some(Body::Skipped(self.bump_many(count))))
    }

    /// How many tokens the body here has, if its brackets tell.
    fn body_length(&self) -> Option<usize> {
        if !self.is(FatArrow) {
            return self.past_group(0).filter(|_| self.is(OpenBrace));
        }
        let mut ahead = 1;
        loop {
            ahead = match self.peek(ahead) {
                Semicolon => return Some(ahead + 1),
                OpenBrace => self.past_group(ahead)?,
                CloseBrace | End => return None,
                _ => ahead + 1,
            };
        }
    }

    fn written_body(&mut self) -> Parsed<Option<Body<'a>>> {
        if self.is(OpenBrace) {
            Ok(Some(Body::Block(self.block()?)))
        } else if self.eat(FatArrow) {
            let value = self.boxed_expr()?;
            self.semicolon()?;
            Ok(Some(Body::Expr(value)))
        } else if self.eat(Semicolon) {
            Ok(None)
        } else {
            Err(self.expected("`{`, `=>` or `;`"))
        }
    }

    pub(super) fn constructor(&mut self) -> Parsed<MemberKind<'a>> {
        let keyword = self.bump();
        let params = self.params()?;
        let initializer = self.after(Colon, Self::initializer)?;
        let body = self.optional_body()?;
        Ok(MemberKind::Constructor(self.alloc(Constructor { keyword, params, initializer, body })))
    }

    fn initializer(&mut self) -> Parsed<Initializer<'a>> {
        let start = self.span();
        if self.eat_word("base") {
            Ok(Initializer::Base { args: self.arguments()?, span: self.span_from(start) })
        } else if self.eat(Fixed) {
            Ok(Initializer::Fixed { length: self.parenthesized(Self::boxed_expr)?, span: self.span_from(start) })
        } else if self.is(OpenParen) {
            Ok(Initializer::Delegate { args: self.arguments()?, span: self.span_from(start) })
        } else {
            Err(self.expected("`base`, `fixed` or `(`"))
        }
    }

    /// Whether `op +`, `left op +` or `right op +` begins `ahead` tokens on.
    pub(super) fn at_operator_with_symbol(&self, ahead: usize) -> bool {
        let ahead = ahead + usize::from(matches!(self.word(ahead), "left" | "right"));
        self.word(ahead) == "op" && self.is_symbol_part(ahead + 1)
    }

    /// A `<` before a name opens type parameters instead.
    fn is_symbol_part(&self, ahead: usize) -> bool {
        let text = self.text_of(self.at + ahead);
        let opens_type_params = self.peek(ahead) == Lt && self.peek(ahead + 1) == Ident;
        TokenKind::of_symbol_at(text.as_bytes()).is_some()
            && text.chars().all(|c| "+-*/%&|^~!<>=?@#$".contains(c))
            && !opens_type_params
    }

    pub(super) fn fixity(&mut self) -> Option<Fixity> {
        if self.eat_word("left") { Some(Fixity::Prefix) } else { self.eat_word("right").then_some(Fixity::Postfix) }
    }

    /// Consumes a run of touching operator characters, and reports it unless it is a symbol that can be declared.
    pub(super) fn operator_symbol(&mut self) -> ast::Ident<'a> {
        let length = (1..).find(|&ahead| !(self.touches(ahead) && self.is_symbol_part(ahead))).unwrap_or(1);
        let span = self.bump_many(length);
        let name = &self.text[span.start as usize..span.end as usize];
        if !DECLARABLE_SYMBOLS.contains(&name) {
            let is_built_in = name == ">>" || name == ">>=" || length == 1 && !matches!(name, "@" | "#" | "$");
            self.report(if is_built_in {
                Diagnostic::new(
                    codes::EXPECTED_TOKEN,
                    span,
                    format!("expected an operator that can be declared, found `{name}`"),
                )
                .with_hint(format!("those are {}", DECLARABLE_SYMBOLS.join(" ")))
            } else {
                Diagnostic::unsupported(span, "operators with new symbols")
            });
        }
        ast::Ident { name, span }
    }

    fn operator(&mut self) -> Parsed<MemberKind<'a>> {
        let fixity = self.fixity();
        let keyword = self.bump();
        let conversion = if self.is(OpenParen) { Some(self.parenthesized(Self::ty)?) } else { None };
        let symbol = conversion.is_none().then(|| self.operator_symbol());
        let type_params = self.optional_type_params()?;
        let params = self.params()?;
        let result = match conversion {
            Some(target) => target,
            None => self.expect(Colon).and_then(|_| self.ty())?,
        };
        let (mut precedence, mut associativity) = (None, None);
        while symbol.is_some() && matches!(self.word(0), "precedence" | "associativity") {
            let clause = if self.word(0) == "precedence" { &mut precedence } else { &mut associativity };
            if clause.is_some() {
                self.repeated_word();
            }
            self.bump();
            *clause = Some(self.parenthesized(Self::boxed_expr)?);
        }
        let body = self.optional_body()?;
        let operator =
            Operator { keyword, fixity, symbol, type_params, params, result, precedence, associativity, body };
        Ok(MemberKind::Operator(self.alloc(operator)))
    }

    fn property(&mut self, ty: Type<'a>, name: ast::Ident<'a>) -> Parsed<MemberKind<'a>> {
        let mut property = Property { ty, name, getter: None, setter: None };
        self.bracketed(OpenBrace, Nesting::Members, |parser| {
            while !parser.is(CloseBrace) {
                let modifiers = parser.modifiers()?;
                let is_base = parser.eat_word("base");
                let slot = match parser.word(0) {
                    "get" => &mut property.getter,
                    "set" => &mut property.setter,
                    _ => return Err(parser.unexpected(codes::EXPECTED_TOKEN, parser.span(), "`get` or `set`")),
                };
                if slot.is_some() {
                    parser.repeated_word();
                }
                let accessor = Accessor { modifiers, is_base, keyword: parser.bump(), body: parser.optional_body()? };
                *slot = Some(parser.alloc(accessor));
            }
            Ok(())
        })?;
        Ok(MemberKind::Property(self.alloc(property)))
    }

    fn computed_property(
        &mut self,
        modifiers: Modifiers<'a>,
        ty: Type<'a>,
        name: ast::Ident<'a>,
    ) -> Parsed<MemberKind<'a>> {
        if !modifiers.has(Modifier::Computed) {
            let error = Diagnostic::new(codes::EXPECTED_TOKEN, self.span(), "expected `{`, `=` or `;`, found `=>`");
            self.report(error.with_hint("a property that can only be read is `Type Name { get => value; }`"));
        }
        let getter = Accessor {
            modifiers: Modifiers::default(),
            is_base: false,
            keyword: name.span,
            body: self.optional_body()?,
        };
        Ok(MemberKind::Property(self.alloc(Property { ty, name, getter: Some(self.alloc(getter)), setter: None })))
    }

    /// The rest of `T a = 1, b`, after its first name.
    pub(super) fn variables(&mut self, ty: Type<'a>, mut name: ast::Ident<'a>) -> Parsed<&'a Variables<'a>> {
        let mut declarators = List::new();
        loop {
            declarators.push(Declarator { name, value: self.after(Eq, Self::boxed_expr)? });
            let comma_ends_arm = self.context.in_arm_body
                && !(self.peek(1) == Ident && matches!(self.peek(2), Eq | Comma | Semicolon | CloseBrace));
            if comma_ends_arm || !self.eat(Comma) {
                return Ok(self.alloc(Variables { ty, declarators: self.alloc_list(&declarators) }));
            }
            name = self.ident()?;
        }
    }
}
