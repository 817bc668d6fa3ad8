//! What a collection starts from. All roots are gathered before any is followed, so that pins come before moves.

use alloc::vec::Vec;

use super::map::{Kind, Map};
use super::object::Slot;

/// Reports the roots that lie outside the heap's own structures: stacks and globals.
pub type RootScan<'a> = &'a mut dyn FnMut(&mut Roots);

pub struct Roots {
    map: Map,
    /// Roots into pages of a lower kind are dropped at once, so the old part of a deep stack costs no memory.
    lowest_kind: Kind,
    /// The verifier wants to see every handle.
    keeps_all_handles: bool,
    pub(super) handles: Vec<Slot>,
    pub(super) addresses: Vec<usize>,
    pub(super) weak: Vec<Slot>,
    pub frame_count: usize,
}

impl Roots {
    pub(super) fn new(map: Map, is_full: bool, keeps_all_handles: bool) -> Self {
        let lowest_kind = if is_full { Kind::Old } else { Kind::YoungLarge };
        let (handles, addresses, weak) = Default::default();
        Self { map, lowest_kind, keeps_all_handles, handles, addresses, weak, frame_count: 0 }
    }

    fn is_collected(&self, address: usize) -> bool {
        self.map.kind(address) >= self.lowest_kind
    }

    /// Keeps the slot's object alive, and updates the slot if it moves.
    #[inline]
    pub fn add_handle(&mut self, slot: Slot) {
        if self.is_collected(slot.get()) || (self.keeps_all_handles && slot.get() != 0) {
            self.handles.push(slot);
        }
    }

    /// Any word. An object that it points into stays alive and in place.
    #[inline]
    pub fn add_address(&mut self, address: usize) {
        if self.is_collected(address) && self.addresses.last() != Some(&address) {
            self.addresses.push(address);
        }
    }

    /// The slot follows its object, and becomes null if that dies.
    pub fn add_weak(&mut self, slot: Slot) {
        if self.is_collected(slot.get()) {
            self.weak.push(slot);
        }
    }
}
