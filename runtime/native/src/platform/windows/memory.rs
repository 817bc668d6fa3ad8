//! Address space. Only what is committed counts against the system's memory.

use core::ops::Range;
use core::{mem, ptr};

use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_DECOMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_READWRITE, VirtualAlloc, VirtualFree,
};
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};

pub fn reserve(bytes: usize) -> Option<usize> {
    // SAFETY: a new reservation overlaps nothing.
    Some(unsafe { VirtualAlloc(ptr::null(), bytes, MEM_RESERVE, PAGE_READWRITE) } as usize).filter(|&start| start != 0)
}

pub fn commit(bytes: Range<usize>) -> bool {
    // SAFETY: it changes no contents.
    !unsafe { VirtualAlloc(bytes.start as _, bytes.len(), MEM_COMMIT, PAGE_READWRITE) }.is_null()
}

/// # Safety
/// The range came from [`reserve`], and is not used again.
pub unsafe fn unreserve(range: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { VirtualFree(range.start as _, 0, MEM_RELEASE) };
}

/// # Safety
/// The pages are committed, and nothing in them is needed.
pub unsafe fn release(pages: Range<usize>) -> bool {
    // SAFETY: the caller's promise.
    let is_released = unsafe { VirtualFree(pages.start as _, pages.len(), MEM_DECOMMIT) } != 0;
    if is_released && !commit(pages) {
        crate::endings::out_of_memory();
    }
    is_released
}

/// They need a privilege here.
pub fn prefer_huge_pages(_: Range<usize>) {}

pub fn avoid_huge_pages(_: Range<usize>) {}

pub fn physical_memory() -> usize {
    // SAFETY: the record is only integers, and states its size.
    unsafe {
        let mut status = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..mem::zeroed() };
        GlobalMemoryStatusEx(&mut status);
        status.ullTotalPhys as usize
    }
}

pub fn address_space_limit() -> usize {
    usize::MAX
}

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
