//! One promise of the collector at a time.

use super::map::Kind;
use super::object::POISON;
use super::*;

const NEXT: usize = 8;
const ELEMENTS: usize = 16;
const POISONED: usize = usize::from_ne_bytes([POISON; WORD]);

fn node() -> &'static Descriptor {
    descriptor(16, &[NEXT as u32], 0, &[])
}

fn handle_array() -> &'static Descriptor {
    descriptor(ELEMENTS as u32, &[], 8, &[0])
}

fn byte_array() -> &'static Descriptor {
    descriptor(ELEMENTS as u32, &[], 1, &[])
}

impl World {
    /// Puts a node with this number before the list in the first root.
    fn prepend(&mut self, node: &'static Descriptor, number: usize) -> Result<(), Failure> {
        let head = self.try_allocate(node, 0)?;
        word(head).set(number);
        word(head + NEXT).set(self.roots.handles[0]);
        self.roots.handles[0] = head;
        Ok(())
    }

    fn list(&self) -> impl Iterator<Item = usize> + use<> {
        iter::successors(Some(self.roots.handles[0]), |&node| Some(word(node + NEXT).get()).filter(|&next| next != 0))
    }
}

fn finding(result: Result<(), Failure>) -> String {
    match result {
        Err(Failure::Corrupt(finding)) => finding,
        other => panic!("the verifier found nothing: {other:?}"),
    }
}

#[test]
fn a_list_of_five_million_nodes_survives_and_its_memory_is_given_back() {
    let (mut world, node) = (World::new(Settings::default()), node());
    (0..5_000_000).for_each(|number| world.prepend(node, number).unwrap());
    world.collect(true);
    assert!(world.list().map(|node| word(node).get()).eq((0..5_000_000).rev()));
    assert_eq!(world.object_count(), 5_000_000);

    world.roots.handles[0] = 0;
    world.heap.collect_fully(&mut world.mutator, &mut |_| {}).unwrap();
    assert_eq!(world.object_count(), 0);
    assert!(world.statistics().resident_bytes < 32 << 20);
}

#[test]
fn memory_is_given_back_unasked_once_a_burst_is_over() {
    let mut world = World::new(Settings::default());
    let array = world.allocate(byte_array(), 100 << 20);
    word(array + ELEMENTS).set(1);
    world.collect(false);
    assert!(world.statistics().resident_bytes > 100 << 20, "another such array may follow");
    (0..64).for_each(|_| world.collect(false));
    assert!(world.statistics().resident_bytes < 16 << 20);
}

#[test]
fn short_lived_objects_take_little_memory_even_if_some_are_pinned() {
    let (mut world, bytes) = (World::new(Settings::default()), byte_array());
    world.roots.addresses = vec![0; 16];
    for round in 0..1_000_000 {
        let array = world.allocate(bytes, 1000);
        if round % 50 == 0 {
            world.roots.addresses[round / 50 % 16] = array + 500;
        }
    }
    let statistics = world.statistics();
    assert!(statistics.peak_bytes < 4 << 20, "{statistics}");
    assert!(statistics.pinned_objects > 1000 && statistics.full.count == 0, "{statistics}");
}

#[test]
fn short_lived_large_arrays_reuse_their_pages_without_full_collections() {
    let (mut world, bytes) = (World::new(Settings::default()), byte_array());
    for _ in 0..100 {
        world.roots.handles[0] = world.allocate(bytes, 4 << 20);
        let last_word = word(world.roots.handles[0] + ELEMENTS + (4 << 20) - WORD);
        assert_eq!(last_word.get(), 0);
        last_word.set(1);
    }
    let statistics = world.statistics();
    assert!(statistics.peak_bytes < 9 << 20 && statistics.full.count == 0, "{statistics}");
}

#[test]
fn an_object_is_promoted_by_its_second_collection_or_by_an_old_owner() {
    let (mut world, node) = (World::new(Settings::default()), node());
    world.prepend(node, 0).unwrap();
    world.collect(false);
    assert_eq!(world.heap.map.kind(world.roots.handles[0]), Kind::Young);
    world.collect(false);
    let owner = world.roots.handles[0];
    assert_eq!(world.heap.map.kind(owner), Kind::Old);

    let child = world.allocate(node, 0);
    world.store(owner, NEXT, child);
    world.collect(false);
    assert_eq!(world.heap.map.kind(word(owner + NEXT).get()), Kind::Old);
    assert!(world.mutator.remembered.is_empty());
}

#[test]
fn sparse_blocks_are_compacted() {
    let (mut world, node) = (World::new(Settings::default()), node());
    (0..200_000).for_each(|number| world.prepend(node, number).unwrap());
    world.collect(true);
    let kept: Vec<usize> = world.list().step_by(10).chain([0]).collect();
    kept.windows(2).for_each(|pair| world.store(pair[0], NEXT, pair[1]));
    world.collect(true);
    world.collect(true);
    assert!(world.heap.held_bytes() < 20_000 * 25);
    assert!(world.list().map(|node| word(node).get()).eq((0..200_000).rev().step_by(10)));
}

