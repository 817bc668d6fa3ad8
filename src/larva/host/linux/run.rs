//! Starts a program that was just built.
//!
//! The program takes this process's place, if need be from a file that lives only in memory. Its exit code, signals and
//! terminal are then its own, and there is nothing to clean up.

use std::convert::Infallible;
use std::ffi::{CString, OsString, c_char};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::ptr;

unsafe extern "C" {
    static environ: *const *const c_char;
}

pub fn replace_process(name: &str, executable: &[u8], words: &[OsString]) -> io::Result<Infallible> {
    let mut file = memory_file()?;
    file.write_all(executable)?;
    let words = [name.as_bytes()].into_iter().chain(words.iter().map(|word| word.as_bytes()));
    let words = words.map(CString::new).collect::<Result<Vec<_>, _>>()?;
    let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).chain([ptr::null()]).collect();
    // `Command` would need the file's path under /proc, which a chroot may lack.
    // SAFETY: both lists hold C strings and end with null, and no thread changes the environment.
    unsafe {
        // Rust ignores this signal, and the program would inherit that.
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        libc::fexecve(file.as_raw_fd(), pointers.as_ptr(), environ);
    }
    Err(io::Error::last_os_error())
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
