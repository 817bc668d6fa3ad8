//! Linux, through its C library.

#[cfg(not(any(test, feature = "hosted")))]
pub mod allocator;
pub mod children;
pub mod console;
pub mod faults;
pub mod files;
pub mod helpers;
pub mod libraries;
pub mod lock;
pub mod memory;
pub mod process;
pub mod sockets;
pub mod threads;
pub mod time;

fn last_error() -> core::ffi::c_int {
    // SAFETY: the C library gives each thread a valid `errno`.
    unsafe { *libc::__errno_location() }
}

/// For what happens between a program's call of C and its look at `errno`.
fn keeping_last_error<T>(action: impl FnOnce() -> T) -> T {
    let error = last_error();
    let result = action();
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = error };
    result
}
