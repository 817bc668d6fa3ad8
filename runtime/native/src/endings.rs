//! Every way in which a program ends. Each flushes standard output before it says anything, and none allocates before
//! its message is out, as memory may be what has run out.

use core::fmt::{Arguments, Write};

use crate::code::CodeTables;
use crate::heap::{Failure, Object};
use crate::platform::{self, ErrorStream, Fault, FaultKind, OutputError, Safepoint};
use crate::thread::Thread;
use crate::{output, trace};

const UNHANDLED_EXCEPTION: i32 = 1;
const USAGE: i32 = 2;
const PANIC: i32 = 101;

/// Errors of both streams are ignored: the cause of the ending matters more, and there is nowhere else to report them.
fn announce(message: Arguments) {
    let _ = platform::flush_output();
    let _ = writeln!(ErrorStream, "{message}");
}

pub fn exit(thread: &mut Thread, code: i32) -> ! {
    output::flush();
    exit_with_statistics(thread, code)
}

fn exit_with_statistics(thread: &mut Thread, code: i32) -> ! {
    if let Some(statistics) = thread.runtime.heap.lock().statistics(&mut thread.mutator) {
        let _ = write!(ErrorStream, "{statistics}");
    }
    platform::exit(code)
}

pub fn usage(message: Arguments) -> ! {
    announce(message);
    platform::exit(USAGE)
}

pub fn panic(thread: &mut Thread, safepoint: Safepoint, cause: Arguments) -> ! {
    announce(format_args!("larva panic: {cause}"));
    let _ = trace::write_stack(&mut ErrorStream, thread.runtime.code, None, safepoint.frames());
    exit_with_statistics(thread, PANIC)
}

pub fn heap_failure(thread: &mut Thread, safepoint: Safepoint, failure: Failure) -> ! {
    match &failure {
        Failure::OutOfMemory => announce(format_args!("larva: out of memory")),
        Failure::Corrupt(finding) => announce(format_args!("larva: heap verification failed: {finding}")),
    }
    let _ = trace::write_stack(&mut ErrorStream, thread.runtime.code, None, safepoint.frames());
    match failure {
        Failure::OutOfMemory => exit_with_statistics(thread, PANIC),
        Failure::Corrupt(_) => platform::abort(),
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

pub fn unhandled_exception(thread: &mut Thread) -> ! {
    // SAFETY: the context's exception is a root, so it is a handle.
    let exception = unsafe { Object::new(thread.mutator.context.exception as usize) };
    let class = exception.type_name();
    match exception.message().filter(|message| !message.is_empty()) {
        Some(message) => announce(format_args!("larva: unhandled exception {class}: {message}")),
        None => announce(format_args!("larva: unhandled exception {class}")),
    }
    let _ = thread.traces.write(&mut ErrorStream, exception.handle());
    exit_with_statistics(thread, UNHANDLED_EXCEPTION)
}

/// Runs in a signal handler. If it returns, the signal ends the process.
pub fn fault(code: CodeTables, fault: Fault) {
    match fault.kind {
        FaultKind::StackOverflow => announce(format_args!("larva panic: stack overflow")),
        FaultKind::Access(address) => announce(format_args!("larva: fault: invalid memory access at {address:#x}")),
        FaultKind::Other(cause) => announce(format_args!("larva: fault: {cause}")),
    }
    let _ = trace::write_stack(&mut ErrorStream, code, Some(fault.instruction), fault.frames);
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
