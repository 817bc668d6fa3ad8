//! A thread's regions. They nest and only the innermost is allocated in, so all lie on one stack of blocks, and ending one
//! is a return to a mark. What is allocated outside any stays for good.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;
use core::{ptr, slice};

use larva_abi::descriptor::Descriptor;

use super::FREES;
use crate::heap::map::{BLOCK, Kind, PAGE, block_around};
use crate::heap::object::{self, POISON};
use crate::heap::{Mortal, Object};
use crate::platform::valgrind;
use crate::thread::Thread;

const MAX_SMALL_BYTES: usize = BLOCK / 4;
/// How many free blocks a thread keeps for its next regions.
const MAX_SPARE_BLOCKS: usize = 2048;

#[derive(Clone, Copy, Default)]
struct Mark {
    blocks: usize,
    cursor: usize,
    large: usize,
    mortals: usize,
}

#[derive(Default)]
pub struct Arena {
    /// The part of each that objects fill. For the last, that goes on to the context's cursor.
    blocks: Vec<Range<usize>>,
    spare_blocks: Vec<usize>,
    /// Each has one object.
    large: Vec<(Object, Range<usize>)>,
    mortals: Vec<Mortal>,
    marks: Vec<Mark>,
}

/// The objects that leave a region, by their handles.
type Survivors = BTreeMap<usize, Object>;

impl Thread {
    fn cursor(&self) -> usize {
        self.mutator.context.region_cursor as usize
    }

    fn set_cursor(&mut self, cursor: usize) {
        let end = self.share.arena.blocks.last().map_or(0, |block| block.start + BLOCK);
        let context = &mut self.mutator.context;
        (context.region_cursor, context.region_limit) =
            (cursor as u64, if self.share.is_watched { cursor } else { end } as u64);
    }

    /// What has been filled since the mark.
    fn filled(&self, mark: Mark) -> impl Iterator<Item = Range<usize>> {
        let Arena { blocks, large, .. } = &self.share.arena;
        let small = blocks.iter().zip(1..).skip(mark.blocks.saturating_sub(1)).map(move |(block, number)| {
            let start = if number == mark.blocks { mark.cursor } else { block.start };
            start..if number == blocks.len() { self.cursor() } else { block.end }
        });
        small.chain(large[mark.large..].iter().map(|(object, _)| object.extent()))
    }

    pub fn region_objects(&self) -> impl Iterator<Item = Object> {
        // SAFETY: at a call of the runtime, whole objects fill these ranges.
        self.filled(Mark::default()).flat_map(|range| unsafe { Object::all_in(range) })
    }

    /// Makes room for a small object, and gives the cursor.
    pub fn refill_region(&mut self, bytes: usize) -> Option<usize> {
        let cursor = self.cursor();
        let arena = &mut self.share.arena;
        if arena.blocks.last().is_none_or(|block| cursor + bytes > block.start + BLOCK) {
            let take = || Some(self.runtime.untraced.lock().take(BLOCK, Kind::Region)?.start);
            let block = arena.spare_blocks.pop().or_else(take)?;
            arena.blocks.last_mut().into_iter().for_each(|last| last.end = cursor);
            arena.blocks.push(block..block);
            self.set_cursor(block);
        }
        if self.share.is_watched {
            valgrind::allow(self.cursor()..self.cursor() + bytes);
        }
        Some(self.cursor())
    }

    pub fn allocate_in_region(&mut self, descriptor: &'static Descriptor, length: usize) -> Option<Object> {
        let bytes = object::checked_bytes(descriptor, length)?;
        let object = if bytes <= MAX_SMALL_BYTES {
            let start = self.refill_region(bytes)?;
            self.set_cursor(start + bytes);
            // SAFETY: that much room has just been taken.
            unsafe {
                object::fill(start..start + bytes, 0);
                Object::create(start, descriptor, length)
            }
        } else {
            // Pages of a block's size would not come zeroed.
            let run =
                self.runtime.untraced.lock().take(if bytes == BLOCK { bytes + PAGE } else { bytes }, Kind::Region)?;
            // SAFETY: the pages are zeroed.
            self.share.arena.large.push_mut((unsafe { Object::create(run.start, descriptor, length) }, run)).0
        };
        self.share.arena.mortals.extend(object::owns_anything(descriptor).then(|| Mortal::owner(object)));
        Some(object)
    }

    /// Those of all its regions, oldest first.
    pub fn region_mortals(&mut self) -> &mut Vec<Mortal> {
        &mut self.share.arena.mortals
    }

    #[inline]
    pub fn enter_region(&mut self) {
        let cursor = self.cursor();
        let Arena { blocks, large, mortals, marks, .. } = &mut self.share.arena;
        marks.push(Mark { blocks: blocks.len(), cursor, large: large.len(), mortals: mortals.len() });
    }

    fn mark(&self) -> Mark {
        self.share.arena.marks.last().copied().unwrap_or_default()
    }

    pub fn has_region_mortals(&self) -> bool {
        self.share.arena.mortals.len() > self.mark().mortals
    }

