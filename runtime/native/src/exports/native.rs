//! Calls to C and from C, and the other places where a thread stops.

use core::ffi::CStr;

use larva_abi::functions::BLOCKING_WORDS;

use crate::crossings::{self, Suspension};
use crate::platform::{self, Safepoint, entering_stub, leaving_stub, safepoint_stub};
use crate::thread::Thread;
use crate::{endings, output, start, stopping};

/// An import calls it while stopped, since the loader has a lock of its own and constructors may call back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larva_find_native(thread: *mut Thread, library: *const u8, symbol: *const u8) -> *const u8 {
    // SAFETY: compiled code passes two strings.
    let [library, symbol] = [library, symbol].map(|name| unsafe { CStr::from_ptr(name.cast()) });
    platform::find_function(library, symbol).unwrap_or_else(|why| {
        // SAFETY: the context is ours, and stopped.
        unsafe { stopping::run(thread) };
        // SAFETY: it runs.
        endings::missing_function(unsafe { &mut *thread }, library, symbol, &why)
    })
}

leaving_stub!(fn larva_call_out(*mut Thread, *mut Suspension) = call_out);
unsafe extern "C" fn call_out(thread: *mut Thread, record: *mut Suspension, frame_pointer: usize) {
    // SAFETY: compiled code passes a record in its own frame, and ends the call with it.
    unsafe { crossings::suspend(thread, record, frame_pointer) };
    output::hand_over();
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn larva_call_out_end(thread: *mut Thread, record: *mut Suspension) {
    // SAFETY: compiled code passes what it gave to `larva_call_out`.
    unsafe { crossings::resume(thread, record) }
}

entering_stub!(fn larva_call_in() -> *mut Thread = call_in);
extern "C" fn call_in(frame_pointer: usize) -> *mut Thread {
    let runtime = start::started_runtime();
    let thread = runtime.own_context().unwrap_or_else(|| runtime.attach(None));
    // SAFETY: the context is ours.
    unsafe {
        if (*thread).presence.is_running() {
            endings::interrupting_call();
        }
        stopping::run(thread);
        (*thread).segments.base = frame_pointer;
    }
    thread
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn larva_call_in_end(thread: *mut Thread) {
    // SAFETY: the context is ours, and its caller is about to return.
    unsafe {
        if (*thread).mutator.context.exception != 0 {
            endings::exception_reached_c(&mut *thread);
        }
        Thread::leave(thread);
    }
    output::hand_over();
}

safepoint_stub!(preserving fn larva_poll(&mut Thread) = poll);
#[inline]
pub(super) extern "C" fn poll(safepoint: Safepoint, thread: &mut Thread) {
    if stopping::is_asked(thread) {
        // SAFETY: both come from a stub.
        unsafe { crossings::while_stopped(thread, safepoint, || ()) }
    }
}

/// It may take fewer words, and give none.
pub(super) type Service = unsafe extern "C" fn(*mut Thread, u64, u64, u64, u64) -> u64;

safepoint_stub!(fn larva_blocking(*mut Thread, Service, &[u64; BLOCKING_WORDS]) -> u64 = blocking);
unsafe extern "C" fn blocking(
    safepoint: Safepoint,
    thread: *mut Thread,
    service: Service,
    &words: &[u64; BLOCKING_WORDS],
) -> u64 {
    // SAFETY: the context is ours, and a service uses only those parts of it that no collector does.
    unsafe {
        let pin_count = (*thread).mutator.context.pin_count;
        words.iter().for_each(|&word| _ = (*thread).mutator.pin(word as usize));
        let result =
            crossings::while_stopped(thread, safepoint, || service(thread, words[0], words[1], words[2], words[3]));
        (*thread).mutator.unpin(pin_count);
        result
    }
}
