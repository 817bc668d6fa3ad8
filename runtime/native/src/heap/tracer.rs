//! Finds the live objects, copying or marking each, with work lists and no recursion.
//!
//! Copying is depth first, so a parent ends up next to its first child. A young object is promoted if it has survived
//! before or if an old object holds it, since that keeps it alive until the next full collection anyway.
//!
//! Where several threads trace, one atomic step makes an object a thread's own: it sets the mark, `KEPT` or the address of
//! a copy. Only that thread then reads and writes the object's slots.

use core::mem;
use core::ops::Range;

use super::map::{BLOCK, Kind, Map};
use super::object::{AGED, BORROWED, FORWARDED, KEPT, Object, Shape, Slot, UNLOGGED, holds_borrows};
use super::old::Promoter;
use super::regions::CopyBuffer;
use super::tracing::{Outcome, Tracing};
use super::work::{ELEMENTS_PER_STEP, Edge, Span, Work};
use crate::platform::prefetch;

/// Clean cards are skipped this many at a time.
const CARDS_PER_STEP: usize = 64;
/// A thread looks for an idle one once in so many steps, and shares no list shorter than that. Otherwise two threads
/// would pass a linked list to and fro at each node.
const SHARING_PERIOD: u32 = 256;
const LEAST_SHARED: usize = 6;
/// So many marked objects wait for their prefetch.
const PREFETCH_DEPTH: usize = 8;

/// One thread's part in a [`Tracing`]. `SHARED` says that there are others.
pub struct Tracer<'t, 'a, const FULL: bool, const SHARED: bool> {
    tracing: &'t Tracing<'a>,
    map: Map,
    work: Work<'a>,
    promoter: Promoter,
    survivors: CopyBuffer,
    /// [`AGED`] until the survivors' limit is reached; then a mask that every header meets.
    promoting_flags: usize,
    /// The last object that stays in place, and the live bytes that its block has not been told of.
    tally: (usize, usize),
    steps_to_sharing: u32,
    outcome: Outcome,
}

impl<'t, 'a, const FULL: bool, const SHARED: bool> Tracer<'t, 'a, FULL, SHARED> {
    pub fn new(tracing: &'t Tracing<'a>) -> Self {
        let (work, survivors, tally, outcome) = Default::default();
        let (map, promoter) = (tracing.map, tracing.spaces.lock().old.take_promoter());
        Self { tracing, map, work, promoter, survivors, promoting_flags: AGED, tally, steps_to_sharing: 1, outcome }
    }

    /// Keeps the pinned objects where they are, which must come before anything is traced, and does the work.
    pub fn lead(mut self, pinned: &[Object], work: Work<'a>) {
        self.work = work;
        for &object in pinned {
            match self.map.kind(object.start()) {
                Kind::Old => self.mark(object),
                _ => self.keep(object, false),
            }
        }
        self.finish_work();
        if SHARED {
            self.serve(true);
        }
        self.hand_in();
    }

    pub fn help(mut self) {
        self.serve(false);
        self.outcome.helped_objects = self.outcome.live_objects;
        self.hand_in();
    }

    fn serve(&mut self, mut was_busy: bool) {
        while let Some(work) = self.tracing.pool.take(mem::replace(&mut was_busy, true)) {
            self.work = work;
            self.finish_work();
        }
    }

    fn hand_in(mut self) {
        self.settle_tally();
        self.survivors.flush(&self.map);
        let mut spaces = self.tracing.spaces.lock();
        spaces.old.put_back(&self.map, self.promoter);
        spaces.outcome.add(self.outcome);
    }

    #[inline(never)]
    fn finish_work(&mut self) {
        loop {
            self.drain();
            if let Some(span) = self.work.spans.pop() {
                let end = span.elements.end.min(span.elements.start + ELEMENTS_PER_STEP);
                if end < span.elements.end {
                    self.work.spans.push(Span { elements: end..span.elements.end, ..span });
                }
                self.visit_elements(span.object, span.elements.start..end, span.is_old);
            } else if let Some(&object) = self.work.remembered.split_off_first() {
                self.scan_remembered(object);
            } else if let Some(object) = self.work.kept.pop() {
                self.scan_in_steps(object, object.has(UNLOGGED));
            } else if let Some(&slot) = self.work.roots.split_off_first() {
                self.visit(slot, false);
            } else {
                return;
            }
            self.step();
        }
    }

