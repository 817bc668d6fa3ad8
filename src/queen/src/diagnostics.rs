//! What is wrong with project files: `path(line,column): error QN124: text`, many in one run.

use std::fmt::Write;

use larva_antril::source::{FileId, Sources, Span};

/// How many diagnostics are shown before the rest are only counted.
const MAX_SHOWN: usize = 100;

/// How many characters of the user's text a message repeats.
const MAX_QUOTED: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Code {
    NoHeader = 1,
    MalformedVersion = 2,
    UnsupportedVersion = 3,
    NoSemicolon = 4,
    NoChunk = 5,
    NoChunkName = 6,
    NoChunkColon = 7,
    RepeatedChunk = 8,
    NoKey = 9,
    NoKeyColon = 10,
    RepeatedKey = 11,
    OpenList = 12,
    NoComma = 13,
    OpenQuote = 14,
    OpenExpression = 15,
    EmptyValue = 16,
    TooDeep = 17,
    OpenComment = 18,
    Cycle = 100,
    Unreadable = 101,
    NoSuchProject = 102,
    NotALibrary = 103,
    MalformedPackage = 104,
    UnresolvedPackage = 105,
    BadLibrary = 106,
    BadObject = 107,
    BadAssembly = 108,
    NoEvaluator = 110,
    NoProj = 120,
    UnknownKey = 121,
    MissingKey = 122,
    BadValue = 124,
    NoCollector = 125,
    NoEffect = 126,
    NoMatch = 130,
    BadInto = 131,
    SeveralFiles = 132,
    SharedName = 133,
    UnknownChunk = 141,
    Unsupported = 900,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

struct Diagnostic {
    severity: Severity,
    code: Code,
    span: Span,
    message: String,
}

/// Errors and warnings as the user sees them, one a line.
pub struct Report {
    pub has_errors: bool,
    pub text: String,
}

/// The project files that were read, and what was found in them.
#[derive(Default)]
pub struct Diagnostics {
    files: Sources,
    found: Vec<Diagnostic>,
    errors: usize,
}

impl Diagnostics {
    /// Gives the file's id, and the text that its spans index.
    pub fn add_file(&mut self, path: String, text: String) -> (FileId, String) {
        let id = self.files.add(path, text);
        (id, self.files.file(id).text().to_owned())
    }

    pub fn report(&mut self, severity: Severity, code: Code, span: Span, message: impl Into<String>) {
        self.errors += usize::from(severity == Severity::Error);
        self.found.push(Diagnostic { severity, code, span, message: message.into() });
    }

    pub fn error(&mut self, code: Code, span: Span, message: impl Into<String>) {
        self.report(Severity::Error, code, span, message);
    }

    pub fn warning(&mut self, code: Code, span: Span, message: impl Into<String>) {
        self.report(Severity::Warning, code, span, message);
    }

    pub fn error_count(&self) -> usize {
        self.errors
    }

    pub fn finish(mut self) -> Report {
        // Warnings must not crowd an error out.
        self.found.sort_by_key(|diagnostic| (diagnostic.severity, diagnostic.span));
        let hidden = self.found.len().saturating_sub(MAX_SHOWN);
        self.found.truncate(MAX_SHOWN);
        self.found.sort_by_key(|diagnostic| diagnostic.span);

        let mut text = String::new();
        for Diagnostic { severity, code, span, message } in &self.found {
            let (path, place) = (self.files.file(span.file).path(), self.files.line_column(*span));
            let severity = if *severity == Severity::Error { "error" } else { "warning" };
            let _ =
                writeln!(text, "{path}({},{}): {severity} QN{:03}: {message}", place.line, place.column, *code as u16);
        }
        if hidden > 0 {
            let _ = writeln!(text, "larva: {hidden} more errors and warnings");
        }
        Report { has_errors: self.errors > 0, text }
    }
}

/// The user's text, fit for a one-line message.
pub fn quoted(text: &str) -> String {
    let mut characters = text.chars().map(|character| if character.is_control() { '\u{fffd}' } else { character });
    let shown: String = characters.by_ref().take(MAX_QUOTED).collect();
    format!("`{shown}{}`", if characters.next().is_some() { "..." } else { "" })
}

/// The one of `choices` that `word` looks like a slip for.
pub fn likely_meant<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let comparable = choices.into_iter().filter(|choice| choice.len().abs_diff(word.len()) <= 2);
    let distances = comparable.map(|choice| (strsim::osa_distance(&word, &choice.to_lowercase()), choice));
    distances.min().filter(|&(distance, choice)| distance <= choice.len().div_ceil(4)).map(|(_, choice)| choice)
}
