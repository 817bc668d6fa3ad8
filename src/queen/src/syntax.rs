//! The grammar of `.queen` files. It knows no chunk and no key.
//!
//! Any text is parsed in time proportional to its length. After an error, parsing goes on at the next line.

use larva_antril::source::{FileId, Span};

use crate::diagnostics::{Code, Diagnostics, quoted};

pub const HEADER: &str = "queen 1.0;";
const MAX_NESTING: usize = 32;

#[derive(Clone)]
pub struct Text {
    pub text: String,
    pub span: Span,
}

pub struct Chunk {
    pub name: Text,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub key: Text,
    pub value: Value,
}

pub enum Value {
    /// Quoted or raw. Each key decides whether it reads this as a number, a version or a name.
    Text(Text),
    List(Span, Vec<Value>),
    /// A raw value that holds `$[...]`.
    Computed(Span),
    /// Its fault has been reported.
    Broken,
}

/// Gives `None` for a file that is not worth reading past its header.
pub fn parse(file: FileId, text: &str, diagnostics: &mut Diagnostics) -> Option<Vec<Chunk>> {
    let mut parser = Parser { file, text, at: 0, last_bracket: text.rfind(']'), diagnostics };
    parser.header().then(|| parser.chunks())
}

struct Parser<'a> {
    file: FileId,
    text: &'a str,
    at: usize,
    /// A list that is open past this place can never be closed.
    last_bracket: Option<usize>,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Parser<'a> {
    fn header(&mut self) -> bool {
        self.skip_trivia();
        let start = self.at;
        if self.word().is_none_or(|word| word.text != "queen") {
            self.error(Code::NoHeader, start, format!("a project file begins with `{HEADER}`"));
            self.at = start;
            return self.at_chunk();
        }
        self.skip_trivia();
        let start = self.at;
        let version = self.take_while(is_word_character);
        let terms = version.split_once('.').and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
        match terms {
            Some((1_u32, 0_u32)) => {}
            Some(_) => {
                let message = format!("this file is in version {version} of the format, and this larva reads only 1.0");
                self.error(Code::UnsupportedVersion, start, message);
                return false;
            }
            None => {
                self.error(Code::MalformedVersion, start, format!("expected the format's version, as in `{HEADER}`"));
                self.at = start;
                if !self.at_chunk() {
                    self.skip_line();
                }
                return true;
            }
        }
        let end = self.at;
        self.skip_trivia();
        if !self.eat(';') {
            self.error(Code::NoSemicolon, end, "expected `;` after the version");
        }
        true
    }

    fn chunks(&mut self) -> Vec<Chunk> {
        let mut chunks = Vec::new();
        self.skip_trivia();
        if !self.at_chunk_or_end() {
            self.error(Code::NoChunk, self.at, "expected a chunk, as in `chunk PROJ:`");
            while !self.at_chunk_or_end() {
                self.skip_line();
                self.skip_trivia();
            }
        }
        while !self.rest().is_empty() {
            let name = self.chunk_name();
            let mut entries = Vec::new();
            self.skip_trivia();
            while !self.at_chunk_or_end() {
                entries.extend(self.entry());
                self.skip_trivia();
            }
            chunks.extend(name.map(|name| Chunk { name, entries }));
        }
        chunks
    }

    fn chunk_name(&mut self) -> Option<Text> {
        self.word();
        self.skip_blanks();
        let Some(name) = self.word() else {
            self.error(Code::NoChunkName, self.at, "expected the chunk's name, as in `chunk PROJ:`");
            self.skip_line();
            return None;
        };
        if !self.colon() {
            self.error(Code::NoChunkColon, self.at, format!("expected `:` after the name {}", quoted(&name.text)));
            self.skip_line();
        }
        Some(name)
    }

    fn entry(&mut self) -> Option<Entry> {
        let hint = match self.text[..self.at].trim_end_matches([' ', '\t']).chars().next_back() {
            Some(',') => " (put quotes around a value that holds a comma)",
            Some('"' | '\'' | ']') => " (a value ends at its closing quote or bracket)",
            _ => "",
        };
        let Some(key) = self.word() else {
            let hint = if self.rest().starts_with('#') { " (a comment begins with `//`)" } else { hint };
            self.error(Code::NoKey, self.at, format!("expected a key, as in `name: value`{hint}"));
            self.skip_line();
            return None;
        };
        if !self.colon() {
            self.error(Code::NoKeyColon, self.at, format!("expected `:` after the key {}{hint}", quoted(&key.text)));
            self.skip_line();
            return None;
        }
        self.skip_blanks();
        let value = self.value(0);
        self.skip_trivia();
        self.eat(',');
        Some(Entry { key, value })
    }

    /// Moves only if there is one.
    fn colon(&mut self) -> bool {
        let start = self.at;
        self.skip_blanks();
        let is_there = self.eat(':');
        if !is_there {
            self.at = start;
        }
        is_there
    }

    /// `depth` lists are open around it.
    fn value(&mut self, depth: usize) -> Value {
        match self.peek() {
            Some('[') if depth == MAX_NESTING => {
                self.error(Code::TooDeep, self.at, format!("lists may nest at most {MAX_NESTING} deep"));
                self.skip_brackets(|_| false);
                Value::Broken
            }
            Some('[') => self.list(depth + 1),
            Some(quote @ ('"' | '\'')) => self.quoted_text(quote),
            _ => self.raw_text(depth > 0),
        }
    }

    fn list(&mut self, depth: usize) -> Value {
        let start = self.at;
        self.eat('[');
        let mut items = Vec::new();
        let mut is_separated = true;
        loop {
            self.skip_trivia();
            if self.eat(']') {
                return Value::List(self.span(start), items);
            }
            let can_close = self.last_bracket.is_some_and(|last| last > self.at);
            if self.rest().is_empty() || !is_separated && (!can_close || self.at_chunk()) {
                self.error(Code::OpenList, start, "this list is never closed with `]`");
                return Value::Broken;
            }
            if !is_separated {
                self.error(Code::NoComma, self.at, "expected `,` between the items of a list, or `]` after the last");
            }
            items.push(self.value(depth));
            self.skip_trivia();
            is_separated = self.eat(',');
        }
    }

    fn quoted_text(&mut self, quote: char) -> Value {
        let start = self.at;
        self.eat(quote);
        let mut text = String::new();
        while let Some(character) = self.peek().filter(|&character| !is_line_end(character)) {
            self.eat(character);
            if character == quote {
                return Value::Text(Text { text, span: self.span(start) });
            }
            text.push(if character == '\\' && self.eat(quote) { quote } else { character });
        }
        self.error(Code::OpenQuote, start, format!("this text is not closed with {quote} on its line"));
        Value::Broken
    }

    fn raw_text(&mut self, is_in_list: bool) -> Value {
        let start = self.at;
        let mut is_computed = false;
        while let Some(character) = self.peek() {
            if character == ',' || is_line_end(character) || is_in_list && character == ']' || self.at_comment() {
                break;
            }
            let place = self.at;
            self.eat(character);
            if character == '$' && self.peek() == Some('[') {
                is_computed = true;
                if !self.skip_brackets(is_line_end) {
                    self.error(Code::OpenExpression, place, "this `$[` is not closed with `]` on its line");
                    return Value::Broken;
                }
            }
        }
        match self.text[start..self.at].trim() {
            "" => {
                self.error(Code::EmptyValue, start, "expected a value; it starts on the line of its key");
                Value::Broken
            }
            _ if is_computed => Value::Computed(self.span(start)),
            text => Value::Text(Text { text: text.to_owned(), span: self.span(start) }),
        }
    }

    /// From a `[` to its `]`, and whether that came before the end.
    fn skip_brackets(&mut self, is_end: impl Fn(char) -> bool) -> bool {
        let mut open = 0_usize;
        while let Some(character) = self.peek().filter(|&character| !is_end(character)) {
            self.eat(character);
            open = open + usize::from(character == '[') - usize::from(character == ']');
            if open == 0 {
                return true;
            }
        }
        false
    }

    fn skip_trivia(&mut self) {
        self.skip_blanks();
        while !self.take_while(is_line_end).is_empty() {
            self.skip_blanks();
        }
    }

    /// Comments and white space, up to the end of the line.
    fn skip_blanks(&mut self) {
        loop {
            self.take_while(|character| character.is_whitespace() && !is_line_end(character));
            if !self.at_comment() {
                return;
            }
            if self.rest().starts_with("//") {
                return self.skip_line();
            }
            if let Some(length) = self.rest()[2..].find("*/") {
                self.at += length + "/**/".len();
            } else {
                self.error(Code::OpenComment, self.at, "this comment is never closed with `*/`");
                self.at = self.text.len();
            }
        }
    }

    fn skip_line(&mut self) {
        self.take_while(|character| !is_line_end(character));
    }

    fn at_comment(&self) -> bool {
        (self.rest().starts_with("//") || self.rest().starts_with("/*"))
            && self.text[..self.at].chars().next_back().is_none_or(char::is_whitespace)
    }

    fn at_chunk(&self) -> bool {
        self.rest().strip_prefix("chunk").is_some_and(|rest| !rest.starts_with(is_word_character))
    }

    fn at_chunk_or_end(&self) -> bool {
        self.rest().is_empty() || self.at_chunk()
    }

    fn word(&mut self) -> Option<Text> {
        let start = self.at;
        let text = self.take_while(is_word_character);
        (!text.is_empty()).then(|| Text { text: text.to_owned(), span: self.span(start) })
    }

    fn take_while(&mut self, accepts: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|character| !accepts(character)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn eat(&mut self, character: char) -> bool {
        let is_there = self.rest().starts_with(character);
        if is_there {
            self.at += character.len_utf8();
        }
        is_there
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn span(&self, start: usize) -> Span {
        Span { file: self.file, start: start as u32, end: self.at as u32 }
    }

    fn error(&mut self, code: Code, at: usize, message: impl Into<String>) {
        self.diagnostics.error(code, Span { end: at as u32, ..self.span(at) }, message);
    }
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-' | '.')
}

fn is_line_end(character: char) -> bool {
    matches!(character, '\n' | '\r')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn show(value: &Value) -> String {
        match value {
            Value::Text(text) => format!("<{}>", text.text),
            Value::List(_, items) => format!("[{}]", items.iter().map(show).collect::<String>()),
            Value::Computed(_) => "$".into(),
            Value::Broken => "!".into(),
        }
    }

    /// The entries of all chunks, and how many errors there were.
    fn read(text: &str) -> (String, usize) {
        let mut diagnostics = Diagnostics::default();
        let (file, text) = diagnostics.add_file("a.queen".into(), text.into());
        let chunks = parse(file, &text, &mut diagnostics).unwrap_or_default();
        let entries = chunks.iter().flat_map(|chunk| &chunk.entries);
        (entries.map(|entry| format!("{}{}", entry.key.text, show(&entry.value))).collect(), diagnostics.error_count())
    }

    #[test]
    fn values_end_where_the_grammar_says() {
        for (entries, expected) in [
            ("a: src/*.ant // sources", "a<src/*.ant>"),
            ("a: http://host/x, b : two  words ", "a<http://host/x>b<two  words>"),
            ("a: /* why */ x /* and\n more */ b: y", "a<x>b<y>"),
            (r#"a: "x, \"y\" \n // z", b: 'it\'s'"#, r#"a<x, "y" \n // z>b<it's>"#),
            ("a: it's [x]", "a<it's [x]>"),
            ("a: [\r\n x, // first\r\n [y, 'z]'],\r\n [],\r\n]", "a[<x>[<y><z]>][]]"),
            ("a: v$[f(1, [2])].x, b: '$[1]', chunks: 2", "a$b<$[1]>chunks<2>"),
        ] {
            assert_eq!(read(&format!("/* c */ queen 1.0; chunk A: {entries}")), (expected.into(), 0), "{entries}");
        }
    }

    #[test]
    fn lists_nest_up_to_the_limit() {
        let errors = |depth| read(&format!("{HEADER} chunk A: a: {}{}", "[".repeat(depth), "]".repeat(depth))).1;
        assert_eq!([MAX_NESTING, MAX_NESTING + 1, 1_000_000].map(errors), [0, 1, 1]);
    }

    #[test]
    fn a_file_that_is_cut_anywhere_is_read_to_its_end() {
        let text = "queen 1.0; /* é */\nchunk A:\n a: ['x\\'', [é, $[1]]], b: \"y\" // c\nchunk B: c: d";
        for (at, _) in text.char_indices() {
            assert!(read(&text[..at]).1 <= 4, "{}", &text[..at]);
            assert!(read(&format!("{HEADER} chunk A: {}", &text[at..])).1 <= 6, "{}", &text[at..]);
        }
    }
}
