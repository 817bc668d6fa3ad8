//! What a collection starts from. All roots are gathered before any is followed, so that pins come before moves.

use alloc::vec::Vec;

use super::map::{Kind, Map};
use super::object::{Object, Slot, WORD};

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
    /// What borrows in objects point at.
    pub(super) borrowed: Vec<usize>,
    pub frame_count: usize,
    /// How much memory outside the stack was read to find them all.
    pub(super) scanned_bytes: usize,
}

impl Roots {
    pub(super) fn new(map: Map, is_full: bool, keeps_all_handles: bool) -> Self {
        let lowest_kind = if is_full { Kind::Old } else { Kind::YoungLarge };
        let (handles, addresses, weak, borrowed) = Default::default();
        Self {
            map,
            lowest_kind,
            keeps_all_handles,
            handles,
            addresses,
            weak,
            borrowed,
            frame_count: 0,
            scanned_bytes: 0,
        }
    }

    pub(super) fn is_collected(&self, address: usize) -> bool {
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

    /// # Safety
    /// The entries are those of a [`larva_abi::GLOBAL_ROOTS_SECTION`].
    pub unsafe fn add_globals(&mut self, entries: &[usize]) {
        for &entry in entries.iter().filter(|&&entry| entry != 0) {
            // SAFETY: without its tag, an entry is the address of a word in a global.
            let slot = unsafe { Slot::new(entry & !1) };
            if entry & 1 == 0 { self.add_handle(slot) } else { self.add_address(slot.get()) }
        }
    }

    /// An object that is not traced itself keeps all that it points to alive.
    pub fn add_object(&mut self, object: Object) {
        object.visit_handles(&mut |slot| self.add_handle(slot));
        object.visit_borrows(&mut |slot| self.add_address(slot.get()));
        self.scanned_bytes += object.bytes();
    }

    /// What the object's borrows point into stays in place, if it survives.
    pub(super) fn add_borrows_of(&mut self, holder: Object) {
        holder.visit_borrows(&mut |slot| {
            self.scanned_bytes += WORD;
            if self.is_collected(slot.get()) {
                self.borrowed.push(slot.get());
            }
        });
    }

    /// The slot follows its object, and becomes null if that dies.
    pub fn add_weak(&mut self, slot: Slot) {
        if self.is_collected(slot.get()) {
            self.weak.push(slot);
        }
    }
}
