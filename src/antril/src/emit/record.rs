//! What one [part](crate::parts) tells the others, in a form that can be stored. Its numbers are those of the model, so it
//! holds only for the same declarations.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::model::{Model, Primitive, Ty, TyKind, TypeId};

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    /// The positions of the files whose bodies or line numbers the part depends on.
    pub consulted: Vec<usize>,
    /// The symbols that it exports to C.
    pub exports: Vec<String>,
    /// All that the part which starts the program needs of it.
    pub reach: FileReach,
    /// All that the library's part needs of it.
    pub requests: BTreeSet<Request>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct FileReach {
    /// For each function that is not generic.
    pub(super) uses: Vec<(u32, Vec<Use>)>,
    /// The types whose static initializers take code.
    pub(super) initialized: Vec<u32>,
}

/// One step of [`super::reach`].
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Use {
    Function(u32),
    Statics(u32),
    Slot(u32),
    Requirement(String, usize),
    Objects(u32),
    Operations(u32),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Request {
    /// With these type arguments; if absent, the descriptors of these types.
    pub(super) function: Option<u32>,
    pub(super) types: Vec<LibraryType>,
}

/// A type that the library can spell by itself.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum LibraryType {
    Primitive(usize),
    Named(u32, Vec<LibraryType>),
    Array(Box<LibraryType>),
    Nullable(Box<LibraryType>),
}

impl LibraryType {
    pub(super) fn of_all(model: &Model<'_>, types: &[Ty<'_>]) -> Option<Vec<Self>> {
        types.iter().map(|&ty| Self::of(model, ty)).collect()
    }

    fn of(model: &Model<'_>, ty: Ty<'_>) -> Option<Self> {
        Some(match ty.kind() {
            TyKind::Primitive(primitive) => Self::Primitive(primitive as usize),
            TyKind::Named(id, args) if model.is_library(model.types[id].span.file) => {
                Self::Named(id.0, Self::of_all(model, args)?)
            }
            TyKind::Array(element) => Self::Array(Self::of(model, element)?.into()),
            TyKind::Nullable(inner) => Self::Nullable(Self::of(model, inner)?.into()),
            _ => return None,
        })
    }

    pub(super) fn ty<'a>(&self, model: &Model<'a>) -> Ty<'a> {
        match self {
            &Self::Primitive(number) => Ty::primitive(Primitive::ALL[number]),
            Self::Named(id, args) => model.tys.named(TypeId(*id), model.tys.list(args.iter().map(|it| it.ty(model)))),
            Self::Array(element) => model.tys.array(element.ty(model)),
            Self::Nullable(inner) => model.tys.nullable(inner.ty(model)),
        }
    }
}
