//! Which sections of the library a file calls for, judging by its tokens.

use super::ast::Primitive::{F16, F128, F256, I128, I256, U128, U256};
use super::token::{Token, TokenKind};
use crate::library::Sections;

/// No shorter literal lies outside both `i64` and `u64`.
const LONG_NUMBER: usize = 19;

pub fn sections(text: &str, tokens: &[Token]) -> Sections {
    let word = |index: usize| tokens.get(index).map_or("", |token| &text[token.start as usize..token.end as usize]);
    let is_wide = |number: &str| {
        number.len() >= LONG_NUMBER && !number.contains('.')
            || ["128", "256", "f16"].iter().any(|end| number.len() > 3 && number.ends_with(end))
    };
    let mentioned = tokens.iter().enumerate().map(|(index, token)| match token.kind {
        TokenKind::Ident if word(index) == "Console" && matches!(word(index + 2), "In" | "Out" | "Error") => {
            Sections::IO
        }
        TokenKind::Ident => Sections::of_word(word(index)),
        TokenKind::Primitive(I128 | I256 | U128 | U256 | F16 | F128 | F256) => Sections::WIDE,
        TokenKind::Number if is_wide(word(index)) => Sections::WIDE,
        TokenKind::OpenBracket if word(index + 1) == "," => Sections::ARRAYS,
        TokenKind::Typeof => Sections::TYPES,
        _ => Sections::CORE,
    });
    mentioned.fold(Sections::CORE, |all, sections| all | sections)
}
