//! Checks everything in a module but the bodies of its functions.

use std::fmt::Display;

use larva_abi::entry::MAX_ARGUMENTS;
use rustc_hash::FxHashSet;

use super::{Checked, Item, Scope, Verifier, VerifyError, fault, require};
use crate::{
    Attribute, AttributeArgument, Bound, Constant, Entry, EntryStyle, Function, FunctionId, Global, Linkage, MethodRef,
    MethodTable, MethodTarget, Name, Native, Primitive, Struct, StructKind, Type, TypeKind,
};

/// How many bases a class may have.
const MAX_BASES: usize = 1024;

/// Checks each item by itself. Afterwards every type that an item declares can be substituted and printed.
pub(super) fn declarations(verifier: &Verifier<'_>) -> Vec<VerifyError> {
    let module = verifier.module;
    let mut errors = Vec::new();
    let mut names = FxHashSet::default();
    let mut report = |item: Item, kind: &'static str, name: &Name, checked: Checked| {
        let is_unique = names.insert((kind, name.clone()));
        let checked = if is_unique { checked } else { Err(fault!(LinkageViolation, "another {kind} has this name")) };
        errors.extend(checked.err().map(|fault| fault.at(item, name)));
    };
    for (id, item) in module.structs.iter() {
        report(Item::Struct(id), "struct", &item.name, verifier.scope(&item.generics).structure(item));
    }
    for (id, global) in module.globals.iter() {
        report(Item::Global(id), "global", &global.name, verifier.scope(&global.generics).sized(global.ty));
    }
    for (id, function) in module.functions.iter() {
        report(Item::Function(id), "function", &function.name, verifier.scope(&function.generics).signature(function));
    }
    for (index, table) in module.tables.iter().enumerate() {
        let checked = verifier.scope(table_generics(verifier, table)).table_head(table);
        errors.extend(checked.err().map(|fault| fault.at(Item::Table(index), "a method table")));
    }
    if let Some((id, second)) = module.structs.iter().filter(|(_, item)| item.kind == StructKind::Root).nth(1) {
        errors.push(fault!(InvalidClass, "there is a root class already").at(Item::Struct(id), &second.name));
    }
    errors
}

/// Checks how the items fit together.
pub(super) fn relations(verifier: &Verifier<'_>) -> Vec<VerifyError> {
    let module = verifier.module;
    let mut errors = Vec::new();
    for (id, item) in module.structs.iter() {
        let checked = verifier.scope(&item.generics).inheritance(item);
        errors.extend(checked.err().map(|fault| fault.at(Item::Struct(id), &item.name)));
    }
    if !errors.is_empty() {
        return errors;
    }
    let mut report = |item: Item, place: &dyn Display, checked: Checked| {
        errors.extend(checked.err().map(|fault| fault.at(item, place)));
    };
    for (id, global) in module.globals.iter() {
        report(Item::Global(id), &global.name, verifier.scope(&global.generics).initial(global));
    }
    let mut pairs = FxHashSet::default();
    for (index, table) in module.tables.iter().enumerate() {
        let scope = verifier.scope(table_generics(verifier, table));
        let is_first = pairs.insert((table.subject, table.owner));
        let checked = if is_first { scope.table(table) } else { Err(fault!(InvalidClass, "this table is repeated")) };
        let (subject, owner) = (scope.name(table.subject), scope.name(table.owner));
        report(Item::Table(index), &format_args!("table {subject} as {owner}"), checked);
    }
    let scope = verifier.scope(&[]);
    for (index, offer) in module.implementations.iter().enumerate() {
        report(Item::Implementation(index), &offer.requirement, scope.known_function(offer.function).map(drop));
    }
    for (index, &id) in module.initializers.iter().enumerate() {
        report(Item::Initializer(index), &module.name, scope.initializer(id));
    }
    if let Some(entry) = &module.entry {
        let name = module.functions.get(entry.declared).map_or(&module.name, |function| &function.name);
        report(Item::Entry, name, scope.entry(entry));
    }
    errors
}

fn table_generics<'m>(verifier: &Verifier<'m>, table: &MethodTable) -> &'m [Name] {
    table.subject.as_struct().and_then(|(id, _)| verifier.module.structs.get(id)).map_or(&[], |item| &item.generics)
}

