//! The standard streams. They are the C library's own, so text from a program and from the C functions that it calls
//! stays in order, and C's `exit` loses none of it.

use core::ffi::{CStr, c_char, c_int};
use core::{fmt, ptr, slice};

use libc::FILE;

use super::files::retry;
use super::last_error;
use super::lock::Lock;

const OUTPUT_BUFFER_BYTES: usize = 64 << 10;

unsafe extern "C" {
    static stdin: *mut FILE;
    static stdout: *mut FILE;
    fn flockfile(stream: *mut FILE);
    fn funlockfile(stream: *mut FILE);
    fn __fsetlocking(stream: *mut FILE, who: c_int) -> c_int;
}

/// Held while standard input is read. `exit` would wait for the stream's own lock, so an executable does without that.
static INPUT: Lock<()> = Lock::new(());
const LOCKING_BY_CALLER: c_int = 2;

pub enum OutputError {
    /// Nobody is reading any more.
    Closed,
    Other(&'static CStr),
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
        __fsetlocking(stdin, LOCKING_BY_CALLER);
    }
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

/// Lends the next line of standard input, without its ending; `None` at the end of input.
pub fn read_line<T>(take: impl FnOnce(&[u8]) -> T) -> Option<T> {
    let (_reading, mut line, mut capacity) = (INPUT.lock(), ptr::null_mut(), 0);
    // SAFETY: `getline` allocates a buffer that holds as many bytes as it returns, and that is ours to free.
    unsafe {
        let length = usize::try_from(libc::getline(&mut line, &mut capacity, stdin));
        let result = length.ok().map(|length| match slice::from_raw_parts(line.cast(), length) {
            [text @ .., b'\r', b'\n'] | [text @ .., b'\n'] | text => take(text),
        });
        libc::free(line.cast());
        result
    }
}

/// Reads what standard input has ready, and waits only if that is nothing. It gives 0 at the end.
pub fn read_input(target: &mut [u8]) -> Option<usize> {
    /// How a `FILE` begins. The C library cannot change it, as `getc_unlocked` is compiled into programs.
    #[repr(C)]
    struct Head {
        flags: c_int,
        next: usize,
        end: usize,
    }
    let _reading = INPUT.lock();
    // SAFETY: the stream is open and the bytes are writable.
    unsafe {
        let Head { next, end, .. } = stdin.cast::<Head>().read();
        match end.saturating_sub(next) {
            0 => retry(|| libc::read(libc::STDIN_FILENO, target.as_mut_ptr().cast(), target.len())),
            buffered => Some(libc::fread(target.as_mut_ptr().cast(), 1, buffered.min(target.len()), stdin)),
        }
    }
}

/// Standard error, with no buffer and no lock.
pub struct ErrorStream;

impl fmt::Write for ErrorStream {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let mut rest = text.as_bytes();
        while !rest.is_empty() {
            // SAFETY: the bytes are readable.
            match unsafe { libc::write(libc::STDERR_FILENO, rest.as_ptr().cast(), rest.len()) } {
                written @ 1.. => rest = &rest[written as usize..],
                -1 if last_error() == libc::EINTR => {}
                _ => return Err(fmt::Error),
            }
        }
        Ok(())
    }
}
