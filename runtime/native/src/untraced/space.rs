//! The pages that all threads take cells and regions from. A block holds cells of one size, and a free cell has no header.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ops::Range;
use core::sync::atomic::Ordering::{Relaxed, Release};

use larva_abi::cell::{CLASSES, GRAIN, MAX_INLINE_BYTES};

use super::{BEFORE_PAYLOAD, FIRST_CELL, MAP, cell_size, count, map, size_word};
use crate::heap::map::{BLOCK, Kind, PAGE, block_around};
use crate::heap::pages::Pages;
use crate::heap::{self, Finalizer, Object};
use crate::platform::{self, valgrind};
use crate::settings::Settings;

const MAX_SMALL_BYTES: usize = 8 << 10;
/// The least growth between two collections of cycles.
const MIN_HEADROOM: usize = 8 << 20;
/// Under stress, one comes after an allocation for each so many cells that the last has looked at.
const STRESS_CELLS: usize = 256;

/// The class of a small cell and its size. Past those of compiled code there are four to each doubling.
#[inline]
pub fn class_of(bytes: usize) -> Option<(usize, usize)> {
    const INLINE: usize = MAX_INLINE_BYTES as usize;
    if bytes <= INLINE {
        return Some((bytes / GRAIN as usize, bytes));
    }
    let power = (bytes - 1).ilog2();
    let (quarters, doublings) = (bytes.div_ceil(1 << (power - 2)), (power - INLINE.ilog2()) as usize);
    (bytes <= MAX_SMALL_BYTES)
        .then(|| (INLINE / GRAIN as usize + 4 * doublings + quarters - 4, quarters << (power - 2)))
}

#[derive(Debug, PartialEq, Eq)]
pub enum Shortage {
    CollectionDue,
    OutOfMemory,
}

pub struct Space {
    settings: Settings,
    pages: Option<Pages>,
    limit: usize,
    held_bytes: usize,
    threshold: usize,
    stress_credit: usize,
    blocks: Vec<usize>,
    /// The pages of each large cell, by their start.
    large: BTreeMap<usize, usize>,
    /// For each class, lists of free cells that no thread has taken.
    lists: [Vec<u64>; CLASSES],
    pub finalizers: BTreeMap<usize, Finalizer>,
    pub collections: usize,
    pub has_checked_cells: bool,
}

impl Space {
    pub fn new(settings: Settings) -> Self {
        let (blocks, large, finalizers) = Default::default();
        Self {
            settings,
            pages: None,
            limit: usize::MAX,
            held_bytes: 0,
            threshold: MIN_HEADROOM,
            stress_credit: 0,
            blocks,
            large,
            lists: [const { Vec::new() }; _],
            finalizers,
            collections: 0,
            has_checked_cells: false,
        }
    }

    fn pages(&mut self) -> Option<&mut Pages> {
        if self.pages.is_none() {
            let (limit, map) = heap::reserve(self.settings, platform::address_space_limit() / 2)?;
            crate::chores::enable();
            MAP.store(Box::into_raw(Box::new(map)), Release);
            (self.limit, self.pages) = (limit, Some(Pages::new(map, self.settings.stress)));
        }
        self.pages.as_mut()
    }

    /// A block of any contents or, for any other size, zeroed pages.
    pub fn take(&mut self, bytes: usize, kind: Kind) -> Option<Range<usize>> {
        self.pages()?;
        let pages = self.pages.as_mut().filter(|_| self.held_bytes + bytes <= self.limit)?;
        let taken = valgrind::unreported(|| match kind {
            Kind::Cells | Kind::Region if bytes == BLOCK => pages.take_block(kind).map(block_around),
            _ => pages.take_run(bytes, kind),
        })?;
        valgrind::allow(taken.clone());
        self.held_bytes += taken.len();
        Some(taken)
    }

    /// # Safety
    /// They came from [`Self::take`], and nothing in them lives.
    pub unsafe fn give_back(&mut self, run: Range<usize>) {
        self.held_bytes -= run.len();
        if let Some(pages) = &mut self.pages {
            // SAFETY: the caller's promise.
            valgrind::unreported(|| unsafe { pages.free_run(run) });
            pages.trim(self.held_bytes.max(MIN_HEADROOM));
        }
    }

    pub fn is_stress_due(&mut self) -> bool {
        self.stress_credit = self.stress_credit.saturating_sub(1);
        self.settings.stress && self.stress_credit == 0
    }

