//! The heap's address range, and the side tables that say what lies at any address in it.
//!
//! The tables of a block are all zero while it is free. Between collections they change only for pages that no thread
//! can reach yet, so barriers read them without a lock.

use core::cell::Cell;
use core::ops::Range;
use core::slice;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use super::object::{HEADER, Object, WORD};
use crate::platform;

pub const PAGE: usize = 4 << 10;
pub const BLOCK: usize = 32 << 10;
pub const LINE: usize = 128;
const LINES_PER_BLOCK: usize = BLOCK / LINE;
/// The bytes that one word of the bitmap covers.
const BITMAP_SPAN: usize = 64 * WORD;
/// The size of a huge page. The heap starts on one.
pub const CHUNK: usize = 2 << 20;

/// What a page holds. Minor collections look only at kinds from `YoungLarge` on, and objects move out of those after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Kind {
    /// Nothing, or it is outside the heap.
    Free = 0,
    /// These three occur only in the map of the memory that is not traced.
    Cells,
    LargeCell,
    Region,
    Old,
    OldLarge,
    /// The young copies that the current collection has made.
    Survivors,
    YoungLarge,
    Young,
    /// The current collection is emptying the block, and what is pinned in it becomes or stays old.
    Vacating,
}

#[repr(C)]
pub struct Block {
    /// Which lines hold part of a recorded object.
    lines: [Cell<bool>; LINES_PER_BLOCK],
    /// The size of the recorded objects.
    pub live_bytes: Cell<u32>,
    /// The offset past everything that was ever allocated here.
    top: Cell<u32>,
}

impl Block {
    pub fn bytes_in_used_lines(&self) -> usize {
        self.lines.iter().map(|line| u16::from(line.get())).sum::<u16>() as usize * LINE
    }
}

#[derive(Clone, Copy)]
pub struct Map {
    start: usize,
    kinds: &'static [Cell<Kind>],
    /// A bit for each word: is it the header of a *recorded* object? Every small object is recorded but those that
    /// threads have allocated since the last collection. A full collection clears the bits and marks with them.
    headers: &'static [Cell<u64>],
    blocks: &'static [Block],
    /// For each page of a large object, its handle.
    owners: &'static [Cell<usize>],
}

impl Map {
    /// Reserves a heap of about this size and its tables, in one mapping.
    pub fn reserve(bytes: usize) -> Option<Self> {
        let bytes = bytes.next_multiple_of(CHUNK);
        let (pages, bitmap_words, blocks) = (bytes / PAGE, bytes / BITMAP_SPAN, bytes / BLOCK);
        let mut next = platform::reserve(Self::reserved_bytes(bytes))?;
        // SAFETY: the mapping has room for each table, all sizes are multiples of 8, and zero is valid for each type.
        let (kinds, headers, blocks, owners) = unsafe {
            (table(&mut next, pages), table(&mut next, bitmap_words), table(&mut next, blocks), table(&mut next, pages))
        };
        let map = Self { start: next.next_multiple_of(CHUNK), kinds, headers, blocks, owners };
        // The kind of any address may be asked for.
        commit(kinds).then_some(map)
    }

    /// Has the system provide these whole chunks of the heap, and their tables.
    pub fn commit(&self, chunks: Range<usize>) -> bool {
        let part = |unit| self.indices(chunks.clone(), unit);
        commit(&self.headers[part(BITMAP_SPAN)])
            && commit(&self.blocks[part(BLOCK)])
            && commit(&self.owners[part(PAGE)])
            && platform::commit(chunks)
    }

    fn reserved_bytes(heap: usize) -> usize {
        heap / PAGE * (1 + WORD) + heap / BITMAP_SPAN * WORD + heap / BLOCK * size_of::<Block>() + CHUNK + heap
    }

    /// # Safety
    /// No copy of it is used again, and nothing in its range.
    pub unsafe fn unmap(self) {
        let start = self.kinds.as_ptr().addr();
        // SAFETY: the caller's promise, and the mapping begins with that table.
        unsafe { platform::unreserve(start..start + Self::reserved_bytes(self.range().len())) }
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.kinds.len() * PAGE
    }

    fn indices(&self, range: Range<usize>, unit: usize) -> Range<usize> {
        (range.start - self.start) / unit..(range.end - self.start) / unit
    }

    #[inline(always)]
    pub fn kind(&self, address: usize) -> Kind {
        self.kinds.get(address.wrapping_sub(self.start) / PAGE).map_or(Kind::Free, Cell::get)
    }

    pub fn set_kind(&self, pages: Range<usize>, kind: Kind) {
        self.kinds[self.indices(pages, PAGE)].iter().for_each(|page| page.set(kind));
    }

    pub fn set_owner(&self, pages: Range<usize>, object: Object) {
        self.owners[self.indices(pages, PAGE)].iter().for_each(|page| page.set(object.handle()));
    }

