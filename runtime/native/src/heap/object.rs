//! Objects and the words that hold handles: the only code that reads or writes the heap's contents.

use alloc::borrow::Cow;
use alloc::string::String;
use core::cell::Cell;
use core::ffi::CStr;
use core::ops::Range;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::{ptr, slice};

use larva_abi::descriptor::{Descriptor, NO_MESSAGE};
use larva_abi::object::{self, CARD_SHIFT, FIRST_CARD, FLAG_MASK, MAX_LENGTH, allocation_bytes};

use crate::platform;

pub const WORD: usize = larva_abi::WORD as usize;
pub const HEADER: usize = object::HEADER_BYTES as usize;

/// The rest of the header is the handle of the object's copy. Set only during a collection.
pub const FORWARDED: usize = 1;
pub const UNLOGGED: usize = object::UNLOGGED as usize;
pub const CARDED: usize = object::CARDED as usize;
/// The object survives where it is: it is pinned, or large and reached. Set only during a collection.
pub const KEPT: usize = 1 << 3;
/// The object is young and has survived one collection.
pub const AGED: usize = 1 << 4;
/// A borrow in some object points into it, so if it survives it stays where it is. Set only during a collection.
pub const BORROWED: usize = 1 << 5;
pub const FLAGS: usize = FLAG_MASK as usize;

/// Read as a handle it faults, and read as a number it stands out.
pub const POISON: u8 = 0xDD;

/// A word that holds null or a handle. Where an address has 32 bits, this is the lower half of one.
#[derive(Clone, Copy)]
pub struct Slot(usize);

impl Slot {
    /// # Safety
    /// The word stays readable and writable for as long as the slot is used.
    pub unsafe fn new(address: usize) -> Self {
        Self(address)
    }

    pub fn address(self) -> usize {
        self.0
    }

    pub fn get(self) -> usize {
        // SAFETY: the promise made to `new`.
        unsafe { *(self.0 as *const usize) }
    }

    pub fn set(self, handle: usize) {
        // SAFETY: the promise made to `new`.
        unsafe { *(self.0 as *mut usize) = handle }
    }
}

/// What an object of this type and length takes, header included; `None` if the length is too great.
pub fn checked_bytes(descriptor: &Descriptor, length: usize) -> Option<usize> {
    // No allocation is larger, which matters where an address has 32 bits.
    let fits = || length as u64 * u64::from(descriptor.stride) + u64::from(descriptor.size) < isize::MAX as u64;
    (length as u64 <= MAX_LENGTH && (!platform::IS_WEBASSEMBLY || fits()))
        .then(|| bytes_with_length(descriptor, length))
}

fn bytes_with_length(descriptor: &Descriptor, length: usize) -> usize {
    allocation_bytes(u64::from(descriptor.size) + length as u64 * u64::from(descriptor.stride)) as usize
}

/// How many cards lie before the header of a large object.
pub fn card_count(descriptor: &Descriptor, bytes: usize) -> usize {
    if descriptor.element_handles == 0 { 0 } else { (bytes - HEADER).div_ceil(1 << CARD_SHIFT) }
}

#[inline(always)]
pub fn holds_borrows(descriptor: &Descriptor) -> bool {
    descriptor.field_borrows | descriptor.element_borrows != 0
}

/// The size and handles of the last object looked at.
///
/// Neighbours tend to have one type. Comparing a header with this is a branch that the processor runs ahead of, where
/// reading the descriptor would make each object wait for two more loads.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    /// The descriptor of the objects that all have this shape; 0 for one with elements.
    descriptor: usize,
    pub bytes: usize,
    /// Bit `n` is set if word `n` is a handle.
    handle_mask: u64,
    /// The object has borrows, or handles that the mask cannot describe.
    pub needs_descriptor: bool,
}

impl Shape {
    /// The object had this header, and another thread may have forwarded it since.
    #[inline(always)]
    pub fn update(&mut self, object: Object, header: usize) {
        let address = header & !FLAGS;
        if address != self.descriptor {
            let descriptor = descriptor_in(header);
            let handle_mask = descriptor.field_handle_mask;
            *self = Self {
                descriptor: if descriptor.stride == 0 { address } else { 0 },
                bytes: bytes_with_length(descriptor, object.length_as(descriptor)),
                handle_mask,
                needs_descriptor: descriptor.element_handles != 0
                    || holds_borrows(descriptor)
                    || (handle_mask == 0 && descriptor.field_handles != 0),
            };
        }
    }
}

