//! The line table. It has a row only where a debugger needs one, since gdb puts a breakpoint in each scope in which a
//! line has a row that is a statement.

use gimli::LineEncoding;
use gimli::write::{Address, FileId, LineProgram, LineString};
use larva_lowering::low::Role;
use rustc_hash::FxHashMap;

use super::{ENCODING, Row, c_string};

pub(super) struct Lines<'a> {
    program: LineProgram,
    files: FxHashMap<&'a str, FileId>,
}

impl<'a> Lines<'a> {
    pub(super) fn new(folder: &[u8], main_file: &str) -> Self {
        let (folder, main_file) = (LineString::String(folder.into()), LineString::String(c_string(main_file)));
        let program = LineProgram::new(ENCODING, LineEncoding::default(), folder, None, main_file, None);
        Self { program, files: FxHashMap::default() }
    }

    pub(super) fn file(&mut self, path: &'a str) -> FileId {
        let folder = self.program.default_directory();
        *self
            .files
            .entry(path)
            .or_insert_with(|| self.program.add_file(LineString::String(c_string(path)), folder, None))
    }

    pub(super) fn add_function(&mut self, start: Address, bytes: u32, rows: &[Row<'a>]) {
        let Address::Symbol { symbol, addend } = start else { unreachable!("code lies in a section") };
        let (mut sequence_start, mut is_in_prologue) = (0, true);
        let mut current: Option<(_, bool)> = None;
        for row in rows {
            let Some(frame) = row.frame else {
                if current.take().is_some() {
                    self.program.end_sequence((row.offset - sequence_start).into());
                }
                continue;
            };
            let ends_prologue = row.role != Role::Prologue && std::mem::take(&mut is_in_prologue);
            let is_statement = row.role == Role::Statement || ends_prologue || current.is_none();
            let place = (self.file(&frame.origin.file), frame.line);
            match current {
                None => {
                    sequence_start = row.offset;
                    self.program
                        .begin_sequence(Some(Address::Symbol { symbol, addend: addend + i64::from(row.offset) }));
                }
                Some((last_place, was_statement)) => {
                    let starts_again = ends_prologue || is_statement && (row.is_entered || !was_statement);
                    if last_place == place && !starts_again {
                        continue;
                    }
                }
            }
            current = Some((place, is_statement));
            let written = self.program.row();
            written.address_offset = (row.offset - sequence_start).into();
            (written.file, written.line) = (place.0, place.1.into());
            (written.is_statement, written.prologue_end) = (is_statement, ends_prologue);
            self.program.generate_row();
        }
        if current.is_some() {
            self.program.end_sequence((bytes - sequence_start).into());
        }
    }

    pub(super) fn finish(self) -> LineProgram {
        self.program
    }
}
