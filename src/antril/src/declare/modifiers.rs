//! Which modifiers, access words and attributes may stand on which declaration.

use larva_ir::Inlining;

use super::Declarer;
use crate::model::{Primitive, TypeId, TypeKind};
use crate::syntax::ast::{self, Access, ExprKind, Modifier};

impl<'a> Declarer<'_, 'a> {
    /// Reports every modifier of `what` that is not among `allowed`.
    pub(super) fn check_modifiers(&self, modifiers: &ast::Modifiers<'a>, allowed: &[Modifier], what: &str) {
        for &(modifier, span) in modifiers.words.iter().filter(|(modifier, _)| !allowed.contains(modifier)) {
            let code = match modifier {
                Modifier::Virtual => 1100,
                Modifier::Final => 1101,
                Modifier::Override => 1102,
                _ => 1104,
            };
            match modifier {
                Modifier::Derive => self.model.unsupported(span, "'derive' functions"),
                Modifier::Reactive | Modifier::Computed | Modifier::Reacts => {
                    self.model.unsupported(span, "reactive members");
                }
                _ => {
                    let word = format!("{modifier:?}").to_lowercase();
                    self.model.error(code, span, format!("'{word}' does not apply to {what}"));
                }
            }
        }
    }

    pub(super) fn check_type_modifiers(&self, member: &ast::Member<'a>, id: TypeId) {
        let def = &self.model.types[id];
        let (allowed, what): (&[Modifier], _) = match def.kind {
            TypeKind::Class => (&[Modifier::Final, Modifier::Unsafe], "a class"),
            TypeKind::AbstractClass => (&[Modifier::Unsafe], "a base class"),
            TypeKind::StaticClass | TypeKind::Module => (&[Modifier::Static, Modifier::Unsafe], "a static class"),
            TypeKind::Extension => (&[Modifier::Static, Modifier::Unsafe], "an extension"),
            TypeKind::Value => (&[Modifier::Unsafe], "a value"),
            TypeKind::Interface => (&[Modifier::Unsafe], "an interface"),
            TypeKind::Enum => (&[], "an enum"),
        };
        self.check_modifiers(&member.modifiers, allowed, what);
        match member.modifiers.access.or(member.section) {
            Some((Access::Friendly, span)) => self.model.unsupported(span, "'friendly' access"),
            Some((Access::Inherited, span)) if def.outer.is_none() => {
                self.model.error(1093, span, "only a member of a class can be 'inherited'");
            }
            _ => {}
        }
    }

    /// The access of a member of `owner`.
    pub(super) fn member_access(&self, owner: TypeId, member: &ast::Member<'a>) -> Access {
        let kind = self.model.types[owner].kind;
        let is_operator = matches!(member.kind, ast::MemberKind::Operator(_));
        if kind == TypeKind::Interface || is_operator {
            if let Some((access, span)) = member.modifiers.access
                && access != Access::Public
            {
                let what = if is_operator { "an operator" } else { "a member of an interface" };
                self.model.error(1094, span, format!("{what} is always public"));
            }
            return Access::Public;
        }
        match member.modifiers.access.or(member.section) {
            Some(written) => self.written_access(owner, written),
            None if kind == TypeKind::Module => Access::Internal,
            None if matches!(member.kind, ast::MemberKind::Constructor(_)) => Access::Public,
            None => Access::Private,
        }
    }

    pub(super) fn written_access(&self, owner: TypeId, (access, span): (Access, crate::source::Span)) -> Access {
        match access {
            Access::Friendly => self.model.unsupported(span, "'friendly' access"),
            Access::Inherited if !self.model.types[owner].is_class() => {
                let code = if self.model.types[owner].kind == TypeKind::Module { 1093 } else { 1095 };
                self.model.error(code, span, "only a member of a class can be 'inherited'");
            }
            _ => return access,
        }
        Access::Public
    }

    /// Checks the attributes of a type, and gives the primitive whose members it supplies.
    pub(super) fn type_attributes(&self, member: &ast::Member<'a>, id: TypeId) -> Option<Primitive> {
        let mut supplied = None;
        for attribute in member.attributes {
            if attribute_name(attribute) != "Primitive" {
                self.refuse_attribute(attribute);
                continue;
            }
            let def = &self.model.types[id];
            let named = match attribute.args {
                [ast::Expr { kind: ExprKind::Str(name), .. }] => {
                    Primitive::ALL.into_iter().find(|it| it.name() == *name)
                }
                _ => None,
            };
            let is_free = |primitive: &Primitive| !self.model.primitives.contains_key(primitive);
            supplied = named.filter(is_free).filter(|_| def.kind == TypeKind::Value && def.generics.is_empty());
            if supplied.is_none() {
                let message = "'[Primitive]' marks the one value that supplies the members of the primitive it names";
                self.model.error(1058, attribute.span, message);
            }
        }
        supplied
    }

    /// Checks the attributes of a function, a property, an operator or a constructor.
    pub(super) fn function_attributes(&self, member: &ast::Member<'a>) -> Inlining {
        let mut inlining = Inlining::Default;
        for attribute in member.attributes {
            match (attribute_name(attribute), attribute.args) {
                ("Inline", []) => inlining = Inlining::Always,
                ("NoInline", []) => inlining = Inlining::Never,
                ("Import" | "Export", _) if matches!(member.kind, ast::MemberKind::Function(_)) => {}
                _ => self.refuse_attribute(attribute),
            }
        }
        inlining
    }

    pub(super) fn refuse_attribute(&self, attribute: &ast::Attribute<'a>) {
        let (name, span) = (attribute_name(attribute), attribute.span);
        match name {
            "Import" => self.model.error(1051, span, "'[Import]' stands before a function without a body"),
            "Export" => self.model.error(1054, span, "'[Export]' stands before a static function"),
            "ValueLayout" | "FieldOffset" | "FriendOf" | "CompileWith" => {
                self.model.unsupported(span, format_args!("the attribute '[{name}]'"));
            }
            "Inline" | "NoInline" => self.model.error(1058, span, format!("'[{name}]' stands bare, before a function")),
            "Primitive" => self.model.error(1058, span, "'[Primitive]' stands before a value"),
            _ => self.model.error(1058, span, format!("there is no attribute named '{name}'")),
        }
    }
}

pub(super) fn attribute_name<'a>(attribute: &ast::Attribute<'a>) -> &'a str {
    attribute.path.last().map_or("", |name| name.name)
}
