//! Cells, their counts, finalizers and regions.

use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::SeqCst;

use larva_abi::descriptor::Descriptor;

use super::memory::checked_length;
use super::native::poll;
use crate::heap::map::Kind;
use crate::heap::{Failure, Finalizer, Mortal, Object};
use crate::platform::{Safepoint, safepoint_stub};
use crate::thread::Thread;
use crate::untraced::{self, FINALIZABLE, Shortage};
use crate::{chores, endings};

fn or_out_of_memory<T>(result: Option<T>, safepoint: Safepoint, thread: &mut Thread) -> T {
    result.unwrap_or_else(|| endings::heap_failure(thread, safepoint, Failure::OutOfMemory))
}

safepoint_stub!(preserving fn larva_allocate_cell(&mut Thread, *const u8, i64) -> Object = allocate_cell);
extern "C" fn allocate_cell(safepoint: Safepoint, thread: &mut Thread, header: *const u8, length: i64) -> Object {
    let length = checked_length(safepoint, thread, length);
    let mut result = thread.try_allocate_cell(header as usize, length, false);
    if result == Err(Shortage::CollectionDue) {
        // Dead traced objects may own cells.
        if !thread.mutator.mortals.is_empty() && !thread.runtime.settings.stress {
            thread.at_safepoint(safepoint, |heap, mutator, scan| heap.collect_fully(mutator, scan));
        }
        collect_cycles(safepoint, thread);
        result = thread.try_allocate_cell(header as usize, length, true);
    }
    or_out_of_memory(result.ok(), safepoint, thread)
}

pub(super) fn collect_cycles(safepoint: Safepoint, thread: &mut Thread) {
    thread
        .aside(safepoint, Thread::collect_all_cycles)
        .unwrap_or_else(|failure| endings::heap_failure(thread, safepoint, failure));
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_retain(thread: &mut Thread, address: *const u8) {
    thread.retain(address as usize);
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_release(thread: &mut Thread, address: *const u8) {
    thread.release(address as usize);
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_destroy(thread: &mut Thread, cell: Object) {
    thread.destroy(cell);
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_exchange(thread: &mut Thread, word: &AtomicUsize, pointer: *const u8) {
    thread.retire(word.swap(pointer as usize, SeqCst));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn larva_retain_value(thread: &mut Thread, value: *const u64, descriptor: &Descriptor) {
    // SAFETY: compiled code passes a value of that type.
    unsafe { thread.retain_value(value, descriptor) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn larva_replace_value(
    thread: &mut Thread,
    target: *mut u64,
    source: *const u64,
    descriptor: &Descriptor,
    is_shared: u32,
) {
    // SAFETY: compiled code passes values of that type, and the source lies in its frame.
    unsafe { thread.replace_value(target, source, descriptor, is_shared != 0) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn larva_copy_values(
    thread: &mut Thread,
    target: *mut u64,
    source: *const u64,
    descriptor: &Descriptor,
    count: u64,
) {
    // SAFETY: compiled code passes so many values of that type.
    unsafe { thread.copy_values(target, source, descriptor, count as usize) }
}

safepoint_stub!(fn larva_do_chores(&mut Thread) = do_chores);
extern "C" fn do_chores(safepoint: Safepoint, thread: &mut Thread) {
    thread.do_chores_if_any(safepoint);
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_set_finalizer(thread: &mut Thread, object: Object, code: unsafe extern "C" fn()) {
    let (handle, finalizer) = (object.handle(), Finalizer::new(code));
    chores::enable();
    match untraced::kind(handle) {
        Kind::Cells | Kind::LargeCell => {
            object.add_flags(FINALIZABLE);
            thread.runtime.untraced.lock().finalizers.insert(handle, finalizer);
        }
        Kind::Region => thread.region_mortals().push(Mortal { handle, finalizer: Some(finalizer) }),
        _ => thread.mutator.mortals.young.push(Mortal { handle, finalizer: Some(finalizer) }),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_delete(thread: &mut Thread, handle: *const u8) -> u32 {
    (!handle.is_null() && !thread.try_delete(handle as usize)).into()
}

safepoint_stub!(fn larva_delete_slowly(&mut Thread, *const u8) = delete_slowly);
extern "C" fn delete_slowly(safepoint: Safepoint, thread: &mut Thread, handle: *const u8) {
    let handle = handle as usize;
    if !untraced::contains(handle) || untraced::kind(handle) == Kind::Region {
        return;
    }
    let Some(cell) = thread.begin_delete(handle) else {
        endings::panic(thread, safepoint, format_args!("an object is deleted twice"))
    };
    if cell.has(FINALIZABLE) {
        let mortal = thread.mortal(cell);
        thread.aside(safepoint, |thread| thread.finalize(mortal));
    }
    thread.destroy(cell);
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_region_enter(thread: &mut Thread) {
    thread.enter_region();
}

safepoint_stub!(fn larva_region_exit(&mut Thread, *const u8) -> *const u8 = region_exit);
extern "C" fn region_exit(safepoint: Safepoint, thread: &mut Thread, carried: *const u8) -> *const u8 {
    if carried.is_null() && thread.try_rewind() { carried } else { finalize_and_exit(safepoint, thread, carried) }
}

#[inline(never)]
extern "C" fn finalize_and_exit(safepoint: Safepoint, thread: &mut Thread, carried: *const u8) -> *const u8 {
    if thread.has_region_mortals() {
        let pin_count = thread.mutator.context.pin_count;
        thread.mutator.pin(carried as usize);
        thread.aside(safepoint, |thread| {
            while let Some(mortal) = thread.next_in_region(carried as usize) {
                thread.finalize(mortal);
            }
        });
        thread.mutator.unpin(pin_count);
    }
    or_out_of_memory(thread.exit_region(carried as usize), safepoint, thread) as *const u8
}

safepoint_stub!(fn larva_region_unwind(&mut Thread) = region_unwind);
extern "C" fn region_unwind(safepoint: Safepoint, thread: &mut Thread) {
    thread.mutator.context.exception =
        region_exit(safepoint, thread, thread.mutator.context.exception as *const u8) as u64;
}

safepoint_stub!(preserving fn larva_region_refill(&mut Thread, u64) -> *mut u8 = region_refill);
extern "C" fn region_refill(safepoint: Safepoint, thread: &mut Thread, bytes: u64) -> *mut u8 {
    poll(safepoint, thread);
    or_out_of_memory(thread.refill_region(bytes as usize), safepoint, thread) as *mut u8
}

safepoint_stub!(fn larva_region_allocate(&mut Thread, &'static Descriptor, i64) -> Object = region_allocate);
extern "C" fn region_allocate(
    safepoint: Safepoint,
    thread: &mut Thread,
    descriptor: &'static Descriptor,
    length: i64,
) -> Object {
    let length = checked_length(safepoint, thread, length);
    or_out_of_memory(thread.allocate_in_region(descriptor, length), safepoint, thread)
}
