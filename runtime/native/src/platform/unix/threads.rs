//! Starting threads, knowing them apart, and waiting for a word to change.

use alloc::boxed::Box;
use core::ffi::c_void;
use core::sync::atomic::AtomicU32;
use core::time::Duration;
use core::{mem, ptr};

use super::{keeping_last_error, own};

/// A thread only sets itself up on this one.
const STACK_BYTES: usize = 256 << 10;

/// Differs between any two threads that are alive, and is not 0.
pub fn current_thread() -> usize {
    // SAFETY: it has no precondition.
    unsafe { libc::pthread_self() as usize }
}

pub fn is_alone() -> bool {
    own::is_alone()
}

/// Whether the system has started it. Nothing waits for its end. It will move to a stack of so many bytes.
pub fn start_thread(_: usize, work: impl FnOnce() + 'static) -> bool {
    type Work = Box<dyn FnOnce()>;
    extern "C" fn start(work: *mut c_void) -> *mut c_void {
        // SAFETY: it is the box below, which only this thread has now.
        unsafe { Box::from_raw(work.cast::<Work>())() };
        ptr::null_mut()
    }
    let work = Box::into_raw(Box::new(Box::new(work) as Work));
    // SAFETY: the attributes are initialised before they are read, and the box has one owner either way.
    unsafe {
        let (mut attributes, mut thread) = (mem::zeroed(), 0);
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_setstacksize(&mut attributes, STACK_BYTES);
        libc::pthread_attr_setdetachstate(&mut attributes, libc::PTHREAD_CREATE_DETACHED);
        let has_started = libc::pthread_create(&mut thread, &attributes, start, work.cast()) == 0;
        libc::pthread_attr_destroy(&mut attributes);
        if !has_started {
            drop(Box::from_raw(work));
        }
        has_started
    }
}

/// A word that each thread has for itself, at first 0. It has no destructor, which `dlclose` would leave dangling.
pub struct PerThread(libc::pthread_key_t);

impl PerThread {
    pub fn new() -> Option<Self> {
        let mut key = 0;
        // SAFETY: the key is writable.
        (unsafe { libc::pthread_key_create(&mut key, None) } == 0).then_some(Self(key))
    }

    /// # Safety
    /// It is not used again.
    pub unsafe fn delete(&self) {
        // SAFETY: the caller's promise.
        unsafe { libc::pthread_key_delete(self.0) };
    }

    pub fn get(&self) -> usize {
        // SAFETY: the key has not been deleted.
        unsafe { libc::pthread_getspecific(self.0) as usize }
    }

    pub fn set(&self, word: usize) {
        // SAFETY: as above.
        unsafe { libc::pthread_setspecific(self.0, word as *const c_void) };
    }
}

/// Sleeps if the word is as expected, until it is woken or the time is over. It may return for no reason.
#[cold]
pub fn wait(word: &AtomicU32, expected: u32, time: Option<Duration>) {
    keeping_last_error(|| own::wait(word, expected, time));
}

#[cold]
pub fn wake(word: &AtomicU32, count: u32) {
    keeping_last_error(|| own::wake(word, count));
}
