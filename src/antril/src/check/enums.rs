//! The text of enums, and what bitflag enums add: their operators, `declbits` and `allbits`.

use rustc_hash::FxHashSet;

use super::{Checker, constants};
use crate::model::{ConstantId, Definition, Member, Role, Ty, TypeId};
use crate::source::Span;
use crate::syntax::ast::{self, Ident};
use crate::tree::{Arm, BinaryOp, Conversion, Expr, ExprKind, Step, UnaryOp, Value};

impl<'a> Checker<'_, 'a> {
    /// What `ToString()` gives.
    pub(super) fn enum_text(&mut self, owner: TypeId, span: Span) -> Expr<'a> {
        let (model, text) = (self.model, self.model.known().str);
        let this = self.this_value(span);
        let number = self.enum_to_integer(this);
        let subject = self.new_local(None, number.ty);
        let member = |&id: &ConstantId| match constants::value_of(model, id)? {
            Value::Int(value) => Some((value, Expr::constant(Value::Str(model.constants[id].name), text, span))),
            _ => None,
        };
        let members: Vec<_> = model.types[owner].constants.iter().filter_map(member).collect();
        let arm = |&(value, body)| Arm {
            condition: Expr { kind: ExprKind::OneOf(subject, self.slice(&[value])), ty: Ty::BOOL, span },
            body,
        };
        let arms = self.slice(&members.iter().map(arm).collect::<Vec<_>>());
        let bits = self.read_local(subject, span);
        let otherwise = if model.types[owner].role == Role::Flags {
            let (values, names): (Vec<_>, Vec<_>) =
                members.iter().map(|&(value, name)| (Expr::constant(Value::Int(value), bits.ty, span), name)).unzip();
            let args = [bits, self.array_of(&values, bits.ty, span), self.array_of(&names, text, span)];
            self.helper(("Flags", "Text"), &[bits.ty], &args, span)
        } else {
            self.call_method(bits, Ident { name: "ToString", span }, &[])
        };
        self.sequence(
            &[Step::Let(subject, number)],
            Expr { kind: ExprKind::Choice(arms, self.alloc(otherwise)), ty: text, span },
        )
    }

    pub(super) fn flag_binary(&self, op: BinaryOp, left: Expr<'a>, right: Expr<'a>) -> Expr<'a> {
        let bits = self.primitive_binary(op, self.enum_to_integer(left), self.enum_to_integer(right));
        self.converted(Conversion::IntegerToEnum, bits, left.ty)
    }

    pub(super) fn flag_complement(&self, flags: Expr<'a>) -> Expr<'a> {
        self.converted(
            Conversion::IntegerToEnum,
            self.primitive_unary(UnaryOp::Not, self.enum_to_integer(flags)),
            flags.ty,
        )
    }

    pub(super) fn flag_operator(&self, symbol: &str, operands: &[Expr<'a>]) -> Expr<'a> {
        match BinaryOp::ALL.into_iter().find(|&op| super::operators::symbol(op) == symbol) {
            Some(op) => self.flag_binary(op, operands[0], operands[1]),
            None => self.flag_complement(operands[0]),
        }
    }

    /// `declbits` if `is_declared`, and otherwise `allbits`.
    pub(super) fn collective_bits(&self, is_declared: bool, span: Span) -> Expr<'a> {
        let model = self.model;
        let owner = self.enum_member.map(|id| &model.types[model.constants[id].owner]);
        let Some(def) = owner.filter(|def| def.role == Role::Flags) else {
            return self.fail(
                1019,
                span,
                "'declbits' and 'allbits' stand only in the value of a bitflag enum's member",
            );
        };
        // The members that are made from either word would otherwise wait for each other.
        let plain = def.constants.iter().filter(|&&id| !self.is_collective(id, &mut FxHashSet::default()));
        let values = plain
            .filter_map(|&id| if let Value::Int(value) = constants::value_of(model, id)? { Some(value) } else { None });
        let bits = if is_declared { values.fold(0, |all, value| all | value) } else { -1 };
        Expr::constant(Value::Int(bits).cast(def.underlying, model.arena), Ty::primitive(def.underlying), span)
    }

    fn is_collective(&self, id: ConstantId, seen: &mut FxHashSet<ConstantId>) -> bool {
        let (model, mut pending) = (self.model, vec![id]);
        let members = &model.types[model.constants[id].owner].members;
        while let Some(id) = pending.pop() {
            let mut parts = match model.constants[id].definition {
                _ if !seen.insert(id) => continue,
                Definition::Written(syntax) => vec![syntax],
                Definition::Counted(anchor, _) => {
                    pending.extend(anchor);
                    continue;
                }
            };
            while let Some(part) = parts.pop() {
                use ast::ExprKind as Syntax;
                match part.kind {
                    Syntax::DeclBits | Syntax::AllBits => return true,
                    Syntax::Name { name, .. } | Syntax::Member(&ast::MemberAccess { name: Ident { name, .. }, .. }) => {
                        pending.extend(
                            members
                                .get(name)
                                .and_then(|it| if let Member::Constant(id) = it { Some(*id) } else { None }),
                        );
                    }
                    Syntax::Paren(operand) | Syntax::Unary { operand, .. } | Syntax::Cast { operand, .. } => {
                        parts.push(operand)
                    }
                    Syntax::Binary { first, rest } => {
                        parts.extend(rest.iter().map(|step| &step.operand).chain([first]))
                    }
                    _ => {}
                }
            }
        }
        false
    }
}
