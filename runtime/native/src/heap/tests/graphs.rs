//! Random changes to a graph of objects, compared with the same changes to a model.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::*;

/// An object of the model. Its number is in the first word of the real one.
struct Node {
    descriptor: &'static Descriptor,
    /// Every word that holds a handle or a borrow, by offset, and the number of its object.
    edges: Vec<(usize, Option<usize>)>,
    /// The offsets of those edges that are borrows, and how far past its object's header each points.
    borrows: BTreeMap<usize, usize>,
    payload_bytes: usize,
}

impl Node {
    /// The handle of the object that an edge of the real one leads to.
    fn follow(&self, handle: usize, offset: usize) -> usize {
        word(handle + offset).get() + WORD - self.borrows.get(&offset).unwrap_or(&WORD)
    }
}

struct Run {
    world: World,
    random: Rng,
    /// Each type, with the greatest length to give it.
    types: Vec<(&'static Descriptor, usize)>,
    nodes: Vec<Node>,
    roots: Vec<Option<usize>>,
    /// The number and the handle of the object of each of the world's addresses.
    borrowed: Vec<(usize, usize)>,
    /// Likewise for pins, with the count to return to.
    pinned: Vec<(usize, usize, u64)>,
}

impl Run {
    fn new(seed: u64, settings: Settings) -> Self {
        let world = World::new(settings);
        let types = vec![
            (descriptor(8, &[], 0, &[]), 0),
            (descriptor(24, &[8, 16], 0, &[]), 0),
            (descriptor(44, &[8, 24, 32], 0, &[]), 0),
            (borrower(32, [&[16], &[8, 24]], 0, [&[], &[]]), 0),
            (borrower(16, [&[], &[]], 8, [&[], &[0]]), 2000),
            (borrower(32, [&[24], &[16]], 24, [&[16], &[0]]), 600),
            (descriptor(600, &[16, 592], 0, &[]), 0),
            (descriptor(9000, &[8, 8992], 0, &[]), 0),
            (descriptor(16, &[], 1, &[]), 20_000),
            (descriptor(16, &[], 8, &[0]), 3000),
            (descriptor(24, &[16], 40, &[8, 32]), 600),
        ];
        let roots = vec![None; world.roots.handles.len()];
        Self {
            world,
            random: Rng::with_seed(seed),
            types,
            nodes: Vec::new(),
            roots,
            borrowed: Vec::new(),
            pinned: Vec::new(),
        }
    }

    /// Some reachable object: its number and its handle.
    fn pick(&mut self) -> Option<(usize, usize)> {
        let root = self.random.usize(..self.roots.len());
        let (mut node, mut handle) = match self.random.choice(&self.borrowed) {
            Some(&borrowed) if root == 0 => borrowed,
            _ => (self.roots[root]?, self.world.roots.handles[root]),
        };
        for _ in 0..self.random.usize(..6) {
            if let Some(&(offset, Some(next))) = self.random.choice(&self.nodes[node].edges) {
                (node, handle) = (next, self.nodes[node].follow(handle, offset));
            }
        }
        assert_eq!(word(handle).get(), node);
        Some((node, handle))
    }

    fn create(&mut self) -> (usize, usize) {
        let common_types = if self.random.u8(..8) == 0 { self.types.len() } else { 4 };
        let (descriptor, longest) = self.types[self.random.usize(..common_types)];
        let length = self.random.usize(..=longest) >> self.random.choice([0, 4, 8]).unwrap();
        let handle = self.world.allocate(descriptor, length);
        let payload_bytes = descriptor.size as usize + length * descriptor.stride as usize;
        let first_zero = if descriptor.stride == 0 { 0 } else { 16 };
        assert!((first_zero..payload_bytes).step_by(WORD).all(|offset| word(handle + offset).get() == 0));
        word(handle).set(self.nodes.len());

        let Descriptor { field_handles, element_handles, field_borrows, element_borrows, .. } = *descriptor;
        let mut next = descriptor.handle_offsets as *const u32;
        let [fields, element, borrow_fields, borrow_element] =
            [field_handles, element_handles, field_borrows.into(), element_borrows.into()].map(|count| {
                let start = next;
                next = start.wrapping_add(count as usize);
                // SAFETY: `borrower` has leaked this many offsets.
                unsafe { std::slice::from_raw_parts(start, count as usize) }
            });
        let offsets = |fields: &'static [u32], element: &'static [u32]| {
            let starts = (0..length as u32).map(|index| descriptor.size + index * descriptor.stride);
            let in_elements = starts.flat_map(move |start| element.iter().map(move |at| start + at));
            fields.iter().copied().chain(in_elements).map(|offset| offset as usize)
        };
        let borrows: BTreeMap<_, _> = offsets(borrow_fields, borrow_element).map(|offset| (offset, WORD)).collect();
        let edges = offsets(fields, element).chain(borrows.keys().copied()).map(|offset| (offset, None)).collect();
        self.nodes.push(Node { descriptor, edges, borrows, payload_bytes });
        (self.nodes.len() - 1, handle)
    }

