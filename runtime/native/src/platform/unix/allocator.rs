//! Memory for the runtime's own lists and strings, from the C library.

use core::alloc::{GlobalAlloc, Layout};
use core::ffi::c_void;

pub struct Allocator {
    pub on_exhaustion: fn() -> !,
}

const USUAL_ALIGNMENT: usize = 16;

impl Allocator {
    fn checked(&self, memory: *mut c_void) -> *mut u8 {
        if memory.is_null() { (self.on_exhaustion)() } else { memory.cast() }
    }
}

// SAFETY: these C functions do what the trait asks. Only what never grows is aligned unusually.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: they have no precondition.
        self.checked(unsafe {
            if layout.align() <= USUAL_ALIGNMENT {
                libc::malloc(layout.size())
            } else {
                let mut memory = core::ptr::null_mut();
                libc::posix_memalign(&mut memory, layout.align(), layout.size());
                memory
            }
        })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        assert!(layout.align() <= USUAL_ALIGNMENT);
        // SAFETY: the memory came from this allocator.
        self.checked(unsafe { libc::realloc(memory.cast(), size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, _: Layout) {
        // SAFETY: the memory came from this allocator.
        unsafe { libc::free(memory.cast()) }
    }
}
