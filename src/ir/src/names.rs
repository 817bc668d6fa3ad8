//! The names of types and function instances, and the symbols made from them. A name depends on nothing but the item.

use std::fmt::{self, Display, Formatter};

use crate::spelling::quoted;
use crate::verify::MAX_TYPE_NODES;
use crate::{Module, Name, PointerKind, Type, TypeKind};

/// A linked name without its module. A link-once item may name the module that it comes from, which goes too.
pub fn short_name(name: &str) -> &str {
    let name = name.strip_prefix("*::").unwrap_or(name);
    name.split_once("::").map_or(name, |(_, item)| item)
}

/// The symbol of a function, from its linked name with its type arguments.
pub fn symbol(name: &str, is_mangled: bool) -> Name {
    if is_mangled || name.contains(['(', '=']) || name.contains(char::is_control) {
        format!("larva.${:016x}", larva_abi::stable_hash(name.encode_utf16())).into()
    } else {
        format!("larva.{name}").into()
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Style<'a> {
    /// As in the text form, with the names of the type parameters in scope.
    Text(&'a [Name]),
    /// Unique in a linked program. Only a name that could pass for an instance is quoted.
    Linked,
    /// For traces and messages: no modules and no `gc`.
    Short,
}

impl Module {
    /// A name that no other type of the linked program has.
    pub fn linked_type_name(&self, ty: Type) -> impl Display {
        self.type_name(ty, Style::Linked)
    }

    pub fn short_type_name(&self, ty: Type) -> impl Display {
        self.type_name(ty, Style::Short)
    }

    /// `name<A, B>`, unique in a linked program.
    pub fn linked_instance_name(&self, name: &str, arguments: &[Type]) -> String {
        let arguments = self.type_arguments(arguments, Style::Linked);
        if name.ends_with('>') { format!("{name:?}{arguments}") } else { format!("{name}{arguments}") }
    }

    /// The same for people, without the parameter list that tells overloads apart.
    pub fn short_instance_name(&self, name: &str, arguments: &[Type]) -> String {
        let name = short_name(name);
        let name = name.split_once('(').filter(|_| name.ends_with(')')).map_or(name, |(plain, _)| plain);
        format!("{name}{}", self.type_arguments(arguments, Style::Short))
    }

    pub(crate) fn type_name<'a>(&'a self, ty: Type, style: Style<'a>) -> impl Display + 'a {
        fmt::from_fn(move |f| self.write_type(f, ty, style))
    }

    /// `<A, B>`, or nothing.
    pub(crate) fn type_arguments<'a>(&'a self, arguments: &'a [Type], style: Style<'a>) -> impl Display + 'a {
        fmt::from_fn(move |f| {
            for (index, &argument) in arguments.iter().enumerate() {
                f.write_str(if index == 0 { "<" } else { ", " })?;
                self.write_type(f, argument, style)?;
            }
            f.write_str(if arguments.is_empty() { "" } else { ">" })
        })
    }

    fn write_type(&self, f: &mut Formatter<'_>, ty: Type, style: Style<'_>) -> fmt::Result {
        let part = |ty| self.type_name(ty, style);
        match ty.kind() {
            // Substitution can double a type at each step, and then no message could hold it.
            _ if ty.node_count() > MAX_TYPE_NODES && !matches!(style, Style::Linked) => f.write_str("..."),
            TypeKind::Unit => f.write_str("()"),
            TypeKind::Primitive(primitive) => f.write_str(primitive.name()),
            TypeKind::Pointer(kind, target) => {
                let prefix = match kind {
                    PointerKind::Handle if matches!(style, Style::Short) => "",
                    PointerKind::Handle => "gc ",
                    PointerKind::Borrow => "&",
                    PointerKind::BorrowMut => "&mut ",
                    PointerKind::Raw => "*",
                    PointerKind::RawMut => "*mut ",
                    PointerKind::Box => "box ",
                };
                write!(f, "{prefix}{}", part(target))
            }
            TypeKind::Optional(inner) => write!(f, "?{}", part(inner)),
            TypeKind::Array(element) => write!(f, "[{}]", part(element)),
            TypeKind::InlineArray(element, length) => match (length.factor, length.size_of) {
                (count, None) => write!(f, "[{}; {count}]", part(element)),
                (1, Some(unit)) => write!(f, "[{}; sizeof({})]", part(element), part(unit)),
                (factor, Some(unit)) => write!(f, "[{}; {factor} * sizeof({})]", part(element), part(unit)),
            },
            TypeKind::Struct(id, arguments) => {
                match (self.structs.get(id), style) {
                    (None, _) => write!(f, "struct#{}", id.0)?,
                    (Some(item), Style::Text(names)) if names.contains(&item.name) => write!(f, "struct#{}", id.0)?,
                    (Some(item), Style::Text(_)) => write!(f, "{}", quoted(&item.name))?,
                    (Some(item), Style::Linked) if item.name.contains(['<', ',', '>']) => write!(f, "{:?}", item.name)?,
                    (Some(item), Style::Linked) => f.write_str(&item.name)?,
                    (Some(item), Style::Short) => f.write_str(short_name(&item.name))?,
                }
                write!(f, "{}", self.type_arguments(arguments, style))
            }
            TypeKind::Function(parameters, result) => {
                let parameters: Vec<_> = parameters.iter().map(|&ty| part(ty).to_string()).collect();
                write!(f, "fn({}) -> {}", parameters.join(", "), part(result))
            }
            TypeKind::Parameter(index) => match style {
                Style::Text(names) if let Some(name) = names.get(index as usize) => {
                    let is_hidden = names[..index as usize].contains(name);
                    if is_hidden { write!(f, "param#{index}") } else { quoted(name).fmt(f) }
                }
                _ => write!(f, "T{index}"),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_with_parameters_is_hashed() {
        assert_eq!(&*symbol("shop::Cart.Add(i32, i64)", false), "larva.$bcd4977df93f3164");
        assert_eq!(&*symbol("m::max<i32>", false), "larva.m::max<i32>");
    }
}
