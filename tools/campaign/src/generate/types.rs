//! Declares a program's types, and chooses among them.

use super::Generator;
use crate::tree::{Constraint, Declaration, Kind, Name, Number, Signature, Slot, Type};

impl Generator {
    /// A type joins the palette once it can be constructed, and only a field that may be null looks further ahead. So
    /// every construction ends.
    pub(super) fn declare_types(&mut self) {
        self.palette = (0..4).map(|_| self.number_type()).chain([Type::I32]).collect();
        for ty in [Type::Bool, Type::Str, Type::Any] {
            if self.chance(30) {
                self.palette.push(ty);
            }
        }
        self.outline_types();
        for index in 0..self.program.types.len() {
            self.fill_in_type(index);
            let derived = self.derived_type();
            self.palette.extend(derived);
        }
        let numbers = self.number_type().array();
        self.palette.push(numbers);
    }

    fn outline_types(&mut self) {
        let mut interfaces = Vec::new();
        for _ in 0..self.rng.usize(0..3) {
            let extended = self.some_of(&interfaces);
            interfaces.push(self.outline('I', Kind::Interface, None, extended));
        }
        let mut classes = Vec::new();
        for index in 0..self.rng.usize(2..7) {
            let mut implemented = self.some_of(&interfaces);
            if index == 0 || (index > 1 && self.chance(30)) {
                self.outline('V', Kind::Value, None, implemented);
                continue;
            }
            let base = if self.chance(80) { self.pick_any(classes.clone()) } else { None };
            implemented.retain(|&it| base.is_none_or(|base| !self.shares_an_interface(base, it)));
            classes.push(self.outline('C', Kind::Class, base, implemented));
        }
        for index in 0..self.program.types.len() {
            let Declaration { name, kind, .. } = self.program.types[index];
            let is_base = self.program.types.iter().any(|it| it.base == Some(name));
            if kind == Kind::Class && self.chance(30) {
                self.program.types[index].kind = if is_base { Kind::AbstractClass } else { Kind::FinalClass };
            }
        }
        if self.chance(50) {
            let kind = self.pick(&[Kind::Value, Kind::Class]);
            self.outline('B', kind, None, Vec::new());
            self.program.types.last_mut().expect("it was just added").is_generic = true;
        }
    }

    /// A class that names an interface of its base again would have to say which methods answer it.
    fn shares_an_interface(&self, class: Name, interface: Name) -> bool {
        let is_shared = |it: &Declaration| [class, interface].iter().all(|&own| self.program.conforms(own, it.name));
        self.program.types.iter().any(is_shared)
    }

    fn some_of(&mut self, names: &[Name]) -> Vec<Name> {
        names.iter().copied().filter(|_| self.chance(50)).collect()
    }

    fn outline(&mut self, letter: char, kind: Kind, base: Option<Name>, interfaces: Vec<Name>) -> Name {
        let name = self.name(letter);
        self.program.types.push(Declaration { name, kind, is_generic: false, base, interfaces, fields: Vec::new() });
        name
    }

    fn fill_in_type(&mut self, index: usize) {
        let Declaration { name, kind, is_generic, .. } = self.program.types[index];
        let count = match kind {
            Kind::Interface => return,
            Kind::Value if self.chance(12) => self.rng.usize(5..11),
            Kind::Value => self.rng.usize(1..5),
            _ if self.program.types[index].base.is_some() => self.rng.usize(0..3),
            _ => self.rng.usize(1..3),
        };
        let mut fields: Vec<_> = (0..count).map(|_| self.field()).collect();
        if is_generic {
            fields.insert(self.rng.usize(..=count), self.slot('m', Type::Parameter));
            let instances = [(); 2].map(|()| Type::Named(name, Some(self.type_argument().into())));
            self.palette.extend(instances);
        } else if kind != Kind::AbstractClass {
            let supertypes = self.program.types.iter().filter(|it| self.program.conforms(name, it.name));
            let new: Vec<_> =
                supertypes.map(|it| Type::named(it.name)).filter(|it| !self.palette.contains(it)).collect();
            self.palette.extend(new);
        }
        self.program.types[index].fields = fields;
    }

