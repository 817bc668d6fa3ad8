//! The collector, driven as compiled code would drive it.

mod borrows;
mod cases;
mod graphs;
mod model;
mod outside;

use larva_abi::descriptor::{Descriptor, NO_MESSAGE};

use super::object::{CARDED, UNLOGGED, WORD};
use super::raw::InvalidFree;
use super::*;

/// A type whose first word is free for a number. With a stride, its length is the second.
pub fn descriptor(size: u32, fields: &[u32], stride: u32, element: &[u32]) -> &'static Descriptor {
    borrower(size, [fields, &[]], stride, [element, &[]])
}

/// Likewise, with the offsets of handles and then of borrows.
fn borrower(size: u32, fields: [&[u32]; 2], stride: u32, element: [&[u32]; 2]) -> &'static Descriptor {
    let ([fields, field_borrows], [element, element_borrows]) = (fields, element);
    #[repr(align(64))]
    struct Aligned(Descriptor);
    let bits: Option<u64> = fields.iter().map(|offset| 1u64.checked_shl(offset / 8)).sum();
    let descriptor = Descriptor {
        size,
        stride,
        length_offset: 8,
        field_handles: fields.len() as u32,
        element_handles: element.len() as u32,
        message_offset: NO_MESSAGE,
        field_handle_mask: bits.unwrap_or(0),
        handle_offsets: [fields, element, field_borrows, element_borrows].concat().leak().as_ptr() as u64,
        name: c"Sample".as_ptr() as u64,
        ancestors: 0,
        interfaces: 0,
        interface_shift: 0,
        interface_mask: 0,
        depth: 0,
        field_owned: 0,
        element_owned: 0,
        field_borrows: field_borrows.len() as u16,
        element_borrows: element_borrows.len() as u16,
    };
    &Box::leak(Box::new(Aligned(descriptor))).0
}

fn word(address: usize) -> Slot {
    // SAFETY: the tests pass addresses in the heap, which stays mapped, or of their own roots.
    unsafe { Slot::new(address) }
}

fn object_at(handle: usize) -> Object {
    // SAFETY: the tests pass the handles of live objects.
    unsafe { Object::new(handle) }
}

/// A heap, and roots of each kind.
struct World {
    heap: Heap,
    mutator: Mutator,
    roots: TestRoots,
}

#[derive(Default)]
struct TestRoots {
    handles: [usize; 24],
    addresses: Vec<usize>,
    weak: usize,
    globals: Vec<usize>,
}

impl TestRoots {
    fn scan(&mut self, roots: &mut Roots) {
        // A slot may be reported twice.
        for _ in 0..2 {
            self.handles.iter_mut().for_each(|handle| roots.add_handle(word(&raw mut *handle as usize)));
        }
        self.addresses.iter().for_each(|&address| roots.add_address(address));
        // SAFETY: the tests list words of their own.
        unsafe { roots.add_globals(&self.globals) };
        roots.add_weak(word(&raw mut self.weak as usize));
    }
}

impl World {
    fn new(settings: Settings) -> Self {
        let heap = Heap::new(Settings { stats: true, ..settings }, 2 << 30).unwrap();
        Self { mutator: heap.new_mutator(), heap, roots: TestRoots::default() }
    }

    fn try_allocate(&mut self, descriptor: &'static Descriptor, length: usize) -> Result<usize, Failure> {
        let object = match self.mutator.try_allocate(descriptor, length) {
            Some(object) => object,
            None => self.heap.allocate(&mut self.mutator, &mut |roots| self.roots.scan(roots), descriptor, length)?,
        };
        Ok(object.handle())
    }

    fn allocate(&mut self, descriptor: &'static Descriptor, length: usize) -> usize {
        self.try_allocate(descriptor, length).unwrap()
    }

    fn try_collect(&mut self, is_full: bool) -> Result<(), Failure> {
        self.heap.collect(&mut self.mutator, &mut |roots| self.roots.scan(roots), is_full, 0)
    }

    fn collect(&mut self, is_full: bool) {
        self.try_collect(is_full).unwrap();
    }

    /// A store with the barrier of compiled code.
    fn store(&mut self, owner: usize, offset: usize, value: usize) {
        word(owner + offset).set(value);
        let owner = object_at(owner);
        if owner.has(UNLOGGED) {
            self.mutator.remember(owner, owner.handle() + offset, WORD);
        } else if owner.has(CARDED) && offset >= owner.descriptor().size as usize {
            let card = owner.handle().wrapping_add_signed(larva_abi::object::FIRST_CARD as isize);
            // SAFETY: this is where the ABI says that the card is.
            unsafe { *((card - (offset >> larva_abi::object::CARD_SHIFT)) as *mut u8) = 1 };
        }
    }

    fn pin(&mut self, address: usize) {
        if self.mutator.pin(address) {
            self.heap.merge_pins(&mut self.mutator);
        }
    }

    fn free(&mut self, address: usize) -> Result<(), InvalidFree> {
        // SAFETY: the tests pass addresses in or of live allocations.
        unsafe { self.heap.raw.free(address) }
    }

    fn statistics(&mut self) -> Statistics {
        self.heap.statistics(&mut self.mutator).unwrap()
    }

    fn object_count(&mut self) -> usize {
        self.heap.object_count(&mut self.mutator)
    }
}

/// For the tests of what reports roots.
impl Heap {
    pub fn roots_with_a_young_page(mut self) -> (Roots, usize) {
        (Roots::new(self.map, false, false), self.pages.take_block(map::Kind::Young).unwrap())
    }
}

impl Roots {
    /// The values of the handles, and the addresses.
    pub fn into_words(self) -> (Vec<usize>, Vec<usize>) {
        (self.handles.into_iter().map(Slot::get).collect(), self.addresses)
    }
}
