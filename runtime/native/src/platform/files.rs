//! Files, folders and pipes. A failure is `None`: no caller can report its cause.

use core::fmt;

use super::system::files::{self, IS_SEPARATOR};
pub use super::system::files::{File, list_folder, metadata, remove, rename};

/// No system takes a longer path.
const MAX_PATH_BYTES: usize = 4095;

/// How a file is opened. It is read, written or both.
#[derive(Clone, Copy, Default)]
pub struct Access {
    pub reads: bool,
    pub writes: bool,
    pub creates: bool,
    pub truncates: bool,
    pub appends: bool,
    pub must_be_new: bool,
}

#[derive(Clone, Copy)]
pub enum SeekFrom {
    Start,
    Current,
    End,
}

pub struct Metadata {
    pub is_folder: bool,
    /// It is no folder, device or pipe.
    pub is_ordinary: bool,
    pub bytes: i64,
    /// Since 1970.
    pub modified_milliseconds: i64,
}

/// Makes sure that a folder and its parents exist.
pub fn create_folders(path: &str) -> Option<()> {
    (path.len() <= MAX_PATH_BYTES && !path.contains('\0')).then_some(())?;
    // Only the outcome matters, and that is looked at below.
    for end in path.match_indices(IS_SEPARATOR).map(|(end, _)| end).chain([path.len()]) {
        files::create_folder(&path[..end]);
    }
    metadata(path)?.is_folder.then_some(())
}

impl File {
    pub fn write_all(&self, mut bytes: &[u8]) -> Option<()> {
        loop {
            let written = self.write(bytes)?;
            if written == bytes.len() {
                return Some(());
            }
            bytes = bytes.get(written..).filter(|_| written != 0)?;
        }
    }
}

/// Standard error, with no buffer and no lock.
pub struct ErrorStream;

impl fmt::Write for ErrorStream {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        File::standard_error().write_all(text.as_bytes()).ok_or(fmt::Error)
    }
}
