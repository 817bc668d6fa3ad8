//! Subtyping and method resolution, as a module's classes and method tables define them.

use rustc_hash::FxHashMap;

use crate::{
    FunctionRef, MethodRef, MethodSlot, MethodTable, MethodTarget, Module, Primitive, StructId, StructKind, Type,
    TypeKind,
};

/// Every type here is what a handle points to, not the handle.
pub struct Hierarchy<'m> {
    module: &'m Module,
    root: Option<Type>,
    tables: FxHashMap<Subject, Vec<&'m MethodTable>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Primitive(Primitive),
    Struct(StructId),
}

/// A slot may forward to another this many times, which cuts off a cycle.
const MAX_FORWARDS: usize = 16;

fn subject(ty: Type) -> Option<(Subject, &'static [Type])> {
    match ty.kind() {
        TypeKind::Primitive(primitive) => Some((Subject::Primitive(primitive), &[])),
        TypeKind::Struct(id, arguments) => Some((Subject::Struct(id), arguments)),
        _ => None,
    }
}

impl<'m> Hierarchy<'m> {
    pub fn new(module: &'m Module) -> Self {
        let root = module.structs.iter().find(|(_, item)| item.kind == StructKind::Root);
        let mut tables = FxHashMap::<_, Vec<_>>::default();
        for table in &module.tables {
            if let Some((subject, _)) = subject(table.subject) {
                tables.entry(subject).or_default().push(table);
            }
        }
        Self { module, root: root.map(|(id, _)| Type::structure(id, &[])), tables }
    }

    pub fn root(&self) -> Option<Type> {
        self.root
    }

    pub fn kind(&self, ty: Type) -> Option<&'m StructKind> {
        ty.as_struct().map(|(id, _)| &self.module.structs[id].kind)
    }

    pub fn is_class(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Some(StructKind::Root | StructKind::Class(_)))
    }

    pub fn is_interface(&self, ty: Type) -> bool {
        self.kind(ty) == Some(&StructKind::Interface)
    }

    /// Whether it is the root, an interface or a class that derives from the root.
    pub fn is_object(&self, ty: Type) -> bool {
        self.is_interface(ty) || self.is_class(ty) && self.lineage(ty).last() == self.root
    }

    /// The object class or interface that `ty` is a handle to, optional or not.
    pub fn object_target(&self, ty: Type) -> Option<Type> {
        ty.handle_target().filter(|&target| self.is_object(target))
    }

    /// The class or interface that `ty` is a handle to, with or without the root: what a method is dispatched on.
    pub fn class_target(&self, ty: Type) -> Option<Type> {
        ty.handle_target().filter(|&target| self.is_class(target) || self.is_interface(target))
    }

    /// Whether nothing can derive from it.
    pub fn is_final(&self, ty: Type) -> bool {
        match self.kind(ty) {
            Some(StructKind::Class(class)) => class.is_final,
            Some(StructKind::Root | StructKind::Interface) => false,
            Some(StructKind::Value) | None => true,
        }
    }

    /// The declared base of a class. Whatever is not a class has the root.
    pub fn base(&self, ty: Type) -> Option<Type> {
        match (self.kind(ty), ty.as_struct()) {
            (Some(StructKind::Root), _) => None,
            (Some(StructKind::Class(class)), Some((_, arguments))) => class.base.map(|base| base.substitute(arguments)),
            _ => self.root,
        }
    }

    /// The type itself, then each of its bases.
    pub fn lineage(&self, ty: Type) -> impl Iterator<Item = Type> {
        std::iter::successors(Some(ty), |&ty| self.base(ty))
    }

    /// The interfaces of the type and its bases. One may appear more than once.
    pub fn interfaces(&self, ty: Type) -> impl Iterator<Item = Type> {
        self.lineage(ty).flat_map(|ty| self.own_tables(ty)).map(|(owner, ..)| owner).filter(|&it| self.is_interface(it))
    }

    pub fn is_subtype(&self, ty: Type, supertype: Type) -> bool {
        self.lineage(ty).chain(self.interfaces(ty)).any(|candidate| candidate == supertype)
    }

    /// The slots that a class or interface introduces.
    pub fn slots(&self, owner: Type) -> &'m [MethodSlot] {
        owner.as_struct().map_or(&[], |(id, _)| &self.module.structs[id].slots)
    }

    /// The function that answers a slot for this exact type.
    pub fn resolve(&self, ty: Type, mut method: MethodRef) -> Option<FunctionRef> {
        for _ in 0..MAX_FORWARDS {
            let (target, arguments) =
                self.lineage(ty).flat_map(|ty| self.own_tables(ty)).find_map(|(owner, table, arguments)| {
                    let entries = if owner == method.owner { table.entries.as_slice() } else { &[] };
                    entries.iter().find(|(slot, _)| *slot == method.slot).map(|(_, target)| (target, arguments))
                })?;
            match target {
                MethodTarget::Function(function) => {
                    let type_arguments = function.type_arguments.iter().map(|ty| ty.substitute(arguments)).collect();
                    return Some(FunctionRef { id: function.id, type_arguments });
                }
                MethodTarget::Slot(next) => method = MethodRef { owner: next.owner.substitute(arguments), ..*next },
            }
        }
        None
    }

    /// Whether a table of exactly this type, and not of a base, has an entry for the slot.
    pub fn has_own_answer(&self, ty: Type, method: MethodRef) -> bool {
        let has_entry = |table: &MethodTable| table.entries.iter().any(|(slot, _)| *slot == method.slot);
        self.own_tables(ty).any(|(owner, table, _)| owner == method.owner && has_entry(table))
    }

    /// Each table of exactly this type, after its owner and before the type's arguments.
    fn own_tables(&self, ty: Type) -> impl Iterator<Item = (Type, &'m MethodTable, &'static [Type])> {
        subject(ty).into_iter().flat_map(|(subject, arguments)| {
            let tables = self.tables.get(&subject).into_iter().flatten();
            tables.map(move |&table| (table.owner.substitute(arguments), table, arguments))
        })
    }
}
