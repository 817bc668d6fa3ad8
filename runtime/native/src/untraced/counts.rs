//! Makes, counts and frees cells. Nothing here is a safepoint or runs compiled code, and nothing recurses.

use alloc::vec::Vec;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{AcqRel, Relaxed, SeqCst};
use core::{mem, ptr};

use larva_abi::cell::{CLASSES, GRAIN};
use larva_abi::descriptor::Descriptor;

use super::space::class_of;
use super::{BEFORE_PAYLOAD, CHECKED, COUNTED, FINALIZABLE, FREES, SOLE, Shortage, cell_at, cell_size, count, kind};
use crate::heap::map::Kind;
use crate::heap::object::{self, FLAGS, HEADER, POISON, WORD};
use crate::heap::{Mortal, Object};
use crate::platform::{self, valgrind};
use crate::thread::Thread;

/// So many retired pointers are worth stopping the other threads for.
const MAX_RETIRED: usize = 4096;

#[inline]
pub(super) fn counted_at(address: usize) -> Option<Object> {
    cell_at(address).filter(|cell| cell.has(COUNTED))
}

/// The same without a division, if the object's type says that the word is no borrow.
#[inline(always)]
pub(super) fn counted_in(word: usize, may_be_borrow: bool) -> Option<Object> {
    if may_be_borrow {
        return counted_at(word);
    }
    // SAFETY: an owned handle is null or an object's.
    (word != 0).then(|| unsafe { Object::new(word) }).filter(|object| object.has(COUNTED))
}

/// Gives the count as it was.
#[inline(always)]
fn add(cell: Object, amount: i64) -> u64 {
    if !platform::is_alone() {
        return count(cell).fetch_add(amount as u64, AcqRel);
    }
    let before = count(cell).load(Relaxed);
    count(cell).store(before.wrapping_add_signed(amount), Relaxed);
    before
}

impl Thread {
    pub(super) fn free_cells(&mut self) -> &mut [u64; CLASSES] {
        if self.share.is_watched { &mut self.share.free_cells } else { &mut self.mutator.context.free_cells }
    }

    /// `header` is a descriptor's address with the cell's flags.
    #[inline]
    pub fn try_allocate_cell(&mut self, header: usize, length: usize, has_collected: bool) -> Result<Object, Shortage> {
        // SAFETY: compiled code passes one of its descriptors.
        let descriptor = unsafe { &*((header & !FLAGS) as *const Descriptor) };
        let bytes = object::checked_bytes(descriptor, length).ok_or(Shortage::OutOfMemory)?;
        let space = &self.runtime.untraced;
        if self.share.poisons && !has_collected && space.lock().is_stress_due() {
            return Err(Shortage::CollectionDue);
        }
        let (cell, is_zeroed) = match class_of((bytes + WORD).next_multiple_of(GRAIN as usize)) {
            Some((class, size)) => {
                let list = &mut self.free_cells()[class];
                let first = if *list == 0 { space.lock().take_list(class, size, has_collected)? } else { *list };
                // SAFETY: the list holds free cells.
                let cell = unsafe { Object::new(first as usize) };
                *list = count(cell).load(Relaxed);
                (cell, false)
            }
            None => (space.lock().take_large(bytes + WORD, has_collected)?, true),
        };
        let payload = cell.handle()..cell.handle() + bytes - HEADER;
        if self.share.is_watched {
            valgrind::allocated(payload.clone());
        }
        if header & CHECKED != 0 {
            space.lock().has_checked_cells = true;
        }
        // SAFETY: the cell is this thread's, and has room for the payload.
        unsafe {
            if !is_zeroed {
                object::fill(payload, 0);
            }
            Object::create(cell.start(), descriptor, length);
        }
        cell.set_header(header);
        count(cell).store(1, Relaxed);
        Ok(cell)
    }

    /// A cell that rests is not used again before the next sweep.
    #[inline(always)]
    fn free_cell(&mut self, cell: Object, rests: bool) {
        if self.share.is_watched {
            self.note_free(cell);
        }
        cell.set_header(0);
        if kind(cell.handle()) == Kind::LargeCell {
            self.runtime.untraced.lock().free_large(cell);
        } else if !rests && !self.share.is_watched {
            let (class, _) = class_of(cell_size(cell.handle())).expect("it is small");
            count(cell).store(mem::replace(&mut self.mutator.context.free_cells[class], cell.handle() as u64), Relaxed);
        }
    }

    #[cold]
    fn note_free(&self, cell: Object) {
        FREES.fetch_add(1, Relaxed);
        if self.share.poisons {
            // SAFETY: the cell is dead.
            unsafe { object::fill(cell.handle()..cell.extent().end, POISON) };
        }
        valgrind::freed(cell.handle());
    }

    pub fn retain(&mut self, address: usize) {
        counted_at(address).inspect(|&cell| _ = add(cell, 1));
    }

    pub fn release(&mut self, address: usize) {
        if let Some(cell) = counted_at(address).filter(|&cell| add(cell, -1) == 1) {
            self.destroy(cell);
        }
    }

    /// Frees a cell that nothing owns, and all that only it owned. One with a finalizer is kept for that.
    pub fn destroy(&mut self, first: Object) {
        let (mut dying, mut next) = (mem::take(&mut self.share.dying), Some(first));
        while let Some(cell) = next.take().or_else(|| dying.pop()) {
            if cell.has(FINALIZABLE) {
                count(cell).store(1, Relaxed);
                self.make_due(cell);
                continue;
            }
            let may_be_borrow = object::holds_borrows(cell.descriptor());
            cell.visit_owned(|slot| {
                if let Some(child) = counted_in(slot.get(), may_be_borrow).filter(|&child| add(child, -1) == 1) {
                    dying.extend(next.replace(child));
                }
            });
            self.free_cell(cell, cell.header() & (COUNTED | CHECKED) == CHECKED);
        }
        self.share.dying = dying;
    }