    fn field(&mut self) -> Slot {
        let ty = match self.rng.u32(..100) {
            0..45 => self.number_type(),
            45..68 => self.class_type().optional(),
            68..72 => Type::Inline(self.number_type().into(), self.rng.usize(2..6)),
            72..75 => Type::Inline(self.class_type().optional().into(), self.rng.usize(2..4)),
            _ => self.concrete_type(),
        };
        self.slot('m', ty)
    }

    fn derived_type(&mut self) -> Option<Type> {
        // A function type takes any suffix for its result's, so nothing is derived from one.
        let inner = self.type_argument();
        match self.rng.u32(..100) {
            _ if matches!(inner, Type::Optional(_)) && self.program.kind(inner.inner()?).is_none() => None,
            0..25 => Some(inner.array()),
            25..40 => Some(self.class_type().optional().array()),
            40..65 => Some(inner.optional()),
            65..69 => Some(Type::List(inner.into())),
            69..90 => {
                let parameters = (0..self.rng.usize(..3)).map(|_| self.type_argument()).collect();
                let result = if self.chance(20) { Type::Void } else { inner };
                Some(Type::Function(Signature { parameters, result }.into()))
            }
            _ => None,
        }
    }

    pub(super) fn integer_type(&mut self) -> Type {
        Type::Number(self.pick(&Number::INTEGERS))
    }

    pub(super) fn number_type(&mut self) -> Type {
        if self.has_wide_numbers && self.chance(40) {
            Type::Number(self.pick(&Number::WIDE))
        } else if self.chance(20) {
            Type::Number(self.pick(&Number::FLOATS))
        } else {
            self.integer_type()
        }
    }

    pub(super) fn class_type(&mut self) -> Type {
        let is_class = |it: &&Declaration| !it.is_generic && it.kind.is_class();
        let classes: Vec<_> = self.program.types.iter().filter(is_class).map(|it| it.name).collect();
        Type::named(self.pick(&classes))
    }

    pub(super) fn concrete_type(&mut self) -> Type {
        self.palette[self.rng.usize(..self.palette.len())].clone()
    }

    pub(super) fn palette_type(&mut self, is_wanted: impl Fn(&Self, &Type) -> bool) -> Option<Type> {
        let types: Vec<_> = self.palette.iter().filter(|it| is_wanted(self, it)).cloned().collect();
        self.pick_any(types)
    }

    pub(super) fn type_argument(&mut self) -> Type {
        self.palette_type(|_, ty| !matches!(ty, Type::Function(_))).unwrap_or(Type::I32)
    }

    /// Any type that code can use here.
    pub(super) fn some_type(&mut self) -> Type {
        if self.scope.constraint.is_some() && self.chance(40) {
            if self.chance(20) { Type::Parameter.array() } else { Type::Parameter }
        } else {
            self.concrete_type()
        }
    }

    pub(super) fn is_numeric(&self, ty: &Type) -> bool {
        ty.number().is_some() || (*ty == Type::Parameter && self.scope.constraint == Some(Constraint::Integer))
    }

    /// The types that an object of this type can have at run time, in the order of their declaration.
    pub(super) fn conformers(&self, name: Name) -> Vec<Type> {
        let types = self.program.types.iter().filter(|it| !matches!(it.kind, Kind::AbstractClass | Kind::Interface));
        types.filter(|it| self.program.conforms(it.name, name)).map(|it| Type::named(it.name)).collect()
    }

    /// A type that it makes sense to test this one for.
    pub(super) fn narrower_type(&mut self, ty: &Type) -> Option<Type> {
        let narrower = match ty {
            Type::Optional(inner) => self.narrower_type(inner).filter(|_| self.chance(30)).or(Some((**inner).clone())),
            Type::Any => self.palette_type(|_, it| it.number().is_some() || it.name().is_some()),
            Type::Named(name, None) if self.program.kind(ty) != Some(Kind::Value) => self.palette_type(|this, it| {
                let is_sibling = this.program.kind(it) == Some(Kind::Interface);
                let shares_objects = |it| this.conformers(it).iter().any(|it| this.conformers(*name).contains(it));
                it != ty
                    && it
                        .name()
                        .is_some_and(|it| this.program.conforms(it, *name) || (is_sibling && shares_objects(it)))
            }),
            _ => None,
        };
        // A pattern cannot spell an optional type.
        narrower.filter(|it| !it.to_string().contains('?'))
    }
}
