//! The process's environment, clocks and end.

use alloc::boxed::Box;
use core::ffi::{CStr, c_int, c_void};
use core::ptr;
use core::time::Duration;

/// The value lasts until C code changes the environment.
pub fn variable(name: &CStr) -> Option<&'static [u8]> {
    // SAFETY: `getenv` gives null or a string.
    unsafe {
        let value = libc::getenv(name.as_ptr());
        (!value.is_null()).then(|| CStr::from_ptr(value).to_bytes())
    }
}

fn clock(clock: libc::clockid_t) -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the record is writable.
    unsafe { libc::clock_gettime(clock, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

pub fn monotonic_time() -> Duration {
    clock(libc::CLOCK_MONOTONIC)
}

/// Since 1970.
pub fn utc_time() -> Duration {
    clock(libc::CLOCK_REALTIME)
}

/// How many processors this process may run on.
pub fn cpu_count() -> i64 {
    // SAFETY: it has no precondition.
    super::own::allowed_processors().unwrap_or_else(|| unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) })
}

pub fn process_id() -> i32 {
    // SAFETY: it has no precondition.
    unsafe { libc::getpid() }
}

/// It runs at [`exit`], and when C ends the program in that way.
pub fn at_exit(action: Box<dyn FnOnce()>) {
    unsafe extern "C" {
        // `atexit` passes no argument.
        fn __cxa_atexit(handler: extern "C" fn(*mut c_void), argument: *mut c_void, library: *mut c_void) -> c_int;
    }
    extern "C" fn run(action: *mut c_void) {
        // SAFETY: it is the box below, and a handler runs once.
        unsafe { Box::from_raw(action.cast::<Box<dyn FnOnce()>>())() }
    }
    // SAFETY: the handler is for this argument.
    unsafe { __cxa_atexit(run, Box::into_raw(Box::new(action)).cast(), ptr::null_mut()) };
}

pub fn exit(code: i32) -> ! {
    // SAFETY: it has no precondition.
    unsafe { libc::exit(code) }
}

/// Runs none of C's exit handlers.
pub fn exit_at_once(code: i32) -> ! {
    // SAFETY: it has no precondition.
    unsafe { libc::_exit(code) }
}

pub fn abort() -> ! {
    die_of(libc::SIGABRT)
}

pub fn exit_as_closed_pipe() -> ! {
    die_of(libc::SIGPIPE)
}

pub(super) fn die_of(signal: c_int) -> ! {
    // SAFETY: these have no precondition.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
        // The signal is blocked: this is what a shell would have reported.
        libc::_exit(128 + signal)
    }
}
