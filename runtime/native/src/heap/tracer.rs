//! Finds the live objects, copying or marking each, with work lists and no recursion.
//!
//! Copying is depth first, so a parent ends up next to its first child. A young object is promoted if it has survived
//! before or if an old object holds it, since that keeps it alive until the next full collection anyway.

use alloc::vec::Vec;
use core::ops::Range;

use super::map::{Kind, Map, block_around};
use super::nursery::Nursery;
use super::object::{AGED, BORROWED, FORWARDED, KEPT, Object, Shape, Slot, UNLOGGED, holds_borrows};
use super::old::OldSpace;
use super::pages::Pages;
use crate::platform::prefetch;

/// A large object is scanned this many elements at a time, so that the work lists stay short.
const ELEMENTS_PER_STEP: usize = 64;
/// Clean cards are skipped this many at a time.
const CARDS_PER_STEP: usize = 64;

/// A slot whose object may have to move. The lowest bit says that the slot is in an old object.
#[derive(Clone, Copy)]
struct Edge(usize);

impl Edge {
    fn new(slot: Slot, is_from_old: bool) -> Self {
        Self(slot.address() | usize::from(is_from_old))
    }

    fn slot(self) -> Slot {
        // SAFETY: it was made from a slot, which is aligned.
        unsafe { Slot::new(self.0 & !1) }
    }

    fn is_from_old(self) -> bool {
        self.0 & 1 != 0
    }
}

#[derive(Default)]
pub struct Outcome {
    /// How many of the collected objects have survived, and how many of those are still young.
    pub live_objects: usize,
    pub young_objects: usize,
    pub moved_objects: usize,
    pub moved_bytes: usize,
    /// The slots of old objects that still hold young ones.
    pub old_to_young: Vec<Slot>,
}

/// `FULL` collects every object and leaves all survivors old. Otherwise old objects are taken to be alive.
pub struct Tracer<'a, const FULL: bool> {
    map: Map,
    pages: &'a mut Pages,
    nursery: &'a mut Nursery,
    old: &'a mut OldSpace,
    /// The objects that borrows in other objects point into, in ascending order. None of them moves.
    borrowed: &'a [Object],
    /// Once the young survivors take this much, the others are promoted.
    survivor_limit: usize,
    /// [`AGED`] until the limit is reached; then a mask that every header meets.
    promoting_flags: usize,
    edges: Vec<Edge>,
    marked: Vec<Object>,
    /// Large and pinned objects that are not scanned yet.
    kept: Vec<Object>,
    outcome: Outcome,
}

impl<'a, const FULL: bool> Tracer<'a, FULL> {
    pub fn new(
        map: Map,
        pages: &'a mut Pages,
        nursery: &'a mut Nursery,
        old: &'a mut OldSpace,
        borrowed: &'a [Object],
        survivor_limit: usize,
    ) -> Self {
        let (edges, marked, kept, outcome) = Default::default();
        Self { map, pages, nursery, old, borrowed, survivor_limit, promoting_flags: AGED, edges, marked, kept, outcome }
    }

    /// Keeps these objects where they are. It must come before anything is traced.
    pub fn pin(&mut self, objects: &[Object]) {
        self.borrowed.iter().for_each(|object| object.add_flags(BORROWED));
        // A block has one age, so an object that is due for promotion takes its pinned neighbours with it.
        for object in objects.iter().chain(self.borrowed) {
            if self.map.kind(object.start()) == Kind::Young && (FULL || object.has(AGED)) {
                self.map.set_kind(block_around(object.start()), Kind::Vacating);
            }
        }
        for &object in objects {
            match self.map.kind(object.start()) {
                Kind::Old => self.mark(object),
                Kind::OldLarge | Kind::YoungLarge => self.keep(object, FULL || object.has(AGED)),
                _ => self.keep_small(object),
            }
        }
    }

