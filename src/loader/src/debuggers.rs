//! The list in which gdb and lldb look for objects that are in memory: "JIT Compilation Interface" in gdb's manual.

use std::ptr::{self, NonNull};
use std::sync::{Mutex, PoisonError};

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    object: *const u8,
    bytes: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    changed: *mut Entry,
    first: *mut Entry,
}

// They are weak, since a host may link another compiler that defines them too.
std::arch::global_asm!(
    ".pushsection .text.__jit_debug_register_code, \"ax\", @progbits",
    ".weak __jit_debug_register_code; .type __jit_debug_register_code, @function",
    "__jit_debug_register_code: ret",
    ".size __jit_debug_register_code, 1",
    ".popsection",
    ".pushsection .data.__jit_debug_descriptor, \"aw\", @progbits",
    ".weak __jit_debug_descriptor; .type __jit_debug_descriptor, @object",
    ".p2align 3; __jit_debug_descriptor: .long 1, 0; .quad 0, 0",
    ".size __jit_debug_descriptor, 24",
    ".popsection",
);

unsafe extern "C" {
    /// A debugger has a breakpoint there.
    safe fn __jit_debug_register_code();
    static mut __jit_debug_descriptor: Descriptor;
}

static LIST: Mutex<()> = Mutex::new(());

/// Keeps an object in the list.
pub struct Registration {
    entry: NonNull<Entry>,
    _object: Vec<u8>,
}

// SAFETY: the entry is only touched under the list's lock.
unsafe impl Send for Registration {}
// SAFETY: it has no method to share.
unsafe impl Sync for Registration {}

impl Registration {
    /// `addresses` holds that of each section, with its place in the object. A debugger relocates the rest by them.
    pub fn new(mut object: Vec<u8>, addresses: Vec<(usize, usize)>) -> Self {
        addresses.into_iter().for_each(|(at, address)| object[at..][..8].copy_from_slice(&address.to_le_bytes()));
        let entry = Entry {
            next: ptr::null_mut(),
            previous: ptr::null_mut(),
            object: object.as_ptr(),
            bytes: object.len() as u64,
        };
        let entry = NonNull::from(Box::leak(Box::new(entry)));
        // SAFETY: every entry of the list is alive.
        change(REGISTER, entry, |first, entry| unsafe {
            (*entry).next = std::mem::replace(first, entry);
            (*entry).next.as_mut().into_iter().for_each(|next| next.previous = entry);
        });
        Self { entry, _object: object }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: every entry of the list is alive.
        change(UNREGISTER, self.entry, |first, entry| unsafe {
            let Entry { next, previous, .. } = *entry;
            next.as_mut().into_iter().for_each(|next| next.previous = previous);
            *previous.as_mut().map_or(first, |previous| &mut previous.next) = next;
        });
        // SAFETY: it was a box, and has left the list.
        drop(unsafe { Box::from_raw(self.entry.as_ptr()) });
    }
}

fn change(action: u32, entry: NonNull<Entry>, relink: impl FnOnce(&mut *mut Entry, *mut Entry)) {
    let _locked = LIST.lock().unwrap_or_else(PoisonError::into_inner);
    let descriptor = &raw mut __jit_debug_descriptor;
    // SAFETY: the lock lets one thread at a time at the descriptor.
    let descriptor = unsafe { &mut *descriptor };
    relink(&mut descriptor.first, entry.as_ptr());
    (descriptor.action, descriptor.changed) = (action, entry.as_ptr());
    __jit_debug_register_code();
}
