//! Random changes to a graph of objects, compared with the same changes to a model.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use fastrand::Rng;

use super::model::{Found, Layout, Model};
use super::*;

const NONE: [&[u32]; 2] = [&[], &[]];
/// Most objects have one of the first types.
const COMMON_TYPES: usize = 4;
/// Of each of the kinds of root that are listed.
const MOST_ROOTS: usize = 8;

/// Each type, with the greatest length to give it. Those past 8 KiB are large, and have cards if elements hold handles.
fn types() -> Vec<(Layout, usize)> {
    vec![
        (Layout::new(8, NONE, 0, NONE), 0),
        (Layout::new(24, [&[8, 16], &[]], 0, NONE), 0),
        (Layout::new(44, [&[8, 24, 32], &[]], 0, NONE), 0),
        (Layout::new(32, [&[16], &[8, 24]], 0, NONE), 0),
        (Layout::new(600, [&[16, 592], &[]], 0, NONE), 0),
        (Layout::new(9000, [&[8, 8992], &[4000]], 0, NONE), 0),
        (Layout::new(16, NONE, 1, NONE), 20_000),
        (Layout::new(16, NONE, 8, [&[0], &[]]), 3000),
        (Layout::new(16, NONE, 8, [&[], &[0]]), 2000),
        (Layout::new(24, [&[16], &[]], 40, [&[8, 32], &[]]), 600),
        (Layout::new(32, [&[24], &[16]], 24, [&[16], &[0]]), 600),
    ]
}

/// The rare events that a run must have met, or it proves little.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    YoungHandleInOld,
    YoungBorrowInOld,
    YoungOnCard,
    YoungInRawMemory,
    CopyOverCards,
    WeakRootFollowed,
    WeakRootCleared,
}

const EVENT_COUNT: usize = Event::WeakRootCleared as usize + 1;

struct Run {
    world: World,
    model: Model,
    random: Rng,
    types: Vec<(Layout, usize)>,
    /// The node of each of the world's handles.
    roots: Vec<Option<usize>>,
    /// The object of each of the world's addresses.
    borrowed: Vec<Found>,
    /// Each with the count to return to.
    pinned: Vec<(Found, u64)>,
    /// Each with its number.
    anchored: Vec<(Found, u64)>,
    /// No edge leads to these.
    raw: Vec<Found>,
    weak: Option<usize>,
    raw_allocations: usize,
    events: BTreeSet<Event>,
}

impl Run {
    fn new(seed: u64, settings: Settings) -> Self {
        let world = World::new(settings);
        let (roots, random, types) = (vec![None; world.roots.handles.len()], Rng::with_seed(seed), types());
        let (model, borrowed, pinned, anchored, raw, weak, raw_allocations, events) = Default::default();
        Self { world, model, random, types, roots, borrowed, pinned, anchored, raw, weak, raw_allocations, events }
    }

    /// The objects of all roots but raw memory. All but those of handles must have stayed in place.
    fn held(&self) -> Vec<Found> {
        let handles = self.roots.iter().zip(self.world.roots.handles);
        let handles = handles.filter_map(|(&node, handle)| Some(Found { node: node?, handle }));
        let numbered = self.pinned.iter().chain(&self.anchored).map(|&(found, _)| found);
        handles.chain(numbered).chain(self.borrowed.iter().copied()).collect()
    }

    /// Some reachable object.
    fn pick(&mut self) -> Option<Found> {
        let mut found = self.random.choice(self.held())?;
        for _ in 0..self.random.usize(..6) {
            let edge = self.random.choice(&self.model.nodes[found.node].edges);
            found = edge.and_then(|edge| edge.follow(found.handle)).unwrap_or(found);
        }
        assert_eq!(word(found.handle).get(), found.node);
        Some(found)
    }

    fn pick_type(&mut self) -> (Layout, usize) {
        let count = if self.random.u8(..6) == 0 { self.types.len() } else { COMMON_TYPES };
        let (layout, longest) = self.types[self.random.usize(..count)];
        (layout, self.random.usize(..=longest) >> self.random.choice([0, 0, 4, 8]).unwrap())
    }

    fn create(&mut self) -> Found {
        let (layout, length) = self.pick_type();
        let handle = self.world.allocate(layout.descriptor, length);
        self.model.add(layout, length, handle)
    }

