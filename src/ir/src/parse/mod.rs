//! Text to a verified module.
//!
//! Items may mention those that follow them, and some spellings are decided by types. So the declarations are read
//! twice, first only for their names, and the bodies of functions last.

mod attributes;
mod body;
mod constants;
mod cursor;
mod error;
mod items;
mod names;
mod native;
mod offsets;
mod rvalues;
mod structs;
mod terminators;
mod types;

use crate::{Mode, VerifyError, check_borrows};
use cursor::Cursor;
pub use error::ParseError;
use error::{Lines, Problem};
use names::Names;
use offsets::Offsets;
use rustc_hash::FxHashMap;

use crate::{Constant, Module, Name, verify};

/// The version of the text form that this release reads and writes. A text that states none has version 1.
const VERSION: u32 = 1;

/// Keeps every count and position within a `u32`.
const MAX_TEXT_BYTES: usize = 1 << 30;

type Parsed<T = ()> = Result<T, Problem>;

/// What a text does not say itself.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    /// For a text without a `gc` line.
    pub memory: Mode,
    pub checks_borrows: bool,
}

/// Reads and verifies a module in the text form.
///
/// Errors are reported against `path`. It is also the source file of each function that does not state its own.
pub fn parse(path: &str, text: &str) -> Result<Module, ParseError> {
    parse_with(path, text, Reading::default()).map(|(module, _)| module)
}

/// The module comes with what the borrow checker has found, if anything.
pub fn parse_with(path: &str, text: &str, reading: Reading) -> Result<(Module, Option<ParseError>), ParseError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let report = |problems| ParseError::new(path, text, problems);
    let (module, offsets) = read(path, text, reading.memory).map_err(|problem| report(vec![problem]))?;
    let located =
        |errors: Vec<VerifyError>| report(errors.iter().map(|error| offsets.locate(&module, error)).collect());
    verify(&module).map_err(located)?;
    let findings = reading
        .checks_borrows
        .then(|| check_borrows(&module, &|function, local| offsets.is_immutable(function, local)));
    let findings = findings.filter(|errors| !errors.is_empty()).map(located);
    Ok((module, findings))
}

fn read(path: &str, text: &str, memory: Mode) -> Parsed<(Module, Offsets)> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Problem::new(0, format!("the text is larger than the limit of {MAX_TEXT_BYTES} bytes")));
    }
    let mut first = Parser::new(path, text, None);
    first.declarations()?;
    let names = Names::new(first.module, first.item_generics, &first.offsets)?;
    let mut parser = Parser { statics: first.statics, ..Parser::new(path, text, Some(&names)) };
    parser.module.memory = memory;
    parser.declarations()?;
    for pending in std::mem::take(&mut parser.bodies) {
        parser.body(pending)?;
    }
    Ok((parser.module, parser.offsets))
}

struct Parser<'a> {
    path: Name,
    cursor: Cursor<'a>,
    lines: Lines<'a>,
    /// Absent in the first reading, when any name is taken on trust.
    names: Option<&'a Names>,
    module: Module,
    offsets: Offsets,
    statics: FxHashMap<u32, Constant>,
    /// The type parameters in scope, and those of each item so far.
    generics: Vec<Name>,
    item_generics: Vec<Vec<Name>>,
    bodies: Vec<body::Pending<'a>>,
    /// The numbers of the current function's locals, in order.
    locals: Vec<u32>,
    depth: u32,
}

impl<'a> Parser<'a> {
    fn new(path: &str, text: &'a str, names: Option<&'a Names>) -> Self {
        Self {
            path: path.into(),
            cursor: Cursor::new(text),
            lines: Lines::new(text),
            names,
            module: Module::default(),
            offsets: Offsets::default(),
            statics: FxHashMap::default(),
            generics: Vec::new(),
            item_generics: Vec::new(),
            bodies: Vec::new(),
            locals: Vec::new(),
            depth: 0,
        }
    }

    fn declarations(&mut self) -> Parsed {
        if self.cursor.eat_word("version") {
            let (at, version) = (self.cursor.at, self.cursor.number::<u32>()?);
            if version != VERSION {
                let message = format!("this is text IR of version {version}, and this release reads version {VERSION}");
                return Err(Problem::new(at, message));
            }
        }
        self.cursor.expect_word("module")?;
        self.module.name = self.cursor.symbol()?;
        self.cursor.eat(";");
        while !self.cursor.rest().is_empty() {
            self.generics = self.names.map_or(Vec::new(), |names| names.item_generics(self.item_generics.len()));
            self.item()?;
            self.item_generics.push(std::mem::take(&mut self.generics));
            self.cursor.eat(";");
        }
        Ok(())
    }

    /// Items between two brackets, with commas between them and perhaps after the last.
    fn list<T>(&mut self, open: &str, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.cursor.expect(open)?;
        let mut items = Vec::new();
        while !self.cursor.eat(close) {
            items.push(item(self)?);
            if !self.cursor.eat(",") && !self.cursor.sees(close) {
                return Err(self.cursor.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    fn parenthesized<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.cursor.expect("(")?;
        let value = inner(self)?;
        self.cursor.expect(")")?;
        Ok(value)
    }

    /// `(first, second)`.
    fn pair<A, B>(&mut self, first: fn(&mut Self) -> Parsed<A>, second: fn(&mut Self) -> Parsed<B>) -> Parsed<(A, B)> {
        self.parenthesized(|parser| {
            let first = first(parser)?;
            parser.cursor.expect(",")?;
            Ok((first, second(parser)?))
        })
    }
}
