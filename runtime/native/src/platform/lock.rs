//! A mutex, and a condition to wait for under one. The system keeps no pointer to either while no thread is in it.

use core::cell::UnsafeCell;
use core::ops::{Deref, DerefMut};

use super::system::mutex::{self, Mutex};

pub struct Lock<T> {
    mutex: Mutex,
    value: UnsafeCell<T>,
}

// SAFETY: the mutex lets one thread at a time reach the value.
unsafe impl<T: Send> Sync for Lock<T> {}

pub struct Guard<'a, T>(&'a Lock<T>);

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self { mutex: Mutex::new(), value: UnsafeCell::new(value) }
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
                self.mutex.lock();
                Guard(self)
            })
    }

    fn try_lock(&self) -> Option<Guard<'_, T>> {
        self.mutex.try_lock().then(|| Guard(self))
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
        unsafe { self.0.mutex.unlock() };
    }
}

pub struct Condition(mutex::Condition);

impl Condition {
    pub const fn new() -> Self {
        Self(mutex::Condition::new())
    }

    /// It may return for no reason. All who wait hold the same lock.
    pub fn wait<T>(&self, guard: &mut Guard<'_, T>) {
        // SAFETY: the guard holds the mutex, and holds it again afterwards.
        unsafe { self.0.wait(&guard.0.mutex) };
    }

    pub fn wake_one(&self) {
        self.0.wake_one();
    }

    pub fn wake_all(&self) {
        self.0.wake_all();
    }
}
