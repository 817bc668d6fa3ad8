//! Hints for habits from C# and its relatives. They never change what is accepted.

use super::Parser;
use crate::syntax::token::TokenKind::*;

pub(super) const LOCAL_FUNCTION: &str = "there are no local functions: declare it as a member, or use a lambda";
const NO_LABELS: &str = "there are no labels and no `goto`";
const WHILE: &str = "every loop is `loop`: write `loop (condition)`, or `do { ... } loop (condition);`";

/// The Antril spelling of a loop that another language starts with `word`.
pub(super) fn for_loop_word(word: &str) -> Option<&'static str> {
    match word {
        "while" => Some(WHILE),
        "for" => Some("every loop is `loop`: write `loop (i32 i = 0..n)`, or `loop (i32 i = 0; i < n; i++)`"),
        "foreach" => Some("every loop is `loop`: write `loop (T item in items)`"),
        _ => None,
    }
}

/// The Antril spelling of a declaration that another language starts with `word`.
pub(super) fn for_declaration_word(word: &str) -> Option<&'static str> {
    match word {
        "using" => Some("write `import`, at the top of the file"),
        "struct" => Some("a type that is copied is a `value`"),
        "abstract" => Some("write `base class`; a method without a body is abstract"),
        "sealed" => Some("write `final`"),
        "protected" => Some("write `inherited`"),
        "partial" => Some("a type is declared in one place"),
        _ => None,
    }
}

impl Parser<'_, '_> {
    /// Guesses why the current token is out of place.
    pub(super) fn habit_hint(&self) -> Option<&'static str> {
        let behind = |distance| self.at.checked_sub(distance).map_or("", |index| self.text_of(index));
        Some(match (behind(2), behind(1), self.text_of(self.at)) {
            (_, _, "while") => WHILE,
            (_, "case" | "default", _) | (_, _, "case") => "an arm is `pattern => statement`, and `_` matches anything",
            (_, "ref" | "out", _) | ("ref" | "out", ..) => {
                "declare the parameter as `&mut T`, and pass `&mut variable`"
            }
            (_, "params", _) | ("params", ..) => "there are no variadic parameters: take an array",
            (_, "yield", "return") => "write `yield value;`",
            (_, "goto", _) => NO_LABELS,
            (_, "??", "=") => "there is no `??=`: write `a = a ?? b`",
            (">", ">", ">") => "there is no `>>>`: `>>` is a logical shift on unsigned types",
            (_, ":", "this") => "a constructor delegates with `: (arguments)`",
            (_, ")", "when") => "there are no catch filters: test inside the block, and `throw;` to pass it on",
            (_, ")", "->") => "the result type follows a colon: `F(i32 x) : i64`",
            (_, _, "where") => "constraints go inside the angle brackets: `<T : IComparable<T>>`",
            (_, _, "#") => "there is no preprocessor",
            (_, _, "@") if self.peek(1) == Str => "there are no verbatim strings: escape each backslash",
            (_, _, "import") => "imports come first in a file",
            (_, _, "namespace") => "write `into namespace Name { ... }`",
            ("namespace", _, ";") => "a namespace's members go in braces",
            (_, "}", "=") => "a property has no initialiser: set it in a constructor",
            ("new", _, "{") => "there are no object initialisers: pass the values to a constructor",
            ("[", "]", "{") | (_, "=", "{") => "an array literal is `[a, b, c]`",
            _ if self.is(HoleFormat) => "in a hole, `:` starts the format: put parentheses around a `?:`",
            ("{" | "}" | ";", _, ":") => NO_LABELS,
            ("(" | ",", _, ":") => "there are no named arguments",
            _ => return None,
        })
    }
}
