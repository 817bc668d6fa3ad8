//! One trace of the heap: what its threads share, and how they start and end.

use alloc::vec::Vec;
use core::mem;

use super::map::{Kind, Map, block_around};
use super::nursery::Nursery;
use super::object::{AGED, BORROWED, KEPT, Object, Slot};
use super::old::OldSpace;
use super::pages::Pages;
use super::pool::Pool;
use super::tracer::Tracer;
use super::work::Work;
use crate::platform::{self, Lock};

#[derive(Default)]
pub struct Outcome {
    /// How many of the collected objects have survived, and how many of those are still young.
    pub live_objects: usize,
    pub young_objects: usize,
    pub moved_objects: usize,
    pub moved_bytes: usize,
    /// The live objects that other threads than the program's have found.
    pub helped_objects: usize,
    /// The slots of old objects that still hold young ones.
    pub old_to_young: Vec<Slot>,
}

impl Outcome {
    pub fn add(&mut self, mut other: Self) {
        self.live_objects += other.live_objects;
        self.young_objects += other.young_objects;
        self.moved_objects += other.moved_objects;
        self.moved_bytes += other.moved_bytes;
        self.helped_objects += other.helped_objects;
        self.old_to_young.append(&mut other.old_to_young);
    }
}

/// A thread comes here once for each block that it fills, and at its end.
pub struct Spaces<'a> {
    pub pages: &'a mut Pages,
    pub nursery: &'a mut Nursery,
    pub old: &'a mut OldSpace,
    pub outcome: Outcome,
}

pub struct Tracing<'a> {
    pub map: Map,
    /// The objects that borrows in other objects point into, in ascending order. None of them moves.
    pub borrowed: &'a [Object],
    /// Once the young survivors take this much, the others are promoted.
    pub survivor_limit: usize,
    /// Work is shared at every chance, so that a small heap meets the races of a large one.
    pub is_eager: bool,
    pub spaces: Lock<Spaces<'a>>,
    pub pool: Pool<Work<'a>>,
}

// SAFETY: of the map's tables, a thread writes plainly only those of the blocks that it alone copies into, and changes
// the rest atomically. The spaces are behind their lock.
unsafe impl Sync for Tracing<'_> {}

impl<'a> Tracing<'a> {
    /// What comes before the first run.
    pub fn prepare(&self, pinned: &[Object], is_full: bool) {
        self.borrowed.iter().for_each(|object| object.add_flags(BORROWED));
        // A block has one age, so an object that is due for promotion takes its pinned neighbours with it.
        for object in pinned.iter().chain(self.borrowed) {
            if self.map.kind(object.start()) == Kind::Young && (is_full || object.has(AGED)) {
                self.map.set_kind(block_around(object.start()), Kind::Vacating);
            }
        }
    }

    /// `FULL` collects every object and leaves all survivors old. Otherwise old objects are taken to be alive.
    /// With helpers, no slot may be among the roots twice.
    pub fn run<const FULL: bool>(&self, pinned: &[Object], work: Work<'a>, helpers: usize) -> Outcome {
        if helpers == 0 || platform::IS_WEBASSEMBLY {
            Tracer::<FULL, false>::new(self).lead(pinned, work);
        } else {
            platform::with_helpers(helpers, &|| Tracer::<FULL, true>::new(self).help(), |started| {
                while self.is_eager && started > 0 && !self.pool.is_hungry() {
                    platform::let_others_run();
                }
                Tracer::<FULL, true>::new(self).lead(pinned, work);
            });
        }
        mem::take(&mut self.spaces.lock().outcome)
    }

    /// What has become of an object in the collected part of the heap, if it has been reached.
    pub fn survivor(&self, object: Object) -> Option<Object> {
        let is_marked = self.map.kind(object.start()) == Kind::Old && self.map.is_recorded(object.handle());
        object.forwarded().or((is_marked || object.has(KEPT)).then_some(object))
    }

    /// Updates or clears weak slots, once all tracing is done.
    pub fn settle(&self, weak: &[Slot]) {
        for slot in weak {
            // SAFETY: a weak root holds a handle into the collected part of the heap, and nothing is freed yet.
            let survivor = self.survivor(unsafe { Object::new(slot.get()) });
            slot.set(survivor.map_or(0, Object::handle));
        }
    }
}
