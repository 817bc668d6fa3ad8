//! Standard output is the C library's stream, without its changes to line endings.

use core::ffi::{CStr, c_char, c_int, c_uint};

use libc::FILE;
use windows_sys::Win32::Foundation::{ERROR_BROKEN_PIPE, ERROR_INVALID_HANDLE, ERROR_NO_DATA, GetLastError};
use windows_sys::Win32::System::Console::SetConsoleOutputCP;

use crate::platform::OutputError;

const OUTPUT_BUFFER_BYTES: usize = 64 << 10;
const OUTPUT: c_int = 1;
const UTF_8: u32 = 65001;

unsafe extern "C" {
    safe fn __acrt_iob_func(stream: c_uint) -> *mut FILE;
    safe fn _setmode(descriptor: c_int, mode: c_int) -> c_int;
    fn _errno() -> *const c_int;
    fn _lock_file(stream: *mut FILE);
    fn _unlock_file(stream: *mut FILE);
}

fn stdout() -> *mut FILE {
    __acrt_iob_func(OUTPUT as c_uint)
}

fn output_result(succeeded: bool) -> Result<(), OutputError> {
    if succeeded {
        return Ok(());
    }
    // SAFETY: `strerror` gives a string that lasts until its next call, and the program ends before that.
    Err(unsafe {
        match GetLastError() {
            ERROR_BROKEN_PIPE | ERROR_NO_DATA | ERROR_INVALID_HANDLE => OutputError::Closed,
            _ => OutputError::Other(CStr::from_ptr(libc::strerror(*_errno()))),
        }
    })
}

/// A console gets each write at once.
pub fn buffer_output() {
    static mut BUFFER: [c_char; OUTPUT_BUFFER_BYTES] = [0; OUTPUT_BUFFER_BYTES];
    _setmode(OUTPUT, libc::O_BINARY);
    // SAFETY: only the stream uses the buffer.
    unsafe {
        if libc::isatty(OUTPUT) == 0 {
            libc::setvbuf(stdout(), (&raw mut BUFFER).cast(), libc::_IOFBF, OUTPUT_BUFFER_BYTES);
        } else {
            SetConsoleOutputCP(UTF_8);
        }
    }
}

pub fn write_output(bytes: &[u8]) -> Result<(), OutputError> {
    // SAFETY: the stream is open and the bytes are readable.
    output_result(unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stdout()) } == bytes.len())
}

pub fn with_output_locked(write: impl FnOnce()) {
    // SAFETY: the stream is open, and its lock can be taken again by its holder.
    unsafe { _lock_file(stdout()) };
    write();
    // SAFETY: this thread holds it.
    unsafe { _unlock_file(stdout()) };
}

pub fn flush_output() -> Result<(), OutputError> {
    // SAFETY: the stream is open.
    output_result(unsafe { libc::fflush(stdout()) } == 0)
}
