//! The generational, moving collector.
//!
//! Between collections:
//! - the [kind](map::Kind) of a page gives the age of every object on it;
//! - an old object holds a young one only if it is in a thread's remembered set and, for an element of a large object,
//!   on a dirty card. A borrow into a young one needs only the first;
//! - every handle in every object that can still be found, dead or alive, is valid. So a stale word in a conservative
//!   frame may keep garbage, but never leads outside an object.

mod anchors;
mod bits;
mod borrowers;
mod collect;
mod growth;
mod large;
pub mod map;
mod mortals;
mod mutator;
mod nursery;
pub mod object;
mod old;
mod pacer;
pub mod pages;
mod pool;
mod raw;
mod regions;
mod roots;
mod sizer;
mod statistics;
#[cfg(test)]
pub mod tests;
mod tracer;
mod tracing;
mod verify;
mod work;

use alloc::string::String;
use core::iter;

use larva_abi::descriptor::Descriptor;

use self::anchors::Anchors;
use self::large::{LargeSpace, MAX_SMALL_BYTES};
use self::map::{CHUNK, Map};
pub use self::mortals::{Finalizer, Mortal};
pub use self::mutator::{Mutator, Pins};
use self::nursery::Nursery;
pub use self::object::{Object, Slot};
use self::old::OldSpace;
use self::pacer::Pacer;
use self::pages::Pages;
use self::raw::RawSpace;
pub use self::roots::{RootScan, Roots};
use self::statistics::Statistics;
use crate::platform;
use crate::settings::Settings;

/// The most address space that is asked for.
const MAX_RESERVATION: u64 = 1 << 42;
/// How many regions a thread takes ahead while others allocate too.
const SPARE_REGIONS: usize = 7;
/// Under stress, every collection with this number, or a multiple, is full.
const STRESS_FULL_PERIOD: usize = 8;
/// Under stress, each frame past this depth lets a byte be allocated between collections. Otherwise a recursion that
/// allocates would take hours to overflow its stack.
const STRESS_DEPTH: usize = 10_000;

#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    OutOfMemory,
    /// What the verifier has found.
    Corrupt(String),
    /// It takes a collection, and other threads have not been stopped. Nothing is lost by asking again.
    OthersRun,
}

/// The most that live objects may take, and a range for them of at most `address_space` bytes.
pub fn reserve(settings: Settings, address_space: usize) -> Option<(usize, Map)> {
    let limit = settings.heap_limit.unwrap_or_else(|| platform::physical_memory() / 8 * 7);
    // The rest is for copies, for the nursery and for the gaps between large objects.
    let wanted = limit.saturating_mul(2).saturating_add(1 << 30).min(address_space);
    let wanted = (wanted as u64).min(MAX_RESERVATION) as usize;
    let sizes = iter::successors(Some(wanted), |bytes| Some(bytes / 4 * 3));
    let map = sizes.take_while(|&bytes| bytes >= CHUNK).find_map(Map::reserve)?;
    // The first pages stay small, so a small program does too. Stress touches only a little of each block.
    if !settings.stress {
        platform::prefer_huge_pages(map.range().start + CHUNK..map.range().end);
    }
    Some((limit, map))
}

pub struct Heap {
    pub settings: Settings,
    map: Map,
    pages: Pages,
    nursery: Nursery,
    old: OldSpace,
    large: LargeSpace,
    pub raw: RawSpace,
    pub anchors: Anchors,
    pacer: Pacer,
    statistics: Statistics,
    /// Handed out since the last collection: in all, and for large objects.
    allocated_bytes: usize,
    allocated_large_bytes: usize,
    /// As the last collection found them.
    surviving_young_bytes: usize,
    frame_count: usize,
    is_full_due: bool,
    /// Whether a collection has to wait until other threads are stopped.
    pub do_others_run: bool,
    /// How many threads allocated before the last collection. Each has a nursery's worth until the next.
    allocator_count: usize,
    /// The work of the verifier's last walk that has not been paid off.
    verifier_debt: usize,
}

impl Heap {
    /// # Safety
    /// It is only dropped afterwards, and none of its objects is used again.
    pub unsafe fn unmap(&mut self) {
        // SAFETY: the caller's promise.
        unsafe { self.map.unmap() }
    }

    /// Reserves at most `address_space` bytes, and touches none of them.
    pub fn new(settings: Settings, address_space: usize) -> Option<Self> {
        let (limit, map) = reserve(settings, address_space)?;
        Some(Self {
            settings,
            map,
            pages: Pages::new(map, settings.stress),
            nursery: Nursery::default(),
            old: OldSpace::default(),
            large: LargeSpace::default(),
            raw: RawSpace::default(),
            anchors: Anchors::default(),
            pacer: Pacer::new(limit.min(map.range().len() / 4 * 3), settings.nursery_bytes),
            statistics: Statistics::default(),
            allocated_bytes: 0,
            allocated_large_bytes: 0,
            surviving_young_bytes: 0,
            frame_count: 0,
            is_full_due: false,
            do_others_run: false,
            allocator_count: 1,
            verifier_debt: 0,
        })
    }

    pub fn new_mutator(&self) -> Mutator {
        Mutator::new(self.map)
    }

