//! `checked`, tuples, records, rectangular arrays, declared operators and extensions.

use super::Generator;
use super::numbers::is_integer;
use crate::tree::{Binary, Carrier, Node, Op, Type};

impl Generator {
    pub(super) fn checked(&mut self, ty: &Type) -> Option<Node> {
        (is_integer(ty) || (*ty == Type::Parameter && self.is_numeric(ty))).then_some(())?;
        if self.chance(30) {
            let source = self.number_type();
            return Some(Node::new(Op::Checked(None), ty.clone(), [self.expression(&source)]));
        }
        let op = self.pick(&[Binary::Add, Binary::Subtract, Binary::Multiply]);
        Some(Node::new(Op::Checked(Some(op)), ty.clone(), [self.expression(ty), self.expression(ty)]))
    }

    pub(super) fn carried(&mut self, ty: &Type) -> Option<Node> {
        (!matches!(ty, Type::Function(_))).then_some(())?;
        let bystander = self.type_argument();
        Some(Node::new(
            Op::Carried(self.pick(&Carrier::ALL)),
            ty.clone(),
            [self.expression(&bystander), self.expression(ty)],
        ))
    }

    pub(super) fn pairs_equal(&mut self, ty: &Type) -> Option<Node> {
        (*ty == Type::Bool).then_some(())?;
        let types = [self.integer_type(), if self.chance(50) { self.class_type() } else { Type::Str }];
        let left = types.each_ref().map(|ty| self.leaf(ty));
        let right = left.clone().map(|item| if self.chance(75) { item } else { self.expression(&item.ty) });
        Some(Node::new(Op::PairsEqual, Type::Bool, [left, right].concat()))
    }
}
