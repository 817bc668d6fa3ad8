//! Bump allocation within blocks, shared by the nursery and the old space.

use alloc::vec::Vec;
use core::ops::Range;

use super::map::{BLOCK, Map};

/// Free memory in a block that one thread of a collection copies objects into.
#[derive(Default)]
pub struct CopyBuffer {
    unrecorded: usize,
    cursor: usize,
    limit: usize,
}

impl CopyBuffer {
    #[inline(always)]
    pub fn bump(&mut self, bytes: usize) -> Option<usize> {
        let start = self.cursor;
        (start + bytes <= self.limit).then(|| {
            self.cursor = start + bytes;
            start
        })
    }

    /// Takes back the last allocation, if that is what this is.
    pub fn give_back(&mut self, room: Range<usize>) {
        if self.cursor == room.end && self.unrecorded <= room.start {
            self.cursor = room.start;
        }
    }

    /// Enters what has been allocated since the last flush in the block's tables, and gives its size.
    pub fn flush(&mut self, map: &Map) -> usize {
        let filled = self.unrecorded..self.cursor;
        self.unrecorded = self.cursor;
        if !filled.is_empty() {
            map.use_lines(filled.clone());
            map.add_live_bytes::<false>(filled.start, filled.len());
            map.raise_top(filled.end);
        }
        filled.len()
    }

    /// Flushes, then moves to another region and allocates at its start.
    pub fn restart(&mut self, map: &Map, region: Range<usize>, bytes: usize) -> usize {
        let flushed = self.flush(map);
        *self = Self { unrecorded: region.start, cursor: region.start + bytes, limit: region.end };
        flushed
    }
}

/// The runs of unused lines in some blocks. Each is handed out once.
#[derive(Default)]
pub struct Holes {
    /// In each block, the line where the search goes on.
    searches: Vec<usize>,
}

impl Holes {
    pub fn add_block(&mut self, block: usize) {
        self.searches.push(block);
    }

    /// Hands over the holes of one block, and tells whether there was one.
    pub fn give_block(&mut self, taker: &mut Self) -> bool {
        self.searches.pop().map(|search| taker.searches.push(search)).is_some()
    }

    pub fn clear(&mut self) {
        self.searches.clear();
    }

    /// The next hole with room for this many bytes. Smaller ones on the way are given up.
    pub fn take(&mut self, map: &Map, bytes: usize) -> Option<Range<usize>> {
        loop {
            let Some(hole) = map.next_hole(self.searches.pop()?) else { continue };
            if !hole.end.is_multiple_of(BLOCK) {
                self.searches.push(hole.end);
            }
            if hole.len() >= bytes {
                return Some(hole);
            }
        }
    }
}
