//! Joining and comparing strings, and interpolation.

use super::calls::Argument;
use super::{Checker, Expected};
use crate::model::{Ty, TyKind};
use crate::source::Span;
use crate::syntax::ast::{self, Ident, Piece};
use crate::tree::{Arm, Callee, Expr, ExprKind, Value};

impl<'a> Checker<'_, 'a> {
    /// Whether `+` joins these two.
    pub(super) fn is_concatenation(&self, left: Expr<'a>, right: Expr<'a>) -> bool {
        let text = self.model.known().str;
        let has_string = left.ty == text || right.ty == text || left.ty == right.ty && self.model.is_string(left.ty);
        let declared =
            || self.choose_operator(&self.declared_operators("+", &[left.ty, right.ty]), &[left, right], left.span);
        has_string && !left.is_error() && !right.is_error() && declared().is_none()
    }

    /// An operand of a concatenation as a string.
    pub(super) fn text_of(&mut self, value: Expr<'a>) -> Expr<'a> {
        let (model, span) = (self.model, value.span);
        let text = |text: String| Expr::constant(Value::Str(model.arena.alloc_str(&text)), model.known().str, span);
        if value.is_error() || model.is_string(value.ty) {
            return value;
        } else if value.ty.is_integer() || value.ty == Ty::BOOL {
            match self.evaluate(&value) {
                Ok(Value::Int(number)) => return text(number.to_string()),
                Ok(Value::Bool(truth)) => return text(truth.to_string()),
                _ => {}
            }
        }
        let methods = model.find_methods(value.ty, "ToString");
        if methods.iter().any(|method| model.functions[method.function].params.is_empty()) {
            let call = self.call_method(value, Ident { name: "ToString", span }, &[]);
            return self.coerce(call, model.known().str);
        }
        let hint = match value.ty.kind() {
            TyKind::Nullable(_) => "open it first: 'x is T y', or 'x ?? fallback'",
            TyKind::Param(..) => "constrain it with 'IToString', or cast it to 'any'",
            TyKind::Named(..) => "give the value a public 'ToString() : str'",
            _ => "only what has a 'ToString()' can",
        };
        self.fail_with_hint(2097, span, format!("'{}' cannot be joined to a string", self.show(value.ty)), hint)
    }

    /// Joins strings. If they are not all of one kind, the result is a `str`.
    pub(super) fn concatenate(&mut self, pieces: &[Expr<'a>], span: Span) -> Expr<'a> {
        if pieces.iter().any(Expr::is_error) {
            return Expr::error(span);
        }
        let ty =
            if pieces.iter().all(|piece| piece.ty == pieces[0].ty) { pieces[0].ty } else { self.model.known().str };
        let mut kept = Vec::new();
        for &piece in pieces.iter().filter(|piece| !matches!(piece.kind, ExprKind::Constant(Value::Str(""), _))) {
            kept.push(if piece.ty == ty {
                piece
            } else {
                self.call_method(piece, Ident { name: "ToString", span }, &[])
            });
        }
        let joined = Expr { kind: ExprKind::Concat(self.slice(&kept)), ty, span };
        self.evaluate(&joined).map_or(joined, |value| Expr::constant(value, ty, span))
    }

    /// Typed like the chain `"text" + hole + "text" + ...`.
    pub(super) fn interpolation(&mut self, syntax: &[Piece<'a>], expected: Expected<'a>, span: Span) -> Expr<'a> {
        let text = self.model.known().str;
        let constant = |contents| Expr::constant(Value::Str(contents), text, span);
        let (mut pieces, mut hint) = (vec![constant("")], expected);
        for piece in syntax {
            let (value, width, format) = match *piece {
                Piece::Hole { value, width, format } => (value, width, format),
                Piece::Text(contents) => {
                    pieces.push(constant(contents));
                    continue;
                }
            };
            let mut piece = self.expression(value, hint.filter(|_| width.is_none() && format.is_none()));
            if let Some(format) = format {
                piece = self.call_method(
                    piece,
                    Ident { name: "ToString", span: value.span },
                    &[Argument::Checked(constant(format))],
                );
            }
            piece = self.text_of(piece);
            pieces.push(width.map_or(piece, |width| self.pad(piece, width)));
            hint = expected.or(Some(text));
        }
        self.concatenate(&pieces, span)
    }

    fn pad(&mut self, text: Expr<'a>, syntax: &ast::Expr<'a>) -> Expr<'a> {
        let width = self.expression(syntax, Some(Ty::I32));
        let (name, width) = match width.flexible_integer().filter(|_| width.is_literal()) {
            Some(negative @ -0x7FFF_FFFF..0) => {
                ("PadRight", Expr::constant(Value::Int(-negative), Ty::I32, width.span))
            }
            _ => ("PadLeft", self.coerce(width, Ty::I32)),
        };
        self.call_method(text, Ident { name, span: syntax.span }, &[Argument::Checked(width)])
    }

    /// Whether two strings of one kind, either of which may be nullable, have the same contents.
    pub(super) fn strings_equal(&mut self, left: Expr<'a>, right: Expr<'a>, span: Span) -> Expr<'a> {
        let model = self.model;
        if let (ExprKind::Constant(left, _), ExprKind::Constant(right, _)) = (left.kind, right.kind) {
            return Expr::boolean(left == right, span);
        }
        let equals = Callee::Direct(model.system_method(model.known().string, "Equals", 1), left.ty.non_null().args());
        self.nullable_equality(left, right, span, |this, left, right| {
            this.call_node(equals, Some(left), &[right], Ty::BOOL, span)
        })
    }

    /// Null equals only null, and `compare` gets what is not.
    pub(super) fn nullable_equality(
        &mut self,
        left: Expr<'a>,
        right: Expr<'a>,
        span: Span,
        compare: impl FnOnce(&mut Self, Expr<'a>, Expr<'a>) -> Expr<'a>,
    ) -> Expr<'a> {
        if left.ty.as_nullable().or(right.ty.as_nullable()).is_none() {
            return compare(self, left, right);
        }
        let mut steps = Vec::new();
        let (left, right) = (self.remember(left, &mut steps), self.remember(right, &mut steps));
        let arms = self.slice(&[
            Arm { condition: self.is_null(left), body: self.is_null(right) },
            Arm { condition: self.is_null(right), body: Expr::boolean(false, span) },
        ]);
        let contents = compare(self, self.unwrap(left), self.unwrap(right));
        self.sequence(&steps, Expr { kind: ExprKind::Choice(arms, self.alloc(contents)), ty: Ty::BOOL, span })
    }

    /// The trailing array of a string.
    pub(super) fn string_units(&self, string: Expr<'a>) -> Option<Expr<'a>> {
        let units =
            self.model.instance_fields(self.model.known().string).next().filter(|_| self.model.is_string(string.ty))?;
        Some(self.field(Some(string), units, string.ty, string.span))
    }
}
