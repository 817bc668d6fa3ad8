//! Starts a program that was just built.
//!
//! The program takes this process's place, if need be from a file that lives only in memory. Its exit code, signals and terminal
//! are then its own, and there is nothing to clean up.

use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

pub fn replace_process(name: &str, executable: &[u8], words: &[OsString]) -> io::Result<Infallible> {
    let mut file = memory_file()?;
    file.write_all(executable)?;
    Err(Command::new(format!("/proc/self/fd/{}", file.as_raw_fd())).arg0(name).args(words).exec())
}

pub fn replace_process_with_file(executable: &Path, words: &[OsString]) -> io::Error {
    // A bare name would be sought on the PATH.
    Command::new(Path::new(".").join(executable)).arg0(executable).args(words).exec()
}

fn memory_file() -> io::Result<File> {
    // SAFETY: the name is a NUL-terminated string that outlives the call.
    let descriptor = unsafe { libc::memfd_create(c"larva-run".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is open, and nothing else owns it.
    Ok(unsafe { File::from_raw_fd(descriptor) })
}
