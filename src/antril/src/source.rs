//! Source files and places in them.
//!
//! A place is a byte offset until somebody asks for its line and column. That lookup costs two binary searches,
//! however long the line is. A byte-order mark is not part of a file's text, and LF and CRLF both end a line.

use larva_ir::Mode;
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

/// The size of the largest source file, in bytes. Offsets then fit 32 bits with room to spare.
pub const MAX_FILE_SIZE: usize = 1 << 30;

/// Names one file of a [`Sources`]. Ids count up from 0 in the order in which files were added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

impl FileId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A range of bytes in one file. Spans order by file and then by position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}

/// A place as people count it: both numbers start at 1, and columns count UTF-16 units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineColumn {
    pub line: u32,
    pub column: u32,
}

/// Every file of one compilation.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<SourceFile>,
}

impl Sources {
    /// Adds a file under the path that diagnostics and traces will show.
    ///
    /// # Panics
    /// If the text is longer than [`MAX_FILE_SIZE`].
    pub fn add(&mut self, path: impl Into<String>, text: impl Into<Cow<'static, str>>) -> FileId {
        let text = Arc::new(text.into());
        assert!(text.len() <= MAX_FILE_SIZE, "callers refuse oversized files");
        let id = FileId(self.files.len() as u32);
        let (index, digest) = Default::default();
        self.files.push(SourceFile {
            id,
            path: path.into(),
            text,
            denies_unsafe: false,
            memory: Mode::Tracing,
            index,
            digest,
        });
        id
    }

    /// Adds the files of `other`, under new ids.
    pub(crate) fn append(&mut self, other: Sources) {
        for file in other.files {
            self.files.push(SourceFile { id: FileId(self.files.len() as u32), ..file });
        }
    }

    /// Makes `unsafe` an error in the files that are here so far.
    pub fn deny_unsafe(&mut self) {
        self.files.iter_mut().for_each(|file| file.denies_unsafe = true);
    }

    /// Gives the files that are here so far a memory mode.
    pub fn set_memory(&mut self, mode: Mode) {
        self.files.iter_mut().for_each(|file| file.memory = mode);
    }

    pub fn has_mode(&self, mode: Mode) -> bool {
        self.files.iter().any(|file| file.memory == mode)
    }

    pub fn are_all_traced(&self) -> bool {
        self.files.iter().all(|file| file.memory == Mode::Tracing)
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.index()]
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    /// The text that `span` covers.
    pub fn text(&self, span: Span) -> &str {
        &self.file(span.file).text()[span.start as usize..span.end as usize]
    }

    /// Where `span` starts.
    pub fn line_column(&self, span: Span) -> LineColumn {
        self.file(span.file).line_column(span.start)
    }
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    id: FileId,
    path: String,
    text: Arc<Cow<'static, str>>,
    pub(crate) denies_unsafe: bool,
    pub(crate) memory: Mode,
    index: OnceLock<LineIndex>,
    digest: OnceLock<blake3::Hash>,
}

impl SourceFile {
    pub fn id(&self) -> FileId {
        self.id
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// The text that spans index.
    pub fn text(&self) -> &str {
        self.text.strip_prefix('\u{feff}').unwrap_or(&self.text)
    }

    /// A hash of all that a build can know of it.
    pub fn digest(&self) -> [u8; 32] {
        let path = || blake3::hash(self.path.as_bytes());
        let mut digest =
            *self.digest.get_or_init(|| blake3::keyed_hash(path().as_bytes(), self.text().as_bytes())).as_bytes();
        digest[0] ^= u8::from(self.denies_unsafe);
        digest[1] ^= self.memory as u8;
        digest
    }

    pub fn line_column(&self, offset: u32) -> LineColumn {
        let index = self.index();
        let line = index.line_starts.partition_point(|&start| start <= offset);
        let start = index.line_starts[line - 1];
        LineColumn { line: line as u32, column: index.utf16_offset(offset) - index.utf16_offset(start) + 1 }
    }

    /// The offset at which a line (counted from 1) starts, and its text without the line ending.
    pub fn line(&self, line: u32) -> (u32, &str) {
        let starts = &self.index().line_starts;
        let start = starts[line as usize - 1];
        let end = starts.get(line as usize).map_or(self.text().len(), |&next| next as usize);
        (start, self.text()[start as usize..end].trim_end_matches(['\n', '\r']))
    }

    fn index(&self) -> &LineIndex {
        self.index.get_or_init(|| LineIndex::new(self.text()))
    }
}

#[derive(Clone, Debug)]
struct LineIndex {
    line_starts: Vec<u32>,
    /// For each non-ASCII character: its offset, and by how much bytes outnumber UTF-16 units up to its end.
    wide_characters: Vec<(u32, u32)>,
}

impl LineIndex {
    fn new(text: &str) -> LineIndex {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect();
        let mut wide_characters = Vec::new();
        if !text.is_ascii() {
            let mut surplus = 0;
            for (at, character) in text.char_indices().filter(|(_, character)| !character.is_ascii()) {
                surplus += (character.len_utf8() - character.len_utf16()) as u32;
                wide_characters.push((at as u32, surplus));
            }
        }
        LineIndex { line_starts, wide_characters }
    }

    fn utf16_offset(&self, offset: u32) -> u32 {
        let before = self.wide_characters.partition_point(|&(at, _)| at < offset);
        offset - self.wide_characters[..before].last().map_or(0, |&(_, surplus)| surplus)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place_of_x(text: &'static str) -> (u32, u32) {
        let mut sources = Sources::default();
        let id = sources.add("a.ant", text);
        let file = sources.file(id);
        let place = file.line_column(file.text().find('x').unwrap() as u32);
        (place.line, place.column)
    }

    #[test]
    fn columns_count_utf16_units() {
        assert_eq!(place_of_x("x"), (1, 1));
        assert_eq!(place_of_x("é€x"), (1, 3));
        assert_eq!(place_of_x("é\n😀\tx"), (2, 4));
    }

    #[test]
    fn byte_order_marks_and_carriage_returns_take_no_room() {
        assert_eq!(place_of_x("\u{feff}x"), (1, 1));
        assert_eq!(place_of_x("\u{feff}a\r\n\r\n x"), (3, 2));
    }
}
