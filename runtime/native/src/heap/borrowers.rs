//! The objects that hold borrows.
//!
//! What a borrow points into may not move, and that must be known before anything does, so before it is known which
//! holders are alive. Hence these lists. A listed holder only keeps its targets in place: tracing keeps them alive.

use alloc::vec::Vec;

use super::map::{Kind, Map};
use super::object::{Object, Slot};
use super::roots::Roots;

/// Weak handles.
#[derive(Default)]
pub struct Borrowers {
    young: Vec<usize>,
    old: Vec<usize>,
}

impl Borrowers {
    pub fn add(&mut self, object: Object) {
        self.young.push(object.handle());
    }

    pub fn append(&mut self, other: &mut Self) {
        self.young.append(&mut other.young);
        self.old.append(&mut other.old);
    }

    /// Reports the borrows that may point into what is being collected. Nothing may be added until [`Self::sweep`].
    pub fn scan(&mut self, roots: &mut Roots, remembered: &[Object], is_full: bool) {
        let (old, remembered) = if is_full { (&mut self.old[..], &[][..]) } else { (&mut [][..], remembered) };
        for handle in self.young.iter_mut().chain(old) {
            // SAFETY: the last collection has left handles in the list, which stays in place during this one.
            let (holder, slot) = unsafe { (Object::new(*handle), Slot::new(&raw mut *handle as usize)) };
            roots.add_borrows_of(holder);
            roots.add_weak(slot);
        }
        remembered.iter().for_each(|&object| roots.add_borrows_of(object));
    }

    /// Drops the dead, once the pages have their final kinds.
    pub fn sweep(&mut self, map: &Map, is_full: bool) {
        if is_full {
            self.old.retain(|&handle| handle != 0);
        }
        self.young.retain(|&handle| {
            let is_old = matches!(map.kind(handle), Kind::Old | Kind::OldLarge);
            if is_old {
                self.old.push(handle);
            }
            handle != 0 && !is_old
        });
    }
}