    /// Takes a cell's finalizer from it.
    pub fn mortal(&mut self, cell: Object) -> Mortal {
        cell.take_flag(FINALIZABLE);
        Mortal { handle: cell.handle(), finalizer: self.runtime.untraced.lock().finalizers.remove(&cell.handle()) }
    }

    /// The queue takes over one of the cell's references.
    #[cold]
    pub(super) fn make_due(&mut self, cell: Object) {
        let mortal = self.mortal(cell);
        self.mutator.due.push_back(mortal);
        self.mutator.context.has_chores = 1;
    }

    /// Frees a manual cell that needs nothing else, and tells whether it did.
    #[inline]
    pub fn try_delete(&mut self, handle: usize) -> bool {
        // SAFETY: in a block of cells, the word before a handle is readable.
        let cell = (kind(handle) == Kind::Cells).then(|| unsafe { Object::new(handle) });
        let is_plain = |&cell: &Object| cell.header() & FLAGS == SOLE && count(cell).load(Relaxed) == 1;
        let Some(cell) = cell.filter(is_plain).filter(|it| !object::owns_anything(it.descriptor())) else {
            return false;
        };
        self.free_cell(cell, false);
        true
    }

    /// Marks a manual cell as being deleted. It is `None` if there is no such cell, or its deletion has begun.
    pub fn begin_delete(&mut self, handle: usize) -> Option<Object> {
        cell_at(handle)
            .filter(|&cell| cell.handle() == handle && !cell.has(COUNTED) && count(cell).swap(0, AcqRel) == 1)
    }

    /// Releases a pointer that was overwritten where other threads may have read it. One of them may be about to retain
    /// it, and does that before its next safepoint.
    pub fn retire(&mut self, address: usize) {
        let Some(cell) = counted_at(address) else { return };
        if self.runtime.attached.load(SeqCst) == 1 {
            return self.release(address);
        }
        self.mutator.retired.push(address);
        let is_awaited = count(cell).load(Relaxed) == 1 && (cell.has(FINALIZABLE) || kind(address) == Kind::LargeCell);
        self.mutator.context.has_chores |= u64::from(is_awaited || self.mutator.retired.len() >= MAX_RETIRED);
    }

    /// # Safety
    /// A value of the descriptor's type lies there.
    pub unsafe fn retain_value(&mut self, value: *const u64, descriptor: &Descriptor) {
        // SAFETY: the caller's promise.
        object::owned_offsets(descriptor)
            .0
            .iter()
            .for_each(|&offset| self.retain(unsafe { value.byte_add(offset as usize).read() } as usize));
    }

    /// Moves a value over another, word by word, and releases what that one owned.
    ///
    /// # Safety
    /// Values of the descriptor's type lie at both, or the source is null. Only this thread knows of the source.
    pub unsafe fn replace_value(
        &mut self,
        target: *mut u64,
        source: *const u64,
        descriptor: &Descriptor,
        is_shared: bool,
    ) {
        let (mut owned, mut old) = (object::owned_offsets(descriptor).0.iter().peekable(), Vec::new());
        for index in 0..descriptor.size as usize / WORD {
            // SAFETY: the caller's promise. A value that holds a pointer is made of whole words.
            let (word, new) = unsafe {
                (AtomicU64::from_ptr(target.add(index)), if source.is_null() { 0 } else { source.add(index).read() })
            };
            match owned.next_if(|&&offset| offset as usize == index * WORD) {
                Some(_) => old.extend(Some(word.swap(new, SeqCst) as usize).filter(|&it| it != 0)),
                None => word.store(new, Relaxed),
            }
        }
        // Only now, since one of them may be what keeps the target alive.
        old.into_iter().for_each(|address| if is_shared { self.retire(address) } else { self.release(address) });
    }

    /// # Safety
    /// So many values of the descriptor's type lie at both.
    pub unsafe fn copy_values(&mut self, target: *mut u64, source: *const u64, descriptor: &Descriptor, count: usize) {
        let words = descriptor.size as usize / WORD;
        let mut copy = alloc::vec![0; words * count];
        // SAFETY: the caller's promise, and the copy is of that size.
        unsafe {
            platform::copy_words(copy.as_mut_ptr(), source, copy.len());
            copy.chunks(words).for_each(|value| self.retain_value(value.as_ptr(), descriptor));
            for (index, value) in copy.chunks(words).enumerate() {
                self.replace_value(target.add(index * words), ptr::from_ref(&value[0]), descriptor, true);
            }
        }
    }

    /// Keeps the counted object at an address alive as a pin would.
    pub fn pin_cell(&mut self, address: usize) {
        if let Some(cell) =
            counted_at(address).filter(|cell| !cell.has(SOLE) && self.share.pinned.insert(cell.handle()))
        {
            add(cell, 1);
            self.share.pins.push((self.mutator.context.pin_count, cell));
            self.mutator.context.pin_count += 1;
        }
    }

    pub fn unpin_cells(&mut self, count: u64) {
        while let Some((_, cell)) = self.share.pins.pop_if(|(number, _)| *number >= count) {
            self.share.pinned.remove(&cell.handle());
            self.release(cell.handle());
        }
    }
}

const _: () = assert!(larva_abi::cell::COUNT_OFFSET == -(BEFORE_PAYLOAD as i32));
