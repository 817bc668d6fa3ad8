//! Structs, globals, method tables and the heads of functions.

use std::fmt::{self, Formatter};

use super::{Printer, bare, braced, list, word_if};
use crate::spelling::{attribute, attribute_name, label, quoted, string, unnamed_field};
use crate::{
    Attribute, AttributeArgument, Bound, Function, FunctionId, Global, Inlining, Linkage, MethodRef, MethodTable,
    MethodTarget, Native, Struct, StructId, StructKind,
};

/// What goes before an item's keyword, and after its head.
fn linkage_words(linkage: &Linkage) -> (&'static str, String) {
    match linkage {
        Linkage::Internal => ("", String::new()),
        Linkage::Export => ("export ", String::new()),
        Linkage::LinkOnce => ("linkonce ", String::new()),
        Linkage::Import(symbol) => ("import ", format!(" from {}", label(symbol))),
    }
}

/// The attribute that stands for a property, if the item has it.
fn flag(is_set: bool, name: &str) -> String {
    if is_set { format!("[{name}] ") } else { String::new() }
}

impl Printer<'_> {
    /// The name with the type parameters in scope.
    fn declared(self, name: &str, bounds: &[Bound]) -> String {
        let parameters = self.generics.iter().zip(0..).map(|(name, index)| {
            let mut text = quoted(name).to_string();
            if let Some(bound) = bounds.iter().find(|bound| bound.parameter == index) {
                text += &format!(": {}", self.module.constraint_text(&bound.constraint, self.generics));
                text.extend(bound.requirements.iter().map(|it| format!(" + {}", self.requirement(it))));
            }
            text
        });
        if self.generics.is_empty() {
            quoted(name).to_string()
        } else {
            format!("{}<{}>", quoted(name), list(parameters))
        }
    }

    fn notes(self, attributes: &[Attribute]) -> String {
        let argument = |argument: &AttributeArgument| match argument {
            AttributeArgument::Constant(constant) => self.constant(constant),
            AttributeArgument::Text(text) => string(text.as_bytes()).to_string(),
            AttributeArgument::Type(ty) => format!("typeof({})", self.ty(*ty)),
        };
        let note = |Attribute { name, arguments }: &Attribute| match arguments.as_slice() {
            [] => format!("[{}] ", attribute_name(name)),
            [AttributeArgument::Text(level)] if &**name == attribute::REFLECT && attribute::is_level(level) => {
                format!("#[reflect({level})] ")
            }
            _ => format!("[{}({})] ", attribute_name(name), list(arguments.iter().map(argument))),
        };
        attributes.iter().map(note).collect()
    }

    pub(super) fn structure(self, f: &mut Formatter<'_>, id: StructId, item: &Struct) -> fmt::Result {
        let (linkage, origin) = linkage_words(&item.linkage);
        let name = self.declared(&item.name, &item.bounds);
        write!(f, "{}{linkage}", self.notes(&item.attributes))?;
        match &item.kind {
            StructKind::Value => write!(f, "struct {name}")?,
            StructKind::Root => write!(f, "root class {name}")?,
            StructKind::Interface => write!(f, "interface {name}")?,
            StructKind::Class(class) => {
                write!(f, "{}{}", word_if(class.is_abstract, "abstract "), word_if(class.is_final, "final "))?;
                write!(f, "class {name}")?;
                class.base.iter().try_for_each(|&base| write!(f, ": {}", self.ty(base)))?;
            }
        }
        let fields = item.fields.iter().enumerate().map(|(index, field)| {
            let attributes = flag(field.is_message, attribute::MESSAGE) + &self.notes(&field.attributes);
            let is_named = *field.name != unnamed_field(index);
            let name = if is_named { format!("{}: ", label(&field.name)) } else { String::new() };
            format!("{attributes}{name}{}", self.ty(field.ty))
        });
        let slots = item.slots.iter().map(|slot| {
            let kind = word_if(slot.is_static, "static ");
            format!("{kind}fn {}{}", label(&slot.name), self.signature(&slot.parameters, slot.result))
        });
        writeln!(f, " {}{origin}    // struct#{}", braced(fields.chain(slots)), id.0)
    }

    pub(super) fn global(self, f: &mut Formatter<'_>, global: &Global) -> fmt::Result {
        let (linkage, origin) = linkage_words(&global.linkage);
        write!(f, "{linkage}global {}: {}", self.declared(&global.name, &[]), self.ty(global.ty))?;
        match &global.initial {
            Some(constant)
                if let Some((primitive, bits)) = constant.as_number()
                    && global.ty == primitive.into() =>
            {
                write!(f, " = {}", bare(primitive, bits))?;
            }
            Some(constant) => write!(f, " = {}", self.constant(constant))?,
            None => {}
        }
        writeln!(f, "{origin}")
    }

    pub(super) fn table(self, f: &mut Formatter<'_>, table: &MethodTable) -> fmt::Result {
        let subject = match table.subject.as_struct() {
            Some((id, _)) => self.declared(&self.module.structs[id].name, &[]),
            None => self.ty(table.subject).to_string(),
        };
        let entries = table.entries.iter().map(|&(slot, ref target)| {
            let slot = self.slot(MethodRef { owner: table.owner, slot });
            match target {
                MethodTarget::Function(function) => format!("{slot}: {}", self.function_ref(function)),
                MethodTarget::Slot(method) => format!("{slot}: slot {}", self.method(*method)),
            }
        });
        writeln!(f, "table {subject} as {} {}", self.ty(table.owner), braced(entries))
    }

    pub(super) fn function(self, f: &mut Formatter<'_>, id: FunctionId, function: &Function) -> fmt::Result {
        let text = |text: &str| string(text.as_bytes()).to_string();
        writeln!(f, "\n// fn#{}", id.0)?;
        match &function.source {
            Some(source) => writeln!(f, "[{}({}, {})]", attribute::SOURCE, text(&source.file), source.line)?,
            None => f.write_str(&flag(!function.blocks.is_empty(), attribute::GENERATED))?,
        }
        f.write_str(&flag(function.inlining == Inlining::Always, attribute::INLINE))?;
        f.write_str(&flag(function.inlining == Inlining::Never, attribute::NO_INLINE))?;
        f.write_str(&flag(function.has_receiver, attribute::RECEIVER))?;
        match &function.native {
            Some(Native::Export(symbol)) => write!(f, "[{}({})] ", attribute::EXPORT, text(symbol))?,
            Some(Native::Import { library, symbol }) => {
                write!(f, "[{}({}, {})] ", attribute::IMPORT, text(library), text(symbol))?;
            }
            None => {}
        }
        let (linkage, origin) = linkage_words(&function.linkage);
        write!(f, "{}{linkage}{}", self.notes(&function.attributes), word_if(function.is_unsafe, "unsafe "))?;
        write!(f, "fn {}", self.declared(&function.name, &function.bounds))?;
        let arguments = function.arguments().map(|id| self.local(id, &function.locals[id], true));
        write!(f, "({}) -> {}{origin}", list(arguments), self.ty(function.result()))?;
        if function.blocks.is_empty() { writeln!(f, ";") } else { self.body(f, function) }
    }
}
