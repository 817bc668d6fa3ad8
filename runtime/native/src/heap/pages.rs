//! Hands out the heap's pages, lowest first, as blocks and as runs for large objects.
//!
//! Freed pages keep their memory until they are trimmed, so reusing them takes no system call and no fault.

use alloc::collections::VecDeque;
use core::ops::Range;

use super::bits::Bits;
use super::growth::Growth;
use super::map::{BLOCK, CHUNK, Kind, Map, PAGE, block_around};
use super::object::{self, POISON};
use crate::platform;

/// Under stress, this much freed memory waits, poisoned, before any is reused.
const QUARANTINE_BYTES: usize = 16 << 20;
const BLOCK_PAGES: usize = BLOCK / PAGE;

pub struct Pages {
    map: Map,
    growth: Growth,
    used: Bits,
    /// The free pages that still have memory, and so may not be zero.
    idle: Bits,
    used_pages: usize,
    idle_pages: usize,
    peak_pages: usize,
    /// The address up to which the heap may be touched.
    committed: usize,
    /// No block is free below this page.
    block_search: usize,
    /// For each power of two, where the last search for a run of about that length ended.
    run_searches: [usize; usize::BITS as usize],
    quarantine: Option<Quarantine>,
}

#[derive(Default)]
struct Quarantine {
    runs: VecDeque<Range<usize>>,
    bytes: usize,
}

impl Pages {
    pub fn new(map: Map, poisons: bool) -> Self {
        Self {
            map,
            growth: Growth::new(map.range()),
            used: Bits::default(),
            idle: Bits::default(),
            used_pages: 0,
            idle_pages: 0,
            peak_pages: 0,
            committed: map.range().start,
            block_search: 0,
            run_searches: [0; _],
            quarantine: poisons.then(Quarantine::default),
        }
    }

    /// The most memory that the heap has had at once.
    pub fn peak_bytes(&self) -> usize {
        self.peak_pages * PAGE
    }

    /// The memory that the heap has now.
    pub fn resident_bytes(&self) -> usize {
        (self.used_pages + self.idle_pages) * PAGE
    }

    fn page_count(&self) -> usize {
        self.map.range().len() / PAGE
    }

    fn addresses(&self, pages: Range<usize>) -> Range<usize> {
        let start = self.map.range().start;
        start + pages.start * PAGE..start + pages.end * PAGE
    }

    /// The address of a block, whose contents are anything.
    pub fn take_block(&mut self, kind: Kind) -> Option<usize> {
        let pages = self.find_free(self.block_search, BLOCK_PAGES, BLOCK_PAGES)?;
        self.commit(pages.clone())?;
        self.block_search = pages.end;
        let block = self.take(pages, kind).start;
        // SAFETY: it has just been taken.
        unsafe { self.growth.touch(block) };
        Some(block)
    }

    /// Zeroed pages with room for this many bytes.
    pub fn take_run(&mut self, bytes: usize, kind: Kind) -> Option<Range<usize>> {
        let count = bytes.div_ceil(PAGE);
        let class = count.ilog2() as usize;
        let pages = self.find_free(self.run_searches[class], count, 1).or_else(|| self.find_free(0, count, 1))?;
        self.commit(pages.clone())?;
        self.run_searches[class] = pages.end;
        let mut rest = pages.clone();
        while let Some(idle) = self.idle.first_run(rest.clone()) {
            rest.start = idle.end;
            // SAFETY: the pages are free.
            unsafe { object::fill(self.addresses(idle), 0) };
        }
        Some(self.take(pages, kind))
    }

    fn commit(&mut self, pages: Range<usize>) -> Option<()> {
        let end = self.addresses(pages).end.next_multiple_of(CHUNK);
        if end > self.committed {
            self.committed = self.map.commit(self.committed..end).then_some(end)?;
        }
        Some(())
    }

    fn find_free(&self, mut from: usize, count: usize, alignment: usize) -> Option<Range<usize>> {
        loop {
            let start = self.used.find(from..self.page_count(), false).next_multiple_of(alignment);
            if start + count > self.page_count() {
                return None;
            }
            from = self.used.find(start..start + count, true);
            if from == start + count {
                return Some(start..from);
            }
        }
    }

    fn take(&mut self, pages: Range<usize>, kind: Kind) -> Range<usize> {
        self.used_pages += self.used.set(pages.clone(), true);
        self.idle_pages -= self.idle.set(pages.clone(), false);
        self.peak_pages = self.peak_pages.max(self.resident_bytes() / PAGE);
        let addresses = self.addresses(pages);
        self.map.set_kind(addresses.clone(), kind);
        addresses
    }

    /// Frees a block if no object is recorded in it, and tells whether it stays. Under stress, it poisons all of the
    /// block but those objects.
    pub fn sweep_block(&mut self, block: usize) -> bool {
        if self.quarantine.is_some() {
            let mut dead = self.map.used_part(block);
            for live in self.map.objects_in(block).map(object::Object::extent).chain(Some(dead.end..dead.end)) {
                // SAFETY: no recorded object lies there, and the collection has recorded all that live.
                unsafe { object::fill(dead.start..live.start, POISON) };
                dead.start = live.end;
            }
        }
        let stays = self.map.block(block).live_bytes.get() != 0;
        if !stays {
            self.map.reset_top(block);
            self.free(block_around(block));
        }
        stays
    }

    /// # Safety
    /// The run came from [`Self::take_run`], and its object is dead.
    pub unsafe fn free_run(&mut self, run: Range<usize>) {
        if self.quarantine.is_some() {
            // SAFETY: the caller's promise.
            unsafe { object::fill(run.clone(), POISON) };
        }
        self.free(run);
    }

    fn free(&mut self, run: Range<usize>) {
        self.map.set_kind(run.clone(), Kind::Free);
        match &mut self.quarantine {
            Some(quarantine) => {
                quarantine.bytes += run.len();
                quarantine.runs.push_back(run);
            }
            None => self.make_idle(run),
        }
    }

    fn make_idle(&mut self, run: Range<usize>) {
        let first = (run.start - self.map.range().start) / PAGE;
        let pages = first..first + run.len() / PAGE;
        self.used_pages -= self.used.set(pages.clone(), false);
        self.idle_pages += self.idle.set(pages, true);
        self.block_search = self.block_search.min(first - first % BLOCK_PAGES);
    }

    /// Ends a collection: gives back the memory of the idle pages, but for the lowest `spare_bytes` of them.
    pub fn trim(&mut self, spare_bytes: usize) {
        self.run_searches.fill(0);
        while let Some(quarantine) = self.quarantine.as_mut().filter(|quarantine| quarantine.bytes > QUARANTINE_BYTES)
            && let Some(run) = quarantine.runs.pop_front()
        {
            quarantine.bytes -= run.len();
            self.make_idle(run);
        }
        let mut spare = spare_bytes / PAGE;
        // The margin keeps a steady program from releasing a little, and faulting it in again, at every collection.
        if self.idle_pages <= spare + spare / 4 {
            return;
        }
        let mut rest = 0..self.page_count();
        while let Some(mut run) = self.idle.first_run(rest.clone()) {
            rest.start = run.end;
            let spared = spare.min(run.len());
            spare -= spared;
            run.start += spared;
            // SAFETY: idle pages are free.
            if !run.is_empty() && unsafe { platform::release(self.addresses(run.clone())) } {
                self.idle_pages -= self.idle.set(run, false);
            }
        }
    }
}
