//! The standard streams. They are the C library's own, so text from a program and from the C functions that it calls
//! stays in order, and C's `exit` loses none of it.

use core::ffi::{CStr, c_char};

use libc::FILE;

use super::last_error;
use crate::platform::OutputError;

const OUTPUT_BUFFER_BYTES: usize = 64 << 10;

unsafe extern "C" {
    #[cfg_attr(target_os = "macos", link_name = "__stdoutp")]
    static stdout: *mut FILE;
    fn flockfile(stream: *mut FILE);
    fn funlockfile(stream: *mut FILE);
}

fn output_result(succeeded: bool) -> Result<(), OutputError> {
    if succeeded {
        return Ok(());
    }
    Err(match last_error() {
        libc::EPIPE | libc::EBADF => OutputError::Closed,
        // SAFETY: `strerror` gives a string that lasts until its next call, and the program ends before that.
        error => OutputError::Other(unsafe { CStr::from_ptr(libc::strerror(error)) }),
    })
}

/// Buffers standard output: by line on a terminal, and otherwise in larger pieces than C would choose.
pub fn buffer_output() {
    static mut BUFFER: [c_char; OUTPUT_BUFFER_BYTES] = [0; OUTPUT_BUFFER_BYTES];
    // SAFETY: only the stream uses the buffer.
    unsafe {
        let mode = if libc::isatty(libc::STDOUT_FILENO) == 1 { libc::_IOLBF } else { libc::_IOFBF };
        libc::setvbuf(stdout, (&raw mut BUFFER).cast(), mode, OUTPUT_BUFFER_BYTES);
    }
    #[cfg(target_os = "linux")]
    super::linux::lock_input_by_hand();
}

pub fn write_output(bytes: &[u8]) -> Result<(), OutputError> {
    // SAFETY: the stream is open and the bytes are readable.
    output_result(unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stdout) } == bytes.len())
}

/// No other thread writes meanwhile.
pub fn with_output_locked(write: impl FnOnce()) {
    // SAFETY: the stream is open, and its lock can be taken again by its holder.
    unsafe { flockfile(stdout) };
    write();
    // SAFETY: this thread holds it.
    unsafe { funlockfile(stdout) };
}

pub fn flush_output() -> Result<(), OutputError> {
    // SAFETY: the stream is open.
    output_result(unsafe { libc::fflush(stdout) } == 0)
}
