//! Values, classes and interfaces, and their method tables.

use super::attributes::Attributes;
use super::{Parsed, Parser};
use crate::spelling::{self, attribute};
use crate::verify::Item;
use crate::{Class, Field, Linkage, MethodSlot, MethodTable, MethodTarget, Struct, StructKind, Type};

impl Parser<'_> {
    pub(super) fn structure(&mut self, attributes: Attributes, linkage: Linkage) -> Parsed<Item> {
        attributes.check("a struct", |_| false)?;
        let mut kind = self.struct_kind()?;
        let name = self.cursor.name()?;
        let (generics, bounds) = self.generics()?;
        if let StructKind::Class(class) = &mut kind
            && self.cursor.eat(":")
        {
            class.base = Some(self.ty()?);
        }
        let (attributes, fields, slots) = (attributes.notes, Vec::new(), Vec::new());
        let mut item = Struct { name, linkage, generics, bounds, attributes, kind, fields, slots };
        if self.cursor.sees("{") || !matches!(item.linkage, Linkage::Import(_)) {
            self.list("{", "}", |parser| parser.member(&mut item))?;
        }
        self.origin(&mut item.linkage)?;
        Ok(Item::Struct(self.module.structs.push(item)))
    }

    fn struct_kind(&mut self) -> Parsed<StructKind> {
        let cursor = &mut self.cursor;
        if cursor.eat_word("struct") {
            return Ok(StructKind::Value);
        } else if cursor.eat_word("interface") {
            return Ok(StructKind::Interface);
        }
        let kind = if cursor.eat_word("root") {
            StructKind::Root
        } else {
            StructKind::Class(Class {
                base: None,
                is_abstract: cursor.eat_word("abstract"),
                is_final: cursor.eat_word("final"),
            })
        };
        cursor.expect_word("class").map(|()| kind)
    }

    fn member(&mut self, item: &mut Struct) -> Parsed {
        let mut ahead = self.cursor;
        let is_static = ahead.eat_word("static");
        if ahead.eat_word("fn") && !ahead.sees("(") && !ahead.sees(":") {
            self.cursor = ahead;
            let (name, (parameters, result)) = (self.cursor.name()?, self.signature()?);
            item.slots.push(MethodSlot { name, parameters, result, is_static });
            return Ok(());
        }
        let attributes = self.attributes()?;
        attributes.check("a field", |name| name == attribute::MESSAGE)?;
        let mut ahead = self.cursor;
        let name = match ahead.name() {
            Ok(name) if ahead.eat(":") => {
                self.cursor = ahead;
                name
            }
            _ => spelling::unnamed_field(item.fields.len()).into(),
        };
        item.fields.push(Field {
            name,
            ty: self.ty()?,
            is_message: attributes.is_message,
            attributes: attributes.notes,
        });
        Ok(())
    }

    /// What follows `table`: `Subject<T> as Owner<T> { slot: function, other: slot Owner#slot }`.
    pub(super) fn table(&mut self) -> Parsed<Item> {
        let subject = if spelling::primitive(self.cursor.word()).is_some() {
            self.ty()?
        } else {
            let (at, id) = (self.cursor.at, self.struct_id()?);
            let parameters: Vec<_> = (0..self.plain_generics()?.len() as u32).map(Type::parameter).collect();
            self.struct_type(at, id, &parameters)?
        };
        self.cursor.expect_word("as")?;
        let owner = self.ty()?;
        let entries = self.list("{", "}", |parser| {
            let slot = parser.slot(owner)?;
            parser.cursor.expect(":")?;
            Ok(match parser.cursor.eat_word("slot") {
                true => (slot, MethodTarget::Slot(parser.method()?)),
                false => (slot, MethodTarget::Function(parser.function_ref(false)?)),
            })
        })?;
        self.module.tables.push(MethodTable { subject, owner, entries });
        Ok(Item::Table(self.module.tables.len() - 1))
    }
}