    #[inline(always)]
    fn step(&mut self) {
        if SHARED {
            self.steps_to_sharing -= 1;
            if self.steps_to_sharing == 0 {
                self.share();
            }
        }
    }

    #[cold]
    fn share(&mut self) {
        let (period, least) = if self.tracing.is_eager { (1, 2) } else { (SHARING_PERIOD, LEAST_SHARED) };
        self.steps_to_sharing = period;
        if self.tracing.pool.is_hungry()
            && let Some(part) = self.work.split(least)
        {
            self.tracing.pool.offer(part);
        }
    }

    /// Its fields, and the elements on its dirty cards.
    fn scan_remembered(&mut self, object: Object) {
        object.add_flags(UNLOGGED);
        let cards = object.cards();
        if cards.is_empty() {
            return self.scan_in_steps(object, true);
        }
        self.visit_all_but_elements(object, true);
        for (step, cards) in cards.rchunks(CARDS_PER_STEP).enumerate() {
            if cards.iter().fold(0, |any, card| any | card.get()) == 0 {
                continue;
            }
            for (index, _) in cards.iter().rev().enumerate().filter(|(_, card)| card.replace(0) != 0) {
                let elements = object.elements_on_card(step * CARDS_PER_STEP + index);
                // An element may lie on two cards, and must be in one span.
                match self.work.spans.last_mut() {
                    Some(last) if last.object == object && last.elements.end >= elements.start => {
                        last.elements.end = elements.end;
                    }
                    _ => self.work.spans.push(Span { object, elements, is_old: true }),
                }
            }
        }
    }

    fn scan_in_steps(&mut self, object: Object, is_old: bool) {
        self.visit_all_but_elements(object, is_old);
        if object.descriptor().element_handles != 0 {
            self.work.spans.push(Span { object, elements: 0..object.length(), is_old });
        }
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
        self.visit_elements(object, 0..object.length(), is_old);
        self.visit_all_but_elements(object, is_old);
    }

    #[inline(never)]
    fn visit_elements(&mut self, object: Object, elements: Range<usize>, is_old: bool) {
        object.visit_elements(object.descriptor(), elements, |slot| self.visit(slot, is_old));
    }

    /// The handles in its fields, and all its borrows.
    #[inline(always)]
    fn visit_all_but_elements(&mut self, object: Object, is_old: bool) {
        let descriptor = object.descriptor();
        if holds_borrows(descriptor) {
            object.visit_borrows(&mut |slot| self.follow_borrow(Edge::new(slot, is_old)));
        }
        object.visit_fields(descriptor, |slot| self.visit(slot, is_old));
    }

