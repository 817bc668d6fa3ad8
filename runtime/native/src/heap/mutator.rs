//! A thread's own share of the heap: where it allocates, what it has remembered and what it has pinned. Nothing here
//! takes the heap's lock.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::mem;
use core::ops::Range;

use larva_abi::context::Context;
use larva_abi::descriptor::Descriptor;

use super::borrowers::Borrowers;
use super::large::MAX_SMALL_BYTES;
use super::map::{Kind, Map};
use super::mortals::{Mortal, Mortals};
use super::nursery::Nursery;
use super::object::{self, CARDED, Object, Slot, UNLOGGED};
use super::roots::Roots;

/// A region is zeroed this much at a time, so that it is still in the first-level cache when objects are put in it.
const PIECE_BYTES: usize = 8 << 10;
/// How many of the newest pins a new one is compared with.
const RECENT_PINS: usize = 4;
const MIN_PINS_TO_MERGE: usize = 256;

struct Pin {
    /// The address that was pinned or, once it has been looked up, its whole object.
    extent: Range<usize>,
    /// The context's `pin_count` before it was made.
    number: u64,
}

/// Pins that are set aside, and still hold.
pub struct Pins {
    list: Vec<Pin>,
    count: u64,
}

impl Pins {
    pub fn scan(&self, roots: &mut Roots) {
        self.list.iter().for_each(|pin| roots.add_address(pin.extent.start));
    }
}

#[repr(C)]
pub struct Mutator {
    pub context: Context,
    map: Map,
    /// The objects in these, and from `piece_start` to the cursor, have not been handed to the nursery.
    pieces: Vec<Range<usize>>,
    piece_start: usize,
    /// The memory from the context's limit to here is this thread's too, but is not zeroed yet.
    region_end: usize,
    /// More regions of this thread's, so that it takes the lock less often.
    pub(super) spare_regions: Vec<Range<usize>>,
    /// The old objects that are not [`UNLOGGED`]: the only ones that may hold young handles.
    pub(super) remembered: Vec<Object>,
    pub(super) borrowers: Borrowers,
    pub mortals: Mortals,
    /// Those whose finalizers are to run. Each is a root and, if it is counted, an owned reference.
    pub due: VecDeque<Mortal>,
    /// Owned pointers that are released once no other thread can be about to retain them.
    pub retired: Vec<usize>,
    pins: Vec<Pin>,
    pins_to_merge: usize,
}

impl Mutator {
    pub(super) fn new(map: Map) -> Self {
        let (heap_start, heap_bytes) = (map.range().start as u64, map.range().len() as u64);
        Self {
            context: Context {
                cursor: 0,
                limit: 0,
                exception: 0,
                heap_start,
                heap_bytes,
                pin_count: 0,
                poll: 0,
                has_chores: 0,
                region_cursor: 0,
                region_limit: 0,
                free_cells: [0; _],
            },
            map,
            pieces: Vec::new(),
            piece_start: 0,
            region_end: 0,
            spare_regions: Vec::new(),
            remembered: Vec::new(),
            borrowers: Borrowers::default(),
            mortals: Mortals::default(),
            due: VecDeque::new(),
            retired: Vec::new(),
            pins: Vec::new(),
            pins_to_merge: MIN_PINS_TO_MERGE,
        }
    }

    /// A new object, if it is small and fits under the limit.
    pub fn try_allocate(&mut self, descriptor: &'static Descriptor, length: usize) -> Option<Object> {
        let bytes = object::checked_bytes(descriptor, length).filter(|&bytes| bytes <= MAX_SMALL_BYTES)? as u64;
        let start = self.context.cursor;
        (start + bytes <= self.context.limit).then(|| {
            self.context.cursor += bytes;
            // SAFETY: the memory between cursor and limit is zeroed and this thread's.
            self.note_new(unsafe { Object::create(start as usize, descriptor, length) })
        })
    }

    pub(super) fn note_new(&mut self, object: Object) -> Object {
        if object::holds_borrows(object.descriptor()) {
            self.borrowers.add(object);
        }
        if object::owns_anything(object.descriptor()) {
            self.mortals.young.push(Mortal::owner(object));
        }
        object
    }

    /// Tells the nursery of the objects allocated since the last time.
    pub(super) fn hand_over_objects(&mut self, nursery: &mut Nursery) {
        self.end_piece();
        // SAFETY: at a call of the runtime, every object under the cursor has its header and its length.
        self.pieces.drain(..).for_each(|piece| unsafe { nursery.add_piece(&self.map, piece) });
    }

    fn end_piece(&mut self) {
        let cursor = self.context.cursor as usize;
        self.pieces.push(mem::replace(&mut self.piece_start, cursor)..cursor);
    }

    /// Takes over what a stopped thread has noted for the next collection, and tells whether that had a region.
    pub(super) fn relieve(&mut self, other: &mut Self, nursery: &mut Nursery) -> bool {
        let had_region = other.region_end != 0;
        other.hand_over_objects(nursery);
        other.give_up_regions();
        self.remembered.append(&mut other.remembered);
        self.borrowers.append(&mut other.borrowers);
        self.mortals.append(&mut other.mortals);
        had_region
    }

