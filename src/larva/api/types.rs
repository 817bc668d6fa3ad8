//! Types, as the builders take them.

use larva_ir::{self as ir, Primitive};

/// The type of a value. One that comes from a [`ModuleBuilder`](super::ModuleBuilder) belongs to that module.
///
/// The type of a class, an interface or an array is that of a handle to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(pub(super) ir::Type);

macro_rules! primitives {
    ($($constant:ident = $variant:ident),*) => {
        $(
            #[doc = concat!("The primitive `", stringify!($constant), "`.")]
            pub const $constant: Type = Type(ir::Type::primitive(Primitive::$variant));
        )*
    };
}

impl Type {
    /// The result of a function that has none.
    pub const UNIT: Type = Type(ir::Type::UNIT);
    primitives!(BOOL = Bool, F32 = F32, F64 = F64);
    primitives!(I8 = I8, I16 = I16, I32 = I32, I64 = I64, U8 = U8, U16 = U16, U32 = U32, U64 = U64);

    /// This type or null.
    #[must_use]
    pub fn optional(self) -> Type {
        Type(ir::Type::optional(self.0))
    }

    /// An array with elements of this type.
    #[must_use]
    pub fn array(self) -> Type {
        Type(ir::Type::handle(ir::Type::array(self.0)))
    }

    /// The struct that this is, or is a handle to.
    pub(super) fn structure(self) -> Option<ir::StructId> {
        self.0.handle_target().unwrap_or(self.0).as_struct().map(|(id, _)| id)
    }
}

pub(super) fn plain(id: ir::StructId) -> ir::Type {
    ir::Type::structure(id, &[])
}

pub(super) fn handle(id: ir::StructId) -> Type {
    Type(ir::Type::handle(plain(id)))
}