#[inline(always)]
fn descriptor_in(header: usize) -> &'static Descriptor {
    // SAFETY: a header that is not forwarded names a descriptor, and those are constant data.
    unsafe { &*((header & !FLAGS) as *const Descriptor) }
}

/// A handle that is not null. Unless the object is [`FORWARDED`], its header names its descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Object(usize);

impl Object {
    /// # Safety
    /// It is the handle of an object, whose memory is not reused for as long as the result is.
    pub unsafe fn new(handle: usize) -> Self {
        Self(handle)
    }

    /// # Safety
    /// Enough zeroed memory, which nothing else uses, lies at `start`.
    pub unsafe fn create(start: usize, descriptor: &'static Descriptor, length: usize) -> Self {
        let object = Self(start + HEADER);
        object.set_header(ptr::from_ref(descriptor) as usize);
        if descriptor.stride != 0 {
            object.word(descriptor.length_offset as usize).set(length);
        }
        object
    }

    /// The objects that fill a range.
    ///
    /// # Safety
    /// They lie there end to end, and none is forwarded.
    pub unsafe fn all_in(mut range: Range<usize>) -> impl Iterator<Item = Self> {
        core::iter::from_fn(move || {
            let object = (!range.is_empty()).then_some(Self(range.start + HEADER))?;
            range.start += object.bytes();
            Some(object)
        })
    }

    pub fn handle(self) -> usize {
        self.0
    }

    /// The address of the header.
    pub fn start(self) -> usize {
        self.0 - HEADER
    }

    pub fn extent(self) -> Range<usize> {
        self.start()..self.start() + self.bytes()
    }

    fn word(self, offset: usize) -> Slot {
        Slot(self.0 + offset)
    }

    /// The threads of a collection meet here.
    fn header_word(&self) -> &AtomicU64 {
        // SAFETY: the promise made to `new`; objects are aligned.
        unsafe { AtomicU64::from_ptr(self.start() as *mut u64) }
    }

    pub fn header(self) -> usize {
        self.header_word().load(Relaxed) as usize
    }

    pub fn set_header(self, header: usize) {
        self.header_word().store(header as u64, Relaxed);
    }

    pub fn has(self, flags: usize) -> bool {
        self.header() & flags != 0
    }

    pub fn add_flags(self, flags: usize) {
        self.set_header(self.header() | flags);
    }

    pub fn remove_flags(self, flags: usize) {
        self.set_header(self.header() & !flags);
    }

    /// Removes it, and tells whether it was this thread that did.
    pub fn take_flag(self, flag: usize) -> bool {
        self.header_word().fetch_and(!(flag as u64), Relaxed) as usize & flag != 0
    }

    /// Makes it [`KEPT`] with this age, unless it is kept already.
    pub fn try_keep(self, age: usize) -> bool {
        let kept = |header: u64| (header as usize & KEPT == 0).then_some((header as usize & !AGED | KEPT | age) as u64);
        self.header_word().try_update(Relaxed, Relaxed, kept).is_ok()
    }