    fn grow(&mut self, bytes: usize, kind: Kind, has_collected: bool) -> Result<Range<usize>, Shortage> {
        if !has_collected && self.held_bytes + bytes > self.threshold {
            return Err(Shortage::CollectionDue);
        }
        self.take(bytes, kind).ok_or(if has_collected { Shortage::OutOfMemory } else { Shortage::CollectionDue })
    }

    /// The first of some free cells.
    pub(super) fn take_list(&mut self, class: usize, size: usize, has_collected: bool) -> Result<u64, Shortage> {
        if let Some(list) = self.lists[class].pop() {
            return Ok(list);
        }
        let block = self.grow(BLOCK, Kind::Cells, has_collected)?.start;
        size_word(block).set(size);
        self.blocks.push(block);
        cells_in(block).for_each(|cell| cell.set_header(0));
        Ok(link_free_cells(block))
    }

    pub(super) fn take_large(&mut self, bytes: usize, has_collected: bool) -> Result<Object, Shortage> {
        let run = self.grow(bytes.next_multiple_of(PAGE), Kind::LargeCell, has_collected)?;
        let cell = first_cell(run.start);
        map().inspect(|map| map.set_owner(run.clone(), cell));
        self.large.insert(run.start, run.end);
        Ok(cell)
    }

    pub(super) fn free_large(&mut self, cell: Object) {
        if let Some((start, end)) = self.large.remove_entry(&(cell.handle() - BEFORE_PAYLOAD)) {
            // SAFETY: the cell is dead.
            unsafe { self.give_back(start..end) };
        }
    }

    /// Those that live.
    pub fn cells(&self) -> impl Iterator<Item = Object> + Clone {
        let small = self.blocks.iter().flat_map(|&block| cells_in(block));
        small.chain(self.large.keys().map(|&start| first_cell(start))).filter(|cell| cell.header() != 0)
    }

    /// Finds every free cell anew, and frees the blocks that have no other. All threads have dropped their lists.
    pub(super) fn sweep(&mut self) {
        self.lists.iter_mut().for_each(Vec::clear);
        self.stress_credit = 1;
        for block in core::mem::take(&mut self.blocks) {
            self.stress_credit += BLOCK / cell_size(block) / STRESS_CELLS + 1;
            if cells_in(block).all(|cell| cell.header() == 0) {
                // SAFETY: nothing in it lives.
                unsafe { self.give_back(block_around(block)) };
                continue;
            }
            self.blocks.push(block);
            let (class, _) = class_of(cell_size(block)).expect("its cells are small");
            self.lists[class].extend(Some(link_free_cells(block)).filter(|&list| list != 0));
        }
        self.threshold = self.held_bytes + self.held_bytes.max(MIN_HEADROOM);
        self.collections += 1;
    }

    /// The most memory that it has had, and what it has now.
    pub fn resident_bytes(&self) -> (usize, usize) {
        self.pages.as_ref().map_or((0, 0), |pages| (pages.peak_bytes(), pages.resident_bytes()))
    }
}

fn first_cell(start: usize) -> Object {
    // SAFETY: it is given only the start of a cell.
    unsafe { Object::new(start + BEFORE_PAYLOAD) }
}

fn cells_in(block: usize) -> impl DoubleEndedIterator<Item = Object> + Clone {
    let size = cell_size(block);
    (0..(BLOCK - FIRST_CELL) / size).map(move |index| first_cell(block + FIRST_CELL + index * size))
}

fn link_free_cells(block: usize) -> u64 {
    let link = |next, cell: Object| {
        count(cell).store(next, Relaxed);
        cell.handle() as u64
    };
    cells_in(block).rev().filter(|cell| cell.header() == 0).fold(0, link)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_rise_with_their_sizes_and_waste_at_most_a_fifth() {
        let mut last = class_of(32).unwrap();
        for bytes in (32..=MAX_SMALL_BYTES).step_by(GRAIN as usize) {
            let (class, size) = class_of(bytes).unwrap();
            assert!(size >= bytes && size - bytes <= size / 5 && class_of(size) == Some((class, size)), "{bytes}");
            assert_eq!(class, last.0 + usize::from(size != last.1));
            last = (class, size);
        }
        assert_eq!((last.0, class_of(MAX_SMALL_BYTES + 16)), (CLASSES - 1, None));
    }
}
