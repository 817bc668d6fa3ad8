//! What [`Lock`](crate::platform::Lock) is made of. A borrow keeps each in place while a thread is in it.

use core::cell::UnsafeCell;
use core::ptr;

use windows_sys::Win32::System::Threading::{
    AcquireSRWLockExclusive, CONDITION_VARIABLE, INFINITE, ReleaseSRWLockExclusive, SRWLOCK, SleepConditionVariableSRW,
    TryAcquireSRWLockExclusive, WakeAllConditionVariable, WakeConditionVariable,
};

pub struct Mutex(UnsafeCell<SRWLOCK>);

impl Mutex {
    pub const fn new() -> Self {
        Self(UnsafeCell::new(SRWLOCK { Ptr: ptr::null_mut() }))
    }

    pub fn lock(&self) {
        // SAFETY: it is initialised.
        unsafe { AcquireSRWLockExclusive(self.0.get()) };
    }

    pub fn try_lock(&self) -> bool {
        // SAFETY: it is initialised.
        unsafe { TryAcquireSRWLockExclusive(self.0.get()) != 0 }
    }

    /// # Safety
    /// This thread holds it.
    pub unsafe fn unlock(&self) {
        // SAFETY: the caller's promise.
        unsafe { ReleaseSRWLockExclusive(self.0.get()) };
    }
}

// SAFETY: its pointer is only the system's state.
unsafe impl Send for Mutex {}

pub struct Condition(UnsafeCell<CONDITION_VARIABLE>);

impl Condition {
    pub const fn new() -> Self {
        Self(UnsafeCell::new(CONDITION_VARIABLE { Ptr: ptr::null_mut() }))
    }

    /// # Safety
    /// This thread holds the mutex.
    pub unsafe fn wait(&self, mutex: &Mutex) {
        // SAFETY: the caller's promise.
        unsafe { SleepConditionVariableSRW(self.0.get(), mutex.0.get(), INFINITE, 0) };
    }

    pub fn wake_one(&self) {
        // SAFETY: it is initialised.
        unsafe { WakeConditionVariable(self.0.get()) };
    }

    pub fn wake_all(&self) {
        // SAFETY: it is initialised.
        unsafe { WakeAllConditionVariable(self.0.get()) };
    }
}
