//! Describes a program for debuggers. Only the types that its variables can reach are described.

mod hints;
mod scopes;

use std::collections::VecDeque;

use larva_abi::WORD;
use larva_ir::{Elements, Layout, Linkage, PointerKind, Primitive, StructId, StructKind, Type, TypeKind, short_name};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::data::Needs;
use crate::low::Function;
use crate::low::debug::{Description, Field, Form, Info, Sequence, Static};
use crate::shapes::Types;
pub(crate) use hints::{cell_contents, is_hidden};
pub(crate) use scopes::Scopes;

/// The fields of a generic class can mention ever larger types. Past either limit, an instance of one is opaque.
const MAX_TYPE_NODES: u32 = 64;
const MAX_GENERIC_STRUCTS: usize = 5000;

pub(crate) fn describe(types: &Types<'_>, functions: &[Function]) -> Info {
    let module = types.module;
    let globals = module.globals.iter().filter(|(_, global)| global.generics.is_empty());
    let statics: Vec<_> = globals
        .map(|(id, global)| Static {
            name: short_name(&global.name).into(),
            symbol: Needs::default().global(types, id, &[]),
            ty: global.ty,
        })
        .collect();
    let variables = functions.iter().flat_map(|function| function.debug.variables.values()).map(|it| it.ty);
    let results = functions.iter().filter_map(|function| function.debug.result);
    let bases = module.structs.values().filter_map(|item| match &item.kind {
        StructKind::Class(class) => class.base?.as_struct().map(|(id, _)| id),
        _ => None,
    });
    let mut describer = Describer { types, known: FxHashMap::default(), bases: bases.collect(), generic_structs: 0 };
    describer.reach(variables.chain(results).chain(statics.iter().map(|it| it.ty)).collect());

    let classes = module.structs.iter().filter(|(_, item)| item.generics.is_empty());
    let subclasses: Vec<_> =
        classes.map(|(id, _)| Type::structure(id, &[])).filter(|&ty| describer.may_be_asked_for(ty)).collect();
    describer.reach(subclasses.iter().copied().collect());
    Info { types: describer.known, subclasses, statics }
}

struct Describer<'a> {
    types: &'a Types<'a>,
    known: FxHashMap<Type, Description>,
    /// The classes from which another derives.
    bases: FxHashSet<StructId>,
    generic_structs: usize,
}

