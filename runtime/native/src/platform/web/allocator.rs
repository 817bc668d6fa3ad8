//! Memory for the runtime's own lists and strings, and raw memory.

use core::alloc::{GlobalAlloc, Layout};
use core::cell::Cell;
use core::ptr;

use dlmalloc::Dlmalloc;

use super::memory::{self, PAGE};
use crate::platform::Lock;

/// The first lies under the heap. Using a later one makes the memory span all that the heap has reserved.
const SEGMENT_BYTES: usize = 64 << 20;
/// Raw memory begins with its size, and stays aligned to this.
const PREFIX_BYTES: usize = 16;

/// What is left of the newest segment.
struct Segments {
    next: Cell<usize>,
    end: Cell<usize>,
}

static MEMORY: Lock<Dlmalloc<Segments>> =
    Lock::new(Dlmalloc::new_with_allocator(Segments { next: Cell::new(0), end: Cell::new(0) }));

impl Segments {
    fn take(&self, bytes: usize) -> Option<usize> {
        if self.end.get() - self.next.get() < bytes {
            let start = memory::reserve(bytes.max(SEGMENT_BYTES))?;
            self.next.set(start);
            self.end.set(start + bytes.max(SEGMENT_BYTES));
        }
        let start = self.next.get();
        memory::commit(start..start + bytes).then(|| self.next.replace(start + bytes))
    }
}

// SAFETY: each piece is new, committed memory, and stays so.
unsafe impl dlmalloc::Allocator for Segments {
    fn alloc(&self, bytes: usize) -> (*mut u8, usize, u32) {
        self.take(bytes).map_or((ptr::null_mut(), 0, 0), |start| (start as *mut u8, bytes, 0))
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        ptr::null_mut()
    }

    fn free_part(&self, _: *mut u8, _: usize, _: usize) -> bool {
        false
    }

    fn free(&self, _: *mut u8, _: usize) -> bool {
        false
    }

    fn can_release_part(&self, _: u32) -> bool {
        false
    }

    fn allocates_zeros(&self) -> bool {
        true
    }

    fn page_size(&self) -> usize {
        PAGE
    }
}

pub struct Allocator {
    pub on_exhaustion: fn() -> !,
}

impl Allocator {
    fn checked(&self, memory: *mut u8) -> *mut u8 {
        if memory.is_null() { (self.on_exhaustion)() } else { memory }
    }
}

// SAFETY: dlmalloc does what the trait asks.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        self.checked(unsafe { MEMORY.lock().malloc(layout.size(), layout.align()) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        self.checked(unsafe { MEMORY.lock().realloc(memory, layout.size(), layout.align(), size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { MEMORY.lock().free(memory, layout.size(), layout.align()) }
    }
}

pub fn allocate_zeroed(bytes: usize) -> Option<usize> {
    let bytes = bytes.checked_add(PREFIX_BYTES)?;
    // SAFETY: the size is not zero, and the memory has room for it.
    unsafe {
        let size = MEMORY.lock().calloc(bytes, PREFIX_BYTES).cast::<usize>().as_mut()?;
        *size = bytes;
        Some(ptr::from_mut(size).expose_provenance() + PREFIX_BYTES)
    }
}

/// # Safety
/// The address came from [`allocate_zeroed`], and its memory is not used again.
pub unsafe fn free(address: usize) {
    let size = (address - PREFIX_BYTES) as *mut usize;
    // SAFETY: the caller's promise.
    unsafe { MEMORY.lock().free(size.cast(), *size, PREFIX_BYTES) }
}
