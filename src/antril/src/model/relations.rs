//! How types relate to each other, and what follows from their shape.

use smallvec::SmallVec;

use super::{FieldId, Model, Primitive, Role, Ty, TyKind, TypeId, TypeKind, Word};

#[derive(Clone, Copy)]
pub(super) struct Properties {
    has_zero: bool,
    /// It is or holds a reference.
    is_managed: bool,
    /// It certainly neither is nor holds one. For a type parameter, both may be false.
    is_plain: bool,
}

impl<'a> Model<'a> {
    pub fn kind_of(&self, ty: Ty<'a>) -> Option<TypeKind> {
        ty.as_named().map(|(id, _)| self.types[id].kind)
    }

    pub fn role_of(&self, ty: Ty<'a>) -> Role {
        ty.as_named().map_or(Role::Plain, |(id, _)| self.types[id].role)
    }

    pub fn is_class(&self, ty: Ty<'a>) -> bool {
        ty.as_named().is_some_and(|(id, _)| self.types[id].is_class())
    }

    pub fn is_interface(&self, ty: Ty<'a>) -> bool {
        self.kind_of(ty) == Some(TypeKind::Interface)
    }

    /// Whether it is a class or an interface.
    pub fn is_object(&self, ty: Ty<'a>) -> bool {
        self.is_class(ty) || self.is_interface(ty)
    }

    /// Whether it is a primitive, an enum or a `value`.
    pub fn is_value(&self, ty: Ty<'a>) -> bool {
        ty.as_primitive().is_some() || matches!(self.kind_of(ty), Some(TypeKind::Value | TypeKind::Enum))
    }

    pub fn is_string(&self, ty: Ty<'a>) -> bool {
        ty.as_named().is_some_and(|(id, _)| id == self.known().string)
    }

    pub fn enum_base(&self, ty: Ty<'a>) -> Option<Primitive> {
        let def = &self.types[ty.as_named()?.0];
        (def.kind == TypeKind::Enum).then_some(def.underlying)
    }

    pub fn has_word(&self, ty: Ty<'a>, word: Word) -> bool {
        ty.as_param().is_some_and(|id| self.params[id].words.contains(&word))
    }

    /// The types that a type parameter is limited to.
    pub fn choices(&self, ty: Ty<'a>) -> Option<&'a [Ty<'a>]> {
        self.params[ty.as_param()?].choices.map(|(choices, _)| choices)
    }

    /// Whether `test` holds for a type, or for everything that a type parameter may be.
    pub fn is_always(&self, ty: Ty<'a>, test: impl Fn(Ty<'a>) -> bool) -> bool {
        self.choices(ty).map_or_else(|| test(ty), |choices| choices.iter().all(|&choice| test(choice)))
    }

    /// The base classes of a class, nearest first.
    pub fn ancestors(&self, ty: Ty<'a>) -> impl Iterator<Item = Ty<'a>> {
        let declared = ty.as_named().map_or(&[][..], |(id, _)| &self.types[id].ancestors);
        declared.iter().map(move |&ancestor| self.tys.substitute(ancestor, ty.args()))
    }

    /// The instance of `id` that `ty` is or derives from.
    pub fn as_ancestor(&self, ty: Ty<'a>, id: TypeId) -> Option<Ty<'a>> {
        std::iter::once(ty).chain(self.ancestors(ty)).find(|&ancestor| self.definition(ancestor) == Some(id))
    }

    /// Every interface that a declared type has. One that several classes of its line name is listed for each.
    pub fn interfaces(&self, ty: Ty<'a>) -> SmallVec<[Ty<'a>; 8]> {
        let line = std::iter::once(ty).chain(self.ancestors(ty));
        line.filter_map(|class| Some((self.definition(class)?, class.args())))
            .flat_map(|(id, args)| self.types[id].interfaces.iter().map(move |&found| self.tys.substitute(found, args)))
            .collect()
    }

    /// Whether `ty` is, derives from or implements the class or interface `target`.
    pub fn is_a(&self, ty: Ty<'a>, target: Ty<'a>) -> bool {
        match ty.kind() {
            _ if ty == target => true,
            TyKind::Param(id, _) => self.params[id].bounds.iter().any(|&bound| self.is_a(bound, target)),
            _ if self.is_interface(target) => self.interfaces(ty).contains(&target),
            _ if self.is_interface(ty) => target == self.known().any,
            _ => self.ancestors(ty).any(|ancestor| ancestor == target),
        }
    }

    pub fn instance_fields(&self, id: TypeId) -> impl DoubleEndedIterator<Item = FieldId> {
        self.types[id].fields.iter().copied().filter(|&field| !self.fields[field].is_static)
    }

    pub fn has_trailing_array(&self, id: TypeId) -> bool {
        self.instance_fields(id)
            .next_back()
            .is_some_and(|last| matches!(self.fields[last].ty.kind(), TyKind::Trailing(_)))
    }

    /// Whether the constructors of a type make and return their result, instead of filling in a given object.
    pub fn constructs_itself(&self, id: TypeId) -> bool {
        self.types[id].kind == TypeKind::Value || self.has_trailing_array(id)
    }

    pub fn has_zero(&self, ty: Ty<'a>) -> bool {
        self.properties(ty).has_zero
    }

    pub(super) fn is_managed(&self, ty: Ty<'a>) -> bool {
        self.properties(ty).is_managed
    }

    pub fn is_plain(&self, ty: Ty<'a>) -> bool {
        self.properties(ty).is_plain
    }

    /// Values that contain themselves have been taken apart by now, so this ends.
    fn properties(&self, ty: Ty<'a>) -> Properties {
        const PLAIN: Properties = Properties { has_zero: true, is_managed: false, is_plain: true };
        const REFERENCE: Properties = Properties { has_zero: false, is_managed: true, is_plain: false };
        match ty.kind() {
            TyKind::Error | TyKind::Void | TyKind::Null | TyKind::Primitive(_) => PLAIN,
            TyKind::Pointer(_) | TyKind::Code(..) => PLAIN,
            TyKind::Array(_) | TyKind::Function(..) | TyKind::Reference { .. } | TyKind::Trailing(_) => REFERENCE,
            TyKind::Nullable(inner) => Properties { has_zero: true, ..self.properties(inner) },
            TyKind::Inline { element, .. } => self.properties(element),
            TyKind::Param(..) => Properties {
                has_zero: true,
                is_managed: self.has_word(ty, Word::Managed),
                is_plain: self.has_word(ty, Word::Plain)
                    || self.has_word(ty, Word::Enum)
                    || self.is_always(ty, |choice| choice.as_primitive().is_some()),
            },
            TyKind::Named(..) if !self.is_value(ty) => REFERENCE,
            TyKind::Named(id, args) => {
                if let Some(&known) = self.properties.borrow().get(&ty) {
                    return known;
                }
                let all = self.instance_fields(id).fold(PLAIN, |all, field| {
                    let field = self.properties(self.tys.substitute(self.fields[field].ty, args));
                    Properties {
                        has_zero: all.has_zero && field.has_zero,
                        is_managed: all.is_managed || field.is_managed,
                        is_plain: all.is_plain && field.is_plain,
                    }
                });
                self.properties.borrow_mut().insert(ty, all);
                all
            }
        }
    }
}
