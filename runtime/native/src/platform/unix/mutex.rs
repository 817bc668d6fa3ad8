//! What [`Lock`](crate::platform::Lock) is made of. A borrow keeps each in place while a thread is in it.

use core::cell::UnsafeCell;

pub struct Mutex(UnsafeCell<libc::pthread_mutex_t>);

impl Mutex {
    pub const fn new() -> Self {
        Self(UnsafeCell::new(libc::PTHREAD_MUTEX_INITIALIZER))
    }

    pub fn lock(&self) {
        // SAFETY: it is initialised.
        unsafe { libc::pthread_mutex_lock(self.0.get()) };
    }

    pub fn try_lock(&self) -> bool {
        // SAFETY: it is initialised.
        unsafe { libc::pthread_mutex_trylock(self.0.get()) == 0 }
    }

    /// # Safety
    /// This thread holds it.
    pub unsafe fn unlock(&self) {
        // SAFETY: the caller's promise.
        unsafe { libc::pthread_mutex_unlock(self.0.get()) };
    }
}

pub struct Condition(UnsafeCell<libc::pthread_cond_t>);

impl Condition {
    pub const fn new() -> Self {
        Self(UnsafeCell::new(libc::PTHREAD_COND_INITIALIZER))
    }

    /// # Safety
    /// This thread holds the mutex.
    pub unsafe fn wait(&self, mutex: &Mutex) {
        // SAFETY: the caller's promise.
        unsafe { libc::pthread_cond_wait(self.0.get(), mutex.0.get()) };
    }

    pub fn wake_one(&self) {
        // SAFETY: it is initialised.
        unsafe { libc::pthread_cond_signal(self.0.get()) };
    }

    pub fn wake_all(&self) {
        // SAFETY: it is initialised.
        unsafe { libc::pthread_cond_broadcast(self.0.get()) };
    }
}