impl Describer<'_> {
    /// Breadth first, so that the limits cut off what is furthest from any variable.
    fn reach(&mut self, mut pending: VecDeque<Type>) {
        while let Some(ty) = pending.pop_front() {
            if self.known.contains_key(&ty) {
                continue;
            }
            // A type that is only pointed to need not have a layout.
            let layout = self.types.layouts.of(ty).ok().filter(|_| self.is_within_limits(ty));
            let form = layout.as_ref().map_or(Form::Opaque, |layout| self.form(ty, layout));
            match &form {
                Form::Reference(part) | Form::Optional(part) | Form::Raw(part) => pending.push_back(*part),
                Form::InlineArray { element, .. } | Form::Sequence(Sequence { element, .. }) => {
                    pending.push_back(*element);
                }
                Form::Record { fields, .. } => pending.extend(fields.iter().map(|field| field.ty)),
                Form::Enumeration(integer, _) => pending.push_back((*integer).into()),
                Form::Primitive(_) | Form::Code | Form::Opaque | Form::Elsewhere => {}
            }
            let bytes = layout.map_or(0, |layout| layout.size);
            self.known.insert(ty, Description { name: self.types.name(ty), bytes, form });
        }
    }

    fn is_within_limits(&mut self, ty: Type) -> bool {
        if ty.as_struct().is_none_or(|(_, arguments)| arguments.is_empty()) {
            return true;
        }
        self.generic_structs += 1;
        ty.node_count() <= MAX_TYPE_NODES && self.generic_structs <= MAX_GENERIC_STRUCTS
    }

    /// Whether it extends a known type or, among parts, whether another may have left it to this one.
    fn may_be_asked_for(&self, ty: Type) -> bool {
        if self.types.part.is_some() {
            return self.types.linkage(ty) == Some(&Linkage::Export);
        }
        let hierarchy = &self.types.hierarchy;
        let mut supertypes = hierarchy.lineage(ty).skip(1).chain(hierarchy.interfaces(ty));
        hierarchy.is_class(ty) && supertypes.any(|it| Some(it) != hierarchy.root() && self.known.contains_key(&it))
    }

    fn form(&self, ty: Type, layout: &Layout) -> Form {
        match (ty.as_pointer(), ty.kind(), layout.elements) {
            _ if ty.as_function().is_some() => Form::Code,
            (Some((PointerKind::Raw | PointerKind::RawMut, target)), ..) => Form::Raw(target),
            (Some((_, target)), TypeKind::Optional(_), _) => Form::Optional(target),
            (Some((_, target)), ..) => Form::Reference(target),
            (_, TypeKind::Primitive(primitive), _) => Form::Primitive(primitive),
            (_, TypeKind::Optional(inner), _) => {
                let fields = [("value", inner), ("is_present", Type::BOOL)].into_iter().zip(&layout.offsets);
                let fields = fields.map(|((name, ty), &offset)| Field { name: name.into(), ty, offset });
                Form::Record { fields: fields.collect(), is_polymorphic: false }
            }
            (_, TypeKind::Struct(id, _), _) if hints::is_elsewhere(&self.types.module.structs[id]) => Form::Elsewhere,
            (_, TypeKind::Struct(id, _), _) => {
                let item = &self.types.module.structs[id];
                let fields = item.fields.iter().zip(self.types.module.field_types(ty)).zip(&layout.offsets);
                let fields: Vec<_> =
                    fields.map(|((field, ty), &offset)| Field { name: field.name.clone(), ty, offset }).collect();
                let special = hints::enumeration(item, &fields).or_else(|| {
                    hints::list(self.types, item, &fields).or_else(|| text(item, layout)).map(Form::Sequence)
                });
                special.unwrap_or(Form::Record { fields, is_polymorphic: self.is_polymorphic(ty, id) })
            }
            (.., Some(Elements::Inline { ty, stride, count })) => Form::InlineArray { element: ty, stride, count },
            _ => counted(layout).map_or(Form::Record { fields: Vec::new(), is_polymorphic: false }, Form::Sequence),
        }
    }

    fn is_polymorphic(&self, ty: Type, id: StructId) -> bool {
        match &self.types.module.structs[id].kind {
            StructKind::Root | StructKind::Interface => true,
            StructKind::Class(class) => {
                let may_be_base = self.bases.contains(&id) || self.types.part.is_some() && !class.is_final;
                (class.is_abstract || may_be_base) && self.types.hierarchy.is_object(ty)
            }
            StructKind::Value => false,
        }
    }
}

/// The elements of a `[T]`, or of a class that ends in one.
fn counted(layout: &Layout) -> Option<Sequence> {
    let Elements::Counted { ty, stride, length_offset } = layout.elements? else { return None };
    Some(Sequence {
        element: ty,
        stride,
        is_text: false,
        count_offset: length_offset,
        count_bytes: WORD,
        storage_offset: None,
        elements_offset: layout.size,
    })
}

/// A class whose only field is a `[u8]` can be that of a text constant. One of wider code units has to say so.
fn text(item: &larva_ir::Struct, layout: &Layout) -> Option<Sequence> {
    let units = counted(layout).filter(|_| item.fields.len() == 1)?;
    let is_text = match units.element.as_primitive()? {
        Primitive::U8 => true,
        Primitive::U16 | Primitive::U32 => hints::is_text(item),
        _ => false,
    };
    is_text.then_some(Sequence { is_text, ..units })
}
