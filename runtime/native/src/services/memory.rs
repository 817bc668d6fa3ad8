//! Memory that is managed by hand.

use crate::untraced;
use core::{ptr, slice};
use larva_abi::Mode;

use larva_abi::descriptor::Descriptor;

use super::FAILURE;
use crate::endings;
use crate::exports::checked_length;
use crate::heap::{Failure, Object};
use crate::platform::{Safepoint, safepoint_stub};
use crate::thread::Thread;

safepoint_stub!(fn larva_allocate_raw(&mut Thread, &'static Descriptor, i64) -> Object = allocate_raw);
extern "C" fn allocate_raw(
    safepoint: Safepoint,
    thread: &mut Thread,
    descriptor: &'static Descriptor,
    length: i64,
) -> Object {
    let length = checked_length(safepoint, thread, if descriptor.stride == 0 { 0 } else { length });
    let object = thread.runtime.heap.lock().raw.allocate(descriptor, length);
    object.unwrap_or_else(|| endings::heap_failure(thread, safepoint, Failure::OutOfMemory))
}

safepoint_stub!(fn larva_mem_alloc(&mut Thread, i64) -> *mut u8 = allocate_bytes);
extern "C" fn allocate_bytes(safepoint: Safepoint, thread: &mut Thread, bytes: i64) -> *mut u8 {
    let bytes = checked_length(safepoint, thread, bytes);
    let address = thread.runtime.heap.lock().raw.allocate_bytes(bytes);
    address.unwrap_or_else(|| endings::heap_failure(thread, safepoint, Failure::OutOfMemory)) as *mut u8
}

safepoint_stub!(fn larva_free_raw(&mut Thread, *mut u8) = free);
safepoint_stub!(fn larva_mem_free(&mut Thread, *mut u8) = free);
unsafe extern "C" fn free(safepoint: Safepoint, thread: &mut Thread, address: *mut u8) {
    if address.is_null() {
        return;
    }
    // SAFETY: the program's promise.
    let holder = unsafe { thread.runtime.heap.lock().raw.holder(address as usize) };
    holder.into_iter().for_each(|holder| thread.empty(holder));
    // SAFETY: the same.
    let result = unsafe { thread.runtime.heap.lock().raw.free(address as usize) };
    if result.is_err() {
        endings::panic(thread, safepoint, format_args!("freed memory that is not allocated"));
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn larva_mem_copy(thread: &mut Thread, target: *mut u8, source: *const u8, bytes: i64) {
    if bytes > 0 {
        // SAFETY: the program promises that both ranges are its own.
        unsafe { ptr::copy(source, target, bytes as usize) };
        thread.mutator.remember_at(target as usize, bytes as usize);
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn larva_mem_cmp(_: &mut Thread, left: *const u8, right: *const u8, bytes: i64) -> i64 {
    if bytes <= 0 {
        return 0;
    }
    // SAFETY: the program promises that both ranges are its own.
    let [left, right] = [left, right].map(|start| unsafe { slice::from_raw_parts(start, bytes as usize) });
    left.cmp(right) as i64
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_gc_domain(_: &mut Thread, address: *const u8) -> i64 {
    let mode = match untraced::cell_at(address as usize) {
        _ if address.is_null() => return FAILURE,
        Some(cell) if cell.has(untraced::COUNTED) => Mode::Counting,
        Some(_) => Mode::Manual,
        None if untraced::contains(address as usize) => Mode::Arena,
        None => Mode::Tracing,
    };
    mode as i64
}
