//! Commands that the system's shell runs.

use alloc::ffi::CString;
use core::{mem, ptr};

use super::files::{File, retry};
use super::own;

pub struct Child(libc::pid_t);

impl Child {
    /// It shares this process's environment, folder and standard streams.
    pub fn start(command: &str) -> Option<Self> {
        Self::start_writing_to(command, None)
    }

    /// Likewise, but its standard output goes to the pipe that is returned.
    pub fn start_with_pipe(command: &str) -> Option<(Self, File)> {
        let [ours, theirs] = own::pipe()?.map(File);
        Some((Self::start_writing_to(command, Some(&theirs))?, ours))
    }

    fn start_writing_to(command: &str, output: Option<&File>) -> Option<Self> {
        let command = CString::new(command).ok()?;
        let words = [c"sh".as_ptr(), c"-c".as_ptr(), c"--".as_ptr(), command.as_ptr(), ptr::null()];
        let mut id = 0;
        // SAFETY: the actions are initialised before use, and both lists are of strings and end with null.
        unsafe {
            let mut actions = mem::zeroed();
            if libc::posix_spawn_file_actions_init(&mut actions) != 0 {
                return None;
            }
            let has_started = output.is_none_or(|file| {
                libc::posix_spawn_file_actions_adddup2(&mut actions, file.0, libc::STDOUT_FILENO) == 0
            }) && libc::posix_spawn(
                &mut id,
                c"/bin/sh".as_ptr(),
                &actions,
                ptr::null(),
                words.as_ptr().cast(),
                own::environment(),
            ) == 0;
            libc::posix_spawn_file_actions_destroy(&mut actions);
            has_started.then_some(Self(id))
        }
    }

    /// Its exit code, or 128 plus the number of the signal that ended it.
    pub fn wait(self) -> Option<i64> {
        let mut status = 0;
        // SAFETY: the status is writable.
        retry(|| unsafe { libc::waitpid(self.0, &mut status, 0) } as isize)?;
        Some(if libc::WIFEXITED(status) { libc::WEXITSTATUS(status) } else { 128 + libc::WTERMSIG(status) }.into())
    }
}
