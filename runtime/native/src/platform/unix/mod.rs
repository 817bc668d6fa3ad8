//! Linux and macOS, through their C libraries. `own` has what the two do differently.

#[cfg(not(any(test, feature = "hosted")))]
pub mod allocator;
pub mod children;
pub mod console;
pub mod faults;
pub mod files;
pub mod helpers;
pub mod libraries;
#[cfg(target_os = "linux")]
pub mod linux;
#[cfg(target_os = "macos")]
mod macos;
pub mod memory;
pub mod mutex;
pub mod process;
pub mod sockets;
pub mod threads;
pub mod time;

#[cfg(target_os = "linux")]
use linux as own;
#[cfg(target_os = "macos")]
use macos as own;

fn last_error() -> core::ffi::c_int {
    // SAFETY: the C library gives each thread a valid `errno`.
    unsafe { *own::errno() }
}

/// For what happens between a program's call of C and its look at `errno`.
pub fn keeping_last_error<T>(action: impl FnOnce() -> T) -> T {
    let error = last_error();
    let result = action();
    // SAFETY: as above.
    unsafe { *own::errno() = error };
    result
}
