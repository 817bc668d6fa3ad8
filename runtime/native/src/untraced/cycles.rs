//! Finds the counted cells that only each other keep alive.
//!
//! It takes every reference between cells out of the counts. A cell whose count is left above zero is held from outside,
//! and lives with all that it reaches. So it needs no roots, and costs the program nothing between collections.

use alloc::format;
use alloc::vec::Vec;
use core::sync::atomic::Ordering::Relaxed;

use super::counts::counted_at;
use super::{COUNTED, FINALIZABLE, contains, count, kind};
use crate::heap::map::Kind;
use crate::heap::object::{self, KEPT};
use crate::heap::{Failure, Object};
use crate::thread::Thread;

fn can_be_in_cycle(cell: Object) -> bool {
    cell.has(COUNTED) && object::owns_anything(cell.descriptor())
}

fn visit_children(cell: Object, mut visit: impl FnMut(Object)) {
    let may_be_borrow = object::holds_borrows(cell.descriptor());
    cell.visit_owned(|slot| {
        super::counts::counted_in(slot.get(), may_be_borrow)
            .filter(|&it| can_be_in_cycle(it))
            .into_iter()
            .for_each(&mut visit);
    });
}

/// Marks all that these reach.
fn mark(cells: impl Iterator<Item = Object>) {
    let mut pending = Vec::new();
    for cell in cells {
        pending.push(cell);
        while let Some(cell) = pending.pop() {
            if !cell.has(KEPT) {
                cell.add_flags(KEPT);
                visit_children(cell, |child| pending.extend(Some(child).filter(|it| !it.has(KEPT))));
            }
        }
    }
}

fn change_counts(cells: impl Iterator<Item = Object>, amount: i64) {
    cells.for_each(|cell| {
        visit_children(cell, |child| {
            count(child).store(count(child).load(Relaxed).wrapping_add_signed(amount), Relaxed)
        })
    });
}

fn verify(cell: Object) -> Result<(), Failure> {
    let mut is_dangling = false;
    cell.visit_owned(|slot| {
        is_dangling |= contains(slot.get()) && kind(slot.get()) != Kind::Region && counted_at(slot.get()).is_none()
    });
    let fault = if is_dangling { "holds one that has been freed" } else { "has more owners than its count says" };
    let is_sound = !is_dangling && count(cell).load(Relaxed) as i64 >= 0;
    is_sound
        .then_some(())
        .ok_or_else(|| Failure::Corrupt(format!("the {} at {:#x} {fault}", cell.type_name(), cell.handle())))
}

impl Thread {
    /// Releases what all threads have retired. The others are stopped.
    pub fn release_retired(&mut self, others: &mut [&mut Thread]) {
        others.iter_mut().for_each(|other| self.mutator.retired.append(&mut other.mutator.retired));
        core::mem::take(&mut self.mutator.retired).into_iter().for_each(|address| self.release(address));
    }

    /// Frees the cycles that have no finalizer left, makes the others' due, and sweeps. The others are stopped.
    pub fn collect_cycles(&mut self, others: &mut [&mut Thread]) -> Result<(), Failure> {
        self.release_retired(others);
        let space = self.runtime.untraced.lock();
        let cells = || space.cells().filter(|&cell| can_be_in_cycle(cell));
        change_counts(cells(), -1);
        if self.runtime.settings.verify {
            cells().try_for_each(verify)?;
        }
        mark(cells().filter(|&cell| count(cell).load(Relaxed) > 0));
        change_counts(cells(), 1);
        // A finalizer may revive its object, and so finds all that it reaches whole.
        let due: Vec<_> = cells().filter(|cell| cell.header() & (KEPT | FINALIZABLE) == FINALIZABLE).collect();
        mark(due.iter().copied());
        let dead: Vec<_> = cells().filter(|cell| !cell.take_flag(KEPT)).collect();
        drop(space);

        due.iter().chain(&dead).for_each(|cell| self.retain(cell.handle()));
        due.into_iter().for_each(|cell| self.make_due(cell));
        dead.iter().for_each(|&cell| self.empty(cell));
        dead.into_iter().for_each(|cell| self.release(cell.handle()));
        others.iter_mut().for_each(|other| other.free_cells().fill(0));
        self.free_cells().fill(0);
        self.runtime.untraced.lock().sweep();
        Ok(())
    }

    /// Releases all that an object owns.
    pub fn empty(&mut self, object: Object) {
        object.visit_owned(|slot| {
            let address = slot.get();
            slot.set(0);
            self.release(address);
        });
    }
}
