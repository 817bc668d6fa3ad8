//! What macOS does in its own way. `linux.rs` says what each function is for.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr;
use core::sync::atomic::AtomicU32;
use core::time::Duration;

pub(super) use libc::__error as errno;

pub(super) const OWN_FOLDER: &CStr = c"@loader_path/";
/// Each socket is told instead.
pub(super) const QUIET_SEND: c_int = 0;

const COMPARE_AND_WAIT: u32 = 1;
const WAKE_ALL: u32 = 0x100;

// The last two are what libc++ waits with. Their public successors need macOS 14.4.
unsafe extern "C" {
    safe fn _NSGetEnviron() -> *const *const *mut c_char;
    safe fn _NSGetMachExecuteHeader() -> *const c_void;
    safe fn pthread_is_threaded_np() -> c_int;
    fn __ulock_wait(operation: u32, word: *mut u32, expected: u64, microseconds: u32) -> c_int;
    fn __ulock_wake(operation: u32, word: *mut u32, unused: u64) -> c_int;
}

pub(super) fn environment() -> *const *mut c_char {
    // SAFETY: it gives the address of `environ`.
    unsafe { *_NSGetEnviron() }
}

pub(super) fn in_executable() -> *const c_void {
    _NSGetMachExecuteHeader()
}

pub(super) fn is_alone() -> bool {
    pthread_is_threaded_np() == 0
}

pub(super) fn allowed_processors() -> Option<i64> {
    None
}

/// No advice makes pages read as zero, so they are mapped anew.
///
/// # Safety
/// The pages are the system's, and nothing in them is needed.
pub(super) unsafe fn release(start: *mut c_void, bytes: usize) -> bool {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
    // SAFETY: the caller's promise.
    unsafe { libc::mmap(start, bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) == start }
}

pub(super) fn advise_on_huge_pages(_: *mut c_void, _: usize, _: bool) {}

fn private(descriptor: c_int) -> c_int {
    // SAFETY: it takes no pointer.
    (descriptor >= 0).then(|| unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) });
    descriptor
}

fn quiet(socket: c_int) -> c_int {
    let on: c_int = 1;
    // SAFETY: the value has the size that is stated.
    (socket >= 0).then(|| unsafe {
        libc::setsockopt(socket, libc::SOL_SOCKET, libc::SO_NOSIGPIPE, (&raw const on).cast(), size_of_val(&on) as _)
    });
    socket
}

pub(super) fn pipe() -> Option<[c_int; 2]> {
    let mut ends = [0; 2];
    // SAFETY: there is room for both ends.
    (unsafe { libc::pipe(ends.as_mut_ptr()) } == 0).then(|| ends.map(private))
}

pub(super) fn socket(family: c_int) -> c_int {
    // SAFETY: it takes no pointer.
    quiet(private(unsafe { libc::socket(family, libc::SOCK_STREAM, 0) }))
}

pub(super) fn accept(listener: c_int) -> c_int {
    // SAFETY: the peer's address is not asked for.
    quiet(private(unsafe { libc::accept(listener, ptr::null_mut(), ptr::null_mut()) }))
}

pub(super) fn wait(word: &AtomicU32, expected: u32, time: Option<Duration>) {
    // 0 means for ever.
    let microseconds = time.map_or(0, |time| time.as_micros().clamp(1, u32::MAX.into()) as u32);
    // SAFETY: the word is alive.
    unsafe { __ulock_wait(COMPARE_AND_WAIT, word.as_ptr(), expected.into(), microseconds) };
}

pub(super) fn wake(word: &AtomicU32, count: u32) {
    // SAFETY: the word is alive.
    unsafe { __ulock_wake(COMPARE_AND_WAIT | if count > 1 { WAKE_ALL } else { 0 }, word.as_ptr(), 0) };
}

pub(super) fn lacks_address(_: &libc::siginfo_t) -> bool {
    false
}

pub(super) fn interrupted(context: &libc::ucontext_t) -> [usize; 2] {
    // SAFETY: the kernel's context points to the registers.
    let registers = unsafe { &(*context.uc_mcontext).__ss };
    #[cfg(target_arch = "x86_64")]
    return [registers.__rip as usize, registers.__rbp as usize];
    #[cfg(target_arch = "aarch64")]
    return [registers.__pc as usize, registers.__fp as usize];
}
