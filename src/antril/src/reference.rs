//! The reference of the System library: its public declarations as they are written, with their `///` comments.

use std::collections::BTreeMap;

use crate::model::{FunctionBody, FunctionKind, Member, Model, Role, TypeDef, TypeKind};
use crate::source::Span;
use crate::syntax::ast::Access;

const PREFACE: &str = "# The System library: reference

This page is made from the `///` comments in `runtime/system`; [library.md](library.md) says what holds throughout.
Every member of a static class is static.
";

pub fn write(model: &Model<'_>) -> String {
    let mut namespaces: BTreeMap<String, Vec<(String, String)>> = BTreeMap::new();
    // Tuples differ only in their arity, and library.md describes them.
    let is_listed = |def: &&TypeDef| def.access == Access::Public && def.role != Role::Tuple && !def.members.is_empty();
    for def in
        model.types.values().filter(is_listed).filter(|def| !def.members.keys().any(|name| name.ends_with("Tuple")))
    {
        let name = if def.kind == TypeKind::Extension {
            format!("Extensions of `{}`", model.show(def.this))
        } else {
            format!("`{}`", title(model, def))
        };
        let heading = declaration(model, def.span);
        let text = format!(
            "\n### {name}\n\n{}```antril\n{heading}\n{}```\n",
            comment(model, def.span, "").map_or(String::new(), |it| it + "\n"),
            members(model, def)
        );
        namespaces.entry(model.namespace_name(def.namespace)).or_default().push((name, text));
    }
    let mut page = String::from(PREFACE);
    for (namespace, mut types) in namespaces {
        types.sort();
        page += &format!("\n## {namespace}\n");
        page.extend(types.into_iter().map(|(_, text)| text));
    }
    page
}

fn title<'a>(model: &Model<'a>, def: &TypeDef<'a>) -> String {
    if def.generics.is_empty() { def.name.into() } else { format!("{}<{}>", def.name, model.show_all(def.generics)) }
}

fn members(model: &Model<'_>, def: &TypeDef<'_>) -> String {
    let is_shown = |access| matches!(access, Access::Public | Access::Inherited);
    let mut functions: Vec<_> = def.constructors.iter().chain(&def.operators).copied().collect();
    let mut lines: Vec<(Span, String)> = Vec::new();
    for member in def.members.values() {
        match member {
            Member::Functions(overloads) => functions.extend(overloads),
            Member::Property(property) => {
                let (getter, is_settable) = (
                    &model.functions[property.getter],
                    property.setter.is_some_and(|id| is_shown(model.functions[id].access)),
                );
                let text =
                    format!("{} {{ get;{} }}", declaration(model, getter.span), if is_settable { " set;" } else { "" });
                lines.extend(is_shown(getter.access).then_some((getter.span, text)));
            }
            &Member::Field(id) => {
                let field = &model.fields[id];
                lines.extend(
                    is_shown(field.access).then(|| (field.span, format!("{} {}", model.show(field.ty), field.name))),
                );
            }
            &Member::Constant(id) => {
                let constant = &model.constants[id];
                let prefix = if def.kind == TypeKind::Enum {
                    String::new()
                } else {
                    format!("const {} ", model.show(constant.ty))
                };
                lines.extend(is_shown(constant.access).then(|| (constant.span, prefix + constant.name)));
            }
        }
    }
    for function in functions.into_iter().map(|id| &model.functions[id]).filter(|function| is_shown(function.access)) {
        let text = match (function.kind, function.body) {
            (FunctionKind::Constructor, FunctionBody::Constructor(None)) if function.span == def.span => "new()".into(),
            _ if function.span == def.span => continue,
            _ => declaration(model, function.span),
        };
        lines.push((function.span, text));
    }
    lines.sort();
    let mut previous = model.sources.line_column(def.span).line;
    let line = |(span, text): (Span, String)| {
        let number = model.sources.line_column(span).line;
        let comment = comment(model, span, "    // ").filter(|_| std::mem::replace(&mut previous, number) != number);
        format!("{}    {text}\n", comment.unwrap_or_default())
    };
    lines.into_iter().map(line).collect()
}

/// The `///` lines above a declaration.
fn comment(model: &Model<'_>, span: Span, prefix: &str) -> Option<String> {
    let above = model.sources.file(span.file).text()[..span.start as usize].rsplit('\n').skip(1).map(str::trim);
    let lines: Vec<_> =
        above.skip_while(|line| line.starts_with('[')).map_while(|line| line.strip_prefix("/// ")).collect();
    lines.iter().rev().map(|line| format!("{prefix}{line}\n")).reduce(|text, line| text + &line)
}

/// The declaration that has its name here, up to its body, without what concerns only the library.
fn declaration(model: &Model<'_>, span: Span) -> String {
    let text = model.sources.file(span.file).text();
    let start = text[..span.start as usize].rfind(['\n', '{', ';']).map_or(0, |end| end + 1);
    let rest = &text[start..];
    let ends = ["{", "=>", ";", ") : base(", ") : fixed(", ") : ("]
        .map(|end| rest.find(end).map(|at| at + usize::from(end.starts_with(')'))));
    let is_hidden = |word: &&str| {
        ["public", "public:", "[Inline]", "[NoInline]", "override"].contains(word) || word.starts_with("extern(")
    };
    let words = rest[..ends.into_iter().flatten().min().unwrap_or(0)].split_whitespace();
    words.filter(|word| !is_hidden(word)).collect::<Vec<_>>().join(" ")
}
