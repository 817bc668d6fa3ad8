//! Allocation, barriers, pins and the collector's intrinsics.

use super::untraced::collect_cycles;
use crate::untraced;
use larva_abi::descriptor::Descriptor;

use super::native::poll;
use crate::endings;
use crate::heap::{Failure, Object};
use crate::platform::{self, Safepoint, preserving_stub, safepoint_stub};
use crate::thread::Thread;

safepoint_stub!(preserving fn larva_refill(&mut Thread, u64) -> *mut u8 = refill);
extern "C" fn refill(safepoint: Safepoint, thread: &mut Thread, bytes: u64) -> *mut u8 {
    // Code that allocates often enough has no other polls.
    poll(safepoint, thread);
    thread.do_chores_if_any(safepoint);
    if !thread.mutator.make_own_room(bytes as usize) {
        thread.at_safepoint(safepoint, |heap, mutator, scan| heap.refill(mutator, scan, bytes as usize));
    }
    thread.mutator.context.cursor as *mut u8
}

safepoint_stub!(preserving fn larva_allocate(&mut Thread, &'static Descriptor, i64) -> Object = allocate);
extern "C" fn allocate(
    safepoint: Safepoint,
    thread: &mut Thread,
    descriptor: &'static Descriptor,
    length: i64,
) -> Object {
    let length = checked_length(safepoint, thread, if descriptor.stride == 0 { 0 } else { length });
    thread.mutator.try_allocate(descriptor, length).unwrap_or_else(|| {
        poll(safepoint, thread);
        thread.do_chores_if_any(safepoint);
        thread.at_safepoint(safepoint, |heap, mutator, scan| heap.allocate(mutator, scan, descriptor, length))
    })
}

pub fn checked_length(safepoint: Safepoint, thread: &mut Thread, length: i64) -> usize {
    if length < 0 {
        endings::panic(thread, safepoint, format_args!("invalid array length {length}"));
    }
    // One that no address can span is then found to be too long.
    usize::try_from(length).unwrap_or(usize::MAX)
}

safepoint_stub!(fn larva_memory_exhausted(&mut Thread) = memory_exhausted);
extern "C" fn memory_exhausted(safepoint: Safepoint, thread: &mut Thread) {
    endings::heap_failure(thread, safepoint, Failure::OutOfMemory)
}

preserving_stub!(fn larva_remember(&mut Thread, Object, *const u8, u64) = remember);
extern "C" fn remember(thread: &mut Thread, owner: Object, address: *const u8, bytes: u64) {
    thread.mutator.remember(owner, address as usize, bytes as usize);
}

preserving_stub!(fn larva_remember_at(&mut Thread, *const u8, u64) = remember_at);
extern "C" fn remember_at(thread: &mut Thread, address: *const u8, bytes: u64) {
    thread.mutator.remember_at(address as usize, bytes as usize);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn larva_copy_words(target: *mut u64, source: *const u64, bytes: u64) {
    // SAFETY: compiled code passes two ranges of values that hold pointers, and so of whole words.
    unsafe { platform::copy_words(target, source, bytes as usize / size_of::<u64>()) }
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_pin(thread: &mut Thread, address: *const u8) {
    thread.pin_cell(address as usize);
    if thread.mutator.pin(address as usize) {
        thread.runtime.heap.lock().merge_pins(&mut thread.mutator);
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_unpin(thread: &mut Thread, count: u64) {
    thread.unpin_cells(count);
    thread.mutator.unpin(count);
}

safepoint_stub!(fn larva_gc_request(&mut Thread) = gc_request);
extern "C" fn gc_request(safepoint: Safepoint, thread: &mut Thread) {
    thread.at_safepoint(safepoint, |heap, mutator, scan| heap.collect_fully(mutator, scan));
    if untraced::is_used() || thread.mutator.context.has_chores != 0 {
        collect_cycles(safepoint, thread);
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_gc_collections(thread: &mut Thread) -> i64 {
    let traced = thread.runtime.heap.lock().collection_count();
    // A request does both kinds, and counts once.
    traced.max(thread.runtime.untraced.lock().collections) as i64
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_gc_objects(thread: &mut Thread) -> i64 {
    let traced = thread.runtime.heap.lock().object_count(&mut thread.mutator);
    (traced + thread.untraced_counts().0) as i64
}
