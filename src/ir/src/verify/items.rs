//! Checks everything in a module but the bodies of its functions.

use crate::Mode;
use std::fmt::Display;

use larva_abi::entry::MAX_ARGUMENTS;
use rustc_hash::FxHashSet;

use super::classes::declared_base;
use super::{Checked, Item, MAX_TYPE_PARAMETERS, Part, Scope, Verifier, VerifyError, check_names, fault, require};

use crate::{
    Attribute, AttributeArgument, Bound, Constant, Constraint, Entry, EntryStyle, Function, FunctionId, Global,
    Layouts, Linkage, MethodTable, Name, Native, Primitive, Requirement, Struct, StructKind, Type, TypeKind,
};

/// Checks each item by itself. Afterwards every type that an item declares can be substituted and printed.
pub(super) fn declarations<'a>(verifier: &'a Verifier<'_>, layouts: Option<&'a Layouts<'a>>) -> Vec<VerifyError> {
    let module = verifier.module;
    let scope = |generics| Scope { layouts, ..verifier.scope(generics) };
    let mut errors = Vec::new();
    let mut names = FxHashSet::default();
    let mut report = |item: Item, kind: &'static str, name: &Name, checked: Checked| {
        let is_unique = names.insert((kind, name.clone()));
        let checked = if is_unique { checked } else { Err(fault!(LinkageViolation, "another {kind} has this name")) };
        errors.extend(checked.err().map(|fault| match item {
            Item::Function(id) => fault.in_function(item, &module.functions[id], Part::Whole),
            _ => fault.at(item, name),
        }));
    };
    report(Item::Module, "module", &module.name, check_names([&module.name]));
    for (id, item) in module.structs.iter() {
        report(Item::Struct(id), "struct", &item.name, scope(&item.generics).structure(item));
    }
    for (id, global) in module.globals.iter() {
        report(Item::Global(id), "global", &global.name, scope(&global.generics).global(global));
    }
    for (id, function) in module.functions.iter() {
        report(Item::Function(id), "function", &function.name, scope(&function.generics).signature(function));
    }
    for (index, table) in module.tables.iter().enumerate() {
        let checked = scope(table_generics(verifier, table)).table_head(table);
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
        let checked = check_names([&offer.requirement]).and(scope.known_function(offer.function).map(drop));
        report(Item::Implementation(index), &offer.requirement, checked);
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

impl Scope<'_> {
    /// What every item has. The types are those that whoever imports it must name too.
    fn head(self, name: &Name, linkage: &Linkage, mut types: impl Iterator<Item = Type>) -> Checked {
        let symbol = if let Linkage::Import(symbol) = linkage { Some(symbol) } else { None };
        check_names([name].into_iter().chain(symbol))?;
        let is_within_limit = self.generics.len() <= MAX_TYPE_PARAMETERS;
        require!(is_within_limit, LimitExceeded, "an item has at most {MAX_TYPE_PARAMETERS} type parameters");
        if *linkage == Linkage::Export { types.try_for_each(|ty| self.visible_outside(ty)) } else { Ok(()) }
    }

    fn visible_outside(self, ty: Type) -> Checked {
        if let Some(item) = ty.as_struct().map(|(id, _)| &self.module.structs[id]) {
            let name = &item.name;
            let is_visible = item.linkage != Linkage::Internal;
            require!(is_visible, LinkageViolation, "an exported item cannot mention the internal struct `{name}`");
        }
        ty.kind().parts().try_for_each(|part| self.visible_outside(part))
    }

    fn global(self, global: &Global) -> Checked {
        self.sized(global.ty)?;
        let is_import = matches!(global.linkage, Linkage::Import(_));
        require!(!is_import || global.initial.is_none(), LinkageViolation, "an import has no initial value");
        self.head(&global.name, &global.linkage, [global.ty].into_iter())
    }

    fn structure(self, item: &Struct) -> Checked {
        check_names(item.fields.iter().map(|field| &field.name).chain(item.slots.iter().map(|slot| &slot.name)))?;
        self.bounds(&item.bounds)?;
        self.attributes(item.attributes.iter().chain(item.fields.iter().flat_map(|field| &field.attributes)))?;
        for (index, field) in item.fields.iter().enumerate() {
            match field.ty.kind() {
                TypeKind::Array(element) if index + 1 == item.fields.len() => self.sized(element)?,
                _ => self.sized(field.ty)?,
            }
        }
        let slot_types = item.slots.iter().flat_map(|slot| slot.parameters.iter().copied().chain([slot.result]));
        slot_types.clone().try_for_each(|ty| self.sized(ty))?;
        match &item.kind {
            StructKind::Value => require!(item.slots.is_empty(), InvalidClass, "a value introduces no slots"),
            StructKind::Interface => require!(item.fields.is_empty(), InvalidClass, "an interface has no fields"),
            StructKind::Root => {
                let is_bare = item.fields.is_empty() && item.generics.is_empty();
                require!(is_bare, InvalidClass, "the root class has no fields and no type parameters");
            }
            StructKind::Class(class) => class.base.map_or(Ok(()), |base| self.class(base))?,
        }
        let types = item.fields.iter().map(|field| field.ty).chain(slot_types).chain(declared_base(&item.kind));
        self.head(&item.name, &item.linkage, types)
    }

    fn bounds(self, bounds: &[Bound]) -> Checked {
        let is_in_order = bounds.is_sorted_by(|a, b| a.parameter < b.parameter);
        require!(is_in_order, UnknownGenericParameter, "bounds go in the order of their parameters, one for each");
        for bound in bounds {
            self.well_formed(Type::parameter(bound.parameter))?;
            Self { generics: &[], ..self }.constraint(&bound.constraint)?;
            bound.requirements.iter().try_for_each(|it| self.requirement(it).map(drop))?;
        }
        Ok(())
    }

    fn constraint(self, constraint: &Constraint) -> Checked {
        match constraint {
            Constraint::Any | Constraint::Group(_) | Constraint::AtMostBits(_) => Ok(()),
            Constraint::Exact(ty) => self.sized(*ty),
            Constraint::All(parts) | Constraint::OneOf(parts) => {
                require!(!parts.is_empty(), UnsatisfiedConstraint, "a list of constraints is empty");
                parts.iter().try_for_each(|part| self.constraint(part))
            }
            Constraint::Not(part) => self.constraint(part),
        }
    }

    /// The type of a function that meets it.
    pub(super) fn requirement(self, requirement: &Requirement) -> Checked<Type> {
        check_names([&requirement.name])?;
        requirement.parameters.iter().chain([&requirement.result]).try_for_each(|&ty| self.sized(ty))?;
        Ok(Type::function(&requirement.parameters, requirement.result))
    }

    fn attributes<'b>(self, attributes: impl Iterator<Item = &'b Attribute>) -> Checked {
        attributes.flat_map(|attribute| &attribute.arguments).try_for_each(|argument| match argument {
            AttributeArgument::Type(ty) => self.well_formed(*ty),
            AttributeArgument::Constant(constant @ (Constant::Unit | Constant::Primitive(..) | Constant::Wide(..))) => {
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
        for mode in function.attribute_texts(Attribute::MODE) {
            require!(
                Mode::from_name(mode).is_some() || &**mode == Attribute::ANY_MODE,
                UnknownItem,
                "there is no memory mode {mode:?}"
            );
        }
        require!((function.argument_count as usize) < function.locals.len(), UnknownItem, "an argument has no local");
        function.parameters().chain([function.result()]).try_for_each(|ty| self.sized(ty))?;
        self.head(&function.name, &function.linkage, function.parameters().chain([function.result()]))?;
        let library = if let Some(Native::Import { library, .. }) = &function.native { Some(library) } else { None };
        let locals = function.locals.values().filter_map(|local| local.name.as_ref());
        check_names(locals.chain(library).chain(function.source.as_ref().map(|source| &source.file)))?;
        if let Some(Native::Export(symbol) | Native::Import { symbol, .. }) = &function.native {
            require!(function.generics.is_empty(), LinkageViolation, "C knows no generic functions");
            let is_symbol = !symbol.is_empty() && !symbol.contains(char::is_control);
            require!(is_symbol, LinkageViolation, "{symbol:?} is not the name of a C function");
            self.crosses_to_c(&function.parameters().collect::<Vec<_>>(), function.result())?;
        }
        let is_import =
            matches!(function.linkage, Linkage::Import(_)) || matches!(function.native, Some(Native::Import { .. }));
        require!(is_import || !function.blocks.is_empty(), LinkageViolation, "only an import has no body");
        require!(!is_import || function.blocks.is_empty(), LinkageViolation, "an import has no body");
        let takes_handle = function.parameters().next().is_some_and(|ty| ty.handle_target().is_some());
        require!(takes_handle || !function.has_receiver, TypeMismatch, "a receiver is a handle");
        Ok(())
    }

    fn initial(self, global: &Global) -> Checked {
        self.unowned(global.ty, "reading the global")?;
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
                let fits = !primitive.is_wide() && bits <= primitive.mask();
                require!(fits, TypeMismatch, "{bits:#x} does not fit `{}`", primitive.name());
            }
            Constant::Wide(primitive, ref bytes) => {
                let fits = primitive.is_wide() && bytes.len() == primitive.bytes() as usize;
                require!(fits, TypeMismatch, "{} bytes are not a wide `{}`", bytes.len(), primitive.name());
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

    fn initializer(self, id: FunctionId) -> Checked {
        let signature = self.function_signature(&id.into())?;
        let is_plain = signature.parameters.is_empty() && signature.result == Type::UNIT;
        require!(is_plain, TypeMismatch, "an initializer has no arguments and no result");
        Ok(())
    }

    fn entry(self, &Entry { function, declared, style }: &Entry) -> Checked {
        self.known_function(declared)?;
        require!(self.known_function(function)?.generics.is_empty(), TypeArgumentCount, "an entry is not generic");
        let signature = self.function_signature(&function.into())?;
        let most = if style == EntryStyle::Program { 0 } else { MAX_ARGUMENTS };
        let is_primitive = |ty: &Type| ty.as_primitive().is_some_and(|it| !it.is_emulated());
        let takes_numbers = signature.parameters.len() <= most && signature.parameters.iter().all(is_primitive);
        require!(takes_numbers, TypeMismatch, "this entry may take at most {most} primitives, none wide or `f16`");
        let gives_number = signature.result == Type::UNIT || is_primitive(&signature.result);
        require!(gives_number, TypeMismatch, "an entry returns nothing, or a primitive that is not wide or `f16`");
        Ok(())
    }
}
