//! Replaces `typeid` and `classid` by constants. Both number the whole program, so they need all of it.

use indexmap::IndexSet;
use larva_ir::{Constant, Function, Module, Primitive, Rvalue, StatementKind, StructId, StructKind, Table, Type};
use rustc_hash::FxBuildHasher;

use crate::shapes::Types;
use crate::{Error, Scope};

#[derive(Default)]
pub(super) struct Numbering {
    types: IndexSet<Type, FxBuildHasher>,
    /// The first number of each struct, and the first after those that derive from it.
    classes: Option<Table<StructId, [usize; 2]>>,
}

impl Numbering {
    pub(super) fn replace(&mut self, types: &Types<'_>, scope: Scope, function: &mut Function) -> Result<(), Error> {
        let mut first_use = None;
        for statement in function.blocks.values_mut().flat_map(|block| &mut block.statements) {
            let StatementKind::Assign(_, rvalue) = &mut statement.kind else { continue };
            let (word, number) = match *rvalue {
                Rvalue::TypeId(ty) => ("typeid", self.types.insert_full(ty).0 + 1),
                Rvalue::ClassId { class, is_end } => {
                    ("classid", self.classes.get_or_insert_with(|| preorder(types.module))[class][usize::from(is_end)])
                }
                _ => continue,
            };
            *rvalue = Rvalue::Use(Constant::integer(Primitive::I32, number as i128).into());
            first_use.get_or_insert((word, statement.position));
        }
        match first_use.filter(|_| scope == Scope::Apart) {
            Some((word, position)) => {
                let why =
                    format!("`{word}` numbers the whole program, so a module that uses it cannot be compiled apart");
                Err(Error::at(function, position, why))
            }
            None => Ok(()),
        }
    }
}

fn preorder(module: &Module) -> Table<StructId, [usize; 2]> {
    let mut derived: Table<StructId, Vec<StructId>> = Table::filled(Vec::new(), module.structs.len());
    let mut pending = Vec::new();
    for (id, item) in module.structs.iter().rev() {
        let base = if let StructKind::Class(class) = &item.kind { class.base.and_then(Type::as_struct) } else { None };
        match base {
            Some((base, _)) => derived[base].push(id),
            None => pending.push((id, false)),
        }
    }
    // Classes first, so that they are numbered from 1 whatever values are declared among them.
    pending.sort_by_key(|&(id, _)| module.structs[id].kind != StructKind::Value);
    let (mut numbers, mut next) = (Table::filled([0; 2], module.structs.len()), 1);
    while let Some((id, is_end)) = pending.pop() {
        numbers[id][usize::from(is_end)] = next;
        if !is_end {
            next += 1;
            pending.push((id, true));
            pending.extend(derived[id].iter().map(|&id| (id, false)));
        }
    }
    numbers
}
