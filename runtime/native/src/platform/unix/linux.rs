//! What Linux and glibc do in their own way.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::sync::atomic::AtomicU32;
use core::time::Duration;
use core::{mem, ptr, slice};

pub(super) use libc::{__errno_location as errno, MSG_NOSIGNAL as QUIET_SEND};

use super::files::retry;
use crate::platform::Lock;

/// The loader puts the folder of its caller's file for this.
pub(super) const OWN_FOLDER: &CStr = c"$ORIGIN/";

unsafe extern "C" {
    static environ: *const *mut c_char;
    static stdin: *mut libc::FILE;
    static mut __libc_single_threaded: c_char;
    fn __fsetlocking(stream: *mut libc::FILE, who: c_int) -> c_int;
}

/// Held while standard input is read. `exit` would wait for the stream's own lock, so an executable does without that.
static INPUT: Lock<()> = Lock::new(());

pub(super) fn lock_input_by_hand() {
    const LOCKING_BY_CALLER: c_int = 2;
    // SAFETY: the stream is open.
    unsafe { __fsetlocking(stdin, LOCKING_BY_CALLER) };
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

pub(super) fn environment() -> *const *mut c_char {
    // SAFETY: only the pointer is read.
    unsafe { environ }
}

/// An address in the process's executable.
pub(super) fn in_executable() -> *const c_void {
    // SAFETY: it has no precondition.
    unsafe { libc::getauxval(libc::AT_PHDR) as _ }
}

pub(super) fn is_alone() -> bool {
    // SAFETY: the C library writes it only while the process has one thread.
    unsafe { __libc_single_threaded != 0 }
}

/// `None` if the machine has more processors than a set has bits.
pub(super) fn allowed_processors() -> Option<i64> {
    // SAFETY: an all-zero set is valid, and its size is given.
    unsafe {
        let mut set: libc::cpu_set_t = mem::zeroed();
        (libc::sched_getaffinity(0, size_of_val(&set), &mut set) == 0).then(|| libc::CPU_COUNT(&set).into())
    }
}

/// # Safety
/// The pages are the system's, and nothing in them is needed.
pub(super) unsafe fn release(start: *mut c_void, bytes: usize) -> bool {
    // SAFETY: the caller's promise.
    unsafe { libc::madvise(start, bytes, libc::MADV_DONTNEED) == 0 }
}

pub(super) fn advise_on_huge_pages(start: *mut c_void, bytes: usize, are_wanted: bool) {
    // SAFETY: the advice changes no contents.
    unsafe { libc::madvise(start, bytes, if are_wanted { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE }) };
}

/// No child process inherits what these three make.
pub(super) fn pipe() -> Option<[c_int; 2]> {
    let mut ends = [0; 2];
    // SAFETY: there is room for both ends.
    (unsafe { libc::pipe2(ends.as_mut_ptr(), libc::O_CLOEXEC) } == 0).then_some(ends)
}

pub(super) fn socket(family: c_int) -> c_int {
    // SAFETY: it takes no pointer.
    unsafe { libc::socket(family, libc::SOCK_STREAM | libc::SOCK_CLOEXEC, 0) }
}

pub(super) fn accept(listener: c_int) -> c_int {
    // SAFETY: the peer's address is not asked for.
    unsafe { libc::accept4(listener, ptr::null_mut(), ptr::null_mut(), libc::SOCK_CLOEXEC) }
}

pub(super) fn wait(word: &AtomicU32, expected: u32, time: Option<Duration>) {
    let time = time.map(|time| libc::timespec { tv_sec: time.as_secs() as _, tv_nsec: time.subsec_nanos().into() });
    futex(word, libc::FUTEX_WAIT, expected, time.as_ref());
}

pub(super) fn wake(word: &AtomicU32, count: u32) {
    futex(word, libc::FUTEX_WAKE, count.min(c_int::MAX as u32), None);
}

fn futex(word: &AtomicU32, operation: c_int, value: u32, time: Option<&libc::timespec>) {
    let time = time.map_or(ptr::null(), ptr::from_ref);
    // SAFETY: the word and the time are alive, and these two operations read no other argument.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation | libc::FUTEX_PRIVATE_FLAG, value, time) };
}

/// Whether the fault is at an address that the processor could not even report.
pub(super) fn lacks_address(info: &libc::siginfo_t) -> bool {
    info.si_code == libc::SI_KERNEL
}

/// The instruction and the frame pointer of interrupted code.
pub(super) fn interrupted(context: &libc::ucontext_t) -> [usize; 2] {
    #[cfg(target_arch = "x86_64")]
    return [libc::REG_RIP, libc::REG_RBP].map(|register| context.uc_mcontext.gregs[register as usize] as usize);
    #[cfg(target_arch = "aarch64")]
    return [context.uc_mcontext.pc as usize, context.uc_mcontext.regs[29] as usize];
}