    /// Readies the other threads, which are stopped, for a collection by this one.
    pub fn gather<'m>(&mut self, mutator: &mut Mutator, others: impl Iterator<Item = &'m mut Mutator>) {
        let allocators = others.map(|other| usize::from(mutator.relieve(other, &mut self.nursery))).sum::<usize>();
        self.allocator_count = if allocators == 0 { 1 } else { (allocators + 1).min(platform::cpu_count() as usize) };
    }

    /// Gives a thread a new region if its own lacks room for a small object, and sets its limit past that object.
    pub fn refill(&mut self, mutator: &mut Mutator, scan: RootScan, bytes: usize) -> Result<(), Failure> {
        if mutator.make_own_room(bytes) {
            return Ok(());
        }
        mutator.hand_over_objects(&mut self.nursery);
        self.make_room(mutator, scan, 0)?;
        let mut region =
            self.take_or_collect(mutator, scan, |heap| heap.nursery.take_region(&heap.map, &mut heap.pages, bytes))?;
        if self.settings.stress {
            region.end = region.end.min(region.start + bytes.max(self.budget() - self.allocated_bytes));
        }
        self.allocated_bytes += region.len();
        mutator.set_region(region);
        mutator.extend_limit(bytes);
        while self.allocator_count > 1
            && mutator.spare_regions.len() < SPARE_REGIONS
            && self.allocated_bytes < self.budget()
            && let Some(spare) = self.nursery.take_region(&self.map, &mut self.pages, bytes)
        {
            self.allocated_bytes += spare.len();
            mutator.spare_regions.push(spare);
        }
        Ok(())
    }

    /// A new object of any size.
    pub fn allocate(
        &mut self,
        mutator: &mut Mutator,
        scan: RootScan,
        descriptor: &'static Descriptor,
        length: usize,
    ) -> Result<Object, Failure> {
        let bytes = object::checked_bytes(descriptor, length).filter(|&bytes| bytes <= self.pacer.limit);
        let bytes = bytes.ok_or(Failure::OutOfMemory)?;
        if bytes <= MAX_SMALL_BYTES {
            self.refill(mutator, scan, bytes)?;
            return mutator.try_allocate(descriptor, length).ok_or(Failure::OutOfMemory);
        }
        self.make_room(mutator, scan, bytes)?;
        let object = self.take_or_collect(mutator, scan, |heap| {
            heap.large.allocate(&heap.map, &mut heap.pages, descriptor, length, bytes)
        })?;
        self.allocated_bytes += bytes;
        self.allocated_large_bytes += bytes;
        self.statistics.allocated_objects += 1;
        self.statistics.young_objects += 1;
        Ok(mutator.note_new(object))
    }

    pub fn collect_fully(&mut self, mutator: &mut Mutator, scan: RootScan) -> Result<(), Failure> {
        self.pacer.forget_bursts();
        self.allocated_large_bytes = 0;
        self.collect(mutator, scan, true, 0)
    }

    /// How much may be allocated between two collections.
    fn budget(&self) -> usize {
        if self.settings.stress {
            self.frame_count.saturating_sub(STRESS_DEPTH)
        } else {
            self.pacer.nursery_bytes * self.allocator_count
        }
    }

    /// What the limit applies to: everything but the small objects allocated since the last collection.
    fn held_bytes(&self) -> usize {
        self.old.held_bytes + self.large.held_bytes + self.surviving_young_bytes
    }

    /// Collects if the budget is spent, or if a large object of this size would pass it or the limit.
    fn make_room(&mut self, mutator: &mut Mutator, scan: RootScan, large_bytes: usize) -> Result<(), Failure> {
        let fits = |heap: &Self| heap.held_bytes() + large_bytes <= heap.pacer.limit;
        if self.allocated_bytes + large_bytes >= self.budget() || !fits(self) {
            let is_stress_full =
                self.settings.stress && (self.collection_count() + 1).is_multiple_of(STRESS_FULL_PERIOD);
            self.collect(mutator, scan, self.is_full_due || is_stress_full, large_bytes)?;
        }
        // The first full collection finds out which blocks are sparse, and the second empties them.
        for _ in 0..2 {
            if !fits(self) {
                self.collect(mutator, scan, true, large_bytes)?;
            }
        }
        if fits(self) { Ok(()) } else { Err(Failure::OutOfMemory) }
    }

    /// Takes pages, after a full collection if the address space has none left.
    fn take_or_collect<T>(
        &mut self,
        mutator: &mut Mutator,
        scan: RootScan,
        take: impl Fn(&mut Self) -> Option<T>,
    ) -> Result<T, Failure> {
        if let Some(taken) = take(self) {
            return Ok(taken);
        }
        self.collect(mutator, scan, true, 0)?;
        take(self).ok_or(Failure::OutOfMemory)
    }

    pub fn merge_pins(&mut self, mutator: &mut Mutator) {
        mutator.hand_over_objects(&mut self.nursery);
        mutator.merge_pins(self.nursery.object_finder(self.map));
    }

    pub fn collection_count(&self) -> usize {
        self.statistics.minor.count + self.statistics.full.count
    }

    /// How many objects are not reclaimed yet.
    pub fn object_count(&mut self, mutator: &mut Mutator) -> usize {
        mutator.hand_over_objects(&mut self.nursery);
        let new_objects = self.nursery.count_new_objects();
        self.statistics.allocated_objects += new_objects;
        self.statistics.young_objects += new_objects;
        self.statistics.old_objects + self.statistics.young_objects
    }

    /// `None` unless statistics were asked for.
    pub fn statistics(&mut self, mutator: &mut Mutator) -> Option<Statistics> {
        self.settings.stats.then(|| {
            self.object_count(mutator);
            Statistics {
                raw_allocations: self.raw.allocations,
                raw_frees: self.raw.frees,
                peak_bytes: self.pages.peak_bytes(),
                resident_bytes: self.pages.resident_bytes(),
                nursery_bytes: self.pacer.nursery_bytes,
                ..self.statistics
            }
        })
    }
}
