//! Parses a file without its function bodies, each of which is parsed when it is checked.

use crate::library::Sections;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::token::Token;
use super::{Arena, ast, codes, lexer, mentions, parser};
use crate::diagnostic::Diagnostic;
use crate::source::{SourceFile, Span};

/// What is known of one text that has no syntax error outside its bodies.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outline {
    /// A hash of the tokens outside the bodies. Comments and line numbers have no part in it.
    pub declarations: [u8; 32],
    pub(crate) sections: Sections,
    /// What lies between `{` and `}`, or `=>` and `;`, in ascending order.
    bodies: Vec<Range<u32>>,
}

/// `None` if there is a syntax error.
pub fn parse_outline<'a>(file: &'a SourceFile, arena: &'a Arena) -> Option<(ast::File<'a>, Outline)> {
    let mut errors = Vec::new();
    let tokens = lexer::lex(file, arena, &mut errors);
    let sections = mentions::sections(file.text(), &tokens.list);
    let (tree, tokens, bodies) = parser::parse(file, tokens, true, arena, &mut errors);
    errors
        .is_empty()
        .then(|| (tree, Outline { declarations: hash_outside(file.text(), &tokens, &bodies), sections, bodies }))
}

/// Gives the same tree, without reading the bodies.
pub fn parse_declarations<'a>(file: &'a SourceFile, outline: &Outline, arena: &'a Arena) -> ast::File<'a> {
    let mut errors = Vec::new();
    let tokens = lexer::lex_part(file, 0..file.text().len(), &outline.bodies, arena, &mut errors);
    let (tree, ..) = parser::parse(file, tokens, true, arena, &mut errors);
    assert!(errors.is_empty(), "the outline is that of this text");
    tree
}

pub fn parse_skipped<'a>(file: &'a SourceFile, span: Span, arena: &'a Arena) -> Result<ast::Body<'a>, Vec<Diagnostic>> {
    let mut errors = Vec::new();
    let tokens = lexer::lex_part(file, span.start as usize..span.end as usize, &[], arena, &mut errors);
    let body = parser::parse_body(file, tokens, arena, &mut errors);
    if body.is_none() && errors.is_empty() {
        errors.push(Diagnostic::new(codes::EXPECTED_TOKEN, span, "expected a body"));
    }
    body.filter(|_| errors.is_empty()).ok_or(errors)
}

fn hash_outside(text: &str, tokens: &[Token], bodies: &[Range<u32>]) -> [u8; 32] {
    let (mut bytes, mut bodies, mut last_end) = (Vec::new(), bodies.iter().peekable(), u32::MAX);
    for token in tokens {
        // Whatever a body holds, its last token counts as touching its first.
        while let Some(body) = bodies.next_if(|body| body.end <= token.start) {
            last_end = body.end;
        }
        if bodies.peek().is_none_or(|body| token.start < body.start) {
            // Neither byte occurs in UTF-8. `> >` is not `>>`.
            bytes.push(if token.start == last_end { 0xfe } else { 0xff });
            bytes.extend(&text.as_bytes()[token.start as usize..token.end as usize]);
            last_end = token.end;
        }
    }
    blake3::hash(&bytes).into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    fn declarations(text: &'static str) -> [u8; 32] {
        let mut sources = Sources::default();
        let id = sources.add("a.ant", text);
        parse_outline(sources.file(id), &Arena::new()).unwrap().1.declarations
    }

    #[test]
    fn only_a_change_outside_bodies_and_comments_changes_the_declarations() {
        let usual = declarations("class A { i32 n = 1; F() : i32 => n; G() {} }");
        assert_eq!(usual, declarations("// new\nclass A {\n i32 n = 1; F() : i32 => n + 1; G() { n++; } }"));
        assert_ne!(usual, declarations("class A { i32 n = 2; F() : i32 => n; G() {} }"));
        assert_ne!(usual, declarations("class A { i32 n = 1; F() : i64 => n; G() {} }"));
        assert_ne!(usual, declarations("class A { i32 n = 1; F() : i32 => n; G(); }"));
    }
}