#[test]
fn the_limit_is_on_live_objects() {
    let (mut world, node) = (World::new(Settings { heap_limit: Some(4 << 20), ..Settings::default() }), node());
    for _ in 0..5 {
        world.roots.handles[0] = 0;
        (0..150_000).for_each(|number| world.prepend(node, number).unwrap());
    }
    assert_eq!(world.try_allocate(byte_array(), 1 << 20), Err(Failure::OutOfMemory));
    assert_eq!((0..50_000).try_for_each(|number| world.prepend(node, number)), Err(Failure::OutOfMemory));
    world.roots.handles[0] = 0;
    assert!(world.try_allocate(byte_array(), 3 << 20).is_ok());
}

#[test]
fn a_length_whose_size_overflows_is_out_of_memory() {
    let mut world = World::new(Settings::default());
    for length in [1 << 31, 1 << 61, i64::MAX as usize] {
        assert_eq!(world.try_allocate(handle_array(), length), Err(Failure::OutOfMemory));
    }
}

#[test]
fn stress_collects_at_every_allocation_and_poisons_what_moves_or_dies() {
    let (mut world, node) = (World::new(Settings { stress: true, ..Settings::default() }), node());
    world.prepend(node, 7).unwrap();
    let (young, large) = (world.roots.handles[0], world.allocate(byte_array(), 100_000));
    let small = world.allocate(node, 0);
    let old = world.roots.handles[0];
    (0..13).for_each(|_| _ = world.allocate(node, 0));
    assert_eq!([young, large, small, old].map(|handle| word(handle).get()), [POISONED; 4]);
    assert_eq!(word(world.roots.handles[0]).get(), 7);
    let statistics = world.statistics();
    assert_eq!((statistics.minor.count, statistics.full.count), (14, 2));
}

#[test]
fn the_verifier_reports_a_missing_barrier() {
    for (owner_type, length, offset) in [(node(), 0, NEXT), (handle_array(), 5000, ELEMENTS + 4000 * WORD)] {
        let mut world = World::new(Settings { verify: true, ..Settings::default() });
        world.roots.handles[0] = world.allocate(owner_type, length);
        world.collect(true);
        let (owner, child) = (world.roots.handles[0], world.allocate(node(), 0));
        if length != 0 {
            // Remembered, but for another card.
            world.store(owner, ELEMENTS, child);
        }
        word(owner + offset).set(child);
        let finding = finding(world.try_collect(false));
        assert!(finding.starts_with(&format!("offset {offset} of the Sample")), "{finding}");
        assert!(finding.ends_with("without a barrier (before collection 2)"), "{finding}");
    }
}

#[test]
fn the_verifier_reports_a_missing_root() {
    let mut world = World::new(Settings { verify: true, stress: true, ..Settings::default() });
    let forgotten = world.allocate(node(), 0);
    world.allocate(node(), 0);
    world.roots.handles[0] = forgotten;
    assert!(finding(world.try_collect(false)).contains("where no object is"));
}

#[test]
fn pinning_the_same_objects_again_takes_no_more_memory() {
    let mut world = World::new(Settings::default());
    let arrays: Vec<usize> = (0..10).map(|_| world.allocate(byte_array(), 5000)).collect();
    world.pin(arrays[0]);
    let outer_count = world.mutator.context.pin_count;
    (0..50_000).for_each(|round| world.pin(arrays[round % 10] + round / 10));
    assert!(world.mutator.pins_held() <= 256);
    world.collect(true);
    assert_eq!((world.object_count(), world.statistics().moved_objects), (10, 0));
    world.mutator.unpin(outer_count);
    world.collect(true);
    assert_eq!(world.object_count(), 1);
}

#[test]
fn a_weak_root_follows_its_object_and_the_exception_keeps_it() {
    for (descriptor, length) in [(node(), 0), (byte_array(), 100_000)] {
        let mut world = World::new(Settings::default());
        world.roots.weak = world.allocate(descriptor, length);
        world.mutator.context.exception = world.roots.weak as u64;
        for is_full in [false, false, false, true] {
            world.collect(is_full);
            assert_eq!((world.roots.weak as u64, world.object_count()), (world.mutator.context.exception, 1));
        }
        world.mutator.context.exception = 0;
        world.collect(true);
        assert_eq!(world.roots.weak, 0);
    }
}

#[test]
fn a_handle_to_a_constant_is_left_alone() {
    static CONSTANT: [usize; 2] = [0; 2];
    let constant = &raw const CONSTANT[1] as usize;
    let mut world = World::new(Settings { verify: true, ..Settings::default() });
    world.roots.handles[0] = constant;
    world.prepend(node(), 0).unwrap();
    world.roots.handles[1] = constant;
    world.collect(false);
    world.collect(true);
    assert_eq!([word(world.roots.handles[0] + NEXT).get(), world.roots.handles[1]], [constant; 2]);
}
