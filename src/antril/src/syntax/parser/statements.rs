//! Blocks and statements.

use super::nesting::Nesting;
use super::{Context, List, Parsed, Parser, hints, require};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{
    self, Arm, Block, BlockMarker, Expr, ExprKind, IfArm, LoopHead, Stmt, StmtKind, Type, TypeKind,
};
use crate::syntax::codes;
use crate::syntax::token::TokenKind::*;

impl<'a> Parser<'a, '_> {
    pub(super) fn block(&mut self) -> Parsed<Block<'a>> {
        let start = self.span();
        let statements = self.nested(Nesting::Block, |parser| {
            parser.expect(OpenBrace)?;
            Ok(parser.in_context(Context::default(), Self::statements_and_brace))
        })?;
        Ok(Block { statements, span: self.span_from(start) })
    }

    pub(super) fn boxed_block(&mut self) -> Parsed<&'a Block<'a>> {
        self.block().map(|block| self.alloc(block))
    }

    fn statements_and_brace(&mut self) -> &'a [Stmt<'a>] {
        let mut statements = List::new();
        while !self.eat(CloseBrace) {
            // In a file that lacks a `}`, a member inside a block shows where it is lacking.
            if self.is(End) || self.tokens.unclosed_braces > 0 && self.at_member() {
                self.tokens.unclosed_braces = self.tokens.unclosed_braces.saturating_sub(1);
                self.expected("`}`");
                break;
            }
            statements.extend(self.recovering(Semicolon, Self::statement));
        }
        self.alloc_list(&statements)
    }

    fn at_member(&self) -> bool {
        matches!(self.kind(), Public | Internal | Inherited | Virtual | Override | Class | Interface | Enum | Into)
            || self.is(Static) && !matches!(self.peek(1), Loop | If)
            || self.word(0) == "private" && matches!(self.peek(1), Colon | Ident | Primitive(_))
            || self.at_function_header(0) && hints::for_loop_word(self.word(0)).is_none()
    }

    fn at_function_header(&self, ahead: usize) -> bool {
        self.peek(ahead) == Ident
            && self.peek(ahead + 1) == OpenParen
            && matches!(self.kind_past_group(ahead + 1), Some(OpenBrace | Colon | FatArrow))
    }

    fn statement(&mut self) -> Parsed<Stmt<'a>> {
        let start = self.span();
        let kind = match self.kind() {
            OpenBrace => StmtKind::Block(self.block()?),
            Semicolon => {
                self.bump();
                StmtKind::Empty
            }
            If => self.if_statement()?,
            Loop => self.loop_statement()?,
            Do => self.do_statement()?,
            Switch => self.switch_statement()?,
            Try => self.try_statement()?,
            Static if matches!(self.peek(1), Loop | If) => self.static_statement()?,
            Ident if let Some(marker) = self.block_marker() => {
                self.refuse_if_denied();
                self.bump();
                StmtKind::Marked { marker, block: self.block()? }
            }
            Ident if let Some(hint) = self.foreign_loop() => {
                let message = format!("expected `loop`, found `{}`", self.word(0));
                self.report(Diagnostic::new(codes::EXPECTED_TOKEN, start, message).with_hint(hint));
                self.bump_many(self.past_group(1).unwrap_or(1));
                self.body()?.kind
            }
            _ => {
                let kind = self.simple_statement()?;
                if !self.at_arm_end() {
                    self.semicolon()?;
                }
                kind
            }
        };
        Ok(Stmt { kind, span: self.span_from(start) })
    }

    /// A statement inside another.
    fn body(&mut self) -> Parsed<&'a Stmt<'a>> {
        self.nested(Nesting::Statement, Self::statement).map(|statement| self.alloc(statement))
    }

    fn at_arm_end(&self) -> bool {
        self.context.in_arm_body && matches!(self.kind(), Comma | CloseBrace)
    }

    fn block_marker(&self) -> Option<BlockMarker> {
        require(self.peek(1) == OpenBrace).ok()?;
        Some(match self.word(0) {
            "unsafe" => BlockMarker::Unsafe,
            "checked" => BlockMarker::Checked,
            "unchecked" => BlockMarker::Unchecked,
            "region" => BlockMarker::Region,
            "effect" => BlockMarker::Effect,
            _ => return None,
        })
    }

    /// The hint for `while (...) statement` and its like, which cannot be a call.
    fn foreign_loop(&self) -> Option<&'static str> {
        require(self.peek(1) == OpenParen).ok()?;
        let hint = hints::for_loop_word(self.word(0))?;
        let next = self.kind_past_group(1)?;
        matches!(next, OpenBrace | Ident | If | Loop | Switch | Try | Return | Throw | Break | Continue).then_some(hint)
    }

    /// A statement that a `;` ends, without the `;`.
    fn simple_statement(&mut self) -> Parsed<StmtKind<'a>> {
        if self.eat(Return) {
            return self.optional_value().map(StmtKind::Return);
        } else if self.eat(Throw) {
            return self.optional_value().map(StmtKind::Throw);
        } else if self.eat(Break) {
            return Ok(StmtKind::Break);
        } else if self.eat(Continue) {
            return Ok(StmtKind::Continue);
        }
        match self.word(0) {
            "yield" if self.at_yield() => {
                self.bump();
                if self.eat(Break) { Ok(StmtKind::YieldBreak) } else { self.boxed_expr().map(StmtKind::Yield) }
            }
            "delete" if matches!(self.peek(1), Ident | New) => {
                self.bump();
                self.boxed_expr().map(StmtKind::Delete)
            }
            "await" if self.at_await() => self.boxed_expr().map(StmtKind::Expr),
            "const" if matches!(self.peek(1), Ident | Primitive(_)) && !matches!(self.peek(2), Eq | Semicolon) => {
                self.bump();
                let (ty, name) = (self.ty()?, self.ident()?);
                Ok(StmtKind::Local { is_const: true, variables: self.variables(ty, name)? })
            }
            _ => self.local_or_expression(),
        }
    }

    fn optional_value(&mut self) -> Parsed<Option<&'a Expr<'a>>> {
        if matches!(self.kind(), Semicolon | CloseBrace) || self.at_arm_end() {
            Ok(None)
        } else {
            self.boxed_expr().map(Some)
        }
    }

    /// Tells the statement from uses of a variable called `yield`.
    fn at_yield(&self) -> bool {
        match self.peek(1) {
            Break => true,
            PlusPlus | MinusMinus => self.peek(2) != Semicolon,
            OpenBracket => matches!(self.kind_past_group(1), Some(Semicolon | Comma | CloseBrace)),
            next => next.can_start_expression(),
        }
    }

    fn local_or_expression(&mut self) -> Parsed<StmtKind<'a>> {
        if self.at_function_header(0)
            || matches!(self.kind(), Ident | Primitive(_) | Void) && self.at_function_header(1)
        {
            let error = Diagnostic::new(codes::EXPECTED_TOKEN, self.span(), "expected a statement, found a function");
            return Err(match self.word(0) {
                "using" => self.report(error.with_hint("there is no `using`: call `Dispose()` in a `finally`")),
                _ => self.report(error.with_hint(hints::LOCAL_FUNCTION)),
            });
        }
        let declared =
            self.declaration_start(|parser| matches!(parser.kind(), Eq | Semicolon | Comma) || parser.at_arm_end())?;
        if let Some((ty, name)) = declared {
            Ok(StmtKind::Local { is_const: false, variables: self.variables(ty, name)? })
        } else if self.kind().can_start_expression() {
            self.boxed_expr().map(StmtKind::Expr)
        } else {
            Err(self.unexpected(codes::STRAY_AMONG_STATEMENTS, self.span(), "a statement"))
        }
    }

    /// Consumes a type and a name if `goes_on` accepts what follows, or if they could not begin an expression.
    fn declaration_start(&mut self, goes_on: impl FnOnce(&Self) -> bool) -> Parsed<Option<(Type<'a>, ast::Ident<'a>)>> {
        if matches!(self.kind(), Primitive(_) | Void) && self.peek(1) != Dot {
            return Ok(Some((self.ty()?, self.ident()?)));
        }
        Ok(self.attempt(|parser| {
            let (ty, name) = (parser.ty()?, parser.ident()?);
            let is_plain = matches!(ty.kind, TypeKind::Named { args: [], .. } | TypeKind::Array { .. });
            let is_certain = is_plain && name.name != "with" && parser.text_of(parser.at - 2) != "await";
            require(goes_on(parser) || is_certain && !matches!(parser.kind(), Dot | OpenParen))?;
            Ok((ty, name))
        }))
    }

    /// The expression in parentheses after a keyword. A placeholder stands for one that failed.
    fn condition(&mut self) -> Parsed<Expr<'a>> {
        let span = self.span();
        Ok(self.header(Self::expr)?.unwrap_or(Expr { kind: ExprKind::Null, span }))
    }

    fn boxed_condition(&mut self) -> Parsed<&'a Expr<'a>> {
        self.condition().map(|condition| self.alloc(condition))
    }

    fn if_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let mut arms = List::new();
        let otherwise = loop {
            self.bump();
            arms.push(IfArm { condition: self.condition()?, body: self.nested(Nesting::Statement, Self::statement)? });
            if !self.eat(Else) {
                break None;
            }
            if !self.is(If) {
                break Some(self.body()?);
            }
        };
        Ok(StmtKind::If { arms: self.alloc_list(&arms), otherwise })
    }

    fn loop_statement(&mut self) -> Parsed<StmtKind<'a>> {
        self.bump();
        let head = self.header(Self::loop_head)?;
        let body = self.body()?;
        Ok(head.map_or(StmtKind::Empty, |head| StmtKind::Loop { head: self.alloc(head), body }))
    }

    fn loop_head(&mut self) -> Parsed<LoopHead<'a>> {
        let Some((ty, name)) = self.declaration_start(|parser| matches!(parser.kind(), Eq | In))? else {
            return self.expr().map(LoopHead::While);
        };
        let is_each = self.eat(In);
        if !is_each && !self.eat(Eq) {
            return Err(self.expected("`=` or `in`"));
        }
        let start = self.boxed_expr()?;
        if !is_each && self.eat(Semicolon) {
            let condition = self.boxed_expr()?;
            if !self.eat(Comma) {
                self.expect(Semicolon)?;
            }
            return Ok(LoopHead::For { ty, name, start, condition, step: self.boxed_expr()? });
        }
        Ok(match start.kind {
            ExprKind::Range(range) => LoopHead::Range { ty, name, range },
            _ if is_each => LoopHead::Each { ty, name, source: start },
            _ => LoopHead::Endless { ty, name, start },
        })
    }

    fn do_statement(&mut self) -> Parsed<StmtKind<'a>> {
        self.bump();
        let body = self.body()?;
        self.expect(Loop)?;
        let condition = self.boxed_condition()?;
        if !self.at_arm_end() {
            self.semicolon()?;
        }
        Ok(StmtKind::DoLoop { body, condition })
    }

    fn switch_statement(&mut self) -> Parsed<StmtKind<'a>> {
        self.bump();
        let subject = self.boxed_condition()?;
        let arms = self.bracketed(OpenBrace, Nesting::Arms, |parser| {
            let mut arms = List::new();
            while !matches!(parser.kind(), CloseBrace | End) {
                // With `case` labels every arm would be wrong, so one error stands for the whole switch.
                if parser.word(0) == "case" && parser.peek(1) != FatArrow && parser.peek(1) != Dot {
                    return Err(parser.unexpected(codes::EXPECTED_TOKEN, parser.span(), "a pattern"));
                }
                arms.extend(parser.recovering(Comma, Self::statement_arm));
            }
            Ok(parser.alloc_list(&arms))
        })?;
        Ok(StmtKind::Switch { subject, arms })
    }

    fn statement_arm(&mut self) -> Parsed<Arm<'a, Stmt<'a>>> {
        let context = Context { in_arm_body: true, ..Context::default() };
        let arm = self.arm(|parser| parser.in_context(context, Self::statement))?;
        self.eat(Comma);
        Ok(arm)
    }

    fn try_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let keyword = self.bump();
        let body = self.boxed_block()?;
        let mut catches = List::new();
        while self.is(Catch) {
            let keyword = self.bump();
            let caught = if self.is(OpenParen) {
                self.header(|parser| Ok((parser.boxed_type()?, parser.optional_ident())))?
            } else {
                None
            };
            let (ty, name) = caught.unzip();
            catches.push(ast::Catch { keyword, ty, name: name.flatten(), body: self.block()? });
        }
        let finally = self.after(Finally, Self::boxed_block)?;
        if catches.is_empty() && finally.is_none() {
            self.report(Diagnostic::new(codes::TRY_WITHOUT_CLAUSE, keyword, "a `try` needs a `catch` or a `finally`"));
        }
        Ok(StmtKind::Try { body, catches: self.alloc_list(&catches), finally })
    }

    fn static_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let is_if = self.peek(1) == If;
        self.bump_many(2);
        if is_if {
            let (condition, then) = (self.boxed_condition()?, self.body()?);
            return Ok(StmtKind::StaticIf { condition, then, otherwise: self.after(Else, Self::body)? });
        }
        let (field_type, variable, source) = self.parenthesized(|parser| {
            let over_fields = parser.peek(1) == Ident && parser.eat_word("field");
            let field_type = if over_fields { Some(parser.ident()?) } else { None };
            let variable = parser.ident()?;
            parser.expect(In)?;
            Ok((field_type, variable, parser.ident()?))
        })?;
        let field_type = field_type.map(|name| self.alloc(name));
        Ok(StmtKind::StaticLoop {
            field_type,
            variable: self.alloc(variable),
            source: self.alloc(source),
            body: self.body()?,
        })
    }
}
