//! A lock that knows its holder from the very instruction that takes it, so that a signal handler can tell that it has
//! interrupted the holder instead of waiting for itself.

use core::ffi::{c_char, c_int};
use core::ptr;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU32, AtomicUsize, compiler_fence};

use super::keeping_last_error;

const NOBODY: usize = 0;

unsafe extern "C" {
    static mut __libc_single_threaded: c_char;
}

/// Differs between any two threads that are alive.
pub fn current_thread() -> usize {
    // SAFETY: it has no precondition.
    unsafe { libc::pthread_self() as usize }
}

fn is_alone() -> bool {
    // SAFETY: the C library writes it only while the process has one thread.
    unsafe { __libc_single_threaded != 0 }
}

pub struct Turn {
    holder: AtomicUsize,
    is_awaited: AtomicU32,
}

impl Turn {
    pub const fn new() -> Self {
        Self { holder: AtomicUsize::new(NOBODY), is_awaited: AtomicU32::new(0) }
    }

    pub fn is_held_by(&self, thread: usize) -> bool {
        self.holder.load(Relaxed) == thread
    }

    #[inline]
    pub fn take(&self, thread: usize) {
        if is_alone() {
            self.holder.store(thread, Relaxed);
            compiler_fence(SeqCst);
            return;
        }
        while self.holder.compare_exchange(NOBODY, thread, SeqCst, Relaxed).is_err() {
            self.is_awaited.store(1, SeqCst);
            if self.holder.load(SeqCst) != NOBODY {
                self.futex(libc::FUTEX_WAIT, 1);
            }
        }
    }

    #[inline]
    pub fn give_up(&self) {
        if is_alone() {
            compiler_fence(SeqCst);
            self.holder.store(NOBODY, Relaxed);
            return;
        }
        self.holder.store(NOBODY, SeqCst);
        if self.is_awaited.load(SeqCst) != 0 {
            self.is_awaited.store(0, SeqCst);
            self.futex(libc::FUTEX_WAKE, c_int::MAX);
        }
    }

    /// Lets other threads have the turn for a millisecond.
    pub fn pass(&self, thread: usize) {
        self.give_up();
        // SAFETY: it has no precondition.
        keeping_last_error(|| unsafe { libc::usleep(1000) });
        self.take(thread);
    }

    #[cold]
    fn futex(&self, operation: c_int, value: c_int) {
        let (word, no_timeout) = (self.is_awaited.as_ptr(), ptr::null::<libc::timespec>());
        // SAFETY: the word is alive, and these two operations read no other argument.
        keeping_last_error(|| unsafe {
            libc::syscall(libc::SYS_futex, word, operation | libc::FUTEX_PRIVATE_FLAG, value, no_timeout)
        });
    }
}