    pub fn descriptor(self) -> &'static Descriptor {
        descriptor_in(self.header())
    }

    /// The number of elements.
    #[inline(always)]
    pub fn length(self) -> usize {
        self.length_as(self.descriptor())
    }

    #[inline(always)]
    fn length_as(self, descriptor: &Descriptor) -> usize {
        if descriptor.stride == 0 { 0 } else { self.word(descriptor.length_offset as usize).get() }
    }

    /// Its size, header included.
    #[inline(always)]
    pub fn bytes(self) -> usize {
        let descriptor = self.descriptor();
        bytes_with_length(descriptor, self.length_as(descriptor))
    }

    pub fn type_name(self) -> Cow<'static, str> {
        // SAFETY: a descriptor's name is a constant C string.
        unsafe { CStr::from_ptr(self.descriptor().name as _) }.to_string_lossy()
    }

    /// The message of an exception, good until the next collection.
    pub fn message(&self) -> Option<Cow<'_, str>> {
        let offset = Some(self.descriptor().message_offset).filter(|&offset| offset != NO_MESSAGE)?;
        let text = Some(self.word(offset as usize).get()).filter(|&handle| handle != 0)?;
        // SAFETY: the descriptor says that this handle points to a length and that many bytes.
        Some(String::from_utf8_lossy(unsafe { slice::from_raw_parts((text + WORD) as *const u8, Slot(text).get()) }))
    }

    /// A copy with the type of this header, and these flags.
    ///
    /// # Safety
    /// `bytes` is its size, and that much unused memory lies at `start`.
    #[inline(always)]
    pub unsafe fn copy_to(self, start: usize, bytes: usize, header: usize, flags: usize) -> Self {
        let (copy, payload) = (Self(start + HEADER), bytes - HEADER);
        let (from, to) = (self.0 as *const u8, copy.0 as *mut u8);
        // SAFETY: the caller's promise; a payload has at least a word. Two overlapping moves beat a call.
        unsafe {
            let both_ends = |width| {
                ptr::copy_nonoverlapping(from, to, width);
                ptr::copy_nonoverlapping(from.add(payload - width), to.add(payload - width), width);
            };
            match payload {
                ..=16 => both_ends(8),
                17..=32 => both_ends(16),
                33..=64 => both_ends(32),
                _ => ptr::copy_nonoverlapping(from, to, payload),
            }
        }
        copy.set_header(header & !FLAGS | flags);
        copy
    }

    /// Leaves the copy's handle in the header, unless another thread has changed that.
    #[inline(always)]
    pub fn try_forward<const SHARED: bool>(self, header: usize, copy: Self) -> bool {
        if SHARED {
            let forwarded = (copy.0 | FORWARDED) as u64;
            return self.header_word().compare_exchange(header as u64, forwarded, Release, Relaxed).is_ok();
        }
        self.set_header(copy.0 | FORWARDED);
        true
    }

    /// The copy of an object that has moved.
    pub fn forwarded(self) -> Option<Self> {
        let header = self.header_word().load(Acquire) as usize;
        (header & FORWARDED != 0).then_some(Self(header & !FORWARDED))
    }

    /// Visits the handles outside the elements, last first.
    #[inline(always)]
    pub fn visit_fields(self, descriptor: &Descriptor, visit: impl FnMut(Slot)) {
        handle_offsets(descriptor).0.iter().rev().map(|&offset| self.word(offset as usize)).for_each(visit);
    }

    /// Visits every handle of an object that has this shape, last first.
    #[inline(always)]
    pub fn visit_by_shape(self, shape: Shape, mut visit: impl FnMut(Slot)) {
        let mut mask = shape.handle_mask;
        while mask != 0 {
            let word = mask.ilog2();
            mask ^= 1 << word;
            visit(self.word(word as usize * WORD));
        }
    }

    /// Visits the handles in these elements, last first.
    #[inline(always)]
    pub fn visit_elements(self, descriptor: &Descriptor, elements: Range<usize>, mut visit: impl FnMut(Slot)) {
        let (first, stride) = (descriptor.size as usize, descriptor.stride as usize);
        let starts = elements.rev().map(|index| first + index * stride);
        match *handle_offsets(descriptor).1 {
            [] => {}
            [offset] => starts.for_each(|start| visit(self.word(start + offset as usize))),
            ref offsets => {
                starts.for_each(|start| {
                    offsets.iter().rev().for_each(|&offset| visit(self.word(start + offset as usize)))
                });
            }
        }
    }

    /// Visits every word that holds a borrow.
    pub fn visit_borrows(self, visit: &mut dyn FnMut(Slot)) {
        let descriptor = self.descriptor();
        let (fields, element) = borrow_offsets(descriptor);
        fields.iter().for_each(|&offset| visit(self.word(offset as usize)));
        for &offset in element {
            let first = (descriptor.size + offset) as usize;
            (0..self.length()).for_each(|index| visit(self.word(first + index * descriptor.stride as usize)));
        }
    }

    /// Visits every word that it owns, last first.
    #[inline(always)]
    pub fn visit_owned(self, mut visit: impl FnMut(Slot)) {
        let descriptor = self.descriptor();
        let (fields, element) = owned_offsets(descriptor);
        if !element.is_empty() {
            for start in
                (0..self.length()).rev().map(|index| descriptor.size as usize + index * descriptor.stride as usize)
            {
                element.iter().rev().for_each(|&offset| visit(self.word(start + offset as usize)));
            }
        }
        fields.iter().rev().for_each(|&offset| visit(self.word(offset as usize)));
    }

    /// Visits every handle.
    pub fn visit_handles(self, visit: &mut dyn FnMut(Slot)) {
        self.visit_fields(self.descriptor(), &mut *visit);
        self.visit_elements(self.descriptor(), 0..self.length(), visit);
    }

    /// The cards of a [`CARDED`] object, last first. Any other has none.
    pub fn cards(&self) -> &[Cell<u8>] {
        let count = if self.has(CARDED) { card_count(self.descriptor(), self.bytes()) } else { 0 };
        let end = self.0.wrapping_add_signed(FIRST_CARD as isize + 1);
        // SAFETY: the large-object space leaves room for them.
        unsafe { slice::from_raw_parts((end - count) as *const Cell<u8>, count) }
    }

    /// The cards of some bytes of a [`CARDED`] object.
    pub fn cards_over(&self, address: usize, bytes: usize) -> &[Cell<u8>] {
        let cards = self.cards();
        let offset = address - self.0;
        &cards[cards.len() - (offset + bytes).div_ceil(1 << CARD_SHIFT)..cards.len() - (offset >> CARD_SHIFT)]
    }

    /// The elements that lie wholly or partly on a card.
    pub fn elements_on_card(self, card: usize) -> Range<usize> {
        let descriptor = self.descriptor();
        let distance = |card: usize| (card << CARD_SHIFT).saturating_sub(descriptor.size as usize);
        let stride = descriptor.stride as usize;
        distance(card) / stride..distance(card + 1).div_ceil(stride).min(self.length())
    }
}

