//! Joins verified modules into one.
//!
//! Definitions are renamed `module::name`, and link-once items `*::name`, of which the first copy is kept. An import
//! resolves only to an export. Every further mention of an item must agree with its definition.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::rewrite::Rewrite;
use crate::{
    Bound, Function, FunctionId, Global, GlobalId, Id, Linkage, MethodTable, MethodTarget, Module, Name, Struct,
    StructId, StructKind, Table, Type, TypeKind,
};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum LinkError {
    #[error("link error: a module has no name")]
    Unnamed,
    #[error("link error: the module name `*` is reserved for link-once items")]
    Reserved,
    #[error("link error: two modules are called `{0}`")]
    RepeatedModule(Name),
    #[error("link error: unresolved symbol `{0}`\n   --> {0}")]
    Unresolved(Name),
    #[error("link error: `{0}` exists but is not exported\n   --> {0}")]
    NotExported(Name),
    #[error("link error: modules disagree about `{0}`: its fields, type or signature do not match\n   --> {0}")]
    Mismatch(Name),
    #[error("link error: duplicate symbol `{0}`\n   --> {0}")]
    Duplicate(Name),
    #[error("link error: {0}")]
    Pairing(String),
}

/// The result has the first module's name, the first entry, and the memory mode of that entry's module or else the last.
/// Initializers run in the order of the modules.
pub fn link(modules: Vec<Module>) -> Result<Module, LinkError> {
    join(modules, false).map(Module::without_coroutines)
}

/// As [`link`], but what is imported from a module that is not among these stays an import.
pub fn link_apart(modules: Vec<Module>) -> Result<Module, LinkError> {
    join(modules, true).map(Module::without_coroutines)
}

fn join(mut modules: Vec<Module>, keeps_imports: bool) -> Result<Module, LinkError> {
    let mut names = FxHashSet::default();
    for module in &modules {
        if module.name.is_empty() {
            return Err(LinkError::Unnamed);
        } else if &*module.name == "*" {
            return Err(LinkError::Reserved);
        } else if !names.insert(module.name.clone()) {
            return Err(LinkError::RepeatedModule(module.name.clone()));
        }
    }
    let may_stay = |symbol: &str| {
        keeps_imports && symbol.split_once("::").is_some_and(|(module, _)| module != "*" && !names.contains(module))
    };
    let structs = number(&mut modules, &may_stay, |module| &mut module.structs)?;
    let globals = number(&mut modules, &may_stay, |module| &mut module.globals)?;
    let functions = number(&mut modules, &may_stay, |module| &mut module.functions)?;

    let main = modules.iter().find(|module| module.entry.is_some()).or(modules.last()).ok_or(LinkError::Unnamed)?;
    let mut linked = Module { name: modules[0].name.clone(), memory: main.memory, ..Module::default() };
    modules.iter_mut().filter(|module| module.memory != linked.memory).for_each(Module::state_modes);
    let mut mentions = (Vec::new(), Vec::new(), Vec::new());
    let mut tables = FxHashMap::default();
    for (((mut module, structs), globals), functions) in modules.into_iter().zip(structs).zip(globals).zip(functions) {
        let mut numbering = Numbering { structs, globals, functions, types: FxHashMap::default() };
        if !numbering.is_identity() {
            numbering.module(&mut module);
        }
        gather(module.structs, &numbering.structs, &mut linked.structs, &mut mentions.0);
        gather(module.globals, &numbering.globals, &mut linked.globals, &mut mentions.1);
        gather(module.functions, &numbering.functions, &mut linked.functions, &mut mentions.2);
        module.tables.into_iter().for_each(|table| merge_table(table, &mut linked.tables, &mut tables));
        linked.implementations.extend(module.implementations);
        linked.initializers.extend(module.initializers);
        linked.entry = linked.entry.or(module.entry);
    }
    check_agreement(&mut linked.structs, mentions.0)?;
    check_agreement(&mut linked.globals, mentions.1)?;
    check_agreement(&mut linked.functions, mentions.2)?;

    let mut seen = FxHashSet::default();
    linked.initializers.retain(|&function| seen.insert(function));
    let mut seen = FxHashSet::default();
    linked.implementations.retain(|it| seen.insert((it.requirement.clone(), it.function)));
    crate::unsafe_pairing(&linked.domains()).map_or(Ok(linked), |why| Err(LinkError::Pairing(why)))
}

