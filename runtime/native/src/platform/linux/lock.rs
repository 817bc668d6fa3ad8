//! A mutex, and a condition to wait for under one. The C library keeps no pointer to either while no thread is in it.

use core::cell::UnsafeCell;
use core::ops::{Deref, DerefMut};

pub struct Lock<T> {
    mutex: UnsafeCell<libc::pthread_mutex_t>,
    value: UnsafeCell<T>,
}

// SAFETY: the mutex lets one thread at a time reach the value.
unsafe impl<T: Send> Sync for Lock<T> {}

pub struct Guard<'a, T>(&'a Lock<T>);

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self { mutex: UnsafeCell::new(libc::PTHREAD_MUTEX_INITIALIZER), value: UnsafeCell::new(value) }
    }

    pub fn lock(&self) -> Guard<'_, T> {
        /// Most locks are held for less time than going to sleep takes.
        const ATTEMPTS: usize = 64;
        (0..ATTEMPTS)
            .find_map(|_| {
                self.try_lock().or_else(|| {
                    core::hint::spin_loop();
                    None
                })
            })
            .unwrap_or_else(|| {
                // SAFETY: the mutex is initialised, and the guard's borrow keeps it in place.
                unsafe { libc::pthread_mutex_lock(self.mutex.get()) };
                Guard(self)
            })
    }

    fn try_lock(&self) -> Option<Guard<'_, T>> {
        // SAFETY: as above.
        (unsafe { libc::pthread_mutex_trylock(self.mutex.get()) } == 0).then(|| Guard(self))
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the guard holds the mutex.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the guard holds the mutex.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        // SAFETY: the guard holds the mutex.
        unsafe { libc::pthread_mutex_unlock(self.0.mutex.get()) };
    }
}

pub struct Condition(UnsafeCell<libc::pthread_cond_t>);

impl Condition {
    pub const fn new() -> Self {
        Self(UnsafeCell::new(libc::PTHREAD_COND_INITIALIZER))
    }

    /// It may return for no reason. All who wait hold the same lock.
    pub fn wait<T>(&self, guard: &mut Guard<'_, T>) {
        // SAFETY: the guard holds the mutex, and holds it again afterwards.
        unsafe { libc::pthread_cond_wait(self.0.get(), guard.0.mutex.get()) };
    }

    pub fn wake_one(&self) {
        // SAFETY: the condition is initialised.
        unsafe { libc::pthread_cond_signal(self.0.get()) };
    }

    pub fn wake_all(&self) {
        // SAFETY: the condition is initialised.
        unsafe { libc::pthread_cond_broadcast(self.0.get()) };
    }
}
