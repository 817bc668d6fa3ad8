//! Builds a module's types. Members go by name here, and by number in the IR.

use larva_ir::{self as ir, Linkage, MethodRef, MethodSlot, MethodTarget, StructId, StructKind};

use super::types::{handle, plain};
use super::{Function, ModuleBuilder, Type};

fn structure(name: &str, linkage: Linkage, kind: StructKind, fields: Vec<ir::Field>) -> ir::Struct {
    let (generics, bounds, attributes, slots) = Default::default();
    ir::Struct { name: name.into(), linkage, generics, bounds, attributes, kind, fields, slots }
}

fn field(name: &str, ty: ir::Type) -> ir::Field {
    ir::Field { name: name.into(), ty, is_message: false, attributes: Vec::new() }
}

fn derived_from(base: StructId) -> StructKind {
    StructKind::Class(ir::Class { base: Some(plain(base)), ..ir::Class::default() })
}

/// The root class and that of strings.
pub(super) fn import_system_classes(module: &mut ir::Module) -> (StructId, ir::Type) {
    let import = |symbol: &str, kind, fields| structure(symbol, Linkage::Import(symbol.into()), kind, fields);
    let root = module.structs.push(import("System::Any", StructKind::Root, Vec::new()));
    let units = field("units", ir::Type::array(ir::Type::parameter(0)));
    let string = ir::Struct { generics: vec!["T".into()], ..import("System::String", derived_from(root), vec![units]) };
    (root, ir::Type::structure(module.structs.push(string), &[ir::Type::U8]))
}

impl ModuleBuilder {
    /// The class from which all others derive: `any` in Antril.
    pub fn object_type(&self) -> Type {
        handle(self.root)
    }

    /// The class of strings, as `System` takes them.
    pub fn string_type(&self) -> Type {
        Type(ir::Type::handle(self.string))
    }

    /// Declares a class that derives from `base`, which may be [`object_type`](Self::object_type).
    pub fn class(&mut self, name: &str, base: Type) -> Type {
        let base = self.struct_id(base).unwrap_or(self.root);
        let fields = self.module.structs[base].fields.clone();
        let id = self.module.structs.push(structure(name, Linkage::Internal, derived_from(base), fields));
        self.subclasses.entry(base).or_default().push(id);
        handle(id)
    }

    /// Declares a type whose fields are stored in place and copied together.
    pub fn value_type(&mut self, name: &str) -> Type {
        Type(plain(self.module.structs.push(structure(name, Linkage::Internal, StructKind::Value, Vec::new()))))
    }

    /// Declares an interface.
    pub fn interface(&mut self, name: &str) -> Type {
        handle(self.module.structs.push(structure(name, Linkage::Internal, StructKind::Interface, Vec::new())))
    }

    /// Adds a field to a class or value type. A class with subclasses gets its fields before any function is defined.
    pub fn add_field(&mut self, owner: Type, name: &str, ty: Type) {
        let Some(id) = self.own_struct(owner) else { return };
        let (family, position) = (self.family(id), self.module.structs[id].fields.len());
        if self.has_bodies && family.len() > 1 {
            return self.refuse(format!("the field `{name}` comes after a function that may depend on the layout"));
        }
        for member in family {
            self.module.structs[member].fields.insert(position, field(name, ty.0));
        }
    }

    /// Adds a method to an interface, before anything implements it. The parameters leave out the receiver.
    pub fn add_interface_method(&mut self, interface: Type, name: &str, parameters: &[Type], result: Type) {
        let Some(id) = self.own_struct(interface) else { return };
        self.add_slot(id, name, parameters.iter().map(|ty| ty.0).collect(), result.0);
    }

    /// Makes `function`, whose first parameter is the receiver, the virtual method `name` of a class.
    /// It overrides a method of that name in a base, so give a base its methods first.
    pub fn add_method(&mut self, class: Type, name: &str, function: Function) {
        let (Some(id), Some(declared)) = (self.own_struct(class), self.module.functions.get(function.0)) else {
            return self.refuse(format!("the method `{name}` is not a function of this module"));
        };
        let (parameters, result) = (declared.parameters().skip(1).collect(), declared.result());
        let (owner, slot) =
            self.find_slot(id, name).unwrap_or_else(|| (id, self.add_slot(id, name, parameters, result)));
        self.table(id, owner).push((slot, MethodTarget::Function(function.0.into())));
    }

