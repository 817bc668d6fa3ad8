//! Checks how structs lie in and derive from one another, and their method tables.

use rustc_hash::FxHashSet;

use super::{Checked, Item, Scope, Verifier, VerifyError, fault, require};
use crate::{
    Linkage, MethodRef, MethodTable, MethodTarget, Module, Struct, StructId, StructKind, Table, Type, TypeKind,
};

/// How many bases a class may have.
const MAX_BASES: usize = 1024;

/// Afterwards every chain of bases ends.
pub(super) fn structure(verifier: &Verifier<'_>) -> Vec<VerifyError> {
    let structs = &verifier.module.structs;
    let faults =
        structs.iter().filter_map(|(id, item)| Some((id, verifier.scope(&item.generics).inheritance(item).err()?)));
    let endless = self_containing(verifier.module)
        .map(|id| (id, fault!(TypeMismatch, "`{}` contains itself, so it has no size", structs[id].name)));
    faults.chain(endless).map(|(id, fault)| fault.at(Item::Struct(id), &structs[id].name)).collect()
}

pub(super) fn declared_base(kind: &StructKind) -> Option<Type> {
    if let StructKind::Class(class) = kind { class.base } else { None }
}

/// A struct that lies in itself. One that does so only through a type argument is found when it is laid out.
fn self_containing(module: &Module) -> Option<StructId> {
    let embedded = |mut ty: Type| loop {
        match ty.kind() {
            TypeKind::Optional(inner) | TypeKind::Array(inner) | TypeKind::InlineArray(inner, _) => ty = inner,
            _ => return ty.as_struct().map(|(id, _)| id),
        }
    };
    let parts = |id: StructId| module.structs[id].fields.iter().filter_map(move |field| embedded(field.ty));
    // `Some(true)` while a struct is on the path, and `Some(false)` afterwards.
    let mut is_open = Table::filled(None, module.structs.len());
    for start in module.structs.ids() {
        let mut path = vec![(start, parts(start))];
        is_open[start] = Some(true);
        while let Some((id, rest)) = path.last_mut() {
            match rest.find(|&part| is_open[part] != Some(false)) {
                Some(part) if is_open[part].replace(true).is_some() => return Some(part),
                Some(part) => path.push((part, parts(part))),
                None => {
                    is_open[*id] = Some(false);
                    path.pop();
                }
            }
        }
    }
    None
}

impl Scope<'_> {
    fn inheritance(self, item: &Struct) -> Checked {
        for field in item.fields.iter().filter(|field| field.is_message) {
            let is_text = field.ty.handle_target().is_some_and(|target| self.module.is_bytes(target));
            require!(is_text, TypeMismatch, "the message `{}` is not a handle to bytes", field.name);
        }
        let Some(base) = declared_base(&item.kind) else { return Ok(()) };
        let mut bases = std::iter::successors(Some(base), |&ty| declared_base(self.hierarchy.kind(ty)?));
        require!(
            bases.nth(MAX_BASES).is_none(),
            InvalidClass,
            "it derives from itself or from over {MAX_BASES} classes"
        );
        require!(
            !self.hierarchy.is_final(base) && !self.is_sequence(base),
            InvalidClass,
            "its base `{}` is final",
            self.name(base)
        );
        let mut fields = item.fields.iter();
        let repeats_base = self.module.field_types(base).all(|ty| fields.next().is_some_and(|field| field.ty == ty));
        require!(repeats_base, InvalidClass, "its first fields are not those of `{}`", self.name(base));
        Ok(())
    }

    pub(super) fn table_head(self, table: &MethodTable) -> Checked {
        self.well_formed(table.subject)?;
        self.well_formed(table.owner)?;
        let is_general = table.subject.as_primitive().is_some()
            || table.subject.as_struct().is_some_and(|(_, arguments)| {
                arguments.iter().zip(0..).all(|(&argument, index)| argument == Type::parameter(index))
            });
        require!(is_general, InvalidClass, "`{}` cannot be the subject of a table", self.name(table.subject));
        Ok(())
    }

    pub(super) fn table(self, table: &MethodTable) -> Checked {
        let is_owner = self.hierarchy.is_interface(table.owner)
            || self.hierarchy.is_class(table.owner)
                && self.hierarchy.lineage(table.subject).any(|it| it == table.owner);
        require!(is_owner, InvalidClass, "the owner is neither an interface nor a base of the subject");
        if self.hierarchy.is_interface(table.owner) {
            self.implementer(table.subject, table.owner)?;
        }
        let has_bodies = !self.hierarchy.is_interface(table.subject);
        require!(has_bodies || table.entries.is_empty(), InvalidClass, "an interface answers no slots");
        let mut filled = FxHashSet::default();
        for (slot, target) in &table.entries {
            require!(filled.insert(slot), InvalidClass, "slot {slot} is answered twice");
            let (wanted, is_static) = self.slot_signature(MethodRef { owner: table.owner, slot: *slot })?;
            let found = match target {
                MethodTarget::Slot(method) => {
                    let (found, target_is_static) = self.slot_signature(*method)?;
                    require!(is_static == target_is_static, TypeMismatch, "slot {slot} mixes static and instance");
                    self.expect_subtype(table.subject, method.owner)?;
                    found
                }
                MethodTarget::Function(function) => {
                    let mut found = self.function_signature(function)?;
                    if !is_static {
                        require!(!found.parameters.is_empty(), TypeMismatch, "slot {slot} needs a receiver");
                        self.receiver(found.parameters.remove(0), table.subject)?;
                    }
                    found
                }
            };
            self.expect_all(&found.parameters, &wanted.parameters)?;
            self.expect(found.result, wanted.result)?;
        }
        Ok(())
    }

    /// A handle to an interface converts to the root and to the interfaces that it extends, without a test.
    fn implementer(self, subject: Type, interface: Type) -> Checked {
        let (hierarchy, name) = (self.hierarchy, self.name(subject));
        // An import may leave out its base and its interfaces. They are known after linking.
        let is_import = |(id, _): (StructId, _)| matches!(self.module.structs[id].linkage, Linkage::Import(_));
        if hierarchy
            .lineage(subject)
            .filter(|&it| Some(it) != hierarchy.root())
            .filter_map(Type::as_struct)
            .any(is_import)
        {
            return Ok(());
        }
        let has_root = !hierarchy.is_class(subject) || hierarchy.is_object(subject);
        require!(has_root, InvalidClass, "`{name}` has an interface, so it must derive from the root class");
        let own: FxHashSet<_> = hierarchy.interfaces(subject).chain([subject]).collect();
        match hierarchy.interfaces(interface).find(|it| !own.contains(it)) {
            Some(missing) => {
                let (interface, missing) = (self.name(interface), self.name(missing));
                Err(fault!(InvalidClass, "`{interface}` extends `{missing}`, so `{name}` needs a table for that too"))
            }
            None => Ok(()),
        }
    }

    fn receiver(self, receiver: Type, subject: Type) -> Checked {
        match (self.hierarchy.class_target(receiver), receiver.kind()) {
            (Some(class), _) => self.expect_subtype(subject, class),
            (None, TypeKind::Pointer(kind, target)) if kind.is_borrow() => self.expect(target, subject),
            (None, _) => self.expect(receiver, subject),
        }
    }
}
