//! Where fields lie. Afterwards no value contains itself, and each instance field has its position.

use larva_ir::Table;

use super::Declarer;
use crate::model::{FieldId, Ty, TyKind, TypeId, TypeKind};

#[derive(Clone)]
enum Visit {
    Pending,
    Running,
    /// For each type parameter, whether the value holds one of that type in place.
    Done(Vec<bool>),
}

impl<'a> Declarer<'_, 'a> {
    pub(super) fn check_containment(&mut self, types: &[TypeId]) {
        let mut visits = Table::filled(Visit::Pending, self.model.types.len());
        for &id in types {
            if self.model.types[id].kind == TypeKind::Value {
                self.visit_value(id, &mut visits);
            }
        }
    }

    fn visit_value(&mut self, id: TypeId, visits: &mut Table<TypeId, Visit>) {
        if !matches!(visits[id], Visit::Pending) {
            return;
        }
        visits[id] = Visit::Running;
        let mut held = vec![false; self.model.types[id].generics.len()];
        for field in self.model.instance_fields(id).collect::<Vec<_>>() {
            if !self.can_embed(self.model.fields[field].ty, &mut held, visits) {
                let message = format!("the value '{}' contains itself", self.model.types[id].name);
                let hint = "a class is held by reference, so it may refer to itself";
                self.model.error_with_hint(1106, self.model.fields[field].span, message, hint);
                self.model.fields[field].ty = Ty::ERROR;
            }
        }
        visits[id] = Visit::Done(held);
    }

    /// Whether `ty` is free of the values being visited. Notes the type parameters that it holds in place.
    fn can_embed(&mut self, ty: Ty<'a>, held: &mut [bool], visits: &mut Table<TypeId, Visit>) -> bool {
        match ty.kind() {
            TyKind::Param(_, position) => {
                held[position as usize] = true;
                true
            }
            TyKind::Nullable(_) | TyKind::Inline { .. } => {
                ty.kind().parts().all(|part| self.can_embed(part, held, visits))
            }
            TyKind::Named(id, args) if self.model.types[id].kind == TypeKind::Value => {
                self.visit_value(id, visits);
                let Visit::Done(inner) = visits[id].clone() else { return false };
                args.iter().zip(inner).all(|(&arg, is_held)| !is_held || self.can_embed(arg, held, visits))
            }
            _ => true,
        }
    }

    /// The base class must have been numbered.
    pub(super) fn number_fields(&mut self, id: TypeId) {
        let model = &mut *self.model;
        let mut bases = model.types[id].ancestors.iter().filter_map(|&base| model.definition(base));
        let last_inherited = bases.find_map(|base| model.instance_fields(base).next_back());
        let first = last_inherited.map_or(0, |field| model.fields[field].position + 1);
        let own: Vec<FieldId> = model.instance_fields(id).collect();
        for (position, &field) in (first..).zip(&own) {
            model.fields[field].position = position;
        }

        let def = &model.types[id];
        let may_trail = |field| def.is_final && own.last() == Some(&field);
        for &field in &def.fields {
            let (ty, span) = (model.fields[field].ty, model.fields[field].span);
            if matches!(ty.kind(), TyKind::Trailing(_)) && !may_trail(field) {
                model.error(1097, span, "a trailing array is the last instance field of a final class");
                model.fields[field].ty = Ty::ERROR;
            }
        }
    }
}