    /// From a handle to any byte of its object.
    fn interior_distance(&mut self, found: Found) -> isize {
        self.random.isize(-(WORD as isize)..self.model.nodes[found.node].payload_bytes() as isize)
    }

    fn interior_address(&mut self, found: Found) -> usize {
        found.handle.wrapping_add_signed(self.interior_distance(found))
    }

    fn link(&mut self, owner: Found, target: Option<Found>) {
        let distance = target.map_or(0, |target| self.interior_distance(target));
        let Some(edge) = self.random.choice(&mut self.model.nodes[owner.node].edges) else { return };
        (edge.target, edge.distance) = (target.map(|it| it.node), if edge.is_borrow { distance } else { 0 });
        let value = target.map_or(0, |it| it.handle.wrapping_add_signed(edge.distance));
        let map = self.world.heap.map;
        if map.kind(value) >= map::Kind::YoungLarge {
            self.events.extend(match map.kind(owner.handle) {
                map::Kind::Free => Some(Event::YoungInRawMemory),
                map::Kind::Old | map::Kind::OldLarge if edge.is_borrow => Some(Event::YoungBorrowInOld),
                map::Kind::Old => Some(Event::YoungHandleInOld),
                _ => object_at(owner.handle).has(CARDED).then_some(Event::YoungOnCard),
            });
        }
        if self.random.bool() {
            self.world.store(owner.handle, edge.offset, value);
        } else {
            word(owner.handle + edge.offset).set(value);
            self.world.mutator.remember_at(owner.handle + edge.offset, WORD);
        }
    }

    /// Moves a range of elements within their array, with one barrier for all.
    fn copy_elements(&mut self, array: Found) {
        let node = &mut self.model.nodes[array.node];
        let count = self.random.usize(..=node.length);
        let [from, to] = [(); 2].map(|()| self.random.usize(..=node.length - count));
        let (source, target) = (node.edges_of(from..from + count), node.edges_of(to..to + count));
        if source.is_empty() {
            return;
        }
        let Layout { size, stride, .. } = node.layout;
        node.edges.copy_within(source, target.start);
        node.edges[target].iter_mut().for_each(|edge| edge.offset = edge.offset + to * stride - from * stride);
        let [from, to] = [from, to].map(|index| array.handle + size + index * stride);
        // SAFETY: both ranges lie among the elements.
        unsafe { std::ptr::copy(from as *const u8, to as *mut u8, count * stride) };
        self.world.mutator.remember(object_at(array.handle), to, count * stride);
        self.events.extend(object_at(array.handle).has(CARDED).then_some(Event::CopyOverCards));
    }

    fn set_root(&mut self, target: Found) {
        let root = self.random.usize(..self.roots.len());
        (self.roots[root], self.world.roots.handles[root]) = (Some(target.node), target.handle);
    }

    fn borrow(&mut self, target: Found) {
        if self.borrowed.len() == MOST_ROOTS {
            let dropped = self.random.usize(..MOST_ROOTS);
            self.borrowed.swap_remove(dropped);
            self.world.roots.addresses.swap_remove(dropped);
        }
        let address = self.interior_address(target);
        self.world.roots.addresses.push(address);
        self.borrowed.push(target);
    }

    fn pin(&mut self, target: Found) {
        if self.random.u8(..5) == 0 && !self.pinned.is_empty() {
            let kept = self.random.usize(..self.pinned.len());
            self.world.mutator.unpin(self.pinned[kept].1);
            self.pinned.truncate(kept);
        }
        self.pinned.push((target, self.world.mutator.context.pin_count));
        for _ in 0..self.random.usize(1..60) {
            let address = self.interior_address(target);
            self.world.pin(address);
        }
    }

    fn anchor(&mut self, target: Found) {
        if self.anchored.len() == MOST_ROOTS {
            let (found, number) = self.anchored.swap_remove(self.random.usize(..MOST_ROOTS));
            assert_eq!(self.world.heap.anchors.get(number), Some(found.handle));
            self.world.heap.anchors.free(number);
        }
        self.anchored.push((target, self.world.heap.anchors.add(target.handle)));
    }

