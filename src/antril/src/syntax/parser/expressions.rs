//! Operators, by precedence climbing. Operators of one level are gathered in a loop, never by recursion.

use super::nesting::{Chain, Nesting};
use super::{List, Parsed, Parser};
use crate::source::Span;
use crate::syntax::ast::{
    BinaryOp, BinaryStep, ConditionalArm, Expr, ExprKind, FloatLiteral, IntLiteral, MemberAccess, MemberOp, Range,
    Type, TypeKind, UnaryOp,
};
use crate::syntax::token::TokenKind::*;

/// The language's levels of precedence; a higher one binds more tightly.
type Level = u8;
const COALESCE: Level = 30;
const RELATION: Level = 100;
const SWITCH: Level = 105;
const RANGE: Level = 110;
pub(super) const SHIFT: Level = 120;

impl<'a> Parser<'a, '_> {
    pub(super) fn expr(&mut self) -> Parsed<Expr<'a>> {
        let target = self.conditional()?;
        let Some((op, tokens)) = self.assignment_operator() else { return Ok(target) };
        let op_span = self.bump_many(tokens);
        let value = self.nested(Nesting::Assignment, Self::boxed_expr)?;
        Ok(self.node(target.span, ExprKind::Assign { op, op_span, target: self.alloc(target), value }))
    }

    pub(super) fn boxed_expr(&mut self) -> Parsed<&'a Expr<'a>> {
        self.expr().map(|expr| self.alloc(expr))
    }

    /// The expression that began at `start` and ended with the last token consumed.
    pub(super) fn node(&self, start: Span, kind: ExprKind<'a>) -> Expr<'a> {
        Expr { kind, span: self.span_from(start) }
    }

    /// The operator at the cursor, and how many tokens spell it.
    fn assignment_operator(&self) -> Option<(Option<BinaryOp>, usize)> {
        let op = match self.kind() {
            Eq => return Some((None, 1)),
            Gt if self.peek(1) == GtEq && self.touches(1) => return Some((Some(BinaryOp::Shr), 2)),
            PlusEq => BinaryOp::Add,
            MinusEq => BinaryOp::Sub,
            StarEq => BinaryOp::Mul,
            SlashEq => BinaryOp::Div,
            PercentEq => BinaryOp::Rem,
            AmpEq => BinaryOp::BitAnd,
            PipeEq => BinaryOp::BitOr,
            CaretEq => BinaryOp::BitXor,
            ShlEq => BinaryOp::Shl,
            _ => return None,
        };
        Some((Some(op), 1))
    }

    fn conditional(&mut self) -> Parsed<Expr<'a>> {
        let mut last = self.binary(COALESCE)?;
        if !self.is(Question) {
            return Ok(last);
        }
        let start = last.span;
        let mut arms = List::new();
        while self.eat(Question) {
            arms.push(ConditionalArm { condition: last, value: self.nested(Nesting::Conditional, Self::expr)? });
            self.expect(Colon)?;
            last = self.binary(COALESCE)?;
        }
        Ok(self.node(start, ExprKind::Conditional { arms: self.alloc_list(&arms), otherwise: self.alloc(last) }))
    }

    fn binary_operator(&self) -> Option<(BinaryOp, Level)> {
        Some(match self.kind() {
            Star => (BinaryOp::Mul, 140),
            Slash => (BinaryOp::Div, 140),
            Percent => (BinaryOp::Rem, 140),
            Plus => (BinaryOp::Add, 130),
            Minus => (BinaryOp::Sub, 130),
            Shl => (BinaryOp::Shl, SHIFT),
            Gt if self.peek(1) == Gt && self.touches(1) => (BinaryOp::Shr, SHIFT),
            Gt if self.assignment_operator().is_some() => return None,
            Gt => (BinaryOp::Gt, RELATION),
            GtEq => (BinaryOp::Ge, RELATION),
            Lt => (BinaryOp::Lt, RELATION),
            LtEq => (BinaryOp::Le, RELATION),
            EqEq => (BinaryOp::Eq, 90),
            BangEq => (BinaryOp::Ne, 90),
            Amp => (BinaryOp::BitAnd, 80),
            Caret => (BinaryOp::BitXor, 70),
            Pipe => (BinaryOp::BitOr, 60),
            AmpAmp => (BinaryOp::And, 50),
            PipePipe => (BinaryOp::Or, 40),
            _ => return None,
        })
    }

    /// An expression whose operators are all of level `lowest` or above.
    pub(super) fn binary(&mut self, lowest: Level) -> Parsed<Expr<'a>> {
        self.chained(|parser, chain| {
            let mut left = parser.unary()?;
            loop {
                let kind = match parser.binary_operator() {
                    Some((_, level)) if level >= lowest => parser.binary_run(left, level)?,
                    None if let Some(kind) = parser.other_operator(left, lowest, chain)? => kind,
                    _ => return Ok(left),
                };
                left = parser.node(left.span, kind);
            }
        })
    }

    fn binary_run(&mut self, first: Expr<'a>, level: Level) -> Parsed<ExprKind<'a>> {
        let mut rest = List::new();
        while let Some((op, _)) = self.binary_operator().filter(|&(_, next)| next == level) {
            let op_span = self.bump_many(if op == BinaryOp::Shr { 2 } else { 1 });
            rest.push(BinaryStep { op, op_span, operand: self.binary(level + 1)? });
        }
        Ok(ExprKind::Binary { first: self.alloc(first), rest: self.alloc_list(&rest) })
    }

    /// Applies `??`, `is`, `as`, `switch` or a range operator to `left`, if one of level `lowest` or above is next.
    fn other_operator(&mut self, left: Expr<'a>, lowest: Level, chain: &mut Chain) -> Parsed<Option<ExprKind<'a>>> {
        let operator = self.kind();
        let level = match operator {
            QuestionQuestion => COALESCE,
            Is | As => RELATION,
            Switch if self.peek(1) == OpenBrace => SWITCH,
            DotDot | DotDotEq => RANGE,
            _ => return Ok(None),
        };
        if level < lowest {
            return Ok(None);
        }
        self.link(chain)?;
        self.bump();
        let operand = self.alloc(left);
        Ok(Some(match operator {
            Is => ExprKind::Is { operand, pattern: self.pattern().map(|pattern| self.alloc(pattern))? },
            As => ExprKind::As { operand, ty: self.boxed_type()? },
            Switch => {
                let arms = self.bracketed(OpenBrace, Nesting::Arms, |parser| {
                    if parser.is(CloseBrace) {
                        return Err(parser.expected("an arm"));
                    }
                    parser.loose_list_until(CloseBrace, |parser| parser.arm(Self::expr))
                })?;
                ExprKind::Switch { subject: operand, arms }
            }
            QuestionQuestion => {
                let rest = self.separated(QuestionQuestion, |parser| parser.binary(COALESCE + 1))?;
                ExprKind::Coalesce(self.alloc_list(&[&[left], rest].concat()))
            }
            _ => {
                let end = self.binary(RANGE + 1)?;
                ExprKind::Range(self.alloc(Range { start: left, end, is_inclusive: operator == DotDotEq }))
            }
        }))
    }

    fn unary(&mut self) -> Parsed<Expr<'a>> {
        let start = self.span();
        let (op, tokens) = match self.kind() {
            Plus => {
                self.bump();
                return self.nested(Nesting::Prefix, Self::unary);
            }
            Minus => (UnaryOp::Negate, 1),
            Bang => (UnaryOp::Not, 1),
            Tilde => (UnaryOp::Complement, 1),
            PlusPlus => (UnaryOp::PreIncrement, 1),
            MinusMinus => (UnaryOp::PreDecrement, 1),
            Star => (UnaryOp::Deref, 1),
            Amp if self.word(1) == "mut" && (self.operand_starts(2) || matches!(self.peek(2), Star | OpenBracket)) => {
                (UnaryOp::AddressOfMut, 2)
            }
            Amp => (UnaryOp::AddressOf, 1),
            Ident | OpenParen if self.at_lambda() => return self.lambda(),
            Ident if self.at_await() => (UnaryOp::Await, 1),
            OpenParen if let Some(ty) = self.cast_type() => {
                let operand = self.nested(Nesting::Cast, Self::unary)?;
                return Ok(self.node(start, ExprKind::Cast { ty, operand: self.alloc(operand) }));
            }
            _ => return self.postfix(),
        };
        self.bump_many(tokens);
        let negates_number = op == UnaryOp::Negate && self.is(Number);
        let operand = self.nested(Nesting::Prefix, Self::unary)?;
        let kind = match operand.kind {
            ExprKind::Int(literal) if negates_number => ExprKind::Int(self.alloc(negated(*literal))),
            ExprKind::Float(FloatLiteral { digits, as_f32, as_f64, suffix }) if negates_number => {
                ExprKind::Float(FloatLiteral { digits, as_f32: -as_f32, as_f64: -as_f64, suffix })
            }
            _ => ExprKind::Unary { op, operand: self.alloc(operand) },
        };
        Ok(self.node(start, kind))
    }

    pub(super) fn at_await(&self) -> bool {
        self.word(0) == "await" && self.operand_starts(1)
    }

    /// Whether the token `ahead` tokens on begins an operand and cannot continue an expression or a pattern.
    pub(super) fn operand_starts(&self, ahead: usize) -> bool {
        match self.word(ahead) {
            "with" => self.peek(ahead + 1) != OpenBrace,
            "and" | "or" | "when" => !self.context.in_pattern,
            _ => self.peek(ahead).only_starts_operand(),
        }
    }

    /// Consumes `(T)` if it is a cast.
    pub(super) fn cast_type(&mut self) -> Option<&'a Type<'a>> {
        let past = self.past_group(0)?;
        let is_certain = matches!(self.peek(1), Primitive(_)) || self.operand_starts(past);
        if !is_certain && self.peek(past - 2) != Star && self.word(1) != "func" {
            return None;
        }
        self.attempt(|parser| {
            let ty = parser.parenthesized(Self::boxed_type)?;
            let is_pointer = matches!(ty.kind, TypeKind::Pointer(_) | TypeKind::Function { is_pointer: true, .. });
            super::require(is_certain || is_pointer).and(Ok(ty))
        })
    }

    fn postfix(&mut self) -> Parsed<Expr<'a>> {
        self.chained(|parser, chain| {
            let mut expr = parser.primary()?;
            while parser.at_postfix() {
                // `.Name(arguments)` is one link.
                if !(parser.is(OpenParen) && matches!(expr.kind, ExprKind::Member(_))) {
                    parser.link(chain)?;
                }
                let kind = parser.postfix_operator(expr)?;
                expr = parser.node(expr.span, kind);
            }
            Ok(expr)
        })
    }

    fn at_postfix(&self) -> bool {
        match self.kind() {
            OpenParen | OpenBracket | Dot | QuestionDot | Arrow => true,
            // Before an operand it is an error either way; at the end of a line, a `;` is what is missing.
            PlusPlus | MinusMinus => !self.operand_starts(1) || self.line_ends_after(self.at),
            Ident => self.peek(1) == OpenBrace && self.word(0) == "with",
            _ => false,
        }
    }

    fn postfix_operator(&mut self, target: Expr<'a>) -> Parsed<ExprKind<'a>> {
        let operator = self.kind();
        let member_op = match operator {
            OpenParen => return Ok(ExprKind::Call { callee: self.alloc(target), args: self.arguments()? }),
            OpenBracket => return Ok(ExprKind::Index { target: self.alloc(target), indices: self.indices()? }),
            PlusPlus | MinusMinus => {
                self.bump();
                let op = if operator == PlusPlus { UnaryOp::PostIncrement } else { UnaryOp::PostDecrement };
                return Ok(ExprKind::Unary { op, operand: self.alloc(target) });
            }
            Dot => MemberOp::Dot,
            QuestionDot => MemberOp::NullSafe,
            Arrow => MemberOp::Arrow,
            _ => return self.with_fields(target),
        };
        self.bump();
        let name = self.ident()?;
        let type_args = if member_op == MemberOp::Arrow { &[] } else { self.type_args_in_expression() };
        Ok(ExprKind::Member(self.alloc(MemberAccess { target, op: member_op, name, type_args })))
    }

    fn with_fields(&mut self, target: Expr<'a>) -> Parsed<ExprKind<'a>> {
        self.bump();
        let field = |parser: &mut Self| Ok((parser.ident()?, parser.expect(Eq).and_then(|_| parser.expr())?));
        let fields = self.bracketed(OpenBrace, Nesting::Items, |parser| parser.loose_list_until(CloseBrace, field))?;
        Ok(ExprKind::With { target: self.alloc(target), fields })
    }

    pub(super) fn arguments(&mut self) -> Parsed<&'a [Expr<'a>]> {
        self.bracketed(OpenParen, Nesting::Arguments, |parser| parser.list_until(CloseParen, Self::expr))
    }

    pub(super) fn indices(&mut self) -> Parsed<&'a [Expr<'a>]> {
        self.bracketed(OpenBracket, Nesting::Items, |parser| parser.separated(Comma, Self::expr))
    }
}

/// There is no negative integer zero.
fn negated(literal: IntLiteral) -> IntLiteral {
    if literal.magnitude == Some(0) {
        return literal;
    }
    IntLiteral { is_negative: true, as_f32: -literal.as_f32, as_f64: -literal.as_f64, ..literal }
}