    /// The objects of the innermost region that a handle reaches.
    fn survivors(&self, carried: usize) -> Survivors {
        let mut survivors = Survivors::new();
        if super::kind(carried) != Kind::Region {
            return survivors;
        }
        let ends: BTreeMap<_, _> = self.filled(self.mark()).map(|range| (range.start, range.end)).collect();
        let mut pending = alloc::vec![carried];
        while let Some(handle) = pending.pop() {
            if ends.range(..handle).next_back().is_some_and(|(_, &end)| handle < end) {
                // SAFETY: it is a handle into the region.
                let object = unsafe { Object::new(handle) };
                if survivors.insert(handle, object).is_none() {
                    object.visit_handles(&mut |slot| pending.push(slot.get()));
                }
            }
        }
        survivors
    }

    /// Takes the newest finalizer of the innermost region whose object is not carried out of it.
    pub fn next_in_region(&mut self, carried: usize) -> Option<Mortal> {
        let (survivors, first) = (self.survivors(carried), self.mark().mortals);
        let mortals = &mut self.share.arena.mortals;
        let index =
            mortals[first..].iter().rposition(|it| it.finalizer.is_some() && !survivors.contains_key(&it.handle))?;
        Some(mortals.remove(first + index))
    }

    /// Ends the innermost region if all it did was to move the cursor, and tells whether it did.
    #[inline]
    pub fn try_rewind(&mut self) -> bool {
        let Arena { blocks, large, mortals, marks, .. } = &mut self.share.arena;
        let is_plain =
            |mark: &mut Mark| mark.blocks == blocks.len() && mark.large == large.len() && mark.mortals == mortals.len();
        let mark = if self.share.is_watched { None } else { marks.pop_if(is_plain) };
        mark.inspect(|mark| self.mutator.context.region_cursor = mark.cursor as u64).is_some()
    }

    /// Ends the innermost region, whose finalizers have run, or else frees what lies outside any. Gives what has become of
    /// the carried handle, or `None` if memory has run out.
    #[inline]
    pub fn exit_region(&mut self, carried: usize) -> Option<usize> {
        if carried == 0 && !self.has_region_mortals() {
            self.free_region();
            return Some(0);
        }
        self.exit_carrying(carried)
    }

    #[cold]
    fn exit_carrying(&mut self, carried: usize) -> Option<usize> {
        let (mut survivors, first) = (self.survivors(carried), self.mark().mortals);
        let mut mortals = self.share.arena.mortals.split_off(first);
        mortals.extract_if(.., |it| !survivors.contains_key(&it.handle)).for_each(|dead| self.empty(dead.object()));
        let contents = |object: &Object| {
            // SAFETY: these are the object's own bytes.
            let payload =
                unsafe { slice::from_raw_parts(object.handle() as *const u8, object.extent().end - object.handle()) };
            (object.descriptor(), object.length(), payload.to_vec())
        };
        let copies: Vec<_> = survivors.values().map(contents).collect();
        self.free_region();
        for (object, (descriptor, length, payload)) in survivors.values_mut().zip(copies) {
            *object = self.allocate_in_region(descriptor, length)?;
            // SAFETY: it has the same type and length.
            unsafe { ptr::copy_nonoverlapping(payload.as_ptr(), object.handle() as *mut u8, payload.len()) };
        }
        let moved = |handle| survivors.get(&handle).map_or(handle, |object| object.handle());
        survivors.values().for_each(|object| object.visit_handles(&mut |slot| slot.set(moved(slot.get()))));
        let finalized = mortals.into_iter().filter(|it| it.finalizer.is_some());
        self.share.arena.mortals.extend(finalized.map(|it| Mortal { handle: moved(it.handle), ..it }));
        self.traces.follow(carried, moved(carried));
        Some(moved(carried))
    }

    #[inline]
    fn free_region(&mut self) {
        let mark = self.mark();
        if self.share.is_watched {
            self.filled(mark).for_each(|range| self.note_freed(range));
        }
        let arena = &mut self.share.arena;
        arena.marks.pop();
        while arena.blocks.len() > mark.blocks
            && let Some(block) = arena.blocks.pop()
        {
            if arena.spare_blocks.len() < MAX_SPARE_BLOCKS {
                arena.spare_blocks.push(block.start);
            } else {
                // SAFETY: its region has ended.
                unsafe { self.runtime.untraced.lock().give_back(block_around(block.start)) };
            }
        }
        while arena.large.len() > mark.large
            && let Some((_, run)) = arena.large.pop()
        {
            // SAFETY: its region has ended.
            unsafe { self.runtime.untraced.lock().give_back(run) };
        }
        self.set_cursor(mark.cursor);
    }

    #[cold]
    fn note_freed(&self, range: Range<usize>) {
        // SAFETY: whole objects fill the range, and all are dead.
        unsafe {
            FREES.fetch_add(Object::all_in(range.clone()).count(), Relaxed);
            if self.share.poisons {
                object::fill(range.clone(), POISON);
            }
        }
        valgrind::forbid(range);
    }
}
