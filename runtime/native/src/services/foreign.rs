//! For working with C: its symbols, and numbers by which it can hold objects.

use alloc::ffi::CString;
use alloc::string::String;

use super::Utf16;
use crate::crossings::while_stopped;
use crate::exports::larva_find_native;
use crate::output;
use crate::platform::{Safepoint, safepoint_stub};
use crate::thread::Thread;

safepoint_stub!(fn larva_native_symbol(*mut Thread, Utf16, Utf16) -> u64 = native_symbol);
unsafe extern "C" fn native_symbol(safepoint: Safepoint, thread: *mut Thread, library: Utf16, symbol: Utf16) -> u64 {
    // A name that C cannot spell is then reported as missing, and not taken for a shorter one.
    let spell = |name: Utf16| String::from_utf16_lossy(name.units()).replace('\0', "\u{FFFD}");
    let [library, symbol] = [library, symbol].map(|name| CString::new(spell(name)).unwrap_or_default());
    let [library, symbol] = [library.as_ptr().cast(), symbol.as_ptr().cast()];
    // A library's constructors may print, and call back.
    output::hand_over();
    // SAFETY: the first two come from the stub, and the names are strings.
    unsafe { while_stopped(thread, safepoint, || larva_find_native(thread, library, symbol)) as u64 }
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_handle_new(thread: &mut Thread, address: *const u8) -> u64 {
    thread.retain(address as usize);
    thread.runtime.heap.lock().anchors.add(address as usize)
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_handle_get(thread: &mut Thread, number: u64) -> *mut u8 {
    thread.runtime.heap.lock().anchors.get(number).unwrap_or(0) as *mut u8
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_handle_free(thread: &mut Thread, number: u64) {
    let address = thread.runtime.heap.lock().anchors.free(number);
    address.into_iter().for_each(|address| thread.release(address));
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_handle_count(thread: &mut Thread) -> i64 {
    thread.runtime.heap.lock().anchors.count() as i64
}