    /// Gives up the rest of the current region. The objects in it have been handed over.
    pub(super) fn set_region(&mut self, region: Range<usize>) {
        (self.piece_start, self.region_end) = (region.start, region.end);
        (self.context.cursor, self.context.limit) = (region.start as u64, region.start as u64);
    }

    pub(super) fn give_up_regions(&mut self) {
        self.set_region(0..0);
        self.spare_regions.clear();
    }

    /// Makes room for a small object without the heap's lock, if it can.
    pub fn make_own_room(&mut self, bytes: usize) -> bool {
        while !self.extend_limit(bytes) {
            let Some(region) = self.spare_regions.pop() else { return false };
            self.end_piece();
            self.set_region(region);
        }
        true
    }

    /// Raises the limit by a piece, if the region has room for this many bytes.
    pub fn extend_limit(&mut self, bytes: usize) -> bool {
        let (cursor, limit) = (self.context.cursor as usize, self.context.limit as usize);
        let has_room = cursor + bytes <= self.region_end;
        if has_room {
            self.end_piece();
            let new_limit = (limit + PIECE_BYTES.max(bytes)).min(self.region_end);
            // SAFETY: the region is this thread's, and it has allocated nothing past the limit.
            unsafe { object::fill(limit..new_limit, 0) };
            self.context.limit = new_limit as u64;
        }
        has_room
    }

    /// The barrier's slow path: handles or borrows were stored in these bytes of the owner.
    #[inline]
    pub fn remember(&mut self, owner: Object, address: usize, bytes: usize) {
        if owner.has(UNLOGGED) && owner.take_flag(UNLOGGED) {
            self.remembered.push(owner);
        }
        if owner.has(CARDED) {
            owner.cards_over(address, bytes).iter().for_each(|card| card.set(1));
        }
    }

    /// The barrier of a store whose owner is not known.
    #[inline]
    pub fn remember_at(&mut self, address: usize, bytes: usize) {
        let owner = match self.map.kind(address) {
            _ if bytes == 0 => None,
            Kind::Old => self.map.last_recorded_up_to(address),
            Kind::OldLarge => Some(self.map.large_object_on(address)),
            _ => None,
        };
        if let Some(owner) = owner {
            self.remember(owner, address, bytes);
        }
    }

    /// Pins the object at an address, and tells whether it is time for `Heap::merge_pins`.
    pub fn pin(&mut self, address: usize) -> bool {
        // An earlier pin is never dropped before a later one, so it serves for both.
        let is_pinned = self.pins.iter().rev().take(RECENT_PINS).any(|pin| pin.extent.contains(&address));
        if !is_pinned && self.map.kind(address) != Kind::Free {
            self.pins.push(Pin { extent: address..address + 1, number: self.context.pin_count });
            self.context.pin_count += 1;
        }
        self.pins.len() >= self.pins_to_merge
    }

    pub fn unpin(&mut self, count: u64) {
        while self.pins.pop_if(|pin| pin.number >= count).is_some() {}
        self.context.pin_count = count;
    }

    pub fn take_pins(&mut self) -> Pins {
        Pins { list: mem::take(&mut self.pins), count: self.context.pin_count }
    }

    pub fn restore_pins(&mut self, pins: Pins) {
        (self.pins, self.context.pin_count) = (pins.list, pins.count);
    }

    /// Keeps only the earliest pin of each object.
    pub(super) fn merge_pins(&mut self, mut find_object: impl FnMut(usize) -> Option<Object>) {
        self.pins.sort_unstable_by_key(|pin| pin.extent.start);
        // One that another thread has just made is not found yet.
        for pin in &mut self.pins {
            pin.extent = find_object(pin.extent.start).map_or(pin.extent.clone(), Object::extent);
        }
        self.pins.dedup_by(|pin, kept| {
            let is_same = pin.extent == kept.extent;
            if is_same {
                kept.number = kept.number.min(pin.number);
            }
            is_same
        });
        self.pins.sort_unstable_by_key(|pin| pin.number);
        self.pins_to_merge = MIN_PINS_TO_MERGE.max(2 * self.pins.len());
    }

    pub fn scan(&mut self, roots: &mut Roots) {
        // SAFETY: the exception is null or a handle, and the thread is stopped until the collection is over.
        roots.add_handle(unsafe { Slot::new(&raw mut self.context.exception as usize) });
        self.pins.iter().for_each(|pin| roots.add_address(pin.extent.start));
        for mortal in &mut self.due {
            // SAFETY: it is a handle, and the list stays as it is until the roots have been followed.
            roots.add_handle(unsafe { Slot::new(&raw mut mortal.handle as usize) });
        }
    }

    #[cfg(test)]
    pub(super) fn pins_held(&self) -> usize {
        self.pins.len()
    }
}
