//! One range of addresses, in which code grows from the bottom and data from the top. Only what is used takes memory.

use std::ops::Range;
use std::{io, ptr};

use crate::Error;

const PAGE: usize = 4096;
/// An instruction reaches this far.
const MOST_BYTES: usize = (1 << 31) - (1 << 20);
/// The share of `ulimit -v` that it takes at most.
const SHARE_OF_LIMIT: usize = 32;
const CACHE_LINE: usize = 64;

pub struct Arena {
    range: Range<usize>,
    /// What lies below is executable, and all the rest is writable.
    sealed: usize,
    code_end: usize,
    data_start: usize,
}

impl Arena {
    pub fn new() -> Result<Self, Error> {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the record is writable.
        unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
        let bytes = MOST_BYTES.min(limit.rlim_cur as usize / SHARE_OF_LIMIT).next_multiple_of(PAGE);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new mapping overlaps nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(Error::Memory(io::Error::last_os_error()));
        }
        // A huge page would be cleared whole, only to be split at the first seal.
        // SAFETY: the advice changes no contents.
        unsafe { libc::madvise(start, bytes, libc::MADV_NOHUGEPAGE) };
        let range = start.addr()..start.addr() + bytes;
        Ok(Self { sealed: range.start, code_end: range.start, data_start: range.end, range })
    }

    pub fn contains(&self, address: usize) -> bool {
        self.range.contains(&address)
    }

    /// Zeroed memory that is writable until the next [`Self::seal`].
    pub fn code(&mut self, bytes: usize, alignment: usize) -> Result<usize, Error> {
        let mut start = self.code_end;
        if start < self.sealed {
            // If each function began a page, they would all compete for the same few lines of the processor's cache.
            let offset = (start % PAGE).next_multiple_of(CACHE_LINE);
            start = self.sealed + if offset + 2 * bytes <= PAGE { offset } else { 0 };
        }
        start = start.next_multiple_of(alignment);
        let end = start.checked_add(bytes).filter(|end| end.next_multiple_of(PAGE) <= self.data_start);
        self.code_end = end.ok_or(Error::Full(self.range.len()))?;
        Ok(start)
    }

    /// Makes all code so far executable, and read-only.
    pub fn seal(&mut self) -> Result<(), Error> {
        let end = self.code_end.next_multiple_of(PAGE);
        // SAFETY: the pages are this arena's, and hold no data.
        if unsafe { libc::mprotect(self.sealed as _, end - self.sealed, libc::PROT_READ | libc::PROT_EXEC) } != 0 {
            return Err(Error::Memory(io::Error::last_os_error()));
        }
        self.sealed = end;
        Ok(())
    }

    /// Zeroed memory that stays writable.
    pub fn data(&mut self, bytes: usize, alignment: usize) -> Result<usize, Error> {
        let start = self.data_start.checked_sub(bytes).map(|start| start - start % alignment);
        let start = start.filter(|&start| start >= self.code_end.next_multiple_of(PAGE));
        self.data_start = start.ok_or(Error::Full(self.range.len()))?;
        Ok(self.data_start)
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        // SAFETY: the mapping is this arena's, and whoever runs its code keeps it alive meanwhile.
        unsafe { libc::munmap(self.range.start as _, self.range.len()) };
    }
}
