//! Borrows that objects hold. The random graphs have them too.

use super::map::Kind;
use super::*;

const BORROW: usize = 8;

fn holder() -> &'static Descriptor {
    borrower(16, [&[], &[BORROW as u32]], 0, [&[], &[]])
}

fn checked_world() -> World {
    World::new(Settings { verify: true, ..Settings::default() })
}

#[test]
fn a_borrow_keeps_its_target_in_place_while_the_holder_moves() {
    let mut world = checked_world();
    let (target, first_place) = (world.allocate(descriptor(32, &[], 0, &[]), 0), world.allocate(holder(), 0));
    word(target + 24).set(7);
    world.store(first_place, BORROW, target + 24);
    world.roots.handles[0] = first_place;
    for is_full in [false, false, false, true, true] {
        world.collect(is_full);
        assert_ne!(world.roots.handles[0], first_place);
        assert_eq!(word(world.roots.handles[0] + BORROW).get(), target + 24);
        assert_eq!((word(target + 24).get(), world.object_count()), (7, 2));
    }
    world.store(world.roots.handles[0], BORROW, 0);
    world.collect(true);
    assert_eq!(world.object_count(), 1);
}

#[test]
fn a_ring_of_borrows_dies_in_one_collection() {
    for is_full in [false, true] {
        let (mut world, holder) = (checked_world(), holder());
        let ring: Vec<usize> = (0..1000).map(|_| world.allocate(holder, 0)).collect();
        (0..1000).for_each(|index| world.store(ring[index], BORROW, ring[(index + 1) % 1000] + BORROW));
        world.roots.handles[0] = ring[0];
        world.collect(is_full);
        assert_eq!(world.object_count(), 1000);
        world.roots.handles[0] = 0;
        world.collect(is_full);
        assert_eq!(world.object_count(), 0);
    }
}

#[test]
fn an_old_holder_is_remembered_only_until_its_target_is_old() {
    let mut world = checked_world();
    world.roots.handles[0] = world.allocate(holder(), 0);
    world.collect(true);
    let target = world.allocate(descriptor(8, &[], 0, &[]), 0);
    world.store(world.roots.handles[0], BORROW, target);
    for (kind, remembered) in [(Kind::Young, 1), (Kind::Old, 0)] {
        world.collect(false);
        assert_eq!((world.heap.map.kind(target), world.mutator.remembered.len()), (kind, remembered));
    }
}

#[test]
fn the_verifier_reports_a_borrow_stored_without_a_barrier() {
    let mut world = checked_world();
    world.roots.handles[0] = world.allocate(holder(), 0);
    world.collect(true);
    word(world.roots.handles[0] + BORROW).set(world.allocate(holder(), 0));
    let Err(Failure::Corrupt(finding)) = world.try_collect(false) else { panic!("the verifier found nothing") };
    assert!(finding.contains("holds a borrow of a young object"), "{finding}");
}