impl<'a> Scope<'a> {
    fn structure(self, item: &Struct) -> Checked {
        self.bounds(&item.bounds)?;
        self.attributes(item.attributes.iter().chain(item.fields.iter().flat_map(|field| &field.attributes)))?;
        for (index, field) in item.fields.iter().enumerate() {
            match field.ty.kind() {
                TypeKind::Array(element) if index + 1 == item.fields.len() => self.sized(element)?,
                _ => self.sized(field.ty)?,
            }
        }
        for slot in &item.slots {
            slot.parameters.iter().chain([&slot.result]).try_for_each(|&ty| self.sized(ty))?;
        }
        match &item.kind {
            StructKind::Value => require!(item.slots.is_empty(), InvalidClass, "a value introduces no slots"),
            StructKind::Interface => require!(item.fields.is_empty(), InvalidClass, "an interface has no fields"),
            StructKind::Root => {
                let is_bare = item.fields.is_empty() && item.generics.is_empty();
                require!(is_bare, InvalidClass, "the root class has no fields and no type parameters");
            }
            StructKind::Class(class) => class.base.map_or(Ok(()), |base| self.class(base))?,
        }
        Ok(())
    }

    fn bounds(self, bounds: &[Bound]) -> Checked {
        for bound in bounds {
            self.well_formed(Type::parameter(bound.parameter))?;
            let mut exact = Vec::new();
            bound.constraint.clone().for_each_type(&mut |ty| exact.push(*ty));
            exact.into_iter().try_for_each(|ty| Self { generics: &[], ..self }.sized(ty))?;
            bound.requirements.iter().try_for_each(|it| self.sized(Type::function(&it.parameters, it.result)))?;
        }
        Ok(())
    }

