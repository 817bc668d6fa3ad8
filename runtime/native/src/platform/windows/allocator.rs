//! Memory for the runtime's own lists and strings, from the C library.

use core::alloc::{GlobalAlloc, Layout};
use core::ffi::c_void;

pub struct Allocator {
    pub on_exhaustion: fn() -> !,
}

unsafe extern "C" {
    fn _aligned_realloc(memory: *mut c_void, bytes: usize, alignment: usize) -> *mut c_void;
}

impl Allocator {
    fn checked(&self, memory: *mut c_void) -> *mut u8 {
        if memory.is_null() { (self.on_exhaustion)() } else { memory.cast() }
    }
}

// SAFETY: these C functions do what the trait asks.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the alignment is a power of two.
        self.checked(unsafe { libc::aligned_malloc(layout.size(), layout.align()) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the memory came from this allocator, with this alignment.
        self.checked(unsafe { _aligned_realloc(memory.cast(), size, layout.align()) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, _: Layout) {
        // SAFETY: the memory came from this allocator.
        unsafe { libc::aligned_free(memory.cast()) }
    }
}
