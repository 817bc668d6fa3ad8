//! Links each opening bracket to the token that closes it, so that the parser can look past a group in one step.
//!
//! A `<` is linked to a `>` when nothing between them rules out a list of types.

use crate::syntax::token::{Token, TokenKind, Tokens};

pub fn link(tokens: &mut Tokens<'_>) {
    use TokenKind::*;
    let list = &mut tokens.list;
    let mut open: Vec<usize> = Vec::new();
    for index in 0..list.len() {
        let kind = list[index].kind;
        match kind {
            Ident | Primitive(_) | Void | Number | Sizeof | Dot | Comma | Colon | Question | Star | Amp => {}
            OpenParen | OpenBracket | Lt => open.push(index),
            Gt => close(list, &mut open, Lt, index),
            CloseParen | CloseBracket => {
                abandon_while(list, &mut open, |kind| kind == Lt);
                close(list, &mut open, if kind == CloseParen { OpenParen } else { OpenBracket }, index);
            }
            CloseBrace => {
                abandon_while(list, &mut open, |kind| kind != OpenBrace);
                close(list, &mut open, OpenBrace, index);
            }
            _ => {
                abandon_while(list, &mut open, |kind| kind == Lt);
                if kind == OpenBrace {
                    open.push(index);
                }
            }
        }
    }
    tokens.unclosed_braces = open.iter().filter(|&&index| list[index].kind == OpenBrace).count();
}

fn close(list: &mut [Token], open: &mut Vec<usize>, opener: TokenKind, closer: usize) {
    if let Some(index) = open.pop_if(|index| list[*index].kind == opener) {
        list[index].link = closer as u32;
    }
}

fn abandon_while(list: &[Token], open: &mut Vec<usize>, abandon: impl Fn(TokenKind) -> bool) {
    while open.pop_if(|index| abandon(list[*index].kind)).is_some() {}
}
