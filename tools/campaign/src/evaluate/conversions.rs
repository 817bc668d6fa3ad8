//! Casts, boxing and type tests.

use super::{Evaluator, Exit, Outcome, Value, arithmetic};
use crate::tree::{Kind, Type};

impl Evaluator<'_> {
    /// The types are concrete.
    pub(super) fn convert(&mut self, value: Value, from: &Type, to: &Type) -> Outcome {
        match (from, to) {
            (Type::Number(_), Type::Number(target)) => arithmetic::convert(&value, *target),
            (_, Type::Optional(inner)) if !matches!(from, Type::Optional(_)) => self.convert(value, from, inner),
            _ if self.is_unboxed(from) && !self.is_unboxed(to) => Ok(self.allocate(from.clone(), value)),
            _ => self.test(value, to).ok_or_else(|| Exit::Panic("null reference".into())),
        }
    }

    /// The value as a `ty`, if it is one. It is an object, or an optional `ty`.
    pub(super) fn test(&self, value: Value, ty: &Type) -> Option<Value> {
        match value {
            Value::Null | Value::LibraryError => None,
            Value::Object(cell) => {
                let cell = &self.cells[cell];
                let conforms =
                    cell.ty.name().zip(ty.name()).is_some_and(|(own, it)| own != it && self.program.conforms(own, it));
                let is_match = conforms || cell.ty == *ty || *ty == Type::Any;
                is_match.then(|| if self.is_unboxed(ty) { cell.contents.clone() } else { value })
            }
            _ => Some(value),
        }
    }

    pub(super) fn is_unboxed(&self, ty: &Type) -> bool {
        matches!(ty, Type::Bool | Type::Number(_)) || self.program.kind(ty) == Some(Kind::Value)
    }
}
