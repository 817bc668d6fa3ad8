//! Tokens, and the spelling of those that have only one.

use super::ast::{FloatLiteral, IntLiteral, Primitive};

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    /// The parser has found that no type, or list of types, opens with this bracket.
    pub opens_no_type: bool,
    pub start: u32,
    pub end: u32,
    /// For a literal, the index of its [`Value`]. For an opening bracket, `<` included, the index of the token that
    /// closes it, or 0.
    pub link: u32,
}

/// What a literal token stands for.
#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    Int(&'a IntLiteral),
    Float(FloatLiteral),
    Char(u32),
    Str(&'a str),
}

/// The tokens of a file. The last, and only the last, is [`TokenKind::End`].
#[derive(Debug, Default)]
pub struct Tokens<'a> {
    pub list: Vec<Token>,
    pub values: Vec<Value<'a>>,
    /// How many `{` have no `}`.
    pub unclosed_braces: usize,
}

macro_rules! token_kinds {
    (
        keywords { $($keyword:ident $word:literal,)* }
        primitives { $($primitive:ident $name:literal,)* }
        punctuation { $($mark:ident $symbol:literal,)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum TokenKind {
            /// A name or a contextual word.
            Ident,
            Primitive(Primitive),
            Number,
            Char,
            Str,
            /// `$"`, followed by texts and holes up to a `StringEnd`.
            StringStart,
            StringText,
            HoleStart,
            HoleFormat,
            HoleEnd,
            StringEnd,
            /// Text that the lexer has already reported.
            Error,
            End,
            $($keyword,)*
            $($mark,)*
        }

        impl TokenKind {
            pub fn of_word(word: &str) -> TokenKind {
                match word {
                    $($word => TokenKind::$keyword,)*
                    $($name => TokenKind::Primitive(Primitive::$primitive),)*
                    _ => TokenKind::Ident,
                }
            }

            /// The punctuation that `text` begins with, and its length.
            pub fn of_symbol_at(text: &[u8]) -> Option<(TokenKind, usize)> {
                // With a fixed size, the comparisons fold into one switch.
                let padded = text.first_chunk().copied().unwrap_or_else(|| [0, 1, 2].map(|at| *text.get(at).unwrap_or(&0)));
                $(if padded[0] == $symbol.as_bytes()[0] && padded.starts_with($symbol.as_bytes()) {
                    return Some((TokenKind::$mark, $symbol.len()));
                })*
                None
            }

            pub fn is_reserved_word(self) -> bool {
                matches!(self, TokenKind::Primitive(_) $(| TokenKind::$keyword)*)
            }

            /// How a message names a token of this kind that it wants to see.
            pub fn describe(self) -> &'static str {
                match self {
                    $(TokenKind::$keyword => concat!("`", $word, "`"),)*
                    $(TokenKind::$mark => concat!("`", $symbol, "`"),)*
                    TokenKind::Ident => "a name",
                    TokenKind::Primitive(_) => "a type",
                    TokenKind::Number => "a number",
                    TokenKind::Char => "a character",
                    TokenKind::Str | TokenKind::StringStart | TokenKind::StringText => "a string",
                    TokenKind::HoleStart => "`{`",
                    TokenKind::HoleFormat => "a format",
                    TokenKind::HoleEnd => "`}`",
                    TokenKind::StringEnd => "`\"`",
                    TokenKind::Error => "an error",
                    TokenKind::End => "the end of the file",
                }
            }
        }
    };
}

token_kinds! {
    keywords {
        Import "import", Into "into", Namespace "namespace", Public "public", Friendly "friendly",
        Internal "internal", Inherited "inherited", Fixed "fixed", Readonly "readonly", Class "class",
        Interface "interface", Enum "enum", Bitflag "bitflag", New "new", Static "static", Virtual "virtual",
        Override "override", If "if", Else "else", Loop "loop", Do "do", In "in", Switch "switch", Try "try",
        Catch "catch", Finally "finally", Throw "throw", Return "return", Break "break", Continue "continue",
        True "true", False "false", Null "null", Typeof "typeof", Sizeof "sizeof", Is "is", As "as", Void "void",
        Declbits "declbits", Allbits "allbits",
    }
    primitives {
        Bool "bool", I8 "i8", I16 "i16", I32 "i32", I64 "i64", I128 "i128", I256 "i256", U8 "u8", U16 "u16",
        U32 "u32", U64 "u64", U128 "u128", U256 "u256", Iptr "iptr", Uptr "uptr", F16 "f16", F32 "f32", F64 "f64",
        F128 "f128", F256 "f256",
    }
    // Longest first, since the first match wins.
    punctuation {
        DotDotEq "..=", Ellipsis "...", ShlEq "<<=", DotDot "..", FatArrow "=>", Arrow "->", QuestionDot "?.",
        QuestionQuestion "??", EqEq "==", BangEq "!=", LtEq "<=", GtEq ">=", Shl "<<", AmpAmp "&&", PipePipe "||",
        PlusPlus "++", MinusMinus "--", PlusEq "+=", MinusEq "-=", StarEq "*=", SlashEq "/=", PercentEq "%=",
        AmpEq "&=", PipeEq "|=", CaretEq "^=", OpenParen "(", CloseParen ")", OpenBracket "[", CloseBracket "]",
        OpenBrace "{", CloseBrace "}", Semicolon ";", Comma ",", Dot ".", Colon ":", Question "?", At "@", Hash "#",
        Dollar "$", Plus "+", Minus "-", Star "*", Slash "/", Percent "%", Amp "&", Pipe "|", Caret "^", Tilde "~",
        Bang "!", Eq "=", Lt "<", Gt ">",
    }
}

impl TokenKind {
    pub fn is_literal(self) -> bool {
        use TokenKind::*;
        matches!(self, Number | Char | Str | StringStart | True | False | Null)
    }

    /// Whether an operand must begin here: no operator is spelled like this.
    pub fn only_starts_operand(self) -> bool {
        use TokenKind::*;
        self.is_literal()
            || matches!(self, Ident | Primitive(_) | OpenParen | Bang | Tilde | New | Typeof | Sizeof | Dollar)
    }

    pub fn can_start_expression(self) -> bool {
        use TokenKind::*;
        self.only_starts_operand()
            || matches!(self, OpenBracket | Plus | Minus | PlusPlus | MinusMinus | Star | Amp | Declbits | Allbits)
    }
}
