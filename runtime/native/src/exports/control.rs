//! Exceptions and panics.

use crate::endings;
use crate::exceptions::{Entry, Origin};
use crate::heap::Object;
use crate::platform::{Safepoint, preserving_stub, safepoint_stub};
use crate::thread::Thread;

#[unsafe(no_mangle)]
pub extern "C" fn larva_throw(thread: &mut Thread, exception: Object, origin: Origin, line: i32) {
    thread.mutator.context.exception = exception.handle() as u64;
    thread.traces.throw(exception.handle(), Entry { origin, line });
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_rethrow(thread: &mut Thread, exception: Object, origin: Origin, line: i32) {
    thread.mutator.context.exception = exception.handle() as u64;
    thread.traces.rethrow(exception.handle(), Entry { origin, line });
}

preserving_stub!(fn larva_trace_call(&mut Thread, Origin, i32) = trace_call);
extern "C" fn trace_call(thread: &mut Thread, origin: Origin, line: i32) {
    thread.traces.add(Entry { origin, line });
}

safepoint_stub!(fn larva_panic_index(&mut Thread, i64, i64) = panic_index);
extern "C" fn panic_index(safepoint: Safepoint, thread: &mut Thread, index: i64, length: i64) {
    endings::panic(thread, safepoint, format_args!("index {index} out of bounds for length {length}"))
}

safepoint_stub!(fn larva_panic_division(&mut Thread) = panic_division);
extern "C" fn panic_division(safepoint: Safepoint, thread: &mut Thread) {
    endings::panic(thread, safepoint, format_args!("division by zero"))
}

safepoint_stub!(fn larva_panic_null(&mut Thread) = panic_null);
extern "C" fn panic_null(safepoint: Safepoint, thread: &mut Thread) {
    endings::panic(thread, safepoint, format_args!("null reference"))
}

safepoint_stub!(fn larva_panic_unreachable(&mut Thread) = panic_unreachable);
extern "C" fn panic_unreachable(safepoint: Safepoint, thread: &mut Thread) {
    endings::panic(thread, safepoint, format_args!("trap 3"))
}