    /// Traces from an object of the remembered set: from its fields, and from the elements on its dirty cards.
    pub fn trace_remembered(&mut self, object: Object) {
        let cards = object.cards();
        if cards.is_empty() {
            return self.scan_in_steps(object, true);
        }
        self.visit_borrows(object, true);
        object.visit_fields(object.descriptor(), |slot| self.visit(slot, true));
        self.drain();
        let mut scanned = 0;
        for (step, cards) in cards.rchunks(CARDS_PER_STEP).enumerate() {
            if cards.iter().fold(0, |any, card| any | card.get()) == 0 {
                continue;
            }
            for (index, _) in cards.iter().rev().enumerate().filter(|(_, card)| card.replace(0) != 0) {
                let elements = object.elements_on_card(step * CARDS_PER_STEP + index);
                self.scan_elements(object, elements.start.max(scanned)..elements.end, true);
                scanned = elements.end;
            }
        }
    }

    pub fn trace_root(&mut self, slot: Slot) {
        self.visit(slot, false);
        self.drain();
    }

    /// Traces from the pinned objects, and from the large ones that have been reached.
    pub fn trace_kept(&mut self) {
        self.drain();
        while let Some(object) = self.kept.pop() {
            self.scan_in_steps(object, object.has(UNLOGGED));
        }
    }

    /// Updates or clears weak slots, once all tracing is done.
    pub fn finish(self, weak: &[Slot]) -> Outcome {
        for slot in weak {
            // SAFETY: a weak root holds a handle into the collected part of the heap, and nothing is freed yet.
            let object = unsafe { Object::new(slot.get()) };
            let is_marked = self.map.kind(object.start()) == Kind::Old && self.map.is_recorded(object.handle());
            let survivor = object.forwarded().or((is_marked || object.has(KEPT)).then_some(object));
            slot.set(survivor.map_or(0, Object::handle));
        }
        self.outcome
    }

    #[inline(never)]
    fn scan_in_steps(&mut self, object: Object, is_old: bool) {
        let descriptor = object.descriptor();
        self.visit_borrows(object, is_old);
        object.visit_fields(descriptor, |slot| self.visit(slot, is_old));
        self.drain();
        if descriptor.element_handles != 0 {
            let length = object.length();
            for first in (0..length).step_by(ELEMENTS_PER_STEP) {
                self.scan_elements(object, first..length.min(first + ELEMENTS_PER_STEP), is_old);
            }
        }
    }

    fn scan_elements(&mut self, object: Object, elements: Range<usize>, is_old: bool) {
        self.visit_elements(object, elements, is_old);
        self.drain();
    }

    #[inline(never)]
    fn visit_elements(&mut self, object: Object, elements: Range<usize>, is_old: bool) {
        object.visit_elements(object.descriptor(), elements, |slot| self.visit(slot, is_old));
    }

    #[inline(always)]
    fn scan_small(&mut self, object: Object, shape: Shape, is_old: bool) {
        if shape.needs_descriptor {
            return self.scan_by_descriptor(object, is_old);
        }
        object.visit_by_shape(shape, |slot| self.visit(slot, is_old));
    }

    #[inline(never)]
    fn scan_by_descriptor(&mut self, object: Object, is_old: bool) {
        self.visit_borrows(object, is_old);
        self.visit_elements(object, 0..object.length(), is_old);
        object.visit_fields(object.descriptor(), |slot| self.visit(slot, is_old));
    }

    #[inline(always)]
    fn visit_borrows(&mut self, holder: Object, is_old: bool) {
        if holds_borrows(holder.descriptor()) {
            holder.visit_borrows(&mut |slot| self.follow_borrow(Edge::new(slot, is_old)));
        }
    }

    fn follow_borrow(&mut self, edge: Edge) {
        let address = edge.slot().get();
        let before = &self.borrowed[..self.borrowed.partition_point(|object| object.start() <= address)];
        match before.last().filter(|object| object.extent().contains(&address)) {
            Some(&object) if self.map.kind(object.start()) == Kind::Old => self.mark(object),
            Some(&object) => self.reach_in_place(object, edge),
            None => {}
        }
    }

