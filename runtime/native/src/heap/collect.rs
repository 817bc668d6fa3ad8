//! One collection, from the roots to the memory given back.

use alloc::vec::Vec;
use core::mem;

use super::map::Kind;
use super::object::{BORROWED, KEPT, Object, UNLOGGED};
use super::roots::{RootScan, Roots};
use super::tracer::{Outcome, Tracer};
use super::{Failure, Heap, Mutator};
use crate::platform;

/// Scanning a frame takes about as long as copying this many bytes.
const WORK_PER_FRAME: usize = 16;
/// Looking through this many bytes for roots takes about as long as copying one.
const SCANNED_BYTES_PER_WORK: usize = 4;

impl Heap {
    /// `wanted_bytes` is the size of the large object that is waiting for this collection, if one is.
    pub(super) fn collect(
        &mut self,
        mutator: &mut Mutator,
        scan: RootScan,
        is_full: bool,
        wanted_bytes: usize,
    ) -> Result<(), Failure> {
        mutator.hand_over_objects(&mut self.nursery);
        mutator.set_region(0..0);
        if self.settings.stats {
            self.object_count(mutator);
        }
        let started = platform::monotonic_time();
        let mut roots = Roots::new(self.map, is_full, self.settings.verify);
        scan(&mut roots);
        mutator.scan(&mut roots);
        mutator.borrowers.scan(&mut roots, &mutator.remembered, is_full);
        self.raw.scan(&mut roots);
        self.anchors.scan(&mut roots);
        if self.settings.verify {
            self.verify("before", &roots.handles, &mutator.remembered)?;
        }

        let pinned = self.find_objects(&mut roots.addresses);
        let borrowed = self.find_objects(&mut roots.borrowed);
        let work = roots.frame_count * WORK_PER_FRAME
            + roots.scanned_bytes / SCANNED_BYTES_PER_WORK
            + mutator.remembered.iter().map(|object| object.cards().len() / 16).sum::<usize>();
        self.nursery.begin_collection(&self.map);
        let outcome = if is_full {
            self.old.begin_full_collection(&self.map, self.settings.stress);
            self.trace::<true>(&roots, &pinned, &borrowed, &mut mutator.remembered)
        } else {
            self.trace::<false>(&roots, &pinned, &borrowed, &mut mutator.remembered)
        };
        self.sweep(&pinned, &borrowed, is_full);
        mutator.borrowers.sweep(&self.map, is_full);
        for slot in &outcome.old_to_young {
            mutator.remember_at(slot.address(), size_of::<usize>());
        }
        self.plan_next(is_full, work, outcome.moved_bytes, wanted_bytes);
        self.frame_count = roots.frame_count;

        if self.settings.verify {
            self.verify("after", &roots.handles, &mutator.remembered)?;
        }
        self.count(&outcome, pinned.len(), is_full);
        let pauses = if is_full { &mut self.statistics.full } else { &mut self.statistics.minor };
        pauses.add(platform::monotonic_time() - started);
        Ok(())
    }

    /// The objects that these addresses lie in, each once and in ascending order.
    fn find_objects(&self, addresses: &mut [usize]) -> Vec<Object> {
        if addresses.is_empty() {
            return Vec::new();
        }
        addresses.sort_unstable();
        let mut objects: Vec<Object> =
            addresses.iter().copied().filter_map(self.nursery.object_finder(self.map)).collect();
        objects.dedup();
        objects
    }

    fn trace<const FULL: bool>(
        &mut self,
        roots: &Roots,
        pinned: &[Object],
        borrowed: &[Object],
        remembered: &mut Vec<Object>,
    ) -> Outcome {
        let survivor_limit = self.pacer.survivor_limit();
        let mut tracer =
            Tracer::<FULL>::new(self.map, &mut self.pages, &mut self.nursery, &mut self.old, borrowed, survivor_limit);
        tracer.pin(pinned);
        // What old objects hold goes first, so that it is promoted and they need not be remembered again.
        for object in remembered.drain(..) {
            object.add_flags(UNLOGGED);
            if FULL {
                object.cards().iter().for_each(|card| card.set(0));
            } else {
                tracer.trace_remembered(object);
            }
        }
        tracer.trace_kept();
        roots.handles.iter().for_each(|&slot| tracer.trace_root(slot));
        tracer.trace_kept();
        tracer.finish(&roots.weak)
    }

    fn sweep(&mut self, pinned: &[Object], borrowed: &[Object], is_full: bool) {
        for object in pinned.iter().chain(borrowed) {
            // The large ones need their flag a little longer.
            let is_large = matches!(self.map.kind(object.start()), Kind::OldLarge | Kind::YoungLarge);
            object.remove_flags(if is_large { BORROWED } else { BORROWED | KEPT });
        }
        self.large.sweep(&self.map, &mut self.pages, is_full);
        // Under stress a poisoned place is not reused while its block lives.
        let reuses_holes = !self.settings.stress;
        self.surviving_young_bytes = self.nursery.sweep(&self.map, &mut self.pages, &mut self.old, reuses_holes);
        self.old.sweep(&self.map, &mut self.pages, is_full, reuses_holes);
    }

    fn plan_next(&mut self, is_full: bool, root_work: usize, moved_bytes: usize, wanted_bytes: usize) {
        if is_full {
            self.pacer.after_full_collection(self.held_bytes());
        } else {
            self.pacer.after_minor_collection(root_work + moved_bytes, moved_bytes);
        }
        self.allocated_bytes = 0;
        let burst_bytes = mem::take(&mut self.allocated_large_bytes).max(wanted_bytes) + moved_bytes;
        self.pages.trim(self.pacer.spare_bytes(self.held_bytes(), burst_bytes));
        // The next minor collection would probably promote as much as this one.
        let expected_growth = if is_full { 0 } else { moved_bytes };
        self.is_full_due = self.held_bytes() + expected_growth > self.pacer.full_threshold();
    }

    fn count(&mut self, outcome: &Outcome, pinned_objects: usize, is_full: bool) {
        let statistics = &mut self.statistics;
        let untouched_objects = if is_full { 0 } else { statistics.old_objects };
        statistics.old_objects = untouched_objects + outcome.live_objects - outcome.young_objects;
        statistics.young_objects = outcome.young_objects;
        statistics.moved_objects += outcome.moved_objects;
        statistics.moved_bytes += outcome.moved_bytes;
        statistics.pinned_objects += pinned_objects;
    }
}
