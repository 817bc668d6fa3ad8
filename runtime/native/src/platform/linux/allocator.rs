//! Memory for the runtime's own lists and strings, from the C library.

use core::alloc::{GlobalAlloc, Layout};
use core::ffi::c_void;

pub struct Allocator {
    pub on_exhaustion: fn() -> !,
}

impl Allocator {
    fn checked(&self, memory: *mut c_void, layout: Layout) -> *mut u8 {
        assert!(layout.align() <= align_of::<libc::max_align_t>());
        if memory.is_null() { (self.on_exhaustion)() } else { memory.cast() }
    }
}

// SAFETY: these C functions do what the trait asks, for the alignments that `checked` lets through.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: it has no precondition.
        self.checked(unsafe { libc::malloc(layout.size()) }, layout)
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the memory came from this allocator.
        self.checked(unsafe { libc::realloc(memory.cast(), size) }, layout)
    }

    unsafe fn dealloc(&self, memory: *mut u8, _: Layout) {
        // SAFETY: the memory came from this allocator.
        unsafe { libc::free(memory.cast()) }
    }
}
