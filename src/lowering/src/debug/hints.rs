//! The attributes by which a front end says how its items look in a debugger. One that does not fit its item is ignored.

use larva_ir::{Attribute, AttributeArgument, Constant, Function, Module, Struct, Type, TypeKind};

use crate::low::debug::{Field, Form, Sequence};
use crate::shapes::Types;

fn named<'a>(attributes: &'a [Attribute], name: &'a str) -> impl Iterator<Item = &'a [AttributeArgument]> {
    attributes.iter().filter(move |attribute| &*attribute.name == name).map(|attribute| &attribute.arguments[..])
}

pub(crate) fn is_hidden(function: &Function) -> bool {
    function.source.is_none() || function.has_attribute(Attribute::DEBUG_HIDDEN)
}

pub(super) fn is_elsewhere(item: &Struct) -> bool {
    named(&item.attributes, Attribute::DEBUG_ELSEWHERE).next().is_some()
}

pub(super) fn is_text(item: &Struct) -> bool {
    named(&item.attributes, Attribute::DEBUG_TEXT).next().is_some()
}

/// The type of the variable that this handle stands for, if it leads to a cell.
pub(crate) fn cell_contents(module: &Module, ty: Type) -> Option<Type> {
    let cell = ty.handle_target()?;
    named(&module.structs[cell.as_struct()?.0].attributes, Attribute::DEBUG_CELL).next()?;
    module.field_type(cell, 0).filter(|contents| !matches!(contents.kind(), TypeKind::Array(_)))
}

pub(super) fn enumeration(item: &Struct, fields: &[Field]) -> Option<Form> {
    let [field] = fields else { return None };
    let integer = field.ty.as_primitive().filter(|primitive| primitive.is_integer())?;
    let case = |arguments: &[AttributeArgument]| match arguments {
        [AttributeArgument::Text(name), AttributeArgument::Constant(Constant::Primitive(_, bits))] => {
            Some((name.clone(), bits & integer.mask()))
        }
        _ => None,
    };
    let cases: Vec<_> = named(&item.attributes, Attribute::DEBUG_CASE).filter_map(case).collect();
    (!cases.is_empty()).then_some(Form::Enumeration(integer, cases))
}

pub(super) fn list(types: &Types<'_>, item: &Struct, fields: &[Field]) -> Option<Sequence> {
    let [AttributeArgument::Text(storage), AttributeArgument::Text(count)] =
        named(&item.attributes, Attribute::DEBUG_LIST).next()?
    else {
        return None;
    };
    let field = |name| fields.iter().find(|field| field.name == name);
    let (storage, count) = (field(storage.clone())?, field(count.clone())?);
    let array = types.layouts.of(storage.ty.handle_target()?).ok()?;
    Some(Sequence {
        count_offset: count.offset,
        count_bytes: count.ty.as_primitive().filter(|primitive| primitive.is_integer())?.bytes(),
        storage_offset: Some(storage.offset),
        ..super::counted(&array)?
    })
}
