//! The memory of the modes that do not trace: [cells](larva_abi::cell) and regions. `docs/memory.md` has the reasons.
//!
//! It has an address range of its own, so a handle that has outlived its object never leads a collection into the traced
//! heap. Between safepoints a count may lag behind; at one, it is at least the number of owners in memory.

mod arena;
mod counts;
mod cycles;
mod space;

use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::sync::atomic::Ordering::{Acquire, Relaxed};
use core::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};

use larva_abi::cell::{self, CLASSES};

pub use self::space::{Shortage, Space};
use crate::heap::map::{BLOCK, Kind, Map};
use crate::heap::object::{HEADER, Object, Slot};
use crate::platform::valgrind;
use crate::settings::Settings;

pub const COUNTED: usize = cell::COUNTED as usize;
pub const SOLE: usize = cell::SOLE as usize;
pub const CHECKED: usize = cell::CHECKED as usize;
/// It has an entry in [`Space::finalizers`].
pub const FINALIZABLE: usize = 1 << 5;

const BEFORE_PAYLOAD: usize = 2 * HEADER;
/// A block of cells begins with their size.
const FIRST_CELL: usize = cell::GRAIN as usize;

/// Null until something is allocated here.
static MAP: AtomicPtr<Map> = AtomicPtr::new(core::ptr::null_mut());

#[inline]
fn map() -> Option<&'static Map> {
    // SAFETY: a map is freed only once its program is over.
    unsafe { MAP.load(Acquire).as_ref() }
}

#[inline]
pub fn kind(address: usize) -> Kind {
    map().map_or(Kind::Free, |map| map.kind(address))
}

/// # Safety
/// The program never runs again.
pub unsafe fn free_all() {
    let map = MAP.swap(core::ptr::null_mut(), Relaxed);
    if !map.is_null() {
        // SAFETY: it was a box, and the caller's promise.
        unsafe { alloc::boxed::Box::from_raw(map).unmap() };
    }
}

pub fn is_used() -> bool {
    map().is_some()
}

/// Whether the address is in this memory, used or free.
pub fn contains(address: usize) -> bool {
    map().is_some_and(|map| map.range().contains(&address))
}

/// The live cell that a handle or a borrow points into, or just past.
#[inline]
pub fn cell_at(address: usize) -> Option<Object> {
    let (map, inside) = (map()?, address.wrapping_sub(1));
    let cell = match map.kind(inside) {
        Kind::Cells => {
            let (block, size) = (inside - inside % BLOCK, cell_size(inside));
            let start = block + FIRST_CELL + (inside - block).checked_sub(FIRST_CELL)? / size * size;
            // SAFETY: cells of this size fill the block.
            (start + size <= block + BLOCK).then(|| unsafe { Object::new(start + BEFORE_PAYLOAD) })?
        }
        Kind::LargeCell => map.large_object_on(inside),
        _ => return None,
    };
    (cell.header() != 0).then_some(cell)
}

/// The word at the start of the block of cells that this address lies in.
#[inline]
fn size_word(address: usize) -> Slot {
    // SAFETY: blocks stay mapped.
    unsafe { Slot::new(address - address % BLOCK) }
}

#[inline]
fn cell_size(address: usize) -> usize {
    size_word(address).get()
}

#[inline]
fn count(cell: Object) -> &'static AtomicU64 {
    // SAFETY: a cell has this word, and its memory stays mapped.
    unsafe { AtomicU64::from_ptr((cell.handle() - BEFORE_PAYLOAD) as *mut u64) }
}

/// A thread's own share.
pub struct Share {
    /// Stress, statistics or valgrind want to see each allocation, so compiled code finds no room.
    is_watched: bool,
    poisons: bool,
    /// These then stand in for the context's.
    free_cells: [u64; CLASSES],
    /// Cells whose count has reached zero. It is empty between calls.
    dying: Vec<Object>,
    /// The cells that raw pointers hold, each after the context's `pin_count` before it.
    pins: Vec<(u64, Object)>,
    pinned: BTreeSet<usize>,
    arena: arena::Arena,
    pub is_finalizing: bool,
}

impl Share {
    pub fn new(settings: Settings) -> Self {
        let is_watched = settings.stress || settings.stats || valgrind::is_watching();
        let (dying, pins, pinned, arena) = Default::default();
        Self {
            is_watched,
            poisons: settings.stress,
            free_cells: [0; _],
            dying,
            pins,
            pinned,
            arena,
            is_finalizing: false,
        }
    }
}

/// Counted only while allocations are watched.
static FREES: AtomicUsize = AtomicUsize::new(0);

pub fn frees() -> usize {
    FREES.load(Relaxed)
}
