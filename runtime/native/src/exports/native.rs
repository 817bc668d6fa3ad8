//! Calls to C and from C.

use core::ffi::CStr;

use crate::crossings::{self, Suspension, TURN};
use crate::platform::{self, entering_stub, leaving_stub, preserving_stub};
use crate::thread::Thread;
use crate::{endings, output, start};

/// An import calls it without the turn, since the loader has a lock of its own and constructors may call back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larva_find_native(thread: *mut Thread, library: *const u8, symbol: *const u8) -> *const u8 {
    // SAFETY: compiled code passes two strings.
    let [library, symbol] = [library, symbol].map(|name| unsafe { CStr::from_ptr(name.cast()) });
    platform::find_function(library, symbol).unwrap_or_else(|why| {
        let caller = platform::current_thread();
        if !TURN.is_held_by(caller) {
            TURN.take(caller);
        }
        // SAFETY: the context is ours while we have the turn.
        endings::missing_function(unsafe { &mut *thread }, library, symbol, &why)
    })
}

leaving_stub!(fn larva_call_out(*mut Thread, *mut Suspension) = call_out);
unsafe extern "C" fn call_out(thread: *mut Thread, record: *mut Suspension, frame_pointer: usize) {
    output::hand_over();
    // SAFETY: compiled code passes a record in its own frame, and ends the call with it.
    unsafe { crossings::suspend(thread, record, frame_pointer) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn larva_call_out_end(thread: *mut Thread, record: *mut Suspension) {
    // SAFETY: compiled code passes what it gave to `larva_call_out`.
    unsafe { crossings::resume(thread, record) }
}

entering_stub!(fn larva_call_in() -> *mut Thread = call_in);
extern "C" fn call_in(frame_pointer: usize) -> *mut Thread {
    let caller = platform::current_thread();
    if TURN.is_held_by(caller) {
        endings::interrupting_call();
    }
    TURN.take(caller);
    let thread = start::started_thread();
    // SAFETY: the context is ours while we have the turn.
    unsafe { (*thread).segments.base = frame_pointer };
    thread
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn larva_call_in_end(thread: *mut Thread) {
    // SAFETY: the context is ours until we give up the turn.
    let thread = unsafe { &mut *thread };
    if thread.mutator.context.exception != 0 {
        endings::exception_reached_c(thread);
    }
    output::hand_over();
    TURN.give_up();
}

preserving_stub!(fn larva_poll(&mut Thread) = poll);
/// Threads change places only at crossings, so no request can be waiting.
extern "C" fn poll(thread: &mut Thread) {
    thread.mutator.context.poll = 0;
}