    /// Says that a class, which has all its methods, answers an interface with those of the same names.
    pub fn implement(&mut self, class: Type, interface: Type) {
        let (Some(class), Some(interface)) = (self.own_struct(class), self.own_struct(interface)) else { return };
        self.table(class, interface);
        for (wanted, position) in self.module.structs[interface].slots.clone().iter().zip(0..) {
            let Some((owner, slot)) = self.find_slot(class, &wanted.name) else {
                return self.refuse(format!("`{}` has no method `{}`", self.module.structs[class].name, wanted.name));
            };
            self.table(class, interface).push((position, MethodTarget::Slot(MethodRef { owner: plain(owner), slot })));
        }
    }

    fn add_slot(&mut self, owner: StructId, name: &str, parameters: Vec<ir::Type>, result: ir::Type) -> u32 {
        if self.family(owner).into_iter().any(|member| self.find_slot(member, name).is_some()) {
            let owner = &self.module.structs[owner].name;
            self.refuse(format!("`{owner}`, or a class that derives from it, already has a method `{name}`"));
        }
        let slots = &mut self.module.structs[owner].slots;
        slots.push(MethodSlot { name: name.into(), parameters, result, is_static: false });
        slots.len() as u32 - 1
    }

    /// The class or interface that introduces a method, and its slot there.
    pub(super) fn find_slot(&self, id: StructId, name: &str) -> Option<(StructId, u32)> {
        self.lineage(id).find_map(|owner| {
            let slot = self.module.structs[owner].slots.iter().position(|slot| &*slot.name == name)?;
            Some((owner, slot as u32))
        })
    }

    /// Whether both are handles, and one to `ty` converts to the other with no test.
    pub(super) fn derives(&self, ty: Type, base: Type) -> bool {
        let may_lose_null = ty.0.as_optional().is_some() && base.0.as_optional().is_none();
        let (Some(id), Some(base)) = (ty.structure().filter(|_| !may_lose_null), base.structure()) else {
            return false;
        };
        base == self.root || self.lineage(id).any(|class| class == base || self.tables.contains_key(&(class, base)))
    }

    /// A type, then each of its bases.
    fn lineage(&self, id: StructId) -> impl Iterator<Item = StructId> {
        std::iter::successors(Some(id), |&id| match &self.module.structs.get(id)?.kind {
            StructKind::Class(class) => Some(class.base?.as_struct()?.0),
            _ => None,
        })
    }

    fn table(&mut self, subject: StructId, owner: StructId) -> &mut Vec<(u32, MethodTarget)> {
        let tables = &mut self.module.tables;
        let position = *self.tables.entry((subject, owner)).or_insert_with(|| {
            tables.push(ir::MethodTable { subject: plain(subject), owner: plain(owner), entries: Vec::new() });
            tables.len() - 1
        });
        &mut tables[position].entries
    }

    /// A class and all that derive from it.
    fn family(&self, id: StructId) -> Vec<StructId> {
        let (mut family, mut next) = (vec![id], 0);
        while let Some(member) = family.get(next) {
            family.extend(self.subclasses.get(member).into_iter().flatten());
            next += 1;
        }
        family
    }

    pub(super) fn struct_id(&mut self, ty: Type) -> Option<StructId> {
        let id = ty.structure().filter(|&id| self.module.structs.get(id).is_some());
        if id.is_none() {
            self.refuse("a type is used as a class, interface or value type of this module, and is none".into());
        }
        id
    }

    fn own_struct(&mut self, ty: Type) -> Option<StructId> {
        let id = self.struct_id(ty)?;
        if self.module.structs[id].linkage != Linkage::Internal {
            self.refuse(format!("`{}` cannot be changed", self.module.structs[id].name));
            return None;
        }
        Some(id)
    }
}
