//! Every way in which a program ends. Each flushes standard output before it says anything, and none allocates before
//! its message is out, as memory may be what has run out.

use alloc::string::String;
use core::ffi::CStr;
use core::fmt::{Arguments, Write};
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

use crate::heap::{Failure, Object};
use crate::platform::{self, ErrorStream, Fault, FaultKind, OutputError, Safepoint};
use crate::thread::Thread;
use crate::{output, stopping, trace};

const UNHANDLED_EXCEPTION: i32 = 1;
const USAGE: i32 = 2;
const PANIC: i32 = 101;
const MISSING_FUNCTION: i32 = 102;

pub const REACHED_C: &str = "  called from C, which no exception can cross";

/// Only the first thread that gets here says how the program ends. Any other waits for that.
fn claim_the_ending() {
    static CLAIMANT: AtomicUsize = AtomicUsize::new(0);
    let own = platform::current_thread();
    while CLAIMANT.compare_exchange(0, own, Relaxed, Relaxed).is_err_and(|claimant| claimant != own) {
        platform::time::sleep(Duration::from_secs(1));
    }
}

/// Errors of both streams are ignored: the cause of the ending matters more, and there is nowhere else to report them.
pub fn announce(message: Arguments) {
    claim_the_ending();
    let _ = platform::flush_output();
    let _ = writeln!(ErrorStream, "{message}");
}

pub fn exit(thread: &mut Thread, code: i32) -> ! {
    claim_the_ending();
    output::flush();
    exit_with_statistics(thread, code)
}

fn exit_with_statistics(thread: &mut Thread, code: i32) -> ! {
    let statistics = thread.runtime.heap.lock().statistics(&mut thread.mutator);
    if let Some(mut statistics) = statistics {
        (statistics.untraced_objects, statistics.sole_cells) = thread.untraced_counts();
        let space = thread.runtime.untraced.lock();
        (statistics.untraced_frees, statistics.cycle_collections) = (crate::untraced::frees(), space.collections);
        statistics.peak_bytes += space.resident_bytes().0;
        statistics.resident_bytes += space.resident_bytes().1;
        let _ = write!(ErrorStream, "{statistics}");
    }
    // C's exit handlers may call back.
    thread.mutator.context.exception = 0;
    // SAFETY: the frames that are not on record never go on.
    unsafe { stopping::stop(thread) };
    platform::exit(code)
}

fn write_trace(thread: &Thread, safepoint: Safepoint) {
    if platform::IS_WEBASSEMBLY {
        return platform::write_engine_trace();
    }
    let _ = trace::write_stack(&mut ErrorStream, thread.runtime.code, None, thread.frames(safepoint.frames()));
}

pub fn usage(message: Arguments) -> ! {
    announce(message);
    platform::exit(USAGE)
}

pub fn panic(thread: &mut Thread, safepoint: Safepoint, cause: Arguments) -> ! {
    announce(format_args!("larva panic: {cause}"));
    write_trace(thread, safepoint);
    exit_with_statistics(thread, PANIC)
}

pub fn heap_failure(thread: &mut Thread, safepoint: Safepoint, failure: Failure) -> ! {
    match &failure {
        Failure::OutOfMemory => announce(format_args!("larva: out of memory")),
        Failure::Corrupt(finding) => announce(format_args!("larva: heap verification failed: {finding}")),
        Failure::OthersRun => internal_error(format_args!("a collection began while other threads ran")),
    }
    write_trace(thread, safepoint);
    match failure {
        Failure::OutOfMemory => exit_with_statistics(thread, PANIC),
        _ => platform::abort(),
    }
}

/// For where the heap is in no state to be looked at.
pub fn out_of_memory() -> ! {
    announce(format_args!("larva: out of memory"));
    platform::exit(PANIC)
}

/// A fault of the runtime itself, or tables that the compiler cannot have written.
pub fn internal_error(cause: Arguments) -> ! {
    announce(format_args!("larva: internal error in the runtime: {cause}"));
    platform::abort()
}

pub fn missing_function(thread: &mut Thread, library: &CStr, symbol: &CStr, causes: &[String]) -> ! {
    let (library, symbol) = (library.to_string_lossy(), symbol.to_string_lossy());
    announce(format_args!("larva: cannot find the C function `{symbol}` of the library `{library}`"));
    let _ = causes.iter().try_for_each(|cause| writeln!(ErrorStream, "  {cause}"));
    exit_with_statistics(thread, MISSING_FUNCTION)
}

/// The runtime is in the middle of something, so nothing of C's may run either.
pub fn interrupting_call() -> ! {
    announce(format_args!(
        "larva panic: C called a function while this thread was in another, as a signal handler does"
    ));
    platform::exit_at_once(PANIC)
}

/// The program is in its exit handlers.
pub fn profile_not_saved(path: &str, cause: &str) -> ! {
    announce(format_args!("larva: {path}: the profile is not saved here: {cause}"));
    platform::exit_at_once(PANIC)
}

pub fn call_before_main() -> ! {
    announce(format_args!("larva panic: C called a function of the program before the program had started"));
    platform::exit_at_once(PANIC)
}

pub fn unhandled_exception(thread: &mut Thread) -> ! {
    write_exception(thread);
    exit_with_statistics(thread, UNHANDLED_EXCEPTION)
}

pub fn exception_reached_c(thread: &mut Thread) -> ! {
    write_exception(thread);
    let _ = writeln!(ErrorStream, "{REACHED_C}");
    exit_with_statistics(thread, UNHANDLED_EXCEPTION)
}

fn write_exception(thread: &Thread) {
    // SAFETY: the context's exception is a root, so it is a handle.
    let exception = unsafe { Object::new(thread.mutator.context.exception as usize) };
    let class = exception.type_name();
    match exception.message().filter(|message| !message.is_empty()) {
        Some(message) => announce(format_args!("larva: unhandled exception {class}: {message}")),
        None => announce(format_args!("larva: unhandled exception {class}")),
    }
    let _ = thread.traces.write(&mut ErrorStream, exception.handle());
}

/// Runs in a signal handler. If it returns, the signal ends the process.
pub fn fault(thread: &Thread, fault: Fault) {
    match fault.kind {
        FaultKind::StackOverflow => announce(format_args!("larva panic: stack overflow")),
        FaultKind::Access(address) => announce(format_args!("larva: fault: invalid memory access at {address:#x}")),
        FaultKind::Other(cause) => announce(format_args!("larva: fault: {cause}")),
    }
    let frames = thread.frames(fault.frames);
    let _ = trace::write_stack(&mut ErrorStream, thread.runtime.code, Some(fault.instruction), frames);
    if fault.kind == FaultKind::StackOverflow {
        platform::exit(PANIC);
    }
}

pub fn output_failed(error: OutputError) -> ! {
    match error {
        OutputError::Closed => platform::exit_as_closed_pipe(),
        OutputError::Other(cause) => {
            let _ = writeln!(ErrorStream, "larva: cannot write to standard output: {}", cause.to_string_lossy());
            platform::exit(PANIC)
        }
    }
}
