//! What is emitted only for debuggers: how some types look, and where a function ends.

use larva_ir::{Attribute, AttributeArgument, Constant};

use super::Emitter;
use super::body::BodyEmitter;
use crate::check;
use crate::model::{FunctionBody, FunctionId, TypeId, TypeKind};
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::Value;

impl Emitter<'_, '_, '_> {
    pub(super) fn debug_hints(&self, id: TypeId) -> Vec<Attribute> {
        let (model, def) = (self.model, &self.model.types[id]);
        let attribute = |name: &str, arguments| Attribute { name: name.into(), arguments };
        let text = |text: &str| AttributeArgument::Text(text.into());
        let list = |storage, count| vec![attribute(Attribute::DEBUG_LIST, vec![text(storage), text(count)])];
        match def.name {
            _ if def.kind == TypeKind::Enum => (def.constants.iter())
                .filter_map(|&id| {
                    let (member, Value::Int(number)) = (&model.constants[id], check::value_of(model, id)?) else {
                        return None;
                    };
                    let number = AttributeArgument::Constant(Constant::integer(def.underlying, number));
                    Some(attribute(Attribute::DEBUG_CASE, vec![text(member.name), number]))
                })
                .collect(),
            _ if !model.is_library(def.span.file) => Vec::new(),
            "List" | "Stack" => list("items", "count"),
            "StringBuilder" => list("bytes", "length"),
            "String" => vec![Attribute::with_texts(Attribute::DEBUG_TEXT, [])],
            _ => Vec::new(),
        }
    }

    /// The body of a function, if it is written in braces.
    pub(super) fn braces(&self, id: FunctionId) -> Option<Span> {
        let body = match self.model.functions[id].body {
            FunctionBody::Source(body) => body,
            FunctionBody::Constructor(constructor) => constructor?.body?,
            FunctionBody::StaticInitializers(body) => body?,
            _ => return None,
        };
        match body {
            ast::Body::Block(block) => Some(block.span),
            ast::Body::Skipped(span) => self.model.sources.text(span).starts_with('{').then_some(span),
            ast::Body::Expr(_) => None,
        }
    }
}

impl BodyEmitter<'_, '_, '_, '_> {
    /// What is emitted next belongs to the last character of the span: a closing brace.
    pub(super) fn at_end(&mut self, span: Span) {
        let last = self.emitter.model.sources.text(span).chars().next_back().map_or(0, char::len_utf8);
        self.at(Span { start: span.end - last as u32, ..span });
    }
}
