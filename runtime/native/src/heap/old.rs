//! The blocks of small old objects, after Immix: memory is reclaimed by lines, promotion fills the holes, and a full
//! collection moves what is left in sparse blocks.

use alloc::vec::Vec;
use core::mem;
use core::ops::Range;

use super::map::{BLOCK, Kind, LINE, Map, block_around};
use super::object::Object;
use super::pages::Pages;
use super::regions::{CopyBuffer, Holes};
use super::tracing::Spaces;
use crate::endings;
use crate::platform::Lock;

/// An object larger than this goes to a fresh block if the current hole is too small, so that holes are not skipped.
const MAX_HOLE_SEEKING_BYTES: usize = 2 * LINE;

/// Where one thread of a collection puts the objects that become old. No other has room in the same blocks.
#[derive(Default)]
pub struct Promoter {
    buffer: CopyBuffer,
    overflow: CopyBuffer,
    /// Those that are left in the buffer's block.
    holes: Holes,
    /// What the old space has not been told of.
    added_bytes: usize,
}

impl Promoter {
    #[inline(always)]
    pub fn bump(&mut self, bytes: usize) -> Option<usize> {
        self.buffer.bump(bytes)
    }

    /// Room for an object that [`Self::bump`] has none for.
    #[cold]
    pub fn allocate(&mut self, map: &Map, spaces: &Lock<Spaces<'_>>, bytes: usize) -> usize {
        let (buffer, hole) = if bytes <= MAX_HOLE_SEEKING_BYTES {
            let mut hole = self.holes.take(map, bytes);
            while hole.is_none() && spaces.lock().old.holes.give_block(&mut self.holes) {
                hole = self.holes.take(map, bytes);
            }
            (&mut self.buffer, hole)
        } else if let Some(start) = self.overflow.bump(bytes) {
            return start;
        } else {
            (&mut self.overflow, None)
        };
        let region = hole.unwrap_or_else(|| {
            let spaces = &mut *spaces.lock();
            let block = spaces.pages.take_block(Kind::Old).unwrap_or_else(|| endings::out_of_memory());
            spaces.old.blocks.push(block);
            block_around(block)
        });
        self.added_bytes += buffer.restart(map, region.clone(), bytes);
        region.start
    }

    /// Takes back the last allocation.
    pub fn give_back(&mut self, room: Range<usize>) {
        self.buffer.give_back(room.clone());
        self.overflow.give_back(room);
    }
}

#[derive(Default)]
pub struct OldSpace {
    blocks: Vec<usize>,
    /// The blocks from here on have come from the nursery in this collection.
    first_adopted: Option<usize>,
    holes: Holes,
    /// They keep their room from one collection to the next.
    promoters: Vec<Promoter>,
    /// The lines in use at the last full collection, and all that has been added since.
    pub held_bytes: usize,
}

impl OldSpace {
    pub fn take_promoter(&mut self) -> Promoter {
        self.promoters.pop().unwrap_or_default()
    }

    pub fn put_back(&mut self, map: &Map, mut promoter: Promoter) {
        self.held_bytes +=
            mem::take(&mut promoter.added_bytes) + promoter.buffer.flush(map) + promoter.overflow.flush(map);
        self.promoters.push(promoter);
    }

    pub fn objects(&self, map: Map) -> impl Iterator<Item = Object> {
        self.blocks.iter().flat_map(move |&block| map.objects_in(block))
    }

    /// Forgets every object, and picks the blocks to empty: all, or the sparse ones if they waste enough to matter.
    pub fn begin_full_collection(&mut self, map: &Map, moves_all: bool) {
        let live_bytes = |block| map.block(block).live_bytes.get() as usize;
        let is_sparse = |block| live_bytes(block) < BLOCK / 2;
        let waste: usize =
            self.blocks.iter().filter(|&&block| is_sparse(block)).map(|&block| BLOCK - live_bytes(block)).sum();
        let compacts = waste > self.blocks.len() * BLOCK / 8;
        for &block in &self.blocks {
            if moves_all || (compacts && is_sparse(block)) {
                map.set_kind(block_around(block), Kind::Vacating);
            }
            map.clear(block);
        }
        // Which lines are free is not known again until the marking is over.
        self.holes.clear();
        self.promoters.clear();
    }

    /// Takes over a block of the nursery. All of it counts as held, so that such blocks cannot pile up unnoticed.
    pub fn adopt(&mut self, map: &Map, block: usize) {
        map.set_kind(block_around(block), Kind::Old);
        self.first_adopted.get_or_insert(self.blocks.len());
        self.blocks.push(block);
        self.held_bytes += BLOCK;
    }

    /// Finds the free lines of the adopted blocks or, after a full collection, of all.
    pub fn sweep(&mut self, map: &Map, pages: &mut Pages, is_full: bool, reuses_holes: bool) {
        let mut first = self.first_adopted.take().unwrap_or(self.blocks.len());
        if is_full {
            // The rest of each buffer is about to become a hole.
            (self.promoters, self.held_bytes, first) = Default::default();
        }
        let mut swept = self.blocks.split_off(first);
        swept.retain(|&block| pages.sweep_block(block));
        for &block in swept.iter().rev() {
            map.set_kind(block_around(block), Kind::Old);
            let used_bytes = map.block(block).bytes_in_used_lines();
            if is_full {
                self.held_bytes += used_bytes;
            }
            if reuses_holes && used_bytes < BLOCK {
                self.holes.add_block(block);
            }
        }
        self.blocks.append(&mut swept);
    }
}