    /// Queues what a slot needs. It decides by address, so the object is not touched before its prefetch has had time.
    #[inline(always)]
    fn visit(&mut self, slot: Slot, is_from_old: bool) {
        let handle = slot.get();
        let kind = self.map.kind(handle);
        // SAFETY: it is used only if it points into the heap, and such a word in a slot is a handle.
        let object = unsafe { Object::new(handle) };
        if kind >= Kind::Young {
            prefetch(object.start());
            self.edges.push(Edge::new(slot, is_from_old));
        } else if FULL && kind == Kind::Old {
            self.mark(object);
        } else if kind == Kind::YoungLarge || (FULL && kind == Kind::OldLarge) {
            self.reach_in_place(object, Edge::new(slot, is_from_old));
        }
    }

    #[inline(always)]
    fn mark(&mut self, object: Object) {
        if self.map.record(object) {
            prefetch(object.start());
            self.marked.push(object);
        }
    }

    /// Follows an edge to a large, pinned or borrowed object.
    #[cold]
    fn reach_in_place(&mut self, object: Object, edge: Edge) {
        if !object.has(KEPT) {
            match self.map.kind(object.start()) {
                Kind::OldLarge | Kind::YoungLarge => self.keep(object, FULL || edge.is_from_old() || object.has(AGED)),
                _ => self.keep_small(object),
            }
        }
        if edge.is_from_old() && !object.has(UNLOGGED) {
            self.outcome.old_to_young.push(edge.slot());
        }
    }

    /// It gets the age of its block.
    fn keep_small(&mut self, object: Object) {
        self.map.record(object);
        self.map.occupy(object.extent());
        self.keep(object, self.map.kind(object.start()) == Kind::Vacating);
    }

    fn keep(&mut self, object: Object, becomes_old: bool) {
        object.remove_flags(AGED);
        object.add_flags(KEPT | if becomes_old { UNLOGGED } else { AGED });
        self.outcome.live_objects += 1;
        self.outcome.young_objects += usize::from(!becomes_old);
        self.kept.push(object);
    }

    #[inline(never)]
    fn drain(&mut self) {
        let mut shape = Shape::default();
        loop {
            while let Some(edge) = self.edges.pop() {
                self.follow(edge, &mut shape);
            }
            if !FULL || self.marked.is_empty() {
                return;
            }
            while let Some(object) = self.marked.pop() {
                shape.update(object);
                self.map.occupy(object.start()..object.start() + shape.bytes);
                self.outcome.live_objects += 1;
                self.scan_small(object, shape, true);
            }
        }
    }

    #[inline(always)]
    fn follow(&mut self, edge: Edge, shape: &mut Shape) {
        // SAFETY: `visit` has found a handle to a small object there, and queues no slot twice at a time.
        let object = unsafe { Object::new(edge.slot().get()) };
        if object.has(FORWARDED | KEPT | BORROWED) {
            let Some(copy) = object.forwarded() else { return self.reach_in_place(object, edge) };
            edge.slot().set(copy.handle());
            if !FULL && edge.is_from_old() && self.map.kind(copy.handle()) == Kind::Survivors {
                self.outcome.old_to_young.push(edge.slot());
            }
            return;
        }
        shape.update(object);
        let bytes = shape.bytes;
        let becomes_old = FULL || edge.is_from_old() || object.has(self.promoting_flags);
        let (start, flags) =
            if becomes_old { (self.old_room(bytes), UNLOGGED) } else { (self.young_room(bytes), AGED) };
        // SAFETY: that much room has just been allocated.
        let copy = unsafe { object.move_to(start, bytes, flags) };
        edge.slot().set(copy.handle());
        self.map.record(copy);
        self.outcome.live_objects += 1;
        self.outcome.moved_objects += 1;
        self.outcome.moved_bytes += bytes;
        self.scan_small(copy, *shape, becomes_old);
    }

    #[inline(always)]
    fn old_room(&mut self, bytes: usize) -> usize {
        self.old.buffer.bump(bytes).unwrap_or_else(|| self.old.allocate(&self.map, self.pages, bytes))
    }

    #[inline(always)]
    fn young_room(&mut self, bytes: usize) -> usize {
        self.outcome.young_objects += 1;
        self.nursery.survivors.bump(bytes).unwrap_or_else(|| {
            if self.nursery.survivor_bytes() >= self.survivor_limit {
                self.promoting_flags = usize::MAX;
            }
            self.nursery.allocate_survivor(&self.map, self.pages, bytes)
        })
    }
}
