//! The roots outside the stack: globals, raw memory and anchors.

use super::*;

impl World {
    fn numbered(&mut self, number: usize) -> usize {
        let handle = self.allocate(descriptor(16, &[], 0, &[]), 0);
        word(handle).set(number);
        handle
    }
}

fn stressed_world() -> World {
    World::new(Settings { stress: true, verify: true, ..Settings::default() })
}

#[test]
fn globals_may_be_borrows_and_may_be_listed_twice_among_nulls() {
    let mut world = stressed_world();
    let mut globals = [0usize; 2];
    let [handle, borrow] = globals.each_mut().map(|global| &raw mut *global as usize);
    world.roots.globals = vec![0, handle, borrow + 1, 0, handle, borrow + 1];
    word(borrow).set(world.numbered(1) + 8);
    word(handle).set(world.numbered(2));
    let before = [word(handle).get(), word(borrow).get()];
    for is_full in [false, false, true, true] {
        world.collect(is_full);
        assert!(word(handle).get() != before[0] && word(borrow).get() == before[1]);
        assert_eq!([word(before[1] - 8).get(), word(word(handle).get()).get(), world.object_count()], [1, 2, 2]);
    }
}

#[test]
fn raw_memory_holds_its_objects_until_it_is_freed_in_any_order() {
    let (mut world, mut random) = (stressed_world(), fastrand::Rng::with_seed(1));
    let pairs = borrower(24, [&[16], &[]], 16, [&[0], &[8]]);
    // A field, and the second element's handle and borrow.
    const OFFSETS: [usize; 3] = [16, 40, 48];
    let mut blocks = Vec::new();
    for number in 0..20 {
        let block = world.heap.raw.allocate(pairs, 2).unwrap();
        assert_eq!((block.length(), block.handle() % 16), (2, 0));
        for offset in OFFSETS {
            assert_eq!(word(block.handle() + offset).get(), 0);
            word(block.handle() + offset).set(world.numbered(number + offset));
        }
        blocks.push((number, block.handle()));
    }
    while !blocks.is_empty() {
        world.free(blocks.swap_remove(random.usize(..blocks.len())).1).unwrap();
        world.collect(true);
        assert_eq!(world.object_count(), blocks.len() * OFFSETS.len());
        for &(number, block) in &blocks {
            assert_eq!(OFFSETS.map(|offset| word(word(block + offset).get()).get() - offset), [number; 3]);
        }
    }
    let statistics = world.statistics().to_string();
    assert!(statistics.contains("allocations 80, frees 80, live heap 0, live gc 0,"), "{statistics}");
}

#[test]
fn raw_memory_refuses_a_size_that_overflows_and_an_address_that_it_did_not_give() {
    let mut world = World::new(Settings::default());
    assert_eq!(world.heap.raw.allocate(descriptor(16, &[], 8, &[0]), 1 << 61), None);
    assert_eq!(world.heap.raw.allocate_bytes(usize::MAX - 3), None);
    let block = world.heap.raw.allocate_bytes(64).unwrap();
    assert_eq!([block + 1, block + 32, block].map(|it| world.free(it)), [Err(InvalidFree), Err(InvalidFree), Ok(())]);
}

#[test]
fn an_anchor_pins_until_it_is_freed_and_its_number_is_not_reused() {
    let mut world = stressed_world();
    let object = world.numbered(5);
    let first = world.heap.anchors.add(object);
    world.collect(true);
    assert_eq!((world.heap.anchors.get(first), word(object).get()), (Some(object), 5));
    world.heap.anchors.free(first);
    world.collect(true);
    assert_eq!(world.object_count(), 0);

    let second = world.heap.anchors.add(1);
    world.heap.anchors.free(first);
    assert_eq!([first, 0, second, second + 1].map(|it| world.heap.anchors.get(it)), [None, None, Some(1), None]);
    assert_eq!(world.heap.anchors.count(), 1);
}
