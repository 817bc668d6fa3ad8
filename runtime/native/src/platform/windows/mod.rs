//! Windows. The C library serves for standard output and small allocations, and the system for the rest. `unix` says what
//! each function is for.

#[cfg(not(any(test, feature = "hosted")))]
pub mod allocator;
pub mod children;
pub mod console;
pub mod faults;
pub mod files;
pub mod helpers;
pub mod libraries;
pub mod memory;
pub mod mutex;
pub mod process;
pub mod sockets;
pub mod threads;
pub mod time;
pub mod unwinding;

use alloc::vec::Vec;

use windows_sys::Win32::Foundation::{GetLastError, SetLastError};

/// For what happens between a program's call of the system and its look at the error.
pub fn keeping_last_error<T>(action: impl FnOnce() -> T) -> T {
    // SAFETY: neither has a precondition.
    unsafe {
        let error = GetLastError();
        let result = action();
        SetLastError(error);
        result
    }
}

/// As the system takes text, unless a NUL would cut it short.
fn wide(text: &str) -> Option<Vec<u16>> {
    (!text.contains('\0')).then(|| text.encode_utf16().chain([0]).collect())
}

fn until_nul(units: &[u16]) -> &[u16] {
    units.split(|&unit| unit == 0).next().unwrap_or_default()
}

fn success(result: i32) -> Option<()> {
    (result != 0).then_some(())
}