    fn follow_borrow(&mut self, edge: Edge) {
        let (address, borrowed) = (edge.slot().get(), self.tracing.borrowed);
        let before = &borrowed[..borrowed.partition_point(|object| object.start() <= address)];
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
            self.work.edges.push(Edge::new(slot, is_from_old));
        } else if FULL && kind == Kind::Old {
            self.mark(object);
        } else if kind == Kind::YoungLarge || (FULL && kind == Kind::OldLarge) {
            self.reach_in_place(object, Edge::new(slot, is_from_old));
        }
    }

    #[inline(always)]
    fn mark(&mut self, object: Object) {
        if self.map.record::<SHARED>(object) {
            self.work.marked.push(object);
        }
    }

    /// Follows an edge to a large, pinned or borrowed object.
    #[cold]
    fn reach_in_place(&mut self, object: Object, edge: Edge) {
        if !object.has(KEPT) {
            self.keep(object, edge.is_from_old());
        }
        if edge.is_from_old() && !object.has(UNLOGGED) {
            self.outcome.old_to_young.push(edge.slot());
        }
    }

    /// A small object gets the age of its block.
    fn keep(&mut self, object: Object, is_held_by_old: bool) {
        let kind = self.map.kind(object.start());
        let is_large = matches!(kind, Kind::OldLarge | Kind::YoungLarge);
        let becomes_old = if is_large { FULL || is_held_by_old || object.has(AGED) } else { kind == Kind::Vacating };
        if !object.try_keep(if becomes_old { UNLOGGED } else { AGED }) {
            return;
        }
        if !is_large {
            self.map.record::<SHARED>(object);
            self.occupy(object.extent());
        }
        self.outcome.live_objects += 1;
        self.outcome.young_objects += usize::from(!becomes_old);
        self.work.kept.push(object);
    }

    #[inline(always)]
    fn occupy(&mut self, extent: Range<usize>) {
        if self.tally.0 ^ extent.start >= BLOCK {
            self.settle_tally();
        }
        self.tally = (extent.start, self.tally.1 + extent.len());
        self.map.use_lines(extent);
    }

    #[inline(always)]
    fn settle_tally(&mut self) {
        let (address, bytes) = mem::take(&mut self.tally);
        if bytes != 0 {
            self.map.add_live_bytes::<SHARED>(address, bytes);
        }
    }

    #[inline(never)]
    fn drain(&mut self) {
        let mut shape = Shape::default();
        loop {
            while let Some(edge) = self.work.edges.pop() {
                self.follow(edge, &mut shape);
                self.step();
            }
            if !FULL || self.work.marked.is_empty() {
                return;
            }
            self.scan_marked(&mut shape);
        }
    }

    /// Each object passes through a ring, for the last one marked would otherwise be read at once.
    #[inline(always)]
    fn scan_marked(&mut self, shape: &mut Shape) {
        let (mut ring, mut entered, mut left) = ([None; PREFETCH_DEPTH], 0, 0);
        loop {
            while entered - left < PREFETCH_DEPTH
                && let Some(object) = self.work.marked.pop()
            {
                prefetch(object.start());
                ring[entered % PREFETCH_DEPTH] = Some(object);
                entered += 1;
            }
            let Some(object) = ring[left % PREFETCH_DEPTH].take() else { return };
            left += 1;
            shape.update(object, object.header());
            self.occupy(object.start()..object.start() + shape.bytes);
            self.outcome.live_objects += 1;
            self.scan_small(object, *shape, true);
            self.step();
        }
    }

    #[inline(always)]
    fn follow(&mut self, edge: Edge, shape: &mut Shape) {
        // SAFETY: `visit` has found a handle to a small object there, and queues no slot twice at a time.
        let object = unsafe { Object::new(edge.slot().get()) };
        let header = object.header();
        if header & (FORWARDED | KEPT | BORROWED) != 0 {
            return self.follow_again(object, edge);
        }
        shape.update(object, header);
        let bytes = shape.bytes;
        let becomes_old = FULL || edge.is_from_old() || header & self.promoting_flags != 0;
        let (start, flags) =
            if becomes_old { (self.old_room(bytes), UNLOGGED) } else { (self.young_room(bytes), AGED) };
        // SAFETY: that much room has just been allocated.
        let copy = unsafe { object.copy_to(start, bytes, header, flags) };
        if !object.try_forward::<SHARED>(header, copy) {
            if becomes_old {
                self.promoter.give_back(start..start + bytes)
            } else {
                self.survivors.give_back(start..start + bytes)
            }
            return self.follow_again(object, edge);
        }
        edge.slot().set(copy.handle());
        // No other thread copies into this block.
        self.map.record::<false>(copy);
        self.outcome.live_objects += 1;
        self.outcome.young_objects += usize::from(!becomes_old);
        self.outcome.moved_objects += 1;
        self.outcome.moved_bytes += bytes;
        self.scan_small(copy, *shape, becomes_old);
    }

    /// The object has moved already, or does not move.
    #[inline(always)]
    fn follow_again(&mut self, object: Object, edge: Edge) {
        let Some(copy) = object.forwarded() else { return self.reach_in_place(object, edge) };
        edge.slot().set(copy.handle());
        if !FULL && edge.is_from_old() && self.map.kind(copy.handle()) == Kind::Survivors {
            self.outcome.old_to_young.push(edge.slot());
        }
    }

    #[inline(always)]
    fn old_room(&mut self, bytes: usize) -> usize {
        self.promoter.bump(bytes).unwrap_or_else(|| self.promoter.allocate(&self.map, &self.tracing.spaces, bytes))
    }

    #[inline(always)]
    fn young_room(&mut self, bytes: usize) -> usize {
        self.survivors.bump(bytes).unwrap_or_else(|| self.young_room_in_new_block(bytes))
    }

    #[cold]
    fn young_room_in_new_block(&mut self, bytes: usize) -> usize {
        let spaces = &mut *self.tracing.spaces.lock();
        if spaces.nursery.survivor_bytes() >= self.tracing.survivor_limit {
            self.promoting_flags = usize::MAX;
        }
        let block = spaces.nursery.take_survivor_block(spaces.pages);
        self.survivors.restart(&self.map, block.clone(), bytes);
        block.start
    }
}