    fn store_in_raw_memory(&mut self, target: Found) {
        if self.raw.len() == MOST_ROOTS {
            self.world.free(self.raw.swap_remove(self.random.usize(..MOST_ROOTS)).handle).unwrap();
        } else if self.raw.is_empty() || self.random.bool() {
            let (layout, length) = self.pick_type();
            let handle = self.world.heap.raw.allocate(layout.descriptor, length).unwrap().handle();
            self.raw.push(self.model.add(layout, length, handle));
            self.raw_allocations += 1;
        }
        let owner = *self.random.choice(&self.raw).unwrap();
        self.link(owner, Some(target));
    }

    fn step(&mut self) {
        let action = self.random.u32(..1000);
        // Only this may collect before the objects that are picked have been used.
        let new = (action < 700 || self.random.bool()).then(|| self.create());
        let (target, owner) = (new.or_else(|| self.pick()), self.pick());
        let (Some(target), Some(owner)) = (target, owner) else {
            return target.into_iter().for_each(|it| self.set_root(it));
        };
        match action {
            0..40 => {
                self.link(target, Some(owner));
                self.set_root(target);
            }
            40..860 => self.link(owner, Some(target)),
            860..880 => self.link(owner, None),
            880..920 => self.copy_elements(owner),
            920..940 => self.borrow(target),
            940..960 => self.pin(target),
            960..965 => self.anchor(target),
            965..980 => self.store_in_raw_memory(target),
            980..990 => (self.weak, self.world.roots.weak) = (Some(target.node), target.handle),
            990..996 => self.collect_with_stale_words(),
            _ => self.collect_exactly(),
        }
    }

    /// As a conservative frame does, points at dead objects, between objects and at free memory.
    fn collect_with_stale_words(&mut self) {
        let start = self.world.heap.map.range().start;
        let end = start + self.world.statistics().peak_bytes + 1;
        self.world.roots.addresses.extend((0..20).map(|_| self.random.usize(start..end)));
        self.world.collect(self.random.u8(..4) == 0);
        self.world.roots.addresses.truncate(self.borrowed.len());
        self.compare();
    }

    fn collect_exactly(&mut self) {
        self.world.collect(true);
        let reachable = self.compare();
        assert_eq!(
            self.world.object_count(),
            reachable.len() - self.raw.len(),
            "exactly the reachable objects survive"
        );
        if let Some(node) = self.weak {
            let handle = reachable.get(&node).copied();
            assert_eq!(self.world.roots.weak, handle.unwrap_or(0));
            self.events.insert(if handle.is_some() { Event::WeakRootFollowed } else { Event::WeakRootCleared });
        }
    }

    fn compare(&self) -> BTreeMap<usize, usize> {
        self.model.compare([self.held(), self.raw.clone()].concat())
    }
}

fn check(seeds: Range<u64>, steps: usize, settings: Settings) {
    let (mut events, mut helped_objects) = (BTreeSet::new(), 0);
    for seed in seeds {
        println!("seed {seed}");
        let mut run = Run::new(seed, settings);
        (0..steps).for_each(|_| run.step());
        run.collect_exactly();
        let statistics = run.world.statistics();
        assert_eq!(statistics.allocated_objects + run.raw_allocations, run.model.nodes.len());
        assert!(statistics.moved_objects > 0 && statistics.pinned_objects > 0 && statistics.minor.count > 0);
        events.append(&mut run.events);
        helped_objects += statistics.helped_objects;
    }
    assert!(helped_objects > 0 || settings.threads.is_none());
    assert_eq!(events.len(), EVENT_COUNT, "only these have happened: {events:?}");
}

#[test]
fn graphs_survive_with_a_nursery_that_adapts() {
    check(0..4, 20_000, Settings::default());
}

#[test]
fn graphs_survive_with_a_tiny_nursery() {
    check(10..14, 10_000, Settings { verify: true, nursery_bytes: Some(map::BLOCK), ..Settings::default() });
}

#[test]
fn graphs_survive_stress() {
    check(20..23, 2000, Settings { stress: true, verify: true, ..Settings::default() });
}

#[test]
fn graphs_survive_several_threads() {
    check(30..32, 1500, Settings { stress: true, verify: true, threads: Some(3), ..Settings::default() });
}
