//! One collection, from the roots to the memory given back.

use alloc::vec::Vec;
use core::mem;

use super::map::Kind;
use super::object::{BORROWED, KEPT, Object, Slot, UNLOGGED};
use super::pool::Pool;
use super::roots::{RootScan, Roots};
use super::tracing::{Outcome, Spaces, Tracing};
use super::work::Work;
use super::{Failure, Heap, Mortal, Mutator};
use crate::platform::{self, Lock};

/// Scanning a frame takes about as long as copying this many bytes.
const WORK_PER_FRAME: usize = 16;
/// Looking through this many bytes for roots takes about as long as copying one.
const SCANNED_BYTES_PER_WORK: usize = 4;
/// A helper takes some tens of microseconds to start, so there is one for each such amount that is expected to survive.
const BYTES_PER_HELPER: usize = 1 << 20;
/// Without `LARVA_GC_THREADS`. More threads would only wait for memory.
const MOST_THREADS: usize = 8;

impl Heap {
    /// `wanted_bytes` is the size of the large object that is waiting for this collection, if one is.
    pub(super) fn collect(
        &mut self,
        mutator: &mut Mutator,
        scan: RootScan,
        is_full: bool,
        wanted_bytes: usize,
    ) -> Result<(), Failure> {
        if self.do_others_run {
            return Err(Failure::OthersRun);
        }
        mutator.hand_over_objects(&mut self.nursery);
        mutator.give_up_regions();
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
        let held_before = self.held_bytes();
        self.nursery.begin_collection(&self.map);
        if is_full {
            self.old.begin_full_collection(&self.map, self.settings.stress);
        }
        let mut due = Vec::new();
        let outcome = self.trace(&mut roots, &pinned, &borrowed, mutator, &mut due, is_full);
        mutator.remembered.clear();
        self.sweep(&pinned, &borrowed, is_full);
        mutator.borrowers.sweep(&self.map, is_full);
        mutator.mortals.sweep(&self.map);
        for slot in &outcome.old_to_young {
            mutator.remember_at(slot.address(), size_of::<usize>());
        }
        if is_full {
            self.pacer.after_full_collection(held_before, self.held_bytes());
        } else {
            self.pacer.after_minor_collection(work + outcome.moved_bytes, outcome.moved_bytes);
        }
        self.plan_next(is_full, outcome.moved_bytes, wanted_bytes);
        self.frame_count = roots.frame_count;

        if self.settings.verify {
            self.verify("after", &roots.handles, &mutator.remembered)?;
        }
        mutator.due.extend(due);
        mutator.context.has_chores |= u64::from(!mutator.due.is_empty() || !mutator.retired.is_empty());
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

    fn helper_count(&self, is_full: bool) -> usize {
        let expected_bytes = if is_full { self.old.held_bytes } else { 0 } + self.pacer.last_moved_bytes;
        match (self.settings.threads, expected_bytes / BYTES_PER_HELPER) {
            (Some(threads), _) if self.settings.stress => threads - 1,
            (_, 0) => 0,
            (Some(threads), wanted) => wanted.min(threads - 1),
            (None, wanted) => wanted.min(MOST_THREADS.min(platform::cpu_count() as usize).saturating_sub(1)),
        }
    }

    fn trace(
        &mut self,
        roots: &mut Roots,
        pinned: &[Object],
        borrowed: &[Object],
        mutator: &mut Mutator,
        due: &mut Vec<Mortal>,
        is_full: bool,
    ) -> Outcome {
        let helpers = self.helper_count(is_full);
        let Mutator { remembered, mortals, retired, .. } = mutator;
        let (remembered, mortals, heap) = (&remembered[..], mortals.at_risk(is_full), self.map.range());
        let revived: Vec<Slot>;
        if helpers > 0 {
            roots.handles.sort_unstable_by_key(|slot| slot.address());
            roots.handles.dedup_by_key(|slot| slot.address());
        }
        let Self { pages, nursery, old, .. } = self;
        let tracing = Tracing {
            map: self.map,
            borrowed,
            survivor_limit: self.pacer.survivor_limit(),
            is_eager: self.settings.stress,
            spaces: Lock::new(Spaces { pages, nursery, old, outcome: Outcome::default() }),
            pool: Pool::new(),
        };
        let work = Work { roots: &roots.handles, ..Work::default() };
        tracing.prepare(pinned, is_full);
        let mut outcome = if is_full {
            for object in remembered {
                object.add_flags(UNLOGGED);
                object.cards().iter().for_each(|card| card.set(0));
            }
            tracing.run::<true>(pinned, work, helpers)
        } else {
            tracing.run::<false>(pinned, Work { remembered, ..work }, helpers)
        };
        let survivor =
            |it: &Mortal| if roots.is_collected(it.handle) { tracing.survivor(it.object()) } else { Some(it.object()) };
        // What a finalizer can reach lives on until that has run.
        due.extend(mortals.extract_if(.., |it| it.finalizer.is_some() && survivor(it).is_none()));
        if !due.is_empty() {
            // SAFETY: each is a handle, and the list is not touched until they have been followed.
            revived = due.iter_mut().map(|it| unsafe { Slot::new(&raw mut it.handle as usize) }).collect();
            let work = Work { roots: &revived, ..Work::default() };
            outcome.add(if is_full { tracing.run::<true>(&[], work, 0) } else { tracing.run::<false>(&[], work, 0) });
        }
        mortals.retain_mut(|mortal| {
            let Some(object) = survivor(mortal) else {
                mortal
                    .object()
                    .visit_owned(|slot| retired.extend(Some(slot.get()).filter(|it| *it != 0 && !heap.contains(it))));
                return false;
            };
            mortal.handle = object.handle();
            true
        });
        tracing.settle(&roots.weak);
        outcome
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

    fn plan_next(&mut self, is_full: bool, moved_bytes: usize, wanted_bytes: usize) {
        self.allocated_bytes = 0;
        let burst_bytes = mem::take(&mut self.allocated_large_bytes).max(wanted_bytes) + moved_bytes;
        self.pages.trim(
            self.pacer.spare_bytes(self.held_bytes(), burst_bytes)
                + (self.allocator_count - 1) * self.pacer.nursery_bytes,
        );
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
        statistics.helped_objects += outcome.helped_objects;
        statistics.pinned_objects += pinned_objects;
    }
}
