//! Tells this build of the compiler from any other.

use std::slice;

use object_reader::LittleEndian;
use object_reader::elf::{ELF_NOTE_GNU, FileHeader64, NT_GNU_BUILD_ID};
use object_reader::read::elf::{FileHeader, ProgramHeader};

/// A linker puts the headers and the notes first.
const HEAD_BYTES: usize = 4096;

unsafe extern "C" {
    /// The linker's name for the start of this executable in memory.
    static __ehdr_start: u8;
}

/// The hash of this executable that its linker made. Reading all of it would take longer than most builds.
pub fn compiler() -> Option<&'static [u8]> {
    // SAFETY: the page that has the ELF header is mapped, and never changes.
    let head = unsafe { slice::from_raw_parts(&raw const __ehdr_start, HEAD_BYTES) };
    let segments = FileHeader64::<LittleEndian>::parse(head).ok()?.program_headers(LittleEndian, head).ok()?;
    let notes = segments.iter().filter_map(|segment| segment.notes(LittleEndian, head).ok()?).flatten();
    let mut notes = notes.map_while(Result::ok);
    notes.find(|it| it.name() == ELF_NOTE_GNU && it.n_type(LittleEndian) == NT_GNU_BUILD_ID).map(|it| it.desc())
}
