//! Linux, through its C library.

#[cfg(not(test))]
pub mod allocator;
pub mod console;
pub mod faults;
pub mod lock;
pub mod memory;
pub mod process;

fn last_error() -> core::ffi::c_int {
    // SAFETY: the C library gives each thread a valid `errno`.
    unsafe { *libc::__errno_location() }
}
