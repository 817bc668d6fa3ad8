//! Errors in a program, as plain data, and the one place that turns them into text.
//!
//! The first line is always `path(line,column): error AN2033: text`, for tools. The marked source line and the hint
//! follow it. Rendering costs the same however long the source line is.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::source::{Sources, Span};

/// The number of a kind of error: `Code(2033)` prints as `AN2033`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Code(pub u16);

impl Code {
    /// The program uses a part of the language that this compiler does not have yet.
    pub const UNSUPPORTED: Code = Code(9000);
}

impl From<u16> for Code {
    fn from(number: u16) -> Code {
        Code(number)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "AN{:04}", self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    pub message: String,
    pub span: Span,
    pub hint: Option<String>,
}

/// How many bytes of a long line are shown before the start of the mark, and after it.
const SHOWN_BEFORE: usize = 100;
const SHOWN_AFTER: usize = 120;
const ELLIPSIS: &str = "...";

impl Diagnostic {
    pub fn new(code: impl Into<Code>, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { code: code.into(), message: message.into(), span, hint: None }
    }

    /// The error for a feature that is not there yet. `feature` names it: "async functions".
    pub fn unsupported(span: Span, feature: impl fmt::Display) -> Diagnostic {
        Diagnostic::new(Code::UNSUPPORTED, span, format!("not supported yet: {feature}"))
    }

    #[must_use]
    pub fn with_hint(self, hint: impl Into<String>) -> Diagnostic {
        Diagnostic { hint: Some(hint.into()), ..self }
    }

    /// The whole message, ending with a newline.
    pub fn render(&self, sources: &Sources) -> String {
        let file = sources.file(self.span.file);
        let place = file.line_column(self.span.start);
        let (line_start, line) = file.line(place.line);
        let in_line = |offset: u32| (offset.saturating_sub(line_start) as usize).min(line.len());
        let (excerpt, mark) = excerpt(line, in_line(self.span.start)..in_line(self.span.end));

        let snippet =
            Snippet::source(&excerpt).line_start(place.line as usize).annotation(AnnotationKind::Primary.span(mark));
        let hint = self.hint.as_deref().map(|hint| Level::HELP.with_name("hint").message(hint));
        let group = Group::with_level(Level::ERROR).element(snippet).elements(hint);
        let marked = Renderer::plain().term_width(usize::from(u16::MAX)).render(&[group]);
        format!("{}({},{}): error {}: {}\n{marked}\n", file.path(), place.line, place.column, self.code, self.message)
    }
}

/// Cuts `line` down to the surroundings of `mark`, and moves the mark to match.
fn excerpt(line: &str, mark: std::ops::Range<usize>) -> (String, std::ops::Range<usize>) {
    let from = line.floor_char_boundary(mark.start.saturating_sub(SHOWN_BEFORE));
    let to = line.floor_char_boundary(mark.start + SHOWN_AFTER);
    let before = if from > 0 { ELLIPSIS } else { "" };
    let after = if to < line.len() { ELLIPSIS } else { "" };
    let moved = |offset: usize| offset - from + before.len();
    (format!("{before}{}{after}", &line[from..to]), moved(mark.start)..moved(mark.end.clamp(mark.start, to)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(text: String, start: u32, end: u32) -> String {
        let mut sources = Sources::default();
        let file = sources.add("a.ant", text);
        Diagnostic::new(Code(2033), Span { file, start, end }, "unknown name").with_hint("declare it").render(&sources)
    }

    #[test]
    fn shows_the_place_the_line_and_the_hint() {
        let expected = "\
a.ant(2,5): error AN2033: unknown name
  |
2 | x = count;
  |     ^^^^^
  |
  = hint: declare it
";
        assert_eq!(render("\r\nx = count;\r\n".into(), 6, 11), expected);
    }

    #[test]
    fn a_long_line_is_cut() {
        let text = render("é".repeat(100_000), 100_000, 200_000);
        assert!(text.starts_with("a.ant(1,50001): "));
        assert!(text.len() < 1000);
    }

    #[test]
    fn the_end_of_an_empty_file_can_be_marked() {
        assert!(render(String::new(), 0, 0).starts_with("a.ant(1,1): "));
    }
}
