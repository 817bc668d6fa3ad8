//! The types of places and operands. Each function answers `None` for what is ill-typed.

use crate::{Function, Module, Operand, Place, PlaceBase, Projection, Type, TypeKind};

impl Module {
    pub fn field_type(&self, owner: Type, index: u32) -> Option<Type> {
        let (id, arguments) = owner.as_struct()?;
        Some(self.structs.get(id)?.fields.get(index as usize)?.ty.substitute(arguments))
    }

    pub fn field_types(&self, owner: Type) -> impl DoubleEndedIterator<Item = Type> {
        owner
            .as_struct()
            .into_iter()
            .flat_map(|(id, arguments)| self.structs[id].fields.iter().map(move |field| field.ty.substitute(arguments)))
    }

    /// The `T` of a `[T]`, or of a struct that ends in one.
    pub fn element_type(&self, sequence: Type) -> Option<Type> {
        match self.field_types(sequence).next_back().unwrap_or(sequence).kind() {
            TypeKind::Array(element) => Some(element),
            _ => None,
        }
    }

    /// Whether the type is a `[u8]`, or a struct whose only field is one.
    pub fn is_bytes(&self, ty: Type) -> bool {
        self.element_type(ty) == Some(Type::U8) && self.field_types(ty).count() <= 1
    }

    pub fn base_type(&self, function: &Function, base: &PlaceBase) -> Option<Type> {
        match base {
            PlaceBase::Local(local) => Some(function.locals.get(*local)?.ty),
            PlaceBase::Global(id, arguments) => {
                let global = self.globals.get(*id)?;
                (global.generics.len() == arguments.len()).then(|| global.ty.substitute(arguments))
            }
        }
    }

    pub fn projected_type(&self, ty: Type, projection: Projection) -> Option<Type> {
        match (projection, ty.kind()) {
            (Projection::Deref, _) => ty.as_pointer().map(|(_, target)| target),
            (Projection::Field(index), _) => self.field_type(ty, index),
            (Projection::Index(_), TypeKind::Array(element) | TypeKind::InlineArray(element, _)) => Some(element),
            (Projection::Index(_), _) => None,
        }
    }

    pub fn place_type(&self, function: &Function, place: &Place) -> Option<Type> {
        let base = self.base_type(function, &place.base)?;
        place.projections.iter().try_fold(base, |ty, &projection| self.projected_type(ty, projection))
    }

    pub fn operand_type(&self, function: &Function, operand: &Operand) -> Option<Type> {
        match operand {
            Operand::Copy(place) | Operand::Move(place) => self.place_type(function, place),
            Operand::Constant(constant) => Some(constant.ty()),
        }
    }
}
