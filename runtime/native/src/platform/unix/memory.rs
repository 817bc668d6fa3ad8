//! Address space, which takes memory only where it is touched.

use core::ops::Range;
use core::ptr;

use super::own;

/// The address of this many zeroed bytes, which start on a page. They may be touched once they are committed.
pub fn reserve(bytes: usize) -> Option<usize> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a new mapping overlaps nothing.
    let start = unsafe { libc::mmap(ptr::null_mut(), bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
    (start != libc::MAP_FAILED).then_some(start as usize)
}

/// Whether the system has memory for these reserved bytes. Here it only finds out when they are touched.
#[inline]
pub fn commit(_: Range<usize>) -> bool {
    true
}

/// # Safety
/// The range came from [`reserve`], and is not used again.
pub unsafe fn unreserve(range: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { libc::munmap(range.start as _, range.len()) };
}

/// Gives the memory of these pages back. If that succeeds they read as zero.
///
/// # Safety
/// The pages are reserved, and nothing in them is needed.
pub unsafe fn release(pages: Range<usize>) -> bool {
    // SAFETY: the caller's promise. The system's pages may be larger than ours, and it would round outwards.
    unsafe {
        let size = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let start = pages.start.next_multiple_of(size).min(pages.end);
        let end = (pages.end - pages.end % size).max(start);
        for edge in [pages.start..start, end..pages.end] {
            ptr::write_bytes(edge.start as *mut u8, 0, edge.len());
        }
        start == end || own::release(start as _, end - start)
    }
}

/// A hint: one fault and one TLB entry then serve 2 MiB.
pub fn prefer_huge_pages(pages: Range<usize>) {
    own::advise_on_huge_pages(pages.start as _, pages.len(), true);
}

pub fn avoid_huge_pages(pages: Range<usize>) {
    own::advise_on_huge_pages(pages.start as _, pages.len(), false);
}

pub fn physical_memory() -> usize {
    // SAFETY: `sysconf` has no precondition.
    unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES) as usize).saturating_mul(libc::sysconf(libc::_SC_PAGESIZE) as usize) }
}

/// How much the process may reserve in all: `ulimit -v` or `ulimit -d`.
pub fn address_space_limit() -> usize {
    let limit_of = |resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the record is writable.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur as usize
    };
    // Valgrind's search for leaks reads all that is reserved.
    let bearable = if crate::platform::valgrind::is_watching() { 1 << 30 } else { usize::MAX };
    limit_of(libc::RLIMIT_AS).min(limit_of(libc::RLIMIT_DATA)).min(bearable)
}

/// Memory from the C library, aligned to 16 bytes.
pub fn allocate_zeroed(bytes: usize) -> Option<usize> {
    // SAFETY: it has no precondition.
    Some(unsafe { libc::calloc(1, bytes) } as usize).filter(|&address| address != 0)
}

/// # Safety
/// The address came from [`allocate_zeroed`], and its memory is not used again.
pub unsafe fn free(address: usize) {
    // SAFETY: the caller's promise.
    unsafe { libc::free(address as _) }
}
