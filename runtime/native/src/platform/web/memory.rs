//! Linear memory. A reservation only sets addresses aside, and the memory grows when one of them is committed. Engines
//! provide the pages under that when they are touched.

use core::arch::wasm32::{memory_grow, memory_size};
use core::ops::Range;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

pub use super::allocator::{allocate_zeroed, free};

pub const PAGE: usize = 64 << 10;
/// What lies above stays out of bounds, so a stack pointer that has gone below zero faults.
const END: usize = 0xF000_0000;

/// The first address that is not reserved, once any is.
static NEXT: AtomicUsize = AtomicUsize::new(0);

pub fn reserve(bytes: usize) -> Option<usize> {
    let start = NEXT.load(Relaxed).max(memory_size::<0>() * PAGE);
    NEXT.store(start.checked_add(bytes).filter(|&end| end <= END)?.next_multiple_of(PAGE), Relaxed);
    Some(start)
}

pub fn commit(bytes: Range<usize>) -> bool {
    let missing = bytes.end.div_ceil(PAGE).saturating_sub(memory_size::<0>());
    missing == 0 || memory_grow::<0>(missing) != usize::MAX
}

/// # Safety
/// It has no precondition, as memory never shrinks.
pub unsafe fn unreserve(_: Range<usize>) {}

/// # Safety
/// As above.
pub unsafe fn release(_: Range<usize>) -> bool {
    false
}

pub fn prefer_huge_pages(_: Range<usize>) {}

pub fn avoid_huge_pages(_: Range<usize>) {}

pub fn physical_memory() -> usize {
    2 << 30
}

/// The traced heap takes three quarters of it. The rest of the addresses are for other modes and raw memory.
pub fn address_space_limit() -> usize {
    5 << 29
}