    fn attributes<'b>(self, attributes: impl Iterator<Item = &'b Attribute>) -> Checked {
        attributes.flat_map(|attribute| &attribute.arguments).try_for_each(|argument| match argument {
            AttributeArgument::Type(ty) => self.well_formed(*ty),
            AttributeArgument::Constant(constant @ (Constant::Unit | Constant::Primitive(..))) => {
                self.constant(constant)
            }
            AttributeArgument::Constant(_) => Err(fault!(TypeMismatch, "an attribute's constant is a primitive")),
            AttributeArgument::Text(_) => Ok(()),
        })
    }

    pub(super) fn crosses_to_c(self, parameters: &[Type], result: Type) -> Checked {
        // Whether a value's fields cross is known once it is laid out.
        let is_value = |ty: Type| !ty.is_generic() && self.hierarchy.kind(ty) == Some(&StructKind::Value);
        match parameters.iter().chain([&result]).find(|&&ty| !ty.crosses_to_c() && !is_value(ty)) {
            Some(&ty) => Err(fault!(TypeMismatch, "`{}` cannot cross to C", self.name(ty))),
            None => Ok(()),
        }
    }

    fn signature(self, function: &Function) -> Checked {
        self.bounds(&function.bounds)?;
        self.attributes(function.attributes.iter())?;
        require!((function.argument_count as usize) < function.locals.len(), UnknownItem, "an argument has no local");
        function.parameters().chain([function.result()]).try_for_each(|ty| self.sized(ty))?;
        if let Some(Native::Export(symbol) | Native::Import { symbol, .. }) = &function.native {
            require!(function.generics.is_empty(), LinkageViolation, "C knows no generic functions");
            let is_symbol = !symbol.is_empty() && !symbol.contains(char::is_control);
            require!(is_symbol, LinkageViolation, "{symbol:?} is not the name of a C function");
            self.crosses_to_c(&function.parameters().collect::<Vec<_>>(), function.result())?;
        }
        let is_import =
            matches!(function.linkage, Linkage::Import(_)) || matches!(function.native, Some(Native::Import { .. }));
        require!(is_import == function.blocks.is_empty(), LinkageViolation, "exactly the imports have no body");
        let takes_handle = function.parameters().next().is_some_and(|ty| ty.handle_target().is_some());
        require!(takes_handle || !function.has_receiver, TypeMismatch, "a receiver is a handle");
        Ok(())
    }

    fn table_head(self, table: &MethodTable) -> Checked {
        self.well_formed(table.subject)?;
        self.well_formed(table.owner)?;
        let is_general = table.subject.as_primitive().is_some()
            || table.subject.as_struct().is_some_and(|(_, arguments)| {
                arguments.iter().zip(0..).all(|(&argument, index)| argument == Type::parameter(index))
            });
        require!(is_general, InvalidClass, "`{}` cannot be the subject of a table", self.name(table.subject));
        Ok(())
    }

    fn inheritance(self, item: &Struct) -> Checked {
        for field in item.fields.iter().filter(|field| field.is_message) {
            let is_text = field.ty.handle_target().is_some_and(|target| self.module.is_bytes(target));
            require!(is_text, TypeMismatch, "the message `{}` is not a handle to bytes", field.name);
        }
        let declared_base = |kind: &StructKind| if let StructKind::Class(class) = kind { class.base } else { None };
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

    fn initial(self, global: &Global) -> Checked {
        let Some(constant) = &global.initial else { return Ok(()) };
        self.constant(constant)?;
        let contents = global.ty.as_optional().unwrap_or(global.ty);
        let mut fields = self.module.field_types(contents);
        let scalar = fields.next().filter(|_| fields.next().is_none()).unwrap_or(contents);
        self.expect(constant.ty(), scalar)
    }

    pub(super) fn constant(self, constant: &Constant) -> Checked {
        match *constant {
            Constant::Unit => {}
            Constant::Primitive(primitive, bits) => {
                require!(bits <= primitive.mask(), TypeMismatch, "{bits:#x} does not fit `{}`", primitive.name());
            }
            Constant::Array(element, ref bytes) => {
                let is_whole = bytes.len().is_multiple_of(element.bytes() as usize);
                let is_valid = element != Primitive::Bool || bytes.iter().all(|&byte| byte <= 1);
                require!(is_whole && is_valid, TypeMismatch, "the static data is not a list of `{}`", element.name());
            }
            Constant::Text(class, _) => {
                self.class(class)?;
                let is_text = self.module.is_bytes(class) && !class.is_generic();
                require!(is_text, TypeMismatch, "`{}` cannot hold a text constant", self.name(class));
            }
        }
        Ok(())
    }

    fn table(self, table: &MethodTable) -> Checked {
        let is_owner = self.hierarchy.is_interface(table.owner)
            || self.hierarchy.is_class(table.owner)
                && self.hierarchy.lineage(table.subject).any(|it| it == table.owner);
        require!(is_owner, InvalidClass, "the owner is neither an interface nor a base of the subject");
        for (slot, target) in &table.entries {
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

    fn receiver(self, receiver: Type, subject: Type) -> Checked {
        match (self.hierarchy.class_target(receiver), receiver.kind()) {
            (Some(class), _) => self.expect_subtype(subject, class),
            (None, TypeKind::Pointer(kind, target)) if kind.is_borrow() => self.expect(target, subject),
            (None, _) => self.expect(receiver, subject),
        }
    }

    fn initializer(self, id: FunctionId) -> Checked {
        let signature = self.function_signature(&id.into())?;
        let is_plain = signature.parameters.is_empty() && signature.result == Type::UNIT;
        require!(is_plain, TypeMismatch, "an initializer has no arguments and no result");
        Ok(())
    }

    fn entry(self, &Entry { function, declared, style }: &Entry) -> Checked {
        self.known_function(declared)?;
        let signature = self.function_signature(&function.into())?;
        let most = if style == EntryStyle::Program { 0 } else { MAX_ARGUMENTS };
        let is_primitive = |ty: &Type| ty.as_primitive().is_some();
        let takes_numbers = signature.parameters.len() <= most && signature.parameters.iter().all(is_primitive);
        require!(takes_numbers, TypeMismatch, "this entry may take at most {most} primitives");
        let gives_number = signature.result == Type::UNIT || is_primitive(&signature.result);
        require!(gives_number, TypeMismatch, "an entry returns a primitive or nothing");
        Ok(())
    }
}
