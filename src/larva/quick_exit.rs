//! Leaves out the exit handlers that only free memory. It is a part of the command, and not of the library.

use std::ffi::{c_int, c_void};
use std::{env, ptr};

unsafe extern "C" {
    fn __real___cxa_atexit(handler: ExitHandler, argument: *mut c_void, library: *mut c_void) -> c_int;
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

type ExitHandler = extern "C" fn(*mut c_void);

/// The linker puts it between this executable and `__cxa_atexit`. LLVM's destructors only free memory, and would do so under
/// the thread that still optimizes when a program that runs in memory ends.
#[unsafe(no_mangle)]
extern "C" fn __wrap___cxa_atexit(handler: ExitHandler, argument: *mut c_void, library: *mut c_void) -> c_int {
    // A plain `atexit` has no argument. The destructor of anything but an array has its object.
    // SAFETY: the caller's arguments are passed on as they are.
    if argument.is_null() { unsafe { __real___cxa_atexit(handler, argument, library) } } else { 0 }
}

pub fn skip_remaining_handlers() {
    // That of a coverage build writes its counts.
    if env::var_os("LLVM_PROFILE_FILE").is_none() {
        // SAFETY: the handler ignores its argument. Being the last one registered, it runs first.
        unsafe { on_exit(skip_other_handlers, ptr::null_mut()) };
    }
}

extern "C" fn skip_other_handlers(status: c_int, _: *mut c_void) {
    // SAFETY: all output has been written, and none goes through C's buffers.
    unsafe { libc::_exit(status) }
}
