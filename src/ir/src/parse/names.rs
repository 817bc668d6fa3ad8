//! Finds the item that a name means.

use rustc_hash::FxHashMap;

use super::cursor::shown;
use super::{Offsets, Parsed, Parser, Problem};
use crate::spelling::first_field;
use crate::verify::Item;
use crate::{FunctionId, FunctionRef, GlobalId, Id, MethodRef, Module, Name, PlaceBase, StructId, Table, Type};

/// What the first reading found.
pub(super) struct Names {
    /// Its items have their names and type parameters, but no true types.
    outline: Module,
    item_generics: Vec<Vec<Name>>,
    structs: FxHashMap<Name, StructId>,
    globals: FxHashMap<Name, GlobalId>,
    functions: FxHashMap<Name, FunctionId>,
    /// The first slot of each name.
    slots: FxHashMap<(StructId, Name), u32>,
}

fn index<I: Id, T>(
    items: &Table<I, T>,
    what: &str,
    name: fn(&T) -> &Name,
    offset: impl Fn(I) -> usize,
) -> Parsed<FxHashMap<Name, I>> {
    let mut ids = FxHashMap::default();
    for (id, item) in items.iter() {
        if ids.insert(name(item).clone(), id).is_some() {
            let message = format!("there is a {what} `{}` already", shown(name(item)));
            return Err(Problem::of_kind("LinkageViolation", offset(id), message));
        }
    }
    Ok(ids)
}

impl Names {
    pub fn new(outline: Module, item_generics: Vec<Vec<Name>>, offsets: &Offsets) -> Parsed<Self> {
        let structs = index(&outline.structs, "struct", |it| &it.name, |id| offsets.item(Item::Struct(id)))?;
        let globals = index(&outline.globals, "global", |it| &it.name, |id| offsets.item(Item::Global(id)))?;
        let functions = index(&outline.functions, "function", |it| &it.name, |id| offsets.item(Item::Function(id)))?;
        Ok(Self { slots: outline.slots_by_name(), outline, item_generics, structs, globals, functions })
    }

    pub fn item_generics(&self, position: usize) -> Vec<Name> {
        self.item_generics.get(position).cloned().unwrap_or_default()
    }
}

pub(super) fn unknown(at: usize, what: &str, name: &str) -> Problem {
    Problem::of_kind("UnknownItem", at, format!("there is no {what} `{}`", shown(name)))
}

/// Types are substituted while bodies are read, so this cannot wait for the verifier.
fn check_count(at: usize, name: &str, generics: &[Name], arguments: &[Type]) -> Parsed {
    let (wanted, given) = (generics.len(), arguments.len());
    if wanted == given {
        return Ok(());
    }
    let message = format!("`{}` takes {wanted} type arguments, not {given}", shown(name));
    Err(Problem::of_kind("TypeArgumentCount", at, message))
}

impl Parser<'_> {
    pub(super) fn is_struct(&self, name: &str) -> bool {
        self.names.is_none_or(|names| names.structs.contains_key(name))
    }

    pub(super) fn is_global(&self, name: &str) -> bool {
        self.names.is_some_and(|names| names.globals.contains_key(name))
    }

    pub(super) fn is_function(&self, name: &str) -> bool {
        self.names.is_none_or(|names| names.functions.contains_key(name))
    }

    /// A name, or `struct#3`.
    pub(super) fn struct_id(&mut self) -> Parsed<StructId> {
        let at = self.cursor.at;
        if self.cursor.sees_numbered("struct#") {
            let id = StructId(self.cursor.numbered("struct#", "a struct")?);
            let exists = self.names.is_none_or(|names| names.outline.structs.get(id).is_some());
            return if exists { Ok(id) } else { Err(unknown(at, "type", &format!("struct#{}", id.0))) };
        }
        let name = self.cursor.name()?;
        let Some(names) = self.names else { return Ok(StructId(0)) };
        names.structs.get(&name).copied().ok_or_else(|| unknown(at, "type", &name))
    }

    pub(super) fn struct_type(&self, at: usize, id: StructId, arguments: &[Type]) -> Parsed<Type> {
        let Some(names) = self.names else { return Ok(Type::UNIT) };
        let item = &names.outline.structs[id];
        check_count(at, &item.name, &item.generics, arguments)?;
        Ok(Type::structure(id, arguments))
    }

    pub(super) fn global(&mut self) -> Parsed<PlaceBase> {
        let (at, word) = (self.cursor.at, self.cursor.word());
        let name = match first_field(word).filter(|&length| self.is_global(&word[..length])) {
            Some(length) => self.cursor.take(length).into(),
            None => self.cursor.name()?,
        };
        let arguments = self.applied_types()?;
        let Some(names) = self.names else { return Ok(PlaceBase::Global(GlobalId(0), arguments.into())) };
        let id = *names.globals.get(&name).ok_or_else(|| unknown(at, "global", &name))?;
        check_count(at, &name, &names.outline.globals[id].generics, &arguments)?;
        Ok(PlaceBase::Global(id, arguments.into()))
    }

    pub(super) fn function_id(&mut self, is_called: bool) -> Parsed<FunctionId> {
        let (at, name) = (self.cursor.at, self.cursor.function_name(is_called)?);
        let Some(names) = self.names else { return Ok(FunctionId(0)) };
        names.functions.get(&name).copied().ok_or_else(|| unknown(at, "function", &name))
    }

    pub(super) fn function_ref(&mut self, is_called: bool) -> Parsed<FunctionRef> {
        Ok(FunctionRef { id: self.function_id(is_called)?, type_arguments: self.applied_types()? })
    }

    /// `::<A, B>`, or nothing.
    fn applied_types(&mut self) -> Parsed<Vec<Type>> {
        if self.cursor.eat("::") { self.list("<", ">", Self::ty) } else { Ok(Vec::new()) }
    }

    /// `Owner#slot`.
    pub(super) fn method(&mut self) -> Parsed<MethodRef> {
        let owner = self.ty()?;
        self.cursor.expect("#")?;
        Ok(MethodRef { owner, slot: self.slot(owner)? })
    }

    /// Its name or its number.
    pub(super) fn slot(&mut self, owner: Type) -> Parsed<u32> {
        if self.cursor.sees_digit() {
            return self.cursor.number();
        }
        let (at, name) = (self.cursor.at, self.cursor.name()?);
        let Some(names) = self.names else { return Ok(0) };
        let slot = owner.as_struct().and_then(|(id, _)| names.slots.get(&(id, name.clone())));
        slot.copied().ok_or_else(|| {
            let owner = names.outline.short_type_name(owner).to_string();
            Problem::of_kind("UnknownItem", at, format!("`{}` has no slot `{}`", shown(&owner), shown(&name)))
        })
    }
}
