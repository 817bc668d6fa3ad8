//! Starting threads, knowing them apart, and waiting for a word to change.

use alloc::boxed::Box;
use core::ffi::c_void;
use core::ptr;
use core::sync::atomic::AtomicU32;
use core::time::Duration;

use windows_sys::Win32::System::Threading::{
    CreateThread, GetCurrentThreadId, INFINITE, STACK_SIZE_PARAM_IS_A_RESERVATION, TLS_OUT_OF_INDEXES, TlsAlloc,
    TlsFree, TlsGetValue, TlsSetValue, WaitOnAddress, WakeByAddressAll, WakeByAddressSingle,
};

use super::files::File;
use super::{keeping_last_error, time};

pub fn current_thread() -> usize {
    // SAFETY: it has no precondition.
    unsafe { GetCurrentThreadId() as usize }
}

/// The system does not tell.
pub fn is_alone() -> bool {
    false
}

/// # Safety
/// The function may be called with this argument, on another thread.
pub(super) unsafe fn create(
    stack_bytes: usize,
    start: extern "system" fn(*mut c_void) -> u32,
    argument: *mut c_void,
) -> Option<File> {
    let flags = STACK_SIZE_PARAM_IS_A_RESERVATION;
    // SAFETY: the caller's promise.
    let handle = unsafe { CreateThread(ptr::null(), stack_bytes, Some(start), argument, flags, ptr::null_mut()) };
    (!handle.is_null()).then(|| File::new(handle))
}

pub fn start_thread(stack_bytes: usize, work: impl FnOnce() + 'static) -> bool {
    type Work = Box<dyn FnOnce()>;
    extern "system" fn start(work: *mut c_void) -> u32 {
        // SAFETY: it is the box below, which only this thread has now.
        unsafe { Box::from_raw(work.cast::<Work>())() };
        0
    }
    let work = Box::into_raw(Box::new(Box::new(work) as Work));
    // SAFETY: the box has one owner either way.
    unsafe { create(stack_bytes, start, work.cast()).ok_or_else(|| Box::from_raw(work)).is_ok() }
}

pub struct PerThread(u32);

impl PerThread {
    pub fn new() -> Option<Self> {
        // SAFETY: it has no precondition.
        Some(unsafe { TlsAlloc() }).filter(|&slot| slot != TLS_OUT_OF_INDEXES).map(Self)
    }

    /// # Safety
    /// It is not used again.
    pub unsafe fn delete(&self) {
        // SAFETY: the caller's promise.
        unsafe { TlsFree(self.0) };
    }

    pub fn get(&self) -> usize {
        // SAFETY: the slot has not been freed.
        keeping_last_error(|| unsafe { TlsGetValue(self.0) } as usize)
    }

    pub fn set(&self, word: usize) {
        // SAFETY: as above.
        unsafe { TlsSetValue(self.0, word as _) };
    }
}

#[cold]
pub fn wait(word: &AtomicU32, expected: u32, time: Option<Duration>) {
    let milliseconds = time.map_or(INFINITE, time::milliseconds);
    // SAFETY: both words are alive, and have the size that is stated.
    keeping_last_error(|| unsafe {
        WaitOnAddress(word.as_ptr().cast(), (&raw const expected).cast(), size_of_val(word), milliseconds)
    });
}

#[cold]
pub fn wake(word: &AtomicU32, count: u32) {
    let wake = if count > 1 { WakeByAddressAll } else { WakeByAddressSingle };
    // SAFETY: it only compares the address.
    unsafe { wake(word.as_ptr().cast()) };
}
