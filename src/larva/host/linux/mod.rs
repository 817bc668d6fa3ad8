//! Linux.

mod build_id;
mod run;

use std::fs::{self, Metadata};
use std::hash::Hash;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{io, panic, thread};

pub use self::build_id::compiler;
pub use self::run::{replace_process, replace_process_with_file};

/// Equal for all paths to one file.
pub fn identity(path: &Path) -> io::Result<impl Eq + Hash + use<>> {
    fs::metadata(path).map(|file| (file.dev(), file.ino()))
}

/// Any write to the file changes it.
pub fn version(file: &Metadata) -> [u64; 4] {
    [file.ino(), file.len(), file.ctime().cast_unsigned(), file.ctime_nsec().cast_unsigned()]
}

pub fn end_with_parent(child: &mut Command) {
    let ask = || {
        // SAFETY: it only sets a flag of this process.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
        Ok(())
    };
    // SAFETY: a system call may be made between `fork` and `exec`.
    unsafe { child.pre_exec(ask) };
}

pub fn prefer_huge_pages(start: usize, bytes: usize) {
    // SAFETY: the advice changes no contents, and is not taken for what is not mapped.
    unsafe { libc::madvise(start as _, bytes, libc::MADV_HUGEPAGE) };
}

/// Linux runs no file that is open for writing, and a process that another thread starts holds all our open files for a
/// moment. So `work` gets a thread whose files no other thread has.
pub fn with_own_descriptors(work: impl FnOnce() -> io::Result<()> + Send) -> io::Result<()> {
    thread::scope(|scope| {
        let writer = thread::Builder::new().spawn_scoped(scope, || {
            // Before Linux 5.9 this fails, and the thread goes on sharing them.
            // SAFETY: it closes only this thread's copies, and `work` uses no descriptor that it does not open itself.
            unsafe { libc::close_range(3, u32::MAX, libc::CLOSE_RANGE_UNSHARE.cast_signed()) };
            work()
        })?;
        writer.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}

/// Makes a write past the limit on a file's size fail, as on a full disk, rather than end the process.
pub fn survive_size_limit() {
    // Unlike ignoring the signal, a handler is not inherited by the program that `run` starts.
    extern "C" fn go_on(_: libc::c_int) {}
    // SAFETY: the handler does nothing.
    unsafe { libc::signal(libc::SIGXFSZ, go_on as *const () as libc::sighandler_t) };
}