    fn link(&mut self, (owner, handle): (usize, usize), target: Option<(usize, usize)>) {
        let address = target.map(|target| self.interior_address(target));
        let Node { edges, borrows, .. } = &mut self.nodes[owner];
        let Some((offset, edge)) = self.random.choice(edges) else { return };
        *edge = target.map(|(node, _)| node);
        let mut value = target.map_or(0, |(_, handle)| handle);
        if let Some((distance, address)) = borrows.get_mut(offset).zip(address) {
            (*distance, value) = (address + WORD - value, address);
        }
        if self.random.bool() {
            self.world.store(handle, *offset, value);
        } else {
            word(handle + *offset).set(value);
            self.world.mutator.remember_at(handle + *offset, WORD);
        }
    }

    fn set_root(&mut self, target: (usize, usize)) {
        let root = self.random.usize(..self.roots.len());
        (self.roots[root], self.world.roots.handles[root]) = (Some(target.0), target.1);
    }

    fn interior_address(&mut self, (node, handle): (usize, usize)) -> usize {
        handle - WORD + self.random.usize(..WORD + self.nodes[node].payload_bytes)
    }

    fn step(&mut self) {
        let action = self.random.u32(..1000);
        let target = if action < 700 || self.random.bool() { Some(self.create()) } else { self.pick() };
        match (action, target, self.pick()) {
            (..40, Some(target), held) | (_, Some(target), held @ None) => {
                self.link(target, held);
                self.set_root(target);
            }
            (..900, _, Some(owner)) => self.link(owner, target),
            (..940, Some(target), _) => {
                if self.borrowed.len() == 12 {
                    let dropped = self.random.usize(..12);
                    self.borrowed.swap_remove(dropped);
                    self.world.roots.addresses.swap_remove(dropped);
                }
                let address = self.interior_address(target);
                self.world.roots.addresses.push(address);
                self.borrowed.push(target);
            }
            (..960, Some(target), _) => {
                self.pinned.push((target.0, target.1, self.world.mutator.context.pin_count));
                for _ in 0..self.random.usize(1..60) {
                    let address = self.interior_address(target);
                    self.world.pin(address);
                }
            }
            (..965, ..) if !self.pinned.is_empty() => {
                let kept = self.random.usize(..self.pinned.len());
                self.world.mutator.unpin(self.pinned[kept].2);
                self.pinned.truncate(kept);
            }
            (990..997, ..) => self.collect_with_stale_words(),
            (997.., ..) => {
                self.world.collect(true);
                assert_eq!(self.compare(), self.world.object_count(), "exactly the reachable objects survive");
            }
            _ => {}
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

    /// Checks that the heap has the model's shape, and counts the reachable objects.
    fn compare(&self) -> usize {
        let roots = self.roots.iter().zip(self.world.roots.handles).filter_map(|(&node, handle)| Some((node?, handle)));
        let pinned = self.pinned.iter().map(|&(node, handle, _)| (node, handle));
        let mut pending: Vec<_> = roots.chain(self.borrowed.iter().copied()).chain(pinned).collect();
        let mut handles = BTreeMap::new();
        while let Some((node, handle)) = pending.pop() {
            if let Some(earlier) = handles.insert(node, handle) {
                assert_eq!(handle, earlier, "object {node} has two copies");
                continue;
            }
            assert_eq!(word(handle).get(), node);
            assert_eq!(word(handle - WORD).get() & !object::FLAGS, &raw const *self.nodes[node].descriptor as usize);
            for &(offset, target) in &self.nodes[node].edges {
                match target {
                    Some(target) => pending.push((target, self.nodes[node].follow(handle, offset))),
                    None => assert_eq!(word(handle + offset).get(), 0),
                }
            }
        }
        handles.len()
    }
}

fn check(seeds: std::ops::Range<u64>, steps: usize, settings: Settings) {
    for seed in seeds {
        let mut run = Run::new(seed, settings);
        (0..steps).for_each(|_| run.step());
        run.compare();
        let statistics = run.world.statistics();
        assert_eq!(statistics.allocated_objects, run.nodes.len());
        assert!(statistics.moved_objects > 0 && statistics.pinned_objects > 0);
    }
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
