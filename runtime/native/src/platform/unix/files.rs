//! Files, folders and pipes.

use alloc::ffi::CString;
use alloc::string::String;
use alloc::vec::Vec;
use core::ffi::{CStr, c_int};
use core::mem::{self, ManuallyDrop};

use super::{last_error, own};
use crate::platform::files::{Access, Metadata, SeekFrom};

pub const IS_SEPARATOR: fn(char) -> bool = |letter| letter == '/';

/// It has no buffer, and no child process inherits it.
pub struct File(pub(super) c_int);

/// Repeats a call that a signal has interrupted.
pub(super) fn retry(mut call: impl FnMut() -> isize) -> Option<usize> {
    loop {
        let result = call();
        if result >= 0 || last_error() != libc::EINTR {
            return usize::try_from(result).ok();
        }
    }
}

fn read_metadata(call: impl FnOnce(&mut libc::stat) -> c_int) -> Option<Metadata> {
    // SAFETY: the record is only integers.
    let mut record: libc::stat = unsafe { mem::zeroed() };
    (call(&mut record) == 0).then(|| Metadata {
        is_folder: record.st_mode & libc::S_IFMT == libc::S_IFDIR,
        is_ordinary: record.st_mode & libc::S_IFMT == libc::S_IFREG,
        bytes: record.st_size,
        modified_milliseconds: record.st_mtime.saturating_mul(1000).saturating_add(record.st_mtime_nsec / 1_000_000),
    })
}

impl File {
    /// A folder is refused.
    pub fn open(path: &str, access: Access) -> Option<Self> {
        let path = CString::new(path).ok()?;
        let choices = [
            (access.writes, if access.reads { libc::O_RDWR } else { libc::O_WRONLY }),
            (access.creates, libc::O_CREAT),
            (access.truncates, libc::O_TRUNC),
            (access.appends, libc::O_APPEND),
            (access.must_be_new, libc::O_CREAT | libc::O_EXCL),
        ];
        let flags = choices.iter().filter(|(is_chosen, _)| *is_chosen).fold(libc::O_CLOEXEC, |all, (_, it)| all | it);
        // SAFETY: the path is a string.
        let file = Self(retry(|| unsafe { libc::open(path.as_ptr(), flags, 0o666) } as isize)? as c_int);
        (!file.metadata()?.is_folder).then_some(file)
    }

    #[cfg(target_os = "macos")]
    pub fn standard_input() -> ManuallyDrop<Self> {
        ManuallyDrop::new(Self(libc::STDIN_FILENO))
    }

    pub fn standard_error() -> ManuallyDrop<Self> {
        ManuallyDrop::new(Self(libc::STDERR_FILENO))
    }

    /// Waits for at least one byte, and gives their number: 0 at the end.
    pub fn read(&self, target: &mut [u8]) -> Option<usize> {
        // SAFETY: the bytes are writable.
        retry(|| unsafe { libc::read(self.0, target.as_mut_ptr().cast(), target.len()) })
    }

    pub fn write(&self, bytes: &[u8]) -> Option<usize> {
        // SAFETY: the bytes are readable.
        retry(|| unsafe { libc::write(self.0, bytes.as_ptr().cast(), bytes.len()) })
    }

    /// The new position.
    pub fn seek(&self, offset: i64, from: SeekFrom) -> Option<i64> {
        let origin = match from {
            SeekFrom::Start => libc::SEEK_SET,
            SeekFrom::Current => libc::SEEK_CUR,
            SeekFrom::End => libc::SEEK_END,
        };
        // SAFETY: it has no precondition.
        Some(unsafe { libc::lseek(self.0, offset, origin) }).filter(|&position| position >= 0)
    }

    pub fn metadata(&self) -> Option<Metadata> {
        // SAFETY: the record is writable.
        read_metadata(|record| unsafe { libc::fstat(self.0, record) })
    }

    /// Unlike a drop, it reports a write that has failed late.
    pub fn close(self) -> Option<()> {
        // SAFETY: the descriptor is ours, and is not closed again.
        (unsafe { libc::close(ManuallyDrop::new(self).0) } == 0).then_some(())
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the descriptor is ours.
        unsafe { libc::close(self.0) };
    }
}

/// It follows symbolic links.
pub fn metadata(path: &str) -> Option<Metadata> {
    let path = CString::new(path).ok()?;
    // SAFETY: the path is a string and the record is writable.
    read_metadata(|record| unsafe { libc::stat(path.as_ptr(), record) })
}

/// Removes a file, a symbolic link or an empty folder.
pub fn remove(path: &str) -> Option<()> {
    let path = CString::new(path).ok()?;
    // SAFETY: the path is a string.
    (unsafe { libc::remove(path.as_ptr()) } == 0).then_some(())
}

/// Replaces any file at `to`, in one step.
pub fn rename(from: &str, to: &str) -> Option<()> {
    let (from, to) = (CString::new(from).ok()?, CString::new(to).ok()?);
    // SAFETY: the paths are strings.
    (unsafe { libc::rename(from.as_ptr(), to.as_ptr()) } == 0).then_some(())
}

pub fn create_folder(path: &str) -> Option<()> {
    let path = CString::new(path).ok()?;
    // SAFETY: the path is a string.
    (unsafe { libc::mkdir(path.as_ptr(), 0o777) } == 0).then_some(())
}

/// The names in a folder, in no order and without `.` and `..`.
pub fn list_folder(path: &str) -> Option<Vec<String>> {
    let path = CString::new(path).ok()?;
    let mut names = Vec::new();
    // SAFETY: the path is a string, and an entry holds one until the next is read. Entries may be shorter than their
    // type, so no reference to one is made.
    unsafe {
        let folder = Some(libc::opendir(path.as_ptr())).filter(|folder| !folder.is_null())?;
        let is_complete = loop {
            *own::errno() = 0;
            let entry = libc::readdir(folder);
            if entry.is_null() {
                break last_error() == 0;
            }
            match CStr::from_ptr((&raw const (*entry).d_name).cast()).to_bytes() {
                b"." | b".." => {}
                name => names.push(String::from_utf8_lossy(name).into_owned()),
            }
        };
        libc::closedir(folder);
        is_complete.then_some(names)
    }
}
