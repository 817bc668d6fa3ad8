//! What a generic item demands of its type arguments.

use crate::{Layout, Layouts, Module, PointerKind, Primitive, Requirement, Type, TypeKind};

#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    /// The position of the type parameter.
    pub parameter: u32,
    pub constraint: Constraint,
    /// What the body may ask for. Each is looked up when an instance calls it.
    pub requirements: Vec<Requirement>,
}

impl Bound {
    pub fn demands_anything(&self) -> bool {
        self.constraint != Constraint::Any || !self.requirements.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Constraint {
    Any,
    Group(Group),
    /// A type without parameters.
    Exact(Type),

    /// Padding does not count.
    AtMostBits(u64),
    All(Vec<Constraint>),
    OneOf(Vec<Constraint>),
    Not(Box<Constraint>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Int,
    Uint,
    Integer,
    Float,
    Numeric,
    /// It holds no handle.
    Unmanaged,
    Managed,
    FixedSize,
    Copy,
    /// It holds no pointer of any kind.
    Plain,
    /// A handle, or a `*mut` to a struct.
    Object,
    /// A struct or a primitive.
    Value,
    Unborrowed,
}

impl Group {
    pub const ALL: [Self; 13] = {
        use Group::*;
        [Int, Uint, Integer, Float, Numeric, Unmanaged, Managed, FixedSize, Copy, Plain, Object, Value, Unborrowed]
    };

    pub fn name(self) -> &'static str {
        [
            "int",
            "uint",
            "integer",
            "float",
            "numeric",
            "unmanaged",
            "managed",
            "fixedsize",
            "copy",
            "plain",
            "object",
            "value",
            "unborrowed",
        ][self as usize]
    }

    fn admits(self, ty: Type, layout: &Layout) -> bool {
        let is = |test: fn(Primitive) -> bool| ty.as_primitive().is_some_and(test);
        match self {
            Self::Int => is(Primitive::is_signed),
            Self::Uint => is(Primitive::is_integer) && !is(Primitive::is_signed),
            Self::Integer => is(Primitive::is_integer),
            Self::Float => is(Primitive::is_float),
            Self::Numeric => is(Primitive::is_integer) || is(Primitive::is_float),
            Self::Unmanaged => !layout.has_handles,
            Self::Managed => layout.has_handles,
            Self::FixedSize => true,
            Self::Copy => !layout.is_moved,
            Self::Plain => !layout.has_pointers,
            Self::Object => match ty.kind() {
                TypeKind::Pointer(PointerKind::RawMut, target) => target.as_struct().is_some(),
                kind => matches!(kind, TypeKind::Pointer(PointerKind::Handle, _)),
            },
            Self::Value => matches!(ty.kind(), TypeKind::Struct(..) | TypeKind::Primitive(_)),
            Self::Unborrowed => !layout.has_borrows,
        }
    }
}

impl Constraint {
    /// Whether a concrete type meets it.
    pub fn admits(&self, ty: Type, layouts: &Layouts<'_>) -> bool {
        match self {
            Self::Any => true,
            Self::Group(group) => layouts.of(ty).is_ok_and(|layout| group.admits(ty, &layout)),
            Self::Exact(exact) => *exact == ty,

            Self::AtMostBits(most) => layouts.of(ty).is_ok_and(|layout| layout.bits <= *most),
            Self::All(parts) => parts.iter().all(|part| part.admits(ty, layouts)),
            Self::OneOf(parts) => parts.iter().any(|part| part.admits(ty, layouts)),
            Self::Not(part) => !part.admits(ty, layouts),
        }
    }

    pub(crate) fn admits_only_primitives(&self) -> bool {
        self.implies(|part| match part {
            Self::Group(group) => *group as u8 <= Group::Numeric as u8,
            Self::Exact(ty) => ty.as_primitive().is_some(),
            _ => false,
        })
    }

    pub(crate) fn admits_only_objects(&self) -> bool {
        self.implies(|part| *part == Self::Group(Group::Object))
    }

    /// Whether whatever meets it meets one of the simple constraints that pass the test.
    fn implies(&self, test: fn(&Self) -> bool) -> bool {
        match self {
            Self::All(parts) => parts.iter().any(|part| part.implies(test)),
            Self::OneOf(parts) => parts.iter().all(|part| part.implies(test)),
            _ => test(self),
        }
    }

    pub(crate) fn for_each_type(&mut self, visit: &mut impl FnMut(&mut Type)) {
        match self {
            Self::Exact(ty) => visit(ty),
            Self::All(parts) | Self::OneOf(parts) => parts.iter_mut().for_each(|part| part.for_each_type(visit)),
            Self::Not(part) => part.for_each_type(visit),
            Self::Any | Self::Group(_) | Self::AtMostBits(_) => {}
        }
    }
}

impl Module {
    /// Why the concrete ones among these type arguments do not suit an item, if they do not.
    pub fn unmet_bound(
        &self,
        layouts: &Layouts<'_>,
        item: &str,
        bounds: &[Bound],
        arguments: &[Type],
    ) -> Option<String> {
        let mut pairs = bounds.iter().map(|bound| (bound, arguments[bound.parameter as usize]));
        let (bound, ty) = pairs.find(|&(bound, ty)| !ty.is_generic() && !bound.constraint.admits(ty, layouts))?;
        let (ty, constraint) = (self.short_type_name(ty), self.constraint_text(&bound.constraint, &[]));
        Some(format!("`{ty}` does not meet the constraint `{constraint}` of `{item}`"))
    }
}