    #[inline(always)]
    pub fn block(&self, address: usize) -> &'static Block {
        &self.blocks[(address - self.start) / BLOCK]
    }

    #[inline(always)]
    fn header_bit(&self, header: usize) -> (&Cell<u64>, u64) {
        (&self.headers[(header - self.start) / BITMAP_SPAN], 1 << (header / WORD % 64))
    }

    pub fn is_recorded(&self, handle: usize) -> bool {
        let (word, bit) = self.header_bit(handle - HEADER);
        word.get() & bit != 0
    }

    /// Records a small object, and tells whether that is new. Its lines and bytes are noted apart. `SHARED` says that
    /// other threads may be doing the same in its block.
    #[inline(always)]
    pub fn record<const SHARED: bool>(&self, object: Object) -> bool {
        let (word, bit) = self.header_bit(object.start());
        if SHARED {
            // SAFETY: the word is aligned, and every thread that may use it now does so here.
            let word = unsafe { AtomicU64::from_ptr(word.as_ptr()) };
            return word.load(Relaxed) & bit == 0 && word.fetch_or(bit, Relaxed) & bit == 0;
        }
        word.replace(word.get() | bit) & bit == 0
    }

    /// Notes that recorded objects fill this part of a block.
    #[inline(always)]
    pub fn use_lines(&self, range: Range<usize>) {
        let lines = &self.block(range.start).lines;
        // SAFETY: while threads share a block they only set its lines, and do so here.
        let set = |line: &Cell<bool>| unsafe { AtomicBool::from_ptr(line.as_ptr()) }.store(true, Relaxed);
        let (first, last) = (range.start % BLOCK / LINE, (range.end - 1) % BLOCK / LINE);
        set(&lines[first]);
        set(&lines[last]);
        if last > first + 1 {
            lines[first..last].iter().for_each(set);
        }
    }

    #[inline(always)]
    pub fn add_live_bytes<const SHARED: bool>(&self, address: usize, bytes: usize) {
        let count = &self.block(address).live_bytes;
        if SHARED {
            // SAFETY: the count is aligned, and every thread that may use it now does so here.
            unsafe { AtomicU32::from_ptr(count.as_ptr()) }.fetch_add(bytes as u32, Relaxed);
        } else {
            count.set(count.get() + bytes as u32);
        }
    }

    /// Notes that a block has been allocated in up to this address.
    pub fn raise_top(&self, end: usize) {
        let top = &self.block(end - 1).top;
        top.set(top.get().max(((end - 1) % BLOCK + 1) as u32));
    }

    /// The part of a block that was ever allocated in.
    pub fn used_part(&self, block: usize) -> Range<usize> {
        block..block + self.block(block).top.get() as usize
    }

    /// Forgets the objects of a block.
    pub fn clear(&self, block: usize) {
        let tables = self.block(block);
        if tables.live_bytes.replace(0) != 0 {
            tables.lines.iter().for_each(|line| line.set(false));
            self.headers[self.indices(block..block + BLOCK, BITMAP_SPAN)].iter().for_each(|word| word.set(0));
        }
    }

    /// Readies the tables of a block with no recorded objects for its next use.
    pub fn reset_top(&self, block: usize) {
        self.block(block).top.set(0);
    }

    /// The first run of unused lines between this line and the end of its block.
    pub fn next_hole(&self, from: usize) -> Option<Range<usize>> {
        let lines = &self.block(from).lines[from % BLOCK / LINE..];
        let first = lines.iter().position(|line| !line.get())?;
        let count = lines[first..].iter().take_while(|line| !line.get()).count();
        Some(from + first * LINE..from + (first + count) * LINE)
    }

    /// The large object, or the recorded small one, that this address lies in.
    pub fn object_at(&self, address: usize) -> Option<Object> {
        let object = match self.kind(address) {
            Kind::Free => return None,
            Kind::OldLarge | Kind::YoungLarge => self.large_object_on(address),
            _ => self.last_recorded_up_to(address)?,
        };
        object.extent().contains(&address).then_some(object)
    }

    /// The object on a page of a large kind.
    pub fn large_object_on(&self, address: usize) -> Object {
        // SAFETY: such a page has its owner set.
        unsafe { Object::new(self.owners[(address - self.start) / PAGE].get()) }
    }

    /// The last recorded object of this address's block that starts no later than it.
    pub fn last_recorded_up_to(&self, address: usize) -> Option<Object> {
        let mut index = (address - self.start) / BITMAP_SPAN;
        let mut bits = self.headers[index].get() & (u64::MAX >> (63 - address / WORD % 64));
        while bits == 0 {
            if index.is_multiple_of(BLOCK / BITMAP_SPAN) {
                return None;
            }
            index -= 1;
            bits = self.headers[index].get();
        }
        Some(self.recorded(index, bits.ilog2()))
    }

    /// The recorded objects of a block, in order.
    pub fn objects_in(self, block: usize) -> impl Iterator<Item = Object> {
        let used = self.used_part(block);
        self.indices(used.start..used.end.next_multiple_of(BITMAP_SPAN), BITMAP_SPAN).flat_map(move |index| {
            let mut bits = self.headers[index].get();
            core::iter::from_fn(move || {
                let bit = (bits != 0).then(|| bits.trailing_zeros())?;
                bits &= bits - 1;
                Some(self.recorded(index, bit))
            })
        })
    }

    fn recorded(&self, index: usize, bit: u32) -> Object {
        // SAFETY: the bit is set, so an object starts there.
        unsafe { Object::new(self.start + index * BITMAP_SPAN + bit as usize * WORD + HEADER) }
    }
}

pub fn block_around(address: usize) -> Range<usize> {
    let start = address - address % BLOCK;
    start..start + BLOCK
}

fn commit<T>(table: &[T]) -> bool {
    let Range { start, end } = table.as_ptr_range();
    platform::commit(start.addr()..end.addr())
}

/// # Safety
/// This many valid values lie at `next`, for good.
unsafe fn table<T>(next: &mut usize, count: usize) -> &'static [T] {
    let start = *next;
    *next += count * size_of::<T>();
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(start as *const T, count) }
}