trait Item {
    fn identity(&mut self) -> (&mut Name, &Linkage);
    fn is_import(&self) -> bool;
    /// The item's name, unless `other` declares the same thing.
    fn disagreement(&self, other: &Self) -> Option<&Name>;
}

macro_rules! item {
    ($item:ty, |$a:ident, $b:ident| $agree:expr) => {
        impl Item for $item {
            fn identity(&mut self) -> (&mut Name, &Linkage) {
                (&mut self.name, &self.linkage)
            }

            fn is_import(&self) -> bool {
                matches!(self.linkage, Linkage::Import(_))
            }

            fn disagreement(&self, other: &Self) -> Option<&Name> {
                let ($a, $b) = (self, other);
                (self.generics.len() != other.generics.len() || !$agree).then_some(&self.name)
            }
        }
    };
}

item!(Struct, |a, b| a.kind == b.kind && a.slots == b.slots && has_same_fields(a, b) || outlines(b, a));
item!(Global, |a, b| a.ty == b.ty);
item!(Function, |a, b| a.result() == b.result() && a.parameters().eq(b.parameters()) && has_same_bounds(a, b));

/// An import of a link-once function may leave them out.
fn has_same_bounds(definition: &Function, mention: &Function) -> bool {
    let demands = |bound: &&Bound| bound.demands_anything();
    mention.bounds.iter().filter(demands).eq(definition.bounds.iter().filter(demands))
        || mention.bounds.is_empty() && mention.is_import() && definition.linkage == Linkage::LinkOnce
}

fn has_same_fields(a: &Struct, b: &Struct) -> bool {
    a.fields.iter().map(|field| field.ty).eq(b.fields.iter().map(|field| field.ty))
}

/// An import of a link-once struct, whose definition is therefore at hand, may leave out its kind, its base, its fields
/// and its last slots.
fn outlines(import: &Struct, definition: &Struct) -> bool {
    let has_kind = match (&import.kind, &definition.kind) {
        (StructKind::Class(stated), StructKind::Class(class)) => stated.base.is_none() || stated.base == class.base,
        (stated, kind) => *stated == StructKind::Value || stated == kind,
    };
    matches!((&import.linkage, &definition.linkage), (Linkage::Import(_), Linkage::LinkOnce))
        && has_kind
        && definition.slots.starts_with(&import.slots)
        && (import.fields.is_empty() || has_same_fields(import, definition))
}

/// Renames one kind of item and gives, for each module, the index that each of its items has in the linked module.
fn number<I: Id, T: Item>(
    modules: &mut [Module],
    may_stay: &dyn Fn(&str) -> bool,
    items: impl Fn(&mut Module) -> &mut Table<I, T>,
) -> Result<Vec<Table<I, I>>, LinkError> {
    let mut defined: FxHashMap<Name, (I, bool)> = FxHashMap::default();
    for module in modules.iter_mut() {
        let module_name = module.name.clone();
        for item in items(module).values_mut() {
            let (name, linkage) = item.identity();
            *name = match linkage {
                Linkage::Import(symbol) => symbol.clone(),
                Linkage::LinkOnce => format!("*::{name}").into(),
                Linkage::Internal | Linkage::Export => format!("{module_name}::{name}").into(),
            };
            if !matches!(linkage, Linkage::Import(_)) {
                let next = I::from_index(defined.len());
                let &mut (id, _) = defined.entry(name.clone()).or_insert((next, *linkage != Linkage::Internal));
                if id.index() != next.index() && *linkage != Linkage::LinkOnce {
                    return Err(LinkError::Duplicate(name.clone()));
                }
            }
        }
    }
    let mut resolve = |item: &mut T| {
        let is_import = item.is_import();
        let (name, _) = item.identity();
        match defined.get(name) {
            None if may_stay(name) => {
                let next = I::from_index(defined.len());
                defined.insert(name.clone(), (next, true));
                Ok(next)
            }
            None => Err(LinkError::Unresolved(name.clone())),
            Some((_, false)) if is_import => Err(LinkError::NotExported(name.clone())),
            Some(&(id, _)) => Ok(id),
        }
    };
    modules.iter_mut().map(|module| items(module).values_mut().map(&mut resolve).collect()).collect()
}

