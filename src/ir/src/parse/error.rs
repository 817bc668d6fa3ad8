//! What is wrong with a text, and where.

use std::fmt::{self, Display, Formatter};

use crate::Position;

/// How many errors are shown before the rest are only counted.
const MAX_SHOWN: usize = 100;

/// Why a text is not a valid module. It displays as the whole report: each error starts `path(line,column): error`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    path: String,
    shown: Vec<(Position, Problem)>,
    others: usize,
}

impl ParseError {
    pub(super) fn new(path: &str, text: &str, mut problems: Vec<Problem>) -> Self {
        problems.sort_by_key(|problem| problem.offset);
        let (mut lines, others) = (Lines::new(text), problems.len().saturating_sub(MAX_SHOWN));
        let shown = problems.into_iter().take(MAX_SHOWN).map(|problem| (lines.position(problem.offset), problem));
        Self { path: path.into(), shown: shown.collect(), others }
    }

    /// Where the first error is. Columns count characters.
    pub fn position(&self) -> Position {
        self.shown[0].0
    }
}

impl Display for ParseError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, (position, problem)) in self.shown.iter().enumerate() {
            let separator = if index == 0 { "" } else { "\n" };
            write!(f, "{separator}{}({},{}): error", self.path, position.line, position.column)?;
            problem.kind.iter().try_for_each(|kind| write!(f, "[{kind}]"))?;
            write!(f, ": {}", problem.message)?;
        }
        if self.others == 0 { Ok(()) } else { write!(f, "\n{} more errors", self.others) }
    }
}

impl std::error::Error for ParseError {}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Problem {
    offset: usize,
    /// One of the verifier's kinds, unless the fault is in the syntax.
    kind: Option<&'static str>,
    message: String,
}

impl Problem {
    pub fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, kind: None, message: message.into() }
    }

    pub fn of_kind(kind: &'static str, offset: usize, message: impl Into<String>) -> Self {
        Self { kind: Some(kind), ..Self::new(offset, message) }
    }

    pub fn unsupported(offset: usize, feature: impl Display) -> Self {
        Self::new(offset, format!("not supported yet: {feature}"))
    }

    pub fn at(self, offset: usize) -> Self {
        Self { offset, ..self }
    }
}

/// Turns offsets into positions. Asked in rising order, it reads the text once.
pub(super) struct Lines<'t> {
    text: &'t str,
    offset: usize,
    position: Position,
}

impl<'t> Lines<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, offset: 0, position: Position { line: 1, column: 1 } }
    }

    pub fn position(&mut self, offset: usize) -> Position {
        if offset < self.offset {
            *self = Self::new(self.text);
        }
        for letter in self.text[self.offset..offset].chars() {
            let Position { line, column } = &mut self.position;
            (*line, *column) = if letter == '\n' { (*line + 1, 1) } else { (*line, *column + 1) };
        }
        self.offset = offset;
        self.position
    }
}
