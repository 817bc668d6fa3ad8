//! What the checks of [moves](super::moves) and of [loans](super::loans) ask about the places of a verified function.

use std::fmt::Display;
use std::sync::Arc;

use super::{Fault, Verifier};
use crate::{BlockId, Function, Layout, Place, PointerKind, Projection, Type};

/// A block, and the index of a statement in it.
pub(super) type Point = (BlockId, usize);
pub(super) type Findings = Vec<(Point, Fault)>;

pub(super) struct Subject<'a> {
    verifier: &'a Verifier<'a>,
    pub function: &'a Function,
    /// A type parameter is taken for a number. What it really is shows in each instance.
    stand_ins: Vec<Type>,
}

/// One projection of a place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    Field,
    Index,
    Through(PointerKind, Type),
}

impl Step {
    /// Whether the place before it owns the place after it.
    pub fn stays_owned(self) -> bool {
        matches!(self, Self::Field | Self::Index | Self::Through(PointerKind::Box, _))
    }
}

impl<'a> Subject<'a> {
    pub fn new(verifier: &'a Verifier<'a>, function: &'a Function) -> Self {
        Self { verifier, function, stand_ins: vec![Type::U8; function.generics.len()] }
    }

    pub fn module(&self) -> &'a crate::Module {
        self.verifier.module
    }

    /// One that has none is refused when it is laid out.
    pub fn layout(&self, ty: Type) -> Arc<Layout> {
        self.verifier.layouts.of(ty.substitute(&self.stand_ins)).unwrap_or_default()
    }

    pub fn type_of(&self, place: &Place) -> Type {
        self.module().place_type(self.function, place).expect("it is verified")
    }

    pub fn type_name(&self, ty: Type) -> impl Display {
        self.verifier.scope(&self.function.generics).name(ty)
    }

    pub fn steps(&self, place: &Place) -> Vec<Step> {
        let mut ty = self.module().base_type(self.function, &place.base).expect("it is verified");
        let step = |&projection: &Projection| {
            let inner = self.module().projected_type(ty, projection).expect("it is verified");
            match (projection, std::mem::replace(&mut ty, inner).as_pointer()) {
                (Projection::Deref, Some((kind, target))) => Step::Through(kind, target),
                (Projection::Index(_), _) => Step::Index,
                _ => Step::Field,
            }
        };
        place.projections.iter().map(step).collect()
    }

    /// How a message names the variable that a place starts at. The text may give a local another number.
    pub fn name(&self, place: &Place) -> String {
        match place.base_local().and_then(|local| self.function.locals[local].name.as_ref()) {
            Some(name) => format!("`{name}`"),
            None => format!("this `{}`", self.type_name(self.type_of(place))),
        }
    }
}