/// Those of the fields, and those of one element.
#[inline(always)]
fn handle_offsets(descriptor: &Descriptor) -> (&[u32], &[u32]) {
    let (fields, elements) = (descriptor.field_handles as usize, descriptor.element_handles as usize);
    if fields + elements == 0 {
        return (&[], &[]);
    }
    // SAFETY: a descriptor points to this many constant offsets.
    unsafe { slice::from_raw_parts(descriptor.handle_offsets as *const u32, fields + elements) }.split_at(fields)
}

#[inline(always)]
pub fn owns_anything(descriptor: &Descriptor) -> bool {
    descriptor.field_owned | descriptor.element_owned != 0
}

/// Those of the fields, and those of one element.
#[inline(always)]
pub fn owned_offsets(descriptor: &Descriptor) -> (&[u32], &[u32]) {
    if !owns_anything(descriptor) {
        return (&[], &[]);
    }
    let borrows = u32::from(descriptor.field_borrows) + u32::from(descriptor.element_borrows);
    let before = (descriptor.field_handles + descriptor.element_handles + borrows) as usize;
    let (fields, elements) = (descriptor.field_owned as usize, descriptor.element_owned as usize);
    // SAFETY: this many constant offsets follow those of the handles and the borrows.
    unsafe { slice::from_raw_parts((descriptor.handle_offsets as *const u32).add(before), fields + elements) }
        .split_at(fields)
}

fn borrow_offsets(descriptor: &Descriptor) -> (&[u32], &[u32]) {
    if !holds_borrows(descriptor) {
        return (&[], &[]);
    }
    let handles = (descriptor.field_handles + descriptor.element_handles) as usize;
    let (fields, elements) = (usize::from(descriptor.field_borrows), usize::from(descriptor.element_borrows));
    // SAFETY: this many constant offsets follow those of the handles.
    unsafe { slice::from_raw_parts((descriptor.handle_offsets as *const u32).add(handles), fields + elements) }
        .split_at(fields)
}

/// # Safety
/// The range is writable and holds nothing that is needed.
pub unsafe fn fill(range: Range<usize>, byte: u8) {
    // SAFETY: the caller's promise.
    unsafe { ptr::write_bytes(range.start as *mut u8, byte, range.len()) }
}