/// Moves definitions to `linked`, and imports and further copies to `mentions`.
fn gather<I: Id, T: Item>(items: Table<I, T>, ids: &Table<I, I>, linked: &mut Table<I, T>, mentions: &mut Vec<(I, T)>) {
    for (item, &id) in items.into_values().zip(ids.values()) {
        if id.index() == linked.len() && !item.is_import() {
            linked.push(item);
        } else {
            mentions.push((id, item));
        }
    }
}

/// The first mention of an import that stays takes the place of a definition.
fn check_agreement<I: Id, T: Item>(linked: &mut Table<I, T>, mentions: Vec<(I, T)>) -> Result<(), LinkError> {
    for (id, mention) in mentions {
        if id.index() == linked.len() {
            linked.push(mention);
        } else if let Some(name) = linked[id].disagreement(&mention) {
            return Err(LinkError::Mismatch(name.clone()));
        }
    }
    Ok(())
}

/// Each module fills only the entries that it calls, so copies of a table add up.
fn merge_table(table: MethodTable, linked: &mut Vec<MethodTable>, known: &mut FxHashMap<(Type, Type), usize>) {
    let index = *known.entry((table.subject, table.owner)).or_insert(linked.len());
    let Some(first) = linked.get_mut(index) else { return linked.push(table) };
    let filled: FxHashSet<u32> = first.entries.iter().map(|(slot, _)| *slot).collect();
    first.entries.extend(table.entries.into_iter().filter(|(slot, _)| !filled.contains(slot)));
}

struct Numbering {
    structs: Table<StructId, StructId>,
    globals: Table<GlobalId, GlobalId>,
    functions: Table<FunctionId, FunctionId>,
    types: FxHashMap<Type, Type>,
}

impl Numbering {
    fn is_identity(&self) -> bool {
        self.structs.iter().all(|(old, &new)| old == new)
            && self.globals.iter().all(|(old, &new)| old == new)
            && self.functions.iter().all(|(old, &new)| old == new)
    }

    fn renumbered(&mut self, ty: Type) -> Type {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let mut new = ty.map_parts(|part| self.renumbered(part));
        if let TypeKind::Struct(id, arguments) = new.kind() {
            new = Type::structure(self.structs[id], arguments);
        }
        self.types.insert(ty, new);
        new
    }

    fn module(&mut self, module: &mut Module) {
        for item in module.structs.values_mut() {
            if let StructKind::Class(class) = &mut item.kind {
                self.types(class.base.as_mut_slice());
            }
            self.bounds(&mut item.bounds);
            self.attributes(&mut item.attributes);
            for field in &mut item.fields {
                self.ty(&mut field.ty);
                self.attributes(&mut field.attributes);
            }
            for slot in &mut item.slots {
                self.types(&mut slot.parameters);
                self.ty(&mut slot.result);
            }
        }
        for global in module.globals.values_mut() {
            self.ty(&mut global.ty);
            global.initial.iter_mut().for_each(|constant| self.constant(constant));
        }
        module.functions.values_mut().for_each(|function| self.function(function));
        for table in &mut module.tables {
            self.ty(&mut table.subject);
            self.ty(&mut table.owner);
            for (_, target) in &mut table.entries {
                match target {
                    MethodTarget::Function(function) => self.function_ref(function),
                    MethodTarget::Slot(method) => self.ty(&mut method.owner),
                }
            }
        }
        let implementations = module.implementations.iter_mut().map(|it| &mut it.function);
        let entry = module.entry.iter_mut().flat_map(|entry| [&mut entry.function, &mut entry.declared]);
        implementations.chain(&mut module.initializers).chain(entry).for_each(|id| self.function_id(id));
    }
}

impl Rewrite for Numbering {
    fn ty(&mut self, ty: &mut Type) {
        *ty = self.renumbered(*ty);
    }

    fn function_id(&mut self, id: &mut FunctionId) {
        *id = self.functions[*id];
    }

    fn struct_id(&mut self, id: &mut StructId) {
        *id = self.structs[*id];
    }

    fn global_id(&mut self, id: &mut GlobalId) {
        *id = self.globals[*id];
    }
}
